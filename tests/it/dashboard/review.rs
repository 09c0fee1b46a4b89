//! Conflicts, held hooks and servers, and proposals.

use serde_json::json;

use super::*;
use crate::support::project::{CLAUDE, SHARED, UPSTREAM};

const HEADER: &str = "---\nname: s\ndescription: Use when a test needs a skill to merge, and nothing more than that.\n---\n";

pub(super) fn hook(command: &str) -> String {
    let hooks =
        json!([{ "matcher": "Bash", "hooks": [{ "type": "command", "command": command }] }]);
    format!("{:#}\n", json!({ "hooks": { "PreToolUse": hooks } }))
}

fn text(words: [&str; 3]) -> String {
    let [first, second, third] = words;
    format!(
        "{HEADER}\nWait {first} days.\n\n## A\n\nAsk {second} people.\n\n## B\n\nTry {third} times.\n"
    )
}

fn with_text(words: [&str; 3]) -> Sandbox {
    let sandbox = Sandbox::bare("claude,codex");
    sandbox.write(UPSTREAM, text(words));
    sandbox.run("add ../pack").ok();
    sandbox
}

fn clashes(page: &Page) -> Vec<String> {
    page.all(r#"name="(\w+)" value="ours""#)
}

#[test]
fn each_clash_gets_an_answer_of_its_own() {
    let sandbox = with_text(["two"; 3]);
    sandbox.write(CLAUDE, text(["three"; 3]));
    sandbox.write(UPSTREAM, text(["four"; 3]));
    let dashboard = Dashboard::start(&sandbox);
    let page = dashboard.get("/review");
    assert_eq!(page.all(r"Wait <mark>(\w+)</mark>")[..3], ["two", "three", "four"]);
    let keys = clashes(&page);
    let partial = page.form("Settle").with(&keys[0], "theirs").with(&keys[1], "ours");
    let again = dashboard.post(&partial).is(200).has("Nothing was changed yet");
    assert_eq!(again.all(r#"value="(\w+)" required checked"#), ["theirs", "ours"]);
    assert_eq!(sandbox.read(CLAUDE), text(["three"; 3]));

    let whole = partial.with(&keys[2], "text").with(&format!("{}-text", keys[2]), "Try\r\nagain.");
    for (file, words) in [(UPSTREAM, "four"), (CLAUDE, "three")] {
        sandbox.write(file, text([words; 3]).replace("## A", "## Unseen"));
        dashboard.refuse(&sandbox, &whole).has("again.</textarea>");
        sandbox.write(file, text([words; 3]));
    }
    dashboard.submit(&whole).has("Settled").has("Nothing waits for you");
    let expected = text(["four", "three", "X"]).replace("Try X times.", "Try\nagain.");
    assert_eq!([sandbox.read(CLAUDE), sandbox.read(SHARED)], [expected.clone(), expected]);
}

#[test]
fn two_copies_that_disagree_are_settled() {
    let sandbox = with_text(["two"; 3]);
    sandbox.write(CLAUDE, text(["three", "two", "two"]));
    sandbox.write(SHARED, text(["four", "two", "two"]));
    let dashboard = Dashboard::start(&sandbox);
    dashboard.get("/").has("1 conflict");
    let page = dashboard.get("/review").has(" sync skill:s");
    dashboard.submit(&page.form("Settle").with(&clashes(&page)[0], "both"));
    sandbox.both_have(&["Wait three days.", "Wait four days."]);
}

#[test]
fn an_answer_that_breaks_the_file_is_not_written() {
    let sandbox = with_text(["two"; 3]);
    sandbox.edit(CLAUDE, "to merge", "of mine");
    sandbox.edit(UPSTREAM, "to merge", "of theirs");
    let dashboard = Dashboard::start(&sandbox);
    let page = dashboard.get("/review");
    let key = &clashes(&page)[0];
    let form = page.form("Settle").with(key, "text").with(&format!("{key}-text"), "description: [");
    dashboard.post(&form).is(200).has("would no longer load").has("description: [");
    assert!(sandbox.read(CLAUDE).contains("of mine"));
}

#[test]
fn a_held_hook_shows_its_script_and_is_accepted_or_removed() {
    let script = "../pack/hooks/check.sh";
    let installed = ".skillfoundry/files/pack/hooks/check.sh";
    let sandbox = Sandbox::bare("claude");
    sandbox.write("../pack/.claude-plugin/plugin.json", r#"{"name": "guard"}"#);
    sandbox.write("../pack/hooks/hooks.json", hook("sh ${CLAUDE_PLUGIN_ROOT}/hooks/check.sh"));
    sandbox.write(script, "echo v1\n");
    sandbox.run("add ../pack --hook guard").ok();
    sandbox.write(script, "echo v2\n");
    let dashboard = Dashboard::start(&sandbox);
    let early = dashboard.get("/review").has("<mark>v2</mark>").form("Accept");
    sandbox.write(script, "echo v3\n");
    dashboard.refuse(&sandbox, &early);
    dashboard.submit(&dashboard.get("/review").form("Accept")).has("--accept hook:guard");
    assert_eq!(sandbox.read(installed), "echo v3\n");

    sandbox.write(script, "echo v4\n");
    dashboard.submit(&dashboard.view("/review", "&item=hook:guard").form("Reject and remove"));
    assert!(!sandbox.exists(installed));
    sandbox.run("sync --check").ok();
}

#[test]
fn changes_that_no_patch_can_show_are_named() {
    let sandbox = Sandbox::bare("claude");
    let server = |command| json!({ "mcpServers": { "docs": { "command": command } } }).to_string();
    sandbox.write("../pack/.claude-plugin/plugin.json", r#"{"name": "guard"}"#);
    sandbox.write("../pack/hooks/hooks.json", hook("${CLAUDE_PLUGIN_ROOT}/hooks/check"));
    sandbox.write("../pack/hooks/check", "\0old");
    sandbox.write("../pack/.mcp.json", server("run-old"));
    sandbox.run("add ../pack --hook guard --mcp docs").ok();
    sandbox.edit(".mcp.json", "run-old", "run-mine");
    sandbox.write("../pack/.mcp.json", server("run-theirs"));
    sandbox.write("../pack/hooks/check", "\0new");
    let dashboard = Dashboard::start(&sandbox);
    dashboard.view("/review", "&item=mcp:docs").has("run-mine").lacks("deleted file");
    dashboard
        .view("/review", "&item=hook:guard")
        .has("hooks/check</code> changed, and is not text");
    dashboard.get("/library/item?item=mcp:docs").has("Without your edits").lacks("deleted file");
}

#[test]
fn a_server_that_an_update_adds_waits_too() {
    let sandbox = Sandbox::bare("claude");
    let servers = |names: &[&str]| {
        let server =
            |name: &&str| ((*name).to_owned(), json!({ "command": format!("run-{name}") }));
        json!({ "mcpServers": names.iter().map(server).collect::<serde_json::Map<_, _>>() })
    };
    sandbox.write("../pack/.mcp.json", servers(&["old"]).to_string());
    sandbox.run("add ../pack --mcp *").ok();
    sandbox.write("../pack/.mcp.json", servers(&["old", "new"]).to_string());
    sandbox.edit("skillfoundry.toml", r#"["old"]"#, r#"["old", "new"]"#);
    let dashboard = Dashboard::start(&sandbox);
    dashboard.submit(&dashboard.get("/review").has("run-new").form("Accept"));
    assert!(sandbox.read(".mcp.json").contains("run-new"));
}

#[test]
fn a_proposal_is_accepted_or_rejected_once() {
    let sandbox = with_text(["two"; 3]);
    let dashboard = Dashboard::start(&sandbox);
    let mut client = crate::mcp::Client::start(&sandbox);
    let mut propose = |word| {
        client.call(
            "save_skill",
            json!({ "name": "s", "content": text([word; 3]), "reason": "Why" }),
        );
        dashboard.get("/review").has(&format!("<mark>{word}</mark>"))
    };
    let page = propose("five");
    dashboard.get("/").has("1 to review").lacks("Clean");
    dashboard.submit(&page.form("Reject").with("reason", "Too long")).has("--reason 'Too long'");
    dashboard.refuse(&sandbox, &page.form("Accept"));
    dashboard.submit(&propose("six").form("Accept")).has("Nothing waits for you");
    assert_eq!(sandbox.read(CLAUDE), text(["six"; 3]));
}
