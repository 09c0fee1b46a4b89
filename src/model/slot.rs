//! Where one copy of an item lives, written as a pattern with `*` for the item's name.
//!
//! | Form | Example |
//! |---|---|
//! | A folder | `.claude/skills/*` |
//! | A file | `.claude/agents/*.md` |
//! | A marked section of a text file | `AGENTS.md#*` |
//! | The same, within a string of a settings file | `.codex/config.toml#/developer_instructions#*` |
//! | An entry under a key of a JSON or TOML file | `.mcp.json#/mcpServers/*` |
//! | Elements of a list in such a file | `.claude/settings.json#/hooks/Stop/-` |

use std::fmt;

use serde::{Deserialize, Serialize};

use super::name::Name;
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;

/// The lock stores slots and not paths, so an entry survives a rename and cannot name another
/// item's file.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Slot {
    location: String,
    form: Form,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Form {
    Folder,
    /// `suffix` follows the name: an ending such as `.md`, or a path within the item's folder.
    File {
        suffix: String,
    },
    /// With a JSON `pointer`, the section lies in the string that it points to.
    Section {
        pointer: Option<String>,
    },
    /// A JSON pointer. A last step of `*` is the item's name, and one of `-` means list elements.
    Entry {
        pointer: String,
    },
}

impl Slot {
    /// A folder if `suffix` is empty, and otherwise a file.
    pub fn in_folder(folder: impl Into<String>, suffix: impl Into<String>) -> Result<Self> {
        let suffix = suffix.into();
        RelPath::new(format!("name{suffix}"))?;
        let form = if suffix.is_empty() { Form::Folder } else { Form::File { suffix } };
        Ok(Self { location: folder.into(), form })
    }

    pub fn section(file: impl Into<String>, pointer: Option<String>) -> Self {
        Self { location: file.into(), form: Form::Section { pointer } }
    }

    pub fn entry(file: impl Into<String>, pointer: impl Into<String>) -> Self {
        Self { location: file.into(), form: Form::Entry { pointer: pointer.into() } }
    }

    /// The folder that holds the copies, or the shared file. It is relative in a project and
    /// absolute in the user's library.
    pub fn location(&self) -> &str {
        &self.location
    }

    pub fn form(&self) -> &Form {
        &self.form
    }

    /// What follows the name in a file's path. Empty for the other forms.
    pub fn suffix(&self) -> &str {
        if let Form::File { suffix } = &self.form { suffix } else { "" }
    }

    pub fn is_folder(&self) -> bool {
        self.form == Form::Folder
    }

    /// Whether it is part of a file that also holds other items, or the user's own text.
    pub fn is_in_shared_file(&self) -> bool {
        matches!(self.form, Form::Section { .. } | Form::Entry { .. })
    }

    #[must_use]
    pub fn with_location(&self, location: String) -> Self {
        Self { location, form: self.form.clone() }
    }

    /// The file or folder on disk that holds the copy.
    pub fn path(&self, name: &Name) -> String {
        if self.is_in_shared_file() {
            self.location.clone()
        } else {
            format!("{}/{name}{}", self.location, self.suffix())
        }
    }

    /// How messages name the copy.
    pub fn label(&self, name: &Name) -> String {
        match self.pointer(name) {
            Some(pointer) => format!("{}#{}", self.location, pointer.trim_end_matches("/-")),
            None => self.path(name),
        }
    }

    /// The JSON pointer within a settings file, with the name filled in.
    pub fn pointer(&self, name: &Name) -> Option<String> {
        match &self.form {
            Form::Entry { pointer } => Some(match pointer.strip_suffix("/*") {
                Some(table) => format!("{table}/{name}"),
                None => pointer.clone(),
            }),
            Form::Section { pointer } => pointer.clone(),
            Form::Folder | Form::File { .. } => None,
        }
    }

    /// For a file inside an item's folder, the folder's slot and the path within it.
    pub fn within_folder(&self) -> Option<(Self, RelPath)> {
        let path = RelPath::new(self.suffix().strip_prefix('/')?).ok()?;
        Some((Self { location: self.location.clone(), form: Form::Folder }, path))
    }

    /// The slot under which this one is read and written: the enclosing folder's, or itself.
    #[must_use]
    pub fn outermost(&self) -> Self {
        self.within_folder().map_or_else(|| self.clone(), |(folder, _)| folder)
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let location = &self.location;
        match &self.form {
            Form::Folder => write!(f, "{location}/*"),
            Form::File { suffix } => write!(f, "{location}/*{suffix}"),
            Form::Section { pointer: None } => write!(f, "{location}#*"),
            Form::Section { pointer: Some(pointer) } => write!(f, "{location}#{pointer}#*"),
            Form::Entry { pointer } => write!(f, "{location}#{pointer}"),
        }
    }
}

impl TryFrom<String> for Slot {
    type Error = Error;

    fn try_from(pattern: String) -> Result<Self> {
        if let Some(rest) = pattern.strip_suffix("#*") {
            return Ok(match split_pointer(rest) {
                Some((file, pointer)) => Self::section(file, Some(pointer.to_owned())),
                None => Self::section(rest, None),
            });
        }
        if let Some((file, pointer)) = split_pointer(&pattern) {
            return Ok(Self::entry(file, pointer));
        }
        let invalid = || Error::new(format!("`{pattern}` is not a folder followed by `/*`"));
        let (folder, suffix) = pattern.rsplit_once("/*").ok_or_else(invalid)?;
        Self::in_folder(folder, suffix)
    }
}

/// Splits `FILE#/pointer`. The file needs an extension, so a folder named `C#` is not taken for one.
pub fn split_pointer(text: &str) -> Option<(&str, &str)> {
    let at = text.rfind("#/")?;
    let file = &text[..at];
    std::path::Path::new(file).extension()?;
    Some((file, &text[at + 1..]))
}

impl From<Slot> for String {
    fn from(slot: Slot) -> Self {
        slot.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_is_read_back_as_it_was_written() {
        let name = Name::new("x").unwrap();
        for (pattern, path, label) in [
            (".claude/skills/*", ".claude/skills/x", ".claude/skills/x"),
            ("/home/C#/agents/*.md", "/home/C#/agents/x.md", "/home/C#/agents/x.md"),
            ("AGENTS.md#*", "AGENTS.md", "AGENTS.md"),
            ("a.toml#/text#*", "a.toml", "a.toml#/text"),
            (".mcp.json#/servers/*", ".mcp.json", ".mcp.json#/servers/x"),
            ("a.json#/hooks/Stop/-", "a.json", "a.json#/hooks/Stop"),
        ] {
            let slot = Slot::try_from(pattern.to_owned()).unwrap();
            assert_eq!(
                [slot.to_string(), slot.path(&name), slot.label(&name)],
                [pattern, path, label]
            );
        }
    }
}
