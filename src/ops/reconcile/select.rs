//! Which items the manifest wants, and what is to become of each.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::items::Planned;
use super::renames;
use crate::base::error::{Error, Result};
use crate::manifest::Manifest;
use crate::manifest::source::{BUNDLED, PROJECT, SourceConfig};
use crate::model::item::{Item, ItemId, Kind};
use crate::model::name::Name;
use crate::ops::sources::{Origin, host_folders};
use crate::ops::{Goal, Refresh, Request, Sources, Workspace};
use crate::render::Renderer;
use crate::source::{Offer, RELEASE, Revision, Source};
use crate::state::lock::Entry;

pub struct Opened {
    pub config: SourceConfig,
    pub origin: Origin,
    pub reach: Reach,
    /// `None` if nothing is to be taken from it.
    pub source: Option<Result<Arc<Source>>>,
}

/// How much is taken from a source.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Nothing,
    /// Items that the manifest names and the lock lacks.
    Named,
    Additions,
    Everything,
}

pub struct Job<'a> {
    pub id: ItemId,
    /// The id that it has in the lock, which a rename makes differ.
    pub old: ItemId,
    pub source: Name,
    pub want: Want<'a>,
    /// Its id in its source before this plan, if it was installed.
    pub origin: Option<ItemId>,
    pub remark: Option<Remark>,
}

pub enum Remark {
    Detail(String),
    Note(String),
    Problem(Error),
}

#[derive(Clone, Copy)]
pub enum Want<'a> {
    Keep,
    Take(&'a Source, &'a Offer),
    /// Take an item that this same plan writes into the project's own source.
    Own(&'a Item),
    Restore,
    Remove,
    Discard,
    Release,
    /// It cannot be installed, and the remark says why.
    Skip,
}

pub struct Selection<'a> {
    /// Sorted.
    pub jobs: Vec<Job<'a>>,
    pub configs: BTreeMap<Name, SourceConfig>,
    pub failures: Vec<Error>,
    pub notes: Vec<String>,
}

pub fn open_sources(
    workspace: &Workspace,
    manifest: &Manifest,
    request: &Request,
    sources: &Sources,
    renderer: &Renderer,
) -> Result<BTreeMap<Name, Opened>> {
    let mut configs = manifest.sources.clone();
    configs.entry(Name::new(PROJECT)?).or_default();
    let mut opened = BTreeMap::new();
    for (id, config) in configs {
        let origin = Origin::of(workspace, &id, &config)?;
        refuse_feedback(workspace, renderer, &id, &origin)?;
        let entries = || workspace.lock.entries.iter().filter(|(_, entry)| entry.source == id);
        let is_named = request.only.is_empty()
            || request
                .only
                .iter()
                .any(|word| word == id.as_str() || entries().any(|(id, _)| id.answers_to(word)));
        let lacks_named = || {
            let locked: BTreeSet<ItemId> =
                entries().map(|(id, entry)| entry.origin(id.kind)).collect();
            (locked.is_empty() && config.takes_all())
                || config.picks().any(|pick| !locked.contains(&pick) && !config.excludes(&pick))
        };
        let reach = match &request.refresh {
            _ if !is_named || renderer.targets.0.is_empty() || request.goal == Goal::Restore => {
                Reach::Nothing
            }
            _ if origin.is_live(workspace) => Reach::Everything,
            Refresh::Everything => Reach::Everything,
            Refresh::Source(named) if *named == id => Reach::Everything,
            Refresh::Additions(named) if *named == id => Reach::Additions,
            _ if request.only.is_empty() && lacks_named() => Reach::Named,
            _ => Reach::Nothing,
        };
        opened.insert(id, Opened { config, origin, reach, source: None });
    }
    // Fetches wait on the network, so they wait side by side.
    std::thread::scope(|scope| {
        for opened in opened.values_mut().filter(|opened| opened.reach > Reach::Nothing) {
            let is_remote = matches!(opened.origin, Origin::Git { .. }) && !sources.may_prompt();
            let mut open = move || {
                opened.source = Some(sources.open(workspace, &opened.origin, &opened.config))
            };
            if is_remote { drop(scope.spawn(open)) } else { open() }
        }
    });
    Ok(opened)
}

/// Writing copies into a source would make them its items, or overwrite the real ones.
fn refuse_feedback(
    workspace: &Workspace,
    renderer: &Renderer,
    id: &Name,
    origin: &Origin,
) -> Result<()> {
    let Origin::Folder(source) = origin else { return Ok(()) };
    for place in Kind::ALL.into_iter().flat_map(|kind| renderer.targets.places(kind)) {
        let folder = workspace.site.path(place.folder());
        if source.starts_with(&folder)
            || (folder.starts_with(source) && !host_folders(workspace).contains(&folder))
        {
            let message =
                format!("the host folder `{}` and the source `{id}` are one place", place.folder());
            return Err(Error::new(message).hint("replace the link with a real folder, or use `skillfoundry adopt PATH` for a hand-written item"));
        }
    }
    Ok(())
}

pub fn select<'a>(
    workspace: &Workspace,
    manifest: &Manifest,
    request: &'a Request,
    opened: &'a BTreeMap<Name, Opened>,
) -> Result<Selection<'a>> {
    let mut named = BTreeSet::new();
    for word in &request.only {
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
    for item in &request.own {
        let (id, source) = (item.id.clone(), Name::new(PROJECT)?);
        let owner = jobs
            .get(&id)
            .map(|job| job.source.as_str())
            .filter(|owner| ![PROJECT, BUNDLED].contains(owner));
        if let Some(owner) = owner {
            return Err(Error::new(format!("{id} is already installed from `{owner}`"))
                .hint("choose another name, or edit the installed copy"));
        }
        jobs.insert(
            id.clone(),
            Job { old: id.clone(), id, source, want: Want::Own(item), origin: None, remark: None },
        );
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
            jobs.insert(
                id.clone(),
                Job {
                    id: id.clone(),
                    old: id.clone(),
                    source: entry.source.clone(),
                    want: Want::Release,
                    origin: None,
                    remark: None,
                },
            );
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
    let mut job = Job {
        id: id.clone(),
        old: id.clone(),
        source: entry.source.clone(),
        want: Want::Keep,
        origin: None,
        remark: None,
    };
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

/// Chooses among the items of one source that has been read.
pub struct Chooser<'a, 'b> {
    pub workspace: &'b Workspace,
    request: &'b Request,
    pub id: &'b Name,
    pub opened: &'b Opened,
    pub source: &'a Source,
}

impl<'a> Chooser<'a, '_> {
    /// The source's ids of its items that are installed, or that an installed one is to become.
    pub fn claimed(&self, jobs: &BTreeMap<ItemId, Job>) -> BTreeSet<ItemId> {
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

    fn add_new(&self, jobs: &mut BTreeMap<ItemId, Job<'a>>, selection: &mut Selection<'a>) {
        let (config, source) = (&self.opened.config, self.source);
        let is_whole = self.request.only.is_empty()
            || self.request.only.iter().any(|word| word == self.id.as_str());
        let claimed = self.claimed(jobs);
        let follows = is_whole
            && config.takes_all()
            && (self.opened.reach >= Reach::Additions || claimed.is_empty());
        let is_wanted = |id: &ItemId, on_request: bool| {
            !config.excludes(id) && ((follows && !on_request) || (is_whole && config.is_picked(id)))
        };
        let mut wanted: Vec<&Offer> = source
            .offers
            .iter()
            .filter(|offer| !claimed.contains(&offer.id) && is_wanted(&offer.id, offer.on_request))
            .collect();
        let taken = jobs
            .values()
            .filter(|job| job.source == *self.id)
            .filter_map(|job| if let Want::Take(_, offer) = job.want { Some(offer) } else { None });
        let mut needing: Vec<&Offer> = taken
            .chain(wanted.iter().copied())
            .filter(|offer| !offer.requires.is_empty())
            .collect();
        let mut needed_by = BTreeMap::new();
        while let Some(needer) = needing.pop() {
            for offer in source
                .offers
                .iter()
                .filter(|offer| needer.requires.iter().any(|word| offer.id.answers_to(word)))
            {
                if !claimed.contains(&offer.id)
                    && !config.excludes(&offer.id)
                    && !wanted.iter().any(|other| other.id == offer.id)
                {
                    needed_by.insert(&offer.id, &needer.id);
                    wanted.push(offer);
                    needing.push(offer);
                }
            }
        }
        for offer in wanted {
            let id = config.installed_as(&offer.id);
            let remark = needed_by
                .get(&offer.id)
                .map(|needer| Remark::Detail(format!("needed by {needer}")));
            self.claim(
                Job {
                    old: id.clone(),
                    id,
                    source: self.id.clone(),
                    want: Want::Take(source, offer),
                    origin: None,
                    remark,
                },
                offer,
                jobs,
                selection,
            );
        }
        let is_installed = |id: &ItemId| claimed.contains(id) && source.offer(id).is_none();
        for unreadable in &source.unreadable {
            let stands_for_installed = self.workspace.lock.entries.values().any(|entry| {
                entry.source == *self.id
                    && entry.path.as_ref().is_some_and(|path| path.as_str() == unreadable.path)
            });
            match &unreadable.id {
                Some(id) if is_installed(id) || stands_for_installed || !is_wanted(id, false) => {}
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
        for pick in config.picks().filter(|pick| is_wanted(pick, true) && is_unknown(pick)) {
            let error = Error::new(format!("the source `{}` has no such {}", self.id, pick.kind))
                .hint("correct its name in `skillfoundry.toml`");
            selection.jobs.push(self.skipped(&pick, error));
        }
        if follows
            && source.offers.is_empty()
            && source.unreadable.is_empty()
            && claimed.is_empty()
            && self.id.as_str() != PROJECT
        {
            selection.failures.push(
                Error::new(format!("the source `{}` has no skills or agents", self.id))
                    .hint("check its `path` in `skillfoundry.toml`"),
            );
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
        let locked =
            || self.workspace.lock.entries.get(&job.id).map(|entry| (&entry.source, false));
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
            id: id.clone(),
            old: id.clone(),
            source: self.id.clone(),
            want: Want::Skip,
            origin: None,
            remark: Some(Remark::Problem(error)),
        }
    }
}

impl Job<'_> {
    /// Keeps the manifest in step with an item that was renamed, has gone, or was needed by another.
    pub fn follow_in_manifest(
        &self,
        configs: &mut BTreeMap<Name, SourceConfig>,
        planned: &Planned,
    ) {
        let Some(config) = configs.get_mut(&self.source).filter(|_| planned.entries.is_some())
        else {
            return;
        };
        match (self.want, &self.origin) {
            (Want::Take(_, offer), Some(origin)) if *origin != offer.id => {
                config.rename(origin, &offer.id)
            }
            (Want::Take(_, offer), None) if !config.takes_all() => config.pick(&offer.id),
            (Want::Release, Some(origin)) => config.forget(origin),
            _ => {}
        }
    }
}
