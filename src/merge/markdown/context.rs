//! An insertion does not survive when the other side rewrote what gave it its meaning.
//!
//! That is its parent (the sentence before it, its list's lead-in, its table's header), or all of
//! the units around it.

use super::blocks::Role;
use super::sentences::ends_sentence;
use super::units::{Document, Unit, continuation, opens_item};
use crate::merge::align::is_similar;
use crate::merge::comparison::{Change, Comparison, Span};
use crate::merge::three::{Side, Three};

/// How many units on each side of an insertion count as being around it.
const NEIGHBOURS: usize = 2;

/// What one side did to the content of a unit of the base.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Fate {
    Kept,
    Deleted,
    /// Most of its words are still there.
    Edited,
    Rewritten,
}

pub(super) fn ties(comparison: &Comparison, documents: Three<&Document>) -> Vec<Span> {
    let mut ties = Vec::new();
    for side in Side::BOTH {
        let fates = fates(comparison, documents, side.other());
        let parents = parents(documents[side]);
        for insertion in comparison.own_changes(side).filter(|change| change.edit.is_insertion()) {
            let units = &documents[side].units;
            let first = insertion.edit.new.clone().find(|index| !units[*index].is_separator());
            let Some(first) = first.filter(|first| units[*first].role != Role::Heading) else {
                continue;
            };
            let mut changed = changed_neighbours(documents, side, insertion, &fates);
            if let Some(parent) = parents[first].and_then(|it| comparison.index_in_base(side, it))
                && takes_meaning_away(&units[first], fates[parent])
            {
                changed.push(parent);
            }
            for index in changed {
                ties.push(insertion.span.join(Span::covering(&(index..index + 1))));
            }
        }
    }
    ties
}

/// One word can turn a lead-in into its opposite, so any edit of it counts. A sentence merely
/// follows the one before it, and outlives a small edit there.
fn takes_meaning_away(inserted: &Unit, parent: Fate) -> bool {
    let follows_sentence = inserted.role == Role::Prose && !opens_item(inserted.marker());
    parent == Fate::Rewritten || (parent == Fate::Edited && !follows_sentence)
}

fn fates(comparison: &Comparison, documents: Three<&Document>, side: Side) -> Vec<Fate> {
    let mut fates = vec![Fate::Kept; documents.base.units.len()];
    for change in comparison.own_changes(side) {
        let added = &documents[side].units[change.edit.new.clone()];
        let is_deletion = added.iter().all(Unit::is_separator);
        for (offset, index) in change.edit.old.clone().enumerate() {
            let old = &documents.base.units[index];
            fates[index] = match added.get(offset) {
                _ if is_deletion => Fate::Deleted,
                Some(new) if new.content() == old.content() => Fate::Kept,
                // A sentence that lost its full stop would run into one that is put after it.
                Some(new) if ends_sentence(old.form.text) && !ends_sentence(new.form.text) => {
                    Fate::Rewritten
                }
                Some(new) if is_similar(old.content(), new.content()) => Fate::Edited,
                _ => Fate::Rewritten,
            };
        }
    }
    fates
}

/// The base's units around an insertion if the other side changed them all, and otherwise none.
///
/// A new item, row or sentence has its neighbours in its own block, and a new block in its section.
fn changed_neighbours(
    documents: Three<&Document>,
    side: Side,
    insertion: &Change,
    fates: &[Fate],
) -> Vec<usize> {
    let base = &documents.base.units;
    let at = insertion.edit.old.start;
    let inserted = &documents[side].units[insertion.edit.new.clone()];
    let is_new_block = inserted[0].is_separator() || inserted[inserted.len() - 1].is_separator();
    let is_in_reach = |index: &usize| is_new_block || !base[*index].is_separator();
    let has_text = |index: &usize| !base[*index].content().trim().is_empty();
    let reach = 2 * NEIGHBOURS + 1;
    let above = (at.saturating_sub(reach)..at).rev().take_while(is_in_reach).filter(has_text);
    let below = (at..base.len().min(at + reach)).take_while(is_in_reach).filter(has_text);

    let mut neighbours = Vec::new();
    for index in above.take(NEIGHBOURS) {
        neighbours.push(index);
        if base[index].role == Role::Heading {
            break;
        }
    }
    if is_new_block && neighbours.is_empty() {
        return neighbours;
    }
    neighbours
        .extend(below.take_while(|index| base[*index].role != Role::Heading).take(NEIGHBOURS));
    let count = |fate| neighbours.iter().filter(|index| fates[**index] == fate).count();
    let is_changed = count(Fate::Rewritten) > 0 || count(Fate::Edited) > 1;
    if count(Fate::Kept) == 0 && is_changed { neighbours } else { Vec::new() }
}

/// For each unit, the index of the one that it continues or that introduces it.
fn parents(document: &Document) -> Vec<Option<usize>> {
    let units = &document.units;
    let mut parents: Vec<Option<usize>> = Vec::with_capacity(units.len());
    // The open lists, outermost first: the width of each one's marker, and its parent.
    let mut lists: Vec<(usize, Option<usize>)> = Vec::new();
    for (index, unit) in units.iter().enumerate() {
        let before = document.before(index);
        let is_joined = !document.follows_separator(index);
        let prose_before = before.filter(|before| units[*before].role == Role::Prose);
        let lead_in = prose_before.filter(|before| {
            is_joined || units[*before].form.text.trim_end_matches(['*', '_']).ends_with(':')
        });
        let width = continuation(unit.marker()).len();
        if !matches!(unit.role, Role::Separator | Role::Code) {
            lists.truncate(lists.partition_point(|(open, _)| *open <= width));
        }
        parents.push(match unit.role {
            Role::Separator | Role::Code | Role::Heading => None,
            _ if opens_item(unit.marker()) => {
                if lists.last().is_none_or(|(open, _)| *open < width) {
                    lists.push((width, lead_in));
                }
                lists.last().and_then(|(_, parent)| *parent)
            }
            Role::Row if is_joined => before.and_then(|row| {
                if document.follows_separator(row) { Some(row) } else { parents[row] }
            }),
            _ => lead_in,
        });
    }
    parents
}
