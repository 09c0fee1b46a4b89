//! A slot where the item has a copy: bringing it up to date, or taking it out.

use super::inputs::{LayoutInputs, is_preexisting, linked_copy, stays};
use super::result::Layout;
use crate::base::content::Tree;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::rel_path::RelPath;
use crate::model::copy_warning::CopyWarning;
use crate::model::part::{Part, Parts};
use crate::model::slot::Slot;
use crate::plan::change::{Change, NodeId, Role};
use crate::plan::context::Context;
use crate::plan::copy::ParsedCopy;
use crate::plan::inputs::ItemAction;
use crate::plan::merge_upstream::TargetItem;
use crate::plan::outcome::Outcome;
use crate::plan::pool::version_of;
use crate::state::actual::{ActualCopy, Content, Unread};
use crate::state::git::Tracking;
use crate::state::own_ignore_rules::OwnIgnoreRules;
use std::collections::BTreeSet;

/// Brings one of our copies up to date.
pub(super) fn update(
    inputs: &LayoutInputs,
    copy: &ParsedCopy,
    parts: &Parts,
    target: &TargetItem,
    layout: &mut Layout,
    outcome: &mut Outcome,
) -> Result<()> {
    if is_preexisting(inputs, copy.slot) {
        layout.preexisting.push(copy.slot.clone());
    }
    let mut not_kept_current = |what: String| {
        let error = Error::new(format!("{what}, so that copy is not kept current"));
        outcome.problems.push(
            error.with_kind(ErrorKind::Occupied).hint("delete it and run `skillfoundry sync`"),
        );
    };
    match (&copy.actual.content, linked_copy(inputs, copy.actual)) {
        (Content::Link { .. }, Some(other)) if stays(inputs, other, target) => {}
        // The copy that it leads to is going, so a real copy takes the link's place.
        (Content::Link { .. }, Some(_)) => layout.writes.replace(inputs, copy, Some(parts), &[])?,
        (Content::Link { .. }, None) => not_kept_current(format!("`{}` is a link", copy.label)),
        (Content::Other, _) => {
            not_kept_current(format!("something else stands at `{}`", copy.label));
        }
        _ => {
            if let Some(path) = exposed_file(inputs.context, copy, parts)? {
                let message = format!(
                    "its `.gitignore` would no longer keep `{}/{path}` out of git",
                    copy.label
                );
                return Err(Error::new(message)
                    .hint("move that file away, or name it in the project's `.gitignore`"));
            }
            let mut parts = parts.clone();
            let mut links = BTreeSet::new();
            parts.retain(|part, _| match copy.unread_at(part) {
                Some((link, Unread::Link)) => {
                    links.insert(link);
                    false
                }
                _ => true,
            });
            for link in links {
                not_kept_current(format!("`{}/{link}` is a link", copy.label));
            }
            let kept = orphaned_edits(inputs, copy, target, outcome)?;
            layout.writes.replace(inputs, copy, Some(&parts), &kept)?;
        }
    }
    Ok(())
}

/// Takes our files out of a slot that the item leaves.
pub(super) fn vacate(
    inputs: &LayoutInputs,
    copy: &ParsedCopy,
    target: &TargetItem,
    layout: &mut Layout,
    outcome: &mut Outcome,
) -> Result<()> {
    let context = inputs.context;
    if is_preexisting(inputs, copy.slot) && !context.inputs.moves(copy.slot) {
        outcome.warn(CopyWarning::PreexistingLeft(copy.label.clone()));
    } else if let Content::Link { target: link, .. } = &copy.actual.content {
        // A link to a copy that stays is the user's way to serve a host that we no longer do.
        if linked_copy(inputs, copy.actual).is_some_and(|other| !stays(inputs, other, target)) {
            let before = Some(NodeId::Link { link: link.clone() });
            layout.writes.files.push(Change::new(
                copy.actual.path.clone(),
                before,
                None,
                Role::Generated,
            ));
        }
    } else {
        let mut kept = orphaned_edits(inputs, copy, target, outcome)?;
        if !context.inputs.moves(copy.slot) && exposed_file(context, copy, &Parts::new())?.is_some()
        {
            let rules = copy
                .parts
                .keys()
                .filter(|part| part.shared_path().is_some_and(OwnIgnoreRules::is_rules_file));
            kept.extend(rules.cloned());
        }
        if kept.is_empty() || copy.slot.is_folder() {
            layout.writes.replace(inputs, copy, None, &kept)?;
        }
    }
    Ok(())
}

/// On a rename, files such as `.env` go with their copy, if git ignores them there too.
pub(super) fn move_ignored_files(
    context: &Context,
    slot: &Slot,
    old: &ActualCopy,
    files: &Tree,
    layout: &mut Layout,
    outcome: &mut Outcome,
) -> Result<()> {
    let destination = context.inputs.final_copy(slot);
    let mut left = Vec::new();
    for (path, blob) in files {
        let to = path.under(&destination.path);
        let git = context.settings.git;
        // Git cannot read the item's own `.gitignore` in the new folder yet, but it moves along.
        let is_ignored_by_own_rules = old
            .folder()
            .is_some_and(|folder| folder.unread.get(path) == Some(&Unread::IgnoredByItem));
        let is_free = destination.folder().is_none_or(|folder| !folder.unread.contains_key(path));
        if is_free
            && (!git.sees(&to)
                || is_ignored_by_own_rules
                || git.tracking(&to)? == Tracking::Ignored)
        {
            let changes = &mut layout.writes.files;
            changes.extend(Change::of_file(
                path.under(&old.path),
                Some(blob.version),
                None,
                Role::Precious,
            ));
            changes.extend(Change::of_file(to, None, Some(blob.clone()), Role::Precious));
        } else {
            left.push(path.clone());
        }
    }
    if !left.is_empty() {
        outcome.warn(CopyWarning::IgnoredFilesLeft {
            copy: old.path.display().to_string(),
            paths: left,
        });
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
    let git = context.settings.git;
    let mut rules = OwnIgnoreRules::default();
    for (part, file) in parts {
        if let Some(path) = part.shared_path().filter(|path| OwnIgnoreRules::is_rules_file(path)) {
            rules.add(path, file);
        }
    }
    for path in copy.actual.unread(Unread::IgnoredByItem).filter(|path| !rules.ignores(path)) {
        if !git.ignores_anywhere(path)? {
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
        let is_edited = rendered.is_some()
            && version_of(rendered) != version_of(inputs.local.private.get(part));
        if !is_edited
            || target.private.contains_key(part)
            || matches!(context.inputs.action, ItemAction::Discard)
        {
            continue;
        }
        let label = slot.label(context.inputs.old_name);
        let shared = slot.within_folder().map(|(_, path)| Part::Shared(path));
        if target.copies.contains(copy.slot)
            && shared.is_some_and(|shared| target.private.contains_key(&shared))
        {
            return Err(context.broken_copy(&format!(
                "you edited the generated `{label}`, and the item now has its own"
            )));
        }
        outcome.warn(CopyWarning::OrphanedEdit(label));
        kept.push(part.clone());
    }
    Ok(kept)
}
