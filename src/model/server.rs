//! An MCP server's entry, as in Claude's `.mcp.json`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

use super::document::Parsed;
use super::json;
use super::variables::{Expandable, Variable};
use crate::base::diagnostic::Diagnostic;
use crate::scan::secrets::settings;

/// The key of a file's table of servers. VS Code's is the second.
const TABLE_KEYS: [&str; 2] = ["mcpServers", "servers"];

/// The key of an entry that holds further keys for single hosts, by platform id.
pub const PLATFORMS_KEY: &str = "platforms";

#[derive(Debug, Clone)]
pub struct Server {
    pub transport: Transport,
    /// Keys that only some hosts know, such as `oauth`.
    pub other_keys: Map<String, Value>,
    /// Keys for one host only, by platform id.
    pub platforms: BTreeMap<String, Map<String, Value>>,
}

#[derive(Debug, Clone)]
pub enum Transport {
    /// `command` is the program and then its arguments.
    Stdio {
        command: Vec<Expandable>,
        env: Vec<(String, Expandable)>,
    },
    Http {
        url: Expandable,
        headers: Vec<(String, Expandable)>,
        is_sse: bool,
    },
}

/// The entries of a file of servers, by name. A plugin's file may have them at the top level.
pub fn entries(text: &str) -> Parsed<Map<String, Value>> {
    let mut file = json::parse_object(text)?;
    let Some(key) = TABLE_KEYS.into_iter().find(|key| file.contains_key(*key)) else {
        file.retain(|_, entry| entry.get("command").or(entry.get("url")).is_some());
        return Ok(file);
    };
    match file.remove(key) {
        Some(Value::Object(entries)) => Ok(entries),
        _ => Err(wrong_type(key, "an object of servers").at(text, json::span_of(text, key)).into()),
    }
}

/// A file of servers that has this one alone.
pub fn to_text(name: &str, entry: &Value) -> String {
    format!("{:#}\n", serde_json::json!({ TABLE_KEYS[0]: { name: entry } }))
}

/// The keys, at any depth of a server's or a hook's entry, whose values hold a credential.
pub fn literal_secrets(entry: &Value) -> Vec<String> {
    let mut keys = Vec::new();
    for (key, value) in entry.as_object().into_iter().flatten() {
        let holds_secret = match value {
            Value::Object(_) => {
                keys.extend(literal_secrets(value));
                false
            }
            Value::Array(elements) => {
                keys.extend(elements.iter().flat_map(literal_secrets));
                let words = [&entry["command"]].into_iter().chain(elements);
                let words: Vec<String> = words.filter_map(scalar_text).collect();
                settings::has_secret_argument(&words.iter().map(String::as_str).collect::<Vec<_>>())
            }
            _ => scalar_text(value).is_some_and(|text| settings::is_secret(key, &text)),
        };
        if holds_secret {
            keys.push(key.clone());
        }
    }
    keys
}

fn scalar_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

impl Server {
    pub fn parse(entry: &Value) -> Parsed<Self> {
        let mut keys = entry.as_object().ok_or_else(|| wrong_type("server", "an object"))?.clone();
        let kind = keys.shift_remove("type");
        let url = keys.shift_remove("url").or_else(|| keys.shift_remove("httpUrl"));
        let kind = kind.as_ref().map(|kind| kind.as_str().unwrap_or_default());
        let transport = match (kind, keys.shift_remove("command"), url) {
            (None | Some("stdio" | "local"), Some(program), None) if program != "" => {
                let mut command = vec![string("command", &program)?];
                match keys.shift_remove("args") {
                    None => {}
                    Some(Value::Array(args)) => {
                        for arg in &args {
                            command.push(string("args", arg)?);
                        }
                    }
                    Some(_) => return Err(wrong_type("args", "a list of strings").into()),
                }
                Transport::Stdio { command, env: strings("env", &mut keys)? }
            }
            (None | Some("http" | "streamable-http" | "sse"), None, Some(url)) => Transport::Http {
                url: string("url", &url)?,
                headers: strings("headers", &mut keys)?,
                is_sse: kind == Some("sse"),
            },
            _ => {
                let message =
                    "a server needs either a `command`, or a `url` of the type `http` or `sse`";
                return Err(Diagnostic::error("invalid-server", message).into());
            }
        };
        let platforms = match keys.shift_remove(PLATFORMS_KEY) {
            Some(tables) => serde_json::from_value(tables)
                .map_err(|_| wrong_type(PLATFORMS_KEY, "an object from a platform to its keys"))?,
            None => BTreeMap::new(),
        };
        Ok(Self { transport, other_keys: keys, platforms })
    }

    /// The variables that it needs from the environment.
    pub fn variables(&self) -> BTreeSet<&Variable> {
        let (first, named) = match &self.transport {
            Transport::Stdio { command, env } => (command.as_slice(), env),
            Transport::Http { url, headers, .. } => (std::slice::from_ref(url), headers),
        };
        let strings = first.iter().chain(named.iter().map(|(_, value)| value));
        strings.flat_map(Expandable::variables).collect()
    }
}

fn string(key: &str, value: &Value) -> Parsed<Expandable> {
    let text = scalar_text(value).ok_or_else(|| wrong_type(key, "a string"))?;
    Expandable::parse(&text).map_err(|reference| {
        let message = format!("`{reference}` in `{key}` is not an environment variable");
        Diagnostic::error("invalid-server", message)
            .hint("write `${NAME}` or `${NAME:-default}`")
            .into()
    })
}

fn strings(key: &str, keys: &mut Map<String, Value>) -> Parsed<Vec<(String, Expandable)>> {
    match keys.shift_remove(key) {
        None | Some(Value::Null) => Ok(Vec::new()),
        Some(Value::Object(fields)) => {
            fields.iter().map(|(name, value)| Ok((name.clone(), string(name, value)?))).collect()
        }
        Some(_) => Err(wrong_type(key, "an object of strings").into()),
    }
}

fn wrong_type(key: &str, expected: &str) -> Diagnostic {
    Diagnostic::error("wrong-type", format!("`{key}` must be {expected}"))
}
