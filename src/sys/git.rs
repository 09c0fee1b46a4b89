//! Running the user's own `git`.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::base::error::{Error, Result};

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
    // A file-system monitor is a program that a repository's configuration could name.
    git.current_dir(folder).args(["-c", "core.fsmonitor=false"]).stdin(Stdio::null());
    git
}

/// What the command printed, or git's own message as the error.
pub fn output(git: &mut Command) -> Result<Vec<u8>> {
    let output = git.output().map_err(cannot_start)?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    Err(Error::new(format!("git failed: {}", String::from_utf8_lossy(&output.stderr).trim())))
}

pub fn cannot_start(error: std::io::Error) -> Error {
    Error::new(format!("cannot run `git`: {error}")).hint("install git and put it on your `PATH`")
}
