//! Warnings about an item that only its source can give.

use super::listing::{Listing, Omission};
use crate::base::rel_path::{RelPath, below};
use crate::base::text::count;
use crate::model::item::{Item, SKILL_FILE};
use crate::model::warning::Warning;

const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

pub(super) fn on(listing: &Listing, item: &Item) -> Vec<Warning> {
    let mut remarks = Vec::new();
    if !item.id.kind.is_chosen() {
        return remarks;
    }
    if item.path.is_none() && item.files.len() > 1 {
        let size = item.files.values().map(|blob| blob.len).sum::<u64>().div_ceil(1024);
        let files = count(item.files.len(), "file");
        remarks.push(format!(
            "the skill is its source's whole folder: {files}, {size} KiB; `add --exclude-files` leaves some out"
        ).into());
    }
    for (path, blob) in &item.files {
        if path.file_name() == SKILL_FILE && path.as_str() != SKILL_FILE {
            remarks.push(Warning::NestedSkill(item.source_path(path.as_str())));
        }
        if blob.bytes().is_some_and(|bytes| bytes.starts_with(LFS_POINTER)) {
            remarks.push(Warning::LfsPointer(item.source_path(path.as_str())));
        }
    }
    let folder = item.path.as_ref().map_or("", RelPath::as_str);
    for (path, omission) in listing.omitted.iter().filter(|(it, _)| below(folder, it).is_some()) {
        let why = match omission {
            Omission::Ignored => "is git-ignored in its source",
            Omission::Skipped(why) => why,
            Omission::Failed(_) => continue,
        };
        remarks.push(Warning::LeftOut { path: path.clone(), why });
    }
    remarks
}
