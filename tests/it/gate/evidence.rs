//! Evidence is tied to the content that was checked.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::{GATE, gate, key, project, project_with};
use crate::support::{BINARY, Run, Sandbox};

const ALLOWED: &str = "allowed";

/// Why the stop hook holds back a session, or [`ALLOWED`].
fn stop(sandbox: &Sandbox, session: &str) -> String {
    let event = serde_json::json!({ "session_id": session }).to_string();
    let answer = sandbox.run_with_input("hook stop", &event).ok().json();
    answer["reason"].as_str().unwrap_or(ALLOWED).to_owned()
}

fn pre_commit(sandbox: &Sandbox) -> Run {
    sandbox.run("hook pre-commit")
}

fn hooked() -> Sandbox {
    project_with(&format!("{}[hooks]\nenabled = true", GATE.trim_start_matches("[gate]\n")))
}

#[track_caller]
fn assert_state(sandbox: &Sandbox, expected: &str) {
    static SESSIONS: AtomicUsize = AtomicUsize::new(0);
    let state = stop(sandbox, &SESSIONS.fetch_add(1, Ordering::Relaxed).to_string());
    assert!(state.contains(expected), "{state}");
}

#[test]
fn evidence_survives_staging_but_no_edit() {
    let sandbox = hooked();
    assert_state(&sandbox, ALLOWED);
    sandbox.git("config core.autocrlf true");
    sandbox.write("src/a \"b\".sh", "a=1\r\n");
    sandbox.write("src/run.sh", "a=1\n");
    Run::of(sandbox.program("chmod").args(["+x", "src/run.sh"])).ok();
    std::os::unix::fs::symlink("run.sh", sandbox.path("src/link")).unwrap();
    assert_state(&sandbox, "has not run");
    pre_commit(&sandbox).ok();
    gate(&sandbox, "--tier T1,T3", "pass");
    assert_state(&sandbox, "has not run");

    gate(&sandbox, "", "pass");
    assert_state(&sandbox, ALLOWED);
    sandbox.git("add src/run.sh");
    pre_commit(&sandbox).exits(1).says("what is staged is not");
    sandbox.git("add -A");
    pre_commit(&sandbox).ok();
    sandbox.write("src/run.sh", "a=2\n");
    assert_state(&sandbox, "files have changed");
    pre_commit(&sandbox).ok();
    sandbox.write("src/run.sh", "a=1\n");
    sandbox.git("commit -qm part src/run.sh");
    assert_state(&sandbox, ALLOWED);
    sandbox.delete("tests/add_test.sh");
    assert_state(&sandbox, "files have changed");
}

#[test]
fn records_and_installed_files_need_no_evidence_unless_they_leak() {
    let sandbox = project();
    sandbox.write(".claude/skills/a/SKILL.md", "a");
    sandbox.edit("skillfoundry.toml", "[gate]", "platforms = ['claude']\n[gate]");
    assert_state(&sandbox, ALLOWED);
    sandbox.write("a.sh", "a=1\n");
    gate(&sandbox, "", "pass");
    sandbox.write("genesis/a.md", "a");
    sandbox.run("memory add something").ok();
    assert_state(&sandbox, ALLOWED);
    sandbox.write("genesis/a.md", key());
    assert_state(&sandbox, "`genesis/a.md` has gained a secret");
    sandbox.delete("a.sh");
    assert_state(&sandbox, "gained a secret");
    sandbox.delete("genesis");
    sandbox.edit("skillfoundry.toml", "sh tests/run.sh", "true");
    assert_state(&sandbox, "weakens `[gate]`");
}

#[test]
fn a_commit_does_not_launder_a_change() {
    let sandbox = project();
    sandbox.write("a.sh", "# TODO: write it\n");
    gate(&sandbox, "", "block");
    assert!(stop(&sandbox, "first").contains("the gate blocked this code (T1 stubs"));
    sandbox.commit(".");
    assert_state(&sandbox, "the gate blocked");
    gate(&sandbox, "", "pass");
    assert!(stop(&sandbox, "first").contains("only the later part"));
    sandbox.git("reset -q --soft HEAD~");
    assert_state(&sandbox, "only the later part");
}

#[test]
fn edited_or_copied_evidence_is_none() {
    const FILE: &str = ".skillfoundry/workflow/evidence.json";
    let (sandbox, other) = (project(), project());
    sandbox.write("a.sh", "# TODO: write it\n");
    gate(&sandbox, "", "block");
    sandbox.edit(FILE, "\"block\"", "\"pass\"");
    assert_state(&sandbox, "has not run");
    sandbox.write("a.sh", "a=1\n");
    other.write("a.sh", "a=1\n");
    gate(&other, "", "pass");
    sandbox.write(FILE, other.read(FILE));
    assert_state(&sandbox, "has not run");
    sandbox.write(FILE, "{");
    gate(&sandbox, "", "pass");
    assert_state(&sandbox, ALLOWED);
    assert_state(&Sandbox::new(), ALLOWED);
}

#[test]
fn an_edit_in_a_nested_repository_counts() {
    let sandbox = hooked();
    sandbox.write("inner/a.sh", "a=1\n");
    sandbox.commit("inner");
    gate(&sandbox, "", "pass");
    sandbox.git("add -A");
    pre_commit(&sandbox).ok();
    sandbox.write("inner/a.sh", "a=2\n");
    assert_state(&sandbox, "files have changed");
}

#[test]
fn what_the_commands_write_is_judged_too() {
    let sandbox = project_with("test = 'echo 1 >deps.lock; sh tests/run.sh'");
    assert_eq!(gate(&sandbox, "", "pass").json()["evidence"], true);
    assert_state(&sandbox, ALLOWED);
    gate(&project_with("test = 'echo \"# TODO\" >made.sh; sh tests/run.sh'"), "", "block");

    let sandbox = project_with("test = 'echo 1 >>runs.log; sh tests/run.sh'");
    assert_eq!(gate(&sandbox, "", "warn").says("content-changed").json()["evidence"], false);
    assert_state(&sandbox, "has not run");
}

#[test]
fn in_a_pre_commit_hook_the_commit_in_progress_is_judged() {
    let sandbox = project_with("test = 'test -z \"$GIT_INDEX_FILE\"; sh tests/run.sh'");
    sandbox.write(".git/hooks/pre-commit", format!("#!/bin/sh\nexec '{BINARY}' gate --staged\n"));
    Run::of(sandbox.program("chmod").args(["+x", ".git/hooks/pre-commit"])).ok();
    let commit =
        |args: &[&str]| Run::of(sandbox.program("git").args(["commit", "-m", "a"]).args(args));
    sandbox.edit("src/calc.sh", "add", "# TODO: subtract\nadd");
    commit(&["-a"]).exits(1).says("placeholder");
    commit(&["src/calc.sh"]).exits(1).says("placeholder");
    sandbox.edit("src/calc.sh", "TODO: subtract", "Adds");
    commit(&["-a"]).ok();
}

#[test]
fn another_work_tree_inside_the_project_is_no_part_of_it() {
    let sandbox = project();
    sandbox.git("worktree add -q trees/second");
    sandbox.write("a.sh", "a=1\n");
    gate(&sandbox, "", "pass").says("1 file changed");
    sandbox.write("trees/second/b.sh", "b=1\n");
    assert_state(&sandbox, ALLOWED);
}
