//! Where items come from.

pub mod discover;
pub mod git;
pub mod overrides;
