use super::{following, release};
use crate::support::project::CLAUDE;

#[test]
fn an_edit_goes_upstream_and_comes_back_clean() {
    let sandbox = following("--version ^1");
    release(&sandbox, 20, "v1.1.0");
    sandbox.run("push s --yes").exits(2).says("no edit to push");
    sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
    sandbox.write(".claude/skills/s/logo.png", "\0");
    sandbox.delete(".claude/skills/s/references/notes.md");
    sandbox.write(".gitignore", "*.env\n");
    sandbox.write(".claude/skills/s/my.env", "PRIVATE=1\n");
    let branches = || sandbox.git("-C ../pack.git for-each-ref refs/heads");
    let before = branches();
    sandbox.run("push s").exits(2).says("+Mine of s.").says("--yes").never_says("PRIVATE");
    sandbox.run("push s --yes --branch main").exits(2).says("already has `main`");
    assert_eq!(branches(), before);

    sandbox.run_changing_nothing("push s --yes --branch fix").ok().says("Pushed");
    assert!(branches().contains(&before));
    assert_eq!(
        sandbox.git("-C ../pack.git rev-parse fix^"),
        sandbox.git("-C ../pack rev-parse v1.0.0^{}")
    );
    assert_eq!(
        sandbox.git("-C ../pack.git diff --name-status fix^ fix"),
        "M\tskills/s/SKILL.md\nA\tskills/s/logo.png\nD\tskills/s/references/notes.md\n"
    );
    sandbox.delete(".claude/skills/s/my.env");
    sandbox.git("-C ../pack pull -q --no-rebase --no-edit ../pack.git fix");
    release(&sandbox, 25, "v1.2.0");
    sandbox.run("update").ok();
    assert_eq!(sandbox.state("s"), "clean");
    sandbox.both_have(&["Mine of s.", "v1.1.0", "v1.2.0"]);
}

#[test]
fn an_edit_of_one_hosts_entry_deletes_nothing_upstream() {
    let sandbox = super::with_pack();
    sandbox.write("../pack/.mcp.json", r#"{"mcpServers": {"docs": {"command": "theirs"}}}"#);
    release(&sandbox, 20, "v1.1.0");
    super::follow(&sandbox, ".", "--mcp docs");
    sandbox.edit(".mcp.json", "theirs", "mine");
    assert_eq!(sandbox.run("diff docs").ok().says("belongs to one host").stdout, "");
    sandbox.run("push docs --yes").exits(2).says("no edit to push").says("belongs to one host");
}

#[cfg(unix)]
#[test]
fn a_refused_push_says_why() {
    let sandbox = following("");
    sandbox.write("../pack.git/hooks/pre-receive", "#!/bin/sh\necho Members only; exit 1\n");
    sandbox.set_mode("../pack.git/hooks/pre-receive", 0o755);
    sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
    sandbox
        .run("push s --yes")
        .exits(2)
        .says("was refused")
        .says("Members only")
        .never_says("Pushed");
}

#[cfg(unix)]
#[test]
fn a_patch_applies_three_way_and_through_a_link() {
    for is_git in [true, false] {
        let sandbox = super::with_pack();
        sandbox.write("../pack/common/style.md", "Be brief.\n");
        sandbox.link("../pack/skills/s/style.md", "../../common/style.md");
        release(&sandbox, 30, "v1.0.1");
        if is_git {
            super::follow(&sandbox, ".", "");
        } else {
            sandbox.run("init --bare -p claude").ok();
            sandbox.run("add ../pack").ok();
        }
        sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
        sandbox.edit(".claude/skills/s/style.md", "brief", "kind");
        sandbox.write(".claude/skills/s/new.md", "New.\n");
        sandbox.write("../edits.patch", sandbox.run("diff").ok().stdout);
        release(&sandbox, 5, "v1.1.0");
        sandbox.git("-C ../pack apply --3way ../edits.patch");
        assert_eq!(sandbox.read("../pack/common/style.md"), "Be kind.\n");
        assert!(
            sandbox.read("../pack/skills/s/SKILL.md").contains("Mine of s.\nStep 4 of s.\nNew in")
        );
    }
}
