//! Turns "this slot is to hold these parts" into changes to files.

use std::collections::BTreeMap;

use super::inputs::LayoutInputs;
use crate::base::content::{Blob, HAS_EXECUTABLE_BIT};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::rel_path::RelPath;
use crate::base::text;
use crate::form::section;
use crate::model::part::{Part, Parts};
use crate::model::slot::{Form, Slot};
use crate::plan::change::{Change, Node, NodeId, PartChange, Role};
use crate::plan::copy::{ParsedCopy, files_in_slot, path_in_folder};
use crate::plan::gather::is_never_run;
use crate::state::actual::Content;

#[derive(Default)]
pub(crate) struct Writes {
    pub files: Vec<Change>,
    /// To sections and entries.
    pub parts: Vec<PartChange>,
}

impl Writes {
    pub(crate) fn is_empty(&self) -> bool {
        self.files.is_empty() && self.parts.is_empty()
    }

    /// Changes what `copy` holds into `parts`, which removes it if they are empty. The files of `kept` stay.
    pub(super) fn replace(
        &mut self,
        inputs: &LayoutInputs,
        copy: &ParsedCopy,
        parts: &Parts,
        kept: &[Part],
    ) -> Result<()> {
        let mut after = files_in_slot(copy.slot, parts);
        let wanted = parts_by_file(copy.slot, parts);
        let present = parts_by_file(copy.slot, &copy.parts);
        let mut before = files_on_disk(copy);
        for part in kept {
            before.remove(&path_in_folder(copy.slot, part));
        }
        if let Content::Link { target, .. } = &copy.actual.content {
            let link = Some(NodeId::Link { link: target.clone() });
            let file = after.remove(&None).map(Node::File);
            self.files.push(Change::new(copy.actual.path.clone(), link, file, Role::Generated));
        }
        for (path, new) in after {
            let old = before.remove(&path);
            let parts = &wanted[&path];
            if old.as_ref().is_some_and(|old| is_satisfied(inputs, copy, old, &new, parts)) {
                continue;
            }
            if !new.is_known() {
                return Err(content_lost(inputs, copy, parts));
            }
            check_writable(copy, path.as_ref(), &new)?;
            let role = role_of(inputs, old.as_ref(), present.get(&path));
            let new = with_endings_of(new, old.as_ref(), path.as_ref());
            self.push(inputs, copy, FileChange { path, old, new: Some(new), role });
        }
        for (path, old) in before {
            let role = role_of(inputs, Some(&old), present.get(&path));
            self.push(inputs, copy, FileChange { path, old: Some(old), new: None, role });
        }
        Ok(())
    }

    fn push(&mut self, inputs: &LayoutInputs, copy: &ParsedCopy, change: FileChange) {
        let FileChange { path, old, new, role } = change;
        let item = inputs.context.inputs;
        if copy.slot.is_in_shared_file() {
            let slot = copy.slot.clone();
            let name = if new.is_some() { &item.id.name } else { item.old_name }.clone();
            let is_new = item.locked.is_none_or(|locked| !locked.slots().any(|it| *it == slot));
            self.parts.push(PartChange { slot, name, before: old, after: new, role, is_new });
            return;
        }
        let top = &copy.actual.path;
        let file = path.as_ref().map_or_else(|| top.clone(), |path| path.under(top));
        let before = old.as_ref().map(|old| NodeId::File(old.version));
        let mut change = Change::new(file, before, new.map(Node::File), role);
        if let Some(part) = path.map(Part::Shared)
            && old.is_none()
            && !item.moves(copy.slot)
            && !inputs.local.rendered.contains_key(&part)
        {
            let holder = inputs.copies.iter().find(|other| other.parts.contains_key(&part));
            change.carried_from = holder.map(|holder| holder.file_of(&part));
        }
        self.files.push(change);
    }
}

struct FileChange {
    /// As in [`files_in_slot`].
    path: Option<RelPath>,
    old: Option<Blob>,
    new: Option<Blob>,
    role: Role,
}

type FileParts<'a> = Vec<(&'a Part, &'a Blob)>;

/// The parts that make up each file: one, or a frame and a body.
fn parts_by_file<'a>(slot: &Slot, parts: &'a Parts) -> BTreeMap<Option<RelPath>, FileParts<'a>> {
    let mut files: BTreeMap<_, FileParts> = BTreeMap::new();
    for (part, blob) in parts {
        files.entry(path_in_folder(slot, part)).or_default().push((part, blob));
    }
    files
}

fn files_on_disk(copy: &ParsedCopy) -> BTreeMap<Option<RelPath>, Blob> {
    match &copy.actual.content {
        Content::Folder(folder) => {
            folder.files.iter().map(|(path, blob)| (Some(path.clone()), blob.clone())).collect()
        }
        Content::File(blob) => [(None, blob.clone())].into(),
        _ => BTreeMap::new(),
    }
}

/// Whether the file `old` can stay, although `new`, made of `parts`, is what we would write.
fn is_satisfied(
    inputs: &LayoutInputs,
    copy: &ParsedCopy,
    old: &Blob,
    new: &Blob,
    parts: &FileParts,
) -> bool {
    let context = inputs.context;
    let path = parts.iter().find_map(|(part, _)| part.shared_path());
    // A bit that we cannot see, or that every file has, is no reason to write.
    let has_mode = !HAS_EXECUTABLE_BIT
        || old.version.executable == new.version.executable
        || (old.version.executable && path.is_none_or(is_never_run));
    if old.digest() == new.digest() {
        let cannot_run =
            is_script(new, path) && has_crlf(old) && new.text().is_some() && !has_crlf(new);
        return has_mode && !(cannot_run && (cfg!(unix) || context.inputs.is_restoring()));
    }
    // Some hosts cannot read past a byte order mark.
    if !has_mode || copy.is_remerged || old.text().is_none_or(|text| text.starts_with(text::BOM)) {
        return false;
    }
    // A formatter's version stays until upstream or an edit changes the part.
    parts.iter().all(|(part, wanted)| {
        let Some(present) = copy.parts.get(part) else { return false };
        let mut local =
            inputs.local.public.get(part).into_iter().chain(inputs.local.private.get(part));
        let is_unchanged =
            context.entry.is_none() || local.any(|it| it.digest() == wanted.digest());
        let may_stay = is_unchanged && !context.inputs.is_restoring();
        present.digest() == wanted.digest()
            || (may_stay && context.is_equivalent(part, present, wanted))
    })
}

/// The role of replacing a file that holds `parts`. It is precious unless every part is known to be
/// upstream's text, or a stale text that git has.
fn role_of(inputs: &LayoutInputs, file: Option<&Blob>, parts: Option<&FileParts>) -> Role {
    let context = inputs.context;
    let is_recoverable = |(part, blob): &(&Part, &Blob)| {
        let mut rendered = context.known.iter().filter_map(|entry| entry.rendered.get(part));
        inputs.local.stale.contains(&blob.digest())
            || rendered.any(|it| context.is_equivalent(part, &context.pool.get(*it), blob))
    };
    if file.is_none_or(|file| file.len == 0)
        || parts.is_some_and(|parts| parts.iter().all(is_recoverable))
    {
        Role::Generated
    } else {
        Role::Precious
    }
}

fn content_lost(inputs: &LayoutInputs, copy: &ParsedCopy, parts: &FileParts) -> Error {
    let item = inputs.context.inputs;
    let (part, _) = parts.iter().find(|(_, blob)| !blob.is_known()).unwrap_or(&parts[0]);
    let file = copy.file_label(part);
    let message = format!("`{file}` is missing, and no copy, baseline or source has its content");
    let hint = if inputs.context.entry.is_some_and(|entry| entry.edits.contains_key(part)) {
        let store = item.disk.edit_store.path.file_name().unwrap_or_default().display();
        format!(
            "the lock names an edit to it: whoever made that must run `skillfoundry sync` and commit \
             `.skillfoundry/baseline/{store}`, or `skillfoundry restore {}` drops it",
            item.old_name
        )
    } else {
        "`skillfoundry update` takes upstream's current version, `skillfoundry restore` drops an \
         edit that is lost, and `skillfoundry remove` the item"
            .to_owned()
    };
    Error::new(message).with_kind(ErrorKind::ContentLost).hint(hint)
}

fn check_writable(copy: &ParsedCopy, path: Option<&RelPath>, new: &Blob) -> Result<()> {
    let label = &copy.label;
    let is_section = matches!(copy.slot.form(), Form::Section { .. });
    if is_section && new.text().is_some_and(section::has_marker) {
        let message = format!(
            "its text has a line that is one of our markers, so it cannot go into `{label}`"
        );
        return Err(Error::new(message).hint("remove that line, or indent it"));
    }
    let (Some(folder), Some(path)) = (copy.actual.folder(), path) else { return Ok(()) };
    let is_at_or_below = |other: &RelPath| other == path || other.below(path).is_some();
    let is_empty = |other: &RelPath| !folder.files.keys().any(|file| file.below(other).is_some());
    let unread = folder.unread.keys().find(|it| is_at_or_below(it) || path.below(it).is_some());
    let empty_folder = || folder.subfolders.iter().find(|it| is_at_or_below(it) && is_empty(it));
    let Some(other) = unread.or_else(empty_folder) else { return Ok(()) };
    let message =
        format!("`{label}/{other}` is no part of the item, and is in the way of `{path}`");
    Err(Error::new(message)
        .with_kind(ErrorKind::Occupied)
        .hint("move it away, and run the command again"))
}

/// A file keeps the line endings that it has, but for a script, which they can break.
fn with_endings_of(new: Blob, old: Option<&Blob>, path: Option<&RelPath>) -> Blob {
    let Some(model) = old.and_then(Blob::text).filter(|text| text.contains('\n')) else {
        return new;
    };
    match new.text() {
        Some(text) if !is_script(&new, path) => new.with_text(text::with_endings_of(text, model)),
        _ => new,
    }
}

fn is_script(file: &Blob, path: Option<&RelPath>) -> bool {
    let ending = path.and_then(|path| path.as_str().rsplit_once('.'));
    file.is_script() || matches!(ending, Some((_, "sh" | "bash")))
}

fn has_crlf(file: &Blob) -> bool {
    file.bytes().is_some_and(text::uses_crlf)
}
