//! The old tests that a story has said it will change.

use crate::workflow::change::paths::Paths;
use crate::workflow::results::{TestResult, TestStatus};
use crate::workflow::story::Story;

/// The `changes-tests` of stories: files, folders, names of tests, or `FILE::NAME`.
pub(super) struct Declared(Vec<String>);

impl Declared {
    pub(super) fn new(stories: &[&Story]) -> Self {
        Self(stories.iter().flat_map(|story| story.terms.changes_tests.clone()).collect())
    }

    pub(super) fn covers(&self, path: &str, name: &str) -> bool {
        let result =
            TestResult { suite: String::new(), name: name.to_owned(), status: TestStatus::Passed };
        self.0.iter().any(|entry| {
            let test = entry.rsplit("::").next().unwrap_or(entry);
            (!path.is_empty() && Paths::new([entry]).contains(path)) || result.is_run_of(test)
        })
    }
}
