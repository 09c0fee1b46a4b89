//! The text of changed files, and which of their lines were added.
//!
//! The comparison is ours, so that no attribute or diff driver can hide a line from it.

use std::collections::HashMap;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use similar::{Algorithm, DiffOp};

use super::snapshot::Entry;
use super::{Change, ChangedFile};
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
    pub is_too_large: bool,
}

impl<'a> Texts<'a> {
    pub(crate) fn read(change: &'a Change, wanted: impl Fn(&ChangedFile) -> bool) -> Result<Self> {
        let files: Vec<&ChangedFile> = change.files.iter().filter(|file| wanted(file)).collect();
        let from_git = |side: fn(&ChangedFile) -> &Option<Entry>| -> Result<Vec<Option<String>>> {
            let id = |(at, file): (usize, &&'a ChangedFile)| {
                side(file).as_ref().filter(|entry| entry.is_file()).map(|entry| (at, &*entry.id))
            };
            let (places, ids): (Vec<usize>, Vec<&str>) =
                files.iter().enumerate().filter_map(id).unzip();
            let mut texts = vec![Some(String::new()); files.len()];
            if let Some(repo) = &change.repo {
                let mut found = repo.objects(&ids, scannable)?;
                places.iter().enumerate().for_each(|(nth, at)| texts[*at] = found.remove(&nth));
            }
            Ok(texts)
        };
        let from_disk = |file: &&ChangedFile| match &file.new {
            Some(entry) if entry.is_file() => read_scannable(&change.root.join(&file.path)),
            _ => Ok(Some(String::new())),
        };
        let new = if change.is_staged {
            from_git(|file| &file.new)?
        } else if files.len() < 64 {
            // Starting threads would take longer than reading.
            files.iter().map(from_disk).collect::<Result<_>>()?
        } else {
            files.par_iter().map(from_disk).collect::<Result<_>>()?
        };
        let old = from_git(|file| &file.old)?;
        let files = (files.into_iter().zip(old).zip(new)).map(|((file, old), new)| FileText {
            file,
            is_too_large: new.is_none(),
            old: old.unwrap_or_default(),
            new: new.unwrap_or_default(),
        });
        Ok(Self { files: files.collect(), deleted_lines: OnceLock::new() })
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
        let owned = lines.iter().filter_map(|line| owners.get(*line));
        owned.for_each(|owner| *votes.entry(*owner).or_default() += 1);
        let is_mostly_old = votes.values().sum::<usize>() * 2 >= lines.len();
        let best = votes.into_iter().max_by_key(|(owner, votes)| (*votes, *owner));
        best.filter(|_| is_mostly_old).map_or("", |(owner, _)| &self.files[owner].old)
    }
}

/// `None` if the file is too large to read.
pub(crate) fn read_scannable(path: &std::path::Path) -> Result<Option<String>> {
    if fs_err::metadata(path)?.len() > limits::FILE_BYTES {
        return Ok(None);
    }
    Ok(Some(scannable(fs_err::read(path)?)))
}

/// The ASCII in a file, whatever its encoding: an odd byte must not hide a stub or a key.
fn scannable(mut bytes: Vec<u8>) -> String {
    let head = &bytes[..bytes.len().min(8000)];
    let is_control = |byte: &&u8| byte.is_ascii_control() && !b"\0\t\n\r\x0c\x1b".contains(byte);
    if head.contains(&0) {
        if head.iter().filter(is_control).count() * 50 > head.len() {
            return String::new();
        }
        bytes.retain(|byte| *byte != 0);
    }
    match String::from_utf8(bytes) {
        Ok(decoded) if !decoded.starts_with(text::BOM) => decoded,
        Ok(decoded) => text::without_bom(&decoded).to_owned(),
        Err(error) => String::from_utf8_lossy(error.as_bytes()).into_owned(),
    }
}
