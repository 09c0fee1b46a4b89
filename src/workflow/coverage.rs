//! PRDs together with their stories: `prd lint` and `prd list`.

use serde::Serialize;

use super::prd::{self, Prd};
use super::project::Project;
use super::story::{Board, Status};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};

#[derive(Debug, Clone, Serialize)]
pub struct Survey {
    pub prds: Vec<Summary>,
    pub diagnostics: Vec<Diagnostic>,
    pub next: String,
}

#[derive(Debug, Clone, Serialize)]
pub struct Summary {
    pub id: String,
    pub title: String,
    pub path: String,
    /// Whether stories may be written and claimed for it. Gaps in coverage do not count.
    pub valid: bool,
    pub requirements: usize,
    pub uncovered: Vec<String>,
    /// Without the dropped ones.
    pub stories: usize,
    pub done: usize,
}

impl Survey {
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(prd::is_error)
    }
}

/// The named PRDs, or all of them, with what is wrong in them and in their stories.
pub fn survey(project: &Project, names: &[String]) -> Result<Survey> {
    let board = Board::read(project)?;
    let chosen: Vec<&Prd> = match names {
        [] => board.prds.0.iter().collect(),
        _ => names.iter().map(|name| board.prds.get(name)).collect::<Result<_, Error>>()?,
    };
    let (mut prds, mut diagnostics) = (Vec::new(), Vec::new());
    for prd in &chosen {
        let stories = board.of_prd(Some(&prd.id))?;
        let statuses: Vec<Status> = stories.iter().map(|story| board.status(story)).collect();
        let uncovered: Vec<_> = board.uncovered(prd).collect();
        let gap = |clause: &&prd::Clause| {
            let id = clause.id.as_deref().unwrap_or_default();
            let error =
                Diagnostic::error("uncovered-requirement", format!("no story covers `{id}`"));
            Diagnostic { span: clause.span.clone(), ..error.hint(prd::add_story_hint(&prd.id)) }
        };
        let mut checked = (*prd).clone();
        checked
            .add_diagnostics(uncovered.iter().filter(|_| !stories.is_empty()).map(gap).collect());
        diagnostics.extend(checked.diagnostics);
        if !names.is_empty() {
            diagnostics.extend(board.problems_of(Some(&prd.id))?);
        }
        prds.push(Summary {
            id: prd.id.clone(),
            title: prd.title.clone(),
            path: prd.path.clone(),
            valid: prd.first_error().is_none(),
            requirements: prd.requirements.len(),
            uncovered: uncovered.iter().filter_map(|clause| clause.id.clone()).collect(),
            stories: statuses.iter().filter(|status| **status != Status::Dropped).count(),
            done: statuses.iter().filter(|status| **status == Status::Done).count(),
        });
    }
    if names.is_empty() {
        diagnostics.extend(board.problems_of(None)?);
    }
    let next = match (&chosen[..], prds.iter().find(|prd| prd.stories == 0)) {
        _ if diagnostics.iter().any(prd::is_error) => {
            "fix the errors that `skillfoundry prd lint` shows, then run it again".to_owned()
        }
        (_, Some(unplanned)) => prd::add_story_hint(&unplanned.id),
        ([only], _) => board.next_step(Some(&only.id))?,
        _ => board.next_step(None)?,
    };
    Ok(Survey { prds, diagnostics, next })
}
