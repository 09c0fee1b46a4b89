//! The reasons for which nothing happens to an item, each with the way on.

use super::item::Planner;
use super::three_way::Unsettled;
use crate::base::error::Error;

pub(crate) struct Stop {
    pub kind: StopKind,
    pub error: Error,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum StopKind {
    /// The user's change clashes with upstream's.
    Clash,
    /// The copies disagree, or one is broken.
    Disagreement,
    /// Some file's bytes are not at hand.
    Missing,
    /// Something that is not ours is in the way.
    Occupied,
    Refused,
}

impl Stop {
    pub(crate) fn refused(error: Error) -> Self {
        Self { kind: StopKind::Refused, error }
    }
}

impl Planner<'_> {
    pub(super) fn clash(&self, Unsettled(what): Unsettled) -> Stop {
        let name = self.situation.old_name;
        let hint = format!(
            "see both sides with `skillfoundry diff {name}` and `skillfoundry diff {name} --upstream`, then run `skillfoundry update {name}` on a terminal, or with `--on-conflict ours`, `theirs` or `markers`"
        );
        Stop {
            kind: StopKind::Clash,
            error: Error::new(format!("conflict with upstream: {what}")).hint(hint),
        }
    }

    pub(super) fn disagreement(&self, Unsettled(what): Unsettled) -> Stop {
        let name = self.situation.old_name;
        let hint = format!(
            "pick a copy with `skillfoundry sync {name} --from PLATFORM`, or drop the edits with `skillfoundry restore {name}`"
        );
        Stop {
            kind: StopKind::Disagreement,
            error: Error::new(format!("conflict: {what}")).hint(hint),
        }
    }

    pub(super) fn broken(&self, what: String) -> Stop {
        let Stop { kind, error } = self.disagreement(Unsettled(what));
        let hint = format!(
            "fix the file and run `skillfoundry sync`, or {}",
            error.hint.as_deref().unwrap_or_default()
        );
        Stop { kind, error: error.hint(hint) }
    }
}
