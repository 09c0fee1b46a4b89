//! From a request to a plan: read the sources, choose each item's goal, look at the disk, and hand
//! all of it to the planner.

mod blocks;
mod choose;
mod dependencies;
mod held;
mod host_settings;
mod items;
pub(crate) mod job;
pub(crate) mod open;
mod quiet;
mod renames;
mod seen_paths;
pub(crate) mod select;
mod takeover;

use std::collections::{BTreeMap, BTreeSet};

use crate::base::content::Blob;
use crate::base::error::Result;
use crate::base::text;
use crate::engine::{Goal, Request, Sources, Workspace};
use crate::manifest::source::PROJECT;
use crate::manifest::{self, Manifest};
use crate::model::item::Kind;
use crate::model::name::Name;
use crate::plan::{Change, Plan, Resolver, Role};
use crate::render::Renderer;
use crate::state::baseline;
use crate::state::lock::{Lock, Terms};
use crate::state::stored::Stored;
use job::{Selection, Want};

pub(crate) fn plan(
    workspace: &Workspace,
    request: &Request,
    sources: &Sources,
    policy: Resolver,
    person: Option<Resolver>,
) -> Result<Plan> {
    let text = request.manifest.as_deref().unwrap_or(workspace.manifest_file.text());
    let manifest = Manifest::parse(text)?;
    let is_uninstall = request.goal == Goal::Uninstall;
    let renderer = workspace.renderer(if is_uninstall { &[] } else { &manifest.platforms })?;
    let opened = open::open_sources(workspace, &manifest, request, sources, &renderer)?;
    let Selection { jobs, configs, failures, notes, mut changes } =
        select::select(workspace, &manifest, request, &opened)?;
    let planned = items::plan_all(
        &items::Inputs { workspace, request, renderer: &renderer, sources, opened: &opened },
        &jobs,
        policy,
        person,
    )?;

    changes.extend(request.changes.iter().cloned());
    let mut plan = Plan { failures, notes, changes, ..Plan::default() };
    let mut next = Next { lock: None, record: None };
    let (mut configs, mut behind) = (configs, BTreeSet::new());
    let mut conflicts = held::Conflicts::read(workspace)?;
    for (job, mut item) in jobs.iter().zip(planned) {
        if let Some(problem) =
            item.outcome.problems.first().filter(|_| {
                matches!(job.want, Want::Given(_)) || request.edits.contains_key(&job.id)
            })
        {
            return Err(problem.clone().context(&job.id));
        }
        conflicts.track(job, &mut item);
        let is_held = item.stop.is_some() || !item.outcome.problems.is_empty();
        behind.extend((is_held && job.origin.is_some()).then_some(&job.source));
        if let Some(entries) = item.entries {
            job.follow_in_manifest(&mut configs);
            for (lock, old, entry) in [
                (&mut next.lock, &workspace.lock, entries.lock),
                (&mut next.record, &workspace.record, entries.record),
            ] {
                if job.old != job.id || old.entry(&job.id) != entry.as_deref() {
                    let lock = lock.get_or_insert_with(|| Lock::clone(old));
                    lock.entries.remove(&job.old);
                    lock.entries.extend(entry.map(|entry| (job.id.clone(), entry)));
                }
            }
        }
        plan.changes.append(&mut item.changes);
        plan.outcomes.push(item.outcome);
        plan.edits.extend(item.edits.map(|edits| (job.old.clone(), *edits)));
    }
    plan.changes.extend(conflicts.change());
    let unread = opened.iter().filter(|(_, opened)| matches!(opened.source, Some(Err(_))));
    behind.extend(unread.map(|(id, _)| id));
    let entries = next.lock.as_ref().unwrap_or(&workspace.lock).entries.values();
    let used: BTreeSet<&Name> = entries.map(|entry| &entry.source).collect();
    let terms = used.into_iter().filter_map(|id| {
        let terms = open::next_terms(workspace, request, id, configs.get(id)?, behind.contains(id));
        Some((id.clone(), terms?))
    });
    next.set_sources(workspace, terms.collect());
    // A command about some items leaves what concerns all of them.
    if request.only.is_empty() {
        next.settle_heading(workspace, &manifest, &renderer, &mut plan)?;
    }

    if is_uninstall {
        let own =
            workspace.lock.entries.iter().filter(|(_, entry)| entry.source.as_str() == PROJECT);
        let own: Vec<_> = own.filter_map(|(_, entry)| entry.path.as_ref()).collect();
        plan.notes.extend((!own.is_empty()).then(|| {
            format!(
                "your own items stay in {}, where no host reads them",
                text::short_list(&own, 5)
            )
        }));
        let stays = request.keep_manifest;
        plan.notes.extend(stays.then(|| {
            format!("`{}` has settings or comments of yours, so it stays", manifest::FILE)
        }));
        plan.changes.extend(Change::of_text(
            &workspace.manifest_file,
            stays.then_some(text),
            Role::Precious,
        ));
    } else if request.manifest.is_some() || configs != manifest.sources {
        let text = manifest::edit::set_sources(text, &configs)?;
        plan.changes.extend(Change::of_text(&workspace.manifest_file, Some(&text), Role::Precious));
    }
    next.write(workspace, is_uninstall, &mut plan)?;
    takeover::join(&mut plan.changes)?;
    Ok(plan)
}

/// The lock and the record afterwards, each `None` while it is as before.
struct Next {
    lock: Option<Lock>,
    record: Option<Lock>,
}

impl Next {
    fn set_sources(&mut self, workspace: &Workspace, sources: BTreeMap<Name, Terms>) {
        for (lock, old) in
            [(&mut self.lock, &workspace.lock), (&mut self.record, &workspace.record)]
        {
            if old.sources != sources {
                lock.get_or_insert_with(|| Lock::clone(old)).sources = sources.clone();
            }
        }
    }

    fn settle_heading(
        &mut self,
        workspace: &Workspace,
        manifest: &Manifest,
        renderer: &Renderer,
        plan: &mut Plan,
    ) -> Result<()> {
        let lock = self.lock.as_ref().unwrap_or(&workspace.lock);
        let mut fragments = blocks::plan(workspace, manifest, renderer, lock, plan)?;
        fragments.append(&mut host_settings::plan(workspace, manifest, renderer, lock, plan));
        let places: BTreeMap<_, _> =
            Kind::ALL.map(|kind| (kind, renderer.targets.places(kind))).into();
        let heading = (places, workspace.overrides.digest(), fragments);
        for (lock, old) in
            [(&mut self.lock, &workspace.lock), (&mut self.record, &workspace.record)]
        {
            if (&old.places, old.overrides, &old.fragments) != (&heading.0, heading.1, &heading.2) {
                let lock = lock.get_or_insert_with(|| Lock::clone(old));
                (lock.places, lock.overrides, lock.fragments) = heading.clone();
            }
        }
        Ok(())
    }

    fn write(self, workspace: &Workspace, is_uninstall: bool, plan: &mut Plan) -> Result<()> {
        let (old, file) = (&*workspace.lock, &workspace.lock_file);
        let lock = self.lock.as_ref().unwrap_or(old);
        let is_gone = is_uninstall && lock.entries.is_empty();
        let attributes =
            Stored::read(crate::sys::local::child(&workspace.site.baselines, ".gitattributes")?)?;
        if lock.entries.is_empty() && text::to_lf(attributes.text()) == baseline::ATTRIBUTES {
            plan.changes.extend(Change::of_text(&attributes, None, Role::Generated));
        } else if !lock.entries.is_empty() && attributes.text.is_none() {
            plan.changes.extend(Change::of_text(
                &attributes,
                Some(baseline::ATTRIBUTES),
                Role::Generated,
            ));
        }
        let had_markers = text::conflict_markers(file.text()).is_some();
        plan.notes.extend(had_markers.then(|| {
            format!(
                "`{}` holds git's conflict markers, which writing it again settles",
                manifest::LOCK_FILE
            )
        }));
        let needs_writing = had_markers
            || (file.text.is_none() && (workspace.site.is_set_up() || self.lock.is_some()));
        plan.is_pending = plan.visible_changes().next().is_some()
            || needs_writing
            || (self.lock.is_some() && !differs_in_edits_only(old, lock));

        let lock_text = (self.lock.is_some() || needs_writing).then(|| lock.to_text());
        let mut write = |file: &Stored, text: Option<&str>, role| match (is_gone, text) {
            (true, _) => plan.changes.extend(Change::of_text(file, None, role)),
            (false, Some(text)) if role == Role::Local => plan.changes.extend(Change::of_file(
                file.path.clone(),
                file.version(),
                Some(Blob::new(text)),
                role,
            )),
            (false, Some(text)) => plan.changes.extend(Change::of_text(file, Some(text), role)),
            (false, None) => {}
        };
        write(file, lock_text.as_deref(), Role::Generated);
        let record_text = self.record.map(|record| {
            lock_text.filter(|_| record == *lock).unwrap_or_else(|| record.to_text())
        });
        write(&workspace.record_file, record_text.as_deref(), Role::Local);
        Ok(())
    }
}

fn differs_in_edits_only(old: &Lock, new: &Lock) -> bool {
    (&old.places, old.overrides, &old.fragments) == (&new.places, new.overrides, &new.fragments)
        && old.sources == new.sources
        && old.entries.keys().eq(new.entries.keys())
        && old
            .entries
            .values()
            .zip(new.entries.values())
            .all(|(old, new)| old == new || old.without_edits() == new.without_edits())
}
