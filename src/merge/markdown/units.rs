//! Markdown as the units that are merged: sentences, headings, table rows and lines of code.
//!
//! Each unit has a key, which is its meaning, and a form, which is how the file spells it. Only keys
//! are compared, so a formatter's work or a new line break is never a change that could clash.

use std::collections::HashMap;
use std::ops::Range;

use super::blocks::{
    BULLET, Block, Blocks, Boundary, Fence, IN_ITEM, NUMBER, Role, is_delimiter_row,
};
use super::events::canonical_inline;
use super::sentences;
use crate::merge::syntax::heading;

#[derive(Debug, Clone)]
pub(super) struct Unit<'a> {
    pub role: Role,
    /// A line of canonical Markdown: the marker, the content and a line ending.
    pub key: String,
    marker_length: usize,
    pub form: Form<'a>,
    /// The number of the line on which it ends, from 1.
    pub last_line: usize,
}

/// A unit's part of the source, in order.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Form<'a> {
    /// The space or the line breaks since the unit before. It is empty for the first unit.
    pub gap: &'a str,
    /// The indent, quote markers, bullet or number. `None` in the middle of a line.
    pub prefix: Option<&'a str>,
    pub text: &'a str,
    /// White space at the end of the line, which may be a hard break.
    pub trail: &'a str,
}

impl Unit<'_> {
    pub(super) fn marker(&self) -> &str {
        &self.key[..self.marker_length]
    }

    pub(super) fn content(&self) -> &str {
        &self.key[self.marker_length..self.key.len() - key_ending(self.role).len()]
    }

    pub(super) fn is_separator(&self) -> bool {
        self.role == Role::Separator
    }

    pub(super) fn source(&self) -> String {
        let Form { gap, prefix, text, trail } = self.form;
        [gap, prefix.unwrap_or_default(), text, trail].concat()
    }
}

/// Keys within a fence end in other white space. So putting a line in a fence is a change to it, and
/// a closing fence never matches an opening one.
fn key_ending(role: Role) -> &'static str {
    if matches!(role, Role::Code | Role::FenceClose) { "\r\n" } else { "\n" }
}

pub(super) fn opens_item(marker: &str) -> bool {
    marker.contains(BULLET) || marker.contains(NUMBER)
}

/// The marker of the further lines of a block that has `marker`.
pub(super) fn continuation(marker: &str) -> String {
    marker.replace(NUMBER, IN_ITEM).replace(BULLET, IN_ITEM)
}

#[derive(Default)]
pub(super) struct Document<'a> {
    pub source: &'a str,
    /// The blank lines before the first unit.
    pub head: &'a str,
    /// The last is always a separator, so that the last block is added and removed like any other.
    pub units: Vec<Unit<'a>>,
    /// All after the last unit. `None` if the text is blank.
    pub tail: Option<&'a str>,
    pub broken_fences: usize,
    /// For each paragraph's content, the number of words in each of its sentences.
    paragraphs: HashMap<String, Vec<usize>>,
    /// How much of the source the units cover, and how many newlines that part has.
    offset: usize,
    newlines: usize,
}

impl<'a> Document<'a> {
    /// A paragraph that `base` has too is split as it is there, however its lines are broken here.
    pub(super) fn parse(source: &'a str, base: Option<&Document>) -> Self {
        let Blocks { blocks, broken_fences } = Blocks::scan(source);
        let mut document = Document { source, head: source, broken_fences, ..Document::default() };
        let mut fence = String::new();
        for (index, block) in blocks.iter().enumerate() {
            if block.boundary == Boundary::Separator {
                document.push_separator();
            }
            if block.role == Role::FenceOpen {
                fence = canonical_fence(source, &blocks[index + 1..]);
            }
            if block.role == Role::Prose {
                document.push_paragraph(block, base);
            } else {
                let range = block.lines[0].start..block.lines[block.lines.len() - 1].end;
                let content = content_of(block, source, &fence);
                document.push(block.role, &block.marker, &content, range);
            }
        }
        if !blocks.is_empty() {
            document.tail = Some(&source[document.offset..]);
        }
        document.push_separator();
        document
    }

    pub(super) fn keys(&self) -> Vec<&str> {
        self.units.iter().map(|unit| unit.key.as_str()).collect()
    }

    /// The index of the last unit before `index` that is not a separator.
    pub(super) fn before(&self, index: usize) -> Option<usize> {
        self.units[..index].iter().rposition(|unit| !unit.is_separator())
    }

    pub(super) fn follows_separator(&self, index: usize) -> bool {
        self.units[..index].last().is_none_or(Unit::is_separator)
    }

    fn push_paragraph(&mut self, block: &Block, base: Option<&Document>) {
        let text = without_prefixes(self.source, &block.lines);
        let contents_of = |ranges: &[Range<usize>]| -> Vec<String> {
            ranges.iter().map(|range| canonical_inline(&text[range.clone()])).collect()
        };
        let mut ranges = sentences::split(&text);
        let mut contents = contents_of(&ranges);
        let lengths = sentences::word_counts(&text, &ranges);
        match base {
            None => {
                self.paragraphs.entry(contents.join(" ")).or_insert(lengths);
            }
            Some(base) => {
                if let Some(known) = base.paragraphs.get(&contents.join(" "))
                    && *known != lengths
                    && let Some(as_in_base) = sentences::split_by_counts(&text, known)
                {
                    ranges = as_in_base;
                    contents = contents_of(&ranges);
                }
            }
        }
        let start = block.lines[0].start;
        let further = continuation(&block.marker);
        for (index, (range, content)) in ranges.iter().zip(&contents).enumerate() {
            let marker = if index == 0 { &block.marker } else { &further };
            self.push(Role::Prose, marker, content, start + range.start..start + range.end);
        }
    }

    fn push(&mut self, role: Role, marker: &str, content: &str, range: Range<usize>) {
        let source = self.source;
        let lead = &source[self.offset..range.start];
        let line_start = lead.rfind('\n').map(|end| end + 1);
        let (gap, prefix) = if self.units.is_empty() {
            let (head, prefix) = lead.split_at(line_start.unwrap_or(0));
            self.head = head;
            ("", Some(prefix))
        } else {
            line_start.map_or((lead, None), |start| (&lead[..start], Some(&lead[start..])))
        };
        let text = source[range.clone()].trim_ascii_end();
        let after = &source[range.start + text.len()..];
        let next = after.trim_start_matches([' ', '\t', '\r', '\x0c']);
        let trail = if next.starts_with('\n') { &after[..after.len() - next.len()] } else { "" };
        self.newlines += lead.matches('\n').count() + text.matches('\n').count();
        self.offset = range.start + text.len() + trail.len();
        self.units.push(Unit {
            role,
            key: format!("{marker}{content}{}", key_ending(role)),
            marker_length: marker.len(),
            form: Form { gap, prefix, text, trail },
            last_line: self.newlines + 1,
        });
    }

    fn push_separator(&mut self) {
        self.units.push(Unit {
            role: Role::Separator,
            key: "\n".to_owned(),
            marker_length: 0,
            form: Form::default(),
            last_line: self.newlines + 1,
        });
    }
}

/// Some lines of the source with spaces in place of their prefixes, so that offsets still hold.
fn without_prefixes(source: &str, lines: &[Range<usize>]) -> String {
    let mut text = source[lines[0].clone()].to_owned();
    for pair in lines.windows(2) {
        text.push('\n');
        text.extend(std::iter::repeat_n(' ', pair[1].start - pair[0].end - 1));
        text.push_str(&source[pair[1].clone()]);
    }
    text
}

/// The shortest fence of backticks that can hold the code with which `blocks` starts.
fn canonical_fence(source: &str, blocks: &[Block]) -> String {
    let code = blocks.iter().take_while(|block| block.role == Role::Code);
    let lines = code.map(|block| source[block.lines[0].clone()].trim_ascii_start());
    let longest = lines.map(|line| line.len() - line.trim_start_matches('`').len()).max();
    "`".repeat(longest.unwrap_or(0).max(2) + 1)
}

/// The canonical content of any block but a paragraph.
fn content_of(block: &Block, source: &str, fence: &str) -> String {
    let line = &source[block.lines[0].clone()];
    match block.role {
        Role::Code => line.trim_ascii_end().to_owned(),
        Role::Rule => "---".to_owned(),
        Role::Row => row_content(line.trim_ascii()),
        Role::Heading => heading_content(source, &block.lines),
        Role::FenceOpen | Role::FenceClose => {
            format!("{fence}{}", Fence::parse(line).map_or("", |(_, info)| info))
        }
        _ => line.trim_ascii().to_owned(),
    }
}

fn heading_content(source: &str, lines: &[Range<usize>]) -> String {
    if let [title @ .., underline] = lines
        && !title.is_empty()
    {
        let marks = if source[underline.clone()].starts_with('=') { "#" } else { "##" };
        return format!("{marks} {}", canonical_inline(&without_prefixes(source, title)));
    }
    let line = &source[lines[0].clone()];
    let (level, title) = heading(line).unwrap_or((0, line));
    let title = title.trim_end_matches('#').strip_suffix(' ').unwrap_or(title);
    format!("{} {}", "#".repeat(level), canonical_inline(title))
}

fn row_content(row: &str) -> String {
    let is_delimiter = is_delimiter_row(row);
    let escaped = row.replace("\\|", "&#124;");
    let cells = escaped.strip_prefix('|').unwrap_or(&escaped);
    let mut content = "|".to_owned();
    for cell in cells.split_terminator('|').map(str::trim_ascii) {
        if is_delimiter {
            content.push_str(if cell.starts_with(':') { ":-" } else { "-" });
            content.push_str(if cell.ends_with(':') { ":" } else { "" });
        } else {
            content.push_str(&canonical_inline(cell).replace('|', "\\|"));
        }
        content.push('|');
    }
    content
}
