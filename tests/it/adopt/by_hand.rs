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
    sandbox.write(".claude/commands/plain.md", "Do it.\n");
    sandbox.write(".claude/skills/two/SKILL.md", skill("two"));
    sandbox.write(".agents/skills/two/SKILL.md", skill("two") + "More.\n");
    for (path, cause) in [
        (".claude/commands/plain.md", "no frontmatter"),
        (".claude/skills/two", ".agents/skills/two"),
        (".claude", "has no `SKILL.md`"),
        ("absent", "there is no `absent`"),
        ("", "name a hand-written item"),
    ] {
        sandbox.run_changing_nothing(&format!("adopt {path}")).exits(2).says(cause);
    }
}
