//! The only module that knows which YAML library we use.

use std::fmt::Write;

use serde_json::{Map, Value};

#[derive(Debug)]
pub struct Fault {
    pub offset: usize,
    pub message: String,
}

/// Reads strictly valid YAML whose top level is a map, under a budget that stops alias bombs.
pub fn parse_map(text: &str) -> Result<Map<String, Value>, Fault> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        with_snippet: false,
        non_finite_float_policy: serde_saphyr::NonFiniteFloatPolicy::AsString,
        budget: serde_saphyr::budget! {
            max_events: 10_000,
            max_total_scalar_bytes: 1 << 20,
            max_depth: 16,
        },
    };
    match serde_saphyr::from_str_with_options(text, options) {
        Ok(Value::Object(map)) => Ok(map),
        Ok(Value::Null) => Ok(Map::new()),
        Ok(_) => Err(Fault { offset: 0, message: "it must be `key: value` lines".to_owned() }),
        Err(error) => {
            let offset = error.location().and_then(|place| place.span().byte_offset());
            let offset = offset.and_then(|offset| usize::try_from(offset).ok()).unwrap_or(0);
            Err(Fault { offset, message: reword(&error) })
        }
    }
}

/// The library's messages name its own options, and count lines from the fence.
fn reword(error: &serde_saphyr::Error) -> String {
    if error.budget_breach().is_some() {
        return "it nests too deeply or expands to too much".to_owned();
    }
    let message = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
    let end = [" at line ", ", set ", "\n"].iter().filter_map(|tail| message.find(tail)).min();
    message[..end.unwrap_or(message.len())].to_owned()
}

/// A value on one line, which YAML 1.1 and 1.2 both read back unchanged.
pub fn inline(value: &Value) -> String {
    match value {
        Value::String(text) => scalar(text),
        Value::Array(values) => {
            format!("[{}]", values.iter().map(in_flow).collect::<Vec<_>>().join(", "))
        }
        Value::Object(map) if !map.is_empty() => {
            let pair =
                |(key, value): (&String, &Value)| format!("{}: {}", quoted(key), in_flow(value));
            format!("{{ {} }}", map.iter().map(pair).collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}

fn in_flow(value: &Value) -> String {
    match value {
        Value::String(text) if text.contains([',', '[', ']', '{', '}', ':', '?']) => quoted(text),
        other => inline(other),
    }
}

/// Unquoted where that is safe, since hosts that read line by line keep the quotation marks.
pub fn scalar(text: &str) -> String {
    let is_sentence = text.starts_with(char::is_alphabetic)
        && text.contains(' ')
        && !text.ends_with([' ', ':'])
        && !text.contains(": ")
        && !text.contains(" #");
    // A single word may be a boolean, a date or a number, which the library knows best.
    let is_plain_word = || serde_saphyr::to_string(&text).is_ok_and(|yaml| yaml.trim_end() == text);
    if !text.contains(needs_escape) && !text.contains("---") && (is_sentence || is_plain_word()) {
        text.to_owned()
    } else {
        quoted(text)
    }
}

pub fn quoted(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len() + 2);
    quoted.push('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted.push_str("\\n"),
            // Some hosts end the frontmatter at any three dashes, even between quotation marks.
            '-' if quoted.ends_with("--") => quoted.push_str("\\u002d"),
            c if needs_escape(c) => {
                let _ = write!(quoted, "\\u{:04x}", u32::from(c));
            }
            c => quoted.push(c),
        }
    }
    quoted + "\""
}

pub fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}
