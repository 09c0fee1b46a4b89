//! The git repository that holds the user's memory: its address, its files, and adding lines to them.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::Kind;
use super::line::{self, Line};
use crate::base::content::Blob;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::{count, short_list};
use crate::source::git::{Address, Entry, EntryKind, ScratchClone};
use crate::sys::env::Env;
use crate::sys::files;

/// Says that a repository is a memory, and in which format.
const MARKER: &str = "skillfoundry-memory.json";
const FORMAT_VERSION: u32 = 1;
/// The starts of the names, in lower case, of the files that a hosting service puts in a new repository.
const STARTER_FILES: [&str; 5] = ["readme", "license", "licence", ".gitignore", ".gitattributes"];

#[derive(Serialize, Deserialize)]
struct Marker {
    version: u32,
}

/// The URL for what the user typed: a folder, `owner/repo` or a URL.
pub(super) fn parse_url(env: &Env, typed: &str) -> Result<String> {
    let folder = env.cwd.join(typed);
    if !typed.trim().is_empty() && folder.is_dir() {
        let path = files::resolve(&folder)?.to_string_lossy().replace('\\', "/");
        return Ok(format!("file://{}", path.replace('%', "%25")));
    }
    let address = Address::parse(typed)?;
    if address != (Address { url: address.url.clone(), ..Address::default() }) {
        return Err(Error::new("memory takes a whole repository, not a branch or a folder of one")
            .hint(format!("give `{}`", address.url)));
    }
    Ok(address.url)
}

/// The repository as it was at one moment.
pub(super) struct RemoteMemory {
    clone: ScratchClone,
    /// The memory files and the marker, by name.
    files: BTreeMap<String, Vec<u8>>,
    pub lines: Vec<Line>,
    pub damaged: Vec<String>,
}

impl RemoteMemory {
    pub(super) fn fetch(url: &str, env: &Env, may_prompt: bool) -> Result<Self> {
        let clone = ScratchClone::new(url, env, may_prompt)?;
        let entries = clone.list()?;
        refuse_other_content(&entries, url)?;
        let ours: Vec<&Entry> = entries.iter().filter(|it| is_ours(&name(it))).collect();
        for entry in &ours {
            line::check_size(entry.size, &format!("{url}/{}", name(entry)))?;
        }
        let mut files = BTreeMap::new();
        for (entry, blob) in ours.iter().zip(clone.read(&ours)?) {
            blob.write_to(files.entry(name(entry)).or_insert_with(Vec::new))?;
        }
        let mut remote = Self { clone, files, lines: Vec::new(), damaged: Vec::new() };
        for (name, bytes) in &remote.files {
            if name == MARKER {
                check_marker(bytes, url)?;
            } else {
                let parsed = line::parse(bytes, &format!("{url}/{name}"))?;
                remote.lines.extend(parsed.lines);
                remote.damaged.extend(parsed.damaged);
            }
        }
        Ok(remote)
    }

    pub(super) fn tip(&self) -> Option<&str> {
        self.clone.tip.as_deref()
    }

    /// Pushes one commit that appends the lines, and returns its id.
    pub(super) fn append(&self, lines: &BTreeMap<Kind, Vec<&Line>>) -> Result<String> {
        let mut files = Vec::new();
        if !self.files.contains_key(MARKER) {
            let marker = serde_json::json!(Marker { version: FORMAT_VERSION });
            files.push((MARKER.to_owned(), Blob::new(format!("{marker}\n"))));
        }
        for (kind, lines) in lines {
            let mut bytes = self.files.get(&kind.file_name()).cloned().unwrap_or_default();
            bytes.extend(
                line::to_append(bytes.last().copied().unwrap_or(b'\n'), lines).into_bytes(),
            );
            files.push((kind.file_name(), Blob::new(bytes)));
        }
        let total = lines.values().map(Vec::len).sum();
        self.clone.push(files, format!("Add {} to the memory\n", count(total, "line")))
    }
}

fn name(entry: &Entry) -> String {
    String::from_utf8_lossy(&entry.path).into_owned()
}

fn is_ours(name: &str) -> bool {
    name == MARKER || (!name.contains('/') && line::is_memory_file(Path::new(name)))
}

/// A mistyped address must not put the user's memory into a repository that others read.
fn refuse_other_content(entries: &[Entry], url: &str) -> Result<()> {
    let is_marked = entries.iter().any(|entry| name(entry) == MARKER);
    let is_expected = |entry: &&Entry| {
        let name = name(entry);
        if is_ours(&name) {
            let is_file = !matches!(entry.kind, EntryKind::Link | EntryKind::Submodule);
            return is_file
                && (is_marked || Kind::VARIANTS.iter().any(|it| it.file_name() == name));
        }
        let is_starter = STARTER_FILES.iter().any(|it| name.to_lowercase().starts_with(it));
        is_marked || (is_starter && !name.contains('/'))
    };
    let others: Vec<String> = entries.iter().filter(|it| !is_expected(it)).map(name).collect();
    if others.is_empty() {
        return Ok(());
    }
    let message = format!(
        "`{url}` holds something other than memory, such as {}, so nothing was synced",
        short_list(&others, 3)
    );
    Err(Error::new(message)
        .hint("give an empty private repository, or one that `memory sync` has filled"))
}

fn check_marker(bytes: &[u8], url: &str) -> Result<()> {
    let marker: Marker = serde_json::from_slice(bytes).map_err(|error| {
        Error::new(format!("`{MARKER}` in `{url}` is damaged: {error}"))
            .hint("restore it from that repository's history")
    })?;
    if marker.version > FORMAT_VERSION {
        return Err(Error::new(format!("a newer skillfoundry wrote the memory in `{url}`"))
            .with_kind(ErrorKind::NewerFormat)
            .hint("run `skillfoundry self-update`"));
    }
    Ok(())
}
