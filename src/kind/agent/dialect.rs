//! Which host an agent's contract was written for, and what its tool and model names mean.
//!
//! Hosts share some names and give them different meanings. The answers here never depend on the
//! order of the hosts' ids, so a new host cannot widen what an agent may do in another.

use serde_json::Value;

use crate::model::agent::{Agent, MODEL_TIERS};
use crate::model::platform::{Agents, Platform};
use crate::model::platforms::Platforms;
use crate::model::tools::{self, Abilities};

pub(super) struct Dialect<'a> {
    platforms: &'a Platforms,
    /// The host that the contract was written for, which keeps its own keys and names.
    pub origin: Option<&'a Platform>,
}

impl<'a> Dialect<'a> {
    /// The origin is the host whose file name, tools, keys and model the contract uses most.
    /// In a tie, a built-in host wins over one that the project added.
    pub(super) fn detect(platforms: &'a Platforms, agent: &Agent, path: &str) -> Self {
        let scored = platforms.with_agents().filter(|(_, agents)| agents.writes_contracts);
        let origin = scored
            .map(|(platform, agents)| (platform, resemblance(agents, agent, path)))
            .filter(|(_, score)| *score > 0)
            .min_by_key(|(platform, score)| (std::cmp::Reverse(*score), !platform.is_built_in))
            .map(|(platform, _)| platform);
        Self { platforms, origin }
    }

    /// What a listed tool allows: if hosts disagree, only what all of them mean by it.
    /// A scoped name such as `Bash(git:*)` is unknown, because no other host could keep its scope.
    pub(super) fn granted_by(&self, tool: &str) -> Option<Abilities> {
        self.meanings(tool).into_iter().reduce(|all, next| &all & &next)
    }

    /// What denying a tool takes away: if hosts disagree, all that any of them means by it.
    pub(super) fn denied_by(&self, tool: &str) -> Option<Abilities> {
        self.meanings(tool).into_iter().reduce(|all, next| &all | &next)
    }

    /// A host that the project added has a say only in names that no built-in host knows.
    fn meanings(&self, tool: &str) -> Vec<Abilities> {
        if let Some(abilities) = tools::from_word(tool) {
            return vec![abilities];
        }
        let mut known: Vec<(&Platform, Abilities)> = (self.platforms.with_agents())
            .filter_map(|(platform, agents)| Some((platform, agents.abilities_of(tool)?)))
            .collect();
        if known.iter().any(|(platform, _)| platform.is_built_in) {
            known.retain(|(platform, _)| platform.is_built_in);
        }
        if let Some(origin) = self.origin
            && known.iter().any(|(platform, _)| platform.id == origin.id)
        {
            known.retain(|(platform, _)| platform.id == origin.id);
        }
        known.into_iter().map(|(_, abilities)| abilities).collect()
    }

    pub(super) fn tier_of(&self, model: &str) -> Option<&'a str> {
        let tier = MODEL_TIERS.into_iter().find(|tier| *tier == model);
        tier.or_else(|| self.hosts().find_map(|agents| agents.tier_of(model)))
    }

    /// Whether some host lists denied tools under this key.
    pub(super) fn is_deny_list(&self, key: &str) -> bool {
        self.hosts().any(|agents| agents.deny_key.as_deref() == Some(key))
    }

    /// Whether this key and value make an agent read-only in some host.
    pub(super) fn is_read_only(&self, key: &str, value: &Value) -> bool {
        self.hosts().any(|agents| agents.read_only_when.get(key) == Some(value))
    }

    fn hosts(&self) -> impl Iterator<Item = &'a Agents> + use<'a> {
        self.platforms.with_agents().map(|(_, agents)| agents)
    }
}

/// How many of the contract's names are this host's. A suffix of its own outweighs them all.
fn resemblance(host: &Agents, agent: &Agent, path: &str) -> usize {
    let has_own_suffix = host.suffix.matches('.').count() > 1 && path.ends_with(&host.suffix);
    let names = agent.tools.iter().flatten().filter(|name| tools::from_word(name).is_none());
    let known_tools = names.filter(|name| host.abilities_of(tools::without_scope(name)).is_some());
    let known_keys = agent.host_keys().filter(|(key, _)| host.keys.contains(key));
    let knows_model = agent.model.as_ref().is_some_and(|model| host.tier_of(model).is_some());
    usize::from(has_own_suffix) * 1000
        + known_tools.count()
        + known_keys.count()
        + usize::from(knows_model)
}
