//! Writing an item into the project's own source, and installing it in the same step.

use std::path::{Path, PathBuf};

use crate::base::content::{Blob, Tree};
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;
use crate::engine::sources::OWN_FOLDERS;
use crate::engine::{Request, SuppliedItem, Workspace};
use crate::manifest;
use crate::manifest::source::PROJECT;
use crate::model::evals;
use crate::model::item::{Item, ItemId, SKILL_FILE};
use crate::model::name::Name;
use crate::ops::init;
use crate::plan::{Change, Role};
use crate::render::templates::Templates;
use crate::source::Revision;
use crate::sys::files;

/// The first text of a new skill or agent.
pub(crate) fn starter(
    workspace: &Workspace,
    id: &ItemId,
    description: Option<&str>,
) -> Result<Tree> {
    let context = serde_json::json!({ "name": id.name, "description": description });
    let templates = Templates::new(&workspace.overrides.templates);
    let text = templates.render(&format!("new-{}.md", id.kind), &context)?;
    let mut files = Tree::from([(RelPath::fixed(id.kind.main_file()), Blob::new(text))]);
    if id.kind.main_file() == SKILL_FILE {
        files.insert(RelPath::fixed(evals::TRIGGERS_FILE), Blob::new(evals::starter(&id.name)));
    }
    Ok(files)
}

/// Where an item belongs in a folder that has `skills/` and `agents/`.
pub(crate) fn path_in_pack(id: &ItemId) -> Result<RelPath> {
    let ending = if id.kind.is_folder() { "" } else { ".md" };
    RelPath::new(format!("{}s/{}{ending}", id.kind, id.name))
}

/// The item with these files in the project's own source.
pub(crate) fn item(workspace: &Workspace, id: &ItemId, files: Tree) -> Result<Item> {
    let installed = workspace
        .lock
        .entry(id)
        .filter(|entry| entry.source.as_str() == PROJECT)
        .and_then(|entry| entry.path.clone());
    let installed = installed.filter(|path| {
        OWN_FOLDERS.iter().any(|folder| path.below(&RelPath::fixed(folder)).is_some())
    });
    let path = installed.map_or_else(
        || {
            Ok::<_, Error>(
                RelPath::fixed(crate::state::site::STATE_FOLDER).join(&path_in_pack(id)?),
            )
        },
        Ok,
    )?;
    Ok(Item::new(id.clone(), Some(path), files))
}

/// Refuses to make an item where one already is.
pub(crate) fn refuse_existing(root: &Path, item: &Item) -> Result<()> {
    match item.path.as_ref().filter(|path| path.under(root).symlink_metadata().is_ok()) {
        Some(path) => {
            Err(Error::new(format!("`{path}` already exists"))
                .hint("edit it, or choose another name"))
        }
        None => Ok(()),
    }
}

/// Each of an item's files with its real path below `root`.
pub(crate) fn file_paths<'a>(
    root: &'a Path,
    item: &'a Item,
) -> impl Iterator<Item = Result<(PathBuf, &'a Blob)>> {
    item.files.iter().map(move |(file, blob)| {
        Ok((files::resolve_inside(root, &root.join(item.source_path(file.as_str())))?, blob))
    })
}

/// Adds to `request` the writing and installing of `item`, whose `files` must be all that it has.
pub(crate) fn save(workspace: &Workspace, item: Item, request: &mut Request) -> Result<()> {
    for file in file_paths(&workspace.site.root, &item) {
        let (path, blob) = file?;
        let before = path.is_file().then(|| Blob::read(&path)).transpose()?.map(|old| old.version);
        request.changes.extend(Change::of_file(path, before, Some(blob.clone()), Role::Precious));
    }
    let text =
        request.manifest.take().map_or_else(|| init::manifest_with_platforms(workspace), Ok)?;
    let mut sources = manifest::Manifest::parse(&text)?.sources;
    if let Some(config) =
        sources.get_mut(PROJECT).filter(|config| config.excludes(&item.id) || !config.takes_all())
    {
        config.pick(&item.id);
    }
    request.manifest = Some(manifest::edit::set_sources(&text, &sources)?);
    request.supplied.push(SuppliedItem {
        item,
        source: Name::new(PROJECT)?,
        revision: Revision::None,
        adopted: None,
    });
    Ok(())
}
