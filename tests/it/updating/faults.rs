//! Apply is all or nothing. Debug builds can be told to fail, die or wait at any one write.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use crate::support::project::{CLAUDE, CONTRACT, SHARED, UPSTREAM};
use crate::support::{Run, Sandbox};

fn with_fault(sandbox: &Sandbox, command: &str, fault: &str) -> std::process::Command {
    let mut command = sandbox.command(&command.split(' ').collect::<Vec<_>>());
    // One thread makes the Nth write the same one in every run.
    command.env("SKILLFOUNDRY_FAULT", fault).env("RAYON_NUM_THREADS", "1");
    command
}

/// Every file and every folder, so that an empty one left behind shows.
fn tree(sandbox: &Sandbox) -> BTreeMap<String, Vec<u8>> {
    let entries = walkdir::WalkDir::new(sandbox.path("."))
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_dir());
    let folders = entries
        .map(|entry| entry.relative_path().display().to_string())
        .filter(|path| !path.starts_with(".skillfoundry"));
    folders.map(|path| (path, Vec::new())).chain(sandbox.snapshot(".")).collect()
}

/// Any command that writes recovers first. This one then has nothing to do.
fn recover(sandbox: &Sandbox) {
    sandbox.run("undo 9999").exits(2);
}

fn ready_to_update() -> Sandbox {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
    for file in [UPSTREAM, CONTRACT] {
        sandbox.edit(file, "Step 20 ", "Theirs ");
    }
    sandbox.delete("../pack/skills/s/references");
    sandbox.write("../pack/skills/s/scripts/new.txt", "New.\n");
    sandbox
}

fn survives_a_fault_at_every_write(prepare: impl Fn() -> Sandbox, command: &str) {
    let reference = prepare();
    let old = tree(&reference);
    reference.run(command).ok();
    let new = tree(&reference);
    for kind in ["error", "abort"] {
        let (sandbox, mut writes) = (prepare(), 0);
        loop {
            let run =
                Run::of(&mut with_fault(&sandbox, command, &format!("{kind}:{}", writes + 1)));
            if !run.stderr.contains("injected fault") {
                run.ok();
                break;
            }
            writes += 1;
            run.exits(if kind == "error" { 2 } else { 137 });
            if kind == "abort" {
                // Recovery may be cut short too.
                Run::of(&mut with_fault(
                    &sandbox,
                    "undo 9999",
                    &format!("abort:{}", writes % 4 + 1),
                ));
                recover(&sandbox);
            }
            assert!(tree(&sandbox) == old, "{command}: {kind} at write {writes}");
        }
        assert!(writes > 10 && tree(&sandbox) == new, "{command}: {kind} after {writes} writes");
    }
}

#[test]
fn an_install_survives() {
    let prepare = || {
        let sandbox = Sandbox::new();
        sandbox.write_pack();
        sandbox.write("AGENTS.md", "Mine.\n");
        sandbox.write("skillfoundry.toml", "platforms = [\"claude\", \"codex\"]\n");
        std::fs::create_dir(sandbox.path(".claude")).unwrap();
        sandbox
    };
    survives_a_fault_at_every_write(prepare, "add ../pack");
}

#[test]
fn an_update_survives() {
    survives_a_fault_at_every_write(ready_to_update, "update");
}

#[test]
fn a_removal_survives() {
    survives_a_fault_at_every_write(ready_to_update, "remove s a --force");
}

#[test]
fn an_undo_survives() {
    let prepare = || {
        let sandbox = ready_to_update();
        sandbox.run("update").ok();
        sandbox
    };
    survives_a_fault_at_every_write(prepare, "undo");
}

/// Starts `update`, and returns once it is waiting before its Nth write.
fn paused_update(sandbox: &Sandbox, write: usize) -> Child {
    let mut command = with_fault(sandbox, "update", &format!("pause:{write}"));
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.as_mut().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap() == "injected fault"));
    child
}

fn resume(mut child: Child) -> std::process::Output {
    child.stdin.take().unwrap().write_all(b"\n").unwrap();
    child.wait_with_output().unwrap()
}

#[test]
fn after_a_kill_readers_report_it_and_recovery_keeps_a_later_edit() {
    let sandbox = ready_to_update();
    let old = tree(&sandbox);
    for write in 1.. {
        let mut child = paused_update(&sandbox, write);
        child.kill().unwrap();
        child.wait().unwrap();
        if std::fs::read_to_string(sandbox.path(SHARED)).is_ok_and(|text| text.contains("Theirs "))
        {
            break;
        }
        recover(&sandbox);
        assert!(tree(&sandbox) == old);
    }
    sandbox.run_changing_nothing("status").says("interrupted");
    sandbox.edit(SHARED, "Step 9 ", "Later ");
    sandbox.run("update").ok().says("rolled back").says(SHARED);
    sandbox.both_have(&["Mine ", "Later ", "Theirs "]);
}

#[test]
fn a_file_that_changes_between_plan_and_apply_is_not_overwritten() {
    for (file, cause) in
        [(SHARED, "changed since"), (".claude/skills/s/scripts/new.txt", "appeared since")]
    {
        let sandbox = ready_to_update();
        let child = paused_update(&sandbox, 3);
        sandbox.write(file, "Just typed.\n");
        let expected = tree(&sandbox);
        let output = resume(child);
        assert!(
            output.status.code() == Some(2)
                && String::from_utf8_lossy(&output.stderr).contains(cause)
        );
        assert!(tree(&sandbox) == expected);
    }
}

#[test]
fn two_commands_at_once_take_turns() {
    let sandbox = ready_to_update();
    let first = paused_update(&sandbox, 12);
    let mut second = sandbox.command(&["remove", "t"]).stderr(Stdio::piped()).spawn().unwrap();
    let waiting = BufReader::new(second.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
    assert!(waiting.starts_with("Waiting for another"));
    assert!(resume(first).status.success() && second.wait_with_output().unwrap().status.success());
    sandbox.both_have(&["Mine ", "Theirs "]);
    assert_eq!(sandbox.state("t"), "absent");
    sandbox.run("update --check").ok();
}
