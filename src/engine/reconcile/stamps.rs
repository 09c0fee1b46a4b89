//! The metadata of each installed item's files and folders, as one digest an item.
//!
//! A folder's metadata changes when a file comes or goes. A stamp is taken before any of the item's
//! files is read, so no change can slip past it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use crate::base::digest::Digest;
use crate::engine::Workspace;
use crate::model::item::ItemId;
use crate::model::part::Part;
use crate::model::slot::Slot;
use crate::state::installation::baseline_name;
use crate::state::lock::LockedItem;
use crate::sys::stamp::Folder;

/// Each stamp is taken once, by whichever thread wants it first.
#[cfg_attr(not(unix), expect(clippy::zero_sized_map_values, reason = "no folder is opened there"))]
pub(super) struct Stamps<'a> {
    workspace: &'a Workspace,
    // The system finds a file sooner from an open folder near it.
    baselines: Option<Folder>,
    /// The hosts' usual folders, by label.
    folders: BTreeMap<&'a str, Folder>,
    root: Option<Folder>,
    taken: BTreeMap<&'a ItemId, OnceLock<Option<Digest>>>,
}

impl<'a> Stamps<'a> {
    pub(super) fn new(workspace: &'a Workspace) -> Self {
        let Workspace { installation, lock, .. } = workspace;
        let open = |slot: &'a Slot| {
            Some((slot.location(), Folder::open(&installation.path(slot.location()))?))
        };
        let usual = lock.usual_copies.values().flatten().filter(|slot| slot.is_folder());
        Self {
            workspace,
            baselines: Folder::open(&installation.baselines),
            folders: usual.filter_map(open).collect(),
            root: Folder::open(&installation.root),
            taken: lock.entries.keys().map(|id| (id, OnceLock::new())).collect(),
        }
    }

    /// `None` if a file is absent, or changed too lately for its metadata to be trusted.
    pub(super) fn get(&self, id: &ItemId) -> Option<Digest> {
        *self.taken.get(id)?.get_or_init(|| self.take(id))
    }

    /// Goes from the last item to the first, to meet the threads that plan from the first.
    pub(super) fn take_all(&self) {
        for (id, stamp) in self.taken.iter().rev() {
            stamp.get_or_init(|| self.take(id));
        }
    }

    fn take(&self, id: &ItemId) -> Option<Digest> {
        let entry = self.workspace.lock.entry(id)?;
        let root = self.root.as_ref()?;
        let mut stamps = Vec::with_capacity(1024);
        stamps.extend(self.baselines.as_ref()?.stamp(baseline_name(id).as_ref())?);
        for slot in entry.rendered.keys().filter_map(Part::host_slot) {
            stamps.extend(root.stamp(slot.path(&id.name).as_ref())?);
        }
        for slot in entry.copies.iter().filter(|slot| slot.is_folder()) {
            let top = slot.path(&id.name);
            let (folder, top) = match self.folders.get(slot.location()) {
                Some(folder) => (folder, &top[slot.location().len() + 1..]),
                None => (root, top.as_str()),
            };
            stamps.extend(folder.stamp(top.as_ref())?);
            for within in subfolders(entry, slot).into_iter().chain(shared_files(entry)) {
                stamps.extend(folder.stamp([top, within].join("/").as_ref())?);
            }
        }
        Some(Digest::exact(&stamps))
    }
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
