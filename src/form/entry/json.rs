//! Settings in JSON, with comments and trailing commas.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstRootNode};
use serde_json::Value;

use super::one_line;
use super::syntax::{IN_LIST, Syntax};
use crate::base::error::{Error, Result};

/// Holds the file's name.
pub(super) struct Json<'a>(pub &'a str);

impl Json<'_> {
    fn tree(&self, text: &str) -> Result<CstRootNode> {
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

    /// Of two keys with one name, a host reads the last, and an edit would go to the first.
    fn refuse_repeated_keys(&self, root: &CstRootNode, path: &[String]) -> Result<()> {
        for (depth, key) in path.iter().enumerate() {
            let parent = locate(root, &path[..depth]).and_then(value_of);
            let Some(object) = parent.and_then(|node| node.as_object()) else { continue };
            let names =
                object.properties().into_iter().filter_map(|it| it.name()?.decoded_value().ok());
            if names.filter(|name| name == key).count() > 1 {
                return Err(Error::new(format!("{}: the key `{key}` is there twice", self.0))
                    .hint("join the two into one"));
            }
        }
        Ok(())
    }
}

impl Syntax for Json<'_> {
    fn parse(&self, text: &str) -> Result<Value> {
        Ok(self.tree(text)?.to_serde_value().unwrap_or_else(|| serde_json::json!({})))
    }

    fn set(&self, text: &str, path: &[String], value: &Value) -> Result<String> {
        let root = self.tree(text)?;
        self.refuse_repeated_keys(&root, path)?;
        if let Some(edited) = one_line::add(text, path, value) {
            return Ok(edited);
        }
        set(&root, path, value).ok_or_else(|| {
            Error::new(format!("{}: there is no room for `{}`", self.0, path.join(".")))
        })?;
        Ok(root.to_string())
    }

    fn remove(&self, text: &str, path: &[String]) -> Result<String> {
        let root = self.tree(text)?;
        self.refuse_repeated_keys(&root, path)?;
        if let Some(edited) = one_line::remove(text, path) {
            return Ok(edited);
        }
        if let Some(node) = locate(&root, path) {
            node.remove();
        }
        Ok(root.to_string())
    }

    fn count_comments(&self, text: &str) -> usize {
        self.tree(text).map_or(0, |root| root.children().iter().map(comments_in).sum())
    }
}

/// `None` if something on the way has the wrong type.
fn set(root: &CstRootNode, path: &[String], value: &Value) -> Option<()> {
    let (above, key, appends) = match path {
        [above @ .., list, last] if last == IN_LIST => (above, list, true),
        [above @ .., key] => (above, key, false),
        [] => return None,
    };
    let mut object = root.object_value_or_create()?;
    if let Some(node) = locate(root, above) {
        object = value_of(node)?.as_object()?;
    } else {
        for name in above {
            object = object.object_value_or_create(name)?;
        }
    }
    if appends {
        object.array_value_or_create(key)?.append(input(value));
    } else if let Some(property) = object.get(key) {
        property.set_value(input(value));
    } else {
        object.append(key, input(value));
    }
    Some(())
}

/// The list element, or the key with its value, that a path leads to.
fn locate(root: &CstRootNode, path: &[String]) -> Option<CstNode> {
    path.iter().try_fold(root.value()?, |node, step| {
        let node = value_of(node)?;
        match node.as_array() {
            Some(list) => list.elements().into_iter().nth(step.parse().ok()?),
            None => Some(node.as_object()?.get(step)?.into()),
        }
    })
}

fn value_of(node: CstNode) -> Option<CstNode> {
    node.as_object_prop().map_or(Some(node), |property| property.value())
}

fn comments_in(node: &CstNode) -> usize {
    usize::from(node.is_comment()) + node.children().iter().map(comments_in).sum::<usize>()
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
