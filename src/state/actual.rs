//! What is really on disk in each of an item's slots.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;
use walkdir::WalkDir;

use super::git::{Git, Tracking};
use super::own_ignore_rules::OwnIgnoreRules;
use crate::base::content::{Blob, Tree};
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::rel_path::{RelPath, is_git_folder};
use crate::model::item::is_litter;
use crate::model::slot::Slot;
use crate::sys::files;

/// By slot. A file inside an item's folder is seen with that folder, and has no key of its own.
pub(crate) type Actual = BTreeMap<Slot, ActualCopy>;

#[derive(Debug, Clone)]
pub(crate) struct ActualCopy {
    /// The folder or the file. For a section or an entry, the file that holds it.
    pub path: PathBuf,
    pub content: Content,
}

#[derive(Debug, Clone)]
pub(crate) enum Content {
    Absent,
    /// A whole file, or the text of a section or an entry.
    File(Blob),
    Folder(Folder),
    Link {
        /// As the link spells it.
        target: PathBuf,
        /// Where it really leads.
        real: Option<PathBuf>,
    },
    /// A folder where a file belongs, or the reverse, or a device.
    Other,
    /// The shared file does not parse.
    Unreadable(Error),
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Folder {
    pub files: Tree,
    /// What is no part of the item, and is never written over.
    pub unread: BTreeMap<RelPath, Unread>,
    pub subfolders: Vec<RelPath>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unread {
    /// A file of the user's, such as `.env`, that a pattern of its own makes git ignore.
    Ignored,
    /// The same, where the pattern is in a `.gitignore` file of the item itself.
    IgnoredByItem,
    /// A link or a device.
    Link,
    /// What editors and tools leave behind.
    Litter,
}

impl ActualCopy {
    pub(crate) fn file(&self) -> Option<&Blob> {
        if let Content::File(blob) = &self.content { Some(blob) } else { None }
    }

    pub(crate) fn folder(&self) -> Option<&Folder> {
        if let Content::Folder(folder) = &self.content { Some(folder) } else { None }
    }

    pub(crate) fn ignored_files(&self) -> impl Iterator<Item = &RelPath> {
        self.unread(Unread::Ignored).chain(self.unread(Unread::IgnoredByItem))
    }

    /// The paths in a folder that were left unread for one reason.
    pub(crate) fn unread(&self, why: Unread) -> impl Iterator<Item = &RelPath> {
        let unread = self.folder().into_iter().flat_map(|folder| &folder.unread);
        unread.filter(move |(_, other)| **other == why).map(|(path, _)| path)
    }
}

pub(crate) fn read_file(path: PathBuf) -> Result<ActualCopy> {
    let content = match files::optional(fs_err::symlink_metadata(&path))? {
        Some(metadata) if metadata.is_file() => Content::File(Blob::read(&path)?),
        other => unexpected(&path, other)?,
    };
    Ok(ActualCopy { path, content })
}

/// `expected` are the files that the item has or will have. Git is asked only about any other.
pub(crate) fn read_folder(
    path: PathBuf,
    expected: &BTreeSet<&RelPath>,
    git: &dyn Git,
) -> Result<ActualCopy> {
    let content = match files::optional(fs_err::symlink_metadata(&path))? {
        Some(metadata) if metadata.is_dir() => Content::Folder(folder(&path, expected, git)?),
        other => unexpected(&path, other)?,
    };
    Ok(ActualCopy { path, content })
}

/// What stands at `path` in place of the file or folder that was expected.
fn unexpected(path: &Path, metadata: Option<Metadata>) -> Result<Content> {
    Ok(match metadata {
        None => Content::Absent,
        Some(metadata) if metadata.is_symlink() => {
            Content::Link { target: fs_err::read_link(path)?, real: files::resolve(path).ok() }
        }
        Some(_) => Content::Other,
    })
}

fn folder(top: &Path, expected: &BTreeSet<&RelPath>, git: &dyn Git) -> Result<Folder> {
    let (mut folder, listed) = list(top)?;
    let mut own_rules = OwnIgnoreRules::default();
    for file in listed.iter().filter(|file| OwnIgnoreRules::is_rules_file(file)) {
        own_rules.add(file, &Blob::read(&file.under(top))?);
    }
    for found in &listed {
        let path = expected_spelling(top, found, &listed, expected);
        if !expected.contains(path)
            && let Some(why) = ignored_by(top, path, &own_rules, git)?
        {
            folder.unread.insert(path.clone(), why);
            continue;
        }
        if folder.files.len() == limits::FILES_PER_ITEM {
            let message =
                format!("`{}` has more than {} files", top.display(), limits::FILES_PER_ITEM);
            return Err(Error::new(message).hint("move them out, or list them in `.gitignore`"));
        }
        folder.files.insert(path.clone(), Blob::read(&path.under(top))?);
    }
    Ok(folder)
}

/// Whether a new file is ignored by a pattern of its own. One that is ignored only because the whole
/// copy is counts as a private edit.
fn ignored_by(
    top: &Path,
    path: &RelPath,
    own_rules: &OwnIgnoreRules,
    git: &dyn Git,
) -> Result<Option<Unread>> {
    let file = path.under(top);
    let tracking = git.tracking(&file)?;
    if tracking == Tracking::Tracked {
        return Ok(None);
    }
    if own_rules.ignores(path) {
        return Ok(Some(Unread::IgnoredByItem));
    }
    let is_ignored = if !git.sees(top) {
        // In the user's library git does not see the copy, but the edit store may be in dotfiles.
        git.ignores_anywhere(path)?
    } else if tracking == Tracking::Ignored {
        git.tracking(&top.join("any-file"))? != Tracking::Ignored || git.ignores_anywhere(path)?
    } else {
        false
    };
    Ok(is_ignored.then_some(Unread::Ignored))
}

/// A disk that ignores case or normalises Unicode may list an expected file under another spelling.
fn expected_spelling<'a>(
    top: &Path,
    found: &'a RelPath,
    listed: &BTreeSet<RelPath>,
    expected: &BTreeSet<&'a RelPath>,
) -> &'a RelPath {
    if expected.contains(found) {
        return found;
    }
    let folded = |path: &RelPath| path.as_str().to_lowercase().nfc().collect::<String>();
    let mut unlisted = expected.iter().filter(|path| !listed.contains(**path));
    unlisted
        .find(|path| folded(path) == folded(found) && path.under(top).exists())
        .map_or(found, |path| *path)
}

/// A folder with all but its regular files filled in, and the paths of those.
fn list(top: &Path) -> Result<(Folder, BTreeSet<RelPath>)> {
    let mut folder = Folder::default();
    let mut regular_files = BTreeSet::new();
    let mut walk = WalkDir::new(top).min_depth(1).into_iter();
    while let Some(entry) = walk.next() {
        let entry = entry.map_err(|error| Error::new(error.to_string()))?;
        if entry.depth() > limits::DEPTH + 1 {
            let message = format!("`{}` is more than {} levels deep", top.display(), limits::DEPTH);
            return Err(Error::new(message));
        }
        let name = entry.file_name().to_string_lossy();
        let path = RelPath::from_native(entry.relative_path());
        if is_litter(&name) || is_git_folder(&name) {
            folder.unread.extend(path.map(|path| (path, Unread::Litter)));
            if entry.file_type().is_dir() {
                walk.skip_current_dir();
            }
            continue;
        }
        let path = path.map_err(|error| error.context(top.display()).hint("rename it"))?;
        if entry.file_type().is_dir() {
            folder.subfolders.push(path);
        } else if entry.file_type().is_file() {
            regular_files.insert(path);
        } else {
            folder.unread.insert(path, Unread::Link);
        }
    }
    Ok((folder, regular_files))
}
