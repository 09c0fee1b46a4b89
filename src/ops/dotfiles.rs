//! Filling a new machine's user-level library from a copy of another's.

use std::path::Path;

use crate::base::content::Blob;
use crate::base::error::{Error, Result};
use crate::manifest::{self, LOCK_FILE, Manifest};
use crate::plan::{Change, Role};
use crate::state::installation::{Installation, STATE_FOLDER};
use crate::sys::{files, local};

/// The changes that copy the manifest, the lock, the baselines with their edits, and the user's own
/// items from `folder`. What belongs to one machine stays behind.
pub(crate) fn changes(library: &Installation, folder: &Path) -> Result<Vec<Change>> {
    let folder = files::resolve(folder)?;
    if Manifest::read(&folder)?.is_none() {
        return Err(Error::new(format!(
            "there is no `{}` in `{}`",
            manifest::FILE,
            folder.display()
        ))
        .hint("give a copy of the folder `global` in another machine's data folder"));
    }
    let mut changes = Vec::new();
    for top in [manifest::FILE, LOCK_FILE, STATE_FOLDER].map(|name| folder.join(name)) {
        let walk = walkdir::WalkDir::new(&top).into_iter();
        for entry in walk.filter_entry(|it| it.path() != folder.join(local::FOLDER)) {
            let path = match entry {
                Ok(entry) => entry.into_path(),
                Err(_) if !top.exists() => continue,
                Err(error) => return Err(Error::new(error.to_string())),
            };
            if !path.is_file() {
                continue;
            }
            let label = files::shown(&path, &folder);
            let target = library.top_file(&label)?;
            let blob = Blob::read(&path)?;
            if !target.exists() {
                changes.extend(Change::of_file(target, None, Some(blob), Role::Generated));
            } else if Blob::read(&target)?.digest() != blob.digest() {
                return Err(Error::new(format!(
                    "your library already has another `{label}`, so nothing was changed"
                ))
                .hint(format!("it is in `{}`", library.root.display())));
            }
        }
    }
    Ok(changes)
}
