use crate::support::Sandbox;
use crate::support::project::{CLAUDE, CONTRACT, UPSTREAM};

#[test]
fn every_command_can_be_undone_and_so_can_the_undo() {
    for command in
        ["update", "sync", "restore s", "remove s --force", "remove -p codex", "init -p grok"]
    {
        let sandbox = Sandbox::installed("claude,codex");
        sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
        sandbox.edit(UPSTREAM, "Step 20 ", "Theirs ");
        let before = sandbox.snapshot(".");
        sandbox.run(command).ok();
        let after = sandbox.snapshot(".");
        assert_ne!(before, after);
        sandbox.run_changing_nothing("undo --dry-run").ok().says("Would undo");
        for expected in [before, after] {
            sandbox.run("undo").ok();
            assert!(sandbox.snapshot(".") == expected, "{command}");
        }
    }
}

#[test]
fn undoing_init_leaves_only_the_history() {
    let sandbox = Sandbox::new();
    sandbox.run("init -p all").ok();
    sandbox.run("undo").ok();
    assert!(sandbox.snapshot(".").is_empty() && !sandbox.exists(".claude"));
    sandbox.run("undo").ok();
    sandbox.run("sync --check").ok();
}

#[test]
fn undo_refuses_to_discard_later_work_and_names_it() {
    let sandbox = Sandbox::installed("claude");
    sandbox.edit(UPSTREAM, "Step 20 ", "Theirs ");
    sandbox.run("update").ok();
    sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
    sandbox.run_changing_nothing("undo -y").exits(1).says(CLAUDE);
    sandbox.run("undo 99").exits(2).says("no entry 99");
}

#[test]
fn an_older_change_is_undone_around_later_ones() {
    let sandbox = Sandbox::installed("claude");
    for file in [UPSTREAM, CONTRACT] {
        sandbox.edit(file, "Step 20 ", "Theirs ");
    }
    let id = sandbox.run("update s --json").ok().json()["history"].clone();
    sandbox.run("update a").ok();
    sandbox.run("history").ok().says("updated `s`");
    sandbox.run(&format!("undo {id}")).ok();
    assert!(
        !sandbox.read(CLAUDE).contains("Theirs ")
            && sandbox.read(".claude/agents/a.md").contains("Theirs ")
    );
    sandbox.run("status --check").ok().says("4 clean");
}

#[test]
fn the_history_is_bounded() {
    let sandbox = Sandbox::installed("claude");
    for _ in 0..52 {
        sandbox.run("undo").ok();
    }
    let history = sandbox.run("history --json").json();
    assert_eq!(
        (history["entries"].as_array().unwrap().len(), &history["entries"][0]["id"]),
        (50, &54.into())
    );
}
