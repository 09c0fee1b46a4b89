//! What only format version 1 of the lock has, read into today's types.
//!
//! It kept our instruction block, hooks and server entry as `[fragment.*]` tables with their text
//! inline. Today they are the three built-in items.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::types::{Lock, LockedItem, PrivateEdit};
use crate::base::content::{Blob, Tree, digest_of};
use crate::base::error::Result;
use crate::base::rel_path::RelPath;
use crate::form::entry;
use crate::manifest::source::BUILT_IN;
use crate::model::item::{BUILT_IN_NAME, ItemId, Kind};
use crate::model::name::Name;
use crate::model::part::{self, Part, Parts};
use crate::model::slot::{Slot, split_pointer};
use crate::render::frame::BODY_PLACEHOLDER;

/// Keyed by a file's path, followed for a settings entry by `#` and a JSON pointer.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Fragment {
    renderer: u32,
    text: String,
    /// For a block the line breaks before it, and for an entry the outermost container that we made.
    #[serde(default)]
    gap: String,
    #[serde(default)]
    created: bool,
}

#[derive(Default)]
struct Converted {
    upstream: Tree,
    copies: Vec<Slot>,
    parts: Parts,
    renderer: u32,
}

pub(super) fn add_fragments(lock: &mut Lock, fragments: &BTreeMap<String, Fragment>) -> Result<()> {
    let mut items: BTreeMap<Kind, Converted> = BTreeMap::new();
    for (name, fragment) in fragments {
        let (file, pointer) =
            split_pointer(name).map_or((&**name, None), |(file, at)| (file, Some(at)));
        // A lock may come from anyone, and version 1 wrote no entry without our name in it.
        if pointer.is_some()
            && !name.contains(BUILT_IN_NAME)
            && !fragment.text.contains(BUILT_IN_NAME)
        {
            continue;
        }
        let shared = lock.shared_files.entry(file.to_owned()).or_default();
        shared.created |= fragment.created;
        let kind = match pointer {
            None => Kind::Rule,
            Some(pointer) if entry::is_list(pointer) => Kind::Hook,
            Some(_) => Kind::Mcp,
        };
        let item = items.entry(kind).or_default();
        item.renderer = item.renderer.max(fragment.renderer);
        if let Some(pointer) = pointer {
            if !fragment.gap.is_empty() {
                shared.containers.push(fragment.gap.clone());
            }
            item.add_entry(file, pointer, &fragment.text);
        } else {
            shared.gap.clone_from(&fragment.gap);
            item.add_block(file, &fragment.text);
        }
    }
    for (kind, converted) in items {
        let id = ItemId { kind, name: Name::new(BUILT_IN_NAME)? };
        let upstream = digest_of(&converted.upstream);
        let item = LockedItem {
            copies: converted.copies,
            rendered: part::versions(&converted.parts),
            ..LockedItem::new(Name::new(BUILT_IN)?, id.name.clone(), upstream, converted.renderer)
        };
        lock.entries.entry(id.clone()).or_insert_with(|| item.into());
        lock.inline_baselines
            .insert(id, (converted.upstream, converted.parts.into_values().collect()));
    }
    Ok(())
}

impl Converted {
    fn add_entry(&mut self, file: &str, pointer: &str, text: &str) {
        let mut value: Value = serde_json::from_str(text).unwrap_or_default();
        if entry::is_list(pointer) {
            value = Value::Array(vec![value]);
        }
        self.parts.insert(Part::Host(Slot::entry(file, pointer)), entry::to_blob(&value));
    }

    /// A block held the instructions, or a line that imports another file, or that line and then
    /// the instructions.
    fn add_block(&mut self, file: &str, text: &str) {
        let slot = Slot::section(file, None);
        let body = if text.starts_with('@') {
            text.split_once("\n\n").map_or("", |(_, body)| body)
        } else {
            text
        };
        let import = &text[..text.len() - body.len()];
        if body.is_empty() {
            self.parts.insert(Part::Host(slot), Blob::new(import));
            return;
        }
        self.upstream.insert(RelPath::fixed(Kind::Rule.main_file()), Blob::new(body));
        self.parts.insert(Part::body(), Blob::new(body));
        self.parts
            .insert(Part::Host(slot.clone()), Blob::new(format!("{import}{BODY_PLACEHOLDER}")));
        self.copies.push(slot);
    }
}

/// Version 1 kept private edits among the others, listed their paths, and wrote them to every copy.
pub(super) fn mark_private(item: &mut LockedItem, paths: Vec<RelPath>) {
    for part in paths.into_iter().map(Part::Shared) {
        if let Some(version) = item.edits.remove(&part) {
            item.private.insert(part, PrivateEdit { version, slots: item.copies.clone() });
        }
    }
}
