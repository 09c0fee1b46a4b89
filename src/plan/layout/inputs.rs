//! What stays the same while the slots of one item are laid out.

use crate::model::slot::Slot;
use crate::plan::context::Context;
use crate::plan::copy::ParsedCopy;
use crate::plan::gather::LocalItem;
use crate::plan::merge_upstream::TargetItem;
use crate::state::actual::{ActualCopy, Content};
use crate::state::lock::LockedItem;

pub(crate) struct LayoutInputs<'a> {
    pub context: &'a Context<'a>,
    pub entry: Option<&'a LockedItem>,
    pub copies: &'a [ParsedCopy<'a>],
    pub local: &'a LocalItem,
}

/// The other copy of this item that a link leads to.
pub(super) fn linked_copy<'a>(
    inputs: &LayoutInputs<'a>,
    actual: &ActualCopy,
) -> Option<&'a ParsedCopy<'a>> {
    let Content::Link { real: Some(real), .. } = &actual.content else { return None };
    inputs.copies.iter().find(|other| other.actual.path == *real)
}

pub(super) fn stays(inputs: &LayoutInputs, copy: &ParsedCopy, target: &TargetItem) -> bool {
    !inputs.context.inputs.moves(copy.slot)
        && (target.copies.contains(copy.slot) || is_preexisting(inputs, copy.slot))
}

pub(super) fn is_preexisting(inputs: &LayoutInputs, slot: &Slot) -> bool {
    inputs.entry.is_some_and(|entry| entry.preexisting.contains(slot))
}

pub(super) fn has_other_copies(inputs: &LayoutInputs) -> bool {
    inputs.entry.is_some() && !inputs.context.inputs.is_renamed()
}
