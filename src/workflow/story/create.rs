//! Writing new stories.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::json;

use super::board::Board;
use super::complexity::Complexity;
use super::file::{self, Status, Story};
use super::next_step::NextStep;
use super::terms::{self, Check, Criterion, Proof};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::model::document::{self, Document};
use crate::model::name::Name;
use crate::model::yaml;
use crate::sys::files;
use crate::workflow::prd::{self, Prd};
use crate::workflow::project::{Project, STORIES};
use crate::workflow::store;

#[derive(Debug, Clone, Default)]
pub(crate) struct NewStory {
    pub title: String,
    pub description: Option<String>,
    /// Ids of the PRD's criteria, which become the story's first criteria.
    pub prd_criteria: Vec<String>,
    pub criteria: Vec<String>,
    /// Ids of the PRD's requirements.
    pub covers: Vec<String>,
    /// Paths, folders or patterns that the story may change.
    pub files: Vec<String>,
    /// The id or the title of stories that exist, or that come earlier in the same call.
    pub depends_on: Vec<String>,
    pub verify: Vec<String>,
    pub proof: Proof,
    pub keeps_behaviour: bool,
    pub changes_tests: Vec<String>,
    pub complexity: Option<Complexity>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Added {
    pub stories: Vec<AddedStory>,
    /// The PRD's requirements that no story covers yet.
    pub uncovered: Vec<String>,
    #[serde(skip)]
    pub next: NextStep,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct AddedStory {
    pub id: String,
    pub path: String,
    pub criteria: Vec<Criterion>,
}

/// Adds stories to a valid PRD. If one of them is faulty, none is written.
pub(crate) fn add(project: &Project, prd: &str, new: &[NewStory]) -> Result<Added> {
    let mut board = Board::lock(project)?;
    let prd = board.prds.valid(prd)?.clone();
    let first = board.stories.len();
    let mut ids_by_title = HashMap::new();
    for story in board.stories_of(Some(&prd.id))? {
        if board.status(story) != Status::Dropped {
            ids_by_title.insert(story.title.clone(), story.id.clone());
        }
    }
    for new in new {
        let number = board.ledger.last_number.checked_add(1).ok_or_else(|| {
            Error::new("a story has the highest possible number").hint("renumber it")
        })?;
        let story = resolve(&board, &prd, new, &ids_by_title)
            .and_then(|resolved| draft(&board, &prd, &resolved, number))
            .map_err(|error| {
                error.context(format!("cannot add `{}`", store::shortened(&new.title, 60)))
            })?;
        ids_by_title.insert(story.title.clone(), story.id.clone());
        board.ledger.last_number = number;
        board.stories.push(story);
    }
    board.save()?;
    let mut stories = Vec::new();
    for story in &board.stories[first..] {
        files::write_atomically(&project.path(&story.path)?, story.text.as_bytes())?;
        stories.push(AddedStory {
            id: story.id.clone(),
            path: story.path.clone(),
            criteria: story.terms.criteria.clone(),
        });
    }
    let uncovered: Vec<String> = board.uncovered(&prd).filter_map(|it| it.id.clone()).collect();
    let next = if uncovered.is_empty() {
        NextStep::AddStoriesOrClaim
    } else {
        NextStep::AddStories { prd: prd.id, uncovered: uncovered.clone() }
    };
    Ok(Added { stories, uncovered, next })
}

/// Checks and tidies what was typed: ids in their usual spelling, and the PRD's criteria copied in.
fn resolve(
    board: &Board,
    prd: &Prd,
    typed: &NewStory,
    ids_by_title: &HashMap<String, String>,
) -> Result<NewStory> {
    let upper = |ids: &[String]| tidy(ids).iter().map(|id| id.to_uppercase()).collect::<Vec<_>>();
    let mut new = NewStory {
        title: text::one_line(&typed.title),
        prd_criteria: upper(&typed.prd_criteria),
        criteria: Vec::new(),
        covers: upper(&typed.covers),
        files: tidy(&typed.files),
        depends_on: Vec::new(),
        verify: tidy(&typed.verify),
        changes_tests: tidy(&typed.changes_tests),
        ..typed.clone()
    };
    if let Some(same) = ids_by_title.get(&new.title) {
        return Err(Error::new(format!("{same} has that title already"))
            .hint("`skillfoundry story list` shows the stories so far"));
    }
    if let Some(unknown) = new.covers.iter().find(|id| prd.requirement(id).is_none()) {
        return Err(unknown_id(prd, "requirement", unknown, &prd.requirements));
    }
    for id in &new.prd_criteria {
        let criterion =
            prd.criterion(id).ok_or_else(|| unknown_id(prd, "criterion", id, &prd.criteria))?;
        new.criteria.push(criterion.statement().to_owned());
        for requirement in prd.requirements_cited_by(criterion) {
            if !new.covers.iter().any(|covered| covered == requirement) {
                new.covers.push(requirement.to_owned());
            }
        }
    }
    for criterion in typed.criteria.iter().map(|criterion| text::one_line(criterion)) {
        let probe = Criterion { id: String::new(), text: criterion, line: 0, is_ticked: false };
        // A person can judge what no test could.
        if probe.check() != Check::Person
            && let Some(why) = prd::vagueness(&probe.text)
        {
            let message = format!("the criterion `{}` is too vague to test: {why}", probe.text);
            return Err(Error::new(message).hint(prd::BE_CONCRETE));
        }
        // A copy of the PRD's criterion gives way to the typed one, which may name its check.
        let copies = new.criteria.iter_mut().take(new.prd_criteria.len());
        match copies.into_iter().find(|copy| prd::says_the_same(copy, &probe.text)) {
            Some(copy) => *copy = probe.text,
            None => new.criteria.push(probe.text),
        }
    }
    for name in &typed.depends_on {
        new.depends_on.push(match ids_by_title.get(&text::one_line(name)) {
            Some(id) => id.clone(),
            None => board.get(name.trim())?.id.clone(),
        });
    }
    Ok(new)
}

fn tidy(values: &[String]) -> Vec<String> {
    values.iter().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty()).collect()
}

fn unknown_id(prd: &Prd, noun: &str, id: &str, known: &[prd::Clause]) -> Error {
    let ids: Vec<&str> = known.iter().filter_map(|clause| clause.id.as_deref()).collect();
    Error::new(format!("`{}` has no {noun} `{id}`", prd.path))
        .hint(format!("choose from {}", text::short_list(&ids, 12)))
}

/// Renders the story, and checks that it reads back as it was given.
fn draft(board: &Board, prd: &Prd, new: &NewStory, number: u32) -> Result<Story> {
    let slug = Name::from_text(&new.title)
        .ok_or_else(|| Error::new("its title needs a letter or a digit"))?;
    let id = file::id_for(number);
    let criterion_ids: Vec<String> =
        (1..).take(new.criteria.len()).map(|nth| terms::criterion_id(number, nth)).collect();
    let criteria = criterion_ids.iter().zip(&new.criteria);
    let context = json!({
        "id": id,
        "title": new.title,
        "description": new.description.as_deref().map(text::to_lf).unwrap_or_default().trim(),
        "prd": prd.id,
        "prd_path": prd.path,
        "covers": new.covers,
        "depends_on": new.depends_on,
        "files": new.files,
        "verify": new.verify,
        "criteria": criteria.map(|(id, text)| json!({ "id": id, "text": text })).collect::<Vec<_>>(),
    });
    let mut rendered = board.project.render("story.md", &context)?;
    add_optional_keys(&mut rendered, new);
    store::refuse_unsafe(&rendered, "it")?;
    document::decode(Some(rendered.as_bytes())).map_err(|fault| without_place(&fault))?;

    let path = format!("{STORIES}/{}/{id}-{slug}.md", prd.id);
    let story = Story::parse(&path, rendered).map_err(|fault| without_place(&fault))?;
    let read_ids = story.terms.criteria.iter().map(|criterion| &criterion.id);
    let reads_back = story.number == number
        && new.verify.iter().all(|command| story.terms.verify.contains(command))
        && read_ids.take(criterion_ids.len()).eq(&criterion_ids);
    if !reads_back {
        return Err(Error::new("its criteria or commands would not be read back as given").hint(
            "keep `Acceptance criteria` headings and open code fences out of the description, and check any `.skillfoundry/templates/story.md`",
        ));
    }
    match board.faults(&story).first() {
        Some(fault) => Err(without_place(fault)),
        None => Ok(story),
    }
}

/// These keys are added after rendering, so that a project's own template cannot drop them.
fn add_optional_keys(rendered: &mut String, new: &NewStory) {
    let Ok(document) = Document::parse(rendered) else { return };
    let mut lines = Vec::new();
    for (key, is_set, value) in [
        ("ac", !new.prd_criteria.is_empty(), json!(new.prd_criteria)),
        ("complexity", new.complexity.is_some(), json!(new.complexity)),
        ("proof", new.proof != Proof::default(), json!(new.proof)),
        ("keeps-behaviour", new.keeps_behaviour, json!(true)),
        ("changes-tests", !new.changes_tests.is_empty(), json!(new.changes_tests)),
    ] {
        if is_set && document.entry(key).is_none() {
            lines.push(format!("{key}: {}\n", yaml::inline(&value)));
        }
    }
    let end = document.layout.close.start;
    rendered.insert_str(end, &lines.concat());
}

/// A fault in a file that was never written has no place to show.
fn without_place(fault: &Diagnostic) -> Error {
    Error { hint: fault.hint.clone(), ..Error::new(&fault.message) }
}
