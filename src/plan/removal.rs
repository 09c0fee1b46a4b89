//! The plan for an item that is removed, gone upstream, or has no host left.

use std::collections::HashSet;

use super::change::Role;
use super::context::Context;
use super::copy::ParsedCopy;
use super::detail::Detail;
use super::gather::LocalItem;
use super::inputs::ItemAction;
use super::layout::{self, LayoutInputs, Writes};
use super::merge_upstream::TargetItem;
use super::outcome::{Action, Outcome};
use super::records;
use crate::base::content::Blob;
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::model::copy_warning::CopyWarning;
use crate::model::part::{self};
use crate::state::lock::LockedItem;

/// Takes the item off the disk, unless that would lose an edit. `local` is `None` if the copies
/// are in conflict. The result is `None` if the item stays in the last-written record.
pub(super) fn remove(
    context: &Context,
    entry: &LockedItem,
    copies: &[ParsedCopy],
    local: Option<&LocalItem>,
    outcome: &mut Outcome,
) -> Result<Option<Writes>> {
    let unknown = LocalItem::default();
    let inputs =
        LayoutInputs { context, entry: Some(entry), copies, local: local.unwrap_or(&unknown) };
    let is_edited = local.is_none_or(|local| has_own_edits(context, entry, local));
    let mut writes;
    if !is_edited || matches!(context.inputs.action, ItemAction::Discard) {
        outcome.action = Action::Removed;
        writes = layout::lay_out(&inputs, &mut TargetItem::default(), outcome)?.writes;
        writes.files.extend(records::delete_edit_texts(context, inputs.local));
    } else if matches!(context.inputs.action, ItemAction::Remove) {
        return Err(Error::new("it has your edits, so it was not removed").hint(format!(
            "`skillfoundry remove {} --force` removes it all the same, and `skillfoundry undo` would bring it back",
            context.inputs.old_name
        )));
    } else if context.inputs.locked.is_none() {
        outcome.warn(CopyWarning::LeftByOtherBranch);
        return Ok(None);
    } else {
        writes = disown(&inputs, local.is_some(), outcome);
    }
    writes.files.extend(records::delete_baseline(context));
    Ok(Some(writes))
}

/// For copies that another branch left behind, that branch's committed edits do not count.
///
/// An item of host parts alone has no copy to keep whole. Each edited part stays, and the rest go.
fn has_own_edits(context: &Context, entry: &LockedItem, local: &LocalItem) -> bool {
    if local.rendered.keys().all(|part| part.host_slot().is_some()) {
        return false;
    }
    if context.inputs.locked.is_some() {
        return local.is_edited();
    }
    local
        .edited_parts()
        .any(|part| local.private.get(part).map(|blob| blob.version) != entry.public(part))
}

/// Leaves the copies as the user's own, each with all of the edits where that replaces none.
fn disown(inputs: &LayoutInputs, is_gathered: bool, outcome: &mut Outcome) -> Writes {
    let LayoutInputs { context, local, .. } = *inputs;
    outcome.action = Action::Kept;
    outcome.details.push(Detail::Disowned);
    let intact: Vec<&ParsedCopy> = inputs.copies.iter().filter(|copy| !copy.is_damaged).collect();
    let mut writes = if is_gathered { carry_edits(inputs, &intact) } else { Writes::default() };
    if is_gathered && !local.has_dormant_edit && stored_edits_are_in_copies(inputs, &intact) {
        writes.files.extend(records::delete_edit_texts(context, local));
    } else {
        let disk = &context.inputs.disk;
        let stores = [
            (&disk.edit_store.path, disk.edit_store.version),
            (&disk.local_texts.path, disk.local_texts.version),
        ];
        for (path, _) in stores.into_iter().filter(|(_, version)| version.is_some()) {
            outcome.warn(CopyWarning::EditsKeptIn(path.display().to_string()));
        }
    }
    writes
}

/// Whether each edited text that the stores hold is in some copy too, so that the stores can go.
fn stored_edits_are_in_copies(inputs: &LayoutInputs, intact: &[&ParsedCopy]) -> bool {
    let LayoutInputs { context, local, .. } = *inputs;
    let disk = &context.inputs.disk;
    let stored: HashSet<Digest> =
        disk.edit_store.blobs().chain(disk.local_texts.blobs()).map(Blob::digest).collect();
    local.edited_parts().all(|part| {
        let Some(text) = local.private.get(part) else { return true };
        let is_in_copy = |copy: &&ParsedCopy| {
            copy.parts.get(part).is_some_and(|it| context.is_equivalent(part, it, text))
        };
        !stored.contains(&text.digest()) || intact.iter().any(is_in_copy)
    })
}

/// The writes that give each intact copy every edit, and replace nothing of the user's.
fn carry_edits(inputs: &LayoutInputs, intact: &[&ParsedCopy]) -> Writes {
    let local = inputs.local;
    let mut target = TargetItem {
        copies: intact
            .iter()
            .filter(|copy| copy.holds_shared)
            .map(|copy| copy.slot.clone())
            .collect(),
        rendered: local.rendered.clone(),
        public: local.public.clone(),
        private: local.private.clone(),
    };
    for part in
        local.private.keys().chain(local.public.keys()).filter(|part| part.host_slot().is_some())
    {
        if !intact.iter().any(|copy| copy.parts.contains_key(part)) {
            part::set(&mut target.public, part, None);
            part::set(&mut target.private, part, None);
        }
    }
    let mut unreported =
        Outcome::new(inputs.context.inputs.id.clone(), inputs.context.inputs.source.clone(), true);
    let mut writes = layout::lay_out(inputs, &mut target, &mut unreported)
        .map(|layout| layout.writes)
        .unwrap_or_default();
    let is_in_intact_copy =
        |path: &std::path::Path| intact.iter().any(|copy| path.starts_with(&copy.actual.path));
    writes.files.retain(|change| change.role == Role::Generated && is_in_intact_copy(&change.path));
    writes.parts.retain(|change| change.role == Role::Generated && change.after.is_some());
    writes
}
