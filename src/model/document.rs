//! A Markdown file with YAML frontmatter, read leniently.
//!
//! Whatever we forgive becomes a [`Repair`]: the edit that makes the file portable.

mod repairs;
#[cfg(test)]
mod tests;

use std::ops::Range;

use serde_json::{Map, Value};

use super::frontmatter::{self, Absent, Entry, Layout};
use super::yaml;
use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::base::text;

/// A parser's diagnostics have no path. The caller adds it.
pub type Parsed<T> = Result<T, Box<Diagnostic>>;

#[derive(Debug, Clone)]
pub struct Document<'a> {
    pub text: &'a str,
    pub layout: Layout,
    pub entries: Vec<Entry<'a>>,
    pub fields: Map<String, Value>,
    pub repairs: Vec<Repair>,
}

#[derive(Debug, Clone)]
pub struct Repair {
    /// What is wrong, as a warning.
    pub diagnostic: Diagnostic,
    pub edits: Vec<Edit>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    pub span: Range<usize>,
    pub text: String,
}

/// Applies edits to the text that they were made for. Of two that overlap, the later one given wins.
pub fn apply_edits<'a>(text: &str, edits: impl IntoIterator<Item = &'a Edit>) -> String {
    let mut kept: Vec<&Edit> = Vec::new();
    for edit in edits {
        kept.retain(|old| old.span.end <= edit.span.start || edit.span.end <= old.span.start);
        kept.push(edit);
    }
    kept.sort_by_key(|edit| (edit.span.start, edit.span.end));
    let mut result = String::with_capacity(text.len());
    let mut done = 0;
    for edit in kept {
        result.extend([&text[done..edit.span.start], &edit.text]);
        done = edit.span.end;
    }
    result + &text[done..]
}

/// The text of a `SKILL.md` or a contract, within the limits.
pub fn decode(bytes: Option<&[u8]>) -> Parsed<&str> {
    let Some(bytes) = bytes.filter(|bytes| bytes.len() as u64 <= limits::DOCUMENT_BYTES) else {
        let message = format!("the file is larger than {} MiB", limits::DOCUMENT_BYTES >> 20);
        return Err(Diagnostic::error("too-large", message)
            .hint("move the bulk into reference files")
            .into());
    };
    if memchr::memchr(0, bytes).is_some() {
        let message = "the file holds a NUL byte: it may be UTF-16, or not text at all";
        return Err(Diagnostic::error("not-utf8", message).hint("save it as UTF-8").into());
    }
    text::decode(bytes).map_err(|error| {
        Diagnostic { hint: error.hint, ..Diagnostic::error("not-utf8", error.message) }.into()
    })
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> Parsed<Self> {
        let layout = frontmatter::locate(text).map_err(|absent| no_frontmatter(text, absent))?;
        if layout.header().len() > limits::FRONTMATTER_BYTES {
            let message =
                format!("the frontmatter is larger than {} KiB", limits::FRONTMATTER_BYTES >> 10);
            return Err(Diagnostic::error("too-large", message)
                .hint("move the text into the body")
                .into());
        }
        // Our YAML parser skips one there, and a host's may not.
        if text[layout.header()].starts_with(text::BOM) {
            let start = layout.header().start;
            return Err(Diagnostic::error(
                "invalid-yaml",
                "a byte order mark follows the opening `---`",
            )
            .at(text, start..start + text::BOM.len_utf8())
            .hint("delete that invisible character")
            .into());
        }
        check_colons(text, layout.header())?;
        let entries = frontmatter::entries(text, layout.header());
        let mut document = Self { text, layout, entries, fields: Map::new(), repairs: Vec::new() };
        document.repair_fences();
        document.join_example_blocks();
        document.read_fields()?;
        document.repair_values();
        Ok(document)
    }

    /// Everything after the closing fence.
    pub fn body(&self) -> &'a str {
        &self.text[self.layout.close.end..]
    }

    pub fn entry(&self, key: &str) -> Option<&Entry<'a>> {
        self.entries.iter().find(|entry| entry.key == key)
    }

    /// The place to point at for a key: its value, else its line, else the opening fence.
    pub fn span_of(&self, key: &str) -> Range<usize> {
        match self.entry(key) {
            Some(entry) if entry.value.is_empty() => entry.lines.start..entry.value.end,
            Some(entry) => entry.value.clone(),
            None => self.layout.open.start..self.layout.open.start + 3,
        }
    }

    /// A text field that is not blank.
    pub fn string(&self, key: &str) -> Option<&str> {
        self.fields.get(key)?.as_str().map(str::trim).filter(|text| !text.is_empty())
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.fields.get(key) == Some(&Value::Bool(true)) || self.string(key) == Some("true")
    }

    /// A value under `metadata`.
    pub fn metadata(&self, key: &str) -> Option<&str> {
        self.fields.get("metadata")?.get(key)?.as_str()
    }

    pub fn description(&self) -> Parsed<&str> {
        self.string("description").ok_or_else(|| {
            let diagnostic = Diagnostic::error("missing-description", "there is no `description`");
            let hint = "add `description:` with what it does and when to use it";
            diagnostic.at(self.text, self.span_of("description")).hint(hint).into()
        })
    }

    /// The edit that gives a key a text value, adding the key if need be.
    pub fn set(&self, key: &str, value: &str) -> Edit {
        let newline = text::newline_of(&self.text[self.layout.open.clone()]);
        if self.entries.is_empty() && !self.fields.is_empty() {
            // One map in braces has no line to replace, and takes no line beside it.
            let mut fields = self.fields.clone();
            fields.insert(key.to_owned(), value.into());
            let line = |(key, value): (&String, &Value)| {
                format!("{}: {}{newline}", yaml::scalar(key), yaml::inline(value))
            };
            return Edit { span: self.layout.header(), text: fields.iter().map(line).collect() };
        }
        let first = self.entries.first().map_or("", |entry| &self.text[entry.lines.clone()]);
        let indent = &first[..first.len() - first.trim_ascii_start().len()];
        let line = format!("{indent}{key}: {}", yaml::scalar(value));
        let Some(entry) = self.entry(key) else {
            let start = self.layout.open.end;
            return Edit { span: start..start, text: line + newline };
        };
        let span = entry.lines.start..self.value_span(entry).end;
        let gap = if self.text[span.end..].starts_with('#') { " " } else { "" };
        Edit { span, text: line + gap }
    }

    pub fn repair(
        &mut self,
        rule: &'static str,
        message: String,
        span: Range<usize>,
        edits: Vec<Edit>,
    ) {
        let diagnostic = Diagnostic::warning(rule, message).at(self.text, span);
        self.repairs.push(Repair { diagnostic, edits });
    }

    /// An entry's value without any comment after it.
    pub fn value_span(&self, entry: &Entry) -> Range<usize> {
        let value = &self.text[entry.value.clone()];
        let read = |end: usize| yaml::parse_map(&self.text[entry.lines.start..end]).ok();
        let mut comments = (value.match_indices('#'))
            .map(|(at, _)| entry.value.start + at)
            .filter(|at| self.text[..*at].ends_with([' ', '\t', '\n']))
            .map(|at| self.text[..at].trim_ascii_end().len().max(entry.value.start))
            .take(16)
            .peekable();
        // A `#` starts a comment if the entry reads the same without the rest.
        let whole = comments.peek().and_then(|_| read(entry.value.end));
        let end = comments.find(|end| whole.is_some() && read(*end) == whole);
        entry.value.start..end.unwrap_or(entry.value.end)
    }
}

/// Refuses a key whose colon or space only looks like one.
pub fn check_colons(text: &str, header: Range<usize>) -> Parsed<()> {
    let Some((span, fault)) = frontmatter::mistyped_colon(text, header) else { return Ok(()) };
    let diagnostic = Diagnostic::error("invalid-yaml", format!("this key ends in {fault}"));
    Err(diagnostic.at(text, span).hint("type a plain `:` and a plain space").into())
}

pub fn no_frontmatter(text: &str, absent: Absent) -> Diagnostic {
    match absent {
        Absent::NoFence if text::without_bom(text).starts_with("---\r") => {
            Diagnostic::error("missing-frontmatter", "the lines end in a lone carriage return")
                .hint("save the file with LF or CRLF line endings")
        }
        Absent::NoFence => Diagnostic::error("missing-frontmatter", "there is no frontmatter")
            .hint("start the file with `---`, a `name:` line, a `description:` line and `---`"),
        Absent::Unclosed(open) => {
            Diagnostic::error("missing-frontmatter", "the frontmatter is never closed")
                .at(text, open.start..open.start + 3)
                .hint("end it with a line that holds only `---`")
        }
    }
}
