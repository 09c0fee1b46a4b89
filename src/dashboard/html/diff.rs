//! Texts and patches, with the words that differ marked.

use std::time::Duration;

use serde::Serialize;
use similar::{ChangeTag, TextDiff};

use crate::ops::diff::Diff;

const MAX_DIFF_TIME: Duration = Duration::from_millis(50);
/// Past this many lines of a patch, no words are marked.
const MAX_MARKED_LINES: usize = 2000;

#[derive(Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Span {
    text: String,
    is_marked: bool,
}

#[derive(Debug, Serialize)]
pub(crate) struct Line {
    kind: LineKind,
    spans: Vec<Span>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum LineKind {
    File,
    Hunk,
    Context,
    Removed,
    Added,
}

/// All the changes in a diff.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Changes {
    lines: Vec<Line>,
    /// Those that a patch cannot express, such as to a binary file.
    left_out: Vec<String>,
}

impl From<Diff> for Changes {
    fn from(diff: Diff) -> Self {
        Self {
            lines: lines(&diff.items.iter().map(|item| item.patch.as_str()).collect::<String>()),
            left_out: diff.items.into_iter().flat_map(|item| item.left_out).collect(),
        }
    }
}

/// `text`, with the words marked that any of `others` lacks.
pub(crate) fn marked(text: &str, others: &[&str]) -> Vec<Span> {
    let mut words: Vec<Span> = Vec::new();
    for other in others {
        let diff = TextDiff::configure().timeout(MAX_DIFF_TIME).diff_words(text, *other);
        let own = diff.iter_all_changes().filter(|change| change.tag() != ChangeTag::Insert);
        for (index, change) in own.enumerate() {
            if index == words.len() {
                words.push(Span { text: change.value().to_owned(), is_marked: false });
            }
            words[index].is_marked |= change.tag() == ChangeTag::Delete;
        }
    }
    let has_marked_word = words.iter().any(|word| word.is_marked && word.text != " ");
    let mut spans: Vec<Span> = Vec::new();
    for (index, word) in words.iter().enumerate() {
        // A space is marked only where it joins two marked words, unless no word differs.
        let is_space = word.text == " " && has_marked_word;
        let joins = spans.last().is_some_and(|last| last.is_marked)
            && words.get(index + 1).is_some_and(|next| next.is_marked);
        let is_marked = if is_space { joins } else { word.is_marked };
        match spans.last_mut() {
            Some(last) if last.is_marked == is_marked => last.text += &word.text,
            _ => spans.push(Span { text: word.text.clone(), is_marked }),
        }
    }
    spans
}

/// The lines of a patch in git's format.
pub(crate) fn lines(patch: &str) -> Vec<Line> {
    let parsed = parse(patch);
    let runs: Vec<_> = parsed.chunk_by(|a, b| a.0 == b.0).collect();
    let mut lines = Vec::new();
    for (index, run) in runs.iter().enumerate() {
        let opposite = match run[0].0 {
            LineKind::Removed => runs.get(index + 1).filter(|it| it[0].0 == LineKind::Added),
            LineKind::Added => runs[..index].last().filter(|it| it[0].0 == LineKind::Removed),
            _ => None,
        };
        for (place, (kind, text)) in run.iter().enumerate() {
            let spans = match opposite.and_then(|it| it.get(place)) {
                Some((_, other)) if lines.len() < MAX_MARKED_LINES => marked(text, &[other]),
                _ => vec![Span { text: (*text).to_owned(), is_marked: false }],
            };
            lines.push(Line { kind: *kind, spans });
        }
    }
    lines
}

fn parse(patch: &str) -> Vec<(LineKind, &str)> {
    let mut lines = Vec::new();
    let mut is_in_hunk = false;
    for line in patch.lines() {
        if let Some(paths) = line.strip_prefix("diff --git ") {
            is_in_hunk = false;
            lines.push((LineKind::File, paths.split_once(" b/").map_or(paths, |(_, new)| new)));
        } else if line.starts_with("@@") {
            is_in_hunk = true;
            lines.push((LineKind::Hunk, line));
        } else if is_in_hunk {
            let kind = match line.chars().next() {
                Some('+') => LineKind::Added,
                Some('-') => LineKind::Removed,
                _ => LineKind::Context,
            };
            lines.push((kind, line.get(1..).unwrap_or(line)));
        } else if !["--- ", "+++ ", "index "].iter().any(|start| line.starts_with(start)) {
            lines.push((LineKind::Hunk, line));
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(spans: &[Span]) -> String {
        let show =
            |it: &Span| if it.is_marked { format!("[{}]", it.text) } else { it.text.clone() };
        spans.iter().map(show).collect()
    }

    #[test]
    fn a_word_is_marked_if_any_other_side_lacks_it() {
        assert_eq!(
            shown(&marked("run all unit tests", &["run the tests"])),
            "run [all unit] tests"
        );
        assert_eq!(shown(&marked("a b c", &["x b c", "a b y"])), "[a] b [c]");
        assert_eq!(shown(&marked("a new b", &["a b"])), "a [new] b");
        assert_eq!(shown(&marked("a ", &["a"])), "a[ ]");
    }

    #[test]
    fn a_changed_line_that_looks_like_a_header_stays() {
        let patch = "diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n--- old\n+-- new\n";
        let lines: Vec<String> = lines(patch).iter().map(|line| shown(&line.spans)).collect();
        assert_eq!(lines, ["f", "@@ -1 +1 @@", "-- [old]", "-- [new]"]);
    }
}
