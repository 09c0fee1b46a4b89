//! The pieces of an installed item that are edited, merged and locked one by one.

use std::collections::BTreeMap;

use super::slot::Slot;
use crate::base::content::{Blob, FileId, Tree};
use crate::base::rel_path::RelPath;

/// The name of the one shared part of an item whose copies are single files or sections.
pub const BODY: &str = "body.md";

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Part {
    /// The same in every copy: a file of a folder, or the [`BODY`].
    Shared(RelPath),
    /// One host's own: the frame around the body, a generated file, or an entry in its settings.
    Host(Slot),
}

/// A whole item in installed form.
pub type Parts = BTreeMap<Part, Blob>;

impl Part {
    pub fn body() -> Self {
        Self::Shared(RelPath::fixed(BODY))
    }

    /// Whether it goes into a slot. `is_copy` says whether that slot holds the shared parts.
    pub fn belongs_in(&self, slot: &Slot, is_copy: bool) -> bool {
        match self {
            Self::Shared(_) => is_copy,
            Self::Host(own) => own == slot || own.outermost() == *slot,
        }
    }

    pub fn shared_path(&self) -> Option<&RelPath> {
        if let Self::Shared(path) = self { Some(path) } else { None }
    }

    pub fn host_slot(&self) -> Option<&Slot> {
        if let Self::Host(slot) = self { Some(slot) } else { None }
    }
}

pub fn join(shared: &Tree, hosts: &BTreeMap<Slot, Blob>) -> Parts {
    let shared = shared.iter().map(|(path, blob)| (Part::Shared(path.clone()), blob.clone()));
    let hosts = hosts.iter().map(|(slot, blob)| (Part::Host(slot.clone()), blob.clone()));
    shared.chain(hosts).collect()
}

/// The parts that go into one slot. `is_copy` is as for [`Part::belongs_in`].
pub fn in_slot(parts: &Parts, slot: &Slot, is_copy: bool) -> Parts {
    let own = parts.iter().filter(|(part, _)| part.belongs_in(slot, is_copy));
    own.map(|(part, blob)| (part.clone(), blob.clone())).collect()
}

pub fn versions(parts: &Parts) -> BTreeMap<Part, FileId> {
    parts.iter().map(|(part, blob)| (part.clone(), blob.version)).collect()
}

pub fn shared_files(parts: &Parts) -> Tree {
    parts
        .iter()
        .filter_map(|(part, blob)| Some((part.shared_path()?.clone(), blob.clone())))
        .collect()
}

/// The parts that one of the two lacks, or has with other content.
pub fn differences<'a>(a: &'a Parts, b: &'a Parts) -> impl Iterator<Item = &'a Part> {
    let changed = a
        .iter()
        .filter(|(part, blob)| b.get(part).is_none_or(|other| other.version != blob.version));
    changed.map(|(part, _)| part).chain(b.keys().filter(|part| !a.contains_key(part)))
}

/// Inserts the part, or with `None` removes it.
pub fn set(parts: &mut Parts, part: &Part, blob: Option<Blob>) {
    match blob {
        Some(blob) => parts.insert(part.clone(), blob),
        None => parts.remove(part),
    };
}
