//! Puts what happens to an item that stays into words.

use std::collections::BTreeSet;

use super::item::{Planner, Yours};
use super::outcome::{Action, State};
use super::pool::version_of;
use super::situation::Goal;
use crate::base::rel_path::RelPath;
use crate::base::text::short_list;
use crate::model::item::Kind;
use crate::model::risk::Risk;
use crate::render::Rendered;
use crate::state::lock::Entry;

impl Planner<'_> {
    /// `writes` says whether any copy changes.
    pub(super) fn describe(
        &mut self,
        entry: &Entry,
        yours: &Yours,
        new: &mut Rendered,
        writes: bool,
    ) {
        let situation = self.situation;
        let Some(old) = situation.entry else {
            self.outcome.action = Action::Added;
            self.outcome.warnings.append(&mut new.warnings);
            self.outcome.risks.extend(new.risks.iter().cloned());
            self.outcome.details.extend(
                (!entry.found.is_empty())
                    .then(|| "already there, and recorded as found".to_owned()),
            );
            self.outcome.details.extend(yours.is_edited().then(|| "with your edits".to_owned()));
            return;
        };
        let is_taking = matches!(situation.goal, Goal::Take(..));
        let is_news =
            (old.upstream, &old.shared.rendered) != (entry.upstream, &entry.shared.rendered);
        let has_new_frames =
            self.kind() == Kind::Agent && old.hosts.rendered != entry.hosts.rendered;
        if is_news || has_new_frames || old.places != entry.places {
            self.outcome.warnings.append(&mut new.warnings);
        }
        if is_news && is_taking {
            self.outcome.risks =
                new.risks.iter().filter(|risk| !self.had_risk(old, risk)).cloned().collect();
        }
        if situation.destination.is_some() {
            self.outcome.details.insert(0, format!("renamed from `{}`", situation.old_name));
        }
        let only_in = |one: &Entry, other: &Entry| -> Vec<String> {
            let places = one.places.iter().filter(|place| !other.places.contains(place));
            places.map(|place| place.folder().to_owned()).collect()
        };
        let (left, entered) = (only_in(old, entry), only_in(entry, old));
        self.outcome.details.extend((!left.is_empty() && !entered.is_empty()).then(|| {
            format!("moved from {} to {}", short_list(&left, 6), short_list(&entered, 6))
        }));
        let is_restoring = matches!(situation.goal, Goal::Restore);
        if !is_restoring {
            self.describe_edits(old, yours, writes);
        }
        let took = is_taking
            && (is_news
                || (has_new_frames && old.places == entry.places)
                || old.path != entry.path);
        self.outcome.action = if is_restoring && (writes || old.has_edits()) {
            Action::Restored
        } else if took && yours.is_edited() {
            Action::Merged
        } else if took || situation.destination.is_some() {
            Action::Updated
        } else if writes || old != entry || !self.outcome.details.is_empty() {
            Action::Synced
        } else {
            Action::Unchanged
        };
    }

    fn had_risk(&self, old: &Entry, risk: &Risk) -> bool {
        match risk {
            // The lock knows each file's old mode, which the item's digest leaves out.
            Risk::Executable(path) => {
                old.shared.rendered.get(path).is_some_and(|version| version.executable)
            }
            _ => self.locked.as_ref().is_some_and(|(_, locked)| locked.risks.contains(risk)),
        }
    }

    /// Names what the user has done since the last sync, and what becomes of it.
    fn describe_edits(&mut self, old: &Entry, yours: &Yours, writes: bool) {
        let (situation, is_agent) = (self.situation, self.kind() == Kind::Agent);
        let details = &mut self.outcome.details;
        let is_new = |path: &&RelPath| {
            let last =
                situation.record.filter(|record| record.private.contains(*path)).unwrap_or(old);
            version_of(yours.shared.get(*path)) != last.shared.synced(path)
        };
        let paths: BTreeSet<&RelPath> = old.shared.keys().chain(yours.shared.keys()).collect();
        let overruled = Vec::from_iter(self.overruled.take());
        details.extend((!overruled.is_empty()).then(|| {
            let files = if is_agent { "the body".to_owned() } else { short_list(&overruled, 3) };
            format!("upstream's text replaces yours where the two clash, in {files}")
        }));
        let written = situation.record.iter().flat_map(|record| {
            record.shared.edits.iter().filter_map(|(path, version)| version.map(|_| path))
        });
        let stale: Vec<_> = written.filter(|path| writes && !paths.contains(path)).collect();
        details.extend((!stale.is_empty()).then(|| {
            format!("no copy keeps {}, which git no longer has", short_list(&stale, usize::MAX))
        }));
        let (changed, deleted): (Vec<_>, Vec<_>) = (paths.into_iter().filter(is_new))
            .filter(|path| !overruled.contains(path))
            .partition(|path| yours.shared.contains_key(*path));
        let edited = if is_agent { "the body".to_owned() } else { short_list(&changed, 3) };
        for (paths, what) in [
            (&changed, format!("edit of {edited}")),
            (&deleted, format!("deletion of {}", short_list(&deleted, usize::MAX))),
        ] {
            details.extend((!paths.is_empty()).then(|| format!("every copy has your {what}")));
        }
        for (place, held) in yours.hosts.iter().filter(|(_, held)| held.is_edited()) {
            let is_known = |entry: &Entry| entry.hosts.synced(place) == Some(held.yours.version);
            if !is_known(old) && !situation.record.is_some_and(is_known) {
                let part = if is_agent { "the header of " } else { "" };
                details.push(format!(
                    "your edit of {part}`{}` stays with its host",
                    place.of(situation.old_name)
                ));
            }
        }
        if self.outcome.state == State::Missing && writes {
            details.push(format!(
                "put back what was missing (`skillfoundry remove {}` removes it for good)",
                situation.id.name
            ));
        }
    }
}
