//! Which change is judged, and the ways in which one could be hidden.

use super::{findings, gate, key, project, write_project};
use crate::support::Sandbox;

const STUB: &str = "# TODO: write it\n";

#[test]
fn each_scope_sees_its_own_part() {
    let sandbox = project();
    sandbox.write("old.sh", STUB);
    sandbox.commit(".");
    sandbox.git("switch -qc work");
    sandbox.write("committed.sh", STUB);
    sandbox.commit(".");
    sandbox.write("staged.sh", STUB);
    sandbox.git("add staged.sh");
    sandbox.write("untracked é.sh", STUB);
    let seen =
        |args| findings(&gate(&sandbox, args, "block")).join(",").replace("placeholder ", "");
    assert_eq!(seen("--staged"), "staged.sh:1");
    assert_eq!(seen(""), "staged.sh:1,untracked é.sh:1");
    assert_eq!(seen("--since main"), "committed.sh:1,staged.sh:1,untracked é.sh:1");
    assert_eq!(seen("--all"), "committed.sh:1,old.sh:1,staged.sh:1,untracked é.sh:1");
    sandbox.run("gate --since nowhere").exits(2).says("no commit `nowhere`");
    sandbox.run("gate --since=--all").exits(2).says("no commit");
}

#[test]
fn staged_content_is_what_the_commands_see() {
    let sandbox = project();
    let good = sandbox.read("src/calc.sh");
    sandbox.write("src/calc.sh", "add() { echo 4; }\n");
    sandbox.git("add -A");
    sandbox.write("src/calc.sh", format!("{good}\n"));
    gate(&sandbox, "--staged", "block");
    gate(&sandbox, "", "pass");
    sandbox.git("add -A");
    sandbox.write("src/calc.sh", "add() { echo 4; }\n");
    gate(&sandbox, "--staged", "pass");
    assert_eq!(sandbox.read("src/calc.sh"), "add() { echo 4; }\n");
}

#[test]
fn git_cannot_be_told_to_hide_a_line() {
    for trick in [
        "update-index --assume-unchanged src/calc.sh",
        "update-index --skip-worktree src/calc.sh",
        "config status.showUntrackedFiles no",
    ] {
        let sandbox = project();
        sandbox.git(trick);
        sandbox.write(".gitattributes", "*.sh -diff\n");
        sandbox.edit("src/calc.sh", "add", &format!("{STUB}add"));
        sandbox.write("src/new.sh", [STUB.as_bytes(), b"# \xe9\n"].concat());
        let expected = ["placeholder src/calc.sh:1", "placeholder src/new.sh:1"];
        assert_eq!(findings(&gate(&sandbox, "", "block")), expected, "{trick}");
    }
}

#[test]
fn a_file_that_goes_while_it_is_being_read_is_left_out() {
    let sandbox = project();
    // Git runs the filter as it reads the first file, which is after both were listed.
    sandbox.write("tidy", "rm -f b.tmp\ncat\n");
    sandbox.write(".gitattributes", "a.sh filter=tidy\n");
    sandbox.edit(".git/config", "[core]", "[filter \"tidy\"]\nclean = sh tidy\n[core]");
    sandbox.write("a.sh", STUB);
    sandbox.write("b.tmp", "an editor's copy\n");
    assert_eq!(findings(&gate(&sandbox, "", "block")), ["placeholder a.sh:1"]);
}

#[test]
fn only_added_lines_count_through_renames_and_reformatting() {
    let sandbox = project();
    let old = format!("one\n{STUB}two\nthree\nkey={}\n", key());
    sandbox.write("a.sh", &old);
    sandbox.write("b.sh", &old);
    sandbox.commit(".");
    sandbox.write("a.sh", format!("\u{feff}zero\n{old}").replace('\n', "\r\n    "));
    sandbox.delete("b.sh");
    sandbox.write("lib/c.sh", format!("{old}four\n"));
    gate(&sandbox, "", "pass");
    sandbox.write("a.sh", format!("{old}{STUB}"));
    assert_eq!(findings(&gate(&sandbox, "", "block")), ["placeholder a.sh:6"]);
}

#[test]
fn a_key_blocks_in_any_file_and_is_never_shown() {
    let sandbox = project();
    let utf16: Vec<u8> =
        format!("\u{feff}x\n{}", key()).encode_utf16().flat_map(u16::to_le_bytes).collect();
    sandbox.write(".claude/settings.json", format!("\n\"{}\"", key()));
    sandbox.write("genesis/notes.md", format!("\n{}", key()));
    sandbox.write("settings.txt", utf16);
    let expected = [
        "secret .claude/settings.json:2",
        "secret genesis/notes.md:2",
        "not-scanned settings.txt:1",
    ];
    assert_eq!(findings(&gate(&sandbox, "", "block").never_says(&key())), expected);
    sandbox.run("gate").exits(1).says("AWS access key").never_says(&key());
}

#[test]
fn installed_files_and_records_are_not_the_changes_code() {
    let sandbox = project();
    for path in [
        ".claude/skills/a/run.sh",
        ".agents/skills/a/run.sh",
        ".codex/agents/a.toml",
        ".gemini/commands/a.toml",
        ".skillfoundry/baseline/a",
        "genesis/a.md",
        "docs/stories/a/b.md",
        "node_modules/a/b.js",
    ] {
        sandbox.write(path, STUB);
    }
    gate(&sandbox, "", "pass");
    sandbox.write(".skillfoundry/platforms/mine.toml", "[skills]\nproject = \"src\"\n");
    sandbox.write("genesis/block.sh", STUB);
    sandbox.write("src/new.sh", STUB);
    let expected = ["placeholder genesis/block.sh:1", "placeholder src/new.sh:1"];
    assert_eq!(findings(&gate(&sandbox, "", "block")), expected);
}

#[test]
fn a_subfolder_of_a_monorepo_is_judged_alone() {
    let sandbox = Sandbox::new();
    write_project(&sandbox, "apps/calc/");
    sandbox.commit(".");
    sandbox.write("apps/other/a.sh", STUB);
    sandbox.write("apps/calc/src/b.sh", "b=1\n");
    sandbox.git("add apps/calc");
    gate(&sandbox, "-C apps/calc/src", "pass");
    sandbox.write("apps/calc/src/b.sh", STUB);
    gate(&sandbox, "-C apps/calc --staged", "pass");
    sandbox.write(".gitignore", "apps/calc\n");
    sandbox.edit("apps/calc/skillfoundry.toml", "test", "warn = ['T1']\ntest");
    let expected = ["placeholder src/b.sh:1", "gate-weakened skillfoundry.toml:1"];
    assert_eq!(findings(&gate(&sandbox, "-C apps/calc", "block")), expected);
}

#[test]
fn without_git_or_a_commit_every_file_is_new() {
    let sandbox = Sandbox::new();
    write_project(&sandbox, "");
    gate(&sandbox, "", "pass").says("not in git");
    sandbox.run("gate --staged").exits(2).says("git init");
    sandbox.write("a.sh", STUB);
    gate(&sandbox, "", "block");
    sandbox.git("init -q");
    gate(&sandbox, "", "block").says("no commit yet");
    sandbox.run("gate --since main").exits(2).says("no commit yet");
    sandbox.delete("skillfoundry.toml");
    assert_eq!(findings(&gate(&sandbox, "-C src", "block"))[0], "placeholder a.sh:1");
}

#[test]
fn a_project_that_its_repository_ignores_is_not_taken_as_unchanged() {
    let sandbox = Sandbox::new();
    sandbox.write(".gitignore", "scratch\n");
    sandbox.commit(".");
    write_project(&sandbox, "scratch/");
    sandbox.write("scratch/a.sh", STUB);
    gate(&sandbox, "-C scratch", "block").says("not in git");
}

#[test]
fn a_branch_is_judged_by_its_commits_too() {
    let sandbox = project();
    sandbox.git("switch -qc work");
    let good = sandbox.read("src/calc.sh");
    sandbox.write("src/calc.sh", "add() { echo 4; }\n");
    sandbox.commit(".");
    sandbox.write("src/calc.sh", &good);
    gate(&sandbox, "--since main", "block").says("only uncommitted edits mend that");
    sandbox.commit(".");
    gate(&sandbox, "--since main", "pass");

    sandbox.write("notes.txt", format!("\n{}\n", key()));
    sandbox.commit(".");
    sandbox.delete("notes.txt");
    sandbox.commit(".");
    let run = gate(&sandbox, "--since main", "block").never_says(&key());
    assert_eq!(findings(&run), ["secret-in-history notes.txt:2"]);
}

#[test]
fn a_workspaces_linked_packages_lead_to_what_is_staged() {
    let sandbox =
        super::project_with("test = '. ./node_modules/dep/d.sh; . ./node_modules/@s/a/a.sh'");
    sandbox.write(".gitignore", "node_modules\n");
    sandbox.write("node_modules/dep/d.sh", "true\n");
    sandbox.write("node_modules/@s/.keep", "");
    std::os::unix::fs::symlink("../../packages/a", sandbox.path("node_modules/@s/a")).unwrap();
    for (staged, on_disk, verdict) in [("not ok", "ok", "block"), ("ok", "not ok", "pass")] {
        sandbox.write("packages/a/a.sh", format!("echo {staged} 1\n"));
        sandbox.git("add -A");
        sandbox.write("packages/a/a.sh", format!("echo {on_disk} 1\n"));
        gate(&sandbox, "--staged", verdict);
    }
    assert!(sandbox.exists("node_modules/dep/d.sh"));
}

#[test]
fn findings_are_printed_for_github_and_as_sarif() {
    let sandbox = Sandbox::new();
    write_project(&sandbox, "app/");
    sandbox.commit(".");
    sandbox.write("app/src/calc.sh", format!("add() {{ echo 4; }}\n{STUB}"));
    let lines = sandbox.run("gate -C app --format github").exits(1).stdout;
    assert!(lines.starts_with("::error file=app/src/calc.sh,line=2,"), "{lines}");
    assert!(lines.contains("::error file=app/skillfoundry.toml") && lines.lines().count() == 2);
    let log = sandbox.run("gate -C app --format sarif").exits(1).json();
    let run = &log["runs"][0];
    let rule = usize::try_from(run["results"][0]["ruleIndex"].as_u64().unwrap()).unwrap();
    assert_eq!(run["tool"]["driver"]["rules"][rule]["id"], "placeholder");
}
