//! A story as the gate judges it. Editing its file after the claim cannot lower its terms.

use std::collections::BTreeMap;

use super::board::Board;
use super::file::{NO_COMMIT, Status, Story};
use super::ledger::Start;
use crate::base::error::Result;
use crate::manifest::gate::GateConfig;
use crate::workflow::change::repo::Repo;
use crate::workflow::project::{Project, STORIES};

#[derive(Debug, Clone)]
pub(crate) struct PinnedStory {
    /// With the terms that it had when it was claimed, as well as its present ones.
    pub story: Story,
    /// Each way in which its file was loosened since the claim, as "drops …".
    pub loosened: Vec<String>,
    /// The same between its earlier claims and this one. These edits are in force.
    pub loosened_by_retry: Vec<String>,
    /// The gate's settings when it was claimed.
    pub gate: Option<GateConfig>,
    /// `None` if no work is under way.
    pub start: Option<Start>,
    /// The other stories that this work tree has claimed, or that are no longer in the queue.
    /// Their files may be in the same change.
    pub neighbours: Vec<(Status, Story)>,
}

impl Board<'_> {
    pub(crate) fn pinned(&self, reference: &str) -> Result<PinnedStory> {
        let mut pinned = PinnedStory {
            story: self.get(reference)?.clone(),
            loosened: Vec::new(),
            loosened_by_retry: Vec::new(),
            gate: None,
            start: None,
            neighbours: Vec::new(),
        };
        let story = &mut pinned.story;
        let record = self.record(story);
        if !self.status(story).is_finished() {
            self.require_sound(story)?;
            pinned.start = record.and_then(|it| it.start.clone()).or_else(|| written_start(story));
        }
        if let Some(record) = record
            && record.status == Status::Claimed
            && let Some(at_claim) = &record.pinned
        {
            pinned.loosened = story.terms.loosened_since(&at_claim.terms);
            pinned.loosened_by_retry.clone_from(&at_claim.loosened);
            pinned.gate = Some(at_claim.gate.clone());
            story.terms.hold_to(&at_claim.terms);
        }
        for other in self.stories.iter().filter(|other| other.number != story.number) {
            let status = self.status(other);
            let is_here = self.record(other).is_some_and(|it| it.checkout == self.project.root);
            // Another work tree's claim excuses no edit in this one.
            if status != Status::Pending && (status != Status::Claimed || is_here) {
                pinned.neighbours.push((status, other.clone()));
            }
        }
        Ok(pinned)
    }
}

/// The id of a story that this work tree has claimed and worked on, with edits or with commits.
pub(crate) fn awaiting_done(project: &Project, has_edits: bool) -> Result<Option<String>> {
    if !project.root.join(STORIES).is_dir() {
        return Ok(None);
    }
    let board = Board::read(project)?;
    for story in board.stories.iter().filter(|story| board.live_lease(story).is_some()) {
        // `forge` finishes its own stories, after the host has stopped.
        let record = board.record(story).filter(|it| it.run_branch.is_none());
        let Some(record) = record.filter(|it| it.checkout == project.root) else {
            continue;
        };
        let at_claim =
            record.start.as_ref().and_then(|start| start.head.clone().or(start.base.clone()));
        if has_edits || Repo::find(project)?.is_some_and(|repo| repo.head != at_claim) {
            return Ok(Some(story.id.clone()));
        }
    }
    Ok(None)
}

/// Where work began according to the story's file, for a clone whose ledger does not know.
fn written_start(story: &Story) -> Option<Start> {
    let base = story.base.as_ref()?;
    let base = (base != NO_COMMIT).then(|| base.clone());
    Some(Start { base, head: None, changed: BTreeMap::new() })
}
