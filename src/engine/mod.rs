//! Turns a [`Request`] into a plan: opens the sources, reads the disk and calls the planner.

mod built_in;
pub(crate) mod reconcile;
mod republish;
mod request;
mod routes;
mod session;
pub(crate) mod sources;
pub(crate) mod trust;
mod workspace;

pub(crate) use built_in::BuiltIn;
pub(crate) use request::{Goal, Refresh, Request, SuppliedItem};
pub(crate) use session::{Mode, Session, hold};
pub(crate) use sources::{Origin, Sources};
pub(crate) use workspace::{Workspace, parse_manifest};
