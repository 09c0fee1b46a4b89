//! Lets an adopted item take the place of the files that it is adopted from.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use crate::base::error::{Error, Result};
use crate::model::place::Place;
use crate::plan::{Change, Node};
use crate::state::copies::{Actual, Content};

/// Takes what is to be deleted out of what was seen, and gives the places where that happened.
pub(crate) fn clear(actual: &mut Actual, deleted: &HashSet<&Path>) -> Vec<Place> {
    let mut cleared = Vec::new();
    for (place, spot) in actual.iter_mut().filter(|_| !deleted.is_empty()) {
        if let Content::Folder(folder) = &mut spot.content {
            let before = folder.files.len();
            folder.files.retain(|file, _| !deleted.contains(&*file.under(&spot.path)));
            cleared.extend((folder.files.len() < before).then(|| place.clone()));
        } else if deleted.contains(&*spot.path) {
            spot.content = Content::Absent;
            cleared.push(place.clone());
        }
    }
    cleared
}

/// Makes one change of a deletion and a new file at the same path, or none if the file is the same.
///
/// Any other two changes at one path come from overrides or a lock that give two things one place.
pub(crate) fn join(changes: &mut Vec<Change>) -> Result<()> {
    let mut seen = HashMap::with_capacity(changes.len());
    let indexed = changes.iter().enumerate();
    let pairs: Vec<(usize, usize)> = indexed
        .filter_map(|(index, change)| Some((seen.insert(change.path.as_os_str(), index)?, index)))
        .collect();
    let mut spent = HashSet::new();
    for (first, second) in pairs {
        if changes[first].after.is_some() || changes[second].before.is_some() {
            let message =
                format!("two things are to be written to `{}`", changes[first].path.display());
            return Err(Error::new(message)
                .hint("give each platform in `.skillfoundry/platforms/` folders of its own"));
        }
        changes[first].after = changes[second].after.take();
        spent.insert(second);
        spent.extend(
            (changes[first].before == changes[first].after.as_ref().map(Node::mark))
                .then_some(first),
        );
    }
    if !spent.is_empty() {
        let mut indexes = 0..;
        changes.retain(|_| indexes.next().is_some_and(|index| !spent.contains(&index)));
    }
    Ok(())
}
