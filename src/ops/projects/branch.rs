//! A folder's git branch.

use std::path::Path;

use crate::base::text;
use crate::sys::git::{self, Repository};

/// The branch's name, or the commit of a detached `HEAD`. `None` outside a repository.
pub(super) fn current(folder: &Path) -> Option<String> {
    let top = Repository::find(folder)?.top;
    let ask = |args: &[&str]| {
        let answer = git::output(git::command(&top).args(args)).ok()?;
        Some(text::one_line(&String::from_utf8_lossy(&answer)))
    };
    match ask(&["symbolic-ref", "--quiet", "HEAD"]) {
        Some(name) => Some(name.trim_start_matches("refs/heads/").to_owned()),
        None => Some(format!("detached at {}", ask(&["rev-parse", "--short=7", "HEAD"])?)),
    }
}
