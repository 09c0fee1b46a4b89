//! Merges texts of whole lines, in each style.

use super::blocks::{self, Blocks};
use super::chunks::Chunks;
use super::regions::{Comparison, Span, Verdict};
use super::three::{Side, Three};
use super::{hazards, sentences, structure};
use crate::model::frontmatter::locate;

pub(crate) fn like_git(texts: Three<&str>) -> Chunks {
    let lines = texts.map(lines_of);
    collect(&Comparison::coarse(lines.as_deref()), &[], &|_| false)
}

pub(crate) fn settings(texts: Three<&str>) -> Chunks {
    let depth = |line: &str| if line.starts_with('[') { 0 } else { 1 + blocks::indent(line) };
    compare_finely(texts, |comparison| {
        collect(comparison, &hazards::orphans(comparison, depth), &|_| false)
    })
}

pub(crate) fn markdown(texts: Three<&str>) -> Chunks {
    compare_finely(texts, |comparison| {
        let blocks = comparison.units.map(Blocks::of);
        let header_lines =
            texts.map(|text| locate(text).map_or(0, |at| text[..at.close.end].lines().count()));
        let is_prose = |at: Three<usize>| {
            let places = at.zip(blocks.as_ref()).zip(header_lines);
            !places.any(|((at, blocks), header_lines)| at < header_lines || blocks.is_code[at])
        };
        merge_soundly(comparison, texts, &blocks, &is_prose)
    })
}

/// Ties more changes together for as long as the result has more faults than the sides have.
fn merge_soundly(
    comparison: &Comparison,
    texts: Three<&str>,
    blocks: &Three<Blocks>,
    is_prose: &dyn Fn(Three<usize>) -> bool,
) -> Chunks {
    let mut ties = hazards::orphans(comparison, blocks::depth);
    let mut merged = collect(comparison, &ties, is_prose);
    let mut tie = |merged: &mut Chunks, more: Vec<Span>| {
        if !more.is_empty() {
            ties.extend(more);
            *merged = collect(comparison, &ties, is_prose);
        }
    };
    let worst = |merged: &Chunks, count: fn(&str) -> usize| {
        count(&merged.text(Side::Ours)).max(count(&merged.text(Side::Theirs)))
    };
    let count_broken = |text: &str| Blocks::of(&lines_of(text)).broken_fences;
    let broken = blocks.ours.broken_fences.max(blocks.theirs.broken_fences);
    let moves = structure::fence_moves(comparison, blocks);

    // A side with a broken fence says little about what is code, and the other may mend it.
    if !(merged.is_clean() && worst(&merged, count_broken) < broken) {
        let contested = moves.iter().filter(|moved| moved.is_contested);
        tie(&mut merged, contested.map(|moved| moved.span).collect());
    }
    let misfits = structure::misfits(texts.ours).max(structure::misfits(texts.theirs));
    if worst(&merged, structure::misfits) > misfits {
        tie(&mut merged, structure::shape_ties(comparison));
    }
    if worst(&merged, count_broken) > broken {
        tie(&mut merged, moves.iter().map(|moved| moved.span).collect());
    }
    merged
}

fn lines_of(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

/// With a blank line after it, the last block of a text is added and removed like any other.
fn compare_finely(texts: Three<&str>, merge: impl FnOnce(&Comparison) -> Chunks) -> Chunks {
    if let Some(text) = texts.pick() {
        return Chunks::clean(text);
    }
    let lines = texts.map(|text| text.split_inclusive('\n').chain(["\n"]).collect::<Vec<_>>());
    let mut merged = merge(&Comparison::fine(lines.as_deref()));
    merged.drop_final_blank_line(lines.ours.len());
    merged
}

/// `is_prose` says whether the line at these indexes may be merged by sentences.
fn collect(
    comparison: &Comparison,
    ties: &[Span],
    is_prose: &dyn Fn(Three<usize>) -> bool,
) -> Chunks {
    let mut merged = Chunks::default();
    for region in comparison.regions(ties) {
        let lines = comparison.slices(&region.ranges);
        let starts = region.ranges.map(|range| range.start);
        let line = |at: usize| lines.map(|lines| lines[at]);
        match region.verdict {
            Verdict::Take(side) => lines[side].iter().for_each(|line| merged.push_clean(line)),
            Verdict::Overlap if lines.base.len() == 1 && is_prose(starts) => {
                let decided = sentences::merge(line(0));
                merged.push_clash(decided.as_deref(), starts.ours + 1);
            }
            Verdict::Overlap => {
                match (0..lines.base.len()).map(|at| line(at).pick()).collect::<Option<String>>() {
                    Some(text) => merged.push_clean(&text),
                    None => push_trimmed(&mut merged, lines, starts.ours + 1),
                }
            }
            Verdict::Clash => push_trimmed(&mut merged, lines, starts.ours + 1),
        }
    }
    merged
}

/// Adds a clash without the first and last lines on which the sides agree.
fn push_trimmed(merged: &mut Chunks, lines: Three<&[&str]>, first_line: usize) {
    let agree = |(a, b): &(&&str, &&str)| a == b;
    let head = lines.ours.iter().zip(lines.theirs).take_while(agree).count();
    let ends = lines.ours[head..].iter().rev().zip(lines.theirs[head..].iter().rev());
    let tail = ends.take_while(agree).count();
    let (before, after) = (&lines.ours[..head], &lines.ours[lines.ours.len() - tail..]);
    let between = lines.map(|lines| {
        let lines = &lines[lines.iter().zip(before).take_while(agree).count()..];
        let tail = lines.iter().rev().zip(after.iter().rev()).take_while(agree).count();
        lines[..lines.len() - tail].concat()
    });
    merged.push_clean(&before.concat());
    merged.push_clash(between.as_deref(), first_line + head);
    merged.push_clean(&after.concat());
}
