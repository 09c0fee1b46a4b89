//! The lock as a value.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use serde::Deserialize;

use crate::base::content::{Blob, FileId, Tree};
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::base::rel_path::RelPath;
use crate::manifest::source::SourceConfig;
use crate::model::item::{Item, ItemId, Kind};
use crate::model::name::Name;
use crate::model::part::Part;
use crate::model::revision::Revision;
use crate::model::slot::Slot;

#[derive(Debug, Clone, Default)]
pub(crate) struct Lock {
    /// Where each kind's copies usually are. An item lists its own only if they differ.
    pub usual_copies: BTreeMap<Kind, Vec<Slot>>,
    /// The digest of the project's platform and template overrides.
    pub overrides: Option<Digest>,
    /// For each source with items, what the manifest said when they were taken.
    pub sources: BTreeMap<Name, LockedSource>,
    /// By path, the files that hold sections or entries of ours.
    pub shared_files: BTreeMap<String, SharedFile>,
    /// In an `Arc` because the lock and the last-written record mostly hold the same items.
    pub entries: BTreeMap<ItemId, Arc<LockedItem>>,
    /// Upstream's files and the rendered texts of items that a version 1 lock held inline. They
    /// become baseline files when the lock is next written.
    pub inline_baselines: BTreeMap<ItemId, (Tree, Vec<Blob>)>,
}

/// The settings of a source that need it to be read again when they change.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct LockedSource {
    /// The digest of its `git`, `ref`, `version`, `path` and `exclude-files`, if it has any.
    #[serde(rename = "place")]
    pub config_digest: Option<Digest>,
    /// The tag that its `version` led to.
    pub tag: Option<String>,
    /// The items that were not wanted, where `*` is all but the named ones.
    pub exclude: Vec<String>,
    /// The plugins that were wanted.
    pub plugins: Vec<Name>,
}

impl LockedSource {
    pub(crate) fn new(config: &SourceConfig) -> Self {
        let parts = [&config.git, &config.reference, &config.path].map(Option::as_deref);
        let is_set = parts.iter().any(Option::is_some) || !config.exclude_files.is_empty();
        let parts = parts.into_iter().map(Option::unwrap_or_default);
        let parts = parts.chain(config.exclude_files.iter().map(String::as_str));
        let parts = parts.chain(config.version.iter().flat_map(|range| ["version", range]));
        Self {
            tag: None,
            config_digest: is_set.then(|| Digest::of_all(parts.map(str::as_bytes))),
            exclude: if config.takes_all() { config.exclude.clone() } else { vec!["*".into()] },
            plugins: config.plugins.clone(),
        }
    }

    pub(crate) fn wants_more_than(&self, old: &Self) -> bool {
        self.exclude != ["*"] && old.exclude.iter().any(|word| !self.exclude.contains(word))
    }
}

/// What we added to one of the user's files to make room for our parts. It goes with the last part.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SharedFile {
    /// Whether we made the file itself.
    pub created: bool,
    /// The line breaks before the first section.
    pub gap: String,
    /// JSON pointers to the tables, lists and strings that we made.
    pub containers: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct LockedItem {
    pub source: Name,
    /// Where the source had it.
    pub path: Option<RelPath>,
    /// Its name in the source, which an alias makes differ from the installed one.
    pub name: Name,
    /// The names that it was installed under before, oldest first. They let another checkout move
    /// the copies that git does not.
    pub former_names: Vec<Name>,
    /// The revision at which its content last changed.
    pub revision: Revision,
    /// The `render::VERSION` that rendered it.
    pub renderer: u32,
    /// The digest of upstream's files, which the baseline must match.
    pub upstream: Digest,
    /// The installed items that it needs or links to.
    pub requires: Vec<ItemId>,
    /// The slots that hold its shared parts.
    pub copies: Vec<Slot>,
    /// Slots that were filled before we came, which a removal leaves alone.
    pub preexisting: Vec<Slot>,
    /// Each part as rendered from upstream.
    pub rendered: BTreeMap<Part, FileId>,
    /// The parts that the team has changed. `None` is a deletion.
    pub edits: BTreeMap<Part, Option<FileId>>,
    /// The parts that differ again in git-ignored copies. Always empty in the committed lock.
    pub private: BTreeMap<Part, PrivateEdit>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct PrivateEdit {
    /// `None` is a deletion.
    pub version: Option<FileId>,
    /// The copies that have it. There are none while git ignores no copy.
    pub slots: Vec<Slot>,
}

impl LockedItem {
    /// An item with no parts and no copies yet.
    pub(crate) fn new(source: Name, name: Name, upstream: Digest, renderer: u32) -> Self {
        Self {
            source,
            path: None,
            name,
            former_names: Vec::new(),
            revision: Revision::None,
            renderer,
            upstream,
            requires: Vec::new(),
            copies: Vec::new(),
            preexisting: Vec::new(),
            rendered: BTreeMap::new(),
            edits: BTreeMap::new(),
            private: BTreeMap::new(),
        }
    }

    /// A part as everyone in the team has it: rendered, or with the recorded edit.
    pub(crate) fn public(&self, part: &Part) -> Option<FileId> {
        self.edits.get(part).copied().unwrap_or_else(|| self.rendered.get(part).copied())
    }

    /// A part as it was written to one slot.
    pub(crate) fn written(&self, part: &Part, slot: &Slot) -> Option<FileId> {
        match self.private.get(part) {
            Some(edit) if edit.slots.contains(slot) => edit.version,
            _ => self.public(part),
        }
    }

    /// Every part that it mentions, some more than once.
    pub(crate) fn parts(&self) -> impl Iterator<Item = &Part> {
        self.rendered.keys().chain(self.edits.keys()).chain(self.private.keys())
    }

    /// The slots of its copies and of its host parts, some more than once.
    pub(crate) fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.copies.iter().chain(self.parts().filter_map(Part::host_slot))
    }

    pub(crate) fn has_edits(&self) -> bool {
        !self.edits.is_empty() || !self.private.is_empty()
    }

    #[must_use]
    pub(crate) fn without_edits(&self) -> Self {
        Self { edits: BTreeMap::new(), private: BTreeMap::new(), ..self.clone() }
    }

    /// Whether this is the entry of exactly that upstream item: its path, files and modes.
    pub(crate) fn is_of(&self, item: &Item) -> bool {
        let has_same_mode = |(path, blob): (&RelPath, &Blob)| {
            let locked = self.rendered.get(&Part::Shared(path.clone()));
            locked.is_none_or(|version| version.executable == blob.version.executable)
        };
        self.upstream == item.digest()
            && self.path == item.path
            && item.files.iter().all(has_same_mode)
    }

    /// Its path as text, which is empty for a skill at its source's top.
    pub(crate) fn path_text(&self) -> &str {
        self.path.as_ref().map_or("", RelPath::as_str)
    }

    /// The item's id in its source.
    pub(crate) fn origin(&self, kind: Kind) -> ItemId {
        ItemId { kind, name: self.name.clone() }
    }

    /// Replaces each slot by what `change` gives for it, and drops it for `None`.
    pub(crate) fn map_slots(&mut self, change: &impl Fn(&Slot) -> Option<Slot>) {
        map_list(&mut self.copies, change);
        map_list(&mut self.preexisting, change);
        map_keys(&mut self.rendered, change);
        map_keys(&mut self.edits, change);
        map_keys(&mut self.private, change);
        for edit in self.private.values_mut() {
            map_list(&mut edit.slots, change);
        }
    }
}

impl Lock {
    pub(crate) fn entry(&self, id: &ItemId) -> Option<&LockedItem> {
        self.entries.get(id).map(Arc::as_ref)
    }

    /// The items that come from one source.
    pub(crate) fn items_of(&self, source: &Name) -> impl Iterator<Item = (&ItemId, &LockedItem)> {
        self.entries.iter().map(|(id, item)| (id, &**item)).filter(|(_, it)| it.source == *source)
    }

    pub(crate) fn has_items_of(&self, source: &Name) -> bool {
        self.items_of(source).next().is_some()
    }

    /// The items that require one.
    pub(crate) fn users_of(&self, id: &ItemId) -> impl Iterator<Item = &ItemId> {
        self.entries.iter().filter(|(_, item)| item.requires.contains(id)).map(|(user, _)| user)
    }

    #[must_use]
    pub(crate) fn without_private_edits(&self) -> Self {
        let mut lock = self.clone();
        for item in lock.entries.values_mut().filter(|item| !item.private.is_empty()) {
            Arc::make_mut(item).private.clear();
        }
        lock
    }

    /// From each item's id here to its other id in `earlier`. Either lock may be the newer one.
    pub(crate) fn renamed_since(&self, earlier: &Self) -> BTreeMap<ItemId, ItemId> {
        let mut renames = BTreeMap::new();
        if std::ptr::eq(self, earlier) {
            return renames;
        }
        let gone = earlier.entries.iter().filter(|(id, _)| !self.entries.contains_key(id));
        for (old_id, old) in gone {
            let successor = self.entries.iter().find(|(id, new)| {
                id.kind == old_id.kind
                    && !earlier.entries.contains_key(id)
                    && (new.former_names.contains(&old_id.name)
                        || old.former_names.contains(&id.name))
            });
            // A section or an entry is found by the item's name, so it is removed and added anew.
            if let Some((id, _)) = successor
                && !old.slots().any(Slot::is_in_shared_file)
            {
                renames.insert(id.clone(), old_id.clone());
            }
        }
        renames
    }

    /// Every folder and shared file that a slot names.
    pub(crate) fn locations(&self) -> BTreeSet<&str> {
        let of_items = self.entries.values().flat_map(|item| item.slots().chain(&item.preexisting));
        let mut locations: BTreeSet<&str> = self.shared_files.keys().map(String::as_str).collect();
        for slot in self.usual_copies.values().flatten().chain(of_items) {
            locations.insert(slot.location());
        }
        locations
    }

    /// Replaces each location by what `change` gives for it, and drops its slots for `None`. Two
    /// slots that end up equal become one.
    pub(crate) fn relocate(
        &mut self,
        change: impl Fn(&str) -> Result<Option<String>>,
    ) -> Result<()> {
        let mut moves = HashMap::new();
        for old in self.locations() {
            moves.insert(old.to_owned(), change(old)?);
        }
        if moves.iter().all(|(old, new)| Some(old) == new.as_ref()) {
            return Ok(());
        }
        let moved = |slot: &Slot| Some(slot.with_location(moves.get(slot.location())?.clone()?));
        for slots in self.usual_copies.values_mut() {
            map_list(slots, &moved);
        }
        for item in self.entries.values_mut() {
            Arc::make_mut(item).map_slots(&moved);
        }
        let files = std::mem::take(&mut self.shared_files).into_iter();
        self.shared_files =
            files.filter_map(|(path, file)| Some((moves[&path].clone()?, file))).collect();
        Ok(())
    }

    /// Whether all is equal but the items.
    pub(crate) fn has_same_header(&self, other: &Self) -> bool {
        self.usual_copies == other.usual_copies
            && self.overrides == other.overrides
            && self.sources == other.sources
            && self.shared_files == other.shared_files
    }
}

fn map_list(slots: &mut Vec<Slot>, change: &impl Fn(&Slot) -> Option<Slot>) {
    *slots = slots.iter().filter_map(change).collect::<BTreeSet<_>>().into_iter().collect();
}

fn map_keys<V>(parts: &mut BTreeMap<Part, V>, change: &impl Fn(&Slot) -> Option<Slot>) {
    let changed = std::mem::take(parts).into_iter().filter_map(|(part, value)| match part {
        Part::Host(slot) => Some((Part::Host(change(&slot)?), value)),
        Part::Shared(_) => Some((part, value)),
    });
    *parts = changed.collect();
}
