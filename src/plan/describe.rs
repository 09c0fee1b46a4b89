//! Says what a plan means for an item that stays: its action, details, warnings and new risks.

use std::collections::BTreeSet;

use super::context::Context;
use super::detail::Detail;
use super::gather::LocalItem;
use super::inputs::ItemAction;
use super::outcome::{Action, Outcome, State};
use super::pool::version_of;
use crate::model::copy_warning::CopyWarning;
use crate::model::part::Part;
use crate::model::risk::Risk;
use crate::render::Rendered;
use crate::state::actual::Content;
use crate::state::lock::LockedItem;

pub(super) struct Summary<'a> {
    pub context: &'a Context<'a>,
    pub local: &'a LocalItem,
    /// The new entry, with its private edits.
    pub entry: &'a LockedItem,
    /// Upstream's item as it is to be, and as it was locked.
    pub new: &'a Rendered,
    pub old: Option<&'a Rendered>,
    /// Whether any copy changes.
    pub writes: bool,
}

pub(super) fn describe(summary: &Summary, outcome: &mut Outcome) {
    let Summary { context, local, entry, new, .. } = *summary;
    warn_of_private_edits(summary, outcome);
    let has_slots = |entry: &LockedItem| entry.slots().next().is_some();
    if !has_slots(entry) && context.inputs.locked.is_none_or(has_slots) {
        outcome.warn(CopyWarning::NoHost);
    }
    let Some(old) = context.inputs.locked else {
        outcome.action = Action::Added;
        outcome.warnings.extend(new.warnings.iter().cloned());
        outcome.risks.extend(new.risks.iter().cloned());
        if !entry.preexisting.is_empty() {
            outcome.details.push(Detail::Preexisting);
        }
        if local.is_edited() {
            outcome.details.push(Detail::AddedWithEdits);
        }
        return;
    };
    let differs = |part: &Part| old.rendered.get(part) != entry.rendered.get(part);
    let changed = || old.rendered.keys().chain(entry.rendered.keys()).filter(|part| differs(part));
    let has_new_files =
        old.upstream != entry.upstream || changed().any(|part| part.shared_path().is_some());
    let has_new_host_parts =
        changed().filter_map(Part::host_slot).any(|slot| !context.derived_slots.contains(slot));
    let is_taking = matches!(context.inputs.action, ItemAction::Take(..));
    if has_new_files || has_new_host_parts || old.copies != entry.copies {
        outcome.warnings.extend(new.warnings.iter().cloned());
    }
    if is_taking && (has_new_files || has_new_host_parts) {
        outcome.risks =
            new.risks.iter().filter(|risk| !had_risk(summary, old, risk)).cloned().collect();
    }
    describe_moves(context, old, entry, outcome);
    if !context.inputs.is_restoring() {
        describe_edits(summary, old, outcome);
    }
    let took = is_taking
        && (has_new_files
            || (has_new_host_parts && old.copies == entry.copies)
            || old.path != entry.path);
    let had_edits = context.inputs.entries().any(LockedItem::has_edits);
    let is_as_locked = *old == LockedItem { private: old.private.clone(), ..entry.clone() };
    outcome.action = if context.inputs.is_restoring() && (summary.writes || had_edits) {
        Action::Restored
    } else if took && local.is_edited() {
        Action::Merged
    } else if took || context.inputs.is_renamed() {
        Action::Updated
    } else if summary.writes || !is_as_locked || !outcome.details.is_empty() {
        Action::Synced
    } else {
        Action::Unchanged
    };
}

fn had_risk(summary: &Summary, old: &LockedItem, risk: &Risk) -> bool {
    // Only the lock knows each file's old mode, which the item's digest leaves out.
    if let Risk::Executable(path) = risk {
        let version = old.rendered.get(&Part::Shared(path.clone()));
        return version.is_some_and(|version| version.executable);
    }
    summary.old.is_some_and(|old| old.risks.contains(risk))
}

fn warn_of_private_edits(summary: &Summary, outcome: &mut Outcome) {
    let Summary { context, local, entry, .. } = *summary;
    let mut secret = Vec::new();
    let mut dormant = Vec::new();
    let mut in_copies = Vec::new();
    for (part, edit) in &entry.private {
        if local.unshareable.contains(part) {
            secret.push(context.label(part));
        } else if edit.slots.is_empty() {
            dormant.push(context.label(part));
        } else {
            in_copies.push(context.label(part));
        }
    }
    let name = &context.inputs.id.name;
    if !in_copies.is_empty() {
        outcome.warn(CopyWarning::PrivateEdits { name: name.clone(), parts: in_copies });
    }
    if !dormant.is_empty() {
        outcome.warn(CopyWarning::DormantEdits { name: name.clone(), parts: dormant });
    }
    if !secret.is_empty() {
        outcome.warn(CopyWarning::SecretEdits(secret));
    }
    let store = &context.inputs.final_disk().edit_store;
    let has_stored_edit = entry.edits.values().any(Option::is_some);
    if context.settings.share && has_stored_edit && store.version.is_none() {
        let file = store.path.file_name().unwrap_or_default().display();
        outcome.warn(CopyWarning::NewEditStore(format!(".skillfoundry/baseline/{file}")));
    }
}

fn describe_moves(context: &Context, old: &LockedItem, entry: &LockedItem, outcome: &mut Outcome) {
    if context.inputs.is_renamed() {
        outcome.details.insert(0, Detail::RenamedFrom(context.inputs.old_name.clone()));
    }
    if !context.inputs.moved_to.is_empty()
        && let Some(name) = old.former_names.last()
    {
        outcome.details.insert(0, Detail::RenamedFrom(name.clone()));
    }
    let only_in = |one: &LockedItem, other: &LockedItem| -> Vec<String> {
        let slots = one.copies.iter().filter(|slot| !other.copies.contains(slot));
        slots.map(|slot| slot.location().to_owned()).collect()
    };
    let from = only_in(old, entry);
    let to = only_in(entry, old);
    if !from.is_empty() && !to.is_empty() {
        outcome.details.push(Detail::Moved { from, to });
    }
}

/// Names the public edits that the lock does not have yet, and what else becomes of the user's files.
fn describe_edits(summary: &Summary, old: &LockedItem, outcome: &mut Outcome) {
    let Summary { context, local, .. } = *summary;
    let mut changed = Vec::new();
    let mut deleted = Vec::new();
    let mut reverted = Vec::new();
    for part in old.parts().chain(local.public.keys()).collect::<BTreeSet<_>>() {
        let label = context.label(part);
        let now = version_of(local.public.get(part));
        if now == old.public(part) || outcome.details.contains(&Detail::Overruled(label.clone())) {
            continue;
        }
        let is_private = summary.entry.private.contains_key(part);
        match part {
            _ if now == old.rendered.get(part).copied() && !is_private => reverted.push(label),
            Part::Host(slot) => {
                let is_frame = old.copies.contains(slot);
                outcome.details.push(Detail::HostEditKept { label, is_frame });
            }
            Part::Shared(_) if now.is_some() => changed.push(label),
            // A file that has become private is in the copies still.
            Part::Shared(_) if is_private => {}
            Part::Shared(_) => deleted.push(label),
        }
    }
    if summary.writes
        && let Some(record) = context.inputs.last_written
    {
        let added = record.edits.keys().filter(|part| !record.rendered.contains_key(part));
        let gone = added.filter(|it| old.public(it).is_none() && !local.private.contains_key(it));
        let dropped: Vec<String> = gone.map(|part| context.label(part)).collect();
        if !dropped.is_empty() {
            outcome.details.push(Detail::DroppedWithBranch(dropped));
        }
    }
    if !changed.is_empty() {
        outcome.details.push(Detail::EditsCarried(changed));
    }
    if !deleted.is_empty() {
        outcome.details.push(Detail::DeletionsCarried(deleted));
    }
    if !reverted.is_empty() {
        outcome.details.push(Detail::EditsReverted(reverted));
    }
    let is_new_here = context.inputs.last_written.is_none()
        && context.inputs.disk.copies.values().all(|copy| matches!(copy.content, Content::Absent));
    if outcome.state == State::Missing && summary.writes && !is_new_here {
        outcome.details.push(Detail::MissingRestored(context.inputs.id.clone()));
    }
}
