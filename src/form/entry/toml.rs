//! Settings in TOML.

use serde_json::Value;
use toml_edit::{Item, TableLike};
use toml_parser::lexer::TokenKind;

use super::syntax::{IN_LIST, Syntax};
use crate::base::error::{Error, Result};
use crate::base::toml;

/// Holds the file's name.
pub(super) struct Toml<'a>(pub &'a str);

impl Toml<'_> {
    /// Changes the table that holds the last key of `path`.
    fn edit(
        &self,
        text: &str,
        path: &[String],
        change: impl FnOnce(&mut dyn TableLike, &str),
    ) -> Result<String> {
        let Some((key, above)) = path.split_last().filter(|(key, _)| *key != IN_LIST) else {
            return Err(Error::new(format!("{}: an entry in TOML needs a key", self.0)));
        };
        toml::edit(text, self.0, |document| {
            let mut table: &mut dyn TableLike = document.as_table_mut();
            for name in above {
                table = toml::table_in(table, name).map_err(|error| error.context(self.0))?;
            }
            change(table, key);
            Ok(())
        })
    }
}

impl Syntax for Toml<'_> {
    fn parse(&self, text: &str) -> Result<Value> {
        toml::parse(text, self.0)
    }

    fn set(&self, text: &str, path: &[String], value: &Value) -> Result<String> {
        let Some(mut new) = toml::value(value) else { return self.remove(text, path) };
        self.edit(text, path, |table, key| {
            if let Some(old) = table.get_mut(key).and_then(Item::as_value_mut) {
                if let Some(quoted) = quoted_like(old, &new) {
                    new = quoted;
                }
                // The spacing and the comment after the value stay.
                *new.decor_mut() = old.decor().clone();
                *old = new;
            } else {
                table.insert(key, Item::Value(new).into_table().map_or_else(|it| it, Item::Table));
            }
        })
    }

    fn remove(&self, text: &str, path: &[String]) -> Result<String> {
        self.edit(text, path, |table, key| {
            table.remove(key);
        })
    }

    fn count_comments(&self, text: &str) -> usize {
        toml_parser::Source::new(text)
            .lex()
            .filter(|token| token.kind() == TokenKind::Comment)
            .count()
    }
}

/// A new string in the quotation marks of the old one, if they can hold it.
fn quoted_like(old: &toml_edit::Value, new: &toml_edit::Value) -> Option<toml_edit::Value> {
    let (toml_edit::Value::String(old), Some(text)) = (old, new.as_str()) else { return None };
    let written = old.display_repr();
    let mark = written.get(..1)?;
    let triple = mark.repeat(3);
    let rest = written.strip_prefix(&triple);
    let spelled = if mark == "\"" && rest.is_none() && old.value().contains('\n') {
        Value::from(text).to_string()
    } else if !text.contains('\n') {
        format!("{mark}{text}{mark}")
    } else if rest.is_some_and(|rest| !rest.starts_with(['\r', '\n'])) {
        format!("{triple}{text}{triple}")
    } else {
        format!("{triple}\n{text}{triple}")
    };
    spelled.parse::<toml_edit::Value>().ok().filter(|value| value.as_str() == Some(text))
}
