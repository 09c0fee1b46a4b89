//! A skill compiler and installer. `docs/architecture.md` has the map.
//!
//! ```text
//! source ─▶ parse ─▶ render ─▶ plan ─▶ apply
//! ```

pub mod apply;
pub mod base;
pub mod cli;
pub mod lint;
pub mod manifest;
pub mod mcp;
pub mod merge;
pub mod model;
pub mod ops;
pub mod plan;
pub mod release;
pub mod render;
pub mod source;
pub mod stack;
pub mod state;
pub mod workflow;
