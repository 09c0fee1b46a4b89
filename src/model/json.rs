//! Reading the JSON files that hold servers and hooks. Comments and trailing commas are allowed.

use std::ops::Range;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use serde_json::{Map, Value};

use super::document::Parsed;
use crate::base::diagnostic::Diagnostic;
use crate::base::text;

pub fn parse_object(text: &str) -> Parsed<Map<String, Value>> {
    let plain = text::without_bom(text);
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    let root = CstRootNode::parse(plain, &options).map_err(|error| {
        let start = text.len() - plain.len() + error.range().start;
        Diagnostic::error("invalid-json", error.kind().to_string()).at(text, start..start)
    })?;
    match root.to_serde_value() {
        Some(Value::Object(fields)) => Ok(fields),
        _ => Err(Diagnostic::error("wrong-type", "the file must hold a JSON object").into()),
    }
}

/// Replaces each string within a value, at any depth. Keys stay as they are.
pub fn map_strings(value: &mut Value, change: &impl Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = change(text),
        Value::Array(elements) => elements.iter_mut().for_each(|it| map_strings(it, change)),
        Value::Object(fields) => fields.values_mut().for_each(|it| map_strings(it, change)),
        _ => {}
    }
}

/// Where a key or a string first stands in the text, for a diagnostic.
pub fn span_of(text: &str, word: &str) -> Range<usize> {
    let quoted = Value::from(word).to_string();
    text.find(&quoted).map_or(0..0, |start| start..start + quoted.len())
}
