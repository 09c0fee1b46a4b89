//! Deletes the folders that git has left under an item's former names, which hosts would load too.
//!
//! A merge leaves one if a branch added it while the other renamed the item. So does a commit that
//! takes the new folder without the deletion of the old.

use std::collections::BTreeSet;

use super::observe::Observer;
use crate::base::content::Blob;
use crate::base::error::Result;
use crate::model::item::ItemId;
use crate::plan::{Change, ItemInputs, Role};
use crate::state::actual;
use crate::state::git::Commits;

/// A folder goes only if each of its files is one that a lock has named. Any other is the user's.
pub(super) fn deletions(observer: &Observer, inputs: &ItemInputs) -> Result<Vec<Change>> {
    let workspace = observer.workspace;
    let mut changes = Vec::new();
    let Some(locked) = inputs.locked else { return Ok(changes) };
    for name in locked.former_names.iter().filter(|name| **name != inputs.id.name) {
        if workspace.lock.entry(&ItemId { kind: inputs.id.kind, name: name.clone() }).is_some() {
            continue;
        }
        let slots = locked.copies.iter().filter(|slot| slot.is_folder());
        for slot in slots.filter(|slot| !inputs.moved_to.contains_key(slot)) {
            let path = workspace.installation.path(&slot.path(name));
            let copy = actual::read_folder(path, &BTreeSet::new(), observer.git)?;
            let Some(folder) = copy.folder() else { continue };
            if !are_all_ours(observer, inputs, folder.files.values())? {
                continue;
            }
            for (file, blob) in &folder.files {
                let path = file.under(&copy.path);
                changes.extend(Change::of_file(path, Some(blob.version), None, Role::Precious));
            }
        }
    }
    Ok(changes)
}

fn are_all_ours<'a>(
    observer: &Observer,
    inputs: &ItemInputs,
    files: impl Iterator<Item = &'a Blob>,
) -> Result<bool> {
    for digest in files.map(Blob::digest) {
        let is_stored = inputs.disk.edit_store.blobs().any(|blob| blob.digest() == digest);
        if !is_stored && !observer.git.was_locked(digest, Commits::CurrentBranch)? {
            return Ok(false);
        }
    }
    Ok(true)
}
