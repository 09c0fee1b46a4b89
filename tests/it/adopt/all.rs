//! `adopt --all`, and several paths.

use serde_json::{Value, json};

use crate::support::{Sandbox, agent, skill};

fn write_json(sandbox: &Sandbox, path: &str, value: &Value) {
    sandbox.write(path, format!("{value:#}\n"));
}

fn read_json(sandbox: &Sandbox, path: &str) -> Value {
    serde_json::from_str(&sandbox.read(path)).unwrap()
}

fn hand_written() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/skills/deploy/SKILL.md", skill("deploy"));
    sandbox.write(".cursor/skills/deploy/SKILL.md", skill("deploy"));
    sandbox.write(".claude/commands/ship.md", "Ship $ARGUMENTS.\n");
    sandbox.write(
        ".gemini/commands/ship.toml",
        "description = \"Ship it\"\nprompt = \"Ship {{args}}.\"\n",
    );
    sandbox.write(".github/prompts/plan.prompt.md", "---\nagent: agent\n---\nPlan it.\n");
    sandbox.write(".claude/agents/critic.md", agent("critic", "tools: Read, Grep\ncolor: blue\n"));
    sandbox.write(".gemini/agents/critic.md", agent("critic", "temperature: 0.2\n"));
    sandbox.write(".cursor/agents/scout.md", agent("scout", "model: claude-4-sonnet\n"));
    sandbox.write(
        ".codex/agents/auditor.toml",
        "name = \"auditor\"\ndescription = \"Audits.\"\nsandbox_mode = \"read-only\"\nmodel_reasoning_effort = \"high\"\ndeveloper_instructions = \"Audit it.\"\n",
    );
    sandbox.write(".claude/rules/go.md", "---\npaths: [\"**/*.go\"]\n---\nWrap errors.\n");
    sandbox.write(
        ".github/instructions/golang.instructions.md",
        "---\napplyTo: \"*.go\"\n---\nWrap errors.\n",
    );
    sandbox.write(".cursor/rules/release.mdc", "---\ndescription: For a release\n---\nTag it.\n");
    sandbox.write("AGENTS.md", "Be brief.\n");
    let docs = |token: &str| json!({ "command": "docs", "env": { "TOKEN": token } });
    write_json(&sandbox, ".mcp.json", &json!({ "mcpServers": { "docs": docs("${TOKEN}") } }));
    write_json(
        &sandbox,
        ".cursor/mcp.json",
        &json!({ "mcpServers": { "docs": docs("${env:TOKEN}") } }),
    );
    sandbox.write(
        ".codex/config.toml",
        "model = \"x\"\n\n[mcp_servers.tickets]\nurl = \"https://t.example/mcp\"\nbearer_token_env_var = \"T\"\nstartup_timeout_sec = 30\n",
    );
    let command = |command: &str| json!({ "type": "command", "command": command });
    let mut trusted = docs("$TOKEN");
    trusted["trust"] = true.into();
    let guard = json!({ "matcher": "run_shell_command", "hooks": [command("$GEMINI_PROJECT_DIR/guard.sh")] });
    write_json(
        &sandbox,
        ".gemini/settings.json",
        &json!({ "mcpServers": { "docs": trusted }, "hooks": { "BeforeTool": [guard] } }),
    );
    let guard =
        json!({ "matcher": "Bash", "hooks": [command("\"$CLAUDE_PROJECT_DIR\"/guard.sh")] });
    write_json(
        &sandbox,
        ".claude/settings.json",
        &json!({ "model": "opus", "hooks": { "PreToolUse": [guard] } }),
    );
    write_json(
        &sandbox,
        ".cursor/hooks.json",
        &json!({ "version": 1, "hooks": { "stop": [{ "command": "./notify.sh", "loop_limit": 2 }] } }),
    );
    let audit = json!({ "type": "command", "bash": "./audit.sh", "timeoutSec": 9 });
    write_json(
        &sandbox,
        ".github/hooks/audit.json",
        &json!({ "version": 1, "hooks": { "userPromptSubmitted": [audit] } }),
    );
    sandbox
}

#[test]
fn each_host_keeps_what_it_had_and_gets_the_others() {
    let sandbox = hand_written();
    let before = sandbox.snapshot(".");
    let gemini = read_json(&sandbox, ".gemini/settings.json");
    sandbox
        .run_changing_nothing("adopt --all --dry-run")
        .ok()
        .says(".claude/rules/go.md, .github/instructions/golang");
    sandbox.run("adopt --all").ok().never_says("left out what");
    for (path, text) in [
        (".agents/skills/ship/SKILL.md", "description: Ship it"),
        (".claude/skills/plan/SKILL.md", "---\nPlan it."),
        (".claude/agents/critic.md", "tools: Read, Grep\ncolor: blue"),
        (".gemini/agents/critic.md", "temperature: 0.2"),
        (".cursor/agents/scout.md", "model: claude-4-sonnet"),
        (".codex/agents/auditor.toml", "model_reasoning_effort = \"high\""),
        (".cursor/agents/auditor.md", "readonly: true"),
        (".cursor/rules/go.mdc", "globs: **/*.go"),
        (".cursor/rules/release.mdc", "alwaysApply: false"),
        (".codex/config.toml", "bearer_token_env_var = \"T\"\nstartup_timeout_sec = 30"),
        (".codex/config.toml", "env_vars = [\"TOKEN\"]"),
        (".cursor/hooks.json", "\"loop_limit\": 2"),
        (".cursor/hooks.json", "hook run guard PreToolUse"),
        (".github/hooks/skillfoundry.json", "userPromptSubmitted"),
        (".claude/settings.json", "./audit.sh"),
        ("AGENTS.md", "Be brief."),
    ] {
        assert_eq!(sandbox.read(path).matches(text).count(), 1, "{text} in {}", sandbox.read(path));
    }
    assert!(!sandbox.read(".gemini/agents/critic.md").contains("tools"));
    assert!(!sandbox.read(".claude/agents/scout.md").contains("claude-4"));
    assert_eq!(
        read_json(&sandbox, ".gemini/settings.json")["hooks"]["BeforeTool"],
        gemini["hooks"]["BeforeTool"]
    );
    assert_eq!(read_json(&sandbox, ".gemini/settings.json")["mcpServers"]["docs"]["trust"], true);
    assert_eq!(
        read_json(&sandbox, ".mcp.json")["mcpServers"],
        json!({
            "docs": { "command": "docs", "env": { "TOKEN": "${TOKEN}" } },
            "tickets": { "type": "http", "url": "https://t.example/mcp", "headers": { "Authorization": "Bearer ${T}" } },
        })
    );
    assert_eq!(sandbox.read(".claude/settings.json").matches("guard.sh").count(), 1);
    for gone in
        [".cursor/skills", ".claude/commands", ".github/instructions", ".github/hooks/audit.json"]
    {
        assert!(!sandbox.exists(gone), "{gone}");
    }
    sandbox.run_changing_nothing("sync --check").ok();
    sandbox.run_changing_nothing("adopt --all").ok();
    sandbox.run("undo").ok();
    assert!(sandbox.snapshot(".") == before);
}

#[test]
fn uninstall_in_a_clone_gives_everything_back() {
    let sandbox = hand_written();
    let before = sandbox.snapshot(".");
    sandbox.run("adopt --all AGENTS.md").ok();
    assert!(!sandbox.read("AGENTS.md").contains("Be brief."));
    assert!(sandbox.read(".cursor/rules/agents.mdc").contains("Be brief."));
    sandbox.commit(".");
    sandbox.git("clone -q . ../clone");
    sandbox.run("-C ../clone uninstall").ok();
    let after = sandbox.snapshot("../clone");
    assert_eq!(after.keys().collect::<Vec<_>>(), before.keys().collect::<Vec<_>>());
    for (path, bytes) in &before {
        assert_eq!(String::from_utf8_lossy(&after[path]), String::from_utf8_lossy(bytes), "{path}");
    }
}

#[test]
fn uninstall_gives_back_later_changes_to_a_server_and_a_hook() {
    let sandbox = hand_written();
    sandbox.run("adopt .mcp.json .claude/settings.json").ok();
    assert!(
        sandbox.exists(".claude/commands/ship.md")
            && !sandbox.read(".mcp.json").contains("tickets")
    );
    sandbox.edit(".skillfoundry/mcp.json", "\"command\": \"docs\"", "\"command\": \"docs2\"");
    sandbox.edit(".skillfoundry/hooks/guard.json", "\"/guard.sh", "\"/guard.sh --strict");
    sandbox.run("sync").ok();
    sandbox.run("uninstall").ok().says("your own items stay");
    assert!(sandbox.read(".cursor/mcp.json").contains("docs2"));
    assert_eq!(sandbox.read(".claude/settings.json").matches("guard.sh --strict").count(), 1);
}

#[test]
fn what_differs_is_secret_or_is_ignored_stays_and_the_rest_goes_ahead() {
    let sandbox = Sandbox::bare("claude,cursor,copilot");
    let secret = ["ghp", "_", "Zx81KqLm04TbVw73NsHd59RcYe26PjUa48Fg"].concat();
    sandbox.write(".gitignore", "mine.md\n.vscode\n");
    sandbox.commit(".");
    let left = [
        (".claude/rules/style.md", "Use tabs.\n".to_owned()),
        (".cursor/rules/style.mdc", "---\nalwaysApply: true\n---\nUse spaces.\n".to_owned()),
        (".claude/rules/mine.md", "PRIVATE\n".to_owned()),
        (".claude/commands/push.md", format!("Push with {secret}.\n")),
        (".github/prompts/ask.prompt.md", "---\ntools: [search]\n---\nAsk.\n".to_owned()),
        (".vscode/mcp.json", json!({ "servers": { "own": { "command": "PRIVATE" } } }).to_string()),
        (
            ".cursor/hooks.json",
            json!({ "hooks": { "afterFileEdit": [{ "command": "./fmt.sh" }] } }).to_string(),
        ),
        (
            ".github/hooks/a.json",
            json!({ "hooks": { "sessionEnd": [{ "bash": format!("T={secret} ./post.sh") }] } })
                .to_string(),
        ),
        (
            ".mcp.json",
            format!(
                "{{ \"mcpServers\": {{\n\"hub\": {{ \"command\": \"hub\", \"env\": {{ \"T\": \"{secret}\" }} }},\n\"off\": {{ \"command\": \"a\", \"disabled\": true }},\n\"noted\": {{ /* Mine. */ \"command\": \"a\" }},\n\"My_Db\": {{ \"command\": \"a\" }} }} }}"
            ),
        ),
    ];
    for (path, text) in &left {
        sandbox.write(path, text);
    }
    sandbox.write(".claude/commands/ship.md", "Ship it.\n");
    let mut run = sandbox.run("adopt --all").exits(1).never_says(&secret);
    for cause in [
        "style.mdc` differ in their text",
        "git ignores it",
        "push.md:1` holds a credential",
        "would lose its `tools`",
        "no such event",
        "switched off",
        "a comment in",
        "rename its tools",
    ] {
        run = run.says(cause);
    }
    assert!(sandbox.exists(".skillfoundry/skills/ship"));
    for (path, text) in &left {
        assert_eq!(sandbox.read(path), *text);
    }
    for (path, bytes) in sandbox.snapshot(".") {
        let text = String::from_utf8_lossy(&bytes);
        let is_original = left.iter().any(|(original, _)| *original == path);
        assert!(is_original || !(text.contains(&secret) || text.contains("PRIVATE")), "{path}");
    }
    sandbox.run("adopt .github/prompts/ask.prompt.md").ok().says("loses its `tools`");
}

#[test]
fn references_between_adopted_items_are_mended_at_once() {
    let sandbox = Sandbox::bare("claude,codex");
    sandbox.write(".claude/skills/one/SKILL.md", skill("one") + "Read `skills/two/SKILL.md`.\n");
    sandbox.write(".claude/skills/two/SKILL.md", skill("two"));
    sandbox.run("adopt .claude/skills").ok();
    sandbox.run_changing_nothing("sync --check").ok();
}

#[test]
fn a_source_with_only_another_hosts_hooks_or_servers_names_the_cause() {
    for (path, text, cause) in [
        (
            "hooks/hooks.json",
            r#"{ "hooks": { "stop": [{ "command": "x" }] } }"#,
            "not in Claude's format",
        ),
        ("hooks/guard.json", "{ \"hooks\": ", "hooks/guard.json:1"),
        ("mcp.json", r#"{ "mcp": { "docs": { "command": ["x"] } } }"#, "under `mcpServers`"),
    ] {
        let (_, run) = Sandbox::adding(path, text);
        run.says(cause).never_says("no skills or agents");
    }
}

#[test]
fn a_manifest_that_does_not_parse_and_an_empty_command_are_named() {
    let sandbox = Sandbox::bare("claude");
    sandbox.write("../pack/skills/a/SKILL.md", skill("a"));
    sandbox.write("../pack/.claude-plugin/plugin.json", r#"{ "name": "kit", }"#);
    sandbox
        .run_changing_nothing("add ../pack --plugin kit")
        .exits(2)
        .says("plugin.json` is not valid JSON");
    sandbox.write(".mcp.json", r#"{ "mcpServers": { "docs": { "command": "" } } }"#);
    sandbox.run_changing_nothing("adopt .mcp.json").exits(2).says("needs either a `command`");
}

#[test]
fn init_says_what_is_there_before_it_writes() {
    let sandbox = hand_written();
    sandbox
        .run_changing_nothing("init --dry-run")
        .says("`skillfoundry adopt --all`")
        .says("`init --bare`");
}
