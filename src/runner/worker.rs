//! One story, from its claim to the run's branch: build, gate, review, merge, and again.

use std::sync::Arc;

use super::ask::{Answer, Question};
use super::context::Run;
use super::early_tree::{EarlyTree, Ready};
use super::host::{Access, Session};
use super::judge::Setback;
use super::landing::{self, Branch, Offer};
use super::log::{Event, Outcome, Step, Stop, StoryStatus};
use super::plan::Plan;
use super::prompt;
use super::review::Submission;
use super::work::{Cause, Work};
use crate::base::error::{ErrorKind, Result};
use crate::base::text;
use crate::sys::background::meanwhile;
use crate::user::activity;
use crate::workflow::change::Base;
use crate::workflow::gate::Options;
use crate::workflow::map::CodeMap;
use crate::workflow::project::Project;
use crate::workflow::story::{Brief, Leases, Status, Story};

/// What a model may run beside the project's commands.
pub(crate) const OWN_COMMANDS: [&str; 3] =
    ["skillfoundry gate", "skillfoundry map", "skillfoundry memory recall"];

/// What all the stories of a run share.
#[derive(Clone, Copy)]
pub(super) struct Shared<'a> {
    pub run: &'a Run<'a>,
    pub plan: &'a Plan,
    pub branch: &'a Branch<'a>,
    pub leases: &'a Leases,
    /// Told of each commit that will be the branch's tip if its gate passes.
    pub on_merge: &'a (dyn Fn(&str) + Sync),
}

/// Takes a story as far as it goes. Work that has not landed is kept.
///
/// `report` gets the outcome before the work tree is removed, so that the next story need not wait.
pub(super) fn build(
    shared: Shared,
    story: &Story,
    early: Option<EarlyTree>,
    report: impl FnOnce(Outcome) -> Result<()>,
) -> Result<()> {
    let run = shared.run;
    run.step(Some(&story.id), Step::Prepare)?;
    let (tree, map, base) = match early.and_then(EarlyTree::take) {
        Some(Ready { tree, map, base }) => (Some(tree), map, base),
        None => (None, None, None),
    };
    let work = Work::open(run, story, &shared.branch.tip(), tree)?;
    let mut worker =
        Worker { shared, story, work, map, base, brief: None, setback: None, judged: None };
    let built = worker.build();
    let mut outcome = match worker.work.commit().and(built) {
        Ok(outcome) => outcome,
        Err(error) if error.kind == ErrorKind::LeaseLost => {
            ended(StoryStatus::Blocked, error.message)
        }
        Err(error) => {
            // Cancelling makes a command fail, and then this changes nothing.
            run.halt(Stop::Error(format!("{}: {error}", story.id)));
            Outcome::default()
        }
    };
    let status = match outcome.status {
        StoryStatus::Done => Status::Done,
        StoryStatus::Failed => Status::Failed,
        _ => Status::Pending,
    };
    shared.leases.release(&[story], status)?;
    let work = &worker.work;
    if status != Status::Pending {
        let finish =
            activity::Event::Finish { story: story.id.clone(), passed: status == Status::Done };
        activity::record(&run.settings.project.env, Some(&work.tree.project.root), finish);
    }
    let is_empty = work.head.is_none() && work.tree.changes().is_ok_and(|it| it.is_empty());
    let is_kept = status == Status::Failed || (status == Status::Pending && !is_empty);
    if is_kept {
        outcome.work_tree = Some(work.tree.top.clone());
        outcome.work_branch = work.head.is_some().then(|| work.branch.clone());
    }
    report(outcome)?;
    if !is_kept && let Err(error) = work.remove() {
        run.note(Some(&story.id), format!("its work tree could not be removed: {error}"))?;
    }
    Ok(())
}

fn ended(status: StoryStatus, reason: String) -> Outcome {
    Outcome { status, reason: Some(reason), ..Outcome::default() }
}

struct Worker<'a> {
    shared: Shared<'a>,
    story: &'a Story,
    work: Work<'a>,
    /// That of an early tree, for as long as its files stay as they were.
    map: Option<CodeMap>,
    /// An early tree's commit, which the gate need not read again if the work is still on it.
    base: Option<Arc<Base>>,
    /// `None` until the story is claimed.
    brief: Option<Brief>,
    /// Why the work has not landed yet.
    setback: Option<Setback>,
    /// The content that the setback is about.
    judged: Option<String>,
}

/// `Some` if the story has ended, and `None` if it needs another attempt.
type Progress = Result<Option<Outcome>>;

impl Worker<'_> {
    fn build(&mut self) -> Result<Outcome> {
        if !self.work.needs_setup {
            self.work.stage(Cause::Found)?;
            self.work.commit()?;
        } else if self.work.head.is_some() {
            self.work.changes = self.work.tree.changes()?;
        }
        if let Some(outcome) = self.catch_up()? {
            return Ok(outcome);
        }
        let run = self.shared.run;
        let claim = activity::Event::Claim { story: self.story.id.clone() };
        activity::record(&run.settings.project.env, Some(&self.work.tree.project.root), claim);
        // An earlier run may have been stopped with the work finished.
        if self.work.has_changes()
            && self.setback.is_none()
            && let Some(outcome) = self.judge(0, None)?
        {
            return Ok(outcome);
        }
        let mut reason = String::new();
        for host in 0..run.settings.hosts.len() {
            for _ in 0..run.settings.config.attempts.get() {
                match self.attempt(host)? {
                    Answer::Given(session) => match self.judge(host, Some(&session))? {
                        Some(outcome) => return Ok(outcome),
                        None => reason = self.setback.iter().map(|it| it.reason.as_str()).collect(),
                    },
                    Answer::Stopped => return Ok(Outcome::default()),
                    Answer::Unusable(why) => {
                        reason = if reason.is_empty() { why } else { format!("{reason}; {why}") };
                        break;
                    }
                }
            }
        }
        Ok(ended(StoryStatus::Failed, reason))
    }

    /// Moves the work onto the branch's tip, prepares the tree, and claims the story from there.
    fn catch_up(&mut self) -> Progress {
        let Shared { run, branch, leases, .. } = self.shared;
        let id = self.story.id.as_str();
        let tip = branch.tip();
        if self.work.tree.record.base != tip {
            self.map = None;
            self.work.move_to(&tip)?;
            if !self.work.conflicts.is_empty() {
                self.setback = Some(landing::conflict(&self.work.conflicts));
            }
        }
        if std::mem::take(&mut self.work.needs_setup) {
            let failure = run.prepare(&mut self.work.tree, Some(id))?;
            match failure {
                // With no work in the tree, there is nothing that a model could have broken.
                Some(setback) if !self.work.has_changes() => {
                    self.set_back(setback.clone())?;
                    return Ok(Some(ended(StoryStatus::Failed, setback.reason)));
                }
                Some(setback) if self.work.conflicts.is_empty() => self.set_back(setback)?,
                _ => {}
            }
            self.work.tree.save()?;
        }
        let prepared = self.work.tree.prepared();
        let map = self.map.take().filter(|_| run.settings.config.setup.0.is_empty());
        match leases.claim(&self.work.tree.project, id, &prepared, map)? {
            Ok(brief) => self.brief = Some(brief),
            Err(reason) => return Ok(Some(ended(StoryStatus::Blocked, reason))),
        }
        Ok(None)
    }

    /// One session of a host. Whatever it leaves is staged, however it ends.
    fn attempt(&mut self, host: usize) -> Result<Answer<Session>> {
        let Shared { run, plan, leases, .. } = self.shared;
        let id = self.story.id.as_str();
        leases.require_held(self.story)?;
        let mut commands = run.settings.config.setup.0.clone();
        commands.extend(plan.gate_commands());
        commands.extend(self.story.terms.commands());
        commands.extend(OWN_COMMANDS.map(String::from));
        commands.dedup();
        let feedback = self.setback.as_ref().map(|it| format!("{}\n\n{}", it.reason, it.details));
        let feedback = feedback.map(|text| run.settings.keys.redact(&text));
        let is_sandboxed = run.settings.hosts[host].is_sandboxed;
        let question = Question {
            story: Some(id),
            complexity: self.story.complexity()?,
            step: Step::Build,
            folder: &self.work.tree.project.root,
            prompt: &prompt::build(self.brief(), &commands, is_sandboxed, feedback.as_deref()),
            access: Access::Edit(&commands),
        };
        let answer = run.ask(host, &question);
        let label = run.settings.hosts[host].label();
        if let Ok(Answer::Given(_)) = answer {
            self.stage(Cause::Attempt(label))?;
        } else {
            self.stage(Cause::Interrupted(label))?;
            self.work.commit()?;
        }
        answer
    }

    fn stage(&mut self, cause: Cause) -> Result<()> {
        let undone = self.work.stage(cause)?;
        if !undone.is_empty() {
            let paths = text::short_list(&undone, 5);
            let message = format!("changes that a story may not make were undone, in {paths}");
            self.shared.run.note(Some(&self.story.id), message)?;
        }
        Ok(())
    }

    /// Lands the staged work if it can. What the host said of it counts for nothing.
    fn judge(&mut self, host: usize, session: Option<&Session>) -> Progress {
        if self.setback.is_some() {
            // Its id is compared with that of the work which was judged last.
            self.work.commit()?;
        }
        let unresolved = self.work.unresolved();
        let setback = if !self.work.has_changes() {
            Setback::new("the host changed nothing")
        } else if !unresolved.is_empty() {
            landing::conflict(&unresolved)
        } else if self.judged == self.work.content
            && let Some(same) = self.setback.clone()
        {
            // Asking again until a flaky test or another review lets it through would prove nothing.
            same
        } else {
            match self.try_to_land(host)? {
                Ok(outcome) => return Ok(Some(outcome)),
                Err(setback) => setback,
            }
        };
        let setback = match session.and_then(|session| session.failure.as_ref()) {
            Some(failure) if !setback.reason.starts_with(&failure.message) => {
                Setback { reason: format!("{failure}; {}", setback.reason), ..setback }
            }
            _ => setback,
        };
        self.set_back(setback)?;
        if self.work.tree.record.is_landing {
            self.work.tree.record.is_landing = false;
            self.work.tree.save()?;
            let ended = self.catch_up()?;
            self.judged.clone_from(&self.work.content);
            return Ok(ended);
        }
        Ok(None)
    }

    fn try_to_land(&mut self, host: usize) -> Result<Result<Outcome, Setback>> {
        let Shared { run, branch, leases, .. } = self.shared;
        let story = self.story;
        leases.require_held(story)?;
        run.step(Some(&story.id), Step::Gate)?;
        let options = Options {
            story: Some(story.id.clone()),
            base: self.base.clone(),
            ..Options::default()
        };
        let project = self.work.tree.project.clone();
        let base = self.work.tree.record.base.clone();
        let (gated, committed) = meanwhile(
            || run.gate(&project, &options, Some(story)),
            || -> Result<()> {
                self.work.commit()?;
                if let Some(content) = &self.work.content {
                    branch.expect(&base, content);
                }
                Ok(())
            },
        );
        let gated = committed.and(gated)?;
        // The gate sees only the project, which may be one folder of the work tree.
        let is_untouched = run.git.repo.prefix.is_empty()
            && gated.as_ref().is_ok_and(|passed| !passed.has_written);
        if !is_untouched {
            self.stage(Cause::Gate)?;
            self.work.commit()?;
        }
        let passed = match gated {
            Ok(passed) => passed,
            Err(setback) => return Ok(Err(setback)),
        };

        let submission = Submission {
            brief: self.brief(),
            complexity: story.complexity()?,
            folder: &self.work.tree.project.root,
            base: &base,
            commit: self.work.head.as_deref().unwrap_or(&base),
        };
        let approval = match run.review(host, &submission)? {
            Answer::Given(Ok(approval)) => approval,
            Answer::Given(Err(setback)) => return Ok(Err(setback)),
            Answer::Unusable(reason) => return Ok(Ok(ended(StoryStatus::Failed, reason))),
            Answer::Stopped => return Ok(Ok(Outcome::default())),
        };

        leases.require_held(story)?;
        let summary = format!("the gate said {}; {}", passed.verdict, approval.evidence.join("; "));
        let message = format!(
            "{} ({})\n\nPart of {}.\nChecked: {summary}.\n",
            story.title, story.id, self.shared.plan.prd.path
        );
        let content = self.work.offer()?;
        let offer =
            Offer { base: &base, content: &content, message: &message, known: options.base };
        let mark_done = |project: &Project| {
            story.mark_done(project, &base, passed.content, passed.is_proven_by_commands, &summary)
        };
        let landed = branch.land(story, offer, mark_done, self.shared.on_merge)?;
        Ok(landed.map(|commit| Outcome {
            status: StoryStatus::Done,
            commit: Some(commit),
            evidence: [passed.evidence, approval.evidence].concat(),
            findings: [passed.warnings, approval.findings].concat(),
            ..Outcome::default()
        }))
    }

    fn set_back(&mut self, setback: Setback) -> Result<()> {
        self.work.commit()?;
        let event =
            Event::Setback { reason: setback.reason.clone(), details: setback.details.clone() };
        self.setback = Some(setback);
        self.judged.clone_from(&self.work.content);
        self.shared.run.log.record(Some(&self.story.id), event)
    }

    fn brief(&self) -> &Brief {
        self.brief.as_ref().expect("a story is claimed before it is built")
    }
}
