//! Merges of frontmatter.

use super::{Case, Style, check};

/// Checks cases whose texts are the lines between the fences.
#[track_caller]
fn check_headers(cases: &[Case]) {
    for (name, headers) in cases {
        let files = headers.map(|header| format!("---\n{header}---\nBody\n"));
        check(Style::Markdown, &[(name, files.each_ref().map(String::as_str))]);
    }
}

#[test]
#[rustfmt::skip]
fn keys() {
    let base = "a: 1\nb: 1\n";
    check_headers(&[
        ("neighbours", [base, "a: 2\nb: 1\n", "a: 1\nb: 2\n", "a: 2\nb: 2\n"]),
        ("one key", [base, "a: 2\nb: 1\n", "a: 3\nb: 2\n", "⟦a: 2\n¦a: 3\n⟧b: 2\n"]),
        ("added at one place", [base, "a: 1\nx: 1\nb: 1\n", "a: 1\ny: 1\nb: 1\n", "a: 1\nx: 1\ny: 1\nb: 1\n"]),
        ("added alike in two places", [base, "x: 1\na: 1\nb: 1\n", "a: 1\nb: 1\nx: 1\n", "x: 1\na: 1\nb: 1\n"]),
        ("added with two values", [base, "x: 1\na: 1\nb: 1\n", "a: 1\nb: 1\n\"x\": 2\n", "⟦x: 1\n¦\"x\": 2\n⟧a: 1\nb: 1\n"]),
        ("deleted", [base, "b: 1\n", "a: 1\nb: 2\n", "b: 2\n"]),
        ("deleted and changed", [base, "b: 1\n", "a: 2\nb: 1\n", "⟦¦a: 2\n⟧b: 1\n"]),
        ("moved and changed", [base, "b: 1\na: 1\n", "a: 2\nb: 3\n", "b: 3\na: 2\n"]),
        ("moved and deleted", [base, "b: 1\na: 1\n", "b: 1\n", "b: 1\n"]),
        ("a base that repeats a key", [
            "a: 1\nb: 1\nb: 1\n", "x: 1\na: 1\nb: 1\n", "a: 1\nx: 2\nb: 1\n", "⟦x: 1\na: 1\nb: 1\n¦a: 1\nx: 2\nb: 1\n⟧",
        ]),
        ("an alias loses its anchor", ["a: &x 1\nb: 1\n", "a: 1\nb: 1\n", "a: &x 1\nb: *x\n", "⟦a: 1\nb: 1\n¦a: &x 1\nb: *x\n⟧"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn comments() {
    let base = "# top\na: 1\n\nb: 1\n";
    check_headers(&[
        ("survive", [base, "# Top\na: 1\n\nb: 1\n", "# top\na: 2\n\n# why\nb: 1\n", "# Top\na: 2\n\n# why\nb: 1\n"]),
        ("added with keys", ["a: 1\n", "a: 1\n# x\nx: 1\n", "a: 1\n# y\ny: 1\n", "a: 1\n# x\nx: 1\n# y\ny: 1\n"]),
        ("keys added below one", [base, "# top\nx: 1\na: 1\n\nb: 1\n", "# top\ny: 1\na: 1\n\nb: 1\n", "# top\nx: 1\ny: 1\na: 1\n\nb: 1\n"]),
        ("moved and deleted", [base, "a: 1\n\nb: 1\n# top\n", "a: 1\n\nb: 1\n", "a: 1\n\nb: 1\n"]),
        ("reworded twice", [base, "# one\na: 1\n\nb: 1\n", "# two\na: 1\n\nb: 1\n", "⟦# one\n¦# two\n⟧a: 1\n\nb: 1\n"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn values() {
    let (prose, list) = ("d: Go. Stop.\n", "t:\n- a\n- b\n");
    check_headers(&[
        ("sentences", [prose, "d: Run. Stop.\n", "d: Go. End.\n", "d: Run. End.\n"]),
        ("quoted", ["d: 'Go. Stop.'\n", "d: 'Run. Stop.'\n", "d: 'Go. Stop. End.'\n", "d: 'Run. Stop. End.'\n"]),
        ("newly quoted", [prose, "d: \"Go: now. Stop.\"\n", "d: Go. End.\n", "d: \"Go: now. End.\"\n"]),
        ("placeholders", [prose, "d: Go \u{1}. Stop.\n", "d: Go. End.\n", "d: Go \u{1}. End.\n"]),
        ("a quote would break it", [prose, "d: 'Run. Stop.'\n", "d: Go. Don't.\n", "⟦d: 'Run. Stop.'\n¦d: Go. Don't.\n⟧"]),
        ("a colon would break it", ["d: \"Go. Stop.\"\n", "d: Run. Stop.\n", "d: \"Go. End: now.\"\n", "⟦d: Run. Stop.\n¦d: \"Go. End: now.\"\n⟧"]),
        ("a comment would cut it", ["d: \"Go. Stop.\"\n", "d: Go. End.\n", "d: \"Go #1. Stop.\"\n", "⟦d: Go. End.\n¦d: \"Go #1. Stop.\"\n⟧"]),
        ("folded", ["d: >\n  Go. Stop.\n", "d: >\n  Run. Stop.\n", "d: >\n  Go. End.\n", "d: >\n  Run. End.\n"]),
        ("list items", [list, "t:\n- z\n- a\n- b\n", "t:\n- a\n", "t:\n- z\n- a\n"]),
        ("one list item", [list, "t:\n- a\n- x\n", "t:\n- a\n- y\n", "t:\n- a\n⟦- x\n¦- y\n⟧"]),
        ("indented anew", [list, "t:\n  - a\n  - b\n", "t:\n- z\n- a\n- b\n", "t:\n- z\n- a\n- b\n"]),
        ("indented anew and changed", [list, "t:\n  - a\n  - c\n", "t:\n- z\n- a\n- b\n", "⟦t:\n  - a\n  - c\n¦t:\n- z\n- a\n- b\n⟧"]),
        ("other quotes", ["t: ['a','b']\n", "t: [\"a\", \"b\"]\n", "t: ['a','c']\n", "t: ['a','c']\n"]),
        ("emptied between them", [list, "t:\n- a\n", "t:\n- b\n", "⟦t:\n- a\n¦t:\n- b\n⟧"]),
        ("a nested key would repeat", ["m:\n  a: 1\n", "m:\n  x: 1\n  a: 1\n", "m:\n  a: 1\n  x: 2\n", "⟦m:\n  x: 1\n  a: 1\n¦m:\n  a: 1\n  x: 2\n⟧"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn the_whole_header() {
    check(Style::Markdown, &[
        ("added by one side", ["a\n", "---\nx: 1\n---\na\n", "b\n", "---\nx: 1\n---\nb\n"]),
        ("added by both", ["a\n", "---\nx: 1\n---\na\n", "---\ny: 1\n---\nb\n", "---\nx: 1\ny: 1\n---\nb\n"]),
        ("removed and changed", ["---\nx: 1\n---\na\n", "a\n", "---\nx: 2\n---\na\n", "⟦¦---\nx: 2\n---\n⟧a\n"]),
        ("no body", ["---\nx: 1\n---", "---\nx: 2\n---", "---\nx: 1\n---\na\n", "---\nx: 2\n---\na\n"]),
        ("two rules, not a header", ["---\na\nb\n---\n", "---\nA\nb\n---\n", "---\na\nB\n---\n", "---\nA\nB\n---\n"]),
    ]);
}
