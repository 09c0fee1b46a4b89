//! A manifest that was edited by hand, is missing, or was about to become wrong.

use crate::support::Sandbox;
use crate::support::project::{CLAUDE, UPSTREAM};

const MANIFEST: &str = "skillfoundry.toml";

fn append(sandbox: &Sandbox, line: &str) {
    sandbox.write(MANIFEST, sandbox.read(MANIFEST) + line + "\n");
}

#[track_caller]
fn is_pending_until_synced(sandbox: &Sandbox) {
    sandbox.run_changing_nothing("sync --check").exits(1);
    sandbox.run("sync").ok();
    sandbox.run("sync --check").ok();
}

#[test]
fn sync_puts_a_new_ref_in_force_and_keeps_trying_while_an_item_is_held() {
    let sandbox = Sandbox::bare("claude,codex");
    sandbox.write_pack();
    sandbox.commit("../pack");
    sandbox.git("-C ../pack tag v1");
    sandbox.edit(UPSTREAM, "Step 3 ", "News ");
    sandbox.commit("../pack");
    sandbox.run(&format!("add {}", sandbox.url("../pack"))).ok();
    append(&sandbox, "ref = \"v1\"");
    sandbox.edit(CLAUDE, "News ", "Mine ");
    sandbox.run("sync").exits(1);
    sandbox.run("sync").exits(1);
    sandbox.run("restore s").ok();
    is_pending_until_synced(&sandbox);
    sandbox.both_have(&["Step 3 "]);
}

#[test]
fn sync_follows_every_other_setting_of_a_source() {
    let sandbox = Sandbox::installed("claude,codex");
    append(&sandbox, "exclude-files = [\"notes.md\"]");
    is_pending_until_synced(&sandbox);
    assert!(!sandbox.exists(".claude/skills/s/references"));

    sandbox.edit(UPSTREAM, "Step 3 ", "News ");
    sandbox.run("remove t").ok();
    sandbox.edit(MANIFEST, "exclude = [\"skill:t\"]", "");
    is_pending_until_synced(&sandbox);
    assert_eq!(sandbox.state("t"), "clean");
    sandbox.both_have(&["Step 3 "]);

    sandbox.rename("../pack", "../moved");
    sandbox.edit(MANIFEST, "../pack", "../moved");
    sandbox.run("add --list ../moved").ok();
    is_pending_until_synced(&sandbox);
    sandbox.both_have(&["News "]);
}

#[test]
fn a_lock_without_its_manifest_costs_no_item() {
    let sandbox = Sandbox::installed("claude");
    sandbox.delete(MANIFEST);
    sandbox.run_changing_nothing("init -p claude").exits(2).says("git checkout");
}

#[test]
fn a_refused_alias_or_removal_is_not_written_down() {
    let sandbox = Sandbox::installed("claude");
    sandbox.run_changing_nothing("add ../pack --skill s --as t").exits(2).says("another name");
    sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
    sandbox.run("remove pack/s").exits(1);
    sandbox.run("sync").ok();
    sandbox.run("remove pack/s --force").ok();
    assert!(!sandbox.exists(CLAUDE));
}

#[test]
fn a_mistyped_skill_in_the_instructions_is_named() {
    let sandbox = Sandbox::bare("claude");
    append(&sandbox, "[instructions]\nalways = [\"verify-chnge\"]");
    sandbox.run("add bundled").ok().says("did you mean `verify-change`?");
}
