//! A project, or the user's own library, and the only paths that we may write for it.

use std::path::{Path, PathBuf};

use super::snapshot::TextSnapshot;
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;
use crate::manifest::{self, personal};
use crate::model::item::ItemId;
use crate::model::platform::{Platform, Scope};
use crate::model::reference::is_own_location;
use crate::sys::env::Env;
use crate::sys::{files, local, project_root};

pub(crate) const STATE_FOLDER: &str = ".skillfoundry";

/// Every path in it is real, with no link on the way.
#[derive(Debug, Clone)]
pub(crate) struct Installation {
    /// Holds the manifest.
    pub root: PathBuf,
    pub scope: Scope,
    pub baselines: PathBuf,
    pub local: PathBuf,
    pub layer: InstallationLayer,
}

/// Whose items an installation holds. Each layer of a project has a manifest and a lock of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum InstallationLayer {
    /// What the project commits, or the user's library.
    Team,
    /// One person's own items.
    Personal,
    /// The team's items, for the hosts that only that person uses.
    Mirror,
}

impl InstallationLayer {
    /// The folder that holds the layer's baselines and own items.
    pub(crate) fn state_folder(self) -> &'static str {
        match self {
            Self::Team => STATE_FOLDER,
            Self::Personal => ".skillfoundry/local/personal",
            Self::Mirror => ".skillfoundry/local/mirror",
        }
    }
}

impl Installation {
    /// The folder need not exist yet.
    pub(crate) fn at(root: &Path, scope: Scope) -> Result<Self> {
        let root = files::resolve(root)?;
        let baselines = resolve_own(&root, scope, &root.join(STATE_FOLDER).join("baseline"))?;
        let local = local::locate(&root)?;
        Ok(Self { root, scope, baselines, local, layer: InstallationLayer::Team })
    }

    /// Another layer of the same project.
    #[must_use]
    pub(crate) fn in_layer(&self, layer: InstallationLayer) -> Self {
        let state = self.path(layer.state_folder());
        let baselines = state.join("baseline");
        if layer != InstallationLayer::Team {
            return Self { baselines, local: state, layer, ..self.clone() };
        }
        let unresolved = Self { baselines, local: self.path(local::FOLDER), layer, ..self.clone() };
        Self::at(&self.root, self.scope).unwrap_or(unresolved)
    }

    /// A clone could have made the folder of a personal layer a link to anywhere.
    pub(crate) fn refuse_linked_layer(&self) -> Result<()> {
        if self.layer == InstallationLayer::Team
            || files::resolve(&self.baselines)? == self.baselines
        {
            return Ok(());
        }
        let message = format!("`{}` is behind a link", self.layer.state_folder());
        Err(Error::new(message).hint("delete the link"))
    }

    /// Where the layer keeps a file that the team's has at the top.
    fn top_path(&self, name: &str) -> PathBuf {
        match (self.layer, name) {
            (InstallationLayer::Team, _) => self.root.join(name),
            (InstallationLayer::Personal, manifest::FILE) => self.root.join(personal::FILE),
            (_, manifest::FILE | manifest::LOCK_FILE) => self.local.join(name),
            _ => self.root.join(name),
        }
    }

    /// The manifest's name, for messages.
    pub(crate) fn manifest_name(&self) -> String {
        self.label(&self.top_path(manifest::FILE))
    }

    pub(crate) fn global(env: &Env) -> Result<Self> {
        Self::at(&env.data_folder()?.join("global"), Scope::Global)
    }

    /// The project around the working folder, if there is one.
    pub(crate) fn around(env: &Env) -> Result<Option<Self>> {
        let root = project_root::with_manifest(&env.cwd);
        root.map(|root| Self::at(root, Scope::Project)).transpose()
    }

    pub(crate) fn find(env: &Env, global: bool) -> Result<Self> {
        if global {
            return Self::global(env);
        }
        Self::around(env)?.ok_or_else(|| {
            Error::new(format!(
                "there is no `{}` in `{}` or above it",
                manifest::FILE,
                env.cwd.display()
            ))
            .hint("run `skillfoundry init` to set a project up, or pass `--global`")
        })
    }

    /// The project around the working folder, or else that folder, which is not set up.
    pub(crate) fn here(env: &Env) -> Result<Self> {
        Self::around(env)?.map_or_else(|| Self::at(&env.cwd, Scope::Project), Ok)
    }

    /// The project, if there is one, and then the user's library, if they have a home folder.
    pub(crate) fn in_reach(env: &Env, only_global: bool) -> Result<Vec<Self>> {
        if only_global {
            return Ok(vec![Self::global(env)?]);
        }
        Ok(Self::around(env)?.into_iter().chain(Self::global(env)).collect())
    }

    pub(crate) fn is_set_up(&self) -> bool {
        self.top_path(manifest::FILE).exists()
    }

    /// The real place of a path from a platform's file, as a label.
    pub(crate) fn locate(&self, env: &Env, platform: &Platform, path: &str) -> Result<String> {
        let located = match self.scope {
            Scope::Project => self.relabel(path),
            Scope::Global => user_path(env, platform, path)
                .and_then(|path| Ok(self.label(&files::resolve(&path)?))),
        };
        located.map_err(|error| error.context(format!("platform `{}`", platform.id)))
    }

    /// Follows the links in a project's label from an untrusted file, and refuses one that leads astray.
    pub(crate) fn relabel(&self, label: &str) -> Result<String> {
        let path = RelPath::new(label.trim_end_matches('/'))?.under(&self.root);
        let real = files::resolve_inside(&self.root, &path)?;
        if is_own_location(label) {
            if real != self.path(label) {
                return Err(
                    Error::new(format!("`{label}` is a link")).hint("make it a real folder")
                );
            }
        } else if real == self.root || real.starts_with(self.root.join(STATE_FOLDER)) {
            let message = format!(
                "`{label}` leads to `{}`, which cannot hold a host's files",
                real.display()
            );
            return Err(Error::new(message).hint("give the host a real folder of its own"));
        }
        Ok(self.label(&real))
    }

    /// How the lock and messages name a real path.
    pub(crate) fn label(&self, path: &Path) -> String {
        files::shown(path, &self.root)
    }

    /// The path of a label that has been checked.
    pub(crate) fn path(&self, label: &str) -> PathBuf {
        self.root.join(Path::new(label).components().collect::<PathBuf>())
    }

    /// The real path of a file at the top of the installation.
    pub(crate) fn top_file(&self, name: &str) -> Result<PathBuf> {
        resolve_own(&self.root, self.scope, &self.top_path(name))
    }

    pub(crate) fn read_top_file(&self, name: &str) -> Result<TextSnapshot> {
        TextSnapshot::read(self.top_file(name)?)
    }

    /// Reads one of this checkout's own records.
    pub(crate) fn read_local_file(&self, name: &str) -> Result<TextSnapshot> {
        TextSnapshot::read(local::child(&self.local, name)?)
    }

    pub(crate) fn baseline_file(&self, id: &ItemId) -> PathBuf {
        self.baselines.join(baseline_name(id))
    }

    /// Holds the text of the edits that the lock names.
    pub(crate) fn edits_file(&self, id: &ItemId) -> PathBuf {
        self.baselines.join(format!("{}-{}.edits", id.kind, id.name))
    }

    /// Holds the edited texts that this checkout last wrote, which git may not have.
    pub(crate) fn texts_file(&self, id: &ItemId) -> PathBuf {
        self.local.join(local::TEXTS).join(baseline_name(id))
    }
}

/// No host scans for this ending, and no formatter knows it.
pub(crate) fn baseline_name(id: &ItemId) -> String {
    format!("{}-{}.baseline", id.kind, id.name)
}

/// A clone could have made one of our files a link to anywhere. The user's library is their own,
/// and may link into their dotfiles.
fn resolve_own(root: &Path, scope: Scope, path: &Path) -> Result<PathBuf> {
    if scope == Scope::Global { files::resolve(path) } else { files::resolve_inside(root, path) }
}

/// A platform's `~/` path, honouring its home variable.
pub(crate) fn user_path(env: &Env, platform: &Platform, path: &str) -> Result<PathBuf> {
    let moved = platform.home.as_ref().and_then(|home| {
        let start = if home.gathers.iter().any(|file| file == path) { "~" } else { &home.replaces };
        let rest = Path::new(path).strip_prefix(start).ok()?;
        Some(env.cwd.join(env.var(&home.variable)?).join(rest))
    });
    match (moved, path.strip_prefix("~/")) {
        (Some(moved), _) => Ok(moved),
        (None, Some(rest)) => Ok(RelPath::new(rest)?.under(&env.home()?)),
        (None, None) => Err(Error::new(format!("the user path `{path}` must start with `~/`"))),
    }
}
