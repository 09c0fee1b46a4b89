//! A slot where the item has a copy: bringing it up to date, or taking it out.

use std::collections::BTreeSet;

use super::inputs::LayoutInputs;
use super::writes::Writes;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::rel_path::RelPath;
use crate::model::copy_warning::CopyWarning;
use crate::model::part::{Part, Parts};
use crate::plan::change::{Change, Role};
use crate::plan::context::Context;
use crate::plan::copy::ParsedCopy;
use crate::plan::inputs::ItemAction;
use crate::plan::merge_upstream::TargetItem;
use crate::plan::outcome::Outcome;
use crate::state::actual::{Content, Unread};
use crate::state::git::Tracking;
use crate::state::own_ignore_rules::OwnIgnoreRules;

/// Brings one of our copies up to date.
pub(super) fn update(
    inputs: &LayoutInputs,
    copy: &ParsedCopy,
    mut parts: Parts,
    target: &mut TargetItem,
    writes: &mut Writes,
    outcome: &mut Outcome,
) -> Result<()> {
    if inputs.is_preexisting(copy.slot) {
        target.preexisting.push(copy.slot.clone());
    }
    let label = &copy.label;
    let mut not_kept_current = |what: String| {
        let error = Error::new(format!("{what}, so that copy is not kept current"));
        let error = error.hint("delete it and run `skillfoundry sync`");
        outcome.problems.push(error.with_kind(ErrorKind::Occupied));
    };
    match (&copy.actual.content, inputs.linked_copy_stays(copy.actual, target)) {
        (_, Some(true)) => {}
        // The copy that it leads to is going, so a real copy takes the link's place.
        (_, Some(false)) => writes.replace(inputs, copy, &parts, &[])?,
        (Content::Link { .. }, None) => not_kept_current(format!("`{label}` is a link")),
        (Content::Other, _) => not_kept_current(format!("something else stands at `{label}`")),
        _ => {
            if let Some(path) = exposed_file(inputs.context, copy, &parts)? {
                let message =
                    format!("its `.gitignore` would no longer keep `{label}/{path}` out of git");
                return Err(Error::new(message)
                    .hint("move that file away, or name it in the project's `.gitignore`"));
            }
            let link_at =
                |part: &Part| copy.unread_at(part).filter(|(_, why)| *why == Unread::Link);
            let links = parts.keys().filter_map(link_at).map(|(link, _)| link);
            for link in links.collect::<BTreeSet<_>>() {
                not_kept_current(format!("`{label}/{link}` is a link"));
            }
            parts.retain(|part, _| link_at(part).is_none());
            let kept = orphaned_edits(inputs, copy, target, outcome)?;
            writes.replace(inputs, copy, &parts, &kept)?;
        }
    }
    Ok(())
}

/// Takes our files out of a slot that the item leaves.
pub(super) fn vacate(
    inputs: &LayoutInputs,
    copy: &ParsedCopy,
    target: &TargetItem,
    writes: &mut Writes,
    outcome: &mut Outcome,
) -> Result<()> {
    let moves = inputs.context.inputs.moves(copy.slot);
    let nothing = Parts::new();
    if inputs.is_preexisting(copy.slot) && !moves {
        outcome.warn(CopyWarning::PreexistingLeft(copy.label.clone()));
    } else if matches!(copy.actual.content, Content::Link { .. }) {
        // A link to a copy that stays is the user's way to serve a host that we no longer do.
        if inputs.linked_copy_stays(copy.actual, target) == Some(false) {
            writes.replace(inputs, copy, &nothing, &[])?;
        }
    } else {
        let mut kept = orphaned_edits(inputs, copy, target, outcome)?;
        if !moves && exposed_file(inputs.context, copy, &nothing)?.is_some() {
            let is_rules = |it: &&Part| it.shared_path().is_some_and(OwnIgnoreRules::is_rules_file);
            kept.extend(copy.parts.keys().filter(is_rules).cloned());
        }
        if kept.is_empty() || copy.slot.is_folder() {
            writes.replace(inputs, copy, &nothing, &kept)?;
        }
    }
    Ok(())
}

/// On a rename, files such as `.env` go with their copy, if git ignores them there too.
pub(super) fn move_ignored_files(
    context: &Context,
    writes: &mut Writes,
    outcome: &mut Outcome,
) -> Result<()> {
    let git = context.git;
    for (slot, (old, files)) in &context.inputs.ignored_files {
        let destination = context.inputs.final_copy(slot);
        let mut left = Vec::new();
        for (path, blob) in files {
            let to = path.under(&destination.path);
            // Git cannot read the item's own `.gitignore` in the new folder yet, but it moves along.
            let has_own_rule = old.unread(Unread::IgnoredByItem).any(|other| other == path);
            let is_free = destination.folder().is_none_or(|it| !it.unread.contains_key(path));
            if is_free
                && (!git.sees(&to) || has_own_rule || git.tracking(&to)? == Tracking::Ignored)
            {
                let from = path.under(&old.path);
                writes.files.push(Change::deletion(from, blob.version, Role::Precious));
                writes.files.extend(Change::of_file(to, None, Some(blob.clone()), Role::Precious));
            } else {
                left.push(path.clone());
            }
        }
        if !left.is_empty() {
            let copy = old.path.display().to_string();
            outcome.warn(CopyWarning::IgnoredFilesLeft { copy, paths: left });
        }
    }
    Ok(())
}

/// A file of the user's that only the item's own `.gitignore` hides from git, and that would be
/// exposed if the copy held `parts`.
fn exposed_file<'a>(
    context: &Context,
    copy: &'a ParsedCopy,
    parts: &Parts,
) -> Result<Option<&'a RelPath>> {
    let mut rules = OwnIgnoreRules::default();
    for (part, file) in parts {
        if let Some(path) = part.shared_path().filter(|path| OwnIgnoreRules::is_rules_file(path)) {
            rules.add(path, file);
        }
    }
    for path in copy.actual.unread(Unread::IgnoredByItem).filter(|path| !rules.ignores(path)) {
        if !context.git.ignores_anywhere(path)? {
            return Ok(Some(path));
        }
    }
    Ok(None)
}

/// The edited host parts of a copy that the item no longer has. They stay on disk as the user's own.
fn orphaned_edits(
    inputs: &LayoutInputs,
    copy: &ParsedCopy,
    target: &TargetItem,
    outcome: &mut Outcome,
) -> Result<Vec<Part>> {
    let context = inputs.context;
    let mut kept = Vec::new();
    for (part, slot) in copy.parts.keys().filter_map(|part| Some((part, part.host_slot()?))) {
        let rendered = inputs.local.rendered.get(part);
        let is_edited = rendered.is_some() && rendered != inputs.local.private.get(part);
        let is_discarded = matches!(context.inputs.action, ItemAction::Discard);
        if !is_edited || is_discarded || target.private.contains_key(part) {
            continue;
        }
        let label = slot.label(context.inputs.old_name);
        let shared = slot.within_folder().map(|(_, path)| Part::Shared(path));
        if target.copies.contains(copy.slot)
            && shared.is_some_and(|shared| target.private.contains_key(&shared))
        {
            let what = format!("you edited the generated `{label}`, and the item now has its own");
            return Err(context.broken_copy(&what));
        }
        outcome.warn(CopyWarning::OrphanedEdit(label));
        kept.push(part.clone());
    }
    Ok(kept)
}
