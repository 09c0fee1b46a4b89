//! One branch edits and another updates. Git merges them, and `sync` finishes what git cannot.

use crate::support::project::{CLAUDE, CONTRACT, UPSTREAM};
use crate::support::{Run, Sandbox};

const LINE: &str = "Run the tests first. Deploy to staging. Watch for five minutes.";
const AGENTS: [&str; 2] = [".claude/agents/a.md", ".codex/agents/a.toml"];

/// `main` has our edit of one sentence in `LINE`, and `other` has done `theirs`. Then `command` runs.
fn diverged(ignored: &str, theirs: impl Fn(&Sandbox), command: &str) -> (Sandbox, Run) {
    let sandbox = Sandbox::bare("claude,codex");
    sandbox.write_pack();
    sandbox.edit(UPSTREAM, "Step 3 of s.", LINE);
    sandbox.edit(CONTRACT, "Step 3 of a.", LINE);
    sandbox.write(".gitignore", ignored);
    sandbox.run("add ../pack").ok();
    sandbox.commit(".");
    sandbox.git("checkout -q -b other");
    theirs(&sandbox);
    sandbox.commit(".");
    sandbox.git("checkout -q main");
    sandbox.run("sync").ok();
    edit(&sandbox, "to staging", "to eu-staging");
    sandbox.commit(".");
    let run = Run::of(sandbox.program("git").args([command, "other"]));
    (sandbox, run)
}

fn edit(sandbox: &Sandbox, old: &str, new: &str) {
    for copy in [CLAUDE, AGENTS[0]] {
        sandbox.edit(copy, old, new);
    }
    sandbox.run("sync s a --share").ok();
}

fn update(sandbox: &Sandbox, old: &str, new: &str) {
    for file in [UPSTREAM, CONTRACT] {
        sandbox.edit(file, old, new);
    }
    sandbox.run("update").ok();
}

#[track_caller]
fn assert_merged(sandbox: &Sandbox, line: &str) {
    sandbox.both_have(&[line]);
    for copy in AGENTS {
        assert!(sandbox.read(copy).contains(line), "{}", sandbox.read(copy));
    }
    sandbox.git("add -A");
    assert_eq!(Run::of(sandbox.program("git").args(["grep", "-l", "^<<<<<<<"])).stdout, "");
    sandbox.run_changing_nothing("update").ok().says("Nothing to do");
    // The committed files alone say the same.
    for folder in [".claude", ".agents", ".codex", ".skillfoundry/local"] {
        sandbox.delete(folder);
    }
    sandbox.run("sync").ok();
    sandbox.both_have(&[line]);
}

#[test]
fn neighbouring_sentences_merge_after_a_merge_or_a_rebase() {
    let others: [fn(&Sandbox); 2] =
        [|sandbox| update(sandbox, "five", "ten"), |sandbox| edit(sandbox, "five", "ten")];
    for theirs in others {
        for ignored in ["", ".claude/\n", ".claude/\n.agents/\n.codex/\n"] {
            for command in ["merge", "rebase"] {
                let (sandbox, _) = diverged(ignored, theirs, command);
                sandbox.run_changing_nothing("sync --check").exits(1);
                sandbox.run("sync").ok();
                assert_merged(&sandbox, "Deploy to eu-staging. Watch for ten minutes.");
            }
        }
    }
}

#[test]
fn a_true_clash_is_shown_once_and_resolved_in_one_copy() {
    for is_added in [false, true] {
        let (sandbox, merge) =
            diverged("", |sandbox| update(sandbox, "to staging", "to production"), "merge");
        merge.exits(1);
        let said = sandbox.run_changing_nothing("sync s").exits(1).stderr;
        assert_eq!(said.matches("conflict between the two branches").count(), 1, "{said}");
        for copy in [CLAUDE, AGENTS[0]] {
            let theirs = sandbox.git(&format!("show other:{copy}"));
            sandbox
                .write(copy, theirs.trim_end().replace("to production", "to eu-production") + "\n");
            if is_added {
                sandbox.git(&format!("add {copy}"));
            }
        }
        sandbox.run("sync").ok();
        assert_merged(&sandbox, "Deploy to eu-production. Watch for five minutes.");
    }
}

#[test]
fn a_true_clash_with_ignored_copies_is_held_until_it_is_decided() {
    let others: [fn(&Sandbox); 2] = [
        |sandbox| update(sandbox, "to staging", "to production"),
        |sandbox| edit(sandbox, "to staging", "to production"),
    ];
    for theirs in others {
        for (command, answer, line) in
            [("merge", "ours", "to eu-staging."), ("rebase", "theirs", "to production.")]
        {
            let (sandbox, _) = diverged(".claude/\n.agents/\n.codex/\n", theirs, command);
            sandbox.run("update").exits(1).says("conflict with a change that git brought");
            sandbox.run("diff s").ok().says("+Run the tests first. Deploy to eu-staging.");
            sandbox.run("sync --on-conflict markers").exits(1);
            sandbox.both_have(&[
                "<<<<<<< yours\nRun the tests first. Deploy to eu-staging.",
                "to production",
            ]);
            sandbox.run("undo").ok();
            sandbox.run(&format!("sync --on-conflict {answer}")).ok();
            assert_merged(&sandbox, line);
        }
    }
}

#[test]
fn a_file_that_one_branch_deletes_and_another_updates_stays_deleted() {
    let notes = "skills/s/references/notes.md";
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.commit(".");
    sandbox.git("checkout -q -b other");
    sandbox.edit(&format!("../pack/{notes}"), "First", "Theirs");
    sandbox.run("update").ok();
    sandbox.commit(".");
    sandbox.git("checkout -q main");
    sandbox.delete(&format!(".claude/{notes}"));
    sandbox.run("sync").ok();
    sandbox.commit(".");
    Run::of(sandbox.program("git").args(["merge", "other"])).exits(1);
    sandbox.run("sync").ok().says("merged what git left in conflict");
    assert!(
        !sandbox.exists(&format!(".claude/{notes}"))
            && !sandbox.exists(&format!(".agents/{notes}"))
    );
}

#[test]
fn an_edit_follows_a_rename_that_the_other_branch_took() {
    let rename = |sandbox: &Sandbox| {
        sandbox.edit(UPSTREAM, "name: s", "name: ship");
        let [old, new] = ["s", "ship"].map(|name| sandbox.path(&format!("../pack/skills/{name}")));
        std::fs::rename(old, new).unwrap();
        sandbox.run("update").ok().says("renamed from `s`");
    };
    for ignored in ["", ".agents/\n", ".claude/\n.agents/\n.codex/\n"] {
        let (sandbox, _) = diverged(ignored, rename, "merge");
        sandbox.run("sync").ok();
        for host in [".claude", ".agents"] {
            assert!(sandbox.read(&format!("{host}/skills/ship/SKILL.md")).contains("eu-staging"));
            assert!(!sandbox.exists(&format!("{host}/skills/s")), "{ignored}");
        }
        assert!(sandbox.read(".skillfoundry/baseline/skill-ship.edits").contains("eu-staging"));
        assert!(!sandbox.exists(".skillfoundry/baseline/skill-s.edits"));
        sandbox.run_changing_nothing("update").ok().says("Nothing to do");
    }
}

#[test]
fn a_folder_that_git_keeps_under_a_former_name_goes_unless_it_has_other_text() {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.commit(".");
    sandbox.edit(UPSTREAM, "name: s", "name: ship");
    std::fs::rename(sandbox.path("../pack/skills/s"), sandbox.path("../pack/skills/ship")).unwrap();
    sandbox.run("update").ok();
    sandbox.git("checkout -q HEAD -- .claude/skills/s .agents/skills/s");
    sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
    sandbox.commit(".");
    sandbox.run("sync").ok();
    assert!(!sandbox.exists(".agents/skills/s"));
    assert!(sandbox.read(CLAUDE).contains("Mine "));
}

#[test]
fn a_file_that_git_keeps_under_a_former_name_goes_unless_it_has_other_text() {
    let sandbox = Sandbox::installed("claude,codex,gemini");
    sandbox.commit(".");
    sandbox.edit("../pack/agents/a.md", "name: a", "name: aide");
    sandbox.rename("../pack/agents/a.md", "../pack/agents/aide.md");
    sandbox.run("update").ok();
    sandbox.git("checkout -q HEAD -- .claude/agents/a.md .codex/agents/a.toml .gemini/agents/a.md");
    sandbox.edit(".gemini/agents/a.md", "Step 3 ", "Mine ");
    sandbox.commit(".");
    sandbox.run("sync").ok();
    assert!(!sandbox.exists(".claude/agents/a.md") && !sandbox.exists(".codex/agents/a.toml"));
    assert!(sandbox.exists(".claude/agents/aide.md"));
    assert!(sandbox.read(".gemini/agents/a.md").contains("Mine "));
}

#[test]
fn a_copy_that_only_the_other_branch_kept_does_not_take_our_edit_out() {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.edit(CLAUDE, "Step 9 ", "Earlier ");
    sandbox.run("sync").ok();
    sandbox.commit(".");
    sandbox.git("checkout -q -b other");
    sandbox.edit(UPSTREAM, "Step 20 ", "Theirs ");
    sandbox.run("update").ok();
    sandbox.commit(".");
    sandbox.git("checkout -q main");
    sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
    sandbox.run("sync").ok();
    sandbox.delete(".claude/skills/s");
    sandbox.commit(".");
    Run::of(sandbox.program("git").args(["rebase", "other"])).says("modify/delete");
    sandbox.run("sync").ok();
    sandbox.both_have(&["Earlier ", "Mine ", "Theirs "]);
}
