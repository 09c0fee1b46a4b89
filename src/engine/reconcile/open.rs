//! Reads the sources that a request takes anything from.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::job::Job;
use crate::base::error::{Error, Result};
use crate::engine::sources::{Origin, host_folders};
use crate::engine::{Goal, Refresh, Request, Sources, Workspace};
use crate::manifest::Manifest;
use crate::manifest::source::{PROJECT, SourceConfig};
use crate::model::item::{ItemId, Kind};
use crate::model::name::Name;
use crate::render::Renderer;
use crate::source::Source;
use crate::state::lock::Terms;

pub(crate) struct Opened {
    pub config: SourceConfig,
    pub origin: Origin,
    pub reach: Reach,
    /// `None` if nothing is to be taken from it.
    pub source: Option<Result<Arc<Source>>>,
}

/// How much is taken from a source.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reach {
    Nothing,
    /// Items that the manifest names and the lock lacks.
    Named,
    Additions,
    Everything,
}

pub(crate) fn open_sources(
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
        let terms = Terms::of(&config);
        let taken = entries().next().filter(|_| request.only.is_empty());
        let taken = taken.map(|_| workspace.lock.sources.get(&id).cloned().unwrap_or_default());
        let reach = match &request.refresh {
            _ if !is_named || renderer.targets.0.is_empty() || request.goal == Goal::Restore => {
                Reach::Nothing
            }
            _ if origin.is_live(workspace) => Reach::Everything,
            Refresh::Everything => Reach::Everything,
            _ if taken.as_ref().is_some_and(|it| it.place != terms.place) => Reach::Everything,
            _ if taken.as_ref().is_some_and(|it| terms.wants_more_than(it)) => Reach::Additions,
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
                opened.source = Some(sources.open(workspace, &opened.origin, &opened.config));
            };
            if is_remote { drop(scope.spawn(open)) } else { open() }
        }
    });
    Ok(opened)
}

/// What the lock is to say of a source. What was not carried out stays as it was, for the next `sync`.
pub(crate) fn next_terms(
    workspace: &Workspace,
    request: &Request,
    id: &Name,
    config: &SourceConfig,
    is_behind: bool,
) -> Option<Terms> {
    let mut terms = Terms::of(config);
    let old = workspace.lock.sources.get(id).cloned().unwrap_or_default();
    let is_whole = request.only.is_empty()
        || (request.refresh == Refresh::Everything && request.only.contains(&id.to_string()));
    if is_behind || !is_whole {
        terms.place = old.place;
    }
    if !is_whole && terms.wants_more_than(&old) {
        terms.exclude = old.exclude;
    }
    (terms != Terms::default() && id.as_str() != PROJECT).then_some(terms)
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

/// Reads in one go what the jobs will take from each source.
pub(crate) fn prefetch<'a>(
    opened: &BTreeMap<Name, Opened>,
    jobs: impl Iterator<Item = &'a Job<'a>> + Clone,
) {
    for source in opened.values().filter_map(|opened| opened.source.as_ref()?.as_deref().ok()) {
        source.prefetch(&jobs.clone().filter_map(|job| job.offer_from(source)).collect::<Vec<_>>());
    }
}
