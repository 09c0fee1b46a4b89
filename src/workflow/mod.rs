//! The deterministic commands that the bundled skills call. The installer never imports this.
//!
//! ```text
//! project < change, command, markdown < settings, memory, prd < story < coverage, gate < finish, hook
//! ```

pub mod change;
pub mod command;
pub mod contract;
pub mod coverage;
pub mod finish;
pub mod gate;
mod graph;
pub mod hook;
mod markdown;
pub mod memory;
pub mod prd;
pub mod project;
mod settings;
mod store;
pub mod story;
