//! What moves the work on. The CLI and the server each put it in their own words.

use super::board::{Board, Obstacle};
use super::file::{Status, Story};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::Result;
use crate::workflow::prd::{self, Prd};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum NextStep {
    /// There is no PRD.
    WritePrd,
    /// `prd lint` reports errors, in this PRD or in several.
    FixPrd {
        prd: Option<String>,
    },
    /// A story's file has an error.
    FixStory(Box<Diagnostic>),
    /// `uncovered` is empty if the PRD has no story yet.
    AddStories {
        prd: String,
        uncovered: Vec<String>,
    },
    /// Stories were added, and they cover every requirement.
    AddStoriesOrClaim,
    /// `prd` is set if the caller asked about one PRD only.
    Claim {
        story: String,
        prd: Option<String>,
    },
    /// The caller holds the lease. `expires` is set right after the claim.
    Build {
        story: String,
        token: String,
        expires: Option<String>,
    },
    /// The caller's attempt to finish has failed.
    FixAndFinish {
        story: String,
        token: String,
        /// The same failure once more blocks the story.
        is_last_try: bool,
        /// The story's file was loosened since the claim, to no effect.
        has_ignored_edits: bool,
    },
    /// The caller has just given the story up.
    RetryLater {
        story: String,
    },
    /// The story failed earlier.
    Retry {
        story: String,
    },
    /// Another worker holds the lease.
    AwaitHolder {
        story: String,
    },
    /// The story is blocked, having failed too often in one way.
    AskPerson {
        story: String,
    },
    Wait {
        story: String,
        obstacle: Obstacle,
    },
    /// The story that was asked for by name cannot be claimed.
    Unavailable {
        story: String,
        status: Status,
        note: Option<String>,
        then: Box<Self>,
    },
    /// Every story is finished.
    JudgeBranch,
}

impl Board<'_> {
    /// The next step among the stories of one PRD, or of all.
    pub(crate) fn next_step(&self, prd: Option<&str>) -> Result<NextStep> {
        let stories = self.stories_of(prd)?;
        let first_with = |status| stories.iter().find(|story| self.status(story) == status);
        let chosen = prd.map(|prd| self.prds.get(prd)).transpose()?;
        Ok(if let Some(story) = stories.iter().find(|story| self.is_ready(story)) {
            NextStep::Claim { story: story.id.clone(), prd: chosen.map(|prd| prd.id.clone()) }
        } else if let Some(story) = first_with(Status::Failed) {
            NextStep::Retry { story: story.id.clone() }
        } else if let Some(story) = first_with(Status::Claimed) {
            NextStep::AwaitHolder { story: story.id.clone() }
        } else if let Some(story) = first_with(Status::Blocked) {
            NextStep::AskPerson { story: story.id.clone() }
        } else if let Some(problem) = self.problems_of(prd)?.into_iter().find(prd::is_error) {
            NextStep::FixStory(Box::new(problem))
        } else if let Some(story) = first_with(Status::Pending)
            && let Some(obstacle) = self.obstacle(story)
        {
            NextStep::Wait { story: story.id.clone(), obstacle }
        } else {
            self.step_without_open_stories(chosen, &stories)
        })
    }

    fn step_without_open_stories(&self, chosen: Option<&Prd>, stories: &[&Story]) -> NextStep {
        for prd in &self.prds.0 {
            let is_started = stories.is_empty() || stories.iter().any(|story| story.prd == prd.id);
            if !is_started || chosen.is_some_and(|chosen| chosen.id != prd.id) {
                continue;
            }
            if prd.first_error().is_some() {
                return NextStep::FixPrd { prd: Some(prd.id.clone()) };
            }
            let uncovered: Vec<_> = self.uncovered(prd).filter_map(|it| it.id.clone()).collect();
            if !uncovered.is_empty() {
                return NextStep::AddStories { prd: prd.id.clone(), uncovered };
            }
        }
        if stories.is_empty() { NextStep::WritePrd } else { NextStep::JudgeBranch }
    }
}
