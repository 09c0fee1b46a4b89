//! What git ignores in a folder source is part of no item.

use crate::support::{Sandbox, skill};

#[track_caller]
fn assert_private(sandbox: &Sandbox) {
    sandbox.commit(".");
    let found = sandbox.program("git").args(["grep", "-l", "SECRET"]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&found.stdout), "");
}

fn in_git(ignored: &str) -> Sandbox {
    let sandbox = Sandbox::bare("claude");
    sandbox.write(".gitignore", ignored);
    sandbox.commit(".");
    sandbox
}

fn write_with_secret(sandbox: &Sandbox, folder: &str) {
    sandbox.write(&format!("{folder}/s/SKILL.md"), skill("s"));
    sandbox.write(&format!("{folder}/s/.env"), "KEY=SECRET\n");
}

#[test]
fn the_projects_rules_count_in_its_own_source_and_its_folders() {
    for (folder, command) in [(".skillfoundry/skills", "sync"), ("team/skills", "add ./team")] {
        let sandbox = in_git(".env\n");
        write_with_secret(&sandbox, folder);
        sandbox.run(command).ok().says("s/.env` is git-ignored");
        assert_private(&sandbox);
    }
}

#[test]
fn the_repository_that_holds_a_file_decides() {
    for (repository, rules, source) in [
        ("../pack", "../pack/.gitignore", "../pack/skills"),
        ("../pack", "../home/.config/git/ignore", "../pack"),
        ("../pack/skills", "../pack/skills/.git/info/exclude", "../pack"),
    ] {
        let sandbox = in_git("");
        write_with_secret(&sandbox, "../pack/skills");
        sandbox.git(&format!("-C {repository} init -q"));
        sandbox.write(rules, ".env\n");
        sandbox.run(&format!("add {source}")).ok();
        assert_private(&sandbox);
    }
}

#[test]
fn a_tracked_file_is_content_whatever_the_rules() {
    let sandbox = in_git("");
    write_with_secret(&sandbox, "../pack");
    sandbox.commit("../pack");
    sandbox.write("../pack/.gitignore", ".env\n");
    sandbox.run("add ../pack").ok();
    assert!(sandbox.exists(".claude/skills/s/.env"));
}

#[test]
fn outside_a_repository_the_folders_own_rules_count() {
    for outer_rules in [None, Some("/pack\n")] {
        let sandbox = in_git("");
        write_with_secret(&sandbox, "../outer/pack");
        sandbox.write("../outer/pack/.gitignore", ".env\n");
        std::fs::create_dir(sandbox.path("../outer/pack/.git")).unwrap();
        if let Some(rules) = outer_rules {
            sandbox.write("../outer/.gitignore", rules);
            sandbox.commit("../outer");
        }
        sandbox.run("add ../outer/pack").ok();
        assert_private(&sandbox);
    }
}

#[test]
fn an_ignored_own_skill_stays_out_of_the_lock_and_the_baselines() {
    for rule in ["/.skillfoundry/skills/diary/\n", "/.skillfoundry/skills\n"] {
        let sandbox = in_git(rule);
        sandbox.write(".skillfoundry/skills/diary/SKILL.md", skill("diary") + "SECRET\n");
        sandbox.run("sync").ok().says("what git ignores is private, and not installed");
        assert!(!sandbox.read("skillfoundry.lock").contains("diary"));
        assert_private(&sandbox);
    }
}

#[test]
fn a_project_that_git_ignores_as_a_whole_has_its_own_skills() {
    let sandbox = Sandbox::bare("claude");
    sandbox.write("../.gitignore", "*\n");
    sandbox.git("-C .. init -q");
    sandbox.write(".skillfoundry/skills/s/SKILL.md", skill("s"));
    sandbox.run("sync").ok().says("+ skill s");
}

#[test]
fn a_huge_gitignore_is_refused() {
    let sandbox = Sandbox::bare("claude");
    sandbox.write_pack();
    std::fs::File::create(sandbox.path("../pack/.gitignore")).unwrap().set_len(2 << 20).unwrap();
    for command in ["add", "lint"] {
        sandbox
            .run(&format!("{command} ../pack"))
            .exits(2)
            .says(".gitignore` is larger than 1 MiB");
    }
}
