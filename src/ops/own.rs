//! Writing an item into the project's own source, and installing it in the same step.

use std::path::{Path, PathBuf};

use crate::base::content::{Blob, Tree};
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;
use crate::engine::sources::OWN_FOLDERS;
use crate::engine::{Request, SuppliedItem, Workspace};
use crate::form::entry::Editor;
use crate::manifest;
use crate::manifest::source::PROJECT;
use crate::model::evals;
use crate::model::item::{BUILT_IN_NAME, Item, ItemId, Kind, SKILL_FILE};
use crate::model::name::Name;
use crate::model::server;
use crate::model::templates::Templates;
use crate::ops::init;
use crate::plan::{Change, Role};
use crate::source::Revision;
use crate::sys::files;

/// What the user says of a new item.
#[derive(Debug, Default, serde::Serialize)]
pub(crate) struct Starter {
    pub description: Option<String>,
    /// The globs of the files that a rule is for.
    pub paths: Vec<String>,
}

/// The first text of a new item.
pub(crate) fn starter(workspace: &Workspace, id: &ItemId, starter: &Starter) -> Result<Tree> {
    if !id.kind.loads_on_demand() && id.name.as_str() == BUILT_IN_NAME {
        return Err(Error::new(format!("{id} is skillfoundry's own")).hint("choose another name"));
    }
    let mut context = serde_json::json!(starter);
    context["name"] = id.name.as_str().into();
    let templates = Templates::new(&workspace.overrides.templates);
    let text = templates.render(&format!("new-{}.{}", id.kind, extension(id.kind)), &context)?;
    let mut files = Tree::from([(RelPath::fixed(id.kind.main_file()), Blob::new(text))]);
    if id.kind.main_file() == SKILL_FILE {
        files.insert(RelPath::fixed(evals::TRIGGERS_FILE), Blob::new(evals::starter(&id.name)));
    }
    Ok(files)
}

fn extension(kind: Kind) -> &'static str {
    kind.main_file().rsplit('.').next().unwrap_or_default()
}

/// Where an item belongs in a folder that has `skills/`, `agents/` and the like.
pub(crate) fn path_in_pack(id: &ItemId) -> Result<RelPath> {
    let ItemId { kind, name } = id;
    RelPath::new(if kind.is_entry() {
        format!("mcp.json/{name}")
    } else if kind.is_folder() {
        format!("{kind}s/{name}")
    } else {
        format!("{kind}s/{name}.{}", extension(*kind))
    })
}

/// The item with these files in the project's own source.
pub(crate) fn item(workspace: &Workspace, id: &ItemId, files: Tree) -> Result<Item> {
    let entry = workspace.lock.entry(id).filter(|entry| entry.source.as_str() == PROJECT);
    let is_own =
        |path: &RelPath| OWN_FOLDERS.iter().any(|it| path.below(&RelPath::fixed(it)).is_some());
    let path = match entry.and_then(|entry| entry.path.clone()).filter(is_own) {
        Some(path) => path,
        None => {
            RelPath::fixed(workspace.installation.layer.state_folder()).join(&path_in_pack(id)?)
        }
    };
    Ok(Item::new(id.clone(), Some(path), files))
}

/// Refuses to make an item where one already is.
pub(crate) fn refuse_existing(root: &Path, item: &Item) -> Result<()> {
    let Some(path) = &item.path else { return Ok(()) };
    let exists = if item.id.kind.is_entry() {
        let file = item.source_path("");
        let text = files::read_text(&root.join(&file))?.unwrap_or_else(|| "{}".to_owned());
        server::entries(&text)
            .map_err(|fault| fault.in_file(file))?
            .contains_key(item.id.name.as_str())
    } else {
        path.under(root).symlink_metadata().is_ok()
    };
    if exists {
        return Err(
            Error::new(format!("`{path}` already exists")).hint("edit it, or choose another name")
        );
    }
    Ok(())
}

/// The real path below `root` and the new content of each file that holds the item. A server joins
/// those that its file has, as the `pending` changes leave it.
pub(crate) fn source_files(
    root: &Path,
    item: &Item,
    pending: &[Change],
) -> Result<Vec<(PathBuf, Blob)>> {
    let mut all = Vec::new();
    for (file, blob) in &item.files {
        let label = item.source_path(file.as_str());
        let path = files::resolve_inside(root, &root.join(&label))?;
        let mut blob = blob.clone();
        if item.id.kind.is_entry() {
            let planned = pending.iter().find(|change| change.path == path);
            let planned = planned.and_then(Change::text_after).map(str::to_owned);
            let old = planned.map_or_else(|| files::read_text(&path), |text| Ok(Some(text)))?;
            let mut editor = Editor::new(&label, old.as_deref().unwrap_or_default());
            for (name, entry) in server::entries(blob.text().unwrap_or_default())? {
                let pointer = format!("/mcpServers/{name}");
                let before = editor.parse()?.pointer(&pointer).cloned();
                editor.replace(&pointer, before.as_ref(), &entry)?;
            }
            blob = Blob::new(editor.text());
        }
        all.push((path, blob));
    }
    Ok(all)
}

/// Adds to `request` the writing and installing of `item`, whose `files` must be all that it has.
pub(crate) fn save(workspace: &Workspace, item: Item, request: &mut Request) -> Result<()> {
    for (path, blob) in source_files(&workspace.installation.root, &item, &request.changes)? {
        let before = path.is_file().then(|| Blob::read(&path)).transpose()?.map(|old| old.version);
        if item.id.kind.is_entry() {
            request.changes.retain(|change| change.path != path);
        }
        request.changes.extend(Change::of_file(path, before, Some(blob), Role::Precious));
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
