//! `skillfoundry forge`, and the driver that runs a host unattended. It prints nothing.
//!
//! ```text
//! spend, keys, reaper < ledger < budget < host < settings < plan
//! git < tree;  log, pool, schedule < context < ask < review, planner < landing < worker < run
//! ```
//!
//! Git is the only record of progress: a story is done if its file says so on `forge/PRD`, and its
//! attempts are commits on `forge-work/PRD/STORY`. So a run may be killed at any moment.

mod ask;
pub(crate) mod budget;
mod context;
mod early_tree;
mod git;
pub(crate) mod host;
pub(crate) mod idea;
mod judge;
pub(crate) mod keys;
mod landing;
pub(crate) mod ledger;
pub(crate) mod log;
pub(crate) mod plan;
mod planner;
mod pool;
mod prompt;
mod reaper;
pub(crate) mod report;
mod review;
pub(crate) mod run;
mod schedule;
pub(crate) mod settings;
mod setup;
pub(crate) mod spend;
mod tree;
mod work;
mod worker;

use std::path::{Path, PathBuf};

use crate::base::error::Result;
use crate::sys::env::Env;
use crate::user::activity;

/// Holds a project's runs and work trees. No host may write there.
fn data_folder(env: &Env, root: Option<&Path>) -> Result<PathBuf> {
    Ok(activity::folder(env, root)?.join("forge"))
}
