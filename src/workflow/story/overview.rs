//! Progress through the stories.

use std::fmt;

use serde::{Serialize, Serializer};

use super::board::{Board, Obstacle};
use super::file::{Status, Story};
use super::next_step::NextStep;
use super::terms::Check;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::Result;
use crate::workflow::project::Project;
use crate::workflow::{prd, store};

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub(crate) struct Overview {
    pub stories: Vec<Row>,
    pub diagnostics: Vec<Diagnostic>,
    /// Whether there are stories, and each is done or dropped.
    pub finished: bool,
    #[serde(skip)]
    pub next: NextStep,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub(crate) struct Row {
    pub id: String,
    pub title: String,
    pub prd: String,
    pub path: String,
    pub status: Status,
    /// Whether `claim` can give it now.
    pub ready: bool,
    pub depends_on: Vec<String>,
    pub note: Option<Note>,
}

/// Who holds a story, or why it waits.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Note {
    Leased {
        holder: Option<String>,
        until: String,
    },
    Waiting(Obstacle),
    LeaseEnded,
    /// The ledger has another status than the story's file.
    StatusDiffers,
    /// Its file was marked done by hand.
    Unverified,
    /// It is done, but nobody has ticked these criteria, which a person checks.
    AwaitsPerson(Vec<String>),
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Leased { holder: Some(holder), until } => write!(f, "by {holder} until {until}"),
            Self::Leased { holder: None, until } => write!(f, "until {until}"),
            Self::Waiting(obstacle) => obstacle.fmt(f),
            Self::LeaseEnded => f.write_str("its lease has ended"),
            Self::StatusDiffers => f.write_str("on another branch, or before an edit"),
            Self::Unverified => f.write_str("not verified by `story done`"),
            Self::AwaitsPerson(ids) => write!(f, "a person has yet to check {}", ids.join(", ")),
        }
    }
}

impl Serialize for Note {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The stories of one PRD, or of all. Writes nothing.
pub(crate) fn list(project: &Project, prd: Option<&str>) -> Result<Overview> {
    let board = Board::read(project)?;
    let stories = board.stories_of(prd)?;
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
pub(crate) fn verifications(project: &Project) -> Result<Vec<String>> {
    let board = Board::read(project)?;
    let mut commands = Vec::new();
    for story in board.stories.iter().filter(|story| !board.status(story).is_finished()) {
        let pinned = board.pinned(&story.id);
        commands.extend(pinned.as_ref().map_or(story, |it| &it.story).terms.commands());
    }
    Ok(commands)
}

impl Board<'_> {
    fn row(&self, story: &Story) -> Row {
        Row {
            id: story.id.clone(),
            title: story.title.clone(),
            prd: story.prd.clone(),
            path: story.path.clone(),
            status: self.status(story),
            ready: self.is_ready(story),
            depends_on: story.depends_on.clone(),
            note: self.note(story),
        }
    }

    pub(crate) fn note(&self, story: &Story) -> Option<Note> {
        if let Some(lease) = self.live_lease(story) {
            let until = store::to_the_second(lease.expires);
            return Some(Note::Leased { holder: lease.holder.clone(), until });
        }
        match self.status(story) {
            Status::Pending => match self.obstacle(story) {
                Some(obstacle) => Some(Note::Waiting(obstacle)),
                None => (story.status == Status::Claimed).then_some(Note::LeaseEnded),
            },
            status if status != story.status => Some(Note::StatusDiffers),
            Status::Done if !story.is_verified => Some(Note::Unverified),
            Status::Done => {
                let criteria = story.terms.criteria.iter();
                let open = criteria.filter(|it| it.check() == Check::Person && !it.is_ticked);
                let ids: Vec<String> = open.map(|criterion| criterion.id.clone()).collect();
                (!ids.is_empty()).then_some(Note::AwaitsPerson(ids))
            }
            _ => None,
        }
    }
}
