//! Writing stories, and claiming them under a lease.

use std::collections::BTreeSet;
use std::process::Stdio;

use serde_json::json;

use super::{PRD, PRD_PATH, claim, expire_leases, run, statuses, story};
use crate::support::Sandbox;

const FIRST: &str = "docs/stories/calc/STORY-001-step-1.md";

fn planned(stories: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(PRD_PATH, PRD);
    for nth in 1..=stories {
        story(&sandbox, &format!("Step {nth}"), &["--covers", "FR-1,FR-2"]).ok();
    }
    sandbox.commit(".");
    sandbox
}

#[test]
fn a_faulty_story_is_not_written() {
    let sandbox = Sandbox::new();
    story(&sandbox, "A", &[]).exits(2).says("there is no PRD").says("prd new");
    sandbox.write(PRD_PATH, PRD);
    story(&sandbox, "A", &["--covers", "FR-9"]).exits(2).says("choose from `FR-1`, `FR-2`");
    story(&sandbox, "A", &["--depends-on", "STORY-007"]).exits(2).says("no story `STORY-007`");
    story(&sandbox, "A", &["--criterion", "works correctly"]).exits(2).says("too vague");
    story(&sandbox, "A", &["--verify", " "]).exits(2).says("needs a verification command");
    story(&sandbox, "A", &["--description", "```\nopen"]).exits(2).says("read back");

    story(&sandbox, "A", &["--ac", "AC-9"]).exits(2).says("choose from `AC-1`, `AC-2`");

    let task = |title: &str, needs: &[&str]| {
        let verify = ["a: 'b' \"c\" # d\ne"];
        json!({ "title": title, "criteria": ["twice 2 gives 4"], "verify": verify, "depends_on": needs })
    };
    let batch = |needs| json!({ "plan": "calc", "tasks": [task("A", &[]), task("B", &[needs])] });
    let mut client = crate::mcp::Client::start(&sandbox);
    client.refused("add_tasks_and_start", batch("C"), "no story `C`");
    assert!(!sandbox.exists("docs"));
    client.call("add_tasks_and_start", batch("A"));
    assert_eq!(statuses(&sandbox, ""), "ready pending");
    story(&sandbox, "A", &[]).exits(2).says("STORY-001 has that title");
}

#[test]
fn twenty_processes_racing_for_five_stories_get_five_leases() {
    let sandbox = planned(5);
    sandbox.git("worktree add -q ../second");
    let start = |nth: usize| {
        let folder = [".", "../second"][nth % 2];
        sandbox
            .command(&["story", "claim", "--json", "-C", folder])
            .stdout(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let racers: Vec<_> = (0..20).map(start).collect();
    let (mut ids, mut tokens) = (Vec::new(), BTreeSet::new());
    for output in racers.into_iter().map(|racer| racer.wait_with_output().unwrap()) {
        let json: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(output.status.code(), Some(i32::from(json["token"].is_null())), "{json}");
        ids.extend(json["story"]["id"].as_str().map(String::from));
        tokens.extend(json["token"].as_str().map(String::from));
    }
    ids.sort();
    assert_eq!(ids, (1..=5).map(|nth| format!("STORY-00{nth}")).collect::<Vec<_>>());
    assert_eq!(tokens.len(), 5);
}

#[test]
fn work_trees_never_give_one_number_twice() {
    let sandbox = planned(1);
    sandbox.git("worktree add -q ../second");
    story(&sandbox, "Here", &[]).ok().says("STORY-002");
    story(&sandbox, "There", &["-C", "../second"]).ok().says("STORY-003");
}

#[test]
fn a_claim_gives_the_whole_brief_and_next_writes_nothing() {
    let sandbox = planned(0);
    sandbox.write(PRD_PATH, format!("{PRD}\n## Constraints\n\nWhole numbers only.\n"));
    story(
        &sandbox,
        "Double",
        &["--covers", "FR-1", "--file", "src/calc.sh", "--description", "Use `add`."],
    )
    .ok();
    run(&sandbox, &["memory", "add", "Doubling overflows at 2^62"]).ok();
    let before = sandbox.snapshot(".");
    sandbox.run("story next").ok().says("STORY-001").never_says("Token");
    assert_eq!(sandbox.snapshot("."), before);

    let mut brief = sandbox.run("story claim --by ada").ok().never_says("Halve").never_says("AC-1");
    for part in [
        "Use `add`.",
        "S1-AC1: twice 2 gives 4",
        "FR-1: Double a number.",
        "Whole numbers only",
        "`calc` is not approved",
        "Sums are done",
        "Fractions",
        "- src/calc.sh",
        "- sh tests/run.sh",
        "overflows",
        "story done STORY-001 --token",
    ] {
        brief = brief.says(part);
    }
    sandbox.run("story list").ok().says("claimed").says("by ada until").says("0 of 1 done");
    sandbox.run("story claim").exits(1).says("--take-over");
    sandbox.run("story next").exits(1);
}

#[test]
fn a_lease_ends_by_expiry_or_a_take_over() {
    let sandbox = planned(1);
    let first = claim(&sandbox, "");
    sandbox.run(&format!("story heartbeat {first}")).ok().says("claimed until");
    sandbox.run("story heartbeat 1 --token guess").exits(2).says("another holder");
    sandbox.run("story retry 1").exits(2).says("is claimed");
    sandbox.run("story drop 1 --reason unwanted").exits(2).says("is claimed");
    assert!(
        !sandbox
            .read(".skillfoundry/workflow/stories.json")
            .contains(first.rsplit(' ').next().unwrap())
    );

    expire_leases(&sandbox);
    assert_eq!(statuses(&sandbox, ""), "ready");
    sandbox
        .run(&format!("story heartbeat {first}"))
        .exits(2)
        .says("expired")
        .says("story claim STORY-001");
    let second = claim(&sandbox, "");
    sandbox.run(&format!("story fail {first} --reason late")).exits(2);
    sandbox.run("story claim 1").exits(1);
    claim(&sandbox, "1 --take-over");
    sandbox.run(&format!("story heartbeat {second}")).exits(2);
}

#[test]
fn a_fresh_clone_resumes_from_the_files() {
    let sandbox = planned(2);
    let held = claim(&sandbox, "");
    sandbox.run(&format!("story fail {held} --reason no-vendor-api")).ok().says("story retry");
    claim(&sandbox, "");
    sandbox.commit(".");
    sandbox.git("clone -q . ../clone");
    assert_eq!(statuses(&sandbox, "-C ../clone"), "failed ready");
    sandbox.run("story retry 1 -C ../clone").ok();
    sandbox.run("story claim -C ../clone").ok().says("Failed: no-vendor-api");
}

#[test]
fn stories_wait_for_their_dependencies_and_for_a_valid_prd() {
    let sandbox = planned(1);
    story(&sandbox, "Later", &["--depends-on", "s1"]).ok();
    sandbox.write("genesis/after.md", PRD.replace("title:", "depends-on: [calc]\ntitle:"));
    run(&sandbox, &["story", "new", "after", "Last", "--criterion", "gives 1", "--verify", "a"])
        .ok();
    assert_eq!(statuses(&sandbox, ""), "ready pending pending");
    sandbox.run("story claim 2").exits(1).says("needs STORY-001");
    sandbox.edit(PRD_PATH, "by hand", "TBD");
    sandbox.run("story claim").exits(1).says("is not valid");
    sandbox.write(PRD_PATH, PRD);
    sandbox.run("story drop 1 --reason unwanted").ok().says("which is dropped");
    sandbox.run("story drop 2 --reason unwanted").ok();
    assert_eq!(statuses(&sandbox, ""), "dropped dropped ready");
    sandbox.run("story list --watch --prd calc").ok().says("dropped");
}

#[test]
fn a_broken_story_is_reported_and_the_others_go_on() {
    let sandbox = planned(2);
    let sound = sandbox.read(FIRST);
    for (old, new, message) in [
        ("verify:", "verfy:", "did you mean `verify`"),
        ("status: pending", "status: pendng", "did you mean `pending`"),
        ("depends-on: []", "depends-on: [STORY-001]", "STORY-001 → STORY-001"),
        ("depends-on: []", "depends-on: [STORY-009]", "no story `STORY-009`"),
        ("- S1-AC1: twice 2 gives 4", "", "needs an acceptance criterion"),
        ("files: []", "files: [", "not valid YAML"),
    ] {
        sandbox.write(FIRST, &sound);
        sandbox.edit(FIRST, old, new);
        sandbox.run("story list").exits(1).says(message);
        sandbox.run("story next").ok().says("STORY-002");
    }
    sandbox.write(FIRST, sound.replace("STORY-001", "STORY-002"));
    sandbox.run("story claim 2").exits(2).says("also has the id");
    sandbox.write(FIRST, "# An older story\n");
    sandbox.run("story list").ok().says("not in the queue");
}

#[test]
fn a_storys_own_text_and_endings_are_kept() {
    let sandbox = planned(1);
    let saved =
        format!("\u{feff}{}", sandbox.read(FIRST).replace("title:", "# Ours\nowner: ada\ntitle:"));
    let saved = saved.trim_end().replace('\n', "\r\n");
    sandbox.write(FIRST, &saved);
    claim(&sandbox, "");
    let base = format!("base: {}\r\n", sandbox.git("rev-parse HEAD").trim());
    let now = sandbox.read(FIRST).replace('"', "").replace(&base, "").replace("claimed", "pending");
    assert!(
        now.starts_with(&format!("{saved}\r\n\r\n## Log\r\n")) && now.ends_with("Claimed\r\n"),
        "{now}"
    );
}
