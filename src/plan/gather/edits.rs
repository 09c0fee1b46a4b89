//! Reads one part in every copy, and tells the user's edits from damage and from stale text.

use super::ancestry::{Ancestry, PartInputs};
use super::local::LocalItem;
use crate::base::content::{Blob, HAS_EXECUTABLE_BIT};
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::base::rel_path::RelPath;
use crate::model::part::Part;
use crate::plan::context::{Context, gained_markers};
use crate::plan::copy::ParsedCopy;
use crate::state::git::Tracking;

/// One copy's change to one part.
pub(super) struct CopyEdit {
    /// The copy's path, for messages.
    pub label: String,
    pub start: Ancestry,
    pub now: Option<Blob>,
    pub is_private: bool,
}

impl CopyEdit {
    fn empties_file(&self) -> bool {
        let was_empty =
            self.start.base.as_ref().is_none_or(|base| base.digest() == Digest::of(b""));
        !was_empty && self.now.as_ref().is_some_and(|now| now.is_known() && now.len == 0)
    }
}

/// `local` is told of what is missing, stale or dormant.
pub(super) fn find(inputs: &PartInputs, local: &mut LocalItem) -> Result<Vec<CopyEdit>> {
    let mut edits = Vec::new();
    for copy in inputs.holders {
        edits.extend(read_copy(inputs, copy, local)?);
    }
    check_emptied(inputs, &mut edits)?;
    add_earlier_private_edit(inputs, &mut edits, local)?;
    Ok(edits)
}

fn read_copy(
    inputs: &PartInputs,
    copy: &ParsedCopy,
    local: &mut LocalItem,
) -> Result<Option<CopyEdit>> {
    let PartInputs { context, part, locked, .. } = *inputs;
    let now = copy.parts.get(part).filter(|now| now.len > 0 || !copy.is_damaged);
    let had_private_edit =
        inputs.earlier_private_edit().is_some_and(|edit| edit.slots.contains(copy.slot));
    if !had_private_edit && now.map(|now| with_mode(now, locked, part, copy)).as_ref() == locked {
        return Ok(None);
    }
    if now.is_none() && copy.unread_at(part).is_some() {
        return Ok(None);
    }
    // A host's own part cannot be deleted, since the host needs it to load the item.
    if now.is_none() && (copy.is_damaged || part.host_slot().is_some()) {
        local.was_missing = true;
        return Ok(None);
    }
    let tracking = inputs.tracking(copy)?;
    if now.is_none() && !had_private_edit && !inputs.was_present(copy, tracking)? {
        // A file that upstream has added since this checkout wrote the copy is not missing yet.
        local.was_missing |= tracking == Tracking::Tracked || inputs.written(copy).is_none();
        return Ok(None);
    }
    let Some(start) = ancestry_or_choice(inputs, copy, tracking)? else { return Ok(None) };
    let now = now.map(|now| with_mode(now, start.base.as_ref(), part, copy));
    let now = now.map(|now| match &start.base {
        Some(base) if context.is_equivalent(part, base, &now) => {
            base.clone().executable(now.version.executable)
        }
        _ => repaired(context, part, now),
    });
    if now == start.origin && now == start.base {
        local.stale.extend(copy.parts.get(part).map(Blob::digest));
        return Ok(None);
    }
    let is_private = tracking == Tracking::Ignored;
    Ok(Some(CopyEdit { label: copy.label.clone(), start, now, is_private }))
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
    let preferred = inputs.context.settings.preferred;
    if inputs.is_only_reformatted(copy) || preferred.contains(copy.slot) {
        return Ok(Some(Ancestry::new(inputs.locked)));
    }
    if !preferred.is_empty() {
        return Ok(None);
    }
    Err(inputs.context.copy_conflict(&format!(
        "`{}` differs from the lock, and nothing records whether it is edited or stale",
        copy.file_label(inputs.part)
    )))
}

/// A file that is empty in every copy is an edit. If only some are empty, a crash may have done it.
fn check_emptied(inputs: &PartInputs, edits: &mut Vec<CopyEdit>) -> Result<()> {
    let PartInputs { context, part, holders, .. } = *inputs;
    let Some(emptied) = edits.iter().find(|edit| edit.empties_file()) else { return Ok(()) };
    let is_full = |copy: &ParsedCopy| copy.parts.get(part).is_some_and(|file| file.len > 0);
    let Some(full) = holders.iter().find(|copy| is_full(copy)) else { return Ok(()) };
    let Some(preferred) = holders.iter().find(|it| context.settings.preferred.contains(it.slot))
    else {
        let file = context.label(part);
        let what = format!("`{file}` is empty in `{}`, but not in `{}`", emptied.label, full.label);
        return Err(context.copy_conflict(&what));
    };
    if is_full(preferred) {
        edits.retain(|edit| !edit.empties_file());
    }
    Ok(())
}

/// A private edit lives on when git has written over the copies that had it, or they are gone.
fn add_earlier_private_edit(
    inputs: &PartInputs,
    edits: &mut Vec<CopyEdit>,
    local: &mut LocalItem,
) -> Result<()> {
    let Some(earlier) = inputs.earlier_private_edit() else { return Ok(()) };
    let now = inputs.context.blob(earlier.version);
    let descends = |edit: &CopyEdit| edit.start.base == now;
    if edits.iter().any(|edit| descends(edit) && !edit.is_private) {
        // Git no longer ignores a copy that has it, so it is public, and must not be applied twice.
        for edit in edits.iter_mut().filter(|edit| descends(edit) && edit.is_private) {
            edit.start.origin.clone_from(&edit.start.base);
        }
    } else if !edits.iter().any(descends) && now.as_ref() != inputs.locked {
        let label = "your earlier private edit".to_owned();
        let start = Ancestry { base: now.clone(), origin: inputs.written_origin()? };
        edits.push(CopyEdit { label, start, now, is_private: true });
        local.has_dormant_edit = true;
    }
    Ok(())
}

/// A lost executable bit is damage and not an edit. A gained one is an edit, unless the file system
/// calls every file executable.
fn with_mode(now: &Blob, base: Option<&Blob>, part: &Part, copy: &ParsedCopy) -> Blob {
    let could_run =
        HAS_EXECUTABLE_BIT && part.shared_path().is_some_and(|path| !is_never_run(path));
    let has_false_bit =
        |(part, file): (&Part, &Blob)| is_markdown_at_top(part) && file.version.executable;
    let is_gained = now.version.executable && could_run && !copy.parts.iter().any(has_false_bit);
    now.clone().executable(is_gained || base.is_some_and(|base| base.version.executable))
}

fn is_markdown_at_top(part: &Part) -> bool {
    part.shared_path().is_some_and(|path| path.parent().is_none() && is_never_run(path))
}

/// On such a file an executable bit is neither an edit nor a reason to write.
pub(crate) fn is_never_run(path: &RelPath) -> bool {
    matches!(path.as_str().rsplit_once('.'), Some((_, "md" | "toml")))
}

fn repaired(context: &Context, part: &Part, edited: Blob) -> Blob {
    // `fault` has refused a file that cannot be repaired.
    let repaired = part.shared_path().and_then(|path| context.kind.repair(path, &edited).ok());
    repaired.unwrap_or(edited)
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
    let known = || context.inputs.entries();
    copy.parts.iter().find_map(|(part, blob)| {
        let versions =
            known().flat_map(|it| [it.rendered.get(part).copied(), it.written(part, copy.slot)]);
        if blob.len == 0 || versions.flatten().any(|version| version.digest == blob.digest()) {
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
