//! A lock between processes, released when it is dropped or its process ends.

use std::fs::TryLockError;
use std::io::ErrorKind;
use std::path::Path;

use crate::base::error::{self, Error, Result};

#[derive(Debug)]
pub struct FileLock {
    file: std::fs::File,
}

impl FileLock {
    /// Takes the lock, calling `on_wait` first if another process has it.
    #[expect(clippy::disallowed_methods, reason = "the one place that locks")]
    pub fn acquire(path: &Path, on_wait: impl FnOnce()) -> Result<Self> {
        let file = open(path)?;
        if !try_lock(&file, path)? {
            on_wait();
            file.lock().map_err(|error| cannot_lock(path, &error))?;
        }
        Ok(Self { file })
    }

    /// Takes the lock, unless another process has it.
    pub fn try_acquire(path: &Path) -> Result<Option<Self>> {
        let file = open(path)?;
        Ok(try_lock(&file, path)?.then_some(Self { file }))
    }

    /// Whether some process has the lock. Writes nothing.
    pub fn is_held(path: &Path) -> bool {
        std::fs::File::open(path)
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// On Unix, a child process that is given this as its stdin holds the lock until it ends too.
    pub fn for_child(&self) -> Option<std::fs::File> {
        if cfg!(unix) { self.file.try_clone().ok() } else { None }
    }
}

fn open(path: &Path) -> Result<std::fs::File> {
    if path.is_symlink() {
        let message = format!("the lock `{}` is a link", path.display());
        return Err(Error::new(message).hint("delete it"));
    }
    if let Some(folder) = path.parent() {
        fs_err::create_dir_all(folder)?;
    }
    Ok(fs_err::OpenOptions::new().create(true).read(true).write(true).open(path)?.into_file())
}

fn try_lock(file: &std::fs::File, path: &Path) -> Result<bool> {
    match file.try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        // Some network file systems cannot lock. Refusing would make them unusable.
        Err(TryLockError::Error(error)) if error.kind() == ErrorKind::Unsupported => Ok(true),
        Err(TryLockError::Error(error)) => Err(cannot_lock(path, &error)),
    }
}

fn cannot_lock(path: &Path, error: &std::io::Error) -> Error {
    Error::new(format!("cannot lock `{}`: {error}", path.display())).with_kind(error::ErrorKind::Io)
}
