//! The operations that the command line and the MCP server share. They print nothing.
//!
//! Most of them only build a [`Request`], a target state, for the one planner.

pub mod add;
pub mod adopt;
pub mod approval;
pub mod build;
pub mod connect;
pub mod diff;
pub mod doctor;
pub mod init;
pub mod library;
mod lookup;
pub mod own;
pub mod projects;
pub mod proposals;
mod reconcile;
pub mod remove;
mod request;
mod session;
mod sources;
pub mod status;
mod workspace;

pub use lookup::{contract_text, installed_names, origin_of};
pub use request::{Given, Goal, Refresh, Request};
pub use session::{Mode, Session, hold};
pub use sources::{Origin, Sources};
pub use workspace::Workspace;
