//! The parts that belong to one host: an agent's frame, and the files that follow from a skill.

use std::collections::{BTreeMap, BTreeSet};

use super::item::Planner;
use super::situation::Goal;
use super::soundness;
use super::stop::Stop;
use super::three_way::{Sides, ThreeWay};
use super::views::{View, shape_at};
use crate::base::content::Blob;
use crate::base::digest::Digest;
use crate::merge::Style;
use crate::model::item::Kind;
use crate::model::place::Place;
use crate::render::frame;
use crate::state::lock::Entry;

/// A host's part as it is on disk.
pub(crate) struct Held {
    /// What we rendered for it.
    pub base: Blob,
    pub yours: Blob,
    pub is_ignored: bool,
    /// Whether it had to be put back.
    pub was_missing: bool,
}

impl Held {
    pub(crate) fn is_edited(&self) -> bool {
        self.base.digest() != self.yours.digest()
    }
}

impl Planner<'_> {
    pub(super) fn fault_in_frame(&self, entry: &Entry, view: &View) -> Option<String> {
        let own = view
            .own
            .get(view.place)
            .filter(|own| entry.hosts.rendered.get(view.place) != Some(&own.version))?;
        if soundness::gained_markers(own, None).is_some() {
            return Some(format!("`{}` has conflict markers", view.label));
        }
        let fault = shape_at(self.settings.renderer, view.place)
            .check(&frame::fill(own.text()?, ""))
            .err()?;
        Some(format!("`{}` no longer parses: {fault}", view.label))
    }

    /// Every host's part that we have written, with any edit to it.
    pub(super) fn gather_hosts(
        &self,
        entry: &Entry,
        views: &[View],
    ) -> Result<BTreeMap<Place, Held>, Stop> {
        let recorded =
            self.situation.record.into_iter().flat_map(|record| record.hosts.rendered.keys());
        let mut parts = BTreeMap::new();
        for place in entry.hosts.rendered.keys().chain(recorded).collect::<BTreeSet<_>>() {
            let within = place.within_skill();
            let view = views
                .iter()
                .find(|view| view.place == within.as_ref().map_or(place, |(skill, _)| skill));
            let (file, is_ignored) = match (view, self.situation.actual.get(place)) {
                (Some(view), _) => (
                    view.own.get(place),
                    within.as_ref().map_or(view.spot.is_ignored, |(_, path)| view.ignores(path)),
                ),
                (None, Some(spot)) if self.kind() == Kind::Skill => (spot.file(), spot.is_ignored),
                (None, _) => continue,
            };
            let record = self
                .situation
                .record
                .filter(|record| is_ignored && record.hosts.rendered.contains_key(place));
            let known = record.unwrap_or(entry);
            let Some(base) = known.hosts.rendered.get(place).map(|version| self.pool.get(*version))
            else {
                continue;
            };
            let is_broken = view.is_some_and(|view| {
                view.fault.is_some() || self.fault_in_frame(entry, view).is_some()
            });
            let file = file
                .filter(|file| file.len > 0 && !is_broken)
                .map(|file| file.clone().executable(false));
            let is_as_locked = |digest: Digest| {
                digest == base.digest()
                    || entry.hosts.synced(place).is_some_and(|last| last.digest == digest)
            };
            let mut held = Held {
                was_missing: file.is_none(),
                yours: base.clone(),
                base: base.clone(),
                is_ignored,
            };
            match file {
                _ if matches!(self.situation.goal, Goal::Restore) => {}
                Some(file)
                    if is_ignored
                        && record.is_none()
                        && !is_as_locked(file.digest())
                        && self.settings.from.is_empty() =>
                {
                    let label = place.of(self.situation.old_name);
                    let what = format!(
                        "the git-ignored `{label}` differs from the lock, and nothing records whether it is edited or stale"
                    );
                    return Err(self.disagreement(super::three_way::Unsettled(what)));
                }
                Some(file) => held.yours = file,
                None => {
                    held.yours = known
                        .hosts
                        .synced(place)
                        .map(|version| self.pool.get(version))
                        .filter(Blob::is_known)
                        .unwrap_or(base);
                }
            }
            parts.insert(place.clone(), held);
        }
        Ok(parts)
    }

    /// The host's part once what we now render for it is merged in.
    pub(super) fn merge_host(&self, place: &Place, held: &Held, new: &Blob) -> Result<Blob, Stop> {
        let check = |text: &str| match self.kind() {
            Kind::Agent if text.matches(frame::MARK).count() != 1 => {
                Err(crate::base::error::Error::new("it has no place for the body"))
            }
            Kind::Agent => shape_at(self.settings.renderer, place).check(&frame::fill(text, "")),
            Kind::Skill => Ok(()),
        };
        let file = place.of(self.situation.old_name);
        let style = if file.ends_with(".md") { Style::Markdown } else { Style::Settings };
        let three_way = ThreeWay {
            item: self.situation.id,
            file: &file,
            style,
            sides: Sides::Upstream,
            resolver: self.settings.resolver,
            check: &check,
        };
        let merged = three_way
            .merge(Some(&held.base), Some(&held.yours), Some(new))
            .map_err(|unsettled| self.clash(unsettled))?;
        Ok(merged.unwrap_or_else(|| new.clone()))
    }
}
