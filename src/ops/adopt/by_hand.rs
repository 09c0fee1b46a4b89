//! Making a hand-written skill or agent the project's own.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Adoption, read_file, read_skill};
use crate::base::content::{Blob, Tree};
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;
use crate::engine::Workspace;
use crate::library::folders_any_host_reads;
use crate::model::agent::Agent;
use crate::model::document;
use crate::model::item::{ItemId, Kind, SKILL_FILE};
use crate::model::skill::Skill;
use crate::ops::{init, own};
use crate::plan::NodeId;
use crate::state::site::STATE_FOLDER;
use crate::sys::files;

/// An item in a host's folder is moved, since hosts would otherwise see it twice. Any other is copied.
pub(crate) fn request(workspace: &Workspace, typed: &Path) -> Result<Adoption> {
    let site = &workspace.site;
    let mut path = files::resolve(&workspace.env.cwd.join(typed))?;
    if path.ends_with(SKILL_FILE) {
        path.pop();
    }
    let shown = files::shown(&path, &workspace.env.cwd);
    if path.starts_with(site.path(STATE_FOLDER)) {
        return Err(Error::new(format!("`{shown}` is the project's own already"))
            .hint("run `skillfoundry sync`"));
    }
    let (kind, files) = read(workspace, &path, &shown)?;
    let id = identify(kind, &files, &path, &shown)?;
    if workspace.copies_of(&id).contains(&path) {
        return Err(Error::new(format!("`{shown}` is managed already"))
            .hint("edit it there, and `skillfoundry sync` carries the edit to every host"));
    }
    let mut adoption = Adoption::default();
    let folders = folders_any_host_reads(workspace, kind);
    let parent = path.parent().unwrap_or(&path);
    let is_for_a_host = folders.contains(parent) || is_in_host_folder(workspace, parent);
    if is_for_a_host && path.is_dir() {
        adoption.delete_files(&path, &files);
    } else if let Some(blob) = files.values().next().filter(|_| is_for_a_host) {
        adoption.delete(path.clone(), NodeId::File(blob.version));
    }
    for entry in folders.iter().filter_map(|it| std::fs::read_dir(it).ok()).flatten().flatten() {
        if entry.path().is_symlink() && files::resolve(&entry.path())? == path {
            adoption.delete_link(entry.path())?;
        }
    }
    adoption.request.manifest = Some(init::manifest_with_platforms(workspace)?);
    adoption
        .keep_serving(workspace, &BTreeSet::from_iter(is_for_a_host.then(|| parent.to_owned())))?;
    let item = own::item(workspace, &id, files)?;
    own::refuse_existing(&site.root, &item)?;
    adoption.notes.push(format!(
        "{id} now has its source in `{}`; edit it there",
        item.source_path(kind.main_file())
    ));
    own::save(workspace, item, &mut adoption.request)?;
    Ok(adoption)
}

fn read(workspace: &Workspace, path: &Path, shown: &str) -> Result<(Kind, Tree)> {
    if path.is_dir() {
        return Ok((Kind::Skill, read_skill(workspace, path, &Tree::new())?));
    }
    let blob = read_file(path)?.ok_or_else(|| Error::new(format!("there is no `{shown}`")))?;
    if path.extension().is_none_or(|ending| ending != "md") {
        return Err(Error::new(format!("`{shown}` is not Markdown")).hint(
            "start a contract with `skillfoundry new agent NAME`, and move the text into it",
        ));
    }
    // A slash command is a skill in one file.
    let folder = path.parent().and_then(Path::file_name).unwrap_or_default();
    let is_skill = ["commands", "prompts", "skills"].iter().any(|name| folder == *name);
    let kind = if is_skill { Kind::Skill } else { Kind::Agent };
    Ok((kind, [(RelPath::fixed(kind.main_file()), blob)].into()))
}

fn identify(kind: Kind, files: &Tree, path: &Path, shown: &str) -> Result<ItemId> {
    let file_name = path.file_name().unwrap_or_default().to_string_lossy();
    let text = document::decode(files.get(kind.main_file()).and_then(Blob::bytes));
    let name = text.and_then(|text| match kind {
        Kind::Skill => Skill::parse(text, file_name.trim_end_matches(".md")).map(|it| it.name),
        _ => Agent::parse(text, &file_name).map(|agent| agent.name),
    });
    let file = if path.is_dir() { format!("{shown}/{SKILL_FILE}") } else { shown.to_owned() };
    Ok(ItemId { kind, name: name.map_err(|fault| fault.in_file(file))? })
}

/// Such as `.claude/commands`, or a folder that a host was meant to read and does not.
fn is_in_host_folder(workspace: &Workspace, folder: &Path) -> bool {
    let site = &workspace.site;
    workspace.platforms.all().iter().any(|host| {
        let dead = host.dead_files.keys().map(crate::model::slot::Slot::location);
        let mut own = host.detect.paths.iter().map(String::as_str).chain(dead);
        own.any(|own| folder.starts_with(site.path(own)))
    })
}
