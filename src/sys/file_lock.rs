//! A lock between processes, released when it is dropped or its process ends.

use std::fs::TryLockError;
use std::io::ErrorKind;
use std::path::Path;

use crate::base::error::{Error, Result};

#[derive(Debug)]
pub struct FileLock {
    _file: std::fs::File,
}

impl FileLock {
    /// Takes the lock, calling `on_wait` first if another process has it.
    #[expect(clippy::disallowed_methods, reason = "the one place that locks")]
    pub fn acquire(path: &Path, on_wait: impl FnOnce()) -> Result<Self> {
        if path.is_symlink() {
            let message = format!("the lock `{}` is a link", path.display());
            return Err(Error::new(message).hint("delete it"));
        }
        if let Some(folder) = path.parent() {
            fs_err::create_dir_all(folder)?;
        }
        let file = fs_err::OpenOptions::new().create(true).write(true).open(path)?.into_file();
        let locked = match file.try_lock() {
            Ok(()) => Ok(()),
            Err(TryLockError::WouldBlock) => {
                on_wait();
                file.lock()
            }
            // Some network file systems cannot lock. Refusing would make them unusable.
            Err(TryLockError::Error(error)) if error.kind() == ErrorKind::Unsupported => Ok(()),
            Err(TryLockError::Error(error)) => Err(error),
        };
        locked.map_err(|error| Error::new(format!("cannot lock `{}`: {error}", path.display())))?;
        Ok(Self { _file: file })
    }
}
