//! An item as its source has it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::name::Name;
use crate::base::content::{Blob, Tree, digest_of};
use crate::base::digest::Digest;
use crate::base::rel_path::RelPath;

pub const SKILL_FILE: &str = "SKILL.md";
/// An agent's one file within its [`Item`], whatever the source calls it.
pub const CONTRACT_FILE: &str = "contract.md";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Skill,
    Agent,
}

impl Kind {
    pub const ALL: [Self; 2] = [Self::Skill, Self::Agent];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Skill => "skill",
            Self::Agent => "agent",
        }
    }

    pub fn main_file(self) -> &'static str {
        match self {
            Self::Skill => SKILL_FILE,
            Self::Agent => CONTRACT_FILE,
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ItemId {
    pub kind: Kind,
    pub name: Name,
}

impl ItemId {
    /// Whether a user's word means this item: its name, or `skill:name` or `agent:name`.
    pub fn answers_to(&self, word: &str) -> bool {
        let name = word.strip_prefix(self.kind.as_str()).and_then(|rest| rest.strip_prefix(':'));
        name.unwrap_or(word) == self.name.as_str()
    }

    /// The word that means this item alone.
    pub fn qualified(&self) -> String {
        format!("{}:{}", self.kind, self.name)
    }
}

impl fmt::Display for ItemId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} `{}`", self.kind, self.name)
    }
}

#[derive(Debug, Clone)]
pub struct Item {
    pub id: ItemId,
    /// The skill's folder or the contract's file. `None` for a skill at the source's root.
    pub path: Option<RelPath>,
    pub files: Tree,
}

impl Item {
    pub fn main(&self) -> Option<&Blob> {
        self.files.get(self.id.kind.main_file())
    }

    /// Where one of the item's files lies in its source.
    pub fn source_path(&self, file: &str) -> String {
        match (&self.path, self.id.kind) {
            (Some(path), Kind::Agent) => path.to_string(),
            (Some(path), Kind::Skill) if self.is_command() => path.to_string(),
            (Some(path), Kind::Skill) => format!("{path}/{file}"),
            (None, _) => file.to_owned(),
        }
    }

    /// Whether its source has it as a command, in one file.
    fn is_command(&self) -> bool {
        let extension = self.path.as_ref().and_then(|path| path.as_str().rsplit_once('.'));
        self.files.len() == 1 && matches!(extension, Some((_, "md" | "toml")))
    }

    pub fn digest(&self) -> Digest {
        digest_of(&self.files)
    }
}

/// Files that editors and systems leave behind, which are never part of an item.
pub fn is_litter(name: &str) -> bool {
    matches!(
        name,
        ".DS_Store" | "Thumbs.db" | "desktop.ini" | "__pycache__" | "node_modules" | ".venv"
    ) || name.ends_with('~')
        || name.starts_with(".#")
        // macOS and Windows keep a file's metadata beside it on foreign disks.
        || name.starts_with("._")
        || name.ends_with(":Zone.Identifier")
        || (name.starts_with('.') && (name.ends_with(".swp") || name.ends_with(".swo")))
}
