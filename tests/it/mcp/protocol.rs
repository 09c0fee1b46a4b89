//! The tool list, resources, and input that is wrong.

use serde_json::json;
use skillfoundry::base::digest::Digest;

use super::{Client, skip_review};
use crate::support::{Sandbox, skill};

#[test]
fn the_tool_list_is_small_plain_and_honest() {
    let sandbox = Sandbox::installed("claude");
    let mut client = Client::start(&sandbox);
    assert!(client.info["instructions"].as_str().unwrap().contains("triage_skill_request"));
    let tools = client.request("tools/list", json!({}))["result"]["tools"].take();
    let text = tools.to_string();
    assert!(text.len() < 9000, "{} bytes", text.len());
    assert!(!["$ref", "anyOf", "null"].iter().any(|word| text.contains(word)), "{text}");
    let with = |hint: &str| -> Vec<&str> {
        let tools =
            tools.as_array().unwrap().iter().filter(|tool| tool["annotations"][hint] == true);
        tools.map(|tool| tool["name"].as_str().unwrap()).collect()
    };
    assert_eq!(tools.as_array().unwrap().len(), 22);
    assert_eq!(
        with("destructiveHint"),
        ["save_skill", "delete_skill", "restore_skill", "submit_task_result", "run_gate"]
    );

    let before = sandbox.snapshot(".");
    for tool in with("readOnlyHint") {
        let schema =
            &tools.as_array().unwrap().iter().find(|it| it["name"] == tool).unwrap()["inputSchema"];
        let required = schema["required"].as_array().into_iter().flatten();
        client.call(
            tool,
            required.map(|key| (key.as_str().unwrap().to_owned(), json!("s"))).collect(),
        );
    }
    assert!(sandbox.snapshot(".") == before);
}

#[test]
fn bad_input_gets_a_clear_error_and_the_server_goes_on() {
    let sandbox = Sandbox::installed("claude");
    skip_review(&sandbox);
    sandbox.write("secret.txt", "Private.");
    let (mut client, before) = (Client::start(&sandbox), sandbox.snapshot("."));
    let with_file = |path: &str| json!({ "name": "s", "content": skill("s"), "files": [{ "path": path, "content": "" }] });
    for (tool, arguments, cause) in [
        ("get_skill", json!({}), "missing field `name`"),
        ("get_skill", json!({ "name": 1 }), "`name`: invalid type"),
        ("get_skill", json!({ "nme": "s" }), "did you mean `name`?"),
        ("get_skill", json!({ "name": "../s" }), "not a valid name"),
        ("get_skill", json!({ "name": "s", "file": "../../../secret.txt" }), "has no file"),
        ("save_skill", json!({ "name": "a/b", "content": skill("s") }), "not a valid name"),
        ("save_skill", json!({ "name": "s", "content": "x".repeat(5 << 20) }), "larger than 4 MiB"),
        ("save_skill", with_file("../x"), "stay inside"),
        ("save_skill", with_file(".git/config"), "inside `.git`"),
        ("save_skill", with_file("SKILL.md"), "given twice"),
        ("save_skill", with_file("references/notes.md/x"), "references/notes.md"),
        ("restore_skill", json!({ "name": "s", "backup": 99 }), "no such backup"),
    ] {
        client.refused(tool, arguments, cause);
    }
    let unknown = client.request("tools/call", json!({ "name": "get_skil" }));
    assert!(unknown["error"]["message"].as_str().unwrap().contains("did you mean `get_skill`?"));
    let huge = json!({ "name": "save_skill", "arguments": { "content": "x".repeat(17 << 20) } });
    let refusal = client.request("tools/call", huge)["error"].take();
    assert_eq!(refusal["code"], -32600);
    assert!(refusal["message"].as_str().unwrap().contains("over 16 MiB"));
    client.send_line("not JSON");
    client.call("get_skill", json!({ "name": "s" }));
    assert!(sandbox.snapshot(".") == before);
}

#[test]
fn two_servers_on_one_project_lose_nothing() {
    let sandbox = Sandbox::installed("claude,codex");
    skip_review(&sandbox);
    std::thread::scope(|scope| {
        for prefix in ["a", "b"] {
            let mut client = Client::start(&sandbox);
            scope.spawn(move || {
                for name in (0..5).map(|number| format!("{prefix}{number}")) {
                    client.call("save_skill", json!({ "name": name, "content": skill(&name) }));
                }
            });
        }
    });
    assert_eq!(
        sandbox.run("status --check --json").ok().json()["items"].as_array().unwrap().len(),
        14
    );
}

#[test]
fn skills_are_resources_whose_digests_hold() {
    let sandbox = Sandbox::installed("claude");
    sandbox.write(".claude/skills/s/a b.bin", [0, 255]);
    let mut client = Client::start(&sandbox);
    let listed = client.request("resources/list", json!({}))["result"]["resources"].take();
    assert!(listed.as_array().unwrap().iter().any(|it| it["uri"] == "skill://s/SKILL.md"));
    let skills = client.request("skills/list", json!({}))["result"]["skills"].take();
    assert_eq!(skills.as_array().unwrap().len(), listed.as_array().unwrap().len());

    let skill =
        client.request("skills/get", json!({ "uri": "skill://s/SKILL.md" }))["result"]["skill"]
            .take();
    let mut read = |index: usize| {
        client.request("resources/read", json!({ "uri": skill["resources"][index]["uri"] }))["result"]["contents"][0].take()
    };
    let digest = Digest::exact(read(0)["text"].as_str().unwrap().as_bytes());
    assert_eq!(skill["resources"][0]["digest"], format!("sha256:{digest}"));
    assert_eq!(read(1)["blob"], "AP8=");
    assert!(
        client.request("resources/read", json!({ "uri": "skill://s/../t/SKILL.md" }))["error"]
            .is_object()
    );
}

#[test]
fn a_cursor_that_the_server_never_gave_is_an_error() {
    let sandbox = Sandbox::installed("claude");
    let mut client = Client::start(&sandbox);
    for method in ["resources/list", "skills/list"] {
        assert_eq!(client.request(method, json!({ "cursor": "zzz" }))["error"]["code"], -32602);
    }
    let page = client.request("resources/list", json!({ "cursor": "after:s" }));
    let names = page["result"]["resources"].as_array().unwrap().iter().map(|it| &it["name"]);
    assert!(names.clone().any(|name| name == "t") && !names.clone().any(|name| name == "s"));
}

#[test]
fn the_home_folder_is_no_project_unless_the_client_passes_its_workspace() {
    let sandbox = Sandbox::installed("claude");
    let in_home = |workspace: &str| {
        let mut command = sandbox.command(&["mcp", "--workspace", workspace]);
        Client::spawn(command.current_dir(sandbox.path("../home")))
    };
    for unset in ["${workspaceFolder}", ""] {
        let mut client = in_home(unset);
        client.refused("run_gate", json!({}), "which is no project");
        client.call("list_skills", json!({}));
    }
    in_home("../project").call("get_skill", json!({ "name": "s" }));
}
