//! Puts an adopted server or hook back into the settings files that it came from.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Map, Value, json};

use super::record::{Adopted, OriginalEntry};
use super::{pending, places};
use crate::base::content::Blob;
use crate::base::digest::Digest;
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

/// The entries that an item goes back as. Its own source goes only if it is as it was adopted, since
/// no one host's entry holds all of it.
pub(super) fn release(
    workspace: &Workspace,
    id: &ItemId,
    adopted: &Adopted,
    plan: &mut Plan,
) -> Result<Vec<OriginalEntry>> {
    if workspace.lock.entries[id].source.as_str() != PROJECT {
        return Ok(Vec::new());
    }
    let root = &workspace.installation.root;
    let source = own::item(workspace, id, [].into())?.source_path("");
    let source = files::resolve_inside(root, &root.join(source))?;
    let Some(main) = main_text(id, &source)? else { return Ok(Vec::new()) };
    let is_unchanged = adopted.main == Some(Blob::new(main.clone()).digest());
    let mut entries = if is_unchanged {
        adopted.entries.clone()
    } else if id.kind.is_entry() {
        present_servers(workspace, &adopted.entries)?
    } else {
        present_hooks(workspace, &adopted.entries, &Hook::parse(&main)?)
    };
    let mut labels: Vec<&str> = entries.iter().map(|entry| entry.path.as_str()).collect();
    labels.dedup();
    plan.notes.push(format!("{id} is back in {}, where it was adopted", short_list(&labels, 5)));
    if is_unchanged {
        remove_source(id, &source, plan)?;
    } else {
        for entry in &mut entries {
            entry.cut = None;
        }
    }
    Ok(entries)
}

/// A file that is as `adopt` left it gets its very bytes back. Any other gets the entries added.
pub(super) fn put_back(
    workspace: &Workspace,
    entries: &[OriginalEntry],
    plan: &mut Plan,
) -> Result<()> {
    let labels: BTreeSet<&str> = entries.iter().map(|entry| entry.path.as_str()).collect();
    for label in labels {
        let path = places::recorded_path(workspace, label)?;
        if path.is_symlink() {
            return Err(
                Error::new(format!("`{label}` is a link")).hint("put the file itself there")
            );
        }
        let mut left: Vec<&OriginalEntry> = entries.iter().filter(|it| it.path == label).collect();
        let mut text = pending::text(&plan.changes, &path)?;
        while let Some((index, earlier)) = undo_last_cut(&left, &text) {
            left.remove(index);
            text = earlier;
        }
        for entry in left {
            text = with_entry(workspace, entry, &text)?;
        }
        pending::set_text(&mut plan.changes, &path, Some(text), Role::Rewritten)?;
    }
    Ok(())
}

/// The index of the entry whose cut left exactly this text, and the text before that cut.
fn undo_last_cut(entries: &[&OriginalEntry], text: &str) -> Option<(usize, String)> {
    let digest = Digest::exact(text.as_bytes());
    entries.iter().enumerate().find_map(|(index, entry)| {
        let cut = entry.cut.as_ref().filter(|cut| cut.rest == digest)?;
        Some((index, cut.undo(text)?))
    })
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
fn with_entry(workspace: &Workspace, original: &OriginalEntry, text: &str) -> Result<String> {
    let OriginalEntry { path: label, pointer, value, platform, .. } = original;
    let mut editor = Editor::new(label, text);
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
    Ok(editor.text().to_owned())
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
