//! Takes an item out of the places that held it, and records how to put it back.

use std::path::Path;

use serde_json::{Value, json};

use super::found::{Found, Original};
use super::hooks;
use crate::base::content::Blob;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::engine::Workspace;
use crate::form::entry::{self, Editor};
use crate::form::section;
use crate::model::item::SKILL_FILE;
use crate::ops::adopt::adoption::Adoption;
use crate::ops::adopt::cut::Cut;
use crate::ops::adopt::record::{self, Adopted, OriginalEntry, OriginalFile};
use crate::ops::adopt::{pending, places};
use crate::plan::Role;

/// Fails if a comment would go with the entry.
pub(super) fn check(workspace: &Workspace, found: &Found) -> Result<()> {
    if let Original::Entry { pointer, value } = &found.original {
        let label = record::label(workspace, &found.path);
        let mut editor = Editor::new(&label, &pending::text(&[], &found.path)?);
        remove_entry(&mut editor, &label, pointer, value)?;
    }
    Ok(())
}

/// Returns what was cut out of a settings file.
pub(super) fn remove(
    workspace: &Workspace,
    found: &Found,
    adoption: &mut Adoption,
) -> Result<Option<Cut>> {
    let path = &found.path;
    match &found.original {
        Original::Folder(files) => adoption.delete_files(path, files),
        Original::File(blob) => adoption.delete_file(path.clone(), blob),
        Original::Instructions(_) => keep_only(path, "", adoption)?,
        Original::Entry { pointer, value } => {
            let changes = &mut adoption.request.changes;
            let label = record::label(workspace, path);
            let before = pending::text(changes, path)?;
            let mut editor = Editor::new(&label, &before);
            remove_entry(&mut editor, &label, pointer, value)?;
            // A file that we are to write again keeps its layout and its mode.
            let mut hosts = workspace.platforms.all().iter();
            let is_written = hosts.any(|host| {
                let mut paths = host.written_paths(workspace.installation.scope);
                paths.any(|it| places::locate(workspace, host, it).as_ref() == Some(path))
            });
            let goes =
                !is_written && pending::is_bare(&editor, &places::start_of_hooks(found.host))?;
            let text = if goes { None } else { Some(editor.text().to_owned()) };
            let rest = text.clone().unwrap_or_default();
            pending::set_text(changes, path, text, Role::Precious)?;
            // A TOML entry may have several tables. What lies between them is not ours to record.
            return Ok(Some(Cut::new(&before, &rest)).filter(|cut| cut.spans_nothing_else(&rest)));
        }
    }
    Ok(None)
}

/// Leaves `own` and our sections in a file of instructions. With neither, the file goes.
pub(super) fn keep_only(path: &Path, own: &str, adoption: &mut Adoption) -> Result<()> {
    let changes = &mut adoption.request.changes;
    let sections = section::read(&pending::text(changes, path)?)?;
    let edits = sections.iter().map(|(name, text)| (name.as_str(), Some(text.as_str()))).collect();
    let text = section::edit(own, &edits, section::gap_after(own))?;
    let text = if text.is_empty() { None } else { Some(text) };
    pending::set_text(changes, path, text, Role::Precious)
}

fn remove_entry<'a>(
    editor: &mut Editor<'a>,
    label: &'a str,
    pointer: &str,
    value: &Value,
) -> Result<()> {
    let comments = editor.count_comments();
    if let Some(text) = without_table(label, editor.text(), pointer) {
        *editor = Editor::new(label, &text);
        return Ok(());
    }
    let is_removed = if entry::is_list(pointer) {
        remove_hook(editor, pointer, value)?
    } else {
        editor.remove(pointer, value)?
    };
    if !is_removed || editor.count_comments() < comments {
        return Err(Error::new(format!("a comment in `{label}` would go with it"))
            .hint("move the comment away from the entry"));
    }
    Ok(())
}

/// A TOML file without a table, and with the comments above that table's header. Those belong to
/// the header, so a stand-in holds them while the table goes.
fn without_table(label: &str, text: &str, pointer: &str) -> Option<String> {
    const STAND_IN: &str = "[skillfoundry-stand-in]";
    let header = format!("[{}]", pointer[1..].replace('/', "."));
    let (above, below) = text.split_once(&format!("\n{header}"))?;
    if !above.lines().rev().find(|line| !line.trim().is_empty())?.starts_with('#') {
        return None;
    }
    let stand_in = format!("{STAND_IN}{}", text::newline_of(text));
    let mut editor = Editor::new(label, &format!("{above}\n{stand_in}{header}{below}"));
    editor.remove(pointer, &Value::Null).ok()?.then(|| editor.text().replacen(&stand_in, "", 1))
}

/// Takes one command out of its group, and then the group and the event's list if they are empty.
fn remove_hook(editor: &mut Editor, pointer: &str, element: &Value) -> Result<bool> {
    let list = pointer.trim_end_matches("/-");
    let settings = editor.parse()?;
    let mut groups =
        settings.pointer(list).and_then(Value::as_array).into_iter().flatten().enumerate();
    let Some((index, group)) = groups.find(|(_, group)| hooks::split(group).contains(element))
    else {
        return Ok(true);
    };
    if group != element {
        return editor.remove(&format!("{list}/{index}/hooks/-"), &element["hooks"]);
    }
    let is_removed = editor.remove(pointer, &json!([group]))?;
    editor.prune(pointer, &[list.to_owned()])?;
    Ok(is_removed)
}

/// Adds the place to what `uninstall` restores. `main` is the item's main file from now on.
pub(super) fn record(
    workspace: &Workspace,
    found: &Found,
    main: &Blob,
    cut: Option<Cut>,
    adopted: &mut Adopted,
) {
    let path = record::label(workspace, &found.path);
    let differing =
        |text: Option<&str>| text.filter(|text| Some(*text) != main.text()).map(str::to_owned);
    match &found.original {
        Original::Folder(files) => {
            let text = differing(files[SKILL_FILE].text());
            adopted.skill_files.extend(text.map(|text| (path.clone(), text)));
            adopted.folders.push(path);
        }
        Original::File(blob) => {
            let text = differing(blob.text());
            adopted.files.push(OriginalFile { path, text, is_shared: false });
        }
        Original::Instructions(text) => {
            adopted.files.push(OriginalFile { path, text: differing(Some(text)), is_shared: true });
        }
        Original::Entry { pointer, value } => adopted.entries.push(OriginalEntry {
            path,
            pointer: pointer.clone(),
            value: value.clone(),
            platform: found.host.map(|host| host.id.clone()),
            cut,
        }),
    }
}
