//! Where items come from.

pub mod git;
