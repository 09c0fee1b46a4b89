//! Listing the files below a folder, as git would see them.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use ignore::{DirEntry, WalkBuilder, WalkState};

use super::Excluded;
use crate::base::limits;
use crate::manifest;
use crate::model::item::{SKILL_FILE, is_litter};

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

pub(crate) fn is_project(folder: &Path) -> bool {
    crate::sys::git::is_top(folder) || folder.join(manifest::FILE).is_file()
}

/// A file, or a link that was not followed.
#[derive(Debug, Clone)]
pub(crate) struct Entry {
    pub path: PathBuf,
    pub is_link: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Walked {
    pub entries: Vec<Entry>,
    pub followed_links: bool,
    /// Folders that could not be listed, with the reason.
    pub faults: Vec<(PathBuf, String)>,
}

/// Links that lead to each other can multiply a tree without ever forming a loop.
const MOST_LINKS: usize = 10_000;

pub(crate) fn walk(
    root: &Path,
    project: &Arc<Project>,
    excluded: &Excluded,
    obeys_git: bool,
) -> Walked {
    let unfollowed = Arc::new(Mutex::new(Vec::new()));
    let followed = Arc::new(AtomicUsize::new(0));
    let keep = {
        let (project, excluded) = (project.clone(), excluded.clone());
        let (unfollowed, followed) = (unfollowed.clone(), followed.clone());
        move |entry: &DirEntry| {
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            if is_never_content(entry.path()) || excluded.has(entry.path(), is_folder) {
                return false;
            }
            if !is_folder || !entry.path_is_symlink() {
                return true;
            }
            let follows = is_worth_following(entry.path(), &project)
                && followed.fetch_add(1, Ordering::Relaxed) < MOST_LINKS;
            if !follows {
                let link = Entry { path: entry.path().to_owned(), is_link: true };
                unfollowed.lock().expect("no thread panics here").push(link);
            }
            follows
        }
    };
    // Outside a repository, a `.gitignore` still counts. Inside, none above it does.
    let is_in_repository = root.ancestors().any(|folder| crate::sys::git::is_top(folder));
    let mut builder = WalkBuilder::new(root);
    builder.standard_filters(false).follow_links(true).max_depth(Some(limits::DEPTH * 2));
    builder.git_ignore(obeys_git).parents(obeys_git).require_git(is_in_repository);
    builder.git_exclude(obeys_git && is_in_repository).git_global(obeys_git && is_in_repository);
    let results = Mutex::new(Vec::new());
    builder.filter_entry(keep).build_parallel().run(|| {
        Box::new(|result| {
            results.lock().expect("no thread panics here").push(result);
            WalkState::Continue
        })
    });
    let mut walked = Walked::default();
    for result in results.into_inner().expect("no thread panics here") {
        match result {
            Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file()) => {
                let is_link = entry.path_is_symlink();
                walked.entries.push(Entry { path: entry.into_path(), is_link });
            }
            Ok(_) => {}
            Err(error) => match path_of(&error) {
                Some(path) if is_never_content(path) || excluded.has(path, true) => {}
                Some(path) if path.is_symlink() => {
                    walked.entries.push(Entry { path: path.to_owned(), is_link: true });
                }
                Some(path) => walked.faults.extend(
                    error.io_error().map(|cause| (path.to_owned(), cause.kind().to_string())),
                ),
                None => {}
            },
        }
    }
    walked.entries.append(&mut unfollowed.lock().expect("no thread panics here"));
    walked.entries.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
    walked.faults.sort();
    walked.followed_links = followed.load(Ordering::Relaxed) > 0;
    walked
}

fn is_never_content(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or("");
    let is_ours = || path.parent().is_some_and(|parent| parent.ends_with(".skillfoundry"));
    name == ".git"
        || is_litter(name)
        || (matches!(name, "baseline" | "local" | "templates") && is_ours())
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

fn path_of(error: &ignore::Error) -> Option<&Path> {
    match error {
        ignore::Error::WithPath { path, .. } => Some(path),
        ignore::Error::WithDepth { err, .. } => path_of(err),
        _ => None,
    }
}
