//! One PRD as a value.

use std::ops::Range;

use pulldown_cmark::HeadingLevel;

use crate::base::diagnostic::Diagnostic;
use crate::model::document::Document;
use crate::model::{agent, frontmatter};
use crate::workflow::markdown::{self, Item, Outline};

/// The titles that each section may have. The first is the template's.
pub(crate) const PROBLEM: &[&str] = &["problem", "problem statement"];
pub(crate) const REQUIREMENTS: &[&str] =
    &["requirements", "functional requirements", "non functional requirements"];
pub(crate) const CRITERIA: &[&str] = &["acceptance criteria"];
pub(crate) const CONSTRAINTS: &[&str] = &["constraints", "non functional requirements"];
pub(crate) const OUT_OF_SCOPE: &[&str] = &["out of scope", "non goals"];

#[derive(Debug, Clone)]
pub(crate) struct Prd {
    /// The file's name without its date.
    pub id: String,
    pub path: String,
    pub title: String,
    pub text: String,
    /// The value of `approved`, which a person adds.
    pub approved: Option<String>,
    pub depends_on: Vec<String>,
    pub(super) depends_on_span: Range<usize>,
    pub requirements: Vec<Clause>,
    pub criteria: Vec<Clause>,
    pub(super) outline: Outline,
    /// Sorted by place. With an error among them, the PRD can have no stories.
    pub diagnostics: Vec<Diagnostic>,
}

/// A requirement or a criterion.
#[derive(Debug, Clone)]
pub(crate) struct Clause {
    /// Such as `FR-1`.
    pub id: Option<String>,
    pub text: String,
    pub span: Range<usize>,
}

impl Prd {
    pub(crate) fn parse(path: &str, text: String) -> Self {
        let mut title = None;
        let mut approved = None;
        let mut depends_on = Vec::new();
        let mut depends_on_span = 0..0;
        let mut diagnostics = Vec::new();
        let layout = frontmatter::locate(&text);
        if !matches!(layout, Err(frontmatter::Absent::NoFence)) {
            let read = Document::parse(&text).and_then(|document| {
                title = document.string("title").map(str::to_owned);
                approved = approval(&document);
                depends_on_span = document.span_of("depends-on");
                diagnostics.extend(mistyped_key(&document, &["title", "depends-on"]));
                agent::list(&document, "depends-on")
            });
            match read {
                Ok(listed) => depends_on = listed.unwrap_or_default(),
                Err(diagnostic) => diagnostics.push(*diagnostic),
            }
        }
        let outline = Outline::parse(&text, layout.map_or(0, |layout| layout.close.end));
        let heading = outline.sections.iter().find(|section| section.level == HeadingLevel::H1);
        let id = id_of(path).to_owned();
        let clauses = |titles| outline.items(titles).into_iter().map(Clause::from).collect();
        Self {
            title: title.or(heading.map(|section| section.title.clone())).unwrap_or(id.clone()),
            id,
            path: path.to_owned(),
            requirements: clauses(REQUIREMENTS),
            criteria: clauses(CRITERIA),
            approved,
            depends_on,
            depends_on_span,
            diagnostics,
            outline,
            text,
        }
    }

    pub(crate) fn first_error(&self) -> Option<&Diagnostic> {
        self.diagnostics.iter().find(|diagnostic| is_error(diagnostic))
    }

    pub(crate) fn requirement(&self, id: &str) -> Option<&Clause> {
        self.requirements.iter().find(|clause| clause.id.as_deref() == Some(id))
    }

    pub(crate) fn requirement_ids(&self) -> impl Iterator<Item = &str> {
        self.requirements.iter().filter_map(|clause| clause.id.as_deref())
    }

    pub(crate) fn criterion(&self, id: &str) -> Option<&Clause> {
        self.criteria.iter().find(|clause| clause.id.as_deref() == Some(id))
    }

    /// The ids of this PRD's requirements that a criterion names.
    pub(crate) fn requirements_cited_by(&self, criterion: &Clause) -> impl Iterator<Item = &str> {
        let ids = ids_in(&self.text[criterion.span.clone()]).map(|(_, id)| id);
        ids.filter(|id| self.requirement(id).is_some())
    }

    pub(crate) fn section(&self, titles: &[&str]) -> String {
        let parts = self.outline.named(titles).map(|section| self.outline.content(section));
        crate::base::text::to_lf(&parts.collect::<Vec<_>>().join("\n\n")).into_owned()
    }
}

pub(crate) fn is_error(diagnostic: &Diagnostic) -> bool {
    diagnostic.severity == crate::base::diagnostic::Severity::Error
}

/// Other keys are the user's own, but a near miss would silently drop a dependency or a check.
pub(crate) fn mistyped_key(document: &Document, known: &[&str]) -> Option<Diagnostic> {
    document.entries.iter().filter(|entry| !known.contains(&entry.key)).find_map(|entry| {
        let meant = crate::base::text::closest(entry.key, known.iter().copied())
            .filter(|meant| meant.len() > 4)?;
        let span = entry.lines.start..entry.lines.start + entry.key.len();
        let diagnostic = Diagnostic::error("unknown-key", format!("unknown key `{}`", entry.key));
        Some(diagnostic.at(document.text, span).hint(format!("did you mean `{meant}`?")))
    })
}

/// The id in a PRD's path, its file name or the id itself.
pub(crate) fn id_of(reference: &str) -> &str {
    let name = reference.rsplit(['/', '\\']).next().unwrap_or(reference);
    let stem = name.strip_suffix(".md").unwrap_or(name);
    match stem.split_at_checked(10) {
        Some((date, rest)) if date.parse::<jiff::civil::Date>().is_ok() => {
            rest.strip_prefix('-').filter(|id| !id.is_empty()).unwrap_or(stem)
        }
        _ => stem,
    }
}

/// Capitals, a hyphen and a number.
pub(crate) fn is_id(word: &str) -> bool {
    word.split_once('-').is_some_and(|(prefix, number)| {
        (1..=5).contains(&prefix.len())
            && prefix.bytes().all(|byte| byte.is_ascii_uppercase())
            && !number.is_empty()
            && number.bytes().all(|byte| byte.is_ascii_digit())
    })
}

/// Each word of `text` that has the form of an id, with its offset.
pub(crate) fn ids_in(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    words.filter(|word| is_id(word)).map(|id| (id.as_ptr().addr() - text.as_ptr().addr(), id))
}

impl From<Item> for Clause {
    fn from(Item { span, text, .. }: Item) -> Self {
        match markdown::split_label(&text) {
            (id, rest) if is_id(id) => {
                Self { id: Some(id.to_owned()), text: rest.to_owned(), span }
            }
            _ => Self { id: None, text, span },
        }
    }
}

impl Clause {
    /// Its id, or else the start of its text.
    pub(crate) fn label(&self) -> String {
        self.id.clone().unwrap_or_else(|| crate::base::text::cut(&self.text, 40))
    }

    /// The text without the `(FR-1):` that leads a criterion.
    pub(crate) fn statement(&self) -> &str {
        let split = self.text.strip_prefix('(').and_then(|rest| rest.split_once(')'));
        match split {
            Some((ids, rest)) if ids_in(ids).next().is_some() => {
                rest.trim_start_matches(['*', ':', '|', ' '])
            }
            _ => &self.text,
        }
    }
}

/// Whether two criteria differ only in case, punctuation and a closing `(checked by …)`.
pub(crate) fn says_the_same(first: &str, second: &str) -> bool {
    let letters = |text: &str| {
        let lower = text.to_lowercase();
        let statement = lower.split("(checked by ").next().unwrap_or_default();
        statement.replace(|c: char| !c.is_alphanumeric(), "")
    };
    letters(first) == letters(second)
}

fn approval(document: &Document) -> Option<String> {
    let value = document.fields.get("approved")?;
    let written = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned());
    let is_refusal = ["", "null", "false", "no"].iter().any(|no| written.eq_ignore_ascii_case(no));
    (!is_refusal).then_some(written)
}
