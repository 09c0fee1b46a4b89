//! Finding the library's entries: in the locks, in the hosts' folders and in the binary.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::entry::{Entry, Layer, description};
use crate::base::content::{Tree, digest_of};
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;
use crate::base::{text, toml};
use crate::engine::Workspace;
use crate::manifest::source::{BUILT_IN, BUNDLED};
use crate::model::document::Document;
use crate::model::item::{ItemId, Kind};
use crate::model::name::Name;
use crate::model::part::Part;
use crate::model::platform::{Platform, Scope};
use crate::model::slot::Slot;
use crate::source::discover::stem_in_host_folder;
use crate::source::{Filter, Source};
use crate::state::actual::{self, Content};
use crate::state::git_view::GitView;
use crate::state::installation::InstallationLayer;
use crate::state::lock;
use crate::sys::memo::Memo;
use crate::sys::{files, stamp};

pub(crate) fn installed(workspace: &Workspace) -> Vec<Entry> {
    let layer = layer_of(workspace);
    let local = workspace.installation.local.to_string_lossy();
    let memo = Memo::open(&workspace.env, &["descriptions", &local]);
    let entry = |(id, locked): (&ItemId, &Arc<lock::LockedItem>)| {
        let copies = workspace.copies_of(id);
        // The copies of any other kind are each in a host's own form.
        let item =
            if id.kind.is_folder() { None } else { workspace.locked_item(id).ok().flatten() };
        let description = match &item {
            Some(item) => description(item),
            None => copies.iter().find_map(|copy| description_in(copy, id.kind, &memo)),
        };
        let source = Some(locked.source.clone());
        let description = description.unwrap_or_default();
        let known_files = item.map(|item| item.files);
        Entry { id: id.clone(), layer, source, description, copies, known_files }
    };
    let entries = workspace.lock.entries.par_iter();
    let entries =
        entries.filter(|(_, locked)| locked.source.as_str() != BUILT_IN).map(entry).collect();
    memo.save();
    entries
}

/// The description in one copy. The file is read only if it has changed since the last time.
fn description_in(copy: &Path, kind: Kind, memo: &Memo) -> Option<String> {
    let metadata = std::fs::symlink_metadata(copy.join(kind.main_file())).ok();
    let key = metadata.as_ref().and_then(stamp::from_metadata).map(Digest);
    if let Some(known) = key.and_then(|key| memo.get(key)) {
        return Some(known.to_owned());
    }
    let description = header_of(copy, kind)?.description?;
    if let Some(key) = key {
        memo.put(key, description.clone());
    }
    Some(description)
}

/// The items in the hosts' folders that are no copy of a `known` one.
pub(crate) fn unmanaged(workspace: &Workspace, known: &[Entry]) -> Vec<Entry> {
    let ours: HashSet<&OsStr> =
        known.iter().flat_map(|it| &it.copies).map(|it| it.as_os_str()).collect();
    let mut found: BTreeMap<ItemId, Entry> = BTreeMap::new();
    for (kind, path) in candidates(workspace, |path| !ours.contains(path.as_os_str())) {
        let Some(header) = header_of(&path, kind) else { continue };
        let file_name = path.file_name().unwrap_or_default().to_string_lossy();
        let stem = if kind.is_folder() { None } else { stem_in_host_folder(&file_name) };
        let names = [header.name.as_deref(), stem, Some(&*file_name)];
        let Some(name) = names.into_iter().flatten().find_map(Name::from_text) else { continue };
        let id = ItemId { kind, name };
        let description = header.description.unwrap_or_default();
        let layer = layer_of(workspace);
        let copies = Vec::new();
        let new =
            Entry { id: id.clone(), layer, source: None, description, copies, known_files: None };
        found.entry(id).or_insert(new).copies.push(path);
    }
    found.into_values().collect()
}

pub(crate) fn bundled(known: &[Entry]) -> Vec<Entry> {
    let source = Name::new(BUNDLED).ok();
    let is_installed = |id: &ItemId| known.iter().any(|it| it.id == *id && it.source == source);
    let pack = Source::bundled(&Filter::default());
    let offers = pack.offers.iter().filter(|offer| !is_installed(&offer.id));
    let items = offers.filter_map(|offer| pack.item(offer).ok());
    items.map(|item| Entry::from_item(item, source.clone())).collect()
}

/// The real paths of the folders that a host reads within an installation's scope.
pub(crate) fn folders_read(workspace: &Workspace, host: &Platform, kind: Kind) -> Vec<PathBuf> {
    let installation = &workspace.installation;
    let reads = host.loading(kind).into_iter().flat_map(|loading| &loading.reads);
    let in_scope =
        reads.filter(|read| read.starts_with('~') == (installation.scope == Scope::Global));
    let spelled = in_scope.map(String::as_str).chain(host.folder(kind, installation.scope));
    let labels =
        spelled.filter_map(|folder| installation.locate(&workspace.env, host, folder).ok());
    let mut seen = HashSet::new();
    labels.map(|label| installation.path(&label)).filter(|path| seen.insert(path.clone())).collect()
}

pub(crate) fn folders_any_host_reads(workspace: &Workspace, kind: Kind) -> BTreeSet<PathBuf> {
    workspace.platforms.all().iter().flat_map(|host| folders_read(workspace, host, kind)).collect()
}

pub(crate) fn installed_files(workspace: &Workspace, id: &ItemId) -> Result<Tree> {
    let mut versions = versions(workspace, id, &workspace.copies_of(id))?;
    if versions.len() > 1 {
        let error = Error::new(format!("{id} has different edits in two of its copies"));
        return Err(error.hint("run `skillfoundry sync` first"));
    }
    Ok(versions.remove(0))
}

/// The files of each copy with edits of its own, or else of one unedited copy, less generated files.
pub(super) fn versions(
    workspace: &Workspace,
    id: &ItemId,
    copies: &[PathBuf],
) -> Result<Vec<Tree>> {
    let installation = &workspace.installation;
    let main = RelPath::fixed(id.kind.main_file());
    let locked = workspace.lock.entry(id);
    let paths = locked.iter().flat_map(|it| it.parts()).filter_map(Part::shared_path);
    let expected = paths.chain([&main]).collect();
    let git = GitView::new(installation);
    let mut found = Vec::new();
    for copy in copies {
        let copy = if id.kind.has_folder_copies() {
            actual::read_folder(copy.clone(), &expected, &git)?
        } else {
            actual::read_file(copy.clone())?
        };
        match copy.content {
            Content::Folder(folder) if folder.files.contains_key(&main) => found.push(folder.files),
            Content::File(blob) => found.push([(main.clone(), blob)].into()),
            _ => {}
        }
    }
    let extras = locked.iter().flat_map(|it| it.slots()).filter_map(Slot::within_folder);
    for (_, extra) in extras {
        for files in &mut found {
            files.remove(&extra);
        }
    }
    let is_synced = |files: &Tree| {
        let synced = |path: &RelPath| {
            locked.and_then(|it| it.public(&Part::Shared(path.clone()))).map(|it| it.digest)
        };
        files.iter().all(|(path, blob)| synced(path) == Some(blob.digest()))
    };
    let (synced, mut edited): (Vec<_>, Vec<_>) = found.into_iter().partition(is_synced);
    edited.dedup_by_key(|files| digest_of(files));
    if edited.is_empty() {
        edited.push(synced.into_iter().next().ok_or_else(|| {
            Error::new(format!("{id} has no copy that can be read")).hint("run `skillfoundry sync`")
        })?);
    }
    Ok(edited)
}

fn candidates(workspace: &Workspace, is_new: impl Fn(&Path) -> bool) -> BTreeSet<(Kind, PathBuf)> {
    let installation = &workspace.installation;
    let mut found = BTreeSet::new();
    for kind in Kind::ALL {
        let folders = folders_any_host_reads(workspace, kind);
        let entries =
            folders.iter().filter_map(|it| std::fs::read_dir(it).ok()).flatten().flatten();
        let visible = entries.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
        // A clone's link must not make us serve what lies outside it.
        let real = |path: PathBuf| match installation.scope {
            Scope::Project => files::resolve_inside(&installation.root, &path).ok(),
            Scope::Global => files::resolve(&path).ok(),
        };
        let paths = visible.map(|entry| entry.path()).filter(|path| is_new(path)).filter_map(real);
        found.extend(paths.filter(|path| is_new(path)).map(|path| (kind, path)));
    }
    found
}

fn layer_of(workspace: &Workspace) -> Layer {
    match workspace.installation.scope {
        Scope::Global => Layer::Global,
        Scope::Project if workspace.installation.layer == InstallationLayer::Personal => {
            Layer::Local
        }
        Scope::Project => Layer::Project,
    }
}

#[derive(Default, serde::Deserialize)]
struct Header {
    name: Option<String>,
    description: Option<String>,
}

/// `None` if there is no item at `copy`. One that does not parse is still an item.
fn header_of(copy: &Path, kind: Kind) -> Option<Header> {
    let file = if kind.is_folder() { copy.join(kind.main_file()) } else { copy.to_owned() };
    if !kind.is_folder() {
        stem_in_host_folder(file.file_name()?.to_str()?)?;
    }
    let ending = file.extension()?;
    let is_regular = !copy.is_symlink() && std::fs::symlink_metadata(&file).ok()?.is_file();
    let text = is_regular.then(|| files::read_text(&file))?.ok().flatten().unwrap_or_default();
    let header = if ending == "toml" { toml::parse(&text, "").ok() } else { parse(&text) };
    Some(header.unwrap_or_default())
}

fn parse(text: &str) -> Option<Header> {
    let document = Document::parse(text).ok()?;
    let field = |key| document.string(key).map(text::one_line);
    Some(Header { name: field("name"), description: field("description") })
}
