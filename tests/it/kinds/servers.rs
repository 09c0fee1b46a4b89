use serde_json::{Value, json};

use super::{TEN, files_with, json_in};
use crate::support::{Run, Sandbox};

const SECRET: &str = "value-of-the-token";

fn publish(sandbox: &Sandbox, server: &Value) {
    sandbox.write("../pack/.mcp.json", json!({ "mcpServers": { "docs": server } }).to_string());
}

fn add(platforms: &str, server: &Value) -> (Sandbox, Run) {
    let sandbox = Sandbox::bare(platforms);
    publish(&sandbox, server);
    let run = Run::of(sandbox.command(&["add", "../pack", "--mcp", "docs"]).env("TOKEN", SECRET));
    let mut files = sandbox.snapshot("..").into_values();
    assert!(!files.any(|bytes| String::from_utf8_lossy(&bytes).contains(SECRET)));
    (sandbox, run)
}

fn in_codex(sandbox: &Sandbox) -> Value {
    let config: Value = toml_edit::de::from_str(&sandbox.read(".codex/config.toml")).unwrap();
    config["mcp_servers"]["docs"].clone()
}

#[test]
fn a_variable_is_named_in_each_hosts_spelling() {
    let server =
        json!({ "command": "docs", "args": ["--port", "1"], "env": { "TOKEN": "${TOKEN}" } });
    let (sandbox, run) = add(TEN, &server);
    run.ok().never_says("warning");
    for file in [".mcp.json", ".cursor/mcp.json", ".gemini/settings.json", ".pi/mcp.json"] {
        assert_eq!(json_in(&sandbox, file)["mcpServers"]["docs"], server, "{file}");
    }
    assert_eq!(
        in_codex(&sandbox),
        json!({ "command": "docs", "args": ["--port", "1"], "env_vars": ["TOKEN"] })
    );
    assert_eq!(
        json_in(&sandbox, ".vscode/mcp.json")["servers"]["docs"]["env"]["TOKEN"],
        "${env:TOKEN}"
    );
    let local = json!({ "type": "local", "command": ["docs", "--port", "1"] });
    assert_eq!(json_in(&sandbox, ".kilo/kilo.json")["mcp"]["docs"], local);
    let opencode = json_in(&sandbox, ".opencode/opencode.json");
    assert_eq!(opencode["mcp"]["docs"]["environment"]["TOKEN"], "{env:TOKEN}");
}

#[cfg(unix)]
#[test]
fn a_shell_passes_what_codex_cannot_and_expands_nothing_else() {
    let script = r#"printf '%s|' "$RENAMED" "$@""#;
    let args = json!(["-c", script, "sh", "it's $(x) ${TOKEN}", "${UNSET:-a \"b\"}", ""]);
    let (sandbox, run) =
        add("codex", &json!({ "command": "sh", "args": args, "env": { "RENAMED": "${TOKEN}" } }));
    run.ok().says("needs `sh`");
    let entry = in_codex(&sandbox);
    assert_eq!(entry["env_vars"], json!(["TOKEN", "UNSET"]));
    let mut server = sandbox.program(entry["command"].as_str().unwrap());
    server.args(entry["args"].as_array().unwrap().iter().filter_map(Value::as_str));
    assert_eq!(Run::of(server.env("TOKEN", "a  *")).ok().stdout, "a  *|it's $(x) a  *|a \"b\"||");
}

#[test]
fn an_http_servers_headers_reach_it_or_the_gap_is_named() {
    let headers =
        json!({ "Authorization": "Bearer ${TOKEN}", "X-Team": "${TEAM}", "X-App": "ours" });
    let url = "https://docs.example/mcp";
    let (sandbox, run) =
        add(TEN, &json!({ "url": url, "headers": headers, "oauth": { "clientId": "a" } }));
    run.ok().says("in Kilo, `TOKEN` cannot be expanded there").says("has no `oauth`");
    let claude =
        json!({ "type": "http", "url": url, "headers": headers, "oauth": { "clientId": "a" } });
    assert_eq!(json_in(&sandbox, ".mcp.json")["mcpServers"]["docs"], claude);
    let codex = json!({
        "url": url,
        "bearer_token_env_var": "TOKEN",
        "http_headers": { "X-App": "ours" },
        "env_http_headers": { "X-Team": "TEAM" },
    });
    assert_eq!(in_codex(&sandbox), codex);
    assert!(!sandbox.exists(".kilo/kilo.json"));
}

#[test]
fn a_literal_credential_is_never_copied() {
    let value = "k3yF0rTh3T3am9x";
    for server in [
        json!({ "command": "docs", "env": { "API_TOKEN": value } }),
        json!({ "command": "docs", "args": ["--api-key", value] }),
        json!({ "url": "https://docs.example/mcp", "headers": { "Authorization": format!("Bearer {value}") } }),
    ] {
        let (sandbox, run) = add("claude", &server);
        run.exits(1).says("holds a credential").never_says(value);
        assert!(
            !sandbox.snapshot(".").values().any(|it| String::from_utf8_lossy(it).contains(value))
        );
    }
}

#[test]
fn a_changed_command_waits_for_acceptance_and_a_hosts_own_keys_survive() {
    let (sandbox, _) = add("claude,codex", &json!({ "command": "docs", "args": ["v1"] }));
    sandbox.edit(
        ".codex/config.toml",
        "command = \"docs\"",
        "# Slow.\nstartup_timeout_sec = 90\ncommand = \"docs\"",
    );
    sandbox.run("sync").ok();
    publish(&sandbox, &json!({ "command": "docs", "args": ["v2"] }));
    sandbox.run("update --yes").exits(1).says("changes what it runs").says("--accept docs");
    assert!(files_with(&sandbox, ".", "v2").is_empty());
    sandbox.run("update --accept docs").ok();
    assert_eq!(files_with(&sandbox, ".", "v2"), [".codex/config.toml", ".mcp.json"]);
    assert!(sandbox.read(".codex/config.toml").contains("# Slow.\nstartup_timeout_sec = 90\n"));
}

#[test]
fn neither_a_broken_file_nor_the_users_own_server_is_written_over() {
    for own in ["{ \"mcpServers\": ", "{ \"mcpServers\": { \"docs\": { \"command\": \"mine\" } } }"]
    {
        let sandbox = Sandbox::bare("claude");
        sandbox.write(".mcp.json", own);
        publish(&sandbox, &json!({ "command": "docs" }));
        sandbox.run("add ../pack --mcp docs").exits(1).says(".mcp.json");
        assert_eq!(sandbox.read(".mcp.json"), own);
    }
}

#[test]
fn a_source_file_that_breaks_removes_no_server() {
    let (sandbox, _) = add("claude", &json!({ "command": "docs" }));
    sandbox.write("../pack/.mcp.json", "{ \"mcpServers\": ");
    sandbox.run("update").exits(1).says(".mcp.json");
    assert_eq!(files_with(&sandbox, ".", "\"docs\": "), [".mcp.json"]);
}

#[test]
fn doctor_names_a_missing_variable_and_a_missing_program() {
    let server =
        json!({ "command": "no-such-docs", "env": { "A": "${DOCS_KEY}", "B": "${LEVEL:-1}" } });
    let (sandbox, _) = add("claude", &server);
    let run = sandbox.run("doctor").exits(1);
    run.says("`DOCS_KEY`").says("`no-such-docs`").never_says("LEVEL");
    Run::of(sandbox.command(&["doctor"]).env("DOCS_KEY", "x")).never_says("DOCS_KEY");
}
