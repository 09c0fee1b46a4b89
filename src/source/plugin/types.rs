//! A plugin, and what it holds.

use std::collections::BTreeSet;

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
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "camelCase")]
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
        self.into()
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
    pub(super) fn new(name: Name, location: Location) -> Self {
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

    pub(super) fn find_parts(&mut self, paths: &[&str]) {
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
