//! Listing and reading a commit's files straight from the cache, so that no filter runs.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::process::{ChildStdout, Command, Output};

use crate::base::content::Blob;
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::text::printable;
use crate::sys::{files, git, git_objects, process};

use super::cache::Cache;
use super::{failure, reference};

/// A few trees that each repeat the next can describe billions of files. This is about 500,000.
const LISTING_BYTES: u64 = 64 << 20;
/// What one call may hold in memory. A small download can inflate a thousandfold.
const HELD_BYTES: u64 = 512 << 20;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Entry {
    /// From the repository's root, as git has it: not always UTF-8, nor safe to write to.
    pub path: Vec<u8>,
    pub kind: EntryKind,
    /// Zero for a submodule.
    pub size: u64,
    pub object: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum EntryKind {
    File,
    Executable,
    Link,
    Submodule,
}

impl Entry {
    /// Its path, with a stand-in for each byte that is not UTF-8.
    pub(crate) fn path_text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.path)
    }
}

pub(crate) fn list(cache: &Cache, commit: &str) -> Result<Vec<Entry>> {
    // Folders are listed too (`-t`), or endless empty ones would never reach the limit.
    let mut git = command(cache)?;
    git.args(["ls-tree", "-r", "-t", "-l", "-z", commit]);
    let parse = |listing: &mut BufReader<ChildStdout>| {
        let mut listing = listing.take(LISTING_BYTES);
        let mut entries = Vec::new();
        let mut record = Vec::new();
        while listing.read_until(0, &mut record)? > 0 {
            if listing.limit() == 0 {
                let limit = LISTING_BYTES >> 20;
                return Err(Error::new(format!("its list of files is larger than {limit} MiB"))
                    .hint("keep the skills in a smaller repository"));
            }
            if !record.starts_with(b"040000 ") {
                entries.push(parse_entry(&record).ok_or_else(|| unexpected(cache))?);
            }
            record.clear();
        }
        Ok(entries)
    };
    let (entries, output) = process::converse(&mut git, b"", parse).map_err(git::cannot_start)?;
    let entries = entries?;
    require_success(cache, &output)?;
    Ok(entries)
}

/// `<mode> <type> <object> <size>\t<path>\0`
fn parse_entry(record: &[u8]) -> Option<Entry> {
    let tab = memchr::memchr(b'\t', record)?;
    let mut fields = std::str::from_utf8(&record[..tab]).ok()?.split_ascii_whitespace();
    let kind = match fields.next()? {
        "100755" => EntryKind::Executable,
        "120000" => EntryKind::Link,
        "160000" => EntryKind::Submodule,
        _ => EntryKind::File,
    };
    let object = fields.nth(1)?.to_owned();
    let size = if kind == EntryKind::Submodule { 0 } else { fields.next()?.parse().ok()? };
    Some(Entry { path: record[tab + 1..].strip_suffix(b"\0")?.to_vec(), kind, size, object })
}

pub(crate) fn read(cache: &Cache, entries: &[&Entry]) -> Result<Vec<Blob>> {
    entries.iter().try_for_each(|entry| check(entry))?;
    // Files with the same content share one blob.
    let sizes: BTreeMap<&str, u64> = entries.iter().map(|it| (&*it.object, it.size)).collect();
    if sizes.values().filter(|size| **size <= limits::DOCUMENT_BYTES).sum::<u64>() > HELD_BYTES {
        let limit = HELD_BYTES >> 20;
        return Err(Error::new(format!("the chosen files add up to more than {limit} MiB"))
            .hint("choose fewer items, or leave files out with `exclude-files`"));
    }
    let may_be_streamed = |size: u64| size > limits::HELD_BINARY_BYTES;
    let is_unpacked = |object: &str, size: u64| {
        may_be_streamed(size)
            && cache.large_file(object).metadata().is_ok_and(|file| file.len() == size)
    };
    let wanted: Vec<_> = sizes.iter().filter(|(id, size)| !is_unpacked(id, **size)).collect();
    let mut blobs = HashMap::with_capacity(sizes.len());
    let mut lock = None;
    if !wanted.is_empty() {
        let names: Vec<&str> = wanted.iter().map(|(object, _)| **object).collect();
        let mut found = 0;
        let output = git_objects::read_each(command(cache)?, &names, |index, size, content| {
            let object = names[index];
            if size != sizes[object] {
                return Err(unexpected(cache));
            }
            found += 1;
            let mut bytes = vec![0; in_memory(size.min(limits::HELD_BINARY_BYTES))];
            content.read_exact(&mut bytes).map_err(|_| unexpected(cache))?;
            let start = bytes.len();
            if Blob::is_streamed(size, &bytes) {
                lock = Some(lock.take().map_or_else(|| cache.lock(), Ok)?);
                unpack(&mut bytes.chain(content), size, &cache.large_file(object))?;
            } else {
                bytes.resize(in_memory(size), 0);
                content.read_exact(&mut bytes[start..]).map_err(|_| unexpected(cache))?;
                blobs.insert(object, Blob::new(bytes));
            }
            Ok(())
        })?;
        if found < names.len() {
            return Err(unexpected(cache));
        }
        require_success(cache, &output)?;
    }
    for &object in sizes.keys() {
        if !blobs.contains_key(object) {
            blobs.insert(object, Blob::read(&cache.large_file(object))?);
        }
    }
    let blob =
        |it: &&Entry| blobs[&*it.object].clone().executable(it.kind == EntryKind::Executable);
    Ok(entries.iter().map(blob).collect())
}

fn in_memory(size: u64) -> usize {
    usize::try_from(size).expect("the limits keep it far below 4 GiB")
}

fn check(entry: &Entry) -> Result<()> {
    let fault = if entry.kind == EntryKind::Submodule {
        "is a submodule, whose files are in another repository".to_owned()
    } else if entry.size > limits::FILE_BYTES {
        format!("is larger than {} MiB", limits::FILE_BYTES >> 20)
    } else if !reference::is_commit(&entry.object) {
        "has no valid object id".to_owned()
    } else {
        return Ok(());
    };
    Err(Error::new(format!("`{}` {fault}", printable(&entry.path_text()))))
}

/// The file gets its name only once it is whole, since later runs trust it.
fn unpack(answers: &mut impl Read, size: u64, path: &Path) -> Result<()> {
    let partial = path.with_file_name(".tmp");
    let mut file = fs_err::File::create(&partial)?;
    if io::copy(&mut answers.take(size), &mut file)? < size {
        return Err(Error::new("git stopped in the middle of a file"));
    }
    file.sync_all()?;
    drop(file);
    Ok(files::rename(&partial, path)?)
}

fn unexpected(cache: &Cache) -> Error {
    cache.blame(Error::new("a file is missing from the cache"))
}

fn command(cache: &Cache) -> Result<Command> {
    if !cache.exists() {
        return Err(Error::new("it has not been fetched"));
    }
    Ok(cache.command())
}

fn require_success(cache: &Cache, output: &Output) -> Result<()> {
    if !output.status.success() {
        return Err(cache.blame(Error::new(failure::message(output))));
    }
    Ok(())
}
