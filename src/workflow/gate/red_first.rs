//! T0, second half: a story's tests must fail without its code. One that passes there proves nothing.

use super::criteria::{self, Criteria, Evidence, Proven};
use super::input::{self, GateInput};
use super::reviews::Reviews;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::error::Result;
use crate::manifest::gate::Tier;
use crate::sys::background::Background;
use crate::workflow::change::paths::Paths;
use crate::workflow::change::scratch::{Scratch, Staged};
use crate::workflow::command::{Outcome, Ran, Runner};
use crate::workflow::story::PinnedStory;

pub(crate) struct RedFirst<'a> {
    input: &'a GateInput<'a>,
    pinned: &'a PinnedStory,
    copy: Option<Background<Result<Staged>>>,
}

impl<'a> RedFirst<'a> {
    /// `None` if the check does not apply. Its copy is begun now, to be written while the other
    /// commands run.
    pub(crate) fn start(input: &'a GateInput) -> Option<Self> {
        let pinned = input.open_story()?;
        let applies = input.tiers.contains(&Tier::T0)
            && !pinned.story.terms.keeps_behaviour
            && input.lost_base.is_none();
        applies.then(|| Self { input, pinned, copy: Staged::start(&input.change) })
    }

    /// Runs what proved each criterion in a copy without the story's code, and takes back each
    /// proof that holds there too.
    pub(crate) fn check(
        mut self,
        reviews: &Reviews,
        criteria: &mut Criteria,
        runner: &mut Runner,
    ) -> Result<()> {
        let copy = self.without_code(reviews)?;
        let Self { input, pinned, .. } = self;
        let place = input::workplace(&copy, "-without-code");
        let has_work =
            input.change.files.iter().any(|file| file.is_code && !input.predates_claim(file));
        for proven in std::mem::take(&mut criteria.proven) {
            let commands = match &proven.by {
                Evidence::Tests(command, _) => std::slice::from_ref(command),
                Evidence::Commands(commands) | Evidence::Verification(commands) => commands,
            };
            match objection(&proven, &runner.run_all(commands, &place)?, has_work) {
                Some(found) => {
                    criteria.findings.push(criteria::finding(
                        &pinned.story,
                        &proven.criterion,
                        found,
                    ));
                }
                None => criteria.proven.push(proven),
            }
        }
        Ok(())
    }

    /// The project as it was before the story, with the tests as they are now.
    fn without_code(&mut self, reviews: &Reviews) -> Result<Scratch> {
        let Self { input, pinned, .. } = *self;
        let change = &input.change;
        let own = Paths::anchored(&pinned.story.terms.files);
        let follows_other_story = !input.finished.is_empty();
        let mut wanted = change.content.clone();
        let mut spliced = Vec::new();
        for file in reviews.files.iter().filter(|file| !file.is_test_file()) {
            // An uncommitted edit from before the claim is this story's, unless it can be another's.
            let is_own = pinned.story.terms.files.is_empty() || own.contains(file.path());
            let may_be_own = is_own && !follows_other_story && change.base.is_some();
            if input.predates_claim(file.text.file) && !may_be_own {
                continue;
            }
            wanted.set(file.path(), file.text.file.old.as_ref());
            spliced.extend(file.old_code_with_new_tests().map(|text| (file.path(), text)));
        }
        // If a command has changed a file since, the gate judges everything anew.
        let on_disk = &change.content;
        let copy = Scratch::finish(self.copy.take(), change, &wanted, on_disk, &input.project.env)?;
        for (path, text) in spliced {
            copy.write(path, text.as_bytes())?;
        }
        Ok(copy)
    }
}

/// What the runs without the story's code say against a proof.
fn objection(proven: &Proven, runs: &[Ran], has_work: bool) -> Option<Diagnostic> {
    let id = &proven.criterion.id;
    if let Some(stuck) = runs.iter().find(|ran| ran.outcome == Outcome::TimedOut) {
        let message =
            format!("{id} was not seen to fail without the story's code: {}", stuck.headline());
        return Some(
            Diagnostic::warning("not-red-first", message).hint(format!("see `{}`", stuck.log)),
        );
    }
    let exception = "a story that only pins down or restructures existing behaviour says so before its claim, with `keeps-behaviour: true`";
    let Evidence::Tests(_, passed) = &proven.by else {
        if runs.is_empty() || !runs.iter().all(Ran::passed) {
            return None;
        }
        // A planner may choose a check that always passed, but a suite of old tests is no such check.
        let is_old_suite = matches!(proven.by, Evidence::Verification(_))
            && runs.iter().all(|ran| ran.has_run_tests);
        let message = format!("the verification of {id} also passes without the story's change");
        return Some(Diagnostic {
            severity: if has_work && !is_old_suite { Severity::Warning } else { Severity::Error },
            ..Diagnostic::error("not-red-first", message).hint(format!(
                "verify it with a test or a command that fails until it is built; {exception}"
            ))
        });
    };
    let before = &runs.first()?.tests;
    passed.iter().all(|test| before.contains(test)).then(|| {
        let message =
            format!("the test for {id} also passes without the story's code, so it proves nothing");
        Diagnostic::error("not-red-first", message)
            .hint(format!("make it fail until the story is built; {exception}"))
    })
}
