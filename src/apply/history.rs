//! Past transactions, each with every byte that it replaced.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::journal::{self, JournalHeader, Step};
use super::moves;
use crate::base::content::{Blob, Overlay};
use crate::base::error::{Error, Result};
use crate::plan::{Node, NodeId};
use crate::state::installation::Installation;
use crate::sys::{files, local};

/// The newest entries are kept while they number at most this many and fit in [`MAX_BYTES`].
/// The very newest is kept whatever its size.
pub(crate) const MAX_ENTRIES: usize = 50;
pub(crate) const MAX_BYTES: u64 = 256 << 20;

const SIZE_FILE: &str = "size";

#[derive(Debug, Clone, Serialize)]
pub(crate) struct HistoryEntry {
    pub id: u64,
    #[serde(flatten)]
    pub header: JournalHeader,
}

/// Newest first. An entry that cannot be read cannot be undone, and is left out.
pub(crate) fn list(installation: &Installation) -> Result<Vec<HistoryEntry>> {
    let read = |id: u64| {
        Some(HistoryEntry {
            id,
            header: journal::read(&folder_of(installation, id).ok()?).ok()??.0,
        })
    };
    Ok(ids(installation)?.into_iter().filter_map(read).collect())
}

pub(super) fn folder_of(installation: &Installation, id: u64) -> Result<PathBuf> {
    local::child(&local::child(&installation.local, local::HISTORY)?, &id.to_string())
}

pub(super) fn ids(installation: &Installation) -> Result<Vec<u64>> {
    let entries =
        files::optional(fs_err::read_dir(local::child(&installation.local, local::HISTORY)?))?;
    let id = |entry: std::io::Result<fs_err::DirEntry>| {
        entry.ok()?.file_name().to_str()?.parse::<u32>().ok().map(u64::from)
    };
    let mut ids: Vec<u64> = entries.into_iter().flatten().filter_map(id).collect();
    ids.sort_unstable_by(|a, b| b.cmp(a));
    Ok(ids)
}

/// Ends the pending transaction in one rename. Whatever follows that is only tidying.
pub(super) fn commit(
    installation: &Installation,
    pending: &Path,
    is_worth_keeping: bool,
) -> Result<Option<u64>> {
    let older = ids(installation)?;
    let id = older.first().map_or(1, |newest| newest + 1);
    let folder = if is_worth_keeping {
        folder_of(installation, id)?
    } else {
        local::child(&installation.local, "spent")?
    };
    if !is_worth_keeping {
        files::optional(fs_err::remove_dir_all(&folder))?;
    }
    fs_err::create_dir_all(folder.parent().unwrap_or(&folder))?;
    files::rename(pending, &folder)?;
    if !is_worth_keeping {
        let _ = fs_err::remove_dir_all(&folder);
        return Ok(None);
    }
    let _ = fs_err::remove_dir_all(folder.join("new"));
    let mut total = size_of(&folder);
    for (count, folder) in
        older.into_iter().filter_map(|id| folder_of(installation, id).ok()).enumerate()
    {
        total = total.saturating_add(size_of(&folder));
        if count + 1 >= MAX_ENTRIES || total > MAX_BYTES {
            let _ = super::folders::remove_all(&folder);
        }
    }
    Ok(Some(id))
}

/// Measured once, and then kept beside the entry.
fn size_of(folder: &Path) -> u64 {
    let file = folder.join(SIZE_FILE);
    files::read_text(&file).ok().flatten().and_then(|text| text.parse().ok()).unwrap_or_else(|| {
        let entries = std::fs::read_dir(folder).into_iter().flatten();
        let size =
            entries.filter_map(|entry| Some(entry.ok()?.metadata().ok()?.len())).sum::<u64>();
        let _ = files::write_atomically(&file, size.to_string().as_bytes());
        size
    })
}

/// The entries that changed a file in any of some folders, newest first.
pub(crate) fn touching(
    installation: &Installation,
    folders: &[String],
) -> Result<Vec<HistoryEntry>> {
    let mut found = Vec::new();
    for entry in list(installation)? {
        let is_within = |step: &Step| folders.iter().any(|it| step.within(it).is_some());
        if steps(installation, entry.id)?.iter().any(is_within) {
            found.push(entry);
        }
    }
    Ok(found)
}

/// An item's files as they were before the entry `first`: each one that it or a later entry changed.
///
/// `folders` are the item's copies. Where they differed, the text that we had not written is taken,
/// since that is the one with the user's edit.
pub(crate) fn files_before(
    installation: &Installation,
    first: u64,
    folders: &[String],
) -> Result<Overlay> {
    let (mut files, mut written) = (Overlay::new(), Vec::new());
    for id in ids(installation)?.into_iter().rev() {
        let within = |(index, step): (usize, Step)| {
            Some((index, folders.iter().find_map(|folder| step.within(folder))?, step))
        };
        let mut steps: Vec<_> =
            steps(installation, id)?.into_iter().enumerate().filter_map(within).collect();
        steps.sort_by_key(|(.., step)| written.contains(&step.before));
        for (index, file, step) in steps {
            if id >= first && !files.contains_key(&file) {
                let old =
                    step.before.as_ref().map(|before| old_node(installation, id, index, before));
                match old.transpose()? {
                    Some(Node::File(blob)) => files.insert(file, Some(blob)),
                    _ => files.insert(file, None),
                };
            }
            written.push(step.after);
        }
    }
    Ok(files)
}

pub(super) fn steps(installation: &Installation, id: u64) -> Result<Vec<Step>> {
    journal::read(&folder_of(installation, id)?)?.into_iter().flat_map(|(_, steps)| steps).collect()
}

/// What one step of an entry replaced.
pub(super) fn old_node(
    installation: &Installation,
    id: u64,
    step: usize,
    before: &NodeId,
) -> Result<Node> {
    let file = journal::old_file(&folder_of(installation, id)?, step);
    match (moves::node_at(&file)?, before) {
        (Some(NodeId::Link { link }), NodeId::Link { .. }) => Ok(Node::Link(link)),
        (Some(NodeId::File(found)), NodeId::File(version)) if found.digest == version.digest => {
            Ok(Node::File(Blob::read(&file)?))
        }
        _ => Err(Error::new(format!(
            "the history's `{}` is missing or altered, so this entry cannot be undone",
            file.display()
        ))),
    }
}
