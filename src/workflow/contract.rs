//! Checking an agent's result against the `output` that its contract declares.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use serde::Serialize;
use serde_json::Value;

use super::gate::Verdict;
use super::store;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::model::agent::Agent;

const MAX_PROBLEMS: usize = 50;

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Conformance {
    pub agent: String,
    /// `warn` if the contract declares no shape to check.
    pub verdict: Verdict,
    pub message: String,
    /// Each starts with the place, such as `$.findings[0].line`.
    pub problems: Vec<String>,
}

/// `reply` is bare JSON, or Markdown whose last `json` code block holds it.
pub(crate) fn check(name: &str, contract: &str, reply: &str) -> Result<Conformance> {
    let agent = Agent::parse(contract, name).map_err(|fault| Error::from(fault.in_file(name)))?;
    let mut problems = Vec::new();
    let (verdict, message) = match &agent.output {
        None => (Verdict::Warn, "the contract declares no `output`, so there is nothing to check"),
        Some(Value::String(_)) => {
            (Verdict::Warn, "the contract's `output` is a sentence, so there is nothing to check")
        }
        Some(shape) => {
            match result_in(text::without_bom(reply)) {
                Ok(result) => compare(shape, &result, "$", &mut problems),
                Err(problem) => problems.push(problem),
            }
            match problems[..] {
                [] => (Verdict::Pass, "the result has the shape that the contract declares"),
                _ => (
                    Verdict::Block,
                    "the result does not have the shape that the contract declares",
                ),
            }
        }
    };
    problems.truncate(MAX_PROBLEMS);
    Ok(Conformance { agent: name.to_owned(), verdict, message: message.to_owned(), problems })
}

/// The JSON in a reply, or why there is none.
pub(crate) fn result_in(reply: &str) -> Result<Value, String> {
    let bare = serde_json::from_str(reply);
    let mut last = None::<String>;
    let mut is_inside = false;
    for event in Parser::new(if bare.is_ok() { "" } else { reply }) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                is_inside = info
                    .split_whitespace()
                    .next()
                    .is_some_and(|it| it.eq_ignore_ascii_case("json"));
                if is_inside {
                    last = Some(String::new());
                }
            }
            Event::Text(part) if is_inside => last.get_or_insert_default().push_str(&part),
            Event::End(TagEnd::CodeBlock) => is_inside = false,
            _ => {}
        }
    }
    match last {
        Some(block) => serde_json::from_str(&block)
            .map_err(|error| format!("$: the last `json` code block is not valid: {error}")),
        None if reply.trim_start().starts_with(['{', '[']) => {
            bare.map_err(|error| format!("$: the JSON is not valid: {error}"))
        }
        None => {
            bare.map_err(|_| "$: the reply is not JSON, and has no `json` code block".to_owned())
        }
    }
}

fn compare(shape: &Value, value: &Value, place: &str, problems: &mut Vec<String>) {
    let expected = match (shape, value) {
        _ if problems.len() >= MAX_PROBLEMS => return,
        (Value::Object(fields), Value::Object(given)) => {
            for (key, shape) in fields {
                let (name, is_optional) =
                    key.strip_suffix('?').map_or((&**key, false), |name| (name, true));
                match given.get(name) {
                    None if is_optional && given.contains_key(key) => {
                        problems.push(format!("{place}.{key}: write the key without its `?`"));
                    }
                    None | Some(Value::Null) if is_optional => {}
                    None => problems.push(format!("{place}.{name}: missing")),
                    Some(value) => compare(shape, value, &format!("{place}.{name}"), problems),
                }
            }
            return;
        }
        (Value::Array(shapes), Value::Array(elements)) => {
            for (element, nth) in elements.iter().zip(0_usize..) {
                // With several shapes, an element may have any of them.
                let misfits = shapes.iter().map(|shape| {
                    let mut found = Vec::new();
                    compare(shape, element, &format!("{place}[{nth}]"), &mut found);
                    found
                });
                problems.extend(misfits.min_by_key(Vec::len).unwrap_or_default());
                if problems.len() >= MAX_PROBLEMS {
                    break;
                }
            }
            return;
        }
        (Value::Object(_), _) => Some("an object".to_owned()),
        (Value::Array(_), _) => Some("a list".to_owned()),
        (Value::String(description), _) => misfit(description.trim(), value),
        (Value::Number(_), _) => misfit("number", value),
        (Value::Bool(_), _) => misfit("boolean", value),
        (Value::Null, _) => None,
    };
    let found = store::shortened(&crate::scan::secrets::redact(&value.to_string()), 60);
    problems
        .extend(expected.map(|expected| format!("{place}: expected {expected}, found `{found}`")));
}

/// What the value should have been, if it does not fit.
fn misfit(description: &str, value: &Value) -> Option<String> {
    let has_type = |name: &str| match name {
        "string" => Some(value.is_string()),
        "number" => Some(value.is_number()),
        "integer" => Some(value.as_f64().is_some_and(|number| number.fract() == 0.0)),
        "boolean" => Some(value.is_boolean()),
        _ => None,
    };
    let words: Vec<&str> = description.split('|').map(str::trim).collect();
    if words.len() > 1 && words.iter().all(|word| !word.is_empty() && word.split(' ').count() <= 3)
    {
        let spelled = value.as_str().map_or_else(|| value.to_string(), String::from);
        let fits = words.iter().any(|word| has_type(word).unwrap_or(*word == spelled));
        return (!fits).then(|| format!("one of {}", text::short_list(&words, 12)));
    }
    match has_type(description) {
        Some(fits) => (!fits).then(|| {
            format!("{} {description}", if description == "integer" { "an" } else { "a" })
        }),
        None => (!value.is_string()).then(|| "a string".to_owned()),
    }
}
