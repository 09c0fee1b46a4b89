//! Turns the regions of a comparison into text, with each clash widened to whole lines.

use std::ops::Range;

use super::blocks::Role;
use super::layout::{Layout, Origin};
use super::units::{Document, Unit};
use crate::merge::chunks::Chunks;
use crate::merge::comparison::{Region, Verdict};
use crate::merge::three::{Side, Three};

enum Piece {
    Clean(Origin),
    Clash(Three<Range<usize>>),
}

pub(super) fn to_chunks(documents: Three<&Document>, regions: &[Region]) -> Chunks {
    let pieces: Vec<Piece> = regions.iter().flat_map(|it| pieces_of(documents, it)).collect();
    let has_clash = pieces.iter().any(|piece| matches!(piece, Piece::Clash(_)));
    let ours = Layout::new(documents, &origins(&pieces, Side::Ours));
    if has_clash {
        let theirs = Layout::new(documents, &origins(&pieces, Side::Theirs));
        return interleave(documents, &pieces, ours.texts(), theirs.texts());
    }
    if ours.is_faithful() {
        let text = ours.texts().concat();
        return Chunks::clean(
            &[head(documents), &text, tail(documents, !text.is_empty())].concat(),
        );
    }
    // Together the changes would be read as other blocks than either side wrote.
    let mut chunks = Chunks::default();
    chunks.push_trimmed(documents.map(|document| document.source), 1);
    chunks
}

fn pieces_of(documents: Three<&Document>, region: &Region) -> Vec<Piece> {
    let units =
        documents.zip(region.ranges.clone()).map(|(document, range)| &document.units[range]);
    let starts = region.ranges.as_ref().map(|range| range.start);
    let count = units.base.len();
    let is_in_place = units.ours.len() == count && units.theirs.len() == count;
    let in_place = || (0..count).map(|at| Piece::Clean(starts.map(|start| Some(start + at))));
    match region.verdict {
        Verdict::Take(side) => {
            let gives_side = |at: usize| {
                let meanings = units.map(|all| meaning(&all[at]));
                meanings.pick() == Some(meanings[side])
            };
            if is_in_place && (region.sides_agree || (0..count).all(gives_side)) {
                return in_place().collect();
            }
            let origin = |at: usize| Three {
                base: None,
                ours: (side == Side::Ours || region.sides_agree).then_some(starts.ours + at),
                theirs: (side == Side::Theirs || region.sides_agree).then_some(starts.theirs + at),
            };
            (0..units[side].len()).map(|at| Piece::Clean(origin(at))).collect()
        }
        Verdict::Overlap if (0..count).all(|at| combines(units.map(|all| &all[at]))) => {
            in_place().collect()
        }
        Verdict::Overlap | Verdict::Clash => vec![Piece::Clash(region.ranges.clone())],
    }
}

fn meaning<'a>(unit: &'a Unit) -> (Role, &'a str, &'a str) {
    (unit.role, unit.marker(), unit.content())
}

/// One side may change a unit's marker while the other changes its content.
fn combines(versions: Three<&Unit>) -> bool {
    versions.map(meaning).pick().is_some()
        || (versions.map(Unit::marker).pick().is_some()
            && versions.map(Unit::content).pick().is_some()
            && !versions.any(|unit| unit.role != versions.base.role))
}

/// The merged units, with every clash decided for `side`.
fn origins(pieces: &[Piece], side: Side) -> Vec<Origin> {
    let mut origins = Vec::with_capacity(pieces.len());
    for piece in pieces {
        match piece {
            Piece::Clean(origin) => origins.push(*origin),
            Piece::Clash(ranges) => origins.extend(ranges[side].clone().map(|index| match side {
                Side::Ours => Three { ours: Some(index), ..Three::default() },
                Side::Theirs => Three { theirs: Some(index), ..Three::default() },
            })),
        }
    }
    origins
}

fn head<'a>(documents: Three<&Document<'a>>) -> &'a str {
    documents.map(Some).choose(|document| Some(document.head)).unwrap_or_default()
}

fn tail<'a>(documents: Three<&Document<'a>>, has_text: bool) -> &'a str {
    if has_text { documents.map(Some).choose(|document| document.tail).unwrap_or("\n") } else { "" }
}

/// `ours` and `theirs` are the texts of the merged units, with every clash decided for that side.
fn interleave(
    documents: Three<&Document>,
    pieces: &[Piece],
    ours: Vec<String>,
    theirs: Vec<String>,
) -> Chunks {
    let has_text = |texts: &[String]| texts.iter().any(|text| !text.is_empty());
    let tails = Three {
        base: documents.base.tail.unwrap_or_default(),
        ours: tail(documents, has_text(&ours)),
        theirs: tail(documents, has_text(&theirs)),
    };
    let mut lines = WholeLines::default();
    lines.chunks.push_clean(head(documents));
    let mut ours = ours.into_iter();
    let mut theirs = theirs.into_iter();
    // The line of our text on which the previous piece ends.
    let mut line = documents.ours.head.lines().count() + 1;
    let line_before =
        |index: usize| documents.ours.units[..index].last().map(|unit| unit.last_line);
    for piece in pieces {
        let (base, counts, end) = match piece {
            Piece::Clean(origin) => {
                let base = origin.base.map_or(0..0, |index| index..index + 1);
                (base, [1, 1], origin.ours.map(|index| index + 1))
            }
            Piece::Clash(ranges) => {
                line = line_before(ranges.ours.start).unwrap_or(line);
                (
                    ranges.base.clone(),
                    [ranges.ours.len(), ranges.theirs.len()],
                    Some(ranges.ours.end),
                )
            }
        };
        let texts = Three {
            base: documents.base.units[base].iter().map(Unit::source).collect::<String>(),
            ours: ours.by_ref().take(counts[0]).collect(),
            theirs: theirs.by_ref().take(counts[1]).collect(),
        };
        lines.push(texts.as_deref(), line);
        line = end.and_then(line_before).unwrap_or(line);
    }
    lines.push(tails, line);
    lines.flush();
    lines.chunks.limit_lines(documents.ours.source.lines().count() + 1);
    lines.chunks
}

/// Collects parts of lines, and makes a clash of each run of lines in which the sides differ.
#[derive(Default)]
struct WholeLines {
    chunks: Chunks,
    /// The lines that are not yet in `chunks`.
    pending: Three<String>,
    /// The line of our text on which `pending` starts, if the sides differ in it.
    clash_line: Option<usize>,
}

impl WholeLines {
    fn push(&mut self, texts: Three<&str>, line: usize) {
        if texts.ours != texts.theirs {
            self.clash_line.get_or_insert(line);
            return self.append(texts);
        }
        let text = texts.ours;
        // A clash takes the rest of its line, and the blank lines after it.
        let end = match self.clash_line {
            Some(_) => {
                text.find('\n').map(|end| text.len() - text[end..].trim_start_matches('\n').len())
            }
            None => text.rfind('\n').map(|end| end + 1),
        };
        let Some(end) = end else { return self.append(Three::all(text)) };
        self.append(Three::all(&text[..end]));
        self.flush();
        self.push(Three::all(&text[end..]), line);
    }

    fn append(&mut self, texts: Three<&str>) {
        self.pending.base.push_str(texts.base);
        self.pending.ours.push_str(texts.ours);
        self.pending.theirs.push_str(texts.theirs);
    }

    fn flush(&mut self) {
        let pending = std::mem::take(&mut self.pending);
        match self.clash_line.take() {
            Some(line) => self.chunks.push_trimmed(pending.as_deref(), line),
            None => self.chunks.push_clean(&pending.ours),
        }
    }
}
