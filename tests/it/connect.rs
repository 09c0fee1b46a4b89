//! Our entries in the hosts' settings, for the hooks and the server.

use serde_json::{Value, json};

use crate::support::{Run, Sandbox};

const SETTINGS: &str = ".claude/settings.json";
const OWN_SETTINGS: &str = r#"{
    // Ours.
    "permissions": { "allow": ["Bash(ls)"] },
    "hooks": {
        "Stop": [
            { "hooks": [{ "type": "command", "command": "make notify" }] } /* keep */
        ]
    }
}
"#;
const OWN_CONFIG: &str =
    "# Ours.\nmodel = \"x\" # why\n\n[mcp_servers.other]\ncommand = \"other\"\n";

fn json_in(sandbox: &Sandbox, path: &str) -> Value {
    serde_json::from_str(&sandbox.read(path)).unwrap()
}

fn new_files(sandbox: &Sandbox, command: &str) -> Vec<String> {
    let before = sandbox.snapshot(".");
    sandbox.run(command).ok();
    sandbox
        .snapshot(".")
        .into_keys()
        .filter(|path| !before.contains_key(path) && !path.starts_with(".skillfoundry/"))
        .collect()
}

#[test]
fn each_host_gets_its_own_hooks() {
    let sandbox = Sandbox::bare("all");
    assert_eq!(
        new_files(&sandbox, "hook install"),
        [
            SETTINGS,
            ".codex/hooks.json",
            ".cursor/hooks.json",
            ".gemini/settings.json",
            ".github/hooks/skillfoundry.json",
            ".grok/hooks/skillfoundry.json"
        ]
    );
    let keys =
        |path| json_in(&sandbox, path).as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    assert_eq!(keys(SETTINGS), ["hooks"]);
    assert_eq!(keys(".cursor/hooks.json"), ["version", "hooks"]);
    sandbox.run_changing_nothing("hook install").ok();
    sandbox.run("remove --platform claude").ok();
    assert!(!sandbox.exists(SETTINGS));
}

#[test]
fn the_server_reaches_each_host_once() {
    let sandbox = Sandbox::bare("all");
    assert_eq!(
        new_files(&sandbox, "mcp install"),
        [
            ".codex/config.toml",
            ".cursor/mcp.json",
            ".gemini/settings.json",
            ".mcp.json",
            ".vscode/mcp.json"
        ]
    );
    let entry = json!({ "command": "skillfoundry", "args": ["mcp"] });
    assert_eq!(json_in(&sandbox, ".mcp.json"), json!({ "mcpServers": { "skillfoundry": entry } }));
    assert!(sandbox.read(".codex/config.toml").starts_with("[mcp_servers.skillfoundry]\n"));
    for variable in ["SKILLFOUNDRY_HOME", "JAVA_HOME"] {
        assert!(sandbox.read(".codex/config.toml").contains(variable), "Codex passes on no other");
    }
    let printed = sandbox.run_changing_nothing("mcp install --print").ok().json();
    assert_eq!(printed["mcpServers"]["skillfoundry"]["args"][2], "mcp");
}

#[test]
fn the_users_settings_come_back_byte_for_byte_however_they_were_saved() {
    let forms: [fn(&str) -> String; 5] = [
        str::to_owned,
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{text}"),
        |text| text.trim_end().to_owned(),
        |text| text.replace("    ", "\t"),
    ];
    for form in forms {
        let sandbox = Sandbox::new();
        sandbox.write(SETTINGS, form(OWN_SETTINGS));
        sandbox.write(".codex/config.toml", form(OWN_CONFIG));
        sandbox.write(".gemini/settings.json", form("{}\n"));
        sandbox.write(".mcp.json", form("{ \"mcpServers\": {\"mine\":{\"command\":\"x\"}} }\n"));
        sandbox.write(
            ".cursor/hooks.json",
            form("{\"version\":1,\"hooks\":{\"stop\":[{\"command\":\"x\"}]}}\n"),
        );
        sandbox.write(".cursor/mcp.json", form("{\"mcpServers\": {}}\n"));
        sandbox.write(".codex/hooks.json", form("{\n  \"hooks\": {\"Stop\": []}\n}\n"));
        let before = sandbox.snapshot(".");
        for command in ["init --bare -p all", "hook install", "mcp install"] {
            sandbox.run(command).ok();
        }
        let (settings, config) = (sandbox.read(SETTINGS), sandbox.read(".codex/config.toml"));
        for text in ["// Ours.", "/* keep */", "make notify", "skillfoundry hook stop"] {
            assert!(settings.contains(text), "{settings}");
        }
        assert!(config.starts_with(form(OWN_CONFIG).trim_end()) && config.contains("skillfoundry"));
        for text in [&settings, &config] {
            assert!(!text.contains('\r') || !text.replace("\r\n", "").contains('\n'), "{text:?}");
        }
        sandbox.run_changing_nothing("sync --check").ok();
        sandbox.run("uninstall").ok();
        let text = |files: std::collections::BTreeMap<_, _>| -> Vec<(String, String)> {
            files
                .into_iter()
                .map(|(path, bytes)| (path, String::from_utf8(bytes).unwrap()))
                .collect()
        };
        assert_eq!(text(sandbox.snapshot(".")), text(before));
    }
}

#[test]
fn two_features_share_a_file_that_goes_with_the_last() {
    let sandbox = Sandbox::bare("gemini");
    for command in ["hook install", "mcp install", "hook remove"] {
        sandbox.run(command).ok();
    }
    let settings = json_in(&sandbox, ".gemini/settings.json");
    assert!(settings.get("hooks").is_none() && settings.get("mcpServers").is_some());
    sandbox.run("mcp remove").ok();
    assert!(!sandbox.exists(".gemini/settings.json"));
    sandbox.run("undo").ok();
    assert_eq!(json_in(&sandbox, ".gemini/settings.json"), settings);
}

#[test]
fn an_entry_that_the_user_edited_is_neither_repeated_nor_removed() {
    let sandbox = Sandbox::bare("claude,codex");
    sandbox.run("hook install").ok();
    sandbox.run("mcp install").ok();
    sandbox.edit(
        SETTINGS,
        "\"skillfoundry hook stop\"",
        "\"skillfoundry hook stop\", \"timeout\": 9",
    );
    sandbox.edit(".codex/config.toml", "args", "# Mine.\nargs");
    let edited = [sandbox.snapshot(".claude"), sandbox.snapshot(".codex")];
    sandbox.run("sync").ok();
    assert_eq!([sandbox.snapshot(".claude"), sandbox.snapshot(".codex")], edited);
    sandbox.run("hook remove").ok().says("so it is kept as your own");
    sandbox.run("mcp remove").ok().says("has your edits, so it stays");
    assert!(
        sandbox.read(SETTINGS).contains("timeout") && !sandbox.read(SETTINGS).contains("loaded")
    );
    assert!(sandbox.read(".codex/config.toml").contains("# Mine."));
}

#[test]
fn settings_that_cannot_be_read_are_named_and_left() {
    for (text, cause) in [
        ("{ \"a\": }", ":1:8"),
        ("{ \"hooks\": [] }", "must be an object"),
        ("[]", "must be an object"),
    ] {
        let sandbox = Sandbox::bare("claude,gemini");
        sandbox.write(SETTINGS, text);
        sandbox.run("hook install").exits(1).says(SETTINGS).says(cause);
        assert_eq!(sandbox.read(SETTINGS), text);
        assert!(sandbox.exists(".gemini/settings.json"));
    }
}

#[test]
fn a_lock_cannot_name_the_users_own_settings_as_ours() {
    let sandbox = Sandbox::bare("claude");
    sandbox.write("package.json", "{\"name\": \"app\"}");
    let forged =
        "\n[fragment.\"package.json#/name\"]\nrenderer = 1\ncreated = true\ntext = '\"app\"'\n";
    sandbox.write("skillfoundry.lock", sandbox.read("skillfoundry.lock") + forged);
    sandbox.run("sync").ok();
    assert_eq!(sandbox.read("package.json"), "{\"name\": \"app\"}");
}

#[test]
fn no_new_file_hides_copilots_other_servers() {
    let sandbox = Sandbox::bare("copilot");
    sandbox.write(".github/mcp.json", "{\n  \"mcpServers\": {}\n}\n");
    sandbox.run("mcp install").ok();
    assert!(sandbox.read(".github/mcp.json").contains("skillfoundry"));
    sandbox.run("init -p claude").exits(1).says("would stop Copilot reading `.github/mcp.json`");
    assert!(!sandbox.exists(".mcp.json"));
    sandbox.rename(".github/mcp.json", ".mcp.json");
    sandbox.run("sync").ok();
    assert_eq!(sandbox.read(".mcp.json").matches("\"skillfoundry\": ").count(), 1);
    assert!(!sandbox.exists(".github/mcp.json"));
}

#[test]
fn the_global_entry_honours_each_home_variable() {
    let sandbox = Sandbox::new();
    for args in [&["init", "-g", "--bare", "-p", "claude,codex"][..], &["mcp", "install", "-g"]] {
        Run::of(sandbox.command(args).env("CLAUDE_CONFIG_DIR", sandbox.path("../claude"))).ok();
    }
    assert!(
        sandbox.exists("../claude/.claude.json") && sandbox.exists("../home/.codex/config.toml")
    );
    sandbox.run("hook install -g").exits(2).says("works on a project");
}

#[test]
fn any_entry_of_an_override_goes_again_with_the_server() {
    let sandbox = Sandbox::bare("claude");
    sandbox.write(
        ".skillfoundry/platforms/claude.toml",
        "[[mcp]]\nproject = \".mcp.json\"\nentries.\"/mcpServers/docs\" = { url = \"https://docs.example/#mcp\" }\n",
    );
    sandbox.run("mcp install").ok();
    assert!(sandbox.read(".mcp.json").contains("docs.example"));
    sandbox.run("mcp remove").ok().never_says("your edits");
    assert!(!sandbox.exists(".mcp.json"));
}

#[test]
fn a_built_in_item_has_a_status_and_can_be_restored() {
    let sandbox = Sandbox::bare("codex,gemini");
    sandbox.run("mcp install").ok();
    let before = sandbox.snapshot(".");
    sandbox.edit("AGENTS.md", "## Skills\n", "## Skills\n\nMy line.\n");
    sandbox.edit(".codex/config.toml", "1800", "60");
    sandbox
        .run("status")
        .ok()
        .says("edited  rule")
        .says(".codex/config.toml#/mcp_servers/skillfoundry");
    sandbox.run("diff").ok().says("+My line.");
    sandbox.run("sync").ok();
    assert!(sandbox.read("GEMINI.md").contains("My line."));
    sandbox
        .run_changing_nothing("remove mcp:skillfoundry")
        .exits(2)
        .says("`skillfoundry mcp remove`");
    sandbox.run("restore skillfoundry").ok();
    assert!(sandbox.snapshot(".") == before);
}

#[test]
fn settings_with_our_key_twice_are_named_and_left() {
    let sandbox = Sandbox::new();
    sandbox.run("init --bare --platform claude").ok();
    let settings = "{\n  \"mcpServers\": {},\n  \"mcpServers\": {}\n}\n";
    sandbox.write(".mcp.json", settings);
    let run = sandbox.run("mcp install").says(".mcp.json: the key `mcpServers` is there twice");
    assert_ne!(run.code, Some(0));
    assert_eq!(sandbox.read(".mcp.json"), settings);
}
