//! An item as its source has it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::frontmatter;
use super::name::Name;
use super::reference::Adaptation;
use crate::base::content::{Blob, Tree, digest_of};
use crate::base::digest::Digest;
use crate::base::rel_path::{RelPath, split};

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
    /// What other items need from outside their own folders.
    Files,
}

/// The plain facts about a kind, so that other code asks for a fact and never names a kind.
impl Kind {
    pub const ALL: [Self; 6] =
        [Self::Skill, Self::Agent, Self::Rule, Self::Hook, Self::Mcp, Self::Files];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Skill => "skill",
            Self::Agent => "agent",
            Self::Rule => "rule",
            Self::Hook => "hook",
            Self::Mcp => "mcp",
            Self::Files => "files",
        }
    }

    /// What people call one.
    pub fn noun(self) -> &'static str {
        if self == Self::Mcp { "MCP server" } else { self.as_str() }
    }

    /// The key of the item's main file in [`Item::files`]. Empty if it has none.
    pub fn main_file(self) -> &'static str {
        match self {
            Self::Skill => SKILL_FILE,
            Self::Agent => CONTRACT_FILE,
            Self::Rule => "rule.md",
            Self::Hook => super::hook::HOOK_FILE,
            Self::Mcp => "server.json",
            Self::Files => "",
        }
    }

    /// Whether a source keeps such an item as a folder, and not as one file.
    pub fn is_folder(self) -> bool {
        matches!(self, Self::Skill | Self::Files)
    }

    /// Whether it is installed as a folder, whatever it is in its source.
    pub fn has_folder_copies(self) -> bool {
        self.is_folder() || self == Self::Hook
    }

    /// Whether a source keeps such an item as one entry of a file that holds several.
    pub fn is_entry(self) -> bool {
        self == Self::Mcp
    }

    /// Whether a host starts a command for it, unasked.
    pub fn runs_commands(self) -> bool {
        matches!(self, Self::Hook | Self::Mcp)
    }

    /// Whether a host lists such an item and loads it when needed. The others act unasked.
    pub fn loads_on_demand(self) -> bool {
        matches!(self, Self::Skill | Self::Agent)
    }

    /// Whether the manifest chooses such items. The others come and go with the items that need them.
    pub fn is_chosen(self) -> bool {
        self != Self::Files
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

    /// Reads what [`Self::qualified`] writes.
    pub fn parse(word: &str) -> Option<Self> {
        let (kind, name) = word.split_once(':')?;
        let kind = Kind::ALL.into_iter().find(|known| known.as_str() == kind)?;
        Some(Self { kind, name: Name::new(name).ok()? })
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
    pub adaptation: Adaptation,
    /// The installed items that it needs or links to.
    pub requires: Vec<ItemId>,
}

impl Item {
    pub fn new(id: ItemId, path: Option<RelPath>, files: Tree) -> Self {
        Self { id, path, files, adaptation: Adaptation::default(), requires: Vec::new() }
    }

    pub fn main(&self) -> Option<&Blob> {
        self.files.get(self.id.kind.main_file())
    }

    pub fn main_text(&self) -> Option<&str> {
        self.main()?.text()
    }

    /// Replaces the main file's text, and keeps its permissions.
    pub fn set_main_text(&mut self, text: impl Into<String>) {
        let main = match self.main() {
            Some(main) => main.with_text(text),
            None => Blob::new(text.into()),
        };
        self.files.insert(RelPath::fixed(self.id.kind.main_file()), main);
    }

    /// Replaces what [`Self::body`] gives, and keeps the frontmatter above it.
    pub fn set_body(&mut self, body: &str) {
        let (Some(text), Some(old)) = (self.main_text(), self.body()) else { return };
        let head = &text[..text.len() - old.len()];
        self.set_main_text(format!("{head}{body}"));
    }

    /// Where one of the item's files lies in its source.
    pub fn source_path(&self, file: &str) -> String {
        match &self.path {
            Some(path) if self.id.kind.is_folder() && self.adaptation.original.is_none() => {
                format!("{path}/{file}")
            }
            // Several servers share one file, and the last step of a path is the server's key.
            Some(path) if self.id.kind.is_entry() => split(path.as_str()).0.to_owned(),
            Some(path) => path.to_string(),
            None => file.to_owned(),
        }
    }

    /// The item with its main file as the source has it, without the frontmatter that we gave it.
    #[must_use]
    pub fn unconverted(&self) -> Self {
        let mut item = self.clone();
        if let Some(original) = &self.adaptation.original {
            item.set_main_text(original.as_str());
        }
        item
    }

    /// For an item of one file, its text below any frontmatter.
    pub fn body(&self) -> Option<&str> {
        if self.id.kind.is_folder() || self.id.kind.main_file().rsplit('.').next() != Some("md") {
            return None;
        }
        Some(frontmatter::without_leading_blank_lines(frontmatter::body(self.main_text()?)))
    }

    pub fn digest(&self) -> Digest {
        let files = digest_of(&self.files);
        if self.adaptation.is_empty() {
            return files;
        }
        let adaptation = serde_json::to_string(&self.adaptation).expect("every key is a string");
        // As in the files, line endings do not count.
        Digest::of_all([&files.0[..], adaptation.replace("\\r\\n", "\\n").as_bytes()])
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
        || (name.starts_with('.') && matches!(name.rsplit_once('.'), Some((_, "swp" | "swo"))))
}
