//! Amends the plan of `uninstall`, so that the hosts get back what they had before `adopt`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::read::{self, read_file};
use super::record::{Adopted, OriginalFile, Record, SkillsLockEntry};
use super::{folder_hash, give_back_entries, pending, places, skills_lock};
use crate::base::content::{Blob, Tree};
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;
use crate::base::text::short_list;
use crate::engine::Workspace;
use crate::manifest::source::PROJECT;
use crate::model::frontmatter;
use crate::model::item::ItemId;
use crate::plan::{Action, Change, Node, Plan, Role};
use crate::sys::files;

/// Each item returns in its present version. One with edits stays in every host anyway.
pub(crate) fn give_back(workspace: &Workspace, plan: &mut Plan) -> Result<()> {
    let (file, record) = Record::read(workspace)?;
    let mut lock_entries = Vec::new();
    let mut entries = Vec::new();
    for id in workspace.lock.entries.keys() {
        let Some(adopted) = record.items.get(&id.qualified()) else { continue };
        lock_entries.extend(&adopted.skills_lock);
        if plan.outcomes.iter().any(|it| it.id == *id && it.action == Action::Removed) {
            let result = if adopted.entries.is_empty() {
                put_back(workspace, id, adopted, plan)
            } else {
                give_back_entries::release(workspace, id, adopted, plan)
                    .map(|it| entries.extend(it))
            };
            result.map_err(|error| error.context(id))?;
        }
    }
    give_back_entries::put_back(workspace, &entries, plan)?;
    for (label, text) in &record.generated {
        prepend(plan, &places::recorded_path(workspace, label)?, text)?;
    }
    restore_skills_lock(workspace, &lock_entries, plan)?;
    if record.replaced_shell_install {
        let note = "`adopt` removed the stock skills of the shell-script SkillFoundry; run its installer to get them back";
        plan.notes.push(note.to_owned());
    }
    plan.changes.extend(Change::of_text(&file, None, Role::Generated));
    note_own_items_left(workspace, plan);
    Ok(())
}

fn note_own_items_left(workspace: &Workspace, plan: &mut Plan) {
    let own = workspace.lock.entries.iter().filter(|(_, entry)| entry.source.as_str() == PROJECT);
    let paths = own.filter_map(|(id, entry)| {
        if id.kind.is_entry() { entry.path.as_ref()?.parent() } else { entry.path.clone() }
    });
    let mut left: Vec<_> =
        paths.filter(|path| !is_emptied(plan, &path.under(&workspace.installation.root))).collect();
    left.dedup();
    if !left.is_empty() {
        let left = short_list(&left, 5);
        plan.notes.push(format!("your own items stay in {left}, where no host reads them"));
    }
}

fn put_back(workspace: &Workspace, id: &ItemId, adopted: &Adopted, plan: &mut Plan) -> Result<()> {
    let paths = |labels: &[String]| -> Result<Vec<PathBuf>> {
        labels.iter().map(|label| places::recorded_path(workspace, label)).collect()
    };
    let files = adopted.files.iter().map(|file| file.path.clone());
    let labels: Vec<String> = adopted.folders.iter().cloned().chain(files).collect();
    let targets = paths(&labels)?;
    let Some(present) = Present::find(workspace, id, plan)? else { return Ok(()) };
    let Some(first) = targets.first() else { return Ok(()) };
    let (folders, files) = targets.split_at(adopted.folders.len());
    let mut is_whole = true;
    for (label, folder) in adopted.folders.iter().zip(folders) {
        let mut files = present.files.clone();
        if let Some(text) = adopted.skill_files.get(label)
            && let Some(main) = files.get_mut(id.kind.main_file())
            && adopted.main == Some(main.digest())
        {
            *main = Blob::new(text.clone());
        }
        is_whole &= write_folder(plan, folder, &files);
    }
    for (original, path) in adopted.files.iter().zip(files) {
        is_whole &= present.write_file(id, adopted, original, path, plan)?;
    }
    is_whole &= !folders.is_empty() || present.files.len() == 1;
    plan.notes.push(format!("{id} is back in {}, where it was adopted", short_list(&labels, 5)));
    for link in paths(&adopted.links)? {
        // Making a link takes a privilege on Windows.
        if cfg!(windows) && !folders.is_empty() {
            write_folder(plan, &link, &present.files);
        } else if cfg!(unix) && is_emptied(plan, &link) {
            let target = files::relative_path(link.parent().unwrap_or(&link), first);
            plan.changes.push(Change::new(link, None, Some(Node::Link(target)), Role::Generated));
        }
    }
    // The project's own source was a move of the original, which is now moved back.
    if is_whole && let Some(own) = &present.own_source {
        for (file, blob) in &present.files {
            let path = if own.is_dir() { file.under(own) } else { own.clone() };
            plan.changes.push(Change::deletion(path, blob.version, Role::Generated));
        }
    }
    Ok(())
}

/// An item's present files.
struct Present {
    files: Tree,
    /// Its folder or file in the project's own source, if it is there.
    own_source: Option<PathBuf>,
}

impl Present {
    /// `None` if this checkout has neither its source nor a copy.
    fn find(workspace: &Workspace, id: &ItemId, plan: &Plan) -> Result<Option<Self>> {
        let installation = &workspace.installation;
        let entry = &workspace.lock.entries[id];
        let own_source = match &entry.path {
            Some(path) if entry.source.as_str() == PROJECT => {
                Some(files::resolve_inside(&installation.root, &path.under(&installation.root))?)
            }
            _ => None,
        };
        let copies = workspace.copies_of(id);
        let folder_copy = copies.iter().find(|copy| copy.is_dir());
        let Some(place) = own_source.as_ref().or(folder_copy).cloned() else { return Ok(None) };
        let mut files = Tree::new();
        if let Some(blob) = read_file(&place)? {
            files.insert(RelPath::fixed(id.kind.main_file()), blob);
        } else if place.is_dir() {
            // Only what was installed moves, so a private file stays where it is.
            let is_installed = |file: &RelPath| {
                copies.iter().any(|copy| deletion(plan, &file.under(copy)).is_some())
            };
            for file in read::list(installation, &place)? {
                let is_left_out =
                    own_source.is_none() && file.file_name() == folder_hash::NOT_INSTALLED;
                if !is_left_out && (folder_copy.is_none() || is_installed(&file)) {
                    files.insert(file.clone(), Blob::read(&file.under(&place))?);
                }
            }
        }
        Ok((!files.is_empty()).then_some(Self { files, own_source }))
    }

    /// Writes the item as one of the files that it was. Returns whether that holds its present text.
    fn write_file(
        &self,
        id: &ItemId,
        adopted: &Adopted,
        original: &OriginalFile,
        path: &Path,
        plan: &mut Plan,
    ) -> Result<bool> {
        let Some(main) = self.files.get(id.kind.main_file()) else { return Ok(false) };
        let is_unchanged = adopted.main == Some(main.digest());
        let blob = match &original.text {
            Some(text) if is_unchanged => Blob::new(text.clone()),
            None => main.clone(),
            Some(_) if original.is_shared => {
                Blob::new(frontmatter::body(main.text().unwrap_or_default()))
            }
            // A skill's later text is a valid command in Markdown, but not in TOML.
            Some(_) if id.kind.is_folder() && path.extension().is_some_and(|it| it == "md") => {
                main.clone()
            }
            // Our copy has the present text in this host's format.
            Some(_) if deletion(plan, path).is_some() => {
                write(plan, path.to_owned(), Node::File(Blob::read(path)?));
                return Ok(false);
            }
            Some(text) => {
                write(plan, path.to_owned(), Node::File(Blob::new(text.clone())));
                return Ok(false);
            }
        };
        if !original.is_shared {
            return Ok(write(plan, path.to_owned(), Node::File(blob)));
        }
        prepend(plan, path, blob.text().unwrap_or_default())?;
        Ok(true)
    }
}

/// Puts a text above what a file of instructions holds once our sections have gone.
fn prepend(plan: &mut Plan, path: &Path, own: &str) -> Result<()> {
    // The file may have become a link, as `CLAUDE.md` often is to `AGENTS.md`.
    if path.is_symlink() {
        return Err(Error::new(format!("`{}` is a link", path.display())).hint("delete it"));
    }
    let rest = pending::text(&plan.changes, path)?;
    let text = if rest.trim().is_empty() {
        own.to_owned()
    } else {
        format!("{}\n\n{rest}", own.trim_end())
    };
    pending::set_text(&mut plan.changes, path, Some(text), Role::Rewritten)
}

/// The index of the change that deletes a file.
fn deletion(plan: &Plan, path: &Path) -> Option<usize> {
    plan.changes.iter().position(|change| change.path == path && change.after.is_none())
}

/// Whether the plan leaves nothing at a path.
fn is_emptied(plan: &Plan, path: &Path) -> bool {
    if path.is_file() {
        return deletion(plan, path).is_some();
    }
    let entries = walkdir::WalkDir::new(path).into_iter().flatten();
    let mut files = entries.filter(|entry| !entry.file_type().is_dir());
    !path.is_symlink() && files.all(|file| deletion(plan, &file.into_path()).is_some())
}

/// Returns whether every file could be written.
fn write_folder(plan: &mut Plan, folder: &Path, files: &Tree) -> bool {
    let mut is_whole = !folder.is_symlink();
    for (file, blob) in files {
        is_whole = is_whole && write(plan, file.under(folder), Node::File(blob.clone()));
    }
    is_whole
}

/// Writes a file in place of our copy, or where there is none. Returns false if another file is there.
fn write(plan: &mut Plan, path: PathBuf, node: Node) -> bool {
    if let Some(index) = deletion(plan, &path) {
        if plan.changes[index].before == Some(node.id()) {
            plan.changes.remove(index);
        } else {
            plan.changes[index].after = Some(node);
        }
        return true;
    }
    let is_free = path.symlink_metadata().is_err()
        && path
            .parent()
            .is_some_and(|parent| files::resolve(parent).is_ok_and(|real| real == parent));
    if is_free {
        plan.changes.push(Change::new(path, None, Some(node), Role::Generated));
    }
    is_free
}

fn restore_skills_lock(
    workspace: &Workspace,
    entries: &[&SkillsLockEntry],
    plan: &mut Plan,
) -> Result<()> {
    let Some(first) = entries.first() else { return Ok(()) };
    let (file, saved) = skills_lock::read(workspace)?;
    let mut lock = saved.unwrap_or_else(|| json!({ "version": first.version, "skills": {} }));
    let version = lock["version"].clone();
    let Some(skills) = lock["skills"].as_object_mut() else { return Ok(()) };
    for SkillsLockEntry { version: made_for, name, entry } in entries {
        let mut entry = entry.clone();
        // Each version has its own hash, and that tool takes an empty one as unknown.
        if version != *made_for && entry.is_object() {
            entry["computedHash"] = Value::from("");
        }
        skills.entry(name).or_insert(entry);
    }
    skills.sort_keys();
    plan.changes.extend(Change::of_text(&file, Some(&format!("{lock:#}\n")), Role::Generated));
    Ok(())
}
