//! The `[hand-written]` table of a platform file: where people keep items for a host, beyond the
//! folders of `[skills]` and `[agents]` and the files of `[[mcp]]` and `[[hooks]]`.
//!
//! Each path names one file, or is a folder, `/*` and an ending. Subfolders count too.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct HandWritten {
    pub commands: Vec<String>,
    pub rules: Vec<String>,
    /// Keys of a rule's frontmatter that this host obeys, and that a rule of ours cannot carry.
    pub rule_keys: Vec<String>,
    /// Files of instructions beside that of `[instructions]`.
    pub instructions: Vec<String>,
    /// In the format of the first `[[mcp]]` table.
    pub mcp: Vec<String>,
    /// From a settings file to the JSON pointer of its list of servers that are switched off.
    pub switched_off: BTreeMap<String, String>,
    /// Whether the host also expands `$NAME`, without braces, in a server's entry.
    pub bare_variables: bool,
    /// In the format of the first `[[hooks]]` table.
    pub hooks: Vec<String>,
    /// From further names of events to Claude's.
    pub events: BTreeMap<String, String>,
}
