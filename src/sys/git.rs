//! Running the user's own `git`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::base::error::{Error, ErrorKind, Result};

/// A git work tree.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Repository {
    /// The folder that holds `.git`.
    pub top: PathBuf,
}

impl Repository {
    /// The innermost work tree that holds `path`, which need not exist.
    pub fn find(path: &Path) -> Option<Self> {
        path.ancestors().find(|folder| is_top(folder)).map(|top| Self { top: top.to_owned() })
    }
}

/// A work tree that `git worktree add` made, read from its files without starting git.
pub struct LinkedTree {
    /// Its own git folder, which holds its `HEAD` and index.
    pub git_dir: PathBuf,
    /// The real path of the git folder that all the clone's work trees share.
    pub common: PathBuf,
}

impl LinkedTree {
    /// `None` for a main work tree or a submodule.
    pub fn read(top: &Path) -> Option<Self> {
        let link = std::fs::read_to_string(top.join(".git")).ok()?;
        let git_dir = top.join(link.strip_prefix("gitdir:")?.trim());
        let common = std::fs::read_to_string(git_dir.join("commondir")).ok()?;
        let common = dunce::canonicalize(git_dir.join(common.trim_end())).ok()?;
        Some(Self { git_dir, common })
    }

    /// The id of its commit, unless it is on a branch.
    pub fn detached_head(&self) -> Option<String> {
        let head = std::fs::read_to_string(self.git_dir.join("HEAD")).ok()?;
        let id = head.trim_end();
        // `git worktree add` writes zeros before it has checked anything out.
        let is_id = id.bytes().all(|byte| byte.is_ascii_hexdigit()) && id.contains(|c| c != '0');
        is_id.then(|| id.to_owned())
    }
}

/// Whether `folder` is the top of a work tree. Sandboxes leave empty `.git` folders and files
/// behind, which git passes over too.
pub fn is_top(folder: &Path) -> bool {
    let marker = folder.join(".git");
    match marker.metadata() {
        Ok(metadata) if metadata.is_file() => metadata.len() > 0,
        Ok(_) => marker.join("HEAD").exists(),
        Err(_) => false,
    }
}

/// A `git` command in `folder`, which ignores the repository of any hook that started us.
pub fn command(folder: &Path) -> Command {
    let mut git = Command::new("git");
    for inherited in [
        "GIT_DIR",
        "GIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_COMMON_DIR",
        "GIT_OBJECT_DIRECTORY",
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_NAMESPACE",
    ] {
        git.env_remove(inherited);
    }
    git.arg("-C").arg(folder);
    // A file-system monitor is a program that a repository's configuration could name.
    git.args(["-c", "core.fsmonitor=false"]).stdin(Stdio::null());
    git
}

/// What the command printed, or git's own message as the error.
pub fn output(git: &mut Command) -> Result<Vec<u8>> {
    stdout_of(git.output().map_err(cannot_start)?)
}

/// What a finished git printed, or its own message as the error.
pub fn stdout_of(output: std::process::Output) -> Result<Vec<u8>> {
    if output.status.success() {
        return Ok(output.stdout);
    }
    let message = match String::from_utf8_lossy(&output.stderr).trim() {
        "" => format!("git failed with no message ({})", output.status),
        said => format!("git failed: {said}"),
    };
    Err(Error::new(message).with_kind(ErrorKind::Git))
}

#[expect(clippy::needless_pass_by_value, reason = "it is passed to `map_err`")]
pub fn cannot_start(error: std::io::Error) -> Error {
    Error::new(format!("cannot run `git`: {error}"))
        .with_kind(ErrorKind::Git)
        .hint("install git and put it on your `PATH`")
}
