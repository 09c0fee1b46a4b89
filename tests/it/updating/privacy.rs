//! What git ignores stays in this checkout, and what the lock names reaches every clone.

use crate::support::project::{CLAUDE, CONTRACT, SHARED, UPSTREAM};
use crate::support::{Run, Sandbox, skill};

const HOSTS: &str = ".claude/\n.agents/\n.codex/\n";

fn ignoring(patterns: &str) -> Sandbox {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.write(".gitignore", patterns);
    sandbox.commit(".");
    sandbox
}

#[track_caller]
fn assert_never_committed(sandbox: &Sandbox, text: &str) {
    sandbox.commit(".");
    let found = Run::of(sandbox.program("git").args(["grep", "-l", text]));
    assert_eq!((found.code, &*found.stdout), (Some(1), ""));
}

fn is_anywhere(sandbox: &Sandbox, text: &str) -> bool {
    Run::of(sandbox.program("git").args(["grep", "--no-index", "-q", text])).code == Some(0)
}

#[test]
fn an_edit_to_ignored_copies_says_that_it_is_private_until_it_is_shared() {
    let sandbox = ignoring(&format!("{HOSTS}.env\n"));
    sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
    sandbox.edit(".codex/agents/a.toml", "name =", "model = \"mine\"\nname =");
    sandbox.write(".claude/skills/s/logo.png", b"\0Mine");
    sandbox.write(".claude/skills/s/.env", "SECRET");
    sandbox.run("sync").ok().says("`skillfoundry sync s --share`").never_says("every copy has");
    sandbox.run("status").ok().says("in this checkout only");
    assert_eq!(sandbox.git("status --porcelain"), "");

    sandbox
        .run("sync s a --share")
        .ok()
        .says("every copy has your edit")
        .never_says("checkout only");
    assert_never_committed(&sandbox, "SECRET");
    sandbox.git("clone -q . ../clone");
    sandbox.delete("../pack");
    sandbox.run("-C ../clone sync --offline").ok();
    for folder in [".agents", ".codex"] {
        assert_eq!(sandbox.snapshot(&format!("../clone/{folder}")), sandbox.snapshot(folder));
    }
}

#[test]
fn nothing_in_an_ignored_copy_reaches_a_tracked_one() {
    let sandbox = ignoring(".claude/\n");
    sandbox.write(".claude/skills/s/.env", "SECRET");
    sandbox.edit(CLAUDE, "Step 3 ", "SECRET ");
    sandbox.edit(".claude/agents/a.md", "Step 3 ", "SECRET ");
    sandbox.edit(UPSTREAM, "Step 20 ", "Theirs ");
    sandbox.run("update").ok();
    assert!(sandbox.read(CLAUDE).contains("SECRET ") && sandbox.read(CLAUDE).contains("Theirs "));
    assert_never_committed(&sandbox, "SECRET");
}

#[test]
fn a_file_that_is_ignored_only_later_leaves_the_committed_files() {
    let sandbox = ignoring("");
    sandbox.write(".claude/skills/s/.env", "SECRET");
    sandbox.run("sync").ok();
    sandbox.write(".gitignore", ".env\n");
    sandbox.run("sync s --share").ok();
    assert_eq!(sandbox.read(".claude/skills/s/.env"), "SECRET");
    assert_never_committed(&sandbox, "SECRET");
}

#[test]
fn a_skills_own_ignore_file_holds_in_an_ignored_copy() {
    let sandbox = ignoring(HOSTS);
    sandbox.write("../pack/skills/s/.gitignore", "keys/\n");
    sandbox.run("update").ok();
    sandbox.write(".claude/skills/s/keys/mine", "SECRET");
    sandbox.run("sync s --share").ok();
    assert!(!sandbox.exists(".agents/skills/s/keys"));
    assert_never_committed(&sandbox, "SECRET");
}

#[cfg(unix)]
#[test]
fn a_carried_file_gets_no_wider_permissions() {
    let sandbox = ignoring(HOSTS);
    sandbox.write(".claude/skills/s/token", "SECRET");
    sandbox.set_mode(".claude/skills/s/token", 0o600);
    sandbox.run("sync").ok();
    for file in [".agents/skills/s/token", ".skillfoundry/local/texts/skill-s.baseline"] {
        assert_eq!(sandbox.mode(file), 0o600, "{file}");
    }
}

#[test]
fn a_deletion_in_an_ignored_copy_stays() {
    let sandbox = ignoring(HOSTS);
    sandbox.write(".claude/skills/s/token", "SECRET");
    sandbox.run("sync").ok();
    sandbox.delete(".claude/skills/s/token");
    sandbox.delete(".claude/skills/s/references/notes.md");
    sandbox.run("update").ok();
    sandbox.both_have(&[]);
    assert_eq!(sandbox.snapshot(".claude/skills/s").into_keys().collect::<Vec<_>>(), ["SKILL.md"]);
}

#[test]
fn a_private_edit_survives_a_branch_that_tracks_the_copies() {
    let sandbox = ignoring("");
    sandbox.git("branch old");
    sandbox.write(".gitignore", HOSTS);
    sandbox.git("rm -rq --cached .claude .agents .codex");
    sandbox.commit(".");
    sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
    sandbox.run("sync").ok();

    sandbox.git("checkout -q old");
    sandbox.run("sync").ok().says("in no copy").never_says("every copy has");
    assert_eq!(sandbox.git("status --porcelain"), "");
    sandbox.git("checkout -q main");
    sandbox.run("sync").ok();
    sandbox.both_have(&["Mine "]);

    sandbox.git("checkout -q old");
    sandbox.run("uninstall").ok().says("skill-s.baseline` stays");
    assert!(is_anywhere(&sandbox, "Mine of s"));
}

#[test]
fn ignored_edits_and_files_move_with_a_renamed_item() {
    let sandbox = ignoring(&format!("{HOSTS}.env\n"));
    sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
    sandbox.write(".claude/skills/s/.env", "SECRET");
    sandbox.rename("../pack/skills/s", "../pack/skills/z");
    sandbox.write("../pack/skills/z/SKILL.md", skill("s").replace("name: s", "name: z"));
    sandbox.edit(CONTRACT, "Step 20 ", "Theirs ");
    sandbox.run("update").ok().says("renamed from `s`");
    assert!(!sandbox.exists(".claude/skills/s") && !sandbox.exists(SHARED));
    assert!(sandbox.read(".agents/skills/z/SKILL.md").contains("Mine "));
    assert_eq!(sandbox.read(".claude/skills/z/.env"), "SECRET");
    assert_never_committed(&sandbox, "SECRET\\|Mine");
}

#[test]
fn a_teammates_rename_takes_ignored_edits_and_files_along() {
    let sandbox = ignoring(&format!("{HOSTS}.env\n"));
    sandbox.git("clone -q . ../clone");
    sandbox.run("-C ../clone sync -y").ok();
    sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
    sandbox.write(".claude/skills/s/.env", "SECRET");
    sandbox.rename("../pack/skills/s", "../pack/skills/z");
    sandbox.write("../pack/skills/z/SKILL.md", skill("s").replace("name: s", "name: z"));
    sandbox.run("-C ../clone update").ok();
    sandbox.commit("../clone");
    sandbox.git("pull -q ../clone main");
    sandbox.run("sync").ok();
    assert!(!sandbox.exists(".claude/skills/s") && !sandbox.exists(SHARED));
    assert!(sandbox.read(".agents/skills/z/SKILL.md").contains("Mine "));
    assert_eq!(sandbox.read(".claude/skills/z/.env"), "SECRET");
    assert_eq!(sandbox.git("status --porcelain"), "");
}

#[cfg(unix)]
#[test]
fn what_looks_like_a_secret_is_not_shared_even_without_a_pattern() {
    let sandbox = ignoring(HOSTS);
    sandbox.write(".claude/skills/s/.env", "SECRET");
    sandbox.write(".claude/skills/s/key", "SECRET");
    sandbox.set_mode(".claude/skills/s/key", 0o600);
    sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
    sandbox.run("sync").ok();
    sandbox
        .run("sync s --share")
        .ok()
        .says("`.env`, `key` may hold a secret")
        .says("skill-s.edits");
    assert_never_committed(&sandbox, "SECRET");
    assert!(sandbox.read(".skillfoundry/baseline/skill-s.edits").contains("Mine"));
}

#[test]
fn an_ignore_file_does_not_go_while_it_hides_a_file() {
    let sandbox = ignoring("");
    sandbox.write(".claude/skills/s/.gitignore", ".env\n");
    sandbox.write(".claude/skills/s/.env", "SECRET");
    sandbox.run("sync").ok();
    sandbox.run_changing_nothing("restore s").exits(1).says("would no longer keep");
    sandbox.run("remove s --force").ok();
    assert_never_committed(&sandbox, "SECRET");
}

#[test]
fn a_shared_edit_whose_text_was_not_committed_names_the_file() {
    let sandbox = ignoring(HOSTS);
    sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
    sandbox.run("sync s --share").ok();
    sandbox.git("commit -qam edit");
    sandbox.git("clone -q . ../clone");
    sandbox.run("-C ../clone sync").exits(1).says("commit `.skillfoundry/baseline/skill-s.edits`");
}
