//! Finds the projects below a folder.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::base::error::{Error, Result};
use crate::manifest;
use crate::model::item::is_litter;
use crate::sys::env::Env;
use crate::sys::files;

/// Build tools put this in the folders that they fill, such as `target/`.
const CACHE_MARK: &str = "CACHEDIR.TAG";

/// Each project's real path, and an error for each place that could not be looked into.
///
/// Links, hidden folders, dependencies and caches are passed over. `.gitignore` has no say, since
/// a folder of checkouts is often ignored by a repository above it.
pub(crate) fn scan(env: &Env, folder: &Path) -> Result<(Vec<PathBuf>, Vec<Error>)> {
    let top = files::resolve(&env.cwd.join(folder))?;
    if !top.is_dir() {
        return Err(Error::new(format!("there is no folder `{}`", folder.display())));
    }
    let own_data = files::resolve(&env.data_folder()?)?;
    let mut roots = Vec::new();
    let mut errors = Vec::new();
    let mut level = vec![top];
    while !level.is_empty() {
        let listings: Vec<_> = level.par_iter().map(|folder| look_into(folder)).collect();
        for (folder, listing) in std::mem::take(&mut level).into_iter().zip(listings) {
            match listing {
                Ok(Listing { is_project, below }) => {
                    level.extend(below.into_iter().filter(|folder| *folder != own_data));
                    match is_project.then(|| super::root_to_add(env, &folder)) {
                        Some(Ok(root)) => roots.push(root),
                        Some(Err(error)) => errors.push(error),
                        None => {}
                    }
                }
                Err(error) => errors.push(error),
            }
        }
    }
    Ok((roots, errors))
}

#[derive(Default)]
struct Listing {
    is_project: bool,
    below: Vec<PathBuf>,
}

fn look_into(folder: &Path) -> Result<Listing> {
    let mut listing = Listing::default();
    for entry in fs_err::read_dir(folder)? {
        let entry = entry?;
        match &*entry.file_name().to_string_lossy() {
            CACHE_MARK => return Ok(Listing::default()),
            manifest::FILE => listing.is_project = entry.path().is_file(),
            name if name.starts_with('.') || is_litter(name) => {}
            _ if entry.file_type()?.is_dir() => listing.below.push(entry.path()),
            _ => {}
        }
    }
    Ok(listing)
}
