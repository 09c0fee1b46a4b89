//! The plan for an item that is removed, gone upstream, or has no host left.

use std::path::Path;

use super::change::Role;
use super::context::Context;
use super::copy::ParsedCopy;
use super::detail::Detail;
use super::gather::LocalItem;
use super::inputs::{ItemAction, OnDisk};
use super::item_plan::{Entries, ItemPlan};
use super::layout::{self, LayoutInputs, Writes};
use super::merge_upstream::TargetItem;
use super::outcome::{Action, Outcome};
use super::pool::version_of;
use super::records;
use crate::base::error::{Error, Result};
use crate::model::copy_warning::CopyWarning;
use crate::model::part::Part;
use crate::state::lock::LockedItem;

/// Takes the item off the disk, unless that would lose an edit. `local` is `None` if the copies
/// are in conflict.
pub(super) fn remove(
    context: &Context,
    copies: &[ParsedCopy],
    local: Option<&LocalItem>,
    plan: &mut ItemPlan,
) -> Result<()> {
    let unknown = LocalItem::default();
    let Some(entry) = context.entry else {
        plan.changes.extend(records::delete_edit_texts(context, &unknown));
        plan.entries = Some(Entries::default());
        return Ok(());
    };
    let inputs = LayoutInputs { context, copies, local: local.unwrap_or(&unknown) };
    let is_edited = local.is_none_or(|local| has_own_edits(context, entry, local));
    if !is_edited || matches!(context.inputs.action, ItemAction::Discard) {
        plan.outcome.action = Action::Removed;
        let writes = layout::lay_out(&inputs, &mut TargetItem::default(), &mut plan.outcome)?;
        plan.add(writes);
        plan.changes.extend(records::delete_edit_texts(context, inputs.local));
    } else if matches!(context.inputs.action, ItemAction::Remove) {
        return Err(Error::new("it has your edits, so it was not removed").hint(format!(
            "`skillfoundry remove {} --force` removes it all the same, and `skillfoundry undo` would bring it back",
            context.inputs.old_name
        )));
    } else if context.inputs.locked.is_none() {
        // It stays in the last-written record.
        plan.outcome.warn(CopyWarning::LeftByOtherBranch);
        return Ok(());
    } else {
        disown(&inputs, local.is_some(), plan);
    }
    plan.changes.extend(records::delete_baseline(context));
    plan.entries = Some(Entries::default());
    Ok(())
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
    local.edited_parts().any(|part| version_of(local.private.get(part)) != entry.public(part))
}

/// Leaves the copies as the user's own, each with all of the edits where that replaces none.
fn disown(inputs: &LayoutInputs, is_gathered: bool, plan: &mut ItemPlan) {
    let LayoutInputs { context, local, .. } = *inputs;
    plan.outcome.action = Action::Kept;
    plan.outcome.details.push(Detail::Disowned);
    let intact: Vec<&ParsedCopy> = inputs.copies.iter().filter(|copy| !copy.is_damaged).collect();
    if is_gathered {
        plan.add(carry_edits(inputs, &intact));
    }
    if is_gathered && !local.has_dormant_edit && stored_edits_are_in_copies(inputs, &intact) {
        plan.changes.extend(records::delete_edit_texts(context, local));
        return;
    }
    let OnDisk { edit_store, local_texts, .. } = &context.inputs.disk;
    for (path, version) in
        [(&edit_store.path, edit_store.version), (&local_texts.path, local_texts.version)]
    {
        if version.is_some() {
            plan.outcome.warn(CopyWarning::EditsKeptIn(path.display().to_string()));
        }
    }
}

/// Whether each edited text that the stores hold is in some copy too, so that the stores can go.
fn stored_edits_are_in_copies(inputs: &LayoutInputs, intact: &[&ParsedCopy]) -> bool {
    let LayoutInputs { context, local, .. } = *inputs;
    local.edited_parts().all(|part| {
        let Some(text) = local.private.get(part) else { return true };
        let is_stored = context.inputs.disk.edited_texts().any(|it| it.digest() == text.digest());
        !is_stored || intact.iter().any(|copy| copy.has_equivalent(context, part, text))
    })
}

/// The writes that give each intact copy every edit, and replace nothing of the user's.
fn carry_edits(inputs: &LayoutInputs, intact: &[&ParsedCopy]) -> Writes {
    let LayoutInputs { context, local, .. } = *inputs;
    let copies = intact.iter().filter(|copy| copy.holds_shared).map(|copy| copy.slot.clone());
    let mut target = TargetItem {
        copies: copies.collect(),
        rendered: local.rendered.clone(),
        public: local.public.clone(),
        private: local.private.clone(),
        ..TargetItem::default()
    };
    let is_on_disk = |part: &Part| intact.iter().any(|copy| copy.parts.contains_key(part));
    for parts in [&mut target.public, &mut target.private] {
        parts.retain(|part, _| part.host_slot().is_none() || is_on_disk(part));
    }
    let mut unreported =
        Outcome::new(context.inputs.id.clone(), context.inputs.source.clone(), true);
    let mut writes = layout::lay_out(inputs, &mut target, &mut unreported).unwrap_or_default();
    let is_intact = |path: &Path| intact.iter().any(|copy| path.starts_with(&copy.actual.path));
    writes.files.retain(|change| change.role == Role::Generated && is_intact(&change.path));
    writes.parts.retain(|change| change.role == Role::Generated && change.after.is_some());
    writes
}
