//! JSON Schemas for editors: the manifest's, and those of both kinds of frontmatter.

use serde_json::{Map, Value, json};

use super::rules::{self, MAX_COMPATIBILITY, MAX_DESCRIPTION, SKILL_KEYS, ValueShape};
use crate::manifest::Manifest;
use crate::model::agent::MODEL_TIERS;
use crate::model::platforms::Platforms;
use crate::model::{name, tools};

const DRAFT: &str = "http://json-schema.org/draft-07/schema#";
/// Editors differ on Unicode classes, so this names what is forbidden.
const SLUG: &str = r"^[^\x00-/:-`{-\x7f]+(-[^\x00-/:-`{-\x7f]+)*$";

pub(crate) fn manifest() -> Value {
    let generator = schemars::generate::SchemaSettings::draft07().into_generator();
    let mut schema = generator.into_root_schema_for::<Manifest>().to_value();
    let rules: Vec<&str> = rules::all().map(|rule| rule.name).collect();
    schema["title"] = crate::manifest::FILE.into();
    schema["definitions"]["LintConfig"]["properties"]["rules"]["propertyNames"] =
        json!({ "enum": rules });
    schema
}

pub(crate) fn skill() -> Value {
    let property = |(key, shape, about): &(&str, ValueShape, &str)| {
        ((*key).to_owned(), described(from_shape(*shape), about))
    };
    let mut properties: Map<String, Value> = SKILL_KEYS.iter().map(property).collect();
    properties["name"]["pattern"] = SLUG.into();
    properties["name"]["maxLength"] = name::MAX_LENGTH.into();
    properties["description"]["minLength"] = 1.into();
    properties["description"]["maxLength"] = MAX_DESCRIPTION.into();
    properties["compatibility"]["maxLength"] = MAX_COMPATIBILITY.into();
    properties["metadata"]["additionalProperties"] = from_shape(ValueShape::Text);
    frontmatter("The frontmatter of a SKILL.md", &properties.into())
}

pub(crate) fn agent(platforms: &Platforms) -> Value {
    let or_any_text =
        |words: &[&str]| json!({ "anyOf": [{ "enum": words }, { "type": "string" }] });
    let words = tools::WORDS.map(|(word, _)| word);
    let ids: Vec<&str> = platforms.all().iter().map(|platform| platform.id.as_str()).collect();
    let by_id: Map<String, Value> =
        ids.iter().map(|id| ((*id).to_owned(), from_shape(ValueShape::Map))).collect();
    let properties = json!({
        "name": described(from_shape(ValueShape::Text), "Lower-case words joined by hyphens."),
        "description": described(json!({ "type": "string", "minLength": 1 }), "What the agent does, and when to hand work to it."),
        "tools": described(
            json!({ "type": ["array", "string"], "items": or_any_text(&words) }),
            "What the agent may do. Without this key, it may do everything.",
        ),
        "model": described(
            json!({ "anyOf": [or_any_text(&MODEL_TIERS), from_shape(ValueShape::Names)] }),
            "A tier, or a host's own name for a model.",
        ),
        "skills": described(from_shape(ValueShape::Names), "Skills that the agent is told to load."),
        "output": described(from_shape(ValueShape::Any), "The shape of the result: a sentence, or a map from each field to its shape."),
        "platforms": described(
            json!({ "type": "object", "properties": by_id, "additionalProperties": from_shape(ValueShape::Map) }),
            "Keys for one host only, by platform.",
        ),
    });
    frontmatter("The frontmatter of an agent's contract", &properties)
}

fn frontmatter(title: &str, properties: &Value) -> Value {
    json!({ "$schema": DRAFT, "title": title, "type": "object", "required": ["name", "description"], "properties": properties })
}

fn described(mut schema: Value, about: &str) -> Value {
    schema["description"] = about.into();
    schema
}

fn from_shape(shape: ValueShape) -> Value {
    match shape {
        ValueShape::Text => json!({ "type": "string" }),
        ValueShape::Boolean => json!({ "type": "boolean" }),
        ValueShape::Names => json!({ "type": ["array", "string"], "items": { "type": "string" } }),
        ValueShape::Map => json!({ "type": "object" }),
        ValueShape::Any => json!({}),
    }
}
