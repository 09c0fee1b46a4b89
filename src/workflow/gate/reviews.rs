//! The changed code files, each parsed once for all the tiers.

use std::ops::Range;

use rayon::prelude::*;

use crate::syntax::{Review, Source, Test};
use crate::workflow::change::role;
use crate::workflow::change::texts::{FileText, Texts};

pub(crate) struct Reviews<'a> {
    pub texts: &'a Texts<'a>,
    pub files: Vec<FileReview<'a>>,
}

/// A review is `None` if the file's language is not parsed.
pub(crate) struct FileReview<'a> {
    pub text: &'a FileText<'a>,
    /// Only for a file that may hold tests.
    pub old: Option<Review>,
    pub new: Option<Review>,
}

impl<'a> Reviews<'a> {
    pub(crate) fn new(texts: &'a Texts<'a>) -> Self {
        let review = |text: &'a FileText| {
            let path = &text.file.path;
            let parse = |source| Some(Source::parse(path, source)?.review(role::is_test(path)));
            let had_tests =
                role::is_test(path) || (role::may_hold_tests(path) && text.old.contains("test"));
            FileReview {
                text,
                old: if had_tests { parse(&text.old) } else { None },
                new: parse(&text.new),
            }
        };
        let code = texts.files.par_iter().filter(|text| text.file.is_code);
        Self { texts, files: code.map(review).collect() }
    }
}

impl FileReview<'_> {
    pub(crate) fn path(&self) -> &str {
        &self.text.file.path
    }

    pub(crate) fn old_tests(&self) -> &[Test] {
        self.old.as_ref().map_or(&[], |review| &review.tests)
    }

    pub(crate) fn new_tests(&self) -> &[Test] {
        self.new.as_ref().map_or(&[], |review| &review.tests)
    }

    /// Whether the whole file is tests, or something that only tests use.
    pub(crate) fn is_test_file(&self) -> bool {
        let has_tests = !self.old_tests().is_empty() || !self.new_tests().is_empty();
        let is_unparsed = self.new.is_none() && role::is_source(self.path());
        role::is_surely_test(self.path())
            || (role::is_test(self.path()) && (has_tests || is_unparsed))
    }

    /// The old product code with the new tests, if the two share this file.
    pub(crate) fn old_code_with_new_tests(&self) -> Option<String> {
        splice((&self.text.old, self.old.as_ref()), (&self.text.new, self.new.as_ref()))
    }

    /// The new product code with the old tests, if the two share this file.
    pub(crate) fn new_code_with_old_tests(&self) -> Option<String> {
        splice((&self.text.new, self.new.as_ref()), (&self.text.old, self.old.as_ref()))
    }

    pub(crate) fn had_inline_tests(&self) -> bool {
        self.old.as_ref().is_some_and(|review| !review.inline_tests.is_empty())
    }
}

type Side<'a> = (&'a str, Option<&'a Review>);

/// One side's text, with its inline tests replaced by those of the other side.
fn splice(code: Side, tests: Side) -> Option<String> {
    let spans = |side: Side| side.1.map(|review| review.inline_tests.clone()).unwrap_or_default();
    let removed: Vec<Range<usize>> = spans(code);
    let mut added = spans(tests).into_iter().map(|span| &tests.0[span]).peekable();
    if code.0.is_empty() || (removed.is_empty() && added.peek().is_none()) {
        return None;
    }
    let mut text = String::new();
    let mut copied = 0;
    // In place as far as possible, since a test may be inside a module.
    for span in removed {
        text += &code.0[copied..span.start];
        text += added.next().unwrap_or_default();
        copied = span.end;
    }
    text += &code.0[copied..];
    Some(added.fold(text, |text, test| text + "\n" + test + "\n"))
}
