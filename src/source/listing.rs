//! Every file of a source, whatever kind of source it is.

use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use super::git::{self, EntryKind};
use crate::base::content::Blob;
use crate::base::digest::Digest;
use crate::base::embedded;
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;
use crate::model::item::is_litter;
use crate::sys::memo::Stamp;

/// How many files links may add to a listing. A few links to folders of links multiply quickly.
const LINKED_FILES: usize = 100_000;

pub(crate) struct Listing {
    pub files: Vec<File>,
    /// What was left out, by path.
    pub omitted: Vec<(String, Omission)>,
    pub reader: Reader,
}

#[derive(Clone)]
pub(crate) struct File {
    pub path: RelPath,
    pub size: u64,
    pub stamp: Option<Stamp>,
    pub content: Content,
}

#[derive(Clone)]
pub(crate) enum Content {
    /// At the file's own path, or at the one that a link led to.
    Disk(Option<RelPath>),
    Git(Arc<git::Entry>),
    Embedded(&'static embedded::File),
}

pub(crate) enum Reader {
    Memory,
    Disk(PathBuf),
    Git(Arc<git::Repository>),
}

#[derive(Debug, Clone)]
pub(crate) enum Omission {
    Ignored,
    /// Passed over on purpose, for this reason.
    Skipped(&'static str),
    Failed(Error),
}

pub(crate) const LINK_OUT: Omission =
    Omission::Skipped("is a link that leads to no file of the source");

impl AsRef<str> for File {
    fn as_ref(&self) -> &str {
        self.path.as_str()
    }
}

impl Listing {
    pub(crate) fn new(reader: Reader) -> Self {
        Self { files: Vec::new(), omitted: Vec::new(), reader }
    }

    pub(crate) fn add_embedded(&mut self, file: &'static embedded::File) {
        let (path, size) = (RelPath::fixed(file.path), file.bytes.len() as u64);
        self.files.push(File { path, size, stamp: None, content: Content::Embedded(file) });
    }

    pub(crate) fn of_commit(repository: Arc<git::Repository>, commit: &str) -> Result<Self> {
        let (mut files, mut omitted, mut links) = (Vec::new(), Vec::new(), Vec::new());
        for entry in repository.list(commit)? {
            let shown = String::from_utf8_lossy(&entry.path).into_owned();
            let path = std::str::from_utf8(&entry.path)
                .map_err(|_| Error::new(format!("the name `{shown}` is not Unicode")));
            match (path.and_then(RelPath::new), &entry.kind) {
                _ if shown.split('/').any(is_litter) => {}
                (Err(error), _) => omitted.push((shown, Omission::Failed(error))),
                (_, EntryKind::Submodule) => {
                    omitted.push((shown, Omission::Skipped("is a submodule")));
                }
                (Ok(path), EntryKind::Link) if entry.size < 4096 => links.push((path, entry)),
                (_, EntryKind::Link) => omitted.push((shown, LINK_OUT)),
                (Ok(path), kind) => {
                    let mode = if matches!(kind, EntryKind::Executable) { "+x" } else { "" };
                    let stamp = Some(Digest::of_all([entry.object.as_str(), mode]).0);
                    files.push(File {
                        path,
                        size: entry.size,
                        stamp,
                        content: Content::Git(entry.into()),
                    });
                }
            }
        }
        let targets = if links.is_empty() {
            Vec::new()
        } else {
            repository.read(&links.iter().map(|(_, entry)| entry).collect::<Vec<_>>())?
        };
        let links = links.into_iter().zip(targets).map(|((path, _), target)| {
            let target = target.text().and_then(|target| follow(path.parent().as_ref(), target));
            (path, target)
        });
        let mut listing = Self { files, omitted, reader: Reader::Git(repository) };
        listing.follow_links(links.collect());
        Ok(listing)
    }

    /// Lists what each link leads to under the link's own path, and sorts the files.
    pub(crate) fn follow_links(&mut self, mut links: Vec<(RelPath, Option<RelPath>)>) {
        let limit = self.files.len() + LINKED_FILES;
        loop {
            self.files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
            let overlaps =
                |a: &RelPath, b: &RelPath| a == b || a.below(b).is_some() || b.below(a).is_some();
            let mut pending: Vec<RelPath> = links.iter().map(|(path, _)| path.clone()).collect();
            pending.sort();
            let mut added = Vec::new();
            // A link waits for the links that lie in or on the way to its target, so a loop is never followed.
            links.retain(|(link, target)| {
                let Some(target) = target
                    .as_ref()
                    .filter(|target| !pending.iter().any(|other| overlaps(other, target)))
                else {
                    return true;
                };
                let start = self.files.partition_point(|file| file.path < *target);
                let near = self.files[start..]
                    .iter()
                    .take_while(|file| file.path.as_str().starts_with(target.as_str()));
                let before = added.len();
                added.extend(
                    near.take(limit.saturating_sub(self.files.len() + before)).filter_map(|file| {
                        let path = if file.path == *target {
                            link.clone()
                        } else {
                            link.join(&file.path.below(target)?)
                        };
                        let content = match &file.content {
                            Content::Disk(None) => Content::Disk(Some(file.path.clone())),
                            other => other.clone(),
                        };
                        Some(File { path, content, ..*file })
                    }),
                );
                if self.files.len() + added.len() >= limit {
                    self.omitted.push((
                        link.to_string(),
                        Omission::Failed(Error::new(format!(
                            "the link `{link}` leads to too many files"
                        ))),
                    ));
                    return false;
                }
                added.len() == before
            });
            if added.is_empty() {
                break;
            }
            self.files.append(&mut added);
        }
        self.omitted.extend(links.into_iter().map(|(link, _)| (link.to_string(), LINK_OUT)));
    }

    /// The files at these indexes, in order, read side by side.
    pub(crate) fn read(&self, indexes: &[usize]) -> Vec<Result<Blob>> {
        match &self.reader {
            Reader::Git(_) => self.read_in_turn(indexes),
            _ => indexes.par_iter().flat_map_iter(|index| self.read_in_turn(&[*index])).collect(),
        }
    }

    pub(crate) fn read_in_turn(&self, indexes: &[usize]) -> Vec<Result<Blob>> {
        let files = indexes.iter().map(|index| &self.files[*index]);
        if let (Reader::Git(repository), false) = (&self.reader, indexes.is_empty()) {
            let entries = files.filter_map(|file| {
                if let Content::Git(entry) = &file.content { Some(&**entry) } else { None }
            });
            let entries: Vec<_> = entries.collect();
            let with_mode = |(blob, entry): (Blob, &&git::Entry)| {
                Ok(blob.executable(matches!(entry.kind, EntryKind::Executable)))
            };
            return match repository.read(&entries) {
                Ok(blobs) => blobs.into_iter().zip(&entries).map(with_mode).collect(),
                Err(error) => vec![Err(error); indexes.len()],
            };
        }
        let read = |file: &File| match (&file.content, &self.reader) {
            (Content::Embedded(file), _) => Ok(Blob::new(file.bytes).executable(file.executable)),
            (Content::Disk(linked), Reader::Disk(root)) => {
                Blob::read(&linked.as_ref().unwrap_or(&file.path).under(root))
            }
            _ => unreachable!("a listing's files are of its reader's kind"),
        };
        files.map(read).collect()
    }
}

/// Where a relative path leads from a folder of the source, if it stays inside.
pub(crate) fn follow(folder: Option<&RelPath>, target: &str) -> Option<RelPath> {
    let mut parts: Vec<&str> =
        folder.into_iter().flat_map(|folder| folder.as_str().split('/')).collect();
    for part in target.strip_suffix('/').unwrap_or(target).split('/') {
        match part {
            "." => {}
            ".." => drop(parts.pop()?),
            part => parts.push(part),
        }
    }
    RelPath::new(parts.join("/")).ok()
}
