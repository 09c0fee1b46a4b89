//! Which files a run covers.

use super::*;

fn broken() -> String {
    format!("\u{feff}{}", plain())
}

fn paths(sandbox: &Sandbox, args: &str) -> Vec<String> {
    diagnostics(sandbox, args).iter().map(|it| it["path"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_skill_is_found_by_its_folder_any_of_its_files_or_a_folder_above() {
    let sandbox = sandbox_with(&[(SKILL, broken()), ("skills/deploy/a/b.md", String::new())]);
    for args in
        ["", "skills", "skills/deploy/", SKILL, "skills/deploy/a/b.md", "skills/../skills . skills"]
    {
        assert_eq!(paths(&sandbox, args), [SKILL], "{args}");
    }
    assert_eq!(paths(&sandbox, "-C skills/deploy"), ["SKILL.md"]);
}

#[test]
fn other_markdown_is_left_alone() {
    let sandbox = sandbox_with(&[
        (SKILL, plain()),
        ("skills/deploy/agents/helper.md", BODY.into()),
        ("agents/README.md", BODY.into()),
        (".claude/agents/README.md", BODY.into()),
        ("src/agents/prompt.md", BODY.into()),
        (".github/ISSUE_TEMPLATE/bug.md", broken()),
        ("node_modules/a/SKILL.md", broken()),
        ("categories/a/deploy.md", plain()),
    ]);
    sandbox.run("lint --strict").ok().says("Checked 1 skill and 1 agent: no problems");
}

#[test]
fn what_git_ignores_or_the_manifest_excludes_is_linted_only_by_name() {
    for in_repository in [false, true] {
        let sandbox = sandbox_with(&[
            (SKILL, plain()),
            ("build/deploy/SKILL.md", broken()),
            ("vendor/deploy/SKILL.md", broken()),
            (".gitignore", "build/**\n".into()),
            ("skillfoundry.toml", "[lint]\nexclude = ['vendor/']\n".into()),
        ]);
        if in_repository {
            sandbox.git("init -q");
        }
        sandbox.run("lint --strict").ok();
        sandbox.run("lint build/deploy").exits(1);
        sandbox.run("lint vendor/deploy/SKILL.md").exits(1);
    }
}

#[test]
fn identical_copies_are_reported_once_at_their_source() {
    let copies = [".agents/skills/deploy/SKILL.md", ".claude/skills/deploy/SKILL.md"];
    let sandbox = sandbox_with(&copies.map(|path| (path, broken())));
    assert_eq!(paths(&sandbox, ""), [copies[0]]);
    sandbox.write(SKILL, broken());
    assert_eq!(paths(&sandbox, ""), [SKILL]);
    sandbox.run("lint").says("Checked 1 skill: 1 error");
    sandbox.edit(copies[1], "Ship", "Send");
    assert_eq!(paths(&sandbox, ""), [copies[1], SKILL]);
}

#[test]
fn nothing_to_lint_is_no_success() {
    let sandbox = sandbox_with(&[("notes.txt", String::new())]);
    sandbox.run("lint").exits(2).says("there is no skill or agent in `.`");
    sandbox.run("lint absent").exits(2).says("there is no `absent`");
    sandbox.run("lint notes.txt").exits(2).says("neither part of a skill nor an agent");
}

#[test]
fn global_lints_the_users_folders() {
    let sandbox =
        sandbox_with(&[(SKILL, plain()), ("../home/.copilot/skills/deploy/SKILL.md", broken())]);
    assert_eq!(found(&sandbox, "--global"), ["error bom"]);
}

#[cfg(unix)]
#[test]
fn links_are_followed_as_hosts_follow_them() {
    use std::os::unix::fs::symlink;
    let sandbox = sandbox_with(&[
        ("../away/deploy/SKILL.md", plain()),
        (".agents/skills/.keep", String::new()),
    ]);
    symlink(sandbox.path("../away/deploy"), sandbox.path(".agents/skills/deploy")).unwrap();
    symlink(".", sandbox.path("loop")).unwrap();
    sandbox.run("lint").exits(1).says("link out of the project; Cursor does not load it");
    sandbox.run("lint --strict --platform codex").ok();
}

#[cfg(unix)]
#[test]
fn a_file_outside_the_project_is_never_quoted_or_fixed() {
    use std::os::unix::fs::symlink;
    let private = "\u{feff}---\nname: deploy\ndescription: diary: private\n---\n";
    let sandbox =
        sandbox_with(&[("../away.md", private.into()), ("skills/deploy/.keep", String::new())]);
    symlink(sandbox.path("../away.md"), sandbox.path(SKILL)).unwrap();
    symlink(sandbox.path("../away.md"), sandbox.path("skills/deploy/a.md")).unwrap();
    sandbox.run("lint --fix").exits(1).says("link-leaves-skill").never_says("diary");
    assert_eq!(sandbox.read("../away.md"), private);
}
