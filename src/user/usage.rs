//! When each skill was last loaded. The record is the user's, and never enters a project.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::activity::{self, Event};
use crate::base::error::Result;
use crate::base::rel_path::RelPath;
use crate::sys::env::Env;
use crate::sys::files;

/// Notes a load both for the project and for the user's library, which every project shares.
pub(crate) fn record(env: &Env, project: Option<&Path>, name: &str) -> Result<()> {
    activity::record(env, project, Event::Load { skill: name.to_owned() });
    let now = Timestamp::now().to_string();
    for project in project.map(Some).into_iter().chain([None]) {
        files::write_atomically(&file(env, project, name)?, now.as_bytes())?;
    }
    Ok(())
}

/// `None` means unknown, not never: most ways of loading a skill leave no record.
pub(crate) fn last_loaded(env: &Env, project: Option<&Path>, name: &str) -> Option<Timestamp> {
    std::fs::read_to_string(file(env, project, name).ok()?).ok()?.trim().parse().ok()
}

fn file(env: &Env, project: Option<&Path>, name: &str) -> Result<PathBuf> {
    let folder = match project {
        Some(root) => env.data_folder_for(root)?,
        None => env.data_folder()?,
    };
    Ok(RelPath::new(name)?.under(&folder.join("loaded")))
}
