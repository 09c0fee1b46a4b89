//! One item after the rules have looked at it.

use std::ops::Range;

use super::finding::Finding;
use super::subject::{Content, Subject};
use crate::model::requirement::Requirement;

/// A subject, with what the rules found in it alone.
pub(crate) struct Checked {
    pub subject: Subject,
    pub findings: Vec<Finding>,
    /// By file, so that no other finding quotes one.
    pub secrets: Vec<(usize, Range<usize>)>,
    pub(super) summary: Option<Summary>,
}

impl Checked {
    /// The declared name, or else the folder's or the file's.
    pub(crate) fn name(&self) -> &str {
        self.summary.as_ref().map_or(&self.subject.stem, |summary| &summary.name)
    }

    /// Frees the supporting files that nothing will quote.
    pub(crate) fn lighten(&mut self) {
        let mut is_quoted = vec![false; self.subject.files.len()];
        self.findings.iter().for_each(|finding| is_quoted[finding.file] = true);
        for (file, _) in self.subject.files.iter_mut().zip(is_quoted).skip(1).filter(|it| !it.1) {
            file.content = Content::Skipped;
        }
    }
}

/// What the rules that compare items need of each one.
pub(crate) struct Summary {
    pub name: String,
    pub name_span: Range<usize>,
    pub description: String,
    pub description_span: Range<usize>,
    /// The description's words, hashed, each once.
    pub words: Vec<u64>,
    /// One bit for each word. Two descriptions differ in at least as many words as bits.
    pub word_bits: u128,
    pub is_listed: bool,
    pub skills: Vec<(String, Range<usize>)>,
    pub requires: Vec<(Requirement, Range<usize>)>,
}
