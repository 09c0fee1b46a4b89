//! Merges texts by whole lines.

use super::chunks::Chunks;
use super::comparison::{Comparison, Span, Verdict};
use super::three::Three;
use super::{hazards, regions, syntax};

/// Changes to neighbouring lines clash.
pub(super) fn like_git(texts: Three<&str>) -> Chunks {
    let lines = texts.map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    collect(&Comparison::coarse(lines.as_deref()), &[])
}

/// Changes to neighbouring lines both apply, unless a line would lose its table or its parent key.
pub(super) fn settings(texts: Three<&str>) -> Chunks {
    if let Some(text) = texts.pick() {
        return Chunks::clean(text);
    }
    // With a blank line after it, the last table of a text is added and removed like any other.
    let lines = texts.map(|text| text.split_inclusive('\n').chain(["\n"]).collect::<Vec<_>>());
    let comparison = Comparison::fine(lines.as_deref());
    let depth = |line: &str| if line.starts_with('[') { 0 } else { 1 + syntax::indent(line) };
    let mut merged = collect(&comparison, &hazards::orphans(&comparison, depth));
    merged.drop_final_blank_line(lines.ours.len());
    merged
}

fn collect(comparison: &Comparison, ties: &[Span]) -> Chunks {
    let mut merged = Chunks::default();
    for region in regions::find(comparison, ties) {
        let lines = comparison.slices(&region.ranges);
        let clean = match region.verdict {
            Verdict::Take(side) => Some(lines[side].concat()),
            Verdict::Overlap => {
                (0..lines.base.len()).map(|at| lines.map(|lines| lines[at]).pick()).collect()
            }
            Verdict::Clash => None,
        };
        if let Some(text) = clean {
            merged.push_clean(&text);
        } else {
            let first_line = region.ranges.ours.start + 1;
            merged.push_trimmed(lines.map(<[&str]>::concat).as_deref(), first_line);
        }
    }
    merged
}
