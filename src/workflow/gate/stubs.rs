//! T1: placeholders, stubs, and tests that are skipped or cannot fail, where the change adds them.

use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::sync::{Mutex, OnceLock};

use memchr::memmem;
use rayon::prelude::*;

use super::report::placed;
use super::reviews::{FileReview, Reviews};
use super::{placeholders, suppression, text_rules};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::text;
use crate::manifest::gate::{GateConfig, Tier};
use crate::scan::secrets;
use crate::syntax::{Review, SkipKind, Strength, Stub, StubKind, Test};
use crate::workflow::change::paths::Paths;
use crate::workflow::change::role;
use crate::workflow::store;

/// Something wrong at a place in a file, whether or not the change put it there.
struct Fault {
    /// Counted from 1.
    lines: RangeInclusive<usize>,
    diagnostic: Diagnostic,
}

impl Fault {
    fn error(
        lines: RangeInclusive<usize>,
        rule: &'static str,
        what: &str,
        found: &str,
        fix: &str,
    ) -> Self {
        let found = secrets::redact(found.trim_matches([' ', '\t', '=', '(', '"', '\'', '`']));
        let message = format!("{what} `{}`", store::shortened(&found, 40));
        let hint =
            format!("{fix}; if it must stay, add the comment `{}: WHY`", suppression::MARKER);
        Self { lines, diagnostic: Diagnostic::error(rule, message).hint(hint) }
    }

    /// The same as a warning, for what is often deliberate.
    fn or_warning(mut self, is_warning: bool) -> Self {
        if is_warning {
            self.diagnostic.severity = Severity::Warning;
            self.diagnostic.hint = Some("have a person confirm that this is meant".to_owned());
        }
        self
    }
}

/// The findings, and the number of files that were searched.
pub(crate) fn find(
    reviews: &Reviews,
    ignored: &Paths,
    config: &GateConfig,
) -> (Vec<Diagnostic>, usize) {
    let is_searched = |file: &&FileReview| {
        !file.text.new.is_empty()
            && !role::is_prose_or_data(file.path())
            && !ignored.contains(file.path())
    };
    let files: Vec<&FileReview> = reviews.files.iter().filter(is_searched).collect();
    let parsed = || reviews.files.iter().filter_map(|file| file.new.as_ref());
    let tests = config.commands(Tier::T3).join(" ");
    let search = Search {
        reviews,
        base_classes: parsed().flat_map(|review| &review.base_classes).collect(),
        helpers: parsed().flat_map(|review| &review.helpers).collect(),
        is_unittest: tests.contains("-m unittest") && !tests.contains("pytest"),
        squeezed: OnceLock::new(),
        moved: Mutex::default(),
    };
    (files.par_iter().flat_map_iter(|file| search.findings(file)).collect(), files.len())
}

struct Search<'a> {
    reviews: &'a Reviews<'a>,
    base_classes: BTreeSet<&'a String>,
    helpers: BTreeSet<&'a String>,
    /// Whether Python's tests run in `unittest`, which passes over bare functions.
    is_unittest: bool,
    /// The letters and digits of all changed code, before and after.
    squeezed: OnceLock<(String, String)>,
    moved: Mutex<HashMap<String, bool>>,
}

impl Search<'_> {
    fn findings(&self, file: &FileReview) -> Vec<Diagnostic> {
        let source = &file.text.new;
        let lines: Vec<&str> = source.lines().collect();
        let mut faults = Vec::new();
        if let Some(review) = &file.new {
            faults.extend(comment_faults(review, source));
            faults.extend(review.stubs.iter().filter_map(|stub| self.stub_fault(stub)));
            faults.extend(review.tests.iter().filter_map(|test| self.test_fault(test, file)));
            faults.extend(
                review.skips.iter().map(|skip| skip_fault(skip.line, &skip.text, skip.kind)),
            );
        } else {
            for (at, found) in text_rules::find(file.path(), &lines) {
                let fault =
                    Fault::error(at + 1..=at + 1, found.rule, found.what, &found.text, found.fix);
                faults.push(fault.or_warning(found.is_conditional));
            }
        }
        for (line, _) in (1..).zip(&lines).filter(|(_, text)| text.starts_with("<<<<<<< ")) {
            faults.push(Fault::error(
                line..=line,
                "conflict-markers",
                "a merge conflict, at",
                "<<<<<<<",
                "resolve it",
            ));
        }
        if faults.is_empty() {
            return Vec::new();
        }
        faults.sort_by_key(|fault| *fault.lines.start());
        let added = self.reviews.texts.added_lines(file.text);
        let finding = |fault: Fault| {
            let span = fault.lines.start() - 1..(*fault.lines.end()).min(lines.len());
            if !added.get(span.clone())?.contains(&true)
                || self.was_moved(&lines[span.clone()].concat())
            {
                return None;
            }
            let reason = span.clone().find_map(|at| suppression::reason_at(&lines, at));
            Some(suppression::excuse(placed(fault.diagnostic, file.path(), span.start + 1), reason))
        };
        faults.into_iter().filter_map(finding).collect()
    }

    /// Whether the change has no more of this text than there was, so that it only moved or
    /// reformatted it. For a placeholder, its first words decide.
    fn was_moved(&self, text: &str) -> bool {
        const KEY_LETTERS: usize = 24;
        /// Each costs a pass over the whole change.
        const MAX_KEYS: usize = 300;
        let squeeze = |text: &str| text.replace(|c: char| !c.is_alphanumeric(), "");
        let key = match ["TODO", "FIXME", "XXX", "HACK"].iter().find_map(|word| text.find(word)) {
            Some(start) => squeeze(&text[start..]).chars().take(KEY_LETTERS).collect(),
            None => squeeze(text),
        };
        let (old, new) = self.squeezed.get_or_init(|| {
            let files =
                || self.reviews.files.iter().filter(|file| !role::is_prose_or_data(file.path()));
            (
                files().map(|it| squeeze(&it.text.old)).collect(),
                files().map(|it| squeeze(&it.text.new)).collect(),
            )
        });
        let mut known = self.moved.lock().expect("no holder panics");
        if key.is_empty() || (known.len() >= MAX_KEYS && !known.contains_key(&key)) {
            return false;
        }
        *known.entry(key).or_insert_with_key(|key| {
            let count = |text: &String| memmem::find_iter(text.as_bytes(), key).count();
            count(new) <= count(old)
        })
    }

    fn stub_fault(&self, stub: &Stub) -> Option<Fault> {
        let is_extended =
            stub.class.as_ref().is_some_and(|class| self.base_classes.contains(class));
        if is_extended && stub.kind != StubKind::Postponed {
            return None;
        }
        let what = match stub.kind {
            StubKind::Postponed | StubKind::NotImplemented => "the stub",
            StubKind::UnsupportedCase => "a case is left unimplemented by",
            StubKind::EmptyFunction => "the empty function",
            StubKind::IdleFunction => "nothing is done by the function",
        };
        let is_warning = match stub.kind {
            StubKind::Postponed => false,
            // A subclass that this change does not show may fill the method in.
            StubKind::NotImplemented | StubKind::EmptyFunction => stub.class.is_some(),
            StubKind::UnsupportedCase | StubKind::IdleFunction => true,
        };
        Some(
            Fault::error(stub.lines.clone(), "stub", what, &stub.text, "write the code")
                .or_warning(is_warning),
        )
    }

    fn test_fault(&self, test: &Test, file: &FileReview) -> Option<Fault> {
        let fault = |rule, what, fix| Fault::error(test.lines.clone(), rule, what, &test.name, fix);
        let (_, column) = text::position(&file.text.new, test.span.start);
        if self.is_unittest && column == 1 && role::extension(file.path()) == "py" {
            let fix = "move it into a `unittest.TestCase`, or use pytest";
            return Some(fault("skipped-test", "`unittest` does not run the bare function", fix));
        }
        let is_no_better_before =
            |old: &Test| old.name == test.name && old.strength <= test.strength;
        if test.is_skipped
            || test.calls.iter().any(|name| self.helpers.contains(name))
            || file.old_tests().iter().any(is_no_better_before)
        {
            return None;
        }
        let fix = "assert on a real result";
        match test.strength {
            Strength::Empty => Some(fault("empty-test", "the empty test", "write its body")),
            Strength::CannotFail => {
                Some(fault("empty-test", "no assertion can fail in the test", fix))
            }
            Strength::NoAssertion => Some(
                fault("no-assertion", "there is no assertion in the test", fix).or_warning(true),
            ),
            Strength::Presence | Strength::Real => None,
        }
    }
}

fn comment_faults(review: &Review, source: &str) -> Vec<Fault> {
    let mut faults = Vec::new();
    for comment in &review.comments {
        let find = if comment.is_docstring {
            placeholders::in_docstring
        } else {
            placeholders::in_comment
        };
        for (line, text) in (comment.line..).zip(source[comment.span.clone()].lines()) {
            if let Some(word) = find(text) {
                faults.push(Fault::error(
                    line..=line,
                    "placeholder",
                    "the placeholder",
                    word,
                    "finish the work",
                ));
            }
        }
    }
    faults
}

fn skip_fault(line: usize, text: &str, kind: SkipKind) -> Fault {
    let what = match kind {
        SkipKind::Always => "a test is skipped by",
        SkipKind::Conditional => "a test is skipped on a condition by",
        SkipKind::Focus => "the other tests are skipped by",
        SkipKind::ExpectedFailure => "a test is expected to fail by",
    };
    Fault::error(line..=line, "skipped-test", what, text, "let every test run and pass")
        .or_warning(kind == SkipKind::Conditional)
}
