//! `projects`.

use super::column;
use crate::support::{BINARY, Run, Sandbox};

/// The last part of each registered path.
fn names(sandbox: &Sandbox) -> Vec<String> {
    let roots = column(&sandbox.run("projects list --json").ok().json()["projects"], "root");
    roots.iter().map(|root| root.rsplit(['/', '\\']).next().unwrap().to_owned()).collect()
}

#[test]
fn init_and_sync_register_except_under_ci() {
    let sandbox = Sandbox::new();
    for args in [&["init", "--bare"][..], &["sync"]] {
        Run::of(sandbox.command(args).env("CI", "true")).ok();
    }
    sandbox.run("projects").ok().says("No project is registered");
    sandbox.run("sync").ok();
    assert_eq!(names(&sandbox), ["project"]);
    sandbox.run("uninstall").ok();
    assert_eq!(names(&sandbox), [""; 0]);
}

#[test]
fn projects_are_added_removed_and_pruned() {
    let sandbox = Sandbox::new();
    let odd = "../mon \u{e9}t\u{e9}";
    for folder in ["../a", odd, "."] {
        sandbox.write(&format!("{folder}/skillfoundry.toml"), "");
    }
    sandbox.run("projects add ../a ../nowhere").exits(2).says("no `skillfoundry.toml`");
    Run::of(&mut sandbox.command(&["projects", "add", "../a", odd])).ok();
    sandbox.write("deep/file", "");
    sandbox.run("-C deep projects add").ok();
    sandbox.run("projects add").ok().says("Nothing to do");
    assert_eq!(names(&sandbox), ["a", &odd[3..], "project"]);

    sandbox.run("projects remove ../b").exits(2).says("is not registered");
    sandbox.delete("../a");
    sandbox.delete(odd);
    sandbox.run("projects list").ok().says("gone");
    sandbox.run("projects remove ../a").ok();
    sandbox.run("projects prune --dry-run").ok().says("Would forget 1 project");
    assert_eq!(names(&sandbox).len(), 2);
    sandbox.run("projects prune").ok();
    assert_eq!(names(&sandbox), ["project"]);
    sandbox.run("projects remove").ok();
    assert!(names(&sandbox).is_empty() && sandbox.exists("skillfoundry.toml"));
}

#[test]
fn scan_finds_nested_projects_and_no_dependency() {
    let sandbox = Sandbox::new();
    for folder in ["mono", "mono/apps/web", "mono/node_modules/x", ".trash/y", "mono/target/z"] {
        sandbox.write(&format!("{folder}/skillfoundry.toml"), "");
    }
    sandbox.write("mono/target/CACHEDIR.TAG", "");
    sandbox.write(".gitignore", "*\n");
    sandbox.run("projects scan --dry-run").ok().says("Would register 2 projects");
    assert_eq!(names(&sandbox), [""; 0]);
    sandbox.run("projects scan").ok();
    assert_eq!(names(&sandbox), ["mono", "web"]);
    sandbox.run("projects scan nowhere").exits(2).says("there is no folder `nowhere`");
}

#[test]
fn each_kind_of_checkout_shows_its_branch() {
    let sandbox = Sandbox::new();
    for folder in ["../a", "../a/sub", "../d"] {
        sandbox.write(&format!("{folder}/skillfoundry.toml"), "");
    }
    sandbox.commit("../a");
    sandbox.git("-C ../a worktree add -q -b fix/login ../b");
    sandbox.git("-C ../a worktree add -q --detach ../c");
    sandbox.run("projects add ../a ../a/sub ../b ../c ../d").ok();
    let detached = format!("detached at {}", &sandbox.git("-C ../a rev-parse HEAD")[..7]);
    let json = sandbox.run("projects --json").ok().json();
    assert_eq!(
        column(&json["projects"], "branch"),
        ["main", "main", "fix/login", &detached, "null"]
    );
    sandbox.run("status --all").says("fix/login");
}

#[test]
fn exec_runs_everywhere_and_reports_each_failure() {
    let sandbox = Sandbox::new();
    super::kit(&sandbox, &["pdf"]);
    for folder in ["../a", "../b", "../c", "../d"] {
        sandbox.run(&format!("init {folder} --bare -p claude")).ok();
    }
    sandbox.write("../a/skillfoundry.toml", "broken");
    sandbox.delete("../b");
    let exec = |flag| {
        Run::of(&mut sandbox.command(&["projects", "exec", flag, "--", BINARY, "add", "../kit"]))
    };
    exec("--dry-run").ok().says("Would run in 3 projects");
    assert!(!sandbox.exists("../c/.claude/skills/pdf"));
    exec("-v").exits(1).says("it failed in 1 of 3 projects").says("is gone");
    assert!(sandbox.exists("../c/.claude/skills/pdf") && sandbox.exists("../d/.claude/skills/pdf"));
    let json = exec("--json").exits(1).json();
    assert_eq!(column(&json["projects"], "code"), ["2", "null", "0", "0"]);
    assert!(column(&json["projects"], "stderr")[0].contains("skillfoundry.toml:1"));
    sandbox.run("projects exec -- no-such-program").exits(2).says("there is no program");
}
