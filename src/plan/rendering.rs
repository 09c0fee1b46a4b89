//! Upstream's side of an item: as it was locked, and as it is to be.

use std::collections::BTreeMap;

use super::item::{Planner, Yours};
use super::situation::Goal;
use super::stop::Stop;
use crate::base::content::HAS_EXECUTABLE_BIT;
use crate::base::content::{Blob, Tree};
use crate::base::error::Error;
use crate::base::rel_path::RelPath;
use crate::model::item::Kind;
use crate::model::place::Place;
use crate::render::{self, Rendered};
use crate::source::Revision;
use crate::state::lock::Entry;

impl Planner<'_> {
    /// Gives the rendering of the item to take, if there is one.
    pub(super) fn fill_pool(&mut self, entry: Option<&Entry>) -> Result<Option<Rendered>, Stop> {
        let (situation, renderer, kind) = (self.situation, self.settings.renderer, self.kind());

        let upstream = if let Goal::Take(item, _) = situation.goal { Some(item) } else { None };
        let taken = upstream
            .map(|item| renderer.render(item, &situation.id.name))
            .transpose()
            .map_err(Stop::refused)?;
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
                .map_err(Stop::refused)?;
            self.pool.add(rendered.shared.values().chain(rendered.frames.values()));
            if situation.destination.is_some() {
                self.pool.add(
                    renderer
                        .render(&item, situation.old_name)
                        .map_err(Stop::refused)?
                        .shared
                        .values(),
                );
            }
            self.locked = Some((item, rendered));
        }
        Ok(taken)
    }

    /// What upstream's side of the merge is.
    pub(super) fn next_rendering(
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
                return Err(Stop::refused(Error::new(place).hint(hint)));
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

    pub(super) fn next_hosts(
        &self,
        entry: Option<&Entry>,
        yours: &Yours,
        new: &Rendered,
        shared: &Tree,
    ) -> Result<BTreeMap<Place, Blob>, Stop> {
        if self.kind() == Kind::Agent {
            return Ok(new.frames.clone());
        }

        let mut extras = self
            .settings
            .renderer
            .extras(&self.situation.id.name, shared)
            .map_err(Stop::refused)?;
        let main = RelPath::fixed(self.kind().main_file());
        let is_settled = |entry: &&Entry| {
            !self.renders_again(Some(entry))
                && entry.shared.synced(&main) == shared.get(&main).map(|blob| blob.version)
        };
        if entry.as_ref().is_some_and(is_settled) {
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
}
