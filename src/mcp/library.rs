//! The tools that find and read skills, and take feedback on them.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::tool::{Call, Effect, Reply, Tool, reply};
use crate::base::content::{Tree, digest_of};
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;
use crate::base::{embedded, text};
use crate::health;
use crate::library::search::{self, Found};
use crate::library::{Entry, Layer, Library};
use crate::model::frontmatter;
use crate::model::item::{Kind, SKILL_FILE};
use crate::model::name::Name;
use crate::ops::proposals::draft::newest_files;
use crate::ops::proposals::{self, log};
use crate::state::installation::Installation;
use crate::sys::env::Env;
use crate::user::usage;

/// Past this many, a list has names alone.
const MAX_DESCRIBED: usize = 100;
const MAX_EVENTS: usize = 50;
/// Up to this many skills, a triage describes them all.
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

/// A skill's files, of which `file` is one. Reading its main file counts as loading it.
pub(crate) fn load<'a>(
    env: &Env,
    library: &'a Library,
    name: &str,
    file: &str,
) -> Result<(&'a Entry, Tree)> {
    let entry = library.find_skill(name)?;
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
    let mut skills: Vec<Value> = library.skills().map(summary).collect();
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
    let library = Library::read(call.env, false)?;
    let file = args.file.as_deref().unwrap_or(SKILL_FILE);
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
    let is_short = library.skills().count() <= MAX_WHOLE_LIST;
    let mut found = search::search(&library, &args.request, Some(Kind::Skill))?;
    let leader = search::clear_leader(&found);
    found.truncate(if is_short || leader.is_some() { SHORTLIST } else { 2 * SHORTLIST });

    let mut others = Map::new();
    if is_short {
        let is_listed = |entry: &Entry| found.iter().any(|it| it.entry.id == entry.id);
        for entry in library.skills().filter(|entry| !is_listed(entry)) {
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
    let entry = library.find_skill(&args.name)?;
    let installations = Installation::in_reach(call.env, false)?;
    let installation =
        library.workspace(entry.layer).map(|it| &it.installation).or(installations.first());
    let installation =
        installation.ok_or_else(|| Error::new("there is neither a project nor a home folder"))?;
    log::append(call.env, installation, &entry.id.name, log::Kind::Feedback, &args.feedback)?;
    let mut events = log::read(call.env, &installations)?;
    events.retain(|event| event.skill == entry.id.name);
    let since_change = events.iter().rev().take_while(|event| event.kind != log::Kind::Applied);
    let open = since_change.filter(|event| event.kind == log::Kind::Feedback).take(10);
    let save = match (entry.layer, &entry.source) {
        (_, None) => "it is hand-written: edit its file",
        (Layer::Bundled, _) => {
            "ask the user to install it with `skillfoundry add bundled --skill NAME`, then save the whole text with save_skill"
        }
        _ => "save the whole text with save_skill, giving the `revision` and a `reason`",
    };
    let report = health::report(call.env, &library, &health::Options::default())?;
    reply(json!({
        "health": report.skills.iter().find(|skill| skill.name == entry.id.name && skill.loads > 0),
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
    let installations = Installation::in_reach(call.env, false)?;
    let name = args.name.map(Name::new).transpose()?;
    let is_wanted = |skill: &Name| name.as_ref().is_none_or(|name| name == skill);
    let events = log::read(call.env, &installations)?;
    let events: Vec<_> =
        events.iter().rev().filter(|it| is_wanted(&it.skill)).take(MAX_EVENTS).collect();
    let waiting = proposals::waiting(call.env, &installations)?
        .into_iter()
        .filter(|it| is_wanted(&it.proposal.skill));
    let waiting = waiting
        .map(|it| json!({ "id": it.id, "skill": it.proposal.skill, "action": it.proposal.verb() }));
    reply(json!({ "events": events, "waiting": waiting.collect::<Vec<_>>() }))
}
