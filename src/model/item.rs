//! An item as its source has it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::frontmatter;
use super::name::Name;
use crate::base::content::{Blob, Tree, digest_of};
use crate::base::digest::Digest;
use crate::base::rel_path::RelPath;

pub const SKILL_FILE: &str = "SKILL.md";
/// An agent's one file within its [`Item`], whatever the source calls it.
pub const CONTRACT_FILE: &str = "contract.md";
/// The name of our own instruction block, hooks and server entry.
pub const BUILT_IN_NAME: &str = "skillfoundry";

/// What an item is for. `src/kind/` has one module for each, which says how it is rendered.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Skill,
    Agent,
    Rule,
    Hook,
    Mcp,
}

/// The plain facts about a kind, so that other code asks for a fact and never names a kind.
struct KindInfo {
    name: &'static str,
    main_file: &'static str,
    is_folder: bool,
    loads_on_demand: bool,
}

impl Kind {
    pub const ALL: [Self; 5] = [Self::Skill, Self::Agent, Self::Rule, Self::Hook, Self::Mcp];

    fn info(self) -> KindInfo {
        let file = |name, main_file| KindInfo {
            name,
            main_file,
            is_folder: false,
            loads_on_demand: false,
        };
        match self {
            Self::Skill => {
                KindInfo { is_folder: true, loads_on_demand: true, ..file("skill", SKILL_FILE) }
            }
            Self::Agent => KindInfo { loads_on_demand: true, ..file("agent", CONTRACT_FILE) },
            Self::Rule => file("rule", "rule.md"),
            Self::Hook => file("hook", "hook.json"),
            Self::Mcp => file("mcp", "server.json"),
        }
    }

    pub fn as_str(self) -> &'static str {
        self.info().name
    }

    /// The key of the item's main file in [`Item::files`].
    pub fn main_file(self) -> &'static str {
        self.info().main_file
    }

    /// Whether a source keeps such an item as a folder, and not as one file.
    pub fn is_folder(self) -> bool {
        self.info().is_folder
    }

    /// Whether a host lists such an item and loads it when needed. The others act unasked.
    pub fn loads_on_demand(self) -> bool {
        self.info().loads_on_demand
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
        match &self.path {
            Some(path) if self.id.kind.is_folder() && !self.is_command() => {
                format!("{path}/{file}")
            }
            Some(path) => path.to_string(),
            None => file.to_owned(),
        }
    }

    /// Whether its source has it as a command, in one file.
    fn is_command(&self) -> bool {
        let extension = self.path.as_ref().and_then(|path| path.as_str().rsplit_once('.'));
        self.files.len() == 1 && matches!(extension, Some((_, "md" | "toml")))
    }

    /// For an item of one file, its text below any frontmatter.
    pub fn body(&self) -> Option<&str> {
        if self.id.kind.is_folder() {
            return None;
        }
        Some(frontmatter::without_leading_blank_lines(frontmatter::body(self.main()?.text()?)))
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
