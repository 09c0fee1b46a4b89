//! How a story moves on after it is claimed.

use serde::Serialize;

use super::board::Board;
use super::file::{Status, Story};
use super::ledger::{MAX_REPEATS, Record};
use super::next_step::NextStep;
use crate::base::digest::Digest;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text;
use crate::user::activity;
use crate::workflow::project::Project;
use crate::workflow::store;

const SEE_LIST: &str = "`skillfoundry story list` shows what to do next";

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Update {
    pub id: String,
    pub status: Status,
    /// When the lease ends, if there is one.
    pub expires: Option<String>,
    /// How often the last failure has come in a row.
    pub repeats: u32,
    #[serde(skip)]
    pub next: NextStep,
}

/// How an attempt to finish a story ended. A `summary` goes into the story's tracked file, so it
/// quotes nothing that a command printed.
pub(crate) enum Attempt {
    Passed {
        content: Digest,
        summary: String,
    },
    Failed {
        signature: Digest,
        summary: String,
    },
    /// It could not run or was cancelled, which is not counted as a failure.
    Abandoned,
}

pub(crate) fn heartbeat(project: &Project, story: &str, token: &str) -> Result<Update> {
    let (mut board, story) = lock_as_holder(project, story, token)?;
    if let Some(lease) = &mut board.ledger.record_mut(&story).lease {
        // A running `done` may have made it longer already.
        let promised = lease.expires;
        lease.renew(0);
        lease.expires = lease.expires.max(promised);
    }
    let next = NextStep::Build { story: story.id.clone(), token: token.to_owned(), expires: None };
    conclude(&board, &story, Some(next))
}

/// Makes the lease outlast checks that may take `seconds`.
pub(crate) fn begin_attempt(
    project: &Project,
    story: &str,
    token: &str,
    seconds: u32,
) -> Result<()> {
    let (mut board, story) = lock_as_holder(project, story, token)?;
    if let Some(lease) = &mut board.ledger.record_mut(&story).lease {
        lease.renew(seconds);
    }
    board.save()
}

pub(crate) fn end_attempt(
    project: &Project,
    story: &str,
    token: &str,
    attempt: Attempt,
) -> Result<Update> {
    let (mut board, story) = lock_as_holder(project, story, token)?;
    let record = board.ledger.record_mut(&story);
    if let Some(lease) = &mut record.lease {
        lease.renew(0);
    }
    let pinned = record.pinned.as_ref();
    let has_ignored_edits =
        pinned.is_some_and(|it| !story.terms.loosened_since(&it.terms).is_empty());
    let try_again = |is_last_try| NextStep::FixAndFinish {
        story: story.id.clone(),
        token: token.to_owned(),
        is_last_try,
        has_ignored_edits,
    };
    let next = match attempt {
        Attempt::Abandoned => Some(try_again(false)),
        Attempt::Passed { content, summary } => {
            let checkout = record.checkout.clone();
            *record = Record { status: Status::Done, checkout, ..Record::default() };
            let keys = [("status", Some("done")), ("verified", Some(&content.to_string()[..16]))];
            story.record(project, &keys, &format!("Done: {summary}"))?;
            None
        }
        Attempt::Failed { signature, summary } => {
            let repeats = record.add_failure(signature);
            if repeats >= MAX_REPEATS {
                Some(block(project, &story, record, &summary)?)
            } else {
                let event = format!("Not done: {summary}");
                story.record(project, &[("status", Some("claimed"))], &event)?;
                Some(try_again(repeats + 1 == MAX_REPEATS))
            }
        }
    };
    conclude(&board, &story, next)
}

/// Gives a story up. It stays out of the queue until it is retried.
pub(crate) fn fail(project: &Project, story: &str, token: &str, reason: &str) -> Result<Update> {
    let reason = checked_reason(reason)?;
    let (mut board, story) = lock_as_holder(project, story, token)?;
    let record = board.ledger.record_mut(&story);
    let next = if record.add_failure(Digest::exact(reason.to_lowercase().as_bytes())) >= MAX_REPEATS
    {
        block(project, &story, record, &reason)?
    } else {
        record.release(Status::Failed);
        story.record(project, &[("status", Some("failed"))], &format!("Failed: {reason}"))?;
        NextStep::RetryLater { story: story.id.clone() }
    };
    conclude(&board, &story, Some(next))
}

/// Puts a story back in the queue. Its next claim takes its terms and the gate's settings anew.
pub(crate) fn retry(project: &Project, story: &str, reason: Option<&str>) -> Result<Update> {
    let reason = reason.map(checked_reason).transpose()?;
    let mut board = Board::lock(project)?;
    let story = board.get(story)?.clone();
    let id = &story.id;
    let status = board.status(&story);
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
    record.release(Status::Pending);
    if status != Status::Failed {
        record.failure = None;
    }
    let mut keys = vec![("status", Some("pending")), ("verified", None)];
    if status == Status::Done {
        keys.push(("base", None));
    }
    let event = reason.map_or("Retried".to_owned(), |reason| format!("Retried: {reason}"));
    story.record(project, &keys, &event)?;
    conclude(&board, &story, None)
}

/// Takes a story out of the plan. A claimed one needs its token.
pub(crate) fn drop_story(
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
            return Err(Error::new(format!("{} is {status} already", story.id)).hint(SEE_LIST));
        }
        _ => {}
    }
    board.ledger.record_mut(&story).release(Status::Dropped);
    story.record(project, &[("status", Some("dropped"))], &format!("Dropped: {reason}"))?;
    conclude(&board, &story, None)
}

fn block(project: &Project, story: &Story, record: &mut Record, summary: &str) -> Result<NextStep> {
    record.release(Status::Blocked);
    let event = format!("Blocked, after {MAX_REPEATS} times the same failure: {summary}");
    story.record(project, &[("status", Some("blocked"))], &event)?;
    Ok(NextStep::AskPerson { story: story.id.clone() })
}

/// Saves the ledger, and reports the story's new state. `next` defaults to the board's next step.
fn conclude(board: &Board, story: &Story, next: Option<NextStep>) -> Result<Update> {
    board.save()?;
    // Read again, because the story's file has changed.
    let board = Board::read(board.project)?;
    let story = board.get(&story.id)?;
    let failure = board.record(story).and_then(|record| record.failure);
    if let status @ (Status::Done | Status::Failed | Status::Blocked) = board.status(story) {
        let event =
            activity::Event::Finish { story: story.id.clone(), passed: status == Status::Done };
        activity::record(&board.project.env, Some(&board.project.root), event);
    }
    Ok(Update {
        id: story.id.clone(),
        status: board.status(story),
        expires: board.live_lease(story).map(|lease| store::to_the_second(lease.expires)),
        repeats: failure.map_or(0, |(_, count)| count),
        next: next.map_or_else(|| board.next_step(None), Ok)?,
    })
}

/// The locked board and the story, if the token is its live lease.
fn lock_as_holder<'a>(
    project: &'a Project,
    story: &str,
    token: &str,
) -> Result<(Board<'a>, Story)> {
    let board = Board::lock(project)?;
    let story = board.get(story)?.clone();
    check_token(&board, &story, token)?;
    Ok((board, story))
}

fn check_token(board: &Board, story: &Story, token: &str) -> Result<()> {
    let id = &story.id;
    let lost = |message: String| Error::new(message).with_kind(ErrorKind::LeaseLost);
    let claim_again =
        format!("run `skillfoundry story claim {id}` for a new lease; your work stays as it is");
    let record = board.record(story);
    match record.and_then(|record| Some((record, record.lease.as_ref()?))) {
        Some((record, lease)) if lease.is_held_with(token) => {
            if !lease.is_live() {
                let when = store::to_the_second(lease.expires);
                return Err(lost(format!("the lease on {id} expired at {when}")).hint(claim_again));
            }
            if record.checkout != board.project.root {
                let message = format!("{id} was claimed in `{}`", record.checkout.display());
                return Err(Error::new(message).with_kind(ErrorKind::LeaseHeld).hint(format!(
                    "run this there, or move the story here with `skillfoundry story claim {id} --take-over`"
                )));
            }
            Ok(())
        }
        Some((_, lease)) if lease.is_live() => {
            let message = format!("that token is not the lease on {id}, which has another holder");
            Err(Error::new(message).with_kind(ErrorKind::LeaseHeld).hint(
                "use the token from your own claim, or run `skillfoundry story claim` for other work",
            ))
        }
        _ => {
            let status = board.status(story);
            let hint = if status == Status::Pending { &claim_again } else { SEE_LIST };
            Err(lost(format!("{id} is {status}, and nobody holds a lease on it")).hint(hint))
        }
    }
}

fn claimed_by_another(board: &Board, story: &Story) -> Error {
    let id = &story.id;
    let note = board.note(story).map(|note| note.to_string()).unwrap_or_default();
    Error::new(format!("{id} is claimed {note}")).with_kind(ErrorKind::LeaseHeld).hint(format!(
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
