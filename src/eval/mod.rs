//! Running a skill's test cases in real hosts, or ranking them without a model. It prints nothing.
//!
//! ```text
//! suite < hint, project < commands, judge < trial < report < run
//! ```

mod commands;
pub(crate) mod hint;
mod judge;
mod project;
pub(crate) mod report;
pub(crate) mod run;
pub(crate) mod suite;
mod trial;
