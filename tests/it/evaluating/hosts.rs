//! `eval` in a stand-in host, which prints Claude's events and does what its prompt names.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::{columns, write_skill};
use crate::support::{Run, Sandbox, skill};

const HOST: &str = r#"#!/bin/sh
[ "$1" = auth ] && exit 0
prompt=$(cat)
echo "$PWD" >> "$HOME/sessions"
load() {
  [ -f ".claude/skills/$1/SKILL.md" ] || return 1
  echo '{"type":"assistant","message":{"content":[{"type":"tool_use","id":"1","name":"Skill","input":{"skill":"'$1'"}}]}}'
}
fail() {
  echo '{"type":"result","is_error":true,"api_error_status":'$1',"result":"scripted"}'
  exit 1
}
# A run must see neither the answers nor an earlier run's files.
[ -e .claude/skills/coffee/evals ] || [ -e seen ] && fail 400
touch seen
reply=done
case $prompt in
  Judge*'two cups'*) reply='{\"claims\":[{\"number\":1,\"passed\":true}]}' ;;
  Judge*) reply='{\"claims\":[{\"number\":1,\"passed\":false,\"evidence\":\"no cup\"}]}' ;;
  *'then crash'*) load coffee; fail 500 ;;
  *espresso*) load coffee ;;
  *oolong*) load tea ;;
  *recipe*) (cd .claude/skills/coffee && grep -q beans "$(grep -o '[.][.]/.*md' SKILL.md)") && load coffee ;;
  *interrupt*) kill -INT $PPID; sleep 60 ;;
  *withheld*) load coffee; echo '{"type":"user","message":{"content":[{"is_error":true,"tool_use_id":"1"}]}}' ;;
  *outage*) fail 500 ;;
  *'bad key'*) fail 401 ;;
  *'`order.txt`'*) load coffee && cp order.txt served.txt ;;
esac
printf '%s\n' '{"type":"result","result":"'"$reply"'","total_cost_usd":0.25,"modelUsage":{"m":{"inputTokens":90,"outputTokens":10}}}'
"#;

fn project(cases: &[(&str, bool)]) -> Sandbox {
    let sandbox = Sandbox::bare("codex");
    write_skill(&sandbox, "coffee", "Use to brew coffee.", cases);
    write_skill(&sandbox, "tea", "Use to steep tea.", &[]);
    sandbox.run("sync").ok();
    sandbox.write("../bin/claude", HOST);
    std::fs::set_permissions(sandbox.path("../bin/claude"), PermissionsExt::from_mode(0o755))
        .unwrap();
    sandbox
}

fn eval(sandbox: &Sandbox, flags: &str) -> Run {
    let mut command = sandbox.command(&["eval", "coffee", "--host", "claude"]);
    command.env("PATH", format!("{}:/usr/bin:/bin", sandbox.path("../bin").display()));
    Run::of(command.env("ANTHROPIC_API_KEY", "key-of-the-host").args(flags.split_whitespace()))
}

fn sessions(sandbox: &Sandbox) -> Vec<String> {
    let folders = std::fs::read_to_string(sandbox.path("../home/sessions")).unwrap_or_default();
    folders.lines().map(String::from).collect()
}

#[test]
fn a_load_a_miss_and_an_error_are_told_apart() {
    let sandbox = project(&[
        ("an espresso", true),
        ("some oolong", true),
        ("an outage", true),
        ("an outage too", false),
        ("load, then crash", true),
        ("the weather", false),
        ("espresso's history", false),
        ("/coffee now", true),
    ]);
    let before = sandbox.snapshot(".");
    let report = eval(&sandbox, "-y --runs 2 --jobs 2 --json").exits(1).json();
    assert_eq!(
        columns(&report["results"], &["runs", "triggered", "errors", "verdict", "instead"]),
        json!([
            [2, 2, 0, "pass", {}],
            [2, 0, 0, "fail", { "tea": 2 }],
            [2, 0, 2, "unknown", {}],
            [2, 0, 2, "unknown", {}],
            [2, 2, 0, "pass", {}],
            [2, 0, 0, "pass", {}],
            [2, 2, 0, "fail", {}],
            [2, 0, 2, "unknown", {}],
        ])
    );
    assert_eq!(
        columns(&report["results"], &["skill", "host", "query", "should_trigger"])[0],
        json!(["coffee", "claude", "an espresso", true])
    );
    assert_eq!(sandbox.snapshot("."), before);
    assert!(sessions(&sandbox).iter().all(|folder| !std::path::Path::new(folder).exists()));
    eval(&sandbox, "-y --runs 1")
        .exits(1)
        .says("3/5, 3 unknown, 3 errors")
        .says("`tea` won 1")
        .says("500");
}

#[test]
fn nothing_is_spent_unasked_and_a_cap_stops_the_run() {
    let sandbox = project(&[("an espresso", true), ("the weather", false)]);
    eval(&sandbox, "").exits(2).says("Sessions  6").says("--yes");
    assert_eq!(eval(&sandbox, "--dry-run --json").ok().json()["sessions"], 6);
    assert_eq!(sessions(&sandbox).len(), 0);

    let capped = eval(&sandbox, "-y --max-cost 0.70 --json").exits(1).says("cap of $0.70").json();
    assert_eq!(columns(&capped["results"], &["runs", "errors"]), json!([[2, 0], [1, 0]]));
    let whole = eval(&sandbox, "-y --json").ok().json();
    assert_eq!([&whole["tokens"], &whole["cost"]], [&json!(600), &json!(1.5)]);

    let health = sandbox.run("health --json").ok().json();
    assert_eq!(columns(&health["spend"], &["sessions", "cost"]), json!([[9, 2.25]]));
    assert_eq!(health["skills"][0]["loads"], 0);
}

#[test]
fn a_host_that_keeps_failing_is_given_up() {
    for (query, most, reason) in
        [("a bad key", 2, "not signed in"), ("an outage", 8, "8 times in a row")]
    {
        let sandbox = project(&[(query, false)]);
        eval(&sandbox, "-y --runs 20").exits(1).says(reason);
        assert_eq!(sessions(&sandbox).len(), most);
    }
}

#[test]
fn outputs_are_checked_by_commands_or_a_judge_and_against_a_baseline() {
    let sandbox = project(&[]);
    let check = r#"cmp order.txt served.txt; grep -q done "$SKILLFOUNDRY_REPLY"; [ -z "$ANTHROPIC_API_KEY" ]"#;
    let case = |id: Value, key: &str, value: Value| json!({ "id": id, "prompt": "Serve it", "files": ["evals/files/order.txt"], key: value });
    let cases = [
        case(json!(1), "assertions", json!([{ "command": check }])),
        case(json!("judged"), "expected_output", json!("The order is served")),
    ];
    sandbox.write(
        ".skillfoundry/skills/coffee/evals/evals.json",
        json!({ "evals": cases }).to_string(),
    );
    sandbox.write(".skillfoundry/skills/coffee/evals/files/order.txt", "two cups\n");

    let report = eval(&sandbox, "-y --runs 1 --baseline --json").ok().says(check).json();
    assert_eq!(
        columns(&report["outputs"], &["id", "model_judged", "passed", "triggered"]),
        json!([["1", false, 1, 1], ["judged", true, 1, 1]])
    );
    let failures = |case: usize| report["outputs"][case]["baseline"]["failures"][0].to_string();
    assert!(failures(0).contains("served.txt: No such file"), "{report}");
    assert!(failures(1).contains("a model judged") && failures(1).contains("no cup"), "{report}");

    sandbox.write(".skillfoundry/skills/coffee/evals/files/order.txt", "none\n");
    eval(&sandbox, "-y --runs 1").exits(1).says("passed 0 of 1 run, by a model's judgement");
}

#[test]
fn files_that_a_skill_shares_come_along_from_a_pack_and_from_a_project() {
    let sandbox = project(&[]);
    sandbox.delete(".skillfoundry/skills/coffee");
    sandbox.run("sync").ok();
    sandbox.write(
        "../pack/skills/coffee/SKILL.md",
        skill("coffee") + "Read `../_shared/recipe.md`.\n",
    );
    sandbox.write("../pack/skills/_shared/recipe.md", "beans\n");
    let cases = json!([{ "query": "the recipe", "should_trigger": true }]);
    sandbox.write("../pack/skills/coffee/evals/eval_queries.json", cases.to_string());
    eval(&sandbox, "-y --runs 1 -C ../pack").ok();
    sandbox.run("add ../pack").ok();
    eval(&sandbox, "-y --runs 1").ok();
}

#[test]
fn ctrl_c_keeps_the_results_so_far_and_leaves_no_project() {
    let sandbox = project(&[("an espresso", true), ("interrupt it", true)]);
    let report = eval(&sandbox, "-y --json").exits(1).says("it was interrupted").json();
    assert_eq!(columns(&report["results"], &["runs", "errors"]), json!([[1, 0], [0, 0]]));
    assert!(sessions(&sandbox).iter().all(|folder| !std::path::Path::new(folder).exists()));
}

#[test]
fn a_skill_that_the_host_refuses_is_an_error_and_no_load() {
    let sandbox = project(&[("it is withheld", true)]);
    let report = eval(&sandbox, "-y --runs 1 --json").exits(1).says("refused to load").json();
    assert_eq!(columns(&report["results"], &["triggered", "errors"]), json!([[0, 1]]));
}
