//! The operating system and git: the environment, files, locks and caches of file metadata.

pub(crate) mod background;
pub mod env;
pub mod file_lock;
pub mod files;
pub mod git;
pub(crate) mod git_objects;
pub mod ignores;
pub mod local;
pub mod memo;
pub(crate) mod process;
pub mod project_root;
pub(crate) mod random;
pub mod stamp;
pub(crate) mod temp_folder;
