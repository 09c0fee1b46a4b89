//! In a code block, changes to neighbouring lines clash as they do in git.
//!
//! The exceptions cannot depend on each other: a change that leaves the code as it was, and one
//! replacement that each side made in a line of its own.

use super::blocks::Role;
use super::units::Document;
use crate::merge::comparison::{Change, Comparison, Span};
use crate::merge::syntax::columns;
use crate::merge::three::{Side, Three};

/// Widens each change in code over the gaps at its ends, where it meets its neighbours.
pub(super) fn ties(comparison: &Comparison, documents: Three<&Document>) -> Vec<Span> {
    let is_in_code = |gap: usize| {
        let before = documents.base.units[..gap].last();
        before.is_some_and(|unit| matches!(unit.role, Role::FenceOpen | Role::Code))
    };
    let mut ties = Vec::new();
    for side in Side::BOTH {
        for change in comparison.changes(side) {
            let line = LineEdit::new(documents, side, change);
            if line.is_some_and(LineEdit::is_inert) {
                continue;
            }
            let is_same_replacement = |other: &Change| {
                let other = LineEdit::new(documents, side.other(), other);
                line.zip(other).is_some_and(|(a, b)| a.replacement() == b.replacement())
            };
            for gap in [change.edit.old.start, change.edit.old.end] {
                let lines_around = Span::covering(&(gap.saturating_sub(1)..gap + 1));
                let neighbours = comparison.changes_at(side.other(), lines_around);
                if is_in_code(gap) && !matches!(neighbours, [only] if is_same_replacement(only)) {
                    ties.push(change.span.join(Span::covering(&(gap..gap))));
                }
            }
        }
    }
    ties
}

/// One line that was changed in place.
#[derive(Clone, Copy)]
struct LineEdit<'a> {
    old: &'a str,
    new: &'a str,
}

impl<'a> LineEdit<'a> {
    fn new(documents: Three<&'a Document>, side: Side, change: &Change) -> Option<Self> {
        let [old] = &documents.base.units[change.edit.old.clone()] else { return None };
        let [new] = &documents[side].units[change.edit.new.clone()] else { return None };
        (old.marker() == new.marker()).then(|| LineEdit { old: old.content(), new: new.content() })
    }

    /// Whether only a comment, the spacing within the line or the kind of quotation marks changed.
    fn is_inert(self) -> bool {
        let is_comment =
            |line: &str| ["# ", "// "].iter().any(|it| line.trim_start().starts_with(it));
        (is_comment(self.old) && is_comment(self.new))
            || self.replacement() == Replacement::default()
    }

    fn replacement(self) -> Replacement {
        let same = |(a, b): &(&u8, &u8)| a == b;
        let [old, new] = [self.old, self.new]
            .map(|line| line.replace('\'', "\"").replace([' ', '\t'], "").into_bytes());
        let head = old.iter().zip(&new).take_while(same).count();
        let [old, new] = [&old[head..], &new[head..]];
        let tail = old.iter().rev().zip(new.iter().rev()).take_while(same).count();
        Replacement {
            shift: columns(self.new).cast_signed() - columns(self.old).cast_signed(),
            removed: old[..old.len() - tail].to_vec(),
            added: new[..new.len() - tail].to_vec(),
        }
    }
}

/// What a line's edit does, apart from spacing within the line and the kind of quotation marks.
#[derive(Default, PartialEq, Eq)]
struct Replacement {
    /// The change of the indent.
    shift: isize,
    removed: Vec<u8>,
    added: Vec<u8>,
}
