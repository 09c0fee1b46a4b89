//! A repaired document needs no more repair, and says what the original meant.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::model::skill::Skill;

fn repaired(text: &str) -> Option<String> {
    let skill = Skill::parse(text, "folder").ok()?;
    Some(apply_edits(text, skill.document.repairs.iter().flat_map(|repair| &repair.edits)))
}

#[track_caller]
fn assert_repair(before: &str, after: &str) {
    for newline in ["\n", "\r\n"] {
        let file = |header: &str| format!("---\n{header}\n---\nBody.\n").replace('\n', newline);
        assert_eq!(repaired(&file(before)), Some(file(after)));
    }
}

#[test]
fn each_repair_changes_only_what_is_wrong() {
    for (before, after) in [
        (
            "argument-hint: [file] # shown in the menu",
            "argument-hint: \"[file]\" # shown in the menu",
        ),
        ("user-invocable: \"false\" # internal", "user-invocable: false # internal"),
        ("disable-model-invocation: yes", "disable-model-invocation: true"),
        ("disable-model-invocation: True", "disable-model-invocation: True"),
        ("allowed-tools: # none yet", "# allowed-tools: # none yet"),
        ("# --- more ---\nlicense: MIT # ---", "# === more ===\nlicense: MIT # ==="),
        ("note: a --- b", "note: \"a --\\u002d b\""),
        ("note: |\n  a\n  ---\n  b", "note: \"a\\n--\\u002d\\nb\\n\""),
        ("note: a\u{2028}b", "note: \"a\\u2028b\""),
        ("note: \"a\nuser: b\"", "note: \"a user: b\""),
        ("note: \"a # b\"", "note: \"a # b\""),
    ] {
        let header = |line: &str| format!("name: a\ndescription: b\n{line}");
        assert_repair(&header(before), &header(after));
    }
}

#[test]
fn a_new_name_keeps_the_comment_on_its_line() {
    assert_repair("name: My Skill # why\ndescription: b", "name: my-skill # why\ndescription: b");
    assert_repair("name: # why\ndescription: b", "name: folder # why\ndescription: b");
    assert_repair("name: 12 # why\ndescription: b", "name: \"12\" # why\ndescription: b");
}

#[test]
fn a_name_is_added_to_a_map_in_braces() {
    assert_repair("{description: b}", "description: b\nname: folder");
}

#[test]
fn a_file_that_is_saved_oddly_is_told_why() {
    let message = |bytes: &[u8]| decode(Some(bytes)).and_then(Document::parse).unwrap_err().message;
    assert!(message(b"---\rname: a\r---\r").contains("carriage return"));
    assert!(message(b"-\0-\0-\0\n\0").contains("UTF-16"));
}

fn values() -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &[
        "a", "B", "é", " ", ": ", " #", "\"", "'", "[", "]", "{", "}", "*", "-", "---", "\n  ",
        "\n", "12", "true", "|", ">", "\\", "\u{85}", "\u{a0}", "\t", "`", ",",
    ];
    prop::collection::vec(prop::sample::select(PIECES), 0..5).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn repairs_settle_in_one_round_and_keep_the_meaning(
        lead in prop::sample::select(&["", "\u{feff}", "\n", "<!-- c -->\n"][..]),
        key in prop::sample::select(&["note", "argument-hint", "user-invocable", "allowed-tools"][..]),
        name in values(),
        description in values(),
        other in values(),
    ) {
        let text = format!("{lead}---\nname: {name}\ndescription: x{description}\n{key}: {other}\n---\nBody.\n");
        if let Some(after) = repaired(&text) {
            let (old, new) = (Skill::parse(&text, "folder").unwrap(), Skill::parse(&after, "folder"));
            let new = new.map_err(|error| TestCaseError::fail(format!("{error}: {after:?}")))?;
            prop_assert_eq!((&old.name, &old.description), (&new.name, &new.description));
            prop_assert_eq!(old.document.fields.get(key), new.document.fields.get(key));
            prop_assert_eq!(repaired(&after), Some(after.clone()));
        }
    }

    #[test]
    fn a_written_text_reads_back_unchanged(text in values()) {
        let line = format!("key: {}\n", yaml::scalar(&text));
        prop_assert!(!line.contains("---"));
        prop_assert_eq!(&yaml::parse_map(&line).unwrap()["key"], &text);
    }
}
