//! Finds changes that don't overlap, yet would mangle the text if both applied.

use std::collections::{HashMap, HashSet};

use super::comparison::{Change, Comparison, Region, Span, Verdict};
use super::diff::{self, has_words, is_blank};
use super::syntax::after_marker;
use super::three::Side;

/// Ties between changes whose order or target is a guess, or that would say one thing twice.
pub(super) fn ambiguous(comparison: &Comparison) -> Vec<Span> {
    let mut ties = added_twice(comparison);
    for side in Side::BOTH {
        for change in comparison.own_changes(side) {
            let Change { edit, reach, .. } = change;
            // An insertion, or a rewrite that holds one, competes with insertions at its ends.
            let grows = edit.new.len() > edit.old.len();
            let span = if grows { Span::around(reach) } else { Span::covering(reach) };
            let rivals = comparison.own_changes_at(side.other(), span);
            let rivals = rivals.filter(|rival| {
                rival.span.last < change.span.first || change.span.last < rival.span.first
            });
            ties.extend(rivals.map(|rival| rival.span.join(change.span)));
        }
    }
    ties
}

/// Both sides add one unit where their texts line up, though the diffs put it in different places.
fn added_twice(comparison: &Comparison) -> Vec<Span> {
    let units = comparison.units;
    let additions = |side: Side| {
        let changes = comparison.own_changes(side);
        changes.flat_map(|change| change.edit.new.clone().map(move |at| (at, change)))
    };
    // A diff depends on which text comes first, and the verdict must not.
    let first = if units.ours < units.theirs { Side::Ours } else { Side::Theirs };
    let left = units[first];
    let right = units[first.other()];
    let added_right: HashSet<_> = additions(first.other()).map(|(at, _)| right[at]).collect();
    let twins: Vec<_> = additions(first)
        .filter(|(at, _)| has_words(left[*at]) && added_right.contains(left[*at]))
        .collect();
    if twins.is_empty() {
        return Vec::new();
    }
    let differences = diff::edits(left, right);
    let in_right = |at: usize| match differences
        [..differences.partition_point(|edit| edit.old.start <= at)]
        .last()
    {
        Some(edit) => Some(edit.new.end + at.checked_sub(edit.old.end)?),
        None => Some(at),
    };
    let changes_right: HashMap<_, _> = additions(first.other()).collect();
    let tie = |(at, change): (usize, &Change)| {
        let twin = changes_right.get(&in_right(at)?)?;
        let is_in_place = change.edit.keeps_count() && twin.edit.keeps_count();
        (!is_in_place).then(|| change.span.join(twin.span))
    };
    twins.into_iter().filter_map(tie).collect()
}

/// Ties each insertion to a deletion beside it that takes away what it belongs to: its paragraph,
/// or a parent such as a heading. A line's `depth` is greater than its parent's.
pub(super) fn orphans(comparison: &Comparison, depth: fn(&str) -> usize) -> Vec<Span> {
    let base = comparison.units.base;
    let has_text = |line: Option<&&str>| line.is_some_and(|line| !is_blank(line));
    let top =
        |lines: &[&str]| lines.iter().filter(|line| !is_blank(line)).map(|line| depth(line)).min();
    let mut ties = Vec::new();
    for side in Side::BOTH {
        for cut in
            comparison.own_changes(side).filter(|cut| cut.edit.old.len() > cut.edit.new.len())
        {
            let removed = comparison.removed(cut);
            let kept = comparison.added(side, cut);
            let Some(removed_top) = top(removed) else { continue };
            let ends_block = kept.is_empty() && removed.iter().any(|line| is_blank(line));
            let loses_parent = top(kept).is_none_or(|kept_top| kept_top > removed_top);
            let beside = comparison.own_changes_at(side.other(), Span::around(&cut.edit.old));
            for insertion in beside.filter(|change| change.edit.is_insertion()) {
                let at = insertion.edit.old.start;
                let lines = comparison.added(side.other(), insertion);
                let joins_above = has_text(lines.first()) && has_text(base[..at].last());
                let joins_below = has_text(lines.last()) && has_text(base.get(at));
                let is_orphan = if at == cut.edit.old.start {
                    ends_block && joins_below && !joins_above
                } else {
                    let first = lines.iter().find(|line| !is_blank(line));
                    (ends_block && joins_above && !joins_below)
                        || (loses_parent && first.is_some_and(|line| depth(line) > removed_top))
                };
                if is_orphan {
                    ties.push(cut.span.join(insertion.span));
                }
            }
        }
    }
    ties
}

/// A move is a deletion here and an insertion there, and half of one loses or doubles the text.
/// So both ends clash if either does, or if the other side changed what was moved.
pub(super) fn guard_moves(comparison: &Comparison, regions: &mut [Region]) {
    let mut links: HashMap<usize, Vec<usize>> = HashMap::new();
    let mut clashing = Vec::new();
    for side in Side::BOTH {
        for Move { from, to, is_shared } in moves(comparison, side) {
            let source = regions.partition_point(|region| region.ranges.base.end <= from);
            let target = regions.partition_point(|region| region.ranges[side].end <= to);
            let is_decided = |at: usize| matches!(regions[at].verdict, Verdict::Take(_));
            let rivals = comparison.changes_at(side.other(), Span::covering(&(from..from + 1)));
            let is_contested = !(rivals.is_empty() || is_shared || regions[target].sides_agree);
            if source != target {
                links.entry(source).or_default().push(target);
                links.entry(target).or_default().push(source);
                clashing.extend([source, target].into_iter().filter(|at| !is_decided(*at)));
            }
            if is_contested && is_decided(source) {
                clashing.push(source);
            }
        }
    }
    while let Some(at) = clashing.pop() {
        regions[at].verdict = Verdict::Clash;
        clashing.extend(links.remove(&at).unwrap_or_default());
    }
}

/// Text went from a unit of the base to a unit of one side.
struct Move {
    from: usize,
    to: usize,
    /// The other side added it there too.
    is_shared: bool,
}

/// The texts that `side` removed once and added once. Lines are compared by rough sentences, to
/// follow one that was also renumbered or partly reworded.
fn moves(comparison: &Comparison, side: Side) -> Vec<Move> {
    fn pieces(unit: &str) -> impl Iterator<Item = &str> {
        let pieces = after_marker(unit).trim_end().trim_end_matches('.').split(". ");
        pieces.filter(|piece| has_words(piece))
    }
    let changes = comparison.changes(side);
    let mut sources: HashMap<&str, Option<usize>> = HashMap::new();
    for from in changes.iter().flat_map(|change| change.edit.old.clone()) {
        for piece in pieces(comparison.units.base[from]) {
            sources.entry(piece).and_modify(|source| *source = None).or_insert(Some(from));
        }
    }
    let mut moves: HashMap<&str, Option<Move>> = HashMap::new();
    for Change { edit, is_shared, .. } in changes {
        for to in edit.new.clone() {
            for piece in pieces(comparison.units[side][to]) {
                if let Some(&Some(from)) = sources.get(piece) {
                    let found = Move { from, to, is_shared: *is_shared };
                    moves.entry(piece).and_modify(|first| *first = None).or_insert(Some(found));
                }
            }
        }
    }
    moves.into_values().flatten().collect()
}
