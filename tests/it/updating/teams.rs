use crate::support::project::{CLAUDE, CONTRACT, SHARED, UPSTREAM};
use crate::support::{Run, Sandbox, skill};

/// Commits `first` on one branch and `second` on another, and merges. Says whether git managed.
fn merge_branches(sandbox: &Sandbox, first: impl Fn(), second: impl Fn()) -> bool {
    sandbox.commit(".");
    sandbox.git("checkout -q -b other");
    first();
    sandbox.commit(".");
    sandbox.git("checkout -q main");
    second();
    sandbox.commit(".");
    Run::of(sandbox.program("git").args(["merge", "other"])).code == Some(0)
}

#[test]
fn branches_that_update_different_items_merge_cleanly() {
    let sandbox = Sandbox::installed("claude,codex");
    for file in [UPSTREAM, "../pack/skills/t/SKILL.md", CONTRACT] {
        sandbox.edit(file, "Step 20 ", "Newer ");
    }
    assert!(merge_branches(
        &sandbox,
        || drop(sandbox.run("update s a").ok()),
        || drop(sandbox.run("update t").ok())
    ));
    sandbox.run("update --check").ok();
}

#[test]
fn one_branchs_edit_merges_with_anothers_update() {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.edit(UPSTREAM, "Step 20 ", "Theirs ");
    let edit = || {
        sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
        sandbox.run("sync").ok();
    };
    assert!(merge_branches(&sandbox, edit, || drop(sandbox.run("update").ok())));
    sandbox.run("update").ok();
    sandbox.both_have(&["Mine ", "Theirs "]);
}

#[test]
fn sync_settles_a_lock_whose_sides_add_different_items() {
    for style in ["merge", "diff3"] {
        let sandbox = Sandbox::installed("claude");
        sandbox.git(&format!("config --global merge.conflictStyle {style}"));
        let add = |name: &str| {
            sandbox.write(&format!(".skillfoundry/skills/{name}/SKILL.md"), skill(name));
            sandbox.run("sync").ok();
        };
        assert!(!merge_branches(&sandbox, || add("x"), || add("y")));
        sandbox.run_changing_nothing("sync --check").exits(1);
        sandbox.run("sync").ok().says("conflict markers");
        assert_eq!((sandbox.state("x"), sandbox.state("y")), ("clean".into(), "clean".into()));
        assert!(
            !sandbox.read("skillfoundry.lock").contains("<<<")
                && !sandbox.read("skillfoundry.lock").contains("found =")
        );
    }
}

#[test]
fn sync_settles_a_lock_whose_sides_differ_in_edits() {
    let sandbox = Sandbox::installed("claude,codex");
    let edit = |step: &str| {
        sandbox.edit(CLAUDE, &format!("Step {step} "), &format!("Mine{step} "));
        sandbox.run("sync").ok();
    };
    assert!(!merge_branches(&sandbox, || edit("3"), || edit("20")));
    sandbox.run("sync").ok();
    sandbox.both_have(&["Mine3 ", "Mine20 "]);
    sandbox.run("sync --check").ok();
}

#[test]
fn a_lock_with_two_versions_of_one_item_is_named_and_left() {
    let sandbox = Sandbox::installed("claude");
    let update = |step: &str| {
        sandbox.edit(UPSTREAM, step, "Newer ");
        sandbox.run("update").ok();
    };
    assert!(!merge_branches(&sandbox, || update("Step 3 "), || update("Step 20 ")));
    sandbox.run_changing_nothing("sync").exits(2).says("skill `s`").says("git checkout --ours");
}

#[test]
fn a_fresh_clone_merges_exactly_even_with_converted_endings() {
    for autocrlf in ["false", "true"] {
        let sandbox = Sandbox::installed("all");
        sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
        sandbox.run("sync").ok();
        sandbox.commit(".");
        sandbox.git(&format!("clone -q -c core.autocrlf={autocrlf} . ../clone"));
        assert_eq!(sandbox.read("../clone/skillfoundry.lock").contains('\r'), autocrlf == "true");
        sandbox.run("-C ../clone sync").ok().says("Nothing to do");
        sandbox.run("-C ../clone status").ok().says("4 items installed, 3 clean");
        for file in [UPSTREAM, CONTRACT] {
            sandbox.edit(file, "Step 20 ", "Theirs ");
        }
        sandbox.run("update").ok();
        for file in [UPSTREAM, CONTRACT].into_iter().filter(|_| autocrlf == "true") {
            sandbox.write(file, sandbox.read(file).replace('\n', "\r\n"));
        }
        sandbox.run("-C ../clone update").ok();
        for file in ["skillfoundry.lock", SHARED, ".codex/agents/a.toml"] {
            assert_eq!(
                sandbox.read(&format!("../clone/{file}")).replace('\r', ""),
                sandbox.read(file)
            );
        }
    }
}

#[test]
fn an_ignored_copy_left_by_a_branch_switch_is_stale_not_reverted() {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.write(".gitignore", ".claude/\n");
    sandbox.commit(".");
    sandbox.git("checkout -q -b other");
    sandbox.edit(UPSTREAM, "Step 20 ", "Theirs ");
    sandbox.write("../pack/skills/u/SKILL.md", skill("u"));
    sandbox.run("update").ok();
    sandbox.commit(".");
    sandbox.git("checkout -q main");
    sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
    sandbox.run("sync").ok();
    assert_eq!(sandbox.read(CLAUDE), skill("s").replace("Step 3 ", "Mine "));
    assert_eq!(sandbox.read(SHARED), skill("s"));
    sandbox.run("sync s --share").ok();
    sandbox.both_have(&[]);
    assert!(!sandbox.exists(".claude/skills/u"));

    sandbox.commit(".");
    sandbox.git("checkout -q other");
    sandbox.edit(CLAUDE, "Step 9 ", "Unrecorded ");
    sandbox.delete(".skillfoundry/local");
    sandbox.run("sync s").exits(1).says("nothing records whether it is edited or stale");
    sandbox.run("sync s --from codex").ok();
    sandbox.both_have(&["Theirs "]);
}

#[test]
fn the_lock_records_no_edit_that_only_ignored_copies_hold() {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.write(".gitignore", ".claude/\n.agents/\n.codex/\n.env\n");
    sandbox.commit(".");
    sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
    sandbox.edit(".codex/agents/a.toml", "sandbox_mode", "model = \"mine\"\nsandbox_mode");
    sandbox.write(".claude/skills/s/extra.md", "Extra.\n");
    sandbox.write(".claude/skills/s/.env", "private");
    sandbox.run("sync").ok();
    assert_eq!(sandbox.git("status --porcelain"), "");
    assert!(
        sandbox.exists(".agents/skills/s/extra.md") && !sandbox.exists(".agents/skills/s/.env")
    );

    sandbox.git("clone -q . ../clone");
    for file in [UPSTREAM, CONTRACT] {
        sandbox.edit(file, "nothing else", "something new");
    }
    sandbox.run("-C ../clone update").ok();
    sandbox.commit("../clone");
    sandbox.git("pull -q ../clone main");
    sandbox.run("sync").ok();
    assert!(["Mine ", "something new"].iter().all(|part| sandbox.read(SHARED).contains(part)));
    assert!(
        ["model = \"mine\"", "something new"]
            .iter()
            .all(|part| sandbox.read(".codex/agents/a.toml").contains(part))
    );
}

#[test]
fn a_newer_format_is_refused_and_a_newer_entry_left_alone() {
    let sandbox = Sandbox::installed("claude");
    sandbox.edit(
        "skillfoundry.lock",
        &format!("path = \"skills/s\"\nrenderer = {}", skillfoundry::render::VERSION),
        "path = \"skills/s\"\nrenderer = 99",
    );
    sandbox.run_changing_nothing("sync").ok().says("a newer skillfoundry rendered it");
    sandbox.edit(UPSTREAM, "Step 3 ", "Newer ");
    sandbox.run_changing_nothing("update").exits(1).says("self-update");
    sandbox.edit("skillfoundry.lock", "version = 2", "version = 3\nunheard-of = true");
    sandbox.run_changing_nothing("sync").exits(2).says("format version 3");

    let sandbox = Sandbox::new();
    sandbox.run("init -p claude").ok();
    sandbox.edit("skillfoundry.lock", "release = \"", "release = \"99");
    sandbox.run_changing_nothing("update").ok().says("newer than this one");
}

#[test]
fn only_update_renders_an_older_entry_again() {
    let sandbox = Sandbox::installed("claude");
    sandbox.edit(
        "skillfoundry.lock",
        &format!("path = \"agents/a.md\"\nrenderer = {}", skillfoundry::render::VERSION),
        "path = \"agents/a.md\"\nrenderer = 0",
    );
    sandbox.run_changing_nothing("sync").ok();
    sandbox.run("update").ok();
    assert!(!sandbox.read("skillfoundry.lock").contains("renderer = 0"));
}

#[test]
fn a_file_that_leaves_an_ignored_copy_with_git_is_named() {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.write(".gitignore", ".claude/\n");
    sandbox.commit(".");
    sandbox.write(".agents/skills/s/new.md", "Mine.\n");
    sandbox.run("sync").ok();
    sandbox.git("stash -uq");
    sandbox.run("sync").ok().says("removed `new.md`, which is in another commit or a stash");
    sandbox.git("stash pop -q");
    sandbox.run("sync").ok();
    assert_eq!(sandbox.read(".claude/skills/s/new.md"), "Mine.\n");
}

#[test]
fn a_copy_that_git_puts_back_after_a_commit_of_the_lock_alone_is_stale() {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.commit(".");
    sandbox.edit("../pack/skills/s/SKILL.md", "Step 3 ", "News ");
    sandbox.run("update").ok();
    sandbox.git("commit -q -m lock -- skillfoundry.lock .skillfoundry");
    sandbox.git("stash -q");
    sandbox.run("sync").ok().never_says("your edit");
    sandbox.both_have(&["News "]);
}

#[test]
fn files_that_git_drops_in_a_conflict_are_not_the_users_deletions() {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.commit(".");
    sandbox.git("checkout -q -b edit");
    sandbox.edit(".agents/skills/s/SKILL.md", "Step 3 ", "Mine ");
    sandbox.run("sync").ok();
    sandbox.commit(".");
    sandbox.git("checkout -q -b untrack main");
    sandbox.git("rm -q -r --cached .claude");
    sandbox.write(".gitignore", ".claude/\n");
    sandbox.commit(".");
    sandbox.git("checkout -q -f edit");
    crate::support::Run::of(sandbox.program("git").args(["merge", "untrack"])).exits(1);
    sandbox.run("sync").ok().never_says("your deletion");
    sandbox.both_have(&["Mine "]);
    assert!(sandbox.exists(".agents/skills/s/references/notes.md"));
}
