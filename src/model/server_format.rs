//! The `format` of an `[[mcp]]` table in a platform file: how one file spells a server's entry.
//! The defaults are those of Claude's `.mcp.json`.

use serde::Deserialize;

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ServerFormat {
    /// The JSON pointer of the table of servers.
    pub table: String,
    pub stdio: TransportFormat,
    pub http: TransportFormat,
    /// With an empty `key`, the host has no such transport.
    pub sse: TransportFormat,
    /// The key of the list of arguments. If empty, they follow the program in one list.
    pub args_key: String,
    pub env_key: String,
    pub headers_key: String,
    /// How the host spells a variable, with `NAME` for its name.
    pub variable: String,
    /// The same with a `DEFAULT`. Empty if it has no such form.
    pub variable_with_default: String,
    /// Where it expands variables.
    pub expands: Vec<Field>,
    /// The key that lists variables to pass on. Without one, a server inherits them all.
    pub forward_key: Option<String>,
    /// The key that names the variable which holds a bearer token.
    pub bearer_key: Option<String>,
    /// The key that maps headers to the variables which hold them.
    pub header_variables_key: Option<String>,
    /// The further keys that an entry may have. `None` allows any.
    pub keys: Option<Vec<String>>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TransportFormat {
    /// The value of the entry's `type`, if it has one.
    pub r#type: Option<String>,
    /// The key of the program or the address.
    pub key: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Field {
    Command,
    Env,
    Url,
    Headers,
}

impl Default for ServerFormat {
    fn default() -> Self {
        let transport = |kind: Option<&str>, key: &str| TransportFormat {
            r#type: kind.map(str::to_owned),
            key: key.to_owned(),
        };
        Self {
            table: "/mcpServers".into(),
            stdio: transport(None, "command"),
            http: transport(Some("http"), "url"),
            sse: transport(Some("sse"), "url"),
            args_key: "args".into(),
            env_key: "env".into(),
            headers_key: "headers".into(),
            variable: "${NAME}".into(),
            variable_with_default: "${NAME:-DEFAULT}".into(),
            expands: vec![Field::Command, Field::Env, Field::Url, Field::Headers],
            forward_key: None,
            bearer_key: None,
            header_variables_key: None,
            keys: None,
        }
    }
}
