//! Reading and editing TOML that people also edit.

use serde::de::DeserializeOwned;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::error::{Error, Result};
use super::text::{self, BOM};

/// Parses into a type. Errors name `file`, the line and, for a mistyped word, the likely one.
pub fn parse<T: DeserializeOwned>(source: &str, file: &str) -> Result<T> {
    let source = text::without_bom(source);
    ::toml::from_str(source).map_err(|error| located(error.message(), error.span(), source, file))
}

/// Changes a document, keeping its comments, BOM and line endings.
pub fn edit(
    source: &str,
    file: &str,
    change: impl FnOnce(&mut DocumentMut) -> Result<()>,
) -> Result<String> {
    let plain = text::without_bom(source);
    let mut document: DocumentMut = plain.parse().map_err(|error: toml_edit::TomlError| {
        located(error.message(), error.span(), plain, file)
    })?;
    let before = document.to_string();
    change(&mut document)?;
    let after = document.to_string();
    if after == before {
        return Ok(source.to_owned());
    }
    let after = if plain.is_empty() || plain.ends_with('\n') {
        &after
    } else {
        after.trim_end_matches('\n')
    };
    let bom = if source.starts_with(BOM) { "\u{feff}" } else { "" };
    Ok(format!("{bom}{}", text::with_endings_of(after, source)))
}

/// The table under a key, made without a header of its own if it is absent.
pub fn table_in<'a>(table: &'a mut dyn TableLike, key: &str) -> Result<&'a mut dyn TableLike> {
    if !table.contains_key(key) {
        let mut implicit = Table::new();
        implicit.set_implicit(true);
        table.insert(key, Item::Table(implicit));
    }
    let found = table.get_mut(key).and_then(Item::as_table_like_mut);
    found.ok_or_else(|| Error::new(format!("`{key}` must be a table")))
}

/// A string as a TOML value, in the plainest form that holds it exactly.
pub fn string(text: &str) -> String {
    toml_edit::Value::from(text).to_string()
}

fn located(message: &str, span: Option<std::ops::Range<usize>>, source: &str, file: &str) -> Error {
    if let Some(offset) = text::conflict_markers(source) {
        let (line, _) = text::position(source, offset);
        return Error::new(format!("{file}:{line}: it holds git's conflict markers"))
            .hint("resolve the conflict in that file");
    }
    let (line, column) = text::position(source, span.map_or(0, |span| span.start));
    let error = explain(message).context(format!("{file}:{line}:{column}"));
    // What comes along with text that is pasted from a page or a chat.
    match source.lines().nth(line - 1) {
        Some(text) if text.starts_with("```") => error.hint("delete the lines of the code fence"),
        Some(text) if error.hint.is_none() && text.contains('\u{a0}') => {
            error.hint("that line has a no-break space: type a plain one")
        }
        _ => error,
    }
}

/// Turns serde's "unknown field `a`, expected one of `b`, `c`" into an error with a suggestion.
pub fn explain(message: &str) -> Error {
    let mut quoted = message.split('`').skip(1).step_by(2);
    match (message.split(" `").next(), quoted.next()) {
        (Some("unknown field"), Some(key)) => {
            Error::new(format!("unknown key `{key}`")).suggest(key, quoted)
        }
        (Some("unknown variant"), Some(word)) => {
            Error::new(format!("unknown value `{word}`")).suggest(word, quoted)
        }
        _ => Error::new(message.trim()),
    }
}

/// A JSON value as TOML, which has no `null`.
pub fn value(json: &serde_json::Value) -> Option<toml_edit::Value> {
    serde::Serialize::serialize(json, toml_edit::ser::ValueSerializer::new()).ok()
}

/// Each comment, with its `#`, in order.
pub fn comments(source: &str) -> Vec<&str> {
    let tokens = toml_parser::Source::new(source).lex();
    let comments = tokens.filter(|it| it.kind() == toml_parser::lexer::TokenKind::Comment);
    comments.map(|it| source[it.span().start()..it.span().end()].trim_end()).collect()
}
