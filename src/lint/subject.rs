//! One item as lint sees it: its files, and the facts about where it lies.

use std::sync::Arc;

use crate::base::rel_path::{RelPath, split};
use crate::base::text;
use crate::model::item::{Item, Kind};
use crate::model::platform::Format;
use crate::source::discover::{Shape, file_stem};

#[derive(Debug, Clone)]
pub(crate) struct Subject {
    pub(super) kind: Kind,
    /// The skill's folder or the agent's file, as messages show it.
    pub(super) path: String,
    /// The name of that folder, or of that file without its suffix.
    pub(super) stem: String,
    /// The main file comes first.
    pub(super) files: Vec<File>,
    pub(super) place: Option<Place>,
    pub(super) shape: Shape,
    /// Whether the way to it leads through a linked folder, and if so where.
    pub(super) link: Option<Link>,
}

#[derive(Debug, Clone)]
pub(crate) struct File {
    /// Within the skill's folder.
    pub name: String,
    pub content: Content,
    pub link: Option<Link>,
}

#[derive(Debug, Clone)]
pub(crate) enum Content {
    Bytes(Arc<Vec<u8>>),
    /// Not text, too large, or not ours to read.
    Skipped,
    Unreadable(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Link {
    InProject,
    OutOfProject,
}

/// A folder that hosts read, and an item's position in it.
#[derive(Debug, Clone)]
pub(crate) struct Place {
    /// What holds the folder: a project, or the user's home. Ends in a slash.
    pub root: String,
    /// As the platforms spell it, such as `.claude/agents` or `~/.claude/agents`.
    pub folder: String,
    /// The item's path below the folder.
    pub rest: String,
    /// The ids of the hosts that take the item from here.
    pub readers: Vec<String>,
    /// How agent files in the folder are written.
    pub format: Format,
}

impl Subject {
    pub(super) fn from_item(item: &Item) -> Self {
        let path = item.path.as_ref().map_or(".", RelPath::as_str);
        let kind = item.id.kind;
        let files = &item.files;
        let file = |name: &str| {
            let content = match files.get(name).map(|blob| blob.bytes()) {
                Some(Some(bytes)) => Content::Bytes(Arc::new(bytes.to_vec())),
                Some(None) => Content::Skipped,
                None => Content::Unreadable("there is no such file".to_owned()),
            };
            File { name: name.to_owned(), content, link: None }
        };
        let others = files.keys().map(RelPath::as_str).filter(|name| *name != kind.main_file());
        let files = [kind.main_file()].into_iter().chain(others).map(file).collect();
        let is_folder = kind.is_folder() && item.adaptation.original.is_none();
        let shape = if is_folder { Shape::Folder } else { Shape::File };
        let stem = if item.path.is_some() { stem_of(shape, path) } else { item.id.name.as_str() };
        let stem = stem.to_owned();
        Self { kind, path: path.to_owned(), stem, files, place: None, shape, link: None }
    }

    /// An agent file that hosts read as it stands, as against a contract.
    pub(super) fn host_agent(&self) -> Option<&Place> {
        if self.kind == Kind::Agent { self.place.as_ref() } else { None }
    }

    pub(super) fn is_folder(&self) -> bool {
        matches!(self.shape, Shape::Folder | Shape::Miscased)
    }

    pub(super) fn is_contract(&self) -> bool {
        self.kind == Kind::Agent && self.place.is_none()
    }

    /// Whether the same item is likely to be found in another place too.
    pub(super) fn is_copy(&self) -> bool {
        let is_in_host_folder = !self.kind.loads_on_demand() && self.path.starts_with('.');
        self.place.is_some() || self.link.is_some() || is_in_host_folder
    }

    pub(super) fn path_of(&self, file: usize) -> String {
        let name = &self.files[file].name;
        match &*self.path {
            path if !self.is_folder() => path.to_owned(),
            "." => name.clone(),
            folder => format!("{folder}/{name}"),
        }
    }
}

impl File {
    pub(crate) fn bytes(&self) -> Option<&[u8]> {
        match &self.content {
            Content::Bytes(bytes) => Some(bytes),
            Content::Skipped | Content::Unreadable(_) => None,
        }
    }

    pub(crate) fn text(&self) -> Option<&str> {
        text::decode(self.bytes()?).ok()
    }
}

/// The name of a folder, or of a file without its suffix.
pub(super) fn stem_of(shape: Shape, path: &str) -> &str {
    let name = split(path).1;
    if matches!(shape, Shape::Folder | Shape::Miscased) { name } else { file_stem(name) }
}
