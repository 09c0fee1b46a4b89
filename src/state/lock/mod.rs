//! The lock: what is installed, with the digest of every part as rendered and as edited.
//!
//! `written.lock`, what this checkout last wrote, has the same form and also holds private edits.

mod repair;
mod text;
mod types;
mod v1;

pub(crate) use types::{Lock, LockedItem, LockedSource, PrivateEdit, SharedFile};

use crate::base::error::Result;
use crate::base::latest::Latest;

/// Reads a lock of any format version. Git's conflict markers are resolved where that loses nothing.
pub(crate) fn parse(source: &str) -> Result<Lock> {
    const MANY_ITEMS: usize = 2000;
    static LATEST: Latest<Lock> = Latest::new();
    LATEST.get(source, || parse_anew(source), |lock| lock.entries.len() >= MANY_ITEMS)
}

fn parse_anew(source: &str) -> Result<Lock> {
    let source = crate::base::text::to_lf(crate::base::text::without_bom(source));
    if crate::base::text::conflict_markers(&source).is_some() {
        return repair::resolve(&source);
    }
    text::parse(&source)
}
