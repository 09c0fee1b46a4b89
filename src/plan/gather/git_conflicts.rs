//! Merges again the files that a git merge or rebase left with conflict markers.
//!
//! Git merges by lines, so it gives up on two changes to one line, which we can often merge.

use std::collections::HashMap;

use crate::base::content::{Blob, FileId};
use crate::base::error::{Error, ErrorKind, Result};
use crate::model::part::{self, Part};
use crate::plan::context::{Context, gained_markers};
use crate::plan::copy::ParsedCopy;
use crate::plan::pool::version_of;
use crate::plan::three_way::{Sides, Unresolved};
use crate::state::lock::LockedItem;

/// The outcome of each merge so far. Copies mostly have the same conflict, which is asked about once.
type Merges = HashMap<[Option<FileId>; 3], Option<Blob>>;

pub(super) fn merge_again(
    context: &Context,
    entry: &LockedItem,
    copies: &mut [ParsedCopy],
) -> Result<()> {
    let mut merges = Merges::new();
    for index in 0..copies.len() {
        keep_deletions(context, entry, &mut copies[index])?;
        for part in parts_with_markers(context, &copies[index]) {
            let copy = &copies[index];
            let Some(stages) = context.git.conflict_stages(&copy.file_of(&part))? else {
                continue;
            };
            let mut merged = resolved_by_hand(context, copies, &part)?;
            if merged.is_none() {
                let sides = stages.map(|file| copy.part_of(context, &part, &file?));
                merged = merge(context, copy, &part, &sides, &mut merges)?;
            }
            let executable = entry.public(&part).is_some_and(|version| version.executable);
            let copy = &mut copies[index];
            part::set(&mut copy.parts, &part, merged.map(|blob| blob.executable(executable)));
            copy.is_remerged = true;
            copy.parse_error = None;
            copy.is_damaged &= !copy.is_framed();
        }
    }
    Ok(())
}

/// Git puts back a file that one branch deleted and the other updated. As in an update, it stays deleted.
fn keep_deletions(context: &Context, locked: &LockedItem, copy: &mut ParsedCopy) -> Result<()> {
    for (part, _) in locked.edits.iter().filter(|(_, edit)| edit.is_none()) {
        let texts = copy.parts.get(part).zip(locked.rendered.get(part));
        let is_upstreams = texts.is_some_and(|(file, rendered)| file.digest() == rendered.digest);
        if is_upstreams && context.git.conflict_stages(&copy.file_of(part))?.is_some() {
            copy.parts.remove(part);
            copy.is_remerged = true;
        }
    }
    Ok(())
}

fn parts_with_markers(context: &Context, copy: &ParsedCopy) -> Vec<Part> {
    let has_markers =
        |part: &Part, file: &Blob| gained_markers(file, context.rendered(part).as_ref()).is_some();
    if copy.slot.is_in_shared_file() {
        // The rest of such a file is the user's, and so is its conflict.
        Vec::new()
    } else if !copy.is_framed() {
        let marked = copy.parts.iter().filter(|(part, file)| has_markers(part, file));
        marked.map(|(part, _)| part.clone()).collect()
    } else if copy.actual.file().is_some_and(|file| has_markers(&Part::body(), file)) {
        vec![Part::body(), Part::Host(copy.slot.clone())]
    } else {
        Vec::new()
    }
}

/// The part in a copy where git had the conflict too, and the user has taken the markers out.
fn resolved_by_hand(context: &Context, copies: &[ParsedCopy], part: &Part) -> Result<Option<Blob>> {
    let git = context.git;
    for copy in copies.iter().filter(|copy| !copy.is_remerged) {
        let Some(text) = copy.parts.get(part) else { continue };
        let whole_file = copy.actual.file().unwrap_or(text);
        if gained_markers(whole_file, None).is_none() && git.was_conflicted(&copy.file_of(part))? {
            return Ok(Some(text.clone()));
        }
    }
    Ok(None)
}

fn merge(
    context: &Context,
    copy: &ParsedCopy,
    part: &Part,
    stages: &[Option<Blob>; 3],
    merges: &mut Merges,
) -> Result<Option<Blob>> {
    let stages = stages.each_ref().map(Option::as_ref);
    let key = stages.map(version_of);
    if let Some(merged) = merges.get(&key) {
        return Ok(merged.clone());
    }
    let sides = Sides::Copies("this branch", "the other branch");
    let merged = context.merge(part, sides, context.settings.resolver, stages).map_err(|Unresolved(what)| {
        Error::new(format!("conflict between the two branches: {what}")).with_kind(ErrorKind::CopyConflict).hint(
            format!(
                "resolve git's markers in `{}` and run `skillfoundry sync`, which does the same in the other copies",
                copy.file_label(part)
            ),
        )
    })?;
    merges.insert(key, merged.clone());
    Ok(merged)
}
