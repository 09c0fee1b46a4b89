//! What a host cannot do with a rule, a server or a hook, and what it gets instead.

use std::fmt;

/// Its words follow "in HOST, ".
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    /// The host has no place for items of this kind.
    Unsupported,
    Unscoped,
    NotOnRequest,
    /// The host takes this `@word` for a file to import.
    Mention(String),
    ServerKey(String),
    StartsThroughShell,
    Sse,
    /// A variable that the host cannot expand, and that has a default.
    DefaultOnly(String),
    /// A variable that the host cannot expand, and that has no default.
    Variable(String),
    Event(String),
    CannotBlock(String),
    NoContext(String),
    Tool(String),
    McpToolNames,
    /// A feature of a hook that only Claude has.
    ClaudeOnly(String),
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsupported => f.write_str("there is no place for it, so it is not installed"),
            Self::Unscoped => f.write_str(
                "a rule cannot be scoped, so it is always on and its text names the files",
            ),
            Self::NotOnRequest => f.write_str(
                "no rule loads on request, so it is always on and its text says when it applies",
            ),
            Self::Mention(word) => {
                write!(f, "`{word}` is taken for a file to import; put it between backticks")
            }
            Self::ServerKey(key) => write!(f, "a server has no `{key}`, so that key is left out"),
            Self::StartsThroughShell => {
                f.write_str("only a shell can pass its variables, so it needs `sh` on `PATH`")
            }
            Self::Sse => f.write_str("there is no SSE transport, so it is not installed"),
            Self::DefaultOnly(name) => {
                write!(f, "`{name}` cannot be expanded there, so its default is used")
            }
            Self::Variable(name) => {
                write!(f, "`{name}` cannot be expanded there, so the server is not installed")
            }
            Self::Event(event) => {
                write!(f, "there is no event `{event}`, so that part does not run")
            }
            Self::CannotBlock(event) => write!(f, "a hook on `{event}` runs, but cannot block"),
            Self::NoContext(event) => {
                write!(f, "a hook on `{event}` runs, but cannot give the model text")
            }
            Self::Tool(tool) => {
                write!(f, "a hook sees no `{tool}` tool, so that matcher does not fire")
            }
            Self::McpToolNames => f.write_str(
                "the tools of MCP servers have other names, so a matcher on `mcp__` does not fire",
            ),
            Self::ClaudeOnly(feature) => write!(f, "{feature} is not installed"),
        }
    }
}
