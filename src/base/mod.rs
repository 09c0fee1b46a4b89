//! Values that every layer uses: errors, paths, digests, file contents and text.

pub mod content;
pub mod diagnostic;
pub mod digest;
pub mod embedded;
pub mod error;
pub(crate) mod graph;
pub mod hidden;
pub(crate) mod latest;
pub mod limits;
pub mod rel_path;
pub mod text;
pub mod toml;
mod words;
