//! Keeps what spans many lines of Markdown intact: code fences, list numbers and table columns.

use std::collections::HashMap;

use super::blocks::{Fence, Role};
use super::units::{Document, Unit};
use crate::merge::comparison::{Change, Comparison, Region, Span, Verdict};
use crate::merge::diff::{Edit, is_blank};
use crate::merge::syntax::{content_characters, indent, list_number};
use crate::merge::three::{Side, Three};

/// The stretch over which one side's fences differ from the base's. Half of it is a broken fence.
pub(super) struct FenceMove {
    pub span: Span,
    /// The other side changed something there that the fence would swallow, expose or break.
    pub is_contested: bool,
}

pub(super) fn fence_moves(comparison: &Comparison, documents: Three<&Document>) -> Vec<FenceMove> {
    let fences = documents.map(open_fences);
    let mut moves = Vec::new();
    for side in Side::BOTH {
        let changes = comparison.changes(side);
        // The first change after which the side's fences have differed from the base's.
        let mut first = None;
        let mut is_restyled = true;
        for (at, Change { edit, span, .. }) in changes.iter().enumerate() {
            let next =
                changes.get(at + 1).map_or(fences.base.len() - 1, |next| next.edit.old.start);
            let after = fences.base[edit.old.end..=next].iter().zip(&fences[side][edit.new.end..]);
            let mut differing = after.take_while(|(base, side)| base != side);
            let gaps = differing.clone().count();
            is_restyled &= differing.all(|(base, side)| base.is_some() && side.is_some());
            if gaps == 0 && first.is_none() {
                continue;
            }
            let group = &changes[*first.get_or_insert(at)..=at];
            if edit.old.end + gaps > next && at + 1 < changes.len() {
                continue;
            }
            let last = if gaps == 0 { span.last } else { 2 * (edit.old.end + gaps - 1) };
            let span = Span { first: group[0].span.first, last };
            let only_wraps = only_moves_fences(documents, side, &group[0].edit.through(edit));
            let is_at_risk = |other: &Change| {
                touches_fence(documents, side.other(), other)
                    || (!is_restyled && (only_wraps || other.edit.is_insertion()))
            };
            let is_disputed = |change: &Change| {
                touches_fence(documents, side, change)
                    && comparison.own_changes_at(side.other(), change.span).next().is_some()
            };
            let is_contested = comparison.own_changes_at(side.other(), span).any(is_at_risk)
                || group.iter().any(is_disputed);
            moves.push(FenceMove { span, is_contested });
            first = None;
            is_restyled = true;
        }
    }
    moves
}

/// Whether there are clashes, and each is where a side moved a fence and the other does not contest it.
pub(super) fn clashes_only_in(regions: &[Region], moves: &[FenceMove]) -> bool {
    let mut is_moved = vec![false; regions.last().map_or(0, |last| last.ranges.base.end) + 1];
    for moved in moves {
        is_moved[moved.span.units()].fill(true);
    }
    let mut clashes =
        regions.iter().filter(|it| !matches!(it.verdict, Verdict::Take(_))).peekable();
    clashes.peek().is_some()
        && moves.iter().all(|moved| !moved.is_contested)
        && clashes
            .all(|clash| is_moved[clash.ranges.base.start..=clash.ranges.base.end].contains(&true))
}

/// The fence that is open before each unit, and after the last.
fn open_fences(document: &Document) -> Vec<Option<Fence>> {
    let mut open = None;
    let mut fences = vec![None];
    for unit in &document.units {
        match unit.role {
            Role::FenceOpen => open = Fence::parse(unit.content()).map(|(fence, _)| fence),
            Role::FenceClose => open = None,
            _ => {}
        }
        fences.push(open);
    }
    fences
}

/// Whether an edit leaves the text as it was, apart from its fences.
fn only_moves_fences(documents: Three<&Document>, side: Side, edit: &Edit) -> bool {
    let text = |units: &[Unit]| -> String {
        let others = units.iter().filter(|unit| Fence::parse(unit.content()).is_none());
        others.flat_map(|unit| content_characters(unit.form.text)).collect()
    };
    text(&documents.base.units[edit.old.clone()]) == text(&documents[side].units[edit.new.clone()])
}

fn touches_fence(documents: Three<&Document>, side: Side, change: &Change) -> bool {
    let removed = &documents.base.units[change.edit.old.clone()];
    let added = &documents[side].units[change.edit.new.clone()];
    removed.iter().chain(added).any(|unit: &Unit| Fence::parse(unit.content()).is_some())
}

/// What the lines of a list or table must agree on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Shape {
    Item { number: usize, indent: usize },
    Row { cells: usize },
}

fn shape(line: &str) -> Option<Shape> {
    if let Some((number, _)) = list_number(line) {
        return Some(Shape::Item { number, indent: indent(line) });
    }
    let row = line.trim().strip_prefix('|')?;
    Some(Shape::Row { cells: row.matches('|').count() - row.matches("\\|").count() })
}

fn ends_list_or_table(line: &str) -> bool {
    !is_blank(line) && indent(line) == 0 && shape(line).is_none()
}

/// Counts items whose number doesn't follow the last, and rows with other columns than the last.
pub(super) fn misfits(text: &str) -> usize {
    let mut misfits = 0;
    let mut last_shape = None;
    // For each open list: its indent, its first number and its latest number.
    let mut lists: Vec<(usize, usize, usize)> = Vec::new();
    for line in text.lines() {
        let this = shape(line);
        match (last_shape, this) {
            (Some(Shape::Row { .. }), Some(Shape::Row { .. })) => {
                misfits += usize::from(last_shape != this);
            }
            (_, Some(Shape::Item { number, indent })) => {
                lists.truncate(lists.partition_point(|list| list.0 <= indent));
                match lists.last_mut().filter(|list| list.0 == indent) {
                    Some((_, first, latest)) => {
                        let all_alike = number == *first && number == *latest && number <= 1;
                        misfits += usize::from(number != *latest + 1 && !all_alike);
                        *latest = number;
                    }
                    None => lists.push((indent, number, number)),
                }
            }
            _ if !is_blank(line) => {
                lists.truncate(lists.partition_point(|list| list.0 < indent(line)));
            }
            _ => {}
        }
        last_shape = this;
    }
    misfits
}

/// For each list or table whose numbers or columns both sides changed, a tie over those changes.
pub(super) fn shape_ties(comparison: &Comparison) -> Vec<Span> {
    let mut block_at = vec![0];
    for line in comparison.units.base {
        block_at.push(block_at[block_at.len() - 1] + usize::from(ends_list_or_table(line)));
    }
    let shapes = |lines: &[&str]| lines.iter().filter_map(|line| shape(line)).collect::<Vec<_>>();
    let [ours, theirs] = Side::BOTH.map(|side| {
        let mut spans: HashMap<usize, Span> = HashMap::new();
        for change in comparison.own_changes(side) {
            if shapes(comparison.removed(change)) != shapes(comparison.added(side, change)) {
                for end in [change.edit.old.start, change.edit.old.end] {
                    let span = spans.entry(block_at[end]).or_insert(change.span);
                    *span = span.join(change.span);
                }
            }
        }
        spans
    });
    ours.iter().filter_map(|(block, span)| Some(span.join(*theirs.get(block)?))).collect()
}
