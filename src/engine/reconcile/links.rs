//! Gives each taken item its references, and makes the jobs for the shared files that they need.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::job::{Job, Jobs, Remark, Selection, Want};
use super::open::{FetchDepth, Opened};
use crate::base::content::Blob;
use crate::base::error::{Error, Result};
use crate::base::text::short_list;
use crate::engine::sources::Origin;
use crate::engine::{Goal, Request, Workspace};
use crate::model::item::{Item, ItemId};
use crate::model::name::Name;
use crate::model::reference::SHARED_FILES;
use crate::model::warning::Warning;
use crate::plan::{Action, Detail, Entries, ItemPlan};
use crate::source::references::{self, Links, Usage};
use crate::source::{Offer, Source};
use crate::state::lock::LockedItem;
use crate::sys::memo::Memo;

/// One source that has been read, as one project uses it.
#[derive(Clone, Copy)]
pub(super) struct Linking<'a, 'b> {
    pub workspace: &'b Workspace,
    pub id: &'b Name,
    pub opened: &'b Opened,
    pub source: &'a Source,
}

impl<'a> Linking<'a, '_> {
    pub(super) fn link_jobs(self, jobs: &mut Jobs<'a>, selection: &mut Selection<'a>) {
        let offers: Vec<&Offer> =
            jobs.values().filter_map(|job| job.offer_from(self.source)).collect();
        if offers.is_empty() {
            return;
        }
        let root = self.workspace.installation.root.to_string_lossy();
        let memo = Memo::open(&self.workspace.env, &["references", &root, self.id.as_str()]);
        let mut links = self.link(&offers, &self.installed(jobs), &memo);
        memo.save();
        for job in jobs.values_mut() {
            if let Some(offer) = job.offer_from(self.source) {
                job.linked = links.items.remove(&offer.id).map(Box::new);
                job.warnings.extend(links.broken.remove(&offer.id).map(Warning::BrokenReferences));
            }
        }
        for (id, item) in links.shared {
            match self.shared_job(&id, item, jobs) {
                Ok(job) => {
                    jobs.insert(id, job);
                }
                Err(error) => selection.failures.push(error.context(&id)),
            }
        }
    }

    /// An installed item as this revision of its source has it, for a baseline that is lost.
    pub(super) fn relink(self, id: &ItemId, locked: &LockedItem) -> Option<Item> {
        let installed = self.installed(&Jobs::new());
        let offers: Vec<&Offer> = installed.keys().filter_map(|id| self.source.offer(id)).collect();
        let mut links = self.link(&offers, &installed, &Memo::default());
        let origin = locked.origin(id.kind);
        let shared = links.shared.remove(id);
        (links.items.remove(&origin).or(shared.and_then(Result::ok)))
            .or_else(|| self.source.item(self.source.offer(&origin)?).ok().cloned())
    }

    fn link(self, offers: &[&Offer], installed: &BTreeMap<ItemId, ItemId>, memo: &Memo) -> Links {
        let folder = match &self.opened.origin {
            Origin::Own(folder) | Origin::Folder(folder) => {
                folder.strip_prefix(&self.workspace.installation.root).ok()
            }
            Origin::Bundled | Origin::Team(_) | Origin::Git { .. } => None,
        };
        let folder = folder.map(|folder| folder.to_string_lossy().replace('\\', "/"));
        let own_root = match &self.opened.origin {
            Origin::Own(root) | Origin::Team(root) => Some(root.as_path()),
            _ => None,
        };
        let usage =
            Usage { source_id: self.id, installed, in_project: folder.as_deref(), own_root };
        references::link(self.source, offers, &usage, memo)
    }

    /// From the source's id of each item that will be installed, to the id that it will have.
    fn installed(self, jobs: &Jobs) -> BTreeMap<ItemId, ItemId> {
        let untouched =
            self.workspace.lock.items_of(self.id).filter(|(id, _)| !jobs.contains_key(id));
        let mut installed: BTreeMap<_, _> =
            untouched.map(|(id, it)| (it.origin(id.kind), id.clone())).collect();
        for job in jobs.values().filter(|job| job.source == *self.id && !job.is_leaving()) {
            let origin = job.offer_from(self.source).map(|offer| &offer.id).or(job.origin.as_ref());
            installed.extend(origin.map(|origin| (origin.clone(), job.id.clone())));
        }
        installed
    }

    fn shared_job(self, id: &ItemId, item: Result<Item>, jobs: &Jobs) -> Result<Job<'a>> {
        let mut item = item?;
        self.workspace.installation.relabel(SHARED_FILES)?;
        let locked = self.workspace.lock.entry(id);
        if let Some(locked) = locked {
            if locked.source != *self.id {
                let message =
                    format!("the source `{}` has shared files of this name too", locked.source);
                return Err(Error::new(message)
                    .hint("give one of the two sources another name in `skillfoundry.toml`"));
            }
            if has_staying_user(self.workspace, id, jobs) {
                let is_update = self.opened.depth == FetchDepth::Everything;
                let wins = if is_update { Wins::New } else { Wins::Locked };
                add_locked_files(self.workspace, &mut item, wins)?;
            }
        }
        let job = Job::new(id.clone(), self.id.clone(), Want::TakeShared(self.source));
        Ok(Job { origin: locked.map(|_| id.clone()), linked: Some(Box::new(item)), ..job })
    }
}

/// Which version of a shared file stands where there are two.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wins {
    New,
    Locked,
}

/// The job for shared files that an item outside this plan needs: new files come, and none goes.
pub(super) fn only_adding<'a>(workspace: &Workspace, job: &Job<'a>, wins: Wins) -> Job<'a> {
    let mut linked = job.linked.clone();
    let is_merged =
        linked.as_mut().is_some_and(|item| add_locked_files(workspace, item, wins).is_ok());
    let want = if is_merged { job.want } else { Want::Keep };
    Job { linked, ..Job::new(job.id.clone(), job.source.clone(), want) }
}

/// Items that stay at their locked versions still need the shared files that were locked with them.
fn add_locked_files(workspace: &Workspace, item: &mut Item, wins: Wins) -> Result<()> {
    let id = &item.id.clone();
    if workspace.lock.entry(id).is_none() {
        return Ok(());
    }
    let Some(old) = workspace.locked_item(id)? else {
        return Err(Error::new("its baseline is missing or altered")
            .hint("run `skillfoundry update` first"));
    };
    for (path, mut blob) in old.files {
        if wins == Wins::New && item.files.contains_key(&path) {
            continue;
        }
        // No baseline holds a binary, but its copy does.
        if !blob.is_known() {
            let copies = workspace.copies_of(id);
            let mut files = copies.iter().filter_map(|copy| Blob::read(&path.under(copy)).ok());
            let Some(found) = files.find(|it| it.digest() == blob.digest()) else { continue };
            blob = found;
        }
        match old.adaptation.references.get(&path) {
            Some(references) => item.adaptation.references.insert(path.clone(), references.clone()),
            None => item.adaptation.references.remove(&path),
        };
        item.files.insert(path, blob);
    }
    Ok(())
}

/// Whether an installed item that requires `id` stays as it is locked.
fn has_staying_user(workspace: &Workspace, id: &ItemId, jobs: &Jobs) -> bool {
    let stays = |job: &Job| matches!(job.want, Want::Keep | Want::Restore);
    workspace.lock.users_of(id).any(|user| jobs.get(user).is_none_or(stays))
}

/// Shared files go with their last user.
pub(super) fn remove_unused(workspace: &Workspace, request: &Request, jobs: &mut Jobs) {
    for (id, entry) in workspace.lock.entries.iter().filter(|(id, _)| !id.kind.is_chosen()) {
        let is_taken = jobs.get(id).is_some_and(|job| matches!(job.want, Want::TakeShared(_)));
        let mut linked = jobs.values().filter_map(|job| job.linked.as_ref());
        let is_needed = is_taken || linked.any(|it| it.requires.contains(id));
        if is_needed || has_staying_user(workspace, id, jobs) {
            // A user that leaves may turn out to stay as the user's own, and `pin` then needs a plan.
            if workspace.lock.users_of(id).any(|user| jobs.get(user).is_some_and(Job::is_leaving)) {
                let keep = Job::new(id.clone(), entry.source.clone(), Want::Keep);
                jobs.entry(id.clone()).or_insert(keep);
            }
            continue;
        }
        let want =
            if matches!(request.goal, Goal::Discard(_)) { Want::Discard } else { Want::Disown };
        let remark = Some(Remark::Detail("no item needs them".to_owned()));
        jobs.insert(id.clone(), Job { remark, ..Job::new(id.clone(), entry.source.clone(), want) });
    }
}

/// Whether the source of some shared files keeps any other item in the lock.
pub(super) fn source_stays(workspace: &Workspace, files: &Job, jobs: &[Job]) -> bool {
    let leaves = |id: &ItemId| jobs.iter().any(|job| job.old == *id && job.is_leaving());
    workspace.lock.items_of(&files.source).any(|(id, _)| id.kind.is_chosen() && !leaves(id))
}

/// Keeps shared files for an item that has become the user's own, and so is no longer in the lock.
/// Their folder is recorded as preexisting, which no later plan takes a file from.
pub(super) fn pin(workspace: &Workspace, id: &ItemId, plan: &mut ItemPlan) {
    if plan.outcome.action == Action::Removed {
        let folder = workspace.installation.path(SHARED_FILES);
        plan.changes.retain(|change| !change.path.starts_with(&folder));
        plan.outcome.action = Action::Kept;
        plan.outcome.warnings.clear();
        plan.outcome.details = vec![Detail::Reason("an item of your own may need them".to_owned())];
        return;
    }
    let entries = plan.entries.get_or_insert_with(|| Entries {
        locked: workspace.lock.entries.get(id).cloned(),
        last_written: workspace.record.entries.get(id).cloned(),
    });
    for entry in [&mut entries.locked, &mut entries.last_written].into_iter().flatten() {
        let entry = Arc::make_mut(entry);
        entry.preexisting.clone_from(&entry.copies);
    }
}

/// Says what still needs each item that goes.
pub(super) fn report_needed(workspace: &Workspace, jobs: &Jobs, selection: &mut Selection) {
    let required: BTreeSet<&ItemId> =
        workspace.lock.entries.values().flat_map(|it| &it.requires).collect();
    for id in required.into_iter().filter(|id| jobs.get(id).is_some_and(Job::is_leaving)) {
        let stays = |user: &ItemId| jobs.get(user).is_none_or(|job| !job.is_leaving());
        let users = workspace.lock.users_of(id).filter(|user| stays(user));
        let users: Vec<&Name> = users.map(|user| &user.name).collect();
        if id.kind.is_chosen() && !users.is_empty() {
            selection.notes.push(format!(
                "{id} is needed by {}; `skillfoundry update` mends links to its files",
                short_list(&users, 5)
            ));
        }
    }
}
