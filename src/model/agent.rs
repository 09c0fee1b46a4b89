//! An agent's contract: ours, or an agent file written for a host.

use serde_json::{Map, Value};

use super::document::{Document, Parsed};
use super::frontmatter::without_leading_blank_lines;
use super::name::Name;
use super::tools;
use crate::base::diagnostic::Diagnostic;

/// The keys of the contract itself. Any other belongs to the host that the file was written for.
pub const KEYS: [&str; 7] =
    ["name", "description", "tools", "model", "skills", "output", "platforms"];
pub const MODEL_TIERS: [&str; 4] = ["inherit", "fast", "balanced", "strong"];

#[derive(Debug, Clone)]
pub struct Agent<'a> {
    pub document: Document<'a>,
    pub name: Name,
    pub description: String,
    /// As written. `None` grants every tool, and an empty list none.
    pub tools: Option<Vec<String>>,
    pub model: Option<String>,
    pub skills: Vec<String>,
    /// The shape of the result: a sentence, or a map from each field to its shape.
    pub output: Option<Value>,
    /// Keys for one host only, by platform id.
    pub platforms: Map<String, Value>,
}

impl<'a> Agent<'a> {
    /// `file_name` names an agent that declares no usable name.
    pub fn parse(text: &'a str, file_name: &str) -> Parsed<Self> {
        let mut document = Document::parse(text)?;
        let description = document.description()?.to_owned();
        let stem = file_name.trim_end_matches(".md").trim_end_matches(".agent");
        let name = Name::settle(&mut document, stem)?;
        let field = |key: &str| document.fields.get(key).filter(|value| !value.is_null());
        let platforms = match field("platforms") {
            None => Map::new(),
            Some(Value::Object(map)) if map.values().all(Value::is_object) => map.clone(),
            Some(_) => {
                let expected = "a map from a platform to its keys";
                return Err(wrong_type(&document, "platforms", expected).into());
            }
        };
        // Copilot takes a list of models, the preferred one first.
        let model =
            field("model").map(|value| value.get(0).unwrap_or(value)).and_then(Value::as_str);
        Ok(Self {
            name,
            description,
            tools: list(&document, "tools")?,
            model: model.map(str::to_owned),
            skills: list(&document, "skills")?.unwrap_or_default(),
            output: field("output").cloned(),
            platforms,
            document,
        })
    }

    /// The prompt, without the blank lines that follow the frontmatter.
    pub fn body(&self) -> &'a str {
        without_leading_blank_lines(self.document.body())
    }

    /// The keys that are not the contract's own.
    pub fn host_keys(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.document.fields.iter().filter(|(key, _)| !KEYS.contains(&key.as_str()))
    }
}

/// A list of names, in any of the forms that hosts accept.
pub fn list(document: &Document, key: &str) -> Parsed<Option<Vec<String>>> {
    match document.fields.get(key) {
        None | Some(Value::Null) => Ok(None),
        Some(value) => match tools::names_in(value) {
            Some(names) => Ok(Some(names)),
            None => Err(wrong_type(document, key, "a list of names").into()),
        },
    }
}

fn wrong_type(document: &Document, key: &str, expected: &str) -> Diagnostic {
    let message = format!("`{key}` must be {expected}");
    Diagnostic::error("wrong-type", message).at(document.text, document.span_of(key))
}
