//! The deterministic commands that the bundled skills call. The installer never imports this.
//!
//! ```text
//! project < change < results < command
//! markdown, change < settings, map, memory, prd < story < coverage, gate < finish, hook
//! ```

pub(crate) mod change;
pub(crate) mod command;
pub(crate) mod contract;
pub(crate) mod coverage;
pub(crate) mod finish;
pub(crate) mod gate;
pub(crate) mod hook;
pub(crate) mod map;
mod markdown;
pub(crate) mod memory;
pub(crate) mod prd;
pub(crate) mod project;
mod results;
mod settings;
pub(crate) mod store;
pub(crate) mod story;
