//! The plan for one item, as a value.

use std::sync::Arc;

use super::change::{Change, PartChange};
use super::detail::Detail;
use super::gather::Edits;
use super::layout::Writes;
use super::outcome::{Action, Outcome, State};
use crate::base::error::{Error, ErrorKind};
use crate::manifest::source::BUNDLED;
use crate::state::lock::LockedItem;

#[derive(Debug)]
pub(crate) struct ItemPlan {
    pub outcome: Outcome,
    pub changes: Vec<Change>,
    pub part_changes: Vec<PartChange>,
    /// `None` if the lock and the last-written record stay as they are.
    pub entries: Option<Entries>,
    /// What the user has changed, if anything.
    pub edits: Option<Box<Edits>>,
    /// Why the item was held or skipped.
    pub stopped_by: Option<ErrorKind>,
    /// Whether it would help to fetch upstream's item as locked, and plan again.
    pub needs_source: bool,
}

/// The item's entries afterwards. `None` takes it out.
#[derive(Debug, Default)]
pub(crate) struct Entries {
    pub locked: Option<Arc<LockedItem>>,
    pub last_written: Option<Arc<LockedItem>>,
}

impl Entries {
    /// The lock gets the same entry as the last-written record, minus the private edits.
    pub(super) fn new(record: LockedItem) -> Self {
        let record = Arc::new(record);
        let mut locked = record.clone();
        if !record.private.is_empty() {
            Arc::make_mut(&mut locked).private.clear();
        }
        Self { locked: Some(locked), last_written: Some(record) }
    }
}

impl ItemPlan {
    /// A plan that changes nothing.
    pub(crate) fn unchanged(outcome: Outcome) -> Self {
        Self {
            outcome,
            changes: Vec::new(),
            part_changes: Vec::new(),
            entries: None,
            edits: None,
            stopped_by: None,
            needs_source: false,
        }
    }

    /// A plan that holds or skips the item.
    pub(crate) fn stopped(mut outcome: Outcome, error: Error) -> Self {
        let kind = error.kind;
        match kind {
            ErrorKind::MergeConflict | ErrorKind::CopyConflict => outcome.state = State::Conflict,
            ErrorKind::ContentLost => outcome.state = State::Missing,
            _ => {}
        }
        let is_bundled = outcome.source.as_str() == BUNDLED;
        if kind == ErrorKind::Occupied && is_bundled && !outcome.is_installed {
            outcome = Outcome::new(outcome.id, outcome.source, false);
            outcome.action = Action::Skipped;
            outcome.details.push(Detail::NameInUse);
        } else {
            outcome.stop(error);
        }
        let needs_source = kind == ErrorKind::ContentLost;
        Self { stopped_by: Some(kind), needs_source, ..Self::unchanged(outcome) }
    }

    pub(super) fn add(&mut self, mut writes: Writes) {
        self.changes.append(&mut writes.files);
        self.part_changes.append(&mut writes.parts);
    }
}
