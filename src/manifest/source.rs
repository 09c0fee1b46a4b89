//! One `[sources.<id>]` table: where a source is, and which of its items are wanted.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::item::{ItemId, Kind};
use crate::model::name::Name;

/// The pack inside the binary.
pub(crate) const BUNDLED: &str = "bundled";
/// Our own instruction block, hooks and server entry, which keys of the manifest turn on.
pub(crate) const BUILT_IN: &str = "built-in";
/// The project's own items, in `.skillfoundry/`. It needs no table.
pub(crate) const PROJECT: &str = "project";

#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct SourceConfig {
    /// A repository's address.
    pub git: Option<String>,
    /// With `git`, the branch, tag or commit to follow.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// With `git`, a range such as `^1.2`. The source follows the newest tag in it.
    pub version: Option<String>,
    /// A folder, relative to the project. With `git`, a folder within the repository.
    pub path: Option<String>,
    /// Whether to take every item and follow upstream's additions. True if none is named.
    pub all: Option<bool>,
    /// Skills to take, by their names in the source.
    pub skills: Vec<Name>,
    /// Agents to take, by their names in the source.
    pub agents: Vec<Name>,
    /// Rules to take. `all` takes none, nor any server or hook, since these act unasked.
    pub rules: Vec<Name>,
    /// MCP servers to take.
    pub mcp: Vec<Name>,
    /// Hooks to take.
    pub hooks: Vec<Name>,
    /// Plugins to take whole, with what upstream adds to them.
    pub plugins: Vec<Name>,
    /// Items to leave out, as `name`, `skill:name` or `agent:name`.
    pub exclude: Vec<String>,
    /// Files to leave out of the skills, as `.gitignore` patterns from the source's root.
    pub exclude_files: Vec<String>,
    /// From an item's name in the source to the name that it is installed as.
    pub aliases: BTreeMap<String, Name>,
}

impl SourceConfig {
    pub(crate) fn takes_all(&self) -> bool {
        self.all.unwrap_or(self.picks().next().is_none() && self.plugins.is_empty())
    }

    /// Whether an item of these plugins is wanted without being named.
    pub(crate) fn takes_unnamed(&self, plugins: &[Name]) -> bool {
        self.takes_all() || self.takes_plugin_of(plugins)
    }

    pub(crate) fn takes_plugin_of(&self, plugins: &[Name]) -> bool {
        plugins.iter().any(|plugin| self.plugins.contains(plugin))
    }

    pub(crate) fn pick_plugin(&mut self, name: &Name) {
        if !self.plugins.contains(name) {
            self.keeping_all(|config| config.plugins.push(name.clone()));
        }
    }

    pub(crate) fn forget_plugin(&mut self, name: &Name) {
        self.keeping_all(|config| config.plugins.retain(|plugin| plugin != name));
    }

    pub(crate) fn picks(&self) -> impl Iterator<Item = ItemId> {
        let of = |kind: Kind| {
            self.names(kind).iter().map(move |name| ItemId { kind, name: name.clone() })
        };
        Kind::ALL.into_iter().flat_map(of)
    }

    pub(crate) fn names(&self, kind: Kind) -> &[Name] {
        match kind {
            Kind::Skill => &self.skills,
            Kind::Agent => &self.agents,
            Kind::Rule => &self.rules,
            Kind::Hook => &self.hooks,
            Kind::Mcp => &self.mcp,
            Kind::Files => &[],
        }
    }

    /// `None` for a kind that no source offers.
    fn names_mut(&mut self, kind: Kind) -> Option<&mut Vec<Name>> {
        match kind {
            Kind::Skill => Some(&mut self.skills),
            Kind::Agent => Some(&mut self.agents),
            Kind::Rule => Some(&mut self.rules),
            Kind::Hook => Some(&mut self.hooks),
            Kind::Mcp => Some(&mut self.mcp),
            Kind::Files => None,
        }
    }

    pub(crate) fn is_picked(&self, id: &ItemId) -> bool {
        self.names(id.kind).contains(&id.name)
    }

    pub(crate) fn excludes(&self, id: &ItemId) -> bool {
        self.exclude.iter().any(|word| id.answers_to(word))
    }

    /// The id that one of the source's items is installed under.
    pub(crate) fn installed_as(&self, id: &ItemId) -> ItemId {
        let alias = self.aliases.iter().find(|(word, _)| id.answers_to(word));
        ItemId { kind: id.kind, name: alias.map_or(&id.name, |(_, alias)| alias).clone() }
    }

    /// Makes an item wanted by name, whatever else is.
    pub(crate) fn pick(&mut self, id: &ItemId) {
        // A bare name in `exclude` also stands for the items of other kinds, which stay out.
        if self.exclude.iter().any(|word| word == id.name.as_str()) {
            let others =
                Kind::ALL.into_iter().filter(|kind| *kind != id.kind && kind.loads_on_demand());
            self.exclude
                .extend(others.map(|kind| ItemId { kind, name: id.name.clone() }.qualified()));
        }
        self.exclude.retain(|word| !id.answers_to(word));
        self.keeping_all(|config| {
            if !config.is_picked(id)
                && let Some(names) = config.names_mut(id.kind)
            {
                names.push(id.name.clone());
            }
        });
    }

    /// Takes an item's name and alias out.
    pub(crate) fn forget(&mut self, id: &ItemId) {
        self.aliases.retain(|word, _| !id.answers_to(word));
        self.keeping_all(|config| {
            if let Some(names) = config.names_mut(id.kind) {
                names.retain(|name| *name != id.name);
            }
        });
    }

    /// Follows an item that upstream has renamed.
    pub(crate) fn rename(&mut self, old: &ItemId, new: &ItemId) {
        let (was_picked, alias) = (self.is_picked(old), self.installed_as(old));
        self.forget(old);
        if was_picked {
            self.pick(new);
        }
        if alias != *old {
            self.aliases.insert(new.qualified(), alias.name);
        }
    }

    pub(crate) fn set_takes_all(&mut self, all: bool) {
        if self.takes_all() != all {
            self.all = None;
            self.all = (self.takes_all() != all).then_some(all);
        }
    }

    /// Empty lists mean "all", so a change to them must not flip that by accident.
    fn keeping_all(&mut self, change: impl FnOnce(&mut Self)) {
        let all = self.takes_all();
        change(self);
        self.set_takes_all(all);
    }
}
