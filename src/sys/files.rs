//! File-system chores and the platform quirks behind them.

use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use crate::base::error::{Error, Result};
use crate::base::rel_path::is_git_folder;
use crate::base::{limits, text};

/// Turns "there is no such file" into `None`.
pub fn optional<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match result {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}

/// A text file as it is saved, BOM and line endings included, or `None` if it is absent.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    let Some(metadata) = optional(fs_err::metadata(path))? else { return Ok(None) };
    // A link to a device or a pipe would never end.
    if !metadata.is_file() || metadata.len() > limits::FILE_BYTES {
        return Err(Error::new(format!("`{}` is not a text file of a usual size", path.display())));
    }
    let bytes = fs_err::read(path)?;
    Ok(Some(text::decode(&bytes).map_err(|error| error.context(path.display()))?.to_owned()))
}

/// One of our own files that a clone may have brought, or `None` if it is absent. No link is followed.
pub fn read_generated(path: &Path) -> Result<Option<Vec<u8>>> {
    let Some(metadata) = optional(fs_err::symlink_metadata(path))? else { return Ok(None) };
    let fault = if !metadata.is_file() {
        "is not a regular file".to_owned()
    } else if metadata.len() > limits::BASELINE_BYTES {
        format!("is larger than {} MiB", limits::BASELINE_BYTES >> 20)
    } else {
        return Ok(Some(fs_err::read(path)?));
    };
    Err(Error::new(format!("`{}` {fault}", path.display()))
        .hint("restore it from git, or delete it"))
}

/// Replaces a file in one step, keeping its permissions. Installed files go through `apply`.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs_err::create_dir_all(folder)?;
    // Made by hand because a temporary file would be private to its owner.
    let mut file =
        tempfile::Builder::new().make_in(folder, |path| fs_err::File::create_new(path))?;
    file.as_file_mut().write_all(bytes)?;
    if let Some(old) = optional(fs_err::metadata(path))? {
        file.as_file().set_permissions(old.permissions())?;
    }
    let temporary = file.into_temp_path();
    Ok(rename(&temporary, path)?)
}

/// Renames, and on Windows waits out a virus scanner that holds the file open.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    const SHARING_VIOLATION: i32 = 32;
    let is_held = |error: &io::Error| {
        error.kind() == io::ErrorKind::PermissionDenied
            || error.raw_os_error() == Some(SHARING_VIOLATION)
    };
    let attempts = if cfg!(windows) { 9 } else { 0 };
    for attempt in (0..).take(attempts) {
        match std::fs::rename(from, to) {
            Ok(()) => return Ok(()),
            Err(error) if is_held(&error) => {
                std::thread::sleep(std::time::Duration::from_millis(10 << attempt));
            }
            Err(_) => break,
        }
    }
    fs_err::rename(from, to)
}

/// Where an absolute path really leads, through every link, even if its end does not exist yet.
pub fn resolve(path: &Path) -> Result<PathBuf> {
    resolve_within_hops(path, 40)
        .map_err(|error| Error::new(format!("cannot resolve `{}`: {error}", path.display())))
}

fn resolve_within_hops(path: &Path, hops: u8) -> io::Result<PathBuf> {
    if let Some(real) = optional(dunce::canonicalize(path))? {
        return Ok(real);
    }
    let (Some(parent), Some(last)) = (path.parent(), path.components().next_back()) else {
        return Ok(path.to_owned());
    };
    let parent = resolve_within_hops(parent, hops)?;
    if last == Component::ParentDir {
        return Ok(parent.parent().unwrap_or(&parent).to_owned());
    }
    let joined = parent.join(last);
    match std::fs::read_link(&joined) {
        Ok(_) if hops == 0 => Err(io::Error::other("too many links")),
        Ok(target) => resolve_within_hops(&parent.join(target), hops - 1),
        Err(_) => Ok(joined),
    }
}

/// Resolves `path`, and refuses it if that leaves `root` or enters `.git`. `root` is a real path.
pub fn resolve_inside(root: &Path, path: &Path) -> Result<PathBuf> {
    let real = resolve(path)?;
    let fault = match real.strip_prefix(root) {
        Err(_) => "outside the project",
        Ok(rest) if rest.iter().any(|part| is_git_folder(&part.to_string_lossy())) => "into `.git`",
        Ok(_) => return Ok(real),
    };
    let shown = path.strip_prefix(root).unwrap_or(path).display();
    Err(Error::new(format!("`{shown}` leads {fault}, to `{}`", real.display()))
        .hint("replace the link with a real file or folder"))
}

/// A path for messages: relative to `base` where it lies below it, with forward slashes.
pub fn shown(path: &Path, base: &Path) -> String {
    match path.strip_prefix(base) {
        Ok(rest) if rest.as_os_str().is_empty() => ".".to_owned(),
        Ok(rest) => rest.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
        Err(_) => path.display().to_string(),
    }
}

/// The path that leads from the folder `from` to `to`. Between two drives, that is `to` itself.
pub fn relative_path(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return to.to_owned();
    }
    let up = from.components().skip(shared).map(|_| std::path::Component::ParentDir);
    up.chain(to.components().skip(shared)).collect()
}
