//! The faults that the parser forgives, each with the edit that mends it.

use std::ops::Range;

use serde_json::{Map, Value};

use super::{Document, Edit, Parsed};
use crate::base::diagnostic::Diagnostic;
use crate::base::text::{self, BOM};
use crate::model::frontmatter::{Entry, Layout};
use crate::model::yaml;

/// Keys whose value is text, whatever it looks like.
const PROSE: [&str; 3] = ["name", "description", "argument-hint"];
const AGENT_KEYS: [&str; 8] = [
    "name",
    "tools",
    "disallowedTools",
    "allowed-tools",
    "permissionMode",
    "model",
    "skills",
    "hooks",
];
const SWITCHES: [&str; 2] = ["disable-model-invocation", "user-invocable"];
const CONTROL_CHARACTER: (&str, &str) = ("control-character", "holds a control character");

impl Document<'_> {
    pub(super) fn repair_fences(&mut self) {
        let (text, Layout { open, close }) = (self.text, self.layout.clone());
        let delete = |span: Range<usize>| Edit { span, text: String::new() };
        let start = if text.starts_with(BOM) { BOM.len_utf8() } else { 0 };
        if start > 0 {
            let message = "the file starts with a byte order mark".into();
            self.repair("bom", message, 0..start, vec![delete(0..start)]);
        }
        let lead = start..open.start;
        let newline = text::newline_of(&text[open.clone()]);
        let comment = text[lead.clone()].trim();
        if !comment.is_empty() {
            let gap = if text[close.clone()].ends_with('\n') { "" } else { newline };
            let moved =
                Edit { span: close.end..close.end, text: format!("{gap}{comment}{newline}") };
            let message = "a comment stands before the frontmatter".into();
            let edits = vec![delete(lead.clone()), moved];
            self.repair("comment-before-frontmatter", message, lead, edits);
        } else if !lead.is_empty() {
            let message = "white space stands before the frontmatter".into();
            self.repair("blank-before-frontmatter", message, lead.clone(), vec![delete(lead)]);
        }
        for fence in [open, close] {
            let spaces =
                fence.start + 3..fence.start + text[fence].trim_end_matches(['\r', '\n']).len();
            if !spaces.is_empty() {
                let message = "spaces follow a `---` fence".into();
                self.repair("fence-spaces", message, spaces.clone(), vec![delete(spaces)]);
            }
        }
    }

    /// Agents are often described with `<example>` blocks that are not indented. Their lines look
    /// like keys, and are part of the description.
    pub(super) fn join_example_blocks(&mut self) {
        let text = self.text;
        let holds = |entry: &Entry, tag: &str| text[entry.lines.clone()].contains(tag);
        let Some(first) = self.entries.iter().position(|entry| entry.key == "description") else {
            return;
        };
        let Some(last) = self.entries.iter().rposition(|entry| holds(entry, "</example>")) else {
            return;
        };
        // A real key between the blocks may be a restriction, and is never taken for prose.
        let is_prose = |entry: &Entry| !AGENT_KEYS.contains(&entry.key);
        if last > first
            && self.entries[first + 1..=last].iter().all(is_prose)
            && self.entries[first..=first + 1].iter().any(|entry| holds(entry, "<example>"))
        {
            let end = self.entries[last].clone();
            self.entries[first].lines.end = end.lines.end;
            self.entries[first].value.end = end.value.end;
            self.entries.drain(first + 1..=last);
        }
    }

    pub(super) fn read_fields(&mut self) -> Parsed<()> {
        self.fields = match yaml::parse_map(&self.text[self.layout.header()]) {
            Ok(fields) if self.entries.is_empty() || fields.len() <= self.entries.len() => fields,
            _ => self.read_after_quoting()?,
        };
        if self.entries.len() > self.fields.len() {
            self.join_open_entries();
        }
        Ok(())
    }

    /// Between quotation marks, a line that looks like a key is part of the value.
    fn join_open_entries(&mut self) {
        let text = self.text;
        self.entries.dedup_by(|next, open| {
            let is_inside = !self.fields.contains_key(next.key)
                && text[open.value.clone()].starts_with(['"', '\'', '[', '{'])
                && yaml::parse_map(&text[open.lines.clone()]).is_err();
            if is_inside {
                (open.lines.end, open.value.end) = (next.lines.end, next.value.end);
            }
            is_inside
        });
    }

    /// Repairs what is valid YAML, but not what every host reads as it was meant.
    pub(super) fn repair_values(&mut self) {
        for entry in self.entries.clone() {
            let Some(value) = self.fields.get(entry.key).cloned() else { continue };
            let is_switch = SWITCHES.contains(&entry.key);
            match value {
                Value::Null if is_switch || entry.key == "allowed-tools" => self.drop_empty(&entry),
                Value::String(word) if is_switch => self.unquote_switch(&entry, &word),
                Value::Null | Value::String(_) => {}
                _ if PROSE.contains(&entry.key) => {
                    let typed =
                        self.quote(&Entry { value: self.value_span(&entry), ..entry.clone() });
                    self.fields.insert(entry.key.to_owned(), typed.into());
                }
                _ => {}
            }
            self.escape(&entry);
        }
        self.repair_ruled_comments();
    }

    fn drop_empty(&mut self, entry: &Entry) {
        // As a comment, the line keeps anything else that it holds.
        let start = entry.lines.start;
        let edit = Edit { span: start..start, text: "# ".to_owned() };
        let message = format!("`{}` has no value", entry.key);
        self.repair("empty-value", message, self.span_of(entry.key), vec![edit]);
        self.fields.shift_remove(entry.key);
    }

    fn unquote_switch(&mut self, entry: &Entry, word: &str) {
        let is_on = match word.trim().to_lowercase().as_str() {
            "true" | "yes" | "on" => true,
            "false" | "no" | "off" => false,
            _ => return,
        };
        let span = self.value_span(entry);
        // The core schema, which hosts follow, also has `True` and `TRUE`.
        if !matches!(&self.text[span.clone()], "True" | "TRUE" | "False" | "FALSE") {
            let edit = Edit { span: span.clone(), text: is_on.to_string() };
            let message = format!("`{}` is text, not a bare `{is_on}`", entry.key);
            self.repair("text-for-boolean", message, span, vec![edit]);
        }
        self.fields.insert(entry.key.to_owned(), is_on.into());
    }

    /// Writes a value again, on one line and with escapes, if some host would trip over its text.
    fn escape(&mut self, entry: &Entry) {
        let span = self.value_span(entry);
        let typed = &self.text[span.clone()];
        let is_flush = |line: &str| !line.trim().is_empty() && !line.starts_with([' ', '\t']);
        let (rule, fault) = if typed.contains(is_unprintable) {
            CONTROL_CHARACTER
        } else if typed.contains("---") {
            ("dashes-in-frontmatter", "holds `---`, which looks like the end of the frontmatter")
        } else if typed.starts_with(['"', '\'']) && typed.lines().skip(1).any(is_flush) {
            ("unportable-yaml", "goes on in a line that is not indented")
        } else if typed.starts_with('"') && has_surrogate_escape(typed) {
            ("unportable-yaml", "spells a character as two `\\u` escapes")
        } else {
            return;
        };
        let is_quoted_already = self.repairs.iter().any(|it| it.diagnostic.span == span);
        if is_quoted_already {
            return;
        }
        let Some(value) = self.fields.get(entry.key) else { return };
        let key = self.text[entry.lines.start..span.start].trim_end();
        let text = format!("{key} {}", yaml::inline(value));
        // A number might be spelled anew, and a comment or an anchor would be lost.
        let is_lossless = !typed.starts_with('&')
            && (value.is_string() || (!typed.contains(['#', '&']) && has_only_text(value)));
        let edits = is_lossless.then_some(Edit { span: entry.lines.start..span.end, text });
        self.repair(rule, format!("`{}` {fault}", entry.key), span, edits.into_iter().collect());
    }

    /// A comment such as `# --- tools ---` ends the frontmatter in some hosts.
    fn repair_ruled_comments(&mut self) {
        let header = self.layout.header();
        if !self.text[header.clone()].contains("---") {
            return;
        }
        let values = self.entries.iter().map(|entry| entry.lines.start..self.value_span(entry).end);
        let mut start = header.start;
        let mut edits = Vec::new();
        for value in values.chain(std::iter::once(header.end..header.end)) {
            let dashes =
                self.text[start..value.start].match_indices("---").map(|(at, _)| start + at);
            edits.extend(dashes.map(|at| Edit { span: at..at + 3, text: "===".to_owned() }));
            start = value.end;
        }
        // Without entries, comments cannot be told from values.
        if !self.entries.is_empty()
            && let Some(first) = edits.first()
        {
            let message = "a comment holds `---`, which looks like the end of the frontmatter";
            self.repair("dashes-in-frontmatter", message.to_owned(), first.span.clone(), edits);
        }
    }

    /// Takes each unquoted value that breaks YAML as the text that was typed.
    fn read_after_quoting(&mut self) -> Parsed<Map<String, Value>> {
        let text = self.text;
        let header = self.layout.header();
        let mut masked = text[header.clone()].to_owned();
        let mut quoted: Vec<(String, Value)> = Vec::new();
        for entry in self.entries.clone() {
            let is_one_key =
                || yaml::parse_map(&text[entry.lines.clone()]).is_ok_and(|it| it.len() == 1);
            if self.is_unquoted_text(&entry) && !is_one_key() {
                // A filler of the same length keeps the position of any other fault true.
                let span = entry.value.start - header.start..entry.value.end - header.start;
                masked.replace_range(span, &"x".repeat(entry.value.len()));
                quoted.push((entry.key.to_owned(), self.quote(&entry).into()));
            }
        }
        let with_every_key = |fields: Map<String, Value>| {
            if quoted.iter().all(|(key, _)| fields.contains_key(key)) {
                return Ok(fields);
            }
            Err(yaml::Fault { offset: 0, message: "a quotation mark is left open".to_owned() })
        };
        let mut fields = yaml::parse_map(&masked).and_then(with_every_key).map_err(|fault| {
            let at = text.floor_char_boundary((header.start + fault.offset).min(header.end));
            let message = format!("the frontmatter is not valid YAML: {}", fault.message);
            let hint =
                "give each key once, indent with spaces, and quote values that hold punctuation";
            Diagnostic::error("invalid-yaml", message).at(text, at..at).hint(hint)
        })?;
        fields.extend(quoted);
        Ok(fields)
    }

    fn is_unquoted_text(&self, entry: &Entry) -> bool {
        let value = &self.text[entry.value.clone()];
        let starts_on_key_line = !self.text[entry.lines.start..entry.value.start].contains('\n');
        let is_prose = PROSE.contains(&entry.key);
        let is_open_quote =
            |mark: char| value.starts_with(mark) && value.matches(mark).count() == 1;
        // A broken list or map is never guessed at: it may be a restriction.
        let is_structure = !is_prose
            && (!starts_on_key_line || value.starts_with(['[', '{', '&']) || value.contains('\n'));
        let is_alias = value
            .strip_prefix('*')
            .is_some_and(|name| self.text[self.layout.header()].contains(&format!("&{name}")));
        !(value.is_empty()
            || value.starts_with(['|', '>'])
            || is_open_quote('"')
            || is_open_quote('\'')
            || is_structure
            || is_alias)
    }

    fn quote(&mut self, entry: &Entry) -> String {
        let typed = text::one_line(&self.text[entry.value.clone()]);
        let (rule, fault) = match entry.key {
            _ if self.text[entry.value.clone()].contains(is_unprintable) => CONTROL_CHARACTER,
            "argument-hint" => {
                ("bracketed-argument-hint", "is not read as text unless it is quoted")
            }
            _ if typed.contains(": ") || typed.ends_with(':') => {
                ("unquoted-colon", "holds an unquoted `: `")
            }
            _ => ("unquoted-value", "is not read as text unless it is quoted"),
        };
        // A list may stand flush below its key, but text may not.
        let is_below = self.text[entry.lines.start..entry.value.start].contains('\n');
        let indent = if is_below && typed.starts_with('-') { "  " } else { "" };
        let edit =
            Edit { span: entry.value.clone(), text: format!("{indent}{}", yaml::quoted(&typed)) };
        self.repair(rule, format!("`{}` {fault}", entry.key), entry.value.clone(), vec![edit]);
        typed
    }
}

fn is_unprintable(c: char) -> bool {
    yaml::needs_escape(c) && !"\t\r\n\u{feff}".contains(c)
}

fn has_only_text(value: &Value) -> bool {
    match value {
        Value::Array(values) => values.iter().all(has_only_text),
        Value::Object(map) => map.values().all(has_only_text),
        other => other.is_string(),
    }
}

/// JSON's way to spell an emoji, which YAML does not have.
fn has_surrogate_escape(typed: &str) -> bool {
    let escapes = typed.replace("\\\\", "").to_ascii_lowercase();
    ["\\ud8", "\\ud9", "\\uda", "\\udb"].iter().any(|high| escapes.contains(high))
}
