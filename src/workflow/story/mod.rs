//! Stories: Markdown files under `docs/stories/<prd>/`, which agents claim under a lease.

mod board;
mod brief;
mod claim;
mod complexity;
mod create;
mod file;
mod ledger;
mod lost;
mod next_step;
mod overlap;
mod overview;
mod pinned;
mod terms;
mod transitions;
mod unattended;

pub(crate) use board::Board;
pub(crate) use brief::Brief;
pub(crate) use claim::{Claim, ClaimOptions, LEASE_SECONDS, claim, next};
pub(crate) use complexity::Complexity;
pub(crate) use create::{AddedStory, NewStory, add};
pub(crate) use file::{Status, Story, id_for, number_in, prd_of};
pub(crate) use ledger::MAX_REPEATS;
pub(crate) use next_step::NextStep;
pub(crate) use overlap::files_overlap;
pub(crate) use overview::{Overview, Row, list, verifications};
pub(crate) use pinned::{PinnedStory, awaiting_done};
pub(crate) use terms::{Check, Criterion, PROVEN_BY_COMMANDS, Proof, criterion_id};
pub(crate) use transitions::{
    Attempt, Update, begin_attempt, drop_story, end_attempt, fail, heartbeat, retry,
};
pub(crate) use unattended::{Leases, RUN_LEASE_SECONDS};
