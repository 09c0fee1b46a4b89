//! Paths and projects, as tables and messages show them.

use crate::base::text::one_line;
pub(crate) use crate::base::text::short_commit;
use crate::ops::projects::Project;
use crate::sys::env::Env;
pub(crate) use crate::sys::env::shown;

/// A project's path and branch, and then further cells.
pub(crate) fn project_row(
    env: &Env,
    project: &Project,
    cells: impl IntoIterator<Item = String>,
) -> Vec<String> {
    let branch = project.branch.as_deref().unwrap_or("-");
    [one_line(&shown(env, &project.root)), branch.to_owned()].into_iter().chain(cells).collect()
}
