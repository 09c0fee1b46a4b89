//! Merges upstream's change into the user's version of an item.

use std::collections::{BTreeSet, HashMap};
use std::sync::Mutex;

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
use crate::state::lock::LockedItem;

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
}

/// `details` gains what the user should know about their own files.
pub(super) fn merge_upstream(
    context: &Context,
    entry: Option<&LockedItem>,
    local: &LocalItem,
    upstream: &Upstream,
    details: &mut Vec<Detail>,
) -> Result<TargetItem> {
    let new = &upstream.rendered;
    let old = part::shared_files(&local.rendered);
    let public = part::shared_files(&local.public);
    let mut merged = merge_shared(context, [&old, &public, &new.shared], details)?;
    context.kind.follow_edits(
        context.settings.renderer,
        &context.inputs.id.name,
        &new.shared,
        &mut merged,
    )?;

    // Files that are derived from the item follow the user's edits too.
    let main = RelPath::new(context.inputs.id.kind.main_file()).ok().map(Part::Shared);
    let keeps_derived = !upstream.is_fresh
        && entry.zip(main).is_some_and(|(entry, main)| {
            entry.public(&main) == version_of(local.public.get(&main))
        });
    let host_parts = |shared: &Tree, keeps_derived: bool| -> Result<_> {
        let mut parts = new.parts.clone();
        if !keeps_derived {
            let derived = context.kind.derived_slots(context.settings.renderer);
            parts.retain(|slot, _| !derived.contains(slot));
            parts.append(&mut context.kind.derive(
                context.settings.renderer,
                &context.inputs.id.name,
                shared,
            )?);
        }
        Ok(parts)
    };
    let rendered = part::join(&new.shared, &host_parts(&merged, keeps_derived)?);
    let mut target = TargetItem { copies: new.copies.clone(), rendered, ..TargetItem::default() };
    target.public =
        with_host_parts(context, merged, [&local.rendered, &local.public, &target.rendered])?;
    if part::differences(&local.public, &local.private).next().is_none() {
        target.private = target.public.clone();
        return Ok(target);
    }

    let sides = [&public, &part::shared_files(&local.private), &part::shared_files(&target.public)];
    let mut merged = merge_shared(context, sides, details)?;
    context.kind.follow_edits(
        context.settings.renderer,
        &context.inputs.id.name,
        sides[2],
        &mut merged,
    )?;
    let mut theirs = target.public.clone();
    let mut ours = local.private.clone();
    let derived = host_parts(&merged, false)?;
    for slot in context.kind.derived_slots(context.settings.renderer) {
        let part = Part::Host(slot.clone());
        // A derived file that the user has not touched is derived again from the private text.
        if version_of(derived.get(&slot)) != version_of(target.rendered.get(&part))
            || !local.public.contains_key(&part)
        {
            part::set(&mut ours, &part, local.public.get(&part).cloned());
            part::set(&mut theirs, &part, derived.get(&slot).cloned());
        }
    }
    target.private = with_host_parts(context, merged, [&local.public, &ours, &theirs])?;
    Ok(target)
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
            merged = result.map_err(|unresolved| context.upstream_conflict(unresolved))?;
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
    if base
        .iter()
        .map(|(path, blob)| (path, blob.version))
        .eq(ours.iter().map(|(path, blob)| (path, blob.version)))
    {
        return Ok(theirs.clone());
    }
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
        if let Some(file) =
            merge_file(context, path, [base.get(path), ours.get(path), theirs.get(path)], details)?
        {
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
            let answers = Mutex::new(Vec::new());
            let resolver = &|question: &Question| {
                let answer = (context.settings.resolver)(question);
                answers.lock().expect("no holder panics").push(answer.clone());
                answer
            };
            let merged = context.merge(&part, Sides::Upstream, resolver, versions);
            if answers.lock().expect("no holder panics").contains(&Answer::Theirs) {
                details.push(Detail::Overruled(context.label(&part)));
            }
            merged.map_err(|unresolved| context.upstream_conflict(unresolved))
        }
    }
}

/// Files that upstream moved, where the user has changed or deleted the old one.
fn renames(base: &Tree, ours: &Tree, theirs: &Tree) -> Vec<(RelPath, RelPath)> {
    let gone: Vec<_> = base.iter().filter(|(path, _)| !theirs.contains_key(*path)).collect();
    let is_edited =
        |(path, blob): (&RelPath, &Blob)| version_of(ours.get(path)) != Some(blob.version);
    if !gone.iter().copied().any(is_edited) {
        return Vec::new();
    }
    let added: Vec<_> = theirs
        .iter()
        .filter(|(path, _)| !base.contains_key(*path) && !ours.contains_key(*path))
        .collect();
    // A binary is compared by its digest, as if that were its one line.
    let digests: HashMap<_, _> = gone
        .iter()
        .chain(&added)
        .map(|(_, blob)| (blob.digest(), blob.digest().to_string()))
        .collect();
    let [gone_texts, added_texts] = [&gone, &added].map(|files| {
        files
            .iter()
            .map(|(_, blob)| blob.text().unwrap_or(&digests[&blob.digest()]))
            .collect::<Vec<_>>()
    });
    let pairs = merge::pair_up(&gone_texts, &added_texts)
        .into_iter()
        .filter(|(from, _)| is_edited(gone[*from]));
    pairs.map(|(from, to)| (gone[from].0.clone(), added[to].0.clone())).collect()
}
