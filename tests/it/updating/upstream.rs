//! The three-way table, row by row.

use crate::support::project::{CLAUDE, CONTRACT, SHARED, UPSTREAM};
use crate::support::{Sandbox, skill};

const NOTES: &str = ".claude/skills/s/references/notes.md";
const UPSTREAM_NOTES: &str = "../pack/skills/s/references/notes.md";

#[test]
fn an_edit_and_an_update_both_stand() {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.edit(CLAUDE, "Step 10 ", "Mine ");
    sandbox.edit(CLAUDE, "name: s\n", "name: s\nlicense: mine\n");
    sandbox.write(".claude/skills/s/templates/mine.md", "Mine.\n");
    sandbox.edit(UPSTREAM, "Step 11 ", "Theirs ");
    sandbox.edit(UPSTREAM, "name: s\n", "name: s\nversion: 2\n");
    sandbox.run("update").ok().says("merged");
    sandbox.both_have(&["Mine of s.\nTheirs of s.", "license: mine", "version: 2"]);
    assert_eq!(sandbox.read(".claude/skills/s/templates/mine.md"), "Mine.\n");
    sandbox.run_changing_nothing("update").ok().says("Nothing to do");
}

#[test]
fn naming_an_item_leaves_the_others() {
    let sandbox = Sandbox::installed("claude");
    for file in [UPSTREAM, CONTRACT] {
        sandbox.edit(file, "Step 3 ", "Newer ");
    }
    sandbox.run("update a").ok();
    assert!(
        sandbox.read(".claude/agents/a.md").contains("Newer ")
            && sandbox.read(CLAUDE) == skill("s")
    );
    sandbox.run("update b").exits(2).says("nothing named `b`");
}

#[test]
fn a_deleted_file_stays_deleted() {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.delete(NOTES);
    sandbox.edit(UPSTREAM_NOTES, "First", "Newer");
    sandbox.run("update").ok();
    assert!(!sandbox.exists(NOTES) && !sandbox.exists(".agents/skills/s/references"));
    sandbox.run("restore s").ok();
    assert!(sandbox.read(NOTES).contains("Newer"));
}

#[test]
fn a_file_gone_upstream_goes_unless_it_is_edited() {
    for is_edited in [false, true] {
        let sandbox = Sandbox::installed("claude,codex");
        sandbox.edit(NOTES, "First", if is_edited { "Mine" } else { "First" });
        sandbox.delete(UPSTREAM_NOTES);
        let run = sandbox.run("update").ok();
        assert_eq!(
            (sandbox.exists(NOTES), run.stderr.contains("kept as your own")),
            (is_edited, is_edited)
        );
        sandbox.both_have(&[]);
    }
}

#[test]
fn an_item_gone_upstream_goes_unless_it_is_edited() {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
    sandbox.delete("../pack/skills");
    sandbox.run("update").ok().says("stays as your own");
    sandbox.both_have(&["Mine "]);
    assert!(sandbox.exists(NOTES) && !sandbox.exists(".claude/skills/t"));
    assert_eq!(sandbox.state("s"), "absent");
    sandbox.run_changing_nothing("update").ok();
}

#[test]
fn an_unreadable_item_or_an_empty_source_is_not_gone() {
    let sandbox = Sandbox::installed("claude");
    sandbox.write(UPSTREAM, "Broken.\n");
    sandbox.run_changing_nothing("update").exits(1).says("no frontmatter");
    sandbox.delete("../pack");
    sandbox.write("../pack/README.md", "Moved.\n");
    sandbox.run_changing_nothing("update").exits(1).says("no items at all");
}

#[test]
fn an_edit_follows_a_move_and_a_rename() {
    for (folder, name) in [("elsewhere/s", "s"), ("skills/s", "new"), ("skills/new", "new")] {
        let sandbox = Sandbox::bare("claude,codex");
        sandbox.write_pack();
        sandbox.run("add ../pack --skill s").ok();
        sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
        sandbox.edit(UPSTREAM, "name: s\n", &format!("name: {name}\n"));
        sandbox.rename("../pack/skills/s", &format!("../pack/{folder}"));
        sandbox.run("update").ok();
        let expected =
            skill("s").replace("name: s\n", &format!("name: {name}\n")).replace("Step 3 ", "Mine ");
        assert_eq!(sandbox.read(&format!(".agents/skills/{name}/SKILL.md")), expected);
        assert_eq!(sandbox.snapshot(".claude/skills").len(), 2);
        assert!(sandbox.read("skillfoundry.toml").contains(&format!("skills = [\"{name}\"]")));
        sandbox.run_changing_nothing("update").ok();
    }
}

#[test]
fn a_renamed_agent_keeps_its_edits_in_every_host() {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.edit(".codex/agents/a.toml", "Step 3 ", "Mine ");
    sandbox.edit(".claude/agents/a.md", "tools:", "color: red\ntools:");
    sandbox.edit(CONTRACT, "name: a", "name: b");
    sandbox.rename(CONTRACT, "../pack/agents/b.md");
    sandbox.run("update").ok().says("renamed from `a`");
    let text = sandbox.read(".claude/agents/b.md");
    assert!(["name: b", "color: red", "Mine "].iter().all(|part| text.contains(part)));
    assert!(!sandbox.exists(".claude/agents/a.md") && !sandbox.exists(".codex/agents/a.toml"));
}

#[test]
fn an_edit_follows_a_renamed_file() {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.edit(NOTES, "First", "Mine");
    sandbox.rename(UPSTREAM_NOTES, "../pack/skills/s/docs/hints.md");
    sandbox.run("update").ok().says("follows it to `docs/hints.md`");
    assert!(
        sandbox.read(".agents/skills/s/docs/hints.md").starts_with("Mine")
            && !sandbox.exists(NOTES)
    );
}

#[test]
fn a_changed_template_renders_again_and_keeps_edits() {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.edit(".claude/agents/a.md", "tools:", "color: red\ntools:");
    sandbox.edit(".claude/agents/a.md", "Step 3 ", "Mine ");
    let template = "---\nname: {{ name }}\nteam: ours\ndescription: {{ description }}\ntools: {{ tools | line }}\n---\n\n{{ body }}\nFooter.\n";
    sandbox.write(".skillfoundry/templates/claude-agent.md", template);
    sandbox.run("sync").ok();
    sandbox
        .write(".claude/agents/a.md", sandbox.read(".claude/agents/a.md") + "Below the footer.\n");
    sandbox.run("sync").ok();
    let [claude, codex] =
        [".claude/agents/a.md", ".codex/agents/a.toml"].map(|file| sandbox.read(file));
    assert!(
        ["team: ours", "color: red", "Mine ", "Footer."].iter().all(|part| claude.contains(part)),
        "{claude}"
    );
    assert!(
        codex.contains("Mine ")
            && codex.contains("Below the footer.")
            && !codex.contains("Footer.")
    );
}

#[test]
fn a_missing_or_altered_baseline_never_costs_an_edit() {
    let baseline = ".skillfoundry/baseline/skill-s.baseline";
    let spoil: [fn(&Sandbox, &str); 2] = [
        |sandbox, file| sandbox.delete(file),
        |sandbox, file| sandbox.edit(file, "Step 3 ", "Mine "),
    ];
    for spoil in spoil {
        let sandbox = Sandbox::installed("claude,codex");
        let sound = sandbox.read(baseline);
        for copy in [CLAUDE, SHARED] {
            sandbox.edit(copy, "Step 3 ", "Mine ");
        }
        spoil(&sandbox, baseline);
        sandbox.edit(UPSTREAM, "Step 20 ", "Theirs ");
        sandbox.run_changing_nothing("update").exits(1).says("not at hand");
        sandbox.edit(UPSTREAM, "Theirs ", "Step 20 ");
        sandbox.run("sync").ok().says("wrote its baseline again");
        sandbox.both_have(&["Mine "]);
        assert_eq!(sandbox.read(baseline), sound);
    }
}

#[test]
fn an_agent_that_no_longer_looks_like_one_is_not_gone() {
    let sandbox = Sandbox::installed("claude");
    sandbox.rename("../pack/agents", "../pack/roles");
    sandbox.run("update").ok();
    sandbox.edit("../pack/roles/a.md", "description:", "summary:");
    sandbox.run_changing_nothing("update").exits(1).says("no longer reads as the agent");
}

#[test]
#[cfg(unix)]
fn an_executable_bit_that_upstream_drops_from_markdown_is_no_edit() {
    let sandbox = Sandbox::installed("claude");
    for mode in [0o755, 0o644] {
        sandbox.set_mode("../pack/skills/s/references/notes.md", mode);
        sandbox.run("update").ok();
    }
    assert_eq!(sandbox.state("s"), "clean");
}
