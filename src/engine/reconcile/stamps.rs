//! The metadata of each installed item's files and folders, as one digest an item.
//!
//! A folder's metadata changes when a file comes or goes. A stamp is taken before any of the item's
//! files is read, so no change can slip past it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::OnceLock;

use crate::base::digest::Digest;
use crate::engine::Workspace;
use crate::model::item::ItemId;
use crate::model::part::Part;
use crate::model::slot::Slot;
use crate::state::installation::Installation;
use crate::state::lock::LockedItem;
use crate::sys::stamp::Folder;

/// Each stamp is taken once, by whichever thread wants it first.
pub(super) struct Stamps<'a> {
    workspace: &'a Workspace,
    root: Option<Folder>,
    taken: BTreeMap<ItemId, OnceLock<Option<Digest>>>,
}

impl<'a> Stamps<'a> {
    pub(super) fn new(workspace: &'a Workspace) -> Self {
        let taken = workspace.lock.entries.keys().map(|id| (id.clone(), OnceLock::new())).collect();
        Self { workspace, root: Folder::open(&workspace.installation.root), taken }
    }

    /// `None` if a file is absent, or changed too lately for its metadata to be trusted.
    pub(super) fn get(&self, id: &ItemId) -> Option<Digest> {
        let Workspace { installation, lock, .. } = self.workspace;
        let root = self.root.as_ref()?;
        *self.taken.get(id)?.get_or_init(|| take(root, installation, id, lock.entry(id)?))
    }

    /// Goes from the last item to the first, to meet the threads that plan from the first.
    pub(super) fn take_all(&self) {
        for id in self.taken.keys().rev() {
            self.get(id);
        }
    }
}

fn take(
    root: &Folder,
    installation: &Installation,
    id: &ItemId,
    entry: &LockedItem,
) -> Option<Digest> {
    let mut stamps = Vec::with_capacity(1024);
    let mut stamp = |path: &Path| {
        stamps.extend(root.stamp(path)?);
        Some(())
    };
    stamp(&installation.baseline_file(id))?;
    for slot in entry.rendered.keys().filter_map(Part::host_slot) {
        stamp(slot.path(&id.name).as_ref())?;
    }
    for slot in entry.copies.iter().filter(|slot| slot.is_folder()) {
        let top = slot.path(&id.name);
        stamp(top.as_ref())?;
        for within in subfolders(entry, slot).into_iter().chain(shared_files(entry)) {
            stamp([&top, within].join("/").as_ref())?;
        }
    }
    Some(Digest::exact(&stamps))
}

fn shared_files(entry: &LockedItem) -> impl Iterator<Item = &str> {
    entry.rendered.keys().filter_map(|part| Some(part.shared_path()?.as_str()))
}

/// The folders within a copy that its stamp covers.
pub(super) fn subfolders<'a>(entry: &'a LockedItem, copy: &Slot) -> BTreeSet<&'a str> {
    let host_slots = entry.rendered.keys().filter_map(Part::host_slot);
    let generated = host_slots
        .filter(|slot| slot.location() == copy.location())
        .filter_map(|slot| slot.suffix().strip_prefix('/'));
    shared_files(entry)
        .chain(generated)
        .flat_map(|file| file.match_indices('/').map(|(end, _)| &file[..end]))
        .collect()
}
