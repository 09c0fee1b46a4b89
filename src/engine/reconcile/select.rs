//! Which items the manifest wants, and what is to become of each.

use std::collections::{BTreeMap, BTreeSet};

use super::choose::Chooser;
use super::job::{Job, Remark, Selection, Want};
use super::open::{Opened, Reach};
use super::renames;
use crate::base::error::{Error, Result};
use crate::engine::{Goal, Request, Workspace};
use crate::manifest::Manifest;
use crate::manifest::source::{BUNDLED, PROJECT};
use crate::model::item::ItemId;
use crate::model::name::Name;
use crate::source::{RELEASE, Revision};
use crate::state::lock::Entry;

pub(crate) fn select<'a>(
    workspace: &Workspace,
    manifest: &Manifest,
    request: &'a Request,
    opened: &'a BTreeMap<Name, Opened>,
) -> Result<Selection<'a>> {
    let mut named = BTreeSet::new();
    let is_given = |word: &String| request.given.iter().any(|it| it.item.id.answers_to(word));
    for word in request.only.iter().filter(|word| !is_given(word)) {
        named.extend(workspace.installed(word)?);
    }
    let mut selection = Selection {
        jobs: Vec::new(),
        configs: manifest.sources.clone(),
        failures: Vec::new(),
        notes: Vec::new(),
    };
    let mut jobs: BTreeMap<ItemId, Job> = BTreeMap::new();
    for (id, entry) in workspace
        .lock
        .entries
        .iter()
        .filter(|(id, _)| request.only.is_empty() || named.contains(id))
    {
        jobs.insert(id.clone(), installed_job(request, id, entry, opened.get(&entry.source)));
    }
    // The project's own items claim a name first, and the bundled ones last.
    let mut in_order: Vec<_> = opened.iter().collect();
    in_order.sort_by_key(|(id, _)| (id.as_str() != PROJECT, id.as_str() == BUNDLED));
    for (id, opened) in in_order {
        match &opened.source {
            Some(Ok(source)) => {
                let chooser = Chooser { workspace, request, id, opened, source };
                renames::settle_gone(&chooser, &mut jobs);
                chooser.add_new(&mut jobs, &mut selection);
            }
            Some(Err(error)) => {
                selection.failures.push(error.clone().context(format!(
                    "cannot read the source `{id}`, so whether it has changed is unknown"
                )));
            }
            None => {}
        }
    }
    for given in &request.given {
        let (id, source) = (given.item.id.clone(), given.source.clone());
        let owner = workspace.lock.entry(&id).map(|entry| &entry.source);
        if let Some(owner) = owner.filter(|owner| **owner != source && owner.as_str() != BUNDLED) {
            return Err(Error::new(format!("{id} is already installed from `{owner}`"))
                .hint("choose another name, or edit the installed copy"));
        }
        selection.jobs.retain(|skipped| skipped.id != id);
        jobs.insert(id.clone(), Job::new(id, source, Want::Given(given)));
    }
    let renamed: BTreeSet<ItemId> =
        jobs.values().filter(|job| job.id != job.old).map(|job| job.id.clone()).collect();
    // These are on another branch, and may have left git-ignored copies behind.
    for (id, entry) in workspace
        .record
        .entries
        .iter()
        .filter(|(id, _)| request.only.is_empty() && !workspace.lock.entries.contains_key(id))
    {
        if !jobs.contains_key(id) && !renamed.contains(id) {
            jobs.insert(id.clone(), Job::new(id.clone(), entry.source.clone(), Want::Release));
        }
    }
    renames::refuse_taken_names(workspace, &mut jobs);
    selection.jobs.extend(jobs.into_values());
    selection.jobs.sort_by(|a, b| a.id.cmp(&b.id));
    Ok(selection)
}

fn installed_job<'a>(
    request: &Request,
    id: &ItemId,
    entry: &Entry,
    opened: Option<&'a Opened>,
) -> Job<'a> {
    let origin = entry.origin(id.kind);
    let mut job = Job::new(id.clone(), entry.source.clone(), Want::Keep);
    let is_wanted = |opened: &&Opened| {
        !opened.config.excludes(&origin)
            && (opened.config.takes_all() || opened.config.is_picked(&origin))
    };
    job.want = match (&request.goal, opened.filter(is_wanted)) {
        (Goal::Uninstall, _) => Want::Release,
        (Goal::Restore, _) => Want::Restore,
        (Goal::Discard(ids), None) if ids.contains(id) => Want::Discard,
        (_, None) => Want::Remove,
        (_, Some(opened)) => {
            job.id = opened.config.installed_as(&origin);
            let source = opened
                .source
                .as_ref()
                .and_then(|source| source.as_deref().ok())
                .filter(|_| opened.reach == Reach::Everything);
            match source.filter(|_| !is_from_newer_release(entry, &mut job)) {
                Some(source) => {
                    source.offer(&origin).map_or(Want::Release, |offer| Want::Take(source, offer))
                }
                None => Want::Keep,
            }
        }
    };
    job.origin = Some(origin);
    job
}

fn is_from_newer_release(entry: &Entry, job: &mut Job) -> bool {
    let numbers = |release: &str| {
        release
            .split(['.', '-', '+'])
            .take(3)
            .map(|part| part.parse::<u64>().ok())
            .collect::<Vec<_>>()
    };
    let Revision::Release(release) = &entry.revision else { return false };
    let is_newer = numbers(release) > numbers(RELEASE);
    if is_newer {
        job.remark = Some(Remark::Note(format!(
            "left alone: it comes from skillfoundry {release}, which is newer than this one; run `skillfoundry self-update`"
        )));
    }
    is_newer
}
