//! The target state that a command asks for.

use std::collections::BTreeMap;

use crate::base::content::Overlay;
use crate::model::item::{Item, ItemId};
use crate::model::name::Name;
use crate::plan::{AdoptedFiles, Change};
use crate::source::Revision;

/// The default is `sync`.
#[derive(Debug, Clone, Default)]
pub(crate) struct Request {
    /// The manifest's new text.
    pub manifest: Option<String>,
    pub refresh: Refresh,
    /// Names of items or sources. If there are any, every other item is left as it is.
    pub only: Vec<String>,
    pub goal: Goal,
    /// Whether an uninstall leaves the manifest.
    pub keep_manifest: bool,
    /// The platform whose copy wins where copies disagree.
    pub from: Option<String>,
    /// Names of items or sources whose changed hooks and servers may land.
    pub accepted: Vec<String>,
    /// Whether to publish the edits that only git-ignored copies hold.
    pub share: bool,
    /// Files to lay over an installed item, as an edit by the user. An agent's is `body.md`.
    pub edits: BTreeMap<ItemId, Overlay>,
    /// Items to take at a version that the command has in hand. If one of them would be held or
    /// skipped, planning fails, since `changes` may depend on it.
    pub supplied: Vec<SuppliedItem>,
    /// Further changes, which succeed or fail with the rest. What they delete is no obstacle to an
    /// item.
    pub changes: Vec<Change>,
    /// Leaves the lock's new text out of the plan, which must then never be applied. With many
    /// items, that text takes longer than the rest of a plan for one.
    pub is_view: bool,
}

impl Request {
    /// What `sync` would find, for a caller that only shows it.
    pub(crate) fn view() -> Self {
        Self { is_view: true, ..Self::default() }
    }
}

/// An item that this same plan writes into the project's own source, or one that is adopted.
#[derive(Debug, Clone)]
pub(crate) struct SuppliedItem {
    pub item: Item,
    pub source: Name,
    pub revision: Revision,
    /// For an item that another tool installed, its files with the user's edits.
    pub adopted: Option<AdoptedFiles>,
}

/// What to take from sources outside the project. One inside it is always taken.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) enum Refresh {
    /// Only what the manifest asks for and the lock lacks.
    #[default]
    Nothing,
    /// The wanted items of this source that are not installed yet.
    Additions(Name),
    Everything,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) enum Goal {
    #[default]
    Match,
    /// Drop the edits of the items in `only`.
    Restore,
    /// These items, which the manifest no longer wants, go even if they are edited.
    Discard(Vec<ItemId>),
    /// Leave nothing of ours.
    Uninstall,
}
