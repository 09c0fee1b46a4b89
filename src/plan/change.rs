//! One file's change.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::content::{Blob, Version};
use crate::base::text;
use crate::state::stored::Stored;

#[derive(Debug, Clone)]
pub struct Change {
    /// A real path.
    pub path: PathBuf,
    /// What must still be there when the change is applied.
    pub before: Option<Mark>,
    pub after: Option<Node>,
    pub role: Role,
}

#[derive(Debug, Clone)]
pub enum Node {
    File(Blob),
    /// We make no links, but an undo puts back one that an adoption replaced.
    Link(PathBuf),
}

/// Enough to recognise a [`Node`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Mark {
    File(Version),
    Link { link: PathBuf },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// What it replaces can be had again from a source.
    Generated,
    /// What it replaces may exist nowhere else, so that is flushed to disk first.
    Precious,
    /// This checkout's own record.
    Local,
}

impl Node {
    pub fn mark(&self) -> Mark {
        match self {
            Self::File(blob) => Mark::File(blob.version),
            Self::Link(target) => Mark::Link { link: target.clone() },
        }
    }
}

impl Mark {
    /// Whether the content is the same. Losing an executable bit loses no work.
    pub fn matches(a: Option<&Self>, b: Option<&Self>) -> bool {
        match (a, b) {
            (Some(Self::File(a)), Some(Self::File(b))) => a.digest == b.digest,
            _ => a == b,
        }
    }
}

impl Change {
    /// `None` if the file is already as wanted.
    pub fn of_file(
        path: PathBuf,
        before: Option<Version>,
        after: Option<Blob>,
        role: Role,
    ) -> Option<Self> {
        (before != after.as_ref().map(|blob| blob.version)).then(|| Self {
            path,
            before: before.map(Mark::File),
            after: after.map(Node::File),
            role,
        })
    }

    /// Gives a text file a new text, with the line endings that it has, or deletes it.
    pub fn of_text(stored: &Stored, after: Option<&str>, role: Role) -> Option<Self> {
        let after = after.map(|after| match &stored.text {
            Some(before) if before.contains('\n') => {
                Blob::new(text::with_endings_of(after, before).into_owned())
            }
            _ => Blob::new(after),
        });
        Self::of_file(stored.path.clone(), stored.version(), after, role)
    }
}
