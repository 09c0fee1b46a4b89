//! What a project has on disk: its lock, its baselines and the installed copies. Only reads.

pub(crate) mod actual;
pub(crate) mod baseline;
pub(crate) mod edit_store;
pub(crate) mod git;
pub(crate) mod git_exclude;
mod git_ignore;
mod git_index;
pub(crate) mod git_view;
pub(crate) mod installation;
pub(crate) mod lock;
pub(crate) mod own_ignore_rules;
pub(crate) mod shared_files;
pub(crate) mod snapshot;
pub(crate) mod user_folders;
