//! T0: each acceptance criterion is proven, by a test that ran and passed or by its own check.

use std::path::Path;

use super::input::GateInput;
use super::report::placed;
use super::reviews::Reviews;
use super::suppression;
use super::test_sources::{TestSources, names};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::Result;
use crate::workflow::change::paths::Paths;
use crate::workflow::change::role;
use crate::workflow::command::{Planned, Ran};
use crate::workflow::results::{TestResult, TestStatus};
use crate::workflow::story::{Check, Criterion, Proof, Story};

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
    sources: TestSources<'a>,
    runs: &'a [(Planned, Ran)],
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
        let checker = Checker {
            input,
            runs,
            sources: TestSources { content: &input.change.content, reviews, folder },
        };
        let mut all =
            Self { total: 0, proven: Vec::new(), findings: Vec::new(), is_without_code: false };
        for story in input.stories() {
            for criterion in &story.terms.criteria {
                all.total += 1;
                match checker.check(story, criterion)? {
                    Ok(by) => {
                        if matches!(by, Evidence::Tests(..)) {
                            let doubt = checker.sources.missing_value(criterion)?;
                            all.findings.extend(doubt.map(|it| finding(story, criterion, it)));
                        }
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
                return Ok(match self.sources.weakness(criterion, &all)? {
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
        let is_written = !self.sources.test_files(|text| names(text, id))?.is_empty();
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
}
