//! A slot where the item has no copy yet. What is there already is never overwritten.

use std::collections::BTreeMap;

use super::inputs::LayoutInputs;
use super::writes::Writes;
use crate::base::content::Blob;
use crate::base::error::{Error, ErrorKind, Result};
use crate::manifest::source::{BUILT_IN, PROJECT};
use crate::model::copy_warning::CopyWarning;
use crate::model::item::ItemId;
use crate::model::part::{self, Part, Parts};
use crate::model::slot::{Form, Slot};
use crate::plan::context::Context;
use crate::plan::copy::ParsedCopy;
use crate::plan::merge_upstream::TargetItem;
use crate::plan::outcome::Outcome;
use crate::state::actual::{Content, Unread};
use crate::state::git::Tracking;

/// Plans a copy in a slot that had none. Fails if something that is not ours is already there.
pub(super) fn fill(
    inputs: &LayoutInputs,
    slot: &Slot,
    parts: &Parts,
    target: &mut TargetItem,
    writes: &mut Writes,
) -> Result<()> {
    let context = inputs.context;
    let actual = context.inputs.final_copy(slot);
    if let Content::Unreadable(error) = &actual.content {
        return Err(error.clone());
    }
    if inputs.linked_copy_stays(actual, target) == Some(true) {
        return Ok(());
    }
    let there = ParsedCopy::new(context, &[], slot, actual, target.copies.contains(slot));
    let is_plain = there.is_accessible()
        && there.parse_error.is_none()
        && actual.unread(Unread::Link).next().is_none();
    if is_plain && (there.parts.is_empty() || is_identical(context, &there, parts)) {
        // A section has our markers, and a file that is no copy is generated, so those are ours.
        let is_users = match slot.form() {
            Form::Folder | Form::Entry { .. } => true,
            Form::File { .. } => there.holds_shared,
            Form::Section { .. } => false,
        };
        if is_users && !there.parts.is_empty() {
            target.preexisting.push(slot.clone());
        }
        return writes.replace(inputs, &there, parts, &[]);
    }
    let is_body_there = |body: &Blob| there.has_equivalent(context, &Part::body(), body);
    if there.is_framed()
        && inputs.has_other_copies()
        && parts.get(&Part::body()).is_some_and(is_body_there)
    {
        // This copy was kept for its edited frame when its host was dropped.
        let frame = Part::Host(slot.clone());
        part::set(&mut target.private, &frame, there.parts.get(&frame).cloned());
        if context.git.tracking(&actual.path)? == Tracking::Ignored {
            target.private_holders.insert(frame, vec![slot.clone()]);
        } else {
            part::set(&mut target.public, &frame, there.parts.get(&frame).cloned());
        }
        return Ok(());
    }
    Err(occupied(context, slot, there.holds_shared))
}

/// Whether what is there is the item already. A folder may lack the files that we generate.
fn is_identical(context: &Context, there: &ParsedCopy, parts: &Parts) -> bool {
    if !there.slot.is_folder() {
        return parts.iter().all(|(part, blob)| there.has_equivalent(context, part, blob));
    }
    // By path, since a generated file was read as a shared one.
    let wanted: BTreeMap<_, _> =
        parts.iter().map(|(part, blob)| (there.file_of(part), blob)).collect();
    let is_wanted = |(part, blob)| {
        wanted.get(&there.file_of(part)).is_some_and(|it| context.is_equivalent(part, it, blob))
    };
    let mut shared = parts.keys().filter(|part| part.shared_path().is_some());
    shared.all(|part| there.parts.contains_key(part)) && there.parts.iter().all(is_wanted)
}

/// Reports a slot that could not be filled. It fails the whole item if that has no copy yet.
pub(super) fn skip_slot(
    inputs: &LayoutInputs,
    slot: &Slot,
    error: Error,
    outcome: &mut Outcome,
) -> Result<()> {
    let context = inputs.context;
    let is_generated =
        context.derived_slots.contains(slot) || context.inputs.source.as_str() == BUILT_IN;
    if error.kind == ErrorKind::Occupied && is_generated {
        outcome.warn(CopyWarning::NotGenerated(slot.label(&context.inputs.id.name)));
    } else if error.kind == ErrorKind::Occupied && inputs.has_other_copies() {
        outcome.problems.push(error.hint("move it away and run `skillfoundry sync`"));
    } else if slot.is_in_shared_file() && error.kind != ErrorKind::ContentLost {
        outcome.problems.push(error);
    } else {
        return Err(error);
    }
    Ok(())
}

fn occupied(context: &Context, slot: &Slot, is_copy: bool) -> Error {
    let ItemId { kind, name } = context.inputs.id;
    let hint = match context.inputs.source.as_str() {
        PROJECT if is_copy => {
            "it differs from the new item of that name: move it away, or make all copies equal and \
             `skillfoundry adopt` one"
                .to_owned()
        }
        source => format!(
            "install this one under another name with `skillfoundry add {source} --{kind} {name} --as NAME`, \
             or keep yours: `skillfoundry adopt` takes it over, and `skillfoundry remove {source}/{name}` stops asking"
        ),
    };
    let message =
        format!("`{}` is already there and is not ours, so it was left alone", slot.label(name));
    Error::new(message).with_kind(ErrorKind::Occupied).hint(hint)
}
