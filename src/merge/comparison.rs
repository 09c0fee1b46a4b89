//! Both sides' edits, laid over the base.

use std::ops::Range;

use super::align;
use super::diff::{self, Edit};
use super::place::{Placed, place};
use super::three::{Side, Three};

/// A place in the base, with both ends included. Unit `n` is `2n + 1` and the gap before it `2n`,
/// so that an insertion can lie beside a changed unit without touching it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Span {
    pub first: usize,
    pub last: usize,
}

impl Span {
    /// The units of `range`, or the gap at an empty one.
    pub(super) fn covering(range: &Range<usize>) -> Span {
        let inset = usize::from(!range.is_empty());
        Span { first: 2 * range.start + inset, last: 2 * range.end - inset }
    }

    /// The units of `range` with the gaps at both its ends.
    pub(super) fn around(range: &Range<usize>) -> Span {
        Span { first: 2 * range.start, last: 2 * range.end }
    }

    pub(super) fn join(self, other: Span) -> Span {
        Span { first: self.first.min(other.first), last: self.last.max(other.last) }
    }

    pub(super) fn units(self) -> Range<usize> {
        self.first / 2..self.last.div_ceil(2)
    }
}

#[derive(Debug)]
pub(super) struct Change {
    pub edit: Edit,
    pub span: Span,
    /// The part of the base over which it could slide, because units repeat there.
    pub reach: Range<usize>,
    /// The other side made the very same change.
    pub is_shared: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Take(Side),
    /// Both sides changed it, but only by replacing units one for one: a finer merge may succeed.
    Overlap,
    Clash,
}

/// A stretch of all three lists that is decided as one.
#[derive(Debug)]
pub(super) struct Region {
    pub ranges: Three<Range<usize>>,
    pub verdict: Verdict,
    pub sides_agree: bool,
}

/// Three lists of units, and what each side changed.
pub(super) struct Comparison<'a> {
    pub units: Three<&'a [&'a str]>,
    changes: [Vec<Change>; 2],
    pub neighbours_clash: bool,
}

impl<'a> Comparison<'a> {
    /// Changes to neighbouring units both apply.
    pub(super) fn fine(units: Three<&'a [&'a str]>) -> Self {
        let edits = |new| align::refine(units.base, new, &diff::edits(units.base, new));
        Self::new(units, [edits(units.ours), edits(units.theirs)], false)
    }

    /// Changes to neighbouring units clash.
    pub(super) fn coarse(units: Three<&'a [&'a str]>) -> Self {
        Self::new(units, Side::BOTH.map(|side| diff::edits(units.base, units[side])), true)
    }

    fn new(units: Three<&'a [&'a str]>, edits: [Vec<Edit>; 2], neighbours_clash: bool) -> Self {
        let span = if neighbours_clash { Span::around } else { Span::covering };
        let changes = |side: Side, edits| -> Vec<Change> {
            let change = |Placed { edit, reach }| Change {
                span: span(&edit.old),
                edit,
                reach,
                is_shared: false,
            };
            place(units.base, units[side], edits).into_iter().map(change).collect()
        };
        let [ours, theirs] = edits;
        let mut ours = changes(Side::Ours, ours);
        let mut theirs = changes(Side::Theirs, theirs);
        for change in &mut ours {
            if let Ok(at) = theirs.binary_search_by_key(&change.span, |twin| twin.span)
                && !theirs[at].is_shared
                && units.ours[change.edit.new.clone()] == units.theirs[theirs[at].edit.new.clone()]
            {
                change.is_shared = true;
                theirs[at].is_shared = true;
            }
        }
        Comparison { units, changes: [ours, theirs], neighbours_clash }
    }

    pub(super) fn changes(&self, side: Side) -> &[Change] {
        &self.changes[side as usize]
    }

    /// The changes that only `side` made.
    pub(super) fn own_changes(&self, side: Side) -> impl Iterator<Item = &Change> {
        self.changes(side).iter().filter(|change| !change.is_shared)
    }

    pub(super) fn changes_at(&self, side: Side, span: Span) -> &[Change] {
        let changes = self.changes(side);
        let changes = &changes[changes.partition_point(|change| change.span.last < span.first)..];
        &changes[..changes.partition_point(|change| change.span.first <= span.last)]
    }

    pub(super) fn own_changes_at(&self, side: Side, span: Span) -> impl Iterator<Item = &Change> {
        self.changes_at(side, span).iter().filter(|change| !change.is_shared)
    }

    pub(super) fn removed(&self, change: &Change) -> &'a [&'a str] {
        &self.units.base[change.edit.old.clone()]
    }

    pub(super) fn added(&self, side: Side, change: &Change) -> &'a [&'a str] {
        &self.units[side][change.edit.new.clone()]
    }

    pub(super) fn slices(&self, ranges: &Three<Range<usize>>) -> Three<&'a [&'a str]> {
        self.units.zip(ranges.clone()).map(|(units, range)| &units[range])
    }

    /// The base's unit that became `side`'s unit at `index`. `None` if that unit is new.
    pub(super) fn index_in_base(&self, side: Side, index: usize) -> Option<usize> {
        let changes = self.changes(side);
        let earlier = changes.partition_point(|change| change.edit.new.start <= index);
        let Some(Change { edit, .. }) = changes[..earlier].last() else { return Some(index) };
        if index >= edit.new.end {
            return Some(edit.old.end + index - edit.new.end);
        }
        edit.keeps_count().then(|| edit.old.start + index - edit.new.start)
    }
}
