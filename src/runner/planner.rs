//! Having a host write the stories of a PRD that has none.

use serde::Deserialize;
use serde_json::Value;

use super::ask::{Answer, Question};
use super::context::Run;
use super::host::Access;
use super::log::Step;
use super::plan::{Documents, Plan};
use super::prompt;
use super::tree::Tree;
use crate::base::error::{Error, Result};
use crate::workflow::coverage;
use crate::workflow::prd;
use crate::workflow::project::Project;
use crate::workflow::story::{self, Board, Complexity, NewStory, Story};

const MAX_STORIES: usize = 100;

/// The planner's result.
#[derive(Deserialize)]
struct Proposal {
    stories: Vec<ProposedStory>,
    #[serde(default)]
    questions: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ProposedStory {
    title: String,
    description: Option<String>,
    covers: Vec<String>,
    ac: Option<Vec<String>>,
    criteria: Vec<String>,
    files: Vec<String>,
    verify: Vec<String>,
    depends_on: Vec<String>,
    complexity: Option<Complexity>,
    keeps_behaviour: Option<bool>,
    changes_tests: Option<Vec<String>>,
}

impl Run<'_> {
    /// Writes the stories into `tree`, once a plan passes `prd lint`.
    pub(super) fn write_stories(&self, plan: &Plan, tree: &Tree) -> Result<Answer<Vec<Story>>> {
        let contract = self.contract("planner")?;
        let commands = plan.gate_commands();
        let question = Question {
            story: None,
            complexity: None,
            step: Step::Plan,
            folder: &tree.project.root,
            prompt: &prompt::plan(&contract.text, &plan.prd.path, &plan.prd.text, &commands),
            access: Access::Read,
        };
        let answer = self.ask_for_result(0, &question, &contract, |result| {
            // Tried on a copy, so that a refused plan uses up no story numbers.
            let copy = Documents::of_commit(&self.git, &self.settings.project, &tree.record.base)?;
            Ok(check(result, &copy.project, &plan.prd.id, &commands))
        })?;
        let proposal = match answer {
            Answer::Given(proposal) => proposal,
            Answer::Unusable(reason) => return Ok(Answer::Unusable(reason)),
            Answer::Stopped => return Ok(Answer::Stopped),
        };
        if proposal.stories.is_empty() {
            let questions = proposal.questions.join(" ");
            return Ok(Answer::Unusable(format!(
                "the planner needs the PRD to answer: {questions}"
            )));
        }
        for question in &proposal.questions {
            self.note(None, format!("the planner asks: {question}"))?;
        }
        for story in &proposal.stories {
            if let Some(tests) = story.changes_tests.as_ref().filter(|tests| !tests.is_empty()) {
                let tests = tests.join(", ");
                self.note(
                    None,
                    format!("the planner lets `{}` change the tests {tests}", story.title),
                )?;
            }
        }
        story::add(&tree.project, &plan.prd.id, &proposal.new_stories())?;
        Ok(Answer::Given(Board::read(&tree.project)?.planned(&plan.prd).cloned().collect()))
    }
}

impl Proposal {
    fn new_stories(&self) -> Vec<NewStory> {
        let new = |story: &ProposedStory| NewStory {
            title: story.title.clone(),
            description: story.description.clone(),
            prd_criteria: story.ac.clone().unwrap_or_default(),
            criteria: story.criteria.clone(),
            covers: story.covers.clone(),
            files: story.files.clone(),
            depends_on: story.depends_on.clone(),
            verify: story.verify.clone(),
            complexity: story.complexity,
            keeps_behaviour: story.keeps_behaviour.unwrap_or_default(),
            changes_tests: story.changes_tests.clone().unwrap_or_default(),
            ..NewStory::default()
        };
        self.stories.iter().map(new).collect()
    }
}

/// The proposal, or its problems. One that only asks questions is accepted as it is.
fn check(
    result: Value,
    copy: &Project,
    prd: &str,
    gate: &[String],
) -> Result<Proposal, Vec<String>> {
    let described = |error: Error| match error.hint {
        Some(hint) => vec![format!("{} ({hint})", error.message)],
        None => vec![error.message],
    };
    let proposal: Proposal = serde_json::from_value(result).map_err(|it| vec![it.to_string()])?;
    if proposal.stories.is_empty() && !proposal.questions.is_empty() {
        return Ok(proposal);
    }
    if !(1..=MAX_STORIES).contains(&proposal.stories.len()) {
        return Err(vec![format!("a plan has from 1 to {MAX_STORIES} stories")]);
    }
    story::add(copy, prd, &proposal.new_stories()).map_err(described)?;
    let survey = coverage::survey(copy, &[prd.to_owned()]).map_err(described)?;
    let errors = survey.diagnostics.into_iter().filter(prd::is_error);
    let mut problems: Vec<String> = errors.map(|error| error.message).collect();
    let board = Board::read(copy).map_err(described)?;
    let stories = board.stories_of(Some(prd)).map_err(described)?;
    let open = stories.into_iter().filter(|story| !story.status.is_finished());
    for command in open.flat_map(|story| story.terms.commands()) {
        if !is_like_the_gate(&command, gate) {
            problems
                .push(format!("`{command}` is not a simple command of one of the gate's programs"));
        }
    }
    if problems.is_empty() { Ok(proposal) } else { Err(problems) }
}

/// The user agreed to the gate's programs, and has not seen this command.
fn is_like_the_gate(command: &str, gate: &[String]) -> bool {
    let program = command.split_whitespace().next();
    let is_simple = !command.contains([';', '&', '|', '`', '$', '<', '>', '\n']);
    gate.iter()
        .any(|known| known == command || (is_simple && known.split_whitespace().next() == program))
}
