//! What an item could run or pre-approve. A person reviews these before the item lands.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::base::rel_path::RelPath;

/// JSON output has each risk as the words of its `Display`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Risk {
    /// An error of safety that `lint` finds in the item, with its place.
    Danger(String),
    /// MCP servers that the item declares, as it wrote them.
    McpServers(String),
    /// A file with the executable bit.
    Executable(RelPath),
    /// Hooks that the item declares, as it wrote them.
    Hooks(String),
    PermissionMode(String),
    /// Tools that the host may use without asking.
    PreapprovedTools(String),
    /// A command in the body that a host runs when it loads the item.
    ShellInjection(String),
}

impl Risk {
    /// What to call all risks of its sort.
    pub fn plural(&self) -> &'static str {
        match self {
            Self::Danger(_) => "dangers",
            Self::McpServers(_) => "MCP servers",
            Self::Executable(_) => "executables",
            Self::Hooks(_) => "hooks",
            Self::PermissionMode(_) => "permission modes",
            Self::PreapprovedTools(_) => "pre-approved tools",
            Self::ShellInjection(_) => "shell injections",
        }
    }
}

impl fmt::Display for Risk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Danger(finding) => f.write_str(finding),
            Self::McpServers(servers) => write!(f, "MCP servers `{servers}`"),
            Self::Executable(path) => write!(f, "executable `{path}`"),
            Self::Hooks(hooks) => write!(f, "hooks `{hooks}`"),
            Self::PermissionMode(mode) => write!(f, "permission mode `{mode}`"),
            Self::PreapprovedTools(tools) => write!(f, "pre-approved tools `{tools}`"),
            Self::ShellInjection(command) => write!(f, "shell injection `{command}`"),
        }
    }
}

impl Serialize for Risk {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Several risks on one line.
pub fn list(risks: &[Risk]) -> String {
    risks.iter().map(Risk::to_string).collect::<Vec<_>>().join(", ")
}
