//! The text of changed files, and which of their lines were added.
//!
//! The comparison is ours, so that no attribute or diff driver can hide a line from it.

use std::collections::HashMap;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use similar::{Algorithm, DiffOp};

use super::snapshot::Entry;
use super::{Change, ChangedFile, Location};
use crate::base::digest::looks_like_text;
use crate::base::error::Result;
use crate::base::{limits, text};

pub(crate) struct Texts<'a> {
    pub files: Vec<FileText<'a>>,
    /// For each line of a deleted file, which file that is.
    deleted_lines: OnceLock<HashMap<String, usize>>,
}

/// A text is empty where the file is absent, binary or too large.
pub(crate) struct FileText<'a> {
    pub file: &'a ChangedFile,
    pub old: String,
    pub new: String,
    /// Why `new` is empty although the file has content.
    pub unread: Option<Unread>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unread {
    TooLarge,
    /// It has NUL bytes, as binaries and UTF-16 do.
    NotText,
}

/// A file's text, or why there is none.
pub(crate) type Content = std::result::Result<String, Unread>;

/// The new side alone, which must be read before any command can rewrite it.
pub(crate) struct NewTexts<'a> {
    change: &'a Change,
    files: Vec<&'a ChangedFile>,
    new: Vec<Content>,
}

impl<'a> NewTexts<'a> {
    pub(crate) fn read(change: &'a Change, wanted: impl Fn(&ChangedFile) -> bool) -> Result<Self> {
        let files: Vec<&ChangedFile> = change.files.iter().filter(|file| wanted(file)).collect();
        let from_disk = |file: &&ChangedFile| match &file.new {
            Some(entry) if entry.is_file() => read_file(&change.root.join(&file.path)),
            _ => Ok(Ok(String::new())),
        };
        let new = if change.location != Location::WorkTree {
            read_objects(change, files.iter().map(|file| &file.new))?
        } else if files.len() < 64 {
            // Starting threads would take longer than reading.
            files.iter().map(from_disk).collect::<Result<_>>()?
        } else {
            files.par_iter().map(from_disk).collect::<Result<_>>()?
        };
        Ok(Self { change, files, new })
    }

    pub(crate) fn with_old(self) -> Result<Texts<'a>> {
        let Self { change, files, new } = self;
        let old = read_objects(change, files.iter().map(|file| &file.old))?;
        let files = files.into_iter().zip(old).zip(new).map(|((file, old), new)| FileText {
            file,
            unread: new.as_ref().err().copied(),
            old: old.unwrap_or_default(),
            new: new.unwrap_or_default(),
        });
        Ok(Texts { files: files.collect(), deleted_lines: OnceLock::new() })
    }
}

impl<'a> Texts<'a> {
    pub(crate) fn read(change: &'a Change, wanted: impl Fn(&ChangedFile) -> bool) -> Result<Self> {
        NewTexts::read(change, wanted)?.with_old()
    }

    /// For each line of the new text, whether it was added. Indentation and renames do not count.
    pub(crate) fn added_lines(&self, file: &FileText) -> Vec<bool> {
        let new: Vec<&str> = file.new.lines().map(str::trim).collect();
        let old = if file.file.old.is_some() { &file.old } else { self.renamed_from(&new) };
        let old: Vec<&str> = old.lines().map(str::trim).collect();
        // Past the deadline, the rest counts as added.
        let deadline = Some(Instant::now() + Duration::from_secs(5));
        let mut added = vec![true; new.len()];
        for op in similar::capture_diff_slices_deadline(Algorithm::Patience, &old, &new, deadline) {
            if let DiffOp::Equal { new_index, len, .. } = op {
                added[new_index..new_index + len].fill(false);
            }
        }
        added
    }

    /// The text of the deleted file that holds at least half of these lines.
    fn renamed_from(&self, lines: &[&str]) -> &str {
        let owners = self.deleted_lines.get_or_init(|| {
            let deleted = self.files.iter().enumerate().filter(|(_, text)| text.file.new.is_none());
            deleted
                .flat_map(|(at, text)| text.old.lines().map(move |line| (line.trim().into(), at)))
                .collect()
        });
        let mut votes = HashMap::<usize, usize>::new();
        let holders = lines.iter().filter_map(|line| owners.get(*line));
        holders.for_each(|owner| *votes.entry(*owner).or_default() += 1);
        let is_mostly_old = votes.values().sum::<usize>() * 2 >= lines.len();
        let best = votes.into_iter().max_by_key(|(owner, votes)| (*votes, *owner));
        match best {
            Some((owner, _)) if is_mostly_old => &self.files[owner].old,
            _ => "",
        }
    }
}

/// The content of each entry, from git. An absent one is empty.
fn read_objects<'a>(
    change: &Change,
    entries: impl Iterator<Item = &'a Option<Entry>>,
) -> Result<Vec<Content>> {
    let ids: Vec<Option<&str>> =
        entries.map(|entry| entry.as_ref().filter(|it| it.is_file()).map(|it| &*it.id)).collect();
    let names: Vec<&str> = ids.iter().flatten().copied().collect();
    let mut found = match &change.repo {
        Some(repo) => repo.objects(&names, |bytes| decode(&bytes))?,
        None => HashMap::new(),
    };
    let mut contents = (0..).map(|nth| found.remove(&nth).unwrap_or(Err(Unread::TooLarge)));
    Ok(ids.iter().map(|id| id.and_then(|_| contents.next()).unwrap_or(Ok(String::new()))).collect())
}

pub(crate) fn read_file(path: &std::path::Path) -> Result<Content> {
    if fs_err::metadata(path)?.len() > limits::FILE_BYTES {
        return Ok(Err(Unread::TooLarge));
    }
    Ok(decode(&fs_err::read(path)?))
}

/// Bytes that are not UTF-8 are replaced, so that one of them cannot hide a stub or a key.
pub(crate) fn decode(bytes: &[u8]) -> Content {
    if !looks_like_text(bytes) {
        return Err(Unread::NotText);
    }
    Ok(text::without_bom(&String::from_utf8_lossy(bytes)).to_owned())
}
