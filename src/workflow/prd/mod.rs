//! Requirement documents, in `genesis/<date>-<slug>.md`.

mod document;
mod lint;

use std::io::Read;

use serde::Serialize;

use super::change::role;
use super::project::{PRDS, Project};
use super::store;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::{limits, text};
use crate::model::name::Name;
use crate::sys::files;
pub(crate) use document::{
    CONSTRAINTS, OUT_OF_SCOPE, PROBLEM, is_error, mistyped_key, says_the_same,
};
pub(crate) use document::{Clause, Prd};
pub(crate) use lint::{BE_CONCRETE, check_all, vagueness};

/// Every PRD of a project, each with its diagnostics.
#[derive(Debug, Clone)]
pub(crate) struct Prds(pub Vec<Prd>);

impl Prds {
    pub(crate) fn read(project: &Project) -> Result<Self> {
        let mut prds = read_unchecked(project)?;
        check_all(&mut prds);
        Ok(Self(prds))
    }

    /// By id, file name or path.
    pub(crate) fn get(&self, reference: &str) -> Result<&Prd> {
        let id = document::id_of(reference);
        let by_path = self.0.iter().find(|prd| reference.replace('\\', "/").ends_with(&prd.path));
        by_path.or_else(|| self.0.iter().find(|prd| prd.id == id)).ok_or_else(|| {
            Error::new(format!("there is no PRD `{reference}` in `{PRDS}/`"))
                .hint("write one with `skillfoundry prd new TITLE`")
                .suggest(id, self.0.iter().map(|prd| prd.id.as_str()))
        })
    }

    /// The same, if it has no error.
    pub(crate) fn valid(&self, reference: &str) -> Result<&Prd> {
        let prd = self.get(reference)?;
        match prd.first_error() {
            None => Ok(prd),
            Some(error) => Err(Error::new(format!("the PRD `{}` is not valid: {error}", prd.id))
                .hint(format!("fix what `skillfoundry prd lint {}` reports", prd.id))),
        }
    }
}

fn read_unchecked(project: &Project) -> Result<Vec<Prd>> {
    let is_prd = |name: &String| {
        let upper = name.to_ascii_uppercase();
        role::extension(name) == "md"
            && !matches!(&*upper, "README.MD" | "TEMPLATE.MD" | "INDEX.MD")
    };
    let read = |name: String| {
        let path = format!("{PRDS}/{name}");
        let (text, fault) = match read_document(project, &path) {
            Ok(text) => (text, None),
            Err(fault) => (String::new(), Some(*fault)),
        };
        let mut prd = Prd::parse(&path, text);
        prd.diagnostics.extend(fault);
        prd
    };
    Ok(project.names_in(PRDS)?.into_iter().filter(is_prd).map(read).collect())
}

/// The text of a PRD or a story.
pub(crate) fn read_document(project: &Project, path: &str) -> Result<String, Box<Diagnostic>> {
    let unreadable = |error: Error| {
        Box::new(Diagnostic { hint: error.hint, ..Diagnostic::error("unreadable", error.message) })
    };
    let file = project.path(path).map_err(unreadable)?;
    // A link to a device or a pipe would never end.
    if !file.is_file() {
        return Err(Box::new(Diagnostic::error("unreadable", "it is not a file")));
    }
    let mut bytes = Vec::new();
    fs_err::File::open(file)
        .and_then(|file| file.take(limits::DOCUMENT_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| unreadable(error.into()))?;
    if bytes.len() as u64 <= limits::DOCUMENT_BYTES {
        text::decode(&bytes).map_err(unreadable)?;
    }
    Ok(crate::model::document::decode(Some(&bytes))?.to_owned())
}

/// What a new PRD says. Whatever is left empty becomes a placeholder to fill in.
#[derive(Debug, Clone, Default)]
pub(crate) struct NewPrd {
    pub title: String,
    pub problem: Option<String>,
    /// Numbered `FR-1` onwards.
    pub requirements: Vec<String>,
    /// Numbered `AC-1` onwards. Each names its requirements, as in "FR-1: …".
    pub criteria: Vec<String>,
    pub out_of_scope: Vec<String>,
    pub depends_on: Vec<String>,
    /// The whole file, in place of the template and the fields above.
    pub markdown: Option<String>,
    /// Whether to write nothing if the result would have errors.
    pub must_be_valid: bool,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Created {
    pub id: String,
    pub path: String,
    pub written: bool,
    pub valid: bool,
    pub requirements: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
}

pub(crate) fn create(project: &Project, new: &NewPrd) -> Result<Created> {
    let Some(name) = Name::from_text(&new.title) else {
        return Err(Error::new("a PRD's title needs a letter or a digit"));
    };
    let text = match &new.markdown {
        Some(markdown) => markdown.clone(),
        None => from_template(project, new)?,
    };
    crate::model::document::decode(Some(text.as_bytes()))
        .map_err(|fault| Error::new(fault.message))?;
    store::refuse_unsafe(&text, "the PRD")?;
    let _lock = store::lock(&store::ensure(&project.root)?, "prds")?;
    let mut prds = read_unchecked(project)?;
    if let Some(same) = prds.iter().find(|prd| prd.id.eq_ignore_ascii_case(name.as_str())) {
        return Err(Error::new(format!("the PRD `{name}` exists already, as `{}`", same.path))
            .hint("edit that file, or choose another title"));
    }
    let path = format!("{PRDS}/{}-{name}.md", jiff::Zoned::now().date());
    prds.push(Prd::parse(&path, text));
    lint::check_all(&mut prds);
    let prd = prds.pop().expect("one was just added");
    let valid = prd.first_error().is_none();
    let written = valid || !new.must_be_valid;
    if written {
        files::write_atomically(&project.path(&path)?, prd.text.as_bytes())?;
    }
    let requirements = prd.requirement_ids().map(String::from).collect();
    Ok(Created { id: prd.id, path, written, valid, requirements, diagnostics: prd.diagnostics })
}

pub(crate) fn add_story_hint(prd: &str) -> String {
    format!(
        "add stories with `skillfoundry story new {prd} TITLE --ac ID --file PATH --verify COMMAND`"
    )
}

fn from_template(project: &Project, new: &NewPrd) -> Result<String> {
    // "FR-1, FR-2: text" is written as "AC-1 (FR-1, FR-2): text".
    let criterion = |typed: &String| {
        let is_ids = |lead: &&str| lead.split(',').all(|word| document::is_id(word.trim()));
        match typed.split_once(':').filter(|(lead, _)| is_ids(lead)) {
            Some((covers, text)) => serde_json::json!({ "covers": covers, "text": text }),
            None => serde_json::json!({ "covers": "", "text": typed }),
        }
    };
    let context = serde_json::json!({
        "title": text::one_line(&new.title),
        "date": jiff::Zoned::now().date().to_string(),
        "problem": new.problem.as_deref().map(text::to_lf).unwrap_or_default().trim(),
        "requirements": new.requirements,
        "criteria": new.criteria.iter().map(criterion).collect::<Vec<_>>(),
        "out_of_scope": new.out_of_scope,
        "depends_on": new.depends_on,
    });
    project.render("prd.md", &context)
}
