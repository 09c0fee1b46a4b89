use crate::support::project::{CLAUDE, CONTRACT, SHARED, UPSTREAM};
use crate::support::{Sandbox, skill};

/// Both sides have changed step 3, and each has changed one more line.
fn clashing() -> Sandbox {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
    sandbox.edit(CLAUDE, "Step 9 ", "Also mine ");
    sandbox.edit(UPSTREAM, "Step 3 ", "Theirs ");
    sandbox.edit(UPSTREAM, "Step 20 ", "Also theirs ");
    sandbox
}

#[test]
fn a_conflict_holds_the_whole_item_and_the_others_go_ahead() {
    let sandbox = clashing();
    sandbox.write(".gitignore", "*.rej\n*.orig\n");
    sandbox.edit("../pack/skills/s/references/notes.md", "First", "Newer");
    for _ in 0..2 {
        sandbox
            .run_changing_nothing("update -y")
            .exits(1)
            .says("`SKILL.md` changed on both sides at line 8")
            .says("--on-conflict");
    }
    assert_eq!(sandbox.state("s"), "conflict");
    sandbox.edit(CONTRACT, "Step 3 ", "Newer ");
    sandbox.run("update").exits(1);
    assert!(
        sandbox.read(".claude/agents/a.md").contains("Newer ")
            && sandbox.read(SHARED) == skill("s")
    );
    sandbox.edit(CLAUDE, "Mine ", "Theirs ");
    sandbox.run("update").ok();
    assert_eq!(sandbox.state("s"), "edited");
}

#[test]
fn ours_and_theirs_decide_only_what_clashes() {
    for (side, stands, goes) in [("ours", "Mine ", "Theirs "), ("theirs", "Theirs ", "Mine ")] {
        let sandbox = clashing();
        sandbox.run(&format!("update --on-conflict {side}")).ok();
        sandbox.both_have(&[stands, "Also mine ", "Also theirs "]);
        assert!(!sandbox.read(CLAUDE).contains(goes));
        sandbox.run_changing_nothing("update").ok();
    }
}

#[test]
fn markers_stay_a_conflict_until_one_copy_is_settled() {
    let sandbox = clashing();
    sandbox.run("update --on-conflict markers").exits(1).says("conflict markers");
    let block = "<<<<<<< yours\nMine of s.\n=======\nTheirs of s.\n>>>>>>> upstream\n";
    sandbox.both_have(&[block]);
    assert_eq!(sandbox.state("s"), "conflict");
    sandbox.run_changing_nothing("sync").exits(1);
    sandbox.edit(SHARED, block, "Both of s.\n");
    sandbox.run("sync").ok();
    sandbox.both_have(&["Step 2 of s.\nBoth of s.\nStep 4", "Also theirs "]);
}

#[test]
fn a_binary_or_a_file_added_on_both_sides_is_taken_whole() {
    for (name, base) in [("logo.png", Some(&b"\0base"[..])), ("new.md", None)] {
        let sandbox = Sandbox::installed("claude,codex");
        let [mine, theirs] =
            [format!(".claude/skills/s/{name}"), format!("../pack/skills/s/{name}")];
        if let Some(base) = base {
            sandbox.write(&theirs, base);
        }
        sandbox.run("update").ok();
        sandbox.write(&mine, "\0mine");
        sandbox.write(&theirs, "\0theirs");
        sandbox.run_changing_nothing("update").exits(1).says(name);
        sandbox.run("update --on-conflict ours").ok();
        assert_eq!(sandbox.read(&format!(".agents/skills/s/{name}")), "\0mine");
    }
}

#[test]
fn copies_that_clash_wait_for_a_choice() {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.edit(CLAUDE, "Step 3 ", "Left ");
    sandbox.edit(SHARED, "Step 3 ", "Right ");
    sandbox.write(".claude/skills/s/extra.md", "Extra.\n");
    sandbox.run_changing_nothing("sync --on-conflict theirs").exits(1).says("--from PLATFORM");
    sandbox.run_changing_nothing("sync s --from grok --dry-run").ok();
    sandbox.run("diff s --from claude").ok().says("+Left ");
    sandbox.run("sync s --from codex").ok();
    sandbox.both_have(&["Right "]);
    assert!(sandbox.exists(".agents/skills/s/extra.md"));
    sandbox.run("undo").ok();
    assert!(sandbox.read(CLAUDE).contains("Left "));
}

#[test]
fn a_broken_copy_is_neither_carried_nor_overwritten() {
    let cases = [
        ("s", CLAUDE, "\n---\n", "\n"),
        ("s", CLAUDE, "description: ", "description: [unclosed "),
        ("s", CLAUDE, "Step 3 of s.\n", "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n"),
        ("a", ".claude/agents/a.md", "tools: ", "tools: [unclosed "),
        (
            "a",
            ".claude/agents/a.md",
            "Step 3 of a.\n",
            "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n",
        ),
    ];
    for (name, file, old, new) in cases {
        let sandbox = Sandbox::installed("claude,codex");
        let sound = sandbox.snapshot(".");
        sandbox.edit(file, old, new);
        sandbox.run_changing_nothing("update --on-conflict theirs").exits(1).says(file);
        assert_eq!(sandbox.state(name), "conflict");
        for way_out in [format!("sync {name} --from codex"), format!("restore {name}")] {
            sandbox.run(&way_out).ok();
            assert_eq!(sandbox.snapshot("."), sound);
            sandbox.run("undo").ok();
        }
    }
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.edit(".codex/agents/a.toml", "\"\"\"", "\"");
    sandbox.run_changing_nothing("sync").exits(1).says("no longer parses");
}

#[test]
fn the_chosen_copy_wins_only_where_copies_clash() {
    for (host, winner) in [("claude", "Left "), ("codex", "Right ")] {
        let sandbox = Sandbox::installed("claude,codex");
        for (copy, word, step) in [(CLAUDE, "Left ", "Step 9 "), (SHARED, "Right ", "Step 20 ")] {
            sandbox.edit(copy, "Step 3 ", word);
            sandbox.edit(copy, step, &format!("Only {word}here "));
        }
        sandbox.run(&format!("sync s --from {host}")).ok();
        sandbox.both_have(&[&format!("\n{winner}of s"), "Only Left here", "Only Right here"]);
    }
}

#[test]
fn the_summary_says_what_was_not_kept() {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
    sandbox.edit(UPSTREAM, "Step 3 ", "News ");
    sandbox.delete(".claude/skills/s/references/notes.md");
    sandbox.edit("../pack/skills/s/references/notes.md", "First", "Newest");
    (sandbox.run("update --on-conflict theirs").ok())
        .says("upstream's text replaces yours")
        .says("upstream changed `references/notes.md`, which you deleted")
        .never_says("has your edit");
}
