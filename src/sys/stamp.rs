//! A file's metadata as a value that differs whenever the file may have been written to.
//!
//! Take a stamp before the file is read. There is none if a later write could leave the same
//! metadata: as in git, the inode's change time exposes a restored timestamp, and a file that changed
//! within a clock tick of now is not trusted. Windows shows no change time, so it has no stamps.

pub use platform::{Folder, from_metadata};

pub type Stamp = [u8; 32];

#[cfg(unix)]
mod platform {
    use std::fs::Metadata;
    use std::os::fd::OwnedFd;
    use std::os::unix::fs::MetadataExt;
    use std::path::Path;
    use std::time::{SystemTime, UNIX_EPOCH};

    use rustix::fs::{AtFlags, Mode, OFlags};

    use super::Stamp;

    const MILLISECOND: i128 = 1_000_000;
    const SECOND: i128 = 1000 * MILLISECOND;

    /// An open folder. The system finds a file from here in fewer steps than from the root.
    pub struct Folder(OwnedFd);

    impl Folder {
        pub fn open(path: &Path) -> Option<Self> {
            let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
            rustix::fs::open(path, flags, Mode::empty()).ok().map(Self)
        }

        /// `path` is absolute, or relative to this folder. A link at its end is not followed.
        pub fn stamp(&self, path: &Path) -> Option<Stamp> {
            let file = rustix::fs::statat(&self.0, path, AtFlags::SYMLINK_NOFOLLOW).ok()?;
            stamp(
                file.st_ino.into(),
                i128::from(file.st_size) << 16 | i128::from(file.st_mode),
                nanoseconds(file.st_mtime, file.st_mtime_nsec),
                nanoseconds(file.st_ctime, file.st_ctime_nsec),
            )
        }
    }

    pub fn from_metadata(file: &Metadata) -> Option<Stamp> {
        stamp(
            file.ino().into(),
            i128::from(file.len()) << 16 | i128::from(file.mode()),
            nanoseconds(file.mtime(), file.mtime_nsec()),
            nanoseconds(file.ctime(), file.ctime_nsec()),
        )
    }

    /// The types of these fields differ between systems.
    fn nanoseconds(seconds: impl Into<i128>, fraction: impl Into<i128>) -> i128 {
        seconds.into() * SECOND + fraction.into()
    }

    fn stamp(inode: i128, size_and_mode: i128, modified: i128, changed: i128) -> Option<Stamp> {
        // Whole seconds suggest a file system with a coarse clock.
        let tick = if changed % SECOND == 0 { 2500 * MILLISECOND } else { 50 * MILLISECOND };
        let now = SystemTime::now().duration_since(UNIX_EPOCH).ok()?.as_nanos().cast_signed();
        if changed + tick >= now {
            return None;
        }
        let mut stamp = Stamp::default();
        let fields = [inode, size_and_mode, modified, changed];
        for (bytes, field) in stamp.chunks_mut(8).zip(fields) {
            bytes.copy_from_slice(&field.to_le_bytes()[..8]);
        }
        Some(stamp)
    }
}

#[cfg(not(unix))]
mod platform {
    use std::fs::Metadata;
    use std::path::Path;

    use super::Stamp;

    /// None is ever opened.
    pub enum Folder {}

    impl Folder {
        pub fn open(_: &Path) -> Option<Self> {
            None
        }

        pub fn stamp(&self, _: &Path) -> Option<Stamp> {
            match *self {}
        }
    }

    pub fn from_metadata(_: &Metadata) -> Option<Stamp> {
        None
    }
}
