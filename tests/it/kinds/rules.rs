use super::{TEN, files_with, write_pack};
use crate::support::Sandbox;

const CLAUDE: &str = ".claude/rules/skillfoundry/style.md";
const UPSTREAM: &str = "../pack/rules/style.md";

fn with_rule(platforms: &str, header: &str) -> Sandbox {
    let sandbox = Sandbox::bare(platforms);
    write_pack(&sandbox);
    sandbox.write(UPSTREAM, format!("{header}{}", sandbox.read(UPSTREAM)));
    sandbox.run("add ../pack --rule style").ok();
    sandbox
}

#[test]
fn a_rule_is_written_once_for_each_host_and_moves_as_hosts_come_and_go() {
    let sandbox = with_rule("codex,copilot", "");
    let copies = || files_with(&sandbox, ".", "Be brief.");
    assert_eq!(copies(), [".codex/config.toml", ".github/instructions/style.instructions.md"]);
    sandbox.run(&format!("init -p {TEN}")).ok();
    assert_eq!(
        copies(),
        [
            CLAUDE,
            ".codex/config.toml",
            ".cursor/rules/style.mdc",
            ".gemini/rules/style.md",
            ".grok/rules/style.md",
            ".kilo/rules/style.md",
            ".opencode/rules/style.md",
            ".pi/APPEND_SYSTEM.md",
            ".qwen/rules/style.md",
        ]
    );
    assert!(sandbox.read("GEMINI.md").contains("\n@./.gemini/rules/style.md\n"));
    sandbox.run("remove --platform claude,copilot,cursor,grok,kilo,opencode,pi,qwen").ok();
    assert_eq!(copies(), [".gemini/rules/style.md", "AGENTS.md"]);
}

#[test]
fn a_scope_is_given_in_each_hosts_terms_or_stated_in_the_text() {
    let sandbox = Sandbox::bare("claude,cursor,gemini,grok");
    sandbox.write(
        "../pack/.cursor/rules/ts.mdc",
        "---\ndescription: Types\nglobs: *.ts,./src/\n---\nNo `any`.\n",
    );
    sandbox
        .run("add ../pack --rule ts")
        .ok()
        .says("in Gemini CLI and Grok Build, a rule cannot be scoped");
    let expected = [
        (
            ".claude/rules/skillfoundry/ts.md",
            "---\npaths:\n  - \"**/*.ts\"\n  - \"src/**\"\n---\n\n",
        ),
        (
            ".cursor/rules/ts.mdc",
            "---\ndescription: Types\nglobs: **/*.ts,src/**\nalwaysApply: false\n---\n\n",
        ),
        (
            ".grok/rules/ts.md",
            "This rule applies only to files that match `**/*.ts`, `src/**`.\n\n",
        ),
    ];
    for (path, frame) in expected {
        assert_eq!(sandbox.read(path), format!("{frame}No `any`.\n"));
    }
    sandbox.run_changing_nothing("update").ok().never_says("scoped");
}

#[test]
fn an_edit_to_any_copy_reaches_the_others_and_merges_with_upstream() {
    for header in ["", "---\npaths: [src/**]\n---\n"] {
        for copy in
            [CLAUDE, ".cursor/rules/style.mdc", ".codex/config.toml", ".grok/rules/style.md"]
        {
            let sandbox = with_rule("all", header);
            sandbox.edit(copy, "Be brief.", "Be very brief.");
            assert_eq!(sandbox.state("style"), "edited");
            sandbox.run("diff style").ok().says("+Be very brief.");
            sandbox.edit(UPSTREAM, "a summary", "the next step");
            sandbox.run("update").ok();
            let merged = files_with(&sandbox, ".", "Be very brief.");
            assert_eq!(merged.len(), 5, "{copy}");
            assert_eq!(files_with(&sandbox, ".", "the next step"), merged);
            assert!(!sandbox.read(CLAUDE).contains("This rule applies"));
            sandbox.run("restore style").ok();
            assert!(files_with(&sandbox, ".", "very brief").is_empty());
        }
    }
}

#[test]
fn an_edit_to_one_hosts_scope_stays_with_that_host() {
    let sandbox = with_rule("claude,cursor", "---\npaths: [src/**]\n---\n");
    sandbox.edit(CLAUDE, "src/**", "lib/**");
    sandbox.edit(UPSTREAM, "a summary", "the next step");
    sandbox.run("update").ok();
    assert_eq!(files_with(&sandbox, ".", "lib/**"), [CLAUDE]);
    assert_eq!(files_with(&sandbox, ".", "the next step").len(), 2);
}

#[test]
fn a_hand_written_rule_of_the_same_name_is_left_alone() {
    let sandbox = Sandbox::bare("cursor");
    write_pack(&sandbox);
    sandbox.write(".cursor/rules/style.mdc", "Mine.\n");
    sandbox.run("add ../pack --rule style").exits(1).says(".cursor/rules/style.mdc");
    assert_eq!(sandbox.read(".cursor/rules/style.mdc"), "Mine.\n");
}

#[cfg(unix)]
#[test]
fn a_link_between_files_of_instructions_does_not_double_a_rule() {
    for (platforms, copies) in [
        ("claude,gemini,qwen", vec![".gemini/rules/style.md"]),
        ("codex,gemini", vec![".codex/config.toml", ".gemini/rules/style.md"]),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("AGENTS.md", "Ours.\n");
        sandbox.link("CLAUDE.md", "AGENTS.md");
        sandbox.link("GEMINI.md", "AGENTS.md");
        write_pack(&sandbox);
        sandbox.run(&format!("init --bare -p {platforms}")).ok();
        sandbox.run("add ../pack --rule style").ok();
        assert_eq!(files_with(&sandbox, ".", "Be brief."), copies);
        assert_eq!(sandbox.read("AGENTS.md").matches("@./.gemini/rules/style.md").count(), 1);
    }
}

#[test]
fn a_rule_leaves_a_file_that_another_host_starts_to_import() {
    let sandbox = Sandbox::new();
    write_pack(&sandbox);
    sandbox.run("init --bare -p codex,gemini").ok();
    sandbox.run("add ../pack --rule style").ok();
    assert_eq!(files_with(&sandbox, ".", "Be brief."), [".gemini/rules/style.md", "AGENTS.md"]);

    sandbox.write("GEMINI.md", format!("@AGENTS.md\n\n{}", sandbox.read("GEMINI.md")));
    sandbox.run("sync").ok();
    let copies = [".codex/config.toml", ".gemini/rules/style.md"];
    assert_eq!(files_with(&sandbox, ".", "Be brief."), copies);
    sandbox.run("sync --check").ok();
}
