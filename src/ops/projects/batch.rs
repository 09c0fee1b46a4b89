//! One request, carried out in many projects side by side.
//!
//! A project that would gain something risky from a third party is only planned at first. Once the
//! risks of all projects have been reviewed together, it is planned again and applied.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::sync::Mutex;

use serde::Serialize;

use super::{Project, thread_count};
use crate::base::error::{Error, Result};
use crate::engine::reconcile::open::open_sources;
use crate::engine::{Mode, Request, Session, Sources, Workspace, trust};
use crate::manifest::Manifest;
use crate::manifest::source::SourceConfig;
use crate::model::item::ItemId;
use crate::model::name::Name;
use crate::model::platform::Scope;
use crate::ops::commit::{CommitOptions, Committed, PendingCommit};
use crate::ops::{personal, pin};
use crate::plan::{Outcome, Plan, Resolver, State};
use crate::state::installation::Installation;
use crate::sys::env::Env;

pub(crate) struct BatchRun<'a> {
    pub env: &'a Env,
    /// Each project takes those of the names in `only` that it has.
    pub request: &'a Request,
    pub mode: Mode,
    /// Answers every clash. Nobody is asked.
    pub policy: Resolver<'a>,
    /// What each project's history shows.
    pub command: &'a str,
    pub rollout: &'a Rollout,
}

/// What `update` does beyond taking upstream's changes.
#[derive(Debug, Default)]
pub(crate) struct Rollout {
    /// The ref or range that the request's one source moves to.
    pub to: Option<String>,
    pub commit: Option<CommitOptions>,
}

impl Rollout {
    /// The request as it is for one project.
    pub(crate) fn request(
        &self,
        workspace: &Workspace,
        sources: &Sources,
        request: Request,
    ) -> Result<Request> {
        let Some(target) = &self.to else { return Ok(request) };
        pin::request(workspace, sources, pin::one_source(&request.only)?, target, &request)
    }
}

pub(crate) trait Watcher: Sync {
    /// So many projects are about to be worked on. From here, nothing asks for a password.
    fn begin(&self, projects: usize);
    fn finished_one(&self);
    fn waits_for(&self, root: &Path);
    /// Called on the batch's own thread, with the number of projects that each risk would reach.
    /// Says whether to go ahead.
    fn review(&self, risks: &BTreeMap<Risk, usize>) -> Result<bool>;
}

/// What an item from a third party newly could run or pre-approve.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Risk {
    pub id: ItemId,
    pub source: Name,
    pub what: Vec<crate::model::risk::Risk>,
}

/// What became of one project.
#[derive(Debug)]
pub(crate) struct ProjectResult {
    pub project: Project,
    /// Without its changes, which hold the content of files. A project that could not be worked
    /// on at all has the reason among the failures.
    pub plan: Plan,
    /// How many files change.
    pub files: usize,
    pub was_applied: bool,
    pub history: Option<u64>,
    pub commit: Option<Committed>,
    /// Those of the request's names that the project has.
    pub names: Vec<String>,
    lacks_names: bool,
    awaits_review: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ProjectStatus {
    Changed,
    /// It has work to do, which was not done.
    Pending,
    Unchanged,
    /// It has none of the named items.
    Skipped,
    Conflict,
    Failed,
    Gone,
}

impl BatchRun<'_> {
    /// One result for each project, in order.
    pub(crate) fn run(
        &self,
        projects: Vec<Project>,
        mut sources: Sources,
        watcher: &dyn Watcher,
    ) -> Result<Vec<ProjectResult>> {
        if sources.may_prompt() {
            self.fetch_in_turn(&projects, &sources);
            sources.stop_prompting();
        }
        let mut results: Vec<ProjectResult> =
            projects.into_iter().map(ProjectResult::new).collect();
        let present = results.iter_mut().filter(|result| !result.project.gone);
        self.run_all(present.collect(), &sources, &BTreeSet::new(), watcher);

        let mut risks = BTreeMap::new();
        for risk in results.iter().flat_map(|result| risks_of(&result.plan)) {
            *risks.entry(risk).or_default() += 1;
        }
        if !risks.is_empty() && watcher.review(&risks)? {
            let waiting = results.iter_mut().filter(|result| result.awaits_review);
            self.run_all(waiting.collect(), &sources, &risks.into_keys().collect(), watcher);
        }
        for result in results.iter_mut().filter(|result| result.awaits_review) {
            let error = Error::new("nothing was changed, as its new risks were not accepted");
            let hint = format!("run `skillfoundry {}` there to review them", self.command);
            result.plan.failures.push(error.hint(hint));
        }
        Ok(results)
    }

    /// Fetches on this thread, where git may ask for a password. A failure stays in `sources`, for
    /// each project that it concerns to report.
    fn fetch_in_turn(&self, projects: &[Project], sources: &Sources) {
        let key = |config: &SourceConfig| {
            let SourceConfig { git, reference, version, path, exclude_files, .. } = config.clone();
            Some((git?, reference, version, path, exclude_files))
        };
        let mut fetched = HashSet::new();
        let mut fetch = |root: &Path| -> Result<()> {
            let manifest = Manifest::read(root)?.unwrap_or_default();
            if self.rollout.to.is_none()
                && manifest.sources.values().filter_map(key).all(|key| fetched.contains(&key))
            {
                return Ok(());
            }
            let workspace = Workspace::read(self.env, &Installation::at(root, Scope::Project)?)?;
            let Some(request) = self.request_for(&workspace) else { return Ok(()) };
            let request = self.rollout.request(&workspace, sources, request)?;
            let manifest = request.manifest.as_deref().map_or(Ok(manifest), Manifest::parse)?;
            let renderer = workspace.renderer(&manifest.platforms)?;
            let opened = open_sources(&workspace, &manifest, &request, sources, &renderer)?;
            let read = opened.values().filter(|opened| opened.source.is_some());
            fetched.extend(read.filter_map(|opened| key(&opened.config)));
            Ok(())
        };
        for project in projects {
            // The project's own run meets the same error, and reports it.
            let _ = fetch(&project.root);
        }
    }

    /// On plain threads, because opening a source blocks on rayon's.
    fn run_all(
        &self,
        results: Vec<&mut ProjectResult>,
        sources: &Sources,
        accepted: &BTreeSet<Risk>,
        watcher: &dyn Watcher,
    ) {
        watcher.begin(results.len());
        let threads = thread_count().min(results.len());
        let queue = Mutex::new(results.into_iter());
        let next = || queue.lock().expect("no holder panics").next();
        let work = || {
            while let Some(result) = next() {
                *result = ProjectResult::new(result.project.clone());
                if let Err(error) = self.run_one(result, sources, accepted, watcher) {
                    result.plan.failures.push(error);
                }
                watcher.finished_one();
            }
        };
        std::thread::scope(|scope| {
            for _ in 0..threads {
                scope.spawn(work);
            }
        });
    }

    fn run_one(
        &self,
        result: &mut ProjectResult,
        sources: &Sources,
        accepted: &BTreeSet<Risk>,
        watcher: &dyn Watcher,
    ) -> Result<()> {
        // Opening an installation to write makes its folder, so one that went in the meantime is left.
        result.project.gone = super::is_gone(&result.project.root);
        if result.project.gone {
            return Ok(());
        }
        let installation = Installation::at(&result.project.root, Scope::Project)?;
        let session = Session::open(self.env, &installation, self.mode, || {
            watcher.waits_for(&installation.root);
        })?;
        let Some(request) = self.request_for(&session.workspace) else {
            result.lacks_names = true;
            result.plan.notes.extend(session.interruption.clone());
            return session.close(true);
        };
        result.names.clone_from(&request.only);
        let workspace = &session.workspace;
        let request = self.rollout.request(workspace, sources, request);
        let plan = request.and_then(|request| session.plan(&request, sources, self.policy, None));
        let carried_out = plan.and_then(|mut plan| {
            let options = self.rollout.commit.as_ref();
            let commit = options.map(|it| PendingCommit::new(workspace, &plan, it)).transpose()?;
            if self.mode == Mode::Write {
                result.awaits_review = risks_of(&plan).any(|risk| !accepted.contains(&risk));
                if !result.awaits_review {
                    result.history = session.apply(&plan, self.command)?;
                    result.was_applied = true;
                    match commit.map_or(Ok(None), |commit| commit.finish(workspace, &plan)) {
                        Ok(commit) => result.commit = commit,
                        Err(error) => plan.failures.push(error),
                    }
                }
            }
            result.files = plan.visible_changes().count();
            result.plan = Plan { changes: Vec::new(), ..plan };
            Ok(())
        });
        session.close(true).and(carried_out)?;
        let is_whole = self.request.only.is_empty() && self.rollout.to.is_none();
        if is_whole
            && !result.awaits_review
            && let Some(own) = personal::existing(&installation)
        {
            self.run_personal(&own, result, sources, accepted)?;
        }
        if result.was_applied {
            result.plan.notes.extend(personal::follow(self.env, &installation)?);
        }
        Ok(())
    }

    /// Does the same in the project's personal layer, which is never committed.
    fn run_personal(
        &self,
        own: &Installation,
        result: &mut ProjectResult,
        sources: &Sources,
        accepted: &BTreeSet<Risk>,
    ) -> Result<()> {
        let session = Session::open(self.env, own, self.mode, || ())?;
        let plan = session.plan(self.request, sources, self.policy, None)?;
        if self.mode == Mode::Write {
            result.awaits_review = risks_of(&plan).any(|risk| !accepted.contains(&risk));
            if !result.awaits_review {
                session.apply(&plan, self.command)?;
            }
        }
        result.files += plan.visible_changes().count();
        result.was_applied &= !result.awaits_review;
        result.plan.is_pending |= plan.is_pending;
        result.plan.outcomes.extend(plan.outcomes);
        result.plan.failures.extend(plan.failures);
        session.close(true)
    }

    /// `None` if the request names items, and the project has none of them.
    fn request_for(&self, workspace: &Workspace) -> Option<Request> {
        let mut request = self.request.clone();
        request.only.retain(|word| match self.rollout.to {
            Some(_) => workspace.manifest.sources.contains_key(word.as_str()),
            None => workspace.installed(word).is_ok(),
        });
        (request.only.is_empty() == self.request.only.is_empty()).then_some(request)
    }
}

fn risks_of(plan: &Plan) -> impl Iterator<Item = Risk> {
    plan.outcomes.iter().filter(|outcome| trust::needs_review(outcome)).map(|outcome| Risk {
        id: outcome.id.clone(),
        source: outcome.source.clone(),
        what: outcome.risks.clone(),
    })
}

impl ProjectResult {
    fn new(project: Project) -> Self {
        Self {
            project,
            plan: Plan::default(),
            files: 0,
            was_applied: false,
            history: None,
            commit: None,
            names: Vec::new(),
            lacks_names: false,
            awaits_review: false,
        }
    }

    pub(crate) fn is_pending(&self) -> bool {
        self.plan.is_pending && !self.was_applied
    }

    pub(crate) fn status(&self) -> ProjectStatus {
        let is_held = |outcome: &Outcome| outcome.state == State::Conflict;
        match self {
            _ if self.project.gone => ProjectStatus::Gone,
            _ if self.lacks_names => ProjectStatus::Skipped,
            _ if !self.plan.failures.is_empty() => ProjectStatus::Failed,
            _ if self.plan.outcomes.iter().any(is_held) => ProjectStatus::Conflict,
            _ if self.plan.has_problems() => ProjectStatus::Failed,
            _ if self.is_pending() => ProjectStatus::Pending,
            _ if self.commit.is_some() || (self.was_applied && self.files > 0) => {
                ProjectStatus::Changed
            }
            _ => ProjectStatus::Unchanged,
        }
    }
}

impl ProjectStatus {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Changed => "changed",
            Self::Pending => "pending",
            Self::Unchanged => "unchanged",
            Self::Skipped => "skipped",
            Self::Conflict => "conflict",
            Self::Failed => "failed",
            Self::Gone => "gone",
        }
    }
}
