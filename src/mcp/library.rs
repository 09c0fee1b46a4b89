//! The tools that find and read skills, and take feedback on them.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::tool::{Call, Effect, Reply, Tool, reply};
use crate::base::content::{Tree, digest_of};
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;
use crate::base::{embedded, text};
use crate::library::search::{self, Found};
use crate::library::{Entry, Layer, Library};
use crate::manifest::source::PROJECT;
use crate::model::frontmatter;
use crate::model::item::{Kind, SKILL_FILE};
use crate::model::name::Name;
use crate::ops::proposals::draft::Subject;
use crate::ops::proposals::{self, log};
use crate::state::site::Site;
use crate::sys::env::Env;
use crate::user::usage;

/// Past this many, a list has names alone.
const MAX_DESCRIBED: usize = 100;
const MAX_EVENTS: usize = 50;
/// Up to this many skills, a triage with no clear leader describes them all.
const MAX_WHOLE_LIST: usize = 64;
const SHORTLIST: usize = 5;

pub(crate) fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "list_skills",
            Effect::Reads,
            "List the project's, the user's and the bundled skills.",
            list,
        ),
        Tool::new("get_skill", Effect::Reads, "Read a skill, or one of its reference files.", get),
        Tool::new(
            "triage_skill_request",
            Effect::Reads,
            "Shortlist the skills for a task, for you to choose from.",
            triage,
        ),
        Tool::new(
            "get_skill_guide",
            Effect::Reads,
            "How to write a skill that save_skill accepts.",
            guide,
        ),
        Tool::new(
            "request_skill_optimization",
            Effect::Adds,
            "Record feedback on a skill, and get a plan to improve it.",
            request_optimization,
        ),
        Tool::new(
            "get_optimization_history",
            Effect::Reads,
            "Past feedback and changes, and those that await review.",
            history,
        ),
    ]
}

pub(crate) fn skills_of(library: &Library) -> impl Iterator<Item = &Entry> {
    library.winners().filter(|entry| entry.id.kind == Kind::Skill)
}

pub(crate) fn find<'a>(library: &'a Library, name: &str) -> Result<&'a Entry> {
    let name = Name::new(name)?;
    skills_of(library).find(|entry| entry.id.name == name).ok_or_else(|| {
        let names = skills_of(library).map(|entry| entry.id.name.as_str());
        Error::new(format!("there is no skill `{name}`")).suggest(name.as_str(), names)
    })
}

/// What a save would start from: for an own skill, that may be its source.
pub(crate) fn newest_files(library: &Library, entry: &Entry) -> Result<Tree> {
    let is_own = entry.source.as_ref().is_some_and(|source| source.as_str() == PROJECT);
    let workspace = library.workspace(entry.layer).filter(|_| is_own);
    match workspace.and_then(|workspace| Subject::of(workspace, &entry.id.name).ok()) {
        Some(subject) if !subject.files.is_empty() => Ok(subject.files),
        _ => library.files(entry),
    }
}

/// A skill's files, of which `file` is one. Reading its main file counts as loading it.
pub(crate) fn load<'a>(
    env: &Env,
    library: &'a Library,
    name: &str,
    file: &str,
) -> Result<(&'a Entry, Tree)> {
    let entry = find(library, name)?;
    let files = newest_files(library, entry)?;
    if !files.contains_key(file) {
        let error = Error::new(format!("{} has no file `{}`", entry.id, text::cut(file, 200)));
        return Err(error.suggest(&text::cut(file, 200), files.keys().map(RelPath::as_str)));
    } else if file == SKILL_FILE {
        // A home folder that cannot be written is no reason to withhold the skill.
        let _ = usage::record(env, library.project_root(), name);
    }
    Ok((entry, files))
}

fn summary(entry: &Entry) -> Value {
    let unmanaged = entry.source.is_none().then_some(true);
    json!({ "name": entry.id.name, "scope": entry.layer, "unmanaged": unmanaged, "description": entry.description })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Nothing {}

fn list(call: &Call, _: Nothing) -> Reply {
    let library = Library::read(call.env, false)?;
    let mut skills: Vec<Value> = skills_of(&library).map(summary).collect();
    let is_long = skills.len() > MAX_DESCRIBED;
    if is_long {
        for skill in &mut skills {
            skill["description"] = Value::Null;
        }
    }
    reply(
        json!({ "skills": skills, "next": is_long.then_some("triage_skill_request searches their descriptions") }),
    )
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Get {
    name: String,
    /// One of its `files`; default SKILL.md
    file: Option<String>,
}

fn get(call: &Call, args: Get) -> Reply {
    let (library, file) =
        (Library::read(call.env, false)?, args.file.as_deref().unwrap_or(SKILL_FILE));
    let (entry, files) = load(call.env, &library, &args.name, file)?;
    let content = files[file].text().ok_or_else(|| {
        Error::new(format!("`{file}` is not text"))
            .hint(format!("read the resource `skill://{}/{file}`", args.name))
    })?;
    reply(json!({
        "name": entry.id.name,
        "scope": entry.layer,
        "folder": entry.copies.first(),
        "revision": super::changes::revision(digest_of(&files)),
        "files": files.keys().collect::<Vec<_>>(),
        "content": content,
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Triage {
    /// The task, in the user's words
    request: String,
}

/// Words cannot show that no skill fits, so this never says to create one: the calling model decides.
fn triage(call: &Call, args: Triage) -> Reply {
    let library = Library::read(call.env, false)?;
    let is_short = skills_of(&library).count() <= MAX_WHOLE_LIST;
    let mut found = search::search(&library, &args.request, Some(Kind::Skill))?;
    let leader = search::clear_leader(&found);
    found.truncate(if is_short || leader.is_some() { SHORTLIST } else { 2 * SHORTLIST });

    let mut others = Map::new();
    if is_short && leader.is_none() {
        let is_listed = |entry: &Entry| found.iter().any(|it| it.entry.id == entry.id);
        for entry in skills_of(&library).filter(|entry| !is_listed(entry)) {
            others.insert(entry.id.name.to_string(), entry.description.as_str().into());
        }
    }
    let advice = match leader {
        Some(entry) => format!("`{}` has the request's words, but judge by meaning", entry.id.name),
        None => "judge by meaning, not by the order".to_owned(),
    };
    let last_resort = if others.is_empty() { "look through list_skills, and else " } else { "" };
    let scored = |found: &Found| {
        let mut summary = summary(found.entry);
        summary["score"] = ((found.score * 10.0).round() / 10.0).into();
        summary
    };
    reply(json!({
        "suggestion": if leader.is_some() { "reuse" } else { "choose" },
        "matches": found.iter().map(scored).collect::<Vec<_>>(),
        "others": (!others.is_empty()).then_some(others),
        "next": format!(
            "{advice}. If a skill fits, read it with get_skill and follow it. If it nearly fits, also call \
             request_skill_optimization. If none does, {last_resort}do the task; if it will come again, \
             call get_skill_guide and save_skill"
        ),
    }))
}

fn guide(_: &Call, _: Nothing) -> Reply {
    let skill = embedded::text("skills/write-skill/SKILL.md").unwrap_or_default();
    reply(json!({
        "required": [
            "`content` is the whole SKILL.md: `---`, `name:`, `description:`, `---`, then the body",
            "`name` is lower-case words joined by hyphens, and equals the `name` argument",
            "the description has 50 to 1024 characters, and says when to use the skill",
            "the body has 3 to 500 lines; put depth in `files`, under `references/`",
            "no lint error, such as a secret or hidden Unicode",
        ],
        "guide": frontmatter::body(skill).trim(),
        "next": "save_skill takes the place of the guide's `new`, `lint` and `sync` commands",
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Feedback {
    name: String,
    /// What went wrong, and what the user wanted
    feedback: String,
}

fn request_optimization(call: &Call, args: Feedback) -> Reply {
    if !args.feedback.contains(char::is_alphanumeric) {
        return Err(Error::new("the feedback is empty").into());
    }
    let library = Library::read(call.env, false)?;
    let (entry, sites) = (find(&library, &args.name)?, Site::in_reach(call.env, false)?);
    let site = library.workspace(entry.layer).map(|it| &it.site).or(sites.first());
    let site = site.ok_or_else(|| Error::new("there is neither a project nor a home folder"))?;
    log::append(call.env, site, &entry.id.name, log::Kind::Feedback, &args.feedback)?;
    let mut events = log::read(call.env, &sites)?;
    events.retain(|event| event.skill == entry.id.name);
    let since_change = events.iter().rev().take_while(|event| event.event != log::Kind::Applied);
    let open = since_change.filter(|event| event.event == log::Kind::Feedback).take(10);
    let save = match (entry.layer, &entry.source) {
        (_, None) => "it is hand-written: edit its file",
        (Layer::Bundled, _) => {
            "ask the user to install it with `skillfoundry add bundled --skill NAME`, then save the whole text with save_skill"
        }
        _ => "save the whole text with save_skill, giving the `revision` and a `reason`",
    };
    reply(json!({
        "open_feedback": open.map(|event| &event.text).collect::<Vec<_>>(),
        "plan": [
            format!("read `{}` with get_skill", entry.id.name),
            "for each point of open_feedback, find the step that misled or is missing; if the skill was not chosen, the description is at fault",
            "make the smallest change that would have prevented it, as a general rule with its reason",
            save,
        ],
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct History {
    name: Option<String>,
}

fn history(call: &Call, args: History) -> Reply {
    let (sites, name) = (Site::in_reach(call.env, false)?, args.name.map(Name::new).transpose()?);
    let is_wanted = |skill: &Name| name.as_ref().is_none_or(|name| name == skill);
    let events = log::read(call.env, &sites)?;
    let events: Vec<_> =
        events.iter().rev().filter(|it| is_wanted(&it.skill)).take(MAX_EVENTS).collect();
    let waiting = proposals::waiting(call.env, &sites)?
        .into_iter()
        .filter(|it| is_wanted(&it.proposal.skill));
    let waiting = waiting
        .map(|it| json!({ "id": it.id, "skill": it.proposal.skill, "action": it.proposal.verb() }));
    reply(json!({ "events": events, "waiting": waiting.collect::<Vec<_>>() }))
}
