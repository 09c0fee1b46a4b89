//! Collects the user's edits from all of an item's copies.
//!
//! The result is two versions of the item. The public one has the edits that git can commit. The
//! private one adds those that only git-ignored copies hold, and goes to such copies alone.

mod ancestry;
mod edits;
mod git_conflicts;
mod local;
mod secrecy;

use std::collections::{BTreeMap, BTreeSet};

use super::context::{Context, gained_markers};
use super::copy::ParsedCopy;
use super::inputs::ItemAction;
use super::three_way::{Answer, Question, Sides};
use crate::base::content::Blob;
use crate::base::error::Result;
use crate::model::part::{self, Part};
use crate::state::edit_store;
use crate::state::git::Tracking;
use crate::state::lock::LockedItem;
use ancestry::{Ancestry, PartInputs};
use edits::CopyEdit;
pub(super) use edits::is_never_run;
pub(crate) use local::Edits;
pub(super) use local::LocalItem;
use secrecy::{is_ignored_anywhere, looks_secret};

/// A file of `copies` in which git left conflict markers is replaced by our own merge of it.
pub(super) fn local_item(context: &Context, copies: &mut [ParsedCopy]) -> Result<LocalItem> {
    let Some(entry) = context.entry else { return Ok(adopted_item(context)) };
    let mut local = LocalItem::unedited(context.pool.rendered(entry));
    if context.inputs.is_restoring() {
        // The local texts are then kept in the history, in case no copy has a private edit.
        local.has_dormant_edit = context.known.iter().any(|item| !item.private.is_empty());
    } else {
        git_conflicts::merge_again(context, entry, copies)?;
        let usable = usable_copies(context, copies)?;
        let mentioned = context.known.iter().flat_map(|item| item.parts());
        let on_disk = usable.iter().flat_map(|copy| copy.parts.keys());
        for part in mentioned.chain(on_disk).collect::<BTreeSet<_>>() {
            let holders: Vec<_> = usable.iter().copied().filter(|copy| copy.holds(part)).collect();
            let locked = locked_text(context, entry, part, &holders)?;
            let inputs =
                PartInputs { context, entry, part, holders: &holders, locked: locked.as_ref() };
            gather_part(&inputs, &mut local)?;
        }
    }
    local.was_missing |= copies.iter().any(|copy| copy.is_damaged && copy.is_accessible());
    // The command made its edit on top of all that the user has, private edits included.
    for (path, blob) in context.inputs.overlay.into_iter().flatten() {
        let part = Part::Shared(path.clone());
        if local.public.get(&part) == local.private.get(&part) {
            part::set(&mut local.public, &part, blob.clone());
        }
        part::set(&mut local.private, &part, blob.clone());
    }
    Ok(local)
}

/// An item that is new to the lock has edits only if another tool installed it.
fn adopted_item(context: &Context) -> LocalItem {
    let (Some(files), ItemAction::Take(item, _)) = (context.inputs.adopted, context.inputs.action)
    else {
        return LocalItem::default();
    };
    let [rendered, public, private] = [&item.files, &files.public, &files.private]
        .map(|files| part::join(files, &BTreeMap::new()));
    LocalItem { rendered, public, private, ..LocalItem::default() }
}

/// Whether `--from` names the copy's host, and the copy is whole.
fn is_preferred(context: &Context, copy: &ParsedCopy) -> bool {
    context.settings.preferred.contains(copy.slot) && !copy.is_damaged
}

/// The copies that edits can be read from, with the one that `--from` prefers first. That makes
/// it one side of every clash in which it has a part.
fn usable_copies<'a>(
    context: &Context,
    copies: &'a [ParsedCopy<'a>],
) -> Result<Vec<&'a ParsedCopy<'a>>> {
    let has_preferred = copies.iter().any(|copy| is_preferred(context, copy));
    let mut usable = Vec::new();
    for copy in copies.iter().filter(|copy| copy.is_accessible()) {
        match edits::fault(context, copy) {
            None => usable.push(copy),
            Some(_) if has_preferred && !is_preferred(context, copy) => {}
            Some(fault) => return Err(context.broken_copy(&fault)),
        }
    }
    usable.sort_by_key(|copy| !is_preferred(context, copy));
    Ok(usable)
}

fn gather_part(inputs: &PartInputs, local: &mut LocalItem) -> Result<()> {
    let PartInputs { context, part, holders, locked, .. } = *inputs;
    let rendered = context.rendered(part);
    let edits = edits::find(inputs, local)?;
    let (private_edits, public_edits) = edits.iter().partition(|edit| edit.is_private);
    let mut public = apply(inputs, locked.cloned(), public_edits)?;
    let mut private = apply(inputs, public.clone(), private_edits)?;
    if rendered.is_none() && private.is_some() && is_ignored_anywhere(inputs)? {
        // The user added a file such as `.env` before they told git to ignore it.
        public = None;
        local.unshareable.insert(part.clone());
    } else if looks_secret(inputs, public.as_ref(), private.as_ref()) {
        local.unshareable.insert(part.clone());
    } else if context.settings.share {
        public.clone_from(&private);
    }
    for blob in [&mut public, &mut private].into_iter().flatten() {
        // Markers that no copy has yet are those that `--on-conflict markers` is about to write.
        let mut on_disk = holders.iter().filter_map(|copy| copy.parts.get(part));
        let is_on_disk = on_disk.any(|it| it.digest() == blob.digest());
        if is_on_disk && let Some(line) = gained_markers(blob, rendered.as_ref()) {
            let what =
                format!("`{}` still has conflict markers at line {line}", context.label(part));
            return Err(context.broken_copy(&what));
        }
        if let Some(rendered) = &rendered
            && context.is_equivalent(part, rendered, blob)
        {
            *blob = rendered.clone().executable(blob.version.executable);
        }
    }
    part::set(&mut local.public, part, public);
    part::set(&mut local.private, part, private);
    Ok(())
}

/// The part as the committed files have it: upstream's text with the edit that the lock names.
///
/// After a git merge, that edit may have been made on older upstream text, or each branch may have
/// one of its own. They are then merged here.
fn locked_text(
    context: &Context,
    locked: &LockedItem,
    part: &Part,
    holders: &[&ParsedCopy],
) -> Result<Option<Blob>> {
    let Some(Some(named)) = locked.edits.get(part) else {
        return Ok(context.blob(locked.public(part)));
    };
    let rendered = context.rendered(part);
    let store = &context.inputs.disk.edit_store;
    let key = edit_store::key(part);
    let stored = store.edits.iter().filter(|edit| edit.key == key);
    let mut stored: Vec<_> =
        stored.filter(|edit| store.is_conflicted || edit.edited.version == *named).collect();
    if stored.iter().all(|edit| edit.edited.version == *named && edit.base == rendered) {
        return Ok(context.blob(Some(*named)));
    }
    // Git has merged a tracked copy too, and the user may have resolved a clash there.
    let mut is_merged_by_git = false;
    for copy in holders {
        is_merged_by_git |= context.git.tracking(&copy.file_of(part))? == Tracking::Tracked;
    }
    let resolver =
        if is_merged_by_git { &|_: &Question| Answer::Hold } else { context.settings.resolver };
    // The last edit to be merged is "ours". That is the one which this checkout wrote, or else the
    // first in the file.
    let written = context.inputs.last_written.and_then(|record| record.public(part));
    stored.reverse();
    stored.sort_by_key(|edit| Some(edit.edited.version) == written);
    let mut merged = rendered.clone();
    for edit in stored {
        // If upstream has deleted the file since, the edited one is kept, as in an update.
        let theirs = merged.as_ref().or(edit.base.as_ref());
        let versions = [edit.base.as_ref(), Some(&edit.edited), theirs];
        match context.merge(part, Sides::OtherBranch, resolver, versions) {
            Ok(blob) => merged = blob,
            Err(_) if is_merged_by_git => return Ok(rendered),
            Err(unresolved) => return Err(context.conflict(Sides::OtherBranch, unresolved)),
        }
    }
    Ok(merged)
}

/// Applies edits to a text. Those that started from the same text are merged with each other first.
fn apply(
    inputs: &PartInputs,
    mut text: Option<Blob>,
    mut edits: Vec<&CopyEdit>,
) -> Result<Option<Blob>> {
    let PartInputs { context, part, holders, .. } = *inputs;
    let preferred = holders.iter().find(|copy| is_preferred(context, copy));
    let is_preferred = |label: &str| preferred.is_some_and(|copy| copy.label == label);
    let resolver = &|question: &Question| match question.sides {
        Sides::Copies(ours, _) if is_preferred(ours) => Answer::Ours,
        Sides::Copies(_, theirs) if is_preferred(theirs) => Answer::Theirs,
        _ => (context.settings.resolver)(question),
    };
    let merge = |sides: Sides, versions: [Option<&Blob>; 3]| {
        context.merge(part, sides, resolver, versions).map_err(|it| context.conflict(sides, it))
    };
    while let Some(&first) = edits.first() {
        let Ancestry { base, origin } = &first.start;
        let mut edited = first.now.clone();
        for other in edits[1..].iter().filter(|edit| edit.start == first.start) {
            let versions = [base.as_ref(), edited.as_ref(), other.now.as_ref()];
            edited = merge(Sides::Copies(&first.label, &other.label), versions)?;
        }
        edits.retain(|edit| edit.start != first.start);
        let versions = [origin.as_ref(), edited.as_ref(), text.as_ref()];
        let mut others = holders.iter().filter(|copy| copy.label != first.label);
        text = match others.find(|copy| copy.parts.get(part) == text.as_ref()) {
            Some(copy) => merge(Sides::Copies(&first.label, &copy.label), versions)?,
            // As in an update, a deletion by one side alone is no clash.
            None if origin.is_some() && edited.is_none() => None,
            None if origin.is_some() && text.is_none() && *origin != edited => edited,
            None => merge(Sides::OtherBranch, versions)?,
        };
    }
    Ok(text)
}
