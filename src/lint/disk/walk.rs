//! Listing the files below a folder, as git would see them.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::manifest;
use crate::model::item::{SKILL_FILE, is_litter};
use crate::sys::git;
use crate::sys::ignores::{Ignores, Patterns};

/// The bounds within which links are followed and fixes are written.
#[derive(Debug)]
pub(crate) struct Project {
    pub typed: PathBuf,
    pub real: PathBuf,
}

impl Project {
    /// The nearest repository or manifest, else the working folder, else the folder itself.
    pub(crate) fn around(folder: &Path, cwd: &Path) -> Self {
        let fallback = if folder.starts_with(cwd) { cwd } else { folder };
        let typed = folder.ancestors().find(|folder| is_project(folder)).unwrap_or(fallback);
        let real = dunce::canonicalize(typed).unwrap_or_else(|_| typed.to_owned());
        Self { typed: typed.to_owned(), real }
    }
}

pub(super) fn is_project(folder: &Path) -> bool {
    git::is_top(folder) || folder.join(manifest::FILE).is_file()
}

/// A file, or a link that was not followed.
#[derive(Debug, Clone)]
pub(crate) struct Entry {
    pub path: PathBuf,
    pub is_link: bool,
}

#[derive(Debug, Default)]
pub(super) struct Walked {
    /// Sorted.
    pub entries: Vec<Entry>,
    pub followed_links: bool,
}

/// Links that lead to each other can multiply a tree without ever forming a loop.
const MAX_LINKS: usize = 10_000;

struct Walk<'a> {
    project: &'a Project,
    /// `None` lists what git ignores and the manifest excludes, too.
    excluded: Option<&'a Patterns>,
    followed_links: AtomicUsize,
}

/// With `excluded`, neither that nor what git ignores is listed.
pub(super) fn walk(root: &Path, project: &Project, excluded: Option<&Patterns>) -> Result<Walked> {
    let mut ignores = Ignores::Files(Patterns::default());
    if excluded.is_some() && !git::is_top(root) {
        ignores = Ignores::below(root, None)?;
        // Outside a repository, the project's `.gitignore` files above the folder count as well.
        if git::Repository::find(root).is_none() {
            let above = root.ancestors().skip(1).take_while(|it| it.starts_with(&project.typed));
            for folder in above.collect::<Vec<_>>().into_iter().rev() {
                ignores = ignores.enter(folder, |name| folder.join(name).exists())?;
            }
        }
    }
    let walk = Walk { project, excluded, followed_links: AtomicUsize::new(0) };
    let mut entries = walk.folder(root, &ignores, 0)?;
    entries.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
    Ok(Walked { entries, followed_links: walk.followed_links.into_inner() > 0 })
}

impl Walk<'_> {
    fn folder(&self, folder: &Path, ignores: &Ignores, depth: usize) -> Result<Vec<Entry>> {
        let listed = fs_err::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let listed = listed.map_err(|error| {
            let shown = crate::sys::files::shown(folder, &self.project.typed);
            Error::new(format!("cannot list `{shown}`: {}", error.kind())).hint(
                "correct its permissions, or add it to `.gitignore` or to `exclude` under `[lint]`",
            )
        })?;
        let has =
            |name: &str| self.excluded.is_some() && listed.iter().any(|it| it.file_name() == name);
        let ignores = ignores.enter(folder, has)?;
        let mut entries = Vec::new();
        let mut folders = Vec::new();
        for entry in &listed {
            let path = entry.path();
            let file_type = entry.file_type()?;
            let is_link = file_type.is_symlink();
            let is_folder = file_type.is_dir() || (is_link && path.is_dir());
            let is_excluded = self.excluded.is_some_and(|it| it.matches(&path, is_folder));
            if is_never_content(&path) || is_excluded || ignores.matches(&path, is_folder) {
                continue;
            }
            if is_folder && (!is_link || self.follows(&path)) {
                folders.push(path);
            } else if is_link || file_type.is_file() {
                entries.push(Entry { path, is_link });
            }
        }
        if depth < limits::DEPTH * 2 {
            let below = folders.par_iter().map(|folder| self.folder(folder, &ignores, depth + 1));
            entries.extend(below.collect::<Result<Vec<_>>>()?.into_iter().flatten());
        }
        Ok(entries)
    }

    fn follows(&self, link: &Path) -> bool {
        let Ok(target) = dunce::canonicalize(link) else { return false };
        let mut above = link.ancestors().skip(1).filter_map(|it| dunce::canonicalize(it).ok());
        let is_loop = above.any(|folder| folder.starts_with(&target));
        !is_loop
            && is_worth_following(link, self.project)
            && self.followed_links.fetch_add(1, Ordering::Relaxed) < MAX_LINKS
    }
}

fn is_never_content(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or("");
    let is_ours = || path.parent().is_some_and(|parent| parent.ends_with(".skillfoundry"));
    name == ".git"
        || is_litter(name)
        || (matches!(name, "baseline" | "files" | "local" | "templates") && is_ours())
}

/// Hosts follow a link to a skill, or to a folder of items, wherever it leads.
fn is_worth_following(link: &Path, project: &Project) -> bool {
    let is_in_project =
        || dunce::canonicalize(link).is_ok_and(|real| real.starts_with(&project.real));
    let is_in_dot_folder = link
        .parent()
        .and_then(Path::file_name)
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    (is_in_dot_folder && (link.ends_with("skills") || link.ends_with("agents")))
        || link.join(SKILL_FILE).is_file()
        || is_in_project()
}
