//! Opens the sources that manifests name, each once however many projects use it.

use std::collections::HashMap;
use std::hash::Hash;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use crate::base::content::Tree;
use crate::base::error::{Error, Result};
use crate::base::latest::Latest;
use crate::base::rel_path::RelPath;
use crate::engine::Workspace;
use crate::engine::republish::{self, Republished};
use crate::engine::trust::{self, Consent};
use crate::manifest::source::{BUNDLED, PROJECT, SourceConfig};
use crate::manifest::{self, LOCK_FILE};
use crate::model::name::Name;
use crate::model::platform::Scope;
use crate::model::release_tag::{Products, VersionRange};
use crate::source::git::{Access, Address, Repository};
use crate::source::{Filter, Installed, Source};
use crate::state::installation::{InstallationLayer, STATE_FOLDER, user_path};
use crate::state::lock::LockedSource;
use crate::sys::env::Env;
use crate::sys::memo::Memo;

/// The folders of the project's own source.
pub(crate) const OWN_FOLDERS: [&str; 5] = [
    ".skillfoundry/skills",
    ".skillfoundry/agents",
    ".skillfoundry/rules",
    ".skillfoundry/hooks",
    ".skillfoundry/mcp.json",
];

/// Called with an address before it is fetched. What it returns is dropped when the fetch ends.
pub(crate) type OnFetch = Box<dyn Fn(&str) -> Box<dyn Send> + Send + Sync>;

/// It may be shared between threads, but not between rayon's: opening a source blocks on them.
pub(crate) struct Sources {
    pub(crate) consent: Consent,
    env: Env,
    access: Access,
    on_fetch: Option<OnFetch>,
    repositories: Once<String, Arc<Repository>>,
    opened: Once<(Origin, Filter), Arc<Source>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Origin {
    Bundled,
    Own(PathBuf),
    /// What the team has installed in a project, as the source of its mirror.
    Team(PathBuf),
    Folder(PathBuf),
    Git {
        url: String,
        reference: Option<String>,
        range: Option<VersionRange>,
        folder: Option<RelPath>,
    },
}

type Slot<V> = Arc<OnceLock<Result<V>>>;

struct Once<K, V>(Mutex<HashMap<K, Slot<V>>>);

impl<K: Hash + Eq, V: Clone> Once<K, V> {
    fn get(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<V> {
        let slot = self.0.lock().expect("no holder panics").entry(key).or_default().clone();
        slot.get_or_init(make).clone()
    }
}

impl Origin {
    pub(crate) fn new(workspace: &Workspace, id: &Name, config: &SourceConfig) -> Result<Self> {
        let root = &workspace.installation.root;
        let invalid = |why: &str| {
            let error = Error::new(format!("`sources.{id}` {why}"));
            Err(error.context(workspace.installation.manifest_name()))
        };
        match (id.as_str(), &config.git, &config.path) {
            (_, None, _) if config.version.is_some() => invalid("has a `version` but no `git`"),
            (BUNDLED, None, None) => Ok(Self::Bundled),
            (PROJECT, None, None) => Ok(Self::Own(root.clone())),
            _ if workspace.installation.layer == InstallationLayer::Mirror => {
                Ok(Self::Team(root.clone()))
            }
            (BUNDLED | PROJECT, ..) => invalid("is built in, and takes no `git` or `path`"),
            _ if config.version.is_some() && config.reference.is_some() => {
                invalid("has both a `ref` and a `version`, and can follow only one")
            }
            (_, Some(url), folder) => {
                let folder = folder.as_deref().unwrap_or("").trim_start_matches("./");
                let folder = match folder.trim_end_matches('/') {
                    "" | "." => None,
                    folder => Some(RelPath::new(folder)?),
                };
                let parse = |text| VersionRange::parse(text, products(id, config));
                let range = config.version.as_deref().map(parse).transpose();
                let range = range.map_err(|error| error.context(format!("`sources.{id}`")))?;
                let reference = config.reference.clone();
                Ok(Self::Git { url: url.clone(), reference, range, folder })
            }
            (_, None, Some(_)) if config.reference.is_some() => invalid("has a `ref` but no `git`"),
            (_, None, Some(path)) => {
                Ok(Self::Folder(trust::source_folder(&workspace.env, root, path)?))
            }
            (_, None, None) => invalid("needs a `git` or a `path`"),
        }
    }

    /// Where the workspace's manifest says that a source is.
    pub(crate) fn in_manifest(workspace: &Workspace, id: &Name) -> Result<Self> {
        Self::new(workspace, id, &workspace.manifest.sources.get(id).cloned().unwrap_or_default())
    }

    /// Whether it lies inside the project, so that `sync` takes its changes.
    pub(crate) fn is_live(&self, workspace: &Workspace) -> bool {
        match self {
            Self::Own(_) => true,
            Self::Folder(folder) => folder.starts_with(&workspace.installation.root),
            Self::Bundled | Self::Team(_) | Self::Git { .. } => false,
        }
    }

    /// A path in a folder source, as the user would type it in the project.
    pub(crate) fn shown_path(&self, workspace: &Workspace, path: &str) -> String {
        match self {
            Self::Folder(folder) => workspace.installation.label(&folder.join(path)),
            _ => path.to_owned(),
        }
    }

    /// The same source, at the tag that its range is locked at. Only an update looks for a newer one.
    #[must_use]
    pub(crate) fn at_locked_tag(
        self,
        workspace: &Workspace,
        id: &Name,
        config: &SourceConfig,
    ) -> Self {
        match workspace.lock.sources.get(id) {
            Some(LockedSource { tag: Some(tag), config_digest, .. })
                if *config_digest == LockedSource::new(config).config_digest =>
            {
                self.at(tag)
            }
            _ => self,
        }
    }

    /// The same source, at a commit.
    #[must_use]
    pub(crate) fn at(&self, commit: &str) -> Self {
        match self.clone() {
            Self::Git { url, folder, .. } => {
                Self::Git { url, reference: Some(commit.to_owned()), range: None, folder }
            }
            other => other,
        }
    }
}

impl Sources {
    pub(crate) fn new(env: &Env, access: Access, on_fetch: Option<OnFetch>) -> Self {
        Self {
            consent: Consent::new(env),
            env: env.clone(),
            access,
            on_fetch,
            repositories: Once(Mutex::default()),
            opened: Once(Mutex::default()),
        }
    }

    /// Sources for a command that only looks, and so never uses the network.
    pub(crate) fn offline(env: &Env) -> Self {
        Self::new(env, Access { offline: true, may_prompt: false }, None)
    }

    /// Whether a fetch may ask for a password, so that only one should run at a time.
    pub(crate) fn may_prompt(&self) -> bool {
        self.access.may_prompt
    }

    /// Keeps what has been opened. Any further fetch asks nothing and shows nothing.
    pub(crate) fn stop_prompting(&mut self) {
        self.access.may_prompt = false;
        self.consent.ask = None;
        (self.on_fetch, self.repositories) = (None, Once(Mutex::default()));
    }

    pub(crate) fn repository(&self, url: &str) -> Result<Arc<Repository>> {
        self.repositories
            .get(url.to_owned(), || Repository::open(url, &self.env, self.access).map(Arc::new))
    }

    pub(crate) fn open(
        &self,
        workspace: &Workspace,
        origin: &Origin,
        config: &SourceConfig,
    ) -> Result<Arc<Source>> {
        self.open_with(workspace, origin, config, Tree::new())
    }

    /// The source as it will be once the command has written the new files `added` into it.
    pub(crate) fn open_with(
        &self,
        workspace: &Workspace,
        origin: &Origin,
        config: &SourceConfig,
        added: Tree,
    ) -> Result<Arc<Source>> {
        let local = match origin {
            Origin::Folder(folder) => Some(folder.clone()),
            Origin::Git { url, .. } => trust::personal_repository(&self.env, url),
            Origin::Bundled | Origin::Own(_) | Origin::Team(_) => None,
        };
        if let Some(folder) = local {
            self.consent.check(&workspace.installation, &folder)?;
        }
        let filter = Filter {
            exclude_files: config.exclude_files.clone(),
            own_paths: own_paths_within(workspace, origin),
            state_folder: workspace.installation.layer.state_folder(),
            baselines: origin.is_live(workspace).then(|| workspace.installation.baselines.clone()),
            installed: installed_from(workspace, origin),
        };
        let is_cached = added.is_empty();
        let read = || {
            let source = self.read(origin, &filter)?;
            let Republished { mut files, notes } = republish::read(&source);
            files.extend(added);
            let mut source = source.with_files(files, &filter)?;
            source.notes.extend(notes);
            if matches!(origin, Origin::Own(_)) {
                source.offer_all_by_default();
            }
            Ok(Arc::new(source))
        };
        if !is_cached {
            return read();
        }
        self.opened.get((origin.clone(), filter.clone()), || match origin {
            // A server opens the same large source for page after page.
            Origin::Git { url, reference, range, .. } if self.access.offline => {
                const MANY_ITEMS: usize = 2000;
                static LATEST: Latest<Arc<Source>> = Latest::new();
                let revision = self.resolve(url, reference.as_deref(), range.as_ref())?;
                let key = format!("{revision:?} {origin:?} {filter:?}");
                LATEST.get(&key, read, |source| source.offers.len() >= MANY_ITEMS)
            }
            _ => read(),
        })
    }

    /// The tag that a range leads to, if there is a range, and the commit.
    fn resolve(
        &self,
        url: &str,
        reference: Option<&str>,
        range: Option<&VersionRange>,
    ) -> Result<(Option<String>, String)> {
        let repository = self.repository(url)?;
        let _fetching = self.on_fetch.as_ref().map(|on_fetch| on_fetch(url));
        let tag = range.map(|range| repository.newest_tag(range)).transpose()?;
        let commit = repository.resolve(tag.as_deref().or(reference))?;
        Ok((tag, commit))
    }

    fn read(&self, origin: &Origin, filter: &Filter) -> Result<Source> {
        match origin {
            Origin::Bundled => Ok(Source::bundled(filter)),
            Origin::Own(root) => {
                let folders =
                    OWN_FOLDERS.map(|it| it.replacen(STATE_FOLDER, filter.state_folder, 1));
                Source::own(root, &folders.each_ref().map(String::as_str), filter)
            }
            Origin::Team(root) => Source::own(root, &[], filter)?
                .with_files(republish::for_mirror(root).files, filter),
            Origin::Folder(root) => {
                let memo = Memo::open(&self.env, &["source", &root.to_string_lossy()]);
                let source = Source::folder(root, filter, &memo)?;
                memo.save();
                Ok(source)
            }
            Origin::Git { url, reference, range, folder } => {
                let repository = self.repository(url)?;
                let (tag, commit) = self.resolve(url, reference.as_deref(), range.as_ref())?;
                let name =
                    Address::parse(url).map(|address| address.suggested_id()).unwrap_or_default();
                let memo = Memo::open(&self.env, &["source", url]);
                let mut source =
                    Source::git(repository, commit, folder.as_ref(), &name, filter, &memo)?;
                memo.save();
                source.tag = tag;
                Ok(source)
            }
        }
    }
}

/// The project's own source, which is read once for a workspace.
pub(crate) fn own(workspace: &Workspace) -> Result<Arc<Source>> {
    // Reading uses rayon's threads, so none of them may wait for the cell meanwhile.
    if let Some(source) = workspace.own_source.get() {
        return source.clone();
    }
    let origin = Origin::Own(workspace.installation.root.clone());
    let source =
        Sources::offline(&workspace.env).open(workspace, &origin, &SourceConfig::default());
    workspace.own_source.get_or_init(|| source).clone()
}

/// The names that a source's own tags may start with.
pub(crate) fn products(id: &Name, config: &SourceConfig) -> Products {
    let folder =
        config.path.as_deref().and_then(|path| path.trim_end_matches('/').rsplit('/').next());
    let repository = config.git.as_deref().and_then(|url| Address::parse(url).ok());
    Products {
        parts: config.plugins.iter().map(Name::as_str).chain(folder).map(str::to_owned).collect(),
        whole: repository.map(|it| it.suggested_id()).into_iter().chain([id.to_string()]).collect(),
    }
}

/// The lock's items from the sources at this place, whatever ref they follow.
fn installed_from(workspace: &Workspace, origin: &Origin) -> Vec<Installed> {
    let is_here = |(id, config): &(&Name, &SourceConfig)| {
        Origin::new(workspace, id, config).is_ok_and(|other| other.at("") == origin.at(""))
    };
    let sources = workspace.manifest.sources.iter().filter(is_here);
    let mut ids: Vec<&str> = sources.map(|(id, _)| id.as_str()).collect();
    if matches!(origin, Origin::Own(_)) {
        ids.push(PROJECT);
    }
    let entries = workspace.lock.entries.iter().filter(|(_, it)| ids.contains(&it.source.as_str()));
    entries
        .map(|(id, it)| Installed { id: it.origin(id.kind), path: it.path_text().to_owned() })
        .collect()
}

/// Every folder that any known platform could have us write, as its file spells it.
pub(crate) fn host_folders(workspace: &Workspace) -> Vec<PathBuf> {
    let installation = &workspace.installation;
    let folders = workspace.platforms.all().iter().flat_map(|platform| {
        platform.item_folders(installation.scope).filter_map(move |folder| {
            match installation.scope {
                Scope::Project => Some(installation.path(folder)),
                Scope::Global => user_path(&workspace.env, platform, folder).ok(),
            }
        })
    });
    folders.collect()
}

/// What of the project lies inside a source that holds it, and is no part of that source.
fn own_paths_within(workspace: &Workspace, origin: &Origin) -> Vec<PathBuf> {
    let Origin::Folder(source) = origin else { return Vec::new() };
    let hosts = workspace.platforms.all().iter();
    let instructions = hosts.filter_map(|host| Some(host.instructions.as_ref()?.file.as_str()));
    let files = [STATE_FOLDER, manifest::FILE, LOCK_FILE].into_iter().chain(instructions);
    let files = files.map(|name| workspace.installation.path(name));
    files.chain(host_folders(workspace)).filter(|path| path.starts_with(source)).collect()
}
