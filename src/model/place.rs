//! Where items go, as a pattern with `*` for the name: `.claude/agents/*.md`.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::name::Name;
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;

/// A record keyed by a place survives a rename, and cannot name a file of another item.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Place {
    folder: String,
    tail: String,
}

impl Place {
    /// `tail` follows the name: nothing for a skill, a suffix, or a path within a skill.
    pub fn new(folder: impl Into<String>, tail: impl Into<String>) -> Result<Self> {
        let (folder, tail) = (folder.into(), tail.into());
        RelPath::new(format!("name{tail}"))?;
        Ok(Self { folder, tail })
    }

    /// Relative to the project, or absolute in the user's library. `state::site` checks it.
    pub fn folder(&self) -> &str {
        &self.folder
    }

    pub fn tail(&self) -> &str {
        &self.tail
    }

    #[must_use]
    pub fn in_folder(&self, folder: String) -> Self {
        Self { folder, tail: self.tail.clone() }
    }

    pub fn of(&self, name: &Name) -> String {
        format!("{}/{name}{}", self.folder, self.tail)
    }

    /// For a place inside a skill's folder, the skill's place and the path within it.
    pub fn within_skill(&self) -> Option<(Self, RelPath)> {
        let path = RelPath::new(self.tail.strip_prefix('/')?).ok()?;
        Some((Self { folder: self.folder.clone(), tail: String::new() }, path))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/*{}", self.folder, self.tail)
    }
}

impl TryFrom<String> for Place {
    type Error = Error;

    fn try_from(pattern: String) -> Result<Self> {
        let invalid = || Error::new(format!("`{pattern}` is not a folder followed by `/*`"));
        let (folder, tail) = pattern.rsplit_once("/*").ok_or_else(invalid)?;
        Self::new(folder, tail)
    }
}

impl From<Place> for String {
    fn from(place: Place) -> Self {
        place.to_string()
    }
}
