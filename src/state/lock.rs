//! The lock: what is installed, and the digest of every file as rendered and as last synced.
//!
//! A checkout's record of what it last wrote has the same form.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use crate::base::content::Version;
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::base::rel_path::RelPath;
use crate::manifest::source::SourceConfig;
use crate::model::item::{ItemId, Kind};
use crate::model::name::Name;
use crate::model::place::Place;
use crate::source::Revision;

pub(crate) const FORMAT: u32 = 1;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Lock {
    /// The host folders written, which an entry repeats only if its own differ.
    pub places: BTreeMap<Kind, Vec<Place>>,
    /// The digest of the project's platform and template overrides.
    pub overrides: Option<Digest>,
    /// For each source with items, what the manifest said when they were taken.
    pub sources: BTreeMap<Name, Terms>,
    /// By the name of the fragment, which starts with its file's.
    pub fragments: BTreeMap<String, Fragment>,
    /// Shared, since a lock, a record and their next states mostly hold the same ones.
    pub entries: BTreeMap<ItemId, Arc<Entry>>,
}

/// The settings of a source whose change only reading the source again can carry out.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Terms {
    /// The digest of its `git`, `ref`, `path` and `exclude-files`, if it has any.
    pub place: Option<Digest>,
    /// The items that were not wanted, where `*` is all but the named ones.
    pub exclude: Vec<String>,
    /// The plugins that were wanted.
    pub plugins: Vec<Name>,
}

impl Terms {
    pub fn of(config: &SourceConfig) -> Self {
        let parts = [&config.git, &config.reference, &config.path].map(Option::as_deref);
        let is_set = parts.iter().any(Option::is_some) || !config.exclude_files.is_empty();
        let parts = parts.into_iter().map(Option::unwrap_or_default);
        let parts = parts.chain(config.exclude_files.iter().map(String::as_str));
        Self {
            place: is_set.then(|| Digest::of_all(parts.map(str::as_bytes))),
            exclude: if config.takes_all() { config.exclude.clone() } else { vec!["*".into()] },
            plugins: config.plugins.clone(),
        }
    }

    pub fn wants_more_than(&self, old: &Self) -> bool {
        self.exclude != ["*"] && old.exclude.iter().any(|word| !self.exclude.contains(word))
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    pub source: Name,
    /// Where the source had it.
    pub path: Option<RelPath>,
    /// Its name in the source, which an alias makes differ from the installed one.
    pub name: Name,
    /// At which its content last changed.
    pub revision: Revision,
    pub renderer: u32,
    /// The digest of upstream's files, which the baseline must match.
    pub upstream: Digest,
    /// Where it has copies.
    pub places: Vec<Place>,
    /// Copies that were there before us, which a removal leaves.
    pub found: Vec<Place>,
    /// What all copies share.
    pub shared: Versions<RelPath>,
    /// What belongs to one host: an agent's frame, or a file that follows from a skill.
    pub hosts: Versions<Place>,
    /// In a checkout's record, the shared edits that only git-ignored copies hold.
    pub private: BTreeSet<RelPath>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Versions<K> {
    pub rendered: BTreeMap<K, Version>,
    /// Where the last-synced file differs from the rendered one. `None` is a deletion.
    pub edits: BTreeMap<K, Option<Version>>,
}

/// A part that we own of a file that is the user's.
#[derive(Debug, Clone, PartialEq, Eq, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fragment {
    pub renderer: u32,
    /// What we put there.
    pub text: String,
    /// What we added to make room, which goes when the fragment does.
    #[serde(default)]
    pub gap: String,
    /// Whether we made the file.
    #[serde(default)]
    pub created: bool,
}

impl Fragment {
    /// The name of an entry in a settings file. A block has the name of its file alone.
    pub fn entry_name(file: &str, pointer: &str) -> String {
        format!("{file}#{pointer}")
    }

    /// The file and the JSON pointer in such a name.
    pub fn entry_of(name: &str) -> Option<(&str, &str)> {
        name.rfind("#/").map(|at| (&name[..at], &name[at + 1..]))
    }
}

impl<K> Default for Versions<K> {
    fn default() -> Self {
        Self { rendered: BTreeMap::new(), edits: BTreeMap::new() }
    }
}

impl<K: Ord> Versions<K> {
    pub fn synced(&self, key: &K) -> Option<Version> {
        self.edits.get(key).copied().unwrap_or_else(|| self.rendered.get(key).copied())
    }

    pub fn keys(&self) -> impl Iterator<Item = &K> {
        self.rendered.keys().chain(self.edits.keys().filter(|key| !self.rendered.contains_key(key)))
    }
}

impl Entry {
    pub fn has_edits(&self) -> bool {
        !self.shared.edits.is_empty() || !self.hosts.edits.is_empty()
    }

    #[must_use]
    pub fn without_edits(&self) -> Self {
        let mut entry = self.clone();
        entry.shared.edits.clear();
        entry.hosts.edits.clear();
        entry.private.clear();
        entry
    }

    /// Appends bytes that differ between any two entries without edits, faster than its text.
    pub fn write_facts(&self, facts: &mut Vec<u8>) {
        let mut word = |word: &str| facts.extend(word.bytes().chain([0]));
        [self.source.as_str(), self.name.as_str(), self.path.as_ref().map_or("", RelPath::as_str)]
            .into_iter()
            .for_each(&mut word);
        self.places
            .iter()
            .chain(self.hosts.rendered.keys())
            .flat_map(|place| [place.folder(), place.tail()])
            .for_each(&mut word);
        self.shared.rendered.keys().map(RelPath::as_str).for_each(&mut word);
        facts.extend(self.renderer.to_le_bytes().into_iter().chain(self.upstream.0));
        for version in self.shared.rendered.values().chain(self.hosts.rendered.values()) {
            facts.extend(version.digest.0);
            facts.push(version.executable.into());
        }
    }

    /// The item's id in its source.
    pub fn origin(&self, kind: Kind) -> ItemId {
        ItemId { kind, name: self.name.clone() }
    }
}

impl Lock {
    pub fn entry(&self, id: &ItemId) -> Option<&Entry> {
        self.entries.get(id).map(Arc::as_ref)
    }

    /// Replaces each folder by what `relabel` makes of it, so that two spellings of one real
    /// folder are one place, and one that leads astray is refused before anything is read.
    pub fn relabel(&mut self, relabel: impl Fn(&str) -> Result<String>) -> Result<()> {
        let mut labels: HashMap<String, String> = HashMap::new();
        let of_entries = self
            .entries
            .values()
            .flat_map(|entry| entry.places.iter().chain(&entry.found).chain(entry.hosts.keys()));
        for place in self.places.values().flatten().chain(of_entries) {
            if !labels.contains_key(place.folder()) {
                labels.insert(place.folder().to_owned(), relabel(place.folder())?);
            }
        }
        if labels.iter().all(|(old, new)| old == new) {
            return Ok(());
        }
        let moved = |place: &Place| place.in_folder(labels[place.folder()].clone());
        let move_all = |places: &mut Vec<Place>| {
            *places = places.iter().map(moved).collect::<BTreeSet<_>>().into_iter().collect();
        };
        self.places.values_mut().for_each(move_all);
        for entry in self.entries.values_mut().map(Arc::make_mut) {
            move_all(&mut entry.places);
            move_all(&mut entry.found);
            entry.hosts.rendered = entry
                .hosts
                .rendered
                .iter()
                .map(|(place, version)| (moved(place), *version))
                .collect();
            entry.hosts.edits =
                entry.hosts.edits.iter().map(|(place, version)| (moved(place), *version)).collect();
        }
        Ok(())
    }
}
