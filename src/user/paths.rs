//! Lists of paths in the user's TOML files.

use std::path::PathBuf;

use crate::base::toml;

/// An array with one path on each line.
pub(super) fn to_toml<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> String {
    let line = |path: &PathBuf| format!("    {},\n", toml::string(&path.to_string_lossy()));
    format!("[\n{}]", paths.into_iter().map(line).collect::<String>())
}
