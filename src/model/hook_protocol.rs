//! The `[hook-protocol]` table of a platform file: how a host's hook events and replies differ
//! from Claude's, which is the format that hooks are written in.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct HookProtocol {
    /// A variable that is set only while this host runs a hook, whichever file the hook is in.
    pub marker: Option<String>,
    /// Whether hooks are written in this host's format, so that it gets them as they are.
    pub is_native: bool,
    /// Whether it also runs the hooks in the native host's settings.
    pub runs_native_hooks: bool,
    /// Whether it names the tools of MCP servers as Claude does.
    pub has_mcp_names: bool,
    /// Tools whose input is a patch in Codex's format, which may change several files.
    pub patch_tools: Vec<String>,
    /// The events that the host has, by Claude's name.
    pub events: BTreeMap<String, HookEvent>,
    /// From a field of Claude's event to this host's names for it.
    pub fields: BTreeMap<String, Vec<String>>,
    /// From Claude's name of a tool to this host's names for it. A hook never sees one that is absent.
    pub tools: BTreeMap<String, Vec<String>>,
    /// From a key of Claude's `tool_input` to this host's names for it.
    pub inputs: BTreeMap<String, Vec<String>>,
    /// JSON replies by a name of their own. `{text}` and `{event}` in a string are filled in.
    /// The one named `message` shows a text to the user.
    pub replies: BTreeMap<String, Value>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct HookEvent {
    /// The host's name for the event, if it is not Claude's.
    pub name: Option<String>,
    /// The host also sends the event at times when Claude does not. It counts only if each of
    /// these fields is absent or has this value.
    pub only_if: BTreeMap<String, Value>,
    /// The reply that blocks the action, with a reason.
    pub block: Option<String>,
    /// The reply that gives the model a text.
    pub context: Option<String>,
}
