//! Records in the user's data folder that span projects.

pub mod registry;
pub mod usage;
