//! Handing a story to one worker at a time.

use jiff::Timestamp;
use serde::Serialize;

use super::board::Board;
use super::brief::Brief;
use super::file::{Status, Story};
use super::ledger::{Lease, Pinned, Start};
use super::standard::{NO_COMMIT, loosened};
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::workflow::change::repo::Repo;
use crate::workflow::change::{Change, Scope};
use crate::workflow::project::Project;
use crate::workflow::settings::Settings;
use crate::workflow::store;

pub const LEASE_SECONDS: u32 = 3600;

#[derive(Debug, Clone)]
pub struct ClaimOptions {
    /// This story, and not the next that is ready.
    pub story: Option<String>,
    pub prd: Option<String>,
    pub lease_seconds: u32,
    /// A name for `list` to show.
    pub holder: Option<String>,
    /// Whether to end another's lease on `story`.
    pub take_over: bool,
}

impl Default for ClaimOptions {
    fn default() -> Self {
        Self {
            story: None,
            prd: None,
            lease_seconds: LEASE_SECONDS,
            holder: None,
            take_over: false,
        }
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Claim {
    /// `None` if no story is ready, and then `next` says why.
    pub story: Option<Brief>,
    pub token: Option<String>,
    pub expires: Option<String>,
    pub next: String,
}

impl Claim {
    fn without_lease(story: Option<Brief>, next: String) -> Self {
        Self { story, token: None, expires: None, next }
    }
}

/// The story that `claim` would give. Writes nothing.
pub fn next(project: &Project, prd: Option<&str>) -> Result<Claim> {
    let board = Board::read(project)?;
    let story = board.of_prd(prd)?.into_iter().find(|story| board.is_ready(story));
    let brief = story.map(|story| board.brief(story)).transpose()?;
    Ok(Claim::without_lease(brief.map(|brief| brief.with_memories(project)), board.next_step(prd)?))
}

pub fn claim(project: &Project, options: &ClaimOptions) -> Result<Claim> {
    if options.lease_seconds == 0 {
        return Err(Error::new("a lease must last at least a second"));
    }
    let change = Change::read(project, Repo::of(project)?, &Scope::Uncommitted)?;
    let gate = Settings::judging(&change)?.config;

    let mut board = Board::lock(project)?;
    let story = match choose(&board, options)? {
        Ok(story) => story.clone(),
        Err(why_not) => return Ok(Claim::without_lease(None, why_not)),
    };
    let (brief, was_held) = (board.brief(&story)?, board.live_lease(&story).is_some());
    let token = store::random_id(24);
    let holder = options.holder.as_deref().map(|name| store::shortened(name, 60));
    let mut event = if was_held { "Taken over" } else { "Claimed" }.to_owned();
    event.extend(holder.iter().map(|name| format!(" by {name}")));
    let (seconds, expires) = (options.lease_seconds, Timestamp::now());
    let mut lease = Lease { token: Digest::exact(token.as_bytes()), expires, seconds, holder };
    lease.renew(0);
    let expires = store::to_the_second(lease.expires);

    let record = board.ledger.record_mut(&story);
    // The start outlasts a retry, so that work committed in an earlier attempt is still judged.
    if record.checkout != project.root || record.start.is_none() {
        let base = story.base.clone().or(change.base.clone()).filter(|base| base != NO_COMMIT);
        let code = change.files.iter().filter(|file| file.is_code);
        let changed = code.map(|file| (file.path.clone(), file.id().to_owned())).collect();
        record.start = Some(Start { base, changed });
    }
    if record.status != Status::Claimed || record.pinned.is_none() {
        let earlier =
            record.pinned.replace(Pinned { terms: story.terms.clone(), gate: gate.clone() });
        let mut changes =
            earlier.iter().flat_map(|it| loosened(&it.terms, &story.terms)).collect::<Vec<_>>();
        changes.extend(
            earlier.filter(|it| it.gate != gate).map(|_| "has other `[gate]` settings".into()),
        );
        event.extend(changes.iter().map(|change| format!("; since the last attempt it {change}")));
    }
    let base =
        record.start.as_ref().and_then(|start| start.base.clone()).unwrap_or(NO_COMMIT.into());
    (record.status, record.lease, record.checkout) =
        (Status::Claimed, Some(lease), project.root.clone());
    story.record(project, &[("status", Some("claimed")), ("base", Some(&base))], &event)?;
    board.save()?;
    drop(board);

    let id = &story.id;
    let next = format!(
        "build it test-first, then run `skillfoundry story done {id} --token {token}`; to keep the lease past {expires}, run `skillfoundry story heartbeat {id} --token {token}`"
    );
    Ok(Claim {
        story: Some(brief.with_memories(project)),
        token: Some(token),
        expires: Some(expires),
        next,
    })
}

/// The story to claim, or why there is none.
fn choose<'a>(board: &'a Board, options: &ClaimOptions) -> Result<Result<&'a Story, String>> {
    let prd = options.prd.as_deref();
    let Some(story) = options.story.as_deref().map(|id| board.get(id)).transpose()? else {
        return Ok(match board.of_prd(prd)?.into_iter().find(|story| board.is_ready(story)) {
            Some(story) => Ok(story),
            None => Err(board.next_step(prd)?),
        });
    };
    board.require_sound(story)?;
    let status = board.status(story);
    if board.is_ready(story) || (status == Status::Claimed && options.take_over) {
        return Ok(Ok(story));
    }
    let note = board.note(story).map(|note| format!(" ({note})")).unwrap_or_default();
    Ok(Err(format!("{} is {status}{note}; {}", story.id, board.next_step(prd)?)))
}
