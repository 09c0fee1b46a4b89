//! Making a commit in the cache, and sending it to the remote as a new branch.

use std::fmt::Write;
use std::io::Read;
use std::process::Command;

use super::cache::Cache;
use super::{Repository, reference};
use crate::base::content::Blob;
use crate::base::error::{Error, ErrorKind, Result};
use crate::sys::{git, process};

pub(crate) struct NewCommit {
    /// `None` for the first commit of a repository.
    pub parent: Option<String>,
    /// By path from the repository's top. `None` deletes a file.
    pub files: Vec<(String, Option<Blob>)>,
    pub message: String,
    /// The variables that tell git who the author and the committer are.
    pub identity: Vec<(String, String)>,
}

impl Repository {
    /// Fails unless `branch` is a name that the remote does not have yet.
    pub(crate) fn check_new_branch(&self, branch: &str) -> Result<()> {
        reference::check(branch)?;
        if self.offline {
            return Err(Error::new("a push needs the network").hint("leave `--offline` out"));
        }
        let is_reserved = branch == reference::DEFAULT_BRANCH || branch.starts_with("refs/");
        if is_reserved || self.refs()?.commit(branch).is_some() {
            return Err(Error::new(format!("`{}` already has `{branch}`", self.url))
                .hint("a push only makes a new branch; name one with `--branch`"));
        }
        Ok(())
    }

    /// Returns the id of the commit, and what the server said, such as where to open a pull request.
    pub(crate) fn push(&self, commit: &NewCommit, branch: &str) -> Result<(String, Vec<String>)> {
        self.check_new_branch(branch)?;
        if let Some(parent) = &commit.parent {
            self.ensure(parent)?;
        }
        let cache = self.cache.lock()?;
        let id = commit.write(&cache)?;
        let said = self.remote.push(&cache, &id, branch)?;
        Ok((id, said))
    }
}

impl NewCommit {
    /// Returns its id. No ref points to it.
    pub(super) fn write(&self, cache: &Cache) -> Result<String> {
        let scratch = tempfile::tempdir()?;
        let git = |args: &[&str]| {
            let mut git = cache.command();
            git.env("GIT_INDEX_FILE", scratch.path().join("index")).args(args);
            git.envs(self.identity.iter().cloned());
            git
        };
        let parent = self.parent.as_deref();
        answer(&mut git(&["read-tree", parent.unwrap_or("--empty")]), b"")?;
        let mut entries = String::new();
        for (path, blob) in &self.files {
            let Some(blob) = blob else {
                let _ = write!(entries, "0 {}\t{path}\0", "0".repeat(parent.map_or(0, str::len)));
                continue;
            };
            let bytes = blob.to_vec()?;
            let object =
                answer(&mut git(&["hash-object", "-w", "--no-filters", "--stdin"]), &bytes)?;
            let mode = if blob.version.executable { "100755" } else { "100644" };
            let _ = write!(entries, "{mode} {object}\t{path}\0");
        }
        answer(&mut git(&["update-index", "-z", "--index-info"]), entries.as_bytes())?;
        let tree = answer(&mut git(&["write-tree"]), b"")?;
        let mut commit_tree = git(&["commit-tree"]);
        if let Some(parent) = parent {
            commit_tree.args(["-p", parent]);
        }
        // Unlike `git commit`, this command does not look at the setting.
        if answer(&mut git(&["config", "--bool", "commit.gpgsign"]), b"")
            .is_ok_and(|it| it == "true")
        {
            commit_tree.arg("-S");
        }
        answer(commit_tree.arg(tree), self.message.as_bytes())
    }
}

/// The one line that a git command prints for some input.
pub(super) fn answer(git: &mut Command, input: &[u8]) -> Result<String> {
    let mut line = String::new();
    let (read, output) = process::converse(git, input, |out| out.read_to_string(&mut line))
        .map_err(git::cannot_start)?;
    git::stdout_of(output)?;
    read.map_err(|error| Error::from(error).with_kind(ErrorKind::Git))?;
    Ok(line.trim().to_owned())
}
