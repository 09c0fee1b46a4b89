//! What stays the same while the slots of one item are laid out.

use crate::model::slot::Slot;
use crate::plan::context::Context;
use crate::plan::copy::ParsedCopy;
use crate::plan::gather::LocalItem;
use crate::plan::merge_upstream::TargetItem;
use crate::state::actual::{ActualCopy, Content};

pub(crate) struct LayoutInputs<'a> {
    pub context: &'a Context<'a>,
    pub copies: &'a [ParsedCopy<'a>],
    pub local: &'a LocalItem,
}

impl LayoutInputs<'_> {
    /// If `actual` is a link to another copy of this item, whether that copy stays where it is.
    pub(super) fn linked_copy_stays(
        &self,
        actual: &ActualCopy,
        target: &TargetItem,
    ) -> Option<bool> {
        let Content::Link { real: Some(real), .. } = &actual.content else { return None };
        let slot = self.copies.iter().find(|other| other.actual.path == *real)?.slot;
        let is_wanted = target.copies.contains(slot) || self.is_preexisting(slot);
        Some(is_wanted && !self.context.inputs.moves(slot))
    }

    pub(super) fn is_preexisting(&self, slot: &Slot) -> bool {
        self.context.entry.is_some_and(|entry| entry.preexisting.contains(slot))
    }

    pub(super) fn has_other_copies(&self) -> bool {
        self.context.entry.is_some() && !self.context.inputs.is_renamed()
    }
}
