//! Modes, levels, suppression and the library's entry point.

use super::*;

#[test]
fn warnings_fail_only_when_strict() {
    let sandbox = sandbox_with(&[(SKILL, named("release"))]);
    sandbox.run("lint").ok().says("1 warning");
    sandbox.run("lint --strict").exits(1);
    sandbox.write("skillfoundry.toml", "[lint]\nstrict = true\n");
    sandbox.run("lint").exits(1);
}

#[test]
fn spec_makes_exactly_the_specifications_rules_errors() {
    let passes =
        |path: &str, text: String| sandbox_with(&[(path, text)]).run("lint --spec").code == Some(0);
    assert!(passes("skills/日本語/SKILL.md", named("日本語")));
    assert!(passes(SKILL, described(&"😀".repeat(1024))));
    assert!(passes(SKILL, item("allowed-tools: Bash\nmetadata:\n  version: 1.0\n", &token())));
    assert!(passes("agents/a.md", BODY.to_owned()));
    for text in [
        named("release"),
        named("Deploy"),
        item("argument-hint: a\n", ""),
        item("metadata:\n  tags:\n    - a\n", ""),
        item("compatibility:\n  - a\n", ""),
        item(&format!("compatibility: {}\n", "x".repeat(501)), ""),
        item("version: 1 # skillfoundry-ignore non-spec-key\n", ""),
    ] {
        assert!(!passes(SKILL, text.clone()), "{text}");
    }
}

#[test]
fn the_manifest_sets_levels_and_refuses_a_mistyped_one() {
    let sandbox =
        sandbox_with(&[(SKILL, format!("\u{feff}{}", named("release").replace("Watch it.", "")))]);
    let rules = "[lint.rules]\nbom = 'warning'\nname-differs-from-folder = 'error'\nbody-too-short = 'off'\n";
    sandbox.write("skillfoundry.toml", rules);
    assert_eq!(found(&sandbox, "-C skills"), ["warning bom", "error name-differs-from-folder"]);
    sandbox.edit("skillfoundry.toml", "bom", "bon");
    sandbox.run("lint").exits(2).says("there is no rule `bon`").says("did you mean `bom`?");
    sandbox.write("skillfoundry.toml", "[lint]\nexclude = ['a{']\n");
    sandbox.run("lint").exits(2).says("`exclude`");
}

#[test]
fn a_comment_turns_a_rule_off_for_its_line_the_next_or_the_file() {
    let lines = |more: &str| {
        let all = diagnostics(&sandbox_with(&[(SKILL, item("", more).replace('\n', "\r\n"))]), "");
        all.iter().map(|it| it["line"].as_u64().unwrap()).collect::<Vec<_>>()
    };
    let (link, ignore) = ("[a](a.md)", "skillfoundry-ignore");
    assert_eq!(lines(&format!("{link} <!-- {ignore} missing-file -->\n{link}\n")), [10]);
    assert_eq!(lines(&format!("<!-- {ignore} bom, missing-file -->\n{link}\n{link}\n")), [11]);
    assert_eq!(lines(&format!("{link}\n\n<!-- {ignore}-file missing-file -->\n")), [0; 0]);
    assert_eq!(lines(&format!("{link} `<!-- {ignore} missing-file -->`\n")), [9]);
}

#[test]
fn explain_gives_the_reason_an_example_the_fix_and_the_hosts() {
    let sandbox = Sandbox::new();
    let run = sandbox.run("lint --explain unquoted-colon").ok().says("start a map");
    run.says("description: Use when:")
        .says("Fix: Put")
        .says("not loaded by Copilot, Cursor and Pi");
    sandbox.run("lint --explain unqoted-colon").exits(2).says("did you mean `unquoted-colon`?");
}

#[test]
fn a_file_in_another_encoding_is_told_so() {
    let sandbox = Sandbox::new();
    let utf16: Vec<u8> =
        format!("\u{feff}{}", plain()).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [utf16, [plain().as_bytes(), b"caf\xe9"].concat()] {
        sandbox.write(SKILL, bytes);
        sandbox.run("lint").exits(1).says("error[not-utf8]").says("UTF-16");
    }
}
