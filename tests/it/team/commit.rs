use super::{follow, following, release, with_pack};
use crate::support::project::CLAUDE;
use crate::support::skill;

#[test]
fn one_command_moves_and_commits_twelve_repositories() {
    let sandbox = with_pack();
    let folders: Vec<String> = (1..=12).map(|number| format!("../repo-{number}")).collect();
    for folder in &folders {
        follow(&sandbox, folder, "--ref v1.0.0");
        sandbox.git(&format!("init -q --bare {folder}.git"));
    }
    sandbox.write(
        "../pack/skills/new/SKILL.md",
        "---\nname: new\ndescription: Use to greet.\n---\nHello.\n",
    );
    sandbox.delete("../pack/skills/t");
    release(&sandbox, 3, "v1.1.0");
    sandbox.write("../repo-1/staged.txt", "Staged.\n");
    sandbox.git("-C ../repo-1 add staged.txt");
    sandbox.write("../repo-1/.claude/skills/by-hand/SKILL.md", skill("by-hand"));
    let uncommitted = sandbox.git("-C ../repo-1 status --porcelain");

    sandbox.run("outdated --all").exits(1).says("Behind: 12 of 12");
    sandbox.run("update pack --to v1.1.0 --all --commit").ok().says("12 changed");
    sandbox.run("outdated --all").ok();
    assert_eq!(sandbox.git("-C ../repo-1 status --porcelain"), uncommitted);
    let message = sandbox.git("-C ../repo-2 log -1 --format=%B");
    assert!(
        message.starts_with("Update pack to v1.1.0\n\npack from v1.0.0 to v1.1.0:"),
        "{message}"
    );
    assert!(message.contains("- added skill `new`"), "{message}");
    for folder in &folders {
        sandbox.git(&format!("-C {folder} push -q {folder}.git main"));
        sandbox.git(&format!("clone -q {folder}.git {folder}-clone"));
        sandbox.run(&format!("-C {folder}-clone sync --check --offline")).ok();
        assert!(sandbox.read(&format!("{folder}-clone/{CLAUDE}")).contains("v1.1.0"));
    }
}

#[test]
fn uncommitted_work_in_our_files_stops_the_update() {
    for (path, old, new) in [
        (CLAUDE, "Step 20 ", "Mine "),
        (".claude/skills/t/SKILL.md", "Step 20 ", "Mine "),
        ("skillfoundry.toml", "[sources.pack]", "[lint]\nstrict = true\n[sources.pack]"),
    ] {
        let sandbox = following("--version ^1");
        release(&sandbox, 3, "v1.1.0");
        sandbox.edit(path, old, new);
        sandbox.run_changing_nothing("update --commit").exits(2).says(path);
        sandbox.run_changing_nothing("update --all --commit").exits(1).says("uncommitted work");
        sandbox.commit(".");
        sandbox.run("update --commit").ok();
        assert_eq!(sandbox.git("status --porcelain"), "");
    }
}

#[test]
fn a_branch_is_made_only_for_a_commit() {
    let sandbox = following("--version ^1");
    sandbox.run("update --commit --branch skills").ok();
    assert_eq!(sandbox.git("branch"), "* main\n");
    release(&sandbox, 3, "v1.1.0");
    sandbox.git("branch taken");
    sandbox.run_changing_nothing("update --commit --branch taken").exits(2).says("exists");
    sandbox.run_changing_nothing("update --commit --branch skills --dry-run").ok();
    sandbox.run("update --commit --branch skills").ok().says("Committed as");
    assert_eq!(sandbox.git("rev-list --count main..skills"), "1\n");
}

#[cfg(unix)]
#[test]
fn a_commit_that_a_hook_refused_can_be_made_again() {
    let sandbox = following("--version ^1");
    sandbox.delete("../pack/skills/t");
    release(&sandbox, 3, "v1.1.0");
    sandbox.write(".git/hooks/pre-commit", "#!/bin/sh\necho Not today; exit 1\n");
    sandbox.set_mode(".git/hooks/pre-commit", 0o755);
    sandbox.run("update --commit").exits(1).says("Not today");
    assert_eq!(sandbox.git("diff --cached"), "");
    sandbox.delete(".git/hooks/pre-commit");
    sandbox.run("update --commit").ok();
    assert_eq!(sandbox.git("status --porcelain"), "");
}

#[test]
fn text_that_only_the_index_has_stops_the_commit() {
    let sandbox = following("--version ^1");
    let clean = sandbox.read(CLAUDE);
    sandbox.write(CLAUDE, format!("{clean}Only staged.\n"));
    sandbox.git("add -A");
    sandbox.write(CLAUDE, &clean);
    release(&sandbox, 3, "v1.1.0");
    sandbox.run("update --commit").exits(2).says("what you have staged");
    assert!(sandbox.git(&format!("show :{CLAUDE}")).contains("Only staged."));
    assert_eq!(sandbox.read(CLAUDE), clean);
}

#[test]
fn an_uncommitted_comment_in_the_manifest_is_never_committed() {
    let sandbox = following("--version ^1");
    release(&sandbox, 3, "v1.1.0");
    sandbox.edit("skillfoundry.toml", "\"^1\"", "\"^1\" # Ask before moving this");
    sandbox.run_changing_nothing("update pack --to v1.1.0 --commit").exits(2).says("uncommitted");
    sandbox.run("update --commit").ok().says("Committed as");
    assert_eq!(sandbox.git("status --porcelain"), " M skillfoundry.toml\n");
    sandbox.edit("skillfoundry.toml", "^1", "^1.1");
    sandbox.run_changing_nothing("update --commit").exits(2).says("skillfoundry.toml");
}

#[cfg(unix)]
#[test]
fn a_silent_hook_is_named_and_the_retry_has_the_whole_message() {
    let sandbox = following("--ref v1.0.0");
    sandbox.delete("../pack/skills/t");
    release(&sandbox, 3, "v1.1.0");
    sandbox.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n");
    sandbox.set_mode(".git/hooks/pre-commit", 0o755);
    let command = "update pack --to v1.1.0 --all --commit --branch next";
    sandbox.run(command).exits(1).says("hook `pre-commit`").says("next    failed");
    sandbox.delete(".git/hooks/pre-commit");
    sandbox.run(command).ok();
    assert_eq!(
        sandbox.git("log -1 --format=%B").trim_end(),
        "Update pack to v1.1.0\n\npack from v1.0.0 to v1.1.0:\n- updated skill `s`\n- removed skill `t`"
    );
    sandbox.run("update pack --to ^1 --commit").ok().says("Update pack to v1.1.0");
    assert!(sandbox.git("log -1 --format=%b").contains("follows ^1 now"));
}
