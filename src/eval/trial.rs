//! One run of one case in one host.

use std::ops::ControlFlow;
use std::sync::atomic::AtomicBool;

use super::project::{FreshProject, Installed};
use super::suite::Task;
use super::{commands, judge};
use crate::base::content::Tree;
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;
use crate::base::text;
use crate::model::evals::TriggerCase;
use crate::model::name::Name;
use crate::runner::budget::Budget;
use crate::runner::host::{Access, Failure, FailureKind, Host, Request, Session};
use crate::runner::keys::Keys;

#[derive(Clone, Copy)]
pub(super) enum Case<'a> {
    Trigger(&'a TriggerCase),
    Task(&'a Task),
    /// The same task without the skill.
    Baseline(&'a Task),
}

#[derive(Debug, Clone)]
pub(super) enum Outcome {
    /// The run shows what the model does.
    Finished {
        /// The skills that it loaded, in order.
        loaded: Vec<String>,
        /// The checks of a task that it failed.
        failures: Vec<String>,
    },
    /// The run says nothing about the skill.
    Error { kind: Option<FailureKind>, message: String },
}

/// All that the runs in one host share.
pub(super) struct Bench<'a> {
    pub host: &'a Host,
    pub installed: Installed,
    pub budget: &'a Budget,
    pub keys: &'a Keys,
    /// What the model may run in a task, besides the case's own commands.
    pub allowed: &'a [String],
    pub cancel: &'a AtomicBool,
}

impl From<Failure> for Outcome {
    fn from(failure: Failure) -> Self {
        Self::Error { kind: Some(failure.kind), message: failure.message }
    }
}

impl Bench<'_> {
    pub(super) fn run(&self, skill: &Name, case: Case) -> Outcome {
        let outcome = match case {
            Case::Trigger(case) => self.trigger(skill, case),
            Case::Task(task) => self.task(task, None),
            Case::Baseline(task) => self.task(task, Some(skill)),
        };
        outcome.unwrap_or_else(|error| Outcome::Error { kind: None, message: error.message })
    }

    fn trigger(&self, skill: &Name, case: &TriggerCase) -> Result<Outcome> {
        if invokes_by_name(&case.query, skill) {
            return Err(Error::new(
                "a host shows no load for a request that calls the skill with `/` or `$`",
            ));
        }
        let project = FreshProject::create(self.installed.files(None))?;
        let session = self.session(&project, &case.query, Access::Read)?;
        let has_loaded = session.skills.iter().any(|name| name == skill.as_str());
        if !has_loaded && session.refused_skills.iter().any(|name| name == skill.as_str()) {
            return Err(Error::new(
                "the model asked for the skill, and the host refused to load it",
            ));
        }
        Ok(match session.failure {
            // A load stands whatever happens next. Without one, only a whole turn shows a miss.
            Some(failure) if !has_loaded => failure.into(),
            _ => Outcome::Finished { loaded: session.skills, failures: Vec::new() },
        })
    }

    fn task(&self, task: &Task, without: Option<&Name>) -> Result<Outcome> {
        let mut files = self.installed.files(without);
        files.extend(task.inputs.clone());
        let project = FreshProject::create(files)?;
        let allowed = [self.allowed, &task.case.commands].concat();
        let session = self.session(&project, &prompt(task), Access::Edit(&allowed))?;
        if let Some(failure) = session.failure {
            return Ok(failure.into());
        }
        if without.is_some_and(|skill| session.skills.iter().any(|name| name == skill.as_str())) {
            return Err(Error::new(
                "the baseline asked for the skill, which the host may have from your home folder",
            ));
        }
        // The commands may write files too, which are not the model's.
        let question = judge::prompt(&task.case, &session.reply, &project.changes());
        let mut failures = commands::failures(
            &task.case.commands,
            &project,
            &session.reply,
            self.keys,
            self.cancel,
        )?;
        if failures.is_empty() && !task.case.claims.is_empty() {
            let empty = FreshProject::create(Tree::new())?;
            let judgement = self.session(&empty, &self.keys.redact(&question), Access::Read)?;
            if let Some(failure) = judgement.failure {
                return Ok(failure.into());
            }
            failures = judge::failures(&task.case, &self.keys.redact(&judgement.reply))?;
        }
        Ok(Outcome::Finished { loaded: session.skills, failures })
    }

    fn session(&self, project: &FreshProject, prompt: &str, access: Access) -> Result<Session> {
        let request = Request { folder: &project.root, prompt, model: None, access };
        self.host.run(&request, self.budget, self.cancel, &mut |_| ControlFlow::Continue(()))
    }
}

fn prompt(task: &Task) -> String {
    let inputs: Vec<_> = task.inputs.keys().map(RelPath::as_str).collect();
    if inputs.is_empty() {
        return task.case.prompt.clone();
    }
    format!("{}\n\nThe input files are {}.", task.case.prompt, text::short_list(&inputs, 20))
}

fn invokes_by_name(query: &str, skill: &Name) -> bool {
    let is_call = |word: &str, mark: char| word.strip_prefix(mark) == Some(skill.as_str());
    let mut words = query.split_whitespace().peekable();
    words.peek().is_some_and(|first| is_call(first, '/')) || words.any(|word| is_call(word, '$'))
}
