//! The list of the user's projects, which `--all` works through.

use std::path::PathBuf;

use serde::Deserialize;

use crate::base::error::{Error, Result};
use crate::base::toml;
use crate::sys::env::Env;
use crate::sys::file_lock::FileLock;
use crate::sys::files;

const FORMAT: u32 = 1;

#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
pub(crate) struct Registry {
    version: u32,
    /// Real paths, sorted.
    #[serde(default)]
    pub projects: Vec<PathBuf>,
}

impl Registry {
    pub(crate) fn read(env: &Env) -> Result<Self> {
        let path = file(env)?;
        let Some(text) = files::read_text(&path)? else { return Ok(Self::default()) };
        let registry: Self = toml::parse(&text, &path.display().to_string())?;
        if registry.version > FORMAT {
            let message = format!("`{}` was written by a newer skillfoundry", path.display());
            return Err(Error::new(message).hint("run `skillfoundry self-update`"));
        }
        Ok(registry)
    }

    /// Changes the list, taking turns with other processes. An unchanged list is not written.
    pub(crate) fn change(env: &Env, change: impl Fn(&mut Vec<PathBuf>)) -> Result<()> {
        let changed = || -> Result<Option<Vec<PathBuf>>> {
            let old = Self::read(env)?.projects;
            let mut new = old.clone();
            change(&mut new);
            new.sort();
            new.dedup();
            Ok((new != old).then_some(new))
        };
        if changed()?.is_none() {
            return Ok(());
        }
        let _lock = FileLock::acquire(&file(env)?.with_extension("lock"), || ())?;
        let Some(projects) = changed()? else { return Ok(()) };
        let text = format!("version = {FORMAT}\nprojects = {}\n", super::paths::to_toml(&projects));
        files::write_atomically(&file(env)?, text.as_bytes())
    }
}

fn file(env: &Env) -> Result<PathBuf> {
    Ok(env.data_folder()?.join("projects.toml"))
}
