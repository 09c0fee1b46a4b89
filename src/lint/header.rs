//! An item's keys and body, alike whether they were written as YAML, plain lines or TOML.

use std::ops::Range;

use serde_json::{Map, Value};

use crate::base::diagnostic::Diagnostic;
use crate::base::text::{self, lines_with_offsets};
use crate::model::document::{Document, Parsed};
use crate::model::frontmatter::{self, Entry};

#[derive(Debug)]
pub(crate) struct Header<'a> {
    pub fields: Map<String, Value>,
    keys: Vec<Key>,
    pub body: &'a str,
    /// Where the body starts in the file.
    pub body_start: usize,
    /// What to point at for a key that is absent.
    start: Range<usize>,
}

#[derive(Debug)]
struct Key {
    name: String,
    span: Range<usize>,
    value: Range<usize>,
}

impl<'a> Header<'a> {
    pub(crate) fn from_document(document: &Document<'a>) -> Self {
        let key = |entry: &Entry| {
            let line = &document.text[entry.lines.clone()];
            let start = entry.lines.start + line.find(entry.key).unwrap_or(0);
            let span = start..start + entry.key.len();
            let value = if entry.value.is_empty() { span.clone() } else { entry.value.clone() };
            Key { name: entry.key.to_owned(), span, value }
        };
        let open = document.layout.open.start;
        Self {
            fields: document.fields.clone(),
            keys: document.entries.iter().map(key).collect(),
            body: document.body(),
            body_start: document.layout.close.end,
            start: open..open + 3,
        }
    }

    /// Takes each `key: value` line as it stands.
    pub(crate) fn from_lines(text: &'a str) -> Parsed<Self> {
        let Ok(layout) = frontmatter::locate(text) else {
            return Document::parse(text).map(|document| Self::from_document(&document));
        };
        let mut fields = Map::new();
        let mut keys = Vec::new();
        for (offset, line) in lines_with_offsets(&text[layout.header()]) {
            let Some((name, rest)) = line.split_once(':') else { continue };
            if name.starts_with([' ', '\t', '#']) {
                continue;
            }
            let start = layout.open.end + offset;
            let value = rest.trim();
            let value_start = start + line.len() - rest.trim_start().len();
            let span = start..start + name.len();
            let value_span = if value.is_empty() {
                span.clone()
            } else {
                value_start..value_start + value.len()
            };
            let value = value.parse::<bool>().map_or_else(|_| value.into(), Value::from);
            fields.insert(name.trim_end().to_owned(), value);
            keys.push(Key { name: name.trim_end().to_owned(), span, value: value_span });
        }
        let start = layout.open.start..layout.open.start + 3;
        Ok(Self {
            fields,
            keys,
            body: &text[layout.close.end..],
            body_start: layout.close.end,
            start,
        })
    }

    /// The body is the value of `body_key` as it is typed, without its quotation marks.
    pub(crate) fn from_toml(text: &'a str, body_key: &str) -> Parsed<Self> {
        let plain = text::without_bom(text);
        let shift = text.len() - plain.len();
        let in_file =
            |span: Option<Range<usize>>| span.map_or(0..0, |it| it.start + shift..it.end + shift);
        let invalid = |message: &str, span| {
            let message = format!("the file is not valid TOML: {}", text::one_line(message));
            Diagnostic::error("invalid-toml", message).at(text, in_file(span))
        };
        let table = toml_edit::Document::parse(plain)
            .map_err(|error| invalid(error.message(), error.span()))?;
        let key = |(name, item): (&str, &toml_edit::Item)| Key {
            name: name.to_owned(),
            span: in_file(table.key(name).and_then(toml_edit::Key::span)),
            value: in_file(item.span()),
        };
        let keys: Vec<Key> = table.iter().map(key).collect();
        let mut fields: Map<String, Value> =
            toml::from_str(plain).map_err(|error| invalid(error.message(), error.span()))?;
        let is_text = |value: Value| value.as_str().is_some_and(|text| !text.trim().is_empty());
        let has_body = fields.shift_remove(body_key).is_some_and(is_text);
        let span = keys.iter().find(|key| has_body && key.name == body_key);
        let span = span.map_or(0..0, |key| key.value.clone());
        let body = text[span.clone()].trim_start_matches(['"', '\'']);
        let body_start = span.end - body.len();
        let body = body.trim_end_matches(['"', '\'']);
        Ok(Self { fields, keys, body, body_start, start: 0..0 })
    }

    /// A text field that is not blank.
    pub(crate) fn string(&self, key: &str) -> Option<&str> {
        self.fields.get(key)?.as_str().map(str::trim).filter(|text| !text.is_empty())
    }

    pub(crate) fn is_true(&self, key: &str) -> bool {
        self.fields.get(key) == Some(&Value::Bool(true))
    }

    pub(crate) fn key_span(&self, name: &str) -> Range<usize> {
        self.key(name).map_or(&self.start, |key| &key.span).clone()
    }

    pub(crate) fn value_span(&self, name: &str) -> Range<usize> {
        self.key(name).map_or(&self.start, |key| &key.value).clone()
    }

    /// A word within a key's value, or else the whole value.
    pub(crate) fn word_span(&self, text: &str, name: &str, word: &str) -> Range<usize> {
        let value = self.value_span(name);
        let found = text[value.clone()].find(word).map(|at| value.start + at);
        found.map_or(value, |start| start..start + word.len())
    }

    fn key(&self, name: &str) -> Option<&Key> {
        self.keys.iter().find(|key| key.name == name)
    }
}
