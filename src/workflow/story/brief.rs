//! All that an agent with no other context needs to build a story.

use serde::Serialize;

use super::board::Board;
use super::file::Story;
use super::terms::{Criterion, Proof};
use crate::base::error::Result;
use crate::base::text;
use crate::model::frontmatter;
use crate::workflow::map::CodeMap;
use crate::workflow::memory::{self, Bank, Query};
use crate::workflow::prd::{self, Prd};
use crate::workflow::project::Project;

const MAP_TOKENS: usize = 600;

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Brief {
    pub id: String,
    pub title: String,
    pub path: String,
    pub prd: String,
    pub prd_path: String,
    pub problem: String,
    /// The requirements that it covers, then the PRD's criteria for them that no story has.
    pub requirements: Vec<String>,
    /// The PRD's constraints and non-functional requirements, which hold for every story.
    pub constraints: String,
    pub out_of_scope: String,
    pub criteria: Vec<Criterion>,
    pub files: Vec<String>,
    pub verify: Vec<String>,
    pub proof: Proof,
    pub keeps_behaviour: bool,
    pub changes_tests: Vec<String>,
    /// The stories that it builds on, each with its title.
    pub depends_on: Vec<String>,
    /// The file after its frontmatter, with the log of earlier attempts.
    pub body: String,
    /// What the project remembers that may bear on it.
    pub memories: Vec<String>,
    /// A short map of the code, with the story's files first. Empty if there is no code.
    pub map: String,
}

impl Board<'_> {
    pub(crate) fn brief(&self, story: &Story) -> Result<Brief> {
        let prd = self.prds.get(&story.prd)?;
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
            requirements: self.requirements(story, prd),
            constraints: prd.section(prd::CONSTRAINTS),
            out_of_scope: prd.section(prd::OUT_OF_SCOPE),
            criteria: story.terms.criteria.clone(),
            files: story.terms.files.clone(),
            verify: story.terms.verify.clone(),
            proof: story.terms.proof,
            keeps_behaviour: story.terms.keeps_behaviour,
            changes_tests: story.terms.changes_tests.clone(),
            depends_on: needed.map(|story| format!("{}: {}", story.id, story.title)).collect(),
            body: text::to_lf(body).trim().to_owned(),
            memories: Vec::new(),
            map: String::new(),
        })
    }

    /// The PRD's criteria come without their ids, so that only the story's ids reach a test's name.
    fn requirements(&self, story: &Story, prd: &Prd) -> Vec<String> {
        let mut lines = Vec::new();
        for id in &story.covers {
            if let Some(requirement) = prd.requirement(id) {
                lines.push(format!("{id}: {}", requirement.text));
            }
        }
        for criterion in self.untraced(prd) {
            if prd.requirements_cited_by(criterion).any(|id| story.covers.iter().any(|it| it == id))
            {
                lines.push(format!("The PRD also expects: {}", criterion.statement()));
            }
        }
        lines
    }
}

impl Brief {
    /// Adds the map and recalled memories. A failure to read them is no reason to withhold a story.
    ///
    /// `map` is the project's, if the caller has it already.
    pub(crate) fn add_context(&mut self, project: &Project, map: Option<CodeMap>) {
        if let Some(map) = map.or_else(|| CodeMap::read(project).ok())
            && !map.files.is_empty()
        {
            self.map = map.overview(MAP_TOKENS, &self.files).to_string();
        }
        let words = format!("{} {}", self.title, self.files.join(" "));
        let query = Query { words, kind: None, limit: 3 };
        if let Ok(found) =
            Bank::for_project(project).and_then(|bank| memory::recall(&[bank], &query))
        {
            let current = found.memories.iter().filter(|memory| memory.corrected_by.is_none());
            self.memories = current.map(|it| format!("{}: {}", it.id, it.content)).collect();
        }
    }
}
