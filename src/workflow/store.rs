//! What the workflow's records share: small JSON files, ids, times, and a guard on their text.

use std::hash::{BuildHasher, RandomState};
use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::{hidden, text};
use crate::scan::secrets;
use crate::sys::file_lock::FileLock;
use crate::sys::{files, local};

/// The default value stands for a file that is absent.
pub(crate) fn read<T: DeserializeOwned + Default>(folder: &Path, name: &str) -> Result<T> {
    let path = local::child(folder, &format!("{name}.json"))?;
    let Some(json) = files::read_text(&path)? else { return Ok(T::default()) };
    serde_json::from_str(&json).map_err(|error| {
        Error::new(format!("`{}` is damaged: {error}", path.display())).hint("delete it")
    })
}

pub(crate) fn write(folder: &Path, name: &str, value: &impl Serialize) -> Result<()> {
    let json = serde_json::to_vec_pretty(value).map_err(std::io::Error::from)?;
    files::write_atomically(&local::child(folder, &format!("{name}.json"))?, &json)
}

/// Held only while records are read and written, never while a command runs.
pub(crate) fn lock(folder: &Path, name: &str) -> Result<FileLock> {
    FileLock::acquire(&folder.join(format!("{name}.lock")), || ())
}

/// Hex digits that no other process will choose.
pub(crate) fn random_id(digits: usize) -> String {
    // The standard library keys each `RandomState` from the system's randomness.
    let seed = (Timestamp::now().as_nanosecond(), std::process::id());
    let parts = [0, 1].map(|_| RandomState::new().hash_one(seed).to_le_bytes());
    Digest::of_all(parts).to_string()[..digits].to_owned()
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
    match hidden::find(content) {
        Some((_, c)) => Err(Error::new(format!(
            "{what} holds the invisible character {}",
            text::printable(&c.to_string())
        ))
        .hint("remove it")),
        None => Ok(()),
    }
}

/// One line of at most `most` characters.
pub(crate) fn shortened(content: &str, most: usize) -> String {
    text::cut(&text::one_line(content), most)
}
