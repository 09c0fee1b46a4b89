//! `forge --idea`: having a host draft a PRD, which then waits for a person's approval.

use serde::Deserialize;
use serde_json::Value;

use super::ask::{Answer, Contract, Question};
use super::context::{Caller, Run};
use super::git::Git;
use super::host::Access;
use super::log::{RunState, Step, Stop};
use super::prompt;
use super::settings::Settings;
use super::tree::Tree;
use crate::base::error::Result;
use crate::base::text;
use crate::sys::random::random_id;
use crate::workflow::prd::{self, Created, NewPrd};
use crate::workflow::project::Project;

const CONTRACT: &str = "---
name: prd-writer
description: Drafts a PRD from an idea.
output:
  title: string
  problem: string
  requirements: [string]
  criteria: [string]
  out_of_scope: [string]
  questions: [string]
---

Read enough of this project to know what exists. Then write the smallest PRD that delivers the idea.

- `title` is two to four words.
- `problem` says who has the problem, and what it costs them today.
- Each of `requirements` is one thing that the product must do. They are numbered FR-1 onwards.
- Each of `criteria` starts with its requirements, as in `FR-1: an empty text gives 0`, and has an
  input and a result that a test can observe. Cover every requirement, and bad input too.
- `out_of_scope` has at least one thing that is left out on purpose.
- Put each guess that the reader must confirm under `questions`.
";

#[derive(Deserialize)]
struct Draft {
    title: String,
    problem: String,
    requirements: Vec<String>,
    criteria: Vec<String>,
    out_of_scope: Vec<String>,
    questions: Vec<String>,
}

/// Writes the PRD, unapproved, into the user's checkout. The host only sees a copy of `HEAD`.
pub(crate) fn draft(
    settings: &Settings,
    idea: &str,
    caller: Caller,
) -> Result<(Option<Created>, RunState)> {
    let git = Git::new(settings, None);
    let run = Run::start(settings, git, caller, &text::cut(&text::one_line(idea), 80), None)?;
    let (created, state) = run.supervise(|| {
        let top = settings.trees.join(format!("idea.{}", random_id(8)));
        let tree = Tree::create(&run.git, &settings.project.env, &top, &settings.head)?;
        let created = ask(&run, &tree, idea);
        tree.remove()?;
        created
    })?;
    Ok((created.flatten(), state))
}

fn ask(run: &Run, tree: &Tree, idea: &str) -> Result<Option<Created>> {
    let contract = Contract { name: "PRD writer".to_owned(), text: CONTRACT.to_owned() };
    let question = Question {
        story: None,
        complexity: None,
        step: Step::Draft,
        folder: &tree.project.root,
        prompt: &prompt::draft(CONTRACT, idea),
        access: Access::Read,
    };
    match run.ask_for_result(0, &question, &contract, |it| Ok(write(&run.settings.project, it)))? {
        Answer::Given((created, questions)) => {
            for question in questions {
                run.note(None, format!("to confirm: {question}"))?;
            }
            return Ok(Some(created));
        }
        Answer::Unusable(reason) => run.halt(Stop::NoPlan(reason)),
        Answer::Stopped => {}
    }
    Ok(None)
}

/// Returns the PRD and the writer's questions, or what `prd lint` would report.
fn write(project: &Project, result: Value) -> Result<(Created, Vec<String>), Vec<String>> {
    let draft: Draft = serde_json::from_value(result).map_err(|error| vec![error.to_string()])?;
    let new = NewPrd {
        title: draft.title,
        problem: Some(draft.problem),
        requirements: draft.requirements,
        criteria: draft.criteria,
        out_of_scope: draft.out_of_scope,
        must_be_valid: true,
        ..NewPrd::default()
    };
    let created = prd::create(project, &new).map_err(|error| vec![error.message])?;
    if !created.written {
        return Err(created.diagnostics.into_iter().map(|found| found.message).collect());
    }
    Ok((created, draft.questions))
}
