//! A PRD's stories, as the checkout and a run's log together describe them.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};

use crate::base::digest::Digest;
use crate::runner::log::{Entry, Event, RunState, StoryState, StoryStatus};
use crate::runner::report;
use crate::workflow::story::{Board, Status, Story, id_for, number_in};

const WAITING: &str = "waiting";

#[derive(Default, Serialize)]
pub(super) struct Row {
    pub id: String,
    pub title: String,
    pub status: String,
    pub depends_on: Vec<String>,
    note: Option<String>,
    /// The holder and the end of a claim, which are shown in place of the note.
    lease: Option<Value>,
    /// What the run did with it.
    work: Option<Value>,
    /// `None` for a story that only the run's branch has.
    stamp: Option<String>,
    can_retry: bool,
    can_drop: bool,
    needs_reason: bool,
}

/// The checkout's stories, and then those that only the run knows.
pub(super) fn rows(board: &Board, prd: &str, run: Option<&RunState>, log: &[Entry]) -> Vec<Row> {
    let stories = board.stories.iter().filter(|story| story.prd == prd);
    let mut rows: Vec<Row> = stories.map(|story| Row::new(board, story)).collect();
    let run_stories = run.map_or(&[][..], |run| &run.stories);
    for state in run_stories {
        let index = rows.iter().position(|row| row.id == state.id).unwrap_or_else(|| {
            rows.push(Row::planned(state, log));
            rows.len() - 1
        });
        rows[index].add_work(state, log);
        // A dependency that has landed is on the run's branch, though the checkout lacks it.
        let has_landed = |id: &String| {
            run_stories.iter().any(|it| it.id == *id && it.status() == StoryStatus::Done)
        };
        let row = &mut rows[index];
        if row.status == WAITING
            && !row.depends_on.is_empty()
            && row.depends_on.iter().all(has_landed)
        {
            row.status = state.status().to_string();
            row.note = None;
        }
    }
    rows
}

pub(super) fn stamp(board: &Board, story: &Story) -> String {
    Digest::of_all([&story.text, &board.status(story).to_string()]).to_string()
}

/// A story's file may name a dependency by its number alone.
fn ids(references: &[String]) -> Vec<String> {
    references.iter().map(|it| number_in(it).map_or_else(|| it.clone(), id_for)).collect()
}

impl Row {
    fn new(board: &Board, story: &Story) -> Self {
        let status = board.status(story);
        let name = match status {
            Status::Pending if board.is_ready(story) => "ready".to_owned(),
            Status::Pending => WAITING.to_owned(),
            _ => status.to_string(),
        };
        Self {
            id: story.id.clone(),
            title: story.title.clone(),
            status: name,
            depends_on: ids(&story.depends_on),
            note: board.note(story).map(|note| note.to_string()),
            lease: board
                .live_lease(story)
                .map(|it| json!({ "holder": it.holder, "end": it.expires })),
            work: None,
            stamp: Some(stamp(board, story)),
            can_retry: matches!(status, Status::Failed | Status::Blocked | Status::Dropped),
            can_drop: matches!(status, Status::Pending | Status::Failed | Status::Blocked),
            needs_reason: status != Status::Failed,
        }
    }

    fn planned(state: &StoryState, log: &[Entry]) -> Self {
        let depends_on = log.iter().rev().find_map(|entry| match &entry.event {
            Event::Planned { stories, .. } => stories.iter().find(|story| story.id == state.id),
            _ => None,
        });
        Self {
            id: state.id.clone(),
            title: state.title.clone(),
            status: state.status().to_string(),
            depends_on: depends_on.map(|story| ids(&story.depends_on)).unwrap_or_default(),
            ..Self::default()
        }
    }

    fn add_work(&mut self, state: &StoryState, log: &[Entry]) {
        let is_running = state.status() == StoryStatus::Running;
        // The checkout knows of a later retry or claim, and the run of work on its own branch.
        if is_running || state.status() == StoryStatus::Done {
            self.status = state.status().to_string();
            self.note = None;
            self.lease = None;
            self.can_retry = false;
            self.can_drop = false;
        }
        let newest_first = || log.iter().rev().filter(|it| it.story.as_ref() == Some(&state.id));
        let end = if is_running {
            Some(Timestamp::now())
        } else {
            newest_first().next().map(|it| it.time)
        };
        let activity = &state.activity;
        let time = end.zip(activity.started).map(|(end, start)| end.duration_since(start));
        let tiers = newest_first().find_map(|entry| match &entry.event {
            Event::Gate { tiers } => Some(tiers),
            _ => None,
        });
        let host = newest_first().find_map(|entry| match &entry.event {
            Event::Step { host, .. } => host.as_ref(),
            _ => None,
        });
        self.work = Some(json!({
            "host": host,
            "step": activity.step,
            "tool": if is_running { activity.tool.as_ref() } else { None },
            "duration": time.map(report::duration),
            "attempts": state.attempts,
            "tokens": state.spend().shown_tokens(),
            "cost": state.spend().shown_cost(),
            "tiers": tiers,
            "outcome": state.outcome,
        }));
    }
}
