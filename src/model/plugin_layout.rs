//! Where a host finds each part of a plugin, for `build --plugin`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::rule_routes::Route;
use super::settings_file::SettingsFile;

/// What stands for a plugin's folder in Claude's format.
pub const PLUGIN_ROOT: &str = "${CLAUDE_PLUGIN_ROOT}";

/// Paths are relative to the plugin's folder. Every host takes skills from `skills/`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PluginLayout {
    /// The folder for agents in this host's format. Without one, it takes Claude's or none.
    pub agents: Option<String>,
    pub rules: Option<Route>,
    pub hooks: Option<SettingsFile>,
    pub mcp: Option<SettingsFile>,
    /// JSON files by path, in which `{name}`, `{version}` and `{description}` are filled in. A key
    /// with a path that starts with `./` is left out if nothing is there, and `/*` lists a folder.
    pub manifests: BTreeMap<String, Value>,
}
