//! The plan for one item.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use super::change::Change;
use super::hosts::Held;
use super::layout::Wanted;
use super::outcome::{Action, Outcome, State};
use super::pool::Pool;
use super::situation::{Goal, Settings, Situation};
use super::soundness;
use super::stop::{Stop, StopKind};
use super::views::View;
use crate::base::content::{Blob, Tree, lay_over};
use crate::base::error::Error;
use crate::base::rel_path::RelPath;
use crate::manifest::source::BUNDLED;
use crate::model::item::{Item, Kind};
use crate::model::place::Place;
use crate::render::Rendered;
use crate::state::copies::Content;
use crate::state::lock::Entry;

#[derive(Debug)]
pub(crate) struct ItemPlan {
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

pub(super) struct Planner<'a> {
    pub situation: &'a Situation<'a>,
    pub settings: &'a Settings<'a>,
    pub pool: Pool,
    /// Upstream's item as locked, and how it renders now.
    pub locked: Option<(Item, Rendered)>,
    pub outcome: Outcome,
    pub edits: Option<Box<Edits>>,
    /// The files in which the user chose upstream's text over their own.
    pub overruled: RefCell<BTreeSet<RelPath>>,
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

pub(crate) fn plan_item(situation: &Situation, settings: &Settings) -> ItemPlan {
    let outcome =
        Outcome::new(situation.id.clone(), situation.source.clone(), situation.entry.is_some());
    let mut planner = Planner {
        situation,
        settings,
        pool: Pool::default(),
        locked: None,
        outcome,
        edits: None,
        overruled: RefCell::default(),
    };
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
        (outcome.warnings, outcome.risks) = Default::default();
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
        let yours = yours?.unwrap_or_else(|| match (situation.adopted, situation.goal) {
            (Some(files), Goal::Take(item, _)) => Yours {
                rendered: item.files.clone(),
                shared: files.clone(),
                hosts: BTreeMap::new(),
            },
            _ => Yours::default(),
        });
        let new = self.next_rendering(entry, &yours, taken)?;
        let mut details = Vec::new();
        let mut shared =
            self.take_upstream(&yours.rendered, &yours.shared, &new.shared, &mut details)?;
        self.outcome.details = details;
        let followed =
            self.settings.renderer.follow_frontmatter(&situation.id.name, &new.shared, &mut shared);
        followed.map_err(Stop::refused)?;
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
        self.report_markers(&wanted, &new.shared, &rendered_hosts);
        Ok(self.record(
            entry,
            &views,
            &yours,
            &wanted,
            Rendered { frames: rendered_hosts, ..new },
            changes,
        ))
    }

    /// Markers that were asked for still leave the item in conflict.
    fn report_markers(&mut self, wanted: &Wanted, shared: &Tree, hosts: &BTreeMap<Place, Blob>) {
        let of_shared = wanted.shared.iter().map(|(path, blob)| (blob, shared.get(path)));
        let mut parts =
            of_shared.chain(wanted.hosts.iter().map(|(place, blob)| (blob, hosts.get(place))));
        if parts.any(|(blob, upstream)| soundness::gained_markers(blob, upstream).is_some()) {
            let error = Error::new("its copies now have conflict markers");
            self.outcome
                .problems
                .push(error.hint("settle them in one copy, then run `skillfoundry sync`"));
            self.outcome.state = State::Conflict;
        }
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
        self.situation.overlay.into_iter().for_each(|overlay| lay_over(&mut shared, overlay));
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
}

impl Yours {
    pub(crate) fn is_edited(&self) -> bool {
        !is_same(&self.rendered, &self.shared) || self.hosts.values().any(Held::is_edited)
    }
}

pub(super) fn is_same(a: &Tree, b: &Tree) -> bool {
    a.iter()
        .map(|(path, blob)| (path, blob.version))
        .eq(b.iter().map(|(path, blob)| (path, blob.version)))
}
