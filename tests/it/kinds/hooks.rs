use serde_json::{Value, json};

use super::{TEN, files_with, hook, json_in};
use crate::support::{Run, Sandbox};

const UPSTREAM: &str = "../pack/hooks/guard.json";
const INSTALLED: &str = ".skillfoundry/files/_hooks/guard/hook.json";
const RECORD_AND_BLOCK: &str = "cat >> \"$CLAUDE_PROJECT_DIR/../seen\"; echo No. >&2; exit 2";

fn add(platforms: &str, text: &str) -> (Sandbox, Run) {
    let sandbox = Sandbox::bare(platforms);
    sandbox.write(UPSTREAM, text);
    let run = sandbox.run("add ../pack --hook guard").ok();
    (sandbox, run)
}

fn answer(sandbox: &Sandbox, host: &str, event: &str, input: &Value) -> Value {
    let command = format!("hook run guard {event} --platform {host}");
    sandbox.run_with_input(&command, &input.to_string()).ok().json()
}

/// The events that the hook got since the last call.
fn seen(sandbox: &Sandbox) -> Vec<Value> {
    let text = std::fs::read_to_string(sandbox.path("../seen")).unwrap_or_default();
    sandbox.write("../seen", "");
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn command_in(sandbox: &Sandbox, file: &str, event: &str) -> String {
    let element = &json_in(sandbox, file)["hooks"][event][0];
    element["hooks"][0]["command"].as_str().or(element["bash"].as_str()).unwrap().to_owned()
}

#[test]
fn a_hook_sees_claudes_fields_and_blocks_in_each_hosts_words() {
    let (sandbox, run) = add(TEN, &hook("PreToolUse", "Bash", RECORD_AND_BLOCK));
    run.says("in Kilo, OpenCode and Pi, there is no place for it");
    for (host, tool, reason_at) in [
        ("codex", "Bash", "/hookSpecificOutput/permissionDecisionReason"),
        ("copilot", "run_in_terminal", "/hookSpecificOutput/permissionDecisionReason"),
        ("cursor", "Shell", "/agent_message"),
        ("gemini", "run_shell_command", "/reason"),
        ("grok", "run_terminal_command", "/hookSpecificOutput/permissionDecisionReason"),
    ] {
        let call = |tool| json!({ "tool_name": tool, "tool_input": { "command": "ls" } });
        assert_eq!(answer(&sandbox, host, "PreToolUse", &call("other")), json!({}));
        let reply = answer(&sandbox, host, "PreToolUse", &call(tool));
        assert_eq!(reply.pointer(reason_at), Some(&json!("No.")), "{host}");
        let [event] = &seen(&sandbox)[..] else { panic!("it did not run once in {host}") };
        assert_eq!([&event["hook_event_name"], &event["tool_name"]], ["PreToolUse", "Bash"]);
    }
}

#[test]
fn each_file_of_a_patch_is_an_edit_with_an_absolute_path() {
    let (sandbox, _) = add("codex", &hook("PreToolUse", "Edit|Write", RECORD_AND_BLOCK));
    let patch = "*** Begin Patch\n*** Add File: .env\n+A=1\n*** Update File: a.rs\n@@\n-old\n+new\n*** End Patch";
    let call =
        json!({ "cwd": "/w", "tool_name": "apply_patch", "tool_input": { "command": patch } });
    answer(&sandbox, "codex", "PreToolUse", &call);
    let calls: Vec<_> =
        seen(&sandbox).iter().map(|it| json!([it["tool_name"], it["tool_input"]])).collect();
    let write = json!(["Write", { "file_path": "/w/.env", "content": "A=1\n" }]);
    let edit =
        json!(["Edit", { "file_path": "/w/a.rs", "old_string": "old\n", "new_string": "new\n" }]);
    assert_eq!(calls, [write, edit]);
}

#[test]
fn each_way_that_a_hook_answers_claude_is_understood() {
    let deny = r#"echo '{"hookSpecificOutput": {"permissionDecision": "deny", "permissionDecisionReason": "No."}}'"#;
    let context = json!({ "hookEventName": "SessionStart", "additionalContext": "Hello." });
    for (event, command, expected) in [
        ("PreToolUse", deny, json!({ "decision": "block", "reason": "No." })),
        ("PreToolUse", "echo Hello.", json!({})),
        (
            "PreToolUse",
            "echo Oops >&2; exit 1",
            json!({ "systemMessage": "a hook exited with 1: Oops" }),
        ),
        ("SessionStart", "echo Hello.; sleep 2 &", json!({ "hookSpecificOutput": context })),
        (
            "Stop",
            r#"echo '{"decision": "block", "reason": "More."}'"#,
            json!({ "decision": "block", "reason": "More." }),
        ),
    ] {
        let (sandbox, _) = add("gemini", &hook(event, "", command));
        assert_eq!(answer(&sandbox, "gemini", event, &json!({})), expected, "{command}");
    }
}

#[test]
fn claudes_entry_yields_to_a_hosts_own_and_nobody_is_locked_out_without_our_program() {
    let (alone, _) = add("claude,codex", &hook("PreToolUse", "Bash", "exit 2"));
    assert_eq!(command_in(&alone, ".claude/settings.json", "PreToolUse"), "exit 2");

    let (sandbox, _) = add("all", &hook("PreToolUse", "Bash", "exit 2"));
    let shell = |file: &str, event: &str| {
        let mut shell = sandbox.program("/bin/sh");
        shell.arg("-c").arg(command_in(&sandbox, file, event));
        shell
    };
    let claude = || shell(".claude/settings.json", "PreToolUse");
    Run::of(&mut claude()).exits(2);
    Run::of(claude().env("COPILOT_PROJECT_DIR", ".")).ok();
    Run::of(claude().env("COPILOT_PROJECT_DIR", ".").env("PATH", "/nowhere")).exits(2);
    for (file, event) in
        [(".github/hooks/skillfoundry.json", "PreToolUse"), (".gemini/settings.json", "BeforeTool")]
    {
        Run::of(shell(file, event).env("PATH", "/nowhere")).ok();
    }
}

#[test]
fn what_a_host_cannot_do_is_reported() {
    let mut file: Value = serde_json::from_str(&hook("PreToolUse", "Read", "true")).unwrap();
    file["hooks"]["UserPromptSubmit"] =
        json!([{ "hooks": [{ "type": "command", "command": "true" }] }]);
    file["hooks"]["Notification"] = file["hooks"]["UserPromptSubmit"].clone();
    file["hooks"]["Stop"] = json!([{ "hooks": [{ "type": "prompt", "prompt": "Done?" }] }]);
    let (sandbox, run) = add("claude,codex,cursor", &file.to_string());
    run.says("in Codex, a hook sees no `Read` tool")
        .says("in Cursor, a hook on `UserPromptSubmit` runs, but cannot block")
        .says("in Codex and Cursor, there is no event `Notification`")
        .says("a hook of the type `prompt` is not installed");
    assert_eq!(json_in(&sandbox, ".claude/settings.json")["hooks"]["Stop"], file["hooks"]["Stop"]);
}

#[test]
fn an_edit_to_the_installed_hook_reaches_every_host_and_survives_an_update() {
    let (sandbox, _) = add("claude,gemini", &hook("PreToolUse", "Bash", "echo v1"));
    sandbox.edit(INSTALLED, "\"Bash\"", "\"Bash|Write\"");
    sandbox.run("sync").ok();
    sandbox.edit(UPSTREAM, "echo v1", "echo v2");
    sandbox.run("update --yes").exits(1).says("on PreToolUse runs `echo v2`");
    assert!(!sandbox.read(INSTALLED).contains("v2"));
    sandbox.run("update --accept guard").ok();
    let expected: Value =
        serde_json::from_str(&hook("PreToolUse", "Bash|Write", "echo v2")).unwrap();
    assert_eq!(json_in(&sandbox, INSTALLED), expected);
    assert_eq!(json_in(&sandbox, ".claude/settings.json"), expected);
    sandbox.edit(INSTALLED, "PreToolUse", "PostToolUse");
    sandbox.run("sync").ok();
    assert_eq!(files_with(&sandbox, ".", "AfterTool"), [".gemini/settings.json"]);
    assert!(files_with(&sandbox, ".", "PreToolUse").is_empty());
}

#[test]
fn two_hooks_with_one_command_and_our_own_keep_their_own_entries() {
    let (sandbox, _) = add("claude,codex", &hook("Stop", "", "make check"));
    sandbox.write("../pack/hooks/second.json", hook("Stop", "", "make check --all"));
    sandbox.run("add pack --hook second").ok();
    sandbox.run("hook install").ok();
    sandbox.run_changing_nothing("sync --check").ok();
    sandbox.run("remove guard").ok();
    sandbox.run_changing_nothing("sync --check").ok();
    for file in [".claude/settings.json", ".codex/hooks.json"] {
        assert_eq!(json_in(&sandbox, file)["hooks"]["Stop"].as_array().unwrap().len(), 2);
    }
}

#[test]
fn a_changed_script_is_held_until_it_is_accepted() {
    let sandbox = Sandbox::bare("claude,gemini");
    let installed = ".skillfoundry/files/pack/hooks/lib.sh";
    sandbox.write("../pack/.claude-plugin/plugin.json", r#"{"name": "guard"}"#);
    let command = r#"sh "${CLAUDE_PLUGIN_ROOT}/hooks/run.sh""#;
    sandbox.write("../pack/hooks/hooks.json", hook("PreToolUse", "Bash", command));
    sandbox.write("../pack/hooks/run.sh", ". \"$CLAUDE_PLUGIN_ROOT/hooks/lib.sh\"\n");
    sandbox.write("../pack/hooks/lib.sh", "echo v1 >&2; exit 2\n");
    let skill = crate::support::skill("s") + "See `${CLAUDE_PLUGIN_ROOT}/hooks/lib.sh`.\n";
    sandbox.write("../pack/skills/s/SKILL.md", skill);
    sandbox.run("add ../pack --plugin guard").ok();
    let call = json!({ "tool_name": "run_shell_command", "tool_input": {} });
    let reasons = || {
        let mut claude = sandbox.program("/bin/sh");
        claude.arg("-c").arg(command_in(&sandbox, ".claude/settings.json", "PreToolUse"));
        claude.env("CLAUDE_PROJECT_DIR", sandbox.path(".")).current_dir(sandbox.path("../home"));
        let gemini = answer(&sandbox, "gemini", "PreToolUse", &call);
        [Run::of(&mut claude).exits(2).stderr.trim(), gemini["reason"].as_str().unwrap()].join(" ")
    };
    assert_eq!(reasons(), "v1 v1");

    sandbox.edit("../pack/hooks/lib.sh", "v1", "v2");
    for command in ["update --yes", "update s", "add pack --plugin guard", "sync"] {
        sandbox.run(command);
        assert!(sandbox.read(installed).contains("v1"), "{command}");
    }
    sandbox.run("update").exits(1).says("its plugin's scripts").says("--accept guard");
    sandbox.run("update --accept guard").ok();
    assert_eq!(reasons(), "v2 v2");

    sandbox.write("../pack/.mcp.json", r#"{"mcpServers": {"new": {"command": "new"}}}"#);
    sandbox.run("update --yes").exits(1).says("--accept new");
    assert!(!sandbox.exists(".mcp.json"));
}

#[test]
fn a_script_that_only_the_source_has_is_installed_and_run() {
    let sandbox = Sandbox::bare("claude,gemini");
    sandbox.write(UPSTREAM, hook("PreToolUse", "Bash", "sh ./own.sh; sh scripts/guard.sh"));
    sandbox.write("../pack/scripts/guard.sh", "echo v1 >&2; exit 2\n");
    sandbox.write("own.sh", "echo own >&2\n");
    sandbox.run("add ../pack --hook guard").ok();
    let call = json!({ "tool_name": "run_shell_command", "tool_input": {} });
    assert_eq!(answer(&sandbox, "gemini", "PreToolUse", &call)["reason"], "own\nv1");
    sandbox.run_changing_nothing("sync --check").ok();
    sandbox.edit("../pack/scripts/guard.sh", "v1", "v2");
    sandbox.run("update").exits(1).says("--accept guard");
}

#[test]
fn a_script_of_two_hooks_waits_until_both_are_accepted() {
    let sandbox = Sandbox::bare("claude");
    let installed = ".skillfoundry/files/pack/scripts/a.sh";
    sandbox.write(UPSTREAM, hook("PreToolUse", "Bash", "sh scripts/a.sh"));
    sandbox.write("../pack/hooks/audit.json", hook("PostToolUse", "Bash", "sh scripts/a.sh"));
    sandbox.write("../pack/scripts/a.sh", "echo v1\n");
    sandbox.run("add ../pack --hook guard --hook audit").ok();
    sandbox.edit("../pack/scripts/a.sh", "v1", "v2");
    sandbox.run("update --accept guard").exits(1).says("stay as they were while hook `audit`");
    assert!(sandbox.read(installed).contains("v1"));
    sandbox.run("update --accept audit").ok();
    assert!(sandbox.read(installed).contains("v2"));
}

#[test]
fn an_entry_whose_command_was_changed_by_hand_is_an_edit_and_runs_once() {
    const CLAUDE: &str = ".claude/settings.json";
    for (platforms, command, file, old, new) in [
        ("claude", "sh guard.sh --level 1", CLAUDE, "sh guard.sh --level 1", "bash ./guard.sh"),
        ("claude", "sh ci/guard.sh", CLAUDE, "sh ci/", "bash -e $CLAUDE_PROJECT_DIR/ci/"),
        ("claude", "npm run lint", CLAUDE, "npm run lint", "timeout 9 npm run lint"),
        ("claude,cursor", "make check", CLAUDE, "make check", "make test"),
        ("gemini", "make check", ".gemini/settings.json", "--platform gemini", "-p gemini"),
    ] {
        let (sandbox, _) = add(platforms, &hook("PreToolUse", "Bash", command));
        sandbox.edit(file, old, new);
        let edited = sandbox.read(file);
        for command in ["sync", "update", "adopt --all"] {
            assert_eq!(sandbox.state("guard"), "edited", "{new}");
            sandbox.run(command).ok();
            assert_eq!(sandbox.read(file), edited, "{command}");
        }
        sandbox.run("restore guard").ok();
        assert_eq!(sandbox.read(file), edited.replace(new, old));
    }
}

#[test]
fn a_deleted_entry_is_not_mistaken_for_another_hooks_or_the_users() {
    let (sandbox, _) = add("claude", &hook("Stop", "", "sh run.sh lint"));
    sandbox.write("../pack/hooks/second.json", hook("Stop", "", "sh run.sh test"));
    sandbox.run("add pack --hook second").ok();
    sandbox.edit(".claude/settings.json", "sh run.sh lint", "sh mine.sh");
    assert_eq!(["guard", "second"].map(|name| sandbox.state(name)), ["missing", "clean"]);
    sandbox.run("sync").ok();
    for command in ["run.sh lint", "run.sh test", "mine.sh"] {
        assert_eq!(sandbox.read(".claude/settings.json").matches(command).count(), 1);
    }
}

#[test]
fn the_users_script_of_the_same_name_in_another_folder_is_not_taken_for_ours() {
    let (sandbox, _) = add("claude", &hook("Stop", "", "sh tools/check.sh --all --quiet"));
    sandbox.edit(".claude/settings.json", "tools/check.sh --all --quiet", "mine/check.sh");
    assert_eq!(sandbox.state("guard"), "missing");
    sandbox.run("restore guard").ok();
    for script in ["tools/check.sh", "mine/check.sh"] {
        assert_eq!(sandbox.read(".claude/settings.json").matches(script).count(), 1);
    }
}
