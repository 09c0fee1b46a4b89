//! What an adoption must not take from a host, a clone or a file.

use crate::support::{Sandbox, agent, skill};

#[test]
fn uninstall_restores_the_order_and_layout_of_settings_and_records_no_other_entry() {
    let sandbox = Sandbox::new();
    let guard = r#"{"type":"command","command":"./guard.sh"}"#;
    let audit = r#"{"type":"command","command":"./audit.sh é"}"#;
    let files = [
        (
            ".claude/settings.json",
            format!("{{\n\t\"hooks\": {{\"PreToolUse\": [\n\t\t{{\"matcher\":\"Bash\", \"hooks\":[{guard},\n{audit}]}}\n\t]}},\n\t\"model\":\"opus\"\n}}"),
        ),
        (
            ".mcp.json",
            r#"{"mcpServers":{"z":{"command":"z"},"Stays":{"command":"KEPT"},"a":{"command":"a"}}}"#.into(),
        ),
        (
            ".codex/config.toml",
            "# Ours.\n[mcp_servers.y]\ncommand='y'\n\n[mcp_servers.b]\ncommand='b'\n\n[tui]\ntheme='KEPT'\n".into(),
        ),
        (".cursor/mcp.json", "{ \"mcpServers\": {\r\n  \"c\": {\"command\":\"c\"}\r\n} }\r\n".into()),
    ];
    for (path, text) in &files {
        sandbox.write(path, text);
    }
    sandbox.run("adopt --all").exits(1);
    assert!(!sandbox.read(".skillfoundry/adopted.json").contains("KEPT"));
    sandbox.run("uninstall").ok();
    for (path, text) in &files {
        assert_eq!(sandbox.read(path), *text);
    }
}

#[test]
fn uninstall_adds_an_entry_to_a_file_that_has_changed_since() {
    let sandbox = Sandbox::new();
    sandbox.write(".mcp.json", r#"{"mcpServers": {"a": {"command": "first"}}, "note": "old"}"#);
    sandbox.run("adopt --all").ok();
    sandbox.edit(".mcp.json", "old", "new");
    sandbox.run("uninstall").ok();
    let text = sandbox.read(".mcp.json");
    assert!(text.contains("first") && text.contains("new"), "{text}");
}

#[test]
fn a_tracked_file_is_not_moved_to_where_git_ignores_it() {
    let sandbox = Sandbox::bare("claude");
    sandbox.write(".claude/skills/s/SKILL.md", skill("s"));
    sandbox.write(".claude/skills/s/notes.md", "Notes.\n");
    sandbox.write(".mcp.json", r#"{"mcpServers": {"a": {"command": "a"}}}"#);
    sandbox.commit(".");
    sandbox.write(".gitignore", "notes.md\nmcp.json\n");
    sandbox
        .run_changing_nothing("adopt --all")
        .exits(1)
        .says("would ignore it as `.skillfoundry/skills/s/notes.md`")
        .says("would ignore it as `.skillfoundry/mcp.json`");
}

#[test]
fn an_import_holds_its_rule_and_a_link_follows_the_move() {
    let sandbox = Sandbox::bare("claude,copilot");
    sandbox.write("docs/api.md", "The API.\n");
    sandbox.write(".claude/rules/imports.md", "Follow @../../docs/api.md\n");
    sandbox
        .write(".claude/rules/links.md", "See [it](../../docs/api.md#top), [no](../../no.md).\n");
    sandbox.write(".github/prompts/plan.prompt.md", "Read [it](../../docs/api.md).\n");
    let before = sandbox.snapshot(".claude/rules");
    sandbox.run("adopt --all").exits(1).says("would lose its import of `@../../docs/api.md`");
    assert_eq!(
        sandbox.read(".claude/rules/skillfoundry/links.md"),
        "See [it](docs/api.md#top), [no](../../no.md).\n"
    );
    assert!(sandbox.read(".claude/skills/plan/SKILL.md").contains("(../../../docs/api.md)"));
    sandbox.run("uninstall").ok();
    assert!(sandbox.snapshot(".claude/rules") == before);
}

#[test]
fn a_server_that_a_list_switches_off_stays_and_a_hosts_own_limit_is_named() {
    let sandbox = Sandbox::bare("claude,cursor,gemini");
    sandbox.write(".mcp.json", r#"{"mcpServers": {"a": {"command": "OFF"}}}"#);
    sandbox.write(".claude/settings.json", r#"{"disabledMcpjsonServers": ["a"]}"#);
    sandbox.write(
        ".gemini/settings.json",
        r#"{"mcp": {"excluded": ["b"]},
            "mcpServers": {"b": {"command": "OFF"}, "c": {"command": "ON", "excludeTools": ["drop"]}}}"#,
    );
    sandbox
        .run("adopt --all")
        .exits(1)
        .says("switched off")
        .says("only Gemini CLI is given `excludeTools`");
    let cursor = sandbox.read(".cursor/mcp.json");
    assert!(cursor.contains("ON") && !cursor.contains("OFF"), "{cursor}");
}

#[test]
fn a_short_password_stays_where_it_is_and_plain_settings_move() {
    let sandbox = Sandbox::bare("claude,cursor");
    sandbox.write(
        ".mcp.json",
        r#"{"mcpServers": {
            "a": {"command": "a", "env": {"DB_PASSWORD": "otter"}},
            "b": {"command": "b", "args": ["postgres://app:otter@localhost/db"]},
            "c": {"command": "c", "args": ["--password", "otter"]},
            "d": {"command": "mysql", "args": ["-potter"]},
            "e": {"command": "e", "env": {"DB_PASSWORD": 4711, "USER": "otter"}},
            "plain": {"command": "p", "env": {"AUTH_MODE": "none", "TOKEN_LIMIT": "4000"}}}}"#,
    );
    sandbox.write(
        ".codex/config.toml",
        "[mcp_servers.named]\nurl = 'https://a.example'\nenv_http_headers = { X-Api-Key = 'KEY' }\n",
    );
    let hooks = r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "PGPASSWORD=otter psql"}]}]}}"#;
    sandbox.write(".claude/settings.json", hooks);
    sandbox.run("adopt --all").exits(1).says("holds a credential").never_says("otter");
    let mut files = sandbox.snapshot(".");
    files.retain(|_, bytes| String::from_utf8_lossy(bytes).contains("otter"));
    assert_eq!(files.keys().collect::<Vec<_>>(), [".claude/settings.json", ".mcp.json"]);
    assert_eq!(["plain", "named"].map(|name| sandbox.state(name)), ["clean"; 2]);
    let lint = sandbox.run("lint .mcp.json --json").exits(1);
    assert_eq!(lint.stdout.matches("holds a credential").count(), 5, "{}", lint.stdout);
}

#[test]
fn a_subfolders_own_items_are_named_and_its_rules_are_not_widened() {
    let sandbox = Sandbox::bare("claude,cursor");
    sandbox.write(".gitignore", "build/\n");
    let rule = "---\nalwaysApply: true\n---\nUse tabs.\n";
    for folder in ["packages/x", "build", "node_modules/y", "own"] {
        sandbox.write(&format!("{folder}/.cursor/rules/style.mdc"), rule);
    }
    sandbox.write("own/skillfoundry.toml", "");
    sandbox.write("web/.claude/skills/s/SKILL.md", skill("s"));
    sandbox
        .run_changing_nothing("adopt --all")
        .ok()
        .says("subfolder: `packages/x/.cursor/rules`, `web/.claude/skills`;");
    for path in ["packages/x/.cursor/rules", "packages/x/.cursor/rules/style.mdc"] {
        sandbox.run_changing_nothing(&format!("adopt {path}")).exits(2).says("`packages/x/**`");
    }
}

#[test]
fn a_link_to_a_file_of_the_project_is_not_broken() {
    let sandbox = Sandbox::bare("claude,codex");
    sandbox.write("docs/api.md", "The API.\n");
    let links = |up: &str| format!("Read [it]({up}docs/api.md).\n");
    sandbox.write(".claude/commands/plan.md", links("../../") + &links("") + &links("./"));
    sandbox.write(".claude/skills/s/SKILL.md", skill("s") + &links("../../../"));
    sandbox.write(".claude/skills/s/more/page.md", links("../../../../"));
    sandbox.write(".claude/agents/a.md", agent("a", "") + &links("../../"));
    sandbox.write(".claude/rules/r.md", links("../../") + &links("./"));
    sandbox.run("adopt --all").ok().never_says("broken");
    assert!(sandbox.read(".agents/skills/plan/SKILL.md").ends_with(&links("../../../").repeat(3)));
    sandbox.run("lint").never_says("missing-file").never_says("leads nowhere");
    sandbox.write(".claude/commands/lost.md", "Read [it](../../docs/gone.md).\n");
    sandbox.run("adopt --all").ok().says("broken references");
}
