//! Collects the user's edits from all of an item's copies.
//!
//! The result is two versions of the item. The public one has the edits that git can commit. The
//! private one adds those that only git-ignored copies hold, and goes to such copies alone.

mod ancestry;
mod edits;
mod git_conflicts;
mod local;
mod secrecy;

use std::collections::BTreeSet;

use super::context::{Context, gained_markers};
use super::copy::ParsedCopy;
use super::pool::version_of;
use super::three_way::{Answer, Question, Sides, Unresolved};
use crate::base::content::Blob;
use crate::base::error::Result;
use crate::model::part::{self, Part};
use crate::state::edit_store;
use crate::state::git::Tracking;
use crate::state::lock::LockedItem;
pub(super) use edits::is_never_run;
use edits::{CopyEdit, PartInputs};
pub(super) use git_conflicts::merge_again;
pub(crate) use local::Edits;
pub(super) use local::LocalItem;
use secrecy::{is_ignored_anywhere, looks_secret};

pub(super) fn gather(
    context: &Context,
    known: &[&LockedItem],
    copies: &[ParsedCopy],
) -> Result<LocalItem> {
    let locked = known[0];
    let rendered =
        locked.rendered.iter().map(|(part, version)| (part.clone(), context.pool.get(*version)));
    let mut local = LocalItem::unedited(rendered.collect());
    local.was_missing = copies.iter().any(|copy| copy.is_damaged && copy.is_accessible());
    if context.inputs.is_restoring() {
        // The local texts are then kept in the history, in case no copy has a private edit.
        local.has_dormant_edit = known.iter().any(|item| !item.private.is_empty());
        return Ok(local);
    }
    let usable = usable_copies(context, copies)?;
    let mentioned = known.iter().flat_map(|item| item.parts());
    let parts: BTreeSet<&Part> =
        mentioned.chain(usable.iter().flat_map(|copy| copy.parts.keys())).collect();
    for part in parts {
        let holders: Vec<&ParsedCopy> =
            usable.iter().copied().filter(|copy| copy.holds(part)).collect();
        gather_part(context, known, part, &holders, &mut local)?;
    }
    Ok(local)
}

/// The copies that edits can be read from, with the one that `--from` prefers first. That makes
/// it one side of every clash in which it has a part.
fn usable_copies<'a>(
    context: &Context,
    copies: &'a [ParsedCopy<'a>],
) -> Result<Vec<&'a ParsedCopy<'a>>> {
    let is_preferred =
        |copy: &ParsedCopy| context.settings.preferred.contains(copy.slot) && !copy.is_damaged;
    let mut usable = Vec::new();
    for copy in copies.iter().filter(|copy| copy.is_accessible()) {
        match edits::fault(context, copy) {
            None => usable.push(copy),
            Some(_) if !is_preferred(copy) && copies.iter().any(is_preferred) => {}
            Some(fault) => return Err(context.broken_copy(&fault)),
        }
    }
    usable.sort_by_key(|copy| !is_preferred(copy));
    Ok(usable)
}

fn gather_part(
    context: &Context,
    known: &[&LockedItem],
    part: &Part,
    holders: &[&ParsedCopy],
    local: &mut LocalItem,
) -> Result<()> {
    let rendered = local.rendered.get(part).cloned();
    let locked = locked_text(context, known[0], part, holders)?;
    let inputs = PartInputs { context, known, part, locked: locked.as_ref() };
    let found = edits::find(&inputs, holders)?;
    local.was_missing |= found.was_missing;
    local.has_dormant_edit |= found.has_dormant_edit;
    local.stale.extend(found.stale);

    let (private_edits, public_edits): (Vec<_>, Vec<_>) =
        found.edits.iter().partition(|edit| edit.is_private);
    let mut public = apply(context, part, locked.clone(), &public_edits, holders)?;
    let mut private = apply(context, part, public.clone(), &private_edits, holders)?;
    if rendered.is_none() && private.is_some() && is_ignored_anywhere(context, part, holders)? {
        // The user added a file such as `.env` before they told git to ignore it.
        public = None;
        local.unshareable.insert(part.clone());
    } else if looks_secret(part, public.as_ref(), private.as_ref(), holders) {
        local.unshareable.insert(part.clone());
    } else if context.settings.share {
        public.clone_from(&private);
    }
    for blob in [&mut public, &mut private].into_iter().flatten() {
        // Markers that no copy has yet are those that `--on-conflict markers` is about to write.
        let is_on_disk = holders
            .iter()
            .any(|copy| copy.parts.get(part).is_some_and(|it| it.digest() == blob.digest()));
        if is_on_disk && let Some(line) = gained_markers(blob, rendered.as_ref()) {
            let label = context.label(part);
            return Err(context
                .broken_copy(&format!("`{label}` still has conflict markers at line {line}")));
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
    let rendered = context.blob(locked.rendered.get(part).copied());
    let store = &context.inputs.disk.edit_store;
    let key = edit_store::key(part);
    let stored = store.edits.iter().filter(|edit| edit.key == key);
    let mut stored: Vec<_> =
        stored.filter(|edit| store.is_conflicted || edit.edited.version == *named).collect();
    let is_current = |edit: &&edit_store::StoredEdit| {
        edit.edited.version == *named
            && version_of(edit.base.as_ref()) == version_of(rendered.as_ref())
    };
    if stored.iter().all(is_current) {
        return Ok(context.blob(Some(*named)));
    }
    // Git has merged a tracked copy too, and the user may have resolved a clash there.
    let mut is_merged_by_git = false;
    for copy in holders {
        is_merged_by_git |=
            context.settings.git.tracking(&copy.file_of(part))? == Tracking::Tracked;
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
        match context.merge(
            part,
            Sides::OtherBranch,
            resolver,
            [edit.base.as_ref(), Some(&edit.edited), theirs],
        ) {
            Ok(blob) => merged = blob,
            Err(_) if is_merged_by_git => return Ok(rendered),
            Err(unresolved) => return Err(context.branch_conflict(unresolved)),
        }
    }
    Ok(merged)
}

/// Applies edits to a text. Those that started from the same text are merged with each other first.
fn apply(
    context: &Context,
    part: &Part,
    mut text: Option<Blob>,
    edits: &[&CopyEdit],
    holders: &[&ParsedCopy],
) -> Result<Option<Blob>> {
    let preferred = holders
        .iter()
        .find(|copy| context.settings.preferred.contains(copy.slot) && !copy.is_damaged);
    let is_preferred = |label: &str| preferred.is_some_and(|copy| copy.label == label);
    let resolver = &|question: &Question| match question.sides {
        Sides::Copies(ours, _) if is_preferred(ours) => Answer::Ours,
        Sides::Copies(_, theirs) if is_preferred(theirs) => Answer::Theirs,
        _ => (context.settings.resolver)(question),
    };
    let between_copies = |ours: &str, theirs: &str, versions: [Option<&Blob>; 3]| {
        context.merge(part, Sides::Copies(ours, theirs), resolver, versions).map_err(
            |Unresolved(what)| {
                context.copy_conflict(&format!("{what}, in `{ours}` and `{theirs}`"))
            },
        )
    };
    let mut remaining = edits.to_vec();
    while let Some(&first) = remaining.first() {
        let (group, rest): (Vec<_>, Vec<_>) =
            remaining.iter().partition(|edit| edit.has_same_start(first));
        remaining = rest;
        let mut edited = first.now.clone();
        for other in &group[1..] {
            let versions = [first.base.as_ref(), edited.as_ref(), other.now.as_ref()];
            edited = between_copies(&first.label, &other.label, versions)?;
        }
        let versions = [first.origin.as_ref(), edited.as_ref(), text.as_ref()];
        let changed_too = holders.iter().find(|copy| {
            copy.label != first.label
                && version_of(copy.parts.get(part)) == version_of(text.as_ref())
        });
        text = match changed_too {
            Some(copy) => between_copies(&first.label, &copy.label, versions)?,
            // As in an update, a deletion by one side alone is no clash.
            None if edited.is_none() && first.origin.is_some() => None,
            None if text.is_none()
                && first.origin.is_some()
                && version_of(versions[0]) != version_of(versions[1]) =>
            {
                edited
            }
            None => {
                let merged = context.merge(part, Sides::OtherBranch, resolver, versions);
                merged.map_err(|unresolved| context.branch_conflict(unresolved))?
            }
        };
    }
    Ok(text)
}
