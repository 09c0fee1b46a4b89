//! Warnings about an item that only its source can give.

use super::listing::{Listing, Omission};
use crate::base::rel_path::{RelPath, below};
use crate::base::text::count;
use crate::model::item::{Item, SKILL_FILE};

const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

pub(super) fn on(listing: &Listing, item: &Item) -> Vec<String> {
    let mut remarks = Vec::new();
    if !item.id.kind.is_chosen() {
        return remarks;
    }
    if item.path.is_none() && item.files.len() > 1 {
        let size = item.files.values().map(|blob| blob.len).sum::<u64>().div_ceil(1024);
        let files = count(item.files.len(), "file");
        remarks.push(format!(
            "the skill is its source's whole folder: {files}, {size} KiB; `add --exclude-files` leaves some out"
        ));
    }
    for (path, blob) in &item.files {
        if path.file_name() == SKILL_FILE && path.as_str() != SKILL_FILE {
            remarks.push(format!(
                "`{}` is installed as this skill's content, and some hosts load it as a skill of its own",
                item.source_path(path.as_str())
            ));
        }
        if blob.bytes().is_some_and(|bytes| bytes.starts_with(LFS_POINTER)) {
            let path = item.source_path(path.as_str());
            remarks.push(format!("`{path}` is a Git LFS pointer, not the file itself"));
        }
    }
    let folder = item.path.as_ref().map_or("", RelPath::as_str);
    for (path, omission) in listing.omitted.iter().filter(|(it, _)| below(folder, it).is_some()) {
        match omission {
            Omission::Ignored => {
                remarks.push(format!("`{path}` is git-ignored in its source, and was left out"));
            }
            Omission::Skipped(why) => remarks.push(format!("`{path}` {why}, and was left out")),
            Omission::Failed(_) => {}
        }
    }
    remarks
}
