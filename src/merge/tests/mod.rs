//! Checks that the tests of the merge share, and the tests of its interface.

mod form;
mod frontmatter;
mod laws;
mod markdown;

use super::{Chunk, Clash, Style, clean, merge};

/// A name, then base, ours, theirs, and the result with each clash as `⟦ours¦theirs⟧`.
type Case<'a> = (&'a str, [&'a str; 4]);

/// Merges each case both ways round.
#[track_caller]
fn check(style: Style, cases: &[Case]) {
    let mut failures = Vec::new();
    for (name, [base, ours, theirs, expected]) in cases {
        let chunks = merge(base, ours, theirs, style);
        assert_well_formed(&chunks, ours);
        let shown = show(&chunks, |clash| format!("⟦{}¦{}⟧", clash.ours, clash.theirs));
        let mirrored = merge(base, theirs, ours, style);
        if shown != *expected || clean(&mirrored).is_some() != clean(&chunks).is_some() {
            failures.push(format!("{name}: {shown:?}, and mirrored {:?}", clean(&mirrored)));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn show(chunks: &[Chunk], decide: impl Fn(&Clash) -> String) -> String {
    let texts = chunks.iter().map(|chunk| match chunk {
        Chunk::Clean(text) => text.clone(),
        Chunk::Clash(clash) => decide(clash),
    });
    texts.collect()
}

/// Chunks alternate, all but the last are whole lines, and a clash lies within our text.
#[track_caller]
fn assert_well_formed(chunks: &[Chunk], ours: &str) {
    for (at, chunk) in chunks.iter().enumerate() {
        let next = chunks.get(at + 1);
        let is_whole = |text: &str| next.is_none() || text.is_empty() || text.ends_with('\n');
        let is_sound = match chunk {
            Chunk::Clean(text) => {
                !text.is_empty() && is_whole(text) && !matches!(next, Some(Chunk::Clean(_)))
            }
            Chunk::Clash(clash) => {
                clash.ours != clash.theirs
                    && [&clash.base, &clash.ours, &clash.theirs].iter().all(|text| is_whole(text))
                    && (1..=ours.lines().count() + 1).contains(&clash.line)
                    && !matches!(next, Some(Chunk::Clash(_)))
            }
        };
        assert!(is_sound, "{chunks:?}");
    }
}

#[test]
fn the_extension_picks_the_style() {
    for name in ["SKILL.md", "a/b.MD", "a.b.Markdown", "page.mdx"] {
        assert_eq!(Style::for_file(name), Style::Markdown, "{name}");
    }
    for name in ["run.sh", "md", "a.md/b", "a.md.bak", ""] {
        assert_eq!(Style::for_file(name), Style::Lines, "{name}");
    }
}

#[test]
fn markers_stand_on_lines_of_their_own() {
    let marked = |base, ours, theirs| {
        show(&merge(base, ours, theirs, Style::Lines), |clash| clash.with_markers("you", "them"))
    };
    assert_eq!(marked("a\nb", "a\nc", "a\nd"), "a\n<<<<<<< you\nc\n=======\nd\n>>>>>>> them\n");
    assert_eq!(marked("a\n", "", "b\n"), "<<<<<<< you\n=======\nb\n>>>>>>> them\n");
}

#[test]
fn a_clash_has_its_base_and_its_line_in_our_text() {
    let chunks = merge(
        "---\nname: a\nmodel: x\n---\none\ntwo\nthree\n",
        "---\n# note\nname: a\nmodel: y\n---\nzero\none\n2\nthree\n",
        "---\nmodel: z\n---\none\nII\nthree\n",
        Style::Markdown,
    );
    let clashes = chunks.iter().filter_map(|chunk| match chunk {
        Chunk::Clash(clash) => Some((clash.base.as_str(), clash.line)),
        Chunk::Clean(_) => None,
    });
    assert_eq!(clashes.collect::<Vec<_>>(), [("model: x\n", 4), ("two\n", 8)]);
}

#[test]
#[rustfmt::skip]
fn the_ends_of_a_file_merge_in_every_style() {
    for style in [Style::Markdown, Style::Settings, Style::Lines] {
        check(style, &[
            ("both added alike", ["", "a\n", "a\n", "a\n"]),
            ("both added", ["", "a\nb\nz\n", "a\nc\nz\n", "a\n⟦b\n¦c\n⟧z\n"]),
            ("emptied against changed", ["a\n", "", "b\n", "⟦¦b\n⟧"]),
            ("newline added", ["a\nb", "a\nb\n", "a\nc", "a\nc\n"]),
            ("newline removed", ["a\nb\n", "a\nb", "a\nb\nc\n", "a\nb\nc"]),
            ("no newline anywhere", ["a\nb\nc", "A\nb\nc", "a\nb\nc\nd", "A\nb\nc\nd"]),
            ("last line deleted", ["a\nb\nc", "a\nb", "a\nb\nd", "a\n⟦b¦b\nd⟧"]),
            ("BOM stays first", ["a\n", "\u{feff}a\n", "z\na\n", "\u{feff}z\na\n"]),
            ("BOM before a deletion", ["\u{feff}a\nb\n", "\u{feff}b\n", "\u{feff}A\nb\n", "⟦\u{feff}b\n¦\u{feff}A\nb\n⟧"]),
            ("BOM before an insertion", ["\u{feff}a\n", "\u{feff}b\na\n", "\u{feff}c\na\n", "⟦\u{feff}b\n¦\u{feff}c\n⟧a\n"]),
            ("placeholders", ["\u{1}\nb\nc\n", "\u{2}\nb\nc\n", "\u{1}\nb\n\u{3}\n", "\u{2}\nb\n\u{3}\n"]),
        ]);
    }
}

#[test]
#[rustfmt::skip]
fn other_files_merge_as_in_git() {
    check(Style::Lines, &[
        ("apart", ["a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n", "A\nb\nC\n"]),
        ("neighbours", ["a\nb\n", "A\nb\n", "a\nB\n", "⟦A\nb\n¦a\nB\n⟧"]),
        ("beside a deletion", ["a\nb\nc\n", "a\nc\n", "a\nb\nx\nc\n", "a\n⟦¦b\nx\n⟧c\n"]),
        ("same change", ["a\nb\nc\n", "A\nb\nc\n", "A\nb\nC\n", "A\nb\nC\n"]),
        ("sentences", ["Go. Stop.\n", "Run. Stop.\n", "Go. End.\n", "⟦Run. Stop.\n¦Go. End.\n⟧"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn settings_merge_by_whole_lines() {
    check(Style::Settings, &[
        ("neighbours", ["a = 1\nb = 1\n", "a = 2\nb = 1\n", "a = 1\nb = 2\n", "a = 2\nb = 2\n"]),
        ("one line", ["a = Go. Stop.\n", "a = Run. Stop.\n", "a = Go. End.\n", "⟦a = Run. Stop.\n¦a = Go. End.\n⟧"]),
        ("a key for a deleted table", [
            "[a]\nx = 1\n[b]\ny = 1\n", "[a]\nx = 1\n", "[a]\nx = 1\n[b]\ny = 1\nz = 1\n",
            "[a]\nx = 1\n⟦¦[b]\ny = 1\nz = 1\n⟧",
        ]),
        ("a table beside a deleted one", [
            "[a]\nv = 1\n\n[b]\nv = 1\n", "[a]\nv = 1\n", "[a]\nv = 1\n\n[b]\nv = 1\n\n[c]\nv = 1\n",
            "[a]\nv = 1\n\n[c]\nv = 1\n",
        ]),
        ("a table like the next, which changed", [
            "[[item]]\nname = b\n", "[[item]]\nname = a\n\n[[item]]\nname = b\n", "[[item]]\npin = 1\nname = b\n",
            "[[item]]\nname = a\n\n[[item]]\npin = 1\nname = b\n",
        ]),
    ]);
}

#[test]
fn a_long_text_with_no_unique_line_merges_exactly() {
    let text = |ours: bool, theirs: bool| -> String {
        let line = |at: usize| match at % 1000 {
            100 if ours => String::new(),
            300 | 301 if ours => format!("line {} is ours\n", at % 700),
            600 if theirs => format!("added\nand more\nline {}\n", at % 700),
            _ => format!("line {}\n", at % 700),
        };
        (0..10_000).map(line).collect()
    };
    let merged =
        merge(&text(false, false), &text(true, false), &text(false, true), Style::Markdown);
    assert!(clean(&merged) == Some(text(true, true)));
}

#[test]
fn a_diff_that_runs_out_of_steps_is_coarse_and_still_right() {
    let noise = |seed: usize| -> Vec<&str> {
        (0..240_000_usize)
            .map(|at| ["a", "b"][(at * at / seed).count_ones() as usize % 2])
            .collect()
    };
    let [old, new] = [noise(3), noise(7)];
    let operations = super::diff_operations(&old, &new);
    let changes = operations.iter().flat_map(|operation| operation.iter_changes(&old, &new));
    let kept = changes.filter(|change| change.tag() != similar::ChangeTag::Delete);
    assert!(kept.map(|change| change.value()).eq(new.iter().copied()));
    assert!(operations.iter().any(|operation| operation.old_range().len() > 1000));
}
