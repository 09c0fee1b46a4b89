//! Merges upstream's change into the user's version of an item.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};

use super::context::Context;
use super::detail::Detail;
use super::gather::LocalItem;
use super::pool::version_of;
use super::rendering::Upstream;
use super::three_way::{Answer, Question, Sides};
use crate::base::content::{Blob, Tree};
use crate::base::error::Result;
use crate::base::rel_path::RelPath;
use crate::merge;
use crate::model::part::{self, Part, Parts};
use crate::model::slot::Slot;

/// The item as it is to be.
#[derive(Default)]
pub(super) struct TargetItem {
    /// The slots that hold the shared parts.
    pub copies: Vec<Slot>,
    /// Without edits.
    pub rendered: Parts,
    /// For the files that git does not ignore.
    pub public: Parts,
    /// For the files that it does.
    pub private: Parts,
    /// The slots that were filled before we came. Laying the item out fills in this and the next.
    pub preexisting: Vec<Slot>,
    /// For each part with a private edit, the slots that get it.
    pub private_holders: BTreeMap<Part, Vec<Slot>>,
}

/// `details` gains what the user should know about their own files.
pub(super) fn merge_upstream(
    context: &Context,
    local: &LocalItem,
    upstream: &Upstream,
    details: &mut Vec<Detail>,
) -> Result<TargetItem> {
    let new = &upstream.rendered;
    let derive = |shared: &Tree| {
        context.kind.derive(context.settings.renderer, &context.inputs.id.name, shared)
    };
    let old = part::shared_files(&local.rendered);
    let public = part::shared_files(&local.public);
    let merged = merge_shared(context, [&old, &public, &new.shared], details)?;

    // Files that are derived from the item follow the user's edits too.
    let mut host_parts = new.parts.clone();
    if upstream.is_fresh || !has_main_file_as_locked(context, local) {
        host_parts.retain(|slot, _| !context.derived_slots.contains(slot));
        host_parts.append(&mut derive(&merged)?);
    }
    let rendered = part::join(&new.shared, &host_parts);
    let mut target = TargetItem { copies: new.copies.clone(), rendered, ..TargetItem::default() };
    target.public =
        with_host_parts(context, merged, [&local.rendered, &local.public, &target.rendered])?;
    if local.public == local.private {
        target.private = target.public.clone();
        return Ok(target);
    }

    let sides = [&public, &part::shared_files(&local.private), &part::shared_files(&target.public)];
    let merged = merge_shared(context, sides, details)?;
    let mut theirs = target.public.clone();
    let mut ours = local.private.clone();
    let derived = derive(&merged)?;
    for slot in &context.derived_slots {
        let part = Part::Host(slot.clone());
        // A derived file that the user has not touched is derived again from the private text.
        if derived.get(slot) != target.rendered.get(&part) || !local.public.contains_key(&part) {
            part::set(&mut ours, &part, local.public.get(&part).cloned());
            part::set(&mut theirs, &part, derived.get(slot).cloned());
        }
    }
    target.private = with_host_parts(context, merged, [&local.public, &ours, &theirs])?;
    Ok(target)
}

fn has_main_file_as_locked(context: &Context, local: &LocalItem) -> bool {
    let Ok(main) = RelPath::new(context.inputs.id.kind.main_file()).map(Part::Shared) else {
        return false;
    };
    context.entry.is_some_and(|entry| entry.public(&main) == version_of(local.public.get(&main)))
}

/// The shared files, and each host part of upstream with the user's edit to it merged in.
fn with_host_parts(
    context: &Context,
    shared: Tree,
    [base, ours, theirs]: [&Parts; 3],
) -> Result<Parts> {
    let mut parts: Parts =
        shared.into_iter().map(|(path, blob)| (Part::Shared(path), blob)).collect();
    for (part, new) in theirs.iter().filter(|(part, _)| part.host_slot().is_some()) {
        let mut merged = None;
        if let (Some(base), Some(ours)) = (base.get(part), ours.get(part)) {
            let versions = [Some(base), Some(ours), Some(new)];
            let result = context.merge(part, Sides::Upstream, context.settings.resolver, versions);
            merged = result.map_err(|unresolved| context.conflict(Sides::Upstream, unresolved))?;
        }
        parts.insert(part.clone(), merged.unwrap_or_else(|| new.clone()));
    }
    Ok(parts)
}

fn merge_shared(
    context: &Context,
    [base, ours, theirs]: [&Tree; 3],
    details: &mut Vec<Detail>,
) -> Result<Tree> {
    let mut merged = if base == ours {
        theirs.clone()
    } else {
        merge_trees(context, [base, ours, theirs], details)?
    };
    let name = &context.inputs.id.name;
    context.kind.follow_edits(context.settings.renderer, name, theirs, &mut merged)?;
    Ok(merged)
}

fn merge_trees(
    context: &Context,
    [base, ours, theirs]: [&Tree; 3],
    details: &mut Vec<Detail>,
) -> Result<Tree> {
    let mut base = base.clone();
    let mut ours = ours.clone();
    for (from, to) in renames(&base, &ours, theirs) {
        for tree in [&mut base, &mut ours] {
            if let Some(file) = tree.remove(&from) {
                tree.insert(to.clone(), file);
            }
        }
        details.push(Detail::EditFollowsFile { from, to });
    }
    let mut merged = Tree::new();
    for path in base.keys().chain(ours.keys()).chain(theirs.keys()).collect::<BTreeSet<_>>() {
        let versions = [base.get(path), ours.get(path), theirs.get(path)];
        if let Some(file) = merge_file(context, path, versions, details)? {
            merged.insert(path.clone(), file);
        }
    }
    let mut folders = merged
        .keys()
        .flat_map(|path| path.as_str().match_indices('/').map(|(end, _)| &path.as_str()[..end]));
    match folders.find(|folder| merged.contains_key(*folder)) {
        Some(path) => Err(context
            .broken_copy(&format!("`{path}` is a file on one side and a folder on the other"))),
        None => Ok(merged),
    }
}

fn merge_file(
    context: &Context,
    path: &RelPath,
    versions: [Option<&Blob>; 3],
    details: &mut Vec<Detail>,
) -> Result<Option<Blob>> {
    match versions {
        [Some(base), None, theirs] => {
            if theirs.is_some_and(|theirs| theirs.digest() != base.digest()) {
                details.push(Detail::StaysDeleted(path.clone()));
            }
            Ok(None)
        }
        [Some(base), Some(ours), None] if base.digest() == ours.digest() => Ok(None),
        [Some(_), Some(ours), None] => {
            details.push(Detail::KeptAfterDeletion(path.clone()));
            Ok(Some(ours.clone()))
        }
        _ => {
            let part = Part::Shared(path.clone());
            let is_overruled = AtomicBool::new(false);
            let resolver = &|question: &Question| {
                let answer = (context.settings.resolver)(question);
                is_overruled.fetch_or(answer == Answer::Theirs, Ordering::Relaxed);
                answer
            };
            let merged = context.merge(&part, Sides::Upstream, resolver, versions);
            if is_overruled.into_inner() {
                details.push(Detail::Overruled(context.label(&part)));
            }
            merged.map_err(|unresolved| context.conflict(Sides::Upstream, unresolved))
        }
    }
}

/// Files that upstream moved, where the user has changed or deleted the old one.
fn renames(base: &Tree, ours: &Tree, theirs: &Tree) -> Vec<(RelPath, RelPath)> {
    let gone: Vec<_> = base.iter().filter(|(path, _)| !theirs.contains_key(*path)).collect();
    let is_edited = |(path, blob): (&RelPath, &Blob)| ours.get(path) != Some(blob);
    if !gone.iter().copied().any(is_edited) {
        return Vec::new();
    }
    let is_new = |path: &RelPath| !base.contains_key(path) && !ours.contains_key(path);
    let added: Vec<_> = theirs.iter().filter(|(path, _)| is_new(path)).collect();
    // A binary is compared by its digest, as if that were its one line.
    let text = |(_, blob): &(&RelPath, &Blob)| {
        blob.text().map_or_else(|| blob.digest().to_string(), str::to_owned)
    };
    let texts = [&gone, &added].map(|files| files.iter().map(text).collect::<Vec<_>>());
    let [old, new] =
        texts.each_ref().map(|texts| texts.iter().map(String::as_str).collect::<Vec<_>>());
    let pairs = merge::pair_up(&old, &new).into_iter().filter(|(from, _)| is_edited(gone[*from]));
    pairs.map(|(from, to)| (gone[from].0.clone(), added[to].0.clone())).collect()
}
