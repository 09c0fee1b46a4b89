//! One `git check-ignore` process, which answers all of a plan's questions about ignored paths.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use tempfile::TempDir;

use crate::base::error::{Error, ErrorKind, Result};
use crate::sys::git;

pub(super) struct IgnoreCheck {
    child: Child,
    answers: BufReader<ChildStdout>,
    _empty_repository: Option<TempDir>,
}

impl IgnoreCheck {
    /// Outside a repository, git is lent an empty one. What the `.gitignore` files name is private
    /// even before `git init`, or the first commit would publish it.
    pub(super) fn start(top: &Path, is_repository: bool) -> Result<Self> {
        let mut command = git::command(top);
        let mut empty_repository = None;
        if !is_repository {
            let folder = tempfile::tempdir()?;
            fs_err::create_dir(folder.path().join("objects"))?;
            fs_err::create_dir(folder.path().join("refs"))?;
            fs_err::write(folder.path().join("HEAD"), "ref: refs/heads/main\n")?;
            command.env("GIT_DIR", folder.path()).env("GIT_WORK_TREE", top);
            empty_repository = Some(folder);
        }
        command.args(["check-ignore", "--stdin", "-z", "--no-index"]);
        // These make git answer at once, and for every path.
        command.args(["--verbose", "--non-matching"]).env("GIT_FLUSH", "1");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().map_err(git::cannot_start)?;
        let answers = BufReader::new(child.stdout.take().expect("it is piped"));
        Ok(Self { child, answers, _empty_repository: empty_repository })
    }

    /// `path` is relative to the top, with forward slashes.
    pub(super) fn is_ignored(&mut self, path: &str) -> Result<bool> {
        self.ask(path).ok_or_else(|| {
            Error::new(format!("git did not say whether it ignores `{path}`"))
                .with_kind(ErrorKind::Git)
                .hint("run `git status` here to see what is wrong")
        })
    }

    fn ask(&mut self, path: &str) -> Option<bool> {
        // The dot keeps a name that starts with a colon from being read as an option.
        self.child.stdin.as_mut()?.write_all(format!("./{path}\0").as_bytes()).ok()?;
        // An answer is four fields: the ignore file, the line, the pattern and the path.
        let mut fields = [const { Vec::new() }; 4];
        for field in &mut fields {
            self.answers.read_until(0, field).ok()?;
            field.pop()?;
        }
        Some(fields[2].first().is_some_and(|first| *first != b'!'))
    }
}

impl Drop for IgnoreCheck {
    fn drop(&mut self) {
        // Waiting closes git's input, which ends it.
        let _ = self.child.wait();
    }
}
