//! The lines of a run's log.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::manifest::gate::Tier;
use crate::runner::budget::Cap;
use crate::runner::host::Failure;
use crate::runner::spend::Spend;
use crate::workflow::gate::{TierReport, TierStatus};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub time: Timestamp,
    /// `None` for what concerns the whole run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub story: Option<String>,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub(crate) enum Event {
    Started {
        /// `None`, like `branch`, for a run that only drafts a PRD.
        prd: Option<String>,
        title: String,
        branch: Option<String>,
        hosts: Vec<String>,
        caps: Vec<Cap>,
    },
    Planned {
        requirements: Vec<Requirement>,
        stories: Vec<PlannedStory>,
    },
    Step {
        step: Step,
        host: Option<String>,
    },
    Tool {
        tool: String,
    },
    /// All that the running session has spent so far.
    Spending {
        spend: Spend,
    },
    /// A session has ended.
    Session {
        host: String,
        model: Option<String>,
        skills: Vec<String>,
        spend: Spend,
        seconds: f64,
        reply: String,
        failure: Option<Failure>,
    },
    /// A host has had its turn at a story, and the result is committed.
    Attempt {
        commit: Option<String>,
    },
    /// The project's own commands have run.
    Commands {
        count: usize,
        seconds: f64,
    },
    /// The gate has judged some work.
    Gate {
        tiers: Vec<TierResult>,
    },
    /// The work cannot land as it is.
    Setback {
        reason: String,
        details: String,
    },
    /// No worker starts a session of this host for a while.
    Paused {
        host: String,
        seconds: f64,
        reason: String,
    },
    /// Something that a person should know.
    Note {
        message: String,
    },
    StoryEnded(Outcome),
    Ended {
        stop: Option<Stop>,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TierResult {
    pub tier: Tier,
    pub name: String,
    pub status: TierStatus,
    pub summary: String,
}

impl From<&TierReport> for TierResult {
    fn from(report: &TierReport) -> Self {
        Self {
            tier: report.tier,
            name: report.name.to_owned(),
            status: report.status,
            summary: report.summary.clone(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Requirement {
    pub id: String,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct PlannedStory {
    pub id: String,
    pub title: String,
    pub covers: Vec<String>,
    #[serde(default)]
    pub depends_on: Vec<String>,
    /// This and `spend` are the sums of earlier runs.
    pub attempts: u32,
    pub spend: Spend,
    pub outcome: Outcome,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Step {
    Prepare,
    Draft,
    Plan,
    Build,
    Gate,
    Review,
    SecurityReview,
    Merge,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum StoryStatus {
    /// Not started, or interrupted.
    #[default]
    Pending,
    Running,
    /// It has landed on the run's branch.
    Done,
    Failed,
    /// It waits for another story, or for a person.
    Blocked,
}

/// How a story ended.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Outcome {
    pub status: StoryStatus,
    /// Why it is not done.
    pub reason: Option<String>,
    /// Its commit on the run's branch.
    pub commit: Option<String>,
    /// The work tree that was kept, and the branch of its attempts.
    pub work_tree: Option<PathBuf>,
    pub work_branch: Option<String>,
    /// What the gate and the reviews showed.
    pub evidence: Vec<String>,
    /// Warnings and minor findings, which did not keep it from landing.
    pub findings: Vec<String>,
}

/// Why a run ended before it had tried every story.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "detail", rename_all = "kebab-case")]
pub(crate) enum Stop {
    /// By Ctrl-C, a signal or `forge stop`.
    Interrupted,
    /// The process ended without a word. Never written, only inferred.
    Killed,
    Cap(Cap),
    /// No host is left to ask.
    NoHost(String),
    /// Several stories failed in this same way.
    Breaker(String),
    /// The host wrote no usable plan or PRD.
    NoPlan(String),
    Error(String),
}

impl std::fmt::Display for Stop {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Interrupted => f.write_str("it was interrupted"),
            Self::Killed => f.write_str("it was killed"),
            Self::Cap(cap) => f.write_str(&cap.reason()),
            Self::Breaker(reason) => write!(f, "several stories failed in the same way: {reason}"),
            Self::NoHost(reason) | Self::NoPlan(reason) | Self::Error(reason) => {
                f.write_str(reason)
            }
        }
    }
}
