//! Judging a finished command by its exit status, its output and its tests' results.

use std::process::ExitStatus;
use std::sync::Arc;

use serde::Serialize;

use super::excerpt;
use super::tally::Tally;
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::base::text;
use crate::scan::secrets;
use crate::workflow::results::{TestResult, TestStatus};
use crate::workflow::store;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Outcome {
    Passed,
    Failed,
    MissingTool,
    TimedOut,
    NoTests,
}

/// A command that has run, and what came of it.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Ran {
    pub command: String,
    pub outcome: Outcome,
    /// What happened, to follow the command in a sentence.
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<&'static str>,
    pub seconds: f64,
    /// The part of a failure's output that helps, without secrets.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub excerpt: String,
    /// The file with the whole output, from the project's root.
    pub log: String,
    /// Equal for two runs that failed in the same way.
    #[serde(skip)]
    pub signature: Option<Digest>,
    /// Empty if it ran no test, or its runner does not name them.
    #[serde(skip)]
    pub tests: Arc<[TestResult]>,
    /// Whether it passed, and showed that tests ran.
    #[serde(skip)]
    pub has_run_tests: bool,
}

impl Ran {
    pub(crate) fn passed(&self) -> bool {
        self.outcome == Outcome::Passed
    }

    /// The failure in one line. It quotes none of the output, so it may go into a tracked file.
    pub(crate) fn headline(&self) -> String {
        format!("`{}` {}", store::shortened(&self.command, 120), self.message)
    }
}

/// How a command's process ended.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Ending {
    Exited(ExitStatus),
    TimedOut { seconds: u64 },
    Flooded { megabytes: u64 },
}

/// All that was observed of one run of a command.
pub(crate) struct Execution {
    pub ending: Ending,
    pub seconds: f64,
    pub log: String,
    pub output: String,
    pub tally: Tally,
    /// An error if a report could not be read.
    pub results: Result<Arc<[TestResult]>>,
}

type Judgement = (Outcome, String, Option<&'static str>);

impl Execution {
    /// `must_run_tests` is set for the gate's `test` commands.
    pub(crate) fn judge(&self, command: &str, must_run_tests: bool) -> Ran {
        let tally = self.combined_tally();
        let (outcome, message, hint) = match self.ending {
            Ending::Exited(status) => self.judge_exit(status, tally, must_run_tests),
            Ending::TimedOut { seconds } => (
                Outcome::TimedOut,
                format!("was ended after {seconds} s"),
                Some("find what hangs; the limit is `timeout` in `[gate]`"),
            ),
            Ending::Flooded { megabytes } => {
                (Outcome::Failed, format!("printed more than {megabytes} MiB"), None)
            }
        };
        let mut ran = Ran {
            command: secrets::redact(command).into_owned(),
            outcome,
            message,
            hint,
            seconds: self.seconds,
            excerpt: String::new(),
            log: self.log.clone(),
            signature: None,
            tests: self.results.clone().unwrap_or_default(),
            has_run_tests: outcome == Outcome::Passed && matches!(tally, Tally::Passed(_)),
        };
        if !ran.passed() {
            let complaint = self.results.as_ref().err().map(|error| format!("\nerror: {error}"));
            let output = format!("{}{}", self.output, complaint.unwrap_or_default());
            let output = secrets::redact(&output);
            ran.excerpt = excerpt::excerpt(&output);
            ran.signature =
                Some(Digest::of_all([command, &ran.message, &excerpt::essence(&output)]));
        }
        ran
    }

    /// The printed summaries, corrected by each test's own result.
    fn combined_tally(&self) -> Tally {
        let results = self.results.as_deref().unwrap_or_default();
        let passed = results.iter().filter(|result| result.has_passed()).count() as u64;
        match self.tally {
            _ if results.iter().any(|result| result.status == TestStatus::Failed) => Tally::Failed,
            Tally::Failed | Tally::Passed(Some(_)) => self.tally,
            _ if results.is_empty() => self.tally,
            _ if passed == 0 => Tally::NoneRan,
            _ => Tally::Passed(Some(passed)),
        }
    }

    fn judge_exit(&self, status: ExitStatus, tally: Tally, must_run_tests: bool) -> Judgement {
        let (outcome, message, hint) = match (status.code(), tally) {
            (Some(code @ 1..), _) if matches!(code, 127 | 9009) || self.lacks_tool() => (
                Outcome::MissingTool,
                "needs a tool that is not installed",
                Some("install it; a check that cannot run does not pass"),
            ),
            (Some(0), _) if self.results.is_err() => (
                Outcome::Failed,
                "wrote a test report that cannot be read",
                Some("make it write JUnit XML, or correct `results` in `[gate]`"),
            ),
            // Python's runners exit 5 when they find nothing.
            (Some(0 | 5), Tally::NoneRan) => (
                Outcome::NoTests,
                "ran no test",
                Some("write a test, or fix what selects the tests"),
            ),
            (Some(0), Tally::Unknown) if must_run_tests => (
                Outcome::NoTests,
                "showed no sign that a test ran",
                Some(
                    "run a real test runner; for one that the gate does not know, set `results` or `test-pattern` in `[gate]`",
                ),
            ),
            (Some(0), Tally::Failed) => {
                (Outcome::Failed, "exited 0, but reports a failed test", None)
            }
            (Some(0), Tally::Passed(Some(count))) => {
                let count = usize::try_from(count).unwrap_or(usize::MAX);
                return (Outcome::Passed, format!("passed {}", text::count(count, "test")), None);
            }
            (Some(0), _) => (Outcome::Passed, "passed", None),
            (Some(code), _) => {
                return (Outcome::Failed, format!("failed with status {code}"), None);
            }
            (None, _) => (Outcome::Failed, "was killed by a signal", None),
        };
        (outcome, message.to_owned(), hint)
    }

    fn lacks_tool(&self) -> bool {
        const SIGNS: [&str; 3] = [
            "is not recognized as an internal",
            "error: no such command: ",
            "is not installed for the toolchain",
        ];
        self.output.lines().take(3).any(|line| {
            (line.contains("python") && line.contains(": No module named "))
                || SIGNS.iter().any(|sign| line.contains(sign))
        })
    }
}
