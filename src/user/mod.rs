//! Records in the user's data folder that span projects.

pub(crate) mod activity;
pub(crate) mod allowed_folders;
mod paths;
pub(crate) mod registry;
pub(crate) mod usage;
