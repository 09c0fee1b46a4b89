//! What is ignored in a folder: git's own answer in a repository, and `.gitignore` files outside one.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::git::{self, Repository};
use crate::base::error::{Error, Result};
use crate::base::text;

const GITIGNORE: &str = ".gitignore";
const MAX_GITIGNORE_BYTES: u64 = 1 << 20;

/// The rules in force in one folder of a walk. Cheap to clone.
#[derive(Clone)]
pub enum Ignores {
    /// The paths that git ignores, each of which stands for all below it. The cell is empty while
    /// git is still working.
    Git(Arc<OnceLock<HashSet<PathBuf>>>),
    Files(Patterns),
}

impl Ignores {
    /// Asks git about all below `folder`, if a repository holds it.
    ///
    /// A repository does not hold a folder that it ignores as a whole, unless it would commit
    /// `copy`, a path that the folder's content is about to be written to.
    pub fn below(folder: &Path, copy: Option<&Path>) -> Result<Self> {
        if Repository::find(folder).is_none() {
            return Ok(Self::Files(Patterns::default()));
        }
        let listed = ignored_paths(folder);
        let may_be_ignored = listed.as_ref().map_or(true, |paths| paths.contains(folder));
        if may_be_ignored && is_ignored(folder, folder) {
            if copy.is_none_or(|copy| is_ignored(folder, copy)) {
                return Ok(Self::Files(Patterns::default()));
            }
            return Ok(Self::known([folder.to_owned()].into()));
        }
        let mut paths = listed.map_err(|error| {
            error.context(format!("cannot tell what git ignores in `{}`", folder.display()))
        })?;
        // Git also names a folder in which every file is ignored.
        if paths.remove(folder) && paths.is_empty() {
            paths.extend(fs_err::read_dir(folder)?.flatten().map(|entry| entry.path()));
        }
        Ok(Self::known(paths))
    }

    fn known(paths: HashSet<PathBuf>) -> Self {
        Self::Git(Arc::new(OnceLock::from(paths)))
    }

    /// The rules inside `folder`, which lies where these are in force. `has` says whether it has
    /// an entry of some name.
    pub fn enter(&self, folder: &Path, has: impl Fn(&str) -> bool) -> Result<Self> {
        match self {
            _ if has(".git") && git::is_top(folder) => Self::below(folder, None),
            Self::Files(patterns) if has(GITIGNORE) => {
                Ok(Self::Files(patterns.with_gitignore(folder)?))
            }
            _ => Ok(self.clone()),
        }
    }

    /// Judges one entry of the folder. While git is still working, nothing is ignored.
    pub fn matches(&self, path: &Path, is_folder: bool) -> bool {
        match self {
            Self::Git(paths) => paths.get().is_some_and(|paths| {
                paths.contains(path) || path.parent().is_some_and(|folder| paths.contains(folder))
            }),
            Self::Files(patterns) => patterns.matches(path, is_folder),
        }
    }
}

fn ignored_paths(folder: &Path) -> Result<HashSet<PathBuf>> {
    let mut command = git::command(folder);
    command.args(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]);
    let listing = git::output(&mut command)?;
    let listing = String::from_utf8_lossy(&listing);
    let paths = listing.split_terminator('\0');
    Ok(paths.map(|path| folder.join(path).components().collect()).collect())
}

/// Whether the repository around `folder` ignores `path`, or does not reach it.
fn is_ignored(folder: &Path, path: &Path) -> bool {
    let Some(Repository { top }) = Repository::find(folder) else { return true };
    let mut command = git::command(&top);
    path != top && git::output(command.args(["check-ignore", "--quiet", "--"]).arg(path)).is_ok()
}

/// Patterns as in `.gitignore`, each set in force below its own folder. Cheap to clone.
#[derive(Clone, Default)]
pub struct Patterns(Vec<Arc<Gitignore>>);

impl Patterns {
    /// These patterns, with `lines` taking precedence below `folder`.
    #[must_use]
    pub fn with<'a>(&self, folder: &Path, lines: impl IntoIterator<Item = &'a str>) -> Self {
        let mut builder = GitignoreBuilder::new(folder);
        for line in lines {
            // Git passes over a pattern that it cannot read, too.
            let _ = builder.add_line(None, line);
        }
        let mut all = self.clone();
        all.0.extend(builder.build().ok().filter(|set| !set.is_empty()).map(Arc::new));
        all
    }

    /// As in git, a `.gitignore` that is a link does not count.
    fn with_gitignore(&self, folder: &Path) -> Result<Self> {
        let file = folder.join(GITIGNORE);
        let metadata = fs_err::symlink_metadata(&file)?;
        if !metadata.is_file() {
            return Ok(self.clone());
        }
        if metadata.len() > MAX_GITIGNORE_BYTES {
            let limit = MAX_GITIGNORE_BYTES >> 20;
            return Err(Error::new(format!("`{}` is larger than {limit} MiB", file.display()))
                .hint("shorten it, so that we can tell which files are private"));
        }
        let bytes = fs_err::read(&file)?;
        Ok(self.with(folder, text::without_bom(&String::from_utf8_lossy(&bytes)).lines()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Judges the path itself, whatever becomes of the folders above it.
    pub fn matches(&self, path: &Path, is_folder: bool) -> bool {
        let is_below = |set: &&Arc<Gitignore>| path.starts_with(set.path()) && path != set.path();
        let mut verdicts =
            self.0.iter().rev().filter(is_below).map(|it| it.matched(path, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }

    /// Judges a file and each folder above it.
    pub fn match_file_or_folder(&self, file: &Path) -> bool {
        file.ancestors().enumerate().any(|(height, path)| self.matches(path, height > 0))
    }
}
