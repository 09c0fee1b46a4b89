//! The `[rules]` table of a platform file: the places from which a host takes rules.

use serde::Deserialize;

use super::slot::Slot;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct RuleRoutes {
    /// In order of preference.
    pub routes: Vec<Route>,
    /// Other hosts' project routes that this one reads too.
    pub also_reads: Vec<Slot>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Route {
    /// A file, such as `.cursor/rules/*.mdc`, or a section, such as `AGENTS.md#*`.
    pub project: Option<Slot>,
    pub user: Option<Slot>,
    /// With a template, the file's frontmatter gives the scope. Without, the text states it.
    pub template: Option<String>,
    /// Whether the template can also say that a rule is loaded on request.
    pub on_request: bool,
    /// Where the host must be told of the file: a section, or an element of a list.
    pub listed_in: Option<Listing>,
    /// The host drops what is past this many bytes of the file.
    pub max_bytes: Option<usize>,
    /// Whether the host takes `@word` for a file to import.
    pub imports_mentions: bool,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Listing {
    pub slot: Slot,
    /// With `{name}`.
    pub text: String,
}
