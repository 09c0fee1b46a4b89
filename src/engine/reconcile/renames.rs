//! What became of an installed item that its source no longer offers as it was locked.
//!
//! An item is its source and its path. While that path exists, nothing replaces it. When it is gone,
//! only a path that is new since the lock can succeed it.

use std::collections::{BTreeMap, HashSet};

use super::choose::{Chooser, Claimed};
use super::job::{Job, Jobs, Remark, Want};
use super::seen_paths::SeenPaths;
use crate::base::content::Blob;
use crate::base::error::Error;
use crate::base::rel_path::{below, split};
use crate::engine::Workspace;
use crate::merge;
use crate::model::frontmatter;
use crate::model::item::ItemId;
use crate::source::Offer;
use crate::source::folder_names::is_item_folder;
use crate::source::git::Rename;
use crate::source::plugin::Plugin;
use crate::state::baseline::Baseline;
use crate::state::lock::LockedItem;

/// The percentage of shared words at which a new item is named as a likely successor.
const LIKELY: usize = 50;
/// Plugins make namesakes from one template, so a move between plugins must be this faithful.
const ACROSS_PLUGINS: usize = 95;

/// An installed item whose path is gone.
struct Gone<'a, 'j> {
    job: &'j mut Job<'a>,
    entry: &'j LockedItem,
    /// Its main file's body as it was locked.
    body: String,
    /// Whether upstream had it as a command, which we gave the form of a skill.
    was_command: bool,
}

/// Makes each such job follow a rename, hold the item, or let it go. Returns whether any waits for
/// the user to decide on a successor.
pub(super) fn resolve_absent<'a>(
    chooser: &Chooser<'a, '_>,
    claimed: &mut Claimed,
    seen: &mut SeenPaths,
    jobs: &mut Jobs<'a>,
) -> bool {
    let mut gone = Vec::new();
    for job in jobs.values_mut() {
        if job.source != *chooser.id || !matches!(job.want, Want::Disown) {
            continue;
        }
        let entry = &*chooser.workspace.lock.entries[&job.old];
        if let Some(offer) = chooser.source.offer_at(job.id.kind, entry.path_text()) {
            follow(chooser, job, offer, claimed);
        } else if let Some(error) = obstacle(chooser, job, entry) {
            hold(job, error);
        } else {
            let path = chooser.workspace.installation.baseline_file(&job.old);
            let baseline = Baseline::read(&path).unwrap_or_default();
            let body = body(baseline.files.get(job.id.kind.main_file())).to_owned();
            let was_command = job.id.kind.is_folder() && baseline.adaptation.original.is_some();
            gone.push(Gone { job, entry, body, was_command });
        }
    }
    !gone.is_empty() && find_successors(chooser, claimed, seen, gone)
}

/// Why an item that is not offered at its path cannot be taken for gone.
fn obstacle(chooser: &Chooser, job: &Job, entry: &LockedItem) -> Option<Error> {
    let source = chooser.source;
    let path = entry.path_text();
    let mut unreadable = source.unreadable.iter();
    // What could not be listed may be where the item has moved to.
    let unreadable = (unreadable.clone().find(|it| it.path == path))
        .or_else(|| unreadable.find(|it| it.id == job.origin || it.id.is_none()));
    if let Some(unreadable) = unreadable {
        return Some(unreadable.error.clone());
    }
    if source.main_file_at(path).is_some() {
        let message = format!("`{path}` no longer reads as the {} that it was", job.id.kind);
        let hint = "give it frontmatter with a `name` and a `description`, or delete it";
        return Some(Error::new(message).hint(hint));
    }
    if source.offers.is_empty() {
        let message =
            format!("its source `{}` now has no items at all, which may be a mistake", chooser.id);
        let hint = format!("if that is meant, run `skillfoundry remove {}`", job.old.name);
        return Some(Error::new(message).hint(hint));
    }
    None
}

fn find_successors<'a>(
    chooser: &Chooser<'a, '_>,
    claimed: &mut Claimed,
    seen: &mut SeenPaths,
    gone: Vec<Gone<'a, '_>>,
) -> bool {
    let source = chooser.source;
    let is_free = |offer: &&Offer| !claimed.has_path(offer) && !chooser.excludes(offer);
    let free: Vec<&Offer> = source.offers.iter().filter(is_free).collect();
    let may_be_new =
        |offer: &&Offer| gone.iter().any(|it| seen.is_new(chooser, offer, it.entry) != Some(false));
    let new: Vec<&Offer> = free.iter().copied().filter(may_be_new).collect();
    source.prefetch(&new);
    let new_bodies: Vec<&str> = new.iter().map(|offer| offered_body(chooser, offer)).collect();
    let old_bodies: Vec<&str> = gone.iter().map(|it| it.body.as_str()).collect();
    let close: BTreeMap<usize, usize> =
        merge::pair_up(&old_bodies, &new_bodies).into_iter().collect();
    let mut histories: BTreeMap<String, Vec<Rename>> = BTreeMap::new();

    let mut undecided = Vec::new();
    for (at, item) in gone.into_iter().enumerate() {
        let rivals: Vec<&Offer> = (new.iter().copied())
            .filter(|it| it.id.kind == item.job.id.kind && !claimed.has_path(it))
            .filter(|it| seen.is_new(chooser, it, item.entry) == Some(true))
            .collect();
        let by_text = close.get(&at).map(|to| new[*to]).filter(|offer| {
            rivals.iter().any(|rival| rival.id == offer.id)
                && is_faithful(&item, offer, shared_words(&item.body, offered_body(chooser, offer)))
        });
        let successor = by_text
            .or_else(|| skill_for_command(chooser, &item, &rivals))
            .or_else(|| after_moved_source(chooser, &item, &free, claimed))
            .or_else(|| by_history(chooser, &item, &rivals, &mut histories));
        match successor {
            Some(offer) => follow(chooser, item.job, offer, claimed),
            None => undecided.push(item),
        }
    }
    let mut is_waiting = false;
    for item in undecided {
        is_waiting |= hold_or_release(chooser, claimed, seen, item, &free);
    }
    is_waiting
}

/// A skill that takes a command's name in the same plugin is that command to a host, whatever its text.
fn skill_for_command<'a>(
    chooser: &Chooser,
    item: &Gone,
    rivals: &[&'a Offer],
) -> Option<&'a Offer> {
    let plugin_of = |path: &str| {
        let roots = chooser.source.plugins.iter().filter_map(Plugin::root);
        roots.filter(|root| below(root, path).is_some()).max_by_key(|root| root.len())
    };
    rivals.iter().copied().find(|offer| {
        item.was_command
            && item.job.origin.as_ref() == Some(&offer.id)
            && chooser.source.item(offer).is_ok_and(|new| new.adaptation.original.is_none())
            && plugin_of(offer.path_text()) == plugin_of(item.entry.path_text())
    })
}

/// Where the user has pointed the source at another place, the name is all that can be followed.
fn after_moved_source<'a>(
    chooser: &Chooser<'a, '_>,
    item: &Gone,
    free: &[&'a Offer],
    claimed: &Claimed,
) -> Option<&'a Offer> {
    let mut same_name = free.iter().copied().filter(|it| item.job.origin.as_ref() == Some(&it.id));
    let is_elsewhere = !chooser.source.searches(item.entry.path_text());
    let has_moved =
        chooser.opened.has_moved && (is_elsewhere || chooser.source.repository().is_none());
    same_name.find(|offer| has_moved && !claimed.has_path(offer))
}

/// Git sees a rename in the commit that made it, however much the text has changed since.
fn by_history<'a>(
    chooser: &Chooser<'a, '_>,
    item: &Gone,
    rivals: &[&'a Offer],
    histories: &mut BTreeMap<String, Vec<Rename>>,
) -> Option<&'a Offer> {
    let commit = item.entry.revision.commit()?;
    if rivals.is_empty() {
        return None;
    }
    let reference = chooser.source.tag.as_deref().or(chooser.opened.config.reference.as_deref());
    let repository = chooser.source.repository()?;
    let renames = histories.entry(commit.to_owned());
    let renames =
        renames.or_insert_with(|| repository.renames(reference, commit).unwrap_or_default());
    let path = item.entry.path_text();
    let in_folder = format!("{path}/{}", item.job.id.kind.main_file());
    let chain = [path, in_folder.trim_start_matches('/')]
        .into_iter()
        .find_map(|it| Rename::chain(renames, it))?;
    let is_its_end =
        |offer: &&Offer| chooser.source.main_file_at(offer.path_text()).as_ref() == Some(&chain.to);
    let offer = rivals.iter().copied().find(is_its_end)?;
    is_faithful(item, offer, chain.similarity.into()).then_some(offer)
}

fn is_faithful(item: &Gone, offer: &Offer, similarity: usize) -> bool {
    let plugin_folder = |path| {
        let (parent, folder) = split(split(path).0);
        (!parent.is_empty() && is_item_folder(folder)).then_some(parent)
    };
    match (plugin_folder(item.entry.path_text()), plugin_folder(offer.path_text())) {
        (Some(old), Some(new)) if old != new => similarity >= ACROSS_PLUGINS,
        _ => true,
    }
}

/// Holds the item if something else may be meant to take its place, and says what.
fn hold_or_release<'a>(
    chooser: &Chooser<'a, '_>,
    claimed: &mut Claimed,
    seen: &mut SeenPaths,
    item: Gone<'a, '_>,
    free: &[&'a Offer],
) -> bool {
    let Gone { job, entry, body, .. } = item;
    let score = |offer: &'a Offer| {
        if offer.id.name == entry.name || *offer.declared_name() == entry.name {
            return Some((usize::MAX, offer));
        }
        let may_be_new = seen.is_new(chooser, offer, entry) != Some(false);
        may_be_new.then(|| (shared_words(&body, offered_body(chooser, offer)), offer))
    };
    let rivals =
        free.iter().copied().filter(|it| it.id.kind == job.id.kind && !claimed.has_path(it));
    let likely = rivals.filter_map(score).filter(|it| it.0 >= LIKELY).max_by_key(|it| it.0);
    let gone = format!("`{}` is gone from its source", entry.path_text());
    let remove = format!("`skillfoundry remove {}`", job.old.qualified());
    let copy = chooser.source.passed_over.iter().find(|(id, _)| Some(id) == job.origin.as_ref());
    if let Some((_, offer)) = likely {
        claimed.insert(offer);
        let ItemId { kind, name } = &offer.id;
        let path = offer.path_text();
        let add = format!("`skillfoundry add {} --{kind} {name}`", chooser.id);
        let error = Error::new(format!("{gone}, and `{path}` may or may not be its successor"));
        let hint = format!("to let it go, run {remove}; to take the other, then run {add}");
        hold(job, error.hint(hint));
    } else if let Some((_, path)) = copy {
        let error = Error::new(format!("{gone}, and `{path}` is only a mirror or a translation"));
        hold(job, error.hint(format!("to let it go, run {remove}")));
    } else {
        job.remark = Some(Remark::Detail("gone from its source".to_owned()));
        return false;
    }
    true
}

fn hold(job: &mut Job, error: Error) {
    job.want = Want::Keep;
    job.remark = Some(Remark::Problem(error));
}

fn follow<'a>(
    chooser: &Chooser<'a, '_>,
    job: &mut Job<'a>,
    offer: &'a Offer,
    claimed: &mut Claimed,
) {
    // An alias is the user's name for it, whatever upstream calls it.
    if job.origin.as_ref() == Some(&job.id) {
        job.id = chooser.opened.config.installed_as(&offer.id);
    }
    job.want = Want::Take(chooser.source, offer);
    claimed.insert(offer);
}

fn offered_body<'a>(chooser: &Chooser<'a, '_>, offer: &'a Offer) -> &'a str {
    body(chooser.source.item(offer).ok().and_then(|item| item.main()))
}

/// A rename rewrites the frontmatter, so only the body says whether two items are one.
fn body(main: Option<&Blob>) -> &str {
    frontmatter::body(main.and_then(Blob::text).unwrap_or(""))
}

/// The percentage of the words in either text that are in both.
fn shared_words(a: &str, b: &str) -> usize {
    let [a, b] = [a, b].map(|text| text.split_whitespace().collect::<HashSet<_>>());
    a.intersection(&b).count() * 100 / a.union(&b).count().max(1)
}

/// An item cannot move to a name that another has or is about to have.
pub(super) fn refuse_taken_names(workspace: &Workspace, jobs: &mut Jobs) {
    let moving = jobs.values().filter(|job| job.id != job.old);
    let moving: Vec<ItemId> = moving.map(|job| job.old.clone()).collect();
    for old in moving {
        let id = jobs[&old].id.clone();
        let is_taken = workspace.lock.entries.contains_key(&id)
            || jobs.values().any(|other| other.id == id && other.old != old);
        if is_taken && let Some(job) = jobs.get_mut(&old) {
            let ItemId { kind, name } = id;
            let error =
                Error::new(format!("it is to be called `{name}`, which is another item's name"));
            let hint = format!(
                "give it another with `skillfoundry add {} --{kind} NAME --as NAME`",
                job.source
            );
            hold(job, error.hint(hint));
            job.id = old;
        }
    }
}
