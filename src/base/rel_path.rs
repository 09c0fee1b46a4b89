//! A relative path that cannot leave its root or enter `.git`.

use std::borrow::Borrow;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::error::{Error, Result};

/// Stored with forward slashes, and checked once, when it is made.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct RelPath(String);

impl RelPath {
    pub fn new(path: impl Into<String>) -> Result<Self> {
        let path = path.into();
        match path.split('/').find_map(fault_in) {
            Some(fault) => Err(Error::new(format!("the path `{path}` {fault}"))),
            None => Ok(Self(path)),
        }
    }

    /// For paths written in our own code.
    pub fn fixed(path: &'static str) -> Self {
        Self::new(path).expect("a path in the source code is valid")
    }

    /// From a native path that is already relative.
    pub fn from_native(path: &Path) -> Result<Self> {
        let parts: Option<Vec<&str>> = path.iter().map(|part| part.to_str()).collect();
        let not_unicode = || Error::new(format!("the name `{}` is not Unicode", path.display()));
        Self::new(parts.ok_or_else(not_unicode)?.join("/"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn file_name(&self) -> &str {
        self.0.rsplit_once('/').map_or(&self.0, |(_, name)| name)
    }

    pub fn parent(&self) -> Option<Self> {
        self.0.rsplit_once('/').map(|(parent, _)| Self(parent.to_owned()))
    }

    #[must_use]
    pub fn join(&self, rest: &Self) -> Self {
        Self(format!("{}/{}", self.0, rest.0))
    }

    /// The rest of the path, if it lies below `folder`.
    pub fn below(&self, folder: &Self) -> Option<Self> {
        Some(Self(self.0.strip_prefix(&folder.0)?.strip_prefix('/')?.to_owned()))
    }

    pub fn under(&self, root: &Path) -> PathBuf {
        let mut path = PathBuf::with_capacity(root.as_os_str().len() + self.0.len() + 1);
        path.push(root);
        path.extend(self.0.split('/'));
        path
    }
}

/// A path's folder, which is empty at the top, and its last part.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// The rest of `path` after `folder`, which is empty for the folder itself. The empty folder is the top.
pub fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    match path.strip_prefix(folder)? {
        rest if folder.is_empty() || rest.is_empty() => Some(rest),
        rest => rest.strip_prefix('/'),
    }
}

/// Where a relative path leads from `folder`, without `.` and `..`. `None` if it leaves the top.
pub fn resolve_dots(folder: &str, path: &str) -> Option<String> {
    if path.starts_with('/') {
        return None;
    }
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        if part == ".." {
            parts.pop()?;
        } else if !matches!(part, "" | ".") {
            parts.push(part);
        }
    }
    Some(parts.join("/"))
}

fn fault_in(part: &str) -> Option<&'static str> {
    if matches!(part, "" | "." | "..") {
        Some("must be relative and stay inside its folder")
    } else if is_git_folder(part) {
        Some("lies inside `.git`")
    } else if part.contains(|c: char| c == '\\' || c.is_control()) {
        Some("holds a backslash or a control character")
    } else if cfg!(windows) && windows_refuses(part) {
        Some("has a name that Windows cannot hold")
    } else {
        None
    }
}

/// `.git` in each spelling that some file system takes for it.
pub fn is_git_folder(name: &str) -> bool {
    if name.starts_with(|c: char| c.is_ascii() && !matches!(c, '.' | 'g' | 'G')) {
        return false;
    }
    let ignorable = |c: &char| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    let spelled = |word: &str| {
        let mut letters = name.chars().filter(|c| !ignorable(c));
        word.chars().all(|c| letters.next().is_some_and(|got| got.eq_ignore_ascii_case(&c)))
            && letters.take_while(|c| *c != ':').all(|c| c == '.' || c == ' ')
    };
    spelled(".git") || spelled("git~1")
}

/// Whether Windows reserves this file name or forbids a character in it.
pub fn windows_refuses(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).trim_end().to_ascii_uppercase();
    let is_device = matches!(
        stem.as_bytes(),
        b"CON"
            | b"PRN"
            | b"AUX"
            | b"NUL"
            | [b'C', b'O', b'M', b'1'..=b'9']
            | [b'L', b'P', b'T', b'1'..=b'9']
    );
    is_device
        || name.ends_with(['.', ' '])
        || name.contains(['<', '>', ':', '"', '\\', '|', '?', '*'])
}

impl fmt::Display for RelPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Borrow<str> for RelPath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for RelPath {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for RelPath {
    type Error = Error;

    fn try_from(path: String) -> Result<Self> {
        Self::new(path)
    }
}
