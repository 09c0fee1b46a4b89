//! What each project's sources have that it lacks. That can take seconds to find out, so a thread
//! does it from the cache, and a page shows the last answer.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::change;
use super::site::Site;
use crate::base::error::{Error, ErrorKind, Result};
use crate::engine::{Sources, hold};
use crate::manifest::{self, personal};
use crate::model::item::ItemId;
use crate::ops::outdated::{self, Versions};
use crate::plan::Outcome;
use crate::state::installation::InstallationLayer;

/// An older answer is shown while it is found again.
const MAX_AGE: SignedDuration = SignedDuration::from_secs(30);

#[derive(Debug, Default, Serialize)]
pub(super) struct Survey {
    pub sources: Vec<Versions>,
    pub errors: Vec<Error>,
    /// Whether the remotes were asked. Otherwise each counts as it was last fetched.
    was_fetched: bool,
    time: Timestamp,
    /// The items that an update would hold for a person, each with the id of its layer.
    #[serde(skip)]
    pub held: Vec<(String, ItemId)>,
    #[serde(skip)]
    inputs: Inputs,
}

/// When the manifests and the locks were written.
type Inputs = Vec<Option<SystemTime>>;

#[derive(Default)]
pub(super) struct Surveys {
    known: Mutex<HashMap<String, Arc<Survey>>>,
    /// The thread that works through the projects, if one was started.
    worker: Mutex<Option<std::thread::JoinHandle<()>>>,
}

impl Surveys {
    /// `None` until the project has been surveyed as it is now.
    pub(super) fn get(&self, site: &Site) -> Option<Arc<Survey>> {
        self.last(site).filter(|survey| survey.inputs == inputs(site))
    }

    /// It may be from before a command changed the project.
    pub(super) fn last(&self, site: &Site) -> Option<Arc<Survey>> {
        self.known().get(&site.id).cloned()
    }

    /// Starts on the projects whose answer is missing or old, and does not wait.
    pub(super) fn refresh(self: &Arc<Self>, sites: &[Site]) {
        let mut worker = self.worker.lock().unwrap_or_else(PoisonError::into_inner);
        if worker.as_ref().is_some_and(|thread| !thread.is_finished()) {
            return;
        }
        let is_fresh = |it: Arc<Survey>| it.is_fresh();
        let due =
            sites.iter().filter(|site| !site.is_gone && !self.get(site).is_some_and(is_fresh));
        let due: Vec<Site> = due.cloned().collect();
        let Some(first) = due.first() else { return };
        let sources = Sources::offline(&first.env);
        let surveys = Arc::clone(self);
        *worker = Some(std::thread::spawn(move || {
            for site in &due {
                surveys.take(site, &sources, false);
            }
        }));
    }

    /// Surveys one project now. `fetches` says whether `sources` use the network.
    pub(super) fn take(&self, site: &Site, sources: &Sources, fetches: bool) -> Arc<Survey> {
        let mut survey = Survey {
            was_fetched: fetches,
            time: Timestamp::now(),
            inputs: inputs(site),
            ..Survey::default()
        };
        if let Err(error) = survey.fill(site, sources) {
            survey.errors.push(error);
        }
        let survey = Arc::new(survey);
        let mut known = self.known();
        if known.get(&site.id).is_none_or(|old| survey.replaces(old)) {
            known.insert(site.id.clone(), Arc::clone(&survey));
        }
        survey
    }

    fn known(&self) -> MutexGuard<'_, HashMap<String, Arc<Survey>>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Survey {
    fn is_fresh(&self) -> bool {
        Timestamp::now().duration_since(self.time) < MAX_AGE
    }

    /// What the remotes said outranks a look at the cache that ran at about the same time.
    fn replaces(&self, old: &Self) -> bool {
        if self.inputs == old.inputs && self.was_fetched != old.was_fetched {
            return self.was_fetched || !old.is_fresh();
        }
        old.time <= self.time
    }

    fn fill(&mut self, site: &Site, sources: &Sources) -> Result<()> {
        let outdated = outdated::check(&site.look()?.workspace, sources, &[]);
        self.sources = outdated.sources;
        self.errors = outdated.errors;
        if !self.sources.iter().any(|source| source.behind) {
            return Ok(());
        }
        for layer in site.layers() {
            let plan = layer.look()?.plan(&change::update(Vec::new()), sources, &hold, None)?;
            let held = plan.outcomes.into_iter().filter(awaits_person);
            self.held.extend(held.map(|outcome| (layer.id.clone(), outcome.id)));
        }
        Ok(())
    }
}

/// Whether the item is held until a person settles a clash or accepts what it runs.
pub(super) fn awaits_person(outcome: &Outcome) -> bool {
    let kinds = [ErrorKind::MergeConflict, ErrorKind::CopyConflict, ErrorKind::NotAccepted];
    outcome.problems.iter().any(|problem| kinds.contains(&problem.kind))
}

fn inputs(site: &Site) -> Inputs {
    let Ok(team) = site.installation() else { return Inputs::new() };
    let own = team.in_layer(InstallationLayer::Personal);
    let files = [
        team.root.join(manifest::FILE),
        team.root.join(manifest::LOCK_FILE),
        team.root.join(personal::FILE),
        own.local.join(manifest::LOCK_FILE),
    ];
    files.iter().map(|file| file.metadata().and_then(|it| it.modified()).ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn survey(was_fetched: bool, age: i64) -> Survey {
        let time = Timestamp::now() - SignedDuration::from_secs(age);
        Survey { was_fetched, time, ..Survey::default() }
    }

    #[test]
    fn a_fetch_outranks_the_cache_until_it_is_old_or_the_project_changes() {
        assert!(survey(true, 2).replaces(&survey(false, 1)));
        assert!(!survey(false, 1).replaces(&survey(true, 2)));
        assert!(survey(false, 1).replaces(&survey(true, 60)));
        assert!(Survey { inputs: vec![None], ..survey(false, 1) }.replaces(&survey(true, 2)));
        assert!(!survey(false, 2).replaces(&survey(false, 1)));
    }
}
