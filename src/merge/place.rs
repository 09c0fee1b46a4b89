//! Settles where an insertion or deletion lies, when repeated units let it be read in several places.

use std::ops::Range;

use super::diff::{Edit, is_blank};

/// An edit in its likeliest place.
#[derive(Debug)]
pub(super) struct Placed {
    pub edit: Edit,
    /// The stretch of the base over which other places are as likely.
    pub reach: Range<usize>,
}

/// Both sides must read an edit alike, so it goes to the last place at which it ends on a blank
/// line, or else to the last place of all.
pub(super) fn place(old: &[&str], new: &[&str], edits: Vec<Edit>) -> Vec<Placed> {
    // The units that a pure insertion or deletion slides along, and its range in them.
    let track = |edit: &Edit| match (edit.is_insertion(), edit.is_deletion()) {
        (true, _) => Some((new, edit.new.clone())),
        (_, true) => Some((old, edit.old.clone())),
        _ => None,
    };
    let room_above = |edit: &Edit, floor: usize| {
        track(edit).map_or(0, |(units, at)| {
            let slides = |by: &usize| units[at.start - by] == units[at.end - by];
            (1..=edit.old.start - floor).take_while(slides).count()
        })
    };
    let room_below = |edit: &Edit, ceiling: usize| {
        track(edit).map_or(0, |(units, at)| {
            let slides = |by: &usize| units[at.start + by] == units[at.end + by];
            (0..ceiling - edit.old.end).take_while(slides).count()
        })
    };

    // A diff may cut one inserted or deleted block in two at a line that the block repeats.
    let mut joined: Vec<Edit> = Vec::new();
    for edit in edits {
        if let Some(last) = joined.last_mut()
            && (last.is_insertion() && edit.is_insertion()
                || last.is_deletion() && edit.is_deletion())
        {
            let between = edit.old.start - last.old.end;
            if room_above(&edit, last.old.end) == between {
                *last = last.through(&edit.shifted(-between.cast_signed()));
                continue;
            }
            if room_below(last, edit.old.start) == between {
                *last = last.shifted(between.cast_signed()).through(&edit);
                continue;
            }
        }
        joined.push(edit);
    }

    let mut placed: Vec<Placed> = Vec::with_capacity(joined.len());
    for (at, edit) in joined.iter().enumerate() {
        let floor = placed.last().map_or(0, |last| last.edit.old.end);
        let ceiling = joined.get(at + 1).map_or(old.len(), |next| next.old.start);
        let shifts =
            -room_above(edit, floor).cast_signed()..=room_below(edit, ceiling).cast_signed();
        let ends_blank = |by: &isize| {
            track(&edit.shifted(*by)).is_some_and(|(units, at)| is_blank(units[at.end - 1]))
        };
        let first = shifts.clone().find(ends_blank).unwrap_or(*shifts.start());
        let last = shifts.clone().rfind(ends_blank).unwrap_or(*shifts.end());
        let edit_at = |by| edit.shifted(by);
        placed.push(Placed {
            reach: edit_at(first).through(&edit_at(last)).old,
            edit: edit_at(last),
        });
    }
    placed
}
