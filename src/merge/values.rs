//! Merges the lines of one frontmatter key, and never into broken YAML.

use std::mem::discriminant;

use serde_json::{Map, Value};

use super::chunks::Chunks;
use super::diff::is_blank;
use super::syntax::{content_characters, indent};
use super::three::{Side, Three};
use super::{lines, markdown};
use crate::model::frontmatter::entries;
use crate::model::yaml;

/// An entry is empty in a version that lacks the key.
pub(super) fn merge(entries: Three<&str>) -> Chunks {
    if let Some(entry) = entries.pick() {
        return Chunks::clean(entry);
    }
    if same_meaning(entries.base, entries.theirs) || same_meaning(entries.ours, entries.theirs) {
        return Chunks::clean(entries.ours);
    }
    if same_meaning(entries.base, entries.ours) {
        return Chunks::clean(entries.theirs);
    }
    merge_within(entries).unwrap_or_else(|| Chunks::clash(entries))
}

/// Whether two pieces of YAML have the same values and the same comments.
pub(super) fn same_meaning(a: &str, b: &str) -> bool {
    a == b
        || (content_characters(a).eq(content_characters(b))
            && parse(a).is_some_and(|values| Some(values) == parse(b)))
}

/// Placeholders count as ordinary text, though YAML forbids control characters.
pub(super) fn parse(text: &str) -> Option<Map<String, Value>> {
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
    fn parse(entry: &'a str) -> Option<Self> {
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
    let scalars = entries.map(Scalar::parse).transpose()?;
    let quotes = scalars.map(|scalar| scalar.quote);
    let quote = quotes.pick()?;
    // These mean something else under other quotation marks.
    let has_escapes = |scalar: Scalar| scalar.text.contains('\\') || scalar.text.contains("''");
    if quotes.any(|other| other != quote) && scalars.any(has_escapes) {
        return None;
    }
    let before = scalars.map(|scalar| scalar.before).pick()?;
    let after = scalars.map(|scalar| scalar.after).pick()?;
    let merged = markdown::merge(scalars.map(|scalar| format!("{}\n", scalar.text)).as_deref());
    let [ours, theirs] = Side::BOTH.map(|side| {
        let text = merged.text(side);
        format!("{before}{quote}{}{quote}{after}", text.trim_end_matches('\n'))
    });
    Scalar::parse(&ours).and(Scalar::parse(&theirs))?;
    Some(Chunks::clash(Three { base: entries.base, ours: &ours, theirs: &theirs }))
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
    let is_prose = parse(all.base)?.values().all(Value::is_string);
    Some(if is_prose { markdown::merge(all) } else { lines::settings(all) })
}
