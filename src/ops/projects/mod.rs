//! The user's registered projects: which they are, and one request carried out in all of them.

mod batch;
mod branch;
mod result;
mod rollout;
mod scan;

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rayon::prelude::*;
use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::engine::trust;
use crate::manifest;
use crate::model::name::Name;
use crate::state::installation::Installation;
use crate::sys::env::Env;
use crate::sys::{files, local};
use crate::user::registry::Registry;
pub(crate) use batch::{BatchRun, Risk, Watcher};
pub(crate) use result::{ProjectResult, ProjectStatus};
pub(crate) use rollout::Rollout;
pub(crate) use scan::scan;

#[derive(Debug, Clone, Default, Serialize)]
pub(crate) struct Project {
    pub root: PathBuf,
    /// `None` outside a git repository.
    pub branch: Option<String>,
    /// Whether its folder or its manifest is no longer there.
    pub gone: bool,
    pub groups: Vec<String>,
}

impl Project {
    pub(crate) fn at(root: PathBuf) -> Self {
        let gone = is_gone(&root);
        let branch = if gone { None } else { branch::current(&root) };
        Self { root, branch, gone, groups: Vec::new() }
    }
}

/// Sorted. A project that was moved, with a link left behind, counts once.
pub(crate) fn list(env: &Env, group: Option<&str>) -> Result<Vec<Project>> {
    let Registry { projects, groups, .. } = Registry::read(env)?;
    let chosen = match group {
        None => &projects,
        Some(name) => groups.get(name).ok_or_else(|| {
            Error::new(format!("there is no group `{name}`"))
                .hint("`skillfoundry projects add --group NAME DIR` puts a project in one")
                .suggest(name, groups.keys().map(String::as_str))
        })?,
    };
    let mut roots: Vec<PathBuf> = chosen.iter().map(real).collect();
    roots.sort();
    roots.dedup();
    let mut projects: Vec<Project> = roots.into_par_iter().map(Project::at).collect();
    for (name, members) in &groups {
        let members: Vec<PathBuf> = members.iter().map(real).collect();
        for project in projects.iter_mut().filter(|it| members.contains(&it.root)) {
            project.groups.push(name.clone());
        }
    }
    Ok(projects)
}

/// The project in a folder, if there is one, and those nested below it.
pub(crate) fn list_below(env: &Env, folder: &Path) -> Result<Vec<Project>> {
    let (mut roots, errors) = scan(env, folder)?;
    if let Some(error) = errors.into_iter().next() {
        return Err(error);
    }
    if roots.is_empty() {
        return Err(Error::new(format!(
            "there is no `{}` in `{}` or below it",
            manifest::FILE,
            folder.display()
        )));
    }
    roots.sort();
    Ok(roots.into_par_iter().map(Project::at).collect())
}

/// The result of `work` for each project, in order. `in_turn` keeps password prompts apart.
pub(crate) fn map<P: Send, T: Send>(
    projects: impl IntoIterator<Item = P>,
    in_turn: bool,
    work: impl Fn(P) -> T + Sync,
) -> Vec<T> {
    let projects: Vec<P> = projects.into_iter().collect();
    if in_turn {
        return projects.into_iter().map(work).collect();
    }
    let threads = thread_count().min(projects.len());
    let mut results: Vec<Option<T>> = projects.iter().map(|_| None).collect();
    let queue = Mutex::new(projects.into_iter().zip(&mut results));
    let next = || queue.lock().expect("no holder panics").next();
    // On plain threads, because opening a source blocks on rayon's.
    std::thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| {
                while let Some((project, result)) = next() {
                    *result = Some(work(project));
                }
            });
        }
    });
    results.into_iter().flatten().collect()
}

/// The same, for a command that would otherwise succeed at nothing.
pub(crate) fn list_some(env: &Env, group: Option<&str>) -> Result<Vec<Project>> {
    Some(list(env, group)?).filter(|projects| !projects.is_empty()).ok_or_else(|| {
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
    if root == Installation::global(env)?.root {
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
    /// With a group, the added projects join it, and the removed ones leave it and stay registered.
    pub group: Option<String>,
}

impl Amendment {
    /// Of some real paths, those that are not registered yet.
    pub(crate) fn adding(
        env: &Env,
        mut roots: Vec<PathBuf>,
        group: Option<String>,
    ) -> Result<Self> {
        let known = members(env, group.as_deref())?;
        roots.sort();
        roots.dedup();
        roots.retain(|root| !known.contains(root));
        Ok(Self { added: roots, removed: Vec::new(), group })
    }

    /// The folders need not exist any more.
    pub(crate) fn removing(env: &Env, folders: &[PathBuf], group: Option<String>) -> Result<Self> {
        let mut removed = members(env, group.as_deref())?;
        let place = group
            .as_ref()
            .map_or_else(|| "registered".to_owned(), |it| format!("in the group `{it}`"));
        let roots: Vec<PathBuf> = folders.iter().map(|it| real(env.cwd.join(it))).collect();
        removed.retain(|project| roots.contains(&real(project)));
        match roots.iter().find(|root| !removed.iter().any(|project| real(project) == **root)) {
            Some(unknown) => Err(Error::new(format!("`{}` is not {place}", unknown.display()))
                .hint("`skillfoundry projects list` shows what is")),
            None => Ok(Self { added: Vec::new(), removed, group }),
        }
    }

    pub(crate) fn pruning(env: &Env) -> Result<Self> {
        let mut removed = Registry::read(env)?.projects;
        removed.retain(|root| is_gone(root));
        Ok(Self { removed, ..Self::default() })
    }

    pub(crate) fn save(&self, env: &Env) -> Result<()> {
        trust::settle_registered_projects(env)?;
        Registry::change(env, |registry| {
            registry.projects.extend(self.added.iter().cloned());
            let list = match &self.group {
                Some(name) => registry.groups.entry(name.clone()).or_default(),
                None => &mut registry.projects,
            };
            list.retain(|project| !self.removed.contains(project));
            list.extend(self.added.iter().cloned());
        })
    }
}

/// The projects of a group, or all of them.
fn members(env: &Env, group: Option<&str>) -> Result<Vec<PathBuf>> {
    let mut registry = Registry::read(env)?;
    Ok(match group {
        Some(name) => registry.groups.remove(Name::new(name)?.as_str()).unwrap_or_default(),
        None => registry.projects,
    })
}

fn real(path: impl AsRef<Path>) -> PathBuf {
    files::resolve(path.as_ref()).unwrap_or_else(|_| path.as_ref().to_owned())
}

/// A folder that cannot be read is not gone. Nor is one whose manifest a killed command moved away.
fn is_gone(root: &Path) -> bool {
    let is_absent = |path: PathBuf| matches!(files::optional(fs_err::metadata(path)), Ok(None));
    is_absent(root.join(manifest::FILE)) && is_absent(root.join(local::FOLDER).join(local::PENDING))
}

/// More than there are cores, since a project mostly waits for the disk or the network.
fn thread_count() -> usize {
    const MAX_THREADS: usize = 16;
    (2 * rayon::current_num_threads()).min(MAX_THREADS)
}
