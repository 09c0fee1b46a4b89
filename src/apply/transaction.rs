//! One all-or-nothing set of changes.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::faults::before_write;
use super::journal::{self, JournalHeader, Step};
use super::{folders, history, moves, recover};
use crate::base::error::{Error, Result};
use crate::plan::{Change, Node, NodeId, Role};
use crate::state::installation::Installation;
use crate::sys::{files, local};

struct Transaction<'a> {
    installation: &'a Installation,
    changes: &'a [Change],
    folder: PathBuf,
}

pub(crate) fn run(
    installation: &Installation,
    changes: &[Change],
    command: &str,
    summary: &str,
    run: Option<jiff::Timestamp>,
) -> Result<Option<u64>> {
    let transaction = Transaction {
        installation,
        changes,
        folder: local::child(&installation.local, local::PENDING)?,
    };
    let files = changes.iter().filter(|change| change.role != Role::Local).count();
    let header = JournalHeader {
        time: jiff::Timestamp::now(),
        command: command.to_owned(),
        summary: summary.to_owned(),
        files,
        run,
    };
    transaction.carry_out(&header).map_err(|error| match recover::recover(installation) {
        Ok(_) => Error {
            kind: error.kind,
            hint: error
                .hint
                .or(Some("nothing was changed; fix the cause and run the command again".into())),
            ..error
        },
        Err(second) => error.hint(format!(
            "rolling back failed too ({second}); the next command that writes will finish it"
        )),
    })
}

impl Transaction<'_> {
    fn carry_out(&self, header: &JournalHeader) -> Result<Option<u64>> {
        let units = self.units()?;
        self.write_journal_and_stage(header)?;
        let parents: BTreeSet<&Path> = units.iter().filter_map(|unit| unit.parent()).collect();
        folders::remember_empty(self.installation, parents.into_iter())?;
        self.changes
            .par_iter()
            .enumerate()
            .try_for_each(|(index, change)| self.move_old_away(index, change))?;
        let deleted = self.changes.iter().filter(|change| change.after.is_none());
        folders::prune(self.installation, deleted.map(|change| change.path.as_path()));
        units.par_iter().try_for_each(|unit| {
            moves::move_new(&journal::staged(&self.folder, self.installation, unit), unit)
        })?;
        before_write()?;
        history::commit(self.installation, &self.folder, header.files > 0)
    }

    /// The paths to rename into place. A new folder is renamed whole, in place of each file in it.
    fn units(&self) -> Result<BTreeSet<&Path>> {
        // Paths are looked up by their bytes, since comparing them part by part is slow.
        let leaving: HashSet<&OsStr> = self
            .changes
            .iter()
            .filter(|change| change.before.is_some())
            .map(|change| change.path.as_os_str())
            .collect();
        let mut tops = HashMap::new();
        let mut units = BTreeSet::new();
        for change in self.changes {
            let top = self.topmost_new(
                change.path.parent().unwrap_or(&change.path),
                &leaving,
                &mut tops,
            )?;
            if change.after.is_some() {
                units.insert(top.unwrap_or(&change.path));
            }
        }
        Ok(units)
    }

    fn topmost_new<'a>(
        &self,
        folder: &'a Path,
        leaving: &HashSet<&OsStr>,
        tops: &mut HashMap<&'a OsStr, Option<&'a Path>>,
    ) -> Result<Option<&'a Path>> {
        if let Some(top) = tops.get(folder.as_os_str()) {
            return Ok(*top);
        }
        let Some(parent) = folder.parent() else { return Ok(None) };
        if folder == self.installation.root {
            return Ok(None);
        }
        let top = match self.topmost_new(parent, leaving, tops)? {
            Some(top) => Some(top),
            None if leaving.contains(folder.as_os_str()) => Some(folder),
            None => match files::optional(fs_err::symlink_metadata(folder))? {
                Some(metadata) if metadata.is_dir() => None,
                Some(_) => {
                    let message = format!(
                        "`{}` must be a folder, and is a file or a link",
                        self.installation.label(folder)
                    );
                    return Err(Error::new(message).hint("move it away"));
                }
                None => Some(folder),
            },
        };
        tops.insert(folder.as_os_str(), top);
        Ok(top)
    }

    fn write_journal_and_stage(&self, header: &JournalHeader) -> Result<()> {
        before_write()?;
        fs_err::create_dir(&self.folder)?;
        let steps = self.changes.iter().map(|change| Step {
            path: self.installation.label(&change.path),
            before: change.before.clone(),
            after: change.after.as_ref().map(Node::id),
            role: change.role,
            carried_from: change.carried_from.as_ref().map(|path| self.installation.label(path)),
        });
        let draft = self.folder.join("draft");
        before_write()?;
        let journal = journal::write(&draft, header, steps)?;
        let is_precious = |change: &&Change| {
            matches!(change.role, Role::Precious | Role::Rewritten)
                && matches!(change.before, Some(NodeId::File(_)))
        };
        let precious: Vec<&Change> = self.changes.iter().filter(is_precious).collect();
        if !precious.is_empty() {
            // Before staging, so that the flush does not wait for thousands of new files.
            journal.sync_all()?;
            precious
                .par_iter()
                .try_for_each(|change| files::optional(moves::flush(&change.path)).map(drop))?;
        }
        drop(journal);
        self.stage()?;
        // From here on, a staged file that is gone has been moved into place.
        moves::move_new(&draft, &self.folder.join(journal::FILE))?;
        if !precious.is_empty() {
            moves::flush(&self.folder)?;
        }
        Ok(())
    }

    fn stage(&self) -> Result<()> {
        // Neighbours in the list share folders, so each thread remembers those that it made last.
        let stage = |made: &mut Vec<PathBuf>, change: &Change| -> Result<()> {
            let Some(node) = &change.after else { return Ok(()) };
            let path = journal::staged(&self.folder, self.installation, &change.path);
            let folder = path.parent().unwrap_or(&path);
            if !made.iter().rev().take(8).any(|known| known.as_os_str() == folder.as_os_str()) {
                fs_err::create_dir_all(folder)?;
                made.push(folder.to_owned());
            }
            Ok(moves::create(&path, node, change.before.as_ref().map(|_| change.path.as_path()))?)
        };
        self.changes.par_iter().try_for_each_init(Vec::new, stage)
    }

    /// The file is checked once it is out of reach, so no write can slip in between.
    fn move_old_away(&self, index: usize, change: &Change) -> Result<()> {
        let Some(before) = &change.before else { return Ok(()) };
        let old = journal::old_file(&self.folder, index);
        let is_file =
            std::fs::symlink_metadata(&change.path).is_ok_and(|metadata| !metadata.is_dir());
        if is_file {
            moves::move_new(&change.path, &old)?;
        }
        if !is_file || !NodeId::matches(moves::node_at(&old)?.as_ref(), Some(before)) {
            let message = format!(
                "`{}` changed since the plan was made",
                self.installation.label(&change.path)
            );
            return Err(Error::new(message).hint("nothing was changed; run the command again"));
        }
        Ok(())
    }
}
