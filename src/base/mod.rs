//! Small pieces that every layer uses. Nothing here imports the rest of the crate.

pub mod content;
pub mod diagnostic;
pub mod digest;
pub mod embedded;
pub mod env;
pub mod error;
pub mod file_lock;
pub mod files;
pub mod git;
pub mod hidden;
pub mod ignores;
pub mod limits;
pub mod local;
pub mod memo;
pub mod rank;
pub mod registry;
pub mod rel_path;
pub mod secrets;
pub mod text;
pub mod toml;
pub mod usage;
