//! Reads the sources that a request takes anything from.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::job::Job;
use crate::base::content::Tree;
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;
use crate::engine::sources::{Origin, host_folders};
use crate::engine::{Goal, Refresh, Request, Sources, Workspace};
use crate::manifest::Manifest;
use crate::manifest::source::{PROJECT, SourceConfig};
use crate::model::item::{ItemId, Kind};
use crate::model::name::Name;
use crate::render::Renderer;
use crate::source::Source;
use crate::state::lock::LockedSource;

pub(crate) struct Opened {
    pub config: SourceConfig,
    pub origin: Origin,
    pub depth: FetchDepth,
    /// Whether its `git`, `ref`, `path` or `exclude-files` differs from what was locked.
    pub has_moved: bool,
    /// `None` if nothing is to be taken from it.
    pub source: Option<Result<Arc<Source>>>,
}

/// How much is taken from a source.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum FetchDepth {
    Nothing,
    /// Items that the manifest names and the lock lacks.
    Named,
    /// Every wanted item that the lock lacks.
    Additions,
    /// Those, and the changes to installed items.
    Everything,
}

impl Opened {
    pub(crate) fn readable(&self) -> Option<&Source> {
        self.source.as_ref()?.as_deref().ok()
    }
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
        let origin = Origin::new(workspace, &id, &config)?;
        reject_source_in_host_folder(workspace, renderer, &id, &origin)?;
        let has_moved = locked_terms(workspace, &id)
            .is_some_and(|it| it.config_digest != LockedSource::new(&config).config_digest);
        let mut source =
            Opened { config, origin, depth: FetchDepth::Nothing, has_moved, source: None };
        if !renderer.targets.0.is_empty() && request.goal != Goal::Restore {
            source.depth = depth(workspace, request, &id, &source);
        }
        if source.depth < FetchDepth::Everything {
            source.origin = source.origin.at_locked_tag(workspace, &id, &source.config);
        }
        opened.insert(id, source);
    }
    // Fetches wait on the network, so they wait side by side.
    std::thread::scope(|scope| {
        for opened in opened.values_mut().filter(|opened| opened.depth > FetchDepth::Nothing) {
            let is_remote = matches!(opened.origin, Origin::Git { .. }) && !sources.may_prompt();
            let mut open = move || {
                let Opened { origin, config, .. } = &*opened;
                let is_own = matches!(origin, Origin::Own(_));
                let added = if is_own { new_own_files(workspace, request) } else { Tree::new() };
                opened.source = Some(sources.open_with(workspace, origin, config, added));
            };
            if is_remote {
                scope.spawn(open);
            } else {
                open();
            }
        }
    });
    Ok(opened)
}

/// The files of the items that the request writes into the project's own source for the first time.
fn new_own_files(workspace: &Workspace, request: &Request) -> Tree {
    let own = request.supplied.iter().filter(|it| it.source.as_str() == PROJECT).map(|it| &it.item);
    let new =
        own.filter(|item| !item.id.kind.is_entry() && workspace.lock.entry(&item.id).is_none());
    let files = new.flat_map(|item| {
        item.files.iter().filter_map(|(file, blob)| {
            Some((RelPath::new(item.source_path(file.as_str())).ok()?, blob.clone()))
        })
    });
    files.collect()
}

/// The source's settings as they were when its items were taken. `None` if it has no items.
fn locked_terms(workspace: &Workspace, id: &Name) -> Option<LockedSource> {
    let lock = &workspace.lock;
    lock.has_items_of(id).then(|| lock.sources.get(id).cloned().unwrap_or_default())
}

fn depth(workspace: &Workspace, request: &Request, id: &Name, opened: &Opened) -> FetchDepth {
    let config = &opened.config;
    let entries = || workspace.lock.items_of(id);
    let means_it =
        |word: &String| word == id.as_str() || entries().any(|(id, _)| id.answers_to(word));
    let is_about_all = request.only.is_empty();
    if !is_about_all && !request.only.iter().any(means_it) {
        return FetchDepth::Nothing;
    }
    if opened.origin.is_live(workspace)
        || request.refresh == Refresh::Everything
        || (is_about_all && opened.has_moved)
    {
        return FetchDepth::Everything;
    }
    let wants_others = locked_terms(workspace, id).is_some_and(|old| {
        LockedSource::new(config).wants_more_than(&old) || old.plugins != config.plugins
    });
    if (is_about_all && wants_others) || request.refresh == Refresh::Additions(id.clone()) {
        return FetchDepth::Additions;
    }
    let locked: BTreeSet<ItemId> = entries().map(|(id, entry)| entry.origin(id.kind)).collect();
    let lacks_named = (locked.is_empty() && (config.takes_all() || !config.plugins.is_empty()))
        || config.picks().any(|pick| !locked.contains(&pick) && !config.excludes(&pick));
    if is_about_all && lacks_named { FetchDepth::Named } else { FetchDepth::Nothing }
}

/// The source's settings for the new lock. A change that this plan did not carry out keeps its old
/// value there, so that the next `sync` sees it.
pub(crate) fn next_terms(
    workspace: &Workspace,
    request: &Request,
    id: &Name,
    config: &SourceConfig,
    is_behind: bool,
    tag: Option<String>,
) -> Option<LockedSource> {
    let mut terms = LockedSource::new(config);
    let old = workspace.lock.sources.get(id).cloned().unwrap_or_default();
    let is_whole = request.only.is_empty()
        || (request.refresh == Refresh::Everything && request.only.contains(&id.to_string()));
    if is_behind || !is_whole {
        terms.config_digest = old.config_digest;
        terms.tag.clone_from(&old.tag);
    } else if config.version.is_some() {
        terms.tag = tag.or_else(|| old.tag.clone());
    }
    if !is_whole {
        terms.plugins.clone_from(&old.plugins);
    }
    if !is_whole && terms.wants_more_than(&old) {
        terms.exclude = old.exclude;
    }
    (terms != LockedSource::default() && id.as_str() != PROJECT).then_some(terms)
}

/// Writing copies into a source would make them its items, or overwrite the real ones.
fn reject_source_in_host_folder(
    workspace: &Workspace,
    renderer: &Renderer,
    id: &Name,
    origin: &Origin,
) -> Result<()> {
    let Origin::Folder(source) = origin else { return Ok(()) };
    for place in Kind::ALL.into_iter().flat_map(|kind| renderer.targets.slots(kind)) {
        let folder = workspace.installation.path(place.location());
        if source.starts_with(&folder)
            || (folder.starts_with(source) && !host_folders(workspace).contains(&folder))
        {
            let message = format!(
                "the host folder `{}` and the source `{id}` are one place",
                place.location()
            );
            return Err(Error::new(message).hint("replace the link with a real folder, or use `skillfoundry adopt PATH` for a hand-written item"));
        }
    }
    Ok(())
}

/// Reads in one go what the jobs will take from each source.
pub(crate) fn prefetch(opened: &BTreeMap<Name, Opened>, jobs: &[&Job]) {
    for source in opened.values().filter_map(Opened::readable) {
        source.prefetch(&jobs.iter().filter_map(|job| job.offer_from(source)).collect::<Vec<_>>());
    }
}
