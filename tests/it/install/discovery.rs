use crate::support::project::CLAUDE;
use crate::support::{Sandbox, agent, skill};

pub(super) fn offered(sandbox: &Sandbox, source: &str) -> Vec<String> {
    let list = sandbox.run(&format!("add {source} --list --json")).json();
    let name = |item: &serde_json::Value| {
        format!("{} {}", item["kind"].as_str().unwrap(), item["name"].as_str().unwrap())
    };
    list["items"].as_array().unwrap().iter().map(name).collect()
}

#[test]
fn every_layout_is_found() {
    let sandbox = Sandbox::bare("claude");
    for (folder, name) in [
        ("skills/a", "a"),
        ("plugins/p/skills/b", "b"),
        ("writing/c", "c"),
        ("skills/.curated/d", "d"),
        ("skills/a/examples/e", "e"),
    ] {
        sandbox.write(&format!("../pack/{folder}/SKILL.md"), skill(name));
    }
    let agents = [
        "agents/f.md",
        "plugins/p/agents/same.md",
        "plugins/q/agents/same.md",
        "categories/01/i.md",
        ".github/agents/j.agent.md",
    ];
    for (file, name) in agents.into_iter().zip(["f", "g", "h", "i", "j"]) {
        sandbox.write(&format!("../pack/{file}"), agent(name, "tools: [read]\n"));
    }
    for other in [
        "skills/a/agents/own.md",
        "docs/commands/run.md",
        "docs/page.md",
        "agents/README.md",
        "node_modules/x/SKILL.md",
    ] {
        sandbox.write(&format!("../pack/{other}"), agent("other", ""));
    }
    let expected = [
        "skill a", "skill b", "skill c", "skill d", "agent f", "agent g", "agent h", "agent i",
        "agent j",
    ];
    assert_eq!(offered(&sandbox, "../pack"), expected);
    sandbox
        .run("add ../pack")
        .ok()
        .says("`skills/a/examples/e/SKILL.md` is installed as this skill's content");
    assert!(sandbox.exists(".claude/skills/a/agents/own.md"));
}

#[test]
fn one_name_twice_is_one_item_unless_the_two_differ() {
    let sandbox = Sandbox::bare("claude");
    sandbox.write("../pack/one/s/SKILL.md", skill("s"));
    sandbox.write("../pack/two/s/SKILL.md", skill("s"));
    sandbox.run("add ../pack").ok().says("1 skill added");
    sandbox.edit("../pack/two/s/SKILL.md", "Step 1 ", "Other ");
    sandbox.run("update").ok().says("+ skill two-s");
    assert_eq!(sandbox.read(CLAUDE), skill("s"));
}

#[test]
fn a_project_that_is_its_own_source_never_offers_its_copies() {
    let sandbox = Sandbox::new();
    sandbox.write("skills/s/SKILL.md", skill("s"));
    sandbox.write(".claude/skills/by-hand/SKILL.md", skill("by-hand"));
    sandbox.run("init -p all").ok();
    sandbox.run("add .").ok();
    assert_eq!(offered(&sandbox, "."), ["skill s"]);
    sandbox.run_changing_nothing("update").ok();
    sandbox.commit(".");
    assert_eq!(offered(&sandbox, &sandbox.url(".")), ["skill by-hand", "skill s"]);
}

#[test]
fn a_source_inside_the_project_is_live() {
    let sandbox = Sandbox::bare("claude,codex");
    sandbox.write(".skillfoundry/skills/s/SKILL.md", skill("s"));
    sandbox.run_changing_nothing("sync --check").exits(1);
    sandbox.run("sync").ok();
    sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
    sandbox.edit(".skillfoundry/skills/s/SKILL.md", "Step 20 ", "Source ");
    sandbox.run("sync").ok().says("belongs in its source, `.skillfoundry/skills/s/SKILL.md`");
    sandbox.both_have(&["Mine ", "Source "]);
    sandbox.run("sync --check").ok();
}

#[test]
fn the_projects_own_item_takes_a_bundled_name() {
    let sandbox = Sandbox::new();
    sandbox.run("init -p claude").ok();
    sandbox.write(".skillfoundry/skills/review-diff/SKILL.md", skill("review-diff"));
    sandbox.run("sync").ok();
    assert_eq!(
        sandbox.snapshot(".claude/skills/review-diff"),
        sandbox.snapshot(".skillfoundry/skills/review-diff")
    );
    sandbox.run_changing_nothing("update").ok();
}
