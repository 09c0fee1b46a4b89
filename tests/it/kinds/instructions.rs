//! Where our own instruction block goes.

use super::{TEN, files_with};
use crate::support::Sandbox;

#[test]
fn the_block_stays_in_the_instruction_files_wherever_that_gives_it_once() {
    const CODEX: &str = ".codex/config.toml";
    const GEMINI: &str = ".gemini/rules/skillfoundry.md";
    let cases: [(&str, &[&str], &[&str]); 9] = [
        ("claude", &[], &["CLAUDE.md"]),
        ("claude", &["AGENTS.md"], &["AGENTS.md"]),
        ("claude,codex,gemini", &[], &["AGENTS.md", "GEMINI.md"]),
        (TEN, &[], &[GEMINI, "AGENTS.md"]),
        ("claude,codex", &["CLAUDE.md"], &["AGENTS.md", "CLAUDE.md"]),
        ("claude,cursor,copilot", &["CLAUDE.md"], &["CLAUDE.md"]),
        ("all", &["CLAUDE.md", "AGENTS.md"], &[CODEX, GEMINI, "CLAUDE.md"]),
        ("claude,codex", &[".claude/CLAUDE.md"], &["AGENTS.md", "CLAUDE.md"]),
        ("opencode", &["CLAUDE.md"], &["CLAUDE.md"]),
    ];
    for (platforms, own, expected) in cases {
        let sandbox = Sandbox::new();
        for file in own {
            sandbox.write(file, "Ours.\n");
        }
        sandbox.run(&format!("init --bare -p {platforms}")).ok();
        assert_eq!(
            files_with(&sandbox, ".", "skillfoundry manages"),
            expected,
            "{platforms} {own:?}"
        );
        sandbox.run_changing_nothing("sync --check").ok();
    }
}

#[test]
fn the_block_moves_with_its_edit_when_the_user_starts_a_claude_md() {
    let sandbox = Sandbox::bare("all");
    sandbox.edit("AGENTS.md", "## Skills", "## Our skills");
    sandbox.write("CLAUDE.md", "Ours.\n");
    sandbox.run("sync").ok();
    let expected = [".codex/config.toml", ".gemini/rules/skillfoundry.md", "CLAUDE.md"];
    assert_eq!(files_with(&sandbox, ".", "## Our skills"), expected);
    sandbox.run("remove --platform copilot").ok();
    assert!(
        !sandbox.read("GEMINI.md").contains("@./")
            && sandbox.read("GEMINI.md").contains("## Our skills")
    );
}
