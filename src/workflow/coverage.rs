//! PRDs together with their stories: `prd lint` and `prd list`.

use serde::Serialize;

use super::prd::{self, Clause, Prd};
use super::project::Project;
use super::story::{Board, NextStep, Status};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::error::Result;

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Survey {
    pub prds: Vec<Summary>,
    pub diagnostics: Vec<Diagnostic>,
    #[serde(skip)]
    pub next: NextStep,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Summary {
    pub id: String,
    pub title: String,
    pub path: String,
    /// Whether stories may be written and claimed for it. Gaps in coverage do not count.
    pub valid: bool,
    /// The value of `approved` in its frontmatter.
    pub approved: Option<String>,
    pub requirements: usize,
    pub uncovered: Vec<String>,
    pub criteria: usize,
    /// The criteria that no story has.
    pub untraced: Vec<String>,
    /// How many criteria have stories, all of them done.
    pub delivered: usize,
    /// Without the dropped ones.
    pub stories: usize,
    pub done: usize,
}

impl Survey {
    pub(crate) fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(prd::is_error)
    }
}

/// The named PRDs, or all of them, with what is wrong in them and in their stories.
pub(crate) fn survey(project: &Project, names: &[String]) -> Result<Survey> {
    let board = Board::read(project)?;
    let chosen: Vec<&Prd> = match names {
        [] => board.prds.0.iter().collect(),
        _ => names.iter().map(|name| board.prds.get(name)).collect::<Result<_>>()?,
    };
    let mut prds = Vec::new();
    let mut diagnostics = Vec::new();
    for prd in &chosen {
        let mut checked = (*prd).clone();
        checked.add_diagnostics(gaps(&board, prd)?);
        diagnostics.extend(checked.diagnostics);
        if !names.is_empty() {
            diagnostics.extend(board.problems_of(Some(&prd.id))?);
        }
        prds.push(summarize(&board, prd));
    }
    if names.is_empty() {
        diagnostics.extend(board.problems_of(None)?);
    }
    let next = if diagnostics.iter().any(prd::is_error) {
        NextStep::FixPrd { prd: None }
    } else if let Some(unplanned) = prds.iter().find(|prd| prd.stories == 0) {
        NextStep::AddStories { prd: unplanned.id.clone(), uncovered: Vec::new() }
    } else if let [only] = chosen[..] {
        board.next_step(Some(&only.id))?
    } else {
        board.next_step(None)?
    };
    Ok(Survey { prds, diagnostics, next })
}

/// The requirements and criteria that no story has, once there are stories.
fn gaps(board: &Board, prd: &Prd) -> Result<Vec<Diagnostic>> {
    let stories = board.stories_of(Some(&prd.id))?;
    let mut found = Vec::new();
    if stories.is_empty() {
        return Ok(found);
    }
    for requirement in board.uncovered(prd) {
        let message = format!("no story covers `{}`", requirement.label());
        let error = Diagnostic::error("uncovered-requirement", message);
        found.push(Diagnostic {
            span: requirement.span.clone(),
            ..error.hint(prd::add_story_hint(&prd.id))
        });
    }
    // Stories that never name a criterion of the PRD may have restated it in other words.
    let is_traced = stories.iter().any(|story| !story.prd_criteria.is_empty());
    for criterion in board.untraced(prd) {
        let message = format!("no story has the criterion `{}`", criterion.label());
        let hint = match &criterion.id {
            Some(id) if prd.requirement(id).is_none() => format!(
                "add a story with `skillfoundry story new {} TITLE --ac {id} --verify COMMAND`, or add `{id}` to `ac` in the story that has it",
                prd.id
            ),
            _ => "start it with an id such as `AC-1`, and add that to `ac` in a story".to_owned(),
        };
        found.push(Diagnostic {
            severity: if is_traced { Severity::Error } else { Severity::Warning },
            span: criterion.span.clone(),
            ..Diagnostic::error("untraced-criterion", message).hint(hint)
        });
    }
    Ok(found)
}

fn summarize(board: &Board, prd: &Prd) -> Summary {
    let is_delivered = |criterion: &&Clause| {
        let mut stories = board.planned(prd).filter(|story| story.has(criterion)).peekable();
        stories.peek().is_some() && stories.all(|story| board.status(story) == Status::Done)
    };
    Summary {
        id: prd.id.clone(),
        title: prd.title.clone(),
        path: prd.path.clone(),
        valid: prd.first_error().is_none(),
        approved: prd.approved.clone(),
        requirements: prd.requirements.len(),
        uncovered: board.uncovered(prd).map(Clause::label).collect(),
        criteria: prd.criteria.len(),
        untraced: board.untraced(prd).map(Clause::label).collect(),
        delivered: prd.criteria.iter().filter(is_delivered).count(),
        stories: board.planned(prd).count(),
        done: board.planned(prd).filter(|story| board.status(story) == Status::Done).count(),
    }
}
