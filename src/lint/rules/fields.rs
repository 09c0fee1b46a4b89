//! Which keys there are, and what their values hold.

use serde_json::Value;

use crate::base::text::closest;
use crate::lint::finding::{Failure, Finding};
use crate::lint::input::Input;
use crate::lint::rule::{Level, rules};
use crate::model::agent;
use crate::model::platform::{Agents, Format, Platform};

rules! {
    MISSING_DESCRIPTION = "missing-description", Unusable + Spec, [
        "The model picks an item by its description.",
        "---\nname: deploy\n---",
        "Add `description:` with what it does and when to use it.",
    ];
    DESCRIPTION_TOO_LONG = "description-too-long", Warning + Spec, [
        "A skill's description has 1,024 characters at most. A host that enforces this counts an \
         emoji as two.",
        "description: (1,025 characters)",
        "Keep what it does and when to use it, and move the rest into the body.",
    ];
    COMPATIBILITY_TOO_LONG = "compatibility-too-long", Warning + Spec, [
        "`compatibility` has 500 characters at most.",
        "compatibility: (501 characters)",
        "Name only what the skill needs, and move the rest into the body.",
    ];
    WRONG_TYPE = "wrong-type", Warning + Spec, [
        "A host that finds a list where it expects text, or the like, skips the item or ignores the \
         key. The specification fixes the types of `compatibility` and `metadata`.",
        "metadata: version 2",
        "Write the value in the form that the message names.",
    ];
    MISTYPED_KEY = "mistyped-key", Warning, [
        "A key that no host knows is ignored, so whatever it was meant to set is not set.",
        "allowed_tools: Read",
        "Correct the spelling.",
    ];
    UNKNOWN_KEY = "unknown-key", Warning, [
        "Some hosts skip an agent that has a key which they do not know. In a contract, a key that \
         no host knows does nothing.",
        "# in .gemini/agents/reviewer.md\ncolor: blue",
        "Delete the key. In a contract, one host's keys go under `platforms.<id>`.",
    ];
    NON_SPEC_KEY = "non-spec-key", Off + Spec, [
        "The specification has only `name`, `description`, `license`, `compatibility`, `metadata` \
         and `allowed-tools`. Every host loads a skill with more.",
        "version: 2",
        "Move the key under `metadata`.",
    ];
}

pub(crate) const MAX_DESCRIPTION: usize = 1024;
pub(crate) const MAX_COMPATIBILITY: usize = 500;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ValueShape {
    Text,
    Boolean,
    /// A list of texts, or one text that is split.
    Names,
    Map,
    Any,
}

/// The specification's six keys, then those that hosts add, each with what an editor shows of it.
pub(crate) const SKILL_KEYS: &[(&str, ValueShape, &str)] = &[
    ("name", ValueShape::Text, "The name of the skill's folder."),
    ("description", ValueShape::Text, "What the skill does, and when to use it."),
    ("license", ValueShape::Text, "A licence's name, or the file that holds it."),
    ("compatibility", ValueShape::Text, "What the skill needs of its surroundings."),
    ("metadata", ValueShape::Map, "Further texts, under keys of your own."),
    ("allowed-tools", ValueShape::Names, "Tools that run without asking. It forbids none."),
    ("argument-hint", ValueShape::Text, "What to type after the skill's name."),
    ("disable-model-invocation", ValueShape::Boolean, "Whether only the user may start the skill."),
    ("user-invocable", ValueShape::Boolean, "Whether the skill is in the slash menu."),
    ("when_to_use", ValueShape::Text, "More on when to use the skill."),
    ("when-to-use", ValueShape::Text, "More on when to use the skill."),
    ("model", ValueShape::Text, "The model to run the skill with."),
    ("effort", ValueShape::Any, "How hard the model should think."),
    ("context", ValueShape::Any, "`fork` runs the skill in an agent of its own."),
    ("agent", ValueShape::Text, "The agent that a forked skill runs in."),
    ("hooks", ValueShape::Map, "Commands to run at events while the skill is active."),
    ("paths", ValueShape::Names, "Offer the skill only for files that match."),
    ("globs", ValueShape::Names, "Offer the skill only for files that match."),
    ("alwaysApply", ValueShape::Boolean, "Whether the skill goes into every prompt."),
];
const SPEC_KEYS: usize = 6;

const AGENT_SHAPES: [(&str, ValueShape); 8] = [
    ("name", ValueShape::Text),
    ("description", ValueShape::Text),
    ("tools", ValueShape::Names),
    ("model", ValueShape::Text),
    ("skills", ValueShape::Names),
    ("hooks", ValueShape::Map),
    ("disable-model-invocation", ValueShape::Boolean),
    ("user-invocable", ValueShape::Boolean),
];

pub(crate) fn check(input: &Input, findings: &mut Vec<Finding>) {
    if input.header.string("description").is_none() {
        let span = input.header.value_span("description");
        findings.push(MISSING_DESCRIPTION.at(span, "there is no `description`"));
    }
    if input.is_skill() {
        lengths(input, findings);
        skill_keys(input, findings);
        metadata(input, findings);
    } else {
        agent_keys(input, findings);
        agent_types(input, findings);
    }
}

fn lengths(input: &Input, findings: &mut Vec<Finding>) {
    let text = |key: &str| input.header.fields.get(key).and_then(Value::as_str).unwrap_or("");
    let length = text("description").chars().count();
    let units = text("description").trim().encode_utf16().count();
    let limit =
        |host: &Platform| host.skills.as_ref()?.max_description.filter(|most| units > *most);
    let refusing = input.readers.iter().copied().filter(|host| limit(host).is_some());
    let too_long = match refusing.clone().filter_map(limit).min() {
        _ if length > MAX_DESCRIPTION => Some((length, MAX_DESCRIPTION)),
        most => most.map(|most| (units, most)),
    };
    if let Some((counted, most)) = too_long {
        let message = format!("the description has {counted} characters, more than {most}");
        let finding = DESCRIPTION_TOO_LONG.at(input.header.value_span("description"), message);
        let finding = finding.fails_in(refusing.map(|host| (host, Failure::Rejects)));
        findings.push(finding.breaks_spec(length > MAX_DESCRIPTION));
    }
    let length = text("compatibility").chars().count();
    if length > MAX_COMPATIBILITY {
        let message =
            format!("`compatibility` has {length} characters, more than {MAX_COMPATIBILITY}");
        findings.push(COMPATIBILITY_TOO_LONG.at(input.header.value_span("compatibility"), message));
    }
}

fn skill_keys(input: &Input, findings: &mut Vec<Finding>) {
    for (key, value) in &input.header.fields {
        let position = SKILL_KEYS.iter().position(|(known, ..)| known == key);
        if position.is_none_or(|position| position >= SPEC_KEYS) {
            let message = format!("the specification has no key `{key}`");
            findings.push(NON_SPEC_KEY.at(input.header.key_span(key), message));
        }
        match position.map(|position| SKILL_KEYS[position].1) {
            Some(shape) if !value.is_null() && !shape.fits(value) => {
                let is_collection = value.is_array() || value.is_object();
                let breaks_spec = key == "metadata" || (key == "compatibility" && is_collection);
                findings.push(wrong_type(input, key, value, shape.noun()).breaks_spec(breaks_spec));
            }
            Some(_) => {}
            None => {
                findings.extend(mistyped(input, key, SKILL_KEYS.iter().map(|(known, ..)| *known)));
            }
        }
    }
}

fn metadata(input: &Input, findings: &mut Vec<Finding>) {
    let entries = input.header.fields.get("metadata").and_then(Value::as_object);
    for (key, value) in
        entries.into_iter().flatten().filter(|(_, it)| it.is_array() || it.is_object())
    {
        let span = input.header.word_span(input.page.text, "metadata", key);
        let message = format!("`metadata.{key}` is a {}, not text", type_of(value));
        let finding = WRONG_TYPE.at(span, message).hint("write it as one quoted text");
        findings.push(finding.case(format!("metadata.{key}")).level(Level::HostsOnly));
    }
}

fn agent_keys(input: &Input, findings: &mut Vec<Finding>) {
    let known = || {
        let of_hosts = input.settings.known_agents().flat_map(|agents| &agents.keys);
        agent::KEYS.into_iter().chain(of_hosts.map(String::as_str))
    };
    for key in input.header.fields.keys() {
        let is_known = known().any(|known| known == key);
        let refusing = input.agent_readers().filter(|(_, agents)| refuses_key(agents, key));
        let refusing: Vec<_> = refusing.map(|(host, _)| (host, Failure::Rejects)).collect();
        let typo = (!is_known).then(|| mistyped(input, key, known())).flatten();
        if !refusing.is_empty() || (!is_known && typo.is_none() && input.subject.is_contract()) {
            let finding = unknown_key(input.header.key_span(key), format!("unknown key `{key}`"));
            let hint = typo.and_then(|typo| typo.hint).or(finding.hint.clone());
            findings.push(Finding { hint, ..finding }.fails_in(refusing));
        } else {
            findings.extend(typo);
        }
    }
}

/// Whether a key makes a host skip an agent file.
pub(crate) fn refuses_key(agents: &Agents, key: &str) -> bool {
    // In TOML, `skills` is a table of the host's own settings, and not a contract's list.
    let is_setting = key == "skills" && agents.format == Format::Toml;
    agents.rejects_unknown_keys
        && !is_setting
        && !["name", "description", "tools", "model"].contains(&key)
        && !agents.keys.iter().any(|known| known == key)
}

pub(crate) fn unknown_key(span: std::ops::Range<usize>, message: String) -> Finding {
    UNKNOWN_KEY.at(span, message).hint("delete it")
}

fn agent_types(input: &Input, findings: &mut Vec<Finding>) {
    let is_contract = input.subject.is_contract();
    let format = input.subject.host_agent().map_or(Format::Yaml, |place| place.format);
    for (key, shape) in AGENT_SHAPES {
        let Some(value) = input.header.fields.get(key) else { continue };
        let is_model_list = key == "model" && value.is_array() && ValueShape::Names.fits(value);
        let (expected, level) = match value {
            // In TOML, `tools` and `skills` are tables of the host's own settings.
            Value::Object(_) if format == Format::Toml && shape != ValueShape::Text => continue,
            _ if format == Format::Toml && shape == ValueShape::Names => {
                ("a table", Level::Warning)
            }
            Value::String(_) if shape == ValueShape::Names => ("a list", Level::HostsOnly),
            _ if shape.fits(value) => continue,
            _ if value.is_null() || is_model_list => (shape.noun(), Level::HostsOnly),
            _ if shape == ValueShape::Names && is_contract => (shape.noun(), Level::Unusable),
            _ => (shape.noun(), Level::Warning),
        };
        if !(value.is_null() && matches!(key, "name" | "description")) {
            findings.push(wrong_type(input, key, value, expected).level(level));
        }
    }
    let is_map_of_maps =
        |value: &Value| value.as_object().is_some_and(|it| it.values().all(Value::is_object));
    let platforms = input.header.fields.get("platforms");
    if let Some(value) = platforms.filter(|it| is_contract && !it.is_null() && !is_map_of_maps(it))
    {
        let finding = wrong_type(input, "platforms", value, "a map from a platform to its keys");
        findings.push(finding.level(Level::Unusable));
    }
}

fn wrong_type(input: &Input, key: &str, value: &Value, expected: &str) -> Finding {
    let finding =
        WRONG_TYPE.at(input.header.value_span(key), format!("`{key}` must be {expected}"));
    let hint = match expected {
        "text" => "put the value between double quotation marks",
        "a list" | "a list of names" => "write it like `[first, second]`",
        "`true` or `false`" => "write the bare word",
        _ => "give it keys of its own, or delete it",
    };
    finding.hint(hint).case(key).case(format!("{key}={}", type_of(value)))
}

fn mistyped<'a>(input: &Input, key: &str, known: impl Iterator<Item = &'a str>) -> Option<Finding> {
    // Short words lie close to each other without being typos.
    let is_near = |known: &&str| {
        let distance = || strsim::damerau_levenshtein(&key.to_lowercase(), &known.to_lowercase());
        key.len().abs_diff(known.len()) <= 2 && distance() <= if known.len() < 8 { 1 } else { 2 }
    };
    let meant = closest(key, known.filter(is_near))?;
    let finding =
        MISTYPED_KEY.at(input.header.key_span(key), format!("no host knows the key `{key}`"));
    (!input.header.fields.contains_key(meant))
        .then(|| finding.hint(format!("did you mean `{meant}`?")))
}

impl ValueShape {
    fn fits(self, value: &Value) -> bool {
        match self {
            Self::Text => value.is_string(),
            Self::Boolean => value.is_boolean(),
            Self::Names => {
                value.is_string()
                    || value.as_array().is_some_and(|it| it.iter().all(Value::is_string))
            }
            Self::Map => value.is_object(),
            Self::Any => true,
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Text | Self::Any => "text",
            Self::Boolean => "`true` or `false`",
            Self::Names => "a list of names",
            Self::Map => "a map",
        }
    }
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "text",
        Value::Array(_) => "list",
        Value::Object(_) => "map",
    }
}
