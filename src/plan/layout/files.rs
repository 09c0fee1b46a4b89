//! The files that an item's parts make in one slot.

use std::collections::BTreeMap;

use crate::base::content::Blob;
use crate::base::rel_path::RelPath;
use crate::base::text;
use crate::model::part::{Part, Parts};
use crate::model::slot::Slot;
use crate::plan::copy::path_in_folder;
use crate::render::frame;

/// Each file by its path within the folder, or by `None` if the slot is one file, section or entry.
/// `parts` are those that belong in the slot.
pub(crate) fn files_in_slot(slot: &Slot, parts: &Parts) -> BTreeMap<Option<RelPath>, Blob> {
    if slot.is_folder() {
        return parts
            .iter()
            .map(|(part, blob)| (path_in_folder(slot, part), blob.clone()))
            .collect();
    }
    let Some(own) = parts.get(&Part::Host(slot.clone())) else { return BTreeMap::new() };
    let file = match (parts.get(&Part::body()), own.text()) {
        (None, _) => own.clone(),
        (Some(body), Some(frame)) if body.is_known() => {
            let filled = frame::fill(frame, &text::to_lf(body.text().unwrap_or_default()));
            Blob::new(filled).as_private_as(body).as_private_as(own)
        }
        _ => Blob::unknown(own.version),
    };
    [(None, file)].into()
}
