//! A hook's command runs in the project, so a script that only its source has needs the plugin's root.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use crate::base::text::pattern;
use crate::model::hook::Hook;
use crate::model::plugin_layout::PLUGIN_ROOT;

/// A relative path that a command runs, by itself or through an interpreter.
static SCRIPT: LazyLock<Regex> = LazyLock::new(|| {
    let interpreter = "(?:sh|bash|zsh|node|bun|python3?|ruby|perl|uv run) +";
    let path = r"(?:\./)?(?<path>[\w.-]+(?:/[\w-][\w.-]*)+|[\w-]+\.\w+)";
    pattern(&format!(r#"(?<lead>(?:^|[;&|]) *(?:{interpreter})?)(?<quote>"?){path}"#))
});

/// Puts the plugin's root before each script that `in_source` finds, and returns what it found.
pub(super) fn anchor(
    hook: &mut Hook,
    in_source: impl Fn(&str) -> Option<String>,
) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    let groups = hook.events.iter_mut().flat_map(|(_, groups)| groups);
    let handlers = groups.filter_map(|group| group.source.get_mut("hooks")?.as_array_mut());
    // With `args`, no shell reads the command.
    for handler in handlers.flatten().filter(|handler| handler.get("args").is_none()) {
        let Some(Value::String(command)) = handler.get_mut("command") else { continue };
        let anchored = SCRIPT.replace_all(command, |words: &Captures| {
            let Some(script) = in_source(&words["path"]) else { return words[0].to_owned() };
            found.insert(script);
            let close = if words["quote"].is_empty() { "\"" } else { "" };
            format!("{}\"{PLUGIN_ROOT}/{}{close}", &words["lead"], &words["path"])
        });
        *command = anchored.into_owned();
    }
    found
}
