//! The local folders and repositories that the user allows projects to read as sources.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::Deserialize;

use crate::base::error::Result;
use crate::base::toml;
use crate::sys::env::Env;
use crate::sys::file_lock::FileLock;
use crate::sys::files;

#[derive(Deserialize)]
struct File {
    #[serde(default)]
    folders: BTreeSet<PathBuf>,
}

/// Real paths. `None` until the list is first written.
pub(crate) fn read(env: &Env) -> Result<Option<BTreeSet<PathBuf>>> {
    let path = file(env)?;
    let Some(text) = files::read_text(&path)? else { return Ok(None) };
    Ok(Some(toml::parse::<File>(&text, &path.display().to_string())?.folders))
}

/// Adds folders, taking turns with other processes. A new list starts with `initial`.
pub(crate) fn add(
    env: &Env,
    new: &[PathBuf],
    initial: impl FnOnce() -> Result<BTreeSet<PathBuf>>,
) -> Result<()> {
    if read(env)?.is_some_and(|known| new.iter().all(|folder| known.contains(folder))) {
        return Ok(());
    }
    let _lock = FileLock::acquire(&file(env)?.with_extension("lock"), || ())?;
    let mut folders = read(env)?.map_or_else(initial, Ok)?;
    folders.extend(new.iter().cloned());
    let text = format!(
        "# Projects may read these folders as sources. Delete a line to be asked again.\nfolders = {}\n",
        super::paths::to_toml(&folders)
    );
    files::write_atomically(&file(env)?, text.as_bytes())
}

fn file(env: &Env) -> Result<PathBuf> {
    Ok(env.data_folder()?.join("allowed-folders.toml"))
}
