//! Stopping, killing and resuming.

use std::process::{Child, Stdio};
use std::time::Duration;

use super::*;

pub(crate) fn start(sandbox: &Sandbox, args: &str) -> Child {
    let mut command = command(sandbox, &format!("-y {args}"));
    command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

#[track_caller]
fn wait_until(mut condition: impl FnMut() -> bool) {
    for _ in 0..30_000 {
        if condition() {
            return;
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    panic!("it never happened");
}

/// The logs of all runs so far, oldest first.
fn logs(sandbox: &Sandbox) -> String {
    let projects = std::fs::read_dir(sandbox.path("../home/.local/share/skillfoundry/projects"));
    let runs = projects.into_iter().flatten().flatten().map(|it| it.path().join("forge/runs"));
    let runs = runs.flat_map(|folder| std::fs::read_dir(folder).into_iter().flatten().flatten());
    let mut logs: Vec<_> = runs.map(|run| run.path().join("events.jsonl")).collect();
    logs.sort();
    logs.iter().filter_map(|log| std::fs::read_to_string(log).ok()).collect()
}

#[track_caller]
pub(crate) fn wait_for_log(sandbox: &Sandbox, condition: impl Fn(&str) -> bool) {
    wait_until(|| condition(&logs(sandbox)));
}

#[track_caller]
pub(super) fn assert_no_process_left(sandbox: &Sandbox) {
    for pid in sandbox.read("../home/pids").split_whitespace() {
        let id = rustix::process::Pid::from_raw(pid.parse().unwrap()).unwrap();
        // In a container, nothing may reap an orphan.
        let is_zombie = || {
            std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|it| it.contains(") Z "))
        };
        wait_until(|| rustix::process::test_kill_process(id).is_err() || is_zombie());
    }
}

#[test]
fn ctrl_c_stop_and_a_kill_leave_no_process_and_the_same_command_resumes() {
    use rustix::process::{Pid, Signal, kill_process};
    let sandbox = project(&[LOW], "", "echo \"# part $call\" >>src/times1.sh; hang");
    for (signal, call) in [Some(Signal::INT), None, Some(Signal::KILL)].into_iter().zip(1..) {
        let mut child = start(&sandbox, "");
        let pids = || std::fs::read_to_string(sandbox.path("../home/pids")).unwrap_or_default();
        wait_until(|| pids().lines().count() == call);
        if let Some(signal) = signal {
            // Under npx one Ctrl-C arrives twice. Two equal signals might merge, so the second differs.
            for signal in [signal, Signal::TERM] {
                kill_process(Pid::from_child(&child), signal).unwrap();
            }
        } else {
            forge(&sandbox, "status").ok().says("running").says("STORY-001: build");
            forge(&sandbox, "stop").ok().says("Stopped");
        }
        assert_eq!(child.wait().unwrap().code(), (signal != Some(Signal::KILL)).then_some(1));
        assert_no_process_left(&sandbox);
    }
    assert_eq!(sandbox.git("show forge-work/calc/STORY-001:src/times1.sh"), "# part 1\n# part 2\n");
    set_model(&sandbox, "grep -q 'part 3' src/times1.sh || exit");
    expect(&sandbox, "", "done:1");
    let runs = forge(&sandbox, "status --json").json();
    let stops: Vec<_> =
        runs["runs"].as_array().unwrap().iter().map(|run| run["stop"]["kind"].as_str()).collect();
    assert_eq!(stops, [None, Some("killed"), Some("interrupted"), Some("interrupted")]);
    assert_eq!(leftovers(&sandbox), 0);
}

#[test]
fn a_second_run_is_refused_before_its_plan_and_health_counts_a_killed_session() {
    let sandbox = project(&[LOW], "", "step; hang");
    let mut child = start(&sandbox, "");
    wait_for_log(&sandbox, |log| log.contains("spending"));
    forge(&sandbox, "").exits(2).says("another run is building `calc`").never_says("STORY-001");
    child.kill().unwrap();
    child.wait().unwrap();
    sandbox.run("health").ok().says("at least 500 (1 session not fully known)");
}

#[test]
fn a_ctrl_c_that_also_ends_the_gates_git_is_no_error() {
    let model = r#"git=$HOME/../bin/git
printf '#!/bin/sh\ncase $* in *--stdin-paths*) kill -INT $PPID $$ ;; esac\nexec %s "$@"\n' \
  "$(command -v git)" >"$git"
chmod +x "$git""#;
    let sandbox = project(&[LOW], "", model);
    let run = forge(&sandbox, "-y --json").exits(1).never_says("git failed");
    assert_eq!(run.json()["stop"]["kind"], "interrupted");
    assert!(sandbox.git("ls-tree -r forge-work/calc/STORY-001").contains("src/times1.sh"));
}

#[test]
fn a_tree_that_a_killed_run_made_for_the_next_story_does_not_stay() {
    let sandbox = project(&[LOW, "depends-on: [STORY-001]"], "", "hang");
    let mut child = start(&sandbox, "");
    wait_until(|| sandbox.exists("../home/pids") && sandbox.git("worktree list").contains("-002"));
    child.kill().unwrap();
    child.wait().unwrap();
    set_model(&sandbox, "sleep 1; say Done.");
    expect(&sandbox, "--attempts 1", "failed:1 blocked:0");
    assert!(!sandbox.git("worktree list").contains("STORY-002"));
}

#[test]
fn attempts_outlive_their_work_tree() {
    let sandbox = project(&[LOW], "", "echo '# half' >src/times1.sh; say Half.");
    let json = expect(&sandbox, "--attempts 1", "failed:1").json();
    std::fs::remove_dir_all(json["stories"][0]["work_tree"].as_str().unwrap()).unwrap();
    set_model(&sandbox, "grep -q half src/times1.sh || exit");
    let json = expect(&sandbox, "", "done:2").json();
    assert_eq!(
        (json["stories"][0]["cost"].as_f64(), json["cost"].as_f64()),
        (Some(0.5), Some(0.25))
    );
    assert_eq!(leftovers(&sandbox), 0);
}

#[test]
fn twenty_kills_at_random_moments_lose_nothing() {
    let sandbox = project(&[LOW, LOW, "depends-on: [1, 2]\ncomplexity: bug"], "", "");
    let mut seed = 19_usize;
    let mut random = |below: usize| {
        seed = seed * 75 % 65_537;
        seed % below
    };
    let finish = || {
        forge(&sandbox, "-y --jobs 2").ok();
        assert_eq!(tests_on_branch(&sandbox), 4);
        assert_eq!(sandbox.git("rev-list --count main..forge/calc"), "3\n");
        assert_eq!(leftovers(&sandbox), 0);
    };
    let mut kills = 0;
    let mut round_start = 0;
    while kills < 20 {
        // By entries of the log, so that the moments are as spread on a slow machine.
        let entries = logs(&sandbox).lines().count() + 1 + random(22);
        let mut child = start(&sandbox, "--jobs 2");
        wait_until(|| {
            logs(&sandbox).lines().count() >= entries || child.try_wait().unwrap().is_some()
        });
        std::thread::sleep(Duration::from_millis(random(25) as u64));
        child.kill().unwrap();
        let status = child.wait().unwrap();
        let log = logs(&sandbox).split_off(round_start);
        assert_attempts_are_kept(&sandbox, &log);
        if status.code().is_none() {
            kills += 1;
        } else {
            assert!(status.success(), "{log}");
            finish();
            sandbox.git("branch -D forge/calc");
            round_start += log.len();
        }
    }
    finish();
}

/// Each attempt in the log is on its story's branch, unless the story has landed.
#[track_caller]
fn assert_attempts_are_kept(sandbox: &Sandbox, log: &str) {
    let reachable = sandbox.git("log --branches --format=%H%s");
    for entry in log.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok())
    {
        if entry["event"] == "attempt" {
            let landed = format!("({})", entry["story"].as_str().unwrap());
            assert!(
                reachable.contains(entry["commit"].as_str().unwrap())
                    || reachable.contains(&landed),
                "{log}"
            );
        }
    }
}

#[test]
fn a_gate_that_the_machine_cannot_run_stops_the_run_and_uses_no_attempt() {
    let sandbox = project(&[LOW], "", r#"solve; rm -r "$HOME/../tmp"; say Done."#);
    let run = || {
        sandbox.write("../tmp/keep", "");
        Run::of(command(&sandbox, "-y").env("TMPDIR", sandbox.path("../tmp")))
    };
    run().exits(1).says("the gate could not run");
    assert_eq!(calls(&sandbox), ["claude build 1"]);
    run().ok();
    assert_eq!(calls(&sandbox), ["claude build 1"]);
}
