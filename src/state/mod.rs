//! What a project has on disk: its lock, its baselines and the installed copies. Only reads.

pub(crate) mod baseline;
pub(crate) mod copies;
pub(crate) mod git_view;
mod ignores;
pub(crate) mod lock;
mod lock_repair;
mod lock_text;
pub(crate) mod site;
pub(crate) mod stored;
