//! Settings in TOML.

use serde_json::Value;
use toml_edit::{Item, TableLike};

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
        if let Some((_, list)) = path.split_last().filter(|(last, _)| *last == IN_LIST) {
            return self.edit(text, list, |table, key| append(table, key, new));
        }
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
        if let Some((last, list)) = path.split_last()
            && let Ok(index) = last.parse::<usize>()
            && list.iter().fold(&self.parse(text)?, |value, key| &value[key]).get(index).is_some()
        {
            return self.edit(text, list, |table, key| remove_element(table, key, index));
        }
        self.edit(text, path, |table, key| {
            table.remove(key);
        })
    }

    fn count_comments(&self, text: &str) -> usize {
        crate::base::toml::comments(text).len()
    }
}

/// Adds to a list in the form that it has. A new list of tables gets `[[…]]` headers.
fn append(table: &mut dyn TableLike, key: &str, new: toml_edit::Value) {
    match (table.get_mut(key), new) {
        (Some(Item::ArrayOfTables(list)), toml_edit::Value::InlineTable(new)) => {
            list.push(new.into_table());
        }
        (Some(Item::Value(toml_edit::Value::Array(list))), new) => list.push(new),
        (Some(_), _) => {}
        (None, new) => {
            let list = toml_edit::value(toml_edit::Array::from_iter([new]));
            table
                .insert(key, list.into_array_of_tables().map_or_else(|it| it, Item::ArrayOfTables));
        }
    }
}

fn remove_element(table: &mut dyn TableLike, key: &str, index: usize) {
    match table.get_mut(key) {
        Some(Item::ArrayOfTables(list)) => {
            list.remove(index);
        }
        Some(Item::Value(toml_edit::Value::Array(list))) => {
            list.remove(index);
        }
        _ => {}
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
