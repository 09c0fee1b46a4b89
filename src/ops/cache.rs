//! Keeping the cache of git sources within bounds. All that is deleted can be fetched again.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::Serialize;

use crate::base::error::Result;
use crate::manifest::{self, Manifest, personal};
use crate::source::git;
use crate::state::installation::Installation;
use crate::sys::env::Env;
use crate::sys::files;
use crate::user::registry::Registry;

#[derive(Debug, Serialize)]
pub(crate) struct CachedRepository {
    pub path: PathBuf,
    pub bytes: u64,
    /// Whether this project, a registered one or the user's library has it as a source.
    pub used: bool,
    #[serde(skip)]
    last_written: Option<SystemTime>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Pruning {
    pub removed: Vec<CachedRepository>,
    pub kept: Vec<CachedRepository>,
}

impl Pruning {
    /// Those that nothing uses go, and then the least recently fetched, down to `max_bytes`.
    pub(crate) fn new(env: &Env, max_bytes: u64) -> Result<Self> {
        let used = used_folders(env)?;
        let mut all = Vec::new();
        for entry in files::optional(fs_err::read_dir(git::caches(env)?))?.into_iter().flatten() {
            let entry = entry?;
            if entry.file_type()?.is_dir() {
                all.push(measure(&entry.path(), used.contains(&entry.path())));
            }
        }
        all.sort_by_key(|repository| (repository.used, repository.last_written));
        let mut total: u64 = all.iter().map(|repository| repository.bytes).sum();
        let (removed, kept) = all.into_iter().partition(|repository| {
            let goes = !repository.used || total > max_bytes;
            if goes {
                total -= repository.bytes;
            }
            goes
        });
        Ok(Self { removed, kept })
    }

    pub(crate) fn apply(&self) -> Result<()> {
        self.removed.iter().try_for_each(|repository| git::delete_cache(&repository.path))
    }
}

fn used_folders(env: &Env) -> Result<BTreeSet<PathBuf>> {
    let mut roots = Registry::read(env)?.projects;
    roots.extend(
        Installation::in_reach(env, false)?.into_iter().map(|installation| installation.root),
    );
    let mut folders = BTreeSet::new();
    // A manifest that cannot be read uses nothing that could not be fetched again.
    let paths =
        roots.iter().flat_map(|root| [manifest::FILE, personal::FILE].map(|it| root.join(it)));
    for manifest in paths.filter_map(|path| Manifest::parse(&files::read_text(&path).ok()??).ok()) {
        for url in manifest.sources.values().filter_map(|config| config.git.as_ref()) {
            folders.insert(git::cache_of(env, url)?);
        }
    }
    Ok(folders)
}

fn measure(path: &Path, used: bool) -> CachedRepository {
    let entries = walkdir::WalkDir::new(path).into_iter().flatten();
    let files: Vec<_> = entries
        .filter_map(|it| fs_err::symlink_metadata(it.path()).ok())
        .filter(Metadata::is_file)
        .collect();
    CachedRepository {
        path: path.to_owned(),
        bytes: files.iter().map(Metadata::len).sum(),
        used,
        last_written: files.iter().filter_map(|file| file.modified().ok()).max(),
    }
}
