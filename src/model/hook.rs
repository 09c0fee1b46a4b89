//! A file of hooks in Claude's format: `{"hooks": {EVENT: [{"matcher", "hooks": [HANDLER]}]}}`.

use std::collections::BTreeMap;

use regex::Regex;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::document::Parsed;
use super::json;
use crate::base::diagnostic::Diagnostic;
use crate::base::text;

/// The file of an installed hook, in its own folder below [`INSTALLED_FOLDER`].
pub const HOOK_FILE: &str = "hook.json";
pub const INSTALLED_FOLDER: &str = ".skillfoundry/files/_hooks";

/// Claude's events. A file may name newer ones, which then go to Claude alone.
pub const EVENTS: [&str; 13] = [
    "Notification",
    "PermissionRequest",
    "PostCompact",
    "PostToolUse",
    "PostToolUseFailure",
    "PreCompact",
    "PreToolUse",
    "SessionEnd",
    "SessionStart",
    "Stop",
    "SubagentStart",
    "SubagentStop",
    "UserPromptSubmit",
];

/// In seconds. It is the limit that a hook gets in every other host if it sets none.
const DEFAULT_TIMEOUT: u32 = 60;

#[derive(Debug, Clone)]
pub struct Hook {
    pub description: Option<String>,
    /// In an installed hook, the folder of its plugin's files, relative to the installation.
    pub plugin_root: Option<String>,
    /// Each event's groups, in the file's order.
    pub events: Vec<(String, Vec<Group>)>,
    /// What single hosts get as it is, in place of `events`, by platform id.
    pub platforms: BTreeMap<String, HostEvents>,
}

/// From a host's own name of an event to the elements of its list, in that host's format.
pub type HostEvents = BTreeMap<String, Vec<Value>>;

#[derive(Debug, Clone, Deserialize)]
pub struct Group {
    #[serde(default)]
    pub matcher: Option<String>,
    #[serde(rename = "hooks")]
    pub handlers: Vec<Handler>,
    /// The group as it was written.
    #[serde(skip)]
    pub source: Value,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Handler {
    /// `command`, or a kind that only Claude has, such as `prompt` or `http`.
    #[serde(rename = "type")]
    pub kind: String,
    pub command: Option<String>,
    /// With these, `command` is a program and no shell runs.
    pub args: Option<Vec<String>>,
    /// In seconds.
    pub timeout: Option<f64>,
    #[serde(flatten)]
    pub other_keys: Map<String, Value>,
}

impl Hook {
    pub fn parse(text: &str) -> Parsed<Self> {
        let file = json::parse_object(text)?;
        let invalid = |near: &str, message: String| {
            Box::new(Diagnostic::error("invalid-hook", message).at(text, json::span_of(text, near)))
        };
        // A plugin's manifest may hold a whole file of hooks under its own key `hooks`.
        let table = file.get("hooks").map(|outer| outer.get("hooks").unwrap_or(outer));
        let Some(Value::Object(table)) = table else {
            return Err(invalid("hooks", "`hooks` must be an object of events".into()));
        };
        let mut events = Vec::new();
        for (event, groups) in table {
            let groups = parse_groups(event, groups)
                .map_err(|fault| invalid(event, format!("in `{event}`: {fault}")))?;
            if !groups.is_empty() {
                events.push((event.clone(), groups));
            }
        }
        let description = file.get("description").and_then(Value::as_str).map(str::to_owned);
        let plugin_root = file.get("pluginRoot").and_then(Value::as_str).map(str::to_owned);
        let platforms = match file.get("platforms") {
            Some(tables) => BTreeMap::deserialize(tables).map_err(|_| {
                invalid(
                    "platforms",
                    "`platforms` must give each platform an object of events".into(),
                )
            })?,
            None => BTreeMap::new(),
        };
        let mut names = platforms.values().flat_map(HostEvents::keys);
        if let Some(name) =
            names.find(|name| name.is_empty() || !name.chars().all(char::is_alphabetic))
        {
            return Err(invalid(name, format!("`{name}` is not the name of an event")));
        }
        Ok(Self { description, plugin_root, events, platforms })
    }

    pub fn to_text(&self) -> String {
        let mut file = Map::new();
        for (key, value) in [("description", &self.description), ("pluginRoot", &self.plugin_root)]
        {
            file.extend(value.clone().map(|value| (key.to_owned(), value.into())));
        }
        let events = self.events.iter().map(|(event, groups)| {
            (event.clone(), groups.iter().map(|group| group.source.clone()).collect::<Value>())
        });
        file.insert("hooks".into(), events.collect());
        if !self.platforms.is_empty() {
            file.insert("platforms".into(), serde_json::json!(self.platforms));
        }
        format!("{:#}\n", Value::Object(file))
    }

    pub fn groups(&self, event: &str) -> &[Group] {
        let found = self.events.iter().find(|(name, _)| name == event);
        found.map_or(&[], |(_, groups)| groups)
    }
}

fn parse_groups(event: &str, groups: &Value) -> Result<Vec<Group>, String> {
    if !event.starts_with(|c: char| c.is_ascii_uppercase())
        || !event.chars().all(char::is_alphabetic)
    {
        return Err("this is not an event of Claude's, such as `PreToolUse`".into());
    }
    let mut parsed = Vec::new();
    for source in groups.as_array().ok_or("an event takes a list")? {
        let group = Group::deserialize(source).map_err(|error| error.to_string())?;
        if group.handlers.iter().any(|it| it.kind == "command" && it.command.is_none()) {
            return Err("a hook of the type `command` needs a `command`".into());
        }
        parsed.push(Group { source: source.clone(), ..group });
    }
    Ok(parsed)
}

impl Group {
    /// Whether the matcher selects a tool's name, or the like for events without a tool.
    /// As in Claude, plain words split by `|` are whole names, and all else is a regular expression.
    pub fn matches(&self, subject: &str) -> bool {
        match self.matcher.as_deref() {
            None | Some("" | "*") => true,
            Some(words) if is_plain(words) => {
                words.split(['|', ',']).any(|it| it.trim() == subject)
            }
            Some(pattern) => Regex::new(pattern).is_ok_and(|pattern| pattern.is_match(subject)),
        }
    }

    /// The tools that the matcher names outright.
    pub fn named_tools(&self) -> Vec<&str> {
        let words = self.matcher.as_deref().filter(|words| is_plain(words)).unwrap_or_default();
        words.split(['|', ',']).map(str::trim).filter(|word| !word.is_empty()).collect()
    }

    /// The handlers as they were written.
    pub fn written_handlers(&self) -> impl Iterator<Item = &Value> {
        self.source["hooks"].as_array().into_iter().flatten()
    }

    /// The handlers that can run in hosts other than Claude.
    pub fn portable_handlers(&self) -> impl Iterator<Item = &Handler> {
        self.handlers.iter().filter(|handler| self.is_portable(handler))
    }

    pub fn is_portable(&self, handler: &Handler) -> bool {
        !self.has_unreadable_matcher() && handler.claude_only_feature().is_none()
    }

    /// What keeps any of its handlers from running in other hosts.
    pub fn claude_only_features(&self) -> Vec<String> {
        if self.has_unreadable_matcher() {
            return vec![format!("the matcher `{}`", self.matcher.as_deref().unwrap_or_default())];
        }
        self.handlers.iter().filter_map(Handler::claude_only_feature).collect()
    }

    fn has_unreadable_matcher(&self) -> bool {
        let pattern = self.matcher.as_deref().filter(|it| *it != "*" && !is_plain(it));
        pattern.is_some_and(|pattern| Regex::new(pattern).is_err())
    }
}

fn is_plain(matcher: &str) -> bool {
    matcher.chars().all(|c| c.is_ascii_alphanumeric() || "_-|, ".contains(c))
}

impl Handler {
    /// What keeps this handler from running in hosts other than Claude, if anything does.
    fn claude_only_feature(&self) -> Option<String> {
        if self.kind != "command" {
            return Some(format!("a hook of the type `{}`", self.kind));
        }
        if self.other_keys.get("shell").is_some_and(|shell| shell != "bash") {
            return Some("a hook for PowerShell".to_owned());
        }
        self.other_keys.contains_key("if").then(|| "a hook with an `if`".to_owned())
    }

    /// The handler as a script for a POSIX shell.
    pub fn script(&self) -> String {
        let command = self.command.as_deref().unwrap_or_default();
        let Some(args) = &self.args else { return command.to_owned() };
        let word = |word: &str| {
            let mut quoted = text::single_quoted(word);
            for name in ["CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT"] {
                quoted = quoted.replace(&format!("${{{name}}}"), &format!("'\"${{{name}}}\"'"));
            }
            quoted
        };
        let words = [command].into_iter().chain(args.iter().map(String::as_str));
        words.map(word).collect::<Vec<_>>().join(" ")
    }

    /// In whole seconds.
    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "it is clamped")]
    pub fn time_limit(&self) -> u32 {
        self.timeout.map_or(DEFAULT_TIMEOUT, |seconds| seconds.ceil().clamp(1.0, 86_400.0) as u32)
    }

    /// Whether the host goes on without waiting for it, so that it can block nothing.
    pub fn is_async(&self) -> bool {
        self.other_keys.get("async") == Some(&Value::Bool(true))
    }
}
