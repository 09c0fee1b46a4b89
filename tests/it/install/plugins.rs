//! What a repository offers: plugins, marketplaces, commands, namesakes and dependencies.

use super::discovery::offered;
use crate::support::{Sandbox, agent, skill};

/// A project for Claude, beside a pack with these files. A `SKILL.md` or an agent's file with
/// empty content gets a plain one, named after its path.
pub(super) fn beside(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::bare("claude");
    for (path, content) in files {
        let name = path.trim_end_matches("/SKILL.md").trim_end_matches(".md").rsplit('/').next();
        let plain = format!("{}From {}.\n", skill(name.unwrap()), path.replace('/', " "));
        sandbox
            .write(&format!("../pack/{path}"), if content.is_empty() { &plain } else { *content });
    }
    sandbox
}

fn marketplace(entries: &serde_json::Value) -> String {
    serde_json::json!({ "name": "shop", "plugins": entries }).to_string()
}

#[test]
fn fixtures_translations_and_mirrors_are_one_note() {
    let sandbox = beside(&[
        ("plugins/core/skills/deploy/SKILL.md", ""),
        (".claude/skills/audit/SKILL.md", ""),
        ("docs/fr/skills/deploy/SKILL.md", ""),
        (".cursor/skills/audit/SKILL.md", ""),
        ("tests/fixtures/skills/audit/SKILL.md", ""),
        ("tests/fixtures/skills/broken/SKILL.md", "Broken on purpose."),
        ("tests/fixtures/agents/stub.md", ""),
    ]);
    #[cfg(unix)]
    sandbox.link("../pack/.gemini/skills/audit/SKILL.md", "../../../old/SKILL.md");
    let run = sandbox
        .run("add ../pack --all")
        .ok()
        .says("left out 5 items in `.cursor`, `docs`, `tests`");
    assert_eq!(run.stderr.matches("warning").count(), 1, "{}", run.stderr);
    assert_eq!(offered(&sandbox, "pack"), ["skill audit", "skill deploy"]);
    assert!(sandbox.read(".claude/skills/deploy/SKILL.md").contains("From plugins core"));
    assert!(sandbox.read(".claude/skills/audit/SKILL.md").contains("From .claude"));
    sandbox.run("update --check").ok().never_says("warning");
    assert_eq!(offered(&sandbox, "../pack --path docs/fr"), ["skill deploy"]);
}

#[test]
fn only_agents_are_agents() {
    let workflow = agent("triage", "on: issues\ntools: [github]\n");
    let sandbox = beside(&[
        ("SKILL.md", &skill("collection")),
        ("agents/critic.md", ""),
        ("agents/helper-prompt.md", "A prompt that the skill at the top reads."),
    ]);
    assert_eq!(offered(&sandbox, "../pack"), ["skill collection", "agent critic"]);
    let sandbox = beside(&[
        ("agents/docs/writer.md", ""),
        ("hooks/guard.md", ""),
        ("brand/DESIGN.md", &skill("brand")),
        ("automation/triage.md", &workflow),
        ("team/tester.md", &agent("tester", "tools: [read]\n")),
    ]);
    assert_eq!(offered(&sandbox, "../pack"), ["agent tester", "agent writer"]);
}

#[test]
fn internal_ignored_and_unlisted_items_do_not_come_unasked() {
    let sandbox = beside(&[
        (".claude-plugin/plugin.json", r#"{"name": "kit", "skills": ["./skills/done"]}"#),
        (".skillignore", "old/\n"),
        ("skills/done/a/SKILL.md", ""),
        ("skills/done/old/SKILL.md", ""),
        ("skills/done/secret/SKILL.md", &agent("secret", "metadata:\n  internal: true\n")),
        ("skills/drafts/b/SKILL.md", ""),
    ]);
    assert_eq!(offered(&sandbox, "../pack"), ["skill a", "skill b"]);
    sandbox.run("add ../pack --all").ok().says("left out `b`, which no manifest lists");
    assert_eq!(sandbox.snapshot(".claude/skills").len(), 1);
    sandbox.run("add pack --skill b secret").ok();
    assert_eq!(sandbox.snapshot(".claude/skills").len(), 3);
}

#[test]
fn a_plugin_is_taken_whole_with_those_that_it_needs() {
    let entries = serde_json::json!([
        { "name": "mail", "source": "./mail", "description": "Reads mail" },
        { "name": "base", "source": "./base" },
        { "name": "chat", "source": "./chat" },
    ]);
    let sandbox = beside(&[
        (".claude-plugin/marketplace.json", &marketplace(&entries)),
        ("mail/.claude-plugin/plugin.json", r#"{"name": "mail", "dependencies": ["base@shop"]}"#),
        ("mail/skills/send/SKILL.md", ""),
        ("base/agents/clerk.md", ""),
        ("chat/skills/post/SKILL.md", ""),
    ]);
    sandbox.run("add ../pack --list").ok().says("plugin mail  Reads mail\nskill  send");
    sandbox.run("add ../pack --plugin mial").exits(2).says("did you mean `mail`?");
    sandbox.run("add ../pack --plugin mail").ok();
    assert!(sandbox.read("skillfoundry.toml").contains("plugins = [\"mail\", \"base\"]"));
    assert_eq!(["send", "clerk", "post"].map(|it| sandbox.state(it)), ["clean", "clean", "absent"]);

    sandbox.write("../pack/mail/skills/sort/SKILL.md", skill("sort"));
    sandbox.run("remove send").ok();
    sandbox.run("update").ok();
    assert_eq!(["send", "sort"].map(|it| sandbox.state(it)), ["absent", "clean"]);
    sandbox.edit("skillfoundry.toml", "\"mail\", ", "\"chat\", ");
    sandbox.run("sync").ok();
    assert_eq!(["sort", "post"].map(|it| sandbox.state(it)), ["absent", "clean"]);
    sandbox.run("remove pack/chat").ok();
    assert_eq!(["post", "clerk"].map(|it| sandbox.state(it)), ["absent", "clean"]);
}

#[test]
fn another_repository_is_followed_once_picked_and_a_command_never() {
    let sandbox = beside(&[("skills/near/SKILL.md", "")]);
    sandbox.write("../far/kit/skills/remote/SKILL.md", skill("remote"));
    sandbox.write("../far/skills/beside/SKILL.md", skill("beside"));
    sandbox.commit("../far");
    let entries = serde_json::json!([
        { "name": "far", "source": { "source": "git-subdir", "url": sandbox.url("../far"), "path": "kit" } },
        { "name": "run", "source": { "source": "command", "command": "touch ran" } },
    ]);
    sandbox.write("../pack/.claude-plugin/marketplace.json", marketplace(&entries));
    sandbox
        .run_changing_nothing("add ../pack --plugin run")
        .exits(2)
        .says("`run` is installed by running a command");
    sandbox.run("add ../pack --all").ok().says("left out 2 plugins");
    assert_eq!(sandbox.state("remote"), "absent");
    sandbox.run("add ../pack --plugin far").ok();
    assert_eq!(["remote", "beside"].map(|it| sandbox.state(it)), ["clean", "absent"]);
    sandbox.run("update --check").ok();
}

#[test]
fn namesakes_all_install_and_an_installed_one_keeps_its_name() {
    let sandbox = beside(&[("plugins/mail/skills/setup/SKILL.md", "")]);
    sandbox.run("add ../pack").ok();
    sandbox.write("../pack/plugins/chat/skills/setup/SKILL.md", skill("setup") + "Chat.\n");
    sandbox.run("update").ok();
    assert!(sandbox.read(".claude/skills/setup/SKILL.md").contains("From plugins mail"));
    assert!(
        sandbox.read(".claude/skills/chat-setup/SKILL.md").starts_with("---\nname: chat-setup\n")
    );
    sandbox.run("update --check").ok();

    let fresh = Sandbox::bare("claude");
    let pack = sandbox.path("../pack").display().to_string();
    fresh.run(&format!("add {pack} --skill setup")).exits(2).says("`chat-setup`, `mail-setup`");
    fresh.run(&format!("add {pack}")).ok();
    sandbox.delete("../pack/plugins/mail");
    fresh.run("update").ok();
    assert_eq!(offered(&fresh, "pack"), ["skill chat-setup"]);
}

#[test]
fn the_files_name_tells_apart_two_names_with_one_slug() {
    let sandbox = beside(&[
        ("agents/csharp.agent.md", &skill("C# Expert")),
        ("agents/cpp.agent.md", &skill("C++ Expert")),
    ]);
    sandbox.run("add ../pack").ok();
    assert_eq!(
        sandbox.snapshot(".claude/agents").into_keys().collect::<Vec<_>>(),
        ["cpp.md", "csharp.md"]
    );
}

#[test]
fn commands_become_skills_unless_a_skill_has_the_name() {
    let sandbox = beside(&[
        ("commands/git/release.md", "Release version $ARGUMENTS.\n"),
        ("commands/plan.toml", "description = 'Plans.'\nprompt = 'Plan {{args}}.'\n"),
        ("commands/deploy.md", "The command.\n"),
        ("skills/deploy/SKILL.md", ""),
        (".claude/commands/triage.md", "For the pack's own maintainers.\n"),
    ]);
    sandbox.run("add ../pack").ok();
    assert_eq!(offered(&sandbox, "pack"), ["skill deploy", "skill git-release", "skill plan"]);
    assert!(sandbox.read(".claude/skills/deploy/SKILL.md").contains("From skills deploy"));
    assert!(sandbox.read(".claude/skills/plan/SKILL.md").contains("\nPlan $ARGUMENTS.\n"));
    sandbox.run("lint .claude").ok();
    sandbox.edit(".claude/skills/git-release/SKILL.md", "---\n\n", "---\n\nMine.\n\n");
    sandbox.write("../pack/commands/git/release.md", "Release version $ARGUMENTS.\n\nTag it.\n");
    sandbox.run("update").ok().says("merged");
    assert!(
        sandbox
            .read(".claude/skills/git-release/SKILL.md")
            .contains("Mine.\n\nRelease version $ARGUMENTS.\n\nTag it.")
    );
}

#[test]
fn what_is_broken_upstream_fails_only_the_add_that_meets_it() {
    let sandbox = beside(&[("skills/a/SKILL.md", ""), ("skills/b/SKILL.md", "Broken.")]);
    sandbox.run("add ../pack").exits(1).says("skills/b/SKILL.md:1:1: there is no frontmatter");
    sandbox.run("update --check").ok().says("cannot read `skills/b`");
    sandbox.write("../pack/skills/b/SKILL.md", skill("b"));
    sandbox.run("update").ok().says("+ skill b");
}

#[test]
fn example_blocks_are_part_of_a_description() {
    let examples = "\n<example>\nContext: one\nuser: \"tidy\"\n</example>\n<example>\nuser: \"again\"\n</example>\nmodel: sonnet\n";
    let sandbox = beside(&[("agents/tidy.md", &agent("tidy", examples))]);
    sandbox.run("add ../pack").ok();
    let installed = sandbox.read(".claude/agents/tidy.md");
    assert!(installed.contains("again") && installed.contains("\nmodel: sonnet\n"), "{installed}");
    sandbox.run("lint .claude").ok();
}

#[test]
fn an_agents_skill_is_no_agent_of_that_name() {
    let sandbox = beside(&[
        ("skills/x/SKILL.md", ""),
        ("agents/x.md", ""),
        ("agents/boss.md", &agent("boss", "skills: [x]\n")),
    ]);
    sandbox.run("add ../pack --agent boss").ok();
    assert!(sandbox.exists(".claude/skills/x") && !sandbox.exists(".claude/agents/x.md"));
}

#[test]
fn a_missing_dependency_and_a_cycle_are_reported() {
    let needing = |name, list| agent(name, &format!("metadata:\n  requires: {list}\n"));
    let sandbox = beside(&[
        ("skills/a/SKILL.md", &needing("a", "[b, nothere]")),
        ("skills/b/SKILL.md", &needing("b", "a")),
        ("skills/c/SKILL.md", ""),
    ]);
    let run = sandbox.run("add ../pack --skill a").ok().says("needed by skill `a`");
    run.says("skill `a`: it needs `nothere`, which its source does not have").says("a → b → a");
    sandbox.run("update").ok().never_says("warning");
    sandbox.write("../pack/skills/b/SKILL.md", needing("b", "c"));
    sandbox.run("update").ok().says("+ skill c  added; needed by skill `b`");
}

#[test]
fn remove_knows_the_sources_items_and_their_kinds() {
    let sandbox =
        beside(&[("skills/x/SKILL.md", ""), ("agents/x.md", ""), ("skills/y/SKILL.md", "")]);
    sandbox.run("add ../pack").ok();
    sandbox.run_changing_nothing("remove pack/typo").exits(2).says("has no item `typo`");
    sandbox.run("remove pack/x").ok();
    sandbox.run("add pack --skill x").ok();
    sandbox.run("update").ok();
    assert!(sandbox.exists(".claude/skills/x") && !sandbox.exists(".claude/agents/x.md"));
}

#[test]
fn an_option_that_is_no_pick_changes_only_what_it_names() {
    let sandbox = beside(&[("skills/a/SKILL.md", ""), ("skills/b/SKILL.md", "")]);
    sandbox.commit("../pack");
    sandbox.git("-C ../pack tag v2");
    let url = sandbox.url("../pack");
    sandbox.run(&format!("add {url} --skill a")).ok();
    for args in
        ["pack --ref v2", "pack --exclude-files *.png", &format!("{url}#main"), "pack --as c"]
    {
        sandbox.run(&format!("add {args}")).ok();
        assert_eq!(sandbox.snapshot(".claude/skills").len(), 1, "{args}");
    }
    assert!(
        sandbox.exists(".claude/skills/c") && !sandbox.read("skillfoundry.toml").contains("all =")
    );
}

#[test]
fn a_projects_installed_item_is_offered_once_whatever_its_name() {
    let sandbox = beside(&[("skills/日本/SKILL.md", "")]);
    sandbox.run("add ../pack").ok();
    sandbox.write("skills/own/SKILL.md", skill("own"));
    sandbox.commit(".");
    assert_eq!(offered(&sandbox, &sandbox.url(".")), ["skill own", "skill 日本"]);
}

#[test]
fn new_writes_into_a_pack_whose_manifest_is_only_for_lint() {
    let sandbox = Sandbox::new();
    sandbox.write("skillfoundry.toml", "[lint]\nstrict = true\n");
    sandbox.run("new skill deploy").ok();
    assert_eq!(
        sandbox.snapshot(".").into_keys().collect::<Vec<_>>(),
        ["skillfoundry.toml", "skills/deploy/SKILL.md", "skills/deploy/evals/eval_queries.json"]
    );
}

#[test]
fn a_plugins_agent_needs_no_frontmatter() {
    let sandbox =
        beside(&[("plugins/kit/agents/critic.md", "# Finds the weak points\n\nBe strict.\n")]);
    sandbox.run("lint ../pack").ok();
    sandbox.run("add ../pack").ok();
    assert!(
        sandbox.read(".claude/agents/critic.md").contains("description: Finds the weak points\n")
    );
}
