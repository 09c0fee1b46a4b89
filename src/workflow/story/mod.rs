//! Stories: Markdown files under `docs/stories/<prd>/`, which agents claim under a lease.

mod board;
mod brief;
mod claim;
mod create;
mod file;
mod ledger;
mod next_step;
mod overview;
mod pinned;
mod terms;
mod transitions;

pub(crate) use board::Board;
pub(crate) use brief::Brief;
pub(crate) use claim::{Claim, ClaimOptions, LEASE_SECONDS, claim, next};
pub(crate) use create::{AddedStory, NewStory, add};
pub(crate) use file::{Status, Story, prd_of};
pub(crate) use ledger::MAX_REPEATS;
pub(crate) use next_step::NextStep;
pub(crate) use overview::{Overview, Row, list, verifications};
pub(crate) use pinned::{PinnedStory, awaiting_done};
pub(crate) use terms::{Check, Criterion, Proof, criterion_id};
pub(crate) use transitions::{
    Attempt, Update, begin_attempt, drop_story, end_attempt, fail, heartbeat, retry,
};
