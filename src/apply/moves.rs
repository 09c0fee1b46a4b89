//! The few writes that a transaction is made of.

use std::io;
use std::path::Path;

use super::faults::before_write;
use crate::base::content;
use crate::base::content::{Blob, FileId};
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::model::platform::Scope;
use crate::plan::{Node, NodeId};
use crate::state::installation::Installation;
use crate::sys::files;

/// What is at a path now. A folder is nothing, since only its files count.
pub(crate) fn node_at(path: &Path) -> Result<Option<NodeId>> {
    Ok(match files::optional(fs_err::symlink_metadata(path))? {
        Some(metadata) if metadata.is_symlink() => {
            Some(NodeId::Link { link: fs_err::read_link(path)? })
        }
        Some(metadata) if metadata.is_file() => {
            let digest = Digest::of_stream(fs_err::File::open(path)?)?;
            Some(NodeId::File(FileId { digest, executable: content::is_executable(&metadata) }))
        }
        _ => None,
    })
}

/// Refuses a folder that a link has since taken out of the project, or into `.git`.
pub(crate) fn check_folder(installation: &Installation, folder: &Path) -> Result<()> {
    if installation.scope == Scope::Project
        && files::resolve_inside(&installation.root, folder)? != folder
    {
        let message = format!("`{}` is reached through a link", installation.label(folder));
        return Err(Error::new(message).hint("replace the link with a real folder"));
    }
    Ok(())
}

/// Makes a new file. `like` is the one that it will replace, whose permissions it keeps.
pub(crate) fn create(path: &Path, node: &Node, like: Option<&Path>) -> io::Result<()> {
    before_write()?;
    match node {
        Node::File(blob) => blob.write_to(open_new(path, blob, like)?),
        Node::Link(target) => link(target, path),
    }
}

#[cfg(unix)]
fn open_new(path: &Path, blob: &Blob, like: Option<&Path>) -> io::Result<fs_err::File> {
    use fs_err::os::unix::fs::OpenOptionsExt;
    use std::os::unix::fs::PermissionsExt;

    let old = like
        .and_then(|like| std::fs::symlink_metadata(like).ok())
        .filter(std::fs::Metadata::is_file);
    let mut mode = old.as_ref().map_or(0o666, |old| old.permissions().mode() & 0o666);
    if blob.version.executable {
        mode |= (mode & 0o444) >> 2;
    }
    mode &= !blob.withheld;
    let file = fs_err::OpenOptions::new().write(true).create_new(true).mode(mode).open(path)?;
    if old.is_some() {
        // The umask applies to a new file, but not to one that takes another's place.
        file.set_permissions(PermissionsExt::from_mode(mode))?;
    }
    Ok(file)
}

#[cfg(not(unix))]
fn open_new(path: &Path, _: &Blob, _: Option<&Path>) -> io::Result<fs_err::File> {
    fs_err::File::create_new(path)
}

#[cfg(unix)]
fn link(target: &Path, path: &Path) -> io::Result<()> {
    fs_err::os::unix::fs::symlink(target, path)
}

#[cfg(windows)]
fn link(target: &Path, path: &Path) -> io::Result<()> {
    fs_err::os::windows::fs::symlink_dir(target, path)
}

/// Moves a file or a folder to a path where there is nothing, also to another disk.
pub(crate) fn move_new(from: &Path, to: &Path) -> io::Result<()> {
    before_write()?;
    if std::fs::symlink_metadata(to).is_ok() {
        return Err(io::Error::new(
            io::ErrorKind::AlreadyExists,
            format!("`{}` appeared since the plan was made", to.display()),
        ));
    }
    let mut renamed = files::rename(from, to);
    if renamed.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
        && std::fs::symlink_metadata(from).is_ok()
    {
        fs_err::create_dir_all(to.parent().unwrap_or(to))?;
        renamed = files::rename(from, to);
    }
    match renamed {
        Err(error) if error.kind() == io::ErrorKind::CrossesDevices => copy_across(from, to),
        other => other,
    }
}

/// File by file, each whole or not at all, and flushed before its original goes.
fn copy_across(from: &Path, to: &Path) -> io::Result<()> {
    let kind = fs_err::symlink_metadata(from)?.file_type();
    if kind.is_dir() {
        fs_err::create_dir_all(to)?;
        fs_err::read_dir(from)?.try_for_each(|entry| {
            entry.and_then(|entry| copy_across(&entry.path(), &to.join(entry.file_name())))
        })?;
        return fs_err::remove_dir(from);
    } else if kind.is_symlink() {
        link(&fs_err::read_link(from)?, to)?;
    } else {
        // The ending marks it as litter, should a kill leave it behind.
        let copy = tempfile::Builder::new().suffix("~").tempfile_in(to.parent().unwrap_or(to))?;
        fs_err::copy(from, copy.path())?;
        copy.as_file().sync_all()?;
        files::rename(&copy.into_temp_path(), to)?;
    }
    remove(from)
}

pub(crate) fn remove(path: &Path) -> io::Result<()> {
    before_write()?;
    // Windows removes a link to a folder as a folder.
    fs_err::remove_file(path)
        .or_else(|error| if path.is_symlink() { fs_err::remove_dir(path) } else { Err(error) })
}

pub(crate) fn flush(path: &Path) -> io::Result<()> {
    // Windows flushes only a file that is open for writing, and no folder at all.
    if cfg!(windows) {
        return fs_err::OpenOptions::new()
            .write(true)
            .open(path)
            .map_or(Ok(()), |file| file.sync_all());
    }
    fs_err::File::open(path)?.sync_all()
}
