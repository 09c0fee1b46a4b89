//! Cuts a changed stretch into small edits, by pairing each old unit with the new one like it.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::diff::{Edit, has_words, is_blank};
use super::syntax::after_marker;

/// How far a unit may drift from its place, beyond the change in the stretch's length.
const DRIFT: usize = 12;
/// No unit is taken to have been split into more parts.
const MAX_SPLIT: usize = 8;
/// A stretch that needs more comparisons for each of its units stays whole.
const MAX_COMPARISONS: usize = 64;

pub(super) fn refine(old: &[&str], new: &[&str], edits: &[Edit]) -> Vec<Edit> {
    // A diff matches blank lines and bare fences by luck, so they don't end a stretch.
    let same_stretch =
        |a: &Edit, b: &Edit| !old[a.old.end..b.old.start].iter().any(|unit| has_words(unit));
    let mut refined = Vec::new();
    for stretch in edits.chunk_by(same_stretch) {
        let is_pure =
            stretch.iter().all(Edit::is_insertion) || stretch.iter().all(Edit::is_deletion);
        let whole = stretch[0].through(&stretch[stretch.len() - 1]);
        if is_pure {
            refined.extend_from_slice(stretch);
        } else if let Some(pieces) = split(old, new, &whole) {
            refined.extend(pieces);
        } else {
            let pieces = |edit: &Edit| split(old, new, edit).unwrap_or_else(|| vec![edit.clone()]);
            refined.extend(stretch.iter().flat_map(pieces));
        }
    }
    refined
}

/// Whether two units have at least half of their words in common.
pub(super) fn is_similar(a: &str, b: &str) -> bool {
    Words::new(a).likeness(&Words::new(b)) > 0
}

fn split(old: &[&str], new: &[&str], whole: &Edit) -> Option<Vec<Edit>> {
    if whole.old.len() <= 1 && whole.new.len() <= 1 {
        return None;
    }
    let old_units = &old[whole.old.clone()];
    let new_units = &new[whole.new.clone()];
    let mut cuts: Vec<_> = pairs(old_units, new_units)?
        .into_iter()
        .flat_map(|(o, n)| [(o, n), (o + 1, n + 1)])
        .collect();
    cuts.dedup();
    cuts.retain(|&(o, n)| {
        !is_rewrapped(old_units, o, new_units, n) && !is_rewrapped(new_units, n, old_units, o)
    });
    cuts.push((old_units.len(), new_units.len()));
    let mut pieces: Vec<Edit> = Vec::new();
    let mut start = (whole.old.start, whole.new.start);
    for (o, n) in cuts {
        let end = (whole.old.start + o, whole.new.start + n);
        if old[start.0..end.0] != new[start.1..end.1] {
            let piece = Edit { old: start.0..end.0, new: start.1..end.1 };
            match pieces.last_mut() {
                Some(last) if is_one_split(old, new, last, &piece) => *last = last.through(&piece),
                _ => pieces.push(piece),
            }
        }
        start = end;
    }
    Some(pieces)
}

/// Whether two neighbouring edits together split one unit in two, or join two into one.
///
/// Then one is a pure insertion or deletion, of words that the other lost or gained.
fn is_one_split(old: &[&str], new: &[&str], first: &Edit, second: &Edit) -> bool {
    let is_adjacent = first.old.end == second.old.start;
    let [pure, changed] = if first.is_pure() { [first, second] } else { [second, first] };
    if !is_adjacent || !pure.is_pure() || changed.is_pure() || changed.size() > MAX_SPLIT {
        return false;
    }
    let [old_words, new_words] =
        [&old[changed.old.clone()], &new[changed.new.clone()]].map(word_set);
    let (words, from, to) = if pure.is_insertion() {
        (word_set(&new[pure.new.clone()]), old_words, new_words)
    } else {
        (word_set(&old[pure.old.clone()]), new_words, old_words)
    };
    let moved = words.iter().filter(|word| from.contains(word) && !to.contains(word)).count();
    moved > 0 && 2 * moved >= words.len()
}

fn word_set(units: &[&str]) -> HashSet<u64> {
    units.iter().flat_map(|unit| Words::new(unit).sorted_hashes).collect()
}

/// Whether the words on either side of the break before `lines[at]` share a line of `other`.
fn is_rewrapped(lines: &[&str], at: usize, other: &[&str], other_at: usize) -> bool {
    fn words(line: &str) -> impl DoubleEndedIterator<Item = &str> {
        line.trim_start_matches([' ', '>']).split_whitespace()
    }
    let before = lines[..at].last().and_then(|line| words(line).next_back());
    let after = lines.get(at).and_then(|line| words(line).next());
    let Some(pair) = before.zip(after) else { return false };
    let count = |lines: &[&str], at: usize| -> usize {
        let around = &lines[at.saturating_sub(1)..lines.len().min(at + 1)];
        let pairs = around.iter().flat_map(|line| words(line).zip(words(line).skip(1)));
        pairs.filter(|found| *found == pair).count()
    };
    count(other, other_at) > count(lines, at)
}

/// The pairs of indexes, in order, whose likeness adds up to the most.
fn pairs(old: &[&str], new: &[&str]) -> Option<Vec<(usize, usize)>> {
    // Only a band around the diagonal is compared: row `o` starts `behind` columns before `o`.
    let behind = old.len().saturating_sub(new.len()) + DRIFT;
    let width = old.len().abs_diff(new.len()) + 2 * DRIFT + 1;
    let columns = |o: usize| o.saturating_sub(behind)..new.len().min(o + width - behind);
    if old.len() * width.min(new.len()) > MAX_COMPARISONS * (old.len() + new.len()) {
        return None;
    }
    let [old, new] =
        [old, new].map(|units| units.iter().map(|unit| Words::new(unit)).collect::<Vec<_>>());
    // `best[o]` holds, for each column, the best total for the units from there on.
    let mut best = vec![Vec::new(); old.len()];
    let total = |best: &[Vec<u64>], o: usize, n: usize| {
        let column = n.checked_sub(columns(o).start);
        best.get(o).zip(column).and_then(|(row, column)| row.get(column)).copied().unwrap_or(0)
    };
    for o in (0..old.len()).rev() {
        best[o] = vec![0; columns(o).len()];
        for (column, n) in columns(o).enumerate().rev() {
            let paired = old[o].likeness(&new[n]) + total(&best, o + 1, n + 1);
            best[o][column] = paired.max(total(&best, o + 1, n)).max(total(&best, o, n + 1));
        }
    }
    let mut pairs = Vec::new();
    let mut o = 0;
    let mut n = 0;
    while let here @ 1.. = total(&best, o, n) {
        let likeness = old[o].likeness(&new[n]);
        if likeness > 0 && here == likeness + total(&best, o + 1, n + 1) {
            pairs.push((o, n));
            o += 1;
            n += 1;
        } else if here == total(&best, o + 1, n) {
            o += 1;
        } else {
            n += 1;
        }
    }
    Some(pairs)
}

struct Words<'a> {
    text: &'a str,
    sorted_hashes: Vec<u64>,
}

impl<'a> Words<'a> {
    fn new(text: &'a str) -> Self {
        // Scripts from here up put no spaces between words, so each character counts as one.
        let is_unspaced = |c: char| c >= '\u{2e80}';
        let words = after_marker(text).split(|c: char| !c.is_alphanumeric());
        let hash = |word: &str| {
            let mut hasher = DefaultHasher::new();
            word.hash(&mut hasher);
            hasher.finish()
        };
        let mut sorted_hashes: Vec<_> =
            words.flat_map(|word| word.split_inclusive(is_unspaced)).map(hash).collect();
        sorted_hashes.sort_unstable();
        Words { text, sorted_hashes }
    }

    /// From 0 to 1,000. It rises steeply, so that one good pair beats several loose ones.
    fn likeness(&self, other: &Words) -> u64 {
        let mut ours = &self.sorted_hashes[..];
        let mut theirs = &other.sorted_hashes[..];
        let count = ours.len() + theirs.len();
        if count == 0 {
            // Equal units without words, such as blank lines, pair only where nothing better does.
            let score = if is_blank(self.text) { 20 } else { 30 };
            return if self.text == other.text { score } else { 0 };
        }
        if ours.len().min(theirs.len()) * 4 < count {
            return 0;
        }
        let mut shared = 0;
        while let ([a, ..], [b, ..]) = (ours, theirs) {
            shared += usize::from(a == b);
            ours = &ours[usize::from(a <= b)..];
            theirs = &theirs[usize::from(b <= a)..];
        }
        let percent = (shared * 200 / count) as u64;
        if percent < 50 { 0 } else { percent.pow(3) / 1000 }
    }
}
