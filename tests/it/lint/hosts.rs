//! Which hosts a finding names. The expected ones are what the real hosts did with these files.

use super::*;

/// The hosts that some error names, in order of id.
fn failing(files: &[(&str, String)], args: &str) -> String {
    let all = diagnostics(&sandbox_with(files), args);
    let errors = all.iter().filter(|it| it["severity"] == "error");
    let hosts = errors.flat_map(|it| it["platforms"].as_array().unwrap()).filter_map(Value::as_str);
    hosts.collect::<std::collections::BTreeSet<_>>().into_iter().collect::<Vec<_>>().join(" ")
}

const ALL: &str = "claude codex copilot cursor gemini grok";

#[test]
fn a_skill_fails_in_just_the_hosts_that_drop_or_garble_it() {
    for (text, hosts) in [
        (item("# note\nother: a\nmetadata:\n  a:\n    b: c\nallowed-tools: [Read]\n", ""), ""),
        (described(&format!(">-\n  {ABOUT}")).replace('\n', "\r\n"), ""),
        (named("Deploy it_now"), ""),
        (format!("\u{feff}{}", plain()), "codex grok"),
        (format!("<!-- a -->\n{}", plain()), ALL),
        (format!("\n{}", plain()), "claude codex copilot cursor gemini"),
        (BODY.to_owned(), ALL),
        (plain().replace("name: deploy\n", ""), "gemini"),
        (plain().replace("description", "summary"), ALL),
        (described("Use when: it is due"), "copilot cursor"),
        (item("argument-hint: [a]\n", ""), "copilot"),
        (item("argument-hint: [a] [b]\n", ""), "copilot cursor"),
        (named(&"n".repeat(65)), "codex copilot grok"),
        (named("日本語"), "copilot grok"),
        (described(&"x".repeat(1025)), "copilot"),
        (described(&"😀".repeat(513)), "copilot"),
        (item("license: a\nlicense: b\n", ""), "copilot cursor"),
        (item("", &"x".repeat(1 << 20)), "claude copilot"),
    ] {
        assert_eq!(failing(&[(SKILL, text.clone())], ""), hosts, "{text:.200}");
    }
}

#[test]
fn an_installed_agent_is_judged_by_the_readers_of_its_folder() {
    let colon = described("Use when: it is due");
    for (path, text, hosts) in [
        (".claude/agents/a.md", colon.clone(), "copilot grok"),
        (".claude/agents/a.md", format!("\u{feff}{}", plain()), "grok"),
        (".claude/agents/a.md", described(">-\n  Below"), "cursor"),
        (".claude/agents/a.md", described("\"Use when: it is due\""), ""),
        (".claude/agents/a.md", item("tools: Read, Bash(git:*)\n", ""), "grok"),
        (".claude/agents/a.md", item("tools: Edit\n", ""), "grok"),
        (".claude/agents/a.md", item("skills: a, b\n", ""), "copilot grok"),
        (".claude/agents/team/a.md", plain(), "grok"),
        (".cursor/agents/a.md", format!("<!-- a -->\n{colon}"), ""),
        (".github/agents/a.agent.md", item("tools: [read, search, a/b]\n", ""), ""),
        (".gemini/agents/a.md", item("tools: [read_file, mcp_a_b]\nmodel: pro\n", ""), ""),
        (".gemini/agents/a.md", item("tools: read_file\n", ""), "gemini"),
        (".gemini/agents/a.md", item("tools: [Read]\n", ""), "gemini"),
        (".gemini/agents/a.md", named("Deploy"), "gemini"),
        (".codex/agents/a.toml", format!("\u{feff}{}", toml_agent("[mcp_servers.a]\n")), ""),
        (".codex/agents/a.toml", toml_agent("color = 'blue'"), "codex"),
        (".codex/agents/a.toml", toml_agent("tools = ['Read']"), "codex"),
        (".codex/agents/a.toml", toml_agent("").replace(BODY, ""), "codex"),
    ] {
        assert_eq!(failing(&[(path, text.clone())], ""), hosts, "{path}:\n{text}");
    }
}

#[test]
fn a_host_with_its_own_copy_does_not_read_the_shared_one() {
    let shared = (".claude/agents/deploy.md", described(">-\n  Below"));
    assert_eq!(failing(&[shared, (".cursor/agents/deploy.md", plain())], ""), "");
}

#[test]
fn a_contract_may_use_what_only_rendering_makes_portable() {
    let lines = "tools: [read, shell]\nmodel: fast\ncolor: blue\noutput: {a: b}\n";
    let text = item(lines, "").replace(ABOUT, &format!(">-\n  {ABOUT}"));
    assert_eq!(found(&sandbox_with(&[("agents/deploy.md", text)]), ""), [""; 0]);
}

#[test]
fn a_skill_in_two_folders_of_one_host_is_listed_twice() {
    let copies = [".agents/skills/deploy/SKILL.md", ".codex/skills/deploy/SKILL.md"];
    assert_eq!(failing(&copies.map(|path| (path, plain())), ""), "codex");
}

#[test]
fn hosts_come_from_the_flag_else_the_manifest() {
    let files = [
        (SKILL, format!("\u{feff}{}", plain())),
        ("skillfoundry.toml", "platforms = ['claude']".into()),
    ];
    assert_eq!(found(&sandbox_with(&files), ""), ["warning bom"]);
    assert_eq!(failing(&files, "--platform claude-code,codex"), "codex");
    sandbox_with(&files).run("lint -p codx").exits(2).says("did you mean `codex`?");
}

#[test]
fn a_projects_own_platform_is_honoured() {
    let seventh = "[skills]\nmax-description = 60\n[skills.loading]\nrejects = ['name-not-slug']";
    let files =
        [(SKILL, named("Deploy")), (".skillfoundry/platforms/seventh.toml", seventh.into())];
    let found = found(&sandbox_with(&files), "");
    assert_eq!(found, ["error name-not-slug", "error description-too-long"]);
}

#[test]
fn what_we_install_is_clean_even_from_a_source_that_is_not() {
    let awkward = "Deploys: all of it --- use when a release is due, and its \"checks\" pass.";
    let skill = item("argument-hint: [a] [b]\ndisable-model-invocation: \"true\"\n", "");
    let agent = named("shipper").replace(
        "---\n\n",
        "tools: [read, edit, shell, web, delegate]\nmodel: strong\nskills: [deploy]\n---\n\n",
    );
    let sandbox = sandbox_with(&[
        ("../pack/skills/deploy/SKILL.md", format!("\u{feff}{}", skill.replace(ABOUT, awkward))),
        ("../pack/agents/shipper.md", agent.replace(ABOUT, awkward)),
        ("../pack/agents/idle.md", item("tools: []\n", "").replace("deploy", "idle")),
    ]);
    sandbox.run("lint ../pack").exits(1);
    sandbox.run("init --bare --platform all").ok();
    sandbox.run("add ../pack").ok();
    sandbox.run("lint --strict").ok().says("Checked 1 skill and 2 agents");
}
