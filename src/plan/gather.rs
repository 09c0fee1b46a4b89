//! Collects the edits from all of an item's copies into one set of files.

use std::collections::BTreeSet;

use super::item::Planner;
use super::layout::is_never_run;
use super::pool::version_of;
use super::soundness;
use super::stop::Stop;
use super::three_way::{Sides, Unsettled};
use super::views::View;
use crate::base::content::HAS_EXECUTABLE_BIT;
use crate::base::content::{Blob, Tree, Version};
use crate::base::digest::Digest;
use crate::base::rel_path::RelPath;
use crate::model::item::{Kind, SKILL_FILE};
use crate::state::lock::Entry;

/// What one copy says a file should be, where that is not what was last written to it.
struct Opinion<'a> {
    view: &'a View<'a>,
    file: Option<Blob>,
}

impl Planner<'_> {
    /// The shared files with every copy's edits.
    pub(super) fn gather(&self, entry: &Entry, views: &[View]) -> Result<Tree, Stop> {
        let chosen =
            views.iter().find(|view| self.settings.from.contains(view.place) && !view.is_damaged);
        let mut sound = Vec::new();
        for view in views {
            match (self.fault_in(entry, view), chosen) {
                (None, _) => sound.push(view),
                (Some(_), Some(chosen)) if chosen.place != view.place => {}
                (Some(fault), _) => return Err(self.broken(fault)),
            }
        }
        // The chosen copy goes first, so that it is one side of every clash that it has a part in.
        sound.sort_by_key(|view| chosen.is_none_or(|chosen| chosen.place != view.place));
        let recorded = self.situation.record.into_iter().flat_map(|record| record.shared.keys());
        let paths: BTreeSet<&RelPath> = entry
            .shared
            .keys()
            .chain(recorded)
            .chain(sound.iter().flat_map(|view| view.shared.keys()))
            .collect();
        let mut yours = Tree::new();
        for path in paths {
            let file = match (self.gather_file(entry, &sound, path), chosen) {
                (Ok(file), _) => file,
                (Err(_), Some(view)) => {
                    self.reading(view, path, self.last_written(entry, view, path))
                }
                (Err(unsettled), None) => return Err(self.disagreement(unsettled)),
            };
            let rendered = entry.shared.rendered.get(path).map(|version| self.pool.get(*version));
            if let Some(line) =
                file.as_ref().and_then(|file| soundness::gained_markers(file, rendered.as_ref()))
            {
                return Err(
                    self.broken(format!("`{path}` still has conflict markers at line {line}"))
                );
            }
            yours.extend(file.map(|file| (path.clone(), file)));
        }
        Ok(yours)
    }

    fn fault_in(&self, entry: &Entry, view: &View) -> Option<String> {
        let changed = view.shared.iter().filter(|(path, blob)| {
            blob.len > 0
                && self
                    .last_written(entry, view, path)
                    .is_none_or(|last| last.digest != blob.digest())
        });
        let mut faults = changed.filter_map(|(path, blob)| {
            let rendered = entry.shared.rendered.get(path).map(|version| self.pool.get(*version));
            if let Some(line) = soundness::gained_markers(blob, rendered.as_ref()) {
                let place = if self.kind() == Kind::Skill {
                    format!(" at line {line}")
                } else {
                    String::new()
                };
                return Some(format!("`{}` has conflict markers{place}", view.file_label(path)));
            }
            let fault =
                self.is_skill_file(path).then(|| soundness::mend_skill(blob).err()).flatten()?;
            Some(format!("`{}` no longer parses: {fault}", view.file_label(path)))
        });
        view.fault.clone().or_else(|| self.fault_in_frame(entry, view)).or_else(|| faults.next())
    }

    pub(super) fn is_skill_file(&self, path: &RelPath) -> bool {
        self.kind() == Kind::Skill && path.as_str() == SKILL_FILE
    }

    /// The record of a copy, if this checkout has written it.
    pub(super) fn record_of(&self, view: &View) -> Option<&Entry> {
        self.situation.record.filter(|record| record.places.contains(view.place))
    }

    /// Git keeps a tracked copy in step with the lock. An ignored one is where we last left it.
    fn last_written(&self, entry: &Entry, view: &View, path: &RelPath) -> Option<Version> {
        self.record_of(view).filter(|_| view.ignores(path)).unwrap_or(entry).shared.synced(path)
    }

    /// A copy's file with any damage undone.
    fn reading(&self, view: &View, path: &RelPath, last: Option<Version>) -> Option<Blob> {
        let as_last = || last.map(|version| self.pool.get(version));
        let Some(file) = view.shared.get(path) else {
            let is_damage = view.is_damaged || view.ignores(path) || view.link_at(path).is_some();
            return is_damage.then(as_last).flatten();
        };
        if file.len == 0 && last.is_some_and(|last| last.digest != Digest::of(b"")) {
            return as_last();
        }
        let is_changed = last.is_none_or(|last| last.digest != file.digest());
        let mended = (is_changed && self.is_skill_file(path))
            .then(|| soundness::mend_skill(file).ok())
            .flatten();
        // Some file systems call every file executable.
        let bit_counts = HAS_EXECUTABLE_BIT
            && !is_never_run(path.as_str().as_ref())
            && !view.shared.get(SKILL_FILE).is_some_and(|main| main.version.executable);
        let executable =
            last.is_some_and(|last| last.executable) || (bit_counts && file.version.executable);
        Some(mended.unwrap_or_else(|| file.clone()).executable(executable))
    }

    fn gather_file(
        &self,
        entry: &Entry,
        views: &[&View],
        path: &RelPath,
    ) -> Result<Option<Blob>, Unsettled> {
        let blob = |version: Option<Version>| version.map(|version| self.pool.get(version));
        let synced = entry.shared.synced(path);
        let is_private = self.situation.record.is_some_and(|record| record.private.contains(path));
        let (mut tracked, mut ignored, mut unrecorded) = (Vec::new(), Vec::new(), Vec::new());
        for view in views {
            let last = self.last_written(entry, view, path);
            let file = self.reading(view, path, last);
            let version = version_of(file.as_ref());
            if version == last || (version == synced && !is_private) {
                continue;
            }
            let side = match (view.ignores(path), self.record_of(view)) {
                (false, _) => &mut tracked,
                (true, Some(_)) => &mut ignored,
                (true, None) => &mut unrecorded,
            };
            side.push(Opinion { view, file });
        }
        let mut result = self.combine(path, blob(synced), &tracked)?;
        let recorded =
            views.iter().find(|view| view.ignores(path) && self.record_of(view).is_some());
        if let (Some(view), Some(record)) = (recorded, self.situation.record) {
            let written = self.combine(path, blob(record.shared.synced(path)), &ignored)?;
            // What git brought since then is merged into what only the ignored copies hold.
            let in_git = views.iter().find(|view| !view.ignores(path));
            let then = if is_private || in_git.is_none() {
                record.shared.rendered.get(path).copied()
            } else {
                record.shared.synced(path)
            };
            let now = if in_git.is_some() {
                result
            } else {
                blob(entry.shared.rendered.get(path).copied())
            };
            let label = ignored.first().map_or(&view.label, |opinion| &opinion.view.label);
            let sides = in_git.map_or(Sides::Upstream, |other| Sides::Copies(label, &other.label));
            result = self.merge_shared(
                path,
                sides,
                blob(then).as_ref(),
                written.as_ref(),
                now.as_ref(),
            )?;
        }
        match unrecorded
            .iter()
            .find(|opinion| version_of(opinion.file.as_ref()) != version_of(result.as_ref()))
        {
            Some(Opinion { view, .. }) => Err(Unsettled(format!(
                "the git-ignored `{}` differs from the lock, and nothing records whether it is edited or stale",
                view.file_label(path)
            ))),
            None => Ok(result),
        }
    }

    fn combine(
        &self,
        path: &RelPath,
        base: Option<Blob>,
        opinions: &[Opinion],
    ) -> Result<Option<Blob>, Unsettled> {
        let Some((first, rest)) = opinions.split_first() else { return Ok(base) };
        rest.iter().try_fold(first.file.clone(), |ours, other| {
            let sides = Sides::Copies(&first.view.label, &other.view.label);
            self.merge_shared(path, sides, base.as_ref(), ours.as_ref(), other.file.as_ref())
        })
    }
}
