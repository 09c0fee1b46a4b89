//! Merges of Markdown bodies.

use super::{Style, check, clean, merge};

#[test]
#[rustfmt::skip]
fn neighbouring_lines() {
    check(Style::Markdown, &[
        ("both apply", ["a\nb\nc\n", "A\nb\nC\n", "a\nB\nc\n", "A\nB\nC\n"]),
        ("one change shared", ["a\nb\nc\n", "A\nB\nc\n", "a\nB\nC\n", "A\nB\nC\n"]),
        ("only the line that clashes", [
            "Use the red pen.\nUse a big map.\n", "Use the blue pen.\nUse a small map.\n", "Use the red pen.\nUse a flat map.\n",
            "Use the blue pen.\n⟦Use a small map.\n¦Use a flat map.\n⟧",
        ]),
        ("inserted after a changed line", [
            "Use the red pen.\nGet a map.\n", "Use the blue pen.\nGet a map.\n", "Use the red pen.\nNew.\nGet a map.\n",
            "Use the blue pen.\nNew.\nGet a map.\n",
        ]),
        ("insertions at one place", ["a\nz\n", "a\nb\nz\n", "a\nc\nz\n", "a\n⟦b\n¦c\n⟧z\n"]),
        ("a longer insertion", ["a\nz\n", "a\nb\nz\n", "a\nb\nc\nz\n", "a\nb\n⟦¦c\n⟧z\n"]),
        ("paragraphs appended", ["a\n", "a\n\nb\n", "a\n\nc\n", "a\n\n⟦b\n¦c\n⟧"]),
        ("a line and a paragraph appended", ["a\n", "a\nb\n", "a\n\nc\n", "a\nb\n\nc\n"]),
        ("one insertion, beside a change", [
            "use the red pen\n\nz\n", "use the blue pen\n\nnew\n\nz\n", "use the red pen\n\nnew\n\nz\n",
            "use the blue pen\n\nnew\n\nz\n",
        ]),
        ("one insertion, within two rewrites", ["a\nb\n", "A\nnew\nb\n", "a\nnew\nB\n", "⟦A\nnew\nb\n¦a\nnew\nB\n⟧"]),
        ("a rewrite stays whole", ["a\nb\nc\n", "x\ny\nz\n", "a\nB\nc\n", "⟦x\ny\nz\n¦a\nB\nc\n⟧"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn deletions() {
    let sections = "# A\n\na\n\n# B\n\n- b\n\n# C\n";
    let without_b = "# A\n\na\n\n# C\n";
    check(Style::Markdown, &[
        ("against a change", ["a\nb\nc\n", "a\nc\n", "a\nB\nc\n", "a\n⟦¦B\n⟧c\n"]),
        ("against a change, at the end", ["a\n\nb\n", "a\n", "a\n\nB\n", "a\n⟦¦\nB\n⟧"]),
        ("beside a change", ["a\nb\nc\n", "a\nc\n", "a\nb\nC\n", "a\nC\n"]),
        ("one within the other", ["a\nb\nc\nd\n", "a\nd\n", "a\nc\nd\n", "a\nd\n"]),
        ("the last two paragraphs", ["a\n\nb\n\nc\n", "a\n\nc\n", "a\n\nb\n", "a\n"]),
        ("two code blocks", ["```\na\n```\n\n```\nb\n```\n", "```\nb\n```\n", "```\na\n```\n", ""]),
        ("an item after a deleted one", ["- a\n- b\n", "- a\n", "- a\n- b\n- c\n", "- a\n- c\n"]),
        ("a child of a deleted item", ["- a\n- b\n", "- a\n", "- a\n- b\n  - c\n", "- a\n⟦¦- b\n  - c\n⟧"]),
        ("a line within", [sections, without_b, "# A\n\na\n\n# B\n\n- b\n- c\n\n# C\n", "# A\n\na\n\n⟦¦# B\n\n- b\n- c\n\n⟧# C\n"]),
        ("a paragraph of its section", [sections, without_b, "# A\n\na\n\n# B\n\n- b\n\nc\n\n# C\n", "# A\n\na\n\n⟦¦# B\n\n- b\n\nc\n\n⟧# C\n"]),
        ("a section after it", [sections, without_b, "# A\n\na\n\n# B\n\n- b\n\n# N\n\n# C\n", "# A\n\na\n\n# N\n\n# C\n"]),
        ("a line that opens it", ["a\n\nb\n\nc\n", "a\n\nc\n", "a\n\nnew\nb\n\nc\n", "a\n\n⟦¦new\nb\n\n⟧c\n"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn moved_and_repeated_lines() {
    let (base, moved) = ("m\na\nb\nc\n", "a\nb\nc\nm\n");
    check(Style::Markdown, &[
        ("moved past a change", [base, moved, "m\na\nB\nc\n", "a\nB\nc\nm\n"]),
        ("moved alike", [base, moved, "a\nB\nc\nm\n", "a\nB\nc\nm\n"]),
        ("moved and changed", [base, moved, "M\na\nb\nc\n", "⟦¦M\n⟧a\nb\nc\n⟦m\n¦⟧"]),
        ("moved and deleted", [base, moved, "a\nb\nc\n", "a\nb\nc\n⟦m\n¦⟧"]),
        ("moved apart", ["m\na\nb\nc\nd\n", "a\nb\nc\nd\nm\n", "a\nb\nm\nc\nd\n", "a\nb\n⟦¦m\n⟧c\nd\n⟦m\n¦⟧"]),
        ("moved, reworded and deleted", [
            "Go. Stop.\na\nb\n", "a\nb\nGo. End.\n", "a\nb\n", "a\nb\n⟦Go. End.\n¦⟧",
        ]),
        ("moved into a fence and deleted", [
            "m\n\n```\nb\n```\n\n\n", "b\n```\n\nm\n\n```\n\n", "b\n```\n\n\n", "b\n```\n\n⟦m\n\n```\n¦\n⟧\n",
        ]),
        ("added a line apart", ["\n\na\n", "\n\na\nx\n", "x\n\na\n", "⟦a\nx\n¦x\n\na\n⟧"]),
        ("moved onto a changed line", [base, "a\nb\nm\n", "m\na\nb\nC\n", "⟦¦m\n⟧a\nb\n⟦m\n¦C\n⟧"]),
        ("moved to where the other inserts", [base, moved, "m\na\nb\nc\nd\n", "⟦¦m\n⟧a\nb\nc\n⟦m\n¦d\n⟧"]),
        ("one of many changed twice", ["x\nx\nx\n", "x\na\nx\n", "x\nb\nx\n", "x\n⟦a\n¦b\n⟧x\n"]),
        ("two of many changed", ["x\nx\nx\n", "a\nx\nx\n", "x\nx\nb\n", "a\nx\nb\n"]),
        ("one of many deleted", ["x\nx\nx\n", "x\nx\n", "a\nx\nx\n", "⟦¦a\n⟧x\nx\n"]),
        ("a block like the next, which changed", [
            "```sh\nb\n```\n", "```sh\na\n```\n\n```sh\nb\n```\n", "```sh\nset -e\nb\n```\n",
            "```sh\na\n```\n\n```sh\nset -e\nb\n```\n",
        ]),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_sentence_is_one_however_it_is_wrapped() {
    for [base, ours, theirs] in [
        ["Delete the branch when\nthe tests have passed.\n", "Delete the branch when\nthe owner has agreed.\n", "Keep the branch unless\nthe tests have passed.\n"],
        ["Send the report to\nAlice at once.\n", "Send the report to\nBob at once.\n", "Hide the report from\nAlice at once.\n"],
        ["- Delete the branch when\n  the tests pass\n", "- Delete the branch when\n  the owner agrees\n", "- Keep the branch unless\n  the tests pass\n"],
        ["> Delete it\n> if the\n> tests pass.\n", "> Delete it\n> if the\n> tests fail.\n", "> Keep it\n> if the\n> tests pass.\n"],
        ["---\nd: Use it when\n  tests pass.\n---\n", "---\nd: Use it when\n  tests fail.\n---\n", "---\nd: Skip it when\n  tests pass.\n---\n"],
    ] {
        assert_eq!(clean(&merge(base, ours, theirs, Style::Markdown)), None, "{base}");
    }
    check(Style::Markdown, &[
        ("two that share a line", [
            "Go to the old\nmill. Wait by the\nred gate.\n", "Go to the new\nmill. Wait by the\nred gate.\n", "Go to the old\nmill. Hide by the\nred gate.\n",
            "Go to the new\nmill. Hide by the\nred gate.\n",
        ]),
        ("labelled lines are no sentence", [
            "**Name:** the old mill house\n**Type:** a place to wait.\n", "**Name:** the new mill house\n**Type:** a place to wait.\n",
            "**Name:** the old mill house\n**Type:** a place to hide.\n", "**Name:** the new mill house\n**Type:** a place to hide.\n",
        ]),
    ]);
}

#[test]
#[rustfmt::skip]
fn an_insertion_needs_what_gave_it_its_meaning() {
    let list = "Always:\n\n- run the tests\n- ask first\n\nEnd.\n";
    let longer = "Always:\n\n- run the tests\n- back up the data\n- ask first\n\nEnd.\n";
    for [base, ours, theirs] in [
        [list, longer, "Never:\n\n- skip the tests\n- act without asking\n\nEnd.\n"],
        [list, longer, "Never:\n\n- run the tests\n- ask first\n\nEnd.\n"],
        [list, longer, "Always:\n\n- lock every door\n- wear a helmet\n\nEnd.\n"],
        ["- Allowed\n  - read\n", "- Allowed\n  - read\n  - write\n", "- Forbidden\n  - read\n"],
        ["| Do | Why |\n|-|-|\n| a | b |\n", "| Do | Why |\n|-|-|\n| a | b |\n| c | d |\n", "| Avoid | Why |\n|-|-|\n| a | b |\n"],
        ["Run the tests.\n", "Run the tests. They are quick.\n", "Deploy to production.\n"],
        ["# Do\n\nTest it.\n", "# Do\n\nTest it.\n\nBack it up.\n", "# Avoid\n\nLong meetings.\n"],
    ] {
        for (ours, theirs) in [(ours, theirs), (theirs, ours)] {
            assert_eq!(clean(&merge(base, ours, theirs, Style::Markdown)), None, "{ours}{theirs}");
        }
    }
    check(Style::Markdown, &[
        ("a sibling was edited", [list, longer, &list.replace("the tests", "all the tests"), &longer.replace("the tests", "all the tests")]),
        ("a heading was renamed", ["# Tips\n\n- a\n", "# Tips\n\n- a\n- b\n", "# Advice\n\n- a\n", "# Advice\n\n- a\n- b\n"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn neighbouring_lines_of_code_clash_as_in_git() {
    let fenced = |cases: [&str; 4]| cases.map(|code| format!("```\n{code}```\n"));
    for (name, texts) in [
        ("changed", fenced(["a\nb\n", "A\nb\n", "a\nB\n", "⟦A\nb\n¦a\nB\n⟧"])),
        ("inserted in what is indented", fenced(["a()\nb()\n", "a()\nx()\nb()\n", "if c:\n  a()\n  b()\n", "⟦a()\nx()\nb()\n¦if c:\n  a()\n  b()\n⟧"])),
        ("inserted beside a change", fenced(["let a = 1\n", "let a = 1\nuse(a)\n", "let b = 1\n", "⟦let a = 1\nuse(a)\n¦let b = 1\n⟧"])),
        ("deleted beside a change", fenced(["a\nb\n", "b\n", "a\nB\n", "⟦b\n¦a\nB\n⟧"])),
        ("one indented", fenced(["a: 1\nb: 1\n", "a: 1\n  b: 1\n", "a: 2\nb: 1\n", "⟦a: 1\n  b: 1\n¦a: 2\nb: 1\n⟧"])),
        ("a line apart", fenced(["a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n", "A\nb\nC\n"])),
        ("but for a comment", fenced(["# Go\nrun\n", "# Go now\nrun\n", "# Go\nwalk\n", "# Go now\nwalk\n"])),
        ("but for quotes and spaces", fenced(["a = 'x'\nb = 1\n", "a=\"x\"\nb = 1\n", "a = 'x'\nb = 2\n", "a=\"x\"\nb = 2\n"])),
        ("but for one replacement", fenced(["cd old x\nls old y\n", "cd new x\nls old y\n", "cd old x\nls new y\n", "cd new x\nls new y\n"])),
    ] {
        check(Style::Markdown, &[(name, texts.each_ref().map(String::as_str))]);
    }
}

#[test]
#[rustfmt::skip]
fn numbered_lists_and_tables() {
    let (list, table) = ("1. Wash it\n2. Dry it\n", "| a | b |\n|-|-|\n| c | d |\n");
    let (longer, wider) = ("1. Soak\n2. Wash it\n3. Dry it\n", "| a | b | x |\n|-|-|-|\n| c | d | y |\n");
    check(Style::Markdown, &[
        ("renumbered and reworded", [list, longer, "1. Wash it\n2. Dry it well\n", "1. Soak\n2. Wash it\n3. Dry it well\n"]),
        ("a number would repeat", [
            list, longer, "1. Wash it\n2. Dry it\n3. Fold\n",
            "⟦1. Soak\n2. Wash it\n3. Dry it\n¦1. Wash it\n2. Dry it\n3. Fold\n⟧",
        ]),
        ("every item is 1", ["1. a\n1. b\n", "1. z\n1. a\n1. b\n", "1. a\n1. b\n1. c\n", "1. z\n1. a\n1. b\n1. c\n"]),
        ("neighbouring rows", [table, "| A | b |\n|-|-|\n| c | d |\n", "| a | b |\n|:-|-|\n| c | d |\n", "| A | b |\n|:-|-|\n| c | d |\n"]),
        ("a row would lack a column", [
            table, wider, "| a | b |\n|-|-|\n| c | d |\n| e | f |\n",
            "⟦| a | b | x |\n|-|-|-|\n| c | d | y |\n¦| a | b |\n|-|-|\n| c | d |\n| e | f |\n⟧",
        ]),
    ]);
}

#[test]
#[rustfmt::skip]
fn fences() {
    check(Style::Markdown, &[
        ("opened around a change", ["a\nb\nc\n", "```\na\nb\nc\n```\n", "a\nB\nc\n", "⟦```\na\nb\nc\n```\n¦a\nB\nc\n⟧"]),
        ("removed around a change", ["```\na\nb\n```\n", "a\nb\n", "```\na\nx\nb\n```\n", "⟦a\nb\n¦```\na\nx\nb\n```\n⟧"]),
        ("opened beside a change", ["a\nb\n", "```\na\n```\nb\n", "a\nB\n", "```\na\n```\nB\n"]),
        ("other marks", ["```\na\n```\n", "~~~\na\n~~~\n", "```\nA\n```\n", "~~~\nA\n~~~\n"]),
        ("other marks and a language", ["```\na\n```\n", "~~~\na\n~~~\n", "```sh\na\n```\n", "```sh\na\n```\n"]),
        ("mended by the other side", ["```\na\nb\nc\n", "```\na\n```\nb\nc\n", "```\na\nb\nC\n", "```\na\n```\nb\nC\n"]),
        ("a closing fence read as an opening one", [
            "a\n```sh\nb\n\nc\n```\n\n\n```\ne\n```\n", "x\na\n```sh\nb\n\nc\n```\n\n\ny\n```\ne\n```\n", "```\nd\n```\n\n```\ne\n```\n",
            "⟦x\na\n```sh\nb\n\nc\n¦```\nd\n⟧```\n\n\ny\n```\ne\n```\n",
        ]),
        ("closed twice", ["```\na\nb\nc\n", "```\na\n```\nb\nc\n", "```\na\nb\n```\nc\n", "```\na\n⟦```\nb\n¦b\n```\n⟧c\n"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn sentences() {
    let base = "Go now. Wait here. Stop.\n";
    check(Style::Markdown, &[
        ("both apply", [base, "Go soon. Wait here. Stop.\n", "Go now. Wait there. Stop.\n", "Go soon. Wait there. Stop.\n"]),
        ("one shared", [base, "Go soon. Wait there. Stop.\n", "Go now. Wait there. End.\n", "Go soon. Wait there. End.\n"]),
        ("appended", [base, "Go now. Wait there. Stop.\n", "Go now. Wait here. Stop. Rest.\n", "Go now. Wait there. Stop. Rest.\n"]),
        ("deleted", [base, "Go now. Wait here.\n", "Go now. Stop.\n", "Go now.\n"]),
        ("two words of one", [base, "Run now. Wait here. Stop.\n", "Go soon. Wait here. Stop.\n", "⟦Run now. Wait here. Stop.\n¦Go soon. Wait here. Stop.\n⟧"]),
        ("a clash holds the other changes", [
            base, "Go soon. Wait there. Stop.\n", "Go now. Wait outside. End.\n",
            "⟦Go soon. Wait there. End.\n¦Go soon. Wait outside. End.\n⟧",
        ]),
        ("deleted and changed", [base, "Go now. Stop.\n", "Go now. Wait there. Stop.\n", "⟦Go now. Stop.\n¦Go now. Wait there. Stop.\n⟧"]),
        ("both appended", ["Go.\n", "Go. Run.\n", "Go. Walk.\n", "⟦Go. Run.\n¦Go. Walk.\n⟧"]),
        ("a full stop lost", ["Go now.\n", "Go now\n", "Go now. Stop.\n", "⟦Go now\n¦Go now. Stop.\n⟧"]),
        ("a hard break", ["Go. Stop.\n", "Go. Stop.  \n", "Go. End.\n", "Go. End.  \n"]),
    ]);
}

/// Whether `left` and `right` in `text` can be changed apart.
fn splits(text: &str) -> bool {
    let (ours, theirs) = (text.replace("left", "port"), text.replace("right", "starboard"));
    let merged = clean(&merge(text, &ours, &theirs, Style::Markdown));
    merged.inspect(|merged| assert_eq!(*merged, ours.replace("right", "starboard"))).is_some()
}

#[test]
fn where_a_sentence_ends() {
    for text in [
        "Go left! Is it right?",
        "go left. then right.",
        "> - **Go left.** Then right.",
        "Run `left.sh`. `right | x` is next.",
        "See [left](a.md). (Then right.)",
        "Say \"left.\" Then right.",
        "Keep *.left files. Drop right ones.",
        "Use left 1.2. Then right.",
        "向left走。然后right！",
        "「left。」 次はright。",
        "Иди left. Потом right.",
        "- a\n  - b\n    - Go left. Then right.",
        "```\ncode\n```\nGo left. Then right.",
    ] {
        assert!(splits(text), "{text}");
    }
    for text in [
        "Go left, then right.",
        "Go left, e.g. Right or right.",
        "Pick left vs. Some right.",
        "Ask left J. Doe, right?",
        "See left no. 5 right.",
        "Go left... Or right.",
        "Open left.right now.",
        "Run `left. Then right`.",
        "Run ``left ` a. Then right``.",
        "See [left. Then](right.md).",
        "See <a title=\"left. Then\">right</a>.",
        "**Go left. Then right.**",
        "「left。次はright」",
        "| Go left. Then right. |",
        "a | b\n-|-\nGo left. Then right. | c",
        "```\nGo left. Then right.\n```",
        "````\n```\nGo left. Then right.\n````",
        "<example>\n~~~\nGo left. Then right.\n~~~\n</example>",
        "- ```\n  Go left. Then right.\n  ```",
        "> ```\n> Go left. Then right.",
        "a\n\n    Go left. Then right.",
        "a\n\n\tGo left. Then right.",
        "- a\n\n      Go left. Then right.",
    ] {
        assert!(!splits(text), "{text}");
    }
}
