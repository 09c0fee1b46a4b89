//! Reads one part in every copy, and tells the user's edits from damage and from stale text.

use super::ancestry::Ancestry;
pub(super) use super::ancestry::PartInputs;
use crate::base::content::{Blob, HAS_EXECUTABLE_BIT};
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::base::rel_path::RelPath;
use crate::model::part::Part;
use crate::plan::context::{Context, gained_markers};
use crate::plan::copy::ParsedCopy;
use crate::plan::pool::version_of;
use crate::state::git::Tracking;

/// One copy's change to one part.
pub(super) struct CopyEdit {
    /// The copy's path, for messages.
    pub label: String,
    /// As in [`Ancestry`].
    pub base: Option<Blob>,
    pub origin: Option<Blob>,
    pub now: Option<Blob>,
    pub is_private: bool,
}

#[derive(Default)]
pub(super) struct Found {
    pub edits: Vec<CopyEdit>,
    pub was_missing: bool,
    pub has_dormant_edit: bool,
    pub stale: Vec<Digest>,
}

impl CopyEdit {
    pub(super) fn has_same_start(&self, other: &Self) -> bool {
        version_of(self.base.as_ref()) == version_of(other.base.as_ref())
            && version_of(self.origin.as_ref()) == version_of(other.origin.as_ref())
    }

    fn empties_file(&self) -> bool {
        let was_empty = self.base.as_ref().is_none_or(|base| base.digest() == Digest::of(b""));
        !was_empty && self.now.as_ref().is_some_and(|now| now.is_known() && now.len == 0)
    }
}

pub(super) fn find(inputs: &PartInputs, holders: &[&ParsedCopy]) -> Result<Found> {
    let mut found = Found::default();
    for copy in holders {
        read_copy(inputs, copy, &mut found)?;
    }
    check_emptied(inputs, holders, &mut found)?;
    add_earlier_private_edit(inputs, &mut found)?;
    Ok(found)
}

fn read_copy(inputs: &PartInputs, copy: &ParsedCopy, found: &mut Found) -> Result<()> {
    let PartInputs { context, part, locked, .. } = *inputs;
    let now = copy.parts.get(part).filter(|now| now.len > 0 || !copy.is_damaged);
    let private = context.inputs.last_written.and_then(|record| record.private.get(part));
    let had_private_edit = private.is_some_and(|edit| edit.slots.contains(copy.slot));
    if !had_private_edit
        && version_of(now.map(|now| with_mode(now, locked, part, copy)).as_ref())
            == version_of(locked)
    {
        return Ok(());
    }
    // A host's own part cannot be deleted, since the host needs it to load the item.
    if now.is_none()
        && (copy.is_damaged || part.host_slot().is_some() || copy.unread_at(part).is_some())
    {
        found.was_missing |= copy.unread_at(part).is_none();
        return Ok(());
    }
    let tracking = inputs.tracking(copy)?;
    if now.is_none() && !had_private_edit && !inputs.was_present(copy, tracking)? {
        // A file that upstream has added since this checkout wrote the copy is not missing yet.
        found.was_missing |= tracking == Tracking::Tracked || inputs.written(copy).is_none();
        return Ok(());
    }
    let Some(Ancestry { base, origin }) = ancestry_or_choice(inputs, copy, tracking)? else {
        return Ok(());
    };
    let now = match (now, &base) {
        (Some(now), Some(base)) if context.is_equivalent(part, base, now) => {
            Some(base.clone().executable(with_mode(now, Some(base), part, copy).version.executable))
        }
        (Some(now), _) => Some(repaired(context, part, &with_mode(now, base.as_ref(), part, copy))),
        (None, _) => None,
    };
    if version_of(now.as_ref()) == version_of(origin.as_ref())
        && version_of(now.as_ref()) == version_of(base.as_ref())
    {
        found.stale.extend(copy.parts.get(part).map(Blob::digest));
        return Ok(());
    }
    let is_private = tracking == Tracking::Ignored;
    found.edits.push(CopyEdit { label: copy.label.clone(), base, origin, now, is_private });
    Ok(())
}

/// Where nothing can tell an edit from stale text, `--from` decides: that host's copy is an edit,
/// and any other is stale, which gives `None`.
fn ancestry_or_choice(
    inputs: &PartInputs,
    copy: &ParsedCopy,
    tracking: Tracking,
) -> Result<Option<Ancestry>> {
    if let Some(ancestry) = inputs.ancestry(copy, tracking)? {
        return Ok(Some(ancestry));
    }
    let context = inputs.context;
    let texts = inputs.locked.zip(copy.parts.get(inputs.part));
    let is_only_reformatted =
        texts.is_some_and(|(locked, now)| context.is_equivalent(inputs.part, locked, now));
    if is_only_reformatted || context.settings.preferred.contains(copy.slot) {
        return Ok(Some(Ancestry { base: inputs.locked.cloned(), origin: inputs.locked.cloned() }));
    }
    if !context.settings.preferred.is_empty() {
        return Ok(None);
    }
    Err(context.copy_conflict(&format!(
        "`{}` differs from the lock, and nothing records whether it is edited or stale",
        copy.file_label(inputs.part)
    )))
}

/// A file that is empty in every copy is an edit. If only some are empty, a crash may have done it.
fn check_emptied(inputs: &PartInputs, holders: &[&ParsedCopy], found: &mut Found) -> Result<()> {
    let context = inputs.context;
    let Some(emptied) = found.edits.iter().find(|edit| edit.empties_file()) else { return Ok(()) };
    let is_full = |copy: &ParsedCopy| copy.parts.get(inputs.part).is_some_and(|file| file.len > 0);
    let Some(full) = holders.iter().find(|copy| is_full(copy)) else { return Ok(()) };
    match holders.iter().find(|copy| context.settings.preferred.contains(copy.slot)) {
        Some(preferred) if is_full(preferred) => found.edits.retain(|edit| !edit.empties_file()),
        Some(_) => {}
        None => {
            let file = context.label(inputs.part);
            let what =
                format!("`{file}` is empty in `{}`, but not in `{}`", emptied.label, full.label);
            return Err(context.copy_conflict(&what));
        }
    }
    Ok(())
}

/// A private edit lives on when git has written over the copies that had it, or they are gone.
fn add_earlier_private_edit(inputs: &PartInputs, found: &mut Found) -> Result<()> {
    let context = inputs.context;
    let Some(earlier) =
        context.inputs.last_written.and_then(|record| record.private.get(inputs.part))
    else {
        return Ok(());
    };
    let descends = |edit: &CopyEdit| version_of(edit.base.as_ref()) == earlier.version;
    if found.edits.iter().any(|edit| descends(edit) && !edit.is_private) {
        // Git no longer ignores a copy that has it, so it is public, and must not be applied twice.
        for edit in found.edits.iter_mut().filter(|edit| descends(edit) && edit.is_private) {
            edit.origin.clone_from(&edit.base);
        }
    } else if !found.edits.iter().any(descends) && earlier.version != version_of(inputs.locked) {
        let text = context.blob(earlier.version);
        let label = "your earlier private edit".to_owned();
        let origin = inputs.written_origin()?;
        found.edits.push(CopyEdit {
            label,
            base: text.clone(),
            origin,
            now: text,
            is_private: true,
        });
        found.has_dormant_edit = true;
    }
    Ok(())
}

/// A lost executable bit is damage and not an edit. A gained one is an edit, unless the file system
/// calls every file executable.
fn with_mode(now: &Blob, base: Option<&Blob>, part: &Part, copy: &ParsedCopy) -> Blob {
    let could_run = |part: &Part| part.shared_path().is_some_and(|path| !is_never_run(path));
    let is_gained = now.version.executable
        && HAS_EXECUTABLE_BIT
        && could_run(part)
        && !copy
            .parts
            .iter()
            .any(|(part, file)| is_markdown_at_top(part) && file.version.executable);
    now.clone().executable(is_gained || base.is_some_and(|base| base.version.executable))
}

fn is_markdown_at_top(part: &Part) -> bool {
    part.shared_path().is_some_and(|path| path.parent().is_none() && is_never_run(path))
}

/// On such a file an executable bit is neither an edit nor a reason to write.
pub(crate) fn is_never_run(path: &RelPath) -> bool {
    matches!(path.as_str().rsplit_once('.'), Some((_, "md" | "toml")))
}

fn repaired(context: &Context, part: &Part, edited: &Blob) -> Blob {
    // `fault` has refused a file that cannot be repaired.
    let repaired = part.shared_path().and_then(|path| context.kind.repair(path, edited).ok());
    repaired.unwrap_or_else(|| edited.clone())
}

/// Why nothing may be taken from a copy, nor written over it.
pub(super) fn fault(context: &Context, copy: &ParsedCopy) -> Option<String> {
    if let Some(error) = &copy.parse_error {
        let has_markers =
            copy.actual.file().is_some_and(|file| gained_markers(file, None).is_some());
        return Some(if has_markers {
            format!("`{}` has conflict markers", copy.label)
        } else {
            format!("`{}` no longer parses: {error}", copy.label)
        });
    }
    let known = || context.inputs.locked.into_iter().chain(context.inputs.last_written);
    copy.parts.iter().find_map(|(part, blob)| {
        let mut versions = known()
            .flat_map(|item| [item.rendered.get(part).copied(), item.written(part, copy.slot)]);
        if blob.len == 0
            || versions.any(|version| version.is_some_and(|it| it.digest == blob.digest()))
        {
            return None;
        }
        let label = copy.file_label(part);
        let rendered = context.blob(known().find_map(|item| item.rendered.get(part)).copied());
        if let Some(line) = gained_markers(blob, rendered.as_ref()) {
            let at = if copy.slot.is_folder() { format!(" at line {line}") } else { String::new() };
            return Some(format!("`{label}` has conflict markers{at}"));
        }
        let error = match part {
            Part::Shared(path) => context.kind.repair(path, blob).err(),
            Part::Host(slot) if copy.is_framed() => context.check_frame(slot, blob.text()?).err(),
            Part::Host(_) => None,
        };
        Some(format!("`{label}` no longer parses: {}", error?))
    })
}
