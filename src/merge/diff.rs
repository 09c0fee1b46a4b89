//! What one side changed in a list of units: lines, sentences or keys.

use std::collections::HashMap;
use std::convert::Infallible;
use std::ops::Range;

use similar::algorithms::{DiffHook, myers};

/// Myers' search is slower than linear, so a larger stretch with no unique unit goes by windows.
const LARGEST_SEARCH: usize = 16_384;
const WINDOW: usize = 512;

/// The base's units `old` became the side's units `new`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Edit {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

impl Edit {
    pub(crate) fn is_insertion(&self) -> bool {
        self.old.is_empty()
    }

    pub(crate) fn is_deletion(&self) -> bool {
        self.new.is_empty()
    }

    pub(crate) fn is_pure(&self) -> bool {
        self.is_insertion() || self.is_deletion()
    }

    pub(crate) fn keeps_count(&self) -> bool {
        self.old.len() == self.new.len()
    }

    pub(crate) fn size(&self) -> usize {
        self.old.len() + self.new.len()
    }

    /// This edit, `last`, and all between them.
    pub(crate) fn through(&self, last: &Edit) -> Edit {
        Edit { old: self.old.start..last.old.end, new: self.new.start..last.new.end }
    }

    pub(crate) fn shifted(&self, by: isize) -> Edit {
        let shift = |range: &Range<usize>| {
            range.start.wrapping_add_signed(by)..range.end.wrapping_add_signed(by)
        };
        Edit { old: shift(&self.old), new: shift(&self.new) }
    }
}

pub(crate) fn is_blank(unit: &str) -> bool {
    unit.trim_start().is_empty()
}

/// Whether a unit says something, unlike a blank line, a bare fence or a closing brace.
pub(crate) fn has_words(unit: &str) -> bool {
    unit.contains(char::is_alphanumeric)
}

/// A patience diff: units that occur once in each list are matched first.
pub(crate) fn edits(old: &[&str], new: &[&str]) -> Vec<Edit> {
    let mut ids = HashMap::new();
    let [old, new] = [old, new].map(|units| -> Vec<usize> {
        let id = |unit| {
            let next = ids.len();
            *ids.entry(unit).or_insert(next)
        };
        units.iter().map(id).collect()
    });
    let mut edits = Vec::new();
    let (mut old_start, mut new_start) = (0, 0);
    for (old_end, new_end) in anchors(&old, &new, ids.len()) {
        let gap = Edit { old: old_start..old_end, new: new_start..new_end };
        edits.extend(between_anchors(&old, &new, gap));
        (old_start, new_start) = (old_end + 1, new_end + 1);
    }
    edits
}

/// The longest chain of unique units that both lists have in one order, then the lists' ends.
fn anchors(old: &[usize], new: &[usize], id_count: usize) -> Vec<(usize, usize)> {
    let mut seen = vec![(0, 0, 0); id_count];
    old.iter().for_each(|id| seen[*id].0 += 1);
    for (at, id) in new.iter().enumerate() {
        seen[*id] = (seen[*id].0, seen[*id].1 + 1, at);
    }
    // `tails[n]` is where in `old` the best chain of length `n + 1` ends.
    let (mut tails, mut previous) = (Vec::new(), vec![None; old.len()]);
    let in_new = |at: usize| seen[old[at]].2;
    for at in (0..old.len()).filter(|at| matches!(seen[old[*at]], (1, 1, _))) {
        let length = tails.partition_point(|tail| in_new(*tail) < in_new(at));
        previous[at] = tails[..length].last().copied();
        match tails.get_mut(length) {
            Some(tail) => *tail = at,
            None => tails.push(at),
        }
    }
    let backwards = std::iter::successors(tails.last().copied(), |at| previous[*at]);
    let mut chain: Vec<_> = backwards.map(|at| (at, in_new(at))).collect();
    chain.reverse();
    chain.push((old.len(), new.len()));
    chain
}

fn between_anchors(old: &[usize], new: &[usize], gap: Edit) -> Vec<Edit> {
    let (old_units, new_units) = (&old[gap.old.clone()], &new[gap.new.clone()]);
    if old_units == new_units {
        return Vec::new();
    }
    if gap.is_pure() {
        return vec![gap];
    }
    let shortest = if gap.size() > LARGEST_SEARCH {
        by_windows(old, new, &gap)
    } else {
        search(old, new, &gap)
    };
    if !gap.keeps_count() {
        return shortest;
    }
    // Among repeated lines many scripts are as short, and changes in place are the likeliest.
    let mut in_place = Unmatched::of(&gap);
    for at in (0..old_units.len()).filter(|at| old_units[*at] == new_units[*at]) {
        in_place.skip(gap.old.start + at, gap.new.start + at, 1);
    }
    let in_place = in_place.into_edits();
    let size = |edits: &[Edit]| edits.iter().map(Edit::size).sum::<usize>();
    if size(&in_place) <= size(&shortest) { in_place } else { shortest }
}

fn search(old: &[usize], new: &[usize], gap: &Edit) -> Vec<Edit> {
    let mut unmatched = Unmatched::of(gap);
    let Ok(()) = myers::diff(&mut unmatched, old, gap.old.clone(), new, gap.new.clone());
    unmatched.into_edits()
}

/// Takes linear time, but sees a block longer than the window as rewritten, with all after it.
fn by_windows(old: &[usize], new: &[usize], gap: &Edit) -> Vec<Edit> {
    let same = |(a, b): &(&usize, &usize)| a == b;
    let ends = old[gap.old.clone()].iter().rev().zip(new[gap.new.clone()].iter().rev());
    let tail = ends.take_while(same).count();
    let mut rest =
        Edit { old: gap.old.start..gap.old.end - tail, new: gap.new.start..gap.new.end - tail };
    let mut edits = Vec::new();
    while !rest.is_pure() {
        let cut = |range: &Range<usize>| range.start..range.end.min(range.start + WINDOW);
        let window = Edit { old: cut(&rest.old), new: cut(&rest.new) };
        let mut found = search(old, new, &window);
        // The window's far end forces false edits, so the next one starts after the first half.
        let is_early = |edit: &Edit| edit.old.start < window.old.start + WINDOW / 2;
        let early = found.partition_point(is_early);
        (rest.old.start, rest.new.start) = match found.get(early) {
            Some(late) => (late.old.start, late.new.start),
            None => (window.old.end, window.new.end),
        };
        found.truncate(early);
        edits.extend(found);
    }
    edits.extend((rest.size() > 0).then_some(rest));
    edits
}

/// Turns the matches within an edit, given in order, into the edits between them.
struct Unmatched {
    edits: Vec<Edit>,
    rest: Edit,
}

impl Unmatched {
    fn of(whole: &Edit) -> Self {
        Unmatched { edits: Vec::new(), rest: whole.clone() }
    }

    fn skip(&mut self, old: usize, new: usize, length: usize) {
        let before = Edit { old: self.rest.old.start..old, new: self.rest.new.start..new };
        self.edits.extend((before.size() > 0).then_some(before));
        (self.rest.old.start, self.rest.new.start) = (old + length, new + length);
    }

    fn into_edits(mut self) -> Vec<Edit> {
        self.skip(self.rest.old.end, self.rest.new.end, 0);
        self.edits
    }
}

impl DiffHook for Unmatched {
    type Error = Infallible;

    fn equal(&mut self, old: usize, new: usize, length: usize) -> Result<(), Infallible> {
        if length > 0 {
            self.skip(old, new, length);
        }
        Ok(())
    }
}
