//! A skill compiler and installer. `docs/architecture.md` has the map.
//!
//! ```text
//! source ─▶ parse ─▶ render ─▶ plan ─▶ apply
//! ```

mod apply;
pub mod base;
pub mod cli;
mod engine;
mod library;
pub mod lint;
mod manifest;
mod mcp;
mod merge;
pub mod model;
mod ops;
mod plan;
mod release;
pub mod render;
pub mod runner;
mod scan;
pub mod source;
mod stack;
mod state;
pub mod sys;
mod user;
mod workflow;
