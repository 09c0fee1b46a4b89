//! Resolves a lock that git left with conflict markers.

use std::sync::Arc;

use super::text;
use super::types::{Lock, LockedItem};
use crate::base::error::{Error, Result};
use crate::base::text::conflict_sides;
use crate::manifest::LOCK_FILE;
use crate::manifest::source::BUILT_IN;
use crate::model::item::ItemId;

/// Takes every item of either side. The manifest then decides which of them stay, and the files
/// on disk which edits there are, so only two upstream versions of one item cannot be resolved.
pub(super) fn resolve(source: &str) -> Result<Lock> {
    let way_out = format!(
        "take either side of the lock alone with `git checkout --ours -- {LOCK_FILE}`, then run \
         `skillfoundry update`, which keeps the edits in the copies"
    );
    let unreadable = |error: Error| {
        let context = "the lock holds git's conflict markers, and one side is unreadable";
        error.context(context).hint(&way_out)
    };
    let [ours, theirs] = conflict_sides(source).map(|side| text::parse(&side).map_err(unreadable));
    let mut lock = ours?;
    let mut theirs = theirs?;
    follow_renames(&mut lock, &mut theirs);
    follow_renames(&mut theirs, &mut lock);
    for (id, their_item) in theirs.entries {
        let Some(our_item) = lock.entries.get_mut(&id) else {
            lock.entries.insert(id, their_item);
            continue;
        };
        if has_same_upstream(our_item, &their_item) {
            join(Arc::make_mut(our_item), Arc::unwrap_or_clone(their_item));
        } else if our_item.source.as_str() != BUILT_IN {
            // A built-in item needs no choice: it is generated again from the merged manifest.
            let message = format!(
                "`{LOCK_FILE}` holds git's conflict markers, and the two sides have different \
                 versions of {id}"
            );
            return Err(Error::new(message).hint(way_out));
        }
    }
    for (name, source) in theirs.sources {
        lock.sources.entry(name).or_insert(source);
    }
    for (path, file) in theirs.shared_files {
        lock.shared_files.entry(path).or_insert(file);
    }
    Ok(lock)
}

/// Moves the edits of each item that `renaming` has renamed to its new entry there, and drops the
/// old entry from `other`.
fn follow_renames(renaming: &mut Lock, other: &mut Lock) {
    let old_ids: Vec<ItemId> =
        other.entries.keys().filter(|id| !renaming.entries.contains_key(id)).cloned().collect();
    for old_id in old_ids {
        let successor = renaming.entries.iter_mut().find(|(id, item)| {
            id.kind == old_id.kind
                && item.source == other.entries[&old_id].source
                && item.former_names.contains(&old_id.name)
                && !other.entries.contains_key(id)
        });
        if let Some((_, new)) = successor
            && let Some(old) = other.entries.remove(&old_id)
        {
            for (part, version) in &old.edits {
                Arc::make_mut(new).edits.entry(part.clone()).or_insert(*version);
            }
        }
    }
}

fn has_same_upstream(ours: &LockedItem, theirs: &LockedItem) -> bool {
    let [our_files, their_files] = [ours, theirs]
        .map(|item| item.rendered.iter().filter(|(part, _)| part.shared_path().is_some()));
    ours.source == theirs.source && ours.upstream == theirs.upstream && our_files.eq(their_files)
}

/// Where both sides edited one part, ours stays here. The edit store has both, and the planner
/// merges them.
fn join(ours: &mut LockedItem, theirs: LockedItem) {
    ours.copies.extend(theirs.copies);
    ours.copies.sort();
    ours.copies.dedup();
    for (part, version) in theirs.rendered {
        ours.rendered.entry(part).or_insert(version);
    }
    for (part, version) in theirs.edits {
        ours.edits.entry(part).or_insert(version);
    }
}
