//! `adopt PATH`.

use crate::support::{Sandbox, agent, skill};

#[test]
fn a_hand_written_skill_reaches_every_host_and_outlasts_us() {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/skills/mine/SKILL.md", skill("mine"));
    sandbox.write(".claude/skills/mine/notes/a.md", "A note.\n");
    sandbox.write(".claude/skills/mine/.env", "TOKEN=1\n");
    sandbox.write(".gitignore", ".env\n");
    sandbox.run("init --bare -p claude,codex").ok().says("Not managed: `.claude/skills/mine`");
    let before = sandbox.snapshot(".");
    sandbox.run_changing_nothing("adopt .claude/skills/mine --dry-run").ok();
    sandbox.run("adopt .claude/skills/mine/SKILL.md").ok();
    assert_eq!(
        sandbox.snapshot(".skillfoundry/skills/mine"),
        sandbox.snapshot(".agents/skills/mine")
    );
    assert!(
        sandbox.exists(".agents/skills/mine/notes/a.md")
            && !sandbox.exists(".agents/skills/mine/.env")
    );
    assert_eq!(sandbox.state("mine"), "clean");
    sandbox.run("adopt .claude/skills/mine").exits(2).says("managed already");

    sandbox.run("undo").ok();
    assert!(sandbox.snapshot(".") == before);
    sandbox.run("undo").ok();
    sandbox.run("uninstall").ok();
    assert_eq!(sandbox.snapshot(".claude/skills/mine").len(), 3);
    assert!(!sandbox.exists(".skillfoundry") && !sandbox.exists(".agents"));
}

#[test]
fn an_agent_a_command_and_a_misplaced_skill_are_moved() {
    let sandbox = Sandbox::bare("all");
    sandbox.write(".claude/agents/critic.md", agent("critic", "tools: Read, Grep\ncolor: blue\n"));
    sandbox.write(".claude/commands/ship.md", skill("ship").replace("name: ship\n", ""));
    sandbox.write(".cursor/skills/Odd_Name/SKILL.md", skill("odd"));
    sandbox.write("docs/guide/SKILL.md", skill("guide"));
    for path in [
        ".claude/agents/critic.md",
        ".claude/commands/ship.md",
        ".cursor/skills/Odd_Name",
        "docs/guide",
    ] {
        sandbox.run(&format!("adopt {path}")).ok();
    }
    assert!(sandbox.read(".gemini/agents/critic.md").contains("read_file"));
    assert!(sandbox.read(".claude/agents/critic.md").contains("color: blue"));
    assert!(
        ["ship", "odd", "guide"]
            .iter()
            .all(|name| sandbox.exists(&format!(".agents/skills/{name}")))
    );
    assert!(
        !sandbox.exists(".claude/commands")
            && !sandbox.exists(".cursor/skills")
            && sandbox.exists("docs/guide")
    );
    sandbox.run_changing_nothing("sync --check").ok();
}

#[test]
fn what_cannot_be_adopted_is_left_with_the_cause() {
    let sandbox = Sandbox::bare("claude,codex");
    sandbox.write(".claude/agents/plain.md", "Do it.\n");
    sandbox.write(".github/instructions/go.instructions.md", "---\napplyTo: 1\n---\nGo.\n");
    sandbox.write(".claude/skills/two/SKILL.md", skill("two"));
    sandbox.write(".agents/skills/two/SKILL.md", skill("two") + "More.\n");
    for (path, cause) in [
        (".claude/agents/plain.md", "no frontmatter"),
        (".github/instructions/go.instructions.md", "must be a glob"),
        (".claude/skills/two", ".agents/skills/two"),
        (".skillfoundry", "own already"),
        ("absent", "there is no `absent`"),
        ("", "name a hand-written item"),
    ] {
        sandbox.run_changing_nothing(&format!("adopt {path}")).exits(2).says(cause);
    }
}

#[test]
fn a_nested_command_becomes_a_skill() {
    let sandbox = Sandbox::bare("claude,codex");
    sandbox
        .write(".claude/commands/git/release.md", "---\ndescription: Release it\n---\nTag it.\n");
    sandbox.run("adopt .claude/commands/git/release.md").ok();
    assert!(sandbox.read(".agents/skills/git-release/SKILL.md").contains("Tag it."));
    assert!(!sandbox.exists(".claude/agents") && !sandbox.exists(".claude/commands"));
}

#[test]
fn uninstall_in_a_teammates_clone_gives_back_what_was_there() {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/agents/critic.md", agent("critic", "tools: Read, Grep\n"));
    sandbox.write(".claude/commands/git/ship.md", "Ship $ARGUMENTS.\n");
    sandbox.write(".gemini/commands/plan.toml", "prompt = \"Plan it.\"\n");
    sandbox.write(".cursor/skills/Odd_Name/SKILL.md", skill("odd"));
    sandbox.write(".cursor/skills/Odd_Name/notes.md", "A note.\n");
    let before = sandbox.snapshot(".");
    sandbox.run("init --bare -p claude,codex").ok();
    for path in before.keys().filter(|path| !path.ends_with("notes.md")) {
        sandbox.run(&format!("adopt {path}")).ok();
    }
    sandbox.commit(".");
    sandbox.git("clone -q . ../clone");
    sandbox.run("-C ../clone uninstall").ok().says("is back in `.claude/commands/git/ship.md`");
    assert_eq!(sandbox.snapshot("../clone"), before);
}

#[test]
fn uninstall_gives_back_the_present_text() {
    let sandbox = Sandbox::bare("claude");
    sandbox.write(".claude/commands/ship.md", "Ship it.\n");
    sandbox.run("adopt .claude/commands/ship.md").ok();
    sandbox.edit(".skillfoundry/skills/ship/SKILL.md", "\nShip it.", "\nShip it twice.");
    sandbox.run("sync").ok();
    sandbox.run("uninstall").ok();
    assert!(sandbox.read(".claude/commands/ship.md").contains("Ship it twice."));
}

#[test]
fn a_record_from_a_clone_cannot_make_uninstall_write_elsewhere() {
    let sandbox = Sandbox::bare("claude");
    sandbox.write(".claude/commands/ship.md", "Ship it.\n");
    sandbox.run("adopt .claude/commands/ship.md").ok();
    let record = sandbox.read(".skillfoundry/adopted.json");
    for path in ["../home/ship.md", ".git/hooks/pre-commit", "src/main.rs", "~/ship.md"] {
        sandbox
            .write(".skillfoundry/adopted.json", record.replace(".claude/commands/ship.md", path));
        sandbox.run_changing_nothing("uninstall").exits(2);
    }
}

#[test]
fn a_removed_skill_is_gone_from_every_host_and_a_packs_takes_over() {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.write(".claude/skills/mine/SKILL.md", skill("mine"));
    sandbox.run("adopt .claude/skills/mine").ok();
    sandbox.run("remove mine").ok().says("removed");
    assert!(!sandbox.exists(".claude/skills/mine") && !sandbox.exists(".agents/skills/mine"));
    sandbox.write("../pack/skills/mine/SKILL.md", skill("mine") + "The team's.\n");
    sandbox.run("update").ok();
    assert!(sandbox.read(".claude/skills/mine/SKILL.md").contains("The team's."));
}

#[cfg(unix)]
#[test]
fn private_files_in_an_ignored_folder_stay_there() {
    let sandbox = Sandbox::bare("claude,codex");
    sandbox.write(".gitignore", ".claude/\n*.log\n");
    sandbox.commit(".");
    sandbox.write(".claude/skills/mine/SKILL.md", skill("mine"));
    sandbox.write(".claude/skills/mine/run.sh", "echo public\n");
    for file in [".env", "conf/prod.env", "last.log", "mine.txt"] {
        sandbox.write(&format!(".claude/skills/mine/{file}"), "PRIVATE=1\n");
    }
    sandbox.set_mode(".claude/skills/mine/mine.txt", 0o600);
    sandbox.run_changing_nothing("adopt .claude/skills/mine").exits(2).says("--share");
    sandbox.run("adopt .claude/skills/mine --share").ok().says("left as private");
    sandbox.run("sync").ok();
    assert!(sandbox.exists(".agents/skills/mine/run.sh"));
    assert_eq!(sandbox.mode(".claude/skills/mine/mine.txt"), 0o600);
    for (path, bytes) in sandbox.snapshot(".") {
        let is_private = String::from_utf8_lossy(&bytes).contains("PRIVATE");
        assert!(!is_private || path.starts_with(".claude/"), "{path}");
    }
}

#[test]
fn a_rule_of_any_dialect_reaches_every_host_once_and_one_undo_takes_it_back() {
    for (path, scope) in [
        (".claude/rules/go.md", "paths: [\"**/*.go\"]"),
        (".cursor/rules/go.mdc", "globs: **/*.go\nalwaysApply: false"),
        (".github/instructions/go.instructions.md", "applyTo: \"**/*.go\""),
    ] {
        let sandbox = Sandbox::bare("claude,cursor,copilot");
        sandbox.write(path, format!("---\n{scope}\n---\nWrap errors.\n"));
        let before = sandbox.snapshot(".");
        sandbox.run(&format!("adopt {path}")).ok().says(".skillfoundry/rules/go.md");
        let copies = [".claude/rules/skillfoundry/go.md", ".cursor/rules/go.mdc"];
        for copy in copies {
            assert!(sandbox.read(copy).contains("**/*.go") && sandbox.read(copy).contains("Wrap"));
        }
        assert_eq!(sandbox.exists(path), copies.contains(&path));
        sandbox.run_changing_nothing("sync --check").ok();
        sandbox.run("undo").ok();
        assert!(sandbox.snapshot(".") == before, "{path}");
        sandbox.run(&format!("adopt {path}")).ok();
        sandbox.run("uninstall").ok();
        assert!(sandbox.read(path).contains(scope));
    }
}
