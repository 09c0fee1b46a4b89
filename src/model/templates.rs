//! The template engine. A template's own text is trusted to be syntax, and every value that it
//! prints goes through a filter that keeps it text: `yaml`, `toml`, `json` or `line`.

use std::collections::BTreeMap;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, ErrorKind, UndefinedBehavior, Value};
use serde::Serialize;
use serde_json::Value as Json;

use crate::base::error::{Error, Result};
use crate::base::{embedded, text, toml};
use crate::model::yaml;

pub struct Templates(Environment<'static>);

impl Templates {
    /// `overrides` are a project's own templates, by file name.
    pub fn new(overrides: &BTreeMap<String, String>) -> Self {
        let mut engine = Environment::new();
        let syntax = SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build();
        engine.set_syntax(syntax.expect("the default delimiters are valid"));
        engine.set_undefined_behavior(UndefinedBehavior::Strict);
        engine.set_auto_escape_callback(|_| AutoEscape::None);
        engine.set_fuel(Some(200_000));
        let overrides = overrides.clone();
        engine.set_loader(move |name| {
            let embedded = || embedded::text(&format!("templates/{name}")).map(str::to_owned);
            Ok(overrides.get(name).cloned().or_else(embedded))
        });
        engine.add_filter("yaml", filter(|value| Some(yaml::inline(value))));
        engine.add_filter("toml", filter(|value| Some(toml::value(value)?.to_string())));
        engine.add_filter("json", filter(|value| Some(super::pretty_json::pretty(value))));
        engine.add_filter("line", filter(|value| Some(line(value))));
        Self(engine)
    }

    pub fn render(&self, name: &str, context: &impl Serialize) -> Result<String> {
        let rendered =
            self.0.get_template(name).and_then(|template| template.render(Serde(context)));
        rendered.map_err(|error| {
            Error::new(format!("cannot render the template `{name}`: {error}"))
                .hint("fix or delete the override in `.skillfoundry/templates/` or `.skillfoundry/platforms/`")
        })
    }
}

fn filter(
    write: fn(&Json) -> Option<String>,
) -> impl Fn(Value) -> Result<String, minijinja::Error> {
    move |value| {
        if value.is_undefined() {
            return Err(ErrorKind::UndefinedError.into());
        }
        let written = serde_json::to_value(&value).ok().as_ref().and_then(write);
        written.ok_or_else(|| {
            minijinja::Error::new(ErrorKind::InvalidOperation, "this format cannot hold the value")
        })
    }
}

/// Bare text on one line, with a list's elements split by commas.
fn line(value: &Json) -> String {
    match value {
        Json::String(text) => text::one_line(text),
        Json::Array(values) => values.iter().map(line).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}
