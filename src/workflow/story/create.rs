//! Writing new stories.

use std::collections::HashMap;

use serde::Serialize;

use super::board::Board;
use super::file::{self, Criterion, Story};
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::model::name::Name;
use crate::sys::files;
use crate::workflow::prd::{self, Prd};
use crate::workflow::project::{Project, STORIES};
use crate::workflow::store;

#[derive(Debug, Clone, Default)]
pub struct NewStory {
    pub title: String,
    pub description: Option<String>,
    pub criteria: Vec<String>,
    /// Ids of the PRD's requirements.
    pub covers: Vec<String>,
    /// Paths, folders or patterns that the story may change.
    pub files: Vec<String>,
    /// The id or the title of stories that exist, or that come earlier in the same call.
    pub depends_on: Vec<String>,
    pub verify: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Added {
    pub stories: Vec<AddedStory>,
    /// The PRD's requirements that no story covers yet.
    pub uncovered: Vec<String>,
    pub next: String,
}

#[derive(Debug, Clone, Serialize)]
pub struct AddedStory {
    pub id: String,
    pub path: String,
    pub criteria: Vec<Criterion>,
}

/// Adds stories to a valid PRD. If one of them is faulty, none is written.
pub fn add(project: &Project, prd: &str, new: &[NewStory]) -> Result<Added> {
    let mut board = Board::lock(project)?;
    let prd = board.prds.valid(prd)?.clone();
    let first = board.stories.len();
    let is_live =
        |story: &&Story| story.prd == prd.id && board.status(story) != file::Status::Dropped;
    let mut titles: HashMap<String, String> = board
        .stories
        .iter()
        .filter(is_live)
        .map(|story| (story.title.clone(), story.id.clone()))
        .collect();
    for new in new {
        let number = (board.ledger.last_number.checked_add(1)).ok_or_else(|| {
            Error::new("a story has the highest possible number").hint("renumber it")
        })?;
        let story = draft(&board, &prd, new, number, &titles).map_err(|error| {
            error.context(format!("cannot add `{}`", store::shortened(&new.title, 60)))
        })?;
        titles.insert(story.title.clone(), story.id.clone());
        board.ledger.last_number = number;
        board.stories.push(story);
    }
    board.save()?;
    let mut stories = Vec::new();
    for story in &board.stories[first..] {
        files::write_atomically(&project.path(&story.path)?, story.text.as_bytes())?;
        let (id, path) = (story.id.clone(), story.path.clone());
        stories.push(AddedStory { id, path, criteria: story.terms.criteria.clone() });
    }
    let uncovered: Vec<String> =
        board.uncovered(&prd).filter_map(|clause| clause.id.clone()).collect();
    let next = match uncovered[..] {
        [] => "add more stories, or start with `skillfoundry story claim`".to_owned(),
        _ => format!(
            "no story covers {} yet; {}",
            text::short_list(&uncovered, 8),
            prd::add_story_hint(&prd.id)
        ),
    };
    Ok(Added { stories, uncovered, next })
}

fn draft(
    board: &Board,
    prd: &Prd,
    new: &NewStory,
    number: u32,
    titles: &HashMap<String, String>,
) -> Result<Story> {
    let (id, title) = (file::id_for(number), text::one_line(&new.title));
    let slug =
        Name::from_text(&title).ok_or_else(|| Error::new("its title needs a letter or a digit"))?;
    if let Some(same) = titles.get(&title) {
        return Err(Error::new(format!("{same} has that title already"))
            .hint("`skillfoundry story list` shows the stories so far"));
    }
    if let Some((criterion, why)) =
        new.criteria.iter().find_map(|it| Some((it, prd::vagueness(it)?)))
    {
        return Err(Error::new(format!("the criterion `{criterion}` is too vague to test: {why}"))
            .hint(prd::BE_CONCRETE));
    }
    let covers: Vec<String> = new.covers.iter().map(|id| id.trim().to_uppercase()).collect();
    if let Some(unknown) = covers.iter().find(|id| prd.requirement(id).is_none()) {
        let ids: Vec<&str> = prd.requirement_ids().collect();
        return Err(Error::new(format!("`{}` has no requirement `{unknown}`", prd.path))
            .hint(format!("choose from {}", text::short_list(&ids, 12))));
    }
    let dependency = |name: &String| match titles.get(&text::one_line(name)) {
        Some(id) => Ok(id.clone()),
        None => board.get(name.trim()).map(|story| story.id.clone()),
    };
    let tidy = |values: &[String]| -> Vec<String> {
        values
            .iter()
            .map(|value| value.trim().to_owned())
            .filter(|value| !value.is_empty())
            .collect()
    };
    let criteria: Vec<Criterion> = (new.criteria.iter().zip(1..))
        .map(|(it, nth)| Criterion {
            id: file::criterion_id(number, nth),
            text: text::one_line(it),
            line: 0,
        })
        .collect();
    let verify = tidy(&new.verify);
    let context = serde_json::json!({
        "id": id,
        "title": title,
        "description": new.description.as_deref().map(text::to_lf).unwrap_or_default().trim(),
        "prd": prd.id,
        "prd_path": prd.path,
        "covers": covers,
        "depends_on": new.depends_on.iter().map(dependency).collect::<Result<Vec<_>>>()?,
        "files": tidy(&new.files),
        "verify": verify,
        "criteria": criteria,
    });
    let rendered = board.project.render("story.md", &context)?;
    store::refuse_unsafe(&rendered, "it")?;

    let plain = |fault: &crate::base::diagnostic::Diagnostic| Error {
        kind: crate::base::error::ErrorKind::Input,
        message: fault.message.clone(),
        hint: fault.hint.clone(),
    };
    crate::model::document::decode(Some(rendered.as_bytes())).map_err(|fault| plain(&fault))?;
    let path = format!("{STORIES}/{}/{id}-{slug}.md", prd.id);
    let story = Story::parse(&path, rendered).map_err(|fault| plain(&fault))?;
    let reads_back = story.number == number
        && verify.iter().all(|command| story.terms.verify.contains(command))
        && story
            .terms
            .criteria
            .iter()
            .map(|it| &it.id)
            .take(criteria.len())
            .eq(criteria.iter().map(|it| &it.id));
    if !reads_back {
        return Err(Error::new("its criteria or commands would not be read back as given").hint(
            "keep `Acceptance criteria` headings and open code fences out of the description, and check any `.skillfoundry/templates/story.md`",
        ));
    }
    match board.faults(&story).first() {
        Some(fault) => Err(plain(fault)),
        None => Ok(story),
    }
}
