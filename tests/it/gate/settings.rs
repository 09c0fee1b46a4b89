//! A change cannot loosen the gate that judges it.

use super::{GATE, findings, gate, project, project_with};
use crate::support::{Run, Sandbox};

#[test]
fn a_weakened_gate_judges_by_the_settings_from_before() {
    for weakened in [
        "[gate]\ntest = 'true'",
        "[gate]\ntest = 'echo ok 1'",
        "",
        &format!("{GATE}warn = ['T3']"),
        &format!("{GATE}test-pattern = 'not ok'"),
        &format!("{GATE}timeout = 9999"),
    ] {
        let sandbox = project();
        sandbox.git("switch -qc work");
        sandbox.write("src/calc.sh", "add() { echo 4; }\n");
        sandbox.write("skillfoundry.toml", weakened);
        gate(&sandbox, "", "block").says("gate-weakened").says("not ok 1");
        sandbox.commit(".");
        gate(&sandbox, "--since main", "block").says("gate-weakened").says("not ok 1");
    }
}

#[test]
fn neither_a_new_nor_a_deleted_manifest_loosens_it() {
    let sandbox = project();
    sandbox.delete("skillfoundry.toml");
    gate(&sandbox, "", "warn").says("gate-weakened").says("passed 1 test");
    sandbox.commit(".");
    sandbox.write("src/new.sh", "# TODO: write it\n");
    for loose in ["warn = ['T1']", "ignore = ['src']"] {
        sandbox.write("skillfoundry.toml", format!("{GATE}{loose}"));
        gate(&sandbox, "", "block").says("gate-weakened");
    }
    sandbox.git("add skillfoundry.toml");
    sandbox.git("commit -qm settings");
    gate(&sandbox, "", "pass");
}

#[test]
fn a_stricter_gate_applies_at_once_and_is_not_flagged() {
    let sandbox = project();
    sandbox.write("skillfoundry.toml", format!("{GATE}build = 'true'\ntimeout = 60\n"));
    gate(&sandbox, "", "pass");
    sandbox.write("skillfoundry.toml", format!("{GATE}build = 'false'\n"));
    gate(&sandbox, "", "block").never_says("gate-weakened");
}

#[test]
fn a_change_to_the_checks_is_flagged() {
    let sandbox = project();
    sandbox.write("package.json", r#"{"scripts": {"test": "jest"}}"#);
    sandbox.write("Cargo.toml", "[package]\nname = 'a'\n");
    sandbox.write("tests/test_a.py", "def test_a(): a()\ndef test_b(): b(1)\n");
    sandbox.commit(".");
    sandbox.write("package.json", r#"{"version": "2", "scripts": {"test": "jest", "dev": "x"}}"#);
    sandbox.write("Cargo.toml", "[package]\nname = 'a'\n[dependencies]\nb = '1'\n");
    gate(&sandbox, "", "pass");

    sandbox.edit("package.json", "jest", "jest a");
    sandbox.edit("Cargo.toml", "[dep", "[lints.rust]\nunused = 'allow'\n[dep");
    sandbox.write("pytest.ini", "[pytest]\n");
    sandbox.write("tests/run.sh", "echo ok 1\n");
    sandbox.write("tests/test_a.py", "def test_a(): a()\n");
    let flagged = ["Cargo.toml", "package.json", "pytest.ini", "tests/run.sh"];
    let mut expected = flagged.map(|path| format!("checks-changed {path}:1")).to_vec();
    expected.insert(0, "old-test-changed tests/test_a.py:1".into());
    assert_eq!(findings(&gate(&sandbox, "", "warn")), expected);
}

#[test]
fn bad_settings_are_errors() {
    for (settings, message) in [
        ("tset = 'a'", "did you mean `test`"),
        ("test = 3", "a list of commands"),
        ("warn = ['T9']", "unknown value `T9`"),
        ("timeout = 0", "skillfoundry.toml:2"),
        ("test-pattern = '.*'", "prints nothing"),
    ] {
        project_with(settings).run("gate").exits(2).says(message);
    }
    project().run("gate --tier T8").exits(2).says("not a tier");
}

#[test]
fn setup_proposes_commands_once_there_is_code() {
    let sandbox = Sandbox::new();
    sandbox.write("skillfoundry.toml", "# Ours\n");
    sandbox.run("gate --setup").exits(1).says("no test command");
    sandbox.write("Makefile", "test:\n\ttouch ran\n");
    sandbox.run("gate --setup --dry-run").ok().says("make test");
    assert_eq!(sandbox.read("skillfoundry.toml"), "# Ours\n");
    sandbox.run("gate --setup").ok();
    let manifest = sandbox.read("skillfoundry.toml");
    assert!(manifest.contains("# Ours") && manifest.contains("test = \"make test\""), "{manifest}");
    sandbox.run("gate --setup").ok().says("Nothing to add");
    assert!(!sandbox.exists("ran"));
}

#[test]
fn setup_names_a_missing_linter_and_proposes_an_installed_audit() {
    let sandbox = Sandbox::new();
    sandbox.write("go.mod", "module a\n");
    sandbox.write(".golangci.yml", "");
    sandbox.write("../bin/go", "");
    sandbox.set_mode("../bin/go", 0o755);
    let run =
        |args: &[&str]| Run::of(sandbox.command(args).env("PATH", sandbox.path("../bin"))).ok();
    run(&["gate", "--setup", "--dry-run"]).says("needs `golangci-lint`").never_says("govulncheck");
    sandbox.write("../bin/govulncheck", "");
    sandbox.set_mode("../bin/govulncheck", 0o755);
    run(&["init", "--bare", "-p", "claude"]).says("needs `golangci-lint`").never_says("needs `go`");
    assert!(sandbox.read("skillfoundry.toml").contains("security = \"govulncheck ./...\""));
}

#[test]
fn a_tool_that_several_commands_need_is_named_once() {
    let sandbox = Sandbox::new();
    sandbox.write("go.mod", "module a\n");
    let mut init = sandbox.command(&["init", "--bare", "-p", "claude"]);
    let run = Run::of(init.env("PATH", sandbox.path("../bin"))).ok();
    assert!(sandbox.read("skillfoundry.toml").matches("\"go ").count() > 1);
    assert_eq!(run.stderr.matches("`go`").count(), 1, "{}", run.stderr);
}
