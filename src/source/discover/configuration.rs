//! Which files may be rules, MCP servers or hooks.

use super::proof::Proof;
use super::{Found, Rank, Search, Shape, file_stem, is_about_its_folder, rule_stem};
use crate::base::rel_path::{below, split};
use crate::model::item::Kind;
use crate::source::plugin::{Component, Plugin};

const OWN_FOLDER: &str = ".skillfoundry";

impl Search<'_> {
    /// A plugin's manifest may hold both servers and hooks. Within a skill, only a manifest can
    /// say that a file is not the skill's own.
    pub(super) fn configuration(&self, index: usize, path: &str, is_in_skill: bool) -> Vec<Found> {
        let mut found = Vec::new();
        let mut add = |kind, shape, stem: &str, proof| {
            let mut item =
                Found { stem: stem.to_owned(), ..self.found(kind, shape, path, index, proof) };
            let owners = self.plugins.iter().enumerate();
            let owners = owners.filter(|(_, it)| it.parts.iter().any(|part| part.path == path));
            let owners: Vec<usize> = owners.map(|(index, _)| index).collect();
            // A manifest lies in a folder such as `.claude-plugin`, and is the plugin's all the same.
            if !owners.is_empty() && item.rank != Rank::SetAside {
                item.rank = Rank::Declared;
            }
            // A plugin runs only the hooks and servers that it declares.
            item.plugins = owners;
            found.push(item);
        };
        let (folder, file) = split(path);
        if let Some(stem) = self.rule_stem(path, is_in_skill) {
            add(Kind::Rule, Shape::File, &stem, Proof::Nothing);
        }
        if file.rsplit('.').next() != Some("json") {
            return found;
        }
        let is_conventional = matches!(file, ".mcp.json" | "mcp.json") && self.holds_items(folder);
        if is_conventional || self.plugin_with(Component::McpServers, path).is_some() {
            add(Kind::Mcp, Shape::Entries, "", Proof::Nothing);
        }
        let (owner, parent) = split(folder);
        let plugin = self.plugin_with(Component::Hooks, path);
        if plugin.is_some() || (parent == "hooks" && self.holds_items(owner)) {
            let stem = match file_stem(file) {
                "hooks" | "plugin" | "marketplace" => {
                    plugin.map_or(self.top_name, |it| it.name.as_str())
                }
                stem => stem,
            };
            // Packs keep the hooks of other hosts, in their formats, in the same folder.
            let proof = if owner == OWN_FOLDER { Proof::Nothing } else { Proof::ClaudeHooks };
            add(Kind::Hook, Shape::File, if stem.is_empty() { "hooks" } else { stem }, proof);
        }
        found
    }

    /// The top, a plugin's folder, or a folder such as `.claude`.
    fn holds_items(&self, folder: &str) -> bool {
        self.roots.contains(folder) || split(folder).1.starts_with('.')
    }

    fn plugin_with(&self, component: Component, path: &str) -> Option<&Plugin> {
        self.plugins.iter().find(|plugin| {
            plugin.parts.iter().any(|part| part.component == component && part.path == path)
        })
    }

    fn rule_stem(&self, path: &str, is_in_skill: bool) -> Option<String> {
        let file = split(path).1;
        let ending = file.rsplit('.').next()?;
        if !matches!(ending, "md" | "mdc") || is_about_its_folder(file) {
            return None;
        }
        let mut listed = self.plugins.iter().flat_map(|it| it.listed_paths(Component::Rules));
        if let Some(rest) = listed.find_map(|listed| below(listed, path)) {
            return Some(rule_stem(if rest.is_empty() { file } else { rest }));
        }
        if is_in_skill {
            return None;
        }
        let full = format!("/{}", self.with_top(path));
        if let Some((owner, rest)) = full.split_once("/rules/")
            && self.holds_items(owner.trim_start_matches('/'))
        {
            return Some(rule_stem(rest));
        }
        (ending == "mdc" || file.ends_with(".instructions.md")).then(|| rule_stem(file))
    }
}
