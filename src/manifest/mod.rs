//! The schema of `skillfoundry.toml`, which the installer and the workflow commands both read.

pub(crate) mod edit;
pub(crate) mod forge;
pub(crate) mod gate;
pub(crate) mod lint;
pub(crate) mod overrides;
pub(crate) mod personal;
pub(crate) mod source;

use std::collections::BTreeMap;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::toml;
use crate::model::name::Name;
use crate::sys::files;
use source::SourceConfig;

pub(crate) const FILE: &str = crate::sys::project_root::MANIFEST_FILE;
pub(crate) const LOCK_FILE: &str = "skillfoundry.lock";

/// What a project wants installed, and its lint and gate settings.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Manifest {
    /// The hosts to install for.
    pub platforms: Vec<String>,
    /// Where items come from. `bundled` and `project` are built in.
    pub sources: BTreeMap<Name, SourceConfig>,
    pub instructions: Instructions,
    pub lint: lint::LintConfig,
    pub gate: gate::GateConfig,
    pub forge: forge::ForgeConfig,
    pub hooks: Hooks,
    pub mcp: Mcp,
    /// Only the personal manifest may have it.
    #[schemars(skip)]
    pub disabled: Vec<String>,
}

/// The hooks that ask for the gate's evidence.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Hooks {
    /// Whether each host's settings have them. `hook install` and `hook remove` set it.
    pub enabled: bool,
}

/// The MCP server. What loosens it counts only after `skillfoundry mcp approve`.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Mcp {
    /// Whether each host's settings name the server. `mcp install` and `mcp remove` set it.
    pub enabled: bool,
    /// Whether an agent's change to a skill waits in `skillfoundry proposals`.
    pub review: bool,
    /// Whether the server runs any verification command, also one that an agent adds later.
    pub any_verification: bool,
}

impl Default for Mcp {
    fn default() -> Self {
        Self { enabled: false, review: true, any_verification: false }
    }
}

/// The block that reaches each host through `AGENTS.md`, `CLAUDE.md` and `GEMINI.md`.
#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Instructions {
    /// Whether to write the block at all.
    pub enabled: bool,
    /// Whether the agent routes a plain request to the right skill unasked.
    pub autonomous: bool,
    /// Skills to use in every task.
    pub always: Vec<String>,
    /// Skills or practices to prefer.
    pub prefer: Vec<String>,
    /// Skills or practices to avoid.
    pub avoid: Vec<String>,
    /// From a situation to the skill to use in it.
    pub when: BTreeMap<String, String>,
}

impl Default for Instructions {
    fn default() -> Self {
        Self {
            enabled: true,
            autonomous: false,
            always: Vec::new(),
            prefer: Vec::new(),
            avoid: Vec::new(),
            when: BTreeMap::new(),
        }
    }
}

impl Manifest {
    /// The keys that commands maintain. The rest are the user's own settings.
    pub(crate) const SET_BY_COMMANDS: &[&str] = &["platforms", "sources", "hooks", "mcp.enabled"];

    pub(crate) fn parse(text: &str) -> Result<Self> {
        toml::parse(text, FILE)
    }

    /// The manifest in `root`, if there is one.
    pub(crate) fn read(root: &Path) -> Result<Option<Self>> {
        files::read_text(&root.join(FILE))?.as_deref().map(Self::parse).transpose()
    }
}
