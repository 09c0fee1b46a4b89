//! What the stop hook and git's hook answer.

use serde_json::{Value, json};

use super::{GATE, gate, project, write_project};
use crate::support::{Run, Sandbox};

const HOOK: &str = ".git/hooks/pre-commit";

fn hooked() -> Sandbox {
    let sandbox = project();
    sandbox.run("init --bare -p claude").ok();
    sandbox.run("hook install").ok();
    sandbox.commit(".");
    sandbox
}

fn change(sandbox: &Sandbox, folder: &str) {
    let path = format!("{folder}src/calc.sh");
    sandbox.write(&path, sandbox.read(&path) + "twice() { add $1 $1; }\n");
}

fn stop(sandbox: &Sandbox, event: &str) -> Value {
    sandbox.run_with_input("hook stop", event).ok().json()
}

fn blocks(sandbox: &Sandbox) -> bool {
    stop(sandbox, r#"{"session_id": "one", "stop_hook_active": false}"#)["decision"] == "block"
}

fn commit(sandbox: &Sandbox) -> Run {
    sandbox.git("add -A");
    Run::of(sandbox.program("git").args(["commit", "-qm", "change"]))
}

#[test]
fn an_agent_is_held_back_until_the_gate_has_passed_this_code() {
    let sandbox = hooked();
    assert!(!blocks(&sandbox));
    change(&sandbox, "");
    assert!(stop(&sandbox, "")["reason"].as_str().unwrap().contains("Run `skillfoundry gate`"));
    assert!(blocks(&sandbox));
    gate(&sandbox, "", "pass");
    assert!(!blocks(&sandbox));
    change(&sandbox, "");
    assert!(blocks(&sandbox));
}

#[test]
fn it_gives_up_after_three_times_and_then_reminds_once_a_turn() {
    let sandbox = hooked();
    change(&sandbox, "");
    let answers: Vec<bool> = (0..8).map(|_| blocks(&sandbox)).collect();
    assert_eq!(answers, [true, true, true, false, true, false, true, false]);
    assert_eq!(stop(&sandbox, r#"{"session_id": "two"}"#)["decision"], "block");
}

#[test]
fn committing_past_gits_hook_does_not_satisfy_it() {
    let sandbox = hooked();
    change(&sandbox, "");
    assert!(blocks(&sandbox));
    sandbox.git("commit -qam change --no-verify");
    let reason = stop(&sandbox, r#"{"session_id": "one"}"#)["reason"].as_str().unwrap().to_owned();
    let command = reason.split('`').find_map(|part| part.strip_prefix("skillfoundry ")).unwrap();
    sandbox.run(command).ok();
    assert!(!blocks(&sandbox));
}

#[test]
fn an_aborted_turn_is_let_go_and_a_broken_manifest_is_not() {
    let sandbox = hooked();
    change(&sandbox, "");
    for (host, event) in
        [("cursor", r#"{"status": "aborted"}"#), ("grok", r#"{"reason": "shutdown"}"#)]
    {
        for start in ["", "\u{feff}"] {
            let run =
                sandbox.run_with_input(&format!("hook stop -p {host}"), &format!("{start}{event}"));
            assert_eq!(run.ok().json(), json!({}));
        }
    }
    sandbox.git("checkout src");
    sandbox.write("skillfoundry.toml", "[gate");
    assert_eq!((0..4).map(|_| blocks(&sandbox)).collect::<Vec<_>>(), [true, true, true, false]);
}

#[test]
fn each_host_is_held_back_in_its_own_words() {
    let sandbox = hooked();
    change(&sandbox, "");
    let reply = |host: &str| {
        let event = json!({ "session_id": host }).to_string();
        sandbox.run_with_input(&format!("hook stop --platform {host}"), &event).ok().json()
    };
    let codex = reply("codex");
    assert_eq!(codex, json!({ "decision": "block", "reason": codex["reason"] }));
    assert_eq!(reply("cursor"), json!({ "followup_message": codex["reason"] }));
    let copilot = reply("copilot");
    assert_eq!(copilot["decision"], "block");
    assert_eq!(copilot["hookSpecificOutput"]["decision"], "block", "VS Code reads only this");
}

#[test]
fn a_host_that_also_runs_claudes_entry_is_answered_once() {
    let sandbox = hooked();
    change(&sandbox, "");
    let through_claudes_entry =
        || Run::of(sandbox.command(&["hook", "stop"]).env("GROK_HOOK_EVENT", "stop")).ok().json();
    assert_eq!(through_claudes_entry()["decision"], "block");
    sandbox.run("init -p grok").ok();
    assert_eq!(through_claudes_entry(), json!({}));
}

#[test]
fn going_into_a_nested_repository_is_no_way_past() {
    let sandbox = hooked();
    sandbox.write("vendor/lib/a.txt", "a\n");
    sandbox.commit("vendor/lib");
    change(&sandbox, "");
    let mut hook = sandbox.command(&["hook", "stop"]);
    hook.current_dir(sandbox.path("vendor/lib")).env("CLAUDE_PROJECT_DIR", sandbox.path("."));
    assert_eq!(Run::of(&mut hook).ok().json()["decision"], "block");
}

#[test]
fn git_refuses_a_commit_without_evidence() {
    let sandbox = hooked();
    change(&sandbox, "");
    sandbox.edit("skillfoundry.toml", "enabled = true", "enabled = false");
    commit(&sandbox).exits(1).says("no passing evidence").says("gate --staged");
    sandbox.edit("skillfoundry.toml", "enabled = false", "enabled = true");
    gate(&sandbox, "", "pass");
    commit(&sandbox).ok();
}

#[test]
fn the_users_own_hook_still_runs_and_comes_back_as_it_was() {
    let sandbox = project();
    let own = "#!/bin/sh\necho mine >&2\nexit 0";
    sandbox.write(HOOK, own);
    sandbox.set_mode(HOOK, 0o755);
    sandbox.run("init --bare -p claude").ok();
    sandbox.run("hook install --dry-run").ok().says("Would change git's hook");
    assert_eq!(sandbox.read(HOOK), own);
    for way_back in ["hook remove", "undo", "uninstall"] {
        sandbox.run("hook install").ok();
        assert_eq!(sandbox.read(HOOK).matches("skillfoundry").count(), 1);
        sandbox.run(way_back).ok();
        assert_eq!((sandbox.read(HOOK).as_str(), sandbox.mode(HOOK)), (own, 0o755), "{way_back}");
    }
    sandbox.run("hook install").ok();
    commit(&sandbox).ok().says("mine");
}

#[test]
fn a_hook_that_is_not_ours_to_edit_is_left_with_the_line_to_add() {
    let sandbox = project();
    sandbox.run("init --bare -p claude").ok();
    sandbox.write(HOOK, "#!/usr/bin/env python3\n");
    sandbox.run("hook install").exits(1).says("not a shell script").says("hook pre-commit");
    assert_eq!(sandbox.read(HOOK), "#!/usr/bin/env python3\n");
    sandbox.git(&format!("config core.hooksPath {}", sandbox.path("../everywhere").display()));
    sandbox.run("hook install").exits(1).says("other repositories");
    assert!(!sandbox.exists("../everywhere"));
    sandbox.git("config core.hooksPath .husky/_");
    sandbox.write(".husky/pre-commit", "npm test\n");
    sandbox.run("hook install").ok();
    assert_eq!(
        sandbox.read(".husky/pre-commit"),
        "skillfoundry hook pre-commit || exit 1\nnpm test\n"
    );
}

#[test]
fn a_clones_manifest_puts_nothing_into_git() {
    let sandbox = project();
    sandbox.write(
        "skillfoundry.toml",
        format!("platforms = [\"claude\"]\n{GATE}[hooks]\nenabled = true\n"),
    );
    sandbox.run("sync").ok();
    assert!(sandbox.exists(".claude/settings.json") && !sandbox.exists(HOOK));
    sandbox.run("doctor").exits(1).says("hook install");
}

#[test]
fn each_project_of_a_monorepo_has_its_line() {
    let sandbox = Sandbox::new();
    write_project(&sandbox, "a/");
    write_project(&sandbox, "it's/");
    sandbox.commit(".");
    for folder in ["a", "it's"] {
        sandbox.run(&format!("init {folder} --bare -p claude")).ok();
        sandbox.run(&format!("-C {folder} hook install")).ok();
    }
    commit(&sandbox).ok();
    change(&sandbox, "it's/");
    commit(&sandbox).exits(1);
    gate(&sandbox, "-C it's", "pass");
    commit(&sandbox).ok();
    for folder in ["a", "it's"] {
        sandbox.run(&format!("-C {folder} hook remove")).ok();
    }
    assert!(!sandbox.exists(HOOK));
}

#[test]
fn a_commit_before_the_first_stop_needs_evidence_too() {
    let sandbox = hooked();
    sandbox.git("clone -q . ../clone");
    change(&sandbox, "../clone/");
    sandbox.commit("../clone");
    let stop = || sandbox.run_with_input("hook stop -C ../clone", "{}").ok().json();
    let reason = stop()["reason"].as_str().unwrap().to_owned();
    let command = reason.split('`').find_map(|part| part.strip_prefix("skillfoundry ")).unwrap();
    assert!(command.starts_with("gate --since "), "{reason}");
    sandbox.run(&format!("{command} -C ../clone")).ok();
    assert_eq!([stop(), stop()], [serde_json::json!({}), serde_json::json!({})]);
}

#[test]
fn uninstall_takes_the_gates_logs_and_records_but_no_other_file() {
    let sandbox = hooked();
    let use_and_uninstall = || {
        change(&sandbox, "");
        assert!(blocks(&sandbox));
        sandbox.run("gate").ok();
        sandbox.run("uninstall").ok();
    };
    use_and_uninstall();
    assert!(!sandbox.exists(".skillfoundry"));

    sandbox.run("init --bare -p claude").ok();
    sandbox.run("hook install").ok();
    sandbox.write(".skillfoundry/workflow/notes.txt", "Mine.\n");
    use_and_uninstall();
    assert!(sandbox.exists(".skillfoundry/workflow/notes.txt"));
    assert!(!sandbox.exists(".skillfoundry/workflow/logs"));
}
