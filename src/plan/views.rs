//! Each copy on disk, taken apart into what it shares and what is its host's own.

use std::collections::BTreeMap;

use super::pool::Pool;
use super::situation::Situation;
use crate::base::content::{Blob, Tree};
use crate::base::error::Result;
use crate::base::rel_path::RelPath;
use crate::base::text;
use crate::model::item::{Kind, SKILL_FILE};
use crate::model::place::Place;
use crate::render::frame::Shape;
use crate::render::{BODY, Renderer};
use crate::state::copies::{Content, Folder, Spot};
use crate::state::lock::Entry;

pub(crate) struct View<'a> {
    pub place: &'a Place,
    pub spot: &'a Spot,
    /// The copy's path, for messages.
    pub label: String,
    pub shared: Tree,
    /// An agent's frame, or the extras within a skill's folder.
    pub own: BTreeMap<Place, Blob>,
    /// Without its main file, so that nothing it lacks counts as deleted.
    pub is_damaged: bool,
    /// Why nothing may be carried from it or written over it.
    pub fault: Option<String>,
}

impl<'a> View<'a> {
    /// `entry` tells which files of a skill's folder are extras, and how a frame used to look.
    pub(crate) fn of(
        situation: &Situation,
        renderer: &Renderer,
        pool: &Pool,
        entry: Option<&Entry>,
        place: &'a Place,
        spot: &'a Spot,
    ) -> Self {
        let label = place.of(situation.old_name);
        let mut view = Self {
            place,
            spot,
            label,
            shared: Tree::new(),
            own: BTreeMap::new(),
            is_damaged: true,
            fault: None,
        };
        let entries = || entry.into_iter().chain(situation.record.filter(|_| spot.is_ignored));
        match &spot.content {
            Content::Folder(folder) => {
                view.shared = folder.files.clone();
                view.is_damaged = folder.files.get(SKILL_FILE).is_none_or(|main| main.len == 0);
                for extra in entries().flat_map(|entry| entry.hosts.rendered.keys()) {
                    let within = extra.within_skill().filter(|(skill, _)| skill == place);
                    view.own.extend(
                        within
                            .and_then(|(_, path)| view.shared.remove(&path))
                            .map(|blob| (extra.clone(), blob)),
                    );
                }
            }
            Content::File(file) if file.len > 0 && situation.id.kind == Kind::Agent => {
                let known = entries()
                    .last()
                    .and_then(|entry| entry.hosts.synced(place))
                    .map(|version| pool.get(version));
                view.is_damaged = false;
                match split(file, &shape_at(renderer, place), known.as_ref()) {
                    Ok((frame, body)) => {
                        view.own.insert(place.clone(), Blob::new(frame));
                        view.shared.insert(RelPath::fixed(BODY), Blob::new(body));
                    }
                    Err(error) => {
                        view.fault = Some(format!("`{}` no longer parses: {error}", view.label));
                    }
                }
            }
            _ => {}
        }
        view
    }

    /// Whether git leaves this copy's file where it is when the branch changes.
    pub(crate) fn ignores(&self, path: &RelPath) -> bool {
        // A file that only another copy has would be ignored here if the whole copy is.
        let is_as_copy = |folder: &Folder| self.spot.is_ignored && !folder.files.contains_key(path);
        self.spot.folder().map_or(self.spot.is_ignored, |folder| {
            folder.ignored.contains(path) || is_as_copy(folder)
        })
    }

    /// The link, if any, that stands at a path or on the way to it.
    pub(crate) fn link_at(&self, path: &RelPath) -> Option<&RelPath> {
        self.spot.folder()?.links.iter().find(|link| *link == path || path.below(link).is_some())
    }

    pub(crate) fn file_label(&self, path: &RelPath) -> String {
        if self.place.tail().is_empty() {
            format!("{}/{path}", self.label)
        } else {
            self.label.clone()
        }
    }
}

fn split(file: &Blob, shape: &Shape, known: Option<&Blob>) -> Result<(String, String)> {
    let content = crate::model::document::decode(file.bytes())
        .map_err(|fault| crate::base::error::Error::new(fault.message))?;
    shape.split(&text::to_lf(text::without_bom(content)), known.and_then(Blob::text))
}

/// The shape of the agents at a place, which may be one that no chosen platform has any more.
pub(crate) fn shape_at(renderer: &Renderer, place: &Place) -> Shape {
    let chosen =
        renderer.targets.agents().find(|(other, ..)| *other == place).map(|(.., host)| host);
    let known = || {
        let hosts =
            renderer.platforms.all().iter().rev().filter_map(|platform| platform.agents.as_ref());
        let is_home = |folder: &Option<String>| {
            folder
                .as_ref()
                .is_some_and(|folder| place.folder().ends_with(folder.trim_start_matches('~')))
        };
        hosts
            .filter(|host| place.tail().ends_with(&host.suffix))
            .max_by_key(|host| is_home(&host.project) || is_home(&host.user))
    };
    chosen.or_else(known).map(Shape::of).unwrap_or_default()
}
