//! `new` and `build`.

use crate::support::Sandbox;

#[test]
fn a_new_item_is_the_projects_own_and_reaches_every_host() {
    let sandbox = Sandbox::bare("all");
    sandbox.run_changing_nothing("new skill deploy --dry-run").ok();
    assert_eq!(
        sandbox.run("new skill deploy").ok().stdout,
        ".skillfoundry/skills/deploy/SKILL.md\n"
    );
    sandbox.run("new agent checker").ok();
    assert!(
        sandbox.exists(".agents/skills/deploy/SKILL.md")
            && sandbox.exists(".codex/agents/checker.toml")
    );
    sandbox.run("lint --strict").ok();

    sandbox.edit(".skillfoundry/skills/deploy/SKILL.md", "What to read first", "Read this");
    sandbox.run_changing_nothing("new skill deploy").exits(2).says("already exists");
    sandbox.run("sync").ok();
    assert!(sandbox.read(".claude/skills/deploy/SKILL.md").contains("Read this"));
    sandbox.run_changing_nothing("new skill ../x").exits(2).says("not a valid name");
}

#[test]
fn a_new_item_never_replaces_a_hand_written_or_installed_one() {
    let sandbox = Sandbox::installed("claude");
    sandbox.write(".claude/skills/mine/SKILL.md", "Mine.");
    sandbox.run_changing_nothing("new skill mine").exits(2).says("adopt");
    sandbox.run_changing_nothing("new skill s").exits(2).says("already installed");
}

#[test]
fn without_a_manifest_it_goes_into_the_pack() {
    let sandbox = Sandbox::new();
    sandbox.run("new skill deploy").ok();
    sandbox.run("new agent checker").ok();
    assert_eq!(
        sandbox.snapshot(".").into_keys().collect::<Vec<_>>(),
        ["agents/checker.md", "skills/deploy/SKILL.md", "skills/deploy/evals/eval_queries.json"]
    );
    sandbox.run("lint --strict").ok();
}

#[test]
fn build_gives_what_an_install_gives_without_its_state() {
    let sandbox = Sandbox::installed("all");
    sandbox.run("-C ../pack build . --out dist").ok();
    let mut installed = sandbox.snapshot(".");
    installed.retain(|path, _| path.starts_with('.') && !path.contains("skillfoundry"));
    assert!(sandbox.snapshot("../pack/dist") == installed);
    assert!(!sandbox.exists("../pack/dist/.skillfoundry"));
    sandbox.run("-C ../pack build . --out dist --check").ok().says("Nothing to do");
}

#[test]
fn build_replaces_only_what_it_wrote() {
    let sandbox = Sandbox::new();
    sandbox.write_pack();
    let (build, built) = ("build ../pack --out dist -p claude", "dist/.claude/skills/s/SKILL.md");
    sandbox.run(build).ok();
    sandbox.edit("../pack/skills/s/SKILL.md", "Step 1 ", "First ");
    sandbox.run_changing_nothing(&format!("{build} --check")).exits(1);
    sandbox.run(build).ok();
    sandbox.edit(built, "First ", "Mine ");
    sandbox.run_changing_nothing(build).exits(1).says("--force");
    sandbox.run(&format!("{build} --force")).ok();
    assert!(sandbox.read(built).contains("First "));
}
