//! The operations that the command line and the MCP server share. They print nothing.
//!
//! Most of them only build a `Request`, a target state, for the one planner.

pub mod add;
pub mod adopt;
pub mod approval;
pub mod build;
pub mod connect;
pub mod diff;
pub mod doctor;
pub mod init;
mod lookup;
pub mod own;
pub mod projects;
pub mod proposals;
pub mod remove;
pub mod status;

pub use lookup::{contract_text, installed_names, origin_of};
