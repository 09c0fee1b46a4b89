//! An item is its source and its path. Only a new path can succeed it.

use crate::support::project::{CLAUDE, UPSTREAM};
use crate::support::{Sandbox, skill};

/// Runs a test on a folder source and on a git source. `publish` makes upstream's changes visible.
fn on_both(test: impl Fn(&Sandbox, &str, &dyn Fn())) {
    let sandbox = Sandbox::bare("claude");
    test(&sandbox, "../pack", &|| {});
    let sandbox = Sandbox::bare("claude");
    test(&sandbox, &sandbox.url("../pack"), &|| sandbox.commit("../pack"));
}

#[test]
fn a_sibling_that_was_there_all_along_is_no_successor() {
    on_both(|sandbox, source, publish| {
        sandbox.write(UPSTREAM, skill("s"));
        sandbox.write("../pack/skills/twin/SKILL.md", skill("s").replace("name: s", "name: twin"));
        publish();
        sandbox.run(&format!("add {source} --skill s")).ok();
        sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
        sandbox.delete("../pack/skills/s");
        publish();
        sandbox.run("update").ok().says("stays as your own");
        assert!(!sandbox.exists(".claude/skills/twin") && sandbox.read(CLAUDE).contains("Mine "));
    });
}

#[test]
fn a_namesake_never_takes_an_items_place() {
    on_both(|sandbox, source, publish| {
        let text =
            |topic: &str| skill("s").replace(" of s.\nStep 1", &format!(" of {topic}.\nStep 1"));
        sandbox.write(
            "../pack/plugins/mail/skills/s/SKILL.md",
            text("s") + "Read the mail with care.\n",
        );
        publish();
        sandbox.run(&format!("add {source} --skill s")).ok();
        sandbox.write("../pack/plugins/chat/skills/s/SKILL.md", text("chat"));
        publish();
        sandbox.run_changing_nothing("update").ok();
        sandbox.delete("../pack/plugins/mail");
        publish();
        let run = sandbox.run_changing_nothing("update").exits(1);
        run.says("`plugins/chat/skills/s` may or may not be its successor");
        sandbox.run("remove s").ok();
        sandbox.run(&format!("add {source} --skill s")).ok();
        assert_eq!(sandbox.read(CLAUDE), text("chat"));
    });
}

#[test]
fn a_translation_never_takes_an_items_place() {
    on_both(|sandbox, source, publish| {
        sandbox.write_pack();
        sandbox.write("../pack/docs/fr/skills/s/SKILL.md", skill("s") + "En français.\n");
        publish();
        sandbox.run(&format!("add {source}")).ok();
        sandbox.write(UPSTREAM, "Broken.\n");
        publish();
        sandbox.run_changing_nothing("update").exits(1).says("no frontmatter");
        sandbox.delete("../pack/skills/s");
        publish();
        sandbox.run_changing_nothing("update").exits(1).says("only a mirror or a translation");
    });
}

#[test]
fn a_rename_is_found_across_commits_that_rewrite_the_text() {
    let sandbox = Sandbox::bare("claude");
    sandbox.write(UPSTREAM, skill("s"));
    sandbox.commit("../pack");
    sandbox.run(&format!("add {} --skill s", sandbox.url("../pack"))).ok();
    sandbox.edit(CLAUDE, "Step 30 ", "Mine ");
    let reword = |file: &str, steps: std::ops::Range<u32>| {
        for step in steps {
            sandbox.edit(file, &format!("Step {step} of s"), &format!("Task{step}"));
        }
        sandbox.commit("../pack");
    };
    reword(UPSTREAM, 1..12);
    sandbox.edit(UPSTREAM, "name: s", "name: new");
    sandbox.rename("../pack/skills/s", "../pack/skills/new");
    sandbox.commit("../pack");
    reword("../pack/skills/new/SKILL.md", 12..25);
    sandbox.run("update").ok().says("renamed from `s`");
    let text = sandbox.read(".claude/skills/new/SKILL.md");
    assert!(text.contains("Task24") && text.contains("Mine "), "{text}");
}

#[test]
fn a_checkout_that_never_saw_the_folder_names_the_likely_successor() {
    let sandbox = Sandbox::bare("claude");
    sandbox.write_pack();
    sandbox.run("add ../pack --skill s").ok();
    sandbox.delete(".skillfoundry/local");
    sandbox.edit(UPSTREAM, "name: s", "name: new");
    sandbox.rename("../pack/skills/s", "../pack/skills/new");
    sandbox.run_changing_nothing("update").exits(1).says("`skillfoundry add pack --skill new`");
}

#[test]
fn a_command_follows_the_skill_that_takes_its_name_in_the_same_plugin() {
    on_both(|sandbox, source, publish| {
        let command = "---\ndescription: Ship it\n---\n\nBuild $ARGUMENTS, then ship.\n";
        sandbox.write("../pack/plugins/kit/commands/s.md", command);
        sandbox.write("../pack/plugins/kit/commands/t.md", command);
        publish();
        sandbox.run(&format!("add {source}")).ok();
        sandbox.write(".claude/skills/s/mine.md", "Mine.\n");
        sandbox.delete("../pack/plugins/kit/commands");
        sandbox.write("../pack/plugins/kit/skills/s/SKILL.md", skill("s"));
        sandbox.write("../pack/plugins/other/skills/t/SKILL.md", skill("t"));
        publish();
        let run = sandbox.run("update").exits(1).never_says("skills/s` may or may not");
        run.says("`plugins/other/skills/t` may or may not be its successor");
        assert_eq!(sandbox.read(CLAUDE), skill("s"));
        assert_eq!(sandbox.read(".claude/skills/s/mine.md"), "Mine.\n");
    });
}
