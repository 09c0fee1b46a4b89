//! Settings in JSON, with comments and trailing commas.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstRootNode};
use serde_json::Value;

use super::{IN_LIST, Syntax};
use crate::base::error::{Error, Result};

/// Holds the file's name.
pub(crate) struct Json<'a>(pub &'a str);

impl Json<'_> {
    fn parse(&self, text: &str) -> Result<CstRootNode> {
        // The library's defaults accept what no host does.
        let options = ParseOptions {
            allow_comments: true,
            allow_trailing_commas: true,
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            ..ParseOptions::default()
        };
        CstRootNode::parse(text, &options).map_err(|error| {
            let place = format!("{}:{}:{}", self.0, error.line_display(), error.column_display());
            Error::new(format!("{place}: {}", error.kind())).hint("correct its JSON")
        })
    }

    fn wrong_type(&self, what: &str, expected: &str) -> Error {
        Error::new(format!("{}: {what} must be {expected}", self.0)).hint("correct it")
    }
}

impl Syntax for Json<'_> {
    fn read(&self, text: &str) -> Result<Value> {
        Ok(self.parse(text)?.to_serde_value().unwrap_or_else(|| serde_json::json!({})))
    }

    fn insert(&self, text: &str, path: &[&str], value: &Value) -> Result<String> {
        let root = self.parse(text)?;
        let (above, key) = match path {
            [above @ .., list, IN_LIST] => (above, list),
            [above @ .., key] => (above, key),
            [] => return Ok(text.to_owned()),
        };
        let mut object =
            root.object_value_or_create().ok_or_else(|| self.wrong_type("it", "an object"))?;
        for name in above {
            let inner = object.object_value_or_create(name);
            object = inner.ok_or_else(|| self.wrong_type(&format!("`{name}`"), "an object"))?;
        }
        if path.ends_with(&[IN_LIST]) {
            let list = object.array_value_or_create(key);
            list.ok_or_else(|| self.wrong_type(&format!("`{key}`"), "a list"))?
                .append(input(value));
        } else {
            object.append(key, input(value));
        }
        Ok(root.to_string())
    }

    fn remove(&self, text: &str, path: &[&str]) -> Result<String> {
        let root = self.parse(text)?;
        // An element, or a key with its value.
        let child = |node: CstNode, step: &&str| {
            let node = node.as_object_prop().map_or(Some(node), |key| key.value())?;
            match node.as_array() {
                Some(list) => list.elements().into_iter().nth(step.parse().ok()?),
                None => Some(node.as_object()?.get(step)?.into()),
            }
        };
        if let Some(node) = root.value().and_then(|top| path.iter().try_fold(top, child)) {
            node.remove();
        }
        Ok(root.to_string())
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(elements) => CstInputValue::Array(elements.iter().map(input).collect()),
        Value::Object(keys) => CstInputValue::Object(
            keys.iter().map(|(key, value)| (key.clone(), input(value))).collect(),
        ),
    }
}
