//! An item as the user has it.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::base::content::{Blob, Tree};
use crate::base::digest::Digest;
use crate::model::item::Item;
use crate::model::name::Name;
use crate::model::part::{self, Part, Parts};

#[derive(Default, Clone)]
pub(crate) struct LocalItem {
    /// As the lock says it was rendered.
    pub rendered: Parts,
    /// With the edits that git can commit.
    pub public: Parts,
    /// With the edits of git-ignored copies too.
    pub private: Parts,
    /// Whether some copy lacks something that it should have.
    pub was_missing: bool,
    /// Whether a private edit is in no copy, and so only in this checkout's local texts.
    pub has_dormant_edit: bool,
    /// The private edits that `--share` leaves private.
    pub unshareable: BTreeSet<Part>,
    /// Texts on disk that are neither current nor the user's own, and that git can give back.
    pub stale: HashSet<Digest>,
}

/// What the user has changed in an item, for `status` and `diff`.
#[derive(Debug)]
pub(crate) struct Edits {
    /// Upstream's item as locked, if its baseline is sound.
    pub baseline: Option<Item>,
    /// The shared files as rendered, and as the user has them.
    pub rendered: Tree,
    pub yours: Tree,
    /// The same as `yours`, without the edits that only git-ignored copies hold.
    pub public: Tree,
    /// The same two texts for each edited host part, by its label.
    pub hosts: BTreeMap<String, (Blob, Blob)>,
}

impl LocalItem {
    pub(crate) fn unedited(rendered: Parts) -> Self {
        Self { public: rendered.clone(), private: rendered.clone(), rendered, ..Self::default() }
    }

    pub(crate) fn is_edited(&self) -> bool {
        self.edited_parts().next().is_some()
    }

    /// Some more than once.
    pub(crate) fn edited_parts(&self) -> impl Iterator<Item = &Part> {
        part::differences(&self.rendered, &self.public)
            .chain(part::differences(&self.public, &self.private))
    }

    pub(crate) fn edits(&self, name: &Name, baseline: Option<&Item>) -> Edits {
        let host_edit = |part: &Part| {
            let texts = (self.rendered.get(part)?.clone(), self.private.get(part)?.clone());
            Some((part.host_slot()?.label(name), texts))
        };
        Edits {
            baseline: baseline.cloned(),
            rendered: part::shared_files(&self.rendered),
            yours: part::shared_files(&self.private),
            public: part::shared_files(&self.public),
            hosts: self.edited_parts().filter_map(host_edit).collect(),
        }
    }
}
