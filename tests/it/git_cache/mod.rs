//! The git layer as a library, against local repositories and servers on loopback.

mod addresses;
mod fetching;
mod reading;
pub(crate) mod server;
#[cfg(unix)]
mod signing_in;
mod untrusted;
mod world;
