//! Tests that drive the real binary, on real files and real git, in an isolated home.

mod adopt;
mod authoring;
mod circles;
mod connect;
mod dashboard;
mod evaluating;
#[cfg(unix)]
mod forge;
mod gate;
mod install;
mod kinds;
mod layers;
mod library;
mod lint;
mod map;
mod mcp;
mod pack;
mod planning;
mod release;
#[cfg(unix)]
mod released;
#[cfg(unix)]
mod snapshots;
pub mod support;
mod team;
mod updating;
