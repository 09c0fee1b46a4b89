//! Chooses the items of one source that are wanted and not yet installed.

use std::collections::{BTreeMap, BTreeSet};

use super::job::{Job, Remark, Selection, Want};
use super::open::{Opened, Reach};
use crate::base::error::Error;
use crate::engine::{Request, Workspace};
use crate::manifest::source::{BUNDLED, PROJECT};
use crate::model::item::ItemId;
use crate::model::name::Name;
use crate::source::{Offer, Source};

/// Chooses among the items of one source that has been read.
pub(crate) struct Chooser<'a, 'b> {
    pub workspace: &'b Workspace,
    pub request: &'b Request,
    pub id: &'b Name,
    pub opened: &'b Opened,
    pub source: &'a Source,
}

impl<'a> Chooser<'a, '_> {
    /// The source's ids of its items that are installed, or that an installed one is to become.
    pub(crate) fn claimed(&self, jobs: &BTreeMap<ItemId, Job>) -> BTreeSet<ItemId> {
        let entries =
            self.workspace.lock.entries.iter().filter(|(_, entry)| entry.source == *self.id);
        let taken = jobs
            .values()
            .filter(|job| job.source == *self.id && job.origin.is_some())
            .filter_map(|job| match job.want {
                Want::Take(_, offer) if job.origin.as_ref() != Some(&offer.id) => {
                    Some(offer.id.clone())
                }
                _ => None,
            });
        entries.map(|(id, entry)| entry.origin(id.kind)).chain(taken).collect()
    }

    pub(crate) fn add_new(
        &self,
        jobs: &mut BTreeMap<ItemId, Job<'a>>,
        selection: &mut Selection<'a>,
    ) {
        let claimed = self.claimed(jobs);
        let is_new = |offer: &&Offer| {
            !claimed.contains(&offer.id) && self.wants(&offer.id, offer.on_request, &claimed)
        };
        let mut new: Vec<(&Offer, Option<Remark>)> =
            self.source.offers.iter().filter(is_new).map(|offer| (offer, None)).collect();
        let taken = jobs.values().filter_map(|job| job.offer_from(self.source));
        let mut needing: Vec<&Offer> = taken
            .chain(new.iter().map(|(offer, _)| *offer))
            .filter(|offer| !offer.requires.is_empty())
            .collect();
        while let Some(needer) = needing.pop() {
            for offer in self
                .source
                .offers
                .iter()
                .filter(|offer| needer.requires.iter().any(|word| offer.id.answers_to(word)))
            {
                if !claimed.contains(&offer.id)
                    && !self.opened.config.excludes(&offer.id)
                    && !new.iter().any(|(other, _)| other.id == offer.id)
                {
                    new.push((offer, Some(Remark::Detail(format!("needed by {}", needer.id)))));
                    needing.push(offer);
                }
            }
        }
        for (offer, remark) in new {
            let job = Job::new(
                self.opened.config.installed_as(&offer.id),
                self.id.clone(),
                Want::Take(self.source, offer),
            );
            self.claim(Job { remark, ..job }, offer, jobs, selection);
        }
        self.report_lacking(&claimed, selection);
    }

    /// Whether the request is about the whole source, and not some of its installed items.
    fn is_whole(&self) -> bool {
        self.request.only.is_empty()
            || self.request.only.iter().any(|word| word == self.id.as_str())
    }

    /// Whether items are taken that the manifest does not name.
    fn follows(&self, claimed: &BTreeSet<ItemId>) -> bool {
        self.is_whole()
            && self.opened.config.takes_all()
            && (self.opened.reach >= Reach::Additions || claimed.is_empty())
    }

    fn wants(&self, id: &ItemId, is_on_request: bool, claimed: &BTreeSet<ItemId>) -> bool {
        let config = &self.opened.config;
        !config.excludes(id)
            && ((self.follows(claimed) && !is_on_request)
                || (self.is_whole() && config.is_picked(id)))
    }

    /// Names what is wanted and cannot be had. An installed item speaks for itself.
    fn report_lacking(&self, claimed: &BTreeSet<ItemId>, selection: &mut Selection<'a>) {
        let (source, follows) = (self.source, self.follows(claimed));
        for unreadable in &source.unreadable {
            let is_installed = |id: &ItemId| {
                let entries =
                    self.workspace.lock.entries.values().filter(|entry| entry.source == *self.id);
                (claimed.contains(id) && source.offer(id).is_none())
                    || entries
                        .filter_map(|entry| entry.path.as_ref())
                        .any(|path| path.as_str() == unreadable.path)
            };
            match &unreadable.id {
                Some(id) if is_installed(id) || !self.wants(id, false, claimed) => {}
                Some(id) => selection.jobs.push(self.skipped(id, unreadable.error.clone())),
                None if follows => selection
                    .failures
                    .push(unreadable.error.clone().context(format!("source `{}`", self.id))),
                None => {}
            }
        }
        let is_unknown = |id: &ItemId| {
            source.offer(id).is_none()
                && !claimed.contains(id)
                && !source.unreadable.iter().any(|it| it.id.as_ref() == Some(id))
        };
        for pick in self
            .opened
            .config
            .picks()
            .filter(|pick| self.wants(pick, true, claimed) && is_unknown(pick))
        {
            let error = Error::new(format!("the source `{}` has no such {}", self.id, pick.kind));
            selection
                .jobs
                .push(self.skipped(&pick, error.hint("correct its name in `skillfoundry.toml`")));
        }
        if follows
            && source.offers.is_empty()
            && source.unreadable.is_empty()
            && claimed.is_empty()
            && self.id.as_str() != PROJECT
        {
            let error = Error::new(format!("the source `{}` has no skills or agents", self.id));
            selection.failures.push(error.hint("check its `path` in `skillfoundry.toml`"));
        }
        selection.notes.extend(
            source
                .notes
                .iter()
                .filter(|_| follows)
                .map(|note| format!("source `{}`: {note}", self.id)),
        );
    }

    /// Gives a new item its name, unless another source's item has it.
    fn claim(
        &self,
        job: Job<'a>,
        offer: &Offer,
        jobs: &mut BTreeMap<ItemId, Job<'a>>,
        selection: &mut Selection<'a>,
    ) {
        let locked = || self.workspace.lock.entry(&job.id).map(|entry| (&entry.source, false));
        let owner = jobs
            .get(&job.id)
            .map(|owner| (&owner.source, matches!(owner.want, Want::Remove | Want::Release)))
            .or_else(locked);
        match owner {
            Some((owner, is_leaving))
                if !(is_leaving || (self.id.as_str() == PROJECT && owner.as_str() == BUNDLED)) =>
            {
                if self.id.as_str() != BUNDLED || self.opened.config.is_picked(&offer.id) {
                    let (source, ItemId { kind, name }) = (self.id, &offer.id);
                    let error = Error::new(format!(
                        "the sources `{owner}` and `{source}` both have one of this name, and the first stays"
                    ));
                    let hint = format!(
                        "install this one beside it with `skillfoundry add {source} --{kind} {name} --as NAME`, or leave it out with `skillfoundry remove {source}/{name}`"
                    );
                    selection.jobs.push(self.skipped(&job.id, error.hint(hint)));
                }
            }
            _ => drop(jobs.insert(job.id.clone(), job)),
        }
    }

    fn skipped(&self, id: &ItemId, error: Error) -> Job<'a> {
        Job {
            remark: Some(Remark::Problem(error)),
            ..Job::new(id.clone(), self.id.clone(), Want::Skip)
        }
    }
}
