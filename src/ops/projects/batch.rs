//! One request, carried out in many projects side by side.
//!
//! A project that would gain something risky from a third party is only planned at first. Once the
//! risks of all projects have been reviewed together, it is planned again and applied.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use super::result::{LayerResult, ProjectResult};
use super::{Project, Rollout, branch};
use crate::base::error::{Error, Result};
use crate::engine::reconcile::open::open_sources;
use crate::engine::{Mode, Request, Session, Sources, Workspace, parse_manifest, trust};
use crate::manifest;
use crate::manifest::source::SourceConfig;
use crate::model::item::ItemId;
use crate::model::name::Name;
use crate::model::platform::Scope;
use crate::ops::commit::PendingCommit;
use crate::ops::personal;
use crate::plan::{Plan, Resolver};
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
        for result in &results {
            let plans = result.awaiting_review.iter().map(|it| &it.plan).chain([&result.plan]);
            for risk in plans.flat_map(risks_of) {
                *risks.entry(risk).or_default() += 1;
            }
        }
        if !risks.is_empty() && watcher.review(&risks)? {
            let waiting = results.iter_mut().filter(|result| !result.awaiting_review.is_empty());
            self.run_all(waiting.collect(), &sources, &risks.into_keys().collect(), watcher);
        }
        for result in &mut results {
            for mut layer in std::mem::take(&mut result.awaiting_review) {
                let error = Error::new("nothing was changed, as its new risks were not accepted");
                let hint = format!("run `skillfoundry {}` there to review them", self.command);
                layer.plan.failures.push(error.hint(hint));
                result.add(layer);
            }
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
        let mut fetch = |installation: &Installation| -> Result<()> {
            let file = installation.read_top_file(manifest::FILE)?;
            let manifest = parse_manifest(installation, file.text())?;
            if self.rollout.to.is_none()
                && manifest.sources.values().filter_map(key).all(|key| fetched.contains(&key))
            {
                return Ok(());
            }
            let workspace = Workspace::read(self.env, installation)?;
            let Some(request) = self.request_for(&workspace) else { return Ok(()) };
            let request = self.rollout.request(&workspace, sources, request)?;
            let text = request.manifest.as_deref();
            let manifest = text.map_or(Ok(manifest), |it| parse_manifest(installation, it))?;
            let renderer = workspace.renderer(&manifest.platforms)?;
            let opened = open_sources(&workspace, &manifest, &request, sources, &renderer)?;
            let read = opened.values().filter(|opened| opened.source.is_some());
            fetched.extend(read.filter_map(|opened| key(&opened.config)));
            Ok(())
        };
        let installations =
            projects.iter().flat_map(|it| Installation::at(&it.root, Scope::Project));
        for layer in installations.flat_map(|it| personal::layers(&it)) {
            // The project's own run meets the same error, and reports it.
            let _ = fetch(&layer);
        }
    }

    fn run_all(
        &self,
        results: Vec<&mut ProjectResult>,
        sources: &Sources,
        accepted: &BTreeSet<Risk>,
        watcher: &dyn Watcher,
    ) {
        watcher.begin(results.len());
        super::map(results, false, |result| {
            if let Err(error) = self.run_project(result, sources, accepted, watcher) {
                result.plan.failures.push(error);
            }
            watcher.finished_one();
        });
    }

    /// Works in each of the project's layers, or after a review in those that awaited it.
    fn run_project(
        &self,
        result: &mut ProjectResult,
        sources: &Sources,
        accepted: &BTreeSet<Risk>,
        watcher: &dyn Watcher,
    ) -> Result<()> {
        let mut layers: Vec<Installation> =
            result.awaiting_review.drain(..).map(|it| it.installation).collect();
        // Opening an installation to write makes its folder, so one that went in the meantime is left.
        result.project.gone = super::is_gone(&result.project.root);
        if result.project.gone {
            return Ok(());
        }
        let installation = Installation::at(&result.project.root, Scope::Project)?;
        if layers.is_empty() {
            layers = personal::layers(&installation);
        }
        for layer in &layers {
            let mut session =
                Session::open(self.env, layer, self.mode, || watcher.waits_for(&layer.root))?;
            session.join(result.started);
            if let Err(error) = self.run_layer(&session, result, sources, accepted) {
                result.fail(layer, error);
            }
            session.close(true)?;
        }
        result.lacks_names = !self.request.only.is_empty() && result.names.is_empty();
        if result.was_applied {
            // A commit may have switched to a new branch, even if it then failed.
            if self.rollout.commit.is_some() {
                result.project.branch = branch::current(&installation.root);
            }
            result.plan.notes.extend(personal::follow(self.env, &installation)?);
        }
        Ok(())
    }

    fn run_layer(
        &self,
        session: &Session,
        result: &mut ProjectResult,
        sources: &Sources,
        accepted: &BTreeSet<Risk>,
    ) -> Result<()> {
        let workspace = &session.workspace;
        let Some(request) = self.request_for(workspace) else {
            result.plan.notes.extend(session.interruption.clone());
            return Ok(());
        };
        result.names.extend(request.only.iter().cloned());
        let request = self.rollout.request(workspace, sources, request)?;
        let mut plan = session.plan(&request, sources, self.policy, None)?;
        plan.notes.extend(self.rollout.notes(workspace, sources, &request, self.mode));
        let options = self.rollout.commit_in(&workspace.installation);
        let commit = options.map(|it| PendingCommit::new(workspace, &plan, it)).transpose()?;
        let awaits_review =
            self.mode == Mode::Write && risks_of(&plan).any(|risk| !accepted.contains(&risk));
        let mut layer = LayerResult {
            installation: workspace.installation.clone(),
            files: plan.visible_changes().count(),
            plan,
            was_applied: self.mode == Mode::Write && !awaits_review,
            history: None,
            commit: None,
        };
        if layer.was_applied {
            layer.history = session.apply(&layer.plan, self.command)?;
            match commit.map_or(Ok(None), |commit| commit.finish(workspace, &layer.plan)) {
                Ok(commit) => layer.commit = commit,
                Err(error) => layer.plan.failures.push(error),
            }
        }
        layer.plan.changes = Vec::new();
        if awaits_review {
            result.awaiting_review.push(layer);
        } else {
            result.add(layer);
        }
        Ok(())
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
