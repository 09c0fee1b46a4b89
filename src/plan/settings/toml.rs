//! Settings in TOML.

use serde_json::Value;
use toml_edit::{Item, TableLike};

use super::{IN_LIST, Syntax};
use crate::base::error::{Error, Result};
use crate::base::toml;

/// Holds the file's name.
pub(crate) struct Toml<'a>(pub &'a str);

impl Toml<'_> {
    /// Changes the table that holds the last key of `path`.
    fn edit(
        &self,
        text: &str,
        path: &[&str],
        change: impl FnOnce(&mut dyn TableLike, &str),
    ) -> Result<String> {
        let Some((key, above)) = path.split_last().filter(|(key, _)| **key != IN_LIST) else {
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
    fn read(&self, text: &str) -> Result<Value> {
        toml::parse(text, self.0)
    }

    fn insert(&self, text: &str, path: &[&str], value: &Value) -> Result<String> {
        let item = toml::value(value).map_or(Item::None, Item::Value);
        let item = item.into_table().map_or_else(|plain| plain, Item::Table);
        self.edit(text, path, |table, key| drop(table.insert(key, item)))
    }

    fn remove(&self, text: &str, path: &[&str]) -> Result<String> {
        self.edit(text, path, |table, key| drop(table.remove(key)))
    }
}
