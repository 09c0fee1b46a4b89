//! Which names of branches, tags and commits are safe to hand to git.

use crate::base::error::{Error, Result};
use crate::base::text::printable;

pub(crate) const DEFAULT_BRANCH: &str = "HEAD";
const LONGEST_NAME: usize = 1024;

/// Refuses what git would refuse as a ref's name, or could read as an option or a refspec.
pub(crate) fn check(name: &str) -> Result<()> {
    if is_valid(name) {
        return Ok(());
    }
    Err(Error::new(format!("{} is not the name of a branch, tag or commit", quoted(name)))
        .hint("give one such as `main`, `v1.2.0` or a commit's id"))
}

pub(crate) fn check_commit(id: &str) -> Result<()> {
    if is_commit(id) {
        return Ok(());
    }
    Err(Error::new(format!("{} is not a commit's full id", quoted(id)))
        .hint("restore `skillfoundry.lock` from version control"))
}

fn quoted(name: &str) -> String {
    let start = super::url::redact(&name[..name.floor_char_boundary(LONGEST_NAME)]);
    format!("`{}`", printable(&start))
}

fn is_valid(name: &str) -> bool {
    let is_valid_part = |part: &str| {
        !part.is_empty() && !part.starts_with('.') && part.strip_suffix(".lock").is_none()
    };
    name.len() <= LONGEST_NAME
        && name != "@"
        && !name.starts_with(['-', '+'])
        && !name.ends_with('.')
        && !name.contains("..")
        && !name.contains("@{")
        && !name.contains(|c: char| c.is_control() || " ~^:?*[\\".contains(c))
        && name.split('/').all(is_valid_part)
}

/// A whole SHA-1 or SHA-256 id. It is never taken for a branch, which upstream could move.
pub(crate) fn is_commit(name: &str) -> bool {
    matches!(name.len(), 40 | 64) && may_be_commit(name)
}

/// A whole or shortened id.
pub(crate) fn may_be_commit(name: &str) -> bool {
    (4..=64).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Each start of `<ref>/<path>` that could be the ref, longest first.
pub(crate) fn prefixes(tree: &str) -> impl Iterator<Item = &str> {
    let ends = tree.rmatch_indices('/').map(|(end, _)| end);
    std::iter::once(tree.len()).chain(ends).map(|end| &tree[..end]).filter(|name| is_valid(name))
}

/// Whether `name` means the ref `full`, such as `refs/heads/main`.
pub(crate) fn names(name: &str, full: &str) -> bool {
    name == full || name == short(full)
}

fn short(full: &str) -> &str {
    full.strip_prefix("refs/heads/").or_else(|| full.strip_prefix("refs/tags/")).unwrap_or(full)
}

pub(crate) fn suggest(error: Error, typed: &str, refs: &[String]) -> Error {
    // The listing has branches and then tags, so in reverse the latest releases come first.
    error.suggest(typed, refs.iter().rev().map(|full| short(full)))
}
