//! A source that is a project itself offers what its lock installs, with its team's edits.
//!
//! Each item is rebuilt from the source's own baselines, so no further source is read, and the
//! hosts' folders need not be committed there.

use std::path::Path;

use crate::base::content::{Blob, Tree};
use crate::base::error::{Error, Result};
use crate::base::rel_path::{RelPath, below, resolve_dots};
use crate::manifest::source::{BUILT_IN, BUNDLED, PROJECT};
use crate::manifest::{self, LOCK_FILE, Manifest};
use crate::merge::{self, Chunk, Style};
use crate::model::document::{self, Document};
use crate::model::item::{Item, ItemId, SKILL_FILE};
use crate::model::part::Part;
use crate::source::Source;
use crate::state::baseline::Baseline;
use crate::state::edit_store::EditStore;
use crate::state::lock::{self, Lock, LockedItem};
use crate::sys::files;

const BASELINES: &str = ".skillfoundry/baseline";

/// The items that a source installs from elsewhere, laid out as a pack would have them.
#[derive(Default)]
pub(super) struct Republished {
    pub files: Tree,
    /// One for each item that cannot be rebuilt.
    pub notes: Vec<String>,
}

/// Reads a file, by its path from the project's root.
type ReadFile<'a> = &'a dyn Fn(&str) -> Option<Blob>;

pub(super) fn read(source: &Source) -> Republished {
    collect(&|path| source.file(path), |manifest, _, entry| is_from_elsewhere(manifest, entry))
}

/// Every skill and agent of the project in `root`, with the files that they share.
pub(super) fn for_mirror(root: &Path) -> Republished {
    let file = |path: &str| Blob::read(&files::resolve_inside(root, &root.join(path)).ok()?).ok();
    collect(&file, |_, id, _| id.kind.loads_on_demand() || !id.kind.is_chosen())
}

fn collect(read: ReadFile, is_wanted: fn(&Manifest, &ItemId, &LockedItem) -> bool) -> Republished {
    let mut republished = Republished::default();
    let [Some(manifest), Some(lock)] = [manifest::FILE, LOCK_FILE].map(read) else {
        return republished;
    };
    let manifest = Manifest::parse(manifest.text().unwrap_or(""));
    let (manifest, lock) = match (manifest, lock::parse(lock.text().unwrap_or(""))) {
        (Ok(manifest), Ok(lock)) => (manifest, lock),
        (Err(error), _) | (_, Err(error)) => {
            republished.notes.push(format!("what it installs itself is not offered: {error}"));
            return republished;
        }
    };
    for (id, entry) in lock.entries.iter().filter(|(id, entry)| is_wanted(&manifest, id, entry)) {
        match rebuild(read, id, entry).and_then(|item| lay_out(&lock, id, entry, item)) {
            Ok(files) => republished.files.extend(files),
            Err(error) => republished.notes.push(format!("its {id} is not offered: {error}")),
        }
    }
    republished
}

/// The source's own items are found where they lie, and everyone has the unedited bundled ones.
fn is_from_elsewhere(manifest: &Manifest, entry: &LockedItem) -> bool {
    match entry.source.as_str() {
        PROJECT | BUILT_IN => false,
        BUNDLED => entry.has_edits(),
        _ => manifest.sources.get(&entry.source).is_some_and(|config| {
            let is_inside = |path: &String| {
                !path.starts_with('~')
                    && Path::new(path).is_relative()
                    && resolve_dots("", path).is_some()
            };
            config.git.is_some() || !config.path.as_ref().is_some_and(is_inside)
        }),
    }
}

/// Upstream's item, with the edits that the lock names.
fn rebuild(read: ReadFile, id: &ItemId, entry: &LockedItem) -> Result<Item> {
    let stored = |ending: &str| read(&format!("{BASELINES}/{}-{}.{ending}", id.kind, id.name));
    let baseline =
        Baseline::parse(Path::new(""), stored("baseline").as_ref().and_then(Blob::bytes));
    let store = EditStore::parse(Path::new(""), stored("edits").as_ref().and_then(Blob::bytes));
    let mut item = baseline
        .item(id.kind, entry)
        .ok_or_else(|| Error::new("its baseline is missing or altered"))?;
    let find = |file: &RelPath, version: crate::base::content::FileId| {
        let is_it = |blob: &Blob| blob.is_known() && blob.digest() == version.digest;
        let held = baseline.blobs().chain(store.blobs()).find(|blob| is_it(blob)).cloned();
        // A baseline holds no binary file, but a committed copy does.
        let copies = entry.copies.iter().map(|slot| format!("{}/{file}", slot.path(&id.name)));
        let found = held.or_else(|| copies.filter_map(|path| read(&path)).find(is_it));
        let found = found.ok_or_else(|| Error::new(format!("`{file}` is not committed there")))?;
        Ok::<_, Error>(found.executable(version.executable))
    };
    for (part, edit) in &entry.edits {
        let Part::Shared(file) = part else { continue };
        let Some(version) = edit else {
            item.files.remove(file);
            continue;
        };
        let edited = find(file, *version)?;
        let rendered = entry.rendered.get(part).and_then(|version| find(file, *version).ok());
        if let Some(body) = item.body() {
            let new =
                carry(file, rendered.as_ref(), &edited, body).unwrap_or_else(|| body.to_owned());
            item.set_body(&new);
        } else {
            let original = item.files.get(file).and_then(Blob::text);
            let carried = original.and_then(|it| carry(file, rendered.as_ref(), &edited, it));
            let blob = carried.map(|text| edited.with_text(text)).unwrap_or(edited);
            item.files.insert(file.clone(), blob);
        }
    }
    for (file, blob) in item.files.iter_mut().filter(|(_, blob)| !blob.is_known()) {
        *blob = find(file, blob.version)?;
    }
    if entry.name != id.name {
        rename(&mut item, id);
    }
    Ok(item)
}

/// An alias keeps two sources' namesakes apart, so the item is offered under it.
fn rename(item: &mut Item, id: &ItemId) {
    let Some(text) = item.main_text() else { return };
    let Ok(document) = Document::parse(text) else { return };
    let renamed = document::apply_edits(text, [&document.set("name", id.name.as_str())]);
    item.set_main_text(renamed);
}

/// Makes an edit of the rendered text in upstream's own text. Where they clash, the edit wins.
fn carry(file: &RelPath, rendered: Option<&Blob>, edited: &Blob, original: &str) -> Option<String> {
    let [rendered, edited, original] =
        [rendered?.text()?, edited.text()?, original].map(crate::base::text::to_lf);
    let chunks = merge::merge(&rendered, &edited, &original, Style::for_file(file.as_str()));
    let text = |chunk| match chunk {
        Chunk::Clean(text) => text,
        Chunk::Clash(clash) => clash.ours,
    };
    Some(chunks.into_iter().map(text).collect())
}

/// An item that needs its plugin's shared files stays beside them, so that its references hold.
fn lay_out(lock: &Lock, id: &ItemId, entry: &LockedItem, item: Item) -> Result<Tree> {
    let in_plugin = entry.requires.iter().filter(|it| !it.kind.is_chosen()).find_map(|shared| {
        let root = lock.entry(shared)?.path_text();
        Some((format!("plugins/{}/", shared.name), below(root, entry.path_text())?))
    });
    let is_converted = item.adaptation.original.is_some();
    let ending = match Path::new(id.kind.main_file()).extension() {
        Some(ending) if !id.kind.is_folder() => format!(".{}", ending.display()),
        _ => String::new(),
    };
    let usual = format!("{}s/{}{ending}", id.kind, id.name);
    let place = RelPath::new(match in_plugin {
        _ if !id.kind.is_chosen() => format!("plugins/{}", id.name),
        _ if id.kind.is_entry() => return Err(Error::new("a server is not passed on")),
        Some((plugin, within)) if !is_converted && !within.is_empty() => {
            format!("{plugin}{within}")
        }
        Some((plugin, _)) => format!("{plugin}{usual}"),
        None => usual,
    })?;
    let in_place = |(file, blob): (RelPath, Blob)| {
        (if id.kind.is_folder() { place.join(&file) } else { place.clone() }, blob)
    };
    // A shared copy of an item that the source did not install would be found, and offered, as one.
    let is_stray_item = |file: &RelPath| {
        let top = file.as_str().split('/').next().unwrap_or("");
        let is_item = file.as_str().ends_with(SKILL_FILE) || ["agents", "commands"].contains(&top);
        !id.kind.is_chosen() && is_item
    };
    Ok(item.files.into_iter().filter(|(file, _)| !is_stray_item(file)).map(in_place).collect())
}
