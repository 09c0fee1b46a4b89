//! `status --all`, `sync --all` and `update --all`.

use super::{column, kit, project};
use crate::support::git_server::Server;
use crate::support::{Sandbox, skill};

const UPSTREAM: &str = "../kit/skills/pdf/SKILL.md";

fn copy_in(project: &str) -> String {
    format!("../{project}/.claude/skills/pdf/SKILL.md")
}

/// The projects `../a`, `../b` and `../c`, each with `pdf` and `csv` from `../kit`.
fn three() -> Sandbox {
    let sandbox = Sandbox::new();
    kit(&sandbox, &["pdf", "csv"]);
    for folder in ["../a", "../b", "../c"] {
        project(&sandbox, folder, "../kit");
    }
    sandbox
}

#[track_caller]
fn results(sandbox: &Sandbox, args: &str, code: i32) -> Vec<String> {
    column(&sandbox.run(&format!("{args} --json")).exits(code).json()["projects"], "result")
}

#[test]
fn a_hundred_projects_update_from_one_fetch_past_a_conflict_and_a_gap() {
    let sandbox = Sandbox::new();
    kit(&sandbox, &["pdf", "csv"]);
    sandbox.commit("../kit");
    let server = Server::daemon(&sandbox);
    project(&sandbox, "../all/p0", &server.url("kit"));
    let files = sandbox.snapshot("../all/p0");
    for number in 1..100 {
        for (path, bytes) in &files {
            sandbox.write(&format!("../all/p{number}/{path}"), bytes);
        }
    }
    sandbox.run("projects scan ../all").ok().says("Registered 99 projects");
    sandbox.edit(&copy_in("all/p17"), "Step 5 of", "My step of");
    sandbox.edit(&copy_in("all/p18"), "Step 25 of", "My step of");
    sandbox.delete("../all/p42");
    sandbox.edit(UPSTREAM, "Step 5 of", "Their step of");
    sandbox.commit("../kit");
    let (held, connections) = (sandbox.snapshot("../all/p17"), server.connections());

    let run = sandbox.run("update --all").exits(1).says("98 changed, 1 conflict, 1 gone");

    assert_eq!(server.connections() - connections, 1);
    assert_eq!(run.stdout.lines().count(), 101);
    assert_eq!(sandbox.snapshot("../all/p17"), held);
    assert!(!sandbox.exists("../all/p42"));
    for number in (0..100).filter(|number| ![17, 42].contains(number)) {
        for host in [".claude", ".agents"] {
            let text = sandbox.read(&format!("../all/p{number}/{host}/skills/pdf/SKILL.md"));
            assert!(text.contains("Their step") && text.contains("My step") == (number == 18));
        }
    }
    sandbox.run("status --all").exits(1).says("98 unchanged, 1 conflict, 1 gone");
    sandbox.run("update --all --on-conflict ours").ok().says("1 changed, 98 unchanged, 1 gone");
    assert!(sandbox.read("../all/p17/.agents/skills/pdf/SKILL.md").contains("My step"));
}

#[test]
fn previews_write_nothing_and_only_check_fails() {
    let sandbox = three();
    assert_eq!(results(&sandbox, "update --all --check", 0), ["unchanged"; 3]);
    sandbox.edit(UPSTREAM, "Step 5", "Step five");
    let before = sandbox.snapshot("../a");
    assert_eq!(results(&sandbox, "update --all --dry-run", 0), ["pending"; 3]);
    assert_eq!(results(&sandbox, "update --all --check", 1), ["pending"; 3]);
    assert_eq!(results(&sandbox, "sync --all", 0), ["unchanged"; 3]);
    assert_eq!(sandbox.snapshot("../a"), before);
    assert_eq!(results(&sandbox, "update --all", 0), ["changed"; 3]);
    sandbox.run("-C ../a undo").ok();
    assert_eq!(sandbox.snapshot("../a"), before);
}

#[test]
fn sync_carries_edits_and_status_counts_them() {
    let sandbox = three();
    sandbox.edit(&copy_in("b"), "Step 5", "My step");
    let json = sandbox.run("status --all --json").ok().json();
    assert_eq!(column(&json["projects"][1]["items"], "state"), ["clean", "edited", "clean"]);
    sandbox.run("status --all --check").exits(1).says("2 clean, 1 edited");
    assert_eq!(results(&sandbox, "sync --all", 0), ["unchanged", "changed", "unchanged"]);
    assert!(sandbox.read("../b/.agents/skills/pdf/SKILL.md").contains("My step"));
    sandbox.run("status --all --check").ok();
}

#[test]
fn a_name_passes_over_the_projects_that_lack_it() {
    let sandbox = three();
    sandbox.run("-C ../b remove pdf").ok();
    sandbox.edit(UPSTREAM, "Step 5", "Step five");
    sandbox.edit("../kit/skills/csv/SKILL.md", "Step 5", "Step five");
    assert_eq!(results(&sandbox, "update --all pdf", 0), ["changed", "skipped", "changed"]);
    assert_eq!(sandbox.read("../a/.claude/skills/csv/SKILL.md"), skill("csv"));
    assert_eq!(results(&sandbox, "update --all pdf csv", 0), ["changed"; 3]);
    sandbox.run("update --all pfd").exits(1).says("no project has an item or a source named `pfd`");
}

#[test]
fn a_broken_project_fails_alone() {
    let sandbox = three();
    sandbox.write("../a/skillfoundry.toml", "platfroms = []\n");
    sandbox.delete("../c/skillfoundry.toml");
    sandbox.edit(UPSTREAM, "Step 5", "Step five");
    let without_manifest = sandbox.snapshot("../c");
    assert_eq!(results(&sandbox, "update --all", 1), ["failed", "changed", "gone"]);
    assert_eq!(sandbox.snapshot("../c"), without_manifest);
    sandbox.run("update --all").exits(1).says("did you mean `platforms`?").says("projects prune");
}

#[test]
fn a_source_that_cannot_be_read_is_one_error_and_never_up_to_date() {
    let sandbox = three();
    sandbox.delete("../kit");
    let run = sandbox.run("update --all --check").exits(1).says("3 failed");
    assert_eq!(run.stderr.matches("cannot read the source").count(), 1);
}

#[test]
fn new_risks_are_shown_once_for_all_projects() {
    let sandbox = three();
    sandbox.edit(UPSTREAM, "name: pdf\n", "name: pdf\nallowed-tools: Bash\n");
    for args in ["update --all --dry-run", "update --all"] {
        assert!(!sandbox.read(&copy_in("a")).contains("Bash"));
        let run = sandbox.run(args).ok().says("skill `pdf` from `kit`, in 3 projects: ");
        assert_eq!(run.stderr.matches("Bash").count(), 1);
    }
    assert!(["a", "b", "c"].iter().all(|it| sandbox.read(&copy_in(it)).contains("Bash")));
}

#[test]
fn doing_nothing_is_no_success() {
    let sandbox = Sandbox::new();
    sandbox.run("update --all").exits(2).says("no project is registered");
    sandbox.run("init ../a --bare").ok();
    sandbox.run("-g sync --all").exits(2).says("does not go with `--global`");
    sandbox.delete("../a");
    sandbox.run("sync --all").exits(1).says("every registered project is gone");
}
