//! Plans the items side by side, each from its job and what is on disk.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::acceptance;
use super::job::{Job, Remark, Want};
use super::links::{self, Linking, Wins};
use super::lock_builder::usual_copies;
use super::observe::Observer;
use super::old_copies;
use super::open::{self, Opened};
use super::stamps::Stamps;
use super::unchanged_cache::UnchangedCache;
use crate::base::digest::Digest;
use crate::base::error::{Error, ErrorKind, Result};
use crate::engine::trust;
use crate::engine::{Refresh, Request, Sources, Workspace};
use crate::merge;
use crate::model::item::{Item, ItemId, Kind};
use crate::model::name::Name;
use crate::model::slot::Slot;
use crate::plan::{
    self, Action, Change, Detail, ItemAction, ItemInputs, ItemPlan, Outcome, Renderings, Resolver,
    Role, Settings,
};
use crate::render::{self, Renderer};
use crate::state::baseline::Baseline;
use crate::state::lock::LockedItem;

pub(super) struct Planning<'a> {
    workspace: &'a Workspace,
    observer: Observer<'a>,
    request: &'a Request,
    renderer: &'a Renderer,
    sources: &'a Sources,
    opened: &'a BTreeMap<Name, Opened>,
    cache: UnchangedCache<'a>,
    layout_changed: bool,
    preferred: Vec<Slot>,
}

/// How one item is planned this time. A second attempt has more to go on than the first.
#[derive(Clone, Copy)]
struct Attempt<'a> {
    resolver: Resolver<'a>,
    refetched: Option<&'a Item>,
    /// Under which the cache may remember that the item needs nothing.
    cache_key: Option<Digest>,
}

impl<'a> Planning<'a> {
    pub(super) fn new(
        observer: Observer<'a>,
        request: &'a Request,
        stamps: &'a Stamps<'a>,
        renderer: &'a Renderer,
        sources: &'a Sources,
        opened: &'a BTreeMap<Name, Opened>,
    ) -> Result<Self> {
        let workspace = observer.workspace;
        let layout_changed = workspace.lock.overrides != workspace.overrides.digest()
            || workspace.lock.usual_copies != usual_copies(renderer);
        let cache = UnchangedCache::open(workspace, request, stamps, renderer, layout_changed);
        let preferred =
            request.from.as_ref().map_or(Ok(Vec::new()), |host| slots_of(workspace, host))?;
        Ok(Self {
            workspace,
            observer,
            request,
            renderer,
            sources,
            opened,
            cache,
            layout_changed,
            preferred,
        })
    }

    pub(super) fn plan_all(
        &self,
        jobs: &[Job],
        policy: Resolver,
        person: Option<Resolver>,
    ) -> Vec<ItemPlan> {
        let keys: Vec<_> = jobs.par_iter().map(|job| self.cache.key(job)).collect();
        let is_fresh: Vec<bool> =
            jobs.iter().zip(&keys).map(|(job, key)| self.cache.is_fresh(job, *key)).collect();
        let stale = jobs.iter().zip(&is_fresh).filter(|(_, is_fresh)| !**is_fresh);
        open::prefetch(self.opened, &stale.map(|(job, _)| job).collect::<Vec<_>>());
        let first_attempt = |((job, cache_key), is_fresh): ((&Job, _), bool)| {
            if is_fresh {
                ItemPlan::unchanged(Outcome::new(job.id.clone(), job.source.clone(), true))
            } else {
                self.plan(job, Attempt { resolver: policy, refetched: None, cache_key })
            }
        };
        let mut plans: Vec<ItemPlan> =
            jobs.par_iter().zip(keys).zip(is_fresh).map(first_attempt).collect();
        // Fetching and asking a person cannot be done on rayon's threads.
        for (job, plan) in jobs.iter().zip(&mut plans) {
            let refetched = if plan.needs_source { self.refetch(job) } else { None };
            let attempt =
                Attempt { resolver: policy, refetched: refetched.as_ref(), cache_key: None };
            if refetched.is_some() {
                *plan = self.plan(job, attempt);
            }
            if let (Some(resolver), Some(ErrorKind::MergeConflict | ErrorKind::CopyConflict)) =
                (person, plan.stopped_by)
            {
                *plan = self.plan(job, Attempt { resolver, ..attempt });
            }
        }
        self.keep_needed_files(jobs, &mut plans, policy);
        acceptance::hold_shared_files(self.workspace, jobs, &mut plans);
        acceptance::note_waiting_scripts(self.workspace, jobs, &mut plans);
        plans
    }

    /// An item that is held stays at its locked version, and so must the shared files that it uses.
    /// One that stays as the user's own needs them for good.
    fn keep_needed_files(&self, jobs: &[Job], plans: &mut [ItemPlan], resolver: Resolver) {
        let workspace = self.workspace;
        let needed_by = |is_meant: fn(&ItemPlan) -> bool| -> Vec<&ItemId> {
            let meant = jobs.iter().zip(&*plans).filter(|(_, plan)| is_meant(plan));
            let locked = meant.filter_map(|(job, _)| workspace.lock.entry(&job.old));
            locked.flat_map(|entry| &entry.requires).collect()
        };
        let of_held = needed_by(|plan| plan.stopped_by.is_some());
        let of_disowned = needed_by(|plan| plan.outcome.action == Action::Kept);
        let attempt = Attempt { resolver, refetched: None, cache_key: None };
        for (job, plan) in jobs.iter().zip(plans).filter(|(job, _)| !job.id.kind.is_chosen()) {
            let is_pinned = of_disowned.contains(&&job.id)
                || workspace.lock.entry(&job.id).is_some_and(|it| !it.preexisting.is_empty());
            if of_held.contains(&&job.id) {
                *plan = self.plan(&links::only_adding(workspace, job, Wins::Locked), attempt);
            } else if is_pinned
                && !matches!(job.want, Want::Restore)
                && links::source_stays(workspace, job, jobs)
            {
                *plan = self.plan(&links::only_adding(workspace, job, Wins::New), attempt);
            }
            if is_pinned {
                links::pin(workspace, &job.id, plan);
            }
        }
    }

    pub(super) fn save_cache(&self) {
        self.cache.save();
    }

    fn plan(&self, job: &Job, attempt: Attempt) -> ItemPlan {
        let is_skipped = matches!(job.want, Want::Skip);
        let locked = if is_skipped { None } else { self.workspace.lock.entry(&job.old) };
        let outcome = || Outcome::new(job.old.clone(), job.source.clone(), locked.is_some());
        let mut plan = if is_skipped {
            ItemPlan::unchanged(outcome())
        } else {
            let planned = self.observe_and_plan(job, locked, attempt);
            planned.unwrap_or_else(|error| ItemPlan::stopped(outcome(), error))
        };
        add_remark(job, &mut plan);
        if let Some(locked) = locked
            && locked.renderer > render::VERSION
            && !job.is_leaving()
        {
            leave_to_newer_release(job, locked, &mut plan);
        }
        plan
    }

    fn observe_and_plan(
        &self,
        job: &Job,
        locked: Option<&LockedItem>,
        attempt: Attempt,
    ) -> Result<ItemPlan> {
        let mut disk = self.observer.stores(&job.old)?;
        let former = self.workspace.renamed_by_git.get(&job.old);
        let mut former_texts_deletion = None;
        if let Some(former) = former {
            let texts = self.observer.stores(former)?.local_texts;
            disk.local_texts.rendered.extend(texts.rendered);
            former_texts_deletion = Change::of_file(texts.path, texts.version, None, Role::Local);
        }
        let mut inputs = ItemInputs {
            id: &job.id,
            old_name: &job.old.name,
            source: &job.source,
            action: self.action(job, locked, &disk.baseline)?,
            locked,
            last_written: self.workspace.record.entry(former.unwrap_or(&job.old)),
            disk,
            destination: if job.id == job.old {
                None
            } else {
                Some(self.observer.stores(&job.id)?)
            },
            moved_to: BTreeMap::new(),
            ignored_files: BTreeMap::new(),
            overlay: self.request.edits.get(&job.id),
            adopted: if let Want::Supplied(supplied) = job.want {
                supplied.adopted.as_ref()
            } else {
                None
            },
            refetched: attempt.refetched,
        };
        let settings = Settings {
            renderer: self.renderer,
            git: self.observer.git,
            layout_changed: self.layout_changed,
            preferred: &self.preferred,
            share: self.request.share,
            resolver: attempt.resolver,
        };
        let renderings = match Renderings::new(&inputs, &settings) {
            Err(fault) if job.is_optional => {
                let mut outcome = Outcome::new(job.id.clone(), job.source.clone(), false);
                outcome.warn(format!("not installed: {fault}"));
                return Ok(ItemPlan::unchanged(outcome));
            }
            renderings => renderings?,
        };
        self.observer.copies(&mut inputs, &renderings, &settings, former)?;
        let mut plan = plan::plan_item(&inputs, renderings, &settings);
        let source = self.opened.get(&job.source);
        if let Some(refusal) =
            acceptance::refusal(self.workspace, self.request, job, source, &plan.outcome)
        {
            return Err(refusal);
        }
        if plan.stopped_by.is_none() {
            plan.changes.extend(old_copies::deletions(&self.observer, &inputs, &settings)?);
        }
        if plan.entries.is_some() {
            plan.changes.extend(former_texts_deletion);
        }
        if let ItemAction::Take(item, _) = inputs.action {
            self.add_source_warnings(job, item, &mut plan);
            if plan.outcome.action.takes_upstream() && trust::is_third_party(&job.source) {
                let old = || inputs.disk.baseline.item(item.id.kind, locked?);
                plan.outcome.risks.extend(trust::new_dangers(&self.workspace.platforms, item, old));
            }
        }
        self.cache.insert(job, attempt.cache_key, &plan, &inputs.disk.copies);
        Ok(plan)
    }

    fn action<'b>(
        &self,
        job: &'b Job,
        locked: Option<&LockedItem>,
        baseline: &Baseline,
    ) -> Result<ItemAction<'b>> {
        let (item, revision) = match job.want {
            Want::Take(..) | Want::TakeShared(_) => match job.taken()? {
                Some((item, source)) => (item, &source.revision),
                None => return Ok(ItemAction::Keep),
            },
            Want::Supplied(supplied) => (&supplied.item, &supplied.revision),
            Want::Keep | Want::Skip => return Ok(ItemAction::Keep),
            Want::Restore => return Ok(ItemAction::Restore),
            Want::Remove => return Ok(ItemAction::Remove),
            Want::Discard => return Ok(ItemAction::Discard),
            Want::Disown => return Ok(ItemAction::Disown),
        };
        let Some(locked) = locked.filter(|locked| locked.renderer != render::VERSION) else {
            return Ok(ItemAction::Take(item, revision));
        };
        // `sync` reads the sources inside the project too, but only `update` renders an unchanged
        // item of an older release again.
        let is_unchanged = locked.source == job.source
            && job.id == job.old
            && baseline.item(job.id.kind, locked).is_some_and(|old| {
                locked.is_of(&Item { adaptation: old.adaptation.clone(), ..item.clone() })
                    || is_only_reformatted(&old, item)
            });
        let is_kept = locked.renderer > render::VERSION
            || (is_unchanged && self.request.refresh != Refresh::Everything);
        Ok(if is_kept { ItemAction::Keep } else { ItemAction::Take(item, revision) })
    }

    fn add_source_warnings(&self, job: &Job, item: &Item, plan: &mut ItemPlan) {
        if let Want::Take(source, _) = job.want
            && plan.outcome.action.takes_upstream()
        {
            plan.outcome.warnings.extend(source.remarks(item));
            plan.outcome.warnings.extend(job.warnings.iter().cloned());
        }
        if plan.edits.is_some()
            && let Some(opened) = self.opened.get(&job.source)
            && opened.origin.is_live(self.workspace)
        {
            let main = item.source_path(item.id.kind.main_file());
            let path = opened.origin.shown_path(self.workspace, &main);
            plan.outcome.warn(format!(
                "a copy has your edit, which is kept, but belongs in its source, `{path}`"
            ));
        }
    }

    /// The item as its source had it when it was locked, or failing that as it has it now.
    fn refetch(&self, job: &Job) -> Option<Item> {
        let locked = self.workspace.lock.entry(&job.old)?;
        let opened = self.opened.get(&job.source)?;
        let at_commit = locked.revision.commit().map(|commit| opened.origin.at(commit));
        let mut origins = at_commit.iter().chain([&opened.origin]);
        let source = origins
            .find_map(|origin| self.sources.open(self.workspace, origin, &opened.config).ok())?;
        let linking =
            Linking { workspace: self.workspace, id: &job.source, opened, source: &source };
        linking.relink(&job.old, locked)
    }
}

/// A built-in item has no path, and its text comes from a template that a release may reformat.
fn is_only_reformatted(old: &Item, new: &Item) -> bool {
    new.path.is_none()
        && old.body().zip(new.body()).is_some_and(|(old, new)| merge::same_meaning(old, new))
}

/// The slots of the host that `--from` names.
fn slots_of(workspace: &Workspace, host: &str) -> Result<Vec<Slot>> {
    let platform = workspace.platforms.get(host)?;
    let targets = workspace.renderer(std::slice::from_ref(&platform.id))?.targets;
    let mut slots: Vec<Slot> = Kind::ALL.into_iter().flat_map(|kind| targets.slots(kind)).collect();
    let locked = || workspace.lock.entries.values().flat_map(|entry| entry.slots());
    let paths = platform.written_paths(workspace.installation.scope);
    let locate = |path| workspace.installation.locate(&workspace.env, platform, path).ok();
    let locations: Vec<String> = paths.filter_map(locate).collect();
    let is_its_own = |slot: &&Slot| locations.iter().any(|it| it == slot.location());
    slots.extend(locked().filter(is_its_own).map(Slot::outermost));
    slots.sort();
    slots.dedup();
    if !locked().any(|slot| slots.contains(slot)) {
        return Err(Error::new(format!("nothing is installed for `{}`", platform.id))
            .hint("name one of the manifest's `platforms`"));
    }
    Ok(slots)
}

fn add_remark(job: &Job, plan: &mut ItemPlan) {
    let outcome = &mut plan.outcome;
    match &job.remark {
        Some(Remark::Detail(reason)) if plan.stopped_by.is_none() => {
            outcome.details.insert(0, Detail::Reason(reason.clone()));
        }
        Some(Remark::Note(note)) => outcome.warn(note.clone()),
        Some(Remark::Problem(problem)) if outcome.action == Action::Unchanged => {
            outcome.stop(problem.clone());
        }
        Some(Remark::Problem(problem)) => outcome.problems.push(problem.clone()),
        _ => {}
    }
}

/// Drops every change to an item that a newer release rendered. It is held if it needed any.
fn leave_to_newer_release(job: &Job, locked: &LockedItem, plan: &mut ItemPlan) {
    let why = "a newer skillfoundry rendered it, so this one leaves it alone";
    let has_changed_upstream = job
        .taken()
        .map_or(true, |taken| taken.is_some_and(|(item, _)| item.digest() != locked.upstream));
    let has_changes = !plan.part_changes.is_empty()
        || plan.changes.iter().any(|change| change.role != Role::Local);
    let mut outcome = Outcome {
        action: Action::Unchanged,
        details: Vec::new(),
        warnings: Vec::new(),
        ..plan.outcome.clone()
    };
    if has_changed_upstream || has_changes {
        let error = Error::new(why).with_kind(ErrorKind::NewerFormat);
        outcome.stop(error.hint("run `skillfoundry self-update`"));
    } else {
        outcome.warn(why.to_owned());
    }
    *plan = ItemPlan { edits: plan.edits.take(), ..ItemPlan::unchanged(outcome) };
}
