//! Plans one item, step by step.

use std::collections::{BTreeMap, BTreeSet};

use super::context::{Context, gained_markers};
use super::copy::{self, ParsedCopy};
use super::describe::{Summary, describe};
use super::detail::Detail;
use super::gather::{self, LocalItem};
use super::inputs::{ItemAction, ItemInputs, Settings};
use super::item_plan::{Entries, ItemPlan};
use super::layout::{self, LayoutInputs};
use super::merge_upstream::{TargetItem, merge_upstream};
use super::outcome::{Action, Outcome, State};
use super::rendering::{Renderings, Upstream};
use super::{records, removal};
use crate::base::content::FileId;
use crate::base::error::{Error, ErrorKind, Result};
use crate::model::copy_warning::CopyWarning;
use crate::model::part::{self, Part};
use crate::model::slot::Slot;
use crate::state::actual::Content;
use crate::state::git::{Commits, Tracking};
use crate::state::lock::LockedItem;

pub(crate) fn plan_item(
    inputs: &ItemInputs,
    renderings: Renderings,
    settings: &Settings,
) -> ItemPlan {
    let outcome = Outcome::new(inputs.id.clone(), inputs.source.clone(), inputs.locked.is_some());
    let mut plan = ItemPlan::unchanged(outcome);
    let lacks_baseline =
        inputs.locked.is_some() && renderings.locked.is_none() && !inputs.action.is_removal();
    if let Err(error) = run_steps(inputs, renderings, settings, &mut plan) {
        plan.outcome.id.name = inputs.old_name.clone();
        plan = ItemPlan { edits: plan.edits, ..ItemPlan::stopped(plan.outcome, error) };
    }
    plan.needs_source |= lacks_baseline;
    let is_as_before = |entries: &mut Entries| {
        entries.locked.as_deref() == inputs.locked
            && entries.last_written.as_deref() == inputs.last_written
            && !inputs.is_renamed()
            && inputs.moved_to.is_empty()
    };
    plan.entries.take_if(is_as_before);
    plan
}

fn run_steps(
    inputs: &ItemInputs,
    mut renderings: Renderings,
    settings: &Settings,
    plan: &mut ItemPlan,
) -> Result<()> {
    // 1. Find our copies, and take them apart.
    let ours = our_slots(inputs, settings)?;
    let left_behind = left_by_other_branch(inputs, settings, &ours)?;
    let entry = inputs.locked.or(left_behind.as_ref());
    let known: Vec<&LockedItem> = entry.into_iter().chain(entry.and(inputs.last_written)).collect();
    let mut context = Context::new(inputs, settings, renderings.pool(inputs));
    let mut copies = copy::parse_all(&context, &known, &ours);
    add_texts_on_disk(&mut context, &known, &copies);
    let context = &context;

    // 2. Gather the user's edits from them.
    let local = local_item(context, &known, &mut copies);
    if let (Ok(local), Some(_)) = (&local, entry) {
        report_state(context, &renderings, local, plan);
    }
    if inputs.action.is_removal() || settings.renderer.targets.is_empty() {
        return remove(context, entry, &copies, local.as_ref().ok(), plan);
    }
    let local = local?;

    // 3. Merge upstream's change into them.
    let upstream = renderings.upstream(inputs, settings, &context.pool, entry);
    let mut target = merge_upstream(context, entry, &local, &upstream, &mut plan.outcome.details)?;
    report_markers(&target, &mut plan.outcome);

    // 4. Compare the result with the disk.
    let layout_inputs = LayoutInputs { context, entry, copies: &copies, local: &local };
    let layout = layout::lay_out(&layout_inputs, &mut target, &mut plan.outcome)?;

    // 5. Write down what was decided, and say it.
    let record = records::entry(context, entry, &upstream, &target, &layout);
    if copies.iter().any(|copy| copy.is_remerged) {
        plan.outcome.details.push(Detail::MergedAfterGit);
    }
    let old = renderings.locked.as_ref().map(|(_, rendered)| rendered);
    let writes = !layout.writes.is_empty();
    describe(
        &Summary { context, local: &local, entry: &record, new: &upstream.rendered, old, writes },
        &mut plan.outcome,
    );
    plan.add(layout.writes);
    write_baseline(context, &renderings, &record, &upstream, plan);
    plan.changes.extend(records::store_changes(context, &local, &target));
    plan.entries = Some(Entries::new(record));
    Ok(())
}

fn write_baseline(
    context: &Context,
    renderings: &Renderings,
    entry: &LockedItem,
    upstream: &Upstream,
    plan: &mut ItemPlan,
) {
    let inputs = context.inputs;
    let item = match (inputs.action, &renderings.locked) {
        (ItemAction::Take(taken, _), _) => taken,
        (_, Some((locked, _))) => locked,
        (_, None) => return plan.outcome.warn(CopyWarning::BaselineUnusable),
    };
    let is_same_item =
        inputs.locked.is_some_and(|old| old.upstream == entry.upstream) && !inputs.is_renamed();
    if is_same_item && !records::is_sound(context, &inputs.disk.baseline, entry, item) {
        plan.outcome.action = plan.outcome.action.min(Action::Synced);
        plan.outcome.details.push(Detail::BaselineRewritten);
    }
    plan.changes.extend(records::baseline_change(context, entry, item, upstream));
}

/// The slots that the lock names, and those that this checkout wrote and git has not taken over.
fn our_slots(inputs: &ItemInputs, settings: &Settings) -> Result<BTreeSet<Slot>> {
    let mut ours: BTreeSet<Slot> =
        inputs.locked.into_iter().flat_map(LockedItem::slots).map(Slot::outermost).collect();
    for slot in inputs.last_written.into_iter().flat_map(LockedItem::slots).map(Slot::outermost) {
        let actual = &inputs.disk.copies[&slot];
        if ours.contains(&slot)
            || matches!(actual.content, Content::Absent | Content::Unreadable(_))
        {
            continue;
        }
        let file = if slot.is_folder() {
            actual.path.join(inputs.id.kind.main_file())
        } else {
            actual.path.clone()
        };
        if settings.git.tracking(&file)? != Tracking::Tracked {
            ours.insert(slot);
        }
    }
    Ok(ours)
}

/// An entry for untracked copies of an item that the lock no longer has, as after a switch of branch.
/// It has only the edits that some commit holds. Any other is found again in the copies.
fn left_by_other_branch(
    inputs: &ItemInputs,
    settings: &Settings,
    ours: &BTreeSet<Slot>,
) -> Result<Option<LockedItem>> {
    let (None, Some(record)) = (inputs.locked, inputs.last_written) else { return Ok(None) };
    if ours.is_empty() && record.private.is_empty() {
        return Ok(None);
    }
    let mut entry = record.without_edits();
    entry.map_slots(&|slot| ours.contains(&slot.outermost()).then(|| slot.clone()));
    for (part, edit) in &record.edits {
        let is_committed = |version: FileId| settings.git.was_locked(version.digest, Commits::All);
        if inputs.action.is_removal() && edit.map_or(Ok(true), is_committed)? {
            entry.edits.insert(part.clone(), *edit);
        }
    }
    Ok(Some(entry))
}

/// A copy may be the only place with a binary or an edit. Derived files are made again, since no
/// baseline holds them.
fn add_texts_on_disk(context: &mut Context, known: &[&LockedItem], copies: &[ParsedCopy]) {
    context.pool.add(copies.iter().flat_map(|copy| copy.parts.values()));
    let derived_slots = context.kind.derived_slots(context.settings.renderer);
    for entry in known.iter().filter(|entry| entry.slots().any(|slot| derived_slots.contains(slot)))
    {
        let files = entry.parts().filter_map(|part| {
            Some((part.shared_path()?.clone(), context.blob(entry.public(part))?))
        });
        let derived = context.kind.derive(
            context.settings.renderer,
            context.inputs.old_name,
            &files.collect(),
        );
        context.pool.add(derived.unwrap_or_default().values());
    }
}

fn local_item(
    context: &Context,
    known: &[&LockedItem],
    copies: &mut [ParsedCopy],
) -> Result<LocalItem> {
    let inputs = context.inputs;
    if known.is_empty() {
        return Ok(adopted_item(context));
    }
    if let Some(error) = copies.iter().find_map(ParsedCopy::unreadable) {
        return Err(error.clone());
    }
    if !inputs.is_restoring() {
        gather::merge_again(context, known, copies)?;
    }
    let mut local = gather::gather(context, known, copies)?;
    if let Some(overlay) = inputs.overlay {
        // The command made its edit on top of all that the user has, private edits included.
        for (path, blob) in overlay {
            let part = Part::Shared(path.clone());
            if part::differences(&local.public, &local.private).all(|private| *private != part) {
                part::set(&mut local.public, &part, blob.clone());
            }
            part::set(&mut local.private, &part, blob.clone());
        }
    }
    Ok(local)
}

/// An item that is new to the lock has edits only if another tool installed it.
fn adopted_item(context: &Context) -> LocalItem {
    let (Some(files), ItemAction::Take(item, _)) = (context.inputs.adopted, context.inputs.action)
    else {
        return LocalItem::default();
    };
    let no_host_parts = BTreeMap::new();
    let mut local = LocalItem::unedited(part::join(&item.files, &no_host_parts));
    local.public = part::join(&files.public, &no_host_parts);
    local.private = part::join(&files.private, &no_host_parts);
    local
}

fn report_state(
    context: &Context,
    renderings: &Renderings,
    local: &LocalItem,
    plan: &mut ItemPlan,
) {
    if local.is_edited() {
        let baseline = renderings.locked.as_ref().map(|(item, _)| item);
        plan.edits = Some(Box::new(local.edits(context.inputs.old_name, baseline)));
        plan.outcome.state = State::Edited;
    }
    if local.was_missing {
        plan.outcome.state = State::Missing;
    }
}

/// Markers that the user asked for still leave the item in conflict.
fn report_markers(target: &TargetItem, outcome: &mut Outcome) {
    let mut parts = target.public.iter().chain(&target.private);
    if parts.any(|(part, blob)| gained_markers(blob, target.rendered.get(part)).is_some()) {
        let error =
            Error::new("its copies now have conflict markers").with_kind(ErrorKind::MergeConflict);
        outcome.problems.push(error.hint("resolve them in one copy, then run `skillfoundry sync`"));
        outcome.state = State::Conflict;
    }
}

fn remove(
    context: &Context,
    entry: Option<&LockedItem>,
    copies: &[ParsedCopy],
    local: Option<&LocalItem>,
    plan: &mut ItemPlan,
) -> Result<()> {
    let Some(entry) = entry else {
        plan.changes.extend(records::delete_edit_texts(context, &LocalItem::default()));
        plan.entries = Some(Entries::default());
        return Ok(());
    };
    if let Some(error) = copies.iter().find_map(ParsedCopy::unreadable) {
        return Err(error.clone());
    }
    if let Some(writes) = removal::remove(context, entry, copies, local, &mut plan.outcome)? {
        plan.add(writes);
        plan.entries = Some(Entries::default());
    }
    Ok(())
}
