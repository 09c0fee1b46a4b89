//! A hand-written item as one place holds it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::base::content::{Blob, Tree};
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;
use crate::model::item::{ItemId, Kind, SKILL_FILE};
use crate::model::name::Name;
use crate::model::platform::Platform;

pub(super) struct Found<'a> {
    pub id: ItemId,
    /// The item as the project's own source would hold it, if it were nowhere else.
    pub files: Tree,
    /// The folder or the file that it is in.
    pub path: PathBuf,
    pub original: Original,
    /// The host that it was written for, if its place says so.
    pub host: Option<&'a Platform>,
    /// What that host would no longer obey. Such an item is adopted only by name.
    pub loss: Option<String>,
    pub note: Option<String>,
}

/// What is at the path.
pub(super) enum Original {
    Folder(Tree),
    File(Blob),
    /// The user's text in a file of instructions, which may hold our sections too.
    Instructions(String),
    /// A server, or a hook's element with one command.
    Entry {
        pointer: String,
        value: Value,
    },
}

/// What could not be read, and so stays where it is.
pub(super) struct Unread {
    pub path: PathBuf,
    /// The item that it is meant to be. Others of that name must stay too.
    pub id: Option<ItemId>,
    pub error: Error,
}

#[derive(Default)]
pub(super) struct Findings<'a> {
    pub found: Vec<Found<'a>>,
    pub unread: Vec<Unread>,
    /// The files with a hook at an event that only their host has, and that event.
    pub own_events: BTreeSet<(PathBuf, String)>,
    /// Each link in a host's folder, and the real path that it leads to.
    pub links: Vec<(PathBuf, PathBuf)>,
}

impl Found<'_> {
    /// An item of one file, which is `main` in the project's own source.
    pub(super) fn new(id: ItemId, main: Blob, path: &Path, original: Original) -> Self {
        let files = [(RelPath::fixed(id.kind.main_file()), main)].into();
        Self { id, files, path: path.to_owned(), original, host: None, loss: None, note: None }
    }

    pub(super) fn main(&self) -> &str {
        self.files.get(self.id.kind.main_file()).and_then(Blob::text).unwrap_or_default()
    }

    /// Whether this very finding is one of `others`.
    pub(super) fn is_among(&self, others: &[&Found]) -> bool {
        others.iter().any(|other| std::ptr::eq(*other, self))
    }

    /// The file by which git's view of it is judged.
    pub(super) fn file(&self) -> PathBuf {
        match self.original {
            Original::Folder(_) => self.path.join(SKILL_FILE),
            _ => self.path.clone(),
        }
    }
}

impl<'a> Findings<'a> {
    /// `name` is the one that the place gives the item, for when it cannot be read.
    pub(super) fn add(&mut self, path: &Path, kind: Kind, name: &str, result: Result<Found<'a>>) {
        match result {
            Ok(found) => self.found.push(found),
            Err(error) => {
                let id = Name::from_text(name).map(|name| ItemId { kind, name });
                self.unread.push(Unread { path: path.to_owned(), id, error });
            }
        }
    }

    /// For a fault that concerns no one item.
    pub(super) fn refuse(&mut self, path: &Path, error: Error) {
        self.unread.push(Unread { path: path.to_owned(), id: None, error });
    }
}

/// The id that a file's name gives its item.
pub(super) fn named(kind: Kind, stem: &str, shown: &str) -> Result<ItemId> {
    let name = Name::from_text(stem)
        .ok_or_else(|| Error::new(format!("`{shown}` has no usable name")).hint("rename it"))?;
    Ok(ItemId { kind, name })
}
