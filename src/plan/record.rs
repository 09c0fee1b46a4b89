//! What is written down about an item once its files are decided.

use std::collections::{BTreeMap, BTreeSet};

use super::change::{Change, Role};
use super::item::{Decided, Planner, Yours};
use super::layout::Wanted;
use super::outcome::Action;
use super::pool::version_of;
use super::situation::Goal;
use super::views::View;
use crate::base::content::{Blob, Tree};
use crate::base::rel_path::RelPath;
use crate::model::agent::without_leading_blank_lines;
use crate::model::frontmatter;
use crate::model::item::{Item, Kind};
use crate::model::place::Place;
use crate::render::{self, Rendered};
use crate::state::baseline::{self, Baseline};
use crate::state::lock::{Entry, Versions};

impl Planner<'_> {
    /// `new.frames` holds what was rendered for each host, extras included.
    pub(super) fn record(
        &mut self,
        old: Option<&Entry>,
        views: &[View],
        yours: &Yours,
        wanted: &Wanted,
        mut new: Rendered,
        mut changes: Vec<Change>,
    ) -> Decided {
        let situation = self.situation;
        new.frames.retain(|place, _| wanted.hosts.contains_key(place));
        let mut record = self.next_entry(old);
        (record.places, record.found) = (wanted.places.clone(), wanted.found.clone());
        (record.shared, record.hosts) =
            (versions(&new.shared, &wanted.shared), versions(&new.frames, &wanted.hosts));

        let is_ignored =
            |place: &Place, path: &RelPath| match views.iter().find(|view| view.place == place) {
                Some(view) => view.ignores(path),
                None => situation.target()[place].is_ignored,
            };
        record.private = record
            .shared
            .edits
            .keys()
            .filter(|path| wanted.places.iter().all(|place| is_ignored(place, path)))
            .cloned()
            .collect();
        let mut entry = record.clone();
        let private = std::mem::take(&mut entry.private);
        entry.shared.edits.retain(|path, _| !private.contains(path));
        entry.hosts.edits.retain(|place, _| {
            yours.hosts.get(place).map_or_else(
                || situation.target().get(place).is_none_or(|spot| !spot.is_ignored),
                |held| !held.is_ignored,
            )
        });

        self.describe(&entry, yours, &mut new, !changes.is_empty());
        let (baseline, texts) = situation
            .destination
            .as_ref()
            .map_or((&situation.baseline, &situation.texts), |to| (&to.baseline, &to.texts));
        changes.extend(self.baseline_change(baseline, &entry, &new));
        let is_beyond_git = record.has_edits()
            || situation.target().values().any(|spot| {
                spot.is_ignored || spot.folder().is_some_and(|folder| !folder.ignored.is_empty())
            });
        let all_texts = [&new.shared, &wanted.shared]
            .into_iter()
            .flat_map(Tree::values)
            .chain(new.frames.values())
            .chain(wanted.hosts.values());
        let kept = is_beyond_git.then(|| baseline::encode(&Tree::new(), all_texts));
        changes.extend(Change::of_file(texts.path.clone(), texts.version, kept, Role::Local));
        if situation.destination.is_some() {
            changes.extend(self.forget());
        }
        Decided { changes, entry: Some(entry), record: Some(record) }
    }

    /// Upstream's item that the new entry speaks of, if it is at hand.
    fn upstream(&self) -> Option<&Item> {
        match self.situation.goal {
            Goal::Take(item, _) => Some(item),
            _ => self.locked.as_ref().map(|(item, _)| item),
        }
    }

    fn next_entry(&self, old: Option<&Entry>) -> Entry {
        let renderer =
            old.filter(|_| !self.renders_again(old)).map_or(render::VERSION, |old| old.renderer);
        match (self.situation.goal, old) {
            (Goal::Take(item, revision), _) => {
                let (upstream, source) = (item.digest(), self.situation.source.clone());
                let has_same_modes = |old: &Entry| {
                    item.files.iter().all(|(path, blob)| {
                        old.shared
                            .rendered
                            .get(path)
                            .is_none_or(|version| version.executable == blob.version.executable)
                    })
                };
                // An entry changes only when its item does.
                let same = old.filter(|old| {
                    (old.upstream, &old.source, &old.path) == (upstream, &source, &item.path)
                        && has_same_modes(old)
                });
                let revision = same.map_or(revision, |old| &old.revision).clone();
                let (places, found, shared, hosts, private) = Default::default();
                Entry {
                    source,
                    path: item.path.clone(),
                    name: item.id.name.clone(),
                    revision,
                    renderer,
                    upstream,
                    places,
                    found,
                    shared,
                    hosts,
                    private,
                }
            }
            (_, Some(old)) => Entry { renderer, ..old.clone() },
            (_, None) => unreachable!("an item with no entry is either taken or leaving"),
        }
    }

    fn baseline_change(
        &mut self,
        stored: &Baseline,
        entry: &Entry,
        new: &Rendered,
    ) -> Option<Change> {
        let Some(item) = self.upstream() else {
            let note = "its baseline is missing or altered, so an edited file cannot be merged until `update` or git restores it";
            self.outcome.warn(note.to_owned());
            return None;
        };
        // What rendering gives back as it stands need not be stored twice.
        let contract = item.main().and_then(Blob::text).filter(|_| self.kind() == Kind::Agent);
        let body = contract.and_then(|text| {
            Some(Blob::new(without_leading_blank_lines(
                &text[frontmatter::locate(text).ok()?.close.end..],
            )))
        });
        let is_upstreams = |path: &RelPath, blob: &Blob| {
            item.files.get(path).or(body.as_ref()).is_some_and(|own| own.digest() == blob.digest())
        };
        let repaired = new
            .shared
            .iter()
            .filter(|(path, blob)| !is_upstreams(path, blob))
            .map(|(_, blob)| blob);
        // A skill's extras follow from the user's text, which no baseline holds.
        let rendered: Vec<&Blob> = repaired
            .chain(new.frames.values().filter(|_| self.kind() == Kind::Agent))
            .filter(|blob| blob.is_known())
            .collect();
        let has_texts = item.files.iter().all(|(path, blob)| {
            stored.files.get(path).is_some_and(Blob::is_known) || blob.text().is_none()
        });
        let digests = |blobs: &mut dyn Iterator<Item = &Blob>| {
            blobs.map(Blob::digest).collect::<BTreeSet<_>>()
        };
        let is_sound = stored.item(self.kind(), entry).is_some() && has_texts;
        if is_sound
            && digests(&mut stored.rendered.iter()) == digests(&mut rendered.iter().copied())
        {
            return None;
        }
        let encoded = baseline::encode(&item.files, rendered);
        if self.situation.entry.is_some_and(|old| old.upstream == entry.upstream)
            && !is_sound
            && self.situation.destination.is_none()
        {
            self.outcome.action = self.outcome.action.min(Action::Synced);
            self.outcome.details.push("wrote its baseline again".to_owned());
        }
        Change::of_file(stored.path.clone(), stored.version, Some(encoded), Role::Generated)
    }

    /// Deletes the baseline and the texts under the item's old name.
    pub(super) fn forget(&self) -> impl Iterator<Item = Change> {
        let baseline = self.situation.entry.map(|_| (&self.situation.baseline, Role::Generated));
        let stores = baseline.into_iter().chain([(&self.situation.texts, Role::Local)]);
        stores.filter_map(|(stored, role)| {
            Change::of_file(stored.path.clone(), stored.version, None, role)
        })
    }
}

fn versions<K: Ord + Clone>(
    rendered: &BTreeMap<K, Blob>,
    wanted: &BTreeMap<K, Blob>,
) -> Versions<K> {
    let differs = |key: &&K| version_of(rendered.get(key)) != version_of(wanted.get(key));
    let edits = rendered
        .keys()
        .chain(wanted.keys())
        .filter(differs)
        .map(|key| (key.clone(), version_of(wanted.get(key))));
    Versions {
        edits: edits.collect(),
        rendered: rendered.iter().map(|(key, blob)| (key.clone(), blob.version)).collect(),
    }
}
