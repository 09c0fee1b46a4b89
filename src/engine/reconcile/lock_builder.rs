//! Builds the next lock and the next last-written record, and the changes that write them.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::base::content::Blob;
use crate::base::error::Result;
use crate::base::text;
use crate::engine::{Goal, Request, Workspace};
use crate::kind;
use crate::manifest::LOCK_FILE;
use crate::model::item::{ItemId, Kind};
use crate::model::name::Name;
use crate::model::reference::Adaptation;
use crate::model::slot::Slot;
use crate::plan::{Change, Entries, Plan, Role};
use crate::render::Renderer;
use crate::state::baseline::{self, Baseline};
use crate::state::lock::{Lock, LockedSource, SharedFile};
use crate::state::snapshot::TextSnapshot;
use crate::sys::local;

/// Each of the two is copied only when it first changes.
pub(super) struct LockBuilder<'a> {
    workspace: &'a Workspace,
    lock: Arc<Lock>,
    record: Arc<Lock>,
}

/// The slots of each kind whose items all have the same ones.
pub(super) fn usual_copies(renderer: &Renderer) -> BTreeMap<Kind, Vec<Slot>> {
    let all = Kind::ALL.into_iter().map(|kind| (kind, kind::def(kind).usual_copies(renderer)));
    all.filter(|(_, slots)| !slots.is_empty()).collect()
}

impl<'a> LockBuilder<'a> {
    pub(super) fn new(workspace: &'a Workspace) -> Self {
        Self { workspace, lock: workspace.lock.clone(), record: workspace.record.clone() }
    }

    pub(super) fn lock(&self) -> &Lock {
        &self.lock
    }

    pub(super) fn record(&self) -> &Lock {
        &self.record
    }

    pub(super) fn set_item(&mut self, old_id: &ItemId, id: &ItemId, entries: Entries) {
        if let Some(former) = self.workspace.renamed_by_git.get(old_id) {
            Arc::make_mut(&mut self.record).entries.remove(former);
        }
        for (lock, entry) in
            [(&mut self.lock, entries.locked), (&mut self.record, entries.last_written)]
        {
            if old_id != id || lock.entry(id) != entry.as_deref() {
                let lock = Arc::make_mut(lock);
                lock.entries.remove(old_id);
                lock.entries.extend(entry.map(|entry| (id.clone(), entry)));
            }
        }
    }

    pub(super) fn set_sources(&mut self, sources: &BTreeMap<Name, LockedSource>) {
        for lock in [&mut self.lock, &mut self.record] {
            if lock.sources != *sources {
                Arc::make_mut(lock).sources.clone_from(sources);
            }
        }
    }

    pub(super) fn set_shared_files(&mut self, files: &BTreeMap<String, SharedFile>) {
        for lock in [&mut self.lock, &mut self.record] {
            if lock.shared_files != *files {
                Arc::make_mut(lock).shared_files.clone_from(files);
            }
        }
    }

    /// Records the hosts' folders and the overrides that the items were rendered for.
    pub(super) fn set_layout(&mut self, renderer: &Renderer) {
        let usual = usual_copies(renderer);
        let overrides = self.workspace.overrides.digest();
        for lock in [&mut self.lock, &mut self.record] {
            if lock.usual_copies != usual || lock.overrides != overrides {
                let lock = Arc::make_mut(lock);
                lock.usual_copies.clone_from(&usual);
                lock.overrides = overrides;
            }
        }
    }

    /// Adds the changes to `plan`, and decides whether it has work pending.
    pub(super) fn write(self, request: &Request, plan: &mut Plan) -> Result<()> {
        let workspace = self.workspace;
        let file = &workspace.lock_file;
        let lock_changed = !Arc::ptr_eq(&self.lock, &workspace.lock);
        let has_markers = text::conflict_markers(file.text()).is_some();
        if has_markers {
            plan.notes.push(format!(
                "`{LOCK_FILE}` holds git's conflict markers, which writing it again resolves"
            ));
        }
        let must_write = has_markers
            || (file.text.is_none() && (workspace.installation.is_set_up() || lock_changed));
        plan.is_pending = must_write
            || plan.visible_changes().any(|change| change.role != Role::Record)
            || (lock_changed && !differs_in_edits_only(&workspace.lock, &self.lock));

        if request.is_view {
            return Ok(());
        }
        if request.goal == Goal::Uninstall && self.lock.entries.is_empty() {
            plan.changes.extend(Change::of_text(file, None, Role::Generated));
            plan.changes.extend(Change::of_text(&workspace.record_file, None, Role::Local));
            return self.write_attributes(plan);
        }
        let mut lock_text = None;
        if lock_changed || must_write {
            let text = lock_text.insert(workspace.lock_text(&self.lock)?);
            plan.changes.extend(Change::of_text(file, Some(text), Role::Generated));
            self.write_inline_baselines(plan)?;
            self.write_attributes(plan)?;
        }
        if !Arc::ptr_eq(&self.record, &workspace.record) {
            let is_same = workspace.user_folders.is_none()
                && self.record.has_same_header(&self.lock)
                && self.record.entries == self.lock.entries;
            let text = match lock_text {
                Some(text) if is_same => text,
                _ => self.record.to_text(),
            };
            let (file, text) = (&workspace.record_file, Some(Blob::new(text)));
            let change = Change::of_file(file.path.clone(), file.version(), text, Role::Local);
            plan.changes.extend(change);
        }
        Ok(())
    }

    /// A version 1 lock held some baselines itself, and the new one does not.
    fn write_inline_baselines(&self, plan: &mut Plan) -> Result<()> {
        let inline = self.workspace.lock.inline_baselines.iter();
        for (id, (files, rendered)) in inline.filter(|(id, _)| self.lock.entries.contains_key(id)) {
            let stored = Baseline::read(&self.workspace.installation.baseline_file(id))?;
            if stored.version.is_none()
                && !plan.changes.iter().any(|change| change.path == stored.path)
            {
                let file = Some(baseline::encode(files, &Adaptation::default(), rendered));
                plan.changes.extend(Change::of_file(stored.path, None, file, Role::Generated));
            }
        }
        Ok(())
    }

    /// Keeps the baselines out of diffs, for as long as there are any.
    fn write_attributes(&self, plan: &mut Plan) -> Result<()> {
        let path = local::child(&self.workspace.installation.baselines, ".gitattributes")?;
        let file = TextSnapshot::read(path)?;
        if self.lock.entries.is_empty() && text::to_lf(file.text()) == baseline::ATTRIBUTES {
            plan.changes.extend(Change::of_text(&file, None, Role::Generated));
        } else if !self.lock.entries.is_empty() && file.text.is_none() {
            let text = Some(baseline::ATTRIBUTES);
            plan.changes.extend(Change::of_text(&file, text, Role::Generated));
        }
        Ok(())
    }
}

fn differs_in_edits_only(old: &Lock, new: &Lock) -> bool {
    let mut pairs = old.entries.values().zip(new.entries.values());
    old.has_same_header(new)
        && old.entries.keys().eq(new.entries.keys())
        && pairs.all(|(old, new)| old == new || old.without_edits() == new.without_edits())
}
