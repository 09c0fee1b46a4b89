//! Merges the keys and comments of frontmatter, keeping their order.

use std::collections::{HashMap, HashSet};

use super::chunks::Chunks;
use super::comparison::{Comparison, Verdict};
use super::diff::{has_words, is_blank};
use super::three::Three;
use super::{regions, values};
use crate::model::frontmatter::entries;

/// None if a key repeats in one of the texts, or it is not made of keys at all.
pub(super) fn merge(texts: Three<&str>) -> Option<Chunks> {
    Some(merge_headers(texts.map(Header::parse).transpose()?.as_ref()))
}

#[derive(Default)]
struct Header<'a> {
    /// Keys, comments and blank lines, in order. Only keys lack a newline.
    outline: Vec<&'a str>,
    counts: HashMap<&'a str, usize>,
    /// The line on which each part of the outline starts, then the line after the last.
    starts: Vec<usize>,
    /// Each key's lines, and the number of the first.
    entries: HashMap<&'a str, (&'a str, usize)>,
}

fn is_key(part: &str) -> bool {
    !part.ends_with('\n')
}

fn is_comment(part: &str) -> bool {
    !is_key(part) && has_words(part)
}

impl<'a> Header<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let mut header = Header { starts: vec![1], ..Header::default() };
        let mut done = 0;
        for entry in entries(text, 0..text.len()) {
            header.push_comments(&text[done..entry.lines.start])?;
            done = entry.lines.end;
            let lines = &text[entry.lines];
            let line = header.push(entry.key, lines.lines().count());
            if header.entries.insert(entry.key, (lines, line)).is_some() {
                return None;
            }
        }
        header.push_comments(&text[done..])?;
        Some(header)
    }

    fn push_comments(&mut self, text: &'a str) -> Option<()> {
        for line in text.split_inclusive('\n') {
            if !is_blank(line) && !line.trim_start().starts_with('#') {
                return None;
            }
            self.push(line, 1);
        }
        Some(())
    }

    /// Returns the line on which `part` starts.
    fn push(&mut self, part: &'a str, lines: usize) -> usize {
        let line = self.starts[self.outline.len()];
        self.outline.push(part);
        *self.counts.entry(part).or_default() += 1;
        self.starts.push(line + lines);
        line
    }

    fn entry(&self, key: &str) -> &'a str {
        self.entries.get(key).map_or("", |(lines, _)| lines)
    }
}

/// The merged outline gives the order. Each key's own three versions say whether it stays.
fn merge_headers(headers: Three<&Header>) -> Chunks {
    let comparison = Comparison::fine(headers.map(|header| &header.outline[..]));
    let counts = |part: &str| headers.map(|header| header.counts.get(part).copied().unwrap_or(0));
    let is_new = |part: &str| counts(part).base == 0;
    let is_gone = |part: &str| counts(part).ours + counts(part).theirs == 0;
    let mut merged = Chunks::default();
    let mut written = HashSet::new();
    for region in regions::find(&comparison, &[]) {
        let parts = comparison.slices(&region.ranges);
        let line = headers.ours.starts[region.ranges.ours.start];
        let mut order = match region.verdict {
            Verdict::Take(side) => parts[side].to_vec(),
            Verdict::Overlap | Verdict::Clash => unite(parts),
        };
        let reworded = Three {
            base: comments(parts.base, is_gone),
            ours: comments(parts.ours, is_new),
            theirs: comments(parts.theirs, is_new),
        };
        if !reworded.base.is_empty() && !matches!(region.verdict, Verdict::Take(_)) {
            merged.push_clash(reworded.as_deref(), line);
            order.retain(|part| !(is_comment(part) && is_new(part)));
        }
        // A key that one side deleted may still clash with the other's change to it.
        order.extend(parts.base.iter().filter(|part| is_key(part) && counts(part).any(|n| n == 0)));
        for part in order {
            let is_first = written.insert(part);
            if is_key(part) && is_first {
                let line = headers.ours.entries.get(part).map_or(line, |(_, line)| *line);
                merged.append(values::merge(headers.map(|header| header.entry(part))), line);
            } else if !is_key(part) && (!is_comment(part) || is_wanted(counts(part), is_first)) {
                merged.push_clean(part);
            }
        }
    }
    merged
}

fn comments(parts: &[&str], test: impl Fn(&str) -> bool) -> String {
    parts.iter().copied().filter(|part| is_comment(part) && test(part)).collect()
}

/// Our parts, then theirs.
fn unite<'a>(parts: Three<&[&'a str]>) -> Vec<&'a str> {
    let ours: HashSet<_> = parts.ours.iter().collect();
    let theirs = parts.theirs.iter().filter(|part| !ours.contains(part));
    parts.ours.iter().chain(theirs).copied().collect()
}

/// A comment that one side moved must not double, or outlive the other's deletion of it.
fn is_wanted(counts: Three<usize>, is_first: bool) -> bool {
    counts.any(|count| count > 1) || counts.base == 0 || (is_first && counts.pick() == Some(1))
}
