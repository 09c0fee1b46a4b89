//! The entries of a run's log, as lines for a person.

use jiff::Timestamp;
use serde::Serialize;

use crate::base::text::{count, short_commit};
use crate::runner::log::{Entry, Event};
use crate::workflow::gate::TierStatus;

#[derive(Serialize)]
pub(super) struct Line<'a> {
    time: Timestamp,
    story: Option<&'a str>,
    label: String,
    text: String,
    /// A model's reply, or a failure's output.
    details: &'a str,
}

/// `None` for an entry that only keeps a figure up to date.
pub(super) fn line(entry: &Entry) -> Option<Line<'_>> {
    let line = |label: &str, text: String| Line {
        time: entry.time,
        story: entry.story.as_deref(),
        label: label.to_owned(),
        text,
        details: "",
    };
    Some(match &entry.event {
        Event::Started { hosts, .. } => line("started", format!("with {}", hosts.join(", "))),
        Event::Planned { stories, .. } => line("planned", format!("{} to build", stories.len())),
        Event::Step { step, host } => line(&step.to_string(), host.clone().unwrap_or_default()),
        Event::Tool { tool } => line("tool", tool.clone()),
        Event::Spending { .. } => return None,
        Event::Session { host, spend, seconds, reply, .. } => Line {
            details: reply,
            ..line("session", format!("{host} took {seconds:.0}s: {spend}"))
        },
        Event::Attempt { commit } => {
            line("attempt", commit.as_deref().map_or("no change", short_commit).to_owned())
        }
        Event::Commands { count: number, seconds } => {
            line("ran", format!("{} in {seconds:.1}s", count(*number, "command")))
        }
        Event::Gate { tiers } => {
            let judged = tiers.iter().filter(|tier| tier.status != TierStatus::Skipped);
            let verdicts: Vec<_> = judged.map(|it| format!("{} {}", it.name, it.status)).collect();
            line("verdict", verdicts.join(", "))
        }
        Event::Setback { reason, details } => Line { details, ..line("refused", reason.clone()) },
        Event::Paused { host, seconds, reason } => {
            line("paused", format!("{host}, for {seconds:.0}s: {reason}"))
        }
        Event::Note { message } => line("note", message.clone()),
        Event::StoryEnded(outcome) => {
            line(&outcome.status.to_string(), outcome.reason.clone().unwrap_or_default())
        }
        Event::Ended { stop } => {
            line("ended", stop.as_ref().map(ToString::to_string).unwrap_or_default())
        }
    })
}
