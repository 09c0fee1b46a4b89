//! Merges a Markdown body by its meaning, and keeps each side's form where that side changed it.
//!
//! The text is scanned (`blocks`) and cut into `units`, whose keys are compared. Changes that would be
//! wrong together are tied into one clash (`code`, `context`, `structure`). The merged units are then spelled
//! as text again (`layout`, `pieces`).

mod blocks;
mod code;
mod context;
mod events;
mod layout;
mod pieces;
mod sentences;
mod structure;
mod units;

pub(super) use blocks::Blocks;
use units::Document;

use super::chunks::Chunks;
use super::comparison::{Comparison, Span};
use super::three::{Side, Three};
use super::{hazards, lines, regions, syntax};

/// A longer text is merged by lines, which takes a fraction of the memory.
const MAX_LINES: usize = 100_000;

pub(super) fn merge(texts: Three<&str>) -> Chunks {
    if let Some(text) = texts.pick() {
        return Chunks::clean(text);
    }
    if texts.any(|text| text.lines().count() > MAX_LINES) {
        return lines::like_git(texts);
    }
    let base = Document::parse(texts.base, None);
    let parse = |text| Document::parse(text, Some(&base));
    let (ours, theirs) = rayon::join(|| parse(texts.ours), || parse(texts.theirs));
    // A side with a broken fence says little about what is code, and the other may mend it.
    let broken = ours.broken_fences.max(theirs.broken_fences);
    if broken > 0 {
        let merged = lines::settings(texts);
        if merged.is_clean() && worst(&merged, count_broken_fences) < broken {
            return merged;
        }
    }
    let merged = merge_documents(Three { base: &base, ours: &ours, theirs: &theirs });
    if merged.is_clean() {
        return merged;
    }
    // A side that changed only the form never causes a conflict, even where our scan misreads it.
    match Side::BOTH.into_iter().find(|side| same_meaning(texts.base, texts[*side])) {
        Some(side) => Chunks::clean(texts[side.other()]),
        None => merged,
    }
}

/// Whether two bodies differ only in form.
pub(super) fn same_meaning(a: &str, b: &str) -> bool {
    // The parser takes code inside XML-like tags for prose, whose indent it drops. The outline has it.
    syntax::content_characters(a).eq(syntax::content_characters(b))
        && layout::same_outline(a, b)
        && events::canonical(a) == events::canonical(b)
}

/// Ties more changes together for as long as the result has more faults than the sides have.
fn merge_documents(documents: Three<&Document>) -> Chunks {
    let keys = documents.map(Document::keys);
    let comparison = Comparison::fine(keys.as_deref());
    let moves = structure::fence_moves(&comparison, documents);
    let broken = documents.ours.broken_fences.max(documents.theirs.broken_fences);
    let mut ties = hazards::orphans(&comparison, syntax::depth);
    ties.extend(code::ties(&comparison, documents));
    ties.extend(context::ties(&comparison, documents));
    let regions = regions::find(&comparison, &ties);

    // Prose has other units than code, so a block that was rewritten as the other is merged by lines.
    if structure::clashes_only_in(&regions, &moves) {
        let merged = lines::like_git(documents.map(|document| document.source));
        if merged.is_clean() && worst(&merged, count_broken_fences) <= broken {
            return merged;
        }
    }
    let mut merged = pieces::to_chunks(documents, &regions);
    let mut add_ties = |merged: &mut Chunks, more: Vec<Span>| {
        if !more.is_empty() {
            ties.extend(more);
            *merged = pieces::to_chunks(documents, &regions::find(&comparison, &ties));
        }
    };
    let is_mended = merged.is_clean() && worst(&merged, count_broken_fences) < broken;
    if !is_mended {
        let contested = moves.iter().filter(|moved| moved.is_contested);
        add_ties(&mut merged, contested.map(|moved| moved.span).collect());
    }
    let misfits = documents.map(|document| structure::misfits(document.source));
    if worst(&merged, structure::misfits) > misfits.ours.max(misfits.theirs) {
        add_ties(&mut merged, structure::shape_ties(&comparison));
    }
    if worst(&merged, count_broken_fences) > broken {
        add_ties(&mut merged, moves.iter().map(|moved| moved.span).collect());
    }
    merged
}

/// The number of faults in the merged text, with its clashes decided for the side that gives more.
fn worst(merged: &Chunks, count: fn(&str) -> usize) -> usize {
    let ours = count(&merged.text(Side::Ours));
    if merged.is_clean() { ours } else { ours.max(count(&merged.text(Side::Theirs))) }
}

fn count_broken_fences(text: &str) -> usize {
    Blocks::scan(text).broken_fences
}
