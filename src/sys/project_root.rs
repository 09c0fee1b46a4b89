//! Finding the project around a folder.

use std::path::Path;

use super::{git, local};

pub const MANIFEST_FILE: &str = "skillfoundry.toml";

/// The nearest folder, from `start` upwards, that has a manifest.
///
/// An interrupted command may have moved the manifest away, so its journal counts too.
pub fn with_manifest(start: &Path) -> Option<&Path> {
    start.ancestors().find(|folder| has_manifest(folder))
}

/// Like [`with_manifest`], but also finds a project whose `init` was undone.
pub fn with_history(start: &Path) -> Option<&Path> {
    start.ancestors().find(|folder| has_manifest(folder) || has_local(folder, local::HISTORY))
}

/// The project for commands that need no manifest: the nearest folder that has one or is the top
/// of a git work tree, or else `start`.
///
/// A manifest above the work tree is not taken, because git would not see this change from there.
pub fn or_work_tree(start: &Path) -> &Path {
    start.ancestors().find(|folder| has_manifest(folder) || git::is_top(folder)).unwrap_or(start)
}

fn has_manifest(folder: &Path) -> bool {
    folder.join(MANIFEST_FILE).is_file() || has_local(folder, local::PENDING)
}

fn has_local(folder: &Path, name: &str) -> bool {
    folder.join(local::FOLDER).join(name).exists()
}
