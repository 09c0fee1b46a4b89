//! From a plan to done tasks, with only approved commands run.

use serde_json::{Value, json};

use super::Client;
use crate::gate::{eventually, project, project_with};
use crate::support::Sandbox;

/// Queues one task, claims it, and gives the arguments that name its lease.
fn claimed(client: &mut Client, verify: &str) -> Value {
    let task = json!({ "title": "Double", "covers": ["FR-1"], "criteria": ["twice 2 gives 4"], "verify": [verify] });
    let tasks = json!({ "plan": "calc", "tasks": [task] });
    client.refused("add_tasks_and_start", tasks.clone(), "there is no PRD");
    let mut plan = json!({ "title": "Calc", "problem": "Sums are done by hand.", "requirements": ["Double a number."], "criteria": [], "out_of_scope": ["Fractions."] });
    client.refused("submit_plan", plan.clone(), "was not written");
    plan["criteria"] = json!(["FR-1: twice 2 gives 4"]);
    client.call("submit_plan", plan);
    let mut unverified = tasks.clone();
    unverified["tasks"][0]["verify"] = json!([]);
    client.refused("add_tasks_and_start", unverified, "verif");
    client.call("add_tasks_and_start", tasks);
    let claim = client.call("claim_next_task", json!({}));
    json!({ "task": claim["task"]["id"], "token": claim["token"] })
}

fn build(sandbox: &Sandbox, body: &str) {
    sandbox
        .write("src/calc.sh", format!("add() {{ echo $(($1 + $2)); }}\ntwice() {{ {body}; }}\n"));
    sandbox.write("tests/twice_test.sh", "check \"S1-AC1 doubles\" \"$(twice 2)\" 4\n");
}

#[test]
fn a_task_is_done_only_when_its_verification_and_the_gate_pass() {
    let sandbox = project();
    let mut client = Client::start(&sandbox);
    let held = claimed(&mut client, "sh tests/run.sh");
    sandbox.run("mcp approve --yes").ok().says("`sh tests/run.sh`");
    build(&sandbox, "echo 5");
    let failed = client.call("submit_task_result", held.clone());
    assert_eq!((&failed["done"], &failed["status"]), (&json!(false), &json!("claimed")));
    assert_eq!(client.call("run_gate", json!({}))["verdict"], "block");
    build(&sandbox, "add $1 $1");
    client.call("heartbeat_lease", held.clone());
    assert_eq!(client.call("submit_task_result", held)["done"], true);
    assert_eq!(client.call("status", json!({}))["finished"], true);
    assert_eq!(sandbox.run("story list --json").json()["finished"], true);
}

#[test]
fn a_command_that_the_user_has_not_approved_is_left_to_the_agents_shell() {
    let sandbox = project();
    let mut client = Client::start(&sandbox);
    client.refused("run_gate", json!({}), "run `skillfoundry gate` in your own shell");
    sandbox.run("mcp approve --yes").ok();
    let held = claimed(&mut client, "touch ../ran; sh tests/run.sh");
    build(&sandbox, "add $1 $1");
    let refusal = client.refused("submit_task_result", held.clone(), "touch ../ran");

    let manifest = sandbox.read("skillfoundry.toml");
    for edit in ["[mcp]\nany-verification = true\n", "build = \"touch ../ran\"\n"] {
        sandbox.write("skillfoundry.toml", format!("{manifest}{edit}"));
        client.refused("submit_task_result", held.clone(), "not approved");
        client.refused("run_gate", json!({}), "not approved");
    }
    assert!(!sandbox.exists("../ran"));
    sandbox.write("skillfoundry.toml", manifest);
    sandbox.run(refusal["run"].as_str().unwrap().trim_start_matches("skillfoundry ")).ok();
    assert_eq!(client.call("status", json!({}))["finished"], true);
}

#[test]
fn a_task_can_be_failed_and_retried_and_a_lesson_kept() {
    let sandbox = project();
    let mut client = Client::start(&sandbox);
    let mut held = claimed(&mut client, "sh tests/run.sh");
    assert!(client.call("claim_next_task", json!({})).get("task").is_none());
    client.refused(
        "heartbeat_lease",
        json!({ "task": held["task"], "token": "x" }),
        "another holder",
    );
    held["reason"] = "No idea how".into();
    assert_eq!(client.call("fail_task", held.clone())["status"], "failed");
    assert_eq!(client.call("retry_task", json!({ "task": held["task"] }))["status"], "pending");
    client.call("memory_add", json!({ "content": "Doubling is adding twice", "type": "decision" }));
    assert_eq!(client.call("memory_recall", json!({ "query": "double" }))["matches"], 1);
    sandbox.run("story claim").ok().says("No idea how").says("Doubling is adding");
}

#[test]
fn a_long_call_reports_progress_and_ends_when_cancelled_or_abandoned() {
    let sandbox = project_with("test = \"echo $$ > ../pid; sleep 600\"");
    sandbox.run("mcp approve --yes").ok();
    let is_running = || {
        sandbox
            .program("sh")
            .args(["-c", "kill -0 $(cat ../pid) 2>/dev/null"])
            .status()
            .unwrap()
            .success()
    };
    for is_cancelled in [true, false] {
        let mut client = Client::start(&sandbox);
        let id = client
            .begin("tools/call", json!({ "name": "run_gate", "_meta": { "progressToken": "p" } }));
        assert!(
            client.receive()["params"]["message"].as_str().unwrap().starts_with("Running `echo")
        );
        eventually(is_running);
        client.call("status", json!({}));
        if is_cancelled {
            client.send(
                json!({ "method": "notifications/cancelled", "params": { "requestId": id } }),
            );
        } else {
            drop(client);
        }
        eventually(|| !is_running());
    }
}

#[test]
fn a_request_is_answered_long_after_the_end_of_input() {
    // Longer than the five seconds that rmcp itself waits.
    let sandbox = project_with("test = 'sleep 5.5; sh tests/run.sh'");
    sandbox.run("mcp approve --yes").ok();
    let mut client = Client::start(&sandbox);
    let id = client.begin("tools/call", json!({ "name": "run_gate" }));
    client.server.stdin = None;
    assert_eq!(client.answer(id)["result"]["structuredContent"]["verdict"], "pass");
}

#[test]
fn a_second_client_can_take_a_task_over() {
    let sandbox = project();
    let held = claimed(&mut Client::start(&sandbox), "sh tests/run.sh");
    let mut second = Client::start(&sandbox);
    let next = second.call("claim_next_task", json!({}))["next"].to_string();
    assert!(next.contains("take_over") && !next.contains("skillfoundry"), "{next}");
    let claim = second.call("claim_next_task", json!({ "task": held["task"], "take_over": true }));
    second.call("heartbeat_lease", json!({ "task": held["task"], "token": claim["token"] }));
    second.refused("heartbeat_lease", held, "take_over");
}
