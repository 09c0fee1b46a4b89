//! A Markdown file with YAML frontmatter, read leniently.
//!
//! Whatever we forgive becomes a [`Repair`]: the edit that makes the file portable.

use std::ops::Range;

use serde_json::{Map, Value};

use super::frontmatter::{self, Absent, Entry, Layout};
use super::yaml;
use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::base::text::{self, BOM};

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
    let (mut result, mut done) = (String::with_capacity(text.len()), 0);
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
        let entries = frontmatter::entries(text, layout.header());
        let mut document = Self { text, layout, entries, fields: Map::new(), repairs: Vec::new() };
        document.repair_fences();
        document.read_fields()?;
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
        let start = self.layout.open.end;
        let span = self.entry(key).map_or(start..start, |entry| entry.lines.clone());
        let first = self.entries.first().map_or("", |entry| &self.text[entry.lines.clone()]);
        let indent = &first[..first.len() - first.trim_start().len()];
        let newline = text::newline_of(&self.text[self.layout.open.clone()]);
        Edit { span, text: format!("{indent}{key}: {}{newline}", yaml::scalar(value)) }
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

    fn repair_fences(&mut self) {
        let (text, Layout { open, close }) = (self.text, self.layout.clone());
        let delete = |span: Range<usize>| Edit { span, text: String::new() };
        let start = if text.starts_with(BOM) { BOM.len_utf8() } else { 0 };
        if start > 0 {
            self.repair(
                "bom",
                "the file starts with a byte order mark".into(),
                0..start,
                vec![delete(0..start)],
            );
        }
        let (lead, newline) = (start..open.start, text::newline_of(&text[open.clone()]));
        let comment = text[lead.clone()].trim();
        if !comment.is_empty() {
            let gap = if text[close.clone()].ends_with('\n') { "" } else { newline };
            let moved =
                Edit { span: close.end..close.end, text: format!("{gap}{comment}{newline}") };
            let message = "a comment stands before the frontmatter".into();
            self.repair(
                "comment-before-frontmatter",
                message,
                lead.clone(),
                vec![delete(lead), moved],
            );
        } else if !lead.is_empty() {
            let message = "white space stands before the frontmatter".into();
            self.repair("blank-before-frontmatter", message, lead.clone(), vec![delete(lead)]);
        }
        for fence in [open, close] {
            let spaces =
                fence.start + 3..fence.start + text[fence].trim_end_matches(['\r', '\n']).len();
            if !spaces.is_empty() {
                self.repair(
                    "fence-spaces",
                    "spaces follow a `---` fence".into(),
                    spaces.clone(),
                    vec![delete(spaces)],
                );
            }
        }
    }

    fn read_fields(&mut self) -> Parsed<()> {
        self.fields = match yaml::parse_map(&self.text[self.layout.header()]) {
            Ok(fields) => fields,
            Err(_) => self.read_after_quoting()?,
        };
        for key in ["name", "description", "argument-hint"] {
            let is_text =
                matches!(self.fields.get(key), None | Some(Value::Null | Value::String(_)));
            if let Some(entry) = self.entry(key).filter(|_| !is_text).cloned() {
                let value = self.quote(&entry);
                self.fields.insert(key.to_owned(), value.into());
            }
        }
        Ok(())
    }

    /// Takes each unquoted value that breaks YAML as the text that was typed.
    fn read_after_quoting(&mut self) -> Parsed<Map<String, Value>> {
        let (text, header) = (self.text, self.layout.header());
        let mut masked = text[header.clone()].to_owned();
        let mut quoted = Vec::new();
        for entry in self.entries.clone() {
            if self.is_unquoted_text(&entry) && yaml::parse_map(&text[entry.lines.clone()]).is_err()
            {
                // A filler of the same length keeps the position of any other fault true.
                let span = entry.value.start - header.start..entry.value.end - header.start;
                masked.replace_range(span, &"x".repeat(entry.value.len()));
                quoted.push((entry.key.to_owned(), self.quote(&entry).into()));
            }
        }
        let mut fields = yaml::parse_map(&masked).map_err(|fault| {
            let at = text.floor_char_boundary((header.start + fault.offset).min(header.end));
            let message = format!("the frontmatter is not valid YAML: {}", fault.message);
            let hint =
                "give each key once, indent with spaces, and quote values that hold punctuation";
            Diagnostic::error("invalid-yaml", message).at(text, at..at).hint(hint)
        })?;
        fields.extend(quoted);
        Ok(fields)
    }

    fn is_unquoted_text(&self, entry: &Entry) -> bool {
        let value = &self.text[entry.value.clone()];
        let starts_on_key_line = !self.text[entry.lines.start..entry.value.start].contains('\n');
        let is_prose = matches!(entry.key, "name" | "description" | "argument-hint");
        let is_open_quote =
            |mark: char| value.starts_with(mark) && value.matches(mark).count() == 1;
        // A broken list or map is never guessed at: it may be a restriction.
        let is_structure = !is_prose
            && (!starts_on_key_line || value.starts_with(['[', '{']) || value.contains('\n'));
        let is_alias = value
            .strip_prefix('*')
            .is_some_and(|name| self.text[self.layout.header()].contains(&format!("&{name}")));
        !(value.is_empty()
            || value.starts_with(['|', '>'])
            || is_open_quote('"')
            || is_open_quote('\'')
            || is_structure
            || is_alias)
    }

    fn quote(&mut self, entry: &Entry) -> String {
        let typed = text::one_line(&self.text[entry.value.clone()]);
        let (rule, fault) = match entry.key {
            "argument-hint" => {
                ("bracketed-argument-hint", "is not read as text unless it is quoted")
            }
            _ if typed.contains(": ") || typed.ends_with(':') => {
                ("unquoted-colon", "holds an unquoted `: `")
            }
            _ => ("unquoted-value", "is not read as text unless it is quoted"),
        };
        let edit = Edit { span: entry.value.clone(), text: yaml::quoted(&typed) };
        self.repair(rule, format!("`{}` {fault}", entry.key), entry.value.clone(), vec![edit]);
        typed
    }
}

fn no_frontmatter(text: &str, absent: Absent) -> Diagnostic {
    match absent {
        Absent::NoFence => Diagnostic::error("missing-frontmatter", "there is no frontmatter")
            .hint("start the file with `---`, a `name:` line, a `description:` line and `---`"),
        Absent::Unclosed(open) => {
            Diagnostic::error("missing-frontmatter", "the frontmatter is never closed")
                .at(text, open.start..open.start + 3)
                .hint("end it with a line that holds only `---`")
        }
    }
}
