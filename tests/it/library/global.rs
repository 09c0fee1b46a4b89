//! The user's own library, and projects inside projects.

use crate::support::{Run, Sandbox};

#[test]
fn each_hosts_home_variable_is_honoured_and_uninstall_leaves_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write_pack();
    let run = |args: &str| {
        let mut command = sandbox.command(&args.split(' ').collect::<Vec<_>>());
        for variable in
            ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME", "GROK_HOME"]
        {
            command.env(
                variable,
                sandbox.path(&format!("../moved/{}", variable.split('_').next().unwrap())),
            );
        }
        Run::of(command.env("SKILLFOUNDRY_HOME", sandbox.path("../data"))).ok()
    };
    run("init -g --bare -p all");
    run("add -g ../pack --skill t --agent a");
    let files = |folder| sandbox.snapshot(folder).into_keys().collect::<Vec<_>>();
    assert_eq!(
        files("../moved"),
        [
            "CLAUDE/agents/a.md",
            "CLAUDE/skills/t/SKILL.md",
            "CODEX/agents/a.toml",
            "COPILOT/agents/a.agent.md",
            "COPILOT/skills/t/SKILL.md",
            "GEMINI/.agents/skills/t/SKILL.md",
            "GEMINI/.gemini/agents/a.md",
            "GROK/agents/a.md",
        ]
    );
    assert_eq!(files("../home"), [".agents/skills/t/SKILL.md", ".cursor/agents/a.md"]);

    sandbox.edit("../moved/CLAUDE/skills/t/SKILL.md", "Step 2 ", "Second ");
    sandbox.edit("../pack/skills/t/SKILL.md", "Step 20 ", "Twentieth ");
    run("update -g");
    let text = sandbox.read("../home/.agents/skills/t/SKILL.md");
    assert!(text.contains("Second ") && text.contains("Twentieth "));
    run("restore -g t");
    run("uninstall -g");
    assert_eq!(
        [files("../moved"), files("../home"), files("../data/global"), files(".")].concat(),
        [""; 0]
    );
}

#[test]
fn a_project_in_a_monorepo_is_its_own_and_the_root_serves_the_rest() {
    let sandbox = Sandbox::installed("claude");
    sandbox.commit(".");
    sandbox.write("libs/core/lib.rs", "");
    sandbox.run("init apps/web --bare -p codex").ok();
    sandbox.run("-C apps/web add ../../../pack --skill t").ok();
    let count = |folder: &str| {
        sandbox.run(&format!("-C {folder} list --json")).json()["items"].as_array().unwrap().len()
    };
    assert_eq!((count("apps/web"), count("libs/core")), (1, 3));
    assert!(sandbox.exists("apps/web/.agents/skills/t") && !sandbox.exists(".agents"));
}
