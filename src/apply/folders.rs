//! Removes the folders that we emptied, but not one that was empty before we wrote to it.

use std::collections::BTreeSet;
use std::path::Path;

use rayon::prelude::*;

use crate::base::error::Result;
use crate::state::installation::Installation;
use crate::sys::{files, local};

/// Notes which of the folders that are about to be written to are empty.
pub(crate) fn remember_empty<'a>(
    installation: &Installation,
    folders: impl Iterator<Item = &'a Path>,
) -> Result<()> {
    let is_empty = |folder: &&Path| {
        std::fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none())
    };
    let empty: Vec<String> =
        folders.filter(is_empty).map(|folder| installation.label(folder)).collect();
    if empty.is_empty() {
        return Ok(());
    }
    let mut all = found_empty(installation);
    all.extend(empty);
    let lines: String = all.into_iter().map(|label| label + "\n").collect();
    let file = local::child(&installation.local, local::EMPTY_FOLDERS)?;
    files::write_atomically(&file, lines.as_bytes())
}

/// Removes the empty folders above files that are gone.
pub(crate) fn prune<'a>(installation: &Installation, gone: impl Iterator<Item = &'a Path>) {
    let folders: BTreeSet<&Path> = gone.filter_map(Path::parent).collect();
    let kept = if folders.is_empty() { BTreeSet::new() } else { found_empty(installation) };
    delete_side_by_side(&Vec::from_iter(folders), |folder| {
        let is_ours = |folder: &&Path| {
            !installation.root.starts_with(folder)
                && !folder.is_symlink()
                && !kept.contains(&installation.label(folder))
        };
        // A folder with anything in it refuses, which ends the climb.
        let _ = folder
            .ancestors()
            .take_while(is_ours)
            .try_for_each(|folder| files::optional(std::fs::remove_dir(folder)).map(drop));
    });
}

/// Deletes a folder and all that it holds.
pub(crate) fn remove_all(folder: &Path) -> std::io::Result<()> {
    if !folder.is_symlink() {
        let entries: Vec<_> = std::fs::read_dir(folder).into_iter().flatten().flatten().collect();
        // The last step reports what these could not delete.
        delete_side_by_side(&entries, |entry| {
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            let path = entry.path();
            let _ = if is_folder { remove_all(&path) } else { std::fs::remove_file(path) };
        });
    }
    fs_err::remove_dir_all(folder)
}

/// A deletion may wait for the disk and not for a processor, so many of them get more threads.
fn delete_side_by_side<T: Sync>(all: &[T], delete: impl Fn(&T) + Sync) {
    const MANY: usize = 256;
    const THREADS: usize = 32;
    let delete_all = || all.par_iter().for_each(&delete);
    if all.len() >= MANY
        && let Ok(pool) = rayon::ThreadPoolBuilder::new().num_threads(THREADS).build()
    {
        pool.install(delete_all);
    } else {
        delete_all();
    }
}

fn found_empty(installation: &Installation) -> BTreeSet<String> {
    let text = files::read_text(&installation.local.join(local::EMPTY_FOLDERS))
        .ok()
        .flatten()
        .unwrap_or_default();
    text.lines().map(str::to_owned).collect()
}
