//! What goes wrong on Windows. Each runs on every system, with a link in place of a junction.

use crate::support::project::{CLAUDE, UPSTREAM};
use crate::support::{Run, Sandbox, skill};

#[test]
fn a_project_named_by_its_whole_path_installs_and_a_failed_item_sets_the_status() {
    let sandbox = Sandbox::new();
    sandbox.write_pack();
    sandbox.write("../pack/skills/bad/SKILL.md", "No frontmatter.\n");
    // On Windows these have a drive letter and backslashes.
    let [app, pack] = ["../my app", "../pack"].map(|it| sandbox.path(it).display().to_string());
    Run::of(&mut sandbox.command(&["init", &app, "--bare", "-p", "claude"])).ok();
    Run::of(&mut sandbox.command(&["-C", &app, "add", &pack])).exits(1).says("bad/SKILL.md");
    assert_eq!(sandbox.read(&format!("../my app/{CLAUDE}")), skill("s"));
}

#[test]
fn nothing_is_written_or_deleted_through_a_junction() {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.rename(".claude/skills/s", "../elsewhere");
    #[cfg(unix)]
    sandbox.link(".claude/skills/s", sandbox.path("../elsewhere"));
    #[cfg(windows)]
    Run::of(sandbox.program("cmd").args([
        "/c",
        "mklink",
        "/J",
        r".claude\skills\s",
        r"..\elsewhere",
    ]))
    .ok();
    let before = sandbox.snapshot("../elsewhere");
    sandbox.edit(UPSTREAM, "Step 3 ", "News ");
    sandbox.run("update").exits(1).says("is a link");
    sandbox.run("remove s --force").ok();
    assert_eq!(sandbox.state("s"), "absent");
    assert_eq!(sandbox.snapshot("../elsewhere"), before);
}

#[test]
fn a_path_of_240_characters_is_installed_updated_and_removed() {
    let sandbox = Sandbox::bare("claude");
    let deep = format!("{}/{}/{}.md", "a".repeat(80), "b".repeat(80), "c".repeat(75));
    let (source, copy) = (format!("../pack/skills/s/{deep}"), format!(".claude/skills/s/{deep}"));
    let publish = |text: &str| {
        sandbox.write(&source, text);
        sandbox.commit("../pack");
    };
    sandbox.write_pack();
    sandbox.commit("../pack");
    sandbox.git("-C ../pack config core.longpaths true");
    publish("First.\n");
    sandbox.run(&format!("add {}", sandbox.url("../pack"))).ok();
    publish("Second.\n");
    sandbox.run("update").ok();
    assert_eq!((deep.len(), sandbox.read(&copy)), (240, "Second.\n".into()));
    sandbox.run("remove s").ok();
    assert!(!sandbox.exists(".claude/skills/s"));
}
