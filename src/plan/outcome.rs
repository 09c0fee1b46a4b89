//! What a plan means for one item.

use serde::Serialize;
use strum::IntoStaticStr;

use super::detail::Detail;
use crate::base::error::Error;
use crate::model::item::ItemId;
use crate::model::name::Name;
use crate::model::risk::Risk;
use crate::model::warning::Warning;

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Outcome {
    #[serde(flatten)]
    pub id: ItemId,
    pub source: Name,
    /// As found, before the plan is applied.
    pub state: State,
    pub action: Action,
    /// What happens to it, in a few words each.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<Detail>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Warning>,
    /// What it newly could run or pre-approve.
    #[serde(rename = "review", skip_serializing_if = "Vec::is_empty")]
    pub risks: Vec<Risk>,
    /// Why it was held or skipped, in whole or part.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<Error>,
    /// Whether it is in the lock before the plan is applied.
    #[serde(skip)]
    pub is_installed: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum State {
    Clean,
    Edited,
    Missing,
    Conflict,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Action {
    Added,
    /// Took upstream's change.
    Updated,
    /// Took upstream's change and kept the user's.
    Merged,
    /// Its copies were brought into line with each other and the lock.
    Synced,
    /// Its edits were dropped.
    Restored,
    Removed,
    /// No longer managed, and left on disk as the user's own.
    Kept,
    /// Left at its old version.
    Held,
    /// Not installed.
    Skipped,
    Unchanged,
}

impl Outcome {
    pub(crate) fn new(id: ItemId, source: Name, is_installed: bool) -> Self {
        Self {
            id,
            source,
            state: State::Clean,
            action: Action::Unchanged,
            details: Vec::new(),
            warnings: Vec::new(),
            risks: Vec::new(),
            problems: Vec::new(),
            is_installed,
        }
    }

    pub(crate) fn warn(&mut self, warning: impl Into<Warning>) {
        self.warnings.push(warning.into());
    }

    /// Marks the item as one that nothing happens to, for this reason.
    pub(crate) fn stop(&mut self, problem: Error) {
        self.action = if self.is_installed { Action::Held } else { Action::Skipped };
        self.details.clear();
        self.risks.clear();
        self.problems.push(problem);
    }
}

impl State {
    pub(crate) fn as_str(self) -> &'static str {
        self.into()
    }
}

impl Action {
    /// Whether the item gets text from its source.
    pub(crate) fn takes_upstream(self) -> bool {
        matches!(self, Self::Added | Self::Updated | Self::Merged)
    }

    pub(crate) fn as_str(self) -> &'static str {
        self.into()
    }
}
