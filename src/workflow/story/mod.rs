//! Stories: Markdown files under `docs/stories/<prd>/`, which agents claim under a lease.

mod board;
mod brief;
mod claim;
mod create;
mod file;
mod ledger;
mod overview;
mod standard;
mod transitions;

pub(super) use board::Board;
pub use brief::Brief;
pub use claim::{Claim, ClaimOptions, LEASE_SECONDS, claim, next};
pub use create::{Added, NewStory, add};
pub use file::{Criterion, Status};
pub(super) use file::{Story, criterion_id, prd_of};
pub use overview::{Overview, Row, list, verifications};
pub(super) use standard::Standard;
pub(super) use transitions::{Attempt, begin_attempt, end_attempt};
pub use transitions::{Update, drop_story, fail, heartbeat, retry};
