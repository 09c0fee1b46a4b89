//! A temporary copy of what is staged, so that commands test the commit and not the work tree.

use std::path::{Path, PathBuf};

use super::repo::Repo;
use super::role;
use crate::base::error::Result;
use crate::sys::git;

/// Ignored folders and files that commands need. Build output is not shared: a build of the copy
/// would leave it looking up to date for the work tree.
const SHARED: [&str; 7] =
    ["node_modules", ".venv", "venv", "vendor", ".bundle", ".env", ".env.test"];

pub(crate) struct Export {
    _folder: tempfile::TempDir,
    /// The project within the copy.
    pub root: PathBuf,
}

impl Export {
    pub(crate) fn of_index(repo: &Repo) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("skillfoundry-staged-").tempdir()?;
        let from_top = || {
            let mut git = repo.git();
            git.current_dir(&repo.top);
            git
        };
        let prefix = format!("--prefix={}/", folder.path().display());
        git::output(from_top().args(["checkout-index", "--all", &prefix]))?;
        let others = git::output(from_top().args(["ls-files", "-z", "--others", "--directory"]))?;
        for path in String::from_utf8_lossy(&others).split('\0') {
            let path = path.trim_end_matches('/');
            if SHARED.contains(&role::file_name(path)) {
                // Without the link, the command that needs it fails and says why.
                let _ = link(&repo.top.join(path), &folder.path().join(path));
            }
        }
        let root = folder.path().join(&repo.prefix);
        fs_err::create_dir_all(&root)?;
        Ok(Self { _folder: folder, root })
    }
}

#[cfg(unix)]
fn link(target: &Path, at: &Path) -> std::io::Result<()> {
    std::os::unix::fs::symlink(target, at)
}

#[cfg(windows)]
fn link(target: &Path, at: &Path) -> std::io::Result<()> {
    if target.is_dir() {
        std::os::windows::fs::symlink_dir(target, at)
    } else {
        fs_err::copy(target, at).map(drop)
    }
}
