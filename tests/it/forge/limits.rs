//! Caps, and hosts that fail.

use super::*;

#[test]
fn a_cost_or_token_cap_stops_the_run_and_what_is_paid_for_lands() {
    let sandbox = project(&[LOW, LOW, LOW], "", "");
    expect(&sandbox, "--max-cost 0.25", "done:1 pending:0 pending:0")
        .says("the cap of $0.25 was reached");
    assert!(session(&sandbox, "build-1-1").contains("--max-budget-usd 0.2500"));
    expect(&sandbox, "--max-tokens 1000", "done:1 done:1 pending:0").says("the cap of 1000 tokens");
    assert_eq!((calls(&sandbox).len(), leftovers(&sandbox)), (2, 0));
}

#[test]
fn a_monthly_cap_counts_earlier_runs() {
    let sandbox = project(&[LOW, LOW], "monthly-tokens = 2000", "say No.");
    expect(&sandbox, "--max-tokens 1", "pending:1 pending:0");
    expect(&sandbox, "", "pending:2 pending:0").says("the cap of 2000 tokens a month");
    forge(&sandbox, "-y").exits(2).says("2,200 tokens");
    sandbox.edit("skillfoundry.toml", "monthly-tokens = 2000", "monthly-cost = 0.5");
    forge(&sandbox, "-y").exits(2).says("the cap of $0.50 a month");
    assert_eq!(calls(&sandbox).len(), 2);
}

#[test]
fn a_session_that_was_cut_short_is_not_free_under_a_monthly_cap() {
    let sandbox = project(&[LOW], "monthly-cost = 0.4", "step; exit 9");
    expect(&sandbox, "", "pending:1").says("did not report its usage");
    forge(&sandbox, "-y").exits(2).says("`monthly-cost` cannot be measured");
    sandbox.edit(
        "skillfoundry.toml",
        "[forge]",
        "[forge]\nprices.claude = { input = 1000, output = 1000 }",
    );
    forge(&sandbox, "-y").exits(2).says("cost at least $0.50");
}

#[test]
fn a_cost_cap_that_cannot_be_measured_is_refused() {
    let sandbox = project(&[LOW, LOW], "", "[ $number = 1 ] || exit 3");
    forge(&sandbox, "-y --host codex --max-cost 5").exits(2).says("cannot be measured");
    assert_eq!(calls(&sandbox), [""; 0]);
    sandbox.edit(
        "skillfoundry.toml",
        "[forge]",
        "[forge]\nprices.codex = { input = 10, output = 100 }",
    );
    let run = expect(&sandbox, "--host codex --max-cost 5", "done:1 pending:1");
    assert_eq!(run.json()["stories"][0]["cost"], 0.02);
    run.says("did not report its usage").says("cost at least $0.0200");
}

#[test]
fn a_model_that_never_stops_meets_a_limit() {
    let model = "while :; do step; sleep 0.02; done";
    for (settings, args, stories, reason) in [
        ("session-steps = 3", "", "failed:1", "ended after 3 tool calls"),
        ("session-time = '200ms'", "", "failed:1", "ended after 200ms"),
        ("", "--max-tokens 2000", "pending:0", "the cap of 2000 tokens"),
        ("", "--max-time 1s", "pending:0", "the cap of 1s"),
    ] {
        let sandbox = project(&[LOW], settings, model);
        expect(&sandbox, &format!("--attempts 1 {args}"), stories).says(reason);
    }
}

#[test]
fn a_silent_host_is_ended_and_the_gate_judges_what_it_left() {
    let sandbox = project(&[LOW], "silence = '1s'", "solve; hang");
    let json = expect(&sandbox, "", "done:1").json();
    assert!(json["tokens"].is_null() && json["cost"].is_null());
    stopping::assert_no_process_left(&sandbox);
}

#[test]
fn a_rate_limit_uses_no_attempt() {
    let sandbox = project(&[LOW], "", "[ $call -gt 3 ] || refuse 429");
    let run = expect(&sandbox, "--attempts 1", "done:1");
    assert_eq!(run.stderr.matches("is rate limited").count(), 3, "{}", run.stderr);
}

#[test]
fn a_rate_limit_pauses_the_other_workers() {
    // The second story is built while the first is refused, and must then wait for its review.
    let model = "[ $number = 2 ] || { await build-2-1; refuse 429; }
until grep -rqs '\"paused\"' ~/.local/share/skillfoundry/projects/*/forge/runs; do sleep 0.02; done";
    let sandbox = project(&[LOW, ""], "", model);
    sandbox.edit("skillfoundry.toml", "20ms", "1h");
    let child = stopping::start(&sandbox, "--jobs 2");
    stopping::wait_for_log(&sandbox, |log| {
        log.contains(r#""story":"STORY-002","event":"commands""#)
    });
    std::thread::sleep(std::time::Duration::from_millis(300));
    forge(&sandbox, "stop").ok();
    child.wait_with_output().unwrap();
    assert_eq!(calls(&sandbox).len(), 2);
}

#[test]
fn a_bad_key_or_a_lasting_outage_stops_the_run() {
    // The host would go on retrying the key.
    let retry = r#"echo '{"type":"system","subtype":"api_retry","error_status":401}'"#;
    let sandbox = project(&[LOW, LOW], "", &format!("{retry}; {retry}; hang"));
    expect(&sandbox, "", "pending:0 pending:0")
        .says("has no valid credentials")
        .says("claude auth login");
    assert_eq!(calls(&sandbox).len(), 1);
    set_model(&sandbox, "refuse 500");
    let run = expect(&sandbox, "", "pending:0 pending:0").says("cannot reach its model");
    assert_eq!((calls(&sandbox).len(), run.json()["cost"].as_f64()), (4, Some(0.0)));
    assert_eq!(leftovers(&sandbox), 0);
}

#[test]
fn the_same_failure_across_stories_trips_the_breaker() {
    let sandbox = project(&[LOW; 4], "", "echo 'unknown option' >&2; exit 2");
    let run = expect(&sandbox, "--attempts 1", "failed:1 failed:1 failed:1 pending:0");
    assert_eq!(run.json()["stop"]["kind"], "breaker");
    run.says("unknown option");
}
