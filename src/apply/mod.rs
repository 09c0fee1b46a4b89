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

use crate::base::error::{Error, Result};
use crate::base::text::short_list;
use crate::plan::{Change, Role};
use crate::state::installation::Installation;
use crate::sys::file_lock::FileLock;
use crate::sys::{files, local};

/// The right to change an installation, held from before its plan is made.
pub(crate) struct Writer {
    installation: Installation,
    _lock: FileLock,
    /// What recovery from an interrupted command found, if there was one.
    pub recovered: Option<String>,
    /// What joins its entry to those that the same command makes in other layers.
    pub run: Option<jiff::Timestamp>,
}

impl Writer {
    /// Waits for any other command, and rolls back one that was killed.
    pub(crate) fn open(installation: &Installation, on_wait: impl FnOnce()) -> Result<Self> {
        installation.refuse_linked_layer()?;
        let lock = FileLock::acquire(
            &local::ensure(&installation.root)?.join(local::WRITE_LOCK),
            on_wait,
        )?;
        fs_err::create_dir_all(&installation.local)?;
        Ok(Self {
            installation: installation.clone(),
            _lock: lock,
            recovered: recover::recover(installation)?,
            run: None,
        })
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
        transaction::run(&self.installation, changes, command, summary, self.run)
    }

    /// Refuses changes that would replace bytes which only the user has. It is called where there is
    /// no history to keep them in.
    pub(crate) fn refuse_loss(installation: &Installation, changes: &[Change]) -> Result<()> {
        let at_risk = changes
            .iter()
            .filter(|change| change.role == Role::Precious && change.before.is_some());
        let labels: Vec<String> = at_risk.map(|change| installation.label(&change.path)).collect();
        if labels.is_empty() {
            return Ok(());
        }
        Err(Error::new(format!(
            "{} may hold the only copy of your text, so nothing was changed",
            short_list(&labels, 5)
        ))
        .hint("run `skillfoundry sync` first, or move those files away"))
    }

    /// Deletes the installer's files in `local/`, the undo history included. Any other file stays:
    /// the texts of private edits, and whatever the workflow or the user keeps there.
    pub(crate) fn delete_local_files(self) -> Result<()> {
        let Self { installation, _lock: lock, .. } = self;
        // Windows cannot delete a file while it is open.
        drop(lock);
        files::optional(folders::remove_all(&installation.local.join(local::HISTORY)))?;
        for name in local::INSTALLER_FILES {
            files::optional(fs_err::remove_file(installation.local.join(name)))?;
        }
        // Each of these refuses if anything is left in it.
        let _ = fs_err::remove_dir(installation.local.join(local::TEXTS));
        if fs_err::read_dir(&installation.local)?.count() == 1 {
            files::optional(fs_err::remove_file(installation.local.join(".gitignore")))?;
        }
        let _ = fs_err::remove_dir(&installation.local);
        let _ = installation.local.parent().map(fs_err::remove_dir);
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
    pub(crate) fn open(installation: &Installation, on_wait: impl FnOnce()) -> Result<Self> {
        installation.refuse_linked_layer()?;
        let path = local::locate(&installation.root)?.join(local::WRITE_LOCK);
        // A checkout that we may not write to has no writer either.
        let lock = path.is_file().then(|| FileLock::acquire(&path, on_wait).ok()).flatten();
        let journal = files::optional(fs_err::symlink_metadata(
            installation.local.join(local::PENDING).join(journal::FILE),
        ))?;
        let interruption = journal.map(|_| {
            "a command was interrupted here; `skillfoundry sync` rolls it back".to_owned()
        });
        Ok(Self { _lock: lock, interruption })
    }
}
