//! The page templates. Every value is escaped, and its invisible characters are spelled out.

pub(super) mod diff;
mod markdown;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, Value};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::site::shell_word;
use crate::base::text;

macro_rules! templates {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../templates/", $name)))),*] };
}

const TEMPLATES: [(&str, &str); 15] = templates![
    "conflict.html",
    "error.html",
    "health.html",
    "item.html",
    "layout.html",
    "library.html",
    "map.html",
    "parts.html",
    "project.html",
    "projects.html",
    "review.html",
    "run.html",
    "runs.html",
    "story.html",
    "update.html"
];

pub(super) struct Templates(Environment<'static>);

impl Templates {
    pub(super) fn new() -> Self {
        let mut engine = Environment::new();
        let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build();
        engine.set_syntax(syntax.expect("the default delimiters are valid"));
        engine.set_undefined_behavior(UndefinedBehavior::SemiStrict);
        engine.set_auto_escape_callback(|_| AutoEscape::Html);
        engine.set_formatter(|out, state, value| {
            let shown = match value.as_str() {
                Some(plain) if !value.is_safe() => Value::from(text::printable(plain).as_ref()),
                None if value.is_none() => Value::from(""),
                _ => value.clone(),
            };
            minijinja::escape_formatter(out, state, &shown)
        });
        engine.set_loader(|name| {
            let found = TEMPLATES.iter().find(|(known, _)| *known == name);
            Ok(found.map(|(_, source)| (*source).to_owned()))
        });
        engine.add_filter("markdown", |it: &str| Value::from_safe_string(markdown::render(it)));
        engine.add_filter("url", url);
        engine.add_filter("shell", shell_word);
        engine.add_filter("version", |it: &str| text::short_commit(it).to_owned());
        engine.add_filter("count", text::count);
        engine.add_filter("thousands", text::thousands);
        engine.add_filter("local_time", local_time);
        Self(engine)
    }

    pub(super) fn render(
        &self,
        name: &str,
        context: &serde_json::Value,
    ) -> Result<String, minijinja::Error> {
        self.0.get_template(name)?.render(Serde(context))
    }
}

/// A value for an address's query.
pub(super) fn url(value: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b':');
    utf8_percent_encode(value, RESERVED).to_string()
}

fn local_time(time: &str, format: Option<&str>) -> String {
    let local = time.parse::<Timestamp>().unwrap_or_default().to_zoned(TimeZone::system());
    local.strftime(format.unwrap_or("%Y-%m-%d %H:%M")).to_string()
}
