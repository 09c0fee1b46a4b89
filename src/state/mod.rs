//! What a project has on disk: its lock, its baselines and the installed copies. Only reads.

pub mod baseline;
pub mod copies;
pub mod git_view;
pub mod lock;
mod lock_repair;
mod lock_text;
pub mod site;
pub mod stored;
