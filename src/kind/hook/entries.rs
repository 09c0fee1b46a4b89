//! The entries that make each host run a hook once.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::base::content::Blob;
use crate::base::error::{Error, Result};
use crate::base::rel_path::below;
use crate::base::text::single_quoted;
use crate::form::entry;
use crate::model::gap::Gap;
use crate::model::hook::{self, Group, Handler, Hook};
use crate::model::hook_protocol::HookProtocol;
use crate::model::name::Name;
use crate::model::platform::Platform;
use crate::model::slot::Slot;
use crate::render::Renderer;
use crate::render::gaps::Gaps;
use crate::render::routes::SettingsPlace;

/// The events at which Claude lets a hook block, and those at which plain output reaches the model.
const BLOCKING_EVENTS: [&str; 5] =
    ["PreToolUse", "UserPromptSubmit", "Stop", "SubagentStop", "PermissionRequest"];
const CONTEXT_EVENTS: [&str; 2] = ["SessionStart", "UserPromptSubmit"];
/// The tools that most hosts have in some form. A matcher that names another is no news.
const COMMON_TOOLS: [&str; 10] =
    ["Agent", "Bash", "Edit", "Glob", "Grep", "Read", "Skill", "WebFetch", "WebSearch", "Write"];
/// The seconds that a host allows the adapter beyond the hook's own limits.
const ADAPTER_SECONDS: u32 = 5;

pub(super) fn all(
    renderer: &Renderer,
    hook: &Hook,
    name: &Name,
    gaps: &mut Gaps,
) -> Result<BTreeMap<Slot, Blob>> {
    renderer.routes.hooks.as_ref().map_err(Error::clone)?;
    gaps.add_unserved(&renderer.targets, places(renderer).flat_map(|(place, _)| &place.readers));
    let mut parts = BTreeMap::new();
    for (place, host) in places(renderer) {
        let protocol = &host.hook_protocol;
        let own = own_entries(hook, host);
        for (event, elements) in own.clone() {
            let slot = Slot::entry(&place.label, format!("/hooks/{event}/-"));
            parts.insert(slot, entry::to_blob(&elements.as_slice().into()));
        }
        for (event, groups) in &hook.events {
            if own.clone().any(|(name, _)| host.claude_event(name) == Some(event)) {
                continue;
            }
            let elements = if protocol.is_native {
                groups.iter().map(|group| native_group(renderer, hook, event, group)).collect()
            } else {
                for gap in gaps_of(protocol, event, groups) {
                    gaps.add(&place.readers, gap);
                }
                Vec::from_iter(adapter_element(renderer, place, host, name, event, groups))
            };
            if !elements.is_empty() {
                parts.insert(slot(place, protocol, event), entry::to_blob(&elements.into()));
            }
        }
    }
    Ok(parts)
}

/// The elements under `platforms.<id>`, by the host's own name of their event.
fn own_entries<'a>(
    hook: &'a Hook,
    host: &Platform,
) -> impl Iterator<Item = (&'a String, &'a Vec<Value>)> + Clone + use<'a> {
    let events = if host.hook_protocol.is_native { None } else { hook.platforms.get(&host.id) };
    events.into_iter().flatten().filter(|(_, elements)| !elements.is_empty())
}

pub(super) fn possible_slots(renderer: &Renderer) -> Vec<Slot> {
    let mut slots = Vec::new();
    for (place, host) in places(renderer) {
        let protocol = &host.hook_protocol;
        let events = hook::EVENTS.into_iter();
        let events =
            events.filter(|event| protocol.is_native || protocol.events.contains_key(*event));
        slots.extend(events.map(|event| slot(place, protocol, event)));
    }
    slots
}

/// Each file that can take any hook, with its host.
fn places(renderer: &Renderer) -> impl Iterator<Item = (&SettingsPlace, &Platform)> + Clone {
    renderer.routes.hooks.iter().flatten().filter_map(|place| {
        let host = renderer.platforms.get(&place.readers.first()?.id).ok()?;
        (host.hook_protocol.is_native || place.file.element.is_some()).then_some((place, host))
    })
}

fn slot(place: &SettingsPlace, protocol: &HookProtocol, event: &str) -> Slot {
    let name = protocol.events.get(event).and_then(|event| event.name.as_deref());
    Slot::entry(&place.label, format!("/hooks/{}/-", name.unwrap_or(event)))
}

/// A group as Claude gets it: as written, but for its plugin's folder and a guard against running twice.
fn native_group(renderer: &Renderer, hook: &Hook, event: &str, group: &Group) -> Value {
    let mut written = group.source.clone();
    for (index, handler) in group.handlers.iter().enumerate() {
        let mut prefix = String::new();
        if group.is_portable(handler) {
            prefix += &guard(renderer, event);
        }
        let Some(command) = &handler.command else { continue };
        let mut script = handler.script();
        if let Some(root) = &hook.plugin_root {
            let root = folder_in_shell(renderer, root);
            prefix = format!("{prefix}export CLAUDE_PLUGIN_ROOT={root}; ");
            // Outside a plugin, Claude refuses a command that has the variable in braces.
            script = script.replace("${CLAUDE_PLUGIN_ROOT}", "${CLAUDE_PLUGIN_ROOT:-}");
        }
        if !prefix.is_empty()
            && !command.is_empty()
            && let Some(written) = written["hooks"][index].as_object_mut()
        {
            written.shift_remove("args");
            written.insert("command".into(), (prefix + &script).into());
        }
    }
    written
}

/// A folder of the installation as a word for the shell, which is the same on every machine.
fn folder_in_shell(renderer: &Renderer, folder: &str) -> String {
    let Some(library) = &renderer.library else {
        return format!("\"$CLAUDE_PROJECT_DIR\"/{}", single_quoted(folder));
    };
    if library.is_plugin() {
        return format!("\"{}\"/{}", library.root, single_quoted(folder));
    }
    let path = format!("{}/{folder}", library.root);
    match below(&library.home, &path) {
        Some(rest) => format!("\"$HOME\"/{}", single_quoted(rest)),
        None => single_quoted(&path),
    }
}

/// Ends the script in a host that also runs Claude's hooks and has an entry of its own, unless the
/// adapter that the entry calls is missing. Within `eval`, it is no syntax error for PowerShell.
fn guard(renderer: &Renderer, event: &str) -> String {
    let protocols = places(renderer).map(|(_, host)| &host.hook_protocol);
    let doubled = protocols.filter(|it| it.runs_native_hooks && it.events.contains_key(event));
    let markers: Vec<String> =
        doubled.filter_map(|it| Some(format!("${{{}:-}}", it.marker.as_ref()?))).collect();
    if markers.is_empty() {
        return String::new();
    }
    let markers = markers.concat();
    format!("eval '[ -n \"{markers}\" ] && command -v skillfoundry >/dev/null && exit 0'; ")
}

/// It has no matcher, because the adapter matches by Claude's tool names.
fn adapter_element(
    renderer: &Renderer,
    place: &SettingsPlace,
    host: &Platform,
    name: &Name,
    event: &str,
    groups: &[Group],
) -> Option<Value> {
    let handlers: Vec<&Handler> = groups.iter().flat_map(Group::portable_handlers).collect();
    if handlers.is_empty() || !host.hook_protocol.events.contains_key(event) {
        return None;
    }
    let seconds =
        handlers.iter().map(|it| it.time_limit()).fold(ADAPTER_SECONDS, u32::saturating_add);
    let site = match (&place.file.root, &renderer.library) {
        (Some(root), _) => format!(" --plugin-root \"{root}\""),
        (None, Some(_)) => " --global".to_owned(),
        (None, None) => String::new(),
    };
    let command = format!("skillfoundry hook run {name} {event} --platform {}{site}", host.id);
    Some(fill(place.file.element.as_ref()?, &command, seconds))
}

fn fill(template: &Value, command: &str, seconds: u32) -> Value {
    match template {
        Value::String(text) if text == "{seconds}" => seconds.into(),
        Value::String(text) if text == "{milliseconds}" => (u64::from(seconds) * 1000).into(),
        Value::String(text) => text.replace("{command}", command).into(),
        Value::Array(elements) => elements.iter().map(|it| fill(it, command, seconds)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, it)| (key.clone(), fill(it, command, seconds))).collect()
        }
        constant => constant.clone(),
    }
}

/// What a host other than Claude does differently at one event.
fn gaps_of(protocol: &HookProtocol, event: &str, groups: &[Group]) -> Vec<Gap> {
    let Some(abilities) = protocol.events.get(event) else { return vec![Gap::Event(event.into())] };
    let mut gaps = Vec::new();
    if BLOCKING_EVENTS.contains(&event) && abilities.block.is_none() {
        gaps.push(Gap::CannotBlock(event.into()));
    }
    if CONTEXT_EVENTS.contains(&event) && abilities.context.is_none() {
        gaps.push(Gap::NoContext(event.into()));
    }
    for group in groups {
        gaps.extend(group.claude_only_features().into_iter().map(Gap::ClaudeOnly));
        for tool in group.named_tools() {
            if COMMON_TOOLS.contains(&tool) && !protocol.tools.contains_key(tool) {
                gaps.push(Gap::Tool(tool.into()));
            }
        }
        if !protocol.has_mcp_names && group.matcher.as_ref().is_some_and(|it| it.contains("mcp__"))
        {
            gaps.push(Gap::McpToolNames);
        }
    }
    gaps
}
