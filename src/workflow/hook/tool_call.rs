//! A host's tool call as the calls that Claude would have made. No I/O.

use std::path::Path;

use serde_json::{Value, json};

use super::adapter::Adapter;

/// One event to offer to a hook's matchers.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Occurrence {
    /// What a matcher is tried on: Claude's names for the tool, or the like for other events.
    /// Empty if the event takes no matcher.
    pub subjects: Vec<String>,
    pub event: Value,
}

/// `event` comes from [`Adapter::to_claude`]. A patch gives one occurrence for each of its files.
pub(crate) fn occurrences(adapter: Adapter, mut event: Value, cwd: &Path) -> Vec<Occurrence> {
    if !event["cwd"].is_string() {
        event["cwd"] = cwd.to_string_lossy().into();
    }
    let Some(tool) = event["host_tool_name"].as_str() else {
        return vec![without_tool(adapter.event, event)];
    };
    let input = &event["tool_input"];
    let is_patch = adapter.protocol.patch_tools.iter().any(|name| name == tool);
    let patch = [input, &input["command"], &input["input"]].into_iter().find_map(Value::as_str);
    let mut calls = Vec::new();
    if is_patch && let Some(patch) = patch {
        calls = files_in_patch(patch);
    }
    if calls.is_empty() {
        calls.push((adapter.claude_names(tool), input.clone()));
    }
    let occurrence = |(subjects, mut input): (Vec<String>, Value)| {
        // Claude's paths are absolute, and hooks rely on that.
        if let Some(Value::String(path)) = input.get_mut("file_path") {
            let folder = Path::new(event["cwd"].as_str().unwrap_or_default());
            *path = folder.join(&*path).to_string_lossy().into_owned();
        }
        let mut event = event.clone();
        event["tool_input"] = input;
        Occurrence { subjects, event }
    };
    calls.into_iter().map(occurrence).collect()
}

fn without_tool(name: &str, mut event: Value) -> Occurrence {
    // Hosts say `new`, or nothing, for a fresh session.
    if name == "SessionStart" && (event["source"].is_null() || event["source"] == "new") {
        event["source"] = "startup".into();
    }
    let field = match name {
        "SessionStart" => "source",
        "SessionEnd" => "reason",
        "PreCompact" | "PostCompact" => "trigger",
        "SubagentStart" | "SubagentStop" => "agent_type",
        "Notification" => "notification_type",
        _ => return Occurrence { subjects: Vec::new(), event },
    };
    Occurrence { subjects: vec![event[field].as_str().unwrap_or_default().to_owned()], event }
}

/// The `Write` or `Edit` for each file that a patch in Codex's format adds, changes, moves or deletes.
fn files_in_patch(patch: &str) -> Vec<(Vec<String>, Value)> {
    struct File<'a> {
        is_new: bool,
        paths: Vec<&'a str>,
        removed: String,
        added: String,
    }
    let mut files: Vec<File> = Vec::new();
    for line in patch.lines() {
        let header = line.trim_start().strip_prefix("*** ").and_then(|it| it.split_once(": "));
        match (header, files.last_mut()) {
            (Some((action @ ("Add File" | "Update File" | "Delete File"), path)), _) => {
                files.push(File {
                    is_new: action == "Add File",
                    paths: vec![path.trim()],
                    removed: String::new(),
                    added: String::new(),
                });
            }
            (Some(("Move to", path)), Some(file)) => file.paths.push(path.trim()),
            (_, Some(file)) => {
                file.removed.extend(line.strip_prefix('-').map(|text| format!("{text}\n")));
                file.added.extend(line.strip_prefix('+').map(|text| format!("{text}\n")));
            }
            (_, None) => {}
        }
    }
    let call = |file: &File, path: &str| {
        if file.is_new {
            (vec!["Write".to_owned()], json!({ "file_path": path, "content": file.added }))
        } else {
            let input =
                json!({ "file_path": path, "old_string": file.removed, "new_string": file.added });
            (vec!["Edit".to_owned()], input)
        }
    };
    files.iter().flat_map(|file| file.paths.iter().map(move |path| call(file, path))).collect()
}
