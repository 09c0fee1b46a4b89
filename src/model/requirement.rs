//! What an item says that it needs of its source.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::document::Document;
use super::item::Kind;
use super::name::Name;
use super::tools;

/// One entry of `metadata.requires`, or of an agent's `skills`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Requirement {
    /// `None` means the skill of that name, or else an item of any other kind.
    pub kind: Option<Kind>,
    /// The plugin in `plugin:name`.
    pub plugin: Option<Name>,
    pub name: Name,
}

impl Requirement {
    /// Reads `name`, `skill:name`, `agent:name` or `plugin:name`.
    pub fn parse(word: &str) -> Option<Self> {
        let (prefix, name) = word.split_once(':').unwrap_or(("", word));
        // Some packs name a skill by its path.
        let name = name.trim_end_matches('/').rsplit('/').next()?;
        let kind = Kind::ALL.into_iter().find(|kind| kind.as_str() == prefix);
        let plugin = if kind.is_some() { None } else { Name::from_text(prefix) };
        Some(Self { kind, plugin, name: Name::from_text(name)? })
    }

    /// Whether an item of this kind could meet it.
    pub fn accepts(&self, kind: Kind) -> bool {
        self.kind.is_none_or(|wanted| wanted == kind)
    }
}

/// The words of `metadata.requires`, which is a list, or text split at commas and spaces.
pub fn declared_words(document: &Document) -> Vec<String> {
    let value = document.fields.get("metadata").and_then(|metadata| metadata.get("requires"));
    value.and_then(tools::names_in).unwrap_or_default()
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(kind) = self.kind {
            write!(f, "{kind} ")?;
        }
        match &self.plugin {
            Some(plugin) => write!(f, "`{plugin}:{}`", self.name),
            None => write!(f, "`{}`", self.name),
        }
    }
}
