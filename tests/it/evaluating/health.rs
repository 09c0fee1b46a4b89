//! `health`, on a log that commands wrote and on one of known content.

use std::fmt::Write;
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{columns, write_skill};
use crate::support::Sandbox;

fn project(skills: &[&str]) -> Sandbox {
    let sandbox = Sandbox::bare("claude");
    for name in skills {
        write_skill(&sandbox, name, "Use when a test needs it.", &[]);
    }
    sandbox.run("sync").ok();
    sandbox
}

fn load(sandbox: &Sandbox, folder: &str, skill: &str) {
    let event = json!({ "tool_name": "Skill", "tool_input": { "skill": skill } }).to_string();
    sandbox.run_with_input(&format!("hook loaded --platform claude -C {folder}"), &event).ok();
}

fn log_file(sandbox: &Sandbox) -> PathBuf {
    let files = sandbox.snapshot("../home");
    let log = files.keys().find(|path| path.ends_with("activity.jsonl")).unwrap();
    sandbox.path("../home").join(log)
}

/// A log in which `good` always passes, `bad` has begun to fail, `dear` takes a quarter more tokens,
/// `young` has failed three times out of three, and `old` was last loaded 100 days ago.
fn known_history() -> String {
    let mut log = String::new();
    let mut add = |time: Timestamp, event: Value| {
        writeln!(log, "{}", json!({ "time": time, "tree": 1, "event": event })).unwrap();
    };
    let now = Timestamp::now();
    add(now - SignedDuration::from_hours(2400), json!({ "load": { "skill": "old" } }));
    for (skill, stories) in [("good", 20), ("bad", 20), ("dear", 20), ("young", 3)] {
        for nth in 0..stories {
            let story = format!("{skill}-{nth}");
            let tokens = if skill == "dear" && nth >= 10 { 1250 } else { 1000 };
            let passed = skill != "young" && (skill != "bad" || nth < 16);
            add(now, json!({ "claim": { "story": story } }));
            add(
                now,
                json!({ "session": { "host": "h", "story": story, "skills": [skill], "tokens": tokens } }),
            );
            add(now, json!({ "finish": { "story": story, "passed": passed } }));
        }
    }
    let gate = |verdict, blocks: &[&str]| json!({ "gate": { "verdict": verdict, "tiers": { "T1": "pass", "T3": verdict }, "blocks": blocks } });
    for (time, event) in [
        ("2020-03-01T23:59:59Z", gate("block", &["T3 failed"])),
        ("2020-03-02T00:00:00Z", gate("block", &["T1 stub", "T3 failed"])),
        ("2020-03-08T12:00:00Z", gate("pass", &[])),
    ] {
        add(time.parse().unwrap(), event);
    }
    log + "{\"time\": \"torn"
}

#[test]
fn it_agrees_with_a_history_of_known_content() {
    let sandbox = project(&["bad", "dear", "good", "never", "old", "young"]);
    load(&sandbox, ".", "good");
    std::fs::write(log_file(&sandbox), known_history()).unwrap();
    let ledger = log_file(&sandbox).with_file_name("forge/spend");
    std::fs::create_dir_all(&ledger).unwrap();
    let entry = |session: &str, tokens: u64, cost: f64| {
        let spend =
            json!({ "known_tokens": tokens, "known_cost": cost, "has_unknown_cost": cost <= 0.0 });
        format!("{}\n", json!({ "session": session, "spend": spend }))
    };
    std::fs::write(ledger.join("2020-03.jsonl"), entry("a", 7, 0.0)).unwrap();
    let april = [entry("b", 10, 0.0), entry("c", 500, 1.5), entry("b", 65_000, 30.0)];
    std::fs::write(ledger.join("2020-04.jsonl"), april.concat()).unwrap();

    let report =
        sandbox.run_changing_nothing("health --json").ok().says("1 line of the log").json();
    assert_eq!(
        columns(&report["skills"], &["name", "loads", "stories", "success", "tokens", "trend"]),
        json!([
            ["bad", 20, 20, 0.8, 1000, "declining"],
            ["dear", 20, 20, 1.0, 1250, "steady"],
            ["good", 20, 20, 1.0, 1000, "steady"],
            ["never", 0, 0, null, null, null],
            ["old", 1, 0, null, null, null],
            ["young", 3, 3, 0.0, 1000, null],
        ])
    );
    let skills = report["skills"].as_array().unwrap();
    let flags: Value = skills.iter().map(|skill| columns(&skill["flags"], &["kind"])).collect();
    assert_eq!(flags, json!([[["low-success"]], [["tokens-up"]], [], [], [["unused"]], []]));
    assert_eq!(columns(&report["gate"], &["week"]), json!([["2020-02-24"], ["2020-03-02"]]));
    assert_eq!(report["gate"][1]["tiers"]["T3"], json!({ "pass": 1, "warn": 0, "block": 1 }));
    assert_eq!(
        columns(&report["blocks"], &["cause", "runs"]),
        json!([["T3 failed", 2], ["T1 stub", 1]])
    );
    assert_eq!(
        columns(&report["spend"], &["sessions", "tokens", "cost"]),
        json!([[1, 7, null], [2, 65_500, 31.5]])
    );

    let named = |flags: &str| {
        columns(&sandbox.run(&format!("health --json {flags}")).ok().json()["skills"], &["name"])
    };
    assert_eq!(named("--declining"), json!([["bad"], ["dear"]]));
    assert_eq!(named("--stale 99"), json!([["old"]]));
    assert_eq!(named("--stale 101"), json!([]));
    assert_eq!(named("young"), json!([["young"]]));
    let text = sandbox.run("health").ok().says("`bad` passed 6 of its last 10").says("too few");
    text.says("unknown").says("$31.50").says("propose").says("No load is recorded for `never`");
    sandbox.run("health goood").exits(2).says("did you mean `good`");
}

#[test]
fn the_work_trees_of_a_clone_share_a_log_and_other_projects_do_not() {
    let sandbox = project(&["s"]);
    sandbox.run("health").ok().says("hook install");
    sandbox.commit(".");
    sandbox.git("worktree add -q ../tree");
    sandbox.git("clone -q . ../other");
    for folder in [".", "../tree", "../other"] {
        load(&sandbox, folder, "s");
    }
    let loads =
        |flags: &str| sandbox.run(&format!("health --json {flags}")).ok().json()["records"].clone();
    assert_eq!([loads(""), loads("-C ../tree"), loads("-C ../other"), loads("-g")], [2, 2, 1, 3]);
}

#[cfg(unix)]
#[test]
fn the_gate_records_its_verdicts_and_nothing_of_the_project() {
    let sandbox = Sandbox::new();
    sandbox.write("skillfoundry.toml", "[gate]\nlint = 'test -f private-name'\n");
    sandbox.commit(".");
    sandbox.run("gate").exits(1);
    sandbox.write("private-name", "");
    sandbox.run("gate").ok();

    let report = sandbox.run("health --json").ok().json();
    assert_eq!(columns(&report["blocks"], &["cause", "runs"]), json!([["T2 lint: failed", 1]]));
    let weeks = report["gate"].as_array().unwrap();
    let total =
        |key: &str| weeks.iter().filter_map(|week| week["tiers"]["T2"][key].as_u64()).sum::<u64>();
    assert_eq!([total("pass"), total("warn"), total("block")], [1, 0, 1]);
    assert!(!std::fs::read_to_string(log_file(&sandbox)).unwrap().contains("private"));
}

#[cfg(unix)]
#[test]
fn a_story_counts_for_the_skills_that_were_loaded_for_it() {
    use crate::planning::{PRD, PRD_PATH};

    let sandbox = project(&["s", "t"]);
    sandbox.write(PRD_PATH, PRD);
    sandbox.write("check.sh", "test -f NOTES.md");
    for number in 1..=2 {
        sandbox.run(&format!("story new calc Notes{number} --ac AC-{number} --file NOTES.md --proof commands --verify sh<check.sh")).ok();
    }
    sandbox.commit(".");
    let claim =
        || sandbox.run("story claim --json").ok().json()["token"].as_str().unwrap().to_owned();

    load(&sandbox, ".", "s");
    let token = claim();
    sandbox.write("NOTES.md", "Written.\n");
    sandbox.run(&format!("story done STORY-001 --token {token}")).ok();
    let token = claim();
    load(&sandbox, ".", "s");
    load(&sandbox, ".", "t");
    sandbox.run(&format!("story fail STORY-002 --token {token} --reason stuck")).ok();

    let skills = &sandbox.run("health --json").ok().json()["skills"];
    assert_eq!(
        columns(skills, &["name", "loads", "stories", "passed"]),
        json!([["s", 2, 2, 1], ["t", 1, 1, 0]])
    );
}
