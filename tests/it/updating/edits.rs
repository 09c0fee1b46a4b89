//! An edit belongs to the item, and damage to one copy.

use crate::support::project::{AGENT_COPIES, CLAUDE, CONTRACT, SHARED, UPSTREAM};
use crate::support::{Sandbox, skill};

#[test]
fn changes_additions_deletions_and_reverts_reach_every_copy() {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
    sandbox.write(".agents/skills/s/templates/mine.md", "Mine.\n");
    sandbox.delete(".claude/skills/s/references/notes.md");
    sandbox.run_changing_nothing("sync --check").exits(1);
    sandbox.run("sync").ok().says("deletion of `references/notes.md`");
    sandbox.both_have(&["Mine "]);
    assert_eq!(
        sandbox.snapshot(".claude/skills/s").into_keys().collect::<Vec<_>>(),
        ["SKILL.md", "templates/mine.md"]
    );
    sandbox
        .run("status")
        .ok()
        .says("SKILL.md, references/notes.md (deleted), templates/mine.md (added)");
    assert!(!sandbox.read(".skillfoundry/baseline/skill-s.baseline").contains("Mine"));

    sandbox.write(SHARED, skill("s"));
    sandbox.run("sync").ok();
    assert_eq!(sandbox.read(CLAUDE), skill("s"));
    sandbox.run("restore s").ok();
    assert_eq!(sandbox.snapshot(".agents/skills/s"), sandbox.snapshot("../pack/skills/s"));
    assert_eq!(sandbox.state("s"), "clean");
}

#[test]
fn an_edit_alone_does_not_fail_the_check() {
    let sandbox = Sandbox::installed("claude,codex");
    for copy in [CLAUDE, SHARED] {
        sandbox.edit(copy, "Step 3 ", "Mine ");
    }
    sandbox.edit(".claude/agents/a.md", "tools:", "color: red\ntools:");
    sandbox.run("sync --check").ok();
    assert_eq!((sandbox.state("s"), sandbox.state("a")), ("edited".into(), "edited".into()));
}

#[test]
fn different_changes_in_two_copies_merge() {
    let sandbox = Sandbox::installed("claude,codex");
    for round in [3, 13] {
        sandbox.edit(CLAUDE, &format!("Step {round} "), &format!("Left{round} "));
        sandbox.edit(SHARED, &format!("Step {} ", round + 1), &format!("Right{round} "));
        sandbox.run("sync").ok();
    }
    sandbox.both_have(&["Left3 ", "Right3 ", "Left13 ", "Right13 "]);
}

#[test]
fn an_agents_body_is_shared_and_its_header_is_not() {
    let sandbox = Sandbox::installed("all");
    sandbox.edit(".codex/agents/a.toml", "Step 3 ", "Say \\\"hi\\\" ");
    sandbox.edit(".codex/agents/a.toml", "sandbox_mode", "# why\nmodel = \"mine\"\nsandbox_mode");
    sandbox.edit(".cursor/agents/a.md", "Step 9 ", "Cursor ");
    sandbox.edit(".claude/agents/a.md", "tools:", "color: red\ntools:");
    sandbox.run("sync").ok().says("the header of `.claude/agents/a.md` stays with its host");
    sandbox.edit(CONTRACT, "Step 20 ", "Theirs ");
    sandbox.edit(CONTRACT, "nothing else", "something new");
    sandbox.run("update").ok();
    for copy in AGENT_COPIES {
        let text = sandbox.read(copy);
        assert!(
            ["Say \"hi\" ", "Cursor ", "Theirs ", "something new"]
                .iter()
                .all(|part| text.contains(part)),
            "{text}"
        );
        assert_eq!(
            (text.contains("color: red"), text.contains("# why\nmodel")),
            (copy.contains("claude"), copy.contains("codex"))
        );
    }
}

#[test]
fn an_edit_survives_adding_and_dropping_platforms() {
    let sandbox = Sandbox::installed("claude");
    sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
    sandbox.edit(".claude/agents/a.md", "Step 3 ", "Mine ");
    sandbox.run("init -p codex").ok();
    sandbox.edit(CLAUDE, "Step 9 ", "Late ");
    sandbox.edit(".claude/agents/a.md", "tools:", "color: red\ntools:");
    sandbox.run("remove -p claude").ok().says("`.claude/agents/a.md` has nowhere to go");
    assert!(
        sandbox.read(SHARED).contains("Late ")
            && sandbox.read(".codex/agents/a.toml").contains("Mine ")
    );
    assert_eq!(sandbox.snapshot(".claude").into_keys().collect::<Vec<_>>(), ["agents/a.md"]);
    sandbox.run("init -p claude").ok();
    sandbox.both_have(&["Mine ", "Late "]);
    assert!(sandbox.read(".claude/agents/a.md").contains("color: red"));
    sandbox.run("remove -p all").ok().says("stays as your own");
    assert!(sandbox.read(SHARED).contains("Late ") && !sandbox.exists(".agents/skills/t"));
}

#[test]
fn line_endings_are_no_edit_and_each_file_keeps_its_own() {
    let sandbox = Sandbox::installed("claude,codex");
    for copy in [CLAUDE, ".codex/agents/a.toml"] {
        sandbox.write(copy, sandbox.read(copy).replace('\n', "\r\n"));
    }
    sandbox.run_changing_nothing("sync").ok();
    assert_eq!((sandbox.state("s"), sandbox.state("a")), ("clean".into(), "clean".into()));
    sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
    sandbox.edit(UPSTREAM, "Step 20 ", "Theirs ");
    sandbox.run("update").ok();
    assert_eq!(
        sandbox.read(SHARED),
        skill("s").replace("Step 3 ", "Mine ").replace("Step 20 ", "Theirs ")
    );
    assert_eq!(sandbox.read(CLAUDE), sandbox.read(SHARED).replace('\n', "\r\n"));
}

#[test]
fn a_slip_that_would_stop_a_host_is_mended_not_spread() {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.write(CLAUDE, format!("\u{feff}{}", skill("s").replace("Use when a", "Use when: a")));
    sandbox.run("sync").ok();
    sandbox.both_have(&["description: \"Use when: a"]);
    assert!(sandbox.read(CLAUDE).starts_with("---"));
}

#[test]
fn damage_is_repaired_and_never_spreads() {
    let damages: [fn(&Sandbox); 4] = [
        |sandbox| sandbox.delete(".claude/skills/s"),
        |sandbox| {
            for file in [CLAUDE, ".claude/skills/s/references/notes.md"] {
                sandbox.delete(file);
            }
        },
        |sandbox| sandbox.write(CLAUDE, ""),
        |sandbox| sandbox.delete(".claude/skills/s/references/notes.md"),
    ];
    for damage in damages {
        let sandbox = Sandbox::installed("claude,codex");
        sandbox.edit(SHARED, "Step 3 ", "Mine ");
        sandbox.run("sync").ok();
        let before = sandbox.snapshot(".");
        sandbox.delete(".skillfoundry/local");
        sandbox.delete("../pack");
        damage(&sandbox);
        assert_eq!(sandbox.state("s"), "missing");
        sandbox.run("sync").ok().says("skillfoundry remove s");
        assert_eq!(sandbox.snapshot("."), before);
    }
}

#[test]
fn bytes_that_are_nowhere_leave_the_item_missing() {
    let sandbox = Sandbox::installed("claude");
    sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
    sandbox.run("sync").ok();
    sandbox.delete(".claude/skills/s");
    sandbox.delete(".skillfoundry/baseline/skill-s.edits");
    sandbox.delete(".skillfoundry/local");
    sandbox.run_changing_nothing("sync").exits(1).says("is missing");
    assert_eq!(sandbox.state("s"), "missing");
    sandbox.run("restore s").ok();
    assert_eq!(sandbox.read(CLAUDE), skill("s"));
}

#[test]
fn ignored_files_and_litter_are_not_carried() {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.write(".gitignore", ".env\n");
    for file in [".env", ".DS_Store", "__pycache__/x.pyc", "SKILL.md~"] {
        sandbox.write(&format!(".claude/skills/s/{file}"), "private");
    }
    sandbox.run_changing_nothing("sync").ok().says("`.env` in `.claude/skills/s` is git-ignored");
    sandbox.run("remove s").ok();
    assert_eq!(sandbox.read(".claude/skills/s/.env"), "private");
}

#[test]
fn remembered_metadata_never_hides_a_change() {
    let sandbox = Sandbox::installed("claude,codex");
    let settle = || {
        std::thread::sleep(std::time::Duration::from_millis(80));
        sandbox.run("update").ok();
    };
    let edit_unseen = |path: &str, old: &str, new: &str| {
        let modified = sandbox.path(path).metadata().unwrap().modified().unwrap();
        sandbox.edit(path, old, new);
        std::fs::File::options()
            .write(true)
            .open(sandbox.path(path))
            .unwrap()
            .set_modified(modified)
            .unwrap();
    };
    settle();
    edit_unseen(UPSTREAM, "Step 20 ", "Stop 20 ");
    settle();
    sandbox.both_have(&["Stop 20 "]);
    settle();
    edit_unseen(CLAUDE, "Step 3 ", "Stop 3 ");
    settle();
    sandbox.both_have(&["Stop 3 "]);
    std::fs::create_dir(sandbox.path(".claude/skills/t/empty")).unwrap();
    settle();
    sandbox.write(".claude/skills/t/empty/new.md", "New.\n");
    settle();
    assert!(sandbox.exists(".agents/skills/t/empty/new.md"));
}
