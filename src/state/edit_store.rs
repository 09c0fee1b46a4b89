//! The text of the edits that an item's lock entry names, so that a fresh clone can restore them
//! whether or not the hosts' folders are committed.
//!
//! The file is JSON lines, one edit a line. It is apart from the baseline, so that git merges one
//! branch's edit with another's update. Each edit has the text that it started from, because after
//! such a merge the baseline has moved on.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::{Deserialize, Serialize};

use crate::base::content::{Blob, FileId};
use crate::base::error::Result;
use crate::base::text;
use crate::model::part::Part;
use crate::sys::files;

#[derive(Debug, Clone, Default)]
pub(crate) struct EditStore {
    pub path: PathBuf,
    /// Of the file itself. `None` if there is none.
    pub version: Option<FileId>,
    pub edits: Vec<StoredEdit>,
    /// Whether git could not merge two branches' files. `edits` then has those of both.
    pub is_conflicted: bool,
    /// The files that another branch wrote under the item's former names. `edits` has theirs too.
    pub former_files: Vec<(PathBuf, FileId)>,
}

#[derive(Debug, Clone)]
pub(crate) struct StoredEdit {
    /// From [`key`].
    pub key: String,
    /// The rendered part that was edited. `None` if the user added it.
    pub base: Option<Blob>,
    pub edited: Blob,
}

#[derive(Serialize, Deserialize)]
struct Line {
    part: String,
    base: Option<Content>,
    edited: Content,
}

#[derive(Serialize, Deserialize)]
struct Content {
    digest: FileId,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    base64: Option<String>,
}

/// Names a part in the file. A host part has no folder here, since the user's library spells
/// folders differently on each machine. Its digest tells it from another host's.
pub(crate) fn key(part: &Part) -> String {
    match part {
        Part::Shared(path) => path.to_string(),
        Part::Host(slot) => {
            let last_two = slot.location().rsplitn(3, ['/', '\\']).take(2).collect::<Vec<_>>();
            let tail = last_two.into_iter().rev().collect::<Vec<_>>().join("/");
            format!("/{}", slot.with_location(tail))
        }
    }
}

impl EditStore {
    /// A damaged line is left out, as if the edit were not stored.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        Ok(Self::parse(path, files::read_generated(path)?.as_deref()))
    }

    /// `bytes` is `None` if there is no file.
    pub(crate) fn parse(path: &Path, bytes: Option<&[u8]>) -> Self {
        let content = String::from_utf8_lossy(bytes.unwrap_or_default());
        let is_conflicted = text::conflict_markers(&content).is_some();
        let [ours, theirs] = text::conflict_sides(&content);
        let only_theirs = theirs.lines().filter(|line| is_conflicted && !ours.contains(line));
        let lines =
            ours.lines().chain(only_theirs).filter_map(|line| serde_json::from_str(line).ok());
        let edits = lines.map(|line: Line| StoredEdit {
            key: line.part,
            base: line.base.map(Content::into_blob),
            edited: line.edited.into_blob(),
        });
        Self {
            path: path.to_owned(),
            version: bytes.map(FileId::from_bytes),
            edits: edits.collect(),
            is_conflicted,
            former_files: Vec::new(),
        }
    }

    /// Takes in the store that a git merge has left under a former name, if there is one.
    pub(crate) fn absorb(&mut self, former: Self) {
        let Some(version) = former.version else { return };
        self.edits.extend(former.edits);
        self.is_conflicted = true;
        self.former_files.push((former.path, version));
    }

    pub(crate) fn blobs(&self) -> impl Iterator<Item = &Blob> {
        self.edits.iter().flat_map(|edit| edit.base.iter().chain([&edit.edited]))
    }
}

/// The file's content. `None` if there are no edits, and so no file.
pub(crate) fn encode(edits: &[StoredEdit]) -> Option<Blob> {
    let mut bytes = Vec::new();
    for edit in edits {
        let base = edit.base.as_ref().map(|base| Content { base64: None, ..Content::new(base) });
        let line = Line { part: edit.key.clone(), base, edited: Content::new(&edit.edited) };
        serde_json::to_writer(&mut bytes, &line).expect("a line has only strings");
        bytes.push(b'\n');
    }
    let file = edits.iter().fold(Blob::new(bytes), |file, edit| file.as_private_as(&edit.edited));
    (!edits.is_empty()).then_some(file)
}

impl Content {
    /// A file too large to hold in memory is stored by its digest alone.
    fn new(blob: &Blob) -> Self {
        // With LF, so that the file is the same in every checkout.
        let text = blob.text().map(|text| text::to_lf(text).into_owned());
        let base64 =
            if text.is_none() { blob.bytes().map(|bytes| BASE64.encode(bytes)) } else { None };
        Self { digest: blob.version, text, base64 }
    }

    fn into_blob(self) -> Blob {
        let bytes = self.text.map(String::into_bytes).or_else(|| BASE64.decode(self.base64?).ok());
        match bytes.map(Blob::new) {
            Some(blob) if blob.digest() == self.digest.digest => {
                blob.executable(self.digest.executable)
            }
            _ => Blob::unknown(self.digest),
        }
    }
}
