//! Taking over from the `skills` tool.

use skillfoundry::base::digest::Digest;

use crate::support::Sandbox;
use crate::support::project::{CLAUDE, SHARED, UPSTREAM};

/// In the order in which that tool hashes them.
const FILES: [&str; 5] =
    ["_first.md", "metadata.json", "references/notes.md", "SKILL.md", "Zed.md"];

/// As `skills add SOURCE --skill s -a claude-code codex` leaves a project.
fn installed(source_type: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_pack();
    for file in ["_first.md", "metadata.json", "Zed.md"] {
        sandbox.write(&format!("../pack/skills/s/{file}"), "{}\n");
    }
    sandbox.commit("../pack");
    let text = |file: &str| sandbox.read(&format!("../pack/skills/s/{file}"));
    for file in FILES.iter().filter(|file| **file != "metadata.json") {
        sandbox.write(&format!(".agents/skills/s/{file}"), text(file));
    }
    sandbox.link(".claude/skills/s", "../../.agents/skills/s");
    let hash = Digest::exact(FILES.map(|file| format!("{file}{}", text(file))).concat().as_bytes());
    let source = if source_type == "local" { "../pack".into() } else { sandbox.url("../pack") };
    let entry =
        serde_json::json!({ "source": source, "sourceType": source_type, "computedHash": hash });
    sandbox.write(
        "skills-lock.json",
        serde_json::json!({ "version": 1, "skills": { "s": entry } }).to_string(),
    );
    sandbox
}

fn move_upstream_on(sandbox: &Sandbox) {
    for step in ["Step 20 ", "Step 25 "] {
        sandbox.edit(UPSTREAM, step, &step.to_uppercase());
        sandbox.commit("../pack");
    }
}

#[test]
fn the_true_baseline_is_found_so_an_edit_and_upstreams_news_both_survive() {
    for source_type in ["git", "local"] {
        let sandbox = installed(source_type);
        sandbox.edit(SHARED, "Step 2 ", "Second ");
        sandbox.delete(".agents/skills/s/Zed.md");
        move_upstream_on(&sandbox);
        let before = sandbox.snapshot(".");
        sandbox.run_changing_nothing("adopt --dry-run").ok();
        sandbox.run("adopt").ok().never_says("warning");
        assert!(
            !sandbox.path(".claude/skills/s").is_symlink() && !sandbox.exists("skills-lock.json")
        );
        assert_eq!(sandbox.state("s"), "edited");
        sandbox.run("update").ok();
        sandbox.both_have(&["Second ", "STEP 20 ", "STEP 25 "]);
        assert!(!sandbox.exists(".claude/skills/s/Zed.md") && !sandbox.exists(".claude/skills/t"));

        sandbox.run("undo").ok();
        sandbox.run("undo 1").ok();
        assert!(sandbox.snapshot(".") == before);
    }
}

#[test]
fn what_cannot_be_shown_to_be_stock_is_the_users() {
    let sandbox = installed("local");
    sandbox.edit(SHARED, "Step 2 ", "Second ");
    move_upstream_on(&sandbox);
    sandbox.delete("../pack/.git");
    let text = sandbox.read(SHARED);
    sandbox.run("adopt").ok().says("counts as your edit");
    assert_eq!(sandbox.read(CLAUDE), text);
}

#[test]
fn the_edits_of_two_real_copies_are_merged_unless_they_clash() {
    let sandbox = installed("git");
    std::fs::remove_file(sandbox.path(".claude/skills/s")).unwrap();
    for (file, bytes) in sandbox.snapshot(".agents/skills/s") {
        sandbox.write(&format!(".claude/skills/s/{file}"), bytes);
    }
    sandbox.edit(SHARED, "Step 2 ", "Second ");
    sandbox.edit(CLAUDE, "Step 2 ", "Other ");
    sandbox.run_changing_nothing("adopt").exits(1).says("edits that clash");
    sandbox.edit(CLAUDE, "Other ", "Step 2 ");
    sandbox.edit(CLAUDE, "Step 9 ", "Ninth ");
    sandbox.run("adopt").ok();
    sandbox.both_have(&["Second ", "Ninth "]);
}

#[test]
fn a_skill_whose_source_is_out_of_reach_stays_with_the_other_tool() {
    let sandbox = installed("git");
    sandbox.write(".agents/skills/far/SKILL.md", crate::support::skill("far"));
    let far = r#""skills":{"far":{"source":"../gone","sourceType":"local"},"#;
    sandbox.edit("skills-lock.json", r#""skills":{"#, far);
    sandbox.run("init --bare -p claude,codex").ok().says("`skillfoundry adopt` takes them over");
    sandbox.run("adopt").exits(1).says("`far` was left as it is");
    assert_eq!(sandbox.state("s"), "clean");
    let rest = sandbox.read("skills-lock.json");
    assert!(
        rest.contains("\"far\"")
            && !rest.contains("\"s\"")
            && sandbox.exists(".agents/skills/far/SKILL.md")
    );
}

#[test]
fn version_2_of_the_lock_has_another_hash() {
    let sandbox = installed("git");
    let hashed = ["SKILL.md", "Zed.md", "_first.md", "references/notes.md"].map(|file| {
        let text = sandbox.read(&format!("../pack/skills/s/{file}"));
        format!("{file}\0{}\0{text}", text.len())
    });
    let mut lock: serde_json::Value =
        serde_json::from_str(&sandbox.read("skills-lock.json")).unwrap();
    lock["version"] = 2.into();
    lock["skills"]["s"]["computedHash"] =
        Digest::exact(hashed.concat().as_bytes()).to_string().into();
    sandbox.write("skills-lock.json", lock.to_string());
    sandbox.edit(SHARED, "Step 2 ", "Second ");
    move_upstream_on(&sandbox);
    sandbox.run("adopt").ok().never_says("warning");
    sandbox.run("update").ok();
    sandbox.both_have(&["Second ", "STEP 20 "]);
}

#[test]
fn uninstall_gives_the_skill_its_link_and_its_lock_back() {
    let sandbox = installed("local");
    let lock: serde_json::Value = serde_json::from_str(&sandbox.read("skills-lock.json")).unwrap();
    sandbox.write("skills-lock.json", format!("{lock:#}\n"));
    let before = sandbox.snapshot(".");
    sandbox.run("adopt").ok();
    sandbox.commit(".");
    sandbox.git("clone -q . ../clone");
    sandbox.run("-C ../clone uninstall").ok();
    assert_eq!(sandbox.snapshot("../clone"), before);
}

#[test]
fn a_cloned_lock_cannot_take_a_private_skill_from_the_home_folder() {
    let sandbox = installed("local");
    sandbox.write(
        "../home/mine/skills/s/SKILL.md",
        crate::support::skill("s").replace("Step", "Secret"),
    );
    sandbox.edit("skills-lock.json", "../pack", "../home/mine");
    sandbox.run_changing_nothing("adopt --yes").exits(1).says("you have not allowed reading it");
}
