//! `doctor`.

use crate::support::project::CLAUDE;
use crate::support::{Sandbox, agent, skill};

fn with_status(sandbox: &Sandbox, args: &str, status: &str) -> Vec<String> {
    let json = sandbox.run_changing_nothing(&format!("doctor --json {args}")).json();
    let checks =
        json["checks"].as_array().unwrap().iter().filter(|check| check["status"] == status);
    let name = |check: &serde_json::Value| {
        assert!(check["remedy"].is_string(), "{check}");
        format!("{} {}", check["platform"].as_str().unwrap_or("-"), check["name"].as_str().unwrap())
    };
    checks.map(name).collect()
}

#[test]
fn a_fresh_install_fails_nothing_and_claims_no_trust() {
    let sandbox = Sandbox::new();
    sandbox.run("init -p all").ok();
    sandbox.run("doctor").ok().says("0 failed");
    assert_eq!(
        with_status(&sandbox, "codex", "not-checked"),
        ["codex listing budget", "codex trust"]
    );
    assert_eq!(with_status(&sandbox, "codex", "warning"), ["codex restrictions"]);
    sandbox.run("doctor codex").ok().says("Codex enforces no limit on an agent");
}

#[test]
fn each_fault_fails_its_own_check_for_the_hosts_that_have_it() {
    type Fault = fn(&Sandbox);
    let cases: [(Fault, &[&str]); 8] = [
        (
            |it| it.write(".agents/skills/b/SKILL.md", format!("\u{feff}{}", skill("b"))),
            &["codex rejected files"],
        ),
        (|it| it.write(".copilot/custom-agents/x.md", "Text"), &["copilot dead files"]),
        (
            |it| it.write("../home/.claude/skills/s/SKILL.md", skill("s") + "Mine.\n"),
            &["claude duplicates"],
        ),
        (
            |it| it.write(".claude/skills/debug/SKILL.md", skill("debug")),
            &["claude built-in names"],
        ),
        (|it| it.write(".gitignore", ".skillfoundry/\n"), &["- committed state"]),
        (|it| it.delete(CLAUDE), &["- installed files"]),
        (
            |it| {
                (0..40).for_each(|n| {
                    let long = skill(&format!("n{n}")).replace("at all", &"and more ".repeat(30));
                    it.write(&format!(".github/skills/n{n}/SKILL.md"), long);
                });
            },
            &["copilot listing budget"],
        ),
        (
            |it| {
                it.write("../pack/agents/b.md", agent("b", "tools: Read, Edit\n"));
                it.run("update").ok();
            },
            &["copilot restrictions"],
        ),
    ];
    for (fault, failed) in cases {
        let sandbox = Sandbox::installed("claude,codex,copilot");
        fault(&sandbox);
        assert_eq!(with_status(&sandbox, "", "failed"), failed);
        sandbox.run("doctor").exits(1).says("remedy: ");
    }
}

#[test]
fn a_host_that_is_not_installed_for_is_told_how() {
    let sandbox = Sandbox::installed("claude");
    sandbox.run("doctor gemini-cli").exits(1).says("skillfoundry init --platform gemini");
    sandbox.run("doctor gemin").exits(2).says("did you mean `gemini`?");
}

#[test]
fn only_a_limit_that_the_checked_host_drops_fails_it() {
    let sandbox = Sandbox::bare("claude,codex");
    sandbox.write("../pack/agents/a.md", agent("a", "color: red\nenforce-style: strict\n"));
    sandbox.write("../pack/agents/b.md", agent("b", "tools: Read, mcp__x__y\n"));
    sandbox.run("add ../pack").ok().says("Grok Build also reads");
    sandbox.run("doctor claude").ok();
    sandbox.run("doctor").ok().never_says("Grok");
}

#[test]
fn it_gives_the_lines_that_keep_a_formatter_out_of_third_party_scripts() {
    let sandbox = Sandbox::bare("claude,codex");
    sandbox.write("../pack/skills/s/SKILL.md", crate::support::skill("s"));
    sandbox.write("../pack/skills/s/scripts/run.js", "go( )\n");
    sandbox.run("add ../pack").ok();
    sandbox.run("doctor").never_says("formatter");

    sandbox.write(".prettierrc", "{}");
    sandbox.write("ruff.toml", "");
    let remedy = "add the lines `/.agents/skills/`, `/.claude/skills/` to `.prettierignore`";
    sandbox.run("doctor").ok().says(remedy).never_says("Ruff");
    sandbox.write(".gitignore", ".claude/\n");
    sandbox.run("doctor").ok().says("add the lines `/.agents/skills/` to");
    sandbox.write(".prettierignore", "/.agents/skills/\n");
    sandbox.run("doctor").ok().never_says("Prettier");

    sandbox.write("../pack/skills/s/scripts/run.py", "go( )\n");
    sandbox.run("update").ok();
    sandbox.run("doctor").ok().says("add `extend-exclude = [\".agents/skills\"]` to `ruff.toml`");
}

#[test]
fn a_library_that_is_not_set_up_fails_only_for_a_host_that_is_named() {
    let sandbox = Sandbox::new();
    sandbox.run("doctor --global").ok().says("0 failed");
    assert_eq!(with_status(&sandbox, "--global claude", "failed"), ["claude installed for"]);
}

#[test]
fn a_personal_skill_that_the_users_library_has_alike_fails_nothing() {
    let sandbox = Sandbox::bare("claude");
    sandbox.commit(".");
    sandbox.write_pack();
    for command in ["init -g --bare -p claude", "add -g ../pack", "add ../pack --local"] {
        sandbox.run(command).ok();
    }
    sandbox.run("doctor").ok().never_says("there twice");
}
