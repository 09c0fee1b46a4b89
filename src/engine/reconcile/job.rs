//! What is to become of one item.

use std::collections::BTreeMap;

use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::engine::SuppliedItem;
use crate::manifest::source::SourceConfig;
use crate::model::item::{Item, ItemId};
use crate::model::name::Name;
use crate::model::warning::Warning;
use crate::plan::Change;
use crate::source::{Offer, Source};

pub(crate) struct Job<'a> {
    pub id: ItemId,
    /// The id that it has in the lock, which a rename makes differ.
    pub old: ItemId,
    pub source: Name,
    pub want: Want<'a>,
    /// Its id in its source before this plan, if it was installed.
    pub origin: Option<ItemId>,
    pub remark: Option<Remark>,
    /// The item to take, if it refers to or requires anything outside itself.
    pub linked: Option<Box<Item>>,
    /// What to say if the item turns out to be new or changed.
    pub warnings: Vec<Warning>,
    /// Whether nobody asked for this new item, so that a fault in it fails nothing.
    pub is_optional: bool,
}

/// By the id that each item has in the lock, or is to have if it is new.
pub(super) type Jobs<'a> = BTreeMap<ItemId, Job<'a>>;

pub(crate) enum Remark {
    Detail(String),
    Note(String),
    Problem(Error),
}

#[derive(Clone, Copy)]
pub(crate) enum Want<'a> {
    Keep,
    Take(&'a Source, &'a Offer),
    /// Take the shared files in [`Job::linked`].
    TakeShared(&'a Source),
    Supplied(&'a SuppliedItem),
    Restore,
    Remove,
    Discard,
    Disown,
    /// It cannot be installed, and the remark says why.
    Skip,
}

impl<'a> Job<'a> {
    pub(crate) fn new(id: ItemId, source: Name, want: Want<'a>) -> Self {
        Self {
            old: id.clone(),
            id,
            source,
            want,
            origin: None,
            remark: None,
            linked: None,
            warnings: Vec::new(),
            is_optional: false,
        }
    }

    /// The item that it takes from a source, and that source.
    pub(crate) fn taken(&self) -> Result<Option<(&Item, &'a Source)>> {
        Ok(match (self.want, self.linked.as_deref()) {
            (Want::Take(source, _) | Want::TakeShared(source), Some(item)) => Some((item, source)),
            (Want::Take(source, offer), None) => Some((source.item(offer)?, source)),
            _ => None,
        })
    }

    /// Equal between two runs only if the item that it takes is.
    pub(crate) fn stamp(&self) -> Option<Digest> {
        let Want::Take(_, offer) = self.want else { return None };
        let Some(item) = &self.linked else { return offer.stamp };
        let requires = item.requires.iter().map(ItemId::qualified).collect::<Vec<_>>().join(" ");
        Some(Digest::of_all([&offer.stamp?.0[..], &item.digest().0, requires.as_bytes()]))
    }

    pub(crate) fn is_leaving(&self) -> bool {
        matches!(self.want, Want::Remove | Want::Discard | Want::Disown)
    }

    /// The offer that it takes from a source.
    pub(crate) fn offer_from(&self, source: &Source) -> Option<&'a Offer> {
        match self.want {
            Want::Take(from, offer) if std::ptr::eq(from, source) => Some(offer),
            _ => None,
        }
    }

    /// Keeps the manifest in step with an item that was renamed, has gone, or was needed by another.
    pub(crate) fn follow_in_manifest(&self, configs: &mut BTreeMap<Name, SourceConfig>) {
        let Some(config) = configs.get_mut(&self.source) else {
            return;
        };
        match (self.want, &self.origin) {
            (Want::Take(_, offer), Some(origin)) if *origin != offer.id => {
                config.rename(origin, &offer.id);
            }
            (Want::Take(_, offer), None) if !config.takes_unnamed(&offer.plugins) => {
                config.pick(&offer.id);
            }
            (Want::Disown, Some(origin)) => config.forget(origin),
            _ => {}
        }
    }
}

#[derive(Default)]
pub(crate) struct Selection<'a> {
    /// Sorted.
    pub jobs: Vec<Job<'a>>,
    pub configs: BTreeMap<Name, SourceConfig>,
    pub failures: Vec<Error>,
    pub notes: Vec<String>,
    /// Changes to what this checkout remembers of its sources.
    pub changes: Vec<Change>,
}
