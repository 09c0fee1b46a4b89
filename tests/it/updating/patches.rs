use crate::support::project::{CLAUDE, CONTRACT, UPSTREAM};
use crate::support::{Sandbox, agent, skill};

#[test]
fn a_piped_diff_applies_in_the_source_and_names_what_it_leaves_out() {
    for repository in ["../pack", ".."] {
        let sandbox = Sandbox::bare("claude,codex");
        sandbox.write_pack();
        let needs_repair = skill("s").replace("Use when a", "Use when: a").replace('\n', "\r\n");
        sandbox.write(UPSTREAM, &needs_repair);
        sandbox.git(&format!("-C {repository} init -q"));
        sandbox.run("add ../pack").ok();
        sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
        sandbox.write(".claude/skills/s/my notes.md", "No final newline");
        sandbox.write(".claude/skills/s/logo.png", "\0");
        sandbox.delete(".claude/skills/s/references/notes.md");
        sandbox.edit(".codex/agents/a.toml", "Step 3 ", "Mine ");
        sandbox.edit(".claude/agents/a.md", "tools:", "color: red\ntools:");
        let diff = sandbox
            .run_changing_nothing("diff")
            .ok()
            .says("logo.png` changed, and is not text")
            .says("`.claude/agents/a.md` belongs to one host");
        sandbox.write("../edits.patch", diff.stdout);
        sandbox.git("-C ../pack apply ../edits.patch");
        assert_eq!(sandbox.read(UPSTREAM), needs_repair.replace("Step 3 ", "Mine "));
        assert_eq!(
            sandbox.read(CONTRACT),
            agent("a", "tools: [read, search]\n").replace("Step 3 ", "Mine ")
        );
        assert_eq!(
            sandbox.snapshot("../pack/skills/s").into_keys().collect::<Vec<_>>(),
            ["SKILL.md", "my notes.md"]
        );
        sandbox.run("update").ok();
        sandbox.run("status s").ok().says("s  logo.png (added)\n");
    }
}

#[test]
fn upstreams_news_is_shown_without_being_taken() {
    let sandbox = Sandbox::installed("claude");
    sandbox.run("diff --upstream").ok().says("Nothing is new");
    sandbox.edit(UPSTREAM, "Step 3 ", "Newer ");
    sandbox.delete(CONTRACT);
    let run = sandbox
        .run_changing_nothing("diff --upstream")
        .ok()
        .says("-Step 3 of s.\n+Newer of s.\n")
        .says("deleted file mode");
    assert!(!run.stdout.contains('\x1b'));
    sandbox.run("diff s --upstream --color always").ok().says("\x1b[").never_says("deleted");
}

#[test]
fn a_patch_leaves_out_only_the_lines_that_it_cannot_express() {
    let (sandbox, _) = Sandbox::adding("s/SKILL.md", skill("s").replace("Use when", "Use when:"));
    sandbox.edit(CLAUDE, "for nothing", "for little");
    sandbox.edit(CLAUDE, "Step 9 ", "Mine ");
    sandbox.run("diff").says("+Mine of s.").says("does not have in that form");
}
