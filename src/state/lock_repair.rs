//! Settles a lock that git left with conflict markers.

use std::collections::btree_map::Entry as Slot;
use std::sync::Arc;

use super::lock::{Entry, Lock};
use crate::base::error::{Error, Result};
use crate::manifest::LOCK_FILE;

/// Takes every item of either side. The manifest then decides which of them stay, and the files
/// on disk which edits there are, so only two upstream versions of one item cannot be settled.
pub(crate) fn settle(source: &str) -> Result<Lock> {
    let way_out = format!(
        "take one side with `git checkout --ours -- {LOCK_FILE}` (or `--theirs`), do the same for the item's files and baseline, then run `skillfoundry update`"
    );
    let unreadable = |error: Error| {
        error
            .context("the lock holds git's conflict markers, and one side is unreadable")
            .hint(&way_out)
    };
    let [ours, theirs] = sides(source).map(|side| Lock::parse_clean(&side).map_err(unreadable));
    let (mut lock, theirs) = (ours?, theirs?);
    for (id, entry) in theirs.entries {
        match lock.entries.entry(id) {
            Slot::Vacant(slot) => drop(slot.insert(entry)),
            Slot::Occupied(mut slot) if is_same_upstream(slot.get(), &entry) => {
                join(Arc::make_mut(slot.get_mut()), Arc::unwrap_or_clone(entry));
            }
            Slot::Occupied(slot) => {
                let message = format!(
                    "`{LOCK_FILE}` holds git's conflict markers, and the two sides have different versions of {}",
                    slot.key()
                );
                return Err(Error::new(message).hint(way_out));
            }
        }
    }
    for (name, terms) in theirs.sources {
        lock.sources.entry(name).or_insert(terms);
    }
    for (name, fragment) in theirs.fragments {
        lock.fragments.entry(name).or_insert(fragment);
    }
    Ok(lock)
}

fn is_same_upstream(ours: &Entry, theirs: &Entry) -> bool {
    (&ours.source, ours.upstream, &ours.shared.rendered)
        == (&theirs.source, theirs.upstream, &theirs.shared.rendered)
}

fn join(ours: &mut Entry, theirs: Entry) {
    ours.places.extend(theirs.places);
    ours.places.sort();
    ours.places.dedup();
    for (place, version) in theirs.hosts.rendered {
        ours.hosts.rendered.entry(place).or_insert(version);
    }
    // Git has merged the copies, so each holds the edits of both sides.
    for (path, version) in theirs.shared.edits {
        ours.shared.edits.entry(path).or_insert(version);
    }
}

/// The whole file as each side had it, with whatever git merged by itself.
fn sides(source: &str) -> [String; 2] {
    let (mut sides, mut takes) = ([String::new(), String::new()], [true, true]);
    for line in source.split_inclusive('\n') {
        match line.get(..7) {
            Some("<<<<<<<") => takes = [true, false],
            Some("|||||||") => takes = [false, false],
            Some("=======") => takes = [false, true],
            Some(">>>>>>>") => takes = [true, true],
            _ => sides
                .iter_mut()
                .zip(takes)
                .filter(|(_, takes)| *takes)
                .for_each(|(side, _)| side.push_str(line)),
        }
    }
    sides
}
