//! A host's hooks, one command at a time, as hooks in Claude's format.
//!
//! Each host speaks to a hook in its own way, so one that is not Claude keeps its element as it is.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::found::{Findings, Found, Original, named};
use crate::base::content::Blob;
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::text::{self, pattern};
use crate::form::entry;
use crate::model::hook::{Group, Hook};
use crate::model::item::Kind;
use crate::model::platform::Platform;
use crate::model::platforms::Platforms;

/// Each host has a variable for the project's folder, and every hook is given Claude's.
static PROJECT_VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(\$\{?)(?:CURSOR|GEMINI|QWEN|COPILOT)(_PROJECT_DIR)"));
/// What only says that a path starts at the project's folder.
static PROJECT_PREFIX: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"\$\{?CLAUDE_PROJECT_DIR\}?"?/|\B\./|""#));
static SCRIPT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"([\w-]+)\.(?:sh|bash|zsh|py|[cm]?[jt]s|rb|ps1|php|pl)\b"));

/// A settings file that may hold hooks. Without a `host`, it is a generator's source.
pub(super) struct HookFile<'a, 'h> {
    pub path: &'a Path,
    pub label: &'a str,
    pub platforms: &'a Platforms,
    pub host: Option<&'h Platform>,
}

impl<'h> HookFile<'_, 'h> {
    /// `installed` are the hooks that we manage, whose entries are passed over. So are those with a
    /// digest in `written`, which the user may have edited.
    pub(super) fn read(
        &self,
        settings: &Value,
        installed: &[Hook],
        written: &HashSet<Digest>,
        findings: &mut Findings<'h>,
    ) {
        for (event, elements) in settings["hooks"].as_object().into_iter().flatten() {
            let is_written = |it: &Value| written.contains(&entry::to_blob(&json!([it])).digest());
            let elements = elements.as_array().into_iter().flatten();
            for element in elements.filter(|it| !is_written(it)).flat_map(split) {
                if is_ours(&element, installed) {
                    continue;
                }
                let Some(claude_event) = self.claude_event(event) else {
                    findings.own_events.insert((self.path.to_owned(), event.clone()));
                    continue;
                };
                let name = &name_of(claude_event, &element);
                let found = if settings["disableAllHooks"] == true {
                    Err(Error::new("hooks are switched off there, and other hosts would run it"))
                } else {
                    self.found(name, event, claude_event, &element)
                };
                let place = format!("the `{event}` hook `{name}` in `{}`", self.label);
                let found = found.map_err(|error| error.context(place));
                findings.add(self.path, Kind::Hook, name, found);
            }
        }
    }

    fn is_native(&self) -> bool {
        self.host.is_some_and(|host| host.hook_protocol.is_native)
    }

    fn claude_event<'e>(&'e self, event: &'e str) -> Option<&'e str> {
        match self.host {
            _ if self.is_native() => Some(event),
            Some(host) => host.claude_event(event),
            None => self.platforms.all().iter().find_map(|host| host.claude_event(event)),
        }
    }

    fn found(
        &self,
        name: &str,
        event: &str,
        claude_event: &str,
        element: &Value,
    ) -> Result<Found<'h>> {
        let group = if self.is_native() {
            element.clone()
        } else {
            self.translate(element)
                .map_err(|cause| Error::new(cause).hint("it goes on running where it is"))?
        };
        let mut file = json!({ "hooks": { claude_event: [group] } });
        if let Some(host) = self.host
            && !self.is_native()
        {
            file["platforms"] = json!({ &host.id: { event: [element] } });
        }
        let main =
            Hook::parse(&file.to_string()).map_err(|fault| Error::new(fault.message))?.to_text();
        let original =
            Original::Entry { pointer: format!("/hooks/{event}/-"), value: element.clone() };
        let id = named(Kind::Hook, name, self.label)?;
        Ok(Found { host: self.host, ..Found::new(id, Blob::new(main), self.path, original) })
    }

    /// The element as a group of Claude's, or why it cannot be one.
    fn translate(&self, element: &Value) -> Result<Value, String> {
        let handler = handler_of(element);
        let command = command_of(handler).ok_or("it runs no shell command")?;
        if element["sequential"] == true {
            return Err("other hosts do not run hooks in order".to_owned());
        }
        if handler.get("env").is_some() || handler.get("cwd").is_some_and(|cwd| cwd != ".") {
            return Err("other hosts cannot be given its `env` or `cwd`".to_owned());
        }
        let command = PROJECT_VARIABLE.replace_all(command, "${1}CLAUDE$2");
        let mut translated = json!({ "type": "command", "command": command });
        if let Some(seconds) = self.seconds(handler) {
            translated["timeout"] = seconds.into();
        }
        Ok(match element["matcher"].as_str().filter(|it| !["", "*", ".*"].contains(it)) {
            Some(matcher) => {
                json!({ "matcher": self.translate_matcher(matcher)?, "hooks": [translated] })
            }
            None => json!({ "hooks": [translated] }),
        })
    }

    /// The host's own element says which key is the time limit, and in which unit.
    fn seconds(&self, handler: &Value) -> Option<u64> {
        let Some(host) = self.host else { return handler["timeout"].as_u64() };
        let template = handler_of(host.hooks.first()?.element.as_ref()?).as_object()?;
        template.iter().find_map(|(key, unit)| match unit.as_str()? {
            "{seconds}" => handler[key].as_u64(),
            "{milliseconds}" => Some(handler[key].as_u64()?.div_ceil(1000)),
            _ => None,
        })
    }

    fn translate_matcher(&self, matcher: &str) -> Result<String, String> {
        let Some(host) = self.host else { return Ok(matcher.to_owned()) };
        let mut names: Vec<&str> = Vec::new();
        for word in matcher.split('|').map(|word| word.trim_matches(['^', '$', '(', ')', ' '])) {
            if !word.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)) {
                return Err(format!("other hosts have no form of the matcher `{matcher}`"));
            }
            let tools = host.hook_protocol.tools.iter();
            let meant = tools.filter(|(claude, own)| {
                claude.eq_ignore_ascii_case(word) || own.iter().any(|it| it == word)
            });
            let meant: Vec<&str> = meant.map(|(claude, _)| claude.as_str()).collect();
            for name in if meant.is_empty() { vec![word] } else { meant } {
                if !names.contains(&name) {
                    names.push(name);
                }
            }
        }
        Ok(names.join("|"))
    }
}

/// An element for each of a group's commands.
pub(super) fn split(element: &Value) -> Vec<Value> {
    let Some(handlers) = element["hooks"].as_array() else { return vec![element.clone()] };
    let alone = |handler: &Value| {
        let mut group = element.clone();
        group["hooks"] = json!([handler]);
        group
    };
    handlers.iter().map(alone).collect()
}

/// The one handler of a group. In a host without groups, that is the element itself.
fn handler_of(element: &Value) -> &Value {
    element["hooks"].get(0).unwrap_or(element)
}

fn command_of(handler: &Value) -> Option<&str> {
    handler["bash"].as_str().or(handler["command"].as_str())
}

fn is_ours(element: &Value, installed: &[Hook]) -> bool {
    let handler = handler_of(element);
    let command = command_of(handler).unwrap_or_default();
    let is_from = |hook: &Hook| {
        let groups = || hook.events.iter().flat_map(|(_, groups)| groups);
        let mut kept = hook.platforms.values().flat_map(BTreeMap::values).flatten();
        kept.any(|it| split(it).contains(element))
            || groups().flat_map(Group::written_handlers).any(|it| it == handler)
    };
    // The entries that we generate call us, or start with our guard or a plugin's folder.
    ["skillfoundry hook ", "command -v skillfoundry", "export CLAUDE_PLUGIN_ROOT="]
        .iter()
        .any(|it| command.contains(it))
        || installed.iter().any(is_from)
}

/// The script that it runs, or else its event and program.
fn name_of(event: &str, element: &Value) -> String {
    let handler = handler_of(element);
    let command = command_of(handler).or(handler["type"].as_str()).unwrap_or_default();
    if let Some(script) = SCRIPT.captures(&format!("{command} {}", handler["args"])) {
        return script[1].to_owned();
    }
    let mut words = String::new();
    for letter in event.chars() {
        if letter.is_uppercase() {
            words.push('-');
        }
        words.push(letter);
    }
    // A leading assignment may hold a secret.
    let program = command.split_whitespace().find(|word| !word.contains('=')).unwrap_or_default();
    text::slug(&format!("{words}-{}", program.rsplit('/').next().unwrap_or_default()), 48)
}

/// One hook, if each host runs the same commands at the same events.
pub(super) fn merge(twins: &[&Found]) -> Option<String> {
    let mut by_host: Vec<(Option<&str>, Hook)> = Vec::new();
    for twin in twins {
        let host = twin.host.map(|host| host.id.as_str());
        let hook = Hook::parse(twin.main()).ok()?;
        match by_host.iter_mut().find(|(other, _)| *other == host) {
            Some((_, all)) => extend(all, hook),
            None => by_host.push((host, hook)),
        }
    }
    let mut hooks = by_host.into_iter().map(|(_, hook)| hook);
    let mut merged = hooks.next()?;
    for hook in hooks {
        if meaning(&hook) != meaning(&merged) {
            return None;
        }
        merged.platforms.extend(hook.platforms);
    }
    Some(merged.to_text())
}

fn extend(all: &mut Hook, more: Hook) {
    for (event, groups) in more.events {
        match all.events.iter_mut().find(|(known, _)| *known == event) {
            Some((_, known)) => {
                for group in groups {
                    if known.iter().all(|it| it.source != group.source) {
                        known.push(group);
                    }
                }
            }
            None => all.events.push((event, groups)),
        }
    }
    for (host, events) in more.platforms {
        for (event, elements) in events {
            let known = all.platforms.entry(host.clone()).or_default().entry(event).or_default();
            for element in elements {
                if !known.contains(&element) {
                    known.push(element);
                }
            }
        }
    }
}

/// Each event, tool and command, apart from how they are spelled.
fn meaning(hook: &Hook) -> BTreeSet<[String; 3]> {
    let mut calls = BTreeSet::new();
    for (event, groups) in &hook.events {
        for group in groups {
            let matcher = group.matcher.as_deref().filter(|it| !["*", ".*"].contains(it));
            for tool in matcher.unwrap_or_default().split('|') {
                for handler in &group.handlers {
                    let command = PROJECT_PREFIX.replace_all(&handler.script(), "").into_owned();
                    calls.insert([event.clone(), tool.to_owned(), command]);
                }
            }
        }
    }
    calls
}
