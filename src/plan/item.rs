//! The plan for one item.

use std::collections::BTreeMap;

use super::change::Change;
use super::hosts::Held;
use super::layout::Wanted;
use super::outcome::{Action, Outcome, State};
use super::pool::Pool;
use super::situation::{Goal, Settings, Situation};
use super::three_way::Unsettled;
use super::views::View;
use crate::base::content::{Blob, Tree};
use crate::base::error::Error;
use crate::base::files::HAS_EXECUTABLE_BIT;
use crate::base::rel_path::RelPath;
use crate::manifest::source::BUNDLED;
use crate::model::item::{Item, Kind};
use crate::model::place::Place;
use crate::render::{self, Rendered};
use crate::source::Revision;
use crate::state::copies::Content;
use crate::state::lock::Entry;

#[derive(Debug)]
pub struct ItemPlan {
    pub outcome: Outcome,
    pub changes: Vec<Change>,
    /// The item's lock entry and record afterwards. Both are as before if it was held or skipped.
    pub entry: Option<Entry>,
    pub record: Option<Entry>,
    /// What the user has changed, if anything.
    pub edits: Option<Box<Edits>>,
    pub stop: Option<StopKind>,
}

#[derive(Debug)]
pub struct Edits {
    /// Upstream's item as locked, if its baseline is sound.
    pub baseline: Option<Item>,
    /// The shared files as rendered, and as the user has them.
    pub rendered: Tree,
    pub yours: Tree,
    /// The same for each edited part of one host, by its path.
    pub hosts: BTreeMap<String, (Blob, Blob)>,
}

/// Why nothing happens to an item.
pub struct Stop {
    pub kind: StopKind,
    pub error: Error,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StopKind {
    /// The user's change clashes with upstream's.
    Clash,
    /// The copies disagree, or one is broken.
    Disagreement,
    /// Some file's bytes are not at hand.
    Missing,
    /// Something that is not ours is in the way.
    Occupied,
    Refused,
}

pub(super) struct Planner<'a> {
    pub situation: &'a Situation<'a>,
    pub settings: &'a Settings<'a>,
    pub pool: Pool,
    /// Upstream's item as locked, and how it renders now.
    pub locked: Option<(Item, Rendered)>,
    pub outcome: Outcome,
    pub edits: Option<Box<Edits>>,
}

/// The item as the user has it.
#[derive(Default)]
pub(super) struct Yours {
    pub rendered: Tree,
    pub shared: Tree,
    pub hosts: BTreeMap<Place, Held>,
}

pub(super) struct Decided {
    pub changes: Vec<Change>,
    pub entry: Option<Entry>,
    pub record: Option<Entry>,
}

pub fn plan_item(situation: &Situation, settings: &Settings) -> ItemPlan {
    let outcome =
        Outcome::new(situation.id.clone(), situation.source.clone(), situation.entry.is_some());
    let mut planner =
        Planner { situation, settings, pool: Pool::default(), locked: None, outcome, edits: None };
    let decided = planner.decide();
    let Planner { mut outcome, edits, .. } = planner;
    let stop = match decided {
        Ok(Decided { changes, entry, record }) => {
            return ItemPlan { outcome, changes, entry, record, edits, stop: None };
        }
        Err(stop) => stop,
    };
    outcome.id.name = situation.old_name.clone();
    match stop.kind {
        StopKind::Clash | StopKind::Disagreement => outcome.state = State::Conflict,
        StopKind::Missing => outcome.state = State::Missing,
        StopKind::Occupied | StopKind::Refused => {}
    }
    if stop.kind == StopKind::Occupied
        && !outcome.is_installed
        && situation.source.as_str() == BUNDLED
    {
        outcome.action = Action::Skipped;
        outcome.details = vec!["yours of the same name stands".to_owned()];
        (outcome.notes, outcome.risks) = Default::default();
    } else {
        outcome.stop(stop.error);
    }
    ItemPlan {
        outcome,
        changes: Vec::new(),
        entry: situation.entry.cloned(),
        record: situation.record.cloned(),
        edits,
        stop: Some(stop.kind),
    }
}

impl<'a> Planner<'a> {
    pub(super) fn kind(&self) -> Kind {
        self.situation.id.kind
    }

    fn decide(&mut self) -> Result<Decided, Stop> {
        let situation = self.situation;
        let leftover = self.leftover();
        let entry = situation.entry.or(leftover.as_ref());
        let taken = self.fill_pool(entry)?;
        let views = self.views(entry);
        self.pool.add(views.iter().flat_map(|view| view.shared.values().chain(view.own.values())));
        let has_nowhere = self.settings.renderer.targets.places(self.kind()).is_empty();
        let is_leaving =
            has_nowhere || matches!(situation.goal, Goal::Remove | Goal::Discard | Goal::Release);
        let yours = entry.map(|entry| self.yours(entry, &views)).transpose();
        if is_leaving {
            return self.leave(entry, &views, yours);
        }
        let yours = yours?.unwrap_or_default();
        let new = self.next_rendering(entry, &yours, taken)?;
        let mut details = Vec::new();
        let shared =
            self.take_upstream(&yours.rendered, &yours.shared, &new.shared, &mut details)?;
        self.outcome.details = details;
        let rendered_hosts = self.next_hosts(entry, &yours, &new, &shared)?;
        let merge = |(place, new): (&Place, &Blob)| {
            let merged = yours
                .hosts
                .get(place)
                .map_or_else(|| Ok(new.clone()), |held| self.merge_host(place, held, new));
            Ok((place.clone(), merged?))
        };
        let hosts = rendered_hosts.iter().map(merge).collect::<Result<_, Stop>>()?;
        let mut wanted = Wanted {
            shared,
            hosts,
            places: self.settings.renderer.targets.places(self.kind()),
            found: Vec::new(),
        };
        let changes = self.lay_out(entry, &views, &yours, &mut wanted)?;
        Ok(self.record(
            entry,
            &views,
            &yours,
            &wanted,
            Rendered { frames: rendered_hosts, ..new },
            changes,
        ))
    }

    /// Where the lock has no entry, one for the git-ignored copies that another branch left.
    fn leftover(&self) -> Option<Entry> {
        let mut entry = self.situation.record.filter(|_| self.situation.entry.is_none())?.clone();
        let is_left = |place: &Place| {
            self.situation
                .actual
                .get(place)
                .is_some_and(|spot| spot.is_ignored && !matches!(spot.content, Content::Absent))
        };
        entry.places.retain(is_left);
        entry.hosts.rendered.retain(|place, _| {
            is_left(&place.within_skill().map_or_else(|| place.clone(), |(skill, _)| skill))
        });
        (!entry.places.is_empty() || !entry.hosts.rendered.is_empty()).then_some(entry)
    }

    /// Gives the rendering of the item to take, if there is one.
    fn fill_pool(&mut self, entry: Option<&Entry>) -> Result<Option<Rendered>, Stop> {
        let (situation, renderer, kind) = (self.situation, self.settings.renderer, self.kind());
        let refused = |error| Stop { kind: StopKind::Refused, error };
        let upstream = if let Goal::Take(item, _) = situation.goal { Some(item) } else { None };
        let taken = upstream
            .map(|item| renderer.render(item, &situation.id.name))
            .transpose()
            .map_err(refused)?;
        self.pool
            .add(taken.iter().flat_map(|taken| taken.shared.values().chain(taken.frames.values())));
        let Some(entry) = entry else { return Ok(taken) };
        let fetched = upstream
            .into_iter()
            .chain(situation.spare)
            .find(|item| item.digest() == entry.upstream);
        self.pool.add(situation.spare.into_iter().flat_map(|item| item.files.values()));
        self.pool.add(situation.baseline.blobs().chain(situation.texts.blobs()));
        if let Some(item) = fetched.cloned().or_else(|| situation.baseline.item(kind, entry)) {
            let is_taken = upstream.is_some_and(|upstream| {
                fetched.is_some_and(|fetched| std::ptr::eq(fetched, upstream))
            });
            let rendered = taken
                .clone()
                .filter(|_| is_taken)
                .map_or_else(|| renderer.render(&item, &situation.id.name), Ok)
                .map_err(refused)?;
            self.pool.add(rendered.shared.values().chain(rendered.frames.values()));
            if situation.destination.is_some() {
                self.pool.add(
                    renderer.render(&item, situation.old_name).map_err(refused)?.shared.values(),
                );
            }
            self.locked = Some((item, rendered));
        }
        Ok(taken)
    }

    /// The copies that are ours.
    fn views(&self, entry: Option<&Entry>) -> Vec<View<'a>> {
        let Some(entry) = entry else { return Vec::new() };
        let is_recorded = |place: &Place| {
            self.situation.record.is_some_and(|record| record.places.contains(place))
        };
        let ours = self.situation.actual.iter().filter(|(place, spot)| {
            entry.places.contains(place) || (spot.is_ignored && is_recorded(place))
        });
        ours.map(|(place, spot)| {
            View::of(self.situation, self.settings.renderer, &self.pool, Some(entry), place, spot)
        })
        .collect()
    }

    fn yours(&mut self, entry: &Entry, views: &[View]) -> Result<Yours, Stop> {
        let rendered: Tree = entry
            .shared
            .rendered
            .iter()
            .map(|(path, version)| (path.clone(), self.pool.get(*version)))
            .collect();
        let mut shared = if matches!(self.situation.goal, Goal::Restore) {
            rendered.clone()
        } else {
            self.gather(entry, views)?
        };
        shared.extend(self.situation.overlay.cloned().unwrap_or_default());
        if self.kind() == Kind::Skill && !entry.hosts.rendered.is_empty() {
            // The extras as last generated, in case one was edited.
            let synced: Tree = entry
                .shared
                .keys()
                .filter_map(|path| Some((path.clone(), self.pool.get(entry.shared.synced(path)?))))
                .collect();
            self.pool.add(
                self.settings
                    .renderer
                    .extras(self.situation.old_name, &synced)
                    .unwrap_or_default()
                    .values(),
            );
        }
        let yours = Yours { hosts: self.gather_hosts(entry, views)?, rendered, shared };
        if yours.is_edited() {
            let edited = yours.hosts.iter().filter(|(_, held)| held.is_edited());
            let hosts = edited
                .map(|(place, held)| {
                    (place.of(self.situation.old_name), (held.base.clone(), held.yours.clone()))
                })
                .collect();
            let baseline = self.locked.as_ref().map(|(item, _)| item.clone());
            self.edits = Some(Box::new(Edits {
                baseline,
                rendered: yours.rendered.clone(),
                yours: yours.shared.clone(),
                hosts,
            }));
            self.outcome.state = State::Edited;
        }
        let lacks = |view: &View, path: &RelPath, blob: &Blob| {
            view.shared.get(path).map_or_else(
                || view.ignores(path) && entry.shared.synced(path).is_some(),
                |file| file.len == 0 && blob.len > 0,
            )
        };
        let is_damaged = |view: &View| {
            !matches!(view.spot.content, Content::Link(_))
                && (view.is_damaged
                    || yours.shared.iter().any(|(path, blob)| lacks(view, path, blob)))
        };
        if views.iter().any(is_damaged) || yours.hosts.values().any(|held| held.was_missing) {
            self.outcome.state = State::Missing;
        }
        Ok(yours)
    }

    /// What upstream's side of the merge is.
    fn next_rendering(
        &mut self,
        entry: Option<&Entry>,
        yours: &Yours,
        taken: Option<Rendered>,
    ) -> Result<Rendered, Stop> {
        let with_locked_modes = |mut rendered: Rendered| {
            for (path, blob) in &mut rendered.shared {
                let executable = yours
                    .rendered
                    .get(path)
                    .map_or(blob.version.executable, |old| old.version.executable);
                *blob = if blob.is_known() { blob.clone() } else { self.pool.get(blob.version) }
                    .executable(executable);
            }
            rendered
        };
        if let (Some(taken), Goal::Take(item, revision)) = (taken, self.situation.goal) {
            let is_news = entry.is_none_or(|entry| entry.upstream != item.digest());
            if let Some(place) = is_news.then(|| render::hidden_text(item, &taken)).flatten() {
                let hint = "such characters can hide instructions from you; have them removed upstream, or run `skillfoundry remove` to leave the item out";
                return Err(Stop { kind: StopKind::Refused, error: Error::new(place).hint(hint) });
            }
            // A folder on Windows cannot say which files are executable.
            return Ok(if HAS_EXECUTABLE_BIT || *revision != Revision::None {
                taken
            } else {
                with_locked_modes(taken)
            });
        }
        let again = self.locked.as_ref().map(|(_, rendered)| rendered.clone());
        if self.renders_again(entry) {
            return Ok(with_locked_modes(again.unwrap_or_default()));
        }
        // Only a place that is new to the item gets what this release would render.
        let mut frames = again.map(|again| again.frames).unwrap_or_default();
        let locked = entry
            .filter(|_| self.kind() == Kind::Agent)
            .into_iter()
            .flat_map(|entry| &entry.hosts.rendered);
        frames.extend(locked.map(|(place, version)| (place.clone(), self.pool.get(*version))));
        frames.retain(|place, _| {
            self.settings.renderer.targets.agents().any(|(target, ..)| target == place)
        });
        Ok(Rendered { shared: yours.rendered.clone(), frames, ..Rendered::default() })
    }

    /// The same release renders the same bytes, so any difference comes from the platforms or
    /// the overrides. Another release's work stands until `update`, or a changed override.
    pub(super) fn renders_again(&self, entry: Option<&Entry>) -> bool {
        let is_due = |entry: &Entry| {
            entry.renderer == render::VERSION
                || self.settings.overrides_changed
                || self.situation.destination.is_some()
        };
        matches!(self.situation.goal, Goal::Take(..))
            || (self.locked.is_some() && entry.is_some_and(is_due))
    }

    fn next_hosts(
        &self,
        entry: Option<&Entry>,
        yours: &Yours,
        new: &Rendered,
        shared: &Tree,
    ) -> Result<BTreeMap<Place, Blob>, Stop> {
        if self.kind() == Kind::Agent {
            return Ok(new.frames.clone());
        }
        let refused = |error| Stop { kind: StopKind::Refused, error };
        let mut extras =
            self.settings.renderer.extras(&self.situation.id.name, shared).map_err(refused)?;
        let main = RelPath::fixed(self.kind().main_file());
        let is_settled = |entry: &&Entry| {
            !self.renders_again(Some(entry))
                && entry.shared.synced(&main) == shared.get(&main).map(|blob| blob.version)
        };
        if entry.filter(is_settled).is_some() {
            let standing = yours
                .hosts
                .iter()
                .filter(|(place, held)| extras.contains_key(place) && held.base.is_known());
            extras.extend(
                standing
                    .map(|(place, held)| (place.clone(), held.base.clone()))
                    .collect::<Vec<_>>(),
            );
        }
        Ok(extras)
    }

    pub(super) fn clash(&self, Unsettled(what): Unsettled) -> Stop {
        let name = self.situation.old_name;
        let hint = format!(
            "see both sides with `skillfoundry diff {name}` and `skillfoundry diff {name} --upstream`, then run `skillfoundry update {name}` on a terminal, or with `--on-conflict ours`, `theirs` or `markers`"
        );
        Stop {
            kind: StopKind::Clash,
            error: Error::new(format!("conflict with upstream: {what}")).hint(hint),
        }
    }

    pub(super) fn disagreement(&self, Unsettled(what): Unsettled) -> Stop {
        let name = self.situation.old_name;
        let hint = format!(
            "pick a copy with `skillfoundry sync {name} --from PLATFORM`, or drop the edits with `skillfoundry restore {name}`"
        );
        Stop {
            kind: StopKind::Disagreement,
            error: Error::new(format!("conflict: {what}")).hint(hint),
        }
    }

    pub(super) fn broken(&self, what: String) -> Stop {
        let Stop { kind, error } = self.disagreement(Unsettled(what));
        let hint = format!(
            "fix the file and run `skillfoundry sync`, or {}",
            error.hint.as_deref().unwrap_or_default()
        );
        Stop { kind, error: error.hint(hint) }
    }
}

impl Yours {
    pub fn is_edited(&self) -> bool {
        !is_same(&self.rendered, &self.shared) || self.hosts.values().any(Held::is_edited)
    }
}

pub(super) fn is_same(a: &Tree, b: &Tree) -> bool {
    a.iter()
        .map(|(path, blob)| (path, blob.version))
        .eq(b.iter().map(|(path, blob)| (path, blob.version)))
}
