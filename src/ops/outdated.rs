//! How far each source is behind what its remote has, also past a pin.

use std::collections::BTreeSet;

use serde::Serialize;

use super::{personal, pin};
use crate::base::error::{Error, Result};
use crate::engine::reconcile::job::Want;
use crate::engine::reconcile::{open, select};
use crate::engine::sources::products;
use crate::engine::{Origin, Refresh, Request, Sources, Workspace};
use crate::manifest::source::SourceConfig;
use crate::model::name::Name;
use crate::model::release_tag::ReleaseTag;
use crate::source::git::{Refs, Repository};
use crate::source::{RELEASE, Revision};
use crate::state::lock::LockedSource;

/// Stands for the version of a folder, which has none.
const FOLDER_AS_LOCKED: &str = "unchanged";
const FOLDER_WITH_NEWS: &str = "changed";

/// Each version is a tag, a commit's id or a release of this program.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Versions {
    pub source: Name,
    /// `None` if nothing is installed from the source.
    pub locked: Option<String>,
    /// What `update` would take.
    pub wanted: String,
    /// What there is, whatever the manifest asks for.
    pub newest: String,
    pub behind: bool,
    /// Whether the locked tag now names a commit with other items.
    pub tag_moved: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Outdated {
    pub sources: Vec<Versions>,
    /// One for each source whose versions are unknown.
    pub errors: Vec<Error>,
}

/// `names` are sources. With none, every source outside the project is checked, those of the
/// personal layer too.
pub(crate) fn check(workspace: &Workspace, sources: &Sources, names: &[String]) -> Outdated {
    let mut outdated = Outdated::default();
    check_layer(workspace, sources, names, &mut outdated);
    if let Some(layer) = personal::existing(&workspace.installation) {
        match Workspace::read(&workspace.env, &layer) {
            Ok(own) => check_layer(&own, sources, names, &mut outdated),
            Err(error) => outdated.errors.push(error),
        }
    }
    outdated
}

fn check_layer(
    workspace: &Workspace,
    sources: &Sources,
    names: &[String],
    outdated: &mut Outdated,
) {
    for (id, config) in &workspace.manifest.sources {
        if !names.is_empty() && !names.contains(&id.to_string()) {
            continue;
        }
        match (Check { workspace, sources, id, config }).versions() {
            Ok(versions) => outdated.sources.extend(versions),
            Err(error) => outdated.errors.push(
                error.context(format!("cannot tell whether the source `{id}` is up to date")),
            ),
        }
    }
}

/// A warning for each source that has a release past its pin, for a preview that would otherwise call
/// it unchanged. `names` are items or sources; with none, all count.
pub(crate) fn past_pins(workspace: &Workspace, sources: &Sources, names: &[String]) -> Vec<String> {
    let mut notes = Vec::new();
    for (id, config) in &workspace.manifest.sources {
        if (names.is_empty() || names.contains(&id.to_string()))
            && let Some(newest) = (Check { workspace, sources, id, config }).release_past_pin()
        {
            notes.push(format!(
                "{newest} of `{id}` is out, past its pin; `skillfoundry update {id} --to {newest}` takes it"
            ));
        }
    }
    notes
}

/// The distinct commits that a source's items are locked at.
pub(super) fn locked_commits<'a>(workspace: &'a Workspace, source: &Name) -> Vec<&'a str> {
    let commits = workspace.lock.items_of(source).filter_map(|(_, entry)| entry.revision.commit());
    commits.collect::<BTreeSet<_>>().into_iter().collect()
}

struct Check<'a> {
    workspace: &'a Workspace,
    sources: &'a Sources,
    id: &'a Name,
    config: &'a SourceConfig,
}

impl Check<'_> {
    fn versions(&self) -> Result<Option<Versions>> {
        let origin = Origin::new(self.workspace, self.id, self.config)?;
        if origin.is_live(self.workspace) {
            return Ok(None);
        }
        let Origin::Git { url, reference, range, .. } = &origin else {
            return self.without_git(&origin).map(Some);
        };
        let repository = self.sources.repository(url)?;
        let name = match range {
            Some(range) => Some(repository.newest_tag(range)?),
            None => reference.clone(),
        };
        let Some(name) = name else {
            let tip = repository.resolve(None)?;
            return self.at_commit(&repository, &tip, &tip).map(Some);
        };
        let refs = repository.refs()?;
        let commit = match refs.commit(&name) {
            Some(commit) => commit.clone(),
            None => repository.resolve(Some(&name))?,
        };
        if refs.tags.contains_key(&name) {
            return self.at_tag(refs, &name, &commit).map(Some);
        }
        let is_branch = refs.commit(&name).is_some();
        let newest = if is_branch { &commit } else { refs.head.as_ref().unwrap_or(&commit) };
        self.at_commit(&repository, &commit, newest).map(Some)
    }

    /// A commit that changes none of the wanted items leaves the source up to date.
    fn at_commit(&self, repository: &Repository, wanted: &str, newest: &str) -> Result<Versions> {
        let has_news = self.has_news_at(wanted)?;
        let locked = if has_news {
            repository.newest_of(&locked_commits(self.workspace, self.id), wanted)
        } else {
            Some(wanted.to_owned())
        };
        Ok(Versions {
            source: self.id.clone(),
            locked,
            wanted: wanted.to_owned(),
            newest: newest.to_owned(),
            behind: has_news || (newest != wanted && self.has_news_at(newest)?),
            tag_moved: false,
        })
    }

    fn at_tag(&self, refs: &Refs, wanted: &str, commit: &str) -> Result<Versions> {
        let newest = self.newest_release(refs, wanted);
        let commits = locked_commits(self.workspace, self.id);
        let recorded = self.workspace.lock.sources.get(self.id);
        let is_as_locked = recorded.map(|it| it.config_digest)
            == Some(LockedSource::new(self.config).config_digest);
        let locked = match recorded.and_then(|it| it.tag.clone()) {
            Some(tag) => Some(tag),
            None if is_as_locked => Some(wanted.to_owned()),
            None => {
                let tag = refs.tags.iter().rfind(|(_, it)| commits.contains(&it.as_str()));
                tag.map(|(tag, _)| tag.as_str()).or(commits.first().copied()).map(str::to_owned)
            }
        };
        let is_same_tag = locked.as_deref() == Some(wanted);
        // A tag can be moved, so an equal name does not prove equal items.
        let has_news = is_same_tag && self.has_news_at(commit)?;
        Ok(Versions {
            source: self.id.clone(),
            behind: !is_same_tag
                || has_news
                || refs.tags.get(&newest).is_some_and(|it| it != commit),
            tag_moved: has_news && self.has_every_pick(),
            locked,
            wanted: wanted.to_owned(),
            newest,
        })
    }

    /// An item that the manifest names and the lock lacks is news too, with no change upstream.
    fn has_every_pick(&self) -> bool {
        let entries = || self.workspace.lock.items_of(self.id);
        self.config.picks().all(|pick| entries().any(|(id, entry)| entry.origin(id.kind) == pick))
    }

    /// The newest release, if the source's tag or range keeps `update` from taking it.
    fn release_past_pin(&self) -> Option<String> {
        let origin = Origin::new(self.workspace, self.id, self.config).ok()?;
        let Origin::Git { url, reference, range, .. } = &origin else { return None };
        let repository = self.sources.repository(url).ok()?;
        let wanted = match range {
            Some(range) => repository.newest_tag(range).ok()?,
            None => ReleaseTag::parse(reference.as_ref()?)?.tag,
        };
        let refs = repository.refs().ok()?;
        let commit = refs.tags.get(&wanted)?;
        let newest = self.newest_release(refs, &wanted);
        if refs.tags.get(&newest)? == commit { None } else { Some(newest) }
    }

    /// The newest release that is no pre-release, or `wanted` if that is newer.
    fn newest_release(&self, refs: &Refs, wanted: &str) -> String {
        let pinned = ReleaseTag::parse(wanted);
        let mut products = products(self.id, self.config);
        if let Some(product) = pinned.as_ref().and_then(|it| it.product.clone()) {
            products.parts = vec![product];
        }
        let releases = products.releases(refs.tag_names()).unwrap_or_default();
        let newest = releases.into_iter().rfind(|it| it.version.pre.is_empty());
        match newest {
            Some(newest) if pinned.is_none_or(|it| it.version < newest.version) => newest.tag,
            _ => wanted.to_owned(),
        }
    }

    fn without_git(&self, origin: &Origin) -> Result<Versions> {
        let behind = self.has_news(self.config.clone())?;
        let entries = self.workspace.lock.items_of(self.id);
        let releases = entries.filter_map(|(_, entry)| match &entry.revision {
            Revision::Release(release) => ReleaseTag::parse(release),
            Revision::None | Revision::Commit(_) => None,
        });
        let (locked, wanted) = match (origin, behind) {
            (Origin::Bundled, true) => (releases.max().map(|it| it.tag), RELEASE),
            (Origin::Bundled, false) => (Some(RELEASE.to_owned()), RELEASE),
            (_, true) => (None, FOLDER_WITH_NEWS),
            (_, false) => (None, FOLDER_AS_LOCKED),
        };
        let source = self.id.clone();
        Ok(Versions {
            source,
            locked,
            wanted: wanted.into(),
            newest: wanted.into(),
            behind,
            tag_moved: false,
        })
    }

    fn has_news_at(&self, commit: &str) -> Result<bool> {
        if locked_commits(self.workspace, self.id) == [commit] {
            return Ok(false);
        }
        let reference = Some(commit.to_owned());
        self.has_news(SourceConfig { reference, version: None, ..self.config.clone() })
    }

    /// Whether an update of the source, with these settings, would add, change or drop an item.
    fn has_news(&self, config: SourceConfig) -> Result<bool> {
        let workspace = self.workspace;
        let mut manifest = workspace.manifest.clone();
        manifest.sources.insert(self.id.clone(), config);
        let only = pin::whole_source(workspace, self.id);
        let request = Request { only, refresh: Refresh::Everything, ..Request::default() };
        let renderer = workspace.renderer(&manifest.platforms)?;
        let opened = open::open_sources(workspace, &manifest, &request, self.sources, &renderer)?;
        if let Some(Err(error)) = &opened[self.id].source {
            return Err(error.clone());
        }
        let selection = select::select(workspace, &manifest, &request, &opened)?;
        open::prefetch(&opened, &selection.jobs.iter().collect::<Vec<_>>());
        for job in selection.jobs.iter().filter(|job| job.source == *self.id) {
            let entry = workspace.lock.entry(&job.old);
            let is_news = match job.taken()? {
                Some((item, _)) => entry.is_none_or(|entry| !entry.is_of(item)),
                None => entry.is_some() && matches!(job.want, Want::Disown),
            };
            if is_news {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
