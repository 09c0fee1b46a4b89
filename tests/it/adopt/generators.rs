//! Adopting the source folders of rulesync and ruler.

use crate::support::{Sandbox, agent};

#[test]
fn a_rulesync_folder_replaces_what_was_generated_from_it() {
    let sandbox = Sandbox::new();
    sandbox.write(
        ".rulesync/rules/main.md",
        "---\nroot: true\ntargets: [\"*\"]\nglobs: [\"**/*\"]\n---\n\nBe brief.\n",
    );
    sandbox.write(
        ".rulesync/subagents/critic.md",
        agent("critic", "targets: [\"*\"]\nclaudecode:\n  color: red\n"),
    );
    sandbox.write(".rulesync/mcp.jsonc", "{ \"mcpServers\": { \"docs\": { \"type\": \"stdio\", \"command\": \"docs\", \"env\": {} } } }");
    sandbox.write(
        ".rulesync/hooks.jsonc",
        "{ \"hooks\": { \"postToolUse\": [{ \"matcher\": \"Edit\", \"command\": \"fmt.sh\" }] } }",
    );
    sandbox.write(".gitignore", ".claude/agents\n");
    sandbox.write("CLAUDE.md", "Be brief.\n\nAdded by hand.\n");
    sandbox.write(".claude/agents/critic.md", agent("critic", "color: red\n"));
    sandbox.write(".mcp.json", "{ \"mcpServers\": { \"docs\": { \"command\": \"docs\" } } }");
    sandbox.commit(".");
    let before = sandbox.snapshot(".");
    sandbox.run("adopt .rulesync").ok();
    assert!(sandbox.read("CLAUDE.md").starts_with("Added by hand.\n"));
    assert_eq!(sandbox.read(".claude/rules/skillfoundry/main.md"), "Be brief.\n");
    assert!(sandbox.read(".claude/agents/critic.md").contains("color: red"));
    assert!(
        sandbox.read(".claude/settings.json").contains("fmt.sh") && !sandbox.exists(".rulesync")
    );
    sandbox.run_changing_nothing("sync --check").ok();
    sandbox.run("uninstall").ok();
    for path in [".rulesync/rules/main.md", ".rulesync/subagents/critic.md"] {
        assert_eq!(sandbox.read(path).as_bytes(), before[path]);
    }
    assert!(sandbox.read("CLAUDE.md").contains("Be brief."));
}

#[test]
fn a_ruler_folder_leaves_no_rule_in_the_joined_files() {
    let sandbox = Sandbox::bare("claude,cursor");
    sandbox.write(".ruler/AGENTS.md", "Be brief.\n");
    sandbox.write(".ruler/go/errors.md", "Wrap errors.\n");
    sandbox.write(
        ".ruler/ruler.toml",
        "nested = false\n\n# Ours.\n[mcp_servers.docs]\ncommand = \"docs\"\n",
    );
    let joined = "<!-- Source: .ruler/AGENTS.md -->\n\nBe brief.\n\n<!-- Source: .ruler/go/errors.md -->\n\nWrap errors.\n";
    sandbox.write("CLAUDE.md", joined);
    sandbox.run("adopt --all").ok();
    assert!(!sandbox.exists("CLAUDE.md") || !sandbox.read("CLAUDE.md").contains("brief"));
    assert!(sandbox.read(".cursor/rules/go-errors.mdc").contains("Wrap errors."));
    assert!(sandbox.read(".cursor/mcp.json").contains("docs"));
    assert_eq!(sandbox.read(".ruler/ruler.toml").trim(), "nested = false\n\n# Ours.");
    sandbox.run("uninstall").ok();
    assert!(sandbox.read("CLAUDE.md").starts_with(joined));
}
