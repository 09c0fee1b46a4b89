//! What to lint for.

use std::collections::BTreeMap;

use crate::manifest::lint::{LintConfig, RuleLevel};
use crate::model::platform::{Agents, Platform};
use crate::model::platforms::Platforms;

#[derive(Debug, Clone)]
pub(crate) struct Settings<'a> {
    /// Every known platform. Their folders, keys and tool names are understood whoever is chosen.
    pub platforms: &'a Platforms,
    /// The hosts that must load each item.
    pub hosts: Vec<&'a Platform>,
    /// Whether exactly the specification's rules are errors.
    pub spec: bool,
    /// Whether a comment in a file may turn a rule off. Not for text whose author is not trusted.
    pub obeys_comments: bool,
    pub(super) levels: BTreeMap<String, RuleLevel>,
}

impl<'a> Settings<'a> {
    pub(crate) fn new(platforms: &'a Platforms, hosts: Vec<&'a Platform>) -> Self {
        Self { platforms, hosts, spec: false, obeys_comments: true, levels: BTreeMap::new() }
    }

    /// Takes the manifest's levels.
    pub(crate) fn configured(self, config: &LintConfig) -> Self {
        Self { levels: config.rules.clone(), ..self }
    }

    /// What every known platform accepts in an agent.
    pub(super) fn known_agents(&self) -> impl Iterator<Item = &'a Agents> + Clone + use<'a> {
        self.platforms.all().iter().filter_map(|platform| platform.agents.as_ref())
    }
}
