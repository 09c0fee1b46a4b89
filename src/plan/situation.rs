//! All that the planner knows of one item.

use super::three_way::Resolver;
use crate::base::content::{Overlay, Tree};
use crate::model::item::{Item, ItemId};
use crate::model::name::Name;
use crate::model::place::Place;
use crate::render::Renderer;
use crate::source::Revision;
use crate::state::baseline::Baseline;
use crate::state::copies::Actual;
use crate::state::lock::Entry;

pub(crate) struct Situation<'a> {
    /// The id that it is to have.
    pub id: &'a ItemId,
    /// The name that it has on disk.
    pub old_name: &'a Name,
    pub source: &'a Name,
    pub goal: Goal<'a>,
    /// The lock's entry.
    pub entry: Option<&'a Entry>,
    /// What this checkout last wrote.
    pub record: Option<&'a Entry>,
    pub baseline: Baseline,
    /// Texts kept with the record.
    pub texts: Baseline,
    /// What is on disk under `old_name`.
    pub actual: Actual,
    /// After a rename, what is on disk under the new name.
    pub destination: Option<Destination>,
    /// Files to lay over the user's, as one more edit.
    pub overlay: Option<&'a Overlay>,
    /// For a skill that another tool installed, its files as the user has edited them.
    pub adopted: Option<&'a Tree>,
    /// Upstream's item as locked, if it had to be fetched for bytes that nothing else holds.
    pub spare: Option<&'a Item>,
}

pub(crate) struct Destination {
    pub actual: Actual,
    pub baseline: Baseline,
    pub texts: Baseline,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Goal<'a> {
    /// Stay at the locked version.
    Keep,
    /// Move to upstream's version.
    Take(&'a Item, &'a Revision),
    /// Stay at the locked version, without the edits.
    Restore,
    /// Go, and be held if it is edited.
    Remove,
    /// Go, edits and all.
    Discard,
    /// Go, or stay as the user's own if it is edited.
    Release,
}

/// What holds for every item of a plan.
pub(crate) struct Settings<'a> {
    pub renderer: &'a Renderer,
    /// Whether the overrides differ from those that the lock was rendered with.
    pub overrides_changed: bool,
    /// The places of the copy that wins where copies disagree.
    pub from: &'a [Place],
    pub resolver: Resolver<'a>,
}

impl Situation<'_> {
    /// What is on disk where the item is to be.
    pub(crate) fn target(&self) -> &Actual {
        self.destination.as_ref().map_or(&self.actual, |destination| &destination.actual)
    }
}
