//! What is written down about an item once its files are decided: its entries in the lock and in
//! the last-written record, and the stores that hold their texts.

use std::collections::BTreeSet;

use super::change::{Change, Role};
use super::context::Context;
use super::detail::Detail;
use super::gather::LocalItem;
use super::inputs::{ItemAction, OnDisk};
use super::item_plan::ItemPlan;
use super::merge_upstream::TargetItem;
use super::outcome::Action;
use super::pool::version_of;
use super::rendering::Upstream;
use crate::base::content::{Blob, Tree};
use crate::model::item::Item;
use crate::model::part::{self, Part};
use crate::model::reference::Adaptation;
use crate::render;
use crate::state::baseline::{self, Baseline};
use crate::state::edit_store::{self, StoredEdit};
use crate::state::lock::{LockedItem, PrivateEdit};

/// The entry for the last-written record. Without its private edits, it is the lock's.
pub(super) fn entry(context: &Context, upstream: &Upstream, target: &TargetItem) -> LockedItem {
    let mut entry = identity(context, upstream);
    entry.former_names = context.entry.map(|old| old.former_names.clone()).unwrap_or_default();
    if context.inputs.is_renamed() {
        entry.former_names.retain(|name| *name != context.inputs.id.name);
        entry.former_names.push(context.inputs.old_name.clone());
    }
    entry.copies.clone_from(&target.copies);
    entry.preexisting.clone_from(&target.preexisting);
    entry.rendered = part::versions(&target.rendered);
    let edited = part::differences(&target.rendered, &target.public);
    entry.edits = edited.map(|part| (part.clone(), version_of(target.public.get(part)))).collect();
    let private_edit = |part: &Part| PrivateEdit {
        version: version_of(target.private.get(part)),
        slots: target.private_holders.get(part).cloned().unwrap_or_default(),
    };
    let private = part::differences(&target.public, &target.private);
    entry.private = private.map(|part| (part.clone(), private_edit(part))).collect();
    entry
}

/// An entry with the fields that say where the item came from.
fn identity(context: &Context, upstream: &Upstream) -> LockedItem {
    let ItemAction::Take(item, revision) = context.inputs.action else {
        let old =
            context.entry.expect("an item that is not taken is in the lock, or is being removed");
        let renderer = if upstream.is_fresh { render::VERSION } else { old.renderer };
        return LockedItem { renderer, ..old.clone() };
    };
    let source = context.inputs.source.clone();
    let mut entry = LockedItem::new(source, item.id.name.clone(), item.digest(), render::VERSION);
    entry.path.clone_from(&item.path);
    entry.requires.clone_from(&item.requires);
    // The revision moves only when the item does, so an entry changes no more often than that.
    let unchanged = context.entry.filter(|old| old.source == entry.source && old.is_of(item));
    entry.revision = unchanged.map_or(revision, |old| &old.revision).clone();
    entry
}

/// Whether a baseline file has all that `entry` needs of it.
fn is_sound(stored: &Baseline, entry: &LockedItem, item: &Item) -> bool {
    let has_text = |(path, blob): (_, &Blob)| {
        stored.files.get(path).is_some_and(|stored| {
            // Line endings count in a script, so a fix to them must reach the baseline.
            blob.text().is_none()
                || if blob.is_script() { stored.bytes() == blob.bytes() } else { stored.is_known() }
        })
    };
    stored.item(item.id.kind, entry).is_some() && item.files.iter().all(has_text)
}

/// The baseline holds upstream's files, and each rendered text that is not one of those.
pub(super) fn write_baseline(
    context: &Context,
    entry: &LockedItem,
    item: &Item,
    upstream: &Upstream,
    plan: &mut ItemPlan,
) {
    let inputs = context.inputs;
    let stored = &inputs.final_disk().baseline;
    let body = item.body().map(Blob::new);
    let is_upstreams = |path, blob: &Blob| {
        item.files.get(path).or(body.as_ref()).is_some_and(|own| own.digest() == blob.digest())
    };
    let new = &upstream.rendered;
    let shared = new.shared.iter().filter(|(path, blob)| !is_upstreams(*path, blob));
    let hosts = new.parts.iter().filter(|(slot, _)| entry.slots().any(|kept| kept == *slot));
    let rendered = shared.map(|(_, blob)| blob).chain(hosts.map(|(_, blob)| blob));
    let rendered: Vec<&Blob> = rendered.filter(|blob| blob.is_known()).collect();
    if is_sound(stored, entry, item) {
        let wanted: BTreeSet<_> = rendered.iter().map(|blob| blob.digest()).collect();
        if !upstream.is_fresh || wanted == stored.rendered.iter().map(Blob::digest).collect() {
            return;
        }
    } else if inputs.locked.is_some_and(|old| old.upstream == entry.upstream)
        && !inputs.is_renamed()
    {
        plan.outcome.action = plan.outcome.action.min(Action::Synced);
        plan.outcome.details.push(Detail::BaselineRewritten);
    }
    let file = Some(baseline::encode(&item.files, &item.adaptation, rendered));
    let change = Change::of_file(stored.path.clone(), stored.version, file, Role::Generated);
    plan.changes.extend(change);
}

/// Brings the edit store and the local texts up to date, and after a rename deletes the old stores.
pub(super) fn store_changes(
    context: &Context,
    local: &LocalItem,
    target: &TargetItem,
) -> Vec<Change> {
    let disk = context.inputs.final_disk();
    let mut changes: Vec<Change> = edit_store_change(disk, target).into_iter().collect();
    changes.extend(local_texts_change(disk, local, target));
    // An item may be taking a former name again, and then that file has been dealt with.
    let former_files = context.inputs.disk.edit_store.former_files.iter();
    for (path, version) in former_files.filter(|(path, _)| *path != disk.edit_store.path) {
        changes.push(Change::deletion(path.clone(), *version, Role::Record));
    }
    if context.inputs.is_renamed() {
        changes.extend(delete_baseline(context));
        changes.extend(delete_edit_texts(context, local));
    }
    changes
}

/// The committed text of the public edits. With it, a fresh clone has all that the lock names.
fn edit_store_change(disk: &OnDisk, target: &TargetItem) -> Option<Change> {
    let stored_edit = |part: &Part| {
        let base = target.rendered.get(part).cloned();
        let edited = target.public.get(part)?.clone();
        Some(StoredEdit { key: edit_store::key(part), base, edited })
    };
    let edited: BTreeSet<&Part> = part::differences(&target.rendered, &target.public).collect();
    let edits: Vec<StoredEdit> = edited.into_iter().filter_map(stored_edit).collect();
    let store = &disk.edit_store;
    Change::of_file(store.path.clone(), store.version, edit_store::encode(&edits), Role::Record)
}

/// Every text of each edited part. Git may replace the edit store, or write over an ignored copy.
fn local_texts_change(disk: &OnDisk, local: &LocalItem, target: &TargetItem) -> Option<Change> {
    let edited = part::differences(&target.rendered, &target.public)
        .chain(part::differences(&target.public, &target.private));
    let versions = [&target.rendered, &target.public, &target.private];
    let texts: Vec<&Blob> =
        edited.flat_map(|part| versions.iter().filter_map(|parts| parts.get(part))).collect();
    let file = (!texts.is_empty())
        .then(|| baseline::encode(&Tree::new(), &Adaptation::default(), texts).private());
    let role = local_texts_role(disk, local, target);
    Change::of_file(disk.local_texts.path.clone(), disk.local_texts.version, file, role)
}

/// The old file is precious if it has a private edit that no copy has, and the new file has not.
fn local_texts_role(disk: &OnDisk, local: &LocalItem, target: &TargetItem) -> Role {
    let kept =
        || local.public.values().chain(target.private.values()).chain(target.public.values());
    let is_kept = |text: &Blob| kept().any(|blob| blob.digest() == text.digest());
    if local.has_dormant_edit && !disk.local_texts.rendered.iter().all(is_kept) {
        Role::Precious
    } else {
        Role::Local
    }
}

/// Deletes the baseline under the item's old name.
pub(super) fn delete_baseline(context: &Context) -> Option<Change> {
    // Without an entry in the lock, any baseline that is there belongs to another branch's commit.
    context.inputs.locked?;
    let baseline = &context.inputs.disk.baseline;
    Change::of_file(baseline.path.clone(), baseline.version, None, Role::Generated)
}

/// Deletes the edit store and the local texts under the item's old name.
pub(super) fn delete_edit_texts(context: &Context, local: &LocalItem) -> Vec<Change> {
    let disk = &context.inputs.disk;
    let nothing = TargetItem::default();
    let store = context.inputs.locked.and_then(|_| edit_store_change(disk, &nothing));
    store.into_iter().chain(local_texts_change(disk, local, &nothing)).collect()
}
