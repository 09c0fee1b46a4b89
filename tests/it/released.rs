//! All that release 0.1.0 stored opens whole.

use crate::support::Sandbox;

const DEPLOY: [&str; 2] = [".agents/skills/deploy/SKILL.md", ".claude/skills/deploy/SKILL.md"];
const MANUAL: [&str; 2] = [".agents/skills/manual/SKILL.md", ".claude/skills/manual/SKILL.md"];
const NOTES: [&str; 2] =
    ["../home/.agents/skills/notes/SKILL.md", "../home/.claude/skills/notes/SKILL.md"];
const TRACKED_EDIT: &str = "Step 1, edited in a tracked copy.";
const IGNORED_EDIT: &str = "Step 1, edited in an ignored copy.";

#[track_caller]
fn assert_holds(sandbox: &Sandbox, files: &[&str], text: &str) {
    for file in files {
        let content = sandbox.read(file);
        assert_eq!(content.matches(text).count(), 1, "{text:?} in {file}:\n{content}");
    }
}

/// The user's edits, and our block, hooks and server entry beside the user's own settings.
#[track_caller]
fn assert_is_whole(sandbox: &Sandbox) {
    assert_holds(sandbox, &DEPLOY, TRACKED_EDIT);
    assert_holds(sandbox, &MANUAL, IGNORED_EDIT);
    assert_holds(sandbox, &[".claude/agents/critic.md"], "color: red");
    assert_holds(sandbox, &["AGENTS.md"], "Our own instructions.");
    assert_holds(sandbox, &["AGENTS.md", "GEMINI.md"], "skillfoundry manages the skills");
    assert_holds(sandbox, &[".claude/settings.json"], "\"model\": \"ours\"");
    let hooks = [".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json"];
    assert_holds(sandbox, &hooks, "skillfoundry hook stop");
    assert_holds(sandbox, &[".mcp.json", ".gemini/settings.json"], "\"skillfoundry\":");
    assert_holds(sandbox, &[".codex/config.toml"], "[mcp_servers.skillfoundry]");
    assert_eq!(sandbox.mode(".claude/skills/deploy/scripts/run.sh") & 0o100, 0o100);
}

#[test]
fn the_upgrade_alone_leaves_nothing_to_sync() {
    let sandbox = Sandbox::released();
    sandbox.run_changing_nothing("sync --check").ok();
    sandbox.run("sync --check --global").ok();
    let states = ["deploy", "manual", "critic", "tips", "house"].map(|name| sandbox.state(name));
    assert_eq!(states, ["edited", "edited", "edited", "clean", "clean"]);
    sandbox.run("diff deploy").ok().says(&format!("+{TRACKED_EDIT}"));
    sandbox.run("sync").ok();
    assert_is_whole(&sandbox);
    sandbox.run("sync --check").ok();
}

#[test]
fn an_update_merges_around_the_edits_and_can_be_undone() {
    let sandbox = Sandbox::released();
    for file in ["skills/deploy/SKILL.md", "skills/manual/SKILL.md", "agents/critic.md"] {
        sandbox.edit(&format!("../team/{file}"), "Step 2 of", "Step 2, newly, of");
    }
    sandbox.commit("../team");
    sandbox.edit("../pack/skills/tips/SKILL.md", "Step 2 of", "Step 2, newly, of");
    let before = sandbox.snapshot(".");
    sandbox.run("update").ok();
    assert_is_whole(&sandbox);
    let others = [".codex/agents/critic.toml", ".claude/skills/tips/SKILL.md"];
    assert_holds(&sandbox, &[DEPLOY, MANUAL, others].concat(), "Step 2, newly, of");
    sandbox.run("update --check").ok();
    sandbox.run("undo").ok();
    assert!(sandbox.snapshot(".") == before);
}

#[test]
fn a_fresh_clone_gets_every_item_without_its_sources() {
    let sandbox = Sandbox::released();
    sandbox.git("clean -q -d -x -f");
    sandbox.delete("../team");
    sandbox.delete("../pack");
    sandbox.run("sync --offline").ok();
    assert_holds(&sandbox, &DEPLOY, TRACKED_EDIT);
    assert_holds(&sandbox, &MANUAL, IGNORED_EDIT);
    assert_holds(&sandbox, &[".claude/agents/critic.md"], "Step 1 of critic.");
    assert_holds(&sandbox, &[".claude/skills/tips/SKILL.md"], "Step 1 of tips.");
}

#[test]
fn an_old_change_can_be_undone() {
    let sandbox = Sandbox::released();
    sandbox.run("history").ok().says("updated `deploy`").says("hook install");
    sandbox.run("undo").ok();
    assert_holds(&sandbox, &DEPLOY[..1], TRACKED_EDIT);
    assert_holds(&sandbox, &DEPLOY[1..], "Step 1 of deploy.");
    sandbox.run("sync").ok().says("in this checkout only");
    sandbox.run("sync manual --share").ok();
    assert_is_whole(&sandbox);
}

#[test]
fn uninstall_takes_out_the_old_block_hooks_and_server_entry() {
    let sandbox = Sandbox::released();
    sandbox.run("uninstall");
    assert_eq!(sandbox.read("AGENTS.md"), "Our own instructions.\n");
    assert!(!sandbox.read(".claude/settings.json").contains("skillfoundry"));
    for file in ["GEMINI.md", "CLAUDE.md", ".mcp.json", ".codex/hooks.json", ".claude/skills/tips"]
    {
        assert!(!sandbox.exists(file), "{file}");
    }
    assert_holds(&sandbox, &DEPLOY, TRACKED_EDIT);
}

#[test]
fn the_library_updates_around_its_edit() {
    let sandbox = Sandbox::released();
    sandbox.edit("../home/pack/skills/notes/SKILL.md", "Step 2 of", "Step 2, newly, of");
    sandbox.run("update --global").ok();
    assert_holds(&sandbox, &NOTES, "Step 1, my way.\nStep 2, newly, of");
    sandbox.run("undo --global").ok();
    assert_holds(&sandbox, &NOTES, "Step 1, my way.\nStep 2 of");
}

#[test]
fn the_users_data_is_found() {
    let sandbox = Sandbox::released();
    let projects = sandbox.run("projects list --json").ok().json();
    assert_eq!(projects["projects"][0]["root"], sandbox.root.join("project").to_str().unwrap());
    let listed = sandbox.run("list --json").ok().json();
    let deploy = listed["items"].as_array().unwrap().iter().find(|item| item["name"] == "deploy");
    assert!(deploy.unwrap()["last_loaded"].is_string(), "{listed}");

    let mut client = crate::mcp::Client::start(&sandbox);
    let history = client.call("get_optimization_history", serde_json::json!({ "name": "house" }));
    assert!(history.to_string().contains("Step 2 is vague"), "{history}");
    // The server runs the gate's command only under the stored approval.
    assert_eq!(client.call("run_gate", serde_json::json!({}))["verdict"], "pass");

    let proposals = sandbox.run("proposals --json").ok().json();
    let id = proposals["proposals"][0]["id"].as_str().unwrap();
    sandbox.run(&format!("proposals accept {id}")).ok();
    let copies = [".skillfoundry/skills/house/SKILL.md", ".claude/skills/house/SKILL.md"];
    assert_holds(&sandbox, &copies, "Step 2, as proposed.");
}

#[test]
fn the_workflow_goes_on() {
    let sandbox = Sandbox::released();
    sandbox.run("prd lint").ok();
    sandbox.run("memory recall money").ok().says("Money is stored in cents");
    sandbox.git("add -A");
    sandbox.run("hook pre-commit").ok();
    assert_eq!(sandbox.run("story list --json").json()["stories"][0]["status"], "claimed");
    sandbox.run(&format!("story heartbeat STORY-001 --token {}", sandbox.read("../token"))).ok();
    // The first write moved the ledger and the evidence out of the installer's folder.
    assert!(!sandbox.exists(".skillfoundry/local/stories.json"));
    assert!(sandbox.read(".skillfoundry/workflow/stories.json").contains("\"version\": 2"));
    sandbox.run("hook pre-commit").ok();
    sandbox.write("src/double.sh", "echo 5\n");
    sandbox.git("add -A");
    sandbox.run("hook pre-commit").exits(1);
}
