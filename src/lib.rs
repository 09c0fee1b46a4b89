//! A skill compiler and installer. `docs/architecture.md` has the map.
//!
//! ```text
//! source ─▶ parse ─▶ render ─▶ plan ─▶ apply
//! ```

mod apply;
pub mod base;
pub mod cli;
mod dashboard;
mod engine;
mod eval;
mod form;
mod health;
pub mod kind;
mod library;
mod lint;
mod manifest;
mod mcp;
mod merge;
pub mod model;
mod ops;
mod plan;
mod release;
pub mod render;
mod runner;
mod scan;
mod source;
mod stack;
mod state;
mod syntax;
pub mod sys;
mod user;
mod workflow;

// Tests in `src` that need a throwaway home share the helpers of `tests/it`, which name this crate.
#[cfg(test)]
extern crate self as skillfoundry;
#[cfg(test)]
#[path = "../tests/fuzz/mod.rs"]
mod fuzz;
#[cfg(test)]
#[path = "../tests/it/support/mod.rs"]
#[expect(dead_code, unreachable_pub, reason = "the tests here use only some of the helpers")]
mod support;
