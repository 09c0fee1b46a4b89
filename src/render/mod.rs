//! Turns an item into the files that each host loads. No I/O.

pub mod templates;
