//! Checks skills and agents. An error means that some host fails, or that there is a real danger.
//!
//! ```text
//! disk ─▶ Subject ─▶ rules ─▶ Finding ─▶ verdict ─▶ Report ─▶ output
//! ```
//!
//! Only `disk` does I/O. A rule says what is wrong; `platforms/` says which hosts it breaks.

pub mod disk;
mod finding;
mod header;
mod markdown;
pub mod output;
mod report;
pub mod rule;
mod rules;
pub mod schemas;
mod settings;
mod subject;
mod suppression;
mod verdict;

pub use report::{Listing, Report, Reported};
pub use settings::Settings;
pub use subject::Subject;

use crate::base::diagnostic::Diagnostic;
use crate::model::item::Item;

/// Lints one item that is in memory. Rules that compare items have nothing to compare it with.
pub fn item(item: &Item, settings: &Settings) -> Vec<Diagnostic> {
    subject(Subject::of_item(item), settings)
}

/// The same for files that may not parse, from [`Subject::of_tree`].
pub fn subject(subject: Subject, settings: &Settings) -> Vec<Diagnostic> {
    let checked = rules::check(subject, settings);
    let reported = verdict::report(&checked, settings);
    reported.into_iter().map(|reported| reported.diagnostic).collect()
}
