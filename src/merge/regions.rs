//! Says for each stretch of a comparison which side wins.

use super::comparison::{Comparison, Region, Span, Verdict};
use super::diff::Edit;
use super::hazards;
use super::three::{Side, Three};

/// Regions that cover all three lists, in order.
///
/// A tie is a span whose changes stand or fall as one: it clashes if both sides changed it.
pub(super) fn find(comparison: &Comparison, ties: &[Span]) -> Vec<Region> {
    let mut regions = Vec::new();
    // Where the last region ends in each list.
    let mut done = Three::<usize>::default();
    for (span, is_tied) in changed_spans(comparison, ties) {
        let base = span.units();
        regions.extend(unchanged(done, base.start));
        let starts = done.map(|end| end + base.start - done.base);
        let [ours, theirs] = Side::BOTH.map(|side| {
            let edits = comparison.changes_at(side, span).iter().map(|change| &change.edit);
            edits.fold(base.len(), |length, edit| length + edit.new.len() - edit.old.len())
        });
        let lengths = Three { base: base.len(), ours, theirs };
        let ranges = starts.zip(lengths).map(|(start, length)| start..start + length);
        done = ranges.as_ref().map(|range| range.end);
        let units = comparison.slices(&ranges);
        let sides_agree = units.ours == units.theirs;
        let verdict = if sides_agree {
            Verdict::Take(Side::Ours)
        } else {
            verdict(comparison, span, is_tied, units)
        };
        regions.push(Region { ranges, verdict, sides_agree });
    }
    regions.extend(unchanged(done, comparison.units.base.len()));
    hazards::guard_moves(comparison, &mut regions);
    regions
}

/// The spans of all changes and ties, joined where they overlap, each with whether it holds a tie.
fn changed_spans(comparison: &Comparison, ties: &[Span]) -> Vec<(Span, bool)> {
    let changes = Side::BOTH.into_iter().flat_map(|side| comparison.changes(side));
    let ties = ties.iter().copied().chain(hazards::ambiguous(comparison));
    let mut spans: Vec<_> = changes.map(|change| (change.span, false)).collect();
    spans.extend(ties.map(|tie| (tie, true)));
    spans.sort_unstable();
    spans.dedup_by(|(span, is_tied), (last, last_is_tied)| {
        let overlaps = span.first <= last.last;
        if overlaps {
            *last = last.join(*span);
            *last_is_tied |= *is_tied;
        }
        overlaps
    });
    spans
}

/// The region from `starts` up to unit `end` of the base, unless it is empty.
fn unchanged(starts: Three<usize>, end: usize) -> Option<Region> {
    let ranges = starts.map(|start| start..start + end - starts.base);
    let verdict = Verdict::Take(Side::Ours);
    (end > starts.base).then_some(Region { ranges, verdict, sides_agree: true })
}

fn verdict(comparison: &Comparison, span: Span, is_tied: bool, units: Three<&[&str]>) -> Verdict {
    let all = |side, test: fn(&Edit) -> bool| {
        comparison.changes_at(side, span).iter().all(|change| test(&change.edit))
    };
    for side in Side::BOTH {
        let other = side.other();
        let deletes_more = units[side].is_empty() && all(other, Edit::is_deletion);
        if comparison.own_changes_at(other, span).next().is_none()
            || (deletes_more && !comparison.neighbours_clash)
        {
            return Verdict::Take(side);
        }
    }
    let is_in_place = Side::BOTH.into_iter().all(|side| all(side, Edit::keeps_count));
    if is_in_place && !is_tied && !comparison.neighbours_clash {
        Verdict::Overlap
    } else {
        Verdict::Clash
    }
}
