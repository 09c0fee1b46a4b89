//! Looking files up by path, for the resolvers.

use std::collections::HashMap;
use std::path::Path;

use crate::base::text;
use crate::syntax::Outline;
use crate::sys::files;
use crate::workflow::change::role;
use crate::workflow::change::snapshot::Snapshot;

/// A folder is written without a final slash, and the project's root is empty.
pub(crate) struct Index<'a> {
    root: &'a Path,
    content: &'a Snapshot,
    pub files: &'a [(String, Outline)],
    by_path: HashMap<&'a str, usize>,
    by_folder: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Index<'a> {
    pub(crate) fn new(
        root: &'a Path,
        content: &'a Snapshot,
        files: &'a [(String, Outline)],
    ) -> Self {
        let mut index =
            Self { root, content, files, by_path: HashMap::new(), by_folder: HashMap::new() };
        for (at, (path, _)) in files.iter().enumerate() {
            index.by_path.insert(path, at);
            index.by_folder.entry(folder(path)).or_default().push(at);
        }
        index
    }

    pub(crate) fn path(&self, file: usize) -> &'a str {
        &self.files[file].0
    }

    /// The first file that is `stem` with one of the endings.
    pub(crate) fn find(&self, stem: &str, endings: &[&str]) -> Option<usize> {
        let path = |ending| format!("{stem}{ending}");
        endings
            .iter()
            .find_map(|ending| self.by_path.get(path(ending).trim_start_matches('/')).copied())
    }

    pub(crate) fn in_folder(&self, folder: &str) -> impl Iterator<Item = usize> {
        self.by_folder.get(folder).into_iter().flatten().copied()
    }

    /// The folders that hold a file of this name, such as `go.mod`.
    pub(crate) fn folders_with(&self, name: &str) -> impl Iterator<Item = &'a str> {
        self.content
            .0
            .keys()
            .filter(move |path| role::file_name(path) == name)
            .map(|path| folder(path))
    }

    /// The text of one of the project's files. One that cannot be read is empty.
    pub(crate) fn read(&self, path: &str) -> String {
        if !self.content.0.get(path).is_some_and(crate::workflow::change::snapshot::Entry::is_file)
        {
            return String::new();
        }
        let text = files::read_text(&self.root.join(path)).ok().flatten().unwrap_or_default();
        text::without_bom(&text).to_owned()
    }
}

pub(crate) fn folder(path: &str) -> &str {
    role::folder(path).unwrap_or_default()
}

/// `relative` from `folder`, without `.` and `..`. A path that leaves the project keeps its `..`.
pub(crate) fn join(folder: &str, relative: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => {
                parts.pop();
            }
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// The folders around a file, from its own out to the project's root.
pub(crate) fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder(path)), |inner| (!inner.is_empty()).then(|| folder(inner)))
}
