//! T0: each acceptance criterion is proven, by a test that ran and passed or by its own check.

use std::path::Path;
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::Regex;

use super::input::GateInput;
use super::report::placed;
use super::reviews::{FileReview, Reviews};
use super::suppression;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::Result;
use crate::syntax::{Source, Strength, Test};
use crate::workflow::change::paths::Paths;
use crate::workflow::change::{role, texts};
use crate::workflow::command::{Planned, Ran};
use crate::workflow::results::{TestResult, TestStatus};
use crate::workflow::story::{self, Check, Criterion, Proof, Story};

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

pub(crate) struct Criteria {
    pub total: usize,
    pub proven: Vec<Proven>,
    pub findings: Vec<Diagnostic>,
    /// Whether verification commands stood in for tests, because no source code changed.
    pub is_without_code: bool,
}

pub(crate) struct Proven {
    pub criterion: Criterion,
    pub by: Evidence,
}

pub(crate) enum Evidence {
    /// The tests with its id that passed, and the command that ran them.
    Tests(Planned, Vec<TestResult>),
    /// The commands that the story names for it.
    Commands(Vec<Planned>),
    /// The verification of a story that was not planned so, but changed no source code.
    Verification(Vec<Planned>),
}

/// A finding at a criterion's line. Only a `gate-allow` in the criterion itself, which was pinned
/// at the claim, excuses it.
pub(crate) fn finding(story: &Story, criterion: &Criterion, diagnostic: Diagnostic) -> Diagnostic {
    let placed = placed(diagnostic, &story.path, criterion.line);
    suppression::excuse(placed, suppression::reason(&criterion.text))
}

struct Checker<'a> {
    input: &'a GateInput<'a>,
    reviews: &'a Reviews<'a>,
    runs: &'a [(Planned, Ran)],
    /// Where the judged content is on disk.
    folder: &'a Path,
}

type Verdict = std::result::Result<Evidence, Box<Diagnostic>>;

impl Criteria {
    /// `runs` are the stories' verification and the gate's test commands.
    pub(crate) fn check(
        input: &GateInput,
        reviews: &Reviews,
        runs: &[(Planned, Ran)],
        folder: &Path,
    ) -> Result<Self> {
        let checker = Checker { input, reviews, runs, folder };
        let mut all =
            Self { total: 0, proven: Vec::new(), findings: Vec::new(), is_without_code: false };
        for story in input.stories() {
            for criterion in &story.terms.criteria {
                all.total += 1;
                match checker.check(story, criterion)? {
                    Ok(by) => {
                        all.is_without_code |= matches!(by, Evidence::Verification(_));
                        all.proven.push(Proven { criterion: criterion.clone(), by });
                    }
                    Err(diagnostic) => all.findings.push(finding(story, criterion, *diagnostic)),
                }
            }
        }
        Ok(all)
    }
}

impl Checker<'_> {
    fn check(&self, story: &Story, criterion: &Criterion) -> Result<Verdict> {
        let id = &criterion.id;
        Ok(match criterion.check() {
            // Until the story is done, its builder could have ticked the box.
            Check::Person if criterion.is_ticked && self.input.open_story().is_none() => {
                Ok(Evidence::Commands(Vec::new()))
            }
            Check::Person => Err(Box::new(
                Diagnostic::warning("needs-person", format!("a person must check {id}")).hint(
                    format!("tell the user; once the story is done, they tick it as `- [x] {id}`"),
                ),
            )),
            Check::Command(command) => {
                self.by_commands(id, &[command.to_owned()]).map(Evidence::Commands)
            }
            Check::Default if story.terms.proof == Proof::Commands => {
                self.by_commands(id, &story.terms.verify).map(Evidence::Commands)
            }
            Check::Default => self.by_tests(story, criterion)?,
        })
    }

    fn by_commands(&self, id: &str, commands: &[String]) -> Result<Vec<Planned>, Box<Diagnostic>> {
        let own =
            self.runs.iter().filter(|(it, _)| it.tier.is_none() && commands.contains(&it.command));
        if let Some((_, failed)) = own.clone().find(|(_, ran)| !ran.passed()) {
            return Err(Box::new(Diagnostic::error(
                "failed-criterion",
                format!("{id} is not met: {}", failed.headline()),
            )));
        }
        Ok(own.map(|(planned, _)| planned.clone()).collect())
    }

    fn by_tests(&self, story: &Story, criterion: &Criterion) -> Result<Verdict> {
        let id = &criterion.id;
        let results = |ran: &Ran| -> Vec<TestResult> {
            ran.tests.iter().filter(|result| names(&result.name, id)).cloned().collect()
        };
        let all: Vec<TestResult> = self.runs.iter().flat_map(|(_, ran)| results(ran)).collect();
        if all.iter().any(|result| result.status == TestStatus::Failed) {
            return Ok(Err(Box::new(Diagnostic::error(
                "failed-criterion",
                format!("a test for {id} failed"),
            ))));
        }
        for (planned, ran) in self.runs {
            let passed: Vec<_> = results(ran).into_iter().filter(TestResult::has_passed).collect();
            if !passed.is_empty() {
                return Ok(match self.weakness(criterion, &all)? {
                    Some(weakness) => Err(Box::new(weakness)),
                    None => Ok(Evidence::Tests(planned.clone(), passed)),
                });
            }
        }
        if !all.is_empty() {
            let message = format!("the test for {id} was skipped, or is expected to fail");
            return Ok(Err(Box::new(
                Diagnostic::error("untested-criterion", message).hint("make it run and pass"),
            )));
        }
        if self.changes_no_source(story) {
            return Ok(self.by_commands(id, &story.terms.verify).map(Evidence::Verification));
        }
        Ok(Err(Box::new(self.without_result(id)?)))
    }

    /// Whether the story's work is docs or configuration, which no test can be asked of.
    fn changes_no_source(&self, story: &Story) -> bool {
        // A branch may hold other stories' work too.
        let is_whole_change = self.input.open_story().is_some() || story.terms.files.is_empty();
        let own = Paths::anchored(&story.terms.files);
        let mut changed = self
            .input
            .change
            .files
            .iter()
            .filter(|file| {
                file.is_code
                    && !self.input.predates_claim(file)
                    && (is_whole_change || own.contains(&file.path))
            })
            .peekable();
        changed.peek().is_some() && !changed.any(|file| role::is_source(&file.path))
    }

    /// The finding for a criterion that no result names.
    fn without_result(&self, id: &str) -> Result<Diagnostic> {
        let ran = || self.runs.iter().map(|(_, ran)| ran);
        let is_blind = ran().all(|ran| ran.tests.is_empty())
            || ran().any(|ran| ran.has_run_tests && ran.tests.is_empty());
        let is_written = !self.test_files(|text| names(text, id))?.is_empty();
        let lower = id.to_lowercase().replace('-', "_");
        Ok(if is_blind && is_written {
            let message =
                format!("{id} is not proven, since the test runner gave no result for each test");
            Diagnostic::warning("unproven-criterion", message).hint(
                "have the runner write JUnit XML and name that file in `results` in `[gate]`, or make it print each test (`-v`)",
            )
        } else if is_written {
            Diagnostic::error("untested-criterion", format!("no test that ran has {id} in its name")).hint(
                "the id is in a test file, but must be in the name of a test that the runner collects and runs",
            )
        } else {
            Diagnostic::error("untested-criterion", format!("no test names {id}")).hint(format!(
                "put the id in the name of the test for it, as in `test_{lower}_…` or `\"{id} …\"`"
            ))
        })
    }

    /// The path and the text of each of the project's test files that passes a filter.
    fn test_files(&self, keep: impl Fn(&str) -> bool + Sync) -> Result<Vec<(&str, String)>> {
        let content = self.input.change.content.0.par_iter();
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
    fn weakness(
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
                match flaw(test, file, criterion) {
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
}

fn flaw(test: &Test, file: &FileReview, criterion: &Criterion) -> Option<String> {
    match test.strength {
        _ if test.is_inverted => Some("passes when its assertion fails".to_owned()),
        Strength::Empty | Strength::NoAssertion => Some("asserts nothing".to_owned()),
        Strength::CannotFail => Some("has no assertion that can fail".to_owned()),
        Strength::Presence => {
            // Existence may be all that is asked, unless the criterion gives a value.
            let source = &file.text.new[test.span.clone()];
            let mut values = criterion.text.split('`').skip(1).step_by(2).collect::<Vec<_>>();
            let expected = values.pop()?;
            let is_checked = source.contains(expected.trim_matches(['"', '\'', '(', ')']));
            (!is_checked && !values.is_empty())
                .then(|| format!("checks only that there is a result, not that it is `{expected}`"))
        }
        Strength::Real => None,
    }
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
