//! A story's Markdown file: reading it, and noting in it what happens.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::diagnostic::Diagnostic;
use crate::base::error::Result;
use crate::base::text;
use crate::model::document::{Document, Edit, Parsed, apply_edits};
use crate::scan::secrets;
use crate::sys::files;
use crate::workflow::markdown::{self, Outline};
use crate::workflow::project::{Project, STORIES};
use crate::workflow::{prd, store};

const KEYS: [&str; 9] =
    ["id", "title", "status", "covers", "depends-on", "files", "verify", "base", "verified"];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Pending,
    Claimed,
    Done,
    Failed,
    Blocked,
    Dropped,
}

impl Status {
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Done | Self::Dropped)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Story {
    pub number: u32,
    /// Such as `STORY-001`, and unique in the project.
    pub id: String,
    /// The id of its PRD, which names its folder.
    pub prd: String,
    pub path: String,
    pub title: String,
    /// As the file has it. Another work tree may know better.
    pub status: Status,
    pub covers: Vec<String>,
    pub depends_on: Vec<String>,
    pub terms: Terms,
    /// The commit at which work began.
    pub base: Option<String>,
    /// Whether `story done` finished it.
    pub is_verified: bool,
    pub text: String,
}

/// What a story must meet to be done.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Terms {
    pub criteria: Vec<Criterion>,
    pub files: Vec<String>,
    pub verify: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Criterion {
    /// Such as `S1-AC2`, which a test's name must hold.
    pub id: String,
    pub text: String,
    #[serde(skip)]
    pub line: usize,
}

pub(crate) fn id_for(number: u32) -> String {
    format!("STORY-{number:03}")
}

pub(crate) fn criterion_id(story: u32, criterion: u32) -> String {
    format!("S{story}-AC{criterion}")
}

/// The number in `STORY-007`, `story-7`, `S7`, `7`, or a story's file name or path.
pub(crate) fn number_in(reference: &str) -> Option<u32> {
    let name = reference.rsplit(['/', '\\']).next()?.to_ascii_lowercase();
    let rest = ["story-", "story", "s"].iter().find_map(|lead| name.strip_prefix(lead));
    rest.unwrap_or(&name).split(['-', '.']).next()?.parse().ok()
}

/// The PRD of a path that is in a story's place.
pub(crate) fn prd_of(path: &str) -> Option<&str> {
    let (prd, name) = path.strip_prefix(STORIES)?.strip_prefix('/')?.split_once('/')?;
    let is_guide = ["README.md", "INDEX.md"].iter().any(|guide| name.eq_ignore_ascii_case(guide));
    (name.ends_with(".md") && !name.contains('/') && !is_guide).then_some(prd)
}

impl Story {
    pub(crate) fn parse(path: &str, text: String) -> Parsed<Self> {
        let document = Document::parse(&text)?;
        let fault = |key: &str, message: String| {
            Diagnostic::error("invalid-story", message).at(&text, document.span_of(key))
        };
        if let Some(at) = text::conflict_markers(&text) {
            let diagnostic =
                Diagnostic::error("conflict-markers", "it holds git's conflict markers");
            return Err(diagnostic.at(&text, at..at + 7).hint("resolve the conflict").into());
        }
        if let Some(mistyped) = prd::mistyped_key(&document, &KEYS) {
            return Err(mistyped.into());
        }
        let list = |key: &str| {
            let scalar = |value: &Value| match value {
                Value::String(text) => Some(text.trim().to_owned()),
                Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
                _ => None,
            };
            let values = match document.fields.get(key) {
                None | Some(Value::Null) => Some(Vec::new()),
                Some(Value::Array(values)) => values.iter().map(scalar).collect(),
                Some(value) => scalar(value).map(|value| vec![value]),
            };
            let mut values: Vec<String> = values.ok_or_else(|| {
                let hint = "quote each element that holds `: `";
                Box::new(fault(key, format!("`{key}` must be a list of texts")).hint(hint))
            })?;
            values.retain(|value| !value.is_empty());
            Parsed::Ok(values)
        };
        let number = list("id")?.first().and_then(|id| number_in(id)).ok_or_else(|| {
            fault("id", "there is no usable `id`".into()).hint("write it as `id: STORY-001`")
        })?;
        let status = list("status")?.first().map_or("pending".into(), |word| word.to_lowercase());
        let status = serde_json::from_value(status.into()).map_err(|error| {
            let error = crate::base::toml::explain(&error.to_string());
            Diagnostic { hint: error.hint, ..fault("status", error.message) }
        })?;
        let criteria = criteria(&text, document.layout.close.end, number);
        Ok(Self {
            number,
            id: id_for(number),
            prd: prd_of(path).unwrap_or_default().to_owned(),
            path: path.to_owned(),
            title: text::one_line(&list("title")?.join(" ")),
            status,
            covers: list("covers")?,
            depends_on: list("depends-on")?,
            terms: Terms { criteria, files: list("files")?, verify: list("verify")? },
            base: list("base")?.pop(),
            is_verified: !list("verified")?.is_empty(),
            text,
        })
    }

    /// A diagnostic at one of the frontmatter's keys.
    pub(crate) fn fault(
        &self,
        rule: &'static str,
        key: &str,
        message: String,
        hint: &str,
    ) -> Diagnostic {
        let span = Document::parse(&self.text).map_or(0..0, |document| document.span_of(key));
        Diagnostic::error(rule, message).at(&self.text, span).in_file(&self.path).hint(hint)
    }

    /// Sets or removes keys, and adds a line to the log. The rest of the file keeps its bytes.
    pub(crate) fn record(
        &self,
        project: &Project,
        keys: &[(&str, Option<&str>)],
        event: &str,
    ) -> Result<()> {
        let document = Document::parse(&self.text)?;
        let end = document.layout.close.start;
        let edit = |(key, value): &(&str, Option<&str>)| match (document.entry(key), value) {
            (Some(_), Some(value)) => Some(document.set(key, value)),
            (None, Some(value)) => Some(Edit { span: end..end, ..document.set(key, value) }),
            (entry, None) => Some(Edit { span: entry?.lines.clone(), text: String::new() }),
        };
        let edits: Vec<Edit> = keys.iter().filter_map(edit).collect();
        let mut updated = apply_edits(&self.text, &edits);

        let outline = Outline::of(&self.text, document.layout.close.end);
        let has_log = outline.sections.last().is_some_and(|section| section.title == "Log");
        let event = store::shortened(&text::printable(&secrets::redact(event)), 600);
        let lines = format!(
            "{}{}- {}: {event}\n",
            if self.text.ends_with('\n') { "" } else { "\n" },
            if has_log { "" } else { "\n## Log\n\n" },
            store::to_the_second(Timestamp::now()),
        );
        updated.push_str(&text::with_endings_of(&lines, &self.text));
        files::write_atomically(&project.path(&self.path)?, updated.as_bytes())
    }
}

/// A criterion without a number of its own has that of its place in the list.
fn criteria(source: &str, start: usize, story: u32) -> Vec<Criterion> {
    let (mut line, mut counted) = (1, 0);
    let items = Outline::of(source, start).items(&["acceptance criteria"]);
    let criterion = |(item, place): (markdown::Item, u32)| {
        line += source[counted..item.span.start].matches('\n').count();
        counted = item.span.start;
        let (label, rest) = markdown::split_label(&item.text);
        let number =
            label.rsplit_once("AC").and_then(|(_, n)| n.trim_start_matches('-').parse().ok());
        let text = if number.is_some() { rest } else { &item.text }.to_owned();
        Criterion { id: criterion_id(story, number.unwrap_or(place)), text, line }
    };
    items.into_iter().zip(1..).map(criterion).collect()
}
