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

fn library() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_pack();
    for args in ["init -g --bare -p claude,codex", "add -g ../pack", "mcp install -g"] {
        sandbox.run(args).ok();
    }
    sandbox
}

#[cfg(unix)]
#[test]
fn a_library_that_is_copied_to_another_home_never_touches_the_first() {
    for sandbox in [library(), Sandbox::released()] {
        sandbox.run("sync -g").ok();
        let home = sandbox.path("../home");
        Run::of(sandbox.program("cp").arg("-R").arg(&home).arg(sandbox.path("../second"))).ok();
        sandbox.delete("../second/.claude");
        let first = sandbox.snapshot("../home");
        let in_second = |args: &[&str]| {
            let mut command = sandbox.command(args);
            command
                .env("HOME", sandbox.path("../second"))
                .env("SKILLFOUNDRY_HOME", sandbox.path("../second/.local/share/skillfoundry"));
            Run::of(&mut command)
        };
        in_second(&["undo", "-g", "2"]).exits(2).says("another home or profile");
        in_second(&["sync", "-g"]).ok();
        assert_eq!(sandbox.snapshot("../second/.claude"), sandbox.snapshot("../home/.claude"));
        in_second(&["uninstall", "-g"]).ok();
        assert!(sandbox.snapshot("../home") == first);
    }
}

#[cfg(unix)]
#[test]
fn the_lock_has_no_absolute_path_and_the_manifest_may_be_a_link() {
    let sandbox = library();
    let folder = "../home/.local/share/skillfoundry/global";
    let lock = sandbox.read(&format!("{folder}/skillfoundry.lock"));
    assert!(lock.contains("\"~/.claude/skills/*\"") && !lock.contains("home/"), "{lock}");
    let manifest = format!("{folder}/skillfoundry.toml");
    sandbox.rename(&manifest, "../dotfiles/skills.toml");
    sandbox.link(&manifest, sandbox.path("../dotfiles/skills.toml"));
    sandbox.run("remove -g t").ok();
    assert!(
        sandbox.path(&manifest).is_symlink()
            && sandbox.read("../dotfiles/skills.toml").contains("exclude")
    );
    sandbox.run("uninstall -g").ok();
    assert!(sandbox.exists("../dotfiles/skills.toml"));
}

#[test]
fn a_second_profile_empties_nothing_and_a_moved_folder_is_followed() {
    let sandbox = library();
    let in_profile =
        |args: &[&str]| Run::of(sandbox.command(args).env("CODEX_HOME", sandbox.path("../work")));
    let before = sandbox.snapshot("../home/.codex");
    for command in ["update", "uninstall"] {
        in_profile(&[command, "-g"]).exits(1).says("`SKILLFOUNDRY_HOME` of its own");
    }
    in_profile(&["list"]).ok();
    assert_eq!(sandbox.snapshot("../home/.codex"), before);

    sandbox.edit("../home/.codex/agents/a.toml", "Step 3 ", "Mine ");
    sandbox.rename("../home/.codex", "../work");
    in_profile(&["sync", "-g"]).ok();
    assert!(sandbox.read("../home/.claude/agents/a.md").contains("Mine "));
}
