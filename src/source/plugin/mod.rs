//! The plugins that a source declares in its marketplace and plugin manifests. No I/O.

mod manifests;

use std::collections::BTreeSet;

pub(crate) use manifests::{is_manifest, root_of_manifest};

use super::folder_names::{is_item_folder, is_set_aside};
use crate::base::rel_path::below;
use crate::model::name::Name;

/// Paths are relative to the folder that was searched, which is the empty path.
#[derive(Debug, Clone)]
pub(crate) struct Plugin {
    pub name: Name,
    pub description: String,
    pub location: Location,
    /// Whether a manifest names it. A folder in `plugins/` is a plugin without one.
    pub is_declared: bool,
    /// The files and folders that its manifests list.
    pub listed: Vec<(Component, String)>,
    /// Whether it has only what is listed, since its root may be shared with other plugins.
    pub is_exclusive: bool,
    /// The names of the plugins that it needs.
    pub dependencies: Vec<Name>,
    /// Its rules, MCP servers and hooks.
    pub parts: Vec<Part>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Location {
    Folder(String),
    /// Another repository. The plugin's listed paths are then relative to `folder` there.
    Git {
        url: String,
        reference: Option<String>,
        folder: Option<String>,
    },
    /// A kind of source that we never fetch, such as `command` or `npm`.
    Unsupported(String),
}

/// What a plugin can hold, by its key in a manifest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Component {
    Skills,
    Agents,
    Commands,
    Rules,
    McpServers,
    Hooks,
}

/// A file with a rule, MCP servers or hooks. For those written inline, it is the manifest.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Part {
    pub component: Component,
    pub path: String,
}

/// Every plugin of a source, and the manifests that could not be read.
#[derive(Debug, Default)]
pub(crate) struct Plugins {
    pub all: Vec<Plugin>,
    pub faults: Vec<String>,
}

impl Component {
    pub(crate) const ALL: [Self; 6] =
        [Self::Skills, Self::Agents, Self::Commands, Self::Rules, Self::McpServers, Self::Hooks];

    pub(crate) fn key(self) -> &'static str {
        match self {
            Self::Skills => "skills",
            Self::Agents => "agents",
            Self::Commands => "commands",
            Self::Rules => "rules",
            Self::McpServers => "mcpServers",
            Self::Hooks => "hooks",
        }
    }

    /// Where a plugin has it if no manifest says otherwise.
    fn default_paths(self) -> &'static [&'static str] {
        match self {
            Self::Skills => &["skills"],
            Self::Agents => &["agents"],
            Self::Commands => &["commands"],
            Self::Rules => &["rules"],
            Self::McpServers => &[".mcp.json", "mcp.json"],
            Self::Hooks => &["hooks/hooks.json"],
        }
    }
}

impl Plugin {
    fn new(name: Name, location: Location) -> Self {
        Self {
            name,
            description: String::new(),
            location,
            is_declared: true,
            listed: Vec::new(),
            is_exclusive: false,
            dependencies: Vec::new(),
            parts: Vec::new(),
        }
    }

    /// Its folder, if it is in this source.
    pub(crate) fn root(&self) -> Option<&str> {
        match &self.location {
            Location::Folder(root) => Some(root),
            Location::Git { .. } | Location::Unsupported(_) => None,
        }
    }

    pub(crate) fn listed_paths(&self, component: Component) -> impl Iterator<Item = &str> {
        let listed = self.listed.iter().filter(move |(listed, _)| *listed == component);
        listed.map(|(_, path)| path.as_str())
    }

    /// Whether the item or file at `path` is listed, or lies in the component's default place.
    pub(crate) fn declares(&self, component: Component, path: &str) -> bool {
        let Some(root) = self.root() else { return false };
        if self.listed_paths(component).any(|listed| below(listed, path).is_some()) {
            return true;
        }
        let Some(rest) = below(root, path) else { return false };
        // Beside a list, hosts look only one level into the default folder.
        let has_list = self.listed_paths(component).next().is_some();
        let mut within = component.default_paths().iter().filter_map(|place| below(place, rest));
        !self.is_exclusive && within.any(|rest| !(has_list && rest.contains('/')))
    }

    fn find_parts(&mut self, paths: &[&str]) {
        let Some(root) = self.root() else { return };
        let mut parts: BTreeSet<Part> = self.parts.iter().cloned().collect();
        for path in paths.iter().filter(|path| below(root, path).is_some()) {
            let components: &[Component] = match path.rsplit('.').next() {
                Some("md" | "mdc") if !path.ends_with("README.md") => &[Component::Rules],
                Some("json") => &[Component::McpServers, Component::Hooks],
                _ => &[],
            };
            for &component in components {
                if self.declares(component, path) {
                    parts.insert(Part { component, path: (*path).to_owned() });
                }
            }
        }
        self.parts = parts.into_iter().collect();
    }
}

impl Plugins {
    /// `manifests` holds the path and text of each file of `paths` that [`is_manifest`].
    /// `top_name` names a plugin at the top whose manifest has no name.
    pub(crate) fn new<'a>(paths: &[&'a str], manifests: &[(&str, &str)], top_name: &str) -> Self {
        let mut plugins = manifests::parse(manifests, top_name);
        let plugin_folder = |path: &&'a str| {
            let (folder, rest) = path.strip_prefix("plugins/")?.split_once('/')?;
            is_item_folder(rest.split('/').next()?).then_some(folder)
        };
        let folders: BTreeSet<&str> = paths.iter().filter_map(plugin_folder).collect();
        for folder in folders.into_iter().filter(|it| !is_set_aside(&format!("plugins/{it}"))) {
            let location = Location::Folder(format!("plugins/{folder}"));
            let Some(name) = Name::from_text(folder) else { continue };
            if !plugins.all.iter().any(|known| known.name == name || known.location == location) {
                plugins.all.push(Plugin { is_declared: false, ..Plugin::new(name, location) });
            }
        }
        for plugin in &mut plugins.all {
            plugin.find_parts(paths);
        }
        plugins
    }
}
