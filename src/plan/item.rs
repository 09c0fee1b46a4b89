//! Plans one item, step by step.

use std::collections::BTreeSet;

use super::context::{Context, gained_markers};
use super::copy::{self, ParsedCopy};
use super::describe::{Summary, describe};
use super::detail::Detail;
use super::gather::{self, LocalItem};
use super::inputs::{ItemAction, ItemInputs, Settings};
use super::item_plan::{Entries, ItemPlan};
use super::layout::{self, LayoutInputs};
use super::merge_upstream::{TargetItem, merge_upstream};
use super::outcome::{Outcome, State};
use super::rendering::Renderings;
use super::{records, removal};
use crate::base::content::FileId;
use crate::base::error::{Error, ErrorKind, Result};
use crate::model::copy_warning::CopyWarning;
use crate::model::part::Part;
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
    let mut context = Context::new(inputs, settings, entry, renderings.pool(inputs));
    let mut copies = copy::parse_all(&context, &ours);
    for copy in &copies {
        if let Content::Unreadable(error) = &copy.actual.content {
            return Err(error.clone());
        }
    }
    add_texts_on_disk(&mut context, &copies);
    let context = &context;

    // 2. Gather the user's edits from them.
    let local = gather::local_item(context, &mut copies);
    if let (Ok(local), Some(_)) = (&local, entry) {
        report_state(context, &renderings, local, plan);
    }
    if inputs.action.is_removal() || settings.renderer.targets.is_empty() {
        return removal::remove(context, &copies, local.as_ref().ok(), plan);
    }
    let local = local?;

    // 3. Merge upstream's change into them.
    let upstream = renderings.upstream(context);
    let mut target = merge_upstream(context, &local, &upstream, &mut plan.outcome.details)?;
    report_markers(&target, &mut plan.outcome);

    // 4. Compare the result with the disk.
    let layout_inputs = LayoutInputs { context, copies: &copies, local: &local };
    let changes = layout::lay_out(&layout_inputs, &mut target, &mut plan.outcome)?;

    // 5. Write down what was decided, and say it.
    let record = records::entry(context, &upstream, &target);
    if copies.iter().any(|copy| copy.is_remerged) {
        plan.outcome.details.push(Detail::MergedAfterGit);
    }
    let old = renderings.locked.as_ref().map(|(_, rendered)| rendered);
    let writes = !changes.is_empty();
    let summary =
        Summary { context, local: &local, entry: &record, new: &upstream.rendered, old, writes };
    describe(&summary, &mut plan.outcome);
    plan.add(changes);
    match (inputs.action, &renderings.locked) {
        (ItemAction::Take(item, _), _) | (_, Some((item, _))) => {
            records::write_baseline(context, &record, item, &upstream, plan);
        }
        (_, None) => plan.outcome.warn(CopyWarning::BaselineUnusable),
    }
    plan.changes.extend(records::store_changes(context, &local, &target));
    plan.entries = Some(Entries::new(record));
    Ok(())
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
        let main = inputs.id.kind.main_file();
        let file = if slot.is_folder() { actual.path.join(main) } else { actual.path.clone() };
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
fn add_texts_on_disk(context: &mut Context, copies: &[ParsedCopy]) {
    context.pool.add(copies.iter().flat_map(|copy| copy.parts.values()));
    for entry in &context.known {
        if !entry.slots().any(|slot| context.derived_slots.contains(slot)) {
            continue;
        }
        let file =
            |part: &Part| Some((part.shared_path()?.clone(), context.blob(entry.public(part))?));
        let files = entry.parts().filter_map(file).collect();
        let derived =
            context.kind.derive(context.settings.renderer, context.inputs.old_name, &files);
        context.pool.add(derived.unwrap_or_default().values());
    }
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
