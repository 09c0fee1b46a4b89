//! A whole run: check the base, have stories written if there are none, and build them.

use std::collections::HashMap;
use std::path::Path;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use super::ask::Answer;
pub(crate) use super::context::Caller;
use super::context::{POLL, Run};
use super::early_tree::EarlyTree;
use super::git::Git;
use super::landing::{self, Branch};
use super::log::{
    Event, Outcome, PlannedStory, Requirement, RunState, Runs, Step, Stop, StoryState, StoryStatus,
};
use super::plan::Plan;
pub(crate) use super::review::reviewers;
use super::schedule::Schedule;
use super::settings::Settings;
use super::spend::Spend;
use super::work;
pub(crate) use super::worker::OWN_COMMANDS;
use super::worker::{self, Shared};
use crate::base::error::{Error, Result};
use crate::sys::background::HEAD_START;
use crate::sys::file_lock::FileLock;
use crate::workflow::story::{Leases, RUN_LEASE_SECONDS, Status, Story};

/// How long to wait for the last git command of a run that was just killed.
const MAX_LOCK_WAIT: Duration = Duration::from_secs(3);
const RENEWAL: Duration = Duration::from_secs(RUN_LEASE_SECONDS as u64 / 4);

/// By the number of the story.
type EarlyTrees = HashMap<u32, EarlyTree>;

/// What the workers tell the schedule.
enum News<'a> {
    /// This commit will be the branch's tip if its gate passes.
    Merged(String),
    Ended(&'a Story, Outcome),
}

/// Carries a plan out. An error means that the run could not begin.
pub(crate) fn execute(settings: &Settings, plan: &Plan, caller: Caller) -> Result<RunState> {
    let lock = wait_for_lock(settings, plan, FileLock::try_acquire)?;
    let git = Git::new(settings, Some(lock));
    if git.branch_head(&plan.branch)? != plan.branch_head {
        return Err(Error::new(format!("`{}` has moved since the plan was made", plan.branch))
            .hint("run this again"));
    }
    let run =
        Run::start(settings, git, caller, &plan.prd.title, Some((&plan.prd.id, &plan.branch)))?;
    let leases = Leases::new(&settings.project, &settings.repo, &plan.branch)?;
    let (_, state) = run.supervise(|| {
        announce(&run, plan, &plan.stories)?;
        let landed: Vec<&Story> =
            plan.stories.iter().filter(|it| it.status == Status::Done).collect();
        leases.release(&landed, Status::Done)?;
        landed.iter().try_for_each(|story| work::remove_landed(&run, story))?;
        let built = if plan.has_work() { build(&run, plan, &leases) } else { Ok(()) };
        if let Err(error) = landing::remove_tree(&run, plan) {
            run.note(None, format!("the work tree for merges could not be removed: {error}"))?;
        }
        built
    })?;
    Ok(state)
}

/// Refuses a PRD that another run is building. Writes nothing.
pub(crate) fn require_idle(settings: &Settings, plan: &Plan) -> Result<()> {
    wait_for_lock(settings, plan, |path| Ok((!FileLock::is_held(path)).then_some(())))
}

/// Tries the lock file of the PRD's branch until `attempt` succeeds.
fn wait_for_lock<T>(
    settings: &Settings,
    plan: &Plan,
    attempt: impl Fn(&Path) -> Result<Option<T>>,
) -> Result<T> {
    let path = settings.trees.join(format!("{}.lock", plan.prd.id));
    let started = Instant::now();
    while started.elapsed() < MAX_LOCK_WAIT {
        match attempt(&path)? {
            Some(value) => return Ok(value),
            None => std::thread::sleep(POLL),
        }
    }
    Err(Error::new(format!("another run is building `{}`", plan.prd.id)).hint(
        "follow it with `skillfoundry forge status`, or end it with `skillfoundry forge stop`",
    ))
}

fn build(run: &Run, plan: &Plan, leases: &Leases) -> Result<()> {
    run.step(None, Step::Prepare)?;
    let branch = &Branch::check_out(run, plan)?;
    let mut early = EarlyTrees::new();
    branch.begin(plan, |start| {
        if let Some(first) = Schedule::new(&plan.stories, 1).next_in_line() {
            early.insert(first.number, EarlyTree::start(run, first, start));
        }
    })?;
    let mut stories = plan.stories.clone();
    if stories.is_empty() {
        let answer = run.write_stories(plan, &branch.tree())?;
        stories = match answer {
            Answer::Given(stories) => stories,
            Answer::Stopped => return Ok(()),
            Answer::Unusable(reason) => {
                run.halt(Stop::NoPlan(reason));
                return Ok(());
            }
        };
        branch.add_stories(&stories, &format!("Write the stories of {}\n", plan.prd.title))?;
        announce(run, plan, &stories)?;
    }
    // From here on an error stops the run, and the report still says what has landed.
    let (sender, news) = channel();
    let on_merge = &|commit: &str| _ = sender.send(News::Merged(commit.to_owned()));
    let shared = Shared { run, plan, branch, leases, on_merge };
    if let Err(error) = build_stories(shared, &stories, early, (&sender, &news)) {
        run.halt(Stop::Error(error.message));
    }
    Ok(())
}

fn build_stories<'a>(
    shared: Shared,
    stories: &'a [Story],
    mut early: EarlyTrees,
    (sender, news): (&Sender<News<'a>>, &Receiver<News<'a>>),
) -> Result<()> {
    let run = shared.run;
    let mut schedule = Schedule::new(stories, run.settings.config.jobs.get() as usize);
    std::thread::scope(|scope| {
        let mut renewed = Instant::now();
        loop {
            while !run.is_halted()
                && let Some(story) = schedule.start_next()
            {
                let tree = early.remove(&story.number);
                scope.spawn(move || build_story(shared, story, tree, sender));
            }
            if schedule.is_idle() {
                // Begun here, while the last worker removes its own tree. If it fails, `execute`
                // tries again and reports why.
                let _ = landing::remove_tree(run, shared.plan);
                break;
            }
            // Once the workers are waiting for their hosts or tests, the next tree is made ready.
            let merged = match news.recv_timeout(HEAD_START) {
                Ok(News::Ended(story, outcome)) => {
                    let reason = outcome.reason.unwrap_or_default();
                    if schedule.end(story, outcome.status, &reason) {
                        run.halt(Stop::Breaker(reason));
                    }
                    continue;
                }
                Ok(News::Merged(commit)) => Some(commit),
                Err(_) => None,
            };
            if !run.is_halted()
                && let Some(next) = schedule.next_in_line()
            {
                let commit = merged.clone().unwrap_or_else(|| shared.branch.tip());
                let start = || EarlyTree::start(run, next, &commit);
                let tree = early.entry(next.number).or_insert_with(start);
                if merged.is_some() {
                    tree.move_to(&commit);
                }
            }
            if renewed.elapsed() >= RENEWAL {
                renewed = Instant::now();
                shared.leases.renew().unwrap_or_else(|error| run.halt(Stop::Error(error.message)));
            }
        }
    });
    for (story, needed) in schedule.blocked() {
        let reason = Some(format!("needs {}, which has not landed", needed.id));
        let outcome = Outcome { status: StoryStatus::Blocked, reason, ..Outcome::default() };
        run.log.record(Some(&story.id), Event::StoryEnded(outcome))?;
    }
    Ok(())
}

/// Always sends one outcome, so that the schedule never waits for a worker that is gone.
fn build_story<'a>(
    shared: Shared,
    story: &'a Story,
    early: Option<EarlyTree>,
    ended: &Sender<News<'a>>,
) {
    let mut is_sent = false;
    let build = std::panic::AssertUnwindSafe(|| {
        worker::build(shared, story, early, |outcome| {
            shared.run.log.record(Some(&story.id), Event::StoryEnded(outcome.clone()))?;
            is_sent = ended.send(News::Ended(story, outcome)).is_ok();
            Ok(())
        })
    });
    let caught =
        std::panic::catch_unwind(build).unwrap_or_else(|_| Err(Error::new("a worker panicked")));
    if let Err(error) = caught {
        shared.run.halt(Stop::Error(format!("{}: {error}", story.id)));
    }
    if !is_sent {
        let _ = ended.send(News::Ended(story, Outcome::default()));
    }
}

/// Logs the stories, each with its attempts, spend and evidence from earlier runs.
fn announce(run: &Run, plan: &Plan, stories: &[Story]) -> Result<()> {
    let project = &run.settings.project;
    let mut earlier = Runs::new(&project.env, &project.root)?.all()?;
    earlier.retain(|other| other.prd.as_ref() == Some(&plan.prd.id));
    let planned = |story: &Story| {
        let mut known = earlier.iter().flat_map(|other| &other.stories);
        carry_over(story, known.find(|it| it.id == story.id))
    };
    let requirements = plan.prd.requirements.iter().filter_map(|clause| {
        Some(Requirement { id: clause.id.clone()?, text: clause.text.clone() })
    });
    let stories = stories.iter().map(planned).collect();
    run.log.record(None, Event::Planned { requirements: requirements.collect(), stories })
}

/// `last` is the story as the latest run that had it left it.
fn carry_over(story: &Story, last: Option<&StoryState>) -> PlannedStory {
    let is_done = story.status == Status::Done;
    // A story that had landed, on a branch that is gone, starts from nothing.
    let last = last.filter(|last| is_done || last.status() != StoryStatus::Done);
    let outcome = match last {
        Some(last) if last.status() == StoryStatus::Done => last.outcome.clone(),
        _ if is_done => Outcome {
            status: StoryStatus::Done,
            evidence: vec!["passed the gate before this run".to_owned()],
            ..Outcome::default()
        },
        _ => Outcome::default(),
    };
    let unseen = if is_done { Spend::UNKNOWN } else { Spend::default() };
    PlannedStory {
        id: story.id.clone(),
        title: story.title.clone(),
        covers: story.covers.clone(),
        depends_on: story.depends_on.clone(),
        attempts: last.map_or(0, |last| last.attempts),
        spend: last.map_or(unseen, StoryState::spend),
        outcome,
    }
}
