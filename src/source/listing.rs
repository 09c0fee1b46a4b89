//! Every file of a source, whatever kind of source it is.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use super::git::{self, EntryKind};
use crate::base::content::Blob;
use crate::base::digest::Digest;
use crate::base::embedded;
use crate::base::error::{Error, Result};
use crate::base::rel_path::{RelPath, resolve_dots, split};
use crate::model::item::is_litter;
use crate::sys::stamp::Stamp;

/// How many files links may add to a listing. A few links to folders of links multiply quickly.
const MAX_LINKED_FILES: usize = 100_000;

pub(crate) struct Listing {
    /// Sorted by path.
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
    /// Whether the way to it leads through a link.
    pub is_linked: bool,
}

#[derive(Clone)]
pub(crate) enum Content {
    /// At the file's own path, or at the one that a link led to.
    Disk(Option<RelPath>),
    Git(Arc<git::Entry>),
    Embedded(&'static embedded::File),
    /// A file that the source does not have as such.
    Added(Blob),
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

impl File {
    pub(crate) fn new(path: RelPath, size: u64, stamp: Option<Stamp>, content: Content) -> Self {
        Self { path, size, stamp, content, is_linked: false }
    }
}

impl Listing {
    /// Each of `links` is a link's path and where it leads, if that is in the source.
    pub(crate) fn new(
        files: Vec<File>,
        links: Vec<(RelPath, Option<RelPath>)>,
        omitted: Vec<(String, Omission)>,
        reader: Reader,
    ) -> Self {
        let mut listing = Self { files, omitted, reader };
        listing.follow_links(links);
        listing
    }

    pub(crate) fn from_embedded(files: impl Iterator<Item = &'static embedded::File>) -> Self {
        let file = |file: &'static embedded::File| {
            let size = file.bytes.len() as u64;
            File::new(RelPath::fixed(file.path), size, None, Content::Embedded(file))
        };
        Self::new(files.map(file).collect(), Vec::new(), Vec::new(), Reader::Memory)
    }

    pub(crate) fn from_commit(repository: Arc<git::Repository>, commit: &str) -> Result<Self> {
        let mut files = Vec::new();
        let mut omitted = Vec::new();
        let mut links = Vec::new();
        for entry in repository.list(commit)? {
            let shown = entry.path_text().into_owned();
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
                    files.push(File::new(path, entry.size, stamp, Content::Git(entry.into())));
                }
            }
        }
        let targets = repository.read(&links.iter().map(|(_, entry)| entry).collect::<Vec<_>>())?;
        let links = links.into_iter().zip(targets).map(|((path, _), target)| {
            let target = target.text().and_then(|it| resolve_dots(split(path.as_str()).0, it));
            (path, target.and_then(|target| RelPath::new(target).ok()))
        });
        Ok(Self::new(files, links.collect(), omitted, Reader::Git(repository)))
    }

    /// Lists what each link leads to under the link's own path, and sorts the files.
    fn follow_links(&mut self, mut links: Vec<(RelPath, Option<RelPath>)>) {
        let limit = self.files.len() + MAX_LINKED_FILES;
        loop {
            self.files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
            let pending: Vec<RelPath> = links.iter().map(|(path, _)| path.clone()).collect();
            let mut added = Vec::new();
            links.retain(|(link, target)| {
                let Some(target) = target else { return true };
                // A link waits for those in or on the way to its target, so a loop is never followed.
                if pending.iter().any(|other| overlap(other, target)) {
                    return true;
                }
                let before = added.len();
                let room = limit.saturating_sub(self.files.len() + before);
                added.extend(self.files_through(link, target).take(room));
                if self.files.len() + added.len() >= limit {
                    let error = Error::new(format!("the link `{link}` leads to too many files"));
                    self.omitted.push((link.to_string(), Omission::Failed(error)));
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

    /// The file or the folder `target`, as it is seen through `link`.
    fn files_through(&self, link: &RelPath, target: &RelPath) -> impl Iterator<Item = File> {
        let indexes =
            self.position(target.as_str()).into_iter().chain(self.range_below(target.as_str()));
        indexes.map(move |index| {
            let file = &self.files[index];
            let path = file.path.below(target).map_or_else(|| link.clone(), |it| link.join(&it));
            let content = match &file.content {
                Content::Disk(None) => Content::Disk(Some(file.path.clone())),
                other => other.clone(),
            };
            File { path, content, is_linked: true, ..*file }
        })
    }

    /// Adds files at paths that are free.
    pub(crate) fn add(&mut self, files: impl Iterator<Item = (RelPath, Blob)>) {
        let file = |(path, blob): (RelPath, Blob)| {
            let stamp = Digest::of_all([blob.version.to_string()]).0;
            File::new(path, blob.len, Some(stamp), Content::Added(blob))
        };
        let new: Vec<File> =
            files.filter(|(path, _)| self.position(path.as_str()).is_none()).map(file).collect();
        self.files.extend(new);
        self.files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    }

    pub(crate) fn position(&self, path: &str) -> Option<usize> {
        self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok()
    }

    /// The indexes of all files below a folder, which is empty for the top.
    pub(crate) fn range_below(&self, folder: &str) -> Range<usize> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let start = self.files.partition_point(|file| file.path.as_str() < prefix.as_str());
        let rest = &self.files[start..];
        start..start + rest.partition_point(|file| file.path.as_str().starts_with(&prefix))
    }

    /// Changes whenever one of these files may have.
    pub(crate) fn stamp(&self, indexes: &[usize]) -> Option<Digest> {
        let files = indexes.iter().map(|index| &self.files[*index]);
        let stamps: Option<Vec<[&[u8]; 2]>> =
            files.map(|file| Some([file.path.as_str().as_bytes(), file.stamp.as_ref()?])).collect();
        Some(Digest::of_all(stamps?.as_flattened()))
    }

    /// Whether two lists of files have the same content, if that is known without reading them.
    pub(crate) fn have_same_content(&self, a: &[usize], b: &[usize]) -> Option<bool> {
        let stamp = |index: &usize| self.files[*index].stamp;
        matches!(self.reader, Reader::Git(_)).then(|| a.iter().map(stamp).eq(b.iter().map(stamp)))
    }

    /// The files at these indexes, in order, read side by side.
    pub(crate) fn read(&self, indexes: &[usize]) -> Vec<Result<Blob>> {
        match &self.reader {
            Reader::Git(_) => self.read_in_turn(indexes),
            _ => indexes.par_iter().map(|index| self.read_one(*index)).collect(),
        }
    }

    pub(crate) fn read_one(&self, index: usize) -> Result<Blob> {
        self.read_in_turn(&[index]).remove(0)
    }

    pub(crate) fn read_in_turn(&self, indexes: &[usize]) -> Vec<Result<Blob>> {
        let files = indexes.iter().map(|index| &self.files[*index]);
        let entries = files.clone().filter_map(|file| {
            if let Content::Git(entry) = &file.content { Some(&**entry) } else { None }
        });
        let mut from_git = Vec::new().into_iter();
        if let Reader::Git(repository) = &self.reader {
            match repository.read(&entries.collect::<Vec<_>>()) {
                Ok(blobs) => from_git = blobs.into_iter(),
                Err(error) => return vec![Err(error); indexes.len()],
            }
        }
        let read = |file: &File| match (&file.content, &self.reader) {
            (Content::Git(_), _) => Ok(from_git.next().expect("git gives a blob for each entry")),
            (Content::Embedded(file), _) => Ok(Blob::new(file.bytes).executable(file.executable)),
            (Content::Added(blob), _) => Ok(blob.clone()),
            (Content::Disk(linked), Reader::Disk(root)) => {
                Blob::read(&linked.as_ref().unwrap_or(&file.path).under(root))
            }
            _ => unreachable!("a listing's files are of its reader's kind"),
        };
        files.map(read).collect()
    }
}

fn overlap(a: &RelPath, b: &RelPath) -> bool {
    a == b || a.below(b).is_some() || b.below(a).is_some()
}
