//! The tiers that run commands fail closed.

use super::{eventually, gate, key, project, project_with};
use crate::support::Sandbox;

#[test]
fn clean_work_passes_and_tiers_without_commands_are_skipped() {
    let sandbox = project();
    sandbox.write("src/more.sh", "twice() { add $1 $1; }\n");
    let json = gate(&sandbox, "", "pass").json();
    let statuses: Vec<_> =
        json["tiers"].as_array().unwrap().iter().map(|it| &it["status"]).collect();
    let skipped = "skipped";
    assert_eq!(statuses, [skipped, "pass", skipped, "pass", "pass", skipped, skipped, skipped]);
    sandbox.run("gate").ok().says("`sh tests/run.sh` passed 1 test").says("pass: 1 file changed");
    assert_eq!(sandbox.git("status --porcelain"), "?? src/more.sh\n");
}

#[test]
fn whatever_is_short_of_success_blocks() {
    for (settings, tier, outcome) in [
        ("test = 'sh tests/run.sh; exit 3'", 3, "failed"),
        ("test = 'false; sh tests/run.sh'", 3, "failed"),
        ("test = 'echo 1 failed, 2 passed in 0.1s || true'", 3, "failed"),
        ("test = 'echo 1 failed in 0.1s; echo 2 passed in 0.1s'", 3, "failed"),
        ("test = 'echo not ok 1; echo 2 passed in 0.1s'", 3, "failed"),
        ("test = 'echo ok 1 \"# SKIP\"'", 3, "no-tests"),
        ("test = 'kill -9 $$'", 3, "failed"),
        ("test = 'true'", 3, "no-tests"),
        ("test = 'echo test result: ok. 0 passed'", 3, "no-tests"),
        ("test = 'no-such-runner'", 3, "missing-tool"),
        ("test = 'no-such-runner | cat'", 3, "no-tests"),
        ("lint = 'no-such-linter'", 2, "missing-tool"),
        ("security = 'no-such-scanner'", 4, "missing-tool"),
        ("build = 'false'", 5, "failed"),
        ("deploy = ['false', 'true']", 7, "failed"),
    ] {
        let json = gate(&project_with(settings), "", "block").json();
        assert_eq!(json["tiers"][tier]["commands"][0]["outcome"], outcome, "{settings}");
    }
}

#[test]
fn without_a_test_command_the_gate_never_says_pass() {
    let sandbox = project_with("build = 'true'\ntest = ''");
    for args in ["", "--all", "--tier T5", "--tier stubs"] {
        gate(&sandbox, args, "warn").says("gate --setup");
    }
    gate(&project(), "--tier T7", "warn");
}

#[test]
fn a_tier_can_be_set_to_warn_and_a_runner_taught() {
    let sandbox = project_with(
        "lint = 'false'\nwarn = ['T2']\ntest = 'echo 4 fine'\ntest-pattern = '(\\d+) fine'",
    );
    gate(&sandbox, "", "warn").says("passed 4 tests").says("set to warn only");
}

/// Starts a grandchild that holds `../alive` open for as long as it lives.
const HANGS: &str = "test = '(exec 3>../alive; touch ../started; sleep 600) & sleep 600'";

/// Returns once every process that holds the pipe has ended.
fn reader(sandbox: &Sandbox) -> std::process::Child {
    assert!(sandbox.program("mkfifo").arg("../alive").status().unwrap().success());
    sandbox.program("cat").arg("../alive").spawn().unwrap()
}

#[test]
fn a_time_out_blocks_and_ends_the_whole_group() {
    let sandbox = project_with(&format!("{HANGS}\ntimeout = 1"));
    let mut reader = reader(&sandbox);
    gate(&sandbox, "", "block").says("timed-out");
    eventually(|| reader.try_wait().unwrap().is_some());
    reader.wait().unwrap();
}

#[test]
fn killing_the_gate_ends_its_commands() {
    let sandbox = project_with(HANGS);
    let mut reader = reader(&sandbox);
    let mut running = sandbox.command(&["gate"]).spawn().unwrap();
    eventually(|| sandbox.exists("../started"));
    running.kill().unwrap();
    running.wait().unwrap();
    eventually(|| reader.try_wait().unwrap().is_some());
    reader.wait().unwrap();
}

#[test]
fn failing_output_is_cut_and_redacted_and_the_log_is_whole() {
    let sandbox = project_with("test = 'cat ../output; false'");
    let noise = "ok 1 - fine\n".repeat(2000);
    sandbox.write("../output", format!("{noise}\x1b[31merror\x1b[0m: bad key {}\n{noise}", key()));
    let run = sandbox.run("gate").exits(1).says("| error: bad key [redacted]").never_says(&key());
    assert!(run.stdout.lines().count() < 40, "{}", run.stdout);
    let json = gate(&sandbox, "", "block").json();
    let log = json["tiers"][3]["commands"][0]["log"].as_str().unwrap();
    assert_eq!(sandbox.read(log), sandbox.read("../output"));
    assert_eq!((sandbox.mode(log), sandbox.mode(".skillfoundry/workflow/logs")), (0o600, 0o700));
}

#[test]
fn a_gate_that_runs_itself_blocks() {
    let sandbox = project_with(&format!("test = '\"{}\" gate'", crate::support::BINARY));
    gate(&sandbox, "", "block").says("runs the gate");
}

#[test]
fn a_dry_run_lists_exactly_what_runs() {
    let sandbox = project_with("lint = 'touch ../ran'\ntest = 'sh tests/run.sh'");
    sandbox.edit("skillfoundry.toml", "touch ../ran", "true");
    let listed = sandbox.run("gate --dry-run").ok().stdout;
    assert_eq!(listed, "lint  touch ../ran\nlint  true\ntest  sh tests/run.sh\n");
    assert!(!sandbox.exists("../ran") && !sandbox.exists(".skillfoundry"));
}

#[test]
fn a_failure_that_is_fixed_is_remembered_once() {
    let sandbox = project();
    for _ in 0..2 {
        sandbox.write("src/calc.sh", "add() { echo 4; }\n");
        gate(&sandbox, "", "block");
        sandbox.write("src/calc.sh", "add() { expr $1 + $2; }\n");
        gate(&sandbox, "", "pass");
    }
    let errors = sandbox.read("memory_bank/knowledge/errors.jsonl");
    assert_eq!(errors.lines().count(), 1);
    assert!(errors.contains("failed with status 1. Fixed in `src/calc.sh`"), "{errors}");
}

#[test]
fn a_signal_leaves_no_temporary_folder() {
    use rustix::process::{Pid, Signal, kill_process};

    let sandbox = project_with("test = 'touch \"$HOME/started\"; sleep 600'");
    // The staged files then differ from those on disk, so the command runs in a copy.
    sandbox.write("src/new.sh", "true\n");
    let temporary = sandbox.path("../temporary");
    std::fs::create_dir(&temporary).unwrap();
    let folders = || std::fs::read_dir(&temporary).unwrap().count();
    for signal in [Signal::TERM, Signal::KILL] {
        let mut command = sandbox.command(&["gate", "--staged"]);
        let mut gate = command.env("TMPDIR", &temporary).spawn().unwrap();
        super::eventually(|| sandbox.exists("../home/started"));
        assert_eq!(folders(), 2);
        kill_process(Pid::from_child(&gate), signal).unwrap();
        gate.wait().unwrap();
        super::eventually(|| folders() == 0);
        sandbox.delete("../home/started");
    }
}
