//! An agent's installed form: one body, and for each host a frame in that host's own terms.

use serde_json::{Map, Value, json};

use super::frame::{MARK, Shape};
use super::{BODY, Rendered, Renderer, in_main_file, review, tools};
use crate::base::content::Blob;
use crate::base::error::Result;
use crate::base::rel_path::RelPath;
use crate::base::text;
use crate::model::agent::{Agent, MODEL_TIERS};
use crate::model::item::{CONTRACT_FILE, Item};
use crate::model::name::Name;
use crate::model::platform::{Agents, Platform};

/// One contract on its way to one host.
pub(crate) struct Translation<'a> {
    pub renderer: &'a Renderer,
    pub agent: &'a Agent<'a>,
    pub platform: &'a Platform,
    pub host: &'a Agents,
    /// The host that the contract was written for, which keeps its own keys and names.
    pub origin: Option<&'a Platform>,
}

pub(crate) fn render(
    renderer: &Renderer,
    item: &Item,
    text: &str,
    name: &Name,
) -> Result<Rendered> {
    let text = text::to_lf(text);
    let agent = in_main_file(item, Agent::parse(&text, item.id.name.as_str()))?;
    let path = item.source_path(CONTRACT_FILE);
    let mut rendered =
        Rendered { risks: review::risks(item, &agent.document), ..Rendered::default() };
    for repair in &agent.document.repairs {
        rendered.notes.push(format!(
            "{}; repaired in the installed copies",
            repair.diagnostic.clone().in_file(&path)
        ));
    }
    for unknown in agent.platforms.keys().filter(|id| renderer.platforms.get(id).is_err()) {
        rendered.notes.push(format!("`platforms.{unknown}` names no platform, and was left out"));
    }
    let body = body(renderer, &agent, &mut rendered.notes)?;
    let origin = origin(renderer, &agent, &path);
    for (place, platform, host) in renderer.targets.agents() {
        let translation = Translation { renderer, agent: &agent, platform, host, origin };
        rendered
            .frames
            .insert(place.clone(), Blob::new(translation.frame(name, &mut rendered.notes)?));
        if let Some(limit) = host.max_body.filter(|limit| body.chars().count() > *limit) {
            rendered.notes.push(format!(
                "the prompt is past the {limit} characters that {} documents as its limit",
                platform.name
            ));
        }
    }
    rendered.shared.insert(RelPath::fixed(BODY), Blob::new(body));
    Ok(rendered)
}

fn body(renderer: &Renderer, agent: &Agent, notes: &mut Vec<String>) -> Result<String> {
    let mut body = agent.body().to_owned();
    if body.trim().is_empty() {
        notes.push(
            "the contract has no body, which some hosts refuse, so its description is the prompt"
                .into(),
        );
        body = format!("{}\n", agent.description);
    }
    if agent.output.is_some() || !agent.skills.is_empty() {
        let context = json!({ "skills": agent.skills, "output": agent.output });
        body = format!(
            "{}\n{}",
            body.trim_end(),
            renderer.templates.render("agent-contract.md", &context)?
        );
    }
    Ok(body)
}

/// The host whose file name, tools, keys and model the contract uses most, if it uses any.
fn origin<'a>(renderer: &'a Renderer, agent: &Agent, path: &str) -> Option<&'a Platform> {
    let score = |host: &Agents| {
        let is_own_suffix = host.suffix.matches('.').count() > 1 && path.ends_with(&host.suffix);
        let names = agent
            .tools
            .iter()
            .flatten()
            .filter(|name| crate::model::tools::of_word(name).is_none());
        usize::from(is_own_suffix) * 1000
            + names.filter(|name| host.abilities_of(tools::without_scope(name)).is_some()).count()
            + agent.host_keys().filter(|(key, _)| host.keys.contains(key)).count()
            + usize::from(
                agent.model.as_ref().is_some_and(|model| tier_by_word(host, model).is_some()),
            )
    };
    let hosts = renderer.platforms.all().iter().rev().filter_map(|platform| {
        Some((platform, score(platform.agents.as_ref().filter(|host| host.writes_contracts)?)))
    });
    hosts
        .filter(|(_, score)| *score > 0)
        .max_by_key(|(_, score)| *score)
        .map(|(platform, _)| platform)
}

fn tier_by_word<'a>(host: &'a Agents, model: &str) -> Option<&'a str> {
    let model = model.to_lowercase();
    model
        .split(|c: char| !c.is_alphanumeric())
        .find_map(|word| host.model_words.get(word))
        .map(String::as_str)
}

impl Translation<'_> {
    pub(crate) fn is_origin(&self) -> bool {
        self.origin.is_some_and(|origin| origin.id == self.platform.id)
    }

    /// The other known platforms that have agents.
    pub(crate) fn others(&self) -> impl Iterator<Item = (&Platform, &Agents)> {
        let all = self.renderer.platforms.all().iter().filter(|other| other.id != self.platform.id);
        all.filter_map(|other| Some((other, other.agents.as_ref()?)))
    }

    fn frame(&self, name: &Name, notes: &mut Vec<String>) -> Result<String> {
        let mut keys = self.keys(notes);
        let tools = tools::translate(self, keys.shift_remove("tools").as_ref(), &keys, notes);
        let model = keys.shift_remove("model").or_else(|| self.model(notes).map(Value::from));
        let description = keys
            .shift_remove("description")
            .unwrap_or_else(|| self.agent.description.as_str().into());
        let context = json!({
            "name": name,
            "description": description,
            "tools": tools.names,
            "read_only": tools.read_only,
            "model": model,
            "keys": keys.iter().collect::<Vec<_>>(),
            "body": MARK,
        });
        let template = &self.host.template;
        let file = self.renderer.templates.render(template, &context)?;
        Shape::of(self.host)
            .frame_of_marked(&file)
            .map_err(|error| error.context(format!("the template `{template}`")))
    }

    /// The keys that this host is given beyond the contract's own.
    fn keys(&self, notes: &mut Vec<String>) -> Map<String, Value> {
        let (mut keys, host) = (Map::new(), &self.platform.name);
        if !self.agent.skills.is_empty() && self.host.keys.iter().any(|key| key == "skills") {
            keys.insert("skills".into(), self.agent.skills.clone().into());
        }
        for (key, value) in self.agent.host_keys() {
            let limits = || self.others().any(|(_, other)| other.limiting_keys.contains(key));
            if self.is_origin() {
                keys.insert(key.clone(), value.clone());
            } else if limits() {
                notes.push(format!("{host} has no `{key}`, so that limit is not enforced there"));
            } else if !tools::is_restriction(self, key, value) {
                notes.push(match self.origin {
                    Some(origin) => format!("`{key}` is kept for {} and left out for other hosts", origin.name),
                    None => format!("`{key}` is no key of a contract, and was left out; `platforms.<id>` gives one host a key"),
                });
            }
        }
        let is_mine = |id: &str| {
            self.renderer.platforms.get(id).is_ok_and(|named| named.id == self.platform.id)
        };
        let own = self.agent.platforms.iter().filter(|(id, _)| is_mine(id));
        for (key, value) in own
            .filter_map(|(_, keys)| keys.as_object())
            .flatten()
            .filter(|(_, value)| !value.is_null())
        {
            let is_general = key == "model"
                || key == "description"
                || (key == "tools" && !self.host.tools.is_empty());
            if is_general
                || self.host.keys.contains(key)
                || (!self.host.rejects_unknown_keys && key != "name")
            {
                keys.insert(key.clone(), value.clone());
            } else {
                notes.push(format!(
                    "{host} rejects an agent with the key `{key}`, so it was left out"
                ));
            }
        }
        keys
    }

    /// `None` leaves the choice to the host.
    fn model(&self, notes: &mut Vec<String>) -> Option<String> {
        let model = self.agent.model.as_deref()?;
        if self.is_origin() && !MODEL_TIERS.contains(&model) {
            return Some(model.to_owned());
        }
        let mut hosts =
            self.renderer.platforms.all().iter().filter_map(|platform| platform.agents.as_ref());
        let tier = MODEL_TIERS
            .into_iter()
            .find(|tier| *tier == model)
            .or_else(|| hosts.find_map(|host| tier_by_word(host, model)));
        if tier.is_none() && self.origin.is_none() {
            notes.push(format!(
                "the model `{model}` is of no known tier, so each host uses its default"
            ));
        }
        self.host.models.get(tier?).cloned()
    }
}
