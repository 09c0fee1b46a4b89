//! All that an agent with no other context needs to build a story.

use serde::Serialize;

use super::board::Board;
use super::file::{Criterion, Story};
use crate::base::error::Result;
use crate::base::text;
use crate::model::frontmatter;
use crate::workflow::memory::{self, Bank, Query};
use crate::workflow::prd::{self, Clause};

#[derive(Debug, Clone, Serialize)]
pub struct Brief {
    pub id: String,
    pub title: String,
    pub path: String,
    pub prd: String,
    pub prd_path: String,
    pub problem: String,
    /// The requirements that it covers, then the PRD's criteria for them.
    pub requirements: Vec<String>,
    pub out_of_scope: String,
    pub criteria: Vec<Criterion>,
    pub files: Vec<String>,
    pub verify: Vec<String>,
    /// The stories that it builds on, each with its title.
    pub depends_on: Vec<String>,
    /// The file after its frontmatter, with the log of earlier attempts.
    pub body: String,
    /// What the project remembers that may bear on it.
    pub memories: Vec<String>,
}

impl Board<'_> {
    pub(super) fn brief(&self, story: &Story) -> Result<Brief> {
        let prd = self.prds.get(&story.prd)?;
        let is_covered = |clause: &&Clause| {
            prd::ids_in(&prd.text[clause.span.clone()])
                .any(|(_, id)| story.covers.iter().any(|it| it == id))
        };
        let line = |clause: &Clause| match &clause.id {
            Some(id) if clause.text.starts_with('(') => format!("{id} {}", clause.text),
            Some(id) => format!("{id}: {}", clause.text),
            None => clause.text.clone(),
        };
        let requirements = story.covers.iter().filter_map(|id| prd.requirement(id));
        let needed = story.depends_on.iter().filter_map(|id| self.get(id).ok());
        let body =
            frontmatter::locate(&story.text).map_or("", |layout| &story.text[layout.close.end..]);
        Ok(Brief {
            id: story.id.clone(),
            title: story.title.clone(),
            path: story.path.clone(),
            prd: prd.id.clone(),
            prd_path: prd.path.clone(),
            problem: prd.section(prd::PROBLEM),
            requirements: requirements
                .chain(prd.criteria.iter().filter(is_covered))
                .map(line)
                .collect(),
            out_of_scope: prd.section(prd::OUT_OF_SCOPE),
            criteria: story.terms.criteria.clone(),
            files: story.terms.files.clone(),
            verify: story.terms.verify.clone(),
            depends_on: needed.map(|story| format!("{}: {}", story.id, story.title)).collect(),
            body: text::to_lf(body).trim().to_owned(),
            memories: Vec::new(),
        })
    }
}

impl Brief {
    /// A memory that cannot be read is no reason to withhold a story.
    #[must_use]
    pub(super) fn with_memories(mut self, project: &crate::workflow::project::Project) -> Self {
        let words = format!("{} {}", self.title, self.files.join(" "));
        let query = Query { words, kind: None, limit: 3 };
        let found = Bank::of_project(project).and_then(|bank| memory::recall(&[bank], &query));
        let current = found
            .into_iter()
            .flat_map(|found| found.memories)
            .filter(|it| it.corrected_by.is_none());
        self.memories =
            current.map(|memory| format!("{}: {}", memory.id, memory.content)).collect();
        self
    }
}
