//! Entries in a host's JSON or TOML settings. All else in the file stays, comments included.
//!
//! An entry is named by a JSON pointer. If that ends in `/-`, the entry's value is an array of the
//! item's own elements of the list.

mod editor;
mod json;
mod one_line;
mod rewritten;
mod syntax;
mod toml;

use std::collections::BTreeSet;

use serde_json::Value;

use crate::base::content::Blob;
use crate::base::error::{Error, Result};
pub(crate) use editor::Editor;
pub(crate) use rewritten::find_rewritten;

/// An entry's value as the text that is locked, compared and shown.
pub(crate) fn to_blob(value: &Value) -> Blob {
    Blob::new(format!("{value:#}\n"))
}

pub(crate) fn from_blob(blob: &Blob) -> Option<Value> {
    serde_json::from_slice(blob.bytes()?).ok()
}

pub(crate) fn is_list(pointer: &str) -> bool {
    editor::list_of(pointer).is_some()
}

/// The outermost table or list that adding an entry at `pointer` to a parsed file would create.
pub(crate) fn first_absent<'a>(file: &Value, pointer: &'a str) -> Option<&'a str> {
    editor::containers(pointer).find(|above| file.pointer(above).is_none())
}

/// The entry's value in a parsed file. `known` are values that it has had or is to have, by which
/// its elements of a list are told from the user's.
pub(crate) fn find(file: &Value, pointer: &str, known: &[Value]) -> Result<Option<Value>> {
    let list = editor::list_of(pointer);
    for above in [""].into_iter().chain(editor::containers(pointer)) {
        let is_list = Some(above) == list;
        let fits = if is_list { Value::is_array } else { Value::is_object };
        if !file.pointer(above).is_none_or(fits) {
            let what =
                above.rsplit_once('/').map_or("it".to_owned(), |(_, key)| format!("`{key}`"));
            let expected = if is_list { "a list" } else { "an object" };
            return Err(Error::new(format!("{what} must be {expected}")).hint("correct it"));
        }
    }
    let Some(list) = list else { return Ok(file.pointer(pointer).cloned()) };
    let elements = file.pointer(list).map_or(&[][..], editor::elements);
    let index_of = |ours: &Value| {
        let equal = elements.iter().position(|element| element == ours);
        equal.or_else(|| elements.iter().position(|element| runs_same_command(element, ours)))
    };
    let indexes: BTreeSet<usize> =
        known.iter().flat_map(editor::elements).filter_map(index_of).collect();
    if indexes.is_empty() {
        return Ok(None);
    }
    Ok(Some(indexes.into_iter().map(|index| elements[index].clone()).collect()))
}

/// An edited element still runs our command, perhaps with further arguments.
fn runs_same_command(element: &Value, ours: &Value) -> bool {
    let found = commands(element);
    commands(ours).into_iter().any(|ours| {
        let mut rests = found.iter().filter_map(|found| found.strip_prefix(ours));
        rests.any(|rest| rest.is_empty() || rest.starts_with(' '))
    })
}

fn commands(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(elements) => elements.iter().flat_map(commands).collect(),
        Value::Object(keys) => {
            let own = ["command", "bash"].iter().filter_map(|key| keys.get(*key)?.as_str());
            own.chain(keys.values().flat_map(commands)).collect()
        }
        _ => Vec::new(),
    }
}

/// Merges two changes to a value key by key. `None` if both changed one thing in different ways.
pub(crate) fn merge(base: &Value, ours: &Value, theirs: &Value) -> Option<Value> {
    if ours == base || ours == theirs {
        return Some(theirs.clone());
    }
    if theirs == base {
        return Some(ours.clone());
    }
    match (base, ours, theirs) {
        (Value::Object(base), Value::Object(ours), Value::Object(theirs)) => {
            let mut merged = serde_json::Map::new();
            for key in ours.keys().chain(theirs.keys()) {
                // `null` stands for an absent key, as in a JSON merge patch.
                let [base, ours, theirs] =
                    [base, ours, theirs].map(|keys| keys.get(key).unwrap_or(&Value::Null));
                let value = merge(base, ours, theirs)?;
                if !value.is_null() {
                    merged.insert(key.clone(), value);
                }
            }
            Some(merged.into())
        }
        (Value::Array(base), Value::Array(ours), Value::Array(theirs))
            if [base, ours, theirs]
                .iter()
                .all(|it| it.len() == base.len() && it.iter().all(Value::is_object)) =>
        {
            let sides = base.iter().zip(ours).zip(theirs);
            sides.map(|((base, ours), theirs)| merge(base, ours, theirs)).collect()
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_element_is_found_by_its_value_and_then_by_its_command() {
        let known = [json!([{ "command": "check" }])];
        let found = |list: Value| find(&json!({ "hooks": list }), "/hooks/-", &known).unwrap();
        let edited = json!({ "command": "check --all", "timeout": 9 });
        assert_eq!(found(json!([edited, { "command": "check" }])), Some(known[0].clone()));
        assert_eq!(found(json!([{ "command": "mine" }, edited])), Some(json!([edited])));
        assert_eq!(found(json!([{ "command": "checkout" }])), None);
    }

    #[test]
    fn different_keys_merge_and_one_key_clashes() {
        let base = json!({ "command": "a", "args": ["x", "y"] });
        let ours = json!({ "command": "a", "args": ["x", "mine"], "timeout": 9 });
        let merged = merge(&base, &ours, &json!({ "command": "b", "args": ["x", "y"] }));
        assert_eq!(merged, Some(json!({ "command": "b", "args": ["x", "mine"], "timeout": 9 })));
        assert_eq!(merge(&base, &ours, &json!({ "command": "a", "args": ["z", "y"] })), None);
    }

    #[test]
    fn an_entry_is_changed_in_place_and_an_address_is_no_comment() {
        for (file, text) in [
            ("a.json", "{\n  \"s\": {\n    // Mine.\n    \"url\": \"http://a#b\"\n  }\n}\n"),
            ("a.toml", "[s]\n# Mine.\nurl = \"http://a#b\"\n"),
        ] {
            let [old, new] = ["http://a#b", "http://c#d"].map(|url| json!({ "url": url }));
            let mut editor = Editor::new(file, text);
            editor.replace("/s", Some(&old), &new).unwrap();
            assert_eq!(editor.text(), text.replace("a#b", "c#d"));
            assert!(!editor.remove("/s", &new).unwrap(), "the comment would go with it");
            editor.replace("/t", None, &new).unwrap();
            assert!(editor.remove("/t", &new).unwrap());
            assert_eq!(editor.text(), text.replace("a#b", "c#d"));
        }
    }
}
