//! An item in installed form.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::content::{Blob, Tree};
use crate::model::risk::Risk;
use crate::model::slot::Slot;
use crate::model::warning::Warning;

#[derive(Debug, Clone, Default)]
pub struct Rendered {
    /// What every copy has: the files of a folder, or one body.
    pub shared: Tree,
    /// The slots that hold `shared`, sorted.
    pub copies: Vec<Slot>,
    /// Each host's own parts. A copy that is no folder has its frame here. Any other slot's part is
    /// written as it is: a file, a section, or an entry from `form::entry::to_blob`.
    pub parts: BTreeMap<Slot, Blob>,
    /// What was repaired, left out or cannot be enforced.
    pub warnings: Vec<Warning>,
    /// What the item could run or pre-approve.
    pub risks: BTreeSet<Risk>,
}

impl Rendered {
    pub fn blobs(&self) -> impl Iterator<Item = &Blob> {
        self.shared.values().chain(self.parts.values())
    }
}
