//! The result of each test that a command ran, as its test runner reports it.

mod collector;
mod printed;
mod reports;

pub(crate) use collector::{Collector, Layout};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TestResult {
    /// The file, package or binary that holds the test, if the runner names it apart.
    pub suite: String,
    /// With the classes, modules or groups around it.
    pub name: String,
    pub status: TestStatus,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum TestStatus {
    Passed,
    Failed,
    /// Also a test that is only planned, or that failed as expected.
    Skipped,
}

impl TestResult {
    fn new(suite: &str, name: &str, status: TestStatus) -> Self {
        Self { suite: suite.to_owned(), name: name.trim().to_owned(), status }
    }

    pub(crate) fn has_passed(&self) -> bool {
        self.status == TestStatus::Passed
    }

    /// Whether this is a run of the test that the source calls `name`.
    pub(crate) fn is_run_of(&self, name: &str) -> bool {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        self.name.match_indices(name).any(|(at, _)| {
            !self.name[..at].ends_with(is_word)
                && !self.name[at + name.len()..].starts_with(is_word)
        })
    }
}
