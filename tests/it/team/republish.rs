use super::{follow, release, with_pack};
use crate::support::project::CLAUDE;

#[test]
fn a_pack_offers_what_it_installs_with_its_edits() {
    let sandbox = with_pack();
    sandbox.write("../pack/skills/s/logo.png", "\0");
    sandbox.write("../pack/skills/_shared/style.md", "Be brief.\n");
    sandbox.edit("../pack/skills/t/SKILL.md", "Step 1 of t.", "Read [this](../_shared/style.md).");
    release(&sandbox, 30, "v1.0.1");
    follow(&sandbox, "../approved", "");
    sandbox.run("-C ../approved add pack --skill t --as team-t").ok();
    sandbox.run("-C ../approved new skill own").ok();
    sandbox.edit(&format!("../approved/{CLAUDE}"), "Step 3 ", "Approved ");
    sandbox.edit("../approved/.claude/agents/a.md", "Step 4 ", "Approved ");
    sandbox.run("-C ../approved sync").ok();
    sandbox.commit("../approved");
    sandbox.delete("../pack.git");

    sandbox.run("init --bare -p claude,gemini").ok();
    sandbox.run(&format!("add {}", sandbox.url("../approved"))).ok().never_says("broken");
    assert_eq!(
        sandbox.snapshot(".claude/skills/s"),
        sandbox.snapshot("../approved/.claude/skills/s")
    );
    assert!(sandbox.read(".gemini/agents/a.md").contains("Approved of a."));
    assert!(sandbox.exists(".claude/skills/own") && sandbox.exists(".claude/skills/team-t"));
    assert!(sandbox.snapshot(".skillfoundry/files").keys().any(|it| it.ends_with("style.md")));
    assert_eq!(sandbox.state("s"), "clean");

    sandbox.edit(&format!("../approved/{CLAUDE}"), "Step 9 ", "Later ");
    sandbox.run("-C ../approved sync").ok();
    sandbox.commit("../approved");
    sandbox.edit(CLAUDE, "Step 20 ", "Mine ");
    sandbox.run("update").ok();
    sandbox.both_have(&["Approved of s.", "Later of s.", "Mine of s."]);
    sandbox.run("push s --yes").exits(2).says("from another source");
}
