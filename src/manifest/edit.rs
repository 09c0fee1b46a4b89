//! Changes to the manifest's text, which keep the user's comments and layout.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use toml_edit::{Item, Table, TableLike};

use super::source::SourceConfig;
use super::{FILE, Manifest};
use crate::base::error::Result;
use crate::base::toml;
use crate::model::name::Name;

/// Sets the key at `path`, making the tables above it. `null` removes it.
pub(crate) fn set(text: &str, path: &[&str], value: &Json) -> Result<String> {
    toml::edit(text, FILE, |document| set_in(document.as_table_mut(), path, value))
}

/// Makes the `[sources]` tables say `wanted`, touching only the keys that differ.
pub(crate) fn set_sources(text: &str, wanted: &BTreeMap<Name, SourceConfig>) -> Result<String> {
    let current = Manifest::parse(text)?.sources;
    let keys = |config: &SourceConfig| match serde_json::to_value(config) {
        Ok(Json::Object(keys)) => keys,
        _ => unreachable!("a struct is an object"),
    };
    let defaults = keys(&SourceConfig::default());
    toml::edit(text, FILE, |document| {
        let root = document.as_table_mut();
        for id in current.keys().filter(|id| !wanted.contains_key(*id)) {
            set_in(root, &["sources", id.as_str()], &Json::Null)?;
        }
        for (id, config) in wanted {
            if !current.contains_key(id) {
                let sources = toml::table_in(root, "sources")?;
                sources.insert(id.as_str(), Item::Table(Table::new()));
            }
            let old = current.get(id).map_or_else(|| defaults.clone(), keys);
            for (key, value) in keys(config).into_iter().filter(|(key, value)| old[key] != *value) {
                let value = if value == defaults[&key] { Json::Null } else { value };
                set_in(root, &["sources", id.as_str(), &key], &value)?;
            }
        }
        Ok(())
    })
}

fn set_in(table: &mut dyn TableLike, path: &[&str], value: &Json) -> Result<()> {
    match (path, toml::value(value)) {
        ([], _) => {}
        ([key], None) => {
            table.remove(key);
        }
        ([key], Some(mut new)) => {
            if let Some(Item::Value(old)) = table.get_mut(key) {
                match (old, new) {
                    (toml_edit::Value::Array(old), toml_edit::Value::Array(new)) => {
                        update_list(old, &new);
                    }
                    (old, mut new) => {
                        *new.decor_mut() = old.decor().clone();
                        *old = new;
                    }
                }
            } else {
                new.as_array_mut().filter(|list| list.len() > 6).map(spread_over_lines);
                table.insert(key, Item::Value(new));
            }
        }
        ([key, ..], None) if !table.contains_key(key) => {}
        ([key, rest @ ..], _) => set_in(toml::table_in(table, key)?, rest, value)?,
    }
    Ok(())
}

/// Elements that stay keep their place and their comments.
fn update_list(old: &mut toml_edit::Array, new: &toml_edit::Array) {
    let holds = |list: &toml_edit::Array, value: &toml_edit::Value| {
        list.iter().any(|other| other.as_str().is_some() && other.as_str() == value.as_str())
    };
    let lead = |value: &toml_edit::Value| {
        value.decor().prefix().and_then(|lead| lead.as_str()).unwrap_or("").to_owned()
    };
    let gap = match old
        .iter()
        .last()
        .map(lead)
        .and_then(|lead| Some(lead.rsplit_once('\n')?.1.to_owned()))
    {
        Some(indent) => format!("\n{indent}"),
        None => " ".to_owned(),
    };
    for index in (0..old.len()).rev() {
        if old.get(index).is_some_and(|value| !holds(new, value)) {
            // What leads an element may be the comment on the line before it.
            let removed = lead(&old.remove(index));
            let comment = removed.rsplit_once('\n').map_or("", |(comment, _)| comment);
            match old.get_mut(index) {
                Some(next) if !removed.contains('\n') && !lead(next).contains('#') => {
                    next.decor_mut().set_prefix(removed);
                }
                Some(next) => {
                    let joined = format!("{comment}{}", lead(next));
                    next.decor_mut().set_prefix(joined);
                }
                None => {
                    old.set_trailing(format!("{comment}{}", old.trailing().as_str().unwrap_or("")));
                }
            }
        }
    }
    for value in new {
        if !holds(old, value) {
            let trailing = old.trailing().as_str().unwrap_or("").to_owned();
            let (comment, end) = trailing.split_at(trailing.rfind('\n').unwrap_or(0));
            let gap = if old.is_empty() && comment.is_empty() {
                ""
            } else if comment.is_empty() || gap != " " {
                &gap
            } else {
                "\n"
            };
            old.push_formatted(value.clone().decorated(format!("{comment}{gap}"), ""));
            old.set_trailing(end);
        }
    }
}

fn spread_over_lines(list: &mut toml_edit::Array) {
    list.iter_mut().for_each(|value| value.decor_mut().set_prefix("\n    "));
    list.set_trailing("\n");
    list.set_trailing_comma(true);
}
