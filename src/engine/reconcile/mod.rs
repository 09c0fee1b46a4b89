//! From a request to a plan: read the sources, choose what is to become of each item, look at the
//! disk, and hand all of it to the planner.

mod acceptance;
mod choose;
mod dependencies;
mod held_conflicts;
mod items;
pub(crate) mod job;
mod links;
mod lock_builder;
mod observe;
mod old_copies;
pub(crate) mod open;
mod personal;
mod renames;
mod seen_paths;
pub(crate) mod select;
mod shared_parts;
mod stamps;
mod takeover;
mod unchanged_cache;

use std::collections::{BTreeMap, BTreeSet};

use crate::base::error::{ErrorKind, Result};
use crate::engine::built_in::{self, BuiltIn};
use crate::engine::{Goal, Request, Sources, SuppliedItem, Workspace, parse_manifest};
use crate::manifest::source::{BUILT_IN, SourceConfig};
use crate::manifest::{self, Manifest};
use crate::model::name::Name;
use crate::plan::{Answer, Change, ItemPlan, PartChange, Plan, Resolver, Role};
use crate::render::Renderer;
use crate::state::shared_files::SharedFiles;
use held_conflicts::HeldConflicts;
use items::Planning;
use job::{Job, Selection, Want};
use lock_builder::LockBuilder;
use observe::Observer;
use open::Opened;
use stamps::Stamps;

/// `policy` answers every clash. `person`, if given, is then asked about what is still held.
pub(crate) fn plan(
    workspace: &Workspace,
    request: &Request,
    sources: &Sources,
    policy: Resolver,
    person: Option<Resolver>,
) -> Result<Plan> {
    const MANY_ITEMS: usize = 100;
    let stamps = Stamps::new(workspace);
    let needs_all = request.only.is_empty() && request.goal != Goal::Uninstall;
    std::thread::scope(|scope| {
        // Taking the stamps is half of a run with nothing to do, and need not wait for the sources.
        if needs_all && workspace.lock.entries.len() >= MANY_ITEMS {
            scope.spawn(|| stamps.take_all());
        }
        plan_items(workspace, request, &stamps, sources, policy, person)
    })
}

fn plan_items(
    workspace: &Workspace,
    request: &Request,
    stamps: &Stamps,
    sources: &Sources,
    policy: Resolver,
    person: Option<Resolver>,
) -> Result<Plan> {
    let text = request.manifest.as_deref().unwrap_or(workspace.manifest_file.text());
    let manifest = parse_manifest(&workspace.installation, text)?;
    let is_uninstall = request.goal == Goal::Uninstall;
    let pending = request.changes.iter().map(|change| (change.path.as_path(), change.text_after()));
    let shared_files = SharedFiles::new(&workspace.installation, pending.collect());
    let mut renderer = workspace.renderer(if is_uninstall { &[] } else { &manifest.platforms })?;
    let with_handover = hand_over_mirror(workspace, request, sources, &renderer)?;
    let request = with_handover.as_ref().unwrap_or(request);
    let opened = open::open_sources(workspace, &manifest, request, sources, &renderer)?;
    let Selection { jobs, configs, mut failures, notes, mut changes } =
        select::select(workspace, &manifest, request, &opened)?;
    let (named_built_ins, jobs): (Vec<_>, Vec<_>) =
        jobs.into_iter().partition(|job| job.source.as_str() == BUILT_IN);
    let has_built_ins = request.only.is_empty() || !named_built_ins.is_empty();
    if has_built_ins {
        built_in::place(workspace, &manifest, &mut renderer, &shared_files, &mut failures);
    }

    let observer = Observer::new(workspace, request, workspace.git(), &shared_files)?;
    let planning = Planning::new(observer, request, stamps, &renderer, sources, &opened)?;
    changes.extend(request.changes.iter().cloned());
    let mut collector = Collector {
        request,
        plan: Plan { failures, notes, changes, deletes_history: is_uninstall, ..Plan::default() },
        locks: LockBuilder::new(workspace),
        conflicts: HeldConflicts::read(workspace)?,
        configs,
        behind: BTreeSet::new(),
        part_changes: Vec::new(),
    };
    collector.add(&jobs, planning.plan_all(&jobs, policy, person))?;
    if has_built_ins {
        // These come last, because the instruction block names the skills that are installed.
        let notes = &mut collector.plan.notes;
        let wanted = built_in::items(&manifest, &renderer, collector.locks.lock(), notes)?;
        let jobs = built_in_jobs(request, named_built_ins, &wanted);
        collector.add(&jobs, planning.plan_all(&jobs, policy, person))?;
    }
    planning.save_cache();

    collector.lock_sources(workspace, &opened);
    let Collector { mut plan, mut locks, conflicts, configs, part_changes, .. } = collector;
    // A command about some items leaves alone what concerns all of them.
    if request.only.is_empty() {
        locks.set_layout(&renderer);
    }
    personal::explain_obstacles(workspace, &renderer, &mut plan);
    personal::remove_disabled(workspace, locks.record(), &mut plan)?;
    personal::keep_private(workspace, locks.lock(), &part_changes, &mut plan)?;
    shared_parts::plan(workspace, &shared_files, part_changes, &mut locks, &mut plan)?;
    plan.changes.extend(conflicts.change());
    plan_manifest(workspace, request, &manifest, &configs, &mut plan)?;
    locks.write(request, &mut plan)?;
    takeover::join(&mut plan.changes)?;
    Ok(plan)
}

/// The request, with the deletion of each unedited copy of the mirror that the team's replaces.
fn hand_over_mirror(
    workspace: &Workspace,
    request: &Request,
    sources: &Sources,
    renderer: &Renderer,
) -> Result<Option<Request>> {
    if !request.only.is_empty() {
        return Ok(None);
    }
    let Some((mirror, copies)) = personal::mirror_in_the_way(workspace, renderer) else {
        return Ok(None);
    };
    let uninstall = Request { goal: Goal::Uninstall, ..Request::default() };
    let mut changes = plan(&mirror, &uninstall, sources, &|_| Answer::Hold, None)?.changes;
    changes.retain(|it| it.after.is_none() && copies.iter().any(|copy| it.path.starts_with(copy)));
    changes.extend(request.changes.iter().cloned());
    Ok(Some(Request { changes, ..request.clone() }))
}

/// `installed` are the jobs for the built-in items in the lock that the request is about.
fn built_in_jobs<'a>(
    request: &Request,
    mut installed: Vec<Job<'a>>,
    wanted: &'a [SuppliedItem],
) -> Vec<Job<'a>> {
    let mut jobs = Vec::new();
    for id in BuiltIn::ALL.map(BuiltIn::id) {
        let job =
            installed.iter().position(|job| job.id == id).map(|index| installed.remove(index));
        let supplied = wanted.iter().find(|supplied| supplied.item.id == id);
        match (job, supplied) {
            (Some(job), _) if matches!(job.want, Want::Restore) => jobs.push(job),
            (Some(job), Some(supplied)) => jobs.push(Job { want: Want::Supplied(supplied), ..job }),
            (Some(job), None) => jobs.push(Job { want: Want::Disown, ..job }),
            (None, Some(supplied)) if request.only.is_empty() => {
                jobs.push(Job::new(id, supplied.source.clone(), Want::Supplied(supplied)));
            }
            (None, _) => {}
        }
    }
    jobs
}

/// Adds the items' plans up.
struct Collector<'a> {
    request: &'a Request,
    plan: Plan,
    locks: LockBuilder<'a>,
    conflicts: HeldConflicts,
    /// The manifest's sources, which follow renames and removals.
    configs: BTreeMap<Name, SourceConfig>,
    /// The sources with an installed item that was held.
    behind: BTreeSet<Name>,
    part_changes: Vec<PartChange>,
}

impl Collector<'_> {
    fn add(&mut self, jobs: &[Job], plans: Vec<ItemPlan>) -> Result<()> {
        for (job, mut item) in jobs.iter().zip(plans) {
            // The request's other changes may depend on an item that it supplies or edits.
            let is_essential = self.request.edits.contains_key(&job.id)
                || self.request.supplied.iter().any(|supplied| supplied.item.id == job.id);
            if is_essential && let Some(problem) = item.outcome.problems.first() {
                return Err(problem.clone().context(&job.id));
            }
            self.conflicts.track(job, &mut item);
            // An item that gets conflict markers has taken upstream's version.
            let is_held = item.stopped_by.is_some()
                || item.outcome.problems.iter().any(|it| it.kind != ErrorKind::MergeConflict);
            if is_held && job.origin.is_some() {
                self.behind.insert(job.source.clone());
            }
            if let Some(entries) = item.entries {
                job.follow_in_manifest(&mut self.configs);
                self.locks.set_item(&job.old, &job.id, entries);
            }
            self.plan.changes.append(&mut item.changes);
            self.part_changes.append(&mut item.part_changes);
            self.plan.outcomes.push(item.outcome);
            self.plan.edits.extend(item.edits.map(|edits| (job.old.clone(), *edits)));
        }
        Ok(())
    }

    fn lock_sources(&mut self, workspace: &Workspace, opened: &BTreeMap<Name, Opened>) {
        let used: BTreeSet<&Name> =
            self.locks.lock().entries.values().map(|entry| &entry.source).collect();
        let mut locked = BTreeMap::new();
        for id in used {
            let Some(config) = self.configs.get(id) else { continue };
            let is_unread = opened.get(id).is_some_and(|it| matches!(it.source, Some(Err(_))));
            let is_behind = is_unread || self.behind.contains(id);
            let tag = opened.get(id).and_then(|opened| opened.readable()?.tag.clone());
            let terms = open::next_terms(workspace, self.request, id, config, is_behind, tag);
            locked.extend(terms.map(|terms| (id.clone(), terms)));
        }
        self.locks.set_sources(&locked);
    }
}

fn plan_manifest(
    workspace: &Workspace,
    request: &Request,
    manifest: &Manifest,
    configs: &BTreeMap<Name, SourceConfig>,
    plan: &mut Plan,
) -> Result<()> {
    let file = &workspace.manifest_file;
    let text = request.manifest.as_deref().unwrap_or(file.text());
    if request.goal == Goal::Uninstall {
        if request.keep_manifest {
            plan.notes.push(format!(
                "`{}` has settings or comments of yours, so it stays",
                workspace.installation.manifest_name()
            ));
        } else {
            plan.changes.extend(Change::of_text(file, None, Role::Rewritten));
        }
    } else if request.manifest.is_some() || *configs != manifest.sources {
        let text = manifest::edit::set_sources(text, configs)?;
        plan.changes.extend(Change::of_text(file, Some(&text), Role::Rewritten));
    }
    Ok(())
}
