//! A change of form alone is no edit, and never causes a conflict.

use super::super::same_meaning;
use super::{Style, check, clean, merge};

/// A text, and the same as a formatter leaves it. Each has the word `old`, for an edit to replace.
const REFORMATTED: &[[&str; 2]] = &[
    ["* old one\n* two\n", "- old one\n- two\n"],
    ["*   one\n    +   old two\n", "- one\n  - old two\n"],
    ["1) one\n1) old two\n", "1. one\n2. old two\n"],
    ["- one\n\n- old two\n- three\n", "- one\n\n- old two\n\n- three\n"],
    ["An *old* and __bold__ a * b.\n", "An _old_ and **bold** a \\* b.\n"],
    ["An [old](a.md 'T') link.\n", "An [old](a.md \"T\") link.\n"],
    [
        "a|b\n:-|-\nold|long cell\n",
        "| a   | b         |\n| :-- | --------- |\n| old | long cell |\n",
    ],
    [">Go to the old\nmill.\n", "> Go to the old\n> mill.\n"],
    ["Go to the old mill. Wait by the gate.\n", "Go to the\nold mill. Wait\nby the gate.\n"],
    ["Name: old mill\nType: place\n", "Name: old mill Type: place\n"],
    ["~~~ sh\nold  \n~~~\n", "```sh\nold\n```\n"],
    ["~~~\n```\nold\n```\n~~~\n", "````\n```\nold\n```\n````\n"],
    ["The old way\n===\n***\n", "# The old way\n\n---\n"],
    ["## The old way ##\nSteps:\n- one\n\n\n", "## The old way\n\nSteps:\n\n- one\n"],
];

#[test]
fn a_formatter_changes_no_meaning() {
    for [before, after] in REFORMATTED {
        assert!(same_meaning(before, after), "{before}");
        assert!(!same_meaning(&before.replace("old", "new"), after), "{before}");
    }
    let header = "\u{feff}---\r\nname: 'a'\r\ntools:\r\n- b\r\n---\r\nText\r\n";
    assert!(same_meaning(header, "---\nname: \"a\"\ntools: [b]\n---\n\nText\n"));
}

#[test]
fn all_that_a_reader_would_notice_is_an_edit() {
    for [a, b] in [
        ["Go.\n", "Go!\n"],
        ["Go.\n", "Go:\n"],
        ["Go.\n", "**Go.**\n"],
        ["Go. Stop.\n", "Go.\n\nStop.\n"],
        ["Go.\nStop.\n", "Go.  \nStop.\n"],
        ["# Go\n", "## Go\n"],
        ["- a\n- b\n", "- a\n  - b\n"],
        ["- a\n", "1. a\n"],
        ["1. a\n", "2. a\n"],
        ["- [ ] a\n", "- [x] a\n"],
        ["`a b`\n", "`a  b`\n"],
        ["```\na\n```\n", "```\n  a\n```\n"],
        ["<x>\n```\na\n\nb\n  c\n```\n</x>\n", "<x>\n```\na\n\nb\nc\n```\n</x>\n"],
        ["<!-- a -->\n", "<!-- b -->\n"],
        ["[unused]: a.md\n", "[unused]: a_md\n"],
        ["| a |\n|-|\n| b | extra |\n", "| a |\n|-|\n| b | other |\n"],
        ["---\na: 1\n---\n", "---\na: '1'\n---\n"],
        ["---\na: 1\n---\n", "---\na: 1 # why\n---\n"],
        ["---\na: b: c\n---\n", "---\na: b; c\n---\n"],
    ] {
        assert!(!same_meaning(a, b), "{a}");
    }
}

#[test]
fn an_edit_arrives_in_a_reformatted_text_that_has_an_edit_too() {
    for [before, after] in REFORMATTED {
        let base = format!("First.\n\n{before}");
        let ours = format!("Mine.\n\n{after}");
        let theirs = base.replace("old", "new");
        for (one, other) in [(&ours, &theirs), (&theirs, &ours)] {
            let merged = clean(&merge(&base, one, other, Style::Markdown));
            let expected = ours.replace("old", "new");
            assert!(merged.as_ref().is_some_and(|it| same_meaning(it, &expected)), "{merged:?}");
        }
    }
}

#[test]
#[rustfmt::skip]
fn each_part_keeps_the_form_that_a_side_gave_it() {
    check(Style::Markdown, &[
        ("a bullet and its text", ["* a b\n* c d\n", "- a b\n- c d\n", "* a b\n* c e\n", "- a b\n- c e\n"]),
        ("a new item takes the list's bullet", ["* a\n* b\n", "- a\n- b\n", "* a\n* n\n* b\n", "- a\n- n\n- b\n"]),
        ("a new child takes the list's indent", [
            "1.  a\n    * b\n", "1. a\n   - b\n", "1.  a\n    * b\n    * n\n", "1. a\n   - b\n   - n\n",
        ]),
        ("two rows, one of them padded anew", [
            "| a | b |\n|-|-|\n| c | d |\n| e | f |\n", "| a    | b |\n| ---- | - |\n| long | d |\n| e    | f |\n", "| a | b |\n|-|-|\n| c | d |\n| e | g |\n",
            "| a    | b |\n| ---- | - |\n| long | d |\n| e | g |\n",
        ]),
        ("wrapped anew and edited", [
            "Go to the old mill. Wait by the gate.\n", "Go to the new\nmill. Wait by\nthe gate.\n", "Go to the old mill. Wait by the door.\n",
            "Go to the new\nmill. Wait by the door.\n",
        ]),
        ("a line cut in two", ["Go far. Stop.\n", "Go far.\nStop.\n", "Go far. End.\n", "Go far.\nEnd.\n"]),
        ("a list of two styles that nobody touched", ["A.\n\n* a\n- b\n\nZ.\n", "B.\n\n* a\n- b\n\nZ.\n", "A.\n\n* a\n- b\n\nY.\n", "B.\n\n* a\n- b\n\nY.\n"]),
    ]);
}
