//! Running hosts unattended. It prints nothing.

pub mod budget;
pub mod host;
pub mod keys;
mod reaper;
pub mod spend;

use std::path::{Path, PathBuf};

use crate::base::error::Result;
use crate::sys::env::Env;
use crate::user::activity;

/// Holds a project's runs, work trees and monthly spend. No host may write there.
fn data_folder(env: &Env, root: Option<&Path>) -> Result<PathBuf> {
    Ok(activity::folder(env, root)?.join("forge"))
}
