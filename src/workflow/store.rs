//! `.skillfoundry/workflow/`, where one checkout keeps the story ledger, evidence and logs, and
//! what the workflow's records share: ids, times, and a guard on their text.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::error::{Error, Result};
use crate::base::{hidden, text};
use crate::scan::secrets;
use crate::sys::file_lock::FileLock;
use crate::sys::{files, local};

/// Apart from the installer's `.skillfoundry/local/`, which `uninstall` deletes.
pub(crate) const FOLDER: &str = ".skillfoundry/workflow";
pub(crate) const LOGS: &str = "logs";
const LEDGER: &str = "stories.json";
/// Each name that [`write`] or [`lock`] is given for this folder.
const RECORDS: [&str; 6] = ["evidence", "failures", "memory", "prds", "stops", "stories"];

/// What version 0.1.0 kept in `.skillfoundry/local/` that is still used.
const MOVED: [&str; 3] = [LEDGER, "evidence.json", LOGS];

/// The folder's real path. A clone could have made it a link to somewhere else.
pub(crate) fn locate(root: &Path) -> Result<PathBuf> {
    files::resolve_inside(root, &root.join(FOLDER))
}

/// Makes the folder, which ignores itself, and moves an older version's records into it.
pub(crate) fn ensure(root: &Path) -> Result<PathBuf> {
    let folder = locate(root)?;
    let ignore = folder.join(".gitignore");
    if fs_err::symlink_metadata(&ignore).is_ok_and(|metadata| metadata.len() > 0) {
        return Ok(folder);
    }
    fs_err::create_dir_all(&folder)?;
    let old_folder = local::locate(root)?;
    for name in MOVED {
        let target = local::child(&folder, name)?;
        if !target.exists() {
            // Absent if there never was one, or if another process has just moved it.
            files::optional(files::rename(&local::child(&old_folder, name)?, &target))?;
        }
    }
    if folder.join(LOGS).is_dir() {
        ensure_private_folder(&folder.join(LOGS))?;
    }
    // Its pending notes quote the output of commands, which must not reach the memory.
    files::optional(fs_err::remove_file(old_folder.join("failures.json")))?;
    files::write_atomically(&ignore, b"*\n")?;
    Ok(folder)
}

/// Deletes the gate's logs and records, and the folder if nothing else is in it.
///
/// Nothing goes while there is a story ledger, since stories outlive an install.
pub(crate) fn clear(root: &Path) -> Result<()> {
    let folder = locate(root)?;
    // Behind a link, files of these names are not ours.
    if folder != files::resolve(root)?.join(FOLDER) || folder.join(LEDGER).exists() {
        return Ok(());
    }
    files::optional(fs_err::remove_dir_all(folder.join(LOGS)))?;
    for name in RECORDS {
        for ending in ["json", "lock"] {
            files::optional(fs_err::remove_file(folder.join(format!("{name}.{ending}"))))?;
        }
    }
    if files::optional(fs_err::read_dir(&folder))?.is_some_and(|entries| entries.count() == 1) {
        files::optional(fs_err::remove_file(folder.join(".gitignore")))?;
        // Each of these refuses if anything is left in it.
        let _ = fs_err::remove_dir(&folder);
        let _ = folder.parent().map(fs_err::remove_dir);
    }
    Ok(())
}

/// Makes a folder that only its owner can enter.
pub(crate) fn ensure_private_folder(folder: &Path) -> Result<()> {
    fs_err::create_dir_all(folder)?;
    #[cfg(unix)]
    fs_err::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(())
}

/// Reads `NAME.json` from `folder`. The default value stands for a file that is absent.
pub(crate) fn read<T: DeserializeOwned + Default>(folder: &Path, name: &str) -> Result<T> {
    let path = local::child(folder, &format!("{name}.json"))?;
    let Some(json) = files::read_text(&path)? else { return Ok(T::default()) };
    serde_json::from_str(&json).map_err(|error| {
        Error::new(format!("`{}` is damaged: {error}", path.display())).hint("delete it")
    })
}

/// Reads a project's record, from its old place if nothing has been written since the upgrade.
pub(crate) fn load<T: DeserializeOwned + Default>(root: &Path, name: &str) -> Result<T> {
    let folder = locate(root)?;
    let is_moved =
        folder.join(".gitignore").exists() || folder.join(format!("{name}.json")).exists();
    read(&if is_moved { folder } else { local::locate(root)? }, name)
}

pub(crate) fn write(folder: &Path, name: &str, value: &impl Serialize) -> Result<()> {
    let json = serde_json::to_vec_pretty(value).map_err(std::io::Error::from)?;
    files::write_atomically(&local::child(folder, &format!("{name}.json"))?, &json)
}

/// Held only while records are read and written, never while a command runs.
pub(crate) fn lock(folder: &Path, name: &str) -> Result<FileLock> {
    FileLock::acquire(&folder.join(format!("{name}.lock")), || ())
}

pub(crate) fn to_the_second(time: Timestamp) -> String {
    time.strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}

/// Refuses text that must not go into a committed file that agents read.
pub(crate) fn refuse_unsafe(content: &str, what: &str) -> Result<()> {
    if let Some(secret) = secrets::find(content).first() {
        return Err(Error::new(format!("{what} holds a secret ({})", secret.kind))
            .hint("say where the secret is kept, and leave its value out"));
    }
    if let Some((_, character)) = hidden::find(content) {
        let escape = text::printable(&character.to_string()).into_owned();
        let message = format!("{what} holds the invisible character {escape}");
        return Err(Error::new(message).hint("remove it"));
    }
    Ok(())
}

/// One line of at most `max` characters.
pub(crate) fn shortened(content: &str, max: usize) -> String {
    text::cut(&text::one_line(content), max)
}
