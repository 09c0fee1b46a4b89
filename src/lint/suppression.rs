//! Comments that turn a rule off for a line or a file.

use std::collections::HashSet;
use std::ops::Range;

const MARK: &str = "skillfoundry-ignore";

/// One rule's name in such a comment.
pub(crate) struct Suppression<'a> {
    pub rule: &'a str,
    pub span: Range<usize>,
    /// The comment's line, from 1. `None` for the whole file.
    line: Option<usize>,
    /// Whether the comment has the line to itself, and so is about the next.
    is_alone: bool,
}

pub(crate) fn find(text: &str) -> Vec<Suppression<'_>> {
    let mut found = Vec::new();
    if memchr::memmem::find(text.as_bytes(), MARK.as_bytes()).is_none() {
        return found;
    }
    for (index, (offset, line)) in crate::base::text::lines_with_offsets(text).enumerate() {
        let Some((before, rest)) = line.split_once(MARK) else { continue };
        let openers = ["<!--", "#", "//"];
        let Some(before) = openers.iter().find_map(|it| before.trim_end().strip_suffix(it)) else {
            continue;
        };
        // A comment that is quoted as code is an example.
        if before.ends_with('`') {
            continue;
        }
        let whole_file = rest.strip_prefix("-file");
        let names = whole_file.unwrap_or(rest);
        let mut start = offset + line.len() - names.len();
        // `--` ends an HTML comment, or starts the reason.
        for rule in names.split("--").next().unwrap_or("").split([' ', '\t', '\r', '\n', ',', ':'])
        {
            if !rule.is_empty() {
                let span = start..start + rule.len();
                let line = whole_file.is_none().then_some(index + 1);
                found.push(Suppression { rule, span, line, is_alone: before.trim().is_empty() });
            }
            start += rule.len() + 1;
        }
    }
    found
}

/// The rules that a file turns off, and where.
#[derive(Default)]
pub(crate) struct Suppressed<'a>(HashSet<(&'a str, Option<usize>)>);

impl<'a> Suppressed<'a> {
    pub(crate) fn in_text(text: &'a str) -> Self {
        let target =
            |it: &Suppression<'a>| (it.rule, it.line.map(|line| line + usize::from(it.is_alone)));
        Self(find(text).iter().map(target).collect())
    }

    pub(crate) fn covers(&self, rule: &'a str, line: usize) -> bool {
        self.0.contains(&(rule, None)) || self.0.contains(&(rule, Some(line)))
    }
}
