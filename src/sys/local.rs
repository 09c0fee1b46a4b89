//! `.skillfoundry/local/`, which holds what belongs to one checkout and ignores itself.

use std::path::{Path, PathBuf};

use crate::base::error::{Error, Result};
use crate::sys::files;

pub const FOLDER: &str = ".skillfoundry/local";
/// Within the folder, the transaction that is under way or was interrupted.
pub const PENDING: &str = "pending";
/// Within the folder, the undo history.
pub const HISTORY: &str = "history";
/// Within the folder, the texts of the edits that this checkout last wrote.
pub const TEXTS: &str = "texts";
pub const WRITE_LOCK: &str = "write.lock";
pub const LAST_WRITTEN: &str = "written.lock";
pub const HELD_CONFLICTS: &str = "conflicts";
pub const EMPTY_FOLDERS: &str = "empty-folders";
pub const SEEN_PATHS: &str = "seen-paths.json";
/// The files that mean nothing once a project is uninstalled.
pub const INSTALLER_FILES: [&str; 5] =
    [WRITE_LOCK, LAST_WRITTEN, HELD_CONFLICTS, EMPTY_FOLDERS, SEEN_PATHS];

/// The folder's real path. A clone could have made it a link to somewhere else.
pub fn locate(root: &Path) -> Result<PathBuf> {
    files::resolve_inside(root, &root.join(FOLDER))
}

/// Makes the folder if need be. `root` is a real path.
pub fn ensure(root: &Path) -> Result<PathBuf> {
    let folder = locate(root)?;
    let ignore = folder.join(".gitignore");
    if !fs_err::symlink_metadata(&ignore).is_ok_and(|metadata| metadata.len() > 0) {
        files::write_atomically(&ignore, b"*\n")?;
    }
    Ok(folder)
}

/// A path directly within one of our own folders, which must not be a link.
pub fn child(folder: &Path, name: &str) -> Result<PathBuf> {
    let path = folder.join(name);
    if path.is_symlink() {
        return Err(Error::new(format!("`{}` is a link", path.display())).hint("delete it"));
    }
    Ok(path)
}
