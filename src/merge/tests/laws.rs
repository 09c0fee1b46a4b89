//! What holds for every merge. `PROPTEST_CASES` makes a run longer.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::super::markdown::Blocks;
use super::super::values;
use super::{Chunk, Style, assert_well_formed, clean, merge, show};
use crate::model::frontmatter::locate;

/// Lines that repeat, so that diffs are ambiguous. `@` becomes a tag that no other line has.
const BODY: &[&str] = &[
    "",
    "",
    "",
    "```",
    "same",
    "***",
    "| a | b |",
    "# @",
    "- @",
    "  - @",
    "1. @",
    "2. @",
    "@",
    "Go @. Then stop.",
    "    @",
];
const FENCED: &[&str] =
    &["", "", "@", "@", "```", "```\n@\n```", "```sh\nstop\n\nstop @\n```", "~~~\n```\n~~~"];
const ENTRIES: &[&str] = &[
    "",
    "# @",
    "@: 1",
    "@: 1",
    "a: @",
    "b: Go stop. @. Then stop.",
    "c: \"Go stop. @: stop.\"",
    "d:\n  - stop\n  - @\n  - stop",
    "e: |\n  stop\n  @ stop",
    "f:\n  stop: 1\n  @: stop",
];
const HEADER_LINES: &[&str] = &[
    "", "# @", "@: 1", "a: '@", "  @'", "b:", "c: |", "d: &x @", "e: *x", "- @", "  - @", "  x: @",
];
const SCRAPS: &[&str] = &[
    "\n", "\n", "\n\n", "---\n", "a: ", "Go. ", "b", " ", "\t", "\r", "`", "```", "*", "\\", "|",
    "\"", "(", ")", "。", "é", "\u{a0}", "\u{feff}", "\u{1}", "1. ", "- ", "> ", "#", "<!--",
    "-->",
];

/// What to do, where, and with which line or at which other place.
type Step = (u8, usize, usize);

fn lines(pool: &[&str], picks: &[usize]) -> Vec<String> {
    picks.iter().enumerate().map(|(at, pick)| line(pool, *pick, &format!("B{at}x"))).collect()
}

fn line(pool: &[&str], pick: usize, tag: &str) -> String {
    pool[pick % pool.len()].replace('@', tag) + "\n"
}

fn edited(pool: &[&str], base: &[String], steps: &[Step], side: char) -> String {
    let mut lines = base.to_vec();
    for (number, &(kind, at, pick)) in steps.iter().enumerate() {
        let (at, tag) = (at % (lines.len() + 1), format!("{side}{number}x"));
        let block = at..lines.len().min(at + 1 + pick % 3);
        match kind {
            1 => drop(lines.drain(block)),
            2 if at < lines.len() => lines[at] = line(pool, pick, &tag),
            3 if at < lines.len() => {
                let places: Vec<_> = lines[at].match_indices("stop").map(|(at, _)| at).collect();
                if let Some(place) = places.get(pick % 2).or(places.first()) {
                    lines[at].replace_range(*place..place + "stop".len(), &tag);
                }
            }
            4 => {
                let moved: Vec<_> = lines.drain(block).collect();
                let to = pick % (lines.len() + 1);
                lines.splice(to..to, moved);
            }
            _ => lines.insert(at, line(pool, pick, &tag)),
        }
    }
    lines.concat()
}

/// A base and two edited copies of it.
fn related(pool: &'static [&str]) -> impl Strategy<Value = [String; 3]> {
    let steps = || vec((0..5u8, 0..60usize, 0..60usize), 0..4);
    (vec(0..60usize, 0..12), steps(), steps()).prop_map(|(picks, ours, theirs)| {
        let base = lines(pool, &picks);
        [base.concat(), edited(pool, &base, &ours, 'O'), edited(pool, &base, &theirs, 'T')]
    })
}

/// Three texts of any characters, which have most of their pieces in common.
fn arbitrary() -> impl Strategy<Value = [String; 3]> {
    let scrap = prop_oneof![9 => select(SCRAPS).prop_map(String::from), 1 => any::<char>().prop_map(String::from)];
    vec((scrap, 0..12usize), 0..30).prop_map(|scraps| {
        let kept = |version| scraps.iter().filter(move |(_, lacks)| *lacks != version);
        [0, 1, 2].map(|version| kept(version).map(|(scrap, _)| scrap.as_str()).collect())
    })
}

fn styles() -> impl Strategy<Value = Style> {
    select(&[Style::Markdown, Style::Markdown, Style::Settings, Style::Lines])
}

fn merge_headers(headers: &[String; 3]) -> Vec<Chunk> {
    let [base, ours, theirs] = headers.each_ref().map(|header| format!("---\n{header}---\nBody\n"));
    let chunks = merge(&base, &ours, &theirs, Style::Markdown);
    assert_well_formed(&chunks, &ours);
    chunks
}

fn decided(chunks: &[Chunk]) -> [String; 2] {
    [show(chunks, |clash| clash.ours.clone()), show(chunks, |clash| clash.theirs.clone())]
}

fn tags(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric());
    words.filter(|word| word.starts_with(['B', 'O', 'T']) && word.ends_with('x'))
}

/// With the clashes decided for a side, all that it added is there and all that it deleted is gone.
/// Nothing is doubled, and what neither side touched stays.
fn assert_keeps_edits([base, ours, theirs]: &[String; 3], chunks: &[Chunk]) {
    for (result, own, other) in
        decided(chunks).iter().zip([(ours, theirs), (theirs, ours)]).map(|(r, (a, b))| (r, a, b))
    {
        for tag in tags(base).chain(tags(own)) {
            let count = tags(result).filter(|found| *found == tag).count();
            let expected = match [base, own, other].map(|text| text.contains(tag)) {
                [_, false, _] => 0..=0,
                [true, true, false] if clean(chunks).is_some() => 0..=0,
                [true, true, false] => 0..=1,
                _ => 1..=1,
            };
            assert!(expected.contains(&count), "{count} of {tag} in {result:?} from {chunks:?}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn one_change_comes_through_exactly([base, changed, _] in arbitrary(), style in styles()) {
        for (ours, theirs) in [(&changed, &base), (&base, &changed), (&changed, &changed)] {
            assert_eq!(clean(&merge(&base, ours, theirs, style)).as_ref(), Some(&changed));
        }
    }

    #[test]
    fn the_verdict_is_the_same_both_ways(
        [base, ours, theirs] in prop_oneof![arbitrary(), related(BODY)],
        style in styles(),
    ) {
        let (chunks, mirrored) = (merge(&base, &ours, &theirs, style), merge(&base, &theirs, &ours, style));
        assert_well_formed(&chunks, &ours);
        assert_eq!(clean(&chunks).is_some(), clean(&mirrored).is_some());
    }

    #[test]
    fn no_edit_is_lost_or_doubled(texts in related(BODY), style in styles()) {
        assert_keeps_edits(&texts, &merge(&texts[0], &texts[1], &texts[2], style));
    }

    #[test]
    fn fences_stay_closed(texts in related(FENCED)) {
        let is_sound = |text: &String| Blocks::scan(text).broken_fences == 0;
        if texts.iter().all(is_sound) {
            let chunks = merge(&texts[0], &texts[1], &texts[2], Style::Markdown);
            assert!(decided(&chunks).iter().all(is_sound), "{chunks:?}");
        }
    }

    #[test]
    fn no_key_is_lost_or_doubled(headers in related(ENTRIES)) {
        if headers.iter().all(|header| values::parse(header).is_some()) {
            assert_keeps_edits(&headers, &merge_headers(&headers));
        }
    }

    #[test]
    fn frontmatter_stays_valid(headers in prop_oneof![related(ENTRIES), related(HEADER_LINES)]) {
        let chunks = merge_headers(&headers);
        if headers[1..].iter().all(|header| values::parse(header).is_some()) {
            for text in decided(&chunks) {
                assert!(values::parse(&text[locate(&text).unwrap().header()]).is_some(), "{text}");
            }
        }
    }
}
