//! The user's registered projects: which they are, and one request carried out in all of them.

mod batch;
mod branch;
mod scan;

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::engine::trust;
use crate::manifest;
use crate::state::site::Site;
use crate::sys::env::Env;
use crate::sys::{files, local};
use crate::user::registry::Registry;
pub(crate) use batch::{BatchRun, ProjectResult, ProjectStatus, Risk, Watcher};
pub(crate) use scan::scan;

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Project {
    pub root: PathBuf,
    /// `None` outside a git repository.
    pub branch: Option<String>,
    /// Whether its folder or its manifest is no longer there.
    pub gone: bool,
}

impl Project {
    fn at(root: PathBuf) -> Self {
        let gone = is_gone(&root);
        Self { branch: if gone { None } else { branch::current(&root) }, root, gone }
    }
}

/// Sorted. A project that was moved, with a link left behind, counts once.
pub(crate) fn list(env: &Env) -> Result<Vec<Project>> {
    let mut roots: Vec<PathBuf> = Registry::read(env)?.projects.iter().map(real).collect();
    roots.sort();
    roots.dedup();
    Ok(roots.into_par_iter().map(Project::at).collect())
}

/// The same, for a command that would otherwise succeed at nothing.
pub(crate) fn list_some(env: &Env) -> Result<Vec<Project>> {
    Some(list(env)?).filter(|projects| !projects.is_empty()).ok_or_else(|| {
        Error::new("no project is registered")
            .hint("`skillfoundry projects scan DIR` finds those that are set up below a folder")
    })
}

/// The real path of a folder that is to be registered.
pub(crate) fn root_to_add(env: &Env, folder: &Path) -> Result<PathBuf> {
    let root = files::resolve(&env.cwd.join(folder))?;
    if is_gone(&root) {
        let message = format!("there is no `{}` in `{}`", manifest::FILE, root.display());
        return Err(Error::new(message).hint("run `skillfoundry init` there first"));
    }
    if root.to_str().is_none() {
        let message = format!("the path `{}` is not Unicode", root.display());
        return Err(Error::new(message).hint("rename the folder"));
    }
    if root == Site::global(env)?.root {
        return Err(Error::new(format!("`{}` is your user-level library", root.display()))
            .hint("commands reach it with `--global`"));
    }
    Ok(root)
}

/// A change to the registry.
#[derive(Debug, Default)]
pub(crate) struct Amendment {
    pub added: Vec<PathBuf>,
    pub removed: Vec<PathBuf>,
}

impl Amendment {
    /// Of some real paths, those that are not registered yet.
    pub(crate) fn adding(env: &Env, mut roots: Vec<PathBuf>) -> Result<Self> {
        let known = Registry::read(env)?.projects;
        roots.sort();
        roots.dedup();
        roots.retain(|root| !known.contains(root));
        Ok(Self { added: roots, removed: Vec::new() })
    }

    /// The folders need not exist any more.
    pub(crate) fn removing(env: &Env, folders: &[PathBuf]) -> Result<Self> {
        let mut removed = Registry::read(env)?.projects;
        let roots: Vec<PathBuf> = folders.iter().map(|it| real(env.cwd.join(it))).collect();
        removed.retain(|project| roots.contains(&real(project)));
        match roots.iter().find(|root| !removed.iter().any(|project| real(project) == **root)) {
            Some(unknown) => Err(Error::new(format!("`{}` is not registered", unknown.display()))
                .hint("`skillfoundry projects list` shows what is")),
            None => Ok(Self { added: Vec::new(), removed }),
        }
    }

    pub(crate) fn pruning(env: &Env) -> Result<Self> {
        let mut removed = Registry::read(env)?.projects;
        removed.retain(|root| is_gone(root));
        Ok(Self { added: Vec::new(), removed })
    }

    pub(crate) fn save(&self, env: &Env) -> Result<()> {
        trust::settle_registered_projects(env)?;
        Registry::change(env, |projects| {
            projects.retain(|project| !self.removed.contains(project));
            projects.extend(self.added.iter().cloned());
        })
    }
}

fn real(path: impl AsRef<Path>) -> PathBuf {
    files::resolve(path.as_ref()).unwrap_or_else(|_| path.as_ref().to_owned())
}

/// A folder that cannot be read is not gone. Nor is one whose manifest a killed command moved away.
fn is_gone(root: &Path) -> bool {
    let is_absent = |path: PathBuf| matches!(files::optional(fs_err::metadata(path)), Ok(None));
    is_absent(root.join(manifest::FILE)) && is_absent(root.join(local::FOLDER).join(local::PENDING))
}
