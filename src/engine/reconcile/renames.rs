//! What became of an installed item that its source no longer offers under its name.

use std::collections::BTreeMap;

use super::choose::Chooser;
use super::job::{Job, Remark, Want};
use crate::base::content::Blob;
use crate::base::error::Error;
use crate::engine::Workspace;
use crate::merge;
use crate::model::frontmatter;
use crate::model::item::{ItemId, Kind};
use crate::source::Offer;
use crate::state::baseline::Baseline;

/// Each such item is unreadable, renamed or gone.
pub(crate) fn settle_gone<'a>(chooser: &Chooser<'a, '_>, jobs: &mut BTreeMap<ItemId, Job<'a>>) {
    let (source, config) = (chooser.source, &chooser.opened.config);
    let is_absent = |job: &Job| job.source == *chooser.id && matches!(job.want, Want::Release);
    if !jobs.values().any(is_absent) {
        return;
    }
    let claimed = chooser.claimed(jobs);
    let mut new: Vec<&Offer> = source
        .offers
        .iter()
        .filter(|offer| !claimed.contains(&offer.id) && !config.excludes(&offer.id))
        .collect();
    let mut gone = Vec::new();
    for job in jobs.values_mut().filter(|job| is_absent(job)) {
        let path = &chooser.workspace.lock.entries[&job.old].path;
        let is_it = |it: &&crate::source::Unreadable| {
            it.id == job.origin || path.as_ref().is_some_and(|path| path.as_str() == it.path)
        };
        // What could not be listed may be where the item has moved to.
        let unreadable = source
            .unreadable
            .iter()
            .find(is_it)
            .or_else(|| source.unreadable.iter().find(|it| it.id.is_none()));
        if let Some(index) =
            new.iter().position(|offer| offer.path == *path && offer.id.kind == job.id.kind)
        {
            follow(chooser, job, new.remove(index));
        } else if let Some(unreadable) = unreadable {
            (job.want, job.remark) = (Want::Keep, Some(Remark::Problem(unreadable.error.clone())));
        } else if let Some(path) = path.as_ref().filter(|path| source.has_file(path)) {
            let error = Error::new(format!("`{path}` no longer reads as an agent"))
                .hint("give it frontmatter with a `name` and a `description`, or delete it");
            (job.want, job.remark) = (Want::Keep, Some(Remark::Problem(error)));
        } else if source.offers.is_empty() {
            let error = Error::new(format!(
                "its source `{}` now has no items at all, which may be a mistake",
                chooser.id
            ));
            let hint = format!("if that is meant, run `skillfoundry remove {}`", job.old.name);
            (job.want, job.remark) = (Want::Keep, Some(Remark::Problem(error.hint(hint))));
        } else {
            job.remark = Some(Remark::Detail("gone from its source".to_owned()));
            gone.push(job);
        }
    }
    source.prefetch(if gone.is_empty() { &[] } else { &new });
    for kind in Kind::ALL {
        let mut gone: Vec<_> = gone.iter_mut().filter(|job| job.id.kind == kind).collect();
        let new: Vec<_> =
            new.iter().filter(|offer| offer.id.kind == kind && !gone.is_empty()).collect();
        let old_main = |job: &Job| {
            Baseline::read(&chooser.workspace.site.baseline_file(&job.old))
                .ok()?
                .files
                .remove(kind.main_file())
        };
        let old_mains: Vec<Option<Blob>> = gone.iter().map(|job| old_main(job)).collect();
        let old_bodies: Vec<&str> = old_mains.iter().map(|main| body(main.as_ref())).collect();
        let new_bodies: Vec<&str> = new
            .iter()
            .map(|offer| body(source.item(offer).ok().and_then(|item| item.main())))
            .collect();
        for (from, to) in merge::pair_up(&old_bodies, &new_bodies) {
            follow(chooser, gone[from], new[to]);
        }
    }
}

fn follow<'a>(chooser: &Chooser<'a, '_>, job: &mut Job<'a>, offer: &'a Offer) {
    // An alias is the user's name for it, whatever upstream calls it.
    if job.origin.as_ref() == Some(&job.id) {
        job.id = chooser.opened.config.installed_as(&offer.id);
    }
    (job.want, job.remark) = (Want::Take(chooser.source, offer), None);
}

/// A rename rewrites the frontmatter, so only the body says whether two items are one.
fn body(main: Option<&Blob>) -> &str {
    frontmatter::body(main.and_then(Blob::text).unwrap_or(""))
}

/// An item cannot move to a name that another has or is about to have.
pub(crate) fn refuse_taken_names(workspace: &Workspace, jobs: &mut BTreeMap<ItemId, Job>) {
    let moving: Vec<ItemId> =
        jobs.values().filter(|job| job.id != job.old).map(|job| job.old.clone()).collect();
    for old in moving {
        let id = jobs[&old].id.clone();
        if workspace.lock.entries.contains_key(&id)
            || jobs.values().any(|other| other.id == id && other.old != old)
        {
            let job = jobs.get_mut(&old).expect("it was found among the jobs");
            let error = Error::new(format!(
                "it is to be called `{}`, which is another item's name",
                id.name
            ));
            let hint = format!(
                "give it another with `skillfoundry add {} --{} NAME --as NAME`",
                job.source, id.kind
            );
            (job.id, job.want, job.remark) =
                (old, Want::Keep, Some(Remark::Problem(error.hint(hint))));
        }
    }
}
