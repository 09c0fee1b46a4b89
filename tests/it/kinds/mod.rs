//! Rules, MCP servers and hooks, from a source to each host's files.

#[cfg(unix)]
mod hooks;
mod instructions;
mod rules;
mod servers;

use serde_json::Value;

use crate::support::Sandbox;

const TEN: &str = "all,kilo,opencode,pi,qwen";

fn json_in(sandbox: &Sandbox, path: &str) -> Value {
    serde_json::from_str(&sandbox.read(path)).unwrap()
}

/// The files outside `.skillfoundry` and the lock that hold a text.
fn files_with(sandbox: &Sandbox, folder: &str, text: &str) -> Vec<String> {
    let files = sandbox.snapshot(folder).into_iter();
    let holding = files.filter(|(_, bytes)| String::from_utf8_lossy(bytes).contains(text));
    let paths = holding.map(|(path, _)| path);
    paths
        .filter(|path| !path.contains(".skillfoundry/") && !path.ends_with("skillfoundry.lock"))
        .collect()
}

fn write_pack(sandbox: &Sandbox) {
    sandbox.write_pack();
    sandbox
        .write("../pack/rules/style.md", "Be brief.\n\nUse plain words.\n\nEnd with a summary.\n");
    sandbox.write("../pack/.mcp.json", r#"{"mcpServers": {"docs": {"command": "docs-server"}}}"#);
    sandbox.write("../pack/hooks/guard.json", hook("PreToolUse", "Bash", "exit 0"));
}

fn hook(event: &str, matcher: &str, command: &str) -> String {
    let handlers = serde_json::json!([{ "type": "command", "command": command }]);
    format!(
        "{:#}\n",
        serde_json::json!({ "hooks": { event: [{ "matcher": matcher, "hooks": handlers }] } })
    )
}

#[test]
fn what_acts_unasked_is_taken_only_by_name_or_with_its_plugin() {
    let sandbox = Sandbox::bare("claude");
    write_pack(&sandbox);
    sandbox.write("../pack/hooks/hooks-cursor.json", r#"{"version": 1, "hooks": {"stop": []}}"#);
    sandbox.write("../pack/rules/broken.md", "---\npaths: 1\n---\nText.\n");
    let added = sandbox.run("add ../pack --all").ok();
    added.says("(1 rule, 1 hook, 1 MCP server)").says("--rule '*' --hook '*' --mcp '*'");
    assert_eq!(["style", "docs", "guard"].map(|name| sandbox.state(name)), ["absent"; 3]);

    sandbox.run("add pack --rule st* --mcp docs --hook *").ok().says("on PreToolUse runs `exit 0`");
    assert_eq!(["s", "style", "docs", "guard"].map(|name| sandbox.state(name)), ["clean"; 4]);
    sandbox.run("add pack --rule broken").exits(1).says("`paths` must be a glob");

    let plugin = Sandbox::bare("codex");
    write_pack(&plugin);
    plugin.write("../pack/.claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    plugin.rename("../pack/hooks/guard.json", "../pack/hooks/hooks.json");
    plugin.run("add ../pack --plugin kit").ok();
    assert_eq!(["s", "style", "docs", "kit"].map(|name| plugin.state(name)), ["clean"; 4]);
}

#[test]
fn uninstall_leaves_each_shared_file_byte_for_byte() {
    let forms: [fn(&str) -> String; 3] = [
        str::to_owned,
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
        |text| text.trim_end().to_owned(),
    ];
    for form in forms {
        let sandbox = Sandbox::new();
        for (path, text) in [
            (".claude/settings.json", "{\n\t// Ours.\n\t\"hooks\": {\n\t\t\"Stop\": []\n\t}\n}\n"),
            (
                ".mcp.json",
                "{\n    \"mcpServers\": {\n        \"mine\": { \"command\": \"x\" }\n    }\n}\n",
            ),
            (
                ".codex/config.toml",
                "# Ours.\ndeveloper_instructions = 'Be kind.' # why\n\n[tui]\nx = 1\n",
            ),
            (".gemini/settings.json", "{\"theme\": \"dark\"}\n"),
            (".opencode/opencode.json", "{\n  \"instructions\": [\"mine.md\"]\n}\n"),
            ("GEMINI.md", "# Ours\n"),
            (".pi/APPEND_SYSTEM.md", "Ours.\n"),
        ] {
            sandbox.write(path, form(text));
        }
        let text = |sandbox: &Sandbox| -> Vec<_> {
            let files = sandbox.snapshot(".").into_iter();
            files.map(|(path, bytes)| (path, String::from_utf8(bytes).unwrap())).collect()
        };
        let before = text(&sandbox);
        write_pack(&sandbox);
        sandbox.run(&format!("init --bare -p {TEN}")).ok();
        sandbox.run("add ../pack --rule * --mcp * --hook *").ok();
        sandbox.run_changing_nothing("sync --check").ok();
        sandbox.run("uninstall").ok();
        assert_eq!(text(&sandbox), before);
    }
}

#[test]
fn each_kind_is_started_listed_shown_removed_and_undone() {
    for scope in ["", "--global"] {
        let sandbox = Sandbox::new();
        let run = |args: &str| sandbox.run(&format!("{args} {scope}")).ok();
        let folder = if scope.is_empty() { "." } else { "../home" };
        run(&format!("init --bare -p {TEN}"));
        for (command, text) in [
            ("new rule api --paths src/api/** --paths *.proto", "src/api/**"),
            ("new mcp first", "first-mcp-server"),
            ("new mcp second", "second-mcp-server"),
            ("new hook push", "hook run push"),
        ] {
            run(command);
            assert!(files_with(&sandbox, folder, text).len() >= 6, "{command} {scope}");
        }
        run("sync --check");
        run("list").says("api").says("second").says("push");
        run("show mcp:first").says("first-mcp-server");
        run("remove first");
        assert!(files_with(&sandbox, folder, "first-mcp-server").is_empty());
        run("undo");
        assert!(files_with(&sandbox, folder, "first-mcp-server").len() >= 6);
        sandbox.run(&format!("new mcp first {scope}")).exits(2).says("already exists");
        run("uninstall");
        assert!(files_with(&sandbox, folder, "hook run").is_empty());
    }
}

#[test]
fn a_clone_gets_every_kind_without_the_source() {
    let sandbox = Sandbox::bare(TEN);
    write_pack(&sandbox);
    sandbox.run("add ../pack --rule * --mcp * --hook *").ok();
    let before = sandbox.snapshot(".");
    for path in
        ["../pack", ".skillfoundry/local", ".skillfoundry/files", ".claude", ".codex", ".mcp.json"]
    {
        sandbox.delete(path);
    }
    sandbox.run("sync").ok();
    assert!(sandbox.snapshot(".") == before);
}

#[test]
fn lint_knows_each_kinds_traps() {
    let token = "k3yF0rTh3T3am9x";
    let server = format!(
        r#"{{"mcpServers": {{"a": {{"command": "a", "env": {{"API_TOKEN": "{token}"}}}}}}}}"#
    );
    for (path, text, rule) in [
        ("rules/a.md", "---\npaths: [./src/**]\n---\nText.\n".to_owned(), "unportable-glob"),
        ("rules/a.md", "---\npaths: [src/api]\n---\nText.\n".to_owned(), "unportable-glob"),
        ("rules/a.md", "---\npaths: *.ts\n---\nText.\n".to_owned(), "unportable-glob"),
        ("rules/a.md", "Install @types/node.\n".to_owned(), "bare-mention"),
        ("rules/a.md", "Some words.\n".repeat(3000), "rule-too-long"),
        (".mcp.json", server, "literal-secret"),
        (".mcp.json", r#"{"mcpServers": {"a": {"args": []}}}"#.to_owned(), "invalid-server"),
        ("mcp.json", "{".to_owned(), "invalid-json"),
        ("hooks/a.json", r#"{"hooks": {"Stop": [{"command": "x"}]}}"#.to_owned(), "invalid-hook"),
        ("hooks/a.json", hook("PreToolUse", "^(?!Read)", "x"), "unportable-hook"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(path, text);
        let report = sandbox.run("lint --json").never_says(token).json();
        let rules: Vec<_> =
            report["diagnostics"].as_array().unwrap().iter().map(|it| &it["rule"]).collect();
        assert_eq!(rules, [rule]);
        sandbox.run(&format!("lint {path}")).says(rule).never_says(token);
    }
    let sandbox = Sandbox::bare(TEN);
    write_pack(&sandbox);
    for command in [
        "add ../pack --rule * --mcp * --hook *",
        "new rule a --paths a/**",
        "new mcp b",
        "new hook c",
    ] {
        sandbox.run(command).ok();
    }
    sandbox.run("lint --strict").ok().says("of rules, servers or hooks");
}

#[test]
fn build_gives_each_kind_as_an_install_does() {
    let sandbox = Sandbox::bare(TEN);
    write_pack(&sandbox);
    sandbox.run("add ../pack --rule * --mcp * --hook *").ok();
    let build = format!("-C ../pack build . --out dist --platform {TEN}");
    sandbox.run(&build).ok();
    for path in [".mcp.json", ".gemini/settings.json", ".cursor/hooks.json", ".grok/rules/style.md"]
    {
        let [built, installed] =
            [format!("../pack/dist/{path}"), path.into()].map(|it| sandbox.read(&it));
        match serde_json::from_str::<serde_json::Value>(&built) {
            Ok(built) => assert_eq!(built, installed.parse::<serde_json::Value>().unwrap()),
            Err(_) => assert_eq!(built, installed),
        }
    }
    sandbox.run(&format!("{build} --check")).ok();
    sandbox.write("../pack/dist/.mcp.json", "{}");
    sandbox.run(&build).exits(1).says("`.mcp.json` is not what an earlier build wrote");
}

#[test]
fn a_built_plugin_has_each_hosts_manifest_and_finds_its_own_files() {
    let sandbox = Sandbox::new();
    write_pack(&sandbox);
    sandbox.write("../pack/.claude-plugin/plugin.json", r#"{"name": "kit", "version": "1.2.0"}"#);
    let server = r#"{"mcpServers": {"docs": {"command": "${CLAUDE_PLUGIN_ROOT}/serve.sh"}}}"#;
    sandbox.write("../pack/.mcp.json", server);
    sandbox.write("../pack/serve.sh", "");
    sandbox.run("build ../pack --plugin --out kit").ok().says("no place for it");
    let json =
        |path: &str| sandbox.read(&format!("kit/{path}")).parse::<serde_json::Value>().unwrap();
    assert!(!sandbox.read("kit/rules/style.mdc").contains("description"));
    let manifest = json(".claude-plugin/plugin.json");
    assert_eq!([&manifest["name"], &manifest["version"]], ["kit", "1.2.0"]);
    assert_eq!(manifest["hooks"], "./claude/hooks.json");
    assert_eq!(manifest["agents"][0], "./claude/agents/a.md");
    for (path, root) in [
        (".mcp.json", "${CLAUDE_PLUGIN_ROOT}"),
        (".codex-plugin/plugin.json", "."),
        ("gemini-extension.json", "${extensionPath}"),
    ] {
        let command = format!("{root}/.skillfoundry/files/pack/serve.sh");
        assert_eq!(json(path)["mcpServers"]["docs"]["command"], command);
    }
    for path in
        ["skills/s/SKILL.md", "rules/style.mdc", "GEMINI.md", ".skillfoundry/files/pack/serve.sh"]
    {
        assert!(sandbox.exists(&format!("kit/{path}")), "{path}");
    }
    sandbox.run("build ../pack --plugin --out kit --check").ok();
}
