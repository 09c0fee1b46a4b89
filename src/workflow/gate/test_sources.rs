//! What the source of a criterion's tests says about their worth.

use std::path::Path;
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::Regex;

use super::reviews::Reviews;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::Result;
use crate::syntax::{Source, Strength, Test};
use crate::workflow::change::snapshot::Snapshot;
use crate::workflow::change::{role, texts};
use crate::workflow::results::TestResult;
use crate::workflow::story::{self, Criterion};

/// Whether a name holds a criterion's id. `S1-AC2`, `s1_ac2`, `testS1Ac2` and `story_001_ac_2` are
/// all the same id.
pub(crate) fn names(name: &str, id: &str) -> bool {
    static ID: LazyLock<Regex> = LazyLock::new(|| {
        let story = r"(?:(?:^|[^A-Za-z0-9])[Ss]|[a-z0-9]S)(?i-u:tory)?[-_ ]?([0-9]+)";
        Regex::new(&format!(r"{story}[-_ .:/]*[Aa][Cc][-_ ]?([0-9]+)"))
            .expect("our pattern is valid")
    });
    let mut start = 0;
    while let Some(found) = ID.captures_at(name, start) {
        if let (Ok(story), Ok(criterion)) = (found[1].parse(), found[2].parse())
            && story::criterion_id(story, criterion) == id
        {
            return true;
        }
        // The last digit may be what sets the next id apart, as in `S1AC1S1AC2`.
        start = found.get_match().end() - 1;
    }
    false
}

pub(crate) struct TestSources<'a> {
    pub content: &'a Snapshot,
    pub reviews: &'a Reviews<'a>,
    /// Where `content` is on disk.
    pub folder: &'a Path,
}

impl TestSources<'_> {
    /// The path and the text of each of the project's test files that passes a filter.
    pub(crate) fn test_files(
        &self,
        keep: impl Fn(&str) -> bool + Sync,
    ) -> Result<Vec<(&str, String)>> {
        let content = self.content.0.par_iter();
        let files = content.filter(|(path, entry)| entry.is_file() && role::may_hold_tests(path));
        let read = |path: &str| -> Result<String> {
            let on_disk = self.folder.join(path);
            // A sparse checkout lacks some.
            Ok(if on_disk.is_file() {
                texts::read_file(&on_disk)?.unwrap_or_default()
            } else {
                String::new()
            })
        };
        let texts = files.map(|(path, _)| Ok((path.as_str(), read(path)?)));
        texts
            .filter(|read: &Result<(&str, String)>| !matches!(read, Ok((_, text)) if !keep(text)))
            .collect()
    }

    /// Why the passing tests for a criterion prove nothing, if that is so of them all.
    pub(crate) fn weakness(
        &self,
        criterion: &Criterion,
        results: &[TestResult],
    ) -> Result<Option<Diagnostic>> {
        let mut found = None;
        for file in &self.reviews.files {
            for test in file.new_tests() {
                let source = &file.text.new[test.span.clone()];
                let has_passed =
                    |result: &TestResult| result.has_passed() && result.is_run_of(&test.name);
                // A table's test has another name in each run.
                let is_template = test.name.contains(['%', '$']) && names(source, &criterion.id);
                if !is_template && !results.iter().any(has_passed) {
                    continue;
                }
                match flaw(test, source, criterion) {
                    Some(flaw) if !self.calls_helper(test)? => {
                        found = Some((test, file.path(), flaw));
                    }
                    _ => return Ok(None),
                }
            }
        }
        Ok(found.map(|(test, path, flaw)| {
            let message = format!(
                "the test for {}, at `{path}:{}`, {flaw}",
                criterion.id,
                test.lines.start()
            );
            Diagnostic::error("weak-test", message)
                .hint("assert on the result that the criterion describes")
        }))
    }

    /// Whether a test leaves its assertions to a function in another test file.
    fn calls_helper(&self, test: &Test) -> Result<bool> {
        if test.is_inverted {
            return Ok(false);
        }
        let candidates =
            self.test_files(|text| test.calls.iter().any(|name| text.contains(name)))?;
        Ok(candidates.par_iter().any(|(path, text)| {
            let review = Source::parse(path, text).map(|source| source.review(role::is_test(path)));
            review.is_some_and(|review| !review.helpers.is_disjoint(&test.calls))
        }))
    }

    /// A warning if the result that a criterion gives is in no test file, nor in a test's data.
    pub(crate) fn missing_value(&self, criterion: &Criterion) -> Result<Option<Diagnostic>> {
        let Some(value) = expected_value(criterion) else { return Ok(None) };
        let changed = self.reviews.files.iter().filter(|file| role::is_test(file.path()));
        let mut tests = changed.map(|file| file.text.new.as_str());
        if tests.any(|text| mentions(text, value))
            || !self.test_files(|text| mentions(text, value))?.is_empty()
        {
            return Ok(None);
        }
        let message = format!("{} gives the result `{value}`, which is in no test", criterion.id);
        let hint = "assert that very value, or have a person confirm that the test checks it";
        Ok(Some(Diagnostic::warning("value-untested", message).hint(hint)))
    }
}

fn flaw(test: &Test, source: &str, criterion: &Criterion) -> Option<String> {
    match test.strength {
        _ if test.is_inverted => Some("passes when its assertion fails".to_owned()),
        Strength::Empty | Strength::NoAssertion => Some("asserts nothing".to_owned()),
        Strength::CannotFail => Some("has no assertion that can fail".to_owned()),
        // Existence may be all that is asked, unless the criterion gives a value.
        Strength::Presence => expected_value(criterion)
            .filter(|value| !mentions(source, value))
            .map(|value| format!("checks only that there is a result, not that it is `{value}`")),
        Strength::Real => None,
    }
}

/// The result in a criterion such as "`a b` gives `a-b`": the last of several literals.
fn expected_value(criterion: &Criterion) -> Option<&str> {
    match criterion.text.split('`').skip(1).step_by(2).collect::<Vec<_>>()[..] {
        [_, .., last] => Some(last),
        _ => None,
    }
}

/// Whether a text has every word of a value. A test may check `409 too_late` in two parts.
fn mentions(text: &str, value: &str) -> bool {
    // A test can assert these without spelling them out.
    const IMPLIED: [&str; 5] = ["true", "false", "none", "null", "nil"];
    let mut words = value.split(|c: char| !c.is_alphanumeric());
    words.all(|word| text.contains(word) || IMPLIED.contains(&&*word.to_lowercase()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_id_is_found_in_any_spelling() {
        for name in [
            "S1-AC2 x",
            "t::s1_ac2_x",
            "TestS1AC2",
            "a[story_001_ac_2]",
            "S1AC1S1AC2",
            "s1_ac1_s1_ac2",
        ] {
            assert!(super::names(name, "S1-AC2"), "{name}");
        }
        for name in ["S1-AC21", "S11-AC2", "tests1_ac2", "AC-2"] {
            assert!(!super::names(name, "S1-AC2"), "{name}");
        }
    }
}
