//! A run as its log describes it. The live view, the report and `forge status` all show this.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};

use super::event::{Entry, Event, Outcome, PlannedStory, Requirement, Step, Stop, StoryStatus};
use crate::runner::spend::Spend;

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct RunState {
    /// Ids sort by the time that their runs started.
    pub id: String,
    pub log: PathBuf,
    pub prd: Option<String>,
    pub title: String,
    pub branch: Option<String>,
    pub hosts: Vec<String>,
    pub started: Timestamp,
    /// The time of the last entry.
    pub updated: Timestamp,
    pub has_ended: bool,
    pub stop: Option<Stop>,
    pub requirements: Vec<Requirement>,
    pub stories: Vec<StoryState>,
    /// The work that belongs to no story: the check of the base, and planning.
    pub overhead: Activity,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct StoryState {
    pub id: String,
    pub title: String,
    pub covers: Vec<String>,
    pub attempts: u32,
    pub outcome: Outcome,
    pub activity: Activity,
    /// What earlier runs spent on it.
    pub earlier_spend: Spend,
}

/// What one worker is doing, and what it has spent in this run.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Activity {
    pub step: Option<Step>,
    pub host: Option<String>,
    pub tool: Option<String>,
    pub started: Option<Timestamp>,
    ended_sessions: Spend,
    /// `None` between sessions.
    running_session: Option<Spend>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum RunStatus {
    Running,
    /// Every story has landed.
    Done,
    /// Every story that could be tried was, and some did not land.
    Failed,
    /// It ended early, as [`RunState::stop`] says.
    Stopped,
}

impl Activity {
    pub(crate) fn spend(&self) -> Spend {
        [self.ended_sessions, self.running_session.unwrap_or_default()].into_iter().sum()
    }

    fn apply(&mut self, entry: &Entry) {
        match &entry.event {
            Event::Step { step, host } => {
                self.step = Some(*step);
                self.host.clone_from(host);
                self.tool = None;
                self.started.get_or_insert(entry.time);
                self.running_session = host.is_some().then_some(Spend::UNKNOWN);
            }
            Event::Tool { tool } => self.tool = Some(tool.clone()),
            Event::Spending { spend } => self.running_session = Some(*spend),
            Event::Session { spend, .. } => {
                self.ended_sessions += *spend;
                self.running_session = None;
            }
            Event::Planned { .. } | Event::StoryEnded(_) | Event::Ended { .. } => self.step = None,
            _ => {}
        }
    }
}

impl StoryState {
    fn new(planned: &PlannedStory) -> Self {
        Self {
            id: planned.id.clone(),
            title: planned.title.clone(),
            covers: planned.covers.clone(),
            attempts: planned.attempts,
            outcome: planned.outcome.clone(),
            activity: Activity::default(),
            earlier_spend: planned.spend,
        }
    }

    pub(crate) fn status(&self) -> StoryStatus {
        self.outcome.status
    }

    /// In this run and earlier ones.
    pub(crate) fn spend(&self) -> Spend {
        [self.earlier_spend, self.activity.spend()].into_iter().sum()
    }

    fn apply(&mut self, entry: &Entry) {
        self.activity.apply(entry);
        match &entry.event {
            Event::Step { .. } => self.outcome.status = StoryStatus::Running,
            Event::Attempt { .. } => self.attempts += 1,
            Event::StoryEnded(outcome) => self.outcome = outcome.clone(),
            _ => {}
        }
    }
}

impl RunState {
    pub(crate) fn apply(&mut self, entry: &Entry) {
        self.updated = entry.time;
        match self.stories.iter_mut().find(|story| Some(&story.id) == entry.story.as_ref()) {
            Some(story) => story.apply(entry),
            None => self.overhead.apply(entry),
        }
        match &entry.event {
            Event::Started { prd, title, branch, hosts, .. } => {
                self.started = entry.time;
                self.prd.clone_from(prd);
                self.title.clone_from(title);
                self.branch.clone_from(branch);
                self.hosts.clone_from(hosts);
            }
            Event::Planned { requirements, stories } => {
                self.requirements.clone_from(requirements);
                self.stories = stories.iter().map(StoryState::new).collect();
            }
            Event::Note { message } => {
                let story = entry.story.as_ref().map(|id| format!("{id}: ")).unwrap_or_default();
                let note = story + message;
                if !self.notes.contains(&note) {
                    self.notes.push(note);
                }
            }
            Event::Ended { stop } => self.end(stop.clone()),
            _ => {}
        }
    }

    pub(super) fn end(&mut self, stop: Option<Stop>) {
        self.has_ended = true;
        self.stop = stop;
        for story in self.stories.iter_mut().filter(|it| it.status() == StoryStatus::Running) {
            story.outcome.status = StoryStatus::Pending;
            story.activity.step = None;
        }
    }

    pub(crate) fn status(&self) -> RunStatus {
        if !self.has_ended {
            RunStatus::Running
        } else if self.stop.is_some() {
            RunStatus::Stopped
        } else if self.landed() == self.stories.len() {
            RunStatus::Done
        } else {
            RunStatus::Failed
        }
    }

    pub(crate) fn landed(&self) -> usize {
        self.stories.iter().filter(|story| story.status() == StoryStatus::Done).count()
    }

    /// What this run has spent.
    pub(crate) fn spend(&self) -> Spend {
        let stories = self.stories.iter().map(|story| story.activity.spend());
        stories.chain([self.overhead.spend()]).sum()
    }

    /// The run as `--json` prints it. Unknown tokens and costs are `null`.
    pub(crate) fn to_json(&self) -> Value {
        let story = |story: &StoryState| {
            let outcome = &story.outcome;
            json!({
                "id": story.id,
                "title": story.title,
                "status": outcome.status,
                "attempts": story.attempts,
                "tokens": story.spend().tokens(),
                "cost": story.spend().cost(),
                "step": story.activity.step,
                "covers": story.covers,
                "reason": outcome.reason,
                "commit": outcome.commit,
                "work_tree": outcome.work_tree,
                "work_branch": outcome.work_branch,
                "evidence": outcome.evidence,
                "findings": outcome.findings,
            })
        };
        json!({
            "run": self.id,
            "prd": self.prd,
            "branch": self.branch,
            "status": self.status(),
            "stop": self.stop,
            "hosts": self.hosts,
            "started": self.started,
            "seconds": self.updated.duration_since(self.started).as_secs_f64(),
            "tokens": self.spend().tokens(),
            "cost": self.spend().cost(),
            "stories": self.stories.iter().map(story).collect::<Vec<_>>(),
            "notes": self.notes,
            "log": self.log.to_string_lossy(),
        })
    }
}
