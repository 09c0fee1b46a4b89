//! The bytes that left a settings file with one entry, so that `uninstall` can put exactly those back.
//!
//! The rest of the file may hold secrets, so only its digest is recorded.

use serde::{Deserialize, Serialize};

use crate::base::digest::Digest;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Cut {
    /// The digest of the file without the entry.
    pub rest: Digest,
    /// The range in that file which `text` replaces.
    start: usize,
    end: usize,
    text: String,
}

impl Cut {
    pub(super) fn new(before: &str, rest: &str) -> Self {
        let start = equal_bytes(before.chars(), rest.chars());
        let tail = equal_bytes(before[start..].chars().rev(), rest[start..].chars().rev());
        Self {
            rest: Digest::exact(rest.as_bytes()),
            start,
            end: rest.len() - tail,
            text: before[start..before.len() - tail].to_owned(),
        }
    }

    /// Whether all that the cut left within its range is punctuation and white space.
    pub(super) fn spans_nothing_else(&self, rest: &str) -> bool {
        !rest[self.start..self.end].contains(char::is_alphanumeric)
    }

    /// The file as it was before the cut. `None` if the range does not lie in `rest`.
    pub(super) fn undo(&self, rest: &str) -> Option<String> {
        Some([rest.get(..self.start)?, &self.text, rest.get(self.end..)?].concat())
    }
}

/// The length of the start that two texts share.
fn equal_bytes(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
    one.zip(other).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
}
