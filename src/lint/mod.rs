//! Checks skills and agents. An error means that some host fails, or that there is a real danger.
//!
//! ```text
//! disk ─▶ Subject ─▶ rules ─▶ Finding ─▶ verdict ─▶ Report ─▶ output
//! ```
//!
//! Only `disk` does I/O. A rule says what is wrong; `platforms/` says which hosts it breaks.

pub(crate) mod disk;
mod finding;
mod header;
mod markdown;
pub(crate) mod output;
mod report;
pub(crate) mod rule;
mod rules;
#[cfg(test)]
mod schemas;
mod settings;
mod subject;
mod suppression;
#[cfg(test)]
mod tests;
mod verdict;

pub(crate) use report::{Report, Reported};
pub(crate) use settings::Settings;
use subject::Subject;

use crate::base::diagnostic::Diagnostic;
use crate::model::item::Item;

/// Lints one item that is in memory. Rules that compare items have nothing to compare it with.
pub(crate) fn item(item: &Item, settings: &Settings) -> Vec<Diagnostic> {
    let checked = rules::check(Subject::from_item(item), settings);
    let reported = verdict::report(&checked, settings);
    reported.into_iter().map(|reported| reported.diagnostic).collect()
}
