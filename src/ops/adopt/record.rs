//! `.skillfoundry/adopted.json`: where each adopted item was, so that `uninstall` can put it back.
//!
//! It is committed, since a teammate's clone has no history of the adoption.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::cut::Cut;
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::rel_path::{self, RelPath};
use crate::base::text;
use crate::engine::Workspace;
use crate::model::platform::Scope;
use crate::state::installation::STATE_FOLDER;
use crate::state::snapshot::TextSnapshot;
use crate::sys::files;

pub(super) const FILE_NAME: &str = "adopted.json";
const FORMAT: u32 = 1;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(super) struct Record {
    version: u32,
    /// By `kind:name`.
    pub items: BTreeMap<String, Adopted>,
    /// The files that a generator had joined its rules into, with the text that was taken out.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub generated: BTreeMap<String, String>,
    /// Whether the stock files of the shell-script installer were removed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub replaced_shell_install: bool,
}

/// Paths are relative to the project. In the user's library they start with `~/`.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(super) struct Adopted {
    /// The real folders that held a skill.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub folders: Vec<String>,
    /// By folder, each `SKILL.md` that is not the same as the item's.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub skill_files: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<OriginalFile>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub entries: Vec<OriginalEntry>,
    /// The links to the first folder, or else to the first file.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<String>,
    /// The digest of the item's main file as it was adopted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub main: Option<Digest>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skills_lock: Option<SkillsLockEntry>,
}

/// A file that was an agent, a command or a rule.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct OriginalFile {
    pub path: String,
    /// Its text, if the item's main file is not the same.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// Whether it is a file of instructions, which may hold other text beside the item's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_shared: bool,
}

/// A server or a hook in a settings file.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct OriginalEntry {
    pub path: String,
    /// With a last step of `-`, the value is one element of a list.
    pub pointer: String,
    pub value: Value,
    /// The host whose format it has, if it is not a generator's source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub platform: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cut: Option<Cut>,
}

/// What the `skills` tool's lock said.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct SkillsLockEntry {
    pub version: u64,
    pub name: String,
    pub entry: Value,
}

impl Record {
    /// An absent file reads as an empty record.
    pub(super) fn read(workspace: &Workspace) -> Result<(TextSnapshot, Self)> {
        let label = format!("{STATE_FOLDER}/{FILE_NAME}");
        let file = workspace.installation.read_top_file(&label)?;
        let Some(saved) = &file.text else { return Ok((file, Self::default())) };
        let record: Self = serde_json::from_str(text::without_bom(saved)).map_err(|error| {
            Error::new(format!("`{label}` is damaged: {error}")).hint("restore it from git")
        })?;
        if record.version > FORMAT {
            return Err(Error::new(format!("`{label}` was written by a newer skillfoundry"))
                .hint("run `skillfoundry self-update`"));
        }
        Ok((file, record))
    }

    /// `None` if there is nothing to record.
    pub(super) fn into_text(mut self) -> Option<String> {
        self.version = FORMAT;
        let has_content = !self.items.is_empty() || self.replaced_shell_install;
        has_content.then(|| format!("{:#}\n", serde_json::json!(self)))
    }
}

/// How the record names a real path.
pub(super) fn label(workspace: &Workspace, path: &Path) -> String {
    match real_home(workspace).filter(|home| path.starts_with(home)) {
        Some(home) => format!("~/{}", files::shown(path, &home)),
        None => workspace.installation.label(path),
    }
}

/// The path that a label names, with a link at its end left as it is. A clone may have brought the
/// record, so the label is checked.
pub(super) fn path(workspace: &Workspace, label: &str) -> Result<PathBuf> {
    if let Some((home, rest)) = real_home(workspace).zip(label.strip_prefix("~/")) {
        return Ok(RelPath::new(rest)?.under(&home));
    }
    let installation = &workspace.installation;
    let (folder, name) = rel_path::split(label);
    let folder = if folder.is_empty() {
        installation.root.clone()
    } else {
        installation.path(&installation.relabel(folder)?)
    };
    Ok(RelPath::new(name)?.under(&folder))
}

/// The home folder, if the installation is the user's library.
fn real_home(workspace: &Workspace) -> Option<PathBuf> {
    if workspace.installation.scope != Scope::Global {
        return None;
    }
    files::resolve(&workspace.env.home().ok()?).ok()
}
