//! The actions on projects, items and stories, each fresh and stale.

use super::*;
use crate::support::project::{CLAUDE, UPSTREAM};

#[test]
fn an_update_is_previewed_applied_and_undone() {
    let sandbox = Sandbox::bare("claude");
    sandbox.write_pack();
    sandbox.commit("../pack");
    sandbox.run(&format!("add -y {}", sandbox.url("../pack"))).ok();
    let release = |word: &str| {
        sandbox.write(UPSTREAM, format!("{}\n{word}\n", sandbox.read(UPSTREAM)));
        sandbox.commit("../pack");
    };
    release("First.");
    let dashboard = Dashboard::start(&sandbox);
    let projects = dashboard.get("/").has("None known");
    let early_undo = dashboard.view("/project", "").form("Undo");
    let first = dashboard.submit(&projects.form("Preview update")).has("First.").form("Apply");
    release("Second.");
    dashboard.submit(&projects.form("Fetch all")).has("1 behind");
    dashboard.refuse(&sandbox, &first);

    let preview = dashboard.view("/update", "").has("Second.");
    let updated = dashboard.submit(&preview.form("Apply")).has("Updated.");
    assert!(sandbox.read(CLAUDE).contains("Second."));
    dashboard.refuse(&sandbox, &early_undo);
    dashboard.submit(&updated.form("Undo")).has("Undid <code>update").has("Take the undo back");
    assert!(!sandbox.read(CLAUDE).contains("First."));
    dashboard.refuse(&sandbox, &updated.form("Undo"));
}

#[test]
fn a_restore_drops_only_the_edits_that_the_page_showed() {
    let sandbox = Sandbox::installed("claude");
    let original = sandbox.read(CLAUDE);
    sandbox.edit(CLAUDE, "\n---\n", "\n---\nSeen.\n");
    let dashboard = Dashboard::start(&sandbox);
    let restore = || dashboard.get("/library/item?item=skill:s").form("Restore");
    let early = restore();
    sandbox.edit(CLAUDE, "Seen.", "Unseen.");
    dashboard.refuse(&sandbox, &early);
    dashboard.submit(&restore()).has(" restore skill:s");
    assert_eq!(sandbox.read(CLAUDE), original);
    sandbox.delete(".claude/skills/s");
    dashboard.get("/library/item?item=skill:s").has("A copy is gone");
}

#[test]
fn an_item_is_disabled_and_enabled() {
    let sandbox = Sandbox::installed("claude");
    sandbox.commit(".");
    let dashboard = Dashboard::start(&sandbox);
    let disable = dashboard.get("/library/item?item=skill:s").form("Disable");
    let page = dashboard.submit(&disable);
    assert!(sandbox.read("skillfoundry.local.toml").contains("skill:s"));
    dashboard.refuse(&sandbox, &disable);
    dashboard.submit(&page.form("Enable")).form("Disable");
    assert!(!sandbox.read("skillfoundry.local.toml").contains("skill:s"));
}

#[test]
fn a_disabled_item_that_a_host_still_runs_says_so() {
    let sandbox = Sandbox::bare("claude");
    sandbox.write("../pack/hooks/guard.json", super::review::hook("echo v1"));
    sandbox.run("add ../pack --hook guard").ok();
    sandbox.commit(".");
    let dashboard = Dashboard::start(&sandbox);
    let item = "/library/item?item=hook:guard";
    dashboard.submit(&dashboard.get(item).form("Disable")).lacks("Turned");
    for address in [item, "/library"] {
        dashboard.get(address).has("disabled, but still on").has("stays on in Claude Code");
    }
}

#[test]
fn the_personal_layer_and_the_users_library_are_updated_too() {
    let sandbox = Sandbox::bare("claude");
    sandbox.commit(".");
    sandbox.write_pack();
    sandbox.run("add ../pack --local --skill s").ok();
    sandbox.run("init --global --bare -p claude").ok();
    sandbox.run("add ../pack --global --skill s").ok();
    sandbox.edit(UPSTREAM, "\n---\n", "\n---\nNew.\n");
    let dashboard = Dashboard::start(&sandbox);
    dashboard.submit(&dashboard.view("/update", "").form("Apply")).has("update --local");
    assert!(sandbox.read(CLAUDE).contains("New."));
    assert_eq!(sandbox.git("status --porcelain"), "");
    dashboard.submit(&dashboard.get("/update?project=global").form("Apply")).has("--global update");
    assert!(sandbox.read(&format!("../home/{CLAUDE}")).contains("New."));
}

#[test]
fn a_story_claimed_by_hand_shows_and_is_retried_or_dropped() {
    let sandbox = Sandbox::bare("claude");
    add_stories(&sandbox);
    let dashboard = Dashboard::start(&sandbox);
    let board = || dashboard.view("/runs/run", "&prd=calc");
    let early = board().has("needs STORY-001").has("class=\"graph\"").form("Drop the story");
    let claim = sandbox.run("story claim STORY-001 --by desk --json").ok().json();
    board().has("by desk until <time");
    dashboard.get("/runs").has("1 claimed");
    dashboard.refuse(&sandbox, &early.with("reason", "Not needed"));

    let token = claim["token"].as_str().unwrap();
    sandbox.run(&format!("story fail STORY-001 --token {token} --reason stuck")).ok();
    dashboard.submit(&board().form("Retry the story")).has("STORY-001 is pending");
    let drop = board().form("Drop the story");
    dashboard.post(&drop).is(400);
    dashboard.submit(&drop.with("reason", "It's not needed")).has(r"--reason 'It'\''s not needed'");
    assert_eq!(sandbox.run("story list --json").json()["stories"][0]["status"], "dropped");
}

#[cfg(unix)]
#[test]
fn a_run_is_followed_stopped_and_deleted() {
    use crate::forge::{LOW, project, stopping};

    let sandbox =
        project(&[LOW, &format!("{LOW}\ndepends-on: [1]")], "", "[ $number = 1 ] || hang");
    let mut run = stopping::start(&sandbox, "");
    stopping::wait_for_log(&sandbox, |_| sandbox.exists("../home/pids"));
    let dashboard = Dashboard::start(&sandbox);
    let page =
        dashboard.view("/runs/run", "&prd=calc").has("1 of 2").has("test: pass").has("$0.25");
    let stop = page.form("Stop run");
    let id = &stop.fields.iter().find(|(name, _)| name == "run").unwrap().1;
    sandbox.run(&format!("forge delete {id}")).exits(2).says("still going on");
    dashboard.post(&Form { action: "/runs/delete".into(), ..stop.clone() }).is(409);
    dashboard.submit(&stop);
    assert_eq!(run.wait().unwrap().code(), Some(1));
    dashboard.refuse(&sandbox, &stop);

    let page = dashboard.view("/runs/run", &format!("&run={id}")).has("it was interrupted");
    let page = page.has("STORY-002 · pending").lacks("another branch");
    dashboard.submit(&page.form("Delete run")).has("No unattended run yet");
    assert_eq!(sandbox.run("forge status --json").json()["runs"], serde_json::json!([]));
}
