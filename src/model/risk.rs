//! What an item could run or pre-approve. A person reviews these before the item lands.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::base::digest::Digest;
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
    /// A server's whole entry, since any key may change what runs or where a secret goes.
    Server(String),
    HookCommand {
        event: String,
        command: String,
    },
    /// The files of its plugin that a hook or a server may run, by their digest.
    PluginFiles(Digest),
}

impl Risk {
    /// Whether a host runs it unasked, so that an update which brings it waits for a person.
    pub fn needs_acceptance(&self) -> bool {
        matches!(self, Self::Server(_) | Self::HookCommand { .. } | Self::PluginFiles(_))
    }

    /// What to call all risks of its sort.
    pub fn plural(&self) -> &'static str {
        match self {
            Self::Danger(_) => "dangers",
            Self::McpServers(_) | Self::Server(_) => "MCP servers",
            Self::Executable(_) => "executables",
            Self::Hooks(_) | Self::HookCommand { .. } => "hooks",
            Self::PluginFiles(_) => "scripts",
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
            Self::Server(entry) => write!(f, "server `{entry}`"),
            Self::HookCommand { event, command } => {
                // A line break must not hide the rest of the command.
                write!(f, "on {event} runs `{}`", command.replace('\n', "\\n"))
            }
            Self::PluginFiles(_) => f.write_str("its plugin's scripts"),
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
