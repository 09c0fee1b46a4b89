//! `skillfoundry.local.toml`: what one person adds to a project, or turns off in it.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::source::SourceConfig;
use crate::base::error::Result;
use crate::base::toml;
use crate::model::name::Name;

pub(crate) const FILE: &str = "skillfoundry.local.toml";
pub(crate) const BLANK: &str =
    "# Yours alone, in this project. Git does not see this file.\nplatforms = []\n";

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct PersonalManifest {
    /// Hosts beyond the team's.
    pub platforms: Vec<String>,
    pub sources: BTreeMap<Name, SourceConfig>,
    /// Items that are turned off, as `kind:name`.
    pub disabled: Vec<String>,
}

impl PersonalManifest {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        toml::parse(text, FILE)
    }
}
