//! An agent's installed form: one body, and for each host a frame in that host's own terms.

use serde_json::{Map, Value, json};

use super::dialect::Dialect;
use super::tools::Translation;
use crate::base::content::Blob;
use crate::base::error::Result;
use crate::base::rel_path::RelPath;
use crate::base::text;
use crate::kind::definition::{in_main_file, main_text};
use crate::model::agent::{Agent, MODEL_TIERS};
use crate::model::item::{CONTRACT_FILE, Item};
use crate::model::name::Name;
use crate::model::part::BODY;
use crate::model::warning::{Limit, Warning};
use crate::render::frame::{BODY_PLACEHOLDER, Shape};
use crate::render::{Rendered, Renderer, review};

pub(super) fn render(renderer: &Renderer, item: &Item, name: &Name) -> Result<Rendered> {
    let text = text::to_lf(main_text(item)?);
    let agent = in_main_file(item, Agent::parse(&text, item.id.name.as_str()))?;
    let path = item.source_path(CONTRACT_FILE);
    let mut rendered =
        Rendered { risks: review::risks(item, &agent.document), ..Rendered::default() };
    let warnings = &mut rendered.warnings;
    for repair in &agent.document.repairs {
        warnings.push(Warning::Repaired(repair.diagnostic.clone().in_file(&path).into()));
    }
    for id in agent.platforms.keys().filter(|id| renderer.platforms.get(id).is_err()) {
        warnings.push(Warning::UnknownPlatform(id.clone()));
    }
    let body = body(renderer, &agent, warnings)?;
    let dialect = Dialect::detect(&renderer.platforms, &agent, &path);
    for (place, platform, format) in renderer.targets.agents() {
        let translation = Translation { agent: &agent, dialect: &dialect, platform, format };
        let frame = frame(renderer, &translation, name, warnings)?;
        rendered.parts.insert(place.clone(), Blob::new(frame));
        if let Some(limit) = format.max_body
            && body.chars().count() > limit
        {
            warnings.push(Warning::PromptTooLong { host: platform.into(), limit });
        }
    }
    rendered.shared.insert(RelPath::fixed(BODY), Blob::new(body));
    Ok(rendered)
}

fn body(renderer: &Renderer, agent: &Agent, warnings: &mut Vec<Warning>) -> Result<String> {
    let mut body = agent.body().to_owned();
    if body.trim().is_empty() {
        warnings.push(Warning::EmptyPrompt);
        body = format!("{}\n", agent.description);
    }
    if agent.output.is_some() || !agent.skills.is_empty() {
        let context = json!({ "skills": agent.skills, "output": agent.output });
        let footer = renderer.templates.render("agent-contract.md", &context)?;
        body = format!("{}\n{footer}", body.trim_end());
    }
    Ok(body)
}

/// One host's file, with [`BODY_PLACEHOLDER`] in place of the body.
fn frame(
    renderer: &Renderer,
    to: &Translation,
    name: &Name,
    warnings: &mut Vec<Warning>,
) -> Result<String> {
    let mut keys = top_level_keys(renderer, to, warnings);
    keys.extend(keys_for_host(renderer, to, warnings));
    let tools = to.tools(keys.shift_remove("tools").as_ref(), &keys, warnings);
    if let Some(names) = &tools.names {
        warnings.extend(unchosen_readers(renderer, to, names));
    }
    let model = keys.shift_remove("model").or_else(|| model(to, warnings).map(Value::from));
    let description = keys.shift_remove("description");
    let context = json!({
        "name": name,
        "description": description.unwrap_or_else(|| to.agent.description.as_str().into()),
        "tools": tools.names,
        "denied": tools.denied,
        "read_only": tools.read_only,
        "model": model,
        "keys": keys.iter().collect::<Vec<_>>(),
        "body": BODY_PLACEHOLDER,
    });
    let template = &to.format.template;
    let file = renderer.templates.render(template, &context)?;
    Shape::for_agents(to.format)
        .frame_of_marked(&file)
        .map_err(|error| error.context(format!("the template `{template}`")))
}

/// The keys beyond the contract's own that this host gets from the top of the frontmatter.
fn top_level_keys(
    renderer: &Renderer,
    to: &Translation,
    warnings: &mut Vec<Warning>,
) -> Map<String, Value> {
    let mut keys = Map::new();
    if !to.agent.skills.is_empty() && to.format.keys.iter().any(|key| key == "skills") {
        keys.insert("skills".into(), to.agent.skills.clone().into());
    }
    let limits_in_another_host = |key: &String| {
        let mut hosts = renderer.platforms.with_agents();
        hosts
            .any(|(other, agents)| other.id != to.platform.id && agents.limiting_keys.contains(key))
    };
    for (key, value) in to.agent.host_keys() {
        let is_in_tool_list = to.dialect.is_deny_list(key) || to.dialect.is_read_only(key, value);
        if to.is_origin() {
            keys.insert(key.clone(), value.clone());
        } else if limits_in_another_host(key) {
            warnings.push(to.unenforced(Limit::Key(key.clone())));
        } else if !is_in_tool_list {
            warnings.push(match to.dialect.origin {
                Some(origin) => Warning::KeyKept { host: origin.into(), key: key.clone() },
                None => Warning::UnknownKey(key.clone()),
            });
        }
    }
    keys
}

/// The keys under `platforms.<id>` that this host accepts.
fn keys_for_host(
    renderer: &Renderer,
    to: &Translation,
    warnings: &mut Vec<Warning>,
) -> Map<String, Value> {
    let names_this_host =
        |id: &str| renderer.platforms.get(id).is_ok_and(|named| named.id == to.platform.id);
    let tables = to.agent.platforms.iter().filter(|(id, _)| names_this_host(id));
    let mut keys = Map::new();
    for (key, value) in tables.filter_map(|(_, table)| table.as_object()).flatten() {
        if value.is_null() {
            continue;
        }
        if to.format.accepts_key(key) {
            keys.insert(key.clone(), value.clone());
        } else {
            warnings.push(Warning::KeyRejected { host: to.platform.into(), key: key.clone() });
        }
    }
    keys
}

/// `None` leaves the choice to the host.
fn model(to: &Translation, warnings: &mut Vec<Warning>) -> Option<String> {
    let model = to.agent.model.as_deref()?;
    if to.is_origin() && !MODEL_TIERS.contains(&model) {
        return Some(model.to_owned());
    }
    let tier = to.dialect.tier_of(model);
    if tier.is_none() && to.dialect.origin.is_none() {
        warnings.push(Warning::UnknownModel(model.to_owned()));
    }
    to.format.models.get(tier?).cloned()
}

/// A host that was not chosen has no file of its own, so it may read this one. Warns of each such
/// host that would answer the list of `tools` by granting every tool.
fn unchosen_readers(renderer: &Renderer, to: &Translation, tools: &[String]) -> Vec<Warning> {
    let mut warnings = Vec::new();
    for (reader, agents) in renderer.platforms.with_agents() {
        let reads = |folder: &String| agents.loading.reads.contains(folder);
        let reads_this_file = !renderer.targets.has(reader) && to.format.project.iter().any(reads);
        let grants_all = agents.unknown_tool_grants_all
            && (tools.is_empty() || tools.iter().any(|tool| agents.abilities_of(tool).is_none()));
        if reads_this_file && grants_all {
            let limit = Limit::ForeignFile { owner: to.platform.into() };
            warnings.push(Warning::Unenforced { host: reader.into(), limit });
        }
    }
    warnings
}
