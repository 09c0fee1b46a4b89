//! Checks skills and agents. An error means that some host fails, or that there is a real danger.
//!
//! ```text
//! disk ─▶ Subject ─▶ rules ─▶ Finding ─▶ verdict ─▶ Report ─▶ output
//! ```
//!
//! Only `disk` does I/O. A rule says what is wrong; `platforms/` says which hosts it breaks.

mod checked;
pub(crate) mod disk;
mod finding;
mod header;
mod input;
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

use std::collections::HashSet;

use rayon::prelude::*;

pub(crate) use report::Report;
pub(crate) use rules::{check_names, named as rule_named};
pub(crate) use settings::Settings;
use subject::Subject;
pub(crate) use verdict::Reported;

use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::rel_path::{resolve_dots, split};
use crate::model::item::Item;
use crate::model::platforms::Platforms;
use crate::source::Source;

/// Lints one item that is in memory. Rules that compare items have nothing to compare it with.
pub(crate) fn item(item: &Item, settings: &Settings) -> Vec<Diagnostic> {
    let checked = rules::check(Subject::from_item(item), settings);
    let reported = verdict::report(&checked, settings);
    reported.into_iter().map(|reported| reported.diagnostic).collect()
}

/// Lints a source's items together, without a checkout.
pub(crate) fn source(source: &Source, settings: &Settings) -> Report {
    let check = |item: &&Item| {
        let mut checked = rules::check(Subject::from_item(item), settings);
        let main = item.source_path(item.id.kind.main_file());
        let exists =
            |path: &str| resolve_dots(split(&main).0, path).is_some_and(|it| source.has_path(&it));
        checked.findings.retain(|it| !it.unless_present.as_deref().is_some_and(exists));
        checked
    };
    let all = source.listed_items().par_iter().map(check).collect();
    Report::new(all, &HashSet::new(), settings)
}

pub(crate) struct Danger {
    pub diagnostic: Diagnostic,
    /// The text that was found, which tells it from other dangers wherever it moves. It may be a secret.
    pub text: String,
}

/// The errors of safety in an item, which `add` shows before it lands. Its author is not trusted, so
/// no comment in it turns a rule off.
pub(crate) fn dangers(item: &Item, platforms: &Platforms) -> Vec<Danger> {
    let mut settings = Settings::new(platforms, Vec::new());
    settings.obeys_comments = false;
    let checked = rules::check_safety(Subject::from_item(item));
    let errors = verdict::report(&checked, &settings)
        .into_iter()
        .filter(|it| it.diagnostic.severity == Severity::Error);
    let danger = |it: Reported| {
        let text = it
            .source()
            .and_then(|text| text.get(it.diagnostic.span.clone()))
            .unwrap_or("")
            .to_owned();
        Danger { diagnostic: it.diagnostic, text }
    };
    errors.map(danger).collect()
}
