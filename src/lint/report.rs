//! The result of a run, with each fault of an installed item told once.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
use serde::Serialize;

use super::checked::Checked;
use super::rules::{self, Listing};
use super::settings::Settings;
use super::verdict::{self, Reported};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::model::item::Kind;

#[derive(Debug, Default, Serialize)]
pub(crate) struct Report {
    /// By path and position.
    pub diagnostics: Vec<Reported>,
    pub errors: usize,
    pub warnings: usize,
    /// An item that is installed for several hosts counts once.
    pub skills: usize,
    pub agents: usize,
    /// The files of rules, servers and hooks.
    pub others: usize,
    pub listing: Listing,
    /// The files that `--fix` changed, or would change.
    pub fixed: Vec<String>,
}

impl Report {
    /// `other_skills` names skills that lie near the items, but were not linted.
    pub(super) fn new(
        mut all: Vec<Checked>,
        other_skills: &HashSet<String>,
        settings: &Settings,
    ) -> Self {
        // A fault is told where it should be mended: in the source, if that was found too.
        fn order(checked: &Checked) -> (bool, &str) {
            (checked.subject.is_copy(), &checked.subject.path)
        }
        all.sort_by(|a, b| order(a).cmp(&order(b)));
        let listing = rules::check_together(&mut all, other_skills, settings);
        let reported: Vec<_> = all.par_iter().map(|it| verdict::report(it, settings)).collect();
        let mut diagnostics = without_repeats(&all, reported);
        diagnostics.sort_by(|a, b| a.diagnostic.path.cmp(&b.diagnostic.path));
        let is_error = |it: &&Reported| it.diagnostic.severity == Severity::Error;
        let errors = diagnostics.iter().filter(is_error).count();
        let mut seen = HashSet::new();
        let kinds: Vec<Kind> = (all.iter())
            .filter(|it| seen.insert((it.subject.kind, it.name())) || !it.subject.is_copy())
            .map(|it| it.subject.kind)
            .collect();
        let skills = kinds.iter().filter(|kind| **kind == Kind::Skill).count();
        let agents = kinds.iter().filter(|kind| **kind == Kind::Agent).count();
        let others = kinds.len() - skills - agents;
        let warnings = diagnostics.len() - errors;
        Self { diagnostics, errors, warnings, skills, agents, others, listing, fixed: Vec::new() }
    }
}

/// Drops what a copy repeats. A skill's file must be identical, while an agent's differs by host.
fn without_repeats(all: &[Checked], reported: Vec<Vec<Reported>>) -> Vec<Reported> {
    let has_copies = all.iter().any(|checked| checked.subject.is_copy());
    let mut first_told_in = HashMap::new();
    let mut kept = Vec::new();
    for (index, (checked, reported)) in all.iter().zip(reported).enumerate() {
        let subject = &checked.subject;
        kept.extend(reported.into_iter().filter(|it| {
            let (file, Diagnostic { rule, message, span, .. }) =
                (&subject.files[it.file], &it.diagnostic);
            let (name, text) = match subject.kind {
                kind if kind.is_folder() => (&*file.name, file.bytes()),
                _ if it.diagnostic.severity == Severity::Warning => ("", None),
                _ => ("", file.bytes().and_then(|bytes| bytes.get(span.clone()))),
            };
            let key = || (subject.kind, checked.name(), name, *rule, message.clone(), text);
            !has_copies
                || *first_told_in.entry(key()).or_insert(index) == index
                || !subject.is_copy()
        }));
    }
    kept
}
