//! `list`, `show` and `search`, across the project, the user's library and the bundled pack.

use crate::support::project::CLAUDE;
use crate::support::{Run, Sandbox, skill};

fn rows(run: &Run, key: &str) -> Vec<String> {
    let row = |item: &serde_json::Value| {
        ["scope", "kind", "name", "source", "state"]
            .map(|key| item[key].as_str().unwrap_or("-"))
            .join(" ")
    };
    run.json()[key].as_array().unwrap().iter().map(row).collect()
}

/// Has `s` twice, and the hand-written `mine`.
fn layered() -> Sandbox {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.run("init --global --bare -p claude,codex").ok();
    sandbox.run("add --global ../pack --skill s").ok();
    sandbox.write(".claude/skills/mine/SKILL.md", skill("mine"));
    sandbox
}

#[test]
fn every_layer_is_listed_with_what_shadows_what() {
    let sandbox = layered();
    sandbox.edit(CLAUDE, "Step 1 ", "First step ");
    let list = sandbox.run_changing_nothing("list --json").ok();
    assert_eq!(
        rows(&list, "items"),
        [
            "project skill mine unmanaged clean",
            "project skill s pack edited",
            "project skill t pack clean",
            "project agent a pack clean",
            "global skill s pack clean",
        ]
    );
    assert!(rows(&list, "available").contains(&"bundled skill prd bundled -".to_owned()));
    let said = "shadows the global one; Claude Code loads the global one; Codex lists both";
    sandbox.run("list").ok().says(said).says("shadowed by the project one");
    assert_eq!(
        rows(&sandbox.run("list --global --json").ok(), "items"),
        ["global skill s pack clean"]
    );
    assert_eq!(
        rows(&sandbox.run("-C ../pack list --json").ok(), "items"),
        ["global skill s pack clean"]
    );
}

#[test]
fn show_gives_the_edited_text_and_where_it_comes_from() {
    let sandbox = layered();
    sandbox.edit(CLAUDE, "Step 1 ", "First step ");
    let json = sandbox.run("show s --json").ok().json();
    assert!(json["text"].as_str().unwrap().contains("First step"));
    assert_eq!(json["files"], serde_json::json!(["SKILL.md", "references/notes.md"]));
    assert!(json["origin"].as_str().unwrap().replace('\\', "/").ends_with("pack/skills/s"));
    sandbox.run("show a").ok().says("tools: [read, search]");
    sandbox.run("show mine").ok().says("unmanaged").says("Step 30 of mine");
    sandbox.run("show forge").ok().says("bundled, and not installed");
    sandbox.run("show forgee").exits(2).says("did you mean `forge`?");
}

#[test]
fn search_ranks_every_layer() {
    let sandbox = layered();
    let first = |words: &str| {
        rows(&sandbox.run(&format!("search --json {words}")).ok(), "items")[0].clone()
    };
    assert_eq!(first("mine"), "project skill mine unmanaged clean");
    assert_eq!(first("database migrations"), "bundled skill migrate-database bundled -");
    sandbox.run("search zzzz").ok().says("Nothing matches");
}

#[test]
fn a_skill_with_no_record_is_unknown_and_not_stale() {
    let sandbox = layered();
    let events = [
        ("claude", r#"{"tool_name": "Skill", "tool_input": {"skill": "s"}}"#),
        (
            "grok",
            r#"{"toolName": "read_file", "toolInput": {"target_file": "/x/skills/mine/SKILL.md"}}"#,
        ),
        ("cursor", r#"{"tool_name": "Read", "tool_input": {"file_path": "src/t"}}"#),
        ("gemini", r#"{"tool_name": "activate_skill", "tool_input": {"name": "../../t"}}"#),
        ("gemini", r#"{"tool_name": "activate_skill", "tool_input": {"name": "t"#),
    ];
    let before = sandbox.snapshot(".");
    for (host, event) in events {
        sandbox.run_with_input(&format!("hook loaded --platform {host}"), event).ok();
    }
    assert!(before == sandbox.snapshot("."));
    assert_eq!(rows(&sandbox.run("list --stale 1 --json").ok(), "items"), [""; 0]);
    let stale = sandbox.run("list --stale 0 --json").ok();
    assert_eq!(rows(&stale, "items").len(), 3);
    assert_eq!(rows(&stale, "unknown"), ["project skill t pack clean"]);
    assert!(sandbox.run("show s --json").json()["last_loaded"].is_string());
    sandbox.run("show t").ok().says("last loaded  unknown");
}

#[cfg(unix)]
#[test]
fn a_link_out_of_the_project_is_never_shown() {
    let sandbox = Sandbox::bare("claude");
    sandbox.write("../private/SKILL.md", skill("private"));
    sandbox.link(".claude/skills/private", sandbox.path("../private"));
    sandbox.link(".claude/skills/half/SKILL.md", sandbox.path("../private/SKILL.md"));
    assert_eq!(rows(&sandbox.run("list --json").ok(), "items"), [""; 0]);
}
