//! Makes one change to a shared file out of the changes to its sections and entries.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::change::{Change, PartChange, Role};
use crate::base::content::Blob;
use crate::base::error::Result;
use crate::base::rel_path;
use crate::form::entry::{self, Editor};
use crate::form::section;
use crate::model::slot::Form;
use crate::state::lock::SharedFile;
use crate::state::snapshot::TextSnapshot;

pub(crate) struct FileInputs<'a> {
    pub label: &'a str,
    pub file: &'a TextSnapshot,
    /// What the lock says that we added to make room. `None` if we have had no part in it.
    pub locked: Option<&'a SharedFile>,
    /// The keys that a new settings file needs beside our entries.
    pub start: Map<String, Value>,
    /// Whether any item has a part in the file afterwards.
    pub is_used: bool,
}

pub(crate) struct Composed {
    pub change: Option<Change>,
    /// What the lock is to say of the file.
    pub locked: SharedFile,
    /// The labels of entries that were not removed, because a comment would have gone with them.
    pub kept: Vec<String>,
}

/// The changes to each shared file, by its label.
pub(crate) fn by_file(changes: Vec<PartChange>) -> BTreeMap<String, Vec<PartChange>> {
    let mut files: BTreeMap<String, Vec<PartChange>> = BTreeMap::new();
    for change in changes {
        files.entry(change.slot.location().to_owned()).or_default().push(change);
    }
    files
}

pub(crate) fn compose(inputs: &FileInputs, changes: &[PartChange]) -> Result<Composed> {
    let old_text = inputs.file.text();
    let is_settings = changes.iter().any(|change| change.slot.pointer(&change.name).is_some());
    let mut locked = inputs.locked.cloned().unwrap_or_else(|| SharedFile {
        created: inputs.file.text.is_none(),
        gap: if is_settings { "" } else { section::gap_after(old_text) }.to_owned(),
        containers: Vec::new(),
    });
    let mut kept = Vec::new();
    let mut is_precious = changes.iter().any(|change| change.role == Role::Precious);
    let (text, is_bare) = if is_settings {
        let mut editor = Editor::new(inputs.label, old_text);
        let comments = editor.count_comments();
        edit_settings(&mut editor, inputs, changes, &mut locked, &mut kept)?;
        is_precious |= editor.count_comments() < comments;
        let is_start = |(key, value): (&String, &Value)| inputs.start.get(key) == Some(value);
        let has_only_start =
            editor.parse()?.as_object().is_some_and(|keys| keys.iter().all(is_start));
        (editor.text().to_owned(), has_only_start && editor.count_comments() == 0)
    } else {
        let text = section::edit(old_text, &section_edits(changes.iter()), &locked.gap)?;
        let is_empty = text.is_empty();
        (text, is_empty)
    };
    let is_deleted = locked.created && is_bare && !inputs.is_used;
    let after = if is_deleted { None } else { Some(Blob::new(text)) };
    let role = if is_precious { Role::Precious } else { Role::Rewritten };
    let change = Change::of_file(inputs.file.path.clone(), inputs.file.version(), after, role);
    Ok(Composed { change, locked, kept })
}

fn section_edits<'a>(
    changes: impl Iterator<Item = &'a PartChange>,
) -> BTreeMap<&'a str, Option<&'a str>> {
    changes
        .map(|change| (change.name.as_str(), change.after.as_ref().and_then(Blob::text)))
        .collect()
}

fn edit_settings(
    editor: &mut Editor,
    inputs: &FileInputs,
    changes: &[PartChange],
    locked: &mut SharedFile,
    kept: &mut Vec<String>,
) -> Result<()> {
    if inputs.file.text.is_none() {
        for (key, value) in &inputs.start {
            editor.replace(&format!("/{key}"), None, value)?;
        }
    }
    let file = editor.parse()?;
    let mut strings: BTreeMap<String, Vec<&PartChange>> = BTreeMap::new();
    let mut emptied = Vec::new();
    for change in changes {
        let Some(pointer) = change.slot.pointer(&change.name) else { continue };
        if change.is_new && change.after.is_some() {
            locked.containers.extend(entry::first_absent(&file, &pointer).map(str::to_owned));
        }
        if matches!(change.slot.form(), Form::Section { .. }) {
            strings.entry(pointer).or_default().push(change);
            continue;
        }
        let [before, after] =
            [&change.before, &change.after].map(|text| text.as_ref().and_then(entry::from_blob));
        match (before, after) {
            (before, Some(after)) => editor.replace(&pointer, before.as_ref(), &after)?,
            (Some(before), None) if editor.remove(&pointer, &before)? => emptied.push(pointer),
            (_, None) => kept.push(change.slot.label(&change.name)),
        }
    }
    for (pointer, changes) in strings {
        edit_string(editor, &pointer, &changes, locked)?;
        emptied.push(pointer);
    }
    // Entries of one table have the same tables above them.
    emptied.dedup_by(|a, b| rel_path::split(a).0 == rel_path::split(b).0);
    for pointer in emptied {
        editor.prune(&pointer, &locked.containers)?;
    }
    locked.containers.sort();
    locked.containers.dedup();
    Ok(())
}

/// Edits the sections within one string of a settings file.
fn edit_string(
    editor: &mut Editor,
    pointer: &str,
    changes: &[&PartChange],
    locked: &mut SharedFile,
) -> Result<()> {
    let old = editor.parse()?.pointer(pointer).cloned();
    let old_text = old.as_ref().and_then(Value::as_str).unwrap_or_default();
    if changes.iter().any(|change| change.is_new) && section::read(old_text)?.is_empty() {
        section::gap_after(old_text).clone_into(&mut locked.gap);
        if old.is_none() {
            locked.containers.push(pointer.to_owned());
        }
    }
    let text = section::edit(old_text, &section_edits(changes.iter().copied()), &locked.gap)?;
    let is_ours = locked.containers.iter().any(|created| created == pointer);
    if text.is_empty() && is_ours && editor.remove(pointer, &Value::Null)? {
        return Ok(());
    }
    editor.replace(pointer, old.as_ref(), &text.into())
}
