//! Every text at hand, by digest. The lock names versions, and the pool supplies their bytes.

use std::collections::HashMap;

use crate::base::content::{Blob, FileId};
use crate::base::digest::Digest;
use crate::model::part::Parts;
use crate::state::lock::LockedItem;

#[derive(Default)]
pub(super) struct Pool(HashMap<Digest, Blob>);

impl Pool {
    /// The first blob added for a digest is kept. Add upstream's first, for its line endings.
    /// It takes the narrowest permissions of all.
    pub(super) fn add<'a>(&mut self, blobs: impl IntoIterator<Item = &'a Blob>) {
        for blob in blobs.into_iter().filter(|blob| blob.is_known()) {
            self.0.entry(blob.digest()).or_insert_with(|| blob.clone()).withheld |= blob.withheld;
        }
    }

    /// The file at that version, with its bytes if they are here.
    pub(super) fn get(&self, version: FileId) -> Blob {
        match self.0.get(&version.digest) {
            Some(blob) => blob.clone().executable(version.executable),
            None => Blob::unknown(version),
        }
    }

    /// Each part of an entry, as it was rendered.
    pub(super) fn rendered(&self, entry: &LockedItem) -> Parts {
        entry.rendered.iter().map(|(part, version)| (part.clone(), self.get(*version))).collect()
    }
}

pub(super) fn version_of(blob: Option<&Blob>) -> Option<FileId> {
    blob.map(|blob| blob.version)
}
