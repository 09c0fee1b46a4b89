//! Running a project's commands. Anything short of a clear success is a failure.

mod excerpt;
mod logs;
mod outcome;
mod runner;
mod streams;
mod tally;

pub(crate) use outcome::{Outcome, Ran};
pub(crate) use runner::{Control, INSIDE_GATE, INSIDE_VERIFICATION, Planned, Runner, Workplace};
