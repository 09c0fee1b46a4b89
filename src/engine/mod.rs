//! Turns a [`Request`] into a plan: opens the sources, reads the disk and calls the planner.

pub mod reconcile;
mod request;
mod session;
pub mod sources;
mod workspace;

pub use request::{Given, Goal, Refresh, Request};
pub use session::{Mode, Session, hold};
pub use sources::{Origin, Sources};
pub use workspace::Workspace;
