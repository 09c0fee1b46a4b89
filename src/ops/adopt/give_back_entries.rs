//! Puts an adopted server or hook back into the settings files that it came from.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::record::{Adopted, OriginalEntry};
use super::{pending, places};
use crate::base::content::Blob;
use crate::base::error::{Error, Result};
use crate::base::text::short_list;
use crate::engine::Workspace;
use crate::form::entry::{self, Editor};
use crate::manifest::source::PROJECT;
use crate::model::hook::Hook;
use crate::model::item::ItemId;
use crate::model::server;
use crate::ops::own;
use crate::plan::{Plan, Role};
use crate::sys::files;

/// The item's own source goes only if it is as it was adopted, since no one host's entry holds all of it.
pub(super) fn put_back(
    workspace: &Workspace,
    id: &ItemId,
    adopted: &Adopted,
    plan: &mut Plan,
) -> Result<()> {
    if workspace.lock.entries[id].source.as_str() != PROJECT {
        return Ok(());
    }
    let root = &workspace.installation.root;
    let source = own::item(workspace, id, [].into())?.source_path("");
    let source = files::resolve_inside(root, &root.join(source))?;
    let Some(main) = main_text(id, &source)? else { return Ok(()) };
    let is_unchanged = adopted.main == Some(Blob::new(main.clone()).digest());
    let entries = if is_unchanged {
        adopted.entries.clone()
    } else if id.kind.is_entry() {
        present_servers(workspace, &adopted.entries)?
    } else {
        present_hooks(workspace, &adopted.entries, &Hook::parse(&main)?)
    };
    for original in &entries {
        insert(workspace, original, plan)?;
    }
    let mut labels: Vec<&str> = entries.iter().map(|entry| entry.path.as_str()).collect();
    labels.dedup();
    plan.notes.push(format!("{id} is back in {}, where it was adopted", short_list(&labels, 5)));
    if is_unchanged {
        remove_source(id, &source, plan)?;
    }
    Ok(())
}

fn main_text(id: &ItemId, source: &Path) -> Result<Option<String>> {
    let Some(text) = files::read_text(source)? else { return Ok(None) };
    if !id.kind.is_entry() {
        return Ok(Some(text));
    }
    let name = id.name.as_str();
    Ok(server::entries(&text)?.get(name).map(|entry| server::to_text(name, entry)))
}

/// Each entry as its file has it now, where we wrote it there.
fn present_servers(
    workspace: &Workspace,
    originals: &[OriginalEntry],
) -> Result<Vec<OriginalEntry>> {
    let mut entries = originals.to_vec();
    for entry in &mut entries {
        let text = pending::text(&[], &places::recorded_path(workspace, &entry.path)?)?;
        if let Some(value) = Editor::new(&entry.path, &text).parse()?.pointer(&entry.pointer) {
            entry.value = value.clone();
        }
    }
    Ok(entries)
}

/// For each host, the hook as its source now has it in that host's format.
fn present_hooks(
    workspace: &Workspace,
    originals: &[OriginalEntry],
    hook: &Hook,
) -> Vec<OriginalEntry> {
    let mut entries: Vec<OriginalEntry> = Vec::new();
    for original in originals {
        let Some(host) = original.platform.as_ref().and_then(|id| workspace.platforms.get(id).ok())
        else {
            entries.push(original.clone());
            continue;
        };
        if entries.iter().any(|entry| entry.platform == original.platform) {
            continue;
        }
        let mut add = |event: &str, value: &Value| {
            let pointer = format!("/hooks/{event}/-");
            entries.push(OriginalEntry { pointer, value: value.clone(), ..original.clone() });
        };
        if host.hook_protocol.is_native {
            for (event, groups) in &hook.events {
                for group in groups {
                    add(event, &group.source);
                }
            }
        }
        for (event, elements) in hook.platforms.get(&host.id).into_iter().flatten() {
            for element in elements {
                add(event, element);
            }
        }
    }
    entries
}

/// An entry that the file still has, with the user's edits, is left as it is.
fn insert(workspace: &Workspace, original: &OriginalEntry, plan: &mut Plan) -> Result<()> {
    let OriginalEntry { path: label, pointer, value, platform } = original;
    let path = places::recorded_path(workspace, label)?;
    if path.is_symlink() {
        return Err(Error::new(format!("`{label}` is a link")).hint("put the file itself there"));
    }
    let text = pending::text(&plan.changes, &path)?;
    let mut editor = Editor::new(label, &text);
    if let Some(list) = pointer.strip_suffix("/-") {
        if text.is_empty() {
            let host = platform.as_ref().and_then(|id| workspace.platforms.get(id).ok());
            for (key, value) in &places::start_of_hooks(host) {
                editor.replace(&format!("/{key}"), None, value)?;
            }
        }
        let settings = editor.parse()?;
        if !settings.pointer(list).and_then(Value::as_array).is_some_and(|it| it.contains(value)) {
            editor.replace(pointer, None, &json!([value]))?;
        }
    } else if entry::find(&editor.parse()?, pointer, &[])?.is_none() {
        editor.replace(pointer, None, value)?;
    }
    pending::set_text(&mut plan.changes, &path, Some(editor.text().to_owned()), Role::Rewritten)
}

fn remove_source(id: &ItemId, source: &Path, plan: &mut Plan) -> Result<()> {
    let mut rest = None;
    if id.kind.is_entry() {
        let mut editor = Editor::new("mcp.json", &pending::text(&plan.changes, source)?);
        editor.remove(&format!("/mcpServers/{}", id.name), &Value::Null)?;
        if !pending::is_bare(&editor, &Map::new())? {
            rest = Some(editor.text().to_owned());
        }
    }
    pending::set_text(&mut plan.changes, source, rest, Role::Generated)
}
