//! Making a hand-written skill, command, agent or rule the project's own.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::adoption::{Adoption, is_in_host_folder};
use super::read::{SkillFolder, read_file};
use super::record::{self, Adopted, Command};
use crate::base::content::{Blob, Tree};
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;
use crate::engine::Workspace;
use crate::library::folders_any_host_reads;
use crate::model::agent::Agent;
use crate::model::item::{ItemId, Kind, SKILL_FILE};
use crate::model::name::Name;
use crate::model::rule::Rule;
use crate::model::skill::Skill;
use crate::model::{command, document};
use crate::ops::{init, own};
use crate::source::discover::{Shape, identify_file};
use crate::state::git::{Git, Tracking};
use crate::state::git_view::GitView;
use crate::state::installation::STATE_FOLDER;
use crate::sys::files;

/// An item as the project's own source is to hold it.
struct Found {
    id: ItemId,
    files: Tree,
    /// The file that it was read from, unless it is a folder.
    file: Option<Blob>,
    note: Option<String>,
}

/// An item in a host's folder is moved, since hosts would otherwise see it twice. Any other is copied.
pub(crate) fn from_path(workspace: &Workspace, typed: &Path) -> Result<Adoption> {
    let installation = &workspace.installation;
    let mut path = files::resolve(&workspace.env.cwd.join(typed))?;
    if path.ends_with(SKILL_FILE) {
        path.pop();
    }
    let shown = files::shown(&path, &workspace.env.cwd);
    if path.starts_with(installation.path(STATE_FOLDER)) {
        return Err(Error::new(format!("`{shown}` is the project's own already"))
            .hint("run `skillfoundry sync`"));
    }
    let found = if path.is_dir() {
        read_folder(workspace, &path, &shown)?
    } else {
        read_single_file(workspace, &path, &shown)?
    };
    if workspace.copies_of(&found.id).contains(&path) {
        return Err(Error::new(format!("`{shown}` is managed already"))
            .hint("edit it there, and `skillfoundry sync` carries the edit to every host"));
    }
    let mut adoption = Adoption::new(workspace)?;
    adoption.request.manifest = Some(init::manifest_with_platforms(workspace)?);
    let mut served = BTreeSet::new();
    let links = links_to(workspace, found.id.kind, &path)?;
    if is_in_host_folder(workspace, &path) {
        served.extend(path.parent().map(Path::to_owned));
        move_away(workspace, &path, &found, &links, &mut adoption);
    }
    for link in links {
        adoption.delete_link(link)?;
    }
    adoption.keep_serving(workspace, &served)?;
    let item = own::item(workspace, &found.id, found.files)?;
    own::refuse_existing(&installation.root, &item)?;
    let source = item.source_path(item.id.kind.main_file());
    adoption.notes.push(format!("{} now has its source in `{source}`; edit it there", item.id));
    let git = GitView::new(installation);
    let original = if found.file.is_some() { path } else { path.join(SKILL_FILE) };
    if git.tracking(&original)? == Tracking::Ignored
        && git.tracking(&installation.path(&source))? != Tracking::Ignored
    {
        adoption.notes.push(format!(
            "git ignored `{shown}`, and its text is now in files that git commits; `skillfoundry undo` takes that back"
        ));
    }
    adoption.notes.extend(found.note);
    own::save(workspace, item, &mut adoption.request)?;
    Ok(adoption.finish())
}

/// Deletes the original, and records where it was.
fn move_away(
    workspace: &Workspace,
    path: &Path,
    found: &Found,
    links: &[PathBuf],
    adoption: &mut Adoption,
) {
    let links = links.iter().map(|link| record::label(workspace, link)).collect();
    let mut adopted = Adopted { links, ..Adopted::default() };
    let label = record::label(workspace, path);
    if let Some(original) = &found.file {
        adoption.delete_file(path.to_owned(), original);
        adopted.file = Some(label);
        let skill = found.files[found.id.kind.main_file()].digest();
        if skill != original.digest() {
            adopted.command = original.text().map(|text| Command { text: text.to_owned(), skill });
        }
    } else {
        adoption.delete_files(path, &found.files);
        adopted.folders.push(label);
    }
    adoption.record.items.insert(found.id.qualified(), adopted);
}

/// The links in the hosts' folders that lead to `path`.
fn links_to(workspace: &Workspace, kind: Kind, path: &Path) -> Result<Vec<PathBuf>> {
    let mut links = Vec::new();
    for folder in folders_any_host_reads(workspace, kind) {
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            if entry.path().is_symlink() && files::resolve(&entry.path())? == path {
                links.push(entry.path());
            }
        }
    }
    Ok(links)
}

fn read_folder(workspace: &Workspace, path: &Path, shown: &str) -> Result<Found> {
    let folder = SkillFolder::read(&workspace.installation, path, &Tree::new())?;
    let folder_name = path.file_name().unwrap_or_default().to_string_lossy();
    let skill = document::decode(folder.files[SKILL_FILE].bytes())
        .and_then(|text| Skill::parse(text, &folder_name))
        .map_err(|fault| fault.in_file(format!("{shown}/{SKILL_FILE}")))?;
    let note = folder.note_on_private_files(shown);
    Ok(Found {
        id: ItemId { kind: Kind::Skill, name: skill.name },
        files: folder.files,
        file: None,
        note,
    })
}

fn read_single_file(workspace: &Workspace, path: &Path, shown: &str) -> Result<Found> {
    let blob = read_file(path)?.ok_or_else(|| Error::new(format!("there is no `{shown}`")))?;
    let (kind, shape, stem) = identify_file(&record::label(workspace, path))
        .filter(|(kind, ..)| !kind.runs_commands())
        .ok_or_else(|| not_adoptable(path, shown))?;
    let file_name = path.file_name().unwrap_or_default().to_string_lossy();
    let text = document::decode(blob.bytes()).map_err(|fault| fault.in_file(shown))?;
    let named_by_file = || {
        Name::from_text(&stem)
            .ok_or_else(|| Error::new(format!("`{shown}` has no usable name")).hint("rename it"))
    };
    let (name, main) = if kind == Kind::Rule {
        Rule::parse(text).map_err(|it| it.in_file(shown))?;
        (named_by_file()?, blob.clone())
    } else if shape == Shape::Command {
        let name = named_by_file()?;
        let skill = command::to_skill(text, &file_name, &name).map_err(|it| it.in_file(shown))?;
        (name, Blob::new(skill))
    } else {
        (Agent::parse(text, &file_name).map_err(|it| it.in_file(shown))?.name, blob.clone())
    };
    let files = [(RelPath::fixed(kind.main_file()), main)].into();
    Ok(Found { id: ItemId { kind, name }, files, file: Some(blob), note: None })
}

fn not_adoptable(path: &Path, shown: &str) -> Error {
    if path.extension().is_some_and(|ending| ending == "md" || ending == "mdc") {
        Error::new(format!("`{shown}` is not in a folder of skills, commands, agents or rules"))
            .hint("leave it where it is, and its host goes on reading it")
    } else {
        Error::new(format!("`{shown}` is not Markdown"))
            .hint("start a contract with `skillfoundry new agent NAME`, and move the text into it")
    }
}
