//! A rule: text that a host gives its model unasked, always or for some files.
//!
//! One parser reads Claude's `paths`, Cursor's `globs` and `alwaysApply`, and Copilot's `applyTo`.

use std::ops::Range;

use serde_json::{Map, Value};

use super::document::{self, Parsed};
use super::frontmatter::{self, Absent, without_leading_blank_lines};
use super::yaml;
use crate::base::diagnostic::Diagnostic;
use crate::base::text;

const GLOB_KEYS: [&str; 3] = ["paths", "globs", "applyTo"];
const OTHER_KEYS: [&str; 3] = ["name", "description", "alwaysApply"];

#[derive(Debug, Clone)]
pub struct Rule<'a> {
    pub description: Option<String>,
    pub activation: Activation,
    /// The globs as they were written.
    pub written_globs: Vec<String>,
    /// Where the key that holds them is.
    pub globs_span: Range<usize>,
    /// Whether the frontmatter is valid YAML. Cursor's often is not, and is read line by line.
    pub is_yaml: bool,
    pub unknown_keys: Vec<String>,
    pub body: &'a str,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Activation {
    Always,
    /// For files that match one of these globs, which are in the form that every host reads alike.
    Paths(Vec<String>),
    /// When the model or the user asks for it, as with Cursor's `alwaysApply: false`.
    OnRequest,
}

impl<'a> Rule<'a> {
    pub fn parse(text: &'a str) -> Parsed<Self> {
        let (header, body) = match frontmatter::locate(text) {
            Ok(layout) => (layout.header(), &text[layout.close.end..]),
            Err(Absent::NoFence) if text::without_bom(text).starts_with("---\r") => {
                return Err(document::no_frontmatter(text, Absent::NoFence).into());
            }
            Err(Absent::NoFence) => (0..0, text::without_bom(text)),
            Err(Absent::Unclosed(open)) => {
                let error =
                    Diagnostic::error("missing-frontmatter", "the frontmatter is not closed");
                return Err(error.at(text, open).hint("end it with a line of `---`").into());
            }
        };
        let body = without_leading_blank_lines(body);
        if body.trim().is_empty() {
            let error = Diagnostic::error("empty-body", "the rule has no text");
            return Err(error.hint("write it below the frontmatter").into());
        }
        document::check_colons(text, header.clone())?;
        let entries = frontmatter::entries(text, header.clone());
        let parsed = yaml::parse_map(&text[header]).ok();
        let is_yaml = parsed.is_some();
        let fields = parsed.unwrap_or_else(|| read_by_lines(text, &entries));
        let globs_key = GLOB_KEYS.into_iter().find(|key| fields.get(*key).is_some_and(is_filled));
        let globs_entry = entries.iter().find(|entry| Some(entry.key) == globs_key);
        let globs_span = globs_entry.map_or(0..0, |entry| entry.value.clone());
        let at_globs = |error: Diagnostic| Box::new(error.at(text, globs_span.clone()));
        let written_globs = match globs_key {
            Some(key) => globs_in(key, &fields[key]).map_err(at_globs)?,
            None => Vec::new(),
        };
        let is_known = |key: &str| GLOB_KEYS.contains(&key) || OTHER_KEYS.contains(&key);
        let description = fields.get("description").and_then(Value::as_str).map(text::one_line);
        Ok(Self {
            description: description.filter(|description| !description.is_empty()),
            activation: activation(&fields, &written_globs).map_err(at_globs)?,
            written_globs,
            globs_span,
            is_yaml,
            unknown_keys: fields.keys().filter(|key| !is_known(key)).cloned().collect(),
            body,
        })
    }

    /// A rule of this text, which has no frontmatter.
    pub fn always(body: &'a str) -> Self {
        Self {
            description: None,
            activation: Activation::Always,
            written_globs: Vec::new(),
            globs_span: 0..0,
            is_yaml: true,
            unknown_keys: Vec::new(),
            body,
        }
    }

    pub fn globs(&self) -> &[String] {
        if let Activation::Paths(globs) = &self.activation { globs } else { &[] }
    }

    /// The globs that start with `!`, without it. No host obeys them.
    pub fn exclusions(&self) -> Vec<&str> {
        self.written_globs.iter().filter_map(|glob| glob.strip_prefix('!')).collect()
    }
}

fn is_filled(value: &Value) -> bool {
    !value.is_null() && value != "" && value.as_array().is_none_or(|list| !list.is_empty())
}

/// Takes each value as it stands, or as a list if its lines start with `- `.
fn read_by_lines(text: &str, entries: &[frontmatter::Entry]) -> Map<String, Value> {
    let read = |entry: &frontmatter::Entry| {
        let value = text[entry.value.clone()].trim();
        if let Ok(mut parsed) = yaml::parse_map(&text[entry.lines.clone()])
            && let Some(parsed) = parsed.remove(entry.key)
        {
            return parsed;
        }
        if value.starts_with("- ") {
            let elements = value.lines().filter_map(|line| line.trim().strip_prefix("- "));
            return elements.collect();
        }
        let list = value.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        if GLOB_KEYS.contains(&entry.key) { list.unwrap_or(value) } else { value }.into()
    };
    entries.iter().map(|entry| (entry.key.to_owned(), read(entry))).collect()
}

/// A list, or a text split at the commas outside braces.
#[expect(clippy::result_large_err, reason = "it runs once for each rule")]
fn globs_in(key: &str, value: &Value) -> Result<Vec<String>, Diagnostic> {
    let mut globs = Vec::new();
    for element in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
        let element = element.as_str().ok_or_else(|| {
            Diagnostic::error("wrong-type", format!("`{key}` must be a glob or a list of globs"))
                .hint("put each glob between double quotation marks")
        })?;
        let mut depth = 0_usize;
        let parts = element.split(|c: char| {
            match c {
                '{' => depth += 1,
                '}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            c == '\n' || (c == ',' && depth == 0)
        });
        let parts = parts.map(|part| part.trim().trim_matches(['"', '\'']));
        globs.extend(parts.filter(|part| !part.is_empty()).map(text::one_line));
    }
    Ok(globs)
}

#[expect(clippy::result_large_err, reason = "it runs once for each rule")]
fn activation(fields: &Map<String, Value>, written: &[String]) -> Result<Activation, Diagnostic> {
    let always = fields.get("alwaysApply").map(|value| value == true || value == "true");
    let mut globs: Vec<String> = Vec::new();
    for glob in written.iter().filter(|glob| !glob.starts_with('!')).flat_map(|it| portable(it)) {
        if !globs.contains(&glob) {
            globs.push(glob);
        }
    }
    if always == Some(true) || globs.iter().any(|glob| glob == "**" || glob == "**/*") {
        Ok(Activation::Always)
    } else if !globs.is_empty() {
        Ok(Activation::Paths(globs))
    } else if !written.is_empty() {
        Err(Diagnostic::error("unportable-glob", "every glob starts with `!`, so no file matches")
            .hint("name the files that the rule is for"))
    } else if always == Some(false) {
        Ok(Activation::OnRequest)
    } else {
        Ok(Activation::Always)
    }
}

/// The globs that mean the same in every host: from the root or from `**/`, and never a bare folder.
pub fn portable(written: &str) -> Vec<String> {
    let glob = written.trim_start_matches("./").trim_start_matches('/');
    let last = glob.rsplit('/').next().unwrap_or(glob);
    if glob.is_empty() || glob == "." || glob == "**" {
        vec!["**".to_owned()]
    } else if last.is_empty() {
        vec![format!("{glob}**")]
    } else if !written.contains('/') && glob.contains(['*', '.']) {
        vec![format!("**/{glob}")]
    } else if last.contains(['*', '?', '{', '[', '.']) {
        vec![glob.to_owned()]
    } else {
        // It may be a folder, or a file such as `Makefile`.
        vec![glob.to_owned(), format!("{glob}/**")]
    }
}

/// The spans of each `@word` outside code, which Gemini CLI takes for a file to import.
pub fn bare_mentions(body: &str) -> Vec<Range<usize>> {
    use pulldown_cmark::{Event, Parser, Tag};
    if !body.contains('@') {
        return Vec::new();
    }
    let code: Vec<Range<usize>> = Parser::new(body)
        .into_offset_iter()
        .filter(|(event, _)| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_))))
        .map(|(_, span)| span)
        .collect();
    let mut mentions = Vec::new();
    for (at, _) in body.match_indices('@') {
        let word = body[at + 1..].split(char::is_whitespace).next().unwrap_or("");
        let starts_word = body[..at].chars().next_back().is_none_or(char::is_whitespace);
        let looks_like_path =
            word.starts_with(|c: char| c.is_ascii_alphabetic() || "./".contains(c));
        if starts_word && looks_like_path && !code.iter().any(|span| span.contains(&at)) {
            mentions.push(at..at + 1 + word.trim_end_matches([',', '.', ';', ':', ')']).len());
        }
    }
    mentions
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(header: &str) -> Activation {
        Rule::parse(&format!("---\n{header}\n---\nText.\n")).unwrap().activation
    }

    #[test]
    fn every_dialect_gives_the_same_scope() {
        let expected = Activation::Paths(vec!["**/*.{ts,tsx}".into(), "src/api/**".into()]);
        for header in [
            "paths:\n  - \"**/*.{ts,tsx}\"\n  - src/api/**",
            "paths:\n  - *.{ts,tsx}\n  - ./src/api/",
            "paths: [*.{ts,tsx}, \"src/api/**\", \"!src/api/old/**\"]",
            "description: Use when: it fits\nglobs: *.{ts,tsx},src/api/**\nalwaysApply: false",
            "applyTo: '**/*.{ts,tsx}, /src/api/**'",
        ] {
            assert_eq!(parse(header), expected, "{header}");
            assert_eq!(parse(&header.replace('\n', "\r\n")), expected, "{header}");
        }
    }

    #[test]
    fn a_rule_without_globs_is_always_on_unless_it_says_otherwise() {
        for header in ["", "description: x", "applyTo: \"**\"", "globs: a/*\nalwaysApply: true"] {
            assert_eq!(parse(header), Activation::Always, "{header}");
        }
        assert_eq!(Rule::parse("\u{feff}Text.\n").unwrap().body, "Text.\n");
        assert_eq!(parse("description: x\nglobs:\nalwaysApply: false"), Activation::OnRequest);
    }

    #[test]
    fn a_scope_that_cannot_be_read_is_never_taken_for_always_on() {
        for (text, cause) in [
            ("---\rpaths: a/*\r---\rText.\r", "carriage return"),
            ("---\npaths:\u{a0}a/*\n---\nText.\n", "this key ends in"),
        ] {
            assert!(Rule::parse(text).unwrap_err().message.contains(cause), "{text:?}");
        }
    }

    #[test]
    fn only_a_mention_outside_code_is_found() {
        let body = "Ask @team, not a@b.example.\n\nUse `@types/node`.\n\n```\n@decorator\n```\n";
        let found: Vec<&str> = bare_mentions(body).into_iter().map(|span| &body[span]).collect();
        assert_eq!(found, ["@team"]);
    }
}
