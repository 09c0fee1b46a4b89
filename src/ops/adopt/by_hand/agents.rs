//! A host's own agent file as a contract that gives this host all of its keys again.

use serde_json::{Map, Value, json};

use super::files::TextFile;
use super::found::{Found, named};
use crate::base::error::{Error, Result};
use crate::base::{text, toml};
use crate::kind;
use crate::model::agent::Agent;
use crate::model::item::{ItemId, Kind};
use crate::model::platform::{Agents, Format, Platform};
use crate::model::platforms::Platforms;
use crate::model::{tools, yaml};
use crate::source::discover::file_stem;

/// `host` is the one whose folder the file is in. The file is the contract as it stands, if that
/// would be taken for this host's.
pub(super) fn read<'h>(
    platforms: &Platforms,
    file: &TextFile,
    host: Option<&'h Platform>,
) -> Result<Found<'h>> {
    let format = host.and_then(|host| host.agents.as_ref());
    let is_toml = file.path.extension().is_some_and(|ending| ending == "toml");
    let format = format.filter(|it| (it.format == Format::Toml) == is_toml);
    let text = match format.and_then(|format| format.body_key.as_ref()) {
        Some(body_key) => from_toml(file, body_key)?,
        None => file.text.clone(),
    };
    let agent = Agent::parse(&text, file.name()).map_err(|fault| fault.in_file(&file.label))?;
    let id = ItemId { kind: Kind::Agent, name: agent.name.clone() };
    let Some((host, format)) = host.zip(format) else { return Ok(file.found(id, &text)) };
    let is_taken_for_own =
        kind::agent_origin(platforms, &agent, "").is_some_and(|it| it.id == host.id);
    let main = if is_taken_for_own || own_keys(&agent).is_empty() {
        text.clone()
    } else {
        contract_for(&agent, host, format)
    };
    Ok(Found { host: Some(host), ..file.found(id, &main) })
}

fn from_toml(file: &TextFile, body_key: &str) -> Result<String> {
    let mut keys: Map<String, Value> = toml::parse(&file.text, &file.label)?;
    let Some(Value::String(body)) = keys.shift_remove(body_key) else {
        return Err(Error::new(format!("`{}` has no `{body_key}`", file.label))
            .hint("give the agent its prompt under that key"));
    };
    if !keys.contains_key("name") {
        let id = named(Kind::Agent, file_stem(file.name()), &file.label)?;
        keys.shift_insert(0, "name".into(), id.name.as_str().into());
    }
    Ok(to_text(&keys, &format!("{}\n", body.trim_end())))
}

/// All keys but those that mean the same in every host.
fn own_keys(agent: &Agent) -> Map<String, Value> {
    let mut keys = agent.document.fields.clone();
    keys.retain(|key, value| {
        !value.is_null()
            && !["name", "description", "skills", "output", "platforms"].contains(&key.as_str())
    });
    keys
}

/// Limits stay at the top too, where they bind the other hosts.
fn contract_for(agent: &Agent, host: &Platform, format: &Agents) -> String {
    let own = own_keys(agent);
    let mut fields = agent.document.fields.clone();
    fields.retain(|key, value| {
        !own.contains_key(key)
            || key == "tools"
            || format.deny_key.as_ref() == Some(key)
            || format.limiting_keys.contains(key)
            || format.read_only_when.get(key) == Some(value)
    });
    fields.entry("platforms").or_insert(json!({}))[&host.id] = own.into();
    to_text(&fields, agent.body())
}

/// One contract for files with the same prompt. The first decides for the hosts that had none.
pub(super) fn merge(twins: &[&Found]) -> Option<String> {
    let (first, others) = twins.split_first()?;
    let base = Agent::parse(first.main(), first.id.name.as_str()).ok()?;
    let mut platforms = base.platforms.clone();
    for twin in others {
        let agent = Agent::parse(twin.main(), twin.id.name.as_str()).ok()?;
        if text::to_lf(agent.body().trim()) != text::to_lf(base.body().trim()) {
            return None;
        }
        if agent.document.fields == base.document.fields && twin.host.is_none() {
            continue;
        }
        let host = twin.host?;
        let mut own = match agent.platforms.get(&host.id) {
            Some(Value::Object(keys)) => keys.clone(),
            _ => own_keys(&agent),
        };
        if agent.description != base.description {
            own.insert("description".into(), agent.description.as_str().into());
        }
        if agent.skills != base.skills && !agent.skills.is_empty() {
            own.insert("skills".into(), agent.skills.clone().into());
        }
        let has_tool_list = host.agents.as_ref().is_some_and(|format| !format.tools.is_empty());
        if base.tools.is_some()
            && has_tool_list
            && own.get("tools").and_then(tools::names_in).is_none()
        {
            own.insert("tools".into(), json!(["*"]));
        }
        if !own.is_empty() {
            platforms.insert(host.id.clone(), own.into());
        }
    }
    if platforms == base.platforms {
        return Some(first.main().to_owned());
    }
    let mut fields = base.document.fields.clone();
    fields.insert("platforms".into(), platforms.into());
    Some(to_text(&fields, base.body()))
}

/// Markdown with frontmatter, where each host under `platforms` has a block of its own.
pub(super) fn to_text(fields: &Map<String, Value>, body: &str) -> String {
    let line = |indent: &str, key: &str, value: &Value| {
        format!("{indent}{}: {}\n", yaml::scalar(key), yaml::inline(value))
    };
    let mut lines = vec!["---\n".to_owned()];
    for (key, value) in fields.iter().filter(|(key, _)| *key != "platforms") {
        lines.push(line("", key, value));
    }
    if let Some(Value::Object(platforms)) = fields.get("platforms") {
        lines.push("platforms:\n".to_owned());
        for (id, keys) in platforms {
            match keys.as_object().filter(|keys| !keys.is_empty()) {
                Some(keys) => {
                    lines.push(format!("  {}:\n", yaml::scalar(id)));
                    lines.extend(keys.iter().map(|(key, value)| line("    ", key, value)));
                }
                None => lines.push(line("  ", id, keys)),
            }
        }
    }
    lines.push("---\n\n".to_owned());
    text::with_endings_of(&lines.concat(), body).into_owned() + body
}
