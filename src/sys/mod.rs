//! The operating system and git: the environment, files, locks and caches of file metadata.

pub mod env;
pub mod file_lock;
pub mod files;
pub mod git;
pub mod ignores;
pub mod local;
pub mod memo;
pub mod project_root;
