//! Where the frontmatter and each of its keys lie in a text, found without parsing YAML.

use std::ops::Range;

use crate::base::text::{lines_with_offsets, without_bom};

/// Byte ranges of a Markdown file. The fences include their line ending.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Layout {
    /// Starts after any BOM, blank lines and HTML comments.
    pub open: Range<usize>,
    pub close: Range<usize>,
}

impl Layout {
    pub fn header(&self) -> Range<usize> {
        self.open.end..self.close.start
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Absent {
    NoFence,
    Unclosed(Range<usize>),
}

pub fn locate(text: &str) -> Result<Layout, Absent> {
    let mut rest = without_bom(text).trim_start();
    while let Some((_, after)) = rest.strip_prefix("<!--").and_then(|rest| rest.split_once("-->")) {
        rest = after.trim_start();
    }
    let start = text.len() - rest.len();
    let span = |(offset, line): (usize, &str)| start + offset..start + offset + line.len();
    let is_fence = |(_, line): &(usize, &str)| line.trim_end() == "---";
    let mut lines = lines_with_offsets(rest);
    let open = lines.next().filter(is_fence).map(span).ok_or(Absent::NoFence)?;
    match lines.find(is_fence) {
        Some(close) => Ok(Layout { open, close: span(close) }),
        None => Err(Absent::Unclosed(open)),
    }
}

/// All of a text that has no frontmatter.
pub fn body(text: &str) -> &str {
    locate(text).map_or(text, |layout| &text[layout.close.end..])
}

pub fn without_leading_blank_lines(text: &str) -> &str {
    let blank = &text[..text.len() - text.trim_start().len()];
    &text[blank.rfind('\n').map_or(0, |end| end + 1)..]
}

/// One top-level key with all the lines of its value.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry<'a> {
    pub key: &'a str,
    /// Whole lines, with the last line ending. Comments and blank lines after it are outside.
    pub lines: Range<usize>,
    /// From after the colon to the end of the value, without surrounding white space.
    pub value: Range<usize>,
}

/// The entries within `header`, a range of `text`, in order. As in YAML, only ASCII is white space.
pub fn entries(text: &str, header: Range<usize>) -> Vec<Entry<'_>> {
    let mut entries: Vec<Entry> = Vec::new();
    let mut top_indent = None;
    for (offset, line) in lines_with_offsets(&text[header.clone()]) {
        let (start, content) = (header.start + offset, line.trim_ascii_start());
        let indent = line.len() - content.len();
        let is_top = indent <= top_indent.unwrap_or(indent);
        if content.is_empty() || (is_top && content.starts_with('#')) {
            continue;
        }
        top_indent.get_or_insert(indent);
        let (end, content_end) = (start + line.len(), start + line.trim_ascii_end().len());
        let key = if is_top { key_of(content) } else { None };
        match (key, entries.last_mut()) {
            (Some((key, rest)), _) => {
                let value_start = (end - rest.trim_ascii_start().len()).min(content_end);
                entries.push(Entry { key, lines: start..end, value: value_start..content_end });
            }
            (None, Some(last)) => {
                let value_start =
                    if last.value.is_empty() { start + indent } else { last.value.start };
                (last.lines.end, last.value) = (end, value_start..content_end);
            }
            (None, None) => {}
        }
    }
    entries
}

/// A key that looks whole and that YAML does not see, so that its restriction would be lost.
pub fn mistyped_colon(text: &str, header: Range<usize>) -> Option<(Range<usize>, &'static str)> {
    const LOOKALIKES: [(&str, &str); 2] =
        [(":\u{a0}", "a colon and a no-break space"), ("\u{ff1a}", "a full-width colon")];
    lines_with_offsets(&text[header.clone()]).find_map(|(offset, line)| {
        let rest = line.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "-_".contains(c));
        let (start, key) = (header.start + offset, line.len() - rest.len());
        let (mark, fault) =
            LOOKALIKES.iter().find(|(mark, _)| key > 0 && rest.starts_with(mark))?;
        Some((start..start + key + mark.len(), *fault))
    })
}

fn key_of(line: &str) -> Option<(&str, &str)> {
    let ends_key =
        |at: &usize| line[at + 1..].chars().next().is_none_or(|c| c.is_ascii_whitespace());
    let colon = line.match_indices(':').map(|(at, _)| at).find(ends_key)?;
    let key = line[..colon].trim_ascii_end().trim_matches(['"', '\'']);
    let is_collection =
        line.starts_with(['{', '[']) || line.starts_with("- ") || line.starts_with("-\t");
    (!key.is_empty() && !is_collection).then_some((key, &line[colon + 1..]))
}
