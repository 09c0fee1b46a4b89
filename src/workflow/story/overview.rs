//! Progress through the stories, and what to do next.

use std::collections::HashSet;

use serde::Serialize;

use super::board::Board;
use super::file::{Status, Story};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::Result;
use crate::base::text;
use crate::workflow::prd::{self, Clause, Prd};
use crate::workflow::project::Project;
use crate::workflow::store;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Overview {
    pub stories: Vec<Row>,
    pub diagnostics: Vec<Diagnostic>,
    /// Whether there are stories, and each is done or dropped.
    pub finished: bool,
    pub next: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Row {
    pub id: String,
    pub title: String,
    pub prd: String,
    pub path: String,
    pub status: Status,
    /// Whether `claim` can give it now.
    pub ready: bool,
    pub depends_on: Vec<String>,
    /// Who holds it, or why it waits.
    pub note: Option<String>,
}

/// The stories of one PRD, or of all. Writes nothing.
pub fn list(project: &Project, prd: Option<&str>) -> Result<Overview> {
    let board = Board::read(project)?;
    let stories = board.of_prd(prd)?;
    let diagnostics = board.problems_of(prd)?;
    Ok(Overview {
        finished: !stories.is_empty()
            && !diagnostics.iter().any(prd::is_error)
            && stories.iter().all(|story| board.status(story).is_finished()),
        stories: stories.into_iter().map(|story| board.row(story)).collect(),
        next: board.next_step(prd)?,
        diagnostics,
    })
}

/// The verification commands of the stories that are still open.
pub fn verifications(project: &Project) -> Result<Vec<String>> {
    let board = Board::read(project)?;
    let open = board.stories.iter().filter(|story| !board.status(story).is_finished());
    let terms =
        |story: &Story| board.standard(&story.id).map_or(story.terms.clone(), |it| it.story.terms);
    Ok(open.flat_map(|story| terms(story).verify).collect())
}

impl Board<'_> {
    fn row(&self, story: &Story) -> Row {
        let status = self.status(story);
        Row {
            id: story.id.clone(),
            title: story.title.clone(),
            prd: story.prd.clone(),
            path: story.path.clone(),
            status,
            ready: self.is_ready(story),
            depends_on: story.depends_on.clone(),
            note: self.note(story),
        }
    }

    pub(super) fn note(&self, story: &Story) -> Option<String> {
        match (self.status(story), self.live_lease(story)) {
            (_, Some(lease)) => {
                let by =
                    lease.holder.as_ref().map(|holder| format!("by {holder} ")).unwrap_or_default();
                Some(format!("{by}until {}", store::to_the_second(lease.expires)))
            }
            (Status::Pending, _) => self.obstacle(story).or_else(|| {
                (story.status == Status::Claimed).then(|| "its lease has ended".to_owned())
            }),
            (status, _) if status != story.status => {
                Some("on another branch, or before an edit".into())
            }
            (Status::Done, _) if !story.is_verified => Some("not verified by `story done`".into()),
            _ => None,
        }
    }

    pub(crate) fn problems_of(&self, prd: Option<&str>) -> Result<Vec<Diagnostic>> {
        let id = prd.map(|prd| self.prds.get(prd).map(|prd| prd.id.as_str())).transpose()?;
        let is_wanted = |problem: &&Diagnostic| id.is_none() || super::prd_of(&problem.path) == id;
        Ok(self.problems.iter().filter(is_wanted).cloned().collect())
    }

    /// The requirements that no story covers, dropped ones aside.
    pub(crate) fn uncovered<'p>(&self, prd: &'p Prd) -> impl Iterator<Item = &'p Clause> {
        let counts = |story: &&Story| story.prd == prd.id && self.status(story) != Status::Dropped;
        let covered: HashSet<&String> =
            self.stories.iter().filter(counts).flat_map(|story| &story.covers).collect();
        prd.requirements
            .iter()
            .filter(move |it| it.id.as_ref().is_some_and(|id| !covered.contains(id)))
    }

    /// The command that moves the work on, with the reason.
    pub(crate) fn next_step(&self, prd: Option<&str>) -> Result<String> {
        let stories = self.of_prd(prd)?;
        let with = |status| stories.iter().find(|story| self.status(story) == status);
        let chosen = prd.map(|prd| self.prds.get(prd)).transpose()?;
        let is_wanted = |prd: &&Prd| chosen.is_none_or(|chosen| chosen.id == prd.id);
        let is_started =
            |prd: &&Prd| stories.is_empty() || stories.iter().any(|story| story.prd == prd.id);
        let mut prds = self.prds.0.iter().filter(is_wanted).filter(is_started);
        let gap =
            prds.find(|prd| prd.first_error().is_some() || self.uncovered(prd).next().is_some());

        Ok(if let Some(story) = stories.iter().find(|story| self.is_ready(story)) {
            let only = chosen.map(|prd| format!(" --prd {}", prd.id)).unwrap_or_default();
            format!("{} is ready: run `skillfoundry story claim{only}`", story.id)
        } else if let Some(Story { id, .. }) = with(Status::Failed) {
            format!("{id} has failed: read its log, then run `skillfoundry story retry {id}`")
        } else if let Some(Story { id, .. }) = with(Status::Claimed) {
            format!(
                "{id} is claimed: its holder runs `skillfoundry story done {id} --token TOKEN`; if the holder is gone, run `skillfoundry story claim {id} --take-over`"
            )
        } else if let Some(story) = with(Status::Blocked) {
            super::transitions::blocked_hint(&story.id)
        } else if let Some(problem) = self.problems_of(prd)?.into_iter().find(prd::is_error) {
            format!("fix {problem}, then run `skillfoundry prd lint`")
        } else if let Some(story) = with(Status::Pending) {
            let why = self.obstacle(story).unwrap_or_default();
            format!("{} waits ({why}): settle that, then run `skillfoundry story claim`", story.id)
        } else if let Some(prd) = gap {
            let ids: Vec<&str> = self.uncovered(prd).filter_map(|it| it.id.as_deref()).collect();
            match prd.first_error() {
                Some(_) => format!("fix what `skillfoundry prd lint {}` reports", prd.id),
                None => format!(
                    "no story covers {}; {}",
                    text::short_list(&ids, 8),
                    prd::add_story_hint(&prd.id)
                ),
            }
        } else if stories.is_empty() {
            "there is no PRD yet: run `skillfoundry prd new TITLE`".to_owned()
        } else {
            "every story is finished: judge the whole branch with `skillfoundry gate --since REF`"
                .to_owned()
        })
    }
}
