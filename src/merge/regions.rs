//! Lays both sides' edits over the base, and says for each stretch which side wins.

use std::ops::Range;

use super::diff::{self, Edit};
use super::place::{Placed, place};
use super::three::{Side, Three};
use super::{align, hazards};

/// A place in the base, with both ends included. Unit `n` is `2n + 1` and the gap before it `2n`,
/// so that an insertion can lie beside a changed unit without touching it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Span {
    pub first: usize,
    pub last: usize,
}

impl Span {
    /// The units of `range`, or the gap at an empty one.
    pub(crate) fn of(range: &Range<usize>) -> Span {
        let inset = usize::from(!range.is_empty());
        Span { first: 2 * range.start + inset, last: 2 * range.end - inset }
    }

    /// The units of `range` with the gaps at both its ends.
    pub(crate) fn around(range: &Range<usize>) -> Span {
        Span { first: 2 * range.start, last: 2 * range.end }
    }

    pub(crate) fn join(self, other: Span) -> Span {
        Span { first: self.first.min(other.first), last: self.last.max(other.last) }
    }

    fn units(self) -> Range<usize> {
        self.first / 2..self.last.div_ceil(2)
    }
}

#[derive(Debug)]
pub(crate) struct Change {
    pub edit: Edit,
    pub span: Span,
    /// Where else it may be meant, among repeated units.
    pub reach: Range<usize>,
    /// The other side made the very same change.
    pub is_shared: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verdict {
    Take(Side),
    /// Both sides changed it, but only by replacing units one for one: a finer merge may succeed.
    Overlap,
    Clash,
}

#[derive(Debug)]
pub(crate) struct Region {
    pub ranges: Three<Range<usize>>,
    pub verdict: Verdict,
    pub sides_agree: bool,
}

impl Region {
    /// From `starts` up to unit `end` of the base, unless that is nothing.
    fn unchanged(starts: Three<usize>, end: usize) -> Option<Region> {
        let ranges = starts.map(|start| start..start + end - starts.base);
        let verdict = Verdict::Take(Side::Ours);
        (end > starts.base).then_some(Region { ranges, verdict, sides_agree: true })
    }
}

/// Three lists of units, and what each side changed.
pub(crate) struct Comparison<'a> {
    pub units: Three<&'a [&'a str]>,
    changes: [Vec<Change>; 2],
    neighbours_clash: bool,
}

impl<'a> Comparison<'a> {
    /// Changes to neighbouring units both apply.
    pub(crate) fn fine(units: Three<&'a [&'a str]>) -> Self {
        let edits = |new| align::refine(units.base, new, &diff::edits(units.base, new));
        Self::new(units, [edits(units.ours), edits(units.theirs)], false)
    }

    /// Changes to neighbouring units clash.
    pub(crate) fn coarse(units: Three<&'a [&'a str]>) -> Self {
        Self::new(units, Side::BOTH.map(|side| diff::edits(units.base, units[side])), true)
    }

    fn new(units: Three<&'a [&'a str]>, edits: [Vec<Edit>; 2], neighbours_clash: bool) -> Self {
        let span = if neighbours_clash { Span::around } else { Span::of };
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
        let (mut ours, mut theirs) = (changes(Side::Ours, ours), changes(Side::Theirs, theirs));
        for change in &mut ours {
            if let Ok(at) = theirs.binary_search_by_key(&change.span, |twin| twin.span)
                && !theirs[at].is_shared
                && units.ours[change.edit.new.clone()] == units.theirs[theirs[at].edit.new.clone()]
            {
                (change.is_shared, theirs[at].is_shared) = (true, true);
            }
        }
        Comparison { units, changes: [ours, theirs], neighbours_clash }
    }

    pub(crate) fn changes(&self, side: Side) -> &[Change] {
        &self.changes[side as usize]
    }

    /// The changes that only `side` made.
    pub(crate) fn own_changes(&self, side: Side) -> impl Iterator<Item = &Change> {
        self.changes(side).iter().filter(|change| !change.is_shared)
    }

    pub(crate) fn changes_at(&self, side: Side, span: Span) -> &[Change] {
        let changes = self.changes(side);
        let changes = &changes[changes.partition_point(|change| change.span.last < span.first)..];
        &changes[..changes.partition_point(|change| change.span.first <= span.last)]
    }

    pub(crate) fn own_changes_at(&self, side: Side, span: Span) -> impl Iterator<Item = &Change> {
        self.changes_at(side, span).iter().filter(|change| !change.is_shared)
    }

    pub(crate) fn removed(&self, change: &Change) -> &'a [&'a str] {
        &self.units.base[change.edit.old.clone()]
    }

    pub(crate) fn added(&self, side: Side, change: &Change) -> &'a [&'a str] {
        &self.units[side][change.edit.new.clone()]
    }

    pub(crate) fn slices(&self, ranges: &Three<Range<usize>>) -> Three<&'a [&'a str]> {
        self.units.zip(ranges.clone()).map(|(units, range)| &units[range])
    }

    /// Regions that cover all three lists, in order. The changes within a tie stand or fall as one.
    pub(crate) fn regions(&self, ties: &[Span]) -> Vec<Region> {
        let changes = self.changes.iter().flatten().map(|change| (change.span, false));
        let ties = ties.iter().copied().chain(hazards::ambiguous(self)).map(|tie| (tie, true));
        let mut spans: Vec<_> = changes.chain(ties).collect();
        spans.sort_unstable();
        spans.dedup_by(|(span, is_tied), (last, last_is_tied)| {
            let overlaps = span.first <= last.last;
            if overlaps {
                (*last, *last_is_tied) = (last.join(*span), *last_is_tied || *is_tied);
            }
            overlaps
        });
        let mut regions: Vec<Region> = Vec::new();
        let mut done = Three::<usize>::default();
        for (span, is_tied) in spans {
            let base = span.units();
            regions.extend(Region::unchanged(done, base.start));
            let starts = done.map(|done_here| done_here + base.start - done.base);
            let [ours, theirs] = Side::BOTH.map(|side| {
                let edits = self.changes_at(side, span).iter().map(|change| &change.edit);
                edits.fold(base.len(), |length, edit| length + edit.new.len() - edit.old.len())
            });
            let lengths = Three { base: base.len(), ours, theirs };
            let ranges = starts.zip(lengths).map(|(start, length)| start..start + length);
            done = ranges.as_ref().map(|range| range.end);
            let units = self.slices(&ranges);
            let sides_agree = units.ours == units.theirs;
            let verdict = if sides_agree {
                Verdict::Take(Side::Ours)
            } else {
                self.verdict(span, is_tied, units)
            };
            regions.push(Region { ranges, verdict, sides_agree });
        }
        regions.extend(Region::unchanged(done, self.units.base.len()));
        hazards::guard_moves(self, &mut regions);
        regions
    }

    fn verdict(&self, span: Span, is_tied: bool, units: Three<&[&str]>) -> Verdict {
        let all = |side, test: fn(&Edit) -> bool| {
            self.changes_at(side, span).iter().all(|change| test(&change.edit))
        };
        for side in Side::BOTH {
            let other = side.other();
            let deletes_more = units[side].is_empty() && all(other, Edit::is_deletion);
            if self.own_changes_at(other, span).next().is_none()
                || (deletes_more && !self.neighbours_clash)
            {
                return Verdict::Take(side);
            }
        }
        let is_in_place = Side::BOTH.into_iter().all(|side| all(side, Edit::keeps_count));
        if is_in_place && !is_tied && !self.neighbours_clash {
            Verdict::Overlap
        } else {
            Verdict::Clash
        }
    }
}
