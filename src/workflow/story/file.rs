//! A story's Markdown file: reading it, and noting in it what happens.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::complexity::Complexity;
use super::terms::{Criterion, Proof, Terms};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::Result;
use crate::base::text;
use crate::model::document::{Document, Edit, Parsed, apply_edits};
use crate::scan::secrets;
use crate::sys::files;
use crate::workflow::change::role;
use crate::workflow::markdown::Outline;
use crate::workflow::project::{Project, STORIES};
use crate::workflow::{prd, store};

/// A story's `base` if the project had no commit when it was claimed.
pub(crate) const NO_COMMIT: &str = "none";

/// The keys for which a near miss is an error.
const KEYS: [&str; 11] = [
    "id",
    "title",
    "status",
    "covers",
    "depends-on",
    "files",
    "verify",
    "base",
    "verified",
    "keeps-behaviour",
    "changes-tests",
];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Status {
    #[default]
    Pending,
    Claimed,
    Done,
    Failed,
    Blocked,
    Dropped,
}

impl Status {
    pub(crate) fn is_finished(self) -> bool {
        matches!(self, Self::Done | Self::Dropped)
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
    /// The ids of the PRD's criteria that it delivers, from the key `ac`.
    pub prd_criteria: Vec<String>,
    pub depends_on: Vec<String>,
    pub terms: Terms,
    /// The commit at which work began.
    pub base: Option<String>,
    /// Whether `story done` finished it.
    pub is_verified: bool,
    pub text: String,
}

pub(crate) fn id_for(number: u32) -> String {
    format!("STORY-{number:03}")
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
    (role::extension(name) == "md" && !name.contains('/') && !is_guide).then_some(prd)
}

impl Story {
    pub(crate) fn parse(path: &str, text: String) -> Parsed<Self> {
        let document = Document::parse(&text)?;
        if let Some(at) = text::conflict_markers(&text) {
            let diagnostic =
                Diagnostic::error("conflict-markers", "it holds git's conflict markers");
            return Err(diagnostic.at(&text, at..at + 7).hint("resolve the conflict").into());
        }
        if let Some(mistyped) = prd::mistyped_key(&document, &KEYS) {
            return Err(mistyped.into());
        }
        let list = |key| list(&document, key);
        let number = list("id")?.first().and_then(|id| number_in(id)).ok_or_else(|| {
            invalid(&document, "id", "there is no usable `id`").hint("write it as `id: STORY-001`")
        })?;
        let terms = Terms {
            criteria: Criterion::parse_all(&text, document.layout.close.end, number),
            files: list("files")?,
            verify: list("verify")?,
            proof: choice::<Proof>(&document, "proof")?,
            keeps_behaviour: flag(&document, "keeps-behaviour")?,
            changes_tests: list("changes-tests")?,
        };
        Ok(Self {
            number,
            id: id_for(number),
            prd: prd_of(path).unwrap_or_default().to_owned(),
            path: path.to_owned(),
            title: text::one_line(&list("title")?.join(" ")),
            status: choice(&document, "status")?,
            covers: list("covers")?,
            prd_criteria: list("ac")?.iter().map(|id| id.to_uppercase()).collect(),
            depends_on: list("depends-on")?,
            terms,
            base: list("base")?.pop(),
            is_verified: !list("verified")?.is_empty(),
            text,
        })
    }

    /// Read only on demand, since older stories may use the key in a way of their own.
    pub(crate) fn complexity(&self) -> Result<Option<Complexity>> {
        let read = Document::parse(&self.text).and_then(|document| choice(&document, "complexity"));
        read.map_err(|fault| fault.in_file(&self.path).into())
    }

    /// Whether the story names a criterion of its PRD in `ac`, or has the same words.
    pub(crate) fn has(&self, criterion: &prd::Clause) -> bool {
        let repeats = |own: &Criterion| prd::says_the_same(&own.text, criterion.statement());
        criterion.id.as_ref().is_some_and(|id| self.prd_criteria.contains(id))
            || self.terms.criteria.iter().any(repeats)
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

        let outline = Outline::parse(&self.text, document.layout.close.end);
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

fn invalid(document: &Document, key: &str, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("invalid-story", message).at(document.text, document.span_of(key))
}

/// A key's values as texts. A single value counts as a list of one.
fn list(document: &Document, key: &str) -> Parsed<Vec<String>> {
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
        invalid(document, key, format!("`{key}` must be a list of texts"))
            .hint("quote each element that holds `: `")
    })?;
    values.retain(|value| !value.is_empty());
    Ok(values)
}

/// A key that holds one of an enum's names, in any case.
fn choice<T: serde::de::DeserializeOwned + Default>(document: &Document, key: &str) -> Parsed<T> {
    let Some(word) = list(document, key)?.into_iter().next() else { return Ok(T::default()) };
    serde_json::from_value(word.to_lowercase().into()).map_err(|error| {
        let error = crate::base::toml::explain(&error.to_string());
        Box::new(Diagnostic { hint: error.hint, ..invalid(document, key, error.message) })
    })
}

fn flag(document: &Document, key: &str) -> Parsed<bool> {
    match list(document, key)?.concat().to_lowercase().as_str() {
        "" | "false" | "no" => Ok(false),
        "true" | "yes" => Ok(true),
        _ => Err(invalid(document, key, format!("`{key}` must be `true` or `false`")).into()),
    }
}
