//! The operations that the command line and the MCP server share. They print nothing.
//!
//! Most of them only build a `Request`, a target state, for the one planner.

pub(crate) mod add;
pub(crate) mod adopt;
pub(crate) mod approval;
pub(crate) mod build;
pub(crate) mod cache;
pub(crate) mod catalog;
pub(crate) mod commit;
mod commit_message;
pub(crate) mod connect;
pub(crate) mod diff;
pub(crate) mod doctor;
pub(crate) mod dotfiles;
pub(crate) mod facts;
pub(crate) mod init;
mod lookup;
pub(crate) mod outdated;
pub(crate) mod own;
mod patch;
pub(crate) mod personal;
pub(crate) mod pin;
pub(crate) mod projects;
pub(crate) mod proposals;
pub(crate) mod push;
pub(crate) mod remove;
pub(crate) mod review;
pub(crate) mod status;

pub(crate) use lookup::{installed_names, origin_of};
