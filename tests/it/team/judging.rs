use super::{follow, release, with_pack};
use crate::support::project::UPSTREAM;
use crate::support::{Sandbox, skill};

/// A pack under the MIT licence, whose skill `s` runs a command and `t` has a licence of its own.
fn with_risky_pack() -> (Sandbox, String) {
    let sandbox = with_pack();
    sandbox.write("../pack/LICENSE", "MIT License\n");
    sandbox.edit(UPSTREAM, "Step 20 of s.", "Tune postgres with !`make all`.");
    sandbox.edit("../pack/skills/t/SKILL.md", "name: t\n", "name: t\nlicense: Apache-2.0\n");
    release(&sandbox, 3, "v1.1.0");
    let url = sandbox.url("../pack.git");
    (sandbox, url)
}

#[test]
fn a_source_is_searched_shown_and_linted_without_a_project() {
    let (sandbox, url) = with_risky_pack();
    let found = sandbox.run(&format!("search postgres --in {url} --json")).ok().json();
    assert_eq!((&found["items"][0]["name"], &found["matches"]), (&"s".into(), &1.into()));
    sandbox
        .run(&format!("show {url}@s"))
        .ok()
        .says("Step 9 of s.")
        .says("MIT")
        .says("shell injection `make all`");
    sandbox.run("show ../pack@agent:a").ok().says("Step 9 of a.");
    sandbox.run(&format!("show {url}@tt")).exits(2).says("did you mean `t`");
    sandbox.run(&format!("lint {url}")).says("Checked 2 skills and 1 agent");
    sandbox.run(&format!("lint {url} --fix")).exits(2);
    sandbox.write("../pack/skills/bad/SKILL.md", "---\nname: bad\n---\nText.\n");
    release(&sandbox, 4, "v1.2.0");
    sandbox.run(&format!("lint {url}")).exits(1).says("skills/bad/SKILL.md");
    assert!(sandbox.snapshot(".").is_empty());
}

#[test]
fn tokens_licences_and_risks_are_shown_before_and_after() {
    let (sandbox, url) = with_risky_pack();
    sandbox.run("init --bare -p claude").ok();
    let before = sandbox.run(&format!("add {url} --list --json")).ok().json();
    sandbox.run(&format!("add {url}")).ok().says("tokens always").says("Apache-2.0");
    for report in [before, sandbox.run("list --json").ok().json()] {
        let item = |name: &str| {
            report["items"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap()
        };
        assert_eq!(item("s")["risks"], serde_json::json!(["shell injection `make all`"]));
        assert_eq!([&item("s")["license"], &item("t")["license"]], ["MIT", "Apache-2.0"]);
        assert_eq!(item("t")["tokens"], serde_json::json!({ "always": 16, "loaded": 103 }));
    }
    sandbox.run("list").says("16/103 tokens").says("shell injections");
}

#[test]
fn patterns_pick_and_passing_the_listing_budget_warns() {
    let sandbox = Sandbox::bare("claude");
    for cloud in ["aws", "gcp"] {
        for number in 0..20 {
            let name = format!("{cloud}-{number}-db");
            let text = skill(&name).replace("at all.", &"at all ".repeat(120));
            sandbox.write(&format!("../pack/{name}/SKILL.md"), text);
        }
    }
    sandbox.run("add ../pack --skill aws-*").ok().never_says("listing budget");
    assert_eq!(sandbox.snapshot(".claude/skills").len(), 20);
    sandbox.run("add ../pack --skill azure-*").exits(2);
    sandbox.run("add ../pack --skill g?p-*-*").ok().says("Claude Code is past its listing budget");
}

#[test]
fn the_catalogue_suggests_and_never_installs() {
    let sandbox = Sandbox::new();
    sandbox.write("package.json", r#"{ "dependencies": { "react-native": "1" } }"#);
    sandbox
        .run("init -p claude --yes --offline")
        .ok()
        .says("skillfoundry add expo/skills")
        .says("MIT");
    assert!(!sandbox.read("skillfoundry.toml").contains("expo"));
    sandbox.run("search terraform --offline").ok().says("hashicorp/agent-skills").says("MPL-2.0");
}

#[test]
fn pruning_drops_unused_sources_and_then_keeps_to_a_size() {
    let sandbox = with_pack();
    follow(&sandbox, ".", "");
    sandbox.run(&format!("show {}@s", sandbox.url("../pack"))).ok();
    sandbox.run("cache prune --dry-run").ok().says("Would delete 1 source");
    sandbox.run("cache prune").ok().says("Deleted 1 source").says("leaving 1 source");
    sandbox.run("update --offline").ok();
    sandbox.run("cache prune --max-size 0").ok().says("leaving 0 sources");
    assert!(sandbox.snapshot("../home/.cache/skillfoundry/git").is_empty());
    sandbox.run_changing_nothing("update").ok();
}
