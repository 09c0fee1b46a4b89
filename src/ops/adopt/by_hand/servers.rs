//! A host's entry for an MCP server, read back into the format of the project's own `mcp.json`.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value, json};

use super::found::{Findings, Found, Original};
use crate::base::content::Blob;
use crate::base::error::{Error, Result};
use crate::base::text::{pattern, short_list};
use crate::model::item::{BUILT_IN_NAME, ItemId, Kind};
use crate::model::json::map_strings;
use crate::model::name::Name;
use crate::model::platform::Platform;
use crate::model::server::{self, PLATFORMS_KEY, Server};
use crate::model::server_format::ServerFormat;

const TARGET_KEYS: [&str; 3] = ["command", "args", "url"];

static BARE_VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$([A-Za-z_]\w*)"));
/// `${env:NAME}` and `{env:NAME}`.
static ENV_VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$?\{env:(\w+)\}"));
/// An editor's own variables, such as `${userHome}`, are not in the environment.
static EDITOR_VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[a-z]+[A-Z]"));

/// A settings file that may hold servers. Without a `host`, it is a generator's source.
pub(super) struct ServerFile<'a, 'h> {
    pub path: &'a Path,
    pub label: &'a str,
    pub format: &'a ServerFormat,
    pub host: Option<&'h Platform>,
    /// The names that the host's settings list as switched off.
    pub switched_off: &'a [String],
}

impl<'h> ServerFile<'_, 'h> {
    pub(super) fn read(
        &self,
        settings: &Value,
        is_managed: impl Fn(&str) -> bool,
        findings: &mut Findings<'h>,
    ) {
        let table = settings.pointer(&self.format.table).and_then(Value::as_object);
        for (key, entry) in table.into_iter().flatten() {
            if key != BUILT_IN_NAME && !is_managed(key) {
                let found = self.found(key, entry);
                let found =
                    found.map_err(|error| error.context(format!("`{key}` in `{}`", self.label)));
                findings.add(self.path, Kind::Mcp, key, found);
            }
        }
    }

    fn found(&self, key: &str, written: &Value) -> Result<Found<'h>> {
        let name = Name::new(key).map_err(|_| {
            Error::new("a new name would rename its tools, and this one is not valid")
                .hint("rename it with lower-case letters, digits and hyphens")
        })?;
        let is_listed = self.switched_off.iter().any(|it| it == key);
        if is_listed || written["enabled"] == false || written["disabled"] == true {
            return Err(Error::new("it is switched off, and other hosts would start it")
                .hint("switch it on, or leave it where it is"));
        }
        let entry = self.translate(written)?;
        let server = Server::parse(&entry)
            .map_err(|fault| Error { hint: fault.hint, ..Error::new(fault.message) })?;
        if let Some(variable) =
            server.variables().iter().find(|it| EDITOR_VARIABLE.is_match(&it.name))
        {
            return Err(Error::new(format!("only an editor knows `${{{}}}`", variable.name))
                .hint("write an environment variable or a path in its place"));
        }
        let main = Blob::new(server::to_text(key, &entry));
        let original = Original::Entry {
            pointer: format!("{}/{key}", self.format.table),
            value: written.clone(),
        };
        Ok(Found {
            host: self.host,
            note: self.note_on_own_keys(key, &server),
            ..Found::new(ItemId { kind: Kind::Mcp, name }, main, self.path, original)
        })
    }

    /// Such a key may limit the server's tools, or give it its variables.
    fn note_on_own_keys(&self, name: &str, server: &Server) -> Option<String> {
        let host = self.host?;
        let keys: Vec<&String> = server.platforms.get(&host.id)?.keys().collect();
        Some(format!(
            "mcp `{name}`: only {} is given {}; other hosts start the server without that",
            host.name,
            short_list(&keys, 5)
        ))
    }

    /// The keys that are left over are the host's own, and go to no other.
    fn translate(&self, written: &Value) -> Result<Value> {
        let mut keys =
            written.as_object().ok_or_else(|| Error::new("it must be an object"))?.clone();
        let kind = keys.shift_remove("type");
        let mut entry = match keys.shift_remove(&self.format.stdio.key) {
            Some(command) => self.stdio(command, &mut keys),
            None => self.http(kind.as_ref().and_then(Value::as_str), &mut keys),
        };
        entry.retain(|_, value| !is_empty(value) && *value != json!([]));
        entry.values_mut().for_each(|value| map_strings(value, &|text| self.respell(text)));
        entry.extend(keys.shift_remove_entry("cwd"));
        keys.retain(|key, value| key != "enabled" && key != "disabled" && !is_empty(value));
        match self.host {
            Some(host) if !keys.is_empty() => {
                entry.insert(PLATFORMS_KEY.into(), json!({ &host.id: keys }));
            }
            _ => entry.extend(keys.into_iter().filter(|(key, _)| key != "targets")),
        }
        Ok(entry.into())
    }

    fn stdio(&self, command: Value, keys: &mut Map<String, Value>) -> Map<String, Value> {
        let mut entry = Map::new();
        match command {
            Value::Array(words) if !words.is_empty() => {
                entry.insert("command".into(), words[0].clone());
                entry.insert("args".into(), words[1..].into());
            }
            program => {
                entry.insert("command".into(), program);
                entry.extend(keys.shift_remove("args").map(|args| ("args".into(), args)));
            }
        }
        let mut env = keys.shift_remove(&self.format.env_key).unwrap_or(json!({}));
        if let Some(key) = &self.format.forward_key
            && let Some(Ok(names)) =
                keys.get(key).cloned().map(serde_json::from_value::<Vec<String>>)
            && let Some(env) = env.as_object_mut()
        {
            keys.shift_remove(key);
            for name in names {
                env.entry(&name).or_insert(format!("${{{name}}}").into());
            }
        }
        entry.insert("env".into(), env);
        entry
    }

    fn http(&self, kind: Option<&str>, keys: &mut Map<String, Value>) -> Map<String, Value> {
        let format = self.format;
        let url =
            keys.shift_remove("httpUrl").or_else(|| keys.shift_remove("url")).unwrap_or_default();
        // A host that is given no type tries both, and by convention this ending means SSE.
        let address = url.as_str().and_then(|url| url.split('?').next()).unwrap_or_default();
        let kind = match kind {
            None | Some("remote") if address.ends_with("/sse") && !format.sse.key.is_empty() => {
                "sse"
            }
            None | Some("remote" | "streamable-http" | "streamableHttp") => "http",
            Some(other) => other,
        };
        let mut headers = keys.shift_remove(&format.headers_key).unwrap_or(json!({}));
        let mut take = |key: &Option<String>| keys.shift_remove(key.as_ref()?);
        if let Some(headers) = headers.as_object_mut() {
            if let Some(Value::String(name)) = take(&format.bearer_key) {
                headers.insert("Authorization".into(), format!("Bearer ${{{name}}}").into());
            }
            if let Some(Value::Object(variables)) = take(&format.header_variables_key) {
                for (header, name) in variables {
                    let name = name.as_str().unwrap_or_default();
                    headers.insert(header, format!("${{{name}}}").into());
                }
            }
        }
        Map::from_iter([
            ("type".into(), kind.into()),
            ("url".into(), url),
            ("headers".into(), headers),
        ])
    }

    /// Writes each variable as `${NAME}`.
    fn respell(&self, text: &str) -> String {
        let text = ENV_VARIABLE.replace_all(text, "$${$1}").replace("${userHome}", "${HOME}");
        if self.host.is_some_and(|host| host.hand_written.bare_variables) {
            return BARE_VARIABLE.replace_all(&text, "$${$1}").into_owned();
        }
        text
    }
}

fn is_empty(value: &Value) -> bool {
    value.is_null() || value.as_object().is_some_and(Map::is_empty)
}

/// The first key by which two entries start different servers. Those that name the server come first.
pub(super) fn differing_key(one: &Found, other: &Found) -> Option<&'static str> {
    let entry = |found: &Found| server::entries(found.main()).ok()?.into_values().next();
    let [one, other] = [one, other].map(|found| entry(found).unwrap_or_default());
    TARGET_KEYS
        .into_iter()
        .chain(["type", "headers", "env", "cwd"])
        .find(|key| one[key] != other[key])
}

/// Whether two entries name the same program or address, whatever else they say.
pub(super) fn has_same_target(one: &Found, other: &Found) -> bool {
    one.id.kind == Kind::Mcp
        && differing_key(one, other).is_none_or(|key| !TARGET_KEYS.contains(&key))
}

/// One entry for those that start the same server, with each host's own keys.
pub(super) fn merge(twins: &[&Found]) -> Option<String> {
    let name = twins.first()?.id.name.as_str();
    let mut merged: Option<Value> = None;
    for twin in twins {
        let entry = server::entries(twin.main()).ok()?.shift_remove(name)?;
        let Some(merged) = &mut merged else {
            merged = Some(entry);
            continue;
        };
        if differing_key(twins[0], twin).is_some() {
            return None;
        }
        for (host, keys) in entry[PLATFORMS_KEY].as_object().into_iter().flatten() {
            for (key, value) in keys.as_object()? {
                let known = &mut merged[PLATFORMS_KEY][host][key];
                if !known.is_null() && known != value {
                    return None;
                }
                *known = value.clone();
            }
        }
    }
    Some(server::to_text(name, &merged?))
}
