//! What one side changed in a list of units: lines, sentences or keys.

use std::collections::HashMap;
use std::convert::Infallible;
use std::ops::Range;

use similar::DiffOp;
use similar::algorithms::{DiffHook, myers};

/// Myers' search is slower than linear, so a larger stretch with no unique unit goes by windows.
const MAX_SEARCH: usize = 16_384;
const WINDOW: usize = 512;
/// The steps that one diff may spend on searches. Past that, a stretch counts as wholly replaced,
/// which is correct but coarse.
const MAX_STEPS: usize = 1 << 24;

/// The base's units `old` became the side's units `new`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Edit {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

impl Edit {
    pub(super) fn is_insertion(&self) -> bool {
        self.old.is_empty()
    }

    pub(super) fn is_deletion(&self) -> bool {
        self.new.is_empty()
    }

    pub(super) fn is_pure(&self) -> bool {
        self.is_insertion() || self.is_deletion()
    }

    pub(super) fn keeps_count(&self) -> bool {
        self.old.len() == self.new.len()
    }

    pub(super) fn size(&self) -> usize {
        self.old.len() + self.new.len()
    }

    /// This edit, `last`, and all between them.
    pub(super) fn through(&self, last: &Edit) -> Edit {
        Edit { old: self.old.start..last.old.end, new: self.new.start..last.new.end }
    }

    pub(super) fn shifted(&self, by: isize) -> Edit {
        let shift = |range: &Range<usize>| {
            range.start.wrapping_add_signed(by)..range.end.wrapping_add_signed(by)
        };
        Edit { old: shift(&self.old), new: shift(&self.new) }
    }
}

pub(super) fn is_blank(unit: &str) -> bool {
    unit.trim_start().is_empty()
}

/// Whether a unit says something, unlike a blank line, a bare fence or a closing brace.
pub(super) fn has_words(unit: &str) -> bool {
    unit.contains(char::is_alphanumeric)
}

/// The diff as the `similar` crate's operations, from which it makes a patch's hunks.
pub(crate) fn diff_operations(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    let end = Edit { old: old.len()..old.len(), new: new.len()..new.len() };
    let mut operations = Vec::new();
    let mut done = Edit { old: 0..0, new: 0..0 };
    for edit in edits(old, new).into_iter().chain([end]) {
        let len = edit.old.start - done.old.end;
        if len > 0 {
            operations.push(DiffOp::Equal {
                old_index: done.old.end,
                new_index: done.new.end,
                len,
            });
        }
        if edit.size() > 0 {
            operations.push(DiffOp::Replace {
                old_index: edit.old.start,
                old_len: edit.old.len(),
                new_index: edit.new.start,
                new_len: edit.new.len(),
            });
        }
        done = edit;
    }
    operations
}

/// A patience diff in bounded time: units that occur once in each list are matched first.
pub(super) fn edits(old: &[&str], new: &[&str]) -> Vec<Edit> {
    let mut ids = HashMap::new();
    let [old, new] = [old, new].map(|units| -> Vec<usize> {
        let id = |unit| {
            let next = ids.len();
            *ids.entry(unit).or_insert(next)
        };
        units.iter().map(id).collect()
    });
    let mut edits = Vec::new();
    let mut searcher = Searcher { old: &old, new: &new, steps: 0 };
    let mut old_start = 0;
    let mut new_start = 0;
    for (old_end, new_end) in anchors(&old, &new, ids.len()) {
        let gap = Edit { old: old_start..old_end, new: new_start..new_end };
        edits.extend(searcher.between_anchors(gap));
        old_start = old_end + 1;
        new_start = new_end + 1;
    }
    edits
}

/// The longest chain of unique units that both lists have in one order, then the lists' ends.
fn anchors(old: &[usize], new: &[usize], id_count: usize) -> Vec<(usize, usize)> {
    // For each unit: its count in `old`, its count in `new`, and its last index in `new`.
    let mut seen = vec![(0, 0, 0); id_count];
    for id in old {
        seen[*id].0 += 1;
    }
    for (at, id) in new.iter().enumerate() {
        seen[*id] = (seen[*id].0, seen[*id].1 + 1, at);
    }
    // `tails[n]` is where in `old` the best chain of length `n + 1` ends.
    let mut tails = Vec::new();
    let mut previous = vec![None; old.len()];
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

/// Diffs the stretches that have no unique unit.
struct Searcher<'a> {
    old: &'a [usize],
    new: &'a [usize],
    steps: usize,
}

impl Searcher<'_> {
    fn between_anchors(&mut self, gap: Edit) -> Vec<Edit> {
        let old = &self.old[gap.old.clone()];
        let new = &self.new[gap.new.clone()];
        if old == new {
            return Vec::new();
        }
        if gap.is_pure() || self.steps > MAX_STEPS {
            return vec![gap];
        }
        let shortest =
            if gap.size() > MAX_SEARCH { self.by_windows(&gap) } else { self.search(&gap) };
        if !gap.keeps_count() || self.steps > MAX_STEPS {
            return shortest;
        }
        // Among repeated lines many scripts are as short, and changes in place are the likeliest.
        let mut in_place = Unmatched::new(&gap);
        for at in (0..old.len()).filter(|at| old[*at] == new[*at]) {
            in_place.skip(gap.old.start + at, gap.new.start + at, 1);
        }
        let in_place = in_place.into_edits();
        if total_size(&in_place) <= total_size(&shortest) { in_place } else { shortest }
    }

    fn search(&mut self, gap: &Edit) -> Vec<Edit> {
        let mut unmatched = Unmatched::new(gap);
        let Ok(()) =
            myers::diff(&mut unmatched, self.old, gap.old.clone(), self.new, gap.new.clone());
        let edits = unmatched.into_edits();
        self.steps += total_size(&edits).pow(2);
        edits
    }

    /// Takes linear time, but sees a block longer than the window as rewritten, with all after it.
    fn by_windows(&mut self, gap: &Edit) -> Vec<Edit> {
        let ends =
            self.old[gap.old.clone()].iter().rev().zip(self.new[gap.new.clone()].iter().rev());
        let tail = ends.take_while(|(a, b)| a == b).count();
        let mut rest =
            Edit { old: gap.old.start..gap.old.end - tail, new: gap.new.start..gap.new.end - tail };
        let mut edits = Vec::new();
        while !rest.is_pure() && self.steps <= MAX_STEPS {
            let cut = |range: &Range<usize>| range.start..range.end.min(range.start + WINDOW);
            let window = Edit { old: cut(&rest.old), new: cut(&rest.new) };
            let mut found = self.search(&window);
            // The window's far end forces false edits, so the next one starts after the first half.
            let early =
                found.partition_point(|edit| edit.old.start < window.old.start + WINDOW / 2);
            rest.old.start = found.get(early).map_or(window.old.end, |late| late.old.start);
            rest.new.start = found.get(early).map_or(window.new.end, |late| late.new.start);
            found.truncate(early);
            edits.extend(found);
        }
        if rest.size() > 0 {
            edits.push(rest);
        }
        edits
    }
}

fn total_size(edits: &[Edit]) -> usize {
    edits.iter().map(Edit::size).sum()
}

/// Turns the matches within an edit, given in order, into the edits between them.
struct Unmatched {
    edits: Vec<Edit>,
    rest: Edit,
}

impl Unmatched {
    fn new(whole: &Edit) -> Self {
        Unmatched { edits: Vec::new(), rest: whole.clone() }
    }

    fn skip(&mut self, old: usize, new: usize, length: usize) {
        let before = Edit { old: self.rest.old.start..old, new: self.rest.new.start..new };
        if before.size() > 0 {
            self.edits.push(before);
        }
        self.rest.old.start = old + length;
        self.rest.new.start = new + length;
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
