//! A folder's git branch, read from `HEAD`: starting git would cost more than syncing the project.

use std::path::Path;

use crate::base::text;
use crate::sys::{files, git};

/// What `HEAD` names in a repository that keeps its refs in a reftable.
const ELSEWHERE: &str = ".invalid";

pub(crate) fn of(folder: &Path) -> Option<String> {
    let top = folder.ancestors().find(|folder| crate::sys::git::is_top(folder))?;
    let read = |path: &Path| files::read_text(path).ok().flatten();
    let mut repository = top.join(".git");
    // A linked work tree or a submodule has a file here, which says where its `HEAD` is.
    if repository.is_file() {
        repository = top.join(read(&repository)?.strip_prefix("gitdir:")?.trim());
    }
    let head = read(&repository.join("HEAD"))?;
    match head.strip_prefix("ref:").map(|name| name.trim().trim_start_matches("refs/heads/")) {
        Some(ELSEWHERE) => ask_git(top, &["symbolic-ref", "--short", "HEAD"])
            .or_else(|| detached(&ask_git(top, &["rev-parse", "HEAD"])?)),
        Some(name) => Some(text::one_line(name)),
        None => detached(&head),
    }
}

fn detached(commit: &str) -> Option<String> {
    let short = commit.get(..7).filter(|short| short.bytes().all(|it| it.is_ascii_hexdigit()))?;
    Some(format!("detached at {short}"))
}

fn ask_git(top: &Path, args: &[&str]) -> Option<String> {
    let answer = git::output(git::command(top).args(args)).ok()?;
    Some(text::one_line(&String::from_utf8_lossy(&answer)))
}
