//! The git layer as a library, against local repositories and servers on loopback.

mod addresses;
mod fetching;
mod reading;
#[cfg(unix)]
mod signing_in;
mod untrusted;
mod world;
