//! A folder outside the project is read only with the user's consent.

use crate::support::{Sandbox, skill};

const REFUSAL: &str = "you have not allowed reading it";

/// A project whose manifest names `source`, beside a private skill in the home folder.
fn cloned(source: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("../home/private/skills/diary/SKILL.md", skill("diary"));
    sandbox.commit("../home/private");
    let source = source.replace("URL", &sandbox.url("../home/private"));
    sandbox
        .write("skillfoundry.toml", format!("platforms = [\"claude\"]\n[sources.x]\n{source}\n"));
    sandbox.commit(".");
    sandbox
}

#[test]
fn a_cloned_manifest_cannot_read_the_home_folder() {
    for source in ["path = \"~/private\"", "path = \"../home/private\"", "git = \"URL\""] {
        let sandbox = cloned(source);
        // The first `sync` registers the project, which must not help the later commands.
        for command in ["sync", "sync --yes", "update", "update --all", "add x", "diff --upstream"]
        {
            let run = sandbox.run(command).says(REFUSAL).never_says("Step 1 of diary");
            assert_ne!(run.code, Some(0), "{command}");
            assert!(!sandbox.exists(".claude/skills/diary"), "{source}: {command}");
        }
    }
}

#[cfg(unix)]
#[test]
fn nor_can_a_link_in_the_project() {
    let sandbox = cloned("path = \"vendor\"");
    sandbox.link("vendor", "../home/private");
    sandbox.run("sync").exits(1).says(REFUSAL);
}

#[test]
fn naming_a_folder_in_add_allows_it_and_no_other() {
    let sandbox = cloned("path = \"~/private\"");
    sandbox.run("add ../home/private --dry-run").ok();
    sandbox.run("add --list ../home").ok();
    sandbox.run("sync").exits(1).says("skillfoundry add --list");
    sandbox.run_changing_nothing("add --list ../home/private").ok();
    sandbox.run("sync").ok();
    assert!(sandbox.exists(".claude/skills/diary/SKILL.md"));
}

#[test]
fn a_clone_gets_the_locked_items_without_reading_the_folder() {
    let sandbox = Sandbox::installed("claude");
    sandbox.delete("../home/.local");
    sandbox.delete(".claude");
    sandbox.run("sync").ok();
    assert!(sandbox.exists(".claude/skills/s/SKILL.md"));
    sandbox.run("update --check").exits(1).says(REFUSAL);
}

#[test]
fn the_rest_of_a_monorepo_may_be_read() {
    let sandbox = Sandbox::new();
    sandbox.write("shared/skills/s/SKILL.md", skill("s"));
    sandbox.write(
        "app/skillfoundry.toml",
        "platforms = [\"claude\"]\n[sources.x]\npath = \"../shared\"\n",
    );
    sandbox.commit(".");
    sandbox.run("-C app sync").ok();
    assert!(sandbox.exists("app/.claude/skills/s/SKILL.md"));
}
