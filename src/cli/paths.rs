//! Paths and projects, as tables and messages show them.

use std::path::Path;

use crate::base::text::one_line;
use crate::ops::projects::Project;
use crate::sys::env::Env;

/// A path, from `~` where it lies in the home folder.
pub(crate) fn shown(env: &Env, path: &Path) -> String {
    match env.home().ok().and_then(|home| path.strip_prefix(home).ok()) {
        Some(rest) if rest.as_os_str().is_empty() => "~".to_owned(),
        Some(rest) => Path::new("~").join(rest).display().to_string(),
        None => path.display().to_string(),
    }
}

/// A project's path and branch, and then further cells.
pub(crate) fn project_row(
    env: &Env,
    project: &Project,
    cells: impl IntoIterator<Item = String>,
) -> Vec<String> {
    let branch = project.branch.as_deref().unwrap_or("-");
    [one_line(&shown(env, &project.root)), branch.to_owned()].into_iter().chain(cells).collect()
}

/// A commit's id as people write it. Any other version stays whole.
pub(crate) fn short_commit(version: &str) -> &str {
    let is_commit = version.len() >= 40 && version.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_commit { &version[..7] } else { version }
}
