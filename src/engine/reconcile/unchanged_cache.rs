//! Remembers the items that needed nothing last time, so that their files need not be read again.
//!
//! An item's key covers its lock entry and the stamp of its files.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::job::{Job, Want};
use super::stamps::{Stamps, subfolders};
use crate::base::digest::Digest;
use crate::engine::{Refresh, Request, Workspace};
use crate::plan::{Action, ItemPlan, State};
use crate::render::{self, Renderer};
use crate::state::actual::Actual;
use crate::sys::memo::Memo;

pub(super) struct UnchangedCache<'a> {
    workspace: &'a Workspace,
    request: &'a Request,
    stamps: &'a Stamps<'a>,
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
        stamps: &'a Stamps<'a>,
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
        let local = workspace.installation.local.to_string_lossy();
        let memo = Memo::open(&workspace.env, &["project", &local]);
        Self { workspace, request, stamps, memo, settings: Digest::exact(&bytes.0) }
    }

    /// `None` if the item must be planned in any case.
    pub(super) fn key(&self, job: &Job) -> Option<Digest> {
        let Workspace { lock, record, .. } = self.workspace;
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
        (self.settings, entry, renders_again, self.stamps.get(&job.id)?).hash(&mut bytes);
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
