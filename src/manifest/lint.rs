//! The manifest's `[lint]` table.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

/// Settings for `skillfoundry lint`.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct LintConfig {
    /// Whether warnings fail the run, as with `--strict`.
    pub strict: bool,
    /// Paths to leave out, written as in `.gitignore`.
    pub exclude: Vec<String>,
    /// From a rule's name to the level that replaces its own.
    pub rules: BTreeMap<String, RuleLevel>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum RuleLevel {
    #[serde(alias = "allow")]
    Off,
    #[serde(alias = "warn")]
    Warning,
    #[serde(alias = "deny")]
    Error,
}
