//! Decides every change that a command would make, as a value. No I/O.
//!
//! For each item: gather the edits from its copies, merge upstream's change into them, and compare
//! the result with what is on disk.

mod change;
mod describe;
pub(crate) mod fragments;
mod gather;
mod hosts;
mod item;
mod layout;
mod leave;
mod outcome;
mod pool;
mod record;
mod rendering;
pub(crate) mod settings;
mod situation;
mod soundness;
mod stop;
mod three_way;
mod upstream;
mod views;

pub(crate) use change::{Change, Mark, Node, Role};
pub(crate) use item::{Edits, ItemPlan, plan_item};
pub(crate) use outcome::{Action, Outcome, State};
pub(crate) use situation::{Destination, Goal, Settings, Situation};
pub(crate) use stop::StopKind;
pub(crate) use three_way::{Answer, Question, Resolver, Sides};

use crate::base::error::Error;

#[derive(Debug, Default)]
pub struct Plan {
    pub changes: Vec<Change>,
    /// One for each item, sorted.
    pub outcomes: Vec<Outcome>,
    /// Warnings that belong to no item.
    pub notes: Vec<String>,
    /// What could not be done, apart from items: a source that cannot be read, a damaged block.
    pub failures: Vec<Error>,
    /// What the user has changed, by the id that each item has on disk.
    pub edits: std::collections::BTreeMap<crate::model::item::ItemId, Edits>,
    /// Whether `--check` fails. Recording an edit that every copy has is not pending work.
    pub is_pending: bool,
}

impl Plan {
    pub fn has_problems(&self) -> bool {
        !self.failures.is_empty()
            || self.outcomes.iter().any(|outcome| !outcome.problems.is_empty())
    }

    /// The changes that a person would see, which leaves out this checkout's own records.
    pub fn visible_changes(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| change.role != Role::Local)
    }
}
