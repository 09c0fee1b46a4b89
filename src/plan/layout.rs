//! Compares an item as it should be with each place on disk, and gives the changes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::change::{Change, Role};
use super::item::{Planner, Yours};
use super::situation::Goal;
use super::stop::{Stop, StopKind};
use super::views::View;
use crate::base::content::HAS_EXECUTABLE_BIT;
use crate::base::content::{Blob, Tree, Version};
use crate::base::error::Error;
use crate::base::rel_path::RelPath;
use crate::base::text::{self, short_list};
use crate::manifest::source::PROJECT;
use crate::model::item::Kind;
use crate::model::place::Place;
use crate::render::{BODY, frame};
use crate::state::copies::{Content, Spot};
use crate::state::lock::Entry;

/// The item as it should be, edits included.
#[derive(Default)]
pub(crate) struct Wanted {
    pub shared: Tree,
    pub hosts: BTreeMap<Place, Blob>,
    pub places: Vec<Place>,
    pub found: Vec<Place>,
}

/// Our files as they are and as they should be. A file in neither is never touched.
#[derive(Default)]
struct Files {
    before: BTreeMap<PathBuf, Blob>,
    after: BTreeMap<PathBuf, Blob>,
}

impl Planner<'_> {
    /// Takes out of `wanted` the places and extras where something else is in the way.
    pub(super) fn lay_out(
        &mut self,
        entry: Option<&Entry>,
        views: &[View],
        yours: &Yours,
        wanted: &mut Wanted,
    ) -> Result<Vec<Change>, Stop> {
        let mut files = Files::default();
        let is_renamed = self.situation.destination.is_some();
        for view in views {
            let stays = wanted.places.contains(view.place) && !is_renamed;
            self.report_unread(view);
            if entry.is_some_and(|entry| entry.found.contains(view.place)) && !is_renamed {
                wanted.found.extend(stays.then(|| view.place.clone()));
                if !stays {
                    self.outcome.warn(format!(
                        "`{}` was there before skillfoundry, and is left",
                        view.label
                    ));
                    continue;
                }
            }
            files.before.extend(files_of(view.spot));
        }
        self.lay_out_host_parts(views, yours, wanted, &mut files)?;
        for place in wanted.places.clone() {
            let view = views.iter().find(|view| *view.place == place && !is_renamed);
            match view {
                Some(view) => self.lay_out_own(view, wanted, &mut files)?,
                None => {
                    self.lay_out_new(&place, entry.is_some() && !is_renamed, wanted, &mut files)?;
                }
            }
        }
        // Git cannot bring back an edit, or an ignored copy that is no longer the locked one.
        let is_plain = !yours.is_edited()
            && entry.is_none_or(|entry| !entry.has_edits())
            && self.settings.from.is_empty();
        let is_plain = is_plain && !matches!(self.situation.goal, Goal::Restore | Goal::Discard);
        files.into_changes(if is_plain { Role::Generated } else { Role::Precious })
    }

    fn report_unread(&mut self, view: &View) {
        let Some(folder) = view.spot.folder() else { return };
        for (paths, what) in [
            (&folder.strays, "git-ignored, so not carried to other hosts"),
            (&folder.links, "a link, so neither read nor carried"),
        ] {
            if !paths.is_empty() {
                self.outcome.warn(format!(
                    "{} in `{}` is {what}",
                    short_list(paths, 3),
                    view.label
                ));
            }
        }
    }

    /// Extras beside the copies, and edited parts that no host wants any more.
    fn lay_out_host_parts(
        &mut self,
        views: &[View],
        yours: &Yours,
        wanted: &mut Wanted,
        files: &mut Files,
    ) -> Result<(), Stop> {
        let situation = self.situation;
        for (place, held) in &yours.hosts {
            let within = place
                .within_skill()
                .and_then(|(skill, path)| Some(path.under(&situation.actual.get(&skill)?.path)));
            let Some(path) = within.or_else(|| Some(situation.actual.get(place)?.path.clone()))
            else {
                continue;
            };
            if !views.iter().any(|view| view.place == place) {
                files.before.extend(situation.actual.get(place).into_iter().flat_map(files_of));
            }
            if held.is_edited()
                && !held.was_missing
                && !wanted.hosts.contains_key(place)
                && !matches!(situation.goal, Goal::Discard)
            {
                let label = place.of(situation.old_name);
                if place.within_skill().is_some_and(|(skill, path)| {
                    wanted.places.contains(&skill) && wanted.shared.contains_key(&path)
                }) {
                    return Err(self.broken(format!(
                        "you edited the generated `{label}`, and the skill now has its own"
                    )));
                }
                files.before.remove(&path);
                self.outcome.warn(format!(
                    "your edit to `{label}` has nowhere to go, so the file is kept as your own"
                ));
            }
        }
        if self.kind() == Kind::Skill {
            for (place, blob) in
                wanted.hosts.clone().into_iter().filter(|(place, _)| place.within_skill().is_none())
            {
                let spot = &situation.target()[&place];
                if spot.file().is_some_and(|file| file.digest() == blob.digest()) {
                    files.before.extend(files_of(spot));
                } else if !matches!(spot.content, Content::Absent)
                    && !files.before.contains_key(&spot.path)
                {
                    self.outcome.warn(format!(
                        "`{}` is your own, so none is generated",
                        place.of(&situation.id.name)
                    ));
                    wanted.hosts.remove(&place);
                    continue;
                }
                files.after.insert(spot.path.clone(), blob);
            }
        }
        Ok(())
    }

    fn lay_out_own(&mut self, view: &View, wanted: &Wanted, files: &mut Files) -> Result<(), Stop> {
        let in_the_way = |what: String| {
            Error::new(format!("{what}, so that copy is not kept current"))
                .hint("delete it and run `skillfoundry sync`")
        };
        match &view.spot.content {
            Content::Link(target) => {
                let is_same_copy = |spot: &Spot| Some(&spot.path) == target.as_ref();
                if !self
                    .situation
                    .actual
                    .iter()
                    .any(|(place, spot)| wanted.places.contains(place) && is_same_copy(spot))
                {
                    self.outcome.problems.push(in_the_way(format!("`{}` is a link", view.label)));
                }
            }
            Content::Other => self
                .outcome
                .problems
                .push(in_the_way(format!("something else stands at `{}`", view.label))),
            _ if self.kind() == Kind::Agent => {
                let has = |part: Option<&Blob>, wanted: Option<&Blob>| {
                    part.map(Blob::digest) == wanted.map(Blob::digest)
                };
                let is_current = has(view.own.get(view.place), wanted.hosts.get(view.place))
                    && has(view.shared.get(BODY), wanted.shared.get(BODY));
                // Some hosts cannot read past a byte order mark.
                let file = view.spot.file().filter(|file| {
                    is_current && file.text().is_some_and(|text| !text.starts_with(text::BOM))
                });
                files.after.insert(
                    view.spot.path.clone(),
                    file.cloned().map_or_else(|| self.agent_file(view.place, wanted), Ok)?,
                );
            }
            _ => {
                let mut blocking = BTreeSet::new();
                for (path, blob) in skill_files(view.place, wanted) {
                    match view.link_at(&path) {
                        Some(link) => drop(blocking.insert(link)),
                        None => drop(files.after.insert(path.under(&view.spot.path), blob)),
                    }
                }
                let problems = blocking
                    .into_iter()
                    .map(|link| in_the_way(format!("`{}` is a link", view.file_label(link))));
                self.outcome.problems.extend(problems);
            }
        }
        Ok(())
    }

    /// A place where we have no copy. What is there is never overwritten.
    fn lay_out_new(
        &mut self,
        place: &Place,
        has_other_copies: bool,
        wanted: &mut Wanted,
        files: &mut Files,
    ) -> Result<(), Stop> {
        let (situation, spot) = (self.situation, &self.situation.target()[place]);
        let after: BTreeMap<PathBuf, Blob> = match self.kind() {
            Kind::Skill => skill_files(place, wanted)
                .map(|(path, blob)| (path.under(&spot.path), blob))
                .collect(),
            Kind::Agent => [(spot.path.clone(), self.agent_file(place, wanted)?)].into(),
        };
        let there: BTreeMap<PathBuf, Blob> = files_of(spot).collect();
        let is_wanted = |(path, blob): (&PathBuf, &Blob)| {
            after.get(path).is_some_and(|wanted| wanted.digest() == blob.digest())
        };
        let has_all = spot
            .folder()
            .is_none_or(|folder| wanted.shared.keys().all(|path| folder.files.contains_key(path)));
        let is_plain = match &spot.content {
            Content::Folder(folder) => folder.links.is_empty(),
            content => matches!(content, Content::Absent | Content::File(_)),
        };
        let view = (has_other_copies && spot.file().is_some())
            .then(|| View::of(situation, self.settings.renderer, &self.pool, None, place, spot));
        let has_our_body = |view: &View| {
            view.shared.get(BODY).map(Blob::digest) == wanted.shared.get(BODY).map(Blob::digest)
        };
        if is_plain && (there.is_empty() || (has_all && there.iter().all(is_wanted))) {
            wanted.found.extend((!there.is_empty()).then(|| place.clone()));
            files.before.extend(there);
            files.after.extend(after);
        } else if let Some(view) = view.filter(has_our_body) {
            // This is a copy that was kept for its edited header when the host was dropped.
            wanted.hosts.extend(view.own);
        } else {
            let (label, name) = (place.of(&situation.id.name), &situation.id.name);
            let hint = match situation.source.as_str() {
                PROJECT => {
                    "it differs from the new item of that name: move it away, or make all copies equal and `skillfoundry adopt` one"
                        .to_owned()
                }
                source => format!(
                    "install this one under another name with `skillfoundry add {source} --{} {name} --as NAME`, or keep yours: `skillfoundry adopt` takes it over, and `skillfoundry remove {source}/{name}` stops asking",
                    self.kind()
                ),
            };
            let error = Error::new(format!(
                "`{label}` is already there and is not ours, so it was left alone"
            ))
            .hint(hint);
            if !has_other_copies {
                return Err(Stop { kind: StopKind::Occupied, error });
            }
            self.outcome.problems.push(error.hint("move it away and run `skillfoundry sync`"));
            wanted.places.retain(|other| other != place);
            wanted.hosts.retain(|other, _| {
                other != place && other.within_skill().is_none_or(|(skill, _)| skill != *place)
            });
        }
        Ok(())
    }

    fn agent_file(&self, place: &Place, wanted: &Wanted) -> Result<Blob, Stop> {
        match (
            wanted.hosts.get(place).and_then(Blob::text),
            wanted.shared.get(BODY).and_then(Blob::text),
        ) {
            (Some(frame), Some(body)) => Ok(Blob::new(frame::fill(frame, &text::to_lf(body)))),
            _ => Err(missing(&place.of(&self.situation.id.name))),
        }
    }
}

/// On such a file an executable bit is neither an edit nor a reason to write.
pub(super) fn is_never_run(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "md" || ending == "toml")
}

fn files_of(spot: &Spot) -> impl Iterator<Item = (PathBuf, Blob)> {
    let in_folder = spot
        .folder()
        .into_iter()
        .flat_map(|folder| &folder.files)
        .map(|(path, blob)| (path.under(&spot.path), blob.clone()));
    in_folder.chain(spot.file().map(|blob| (spot.path.clone(), blob.clone())))
}

fn skill_files<'a>(place: &'a Place, wanted: &'a Wanted) -> impl Iterator<Item = (RelPath, Blob)> {
    let extras = wanted.hosts.iter().filter_map(move |(extra, blob)| {
        extra
            .within_skill()
            .filter(|(skill, _)| skill == place)
            .map(|(_, path)| (path, blob.clone()))
    });
    wanted.shared.iter().map(|(path, blob)| (path.clone(), blob.clone())).chain(extras)
}

fn missing(file: &str) -> Stop {
    let hint = "`skillfoundry update` takes upstream's current version, `skillfoundry restore` drops an edit that is lost, and `skillfoundry remove` the item";
    Stop {
        kind: StopKind::Missing,
        error: Error::new(format!(
            "`{file}` is missing, and no copy, baseline or source has its content"
        ))
        .hint(hint),
    }
}

impl Files {
    fn into_changes(mut self, role: Role) -> Result<Vec<Change>, Stop> {
        let mut changes = Vec::new();
        for (path, after) in self.after {
            let before = self.before.remove(&path);
            // A bit that we cannot see, or that every file has, is no reason to write.
            let satisfies = |has: Version| {
                has.digest == after.digest()
                    && (!HAS_EXECUTABLE_BIT
                        || has == after.version
                        || (has.executable && is_never_run(&path)))
            };
            if before.as_ref().is_some_and(|before| satisfies(before.version)) {
                continue;
            } else if !after.is_known() {
                return Err(missing(&path.file_name().unwrap_or_default().to_string_lossy()));
            }
            let after = match (
                before.as_ref().and_then(Blob::text).filter(|text| text.contains('\n')),
                before.as_ref().and_then(|_| after.text()),
            ) {
                (Some(old), Some(new)) => Blob::new(text::with_endings_of(new, old).into_owned())
                    .executable(after.version.executable),
                _ => after,
            };
            changes.extend(Change::of_file(
                path,
                before.map(|blob| blob.version),
                Some(after),
                role,
            ));
        }
        changes.extend(
            self.before
                .into_iter()
                .filter_map(|(path, blob)| Change::of_file(path, Some(blob.version), None, role)),
        );
        Ok(changes)
    }
}
