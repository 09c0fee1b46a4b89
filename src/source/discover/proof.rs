//! Whether a file's text shows it to be an item. It need not be valid YAML for that.

use crate::model::frontmatter::{self, Absent};
use crate::model::hook;
use crate::model::name::Name;

/// What a file must hold to be an item, where its path leaves a doubt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Proof {
    Nothing,
    Frontmatter,
    NameAndDescription,
    /// The same, for Markdown outside any `agents` folder. It must also [`reads_like_agent`].
    LooseAgent,
    NameOfFolder,
    /// One of Claude's events, by which its hooks differ from those of other hosts.
    ClaudeHooks,
}

impl Proof {
    /// Whether a main file's text holds what is asked of it. `stem` is its folder's name.
    pub(crate) fn is_met(self, text: &str, stem: &str) -> bool {
        match self {
            Self::Nothing => true,
            Self::Frontmatter => frontmatter::locate(text) != Err(Absent::NoFence),
            Self::NameAndDescription | Self::LooseAgent => {
                ["name", "description"].iter().all(|key| raw_value(text, key).is_some())
            }
            Self::ClaudeHooks => {
                // Copilot's format has the same events, and a command for each shell.
                hook::EVENTS.iter().any(|event| text.contains(&format!("\"{event}\"")))
                    && !text.contains("\"bash\":")
            }
            Self::NameOfFolder => declared_name(text).is_some_and(|name| name.as_str() == stem),
        }
    }
}

/// A key's value as it was typed, even in frontmatter that is not valid YAML.
fn raw_value<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let entries = frontmatter::entries(text, frontmatter::locate(text).ok()?.header());
    Some(&text[entries.iter().find(|entry| entry.key == key)?.value.clone()])
}

/// The name in a file that may not parse.
pub(crate) fn declared_name(text: &str) -> Option<Name> {
    // A broken key on the next line reads as more of the name.
    Name::from_text(raw_value(text, "name")?.lines().next()?)
}

/// Whether Markdown has an agent's keys or opens like a prompt, as a design or a workflow does not.
pub(crate) fn reads_like_agent(text: &str) -> bool {
    const KEYS: [&str; 6] = ["tools", "model", "color", "skills", "output", "platforms"];
    const OPENINGS: [&str; 5] = ["you are ", "you're ", "your role", "act as ", "persona"];
    let opening: String = frontmatter::body(text).chars().take(600).collect();
    let opening = opening.to_lowercase();
    // A GitHub workflow in Markdown has `tools` too, and says `on` which event it runs.
    raw_value(text, "on").is_none()
        && (KEYS.iter().any(|key| raw_value(text, key).is_some())
            || OPENINGS.iter().any(|words| opening.contains(words)))
}

/// Whether the description says when to use it, which is all that marks some agents.
pub(crate) fn says_when_to_use(text: &str) -> bool {
    raw_value(text, "description").is_some_and(|words| words.contains("Use "))
}
