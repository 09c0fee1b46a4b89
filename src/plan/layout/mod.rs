//! Compares the item as it is to be with each slot on disk, and gives the changes.

mod inputs;
mod new_slot;
mod own_slot;
mod writes;

use std::collections::BTreeSet;

use super::context::Context;
use super::copy::{self, ParsedCopy};
use super::merge_upstream::TargetItem;
use super::outcome::Outcome;
use crate::base::error::Result;
use crate::model::copy_warning::CopyWarning;
use crate::model::part::{self, Part, Parts};
use crate::model::slot::Slot;
use crate::state::actual::Unread;
use crate::state::git::Tracking;
pub(super) use inputs::LayoutInputs;
use new_slot::{fill, skip_slot};
use own_slot::{move_ignored_files, update, vacate};
pub(super) use writes::Writes;

/// Takes out of `target` the slots where something else is in the way.
pub(super) fn lay_out(
    inputs: &LayoutInputs,
    target: &mut TargetItem,
    outcome: &mut Outcome,
) -> Result<Writes> {
    let context = inputs.context;
    let host_slots = target.private.keys().chain(target.public.keys()).filter_map(Part::host_slot);
    let wanted: BTreeSet<Slot> =
        target.copies.iter().chain(host_slots).map(Slot::outermost).collect();
    let mut writes = Writes::default();
    for copy in inputs.copies {
        warn_of_unread(copy, context.inputs.moves(copy.slot), outcome);
        if context.inputs.moves(copy.slot) || !wanted.contains(copy.slot) {
            vacate(inputs, copy, target, &mut writes, outcome)?;
        }
    }
    for slot in &wanted {
        let parts = parts_for(context, target, slot)?;
        let ours =
            inputs.copies.iter().find(|copy| copy.slot == slot && !context.inputs.moves(slot));
        if let Some(copy) = ours {
            update(inputs, copy, parts, target, &mut writes, outcome)?;
        } else if let Err(error) = fill(inputs, slot, &parts, target, &mut writes) {
            skip_slot(inputs, slot, error, outcome)?;
            drop_slot(target, slot);
        }
    }
    move_ignored_files(context, &mut writes, outcome)?;
    Ok(writes)
}

/// The parts that belong in a slot. This is where private edits are kept out of every file that git
/// does not ignore.
fn parts_for(context: &Context, target: &mut TargetItem, slot: &Slot) -> Result<Parts> {
    let is_copy = target.copies.contains(slot);
    let mut parts = part::in_slot(&target.public, slot, is_copy);
    let private = part::differences(&target.public, &target.private);
    for part in private.filter(|part| part.belongs_in(slot, is_copy)) {
        let file = copy::file_of(slot, context.inputs.final_copy(slot), part);
        if context.git.tracking(&file)? == Tracking::Ignored {
            part::set(&mut parts, part, target.private.get(part).cloned());
            target.private_holders.entry(part.clone()).or_default().push(slot.clone());
        }
    }
    Ok(parts)
}

fn warn_of_unread(copy: &ParsedCopy, moves: bool, outcome: &mut Outcome) {
    let paths: Vec<_> = copy.actual.ignored_files().cloned().collect();
    if !paths.is_empty() && !moves {
        outcome.warn(CopyWarning::IgnoredFiles { copy: copy.label.clone(), paths });
    }
    let paths: Vec<_> = copy.actual.unread(Unread::Link).cloned().collect();
    if !paths.is_empty() {
        outcome.warn(CopyWarning::Links { copy: copy.label.clone(), paths });
    }
}

fn drop_slot(target: &mut TargetItem, slot: &Slot) {
    target.copies.retain(|other| other != slot);
    for parts in [&mut target.rendered, &mut target.public, &mut target.private] {
        parts.retain(|part, _| part.host_slot().is_none_or(|own| own.outermost() != *slot));
    }
}
