//! Which items the manifest wants, and what is to become of each.

use std::collections::{BTreeMap, BTreeSet};

use semver::Version;

use super::choose::Chooser;
use super::job::{Job, Jobs, Remark, Selection, Want};
use super::links::{self, Linking};
use super::open::{FetchDepth, Opened};
use super::seen_paths::SeenPaths;
use super::{dependencies, renames};
use crate::base::error::{Error, Result};
use crate::engine::{Goal, Request, Workspace};
use crate::manifest::Manifest;
use crate::manifest::source::{BUNDLED, PROJECT};
use crate::model::item::ItemId;
use crate::model::name::Name;
use crate::source::{RELEASE, Revision};
use crate::state::lock::LockedItem;

pub(crate) fn select<'a>(
    workspace: &Workspace,
    manifest: &Manifest,
    request: &'a Request,
    opened: &'a BTreeMap<Name, Opened>,
) -> Result<Selection<'a>> {
    let mut selection = Selection { configs: manifest.sources.clone(), ..Selection::default() };
    let mut jobs = installed_jobs(workspace, request, opened)?;
    let mut seen = SeenPaths::read(workspace)?;
    // The project's own items claim a name first, and the bundled ones last.
    let mut in_order: Vec<_> = opened.iter().collect();
    in_order.sort_by_key(|(id, _)| (id.as_str() != PROJECT, id.as_str() == BUNDLED));
    for (id, opened) in in_order {
        match &opened.source {
            Some(Ok(source)) => {
                let chooser = Chooser { workspace, request, id, opened, source };
                select_from(&chooser, &mut seen, &mut jobs, &mut selection);
            }
            Some(Err(error)) => selection.failures.push(error.clone().context(format!(
                "cannot read the source `{id}`, so whether it has changed is unknown"
            ))),
            None => {}
        }
    }
    selection.changes.extend(seen.change());
    add_supplied(workspace, request, &mut jobs, &mut selection)?;
    if request.only.is_empty() {
        add_other_branches(workspace, &mut jobs);
    }
    renames::refuse_taken_names(workspace, &mut jobs);
    for (id, opened) in opened {
        if let Some(source) = opened.readable() {
            Linking { workspace, id, opened, source }.link_jobs(&mut jobs, &mut selection);
        }
    }
    links::remove_unused(workspace, request, &mut jobs);
    links::report_needed(workspace, &jobs, &mut selection);
    selection.jobs.extend(jobs.into_values());
    selection.jobs.sort_by(|a, b| a.id.cmp(&b.id));
    Ok(selection)
}

fn select_from<'a>(
    chooser: &Chooser<'a, '_>,
    seen: &mut SeenPaths,
    jobs: &mut Jobs<'a>,
    selection: &mut Selection<'a>,
) {
    let mut claimed = chooser.installed();
    let is_waiting = renames::resolve_absent(chooser, &mut claimed, seen, jobs);
    let additions = chooser.additions(&claimed);
    chooser.report_lacking(&claimed, selection);
    chooser.report_left_out(&additions, selection);
    for offer in additions {
        claimed.insert(offer);
        chooser.add(offer, None, jobs, selection);
    }
    dependencies::add_required(chooser, &mut claimed, jobs, selection);
    dependencies::report_unmet(chooser, jobs);
    dependencies::report_cycles(chooser, jobs);
    // The record must not move past an item that has yet to find its successor.
    let is_current = chooser.opened.depth == FetchDepth::Everything && chooser.is_whole();
    if (is_current && !is_waiting) || !chooser.has_installed_items() {
        seen.record(chooser, &claimed);
    }
}

/// A job for each entry of the lock that the request is about.
fn installed_jobs<'a>(
    workspace: &Workspace,
    request: &Request,
    opened: &'a BTreeMap<Name, Opened>,
) -> Result<Jobs<'a>> {
    let mut named = BTreeSet::new();
    let is_supplied = |word: &String| request.supplied.iter().any(|it| it.item.id.answers_to(word));
    for word in request.only.iter().filter(|word| !is_supplied(word)) {
        named.extend(workspace.installed(word)?);
    }
    let mut jobs = Jobs::new();
    for (id, entry) in &workspace.lock.entries {
        if request.only.is_empty() || named.contains(id) {
            jobs.insert(id.clone(), installed_job(request, id, entry, opened.get(&entry.source)));
        }
    }
    Ok(jobs)
}

fn installed_job<'a>(
    request: &Request,
    id: &ItemId,
    entry: &LockedItem,
    opened: Option<&'a Opened>,
) -> Job<'a> {
    let origin = entry.origin(id.kind);
    let mut job = Job::new(id.clone(), entry.source.clone(), Want::Keep);
    job.want = match (&request.goal, opened.filter(|opened| is_wanted(opened, &origin))) {
        (Goal::Uninstall, _) => Want::Disown,
        (Goal::Restore, _) => Want::Restore,
        _ if !id.kind.is_chosen() => Want::Keep,
        (Goal::Discard(ids), None) if ids.contains(id) => Want::Discard,
        (_, None) => Want::Remove,
        (_, Some(opened)) => {
            job.id = opened.config.installed_as(&origin);
            match opened.readable() {
                Some(source) if opened.depth == FetchDepth::Everything => {
                    job.remark = newer_release_remark(entry);
                    let offer =
                        source.offer(&origin).filter(|it| it.path_text() == entry.path_text());
                    match offer {
                        _ if job.remark.is_some() => Want::Keep,
                        Some(offer) => Want::Take(source, offer),
                        None => Want::Disown,
                    }
                }
                _ => Want::Keep,
            }
        }
    };
    job.origin = Some(origin);
    job
}

/// Which plugin an item is in shows only in its source, so it stays while that is not read.
fn is_wanted(opened: &Opened, origin: &ItemId) -> bool {
    let config = &opened.config;
    let is_in_a_plugin = || match opened.readable().and_then(|source| source.offer(origin)) {
        Some(offer) => config.takes_unnamed(&offer.plugins),
        None => !config.plugins.is_empty(),
    };
    !config.excludes(origin) && (config.takes_all() || config.is_picked(origin) || is_in_a_plugin())
}

/// An older binary must not take a teammate's bundled item back to its own version.
fn newer_release_remark(entry: &LockedItem) -> Option<Remark> {
    let Revision::Release(release) = &entry.revision else { return None };
    (Version::parse(release).ok()? > Version::parse(RELEASE).ok()?).then(|| {
        Remark::Note(format!(
            "left alone: it comes from skillfoundry {release}, which is newer than this one; run `skillfoundry self-update`"
        ))
    })
}

fn add_supplied<'a>(
    workspace: &Workspace,
    request: &'a Request,
    jobs: &mut Jobs<'a>,
    selection: &mut Selection<'a>,
) -> Result<()> {
    for supplied in &request.supplied {
        let id = &supplied.item.id;
        if let Some(LockedItem { source: owner, .. }) = workspace.lock.entry(id)
            && *owner != supplied.source
            && owner.as_str() != BUNDLED
        {
            return Err(Error::new(format!("{id} is already installed from `{owner}`"))
                .hint("choose another name, or edit the installed copy"));
        }
        selection.jobs.retain(|skipped| skipped.id != *id);
        // A new item of the project's own is taken from that source, which mends its references.
        let is_taken =
            |job: &Job| job.source == supplied.source && matches!(job.want, Want::Take(..));
        if supplied.source.as_str() == PROJECT
            && workspace.lock.entry(id).is_none()
            && jobs.get(id).is_some_and(is_taken)
        {
            continue;
        }
        let job = Job::new(id.clone(), supplied.source.clone(), Want::Supplied(supplied));
        jobs.insert(id.clone(), job);
    }
    Ok(())
}

/// Items that this checkout wrote on another branch may have left git-ignored copies behind.
fn add_other_branches(workspace: &Workspace, jobs: &mut Jobs) {
    let renamed: BTreeSet<ItemId> =
        jobs.values().filter(|job| job.id != job.old).map(|job| job.id.clone()).collect();
    for (id, entry) in &workspace.record.entries {
        if !workspace.lock.entries.contains_key(id)
            && !jobs.contains_key(id)
            && !renamed.contains(id)
            && !workspace.renamed_by_git.values().any(|former| former == id)
        {
            jobs.insert(id.clone(), Job::new(id.clone(), entry.source.clone(), Want::Disown));
        }
    }
}
