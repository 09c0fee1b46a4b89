//! The user's repository, in which a run changes only objects, its own branches and its own work
//! trees.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{Mutex, PoisonError};

use super::settings::Settings;
use crate::base::error::{Error, ErrorKind, Result};
use crate::sys::file_lock::FileLock;
use crate::sys::{git, process};
use crate::workflow::change::repo::Repo;

/// For a machine where git has no identity, as in many CI jobs.
const FALLBACK_IDENTITY: [&str; 4] =
    ["-c", "user.name=skillfoundry forge", "-c", "user.email=forge@skillfoundry.invalid"];

pub(super) struct Git {
    pub repo: Repo,
    has_identity: bool,
    /// The lock of the run's branch. Git inherits it, so that after a kill the next run waits for
    /// a git command that is still at work.
    lock: Option<FileLock>,
    /// Git cannot read its list of work trees while one is being added.
    trees: Mutex<()>,
}

impl Git {
    pub(super) fn new(settings: &Settings, lock: Option<FileLock>) -> Self {
        let Settings { repo, has_git_identity, .. } = settings;
        Self { repo: repo.clone(), has_identity: *has_git_identity, lock, trees: Mutex::new(()) }
    }

    /// A command in `folder`. It runs no hook, since a model may have written one.
    pub(super) fn command_in(&self, folder: &Path) -> Command {
        let mut command = git::command(folder);
        command.env("GIT_OPTIONAL_LOCKS", "0").arg("--literal-pathspecs");
        command.args(["-c", "core.hooksPath=/dev/null", "-c", "rerere.enabled=false"]);
        command.args(["-c", "submodule.recurse=false"]);
        if !self.has_identity {
            command.args(FALLBACK_IDENTITY);
        }
        if let Some(lock) = self.lock.as_ref().and_then(FileLock::for_child) {
            command.stdin(lock);
        }
        // Ctrl-C must not reach it: the run commits what it has before it ends.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command
    }

    /// What a command in the repository's top folder prints, without the last line break.
    pub(super) fn run(&self, args: &[&str]) -> Result<String> {
        text(self.command_in(&self.repo.top).args(args))
    }

    /// The commit of a branch, if it exists.
    pub(super) fn branch_head(&self, branch: &str) -> Result<Option<String>> {
        self.repo.ask(&["rev-parse", "--quiet", "--verify", &format!("refs/heads/{branch}")])
    }

    pub(super) fn is_ancestor(&self, older: &str, newer: &str) -> Result<bool> {
        Ok(self.repo.ask(&["merge-base", "--is-ancestor", older, newer])?.is_some())
    }

    pub(super) fn commit(&self, tree: &str, parents: &[&str], message: &str) -> Result<String> {
        let mut args = vec!["commit-tree", "--no-gpg-sign", tree];
        args.extend(parents.iter().flat_map(|parent| ["-p", parent]));
        with_input(self.command_in(&self.repo.top).args(args), message.as_bytes())
    }

    /// Moves a branch, unless it is no longer at `old`. `None` means that it must not exist yet.
    pub(super) fn move_branch(&self, branch: &str, old: Option<&str>, new: &str) -> Result<()> {
        let name = format!("refs/heads/{branch}");
        self.run(&["update-ref", "-m", "skillfoundry forge", &name, new, old.unwrap_or("")])?;
        Ok(())
    }

    pub(super) fn delete_branch(&self, branch: &str) -> Result<()> {
        self.run(&["update-ref", "-d", &format!("refs/heads/{branch}")])?;
        Ok(())
    }

    /// Refuses a branch that is checked out: moving it would change that work tree's `HEAD`.
    pub(super) fn require_not_checked_out(&self, branch: &str) -> Result<()> {
        let _trees = self.trees.lock().unwrap_or_else(PoisonError::into_inner);
        let name = format!("refs/heads/{branch}");
        match self.run(&["for-each-ref", "--format=%(worktreepath)", &name])?.trim() {
            "" => Ok(()),
            folder => {
                Err(Error::new(format!("the branch `{branch}` is checked out in `{folder}`"))
                    .hint("switch to another branch there, and run this again"))
            }
        }
    }

    /// Adds a work tree with a detached `HEAD` and no files yet, and returns its git folder.
    pub(super) fn add_tree(&self, top: &Path, commit: &str) -> Result<PathBuf> {
        let _trees = self.trees.lock().unwrap_or_else(PoisonError::into_inner);
        let mut add = self.command_in(&self.repo.top);
        // Forced twice, it replaces the record of a work tree that a killed run left at this path.
        add.args(["worktree", "add", "--quiet", "--force", "--force", "--detach", "--no-checkout"]);
        text(add.arg(top).arg(commit))?;
        let tree = git::LinkedTree::read(top);
        Ok(tree.ok_or_else(|| Error::new(format!("`{}` is no work tree", top.display())))?.git_dir)
    }

    pub(super) fn remove_tree(&self, top: &Path, git_dir: &Path) -> Result<()> {
        crate::sys::files::optional(fs_err::remove_dir_all(top))?;
        let _trees = self.trees.lock().unwrap_or_else(PoisonError::into_inner);
        crate::sys::files::optional(fs_err::remove_dir_all(git_dir))?;
        Ok(())
    }
}

/// What a git command prints, without the last line break.
pub(super) fn text(command: &mut Command) -> Result<String> {
    Ok(String::from_utf8_lossy(&git::output(command)?).trim_end_matches('\n').to_owned())
}

pub(super) fn with_input(command: &mut Command, input: &[u8]) -> Result<String> {
    let mut printed = String::new();
    let (read, Output { status, stderr, .. }) =
        process::converse(command, input, |stdout| stdout.read_to_string(&mut printed))
            .map_err(git::cannot_start)?;
    read?;
    if !status.success() {
        let message = format!("git failed: {}", String::from_utf8_lossy(&stderr).trim());
        return Err(Error::new(message).with_kind(ErrorKind::Git));
    }
    Ok(printed.trim_end().to_owned())
}

/// The entries of a list that git printed with `-z`.
pub(super) fn entries(list: &str) -> impl Iterator<Item = &str> {
    list.split('\0').filter(|entry| !entry.is_empty())
}
