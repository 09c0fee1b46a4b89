//! Carries a plan out, all or nothing. Only this module changes installed files.
//!
//! 1. Write a journal of every change, then stage the new files, all within `local/pending/`.
//! 2. Move each old file there, checking that it is the one that was planned for.
//! 3. Move the new files in, a new folder in one step.
//! 4. Rename `pending/` into the history, which is the commit.
//!
//! Until step 4, an error rolls back, and after a kill the next command does.

mod faults;
mod folders;
pub(crate) mod history;
mod journal;
mod moves;
mod recover;
mod transaction;
pub(crate) mod undo;

use crate::base::error::Result;
use crate::plan::Change;
use crate::state::site::Site;
use crate::sys::file_lock::FileLock;
use crate::sys::{files, local};

const WRITE_LOCK: &str = "write.lock";

/// The right to change a site, held from before its plan is made.
pub(crate) struct Writer {
    site: Site,
    _lock: FileLock,
    /// What recovery from an interrupted command found, if there was one.
    pub recovered: Option<String>,
}

impl Writer {
    /// Waits for any other command, and rolls back one that was killed.
    pub(crate) fn open(site: &Site, on_wait: impl FnOnce()) -> Result<Self> {
        let lock = FileLock::acquire(&local::ensure(&site.root)?.join(WRITE_LOCK), on_wait)?;
        Ok(Self { site: site.clone(), _lock: lock, recovered: recover::recover(site)? })
    }

    /// Gives the id of the new history entry, unless only local records changed.
    pub(crate) fn apply(
        &self,
        changes: &[Change],
        command: &str,
        summary: &str,
    ) -> Result<Option<u64>> {
        if changes.is_empty() {
            return Ok(None);
        }
        transaction::run(&self.site, changes, command, summary)
    }

    /// Deletes this checkout's own folder, undo history and all.
    pub(crate) fn leave_no_trace(self) -> Result<()> {
        let Self { site, _lock: lock, .. } = self;
        // Windows cannot delete a folder while a file in it is open.
        drop(lock);
        folders::remove_all(&site.local)?;
        let _ = site.local.parent().map(fs_err::remove_dir);
        Ok(())
    }
}

/// For commands that only read: waits for any writer, and writes nothing where none has been.
pub(crate) struct Reader {
    _lock: Option<FileLock>,
    /// A warning, if a command was killed and is yet to be rolled back.
    pub interruption: Option<String>,
}

impl Reader {
    pub(crate) fn open(site: &Site, on_wait: impl FnOnce()) -> Result<Self> {
        let path = site.local.join(WRITE_LOCK);
        // A checkout that we may not write to has no writer either.
        let lock = path.is_file().then(|| FileLock::acquire(&path, on_wait).ok()).flatten();
        let journal = files::optional(fs_err::symlink_metadata(
            site.local.join(journal::PENDING).join(journal::FILE),
        ))?;
        let interruption = journal.map(|_| {
            "a command was interrupted here; `skillfoundry sync` rolls it back".to_owned()
        });
        Ok(Self { _lock: lock, interruption })
    }
}
