//! Remembers the items that needed nothing last time, so that their files need not be read again.
//!
//! An item's key covers its lock entry and the metadata of its files and folders. A folder's
//! metadata changes when a file comes or goes. The key is taken before anything is read, so no
//! change can slip past it.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::Arc;

use super::job::{Job, Want};
use crate::base::digest::Digest;
use crate::engine::{Refresh, Request, Workspace};
use crate::model::part::Part;
use crate::model::slot::Slot;
use crate::plan::{Action, ItemPlan, State};
use crate::render::{self, Renderer};
use crate::state::actual::Actual;
use crate::state::lock::LockedItem;
use crate::sys::memo::{self, Memo};

pub(super) struct UnchangedCache<'a> {
    workspace: &'a Workspace,
    request: &'a Request,
    memo: Memo,
    /// The digest of all else that a plan depends on.
    settings: Digest,
}

/// Collects what a value feeds to a hasher, so that a new field is part of the key without a thought.
struct KeyBytes(Vec<u8>);

impl Hasher for KeyBytes {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("the bytes are digested with SHA-256")
    }
}

impl<'a> UnchangedCache<'a> {
    pub(super) fn open(
        workspace: &'a Workspace,
        request: &'a Request,
        renderer: &Renderer,
        layout_changed: bool,
    ) -> Self {
        let mut bytes = KeyBytes(Vec::new());
        (render::VERSION, workspace.overrides.digest(), layout_changed).hash(&mut bytes);
        for target in &renderer.targets.0 {
            (&target.platform.id, target.slots().collect::<Vec<_>>()).hash(&mut bytes);
        }
        for place in renderer.routes.servers.iter().flatten() {
            place.label.hash(&mut bytes);
        }
        let memo = Memo::open(
            &workspace.env,
            &["project", &workspace.installation.local.to_string_lossy()],
        );
        Self { workspace, request, memo, settings: Digest::exact(&bytes.0) }
    }

    /// `None` if the item must be planned in any case.
    pub(super) fn key(&self, job: &Job) -> Option<Digest> {
        let Workspace { installation, lock, record, .. } = self.workspace;
        let entry = lock.entry(&job.id)?;
        let is_plain = matches!(job.want, Want::Keep | Want::Take(..))
            && job.id == job.old
            && job.remark.is_none()
            && entry.source == job.source
            && !entry.has_edits()
            && entry.former_names.is_empty()
            && !self.request.edits.contains_key(&job.id);
        if !is_plain || !(Arc::ptr_eq(lock, record) || record.entry(&job.id) == Some(entry)) {
            return None;
        }
        let renders_again =
            entry.renderer != render::VERSION && self.request.refresh == Refresh::Everything;
        let mut bytes = KeyBytes(Vec::with_capacity(1024));
        (self.settings, entry, renders_again).hash(&mut bytes);
        let mut stamp = |path: &Path| {
            memo::stamp(&std::fs::symlink_metadata(path).ok()?).map(|stamp| bytes.write(&stamp))
        };
        stamp(&installation.baseline_file(&job.id))?;
        for slot in entry.rendered.keys().filter_map(Part::host_slot) {
            stamp(&installation.path(&slot.path(&job.id.name)))?;
        }
        for slot in entry.copies.iter().filter(|slot| slot.is_folder()) {
            let top = installation.path(&slot.path(&job.id.name));
            stamp(&top)?;
            let mut path = top.clone();
            for within in subfolders(entry, slot).into_iter().chain(shared_files(entry)) {
                path.clone_from(&top);
                path.push(within);
                stamp(&path)?;
            }
        }
        Some(Digest::exact(&bytes.0))
    }

    /// Whether the item is known to need nothing. The value in the memo is the offer's stamp.
    pub(super) fn is_fresh(&self, job: &Job, key: Option<Digest>) -> bool {
        key.and_then(|key| self.memo.get(key)).is_some_and(|checked| match job.want {
            Want::Take(..) => job.stamp().is_some_and(|stamp| checked.parse() == Ok(stamp)),
            _ => true,
        })
    }

    pub(super) fn insert(&self, job: &Job, key: Option<Digest>, plan: &ItemPlan, copies: &Actual) {
        let (Some(key), Some(entry)) = (key, self.workspace.lock.entry(&job.id)) else { return };
        let outcome = &plan.outcome;
        let needs_nothing = outcome.action == Action::Unchanged
            && outcome.state == State::Clean
            && outcome.warnings.is_empty()
            && outcome.problems.is_empty()
            && plan.changes.is_empty()
            && plan.part_changes.is_empty()
            && plan.entries.is_none();
        // A file could appear unseen in a folder that the entry does not know.
        let knows_every_folder = copies.iter().all(|(slot, copy)| {
            copy.folder()
                .is_none_or(|folder| folder.subfolders.len() == subfolders(entry, slot).len())
        });
        if needs_nothing && knows_every_folder {
            self.memo.put(key, job.stamp().map(|stamp| stamp.to_string()).unwrap_or_default());
        }
    }

    pub(super) fn save(&self) {
        self.memo.save();
    }
}

fn shared_files(entry: &LockedItem) -> impl Iterator<Item = &str> {
    entry.rendered.keys().filter_map(|part| Some(part.shared_path()?.as_str()))
}

fn subfolders<'a>(entry: &'a LockedItem, copy: &Slot) -> BTreeSet<&'a str> {
    let host_slots = entry.rendered.keys().filter_map(Part::host_slot);
    let generated = host_slots
        .filter(|slot| slot.location() == copy.location())
        .filter_map(|slot| slot.suffix().strip_prefix('/'));
    shared_files(entry)
        .chain(generated)
        .flat_map(|file| file.match_indices('/').map(|(end, _)| &file[..end]))
        .collect()
}
