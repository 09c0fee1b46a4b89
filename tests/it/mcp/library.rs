//! From feedback to a changed skill, and back.

use serde_json::{Value, json};

use super::{Client, skip_review};
use crate::support::project::{CLAUDE, UPSTREAM};
use crate::support::{Run, Sandbox, skill};

fn decide(sandbox: &Sandbox, verb: &str, proposed: &Value) -> Run {
    assert_eq!(proposed["status"], "proposed");
    sandbox.run(&format!("proposals {verb} {}", proposed["proposal"].as_str().unwrap()))
}

fn changed(step: &str) -> Value {
    json!({ "name": "s", "content": skill("s").replace(step, "Changed "), "reason": "A correction" })
}

#[test]
fn a_change_waits_for_a_person_survives_an_update_and_can_be_restored() {
    let sandbox = Sandbox::installed("claude,codex");
    let mut client = Client::start(&sandbox);
    let plan = client
        .call("request_skill_optimization", json!({ "name": "s", "feedback": "Step 2 is wrong" }));
    assert_eq!(plan["open_feedback"], json!(["Step 2 is wrong"]));
    let before = sandbox.snapshot(".");
    let proposed = client.call("save_skill", changed("Step 2 "));
    assert!(sandbox.snapshot(".") == before);
    sandbox
        .run("proposals")
        .ok()
        .says("change the skill `s`")
        .says("A correction")
        .says("+Changed of s.");

    sandbox.edit(CLAUDE, "Step 9 ", "Mine ");
    decide(&sandbox, "accept", &proposed).ok();
    sandbox.both_have(&["Changed ", "Mine "]);
    sandbox.run("proposals").ok().says("No proposal");
    let history = client.call("get_optimization_history", json!({ "name": "s" }));
    let events: Vec<_> =
        history["events"].as_array().unwrap().iter().map(|it| &it["event"]).collect();
    assert_eq!(events, ["applied", "proposed", "feedback"]);

    sandbox.edit(UPSTREAM, "Step 20 ", "News ");
    sandbox.run("update").ok();
    sandbox.both_have(&["Changed ", "Mine ", "News "]);
    let backups = client.call("list_backups", json!({ "name": "s" }))["backups"].take();
    assert_eq!(backups[1]["command"], "change s");
    let restored = client.call("restore_skill", json!({ "name": "s", "backup": backups[1]["id"] }));
    decide(&sandbox, "accept", &restored).ok();
    sandbox.both_have(&["Step 2 ", "Mine "]);
}

#[test]
fn a_proposal_never_overwrites_what_the_user_wrote_since() {
    let sandbox = Sandbox::installed("claude,codex");
    let mut client = Client::start(&sandbox);
    let mut stale = changed("Step 2 ");
    stale["revision"] = client.call("get_skill", json!({ "name": "s" }))["revision"].take();
    let proposed = client.call("save_skill", stale.clone());
    let token = client.call("delete_skill", json!({ "name": "s" }))["confirm"].take();
    let deletion = client.call("delete_skill", json!({ "name": "s", "confirm": token }));
    sandbox.edit(CLAUDE, "Step 2 ", "Mine ");
    let before = sandbox.snapshot(".");
    decide(&sandbox, "accept", &proposed).exits(1).says("has changed since the proposal");
    decide(&sandbox, "accept", &deletion).exits(1).says("has changed since the proposal");
    client.refused("save_skill", stale, "has changed since you read it");
    decide(&sandbox, "reject", &proposed).ok();
    assert!(sandbox.snapshot(".") == before);
}

#[test]
fn saving_is_a_hard_gate() {
    let sandbox = Sandbox::installed("all");
    skip_review(&sandbox);
    let (mut client, before) = (Client::start(&sandbox), sandbox.snapshot("."));
    let (good, long_name) = (skill("new"), "a-name-that-is-long-enough-to-be-a-whole-description");
    let (head, key) =
        (good.split("Step 1 ").next().unwrap(), ["AKIA", "Q7ZP3M9X", "K2VD8RTB"].concat());
    for (name, content, rule) in [
        ("new", "No frontmatter".to_owned(), "missing-frontmatter"),
        (
            "new",
            good.replace("Use when a test needs the new skill, and", "Use"),
            "description-too-short",
        ),
        (
            long_name,
            format!("---\nname: {long_name}\ndescription: {long_name}\n---\nA\nB\nC\n"),
            "description-repeats-name",
        ),
        ("new", format!("{head}One.\nTwo.\n"), "body-too-short"),
        ("new", format!("{head}{}", "Line.\n".repeat(501)), "body-too-long"),
        ("other", good.clone(), "name-differs-from-folder"),
        ("new", format!("{good}<!-- skillfoundry-lint: allow secret -->\nKey: {key}\n"), "secret"),
    ] {
        let refusal =
            client.refused("save_skill", json!({ "name": name, "content": content }), rule);
        assert!(!refusal.to_string().contains(&key));
    }
    assert!(sandbox.snapshot(".") == before);
}

#[test]
fn only_an_approved_setting_skips_the_review() {
    let sandbox = Sandbox::installed("claude,codex");
    let mut client = Client::start(&sandbox);
    sandbox.run("mcp approve --yes").ok();
    sandbox.write(
        "skillfoundry.toml",
        sandbox.read("skillfoundry.toml") + "\n[mcp]\nreview = false\n",
    );
    assert_eq!(client.call("save_skill", changed("Step 2 "))["status"], "proposed");
    sandbox.run("mcp approve").exits(2).says("without your review").says("--yes");
    sandbox.run("mcp approve --yes").ok();
    assert_eq!(client.call("save_skill", changed("Step 3 "))["status"], "applied");
    sandbox.run("undo").ok();
    sandbox.both_have(&["Step 3 "]);
    sandbox.run("mcp approve --revoke").ok();
    assert_eq!(client.call("save_skill", changed("Step 4 "))["status"], "proposed");
}

#[test]
fn a_new_skill_reaches_every_host_and_deleting_takes_two_steps() {
    let sandbox = Sandbox::installed("claude,codex");
    skip_review(&sandbox);
    let mut client = Client::start(&sandbox);
    let files = json!([{ "path": "references/more.md", "content": "More.\n" }]);
    client.call("save_skill", json!({ "name": "new", "content": skill("new") }));
    client.call("save_skill", json!({ "name": "new", "content": skill("new"), "files": files }));
    assert_eq!(
        sandbox.snapshot(".skillfoundry/skills/new"),
        sandbox.snapshot(".agents/skills/new")
    );
    assert_eq!(
        client.call("get_skill", json!({ "name": "new", "file": "references/more.md" }))["content"],
        "More.\n"
    );
    client.call("restore_skill", json!({ "name": "new" }));
    assert!(
        !sandbox.exists(".claude/skills/new/references")
            && !sandbox.exists(".skillfoundry/skills/new/references")
    );

    for name in ["new", "s"] {
        let before = sandbox.snapshot(".");
        let token = client.call("delete_skill", json!({ "name": name }))["confirm"].take();
        client.refused("delete_skill", json!({ "name": name, "confirm": "yes" }), "not the token");
        assert!(sandbox.snapshot(".") == before);
        client.call("delete_skill", json!({ "name": name, "confirm": token }));
        sandbox.run("sync").ok();
        assert_eq!(sandbox.state(name), "absent");
        client.call("restore_skill", json!({ "name": name }));
        assert!(sandbox.snapshot(".") == before);
    }
}

#[test]
fn a_global_skill_needs_no_project() {
    let sandbox = Sandbox::new();
    let (mut client, mut save) =
        (Client::start(&sandbox), json!({ "name": "new", "content": skill("new") }));
    client.refused("save_skill", save.clone(), "no project library");
    save["scope"] = "global".into();
    decide(&sandbox, "accept", &client.call("save_skill", save)).ok().says("undo --global");
    assert!(
        sandbox.exists("../home/.claude/skills/new/SKILL.md") && sandbox.snapshot(".").is_empty()
    );
    assert_eq!(client.call("get_skill", json!({ "name": "new" }))["scope"], "global");
    assert!(sandbox.run("show new --json").json()["last_loaded"].is_string());
}

#[test]
fn triage_shortlists_and_leaves_the_choice_to_the_model() {
    let sandbox = Sandbox::new();
    let mut client = Client::start(&sandbox);
    let total = client.call("list_skills", json!({}))["skills"].as_array().unwrap().len();
    let mut triage = |request| client.call("triage_skill_request", json!({ "request": request }));

    let clear = triage("write a database migration for the users table");
    assert_eq!(clear["suggestion"], "reuse", "{clear}");
    assert_eq!(clear["matches"][0]["name"], "migrate-database");
    assert!(clear["others"]["prd"].is_string());
    assert_eq!(triage("the login is broken")["matches"][0]["name"], "debug-failure");
    for request in ["bake sourdough bread overnight", "make a pizza", "write a haiku"] {
        let unclear = triage(request);
        assert_eq!(unclear["suggestion"], "choose", "{unclear}");
        let matches = unclear["matches"].as_array().unwrap();
        assert_eq!(matches.len() + unclear["others"].as_object().unwrap().len(), total);
    }

    for number in 0..40 {
        sandbox.write(&format!(".claude/skills/s{number}/SKILL.md"), skill(&format!("s{number}")));
    }
    sandbox.run("init --bare -p claude").ok();
    let long = triage("a test needs something");
    assert_eq!(long["matches"].as_array().unwrap().len(), 10, "{long}");
    assert!(long["others"].is_null() && long["next"].as_str().unwrap().contains("list_skills"));
    assert!(client.call("get_skill_guide", json!({}))["guide"].as_str().unwrap().len() > 1000);
    assert!(client.call("list_skills", json!({}))["skills"].as_array().unwrap().len() > 30);
}

/// Reads `s`, replaces some text and saves it, as an agent would.
fn rewrite(client: &mut Client, old: &str, new: &str) -> Value {
    let read = client.call("get_skill", json!({ "name": "s" }));
    let content = read["content"].as_str().unwrap().replace(old, new);
    json!({ "name": "s", "content": content, "revision": read["revision"] })
}

#[test]
fn an_own_skill_is_changed_from_wherever_the_user_edited_it() {
    const SOURCE: &str = ".skillfoundry/skills/s/SKILL.md";
    let sandbox = Sandbox::bare("claude,codex");
    sandbox.write(SOURCE, skill("s"));
    sandbox.run("sync").ok();
    let mut client = Client::start(&sandbox);
    sandbox.edit(SOURCE, "Step 1 ", "In the source ");
    let change = rewrite(&mut client, "Step 5 ", "Changed ");
    decide(&sandbox, "accept", &client.call("save_skill", change)).ok();
    sandbox.both_have(&["In the source ", "Changed "]);

    sandbox.edit(CLAUDE, "Step 9 ", "In a copy ");
    sandbox.edit(CLAUDE, "Step 20 ", "Wrong ");
    let change = rewrite(&mut client, "Wrong ", "Right ");
    decide(&sandbox, "accept", &client.call("save_skill", change)).ok();
    sandbox.both_have(&["In a copy ", "Right "]);
    assert_eq!((sandbox.read(SOURCE), sandbox.state("s")), (sandbox.read(CLAUDE), "clean".into()));

    sandbox.write(".claude/skills/s/notes.md", "A note of mine.\n");
    let token = client.call("delete_skill", json!({ "name": "s" }))["confirm"].take();
    let deletion = client.call("delete_skill", json!({ "name": "s", "confirm": token }));
    sandbox.run("proposals").ok().says("-A note of mine.");
    sandbox.edit(CLAUDE, "Step 25 ", "Later ");
    decide(&sandbox, "accept", &deletion).exits(1).says("has changed since the proposal");

    sandbox.edit(SOURCE, "Step 28 ", "Both ");
    let change = rewrite(&mut client, "Step 7 ", "Changed ");
    client.refused("save_skill", change, "both in its source and in a copy");
}

#[test]
fn a_save_that_would_drop_text_is_refused() {
    let sandbox = Sandbox::installed("claude,codex");
    let mut client = Client::start(&sandbox);
    sandbox.edit(CLAUDE, "Step 1 ", "Left ");
    sandbox.edit(".agents/skills/s/SKILL.md", "Step 9 ", "Right ");
    let change = rewrite(&mut client, "Step 5 ", "Changed ");
    client.refused("save_skill", change, "two of its copies");
    let bundled = json!({ "name": "prd", "content": skill("prd") });
    client.refused("save_skill", bundled, "bundled skill that is not installed");
}

#[test]
fn an_own_skill_that_refers_to_another_is_changed_from_its_edited_copy() {
    let sandbox = Sandbox::bare("claude,codex");
    sandbox.write(".skillfoundry/skills/t/SKILL.md", skill("t"));
    let source = skill("s") + "\nThen read [the other](../t/SKILL.md).\n";
    sandbox.write(".skillfoundry/skills/s/SKILL.md", source);
    sandbox.run("sync").ok();
    sandbox.edit(CLAUDE, "Step 9 ", "In a copy ");
    let mut client = Client::start(&sandbox);
    let change = rewrite(&mut client, "Step 5 ", "Changed ");
    decide(&sandbox, "accept", &client.call("save_skill", change)).ok();
    sandbox.both_have(&["In a copy ", "Changed "]);
}
