//! Merges the lines of one frontmatter key, and never into broken YAML.

use std::mem::discriminant;

use serde_json::{Map, Value};

use super::blocks::indent;
use super::chunks::Chunks;
use super::diff::is_blank;
use super::three::{Side, Three};
use super::{lines, sentences};
use crate::model::frontmatter::entries;
use crate::model::yaml;

/// An entry is empty in a version that lacks the key.
pub(crate) fn merge(entries: Three<&str>) -> Chunks {
    match entries.pick() {
        Some(entry) => Chunks::clean(entry),
        None => merge_within(entries).unwrap_or_else(|| Chunks::clash(entries)),
    }
}

/// Placeholders count as ordinary text, though YAML forbids control characters.
pub(crate) fn parse(text: &str) -> Option<Map<String, Value>> {
    yaml::parse_map(&text.replace(['\u{1}', '\u{2}', '\u{3}'], "x")).ok()
}

fn merge_within(entries: Three<&str>) -> Option<Chunks> {
    let merged = if entries.any(|entry| entry.lines().count() > 1) {
        merge_lines(entries)?
    } else {
        merge_sentences(entries)?
    };
    let kind = |entry: &str| parse(entry)?.values().next().map(discriminant);
    let expected = entries.map(kind).pick()??;
    Side::BOTH.into_iter().all(|side| kind(&merged.text(side)) == Some(expected)).then_some(merged)
}

/// An entry on one line, or the first line of a longer one.
#[derive(Clone, Copy)]
struct Scalar<'a> {
    before: &'a str,
    quote: &'a str,
    text: &'a str,
    after: &'a str,
}

impl<'a> Scalar<'a> {
    fn of(entry: &'a str) -> Option<Self> {
        let at = entries(entry, 0..entry.len()).pop()?.value;
        let value = &entry[at.clone()];
        let quote = ["\"", "'"].into_iter().find(|quote| value.starts_with(quote)).unwrap_or("");
        let text = value.strip_prefix(quote)?.strip_suffix(quote)?;
        // Lists, anchors and comments are not prose.
        let is_prose = !quote.is_empty()
            || !(text.starts_with(['[', '{', '&', '*', '!', '#']) || text.contains(" #"));
        is_prose.then(|| Scalar {
            before: &entry[..at.start],
            quote,
            text,
            after: &entry[at.end..],
        })
    }
}

fn merge_sentences(entries: Three<&str>) -> Option<Chunks> {
    let scalars = entries.map(Scalar::of).transpose()?;
    let quotes = scalars.map(|scalar| scalar.quote);
    let quote = quotes.pick()?;
    // These mean something else under other quotation marks.
    let has_escapes = |scalar: Scalar| scalar.text.contains('\\') || scalar.text.contains("''");
    if quotes.any(|other| other != quote) && scalars.any(has_escapes) {
        return None;
    }
    let before = scalars.map(|scalar| scalar.before).pick()?;
    let after = scalars.map(|scalar| scalar.after).pick()?;
    let texts = sentences::merge(scalars.map(|scalar| scalar.text));
    let decided = texts.map(|text| format!("{before}{quote}{text}{quote}{after}"));
    Scalar::of(&decided.ours).and(Scalar::of(&decided.theirs))?;
    Some(Chunks::clash(Three { base: entries.base, ..decided.as_deref() }))
}

/// A line means the same in all versions only if their values open and are indented alike.
fn merge_lines(all: Three<&str>) -> Option<Chunks> {
    let layout = |entry: &str| {
        let (first, rest) = entry.split_once('\n')?;
        let value = &first[entries(first, 0..first.len()).pop()?.value];
        let opener = value.chars().next().map(|c| if c.is_alphanumeric() { 'a' } else { c });
        Some((opener, rest.lines().find(|line| !is_blank(line)).map(indent)?))
    };
    let layouts = all.map(layout).transpose()?;
    if layouts.any(|layout| layout != layouts.base) {
        return None;
    }
    Some(if matches!(layouts.base.0, Some('|' | '>')) {
        lines::markdown(all)
    } else {
        lines::settings(all)
    })
}
