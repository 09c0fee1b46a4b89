//! The questions that the planner may put to git.
//!
//! It asks only once a copy differs from the lock, so a run with nothing to do starts no git.

use std::path::Path;

use crate::base::content::Blob;
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::base::rel_path::RelPath;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tracking {
    /// Git changes the file on a pull or a switch of branch.
    Tracked,
    /// Git leaves it alone, but `git add` would take it.
    Untracked,
    /// Git leaves it alone, and would not commit it.
    Ignored,
}

/// Which commits to search.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Commits {
    Last,
    CurrentBranch,
    /// Every branch, the stashes and the reflog.
    All,
}

/// Paths are real and absolute, and need not exist.
pub(crate) trait Git: Sync {
    /// Whether the path lies in the work tree at all.
    fn sees(&self, path: &Path) -> bool;

    fn tracking(&self, file: &Path) -> Result<Tracking>;

    /// Whether a file with this path inside an item's folder would be ignored wherever that folder
    /// lay, as `.env` often is.
    fn ignores_anywhere(&self, file: &RelPath) -> Result<bool>;

    /// Whether git can move the lock at all.
    fn tracks_lock(&self) -> Result<bool>;

    /// Whether a committed lock has ever named this content.
    fn was_locked(&self, digest: Digest, commits: Commits) -> Result<bool>;

    /// The file as the index has it.
    fn staged(&self, file: &Path) -> Result<Option<Blob>>;

    /// During a merge or a rebase, a conflicted file's base and two sides.
    fn conflict_stages(&self, file: &Path) -> Result<Option<[Option<Blob>; 3]>>;

    /// Whether the merge or rebase in progress had a conflict in the file, resolved since or not.
    fn was_conflicted(&self, file: &Path) -> Result<bool>;

    /// The file as recent commits had it, newest first. `None` is its deletion.
    fn committed_versions(&self, file: &Path, commits: Commits) -> Result<Vec<Option<Blob>>>;
}
