use skillfoundry::base::digest::Digest;

use crate::support::project::{AGENT_COPIES, CLAUDE, SHARED, UPSTREAM};
use crate::support::{Run, Sandbox, agent, skill};

fn add_agent(lines: &str) -> (Sandbox, Run) {
    let (sandbox, run) = Sandbox::adding("agents/a.md", agent("a", lines));
    (sandbox, run.ok())
}

/// Each host's header after the name and the description.
fn headers(sandbox: &Sandbox) -> [String; 6] {
    AGENT_COPIES.map(|file| {
        let text = sandbox.read(file);
        let lines = text.lines().skip_while(|line| !line.starts_with("description")).skip(1);
        lines
            .take_while(|line| *line != "---" && !line.starts_with("developer_instructions"))
            .collect::<Vec<_>>()
            .join("\n")
    })
}

#[test]
fn a_contract_is_given_in_each_hosts_terms() {
    let (sandbox, run) = add_agent("tools: [read, search]\nmodel: fast\n");
    run.says("Codex enforces no limit on an agent");
    let expected = [
        "tools: Read, Grep, Glob\nmodel: haiku",
        "sandbox_mode = \"read-only\"",
        "tools: Read, Grep, Glob\nmodel: fast\nreadonly: true",
        "tools: [read_file, grep_search, glob, list_directory]\nmodel: flash",
        "tools: [read, search]",
        "tools: [read_file, grep, list_dir]",
    ];
    assert_eq!(headers(&sandbox), expected);
}

#[test]
fn a_claude_agent_keeps_its_own_keys_in_claude_alone() {
    let (sandbox, run) = add_agent(
        "tools: Read, Bash(git:*), mcp__x__y\ncolor: blue\nshort-description: x\nmodel: claude-opus-9\n",
    );
    run.says("`color` is kept for Claude Code and left out").says("narrows the agent");
    let [claude, codex, _, gemini, copilot, grok] = headers(&sandbox);
    assert_eq!(
        claude,
        "tools: Read, Bash(git:*), mcp__x__y\nmodel: claude-opus-9\ncolor: blue\nshort-description: x"
    );
    assert_eq!(
        [codex, gemini, copilot, grok],
        [
            "sandbox_mode = \"read-only\"",
            "tools: [read_file]\nmodel: pro",
            "tools: [read]",
            "tools: [read_file]"
        ]
    );
}

#[test]
fn a_copilot_agent_is_a_contract_too() {
    let (sandbox, run) = Sandbox::adding(
        "a.agent.md",
        agent("a", "tools: [read, execute, github/*]\nmodel: gpt-x\ntarget: vscode\n"),
    );
    run.ok();
    let [claude, .., copilot, _] = headers(&sandbox);
    assert_eq!(
        [claude, copilot],
        [
            "tools: Read, Bash, PowerShell",
            "tools: [read, execute, github/*]\nmodel: gpt-x\ntarget: vscode"
        ]
    );
}

#[test]
fn no_tools_and_no_list_mean_opposite_things() {
    assert_eq!(headers(&add_agent("").0), [""; 6]);
    let [claude, _, cursor, gemini, copilot, grok] = headers(&add_agent("tools: []\n").0);
    assert_eq!(
        [claude, cursor, gemini, copilot],
        ["tools: []", "readonly: true", "tools: []", "tools: []"]
    );
    assert_eq!(grok, "tools: [todo_write]", "an empty list would grant Grok's agent every tool");
}

#[test]
fn a_denial_holds_in_hosts_that_have_no_key_for_it() {
    for lines in ["disallowedTools: Write, Edit\n", "permissionMode: plan\n", "readonly: true\n"] {
        let [_, _, cursor, gemini, copilot, _] = headers(&add_agent(lines).0);
        assert_eq!(copilot, "tools: [read, search, execute, web, agent]");
        assert_eq!(cursor.contains("readonly: true"), !lines.starts_with("disallowedTools"));
        assert!(
            gemini.contains("read_file")
                && !gemini.contains("write_file")
                && !gemini.contains("replace")
        );
    }
    add_agent("tools: Read, Edit\n")
        .1
        .says("in Copilot, `edit` allows more than the contract does");
}

#[test]
fn an_agent_with_a_shell_can_run_commands_that_write() {
    let [claude, codex, cursor, ..] = headers(&add_agent("tools: [read, shell]\n").0);
    assert_eq!(claude, "tools: Read, Bash, PowerShell", "Claude on Windows may have no `Bash`");
    assert_eq!([codex, cursor], ["", "tools: Read, Bash"]);
}

#[test]
fn a_host_that_reads_anothers_folder_is_warned_of() {
    let sandbox = Sandbox::bare("claude");
    sandbox.write("../pack/agents/a.md", agent("a", "tools: Read, mcp__x__y\n"));
    sandbox.run("add ../pack").ok().says("Grok Build also reads Claude Code's agents");
}

#[test]
fn keys_for_one_host_pass_only_if_it_accepts_them() {
    let (sandbox, run) = add_agent(
        "platforms:\n  codex: {model_reasoning_effort: high, colour: red}\n  gemini-cli: {temperature: 0.5}\n",
    );
    run.says("Codex rejects an agent with the key `colour`");
    assert_eq!(
        headers(&sandbox),
        ["", "model_reasoning_effort = \"high\"", "", "temperature: 0.5", "", ""]
    );
}

#[test]
fn a_long_description_is_shortened_only_past_a_chosen_hosts_limit() {
    for letter in ["e", "é"] {
        let of_length = |length: usize| {
            format!(
                "---\nname: s\ndescription: Use it. {}\n---\nBody.\n",
                letter.repeat(length - 8)
            )
        };
        let (sandbox, run) = Sandbox::adding("s/SKILL.md", of_length(1024));
        run.ok().never_says("shortened");
        assert_eq!(sandbox.read(SHARED), of_length(1024));

        let sandbox = Sandbox::bare("claude");
        sandbox.write(UPSTREAM, of_length(1025));
        sandbox.run("add ../pack").ok();
        assert_eq!(sandbox.read(CLAUDE), of_length(1025));
        sandbox.run("init -p copilot").ok().says("1025 characters and Copilot");
        sandbox.both_have(&["description: Use it.\n"]);
    }
}

#[test]
fn hosts_that_share_a_folder_get_one_copy() {
    let sandbox = Sandbox::installed("codex,cursor,gemini,grok,copilot");
    let copies: Vec<String> =
        sandbox.snapshot(".").into_keys().filter(|path| path.ends_with("/s/SKILL.md")).collect();
    assert_eq!(copies, [SHARED]);
}

fn manual_skill() -> String {
    skill("s").replace("name: s\n", "name: s\ndisable-model-invocation: true\n")
}

const POLICY: &str = ".agents/skills/s/agents/openai.yaml";

#[test]
fn a_skill_that_only_people_invoke_gets_a_policy_and_no_gemini_command() {
    let (sandbox, run) = Sandbox::adding("skills/s/SKILL.md", manual_skill());
    run.ok();
    assert_eq!(sandbox.read(POLICY), "policy:\n  allow_implicit_invocation: false\n");
    assert!(!sandbox.exists(".gemini/commands"), "Gemini has `/s`, and would rename both");
    sandbox.edit(UPSTREAM, "disable-model-invocation: true\n", "");
    sandbox.run("update").ok();
    assert!(!sandbox.exists(".agents/skills/s/agents"));
}

#[test]
fn an_extra_that_a_host_no_longer_has_is_removed_unless_it_is_edited() {
    let sandbox = Sandbox::bare("gemini");
    let platform = ".skillfoundry/platforms/gemini.toml";
    sandbox.write(
        platform,
        "[skills.extras.command]\nwhen = [\"disable-model-invocation\"]\n\
         template = \"command.toml\"\nproject = \".gemini/commands/{name}.toml\"\n",
    );
    sandbox.write(".skillfoundry/templates/command.toml", "prompt = {{ body | toml }}\n");
    sandbox.write(UPSTREAM, manual_skill());
    sandbox.write("../pack/skills/t/SKILL.md", manual_skill().replace("name: s", "name: t"));
    sandbox.run("add ../pack").ok();
    let command = ".gemini/commands/s.toml";
    sandbox.edit(command, "Step 9 ", "Only Gemini ");
    sandbox.edit(UPSTREAM, "Step 20 ", "Theirs ");
    sandbox.run("update").ok().says("stays with its host");
    assert!(["Only Gemini ", "Theirs "].iter().all(|text| sandbox.read(command).contains(text)));
    sandbox.delete(platform);
    sandbox.run("sync").ok().says("kept as your own");
    assert!(sandbox.exists(command) && !sandbox.exists(".gemini/commands/t.toml"));
}

#[test]
fn a_skills_own_policy_file_follows_its_frontmatter() {
    let own = "interface:\n  display_name: S\n";
    let is_manual = |sandbox: &Sandbox| sandbox.read(POLICY).contains("invocation: false");
    for (upstream, edited) in [(skill("s"), manual_skill()), (manual_skill(), skill("s"))] {
        let sandbox = Sandbox::bare("claude,codex");
        sandbox.write(UPSTREAM, &upstream);
        sandbox.write("../pack/skills/s/agents/openai.yaml", own);
        sandbox.run("add ../pack").ok();
        let installed = sandbox.read(POLICY);
        for text in [&upstream, &edited, &upstream] {
            sandbox.write(CLAUDE, text);
            sandbox.run("sync").ok();
            assert_eq!(is_manual(&sandbox), text.contains("disable-model-invocation"));
            assert!(sandbox.read(POLICY).starts_with(own));
            sandbox.run_changing_nothing("update").ok();
        }
        assert_eq!((sandbox.read(POLICY), sandbox.state("s")), (installed, "clean".into()));
    }
}

#[test]
fn a_cursor_agent_keeps_its_own_keys_in_cursor() {
    let [claude, _, cursor, ..] = headers(&add_agent("model: fast\nis_background: true\n").0);
    assert_eq!([claude, cursor], ["model: haiku", "model: fast\nis_background: true"]);
}

#[test]
fn four_hosts_are_chosen_only_by_name_or_by_detection() {
    let sandbox = Sandbox::installed("all");
    assert!(!sandbox.exists(".opencode") && !sandbox.exists(".qwen"));
    sandbox.run("init -p opencode,qwen,pi,kilo").ok();
    let denied = "mode: subagent\npermission:\n  edit: deny\n  bash: deny\n";
    for file in [".opencode/agents/a.md", ".kilo/agents/a.md"] {
        assert!(sandbox.read(file).contains(denied) && !sandbox.read(file).contains("tools:"));
    }
    assert!(sandbox.read(".qwen/agents/a.md").contains("tools: [read_file, grep_search, glob]\n"));
    sandbox.run("doctor opencode qwen pi kilo").ok();

    let detected = Sandbox::new();
    detected.write("opencode.json", "{}");
    Run::of(detected.command(&["init", "--bare", "--yes"]).env("PATH", "")).ok();
    assert!(detected.read("skillfoundry.toml").contains("platforms = [\"opencode\"]"));
}

#[test]
fn a_seventh_platform_comes_from_data_alone() {
    let sandbox = Sandbox::installed("claude");
    let platform = "name = \"Seventh\"\n[skills]\nproject = \".seven/skills\"\n[agents]\nproject = \".seven/roles\"\n\
        suffix = \".txt\"\nformat = \"plain\"\ntemplate = \"role.txt\"\ntools = { read = [\"peek\"] }\n";
    sandbox.write(".skillfoundry/platforms/seventh.toml", platform);
    sandbox.write(
        ".skillfoundry/templates/role.txt",
        "Role {{ name }} may {{ tools | line }}.\n{{ body }}The end.\n",
    );
    sandbox.run("init -p seventh").ok();
    assert_eq!(sandbox.read(".seven/skills/s/SKILL.md"), skill("s"));
    assert!(sandbox.read(".seven/roles/a.txt").starts_with("Role a may peek.\nStep 1 of a."));
    sandbox.edit(".seven/roles/a.txt", "Step 3 ", "Mine ");
    sandbox.run("sync").ok();
    let claude = sandbox.read(".claude/agents/a.md");
    assert!(claude.contains("Mine ") && !claude.contains("Role a") && !claude.contains("The end"));
}

#[test]
fn a_host_that_gives_a_tool_name_another_meaning_widens_nothing() {
    for writes_contracts in [true, false] {
        let sandbox = Sandbox::bare("gemini");
        let platform = format!(
            "[agents]\nproject = \".aaa\"\nsuffix = \".md\"\ntemplate = \"list-agent.md\"\n\
             writes-contracts = {writes_contracts}\n\
             tools = {{ read = [\"Read\"], grep = [\"Grep\"], glob = [\"Grep\", \"grep_search\"] }}\n"
        );
        sandbox.write(".skillfoundry/platforms/aaa.toml", platform);
        sandbox.write("../pack/agents/a.md", agent("a", "tools: [Read, Grep]\n"));
        sandbox.write("../pack/agents/b.md", agent("b", "tools: [read_file, grep_search]\n"));
        sandbox.run("add ../pack").ok();
        for file in [".gemini/agents/a.md", ".gemini/agents/b.md"] {
            assert!(sandbox.read(file).contains("tools: [read_file, grep_search]\n"), "{file}");
        }
    }
}

#[cfg(unix)]
#[test]
fn a_file_on_the_path_that_cannot_run_is_no_host() {
    let sandbox = Sandbox::new();
    sandbox.write("../bin/codex", "");
    sandbox.write("../bin/gemini", "");
    sandbox.set_mode("../bin/gemini", 0o755);
    Run::of(sandbox.command(&["init", "--bare", "--yes"]).env("PATH", sandbox.path("../bin"))).ok();
    assert!(sandbox.read("skillfoundry.toml").contains("platforms = [\"gemini\"]"));
}

#[test]
fn one_line_moves_a_hosts_skills() {
    let sandbox = Sandbox::installed("cursor");
    sandbox.edit(SHARED, "Step 3 ", "Mine ");
    sandbox.write(".skillfoundry/platforms/cursor.toml", "skills.project = \".cursor/skills\"\n");
    sandbox.run("sync").ok();
    assert!(
        sandbox.read(".cursor/skills/s/SKILL.md").contains("Mine ") && !sandbox.exists(".agents")
    );
    sandbox.write(".skillfoundry/platforms/cursor.toml", "skills.projcet = \"x\"\n");
    sandbox.run_changing_nothing("sync").exits(2).says("did you mean `project`?");
}

/// Teammates on different releases rely on one renderer version always giving the same bytes.
#[test]
fn the_renderer_version_goes_up_when_its_output_changes() {
    let sandbox = Sandbox::bare("all");
    sandbox.write(
        UPSTREAM,
        format!(
            "\u{feff}{}",
            skill("s").replace(
                "name: s\n",
                "name: S\nargument-hint: [x]\ndisable-model-invocation: true\n"
            )
        ),
    );
    sandbox.write("../pack/agents/a.md", agent("a", "tools: [read, search, edit, shell, web, delegate]\nmodel: strong\nskills: [s]\noutput: {done: boolean}\n"));
    sandbox.write("../pack/agents/b.md", agent("b", "tools: []\nmodel: haiku\ncolor: red\n"));
    sandbox.run("add ../pack").ok();
    let lock = sandbox.read("skillfoundry.lock");
    let digests =
        lock.lines().filter(|line| line.starts_with("file.") || line.starts_with("host."));
    let fingerprint = format!("{} {}\n", skillfoundry::render::VERSION, Digest::of_all(digests));
    crate::support::generated::assert_current(
        "tests/it/install/renderer.fingerprint",
        &fingerprint,
    );
}

#[cfg(unix)]
#[test]
fn a_file_that_rendering_rewrites_stays_as_private_as_its_source() {
    let sandbox = Sandbox::bare("codex");
    sandbox.write(UPSTREAM, manual_skill().replace("name: s\n", "name: other\n"));
    let settings = "../pack/skills/s/agents/openai.yaml";
    sandbox.write(settings, "interface:\n  display_name: S\n");
    for file in [UPSTREAM, settings] {
        sandbox.set_mode(file, 0o600);
    }
    sandbox.run("add ../pack --skill other --as s").ok();
    assert!(sandbox.read(POLICY).contains("invocation: false"));
    for file in [POLICY, ".agents/skills/s/SKILL.md"] {
        assert_eq!(sandbox.mode(file) & 0o777, 0o600, "{file}");
    }
}
