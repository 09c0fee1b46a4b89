//! One change to a file, or to an item's part of a shared file.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::content::{Blob, FileId};
use crate::base::text;
use crate::model::name::Name;
use crate::model::slot::Slot;
use crate::state::snapshot::TextSnapshot;

#[derive(Debug, Clone)]
pub(crate) struct Change {
    /// With symbolic links resolved.
    pub path: PathBuf,
    /// What must still be there when the change is applied.
    pub before: Option<NodeId>,
    pub after: Option<Node>,
    pub role: Role,
    /// For a file that the user added to another copy, its path there. `undo` deletes the new file
    /// only while that one still exists.
    pub carried_from: Option<PathBuf>,
}

/// A change to one item's section or entry.
#[derive(Debug, Clone)]
pub(crate) struct PartChange {
    pub slot: Slot,
    pub name: Name,
    pub before: Option<Blob>,
    pub after: Option<Blob>,
    pub role: Role,
    /// Whether the lock has not had this part before. Restoring a part must not change the lock.
    pub is_new: bool,
}

#[derive(Debug, Clone)]
pub(crate) enum Node {
    File(Blob),
    /// We make no links of our own, but put back those that an adoption replaced.
    Link(PathBuf),
}

/// Enough to recognise a [`Node`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum NodeId {
    File(FileId),
    Link { link: PathBuf },
}

/// What is at stake in the file that a change replaces.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Role {
    /// A source or git can give the old content again.
    Generated,
    /// The old content may exist nowhere else. It is flushed to disk and kept in the history.
    Precious,
    /// A file of the user's, all of whose own text the new content keeps. It is flushed too.
    Rewritten,
    /// The committed text of edits that the copies have already, so `--check` does not count it.
    Record,
    /// This checkout's own record, which is neither shown nor counted.
    Local,
}

impl Node {
    pub(crate) fn id(&self) -> NodeId {
        match self {
            Self::File(blob) => NodeId::File(blob.version),
            Self::Link(target) => NodeId::Link { link: target.clone() },
        }
    }
}

impl NodeId {
    /// Whether the content is the same. Losing an executable bit loses no work.
    pub(crate) fn matches(a: Option<&Self>, b: Option<&Self>) -> bool {
        match (a, b) {
            (Some(Self::File(a)), Some(Self::File(b))) => a.digest == b.digest,
            _ => a == b,
        }
    }
}

impl Change {
    pub(crate) fn new(
        path: PathBuf,
        before: Option<NodeId>,
        after: Option<Node>,
        role: Role,
    ) -> Self {
        Self { path, before, after, role, carried_from: None }
    }

    /// The file's new text, unless it is deleted or is not text.
    pub(crate) fn text_after(&self) -> Option<&str> {
        match &self.after {
            Some(Node::File(blob)) => blob.text(),
            _ => None,
        }
    }

    /// `None` if the file is already as wanted.
    pub(crate) fn of_file(
        path: PathBuf,
        before: Option<FileId>,
        after: Option<Blob>,
        role: Role,
    ) -> Option<Self> {
        if before == after.as_ref().map(|blob| blob.version) {
            return None;
        }
        Some(Self::new(path, before.map(NodeId::File), after.map(Node::File), role))
    }

    /// Deletes a file that has this content.
    pub(crate) fn deletion(path: PathBuf, before: FileId, role: Role) -> Self {
        Self::new(path, Some(NodeId::File(before)), None, role)
    }

    /// Gives a text file a new text, with the line endings that it has, or deletes it.
    pub(crate) fn of_text(file: &TextSnapshot, after: Option<&str>, role: Role) -> Option<Self> {
        let after = after.map(|after| match &file.text {
            Some(before) if before.contains('\n') => {
                Blob::new(text::with_endings_of(after, before).into_owned())
            }
            _ => Blob::new(after),
        });
        Self::of_file(file.path.clone(), file.version(), after, role)
    }
}
