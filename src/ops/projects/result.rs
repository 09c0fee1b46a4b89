//! What became of one project in a batch.

use std::collections::BTreeSet;

use serde::Serialize;
use strum::IntoStaticStr;

use super::Project;
use crate::base::error::Error;
use crate::model::item::ItemId;
use crate::ops::commit::Committed;
use crate::plan::{Outcome, Plan, State};
use crate::state::installation::{Installation, InstallationLayer};

/// The sum of the project's layers.
#[derive(Debug, Default)]
pub(crate) struct ProjectResult {
    pub project: Project,
    /// Without its changes, which hold the content of files. A project that could not be worked
    /// on at all has the reason among the failures.
    pub plan: Plan,
    /// Those of the plan's items that are in the personal layer.
    pub personal_items: BTreeSet<ItemId>,
    /// How many files change.
    pub files: usize,
    pub was_applied: bool,
    /// The entry in the team's history.
    pub history: Option<u64>,
    pub commit: Option<Committed>,
    /// Those of the request's names that the project has.
    pub names: Vec<String>,
    pub(super) lacks_names: bool,
    /// What joins the entries in the layers' histories.
    pub(super) started: jiff::Timestamp,
    /// The layers that are only planned, until their risks have been reviewed.
    pub(super) awaiting_review: Vec<LayerResult>,
}

#[derive(Debug)]
pub(super) struct LayerResult {
    pub installation: Installation,
    pub plan: Plan,
    pub files: usize,
    pub was_applied: bool,
    pub history: Option<u64>,
    pub commit: Option<Committed>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum ProjectStatus {
    Changed,
    /// It has work to do, which was not done.
    Pending,
    Unchanged,
    /// It has none of the named items.
    Skipped,
    Conflict,
    Failed,
    Gone,
}

impl ProjectResult {
    pub(super) fn new(project: Project) -> Self {
        Self { project, started: jiff::Timestamp::now(), ..Self::default() }
    }

    pub(super) fn add(&mut self, layer: LayerResult) {
        let LayerResult { installation, plan, .. } = layer;
        if installation.layer == InstallationLayer::Team {
            self.history = layer.history;
            self.commit = layer.commit;
        } else {
            self.personal_items.extend(plan.outcomes.iter().map(|it| it.id.clone()));
        }
        self.files += layer.files;
        self.was_applied |= layer.was_applied;
        self.plan.is_pending |= plan.is_pending;
        self.plan.outcomes.extend(plan.outcomes);
        self.plan.edits.extend(plan.edits);
        self.plan.notes.extend(plan.notes);
        for error in plan.failures {
            self.fail(&installation, error);
        }
    }

    pub(super) fn fail(&mut self, installation: &Installation, error: Error) {
        self.plan.failures.push(match installation.layer {
            InstallationLayer::Team => error,
            _ => error.context("in your personal layer"),
        });
    }

    pub(crate) fn is_pending(&self) -> bool {
        self.plan.is_pending && !self.was_applied
    }

    pub(crate) fn status(&self) -> ProjectStatus {
        let is_held = |outcome: &Outcome| outcome.state == State::Conflict;
        match self {
            _ if self.project.gone => ProjectStatus::Gone,
            _ if !self.plan.failures.is_empty() => ProjectStatus::Failed,
            _ if self.lacks_names => ProjectStatus::Skipped,
            _ if self.plan.outcomes.iter().any(is_held) => ProjectStatus::Conflict,
            _ if self.plan.has_problems() => ProjectStatus::Failed,
            _ if self.is_pending() => ProjectStatus::Pending,
            _ if self.commit.is_some() || (self.was_applied && self.files > 0) => {
                ProjectStatus::Changed
            }
            _ => ProjectStatus::Unchanged,
        }
    }
}

impl ProjectStatus {
    pub(crate) fn as_str(self) -> &'static str {
        self.into()
    }
}
