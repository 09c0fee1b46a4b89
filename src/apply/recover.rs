//! Rolls back a transaction that did not finish. Stopping and starting again is safe at any point.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use super::journal::{self, Step};
use super::{folders, history, moves};
use crate::base::error::Result;
use crate::base::text::short_list;
use crate::plan::NodeId;
use crate::state::installation::Installation;
use crate::sys::{files, local};

/// Says what was done, if anything had been changed.
pub(crate) fn recover(installation: &Installation) -> Result<Option<String>> {
    let folder = local::child(&installation.local, local::PENDING)?;
    if !folder.exists() {
        return Ok(None);
    }
    let Some((header, steps)) = journal::read(&folder)? else {
        fs_err::remove_dir_all(&folder)?;
        return Ok(None);
    };
    let unrecoverable = |error: crate::base::error::Error| {
        error
            .context("cannot roll back an interrupted command")
            .hint(format!("delete `{}`", folder.display()))
    };
    let with_target = |step: Result<Step>| {
        step.and_then(|step| Ok((step.target(installation).map_err(unrecoverable)?, step)))
    };
    let steps: Vec<(PathBuf, Step)> = steps.map(with_target).collect::<Result<_>>()?;
    let is_there = |path: &Path| std::fs::symlink_metadata(path).is_ok();
    let has_old = |index: usize| is_there(&journal::old_file(&folder, index));
    let check = |path: &Path| {
        moves::check_folder(installation, path.parent().unwrap_or(path)).map_err(unrecoverable)
    };

    let (mut kept, mut removed) = (Vec::new(), Vec::new());
    for (index, (path, step)) in steps.iter().enumerate() {
        let was_moved_in =
            step.after.is_some() && !is_there(&journal::staged(&folder, installation, path));
        // Where the old file is back already, what is there is not the new one.
        if !was_moved_in || (step.before.is_some() && !has_old(index)) {
            continue;
        }
        if check(path).is_err() {
            continue;
        }
        match moves::node_at(path)? {
            Some(mark) if NodeId::matches(Some(&mark), step.after.as_ref()) => moves::remove(path)?,
            Some(_) => kept.push(step.path.clone()),
            None => {}
        }
        removed.push(path.as_path());
    }
    folders::prune(installation, removed.into_iter());
    for (index, (path, step)) in steps.iter().enumerate().filter(|(index, _)| has_old(*index)) {
        if is_there(path) {
            kept.push(step.path.clone());
        } else {
            check(path)?;
            moves::move_new(&journal::old_file(&folder, index), path)?;
        }
    }
    kept.sort();
    kept.dedup();
    let mut report = format!("`{}` was interrupted, and has been rolled back", header.command);
    if !kept.is_empty() {
        let _ = write!(report, "; {} changed since, and stays as it is", short_list(&kept, 5));
    }
    if (0..steps.len()).any(has_old) {
        // What those files replaced may exist nowhere else.
        let id = history::commit(installation, &folder, true)?.unwrap_or_default();
        let entry = installation.label(&history::folder_of(installation, id)?);
        let _ = write!(report, " (the earlier text is in `{entry}`)");
    } else {
        moves::remove(&folder.join(journal::FILE))?;
        files::optional(fs_err::remove_dir_all(&folder))?;
    }
    Ok(Some(report))
}
