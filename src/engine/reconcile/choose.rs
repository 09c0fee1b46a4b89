//! Chooses the items of one source that are wanted and not yet installed.

use std::collections::{BTreeSet, HashSet};

use super::job::{Job, Jobs, Remark, Selection, Want};
use super::open::{FetchDepth, Opened};
use crate::base::error::Error;
use crate::base::text::{count, short_list};
use crate::engine::{Refresh, Request, Workspace};
use crate::manifest::source::{BUNDLED, PROJECT};
use crate::model::item::{ItemId, Kind};
use crate::model::name::Name;
use crate::source::{Availability, Offer, Source, Unreadable};

/// Chooses among the items of one source that has been read.
pub(crate) struct Chooser<'a, 'b> {
    pub workspace: &'b Workspace,
    pub request: &'b Request,
    pub id: &'b Name,
    pub opened: &'b Opened,
    pub source: &'a Source,
}

/// The source's items that are spoken for: installed, or the successor of an installed one.
#[derive(Default)]
pub(super) struct Claimed {
    ids: BTreeSet<ItemId>,
    paths: HashSet<(Kind, String)>,
}

impl Claimed {
    pub(super) fn insert(&mut self, offer: &Offer) {
        self.ids.insert(offer.id.clone());
        self.paths.insert((offer.id.kind, offer.path_text().to_owned()));
    }

    pub(super) fn has_path(&self, offer: &Offer) -> bool {
        self.paths.contains(&(offer.id.kind, offer.path_text().to_owned()))
    }

    pub(super) fn has(&self, offer: &Offer) -> bool {
        self.ids.contains(&offer.id) || self.has_path(offer)
    }
}

impl<'a> Chooser<'a, '_> {
    pub(super) fn has_installed_items(&self) -> bool {
        self.workspace.lock.has_items_of(self.id)
    }

    pub(super) fn installed(&self) -> Claimed {
        let mut claimed = Claimed::default();
        for (id, entry) in self.workspace.lock.items_of(self.id) {
            claimed.ids.insert(entry.origin(id.kind));
            claimed.paths.insert((id.kind, entry.path_text().to_owned()));
        }
        claimed
    }

    /// The offers that the manifest wants, and that nothing has claimed.
    pub(super) fn additions(&self, claimed: &Claimed) -> Vec<&'a Offer> {
        let is_new = |offer: &&Offer| {
            let is_available = match offer.availability {
                Availability::WithPlugin => self.opened.config.takes_plugin_of(&offer.plugins),
                other => other == Availability::Default,
            };
            let comes_unasked =
                is_available && self.follows(&offer.plugins, claimed) && !self.excludes(offer);
            (comes_unasked || self.is_picked(&offer.id)) && !claimed.has(offer)
        };
        self.source.offers.iter().filter(is_new).collect()
    }

    /// An item that was removed stays out, whatever namesakes make of its name.
    pub(super) fn excludes(&self, offer: &Offer) -> bool {
        let config = &self.opened.config;
        config.excludes(&offer.id) || offer.other_ids().any(|id| config.excludes(&id))
    }

    /// Whether the request is about the whole source, and not some of its installed items.
    pub(super) fn is_whole(&self) -> bool {
        let only = &self.request.only;
        only.is_empty() || only.iter().any(|word| word == self.id.as_str())
    }

    fn is_picked(&self, id: &ItemId) -> bool {
        let config = &self.opened.config;
        self.is_whole() && config.is_picked(id) && !config.excludes(id)
    }

    /// Whether an item of these plugins is taken though the manifest does not name it.
    fn follows(&self, plugins: &[Name], claimed: &Claimed) -> bool {
        self.is_whole()
            && self.opened.config.takes_unnamed(plugins)
            && (self.opened.depth >= FetchDepth::Additions || claimed.ids.is_empty())
    }

    /// Whether the user is meeting the source's faults for the first time, or can mend them.
    fn faults_fail(&self) -> bool {
        self.is_being_added() || self.opened.origin.is_live(self.workspace)
    }

    fn is_being_added(&self) -> bool {
        self.request.refresh == Refresh::Additions(self.id.clone()) || !self.has_installed_items()
    }

    /// Names what is wanted and cannot be had. An installed item has a job that says so.
    pub(super) fn report_lacking(&self, claimed: &Claimed, selection: &mut Selection<'a>) {
        self.report_unreadable(claimed, selection);
        self.report_unknown_picks(claimed, selection);
        let source = self.source;
        if !self.follows(&[], claimed) {
            return;
        }
        let is_empty = source.offers.is_empty() && source.unreadable.is_empty();
        if is_empty && claimed.ids.is_empty() && self.id.as_str() != PROJECT {
            let error = Error::new(format!("the source `{}` has no skills or agents", self.id));
            selection.failures.push(error.hint("check its `path` in `skillfoundry.toml`"));
        }
        for note in &source.notes {
            self.note(note, selection);
        }
    }

    /// What is broken upstream fails the `add` that meets it. After that it is only mentioned.
    fn report_unreadable(&self, claimed: &Claimed, selection: &mut Selection<'a>) {
        let is_fatal = self.faults_fail();
        let mut mentioned = Vec::new();
        for unreadable in &self.source.unreadable {
            let Unreadable { path, id, plugins, error } = unreadable;
            let is_asked_for = !unreadable.acts_unasked()
                || self.id.as_str() == PROJECT
                || self.opened.config.takes_plugin_of(plugins);
            let is_followed = is_asked_for && self.follows(plugins, claimed);
            match id {
                Some(id)
                    if claimed.ids.contains(id)
                        || claimed.paths.contains(&(id.kind, path.clone())) => {}
                Some(id) if self.opened.config.excludes(id) => {}
                Some(id) if self.is_picked(id) || (is_followed && is_fatal) => {
                    selection.jobs.push(self.skipped(id, error.clone()));
                }
                None if is_followed && is_fatal => {
                    selection.failures.push(error.clone().context(format!("source `{}`", self.id)));
                }
                _ if is_followed => mentioned.push(path),
                _ => {}
            }
        }
        if !mentioned.is_empty() {
            let paths = short_list(&mentioned, 3);
            let source = self.id;
            let note = format!("cannot read {paths}; `skillfoundry add {source} --list` says why");
            self.note(&note, selection);
        }
    }

    fn report_unknown_picks(&self, claimed: &Claimed, selection: &mut Selection<'a>) {
        let source = self.source;
        for pick in self.opened.config.picks().filter(|pick| self.is_picked(pick)) {
            if source.offer(&pick).is_some()
                || claimed.ids.contains(&pick)
                || source.unreadable.iter().any(|it| it.id.as_ref() == Some(&pick))
            {
                continue;
            }
            let error = Error::new(format!("the source `{}` has no such {}", self.id, pick.kind));
            let namesakes = source.namesakes(&pick);
            let hint = if namesakes.is_empty() {
                "correct its name in `skillfoundry.toml`".to_owned()
            } else {
                format!("choose from {} in `skillfoundry.toml`", short_list(&namesakes, 8))
            };
            selection.jobs.push(self.skipped(&pick, error.hint(hint)));
        }
        for name in &self.opened.config.plugins {
            if !source.plugins.iter().any(|plugin| plugin.name == *name && plugin.root().is_some())
            {
                let error = Error::new(format!("the source `{}` has no plugin `{name}`", self.id));
                selection.failures.push(error.hint("correct its name in `skillfoundry.toml`"));
            }
        }
    }

    /// Tells an `add` what it leaves in the source, in a line for each sort.
    pub(super) fn report_left_out(&self, added: &[&Offer], selection: &mut Selection<'a>) {
        if !self.is_being_added() || (added.is_empty() && self.has_installed_items()) {
            return;
        }
        let source = self.source;
        let config = &self.opened.config;
        if !config.takes_all() {
            return;
        }
        let mut notes = Vec::from_iter(source.passed_over_note());
        let is_unlisted =
            |it: &&Offer| it.availability == Availability::Unlisted && !config.is_picked(&it.id);
        let unlisted: Vec<&Name> =
            source.offers.iter().filter(is_unlisted).map(|it| &it.id.name).collect();
        if !unlisted.is_empty() {
            let names = short_list(&unlisted, 3);
            notes.push(format!(
                "left out {names}, which no manifest lists; pick by name to take one"
            ));
        }
        let elsewhere = source.plugins.iter().filter(|plugin| plugin.root().is_none()).count();
        if elsewhere > 0 {
            let plugins = count(elsewhere, "plugin");
            notes.push(format!(
                "left out {plugins} in other repositories; `--plugin NAME` takes one"
            ));
        }
        notes.extend(self.unasked_left_out());
        for note in notes {
            self.note(&note, selection);
        }
    }

    /// Names the rules, servers and hooks that a whole source leaves out, and how to take them.
    fn unasked_left_out(&self) -> Option<String> {
        let config = &self.opened.config;
        let is_left = |offer: &&Offer| {
            offer.availability == Availability::WithPlugin
                && !config.is_picked(&offer.id)
                && !config.takes_plugin_of(&offer.plugins)
                && !self.excludes(offer)
        };
        let left: Vec<&Offer> = self.source.offers.iter().filter(is_left).collect();
        let mut counts = Vec::new();
        let mut flags = Vec::new();
        for kind in Kind::ALL {
            let number = left.iter().filter(|offer| offer.id.kind == kind).count();
            if number > 0 {
                counts.push(count(number, kind.noun()));
                flags.push(format!("--{kind} '*'"));
            }
        }
        if left.is_empty() {
            return None;
        }
        let (source, counts, flags) = (self.id, counts.join(", "), flags.join(" "));
        Some(format!(
            "left out what acts unasked ({counts}); take it with `skillfoundry add {source} {flags}`, by name, or with `--plugin`"
        ))
    }

    fn note(&self, note: &str, selection: &mut Selection) {
        selection.notes.push(format!("source `{}`: {note}", self.id));
    }

    /// Makes the job for a new item, unless another source's item has its name.
    pub(super) fn add(
        &self,
        offer: &'a Offer,
        remark: Option<Remark>,
        jobs: &mut Jobs<'a>,
        selection: &mut Selection<'a>,
    ) {
        let id = self.opened.config.installed_as(&offer.id);
        let owner = match jobs.get(&id) {
            Some(job) if matches!(job.want, Want::Remove | Want::Disown) => None,
            Some(job) => Some(&job.source),
            None => self.workspace.lock.entry(&id).map(|entry| &entry.source),
        };
        let overrides_bundled =
            |owner: &&Name| self.id.as_str() == PROJECT && owner.as_str() == BUNDLED;
        let Some(owner) = owner.filter(|owner| !overrides_bundled(owner)) else {
            let job = Job::new(id.clone(), self.id.clone(), Want::Take(self.source, offer));
            let is_optional = remark.is_none() && !self.faults_fail() && !self.is_picked(&offer.id);
            jobs.insert(id, Job { remark, is_optional, ..job });
            return;
        };
        if self.id.as_str() == BUNDLED && !self.opened.config.is_picked(&offer.id) {
            return;
        }
        let source = self.id;
        let ItemId { kind, name } = &offer.id;
        let error = Error::new(format!(
            "the sources `{owner}` and `{source}` both have one of this name, and the first stays"
        ));
        let hint = format!(
            "install this one beside it with `skillfoundry add {source} --{kind} {name} --as NAME`, or leave it out with `skillfoundry remove {source}/{name}`"
        );
        selection.jobs.push(self.skipped(&id, error.hint(hint)));
    }

    fn skipped(&self, id: &ItemId, error: Error) -> Job<'a> {
        let job = Job::new(id.clone(), self.id.clone(), Want::Skip);
        Job { remark: Some(Remark::Problem(error)), ..job }
    }
}
