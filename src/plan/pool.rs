//! Every text at hand, by digest. The lock names versions, and the pool supplies their bytes.

use std::collections::HashMap;

use crate::base::content::{Blob, Version};
use crate::base::digest::Digest;

#[derive(Default)]
pub(crate) struct Pool(HashMap<Digest, Blob>);

impl Pool {
    /// The first one added stands, since it has upstream's own line endings.
    pub(crate) fn add<'a>(&mut self, blobs: impl IntoIterator<Item = &'a Blob>) {
        for blob in blobs.into_iter().filter(|blob| blob.is_known()) {
            self.0.entry(blob.digest()).or_insert_with(|| blob.clone());
        }
    }

    /// The file at that version, with its bytes if they are here.
    pub(crate) fn get(&self, version: Version) -> Blob {
        self.0.get(&version.digest).map_or_else(
            || Blob::unknown(version),
            |blob| blob.clone().executable(version.executable),
        )
    }
}

pub(crate) fn version_of(blob: Option<&Blob>) -> Option<Version> {
    blob.map(|blob| blob.version)
}
