//! All that the planner knows of one item.

use std::collections::BTreeMap;

use super::three_way::Resolver;
use crate::base::content::{Blob, Overlay, Tree};
use crate::model::item::{Item, ItemId};
use crate::model::name::Name;
use crate::model::revision::Revision;
use crate::model::slot::Slot;
use crate::render::Renderer;
use crate::state::actual::{Actual, ActualCopy};
use crate::state::baseline::Baseline;
use crate::state::edit_store::EditStore;
use crate::state::git::Git;
use crate::state::lock::LockedItem;

pub(crate) struct ItemInputs<'a> {
    /// The id that it is to have.
    pub id: &'a ItemId,
    /// The name that it has on disk.
    pub old_name: &'a Name,
    pub source: &'a Name,
    pub action: ItemAction<'a>,
    pub locked: Option<&'a LockedItem>,
    /// What this checkout last wrote.
    pub last_written: Option<&'a LockedItem>,
    /// What is there under `old_name`.
    pub disk: OnDisk,
    /// For a rename, what is there under the new name.
    pub destination: Option<OnDisk>,
    /// Where git brought a rename and left an untracked copy under its former name, `disk` has that
    /// copy, and this has what is under the new name.
    pub moved_to: Actual,
    /// For either kind of rename, the user's git-ignored files in each old folder, which move too.
    pub ignored_files: BTreeMap<Slot, (ActualCopy, Tree)>,
    /// Files that the command lays over the user's, as one more edit.
    pub overlay: Option<&'a Overlay>,
    /// For an item that another tool installed, its files with the user's edits.
    pub adopted: Option<&'a AdoptedFiles>,
    /// Upstream's item as locked, if it had to be fetched again because its baseline is unusable.
    pub refetched: Option<&'a Item>,
}

#[derive(Debug, Clone)]
pub(crate) struct AdoptedFiles {
    /// With the edits that were found in files which git does not ignore.
    pub public: Tree,
    /// With all of them.
    pub private: Tree,
}

/// An item's files under one name.
#[derive(Default)]
pub(crate) struct OnDisk {
    pub copies: Actual,
    pub baseline: Baseline,
    pub edit_store: EditStore,
    /// The edited texts that this checkout last wrote, private ones included.
    pub local_texts: Baseline,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum ItemAction<'a> {
    /// Stay at the locked version.
    Keep,
    /// Move to upstream's version.
    Take(&'a Item, &'a Revision),
    /// Stay at the locked version, and drop the edits.
    Restore,
    /// Remove it, and refuse if it is edited.
    Remove,
    /// Remove it, even if it is edited.
    Discard,
    /// Remove it, or if it is edited leave the files and stop managing them.
    Disown,
}

/// What holds for every item of a plan.
pub(crate) struct Settings<'a> {
    pub renderer: &'a Renderer,
    pub git: &'a dyn Git,
    /// Whether the hosts or the overrides differ from those that the lock was rendered for.
    pub layout_changed: bool,
    /// The slots of the host whose copy wins where copies clash.
    pub preferred: &'a [Slot],
    /// Whether private edits are to be published.
    pub share: bool,
    pub resolver: Resolver<'a>,
}

impl<'a> ItemInputs<'a> {
    /// The item's entry in the lock, and then that in the last-written record, where it has them.
    pub(crate) fn entries(&self) -> impl Iterator<Item = &'a LockedItem> + use<'a> {
        self.locked.into_iter().chain(self.last_written)
    }

    /// What is on disk under the name that the item is to have.
    pub(crate) fn final_disk(&self) -> &OnDisk {
        self.destination.as_ref().unwrap_or(&self.disk)
    }

    /// What is at the path that a slot's copy is to have.
    pub(crate) fn final_copy(&self, slot: &Slot) -> &ActualCopy {
        self.moved_to.get(slot).unwrap_or_else(|| &self.final_disk().copies[slot])
    }

    /// Whether the copy in a slot changes its path.
    pub(crate) fn moves(&self, slot: &Slot) -> bool {
        self.is_renamed() || self.moved_to.contains_key(slot)
    }

    pub(crate) fn is_renamed(&self) -> bool {
        self.destination.is_some()
    }

    pub(crate) fn is_restoring(&self) -> bool {
        matches!(self.action, ItemAction::Restore)
    }
}

impl OnDisk {
    /// The texts in the two stores of edits.
    pub(super) fn edited_texts(&self) -> impl Iterator<Item = &Blob> {
        self.edit_store.blobs().chain(self.local_texts.blobs())
    }
}

impl ItemAction<'_> {
    pub(crate) fn is_removal(self) -> bool {
        matches!(self, Self::Remove | Self::Discard | Self::Disown)
    }
}
