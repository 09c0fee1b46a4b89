//! `--fix`.

use super::*;

#[test]
fn each_fix_changes_only_the_fault_and_a_second_run_changes_nothing() {
    let cut = "Fixes bugs like #12 at once. Use when a test fails in the night.";
    for (before, after) in [
        (format!("\u{feff}\n{}", plain().replacen("---", "--- ", 1)), plain()),
        (format!("<!-- a -->\n{}", plain()), plain().replace("---\n\n", "---\n<!-- a -->\n\n")),
        (plain().replace("name: deploy\n", ""), plain()),
        (named("Deploy # why"), named("deploy # why")),
        (described(&format!("Go: {ABOUT}")), described(&format!("\"Go: {ABOUT}\""))),
        (described(cut), described(&format!("\"{cut}\""))),
        (
            item("argument-hint: [a] [b]\nuser-invocable: no\n", ""),
            item("argument-hint: \"[a] [b]\"\nuser-invocable: false\n", ""),
        ),
        (
            item("", "[A/B.md](./A/B.md#c) [x](a/B.MD)"),
            item("", "[A/B.md](./a/b.md#c) [x](a/b.md)"),
        ),
    ] {
        for newline in ["\n", "\r\n"] {
            let sandbox = sandbox_with(&[
                (SKILL, before.replace('\n', newline)),
                ("skills/deploy/a/b.md", String::new()),
            ]);
            sandbox.run("lint --fix --strict").ok().says(&format!("Fixed {SKILL}"));
            assert_eq!(sandbox.read(SKILL), after.replace('\n', newline));
            sandbox.run("lint --fix").ok().never_says("Fixed");
        }
    }
}

#[test]
fn what_needs_a_decision_is_left() {
    for text in [
        named("Other Name"),
        described("Splits at the # sign"),
        item("allowed_tools: Bash\n", "Go.\u{202e}"),
        item("globs: *.ts # skillfoundry-ignore unquoted-value\n", ""),
        item("allowed-tools: [Read\n", ""),
    ] {
        let sandbox = sandbox_with(&[(SKILL, text.clone())]);
        sandbox.run("lint --fix").never_says("Fixed");
        assert_eq!(sandbox.read(SKILL), text);
    }
}

#[test]
fn every_copy_is_fixed_and_a_dry_run_fixes_none() {
    let copies = [".agents/skills/deploy/SKILL.md", ".claude/skills/deploy/SKILL.md"];
    let sandbox = sandbox_with(&copies.map(|path| (path, format!("\n{}", plain()))));
    let before = sandbox.snapshot(".");
    sandbox.run("lint --fix --dry-run").exits(1).says("Would fix .claude/");
    assert_eq!(sandbox.snapshot("."), before);
    assert_eq!(sandbox.run("lint --fix --json").ok().json()["fixed"], serde_json::json!(copies));
    assert_eq!(copies.map(|path| sandbox.read(path)), [plain(), plain()]);
}
