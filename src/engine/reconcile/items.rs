//! Reads what the planner needs for each item, and plans them side by side.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::job::{Job, Remark, Want};
use super::open::{self, Opened};
use super::quiet::Quiet;
use super::takeover;
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::engine::{Request, Sources, Workspace};
use crate::model::item::{Item, Kind};
use crate::model::name::Name;
use crate::model::place::Place;
use crate::plan::{
    self, Action, Change, Destination, Edits, Goal, Outcome, Resolver, Settings, Situation,
    StopKind,
};
use crate::render::{self, Renderer};
use crate::source::Revision;
use crate::state::baseline::Baseline;
use crate::state::copies::{Actual, Observer};
use crate::state::git_view::GitView;
use crate::state::lock::Entry;

pub(crate) struct Inputs<'a> {
    pub workspace: &'a Workspace,
    pub request: &'a Request,
    pub renderer: &'a Renderer,
    pub sources: &'a Sources,
    pub opened: &'a BTreeMap<Name, Opened>,
}

pub(crate) struct Planned {
    pub outcome: Outcome,
    pub changes: Vec<Change>,
    /// `None` if the lock and the record stay as they are.
    pub entries: Option<Entries>,
    pub edits: Option<Box<Edits>>,
    pub stop: Option<StopKind>,
    /// Whether upstream's item as locked would help, and was not at hand.
    lacks_upstream: bool,
}

pub(crate) struct Entries {
    pub lock: Option<Arc<Entry>>,
    pub record: Option<Arc<Entry>>,
}

struct Planning<'a> {
    inputs: &'a Inputs<'a>,
    git: GitView,
    quiet: Quiet<'a>,
    from: Vec<Place>,
    /// What the request itself deletes.
    deleted: HashSet<&'a Path>,
}

pub(crate) fn plan_all(
    inputs: &Inputs,
    jobs: &[Job],
    policy: Resolver,
    person: Option<Resolver>,
) -> Result<Vec<Planned>> {
    let git = GitView::of(&inputs.workspace.site);
    let deleted = inputs.request.changes.iter().filter(|change| change.after.is_none());
    let deleted = deleted.map(|change| change.path.as_path()).collect();
    let (quiet, from) = (Quiet::open(inputs, &git), chosen_places(inputs)?);
    let planning = Planning { inputs, git, quiet, from, deleted };
    let keys: Vec<_> = jobs.par_iter().map(|job| planning.quiet.key(job)).collect();
    let is_quiet: Vec<bool> =
        jobs.iter().zip(&keys).map(|(job, key)| planning.quiet.knows(job, *key)).collect();
    open::prefetch(
        inputs.opened,
        jobs.iter().zip(&is_quiet).filter(|(_, is_quiet)| !**is_quiet).map(|(job, _)| job),
    );
    let plan = |((job, key), is_quiet): ((&Job, _), bool)| {
        if is_quiet {
            Planned::untouched(Outcome::new(job.id.clone(), job.source.clone(), true))
        } else {
            planning.plan(job, None, policy, key)
        }
    };
    let mut planned: Vec<Planned> = jobs.par_iter().zip(keys).zip(is_quiet).map(plan).collect();
    planning.quiet.save();
    for (job, planned) in jobs.iter().zip(&mut planned) {
        let spare = planned.lacks_upstream.then(|| planning.fetch_locked(job)).flatten();
        if spare.is_some() {
            *planned = planning.plan(job, spare.as_ref(), policy, None);
        }
        if let (Some(person), Some(StopKind::Clash | StopKind::Disagreement)) =
            (person, planned.stop)
        {
            *planned = planning.plan(job, spare.as_ref(), person, None);
        }
    }
    Ok(planned)
}

/// The places of the platform that `--from` names.
fn chosen_places(inputs: &Inputs) -> Result<Vec<Place>> {
    let Some(word) = &inputs.request.from else { return Ok(Vec::new()) };
    let platform = inputs.workspace.platforms.get(word)?;
    let targets = inputs.workspace.renderer(std::slice::from_ref(&platform.id))?.targets;
    let places: Vec<Place> = Kind::ALL.into_iter().flat_map(|kind| targets.places(kind)).collect();
    let is_used = |place: &Place| {
        inputs.workspace.lock.entries.values().any(|entry| entry.places.contains(place))
    };
    if !places.iter().any(is_used) {
        return Err(Error::new(format!("nothing is installed for `{}`", platform.id))
            .hint("name one of the manifest's `platforms`"));
    }
    Ok(places)
}

impl Planned {
    fn untouched(outcome: Outcome) -> Self {
        Self {
            outcome,
            changes: Vec::new(),
            entries: None,
            edits: None,
            stop: None,
            lacks_upstream: false,
        }
    }
}

impl Planning<'_> {
    fn plan(
        &self,
        job: &Job,
        spare: Option<&Item>,
        resolver: Resolver,
        key: Option<Digest>,
    ) -> Planned {
        let entry =
            self.inputs.workspace.lock.entry(&job.old).filter(|_| !matches!(job.want, Want::Skip));
        let mut planned = self.try_plan(job, entry, spare, resolver, key).unwrap_or_else(|error| {
            let mut outcome = Outcome::new(job.old.clone(), job.source.clone(), entry.is_some());
            outcome.stop(error);
            Planned { stop: Some(StopKind::Refused), ..Planned::untouched(outcome) }
        });
        let outcome = &mut planned.outcome;
        match &job.remark {
            Some(Remark::Detail(detail)) if planned.stop.is_none() => {
                outcome.details.insert(0, detail.clone());
            }
            Some(Remark::Note(note)) => outcome.warn(note.clone()),
            Some(Remark::Problem(problem)) if outcome.action == Action::Unchanged => {
                outcome.stop(problem.clone());
            }
            Some(Remark::Problem(problem)) => outcome.problems.push(problem.clone()),
            _ => {}
        }
        if entry.is_some_and(|entry| entry.renderer > render::VERSION)
            && !matches!(job.want, Want::Remove | Want::Discard | Want::Release)
        {
            let why = "a newer skillfoundry rendered it, so this one leaves it alone";
            let is_news = matches!(job.want, Want::Take(source, offer) if source.item(offer).ok().map(Item::digest) != entry.map(|entry| entry.upstream));
            (outcome.action, outcome.details, outcome.warnings) =
                (Action::Unchanged, Vec::new(), Vec::new());
            if is_news || planned.changes.iter().any(|change| change.role != plan::Role::Local) {
                outcome.stop(Error::new(why).hint("run `skillfoundry self-update`"))
            } else {
                outcome.warn(why.to_owned())
            }
            (planned.changes, planned.entries) = (Vec::new(), None);
        }
        planned
    }

    fn try_plan(
        &self,
        job: &Job,
        entry: Option<&Entry>,
        spare: Option<&Item>,
        resolver: Resolver,
        key: Option<Digest>,
    ) -> Result<Planned> {
        let Inputs { workspace, request, renderer, .. } = self.inputs;
        let goal = match job.want {
            Want::Skip => {
                return Ok(Planned::untouched(Outcome::new(
                    job.id.clone(),
                    job.source.clone(),
                    false,
                )));
            }
            Want::Take(..) if entry.is_some_and(|entry| entry.renderer > render::VERSION) => {
                Goal::Keep
            }
            Want::Take(source, offer) => Goal::Take(source.item(offer)?, &source.revision),
            Want::Given(given) => Goal::Take(&given.item, &given.revision),
            Want::Keep => Goal::Keep,
            Want::Restore => Goal::Restore,
            Want::Remove => Goal::Remove,
            Want::Discard => Goal::Discard,
            Want::Release => Goal::Release,
        };
        let (site, record) = (&workspace.site, workspace.record.entry(&job.old));
        let upstream = if let Goal::Take(item, _) = goal { Some(item) } else { None };
        let given = if let Want::Given(given) = job.want { Some(given) } else { None };
        let entries = || entry.into_iter().chain(record);
        let of_items = upstream.into_iter().flat_map(|item| item.files.keys());
        let expected = entries()
            .flat_map(|entry| entry.shared.keys())
            .chain(of_items)
            .collect::<BTreeSet<_>>();
        let extras = renderer
            .targets
            .0
            .iter()
            .filter(|_| job.id.kind == Kind::Skill)
            .flat_map(|target| &target.extras);
        let targets = renderer
            .targets
            .0
            .iter()
            .filter_map(|target| target.place(job.id.kind))
            .chain(extras.map(|(place, _)| place));
        let observe = |name: &Name, places: &mut dyn Iterator<Item = &Place>| -> Result<Actual> {
            Observer { site, git: &self.git }.observe(name, places, &expected)
        };
        let stores = |id| {
            Ok::<_, Error>((
                Baseline::read(&site.baseline_file(id))?,
                Baseline::read(&site.texts_file(id))?,
            ))
        };
        let destination = if job.id == job.old {
            None
        } else {
            let (baseline, texts) = stores(&job.id)?;
            Some(Destination {
                actual: observe(&job.id.name, &mut targets.clone())?,
                baseline,
                texts,
            })
        };
        let (baseline, texts) = stores(&job.old)?;
        let lacks_upstream = entry.is_some_and(|entry| {
            baseline.item(job.id.kind, entry).is_none()
                && upstream.is_none_or(|item| item.digest() != entry.upstream)
        });
        let mut places = entries()
            .flat_map(|entry| entry.places.iter().chain(entry.hosts.rendered.keys()))
            .chain(targets);
        let mut actual = observe(&job.old.name, &mut places)?;
        let cleared = takeover::clear(&mut actual, &self.deleted);
        let situation = Situation {
            id: &job.id,
            old_name: &job.old.name,
            source: &job.source,
            goal,
            entry,
            record,
            baseline,
            texts,
            actual,
            destination,
            overlay: request.edits.get(&job.id),
            adopted: given.and_then(|given| given.yours.as_ref()),
            spare,
        };
        let settings = Settings {
            renderer,
            overrides_changed: workspace.lock.overrides != self.quiet.overrides,
            from: &self.from,
            resolver,
        };
        let plan::ItemPlan { mut outcome, changes, entry: mut lock, mut record, edits, stop } =
            plan::plan_item(&situation, &settings);
        // What the user wrote by hand is still there after an uninstall.
        for entry in lock
            .iter_mut()
            .chain(&mut record)
            .filter(|_| job.source.as_str() == crate::manifest::source::PROJECT)
        {
            entry
                .found
                .extend(cleared.iter().filter(|place| entry.places.contains(place)).cloned());
        }
        if let (
            Want::Take(source, _),
            Some(item),
            Action::Added | Action::Updated | Action::Merged,
        ) = (job.want, upstream, outcome.action)
        {
            outcome.warnings.extend(source.remarks(item).into_iter().map(Into::into));
        }
        if let (Some(item), Some(_), Some(opened)) =
            (upstream, &edits, self.inputs.opened.get(&job.source))
            && opened.origin.is_live(workspace)
        {
            let path =
                opened.origin.shown_path(workspace, &item.source_path(item.id.kind.main_file()));
            outcome.warn(format!(
                "a copy has your edit, which is kept, but belongs in its source, `{path}`"
            ));
        }
        let lacks_upstream = (lacks_upstream
            && !matches!(goal, Goal::Remove | Goal::Discard | Goal::Release))
            || stop == Some(StopKind::Missing);
        let is_as_before = stop.is_some()
            || (job.id == job.old && (lock.as_ref(), record.as_ref()) == (entry, situation.record));
        let entries = (!is_as_before).then(|| {
            let lock = lock.map(Arc::new);
            let record = if lock.as_deref() == record.as_ref() {
                lock.clone()
            } else {
                record.map(Arc::new)
            };
            Entries { lock, record }
        });
        let planned = Planned { outcome, changes, entries, edits, stop, lacks_upstream };
        self.quiet.learn(job, key, &planned, &situation.actual);
        Ok(planned)
    }

    /// The item as its source had it when it was locked, or failing that as it has it now.
    fn fetch_locked(&self, job: &Job) -> Option<Item> {
        let Inputs { workspace, sources, opened, .. } = self.inputs;
        let (entry, opened) = (workspace.lock.entry(&job.old)?, opened.get(&job.source)?);
        let locked = if let Revision::Commit(commit) = &entry.revision {
            Some(opened.origin.at(commit))
        } else {
            None
        };
        let source = locked
            .iter()
            .chain([&opened.origin])
            .find_map(|origin| sources.open(workspace, origin, &opened.config).ok())?;
        source.item(source.offer(&entry.origin(job.id.kind))?).ok().cloned()
    }
}
