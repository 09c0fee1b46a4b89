//! Lets an adopted item take the place of the files that it is adopted from.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use crate::base::error::{Error, Result};
use crate::plan::{Change, Node};
use crate::state::actual::{Actual, Content};

/// Takes what the request deletes out of `copies`. The private files that it leaves in such a folder
/// are no obstacle either.
pub(super) fn clear(copies: &mut Actual, deleted: &HashSet<&Path>) {
    if deleted.is_empty() {
        return;
    }
    for copy in copies.values_mut() {
        if let Content::Folder(folder) = &mut copy.content {
            if folder.files.keys().any(|file| deleted.contains(&*file.under(&copy.path))) {
                folder.files.clear();
            }
        } else if deleted.contains(&*copy.path) {
            copy.content = Content::Absent;
        }
    }
}

/// Makes one change of two at the same path, where the second starts from what the first leaves.
/// None is left if the file ends up the same.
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
        if changes[first].after.as_ref().map(Node::id) != changes[second].before {
            let message =
                format!("two things are to be written to `{}`", changes[first].path.display());
            return Err(Error::new(message)
                .hint("give each platform in `.skillfoundry/platforms/` folders of its own"));
        }
        changes[first].after = changes[second].after.take();
        spent.insert(second);
        if changes[first].before == changes[first].after.as_ref().map(Node::id) {
            spent.insert(first);
        }
    }
    if !spent.is_empty() {
        let mut indexes = 0..;
        changes.retain(|_| indexes.next().is_some_and(|index| !spent.contains(&index)));
    }
    Ok(())
}
