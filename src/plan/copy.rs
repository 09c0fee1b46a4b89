//! One slot on disk, taken apart into the item's parts, and the files that parts make in a slot.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::context::Context;
use crate::base::content::Blob;
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;
use crate::base::text;
use crate::model::document;
use crate::model::part::{Part, Parts};
use crate::model::slot::Slot;
use crate::render::frame;
use crate::state::actual::{ActualCopy, Content, Unread};
use crate::state::lock::LockedItem;

pub(super) struct ParsedCopy<'a> {
    pub slot: &'a Slot,
    pub actual: &'a ActualCopy,
    /// The copy's path, for messages.
    pub label: String,
    /// Whether it holds the shared parts. If not, it is one host's part on its own.
    pub holds_shared: bool,
    pub parts: Parts,
    /// Whether its main file is absent or empty. Nothing that such a copy lacks counts as deleted.
    pub is_damaged: bool,
    /// Why the file could not be split into a frame and a body.
    pub parse_error: Option<Error>,
    /// Whether `parts` differ from the disk, because git's conflict markers were merged away.
    pub is_remerged: bool,
}

impl<'a> ParsedCopy<'a> {
    /// `known` are the item's entries in the lock and in the last-written record. They tell which
    /// files of a folder are host parts, and how a frame looked before.
    pub(super) fn new(
        context: &Context,
        known: &[&LockedItem],
        slot: &'a Slot,
        actual: &'a ActualCopy,
        holds_shared: bool,
    ) -> Self {
        let mut copy = Self {
            slot,
            actual,
            label: slot.label(context.inputs.old_name),
            holds_shared,
            parts: Parts::new(),
            is_damaged: true,
            parse_error: None,
            is_remerged: false,
        };
        match &actual.content {
            Content::Folder(folder) => {
                let main = context.inputs.id.kind.main_file();
                let rendered = known.iter().flat_map(|item| item.rendered.keys());
                let has_main = rendered.filter_map(Part::shared_path).any(|it| it.as_str() == main);
                copy.is_damaged = match folder.files.get(main) {
                    Some(file) => file.len == 0,
                    None => has_main || folder.files.is_empty(),
                };
                for (path, blob) in &folder.files {
                    copy.parts.insert(part_at(known, slot, path), blob.clone());
                }
            }
            Content::File(file) if file.len > 0 && holds_shared => {
                match copy.split(context, known, file) {
                    Ok(parts) => {
                        copy.is_damaged = parts[&Part::body()].len == 0;
                        copy.parts = parts;
                    }
                    Err(error) => copy.parse_error = Some(error),
                }
            }
            Content::File(file) if file.len > 0 => {
                copy.is_damaged = false;
                copy.parts.insert(Part::Host(slot.clone()), file.clone().executable(false));
            }
            _ => {}
        }
        copy
    }

    /// The frame and the body of a file or a section that was read from this slot.
    fn split(&self, context: &Context, known: &[&LockedItem], file: &Blob) -> Result<Parts> {
        let frame_part = Part::Host(self.slot.clone());
        let content = document::decode(file.bytes()).map_err(|fault| Error::new(fault.message))?;
        let content = text::to_lf(text::without_bom(content));
        let shape = context.shape(self.slot);
        // The frame that explains most of the file leaves the shortest body.
        let mut best = shape.split(&content, None)?;
        for item in known {
            let frame = context.blob(item.written(&frame_part, self.slot));
            let split = shape.split(&content, frame.as_ref().and_then(Blob::text))?;
            if split.1.len() < best.1.len() {
                best = split;
            }
        }
        let blob = |text: String| Blob::new(text).as_private_as(file);
        Ok([(frame_part, blob(best.0)), (Part::body(), blob(best.1))].into())
    }

    /// A part of a file that git holds for this copy, such as the staged one.
    pub(super) fn part_of(&self, context: &Context, part: &Part, file: &Blob) -> Option<Blob> {
        if self.slot.is_in_shared_file() {
            None
        } else if self.is_framed() {
            self.split(context, &context.known, file).ok()?.remove(part)
        } else {
            Some(file.clone())
        }
    }

    /// Whether it is one file or section, with a frame around the body.
    pub(super) fn is_framed(&self) -> bool {
        self.holds_shared && !self.slot.is_folder()
    }

    /// Whether the part belongs in this copy, present or not.
    pub(super) fn holds(&self, part: &Part) -> bool {
        part.belongs_in(self.slot, self.holds_shared)
    }

    /// Whether we can read and write it. A link or a foreign kind of file is left alone.
    pub(super) fn is_accessible(&self) -> bool {
        !matches!(self.actual.content, Content::Link { .. } | Content::Other)
    }

    /// Whether the part is here, and differs from `text` at most in form.
    pub(super) fn has_equivalent(&self, context: &Context, part: &Part, text: &Blob) -> bool {
        self.parts.get(part).is_some_and(|own| context.is_equivalent(part, own, text))
    }

    /// The file on disk that holds a part.
    pub(super) fn file_of(&self, part: &Part) -> PathBuf {
        file_of(self.slot, self.actual, part)
    }

    pub(super) fn file_label(&self, part: &Part) -> String {
        match path_in_folder(self.slot, part) {
            Some(path) => format!("{}/{path}", self.label),
            None => self.label.clone(),
        }
    }

    /// What stands unread at a part's path, or in place of a folder on the way to it.
    pub(super) fn unread_at(&self, part: &Part) -> Option<(&RelPath, Unread)> {
        let path = path_in_folder(self.slot, part)?;
        let mut unread = self.actual.folder()?.unread.iter().map(|(other, why)| (other, *why));
        unread.find(|(other, _)| **other == path || path.below(other).is_some())
    }
}

/// The slots of ours that are on disk or should be, each taken apart.
pub(super) fn parse_all<'a>(context: &Context<'a>, ours: &BTreeSet<Slot>) -> Vec<ParsedCopy<'a>> {
    let actual = context.inputs.disk.copies.iter().filter(|(slot, _)| ours.contains(slot));
    let parse = |(slot, actual)| {
        let holds_shared = context.known.iter().any(|item| item.copies.contains(slot));
        ParsedCopy::new(context, &context.known, slot, actual, holds_shared)
    };
    actual.map(parse).collect()
}

/// The file on disk that holds a part of the copy in `slot`.
pub(super) fn file_of(slot: &Slot, actual: &ActualCopy, part: &Part) -> PathBuf {
    path_in_folder(slot, part).map_or_else(|| actual.path.clone(), |path| path.under(&actual.path))
}

/// `None` if the slot is no folder.
pub(super) fn path_in_folder(slot: &Slot, part: &Part) -> Option<RelPath> {
    match part {
        _ if !slot.is_folder() => None,
        Part::Shared(path) => Some(path.clone()),
        Part::Host(inner) => inner.within_folder().map(|(_, path)| path),
    }
}

/// A file of a folder is shared, unless we generated it for that folder's host.
fn part_at(known: &[&LockedItem], folder: &Slot, path: &RelPath) -> Part {
    let mut host_slots = known.iter().flat_map(|item| item.parts()).filter_map(Part::host_slot);
    let generated = host_slots.find(|slot| {
        slot.location() == folder.location()
            && slot.suffix().strip_prefix('/') == Some(path.as_str())
    });
    generated.map_or_else(|| Part::Shared(path.clone()), |slot| Part::Host(slot.clone()))
}

/// Each file by its path within the folder, or by `None` if the slot is one file, section or entry.
/// `parts` are those that belong in the slot.
pub(crate) fn files_in_slot(slot: &Slot, parts: &Parts) -> BTreeMap<Option<RelPath>, Blob> {
    if slot.is_folder() {
        let files = parts.iter().map(|(part, blob)| (path_in_folder(slot, part), blob.clone()));
        return files.collect();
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
