//! Decides every change that a command would make, as a value. It reads no file and writes none.
//!
//! Each item goes through the steps of [`plan_item`]. The sections and entries that items have in
//! one shared file are then made into one change by [`compose`]. The planner knows the forms of
//! copies and no kind of item. `docs/state.md` explains whose change a difference is.

mod change;
mod compose;
mod context;
mod copy;
mod describe;
mod detail;
mod gather;
mod inputs;
mod item;
mod item_plan;
mod layout;
mod merge_upstream;
mod outcome;
mod pool;
mod records;
mod removal;
mod rendering;
#[cfg(test)]
mod tests;
mod three_way;

use std::collections::{BTreeMap, BTreeSet};

pub(crate) use change::{Change, Node, NodeId, PartChange, Role};
pub(crate) use compose::{FileInputs, by_file, compose};
pub(crate) use copy::files_in_slot;
pub(crate) use detail::Detail;
pub(crate) use gather::Edits;
pub(crate) use inputs::{AdoptedFiles, ItemAction, ItemInputs, OnDisk, Settings};
pub(crate) use item::plan_item;
pub(crate) use item_plan::{Entries, ItemPlan};
pub(crate) use outcome::{Action, Outcome, State};
pub(crate) use rendering::Renderings;
pub(crate) use three_way::{Answer, Format, Question, Resolver, Sides, ThreeWay};

use crate::base::error::Error;
use crate::model::item::ItemId;

#[derive(Debug, Default)]
pub(crate) struct Plan {
    pub changes: Vec<Change>,
    /// One for each item, sorted.
    pub outcomes: Vec<Outcome>,
    /// Warnings that belong to no item.
    pub notes: Vec<String>,
    /// Errors that belong to no item, such as a source that cannot be read.
    pub failures: Vec<Error>,
    /// What the user has changed, by the id that each item has on disk.
    pub edits: BTreeMap<ItemId, Edits>,
    /// Whether `--check` fails. Recording an edit that every copy has is not pending work.
    pub is_pending: bool,
    /// Whether the undo history is deleted afterwards, so that it can keep nothing.
    pub deletes_history: bool,
    /// For a personal layer, the paths that git must not see, and those of the team's copies.
    pub private_labels: BTreeSet<String>,
    pub team_labels: BTreeSet<String>,
}

impl Plan {
    pub(crate) fn has_problems(&self) -> bool {
        !self.failures.is_empty()
            || self.outcomes.iter().any(|outcome| !outcome.problems.is_empty())
    }

    /// The changes that a person would see, which leaves out this checkout's own records.
    pub(crate) fn visible_changes(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| change.role != Role::Local)
    }
}
