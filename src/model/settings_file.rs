//! A host's file of settings, as its platform file describes it.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::server_format::ServerFormat;

/// One of a host's JSON or TOML files, and what we add to it.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct SettingsFile {
    pub project: Option<String>,
    pub user: Option<String>,
    /// Other hosts' files that this one obeys too. If we write one of them, we leave this out.
    pub also_reads: Vec<String>,
    /// A file that the host reads only while `project` is absent.
    pub hides: Option<String>,
    /// What a new file needs beside our entries.
    pub start: serde_json::Map<String, Value>,
    /// For servers, how this file spells one.
    pub format: ServerFormat,
    /// For hooks, an event's element that runs `{command}`, within `{seconds}` or `{milliseconds}`.
    pub element: Option<Value>,
    /// In a plugin, how this file names the plugin's folder, if not as Claude does.
    pub root: Option<String>,
    /// Our own hooks or server, by JSON pointer. One that ends in `/-` is an element of a list.
    pub entries: BTreeMap<String, Value>,
    /// What the user must do before the host obeys them.
    pub trust: Option<String>,
}
