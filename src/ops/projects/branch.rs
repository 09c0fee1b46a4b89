//! A folder's git branch.

use std::path::Path;

use crate::base::text;
use crate::sys::files;
use crate::sys::git::{self, Repository};

/// The branch's name, or the commit of a detached `HEAD`. `None` outside a repository.
pub(super) fn current(folder: &Path) -> Option<String> {
    let top = Repository::find(folder)?.top;
    if let Some(name) = named_in_head(&top) {
        return Some(name);
    }
    let ask = |args: &[&str]| {
        let answer = git::output(git::command(&top).args(args)).ok()?;
        Some(text::one_line(&String::from_utf8_lossy(&answer)))
    };
    match ask(&["symbolic-ref", "--quiet", "HEAD"]) {
        Some(name) => Some(name.trim_start_matches("refs/heads/").to_owned()),
        None => Some(format!("detached at {}", ask(&["rev-parse", "--short=7", "HEAD"])?)),
    }
}

/// Reads the usual case from `.git/HEAD`, which is far quicker than starting git. A repository that
/// keeps its refs in a reftable has a placeholder there.
fn named_in_head(top: &Path) -> Option<String> {
    let head = files::read_text(&top.join(".git/HEAD")).ok()??;
    let name = text::one_line(head.strip_prefix("ref: refs/heads/")?);
    (name != ".invalid").then_some(name)
}
