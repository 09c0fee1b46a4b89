//! How a story moves on after it is claimed.

use serde::Serialize;

use super::board::Board;
use super::file::{Status, Story};
use super::ledger::Record;
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::workflow::project::Project;
use crate::workflow::store;

/// How often one failure may come in a row.
const PATIENCE: u32 = 3;

#[derive(Debug, Clone, Serialize)]
pub struct Update {
    pub id: String,
    pub status: Status,
    /// When the lease ends, if there is one.
    pub expires: Option<String>,
    /// How often the last failure has come in a row.
    pub repeats: u32,
    pub next: String,
}

/// How an attempt to finish a story ended.
pub(crate) enum Attempt {
    Passed {
        content: Digest,
        summary: String,
    },
    Failed {
        signature: Digest,
        summary: String,
    },
    /// It could not run or was cancelled, which counts against nobody.
    Abandoned,
}

pub fn heartbeat(project: &Project, story: &str, token: &str) -> Result<Update> {
    let (mut board, story) = held(project, story, token)?;
    // A running `done` may have made it longer already.
    let record = board.ledger.record_mut(&story);
    if let Some(lease) = &mut record.lease {
        let promised = lease.expires;
        lease.renew(0);
        lease.expires = lease.expires.max(promised);
    }
    let next =
        format!("when it is built, run `skillfoundry story done {} --token {token}`", story.id);
    conclude(&board, &story, Some(next))
}

/// Makes the lease outlast checks that may take `seconds`.
pub(crate) fn begin_attempt(
    project: &Project,
    story: &str,
    token: &str,
    seconds: u32,
) -> Result<()> {
    let (mut board, story) = held(project, story, token)?;
    board.ledger.record_mut(&story).lease.iter_mut().for_each(|lease| lease.renew(seconds));
    board.save()
}

pub(crate) fn end_attempt(
    project: &Project,
    story: &str,
    token: &str,
    attempt: Attempt,
) -> Result<Update> {
    let (mut board, story) = held(project, story, token)?;
    let record = board.ledger.record_mut(&story);
    record.lease.iter_mut().for_each(|lease| lease.renew(0));
    let id = &story.id;
    let again = format!("fix that, then run `skillfoundry story done {id} --token {token}`");
    let next = match attempt {
        Attempt::Abandoned => Some(again),
        Attempt::Passed { content, summary } => {
            let checkout = record.checkout.clone();
            *record = Record { status: Status::Done, checkout, ..Record::default() };
            let keys = [("status", Some("done")), ("verified", Some(&content.to_string()[..16]))];
            story.record(project, &keys, &format!("Done: {summary}"))?;
            None
        }
        Attempt::Failed { signature, summary } if count_failure(record, signature) => {
            block(project, &story, record, &summary)?;
            Some(blocked_hint(id))
        }
        Attempt::Failed { summary, .. } => {
            story.record(
                project,
                &[("status", Some("claimed"))],
                &format!("Not done: {summary}"),
            )?;
            let left = PATIENCE - record.failure.map_or(0, |(_, repeats)| repeats);
            let warning =
                if left == 1 { "; the same failure once more blocks the story" } else { "" };
            Some(again + warning)
        }
    };
    conclude(&board, &story, next)
}

/// Gives a story up. It stays out of the queue until it is retried.
pub fn fail(project: &Project, story: &str, token: &str, reason: &str) -> Result<Update> {
    let reason = checked_reason(reason)?;
    let (mut board, story) = held(project, story, token)?;
    let record = board.ledger.record_mut(&story);
    let next = if count_failure(record, Digest::exact(reason.to_lowercase().as_bytes())) {
        block(project, &story, record, &reason)?;
        blocked_hint(&story.id)
    } else {
        (record.status, record.lease) = (Status::Failed, None);
        story.record(project, &[("status", Some("failed"))], &format!("Failed: {reason}"))?;
        format!(
            "once the cause is settled, run `skillfoundry story retry {}`; `skillfoundry story claim` gives other work",
            story.id
        )
    };
    conclude(&board, &story, Some(next))
}

/// Puts a story back in the queue. Its next claim takes its terms and the gate's settings anew.
pub fn retry(project: &Project, story: &str, reason: Option<&str>) -> Result<Update> {
    let reason = reason.map(checked_reason).transpose()?;
    let mut board = Board::lock(project)?;
    let story = board.get(story)?.clone();
    let (id, status) = (&story.id, board.status(&story));
    match status {
        Status::Claimed => return Err(claimed_by_another(&board, &story)),
        Status::Pending => {
            return Err(Error::new(format!("{id} is in the queue already"))
                .hint(format!("run `skillfoundry story claim {id}`")));
        }
        Status::Blocked | Status::Done | Status::Dropped if reason.is_none() => {
            return Err(Error::new(format!("{id} is {status}, so a retry needs a reason")).hint(
                format!("say what has changed: `skillfoundry story retry {id} --reason TEXT`"),
            ));
        }
        _ => {}
    }
    let record = board.ledger.record_mut(&story);
    (record.status, record.lease) = (Status::Pending, None);
    record.failure.take_if(|_| status != Status::Failed);
    let mut keys = vec![("status", Some("pending")), ("verified", None)];
    keys.extend((status == Status::Done).then_some(("base", None)));
    let event = reason.map_or("Retried".to_owned(), |reason| format!("Retried: {reason}"));
    story.record(project, &keys, &event)?;
    conclude(&board, &story, None)
}

/// Takes a story out of the plan. A claimed one needs its token.
pub fn drop_story(
    project: &Project,
    story: &str,
    token: Option<&str>,
    reason: &str,
) -> Result<Update> {
    let reason = checked_reason(reason)?;
    let mut board = Board::lock(project)?;
    let story = board.get(story)?.clone();
    match (board.status(&story), token) {
        (Status::Claimed, Some(token)) => check_token(&board, &story, token)?,
        (Status::Claimed, None) => return Err(claimed_by_another(&board, &story)),
        (status @ (Status::Done | Status::Dropped), _) => {
            return Err(Error::new(format!("{} is {status} already", story.id))
                .hint(board.next_step(None)?));
        }
        _ => {}
    }
    let record = board.ledger.record_mut(&story);
    (record.status, record.lease) = (Status::Dropped, None);
    story.record(project, &[("status", Some("dropped"))], &format!("Dropped: {reason}"))?;
    conclude(&board, &story, None)
}

pub(super) fn blocked_hint(id: &str) -> String {
    format!(
        "{id} is blocked, having failed {PATIENCE} times in the same way: ask a person, then run `skillfoundry story retry {id} --reason TEXT`"
    )
}

/// Whether patience has run out.
fn count_failure(record: &mut Record, signature: Digest) -> bool {
    let before =
        record.failure.filter(|(last, _)| *last == signature).map_or(0, |(_, count)| count);
    record.failure = Some((signature, before + 1));
    before + 1 >= PATIENCE
}

fn block(project: &Project, story: &Story, record: &mut Record, summary: &str) -> Result<()> {
    (record.status, record.lease) = (Status::Blocked, None);
    let event = format!("Blocked, after {PATIENCE} times the same failure: {summary}");
    story.record(project, &[("status", Some("blocked"))], &event)
}

fn conclude(board: &Board, story: &Story, next: Option<String>) -> Result<Update> {
    board.save()?;
    // The story's file has changed.
    let board = Board::read(board.project)?;
    let story = board.get(&story.id)?;
    Ok(Update {
        id: story.id.clone(),
        status: board.status(story),
        expires: board.live_lease(story).map(|lease| store::to_the_second(lease.expires)),
        repeats: board
            .record(story)
            .and_then(|record| record.failure)
            .map_or(0, |(_, count)| count),
        next: next.map_or_else(|| board.next_step(None), Ok)?,
    })
}

/// The locked board, if the token holds the story.
fn held<'a>(project: &'a Project, story: &str, token: &str) -> Result<(Board<'a>, Story)> {
    let board = Board::lock(project)?;
    let story = board.get(story)?.clone();
    check_token(&board, &story, token)?;
    Ok((board, story))
}

fn check_token(board: &Board, story: &Story, token: &str) -> Result<()> {
    let (id, record) = (&story.id, board.record(story));
    let claim =
        format!("run `skillfoundry story claim {id}` for a new lease; your work stays as it is");
    match record.and_then(|record| Some((record, record.lease.as_ref()?))) {
        Some((record, lease)) if lease.token == Digest::exact(token.trim().as_bytes()) => {
            if !lease.is_live() {
                let when = store::to_the_second(lease.expires);
                Err(Error::new(format!("the lease on {id} expired at {when}")).hint(claim))
            } else if record.checkout != board.project.root {
                let place = record.checkout.display();
                Err(Error::new(format!("{id} was claimed in `{place}`")).hint(format!(
                    "run this there, or move the story here with `skillfoundry story claim {id} --take-over`"
                )))
            } else {
                Ok(())
            }
        }
        Some((_, lease)) if lease.is_live() => Err(Error::new(format!(
            "that token is not the lease on {id}, which has another holder"
        ))
        .hint(
            "use the token from your own claim, or run `skillfoundry story claim` for other work",
        )),
        _ => {
            let status = board.status(story);
            let hint = if status == Status::Pending { claim } else { board.next_step(None)? };
            Err(Error::new(format!("{id} is {status}, and nobody holds a lease on it")).hint(hint))
        }
    }
}

fn claimed_by_another(board: &Board, story: &Story) -> Error {
    let id = &story.id;
    Error::new(format!("{id} is claimed {}", board.note(story).unwrap_or_default())).hint(format!(
        "its holder can give it up with `skillfoundry story fail {id} --token TOKEN --reason TEXT`"
    ))
}

fn checked_reason(reason: &str) -> Result<String> {
    if !reason.contains(char::is_alphanumeric) {
        return Err(
            Error::new("the reason is empty").hint("say why, for whoever takes the story up")
        );
    }
    Ok(text::one_line(reason))
}
