//! A map of the code: its folders, public symbols and imports, and who uses what.
//!
//! It reads syntax and runs no compiler, so a use is a file that can see a definition through its
//! imports and has an identifier of that name.

mod graph;
mod impact;
mod outlines;
mod overview;
mod query;
mod resolve;

pub(crate) use graph::CodeMap;
pub(crate) use impact::{Impact, impact};
pub(crate) use outlines::Unread;
pub(crate) use overview::DEFAULT_TOKENS;
pub(crate) use query::Answer;
