//! Spares reading an item that needed nothing last time, if none of its files has been touched.

use std::collections::BTreeSet;
use std::path::Path;

use super::items::{Inputs, Planned};
use super::job::{Job, Want};
use crate::base::digest::Digest;
use crate::model::item::Kind;
use crate::plan::{Action, State};
use crate::state::copies::Actual;
use crate::state::git_view::GitView;
use crate::state::lock::Entry;
use crate::sys::memo::{self, Memo};

pub(crate) struct Quiet<'a> {
    inputs: &'a Inputs<'a>,
    memo: Memo,
    /// Of everything beside an item's own files and entry that its plan depends on.
    settings: Digest,
    pub overrides: Option<Digest>,
}

impl<'a> Quiet<'a> {
    pub(crate) fn open(inputs: &'a Inputs<'a>, git: &GitView) -> Self {
        let workspace = inputs.workspace;
        let overrides = workspace.overrides.digest();
        let describe = |target: &crate::render::targets::Target| {
            let places = Kind::ALL
                .into_iter()
                .filter_map(|kind| target.place(kind))
                .chain(target.extras.iter().map(|(place, _)| place));
            let places: Vec<_> = places
                .map(|place| (place, git.rules(&workspace.site.path(place.folder())).ignores_all))
                .collect();
            format!("{} {places:?}", target.platform.id)
        };
        let general = format!(
            "{} {:?} {}",
            crate::render::VERSION,
            overrides.map(|digest| digest.0),
            overrides == workspace.lock.overrides
        );
        let settings =
            Digest::of_all(inputs.renderer.targets.0.iter().map(describe).chain([general]));
        let memo = Memo::open(&workspace.env, &["project", &workspace.site.root.to_string_lossy()]);
        Self { inputs, memo, settings, overrides }
    }

    /// Covers the item's entry and the metadata of its files. A folder's metadata changes when a
    /// file comes or goes. It is taken before anything is read, so no change can slip past it.
    pub(crate) fn key(&self, job: &Job) -> Option<Digest> {
        let Inputs { workspace, request, .. } = self.inputs;
        let entry = workspace.lock.entry(&job.id)?;
        let is_plain = matches!(job.want, Want::Keep | Want::Take(..))
            && job.id == job.old
            && job.remark.is_none()
            && entry.source == job.source;
        let is_recorded = std::sync::Arc::ptr_eq(&workspace.lock, &workspace.record)
            || workspace.record.entry(&job.id) == Some(entry);
        if !is_plain || !is_recorded || entry.has_edits() || request.edits.contains_key(&job.id) {
            return None;
        }
        let mut facts = Vec::with_capacity(1024);
        facts.extend(self.settings.0);
        entry.write_facts(&mut facts);
        let mut stamp = |path: &Path| {
            memo::stamp(&std::fs::symlink_metadata(path).ok()?).map(|stamp| facts.extend(stamp))
        };
        stamp(&workspace.site.baseline_file(&job.id))?;
        for place in entry.hosts.rendered.keys() {
            stamp(&workspace.site.path(&place.of(&job.id.name)))?;
        }
        if job.id.kind == Kind::Skill {
            for place in &entry.places {
                let mut path = workspace.site.path(&place.of(&job.id.name));
                stamp(&path)?;
                let top = path.clone();
                for within in subfolders(entry, place)
                    .into_iter()
                    .chain(entry.shared.rendered.keys().map(crate::base::rel_path::RelPath::as_str))
                {
                    path.clone_from(&top);
                    path.push(within);
                    stamp(&path)?;
                }
            }
        }
        Some(Digest::exact(&facts))
    }

    pub(crate) fn knows(&self, job: &Job, key: Option<Digest>) -> bool {
        key.and_then(|key| self.memo.get(key)).is_some_and(|checked| match job.want {
            Want::Take(_, offer) => offer.stamp.is_some() && offer.stamp == checked.parse().ok(),
            _ => true,
        })
    }

    pub(crate) fn learn(&self, job: &Job, key: Option<Digest>, planned: &Planned, actual: &Actual) {
        let (Some(key), Some(entry)) = (key, self.inputs.workspace.lock.entry(&job.id)) else {
            return;
        };
        let outcome = &planned.outcome;
        let has_nothing_to_say = (outcome.action, outcome.state)
            == (Action::Unchanged, State::Clean)
            && outcome.warnings.is_empty()
            && outcome.problems.is_empty();
        // A file could appear unseen in a folder that the entry does not know.
        let knows_every_folder = actual.iter().all(|(place, spot)| {
            spot.folder().is_none_or(|folder| folder.subfolders == subfolders(entry, place).len())
        });
        if has_nothing_to_say
            && knows_every_folder
            && planned.changes.is_empty()
            && planned.entries.is_none()
        {
            let source = if let Want::Take(_, offer) = job.want { offer.stamp } else { None };
            self.memo.put(key, source.map(|stamp| stamp.to_string()).unwrap_or_default());
        }
    }

    pub(crate) fn save(&self) {
        self.memo.save();
    }
}

fn subfolders<'a>(entry: &'a Entry, place: &crate::model::place::Place) -> BTreeSet<&'a str> {
    let extras = entry
        .hosts
        .rendered
        .keys()
        .filter(|extra| extra.folder() == place.folder())
        .filter_map(|extra| extra.tail().strip_prefix('/'));
    let files =
        entry.shared.rendered.keys().map(crate::base::rel_path::RelPath::as_str).chain(extras);
    files.flat_map(|file| file.match_indices('/').map(|(end, _)| &file[..end])).collect()
}
