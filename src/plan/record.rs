//! What is written down about an item once its files are decided, or when it leaves.

use std::collections::{BTreeMap, BTreeSet};

use super::change::{Change, Role};
use super::item::{Decided, Planner, Stop, StopKind, Yours, is_same};
use super::layout::Wanted;
use super::outcome::{Action, State};
use super::pool::version_of;
use super::situation::Goal;
use super::views::View;
use crate::base::content::{Blob, Tree};
use crate::base::error::Error;
use crate::base::rel_path::RelPath;
use crate::base::text::short_list;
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

        self.describe(old, &entry, yours, &mut new, !changes.is_empty());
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
            self.outcome.notes.push(note.to_owned());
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
        if stored.item(self.kind(), entry).is_some()
            && has_texts
            && digests(&mut stored.rendered.iter()) == digests(&mut rendered.iter().copied())
        {
            return None;
        }
        let encoded = baseline::encode(&item.files, rendered);
        if self.outcome.action == Action::Unchanged {
            self.outcome.action = Action::Synced;
            self.outcome.details.push("wrote its baseline again".to_owned());
        }
        Change::of_file(stored.path.clone(), stored.version, Some(encoded), Role::Generated)
    }

    /// Deletes the baseline and the texts under the item's old name.
    fn forget(&self) -> impl Iterator<Item = Change> {
        let baseline = self.situation.entry.map(|_| (&self.situation.baseline, Role::Generated));
        let stores = baseline.into_iter().chain([(&self.situation.texts, Role::Local)]);
        stores.filter_map(|(stored, role)| {
            Change::of_file(stored.path.clone(), stored.version, None, role)
        })
    }

    fn describe(
        &mut self,
        old: Option<&Entry>,
        entry: &Entry,
        yours: &Yours,
        new: &mut Rendered,
        writes: bool,
    ) {
        let (situation, outcome) = (self.situation, &mut self.outcome);
        let is_new_rendering = old.is_none_or(|old| {
            (old.upstream, &old.shared.rendered) != (entry.upstream, &entry.shared.rendered)
        });
        let has_new_hosts = old.is_some_and(|old| {
            situation.id.kind == Kind::Agent && old.hosts.rendered != entry.hosts.rendered
        });
        if is_new_rendering || has_new_hosts || old.is_some_and(|old| old.places != entry.places) {
            outcome.notes.append(&mut new.notes);
        }
        if is_new_rendering && matches!(situation.goal, Goal::Take(..)) {
            let known = self.locked.as_ref().map(|(_, locked)| &locked.risks);
            let was_executable = |risk: &String| {
                old.is_some_and(|old| {
                    old.shared.rendered.iter().any(|(path, version)| {
                        version.executable && risk.contains(&format!("`{path}`"))
                    })
                })
            };
            let is_known = |risk: &String| {
                known.is_some_and(|known| known.contains(risk))
                    && (!risk.starts_with("executable") || was_executable(risk))
            };
            outcome.risks = new.risks.iter().filter(|risk| !is_known(risk)).cloned().collect();
        }
        let Some(old) = situation.entry else {
            outcome.action = Action::Added;
            outcome.details.extend(
                (!entry.found.is_empty())
                    .then(|| "already there, and recorded as found".to_owned()),
            );
            return;
        };
        if situation.destination.is_some() {
            outcome.details.insert(0, format!("renamed from `{}`", situation.old_name));
        }
        let is_edit_new = |path: &&RelPath| {
            version_of(yours.shared.get(*path))
                != situation
                    .record
                    .filter(|record| record.private.contains(*path))
                    .unwrap_or(old)
                    .shared
                    .synced(path)
        };
        let (deleted, changed): (Vec<&RelPath>, Vec<_>) = (old
            .shared
            .keys()
            .chain(yours.shared.keys())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .filter(is_edit_new))
        .partition(|path| !yours.shared.contains_key(*path));
        let is_restoring = matches!(situation.goal, Goal::Restore);
        if writes && !is_restoring {
            let what = if situation.id.kind == Kind::Agent {
                "the body".to_owned()
            } else {
                short_list(&changed, 3)
            };
            outcome.details.extend(
                (!changed.is_empty()).then(|| format!("carried your edit of {what} to every copy")),
            );
            outcome.details.extend((!deleted.is_empty()).then(|| {
                format!(
                    "carried your deletion of {} to every copy",
                    short_list(&deleted, usize::MAX)
                )
            }));
        }
        for (place, _) in yours.hosts.iter().filter(|(place, held)| {
            held.is_edited() && old.hosts.synced(place) != Some(held.yours.version)
        }) {
            let was_seen = situation.record.is_some_and(|record| {
                record.hosts.synced(place) == Some(yours.hosts[place].yours.version)
            });
            let part = if situation.id.kind == Kind::Agent { "the header of " } else { "" };
            outcome.details.extend((!was_seen).then(|| {
                format!("your edit of {part}`{}` stays with its host", place.of(situation.old_name))
            }));
        }
        if outcome.state == State::Missing && writes && !is_restoring {
            outcome.details.push(format!(
                "put back what was missing; `skillfoundry remove {}` removes it for good",
                situation.id.name
            ));
        }
        let took = matches!(situation.goal, Goal::Take(..))
            && (is_new_rendering
                || (has_new_hosts && old.places == entry.places)
                || old.path != entry.path);
        outcome.action = match () {
            () if is_restoring && (writes || old.has_edits()) => Action::Restored,
            () if took && yours.is_edited() => Action::Merged,
            () if took || situation.destination.is_some() => Action::Updated,
            () if writes || old != entry || !outcome.details.is_empty() => Action::Synced,
            () => Action::Unchanged,
        };
        if outcome.action == Action::Synced
            && !writes
            && outcome.details.is_empty()
            && old.shared.edits != entry.shared.edits
        {
            outcome.details.push("recorded your edit".to_owned());
        }
    }

    /// Takes the item out of the lock, and off the disk unless that would lose an edit.
    pub(super) fn leave(
        &mut self,
        entry: Option<&Entry>,
        views: &[View],
        yours: Result<Option<Yours>, Stop>,
    ) -> Result<Decided, Stop> {
        let situation = self.situation;
        let is_leftover = situation.entry.is_none();
        // What another branch has committed is no edit here.
        let is_edited = |yours: &Yours| match entry.filter(|_| is_leftover) {
            Some(left) => {
                !left.private.is_empty() || yours.hosts.values().any(|held| held.is_edited()) || {
                    let written = left.shared.keys().filter_map(|path| {
                        Some((path.clone(), Blob::unknown(left.shared.synced(path)?)))
                    });
                    !is_same(&written.collect(), &yours.shared)
                }
            }
            None => yours.is_edited(),
        };
        let mut changes: Vec<Change> = Vec::new();
        match (yours, situation.goal) {
            (Ok(None), _) => {}
            (yours, Goal::Discard) => {
                changes = self.remove(entry, views, &yours.ok().flatten().unwrap_or_default())?
            }
            (Ok(Some(yours)), _) if !is_edited(&yours) => {
                changes = self.remove(entry, views, &yours)?
            }
            (_, Goal::Remove) => {
                let hint = format!(
                    "`skillfoundry remove {} --force` removes it all the same, and `skillfoundry undo` would bring it back",
                    situation.old_name
                );
                return Err(Stop {
                    kind: StopKind::Refused,
                    error: Error::new("it has your edits, so it was not removed").hint(hint),
                });
            }
            _ if is_leftover => {
                self.outcome.notes.push(
                    "the lock no longer has it, and its git-ignored copy is kept for your edits"
                        .to_owned(),
                );
                return Ok(Decided { changes, entry: None, record: situation.record.cloned() });
            }
            (yours, _) => {
                if let Ok(Some(yours)) = yours {
                    let places = views
                        .iter()
                        .filter(|view| !view.is_damaged)
                        .map(|view| view.place.clone())
                        .collect();
                    let present = yours.hosts.iter().filter(|(_, held)| !held.was_missing);
                    let hosts =
                        present.map(|(place, held)| (place.clone(), held.yours.clone())).collect();
                    let mut wanted =
                        Wanted { shared: yours.shared.clone(), hosts, places, found: Vec::new() };
                    changes = self.lay_out(entry, views, &yours, &mut wanted).unwrap_or_default();
                    changes.retain(|change| {
                        change.after.is_some()
                            || !views.iter().any(|view| {
                                view.is_damaged && change.path.starts_with(&view.spot.path)
                            })
                    });
                }
                self.outcome.action = Action::Kept;
                self.outcome.details.push("it has your edits, so it stays as your own".to_owned());
            }
        }
        changes.extend(self.forget());
        Ok(Decided { changes, entry: None, record: None })
    }

    fn remove(
        &mut self,
        entry: Option<&Entry>,
        views: &[View],
        yours: &Yours,
    ) -> Result<Vec<Change>, Stop> {
        self.outcome.action = Action::Removed;
        self.lay_out(entry, views, yours, &mut Wanted::default())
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
