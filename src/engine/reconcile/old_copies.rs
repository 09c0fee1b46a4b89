//! Deletes the copies that git has left under an item's former names, which hosts would load too.
//!
//! A merge leaves one if a branch added it while the other renamed the item. So does a commit that
//! takes the new copy without the deletion of the old.

use std::collections::BTreeSet;

use super::observe::Observer;
use crate::base::content::Blob;
use crate::base::error::Result;
use crate::base::text;
use crate::kind;
use crate::model::item::ItemId;
use crate::model::slot::Slot;
use crate::plan::{Change, ItemInputs, Role, Settings};
use crate::render::frame::{BODY_PLACEHOLDER, Shape};
use crate::state::actual;
use crate::state::git::{Commits, Git};

/// A copy goes only if each of its parts is one that a lock has named. Any other is the user's.
pub(super) fn deletions(
    observer: &Observer,
    inputs: &ItemInputs,
    settings: &Settings,
) -> Result<Vec<Change>> {
    let workspace = observer.workspace;
    let mut changes = Vec::new();
    let Some(locked) = inputs.locked else { return Ok(changes) };
    for name in locked.former_names.iter().filter(|name| **name != inputs.id.name) {
        if workspace.lock.entry(&ItemId { kind: inputs.id.kind, name: name.clone() }).is_some() {
            continue;
        }
        for slot in locked.slots().map(Slot::outermost).collect::<BTreeSet<_>>() {
            if slot.is_in_shared_file() || inputs.moved_to.contains_key(&slot) {
                continue;
            }
            let path = workspace.installation.path(&slot.path(name));
            if slot.is_folder() {
                let copy = actual::read_folder(path, &BTreeSet::new(), settings.git)?;
                if let Some(folder) = copy.folder()
                    && are_ours(inputs, settings.git, folder.files.values())?
                {
                    for (file, blob) in &folder.files {
                        let path = file.under(&copy.path);
                        changes.push(Change::deletion(path, blob.version, Role::Precious));
                    }
                }
            } else if let Some(file) = actual::read_file(path.clone())?.file() {
                let shape = kind::def(inputs.id.kind).shape(settings.renderer, &slot);
                if is_our_file(inputs, settings.git, &shape, file)? {
                    changes.push(Change::deletion(path, file.version, Role::Precious));
                }
            }
        }
    }
    Ok(changes)
}

/// A lock names a file whole, or as a frame and a body.
fn is_our_file(inputs: &ItemInputs, git: &dyn Git, shape: &Shape, file: &Blob) -> Result<bool> {
    let content = text::to_lf(file.text().unwrap_or_default());
    let texts = inputs.disk.baseline.rendered.iter().filter_map(Blob::text);
    let frames = texts.filter(|text| text.contains(BODY_PLACEHOLDER));
    for known in frames.map(Some).chain([None]) {
        if let Ok((frame, body)) = shape.split(&content, known)
            && are_ours(inputs, git, [&Blob::new(frame), &Blob::new(body)])?
        {
            return Ok(true);
        }
    }
    are_ours(inputs, git, [file])
}

fn are_ours<'a>(
    inputs: &ItemInputs,
    git: &dyn Git,
    parts: impl IntoIterator<Item = &'a Blob>,
) -> Result<bool> {
    for digest in parts.into_iter().map(Blob::digest) {
        let is_stored = inputs.disk.edit_store.blobs().any(|blob| blob.digest() == digest);
        if !is_stored && !git.was_locked(digest, Commits::CurrentBranch)? {
            return Ok(false);
        }
    }
    Ok(true)
}
