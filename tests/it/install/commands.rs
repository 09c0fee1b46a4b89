use std::collections::BTreeMap;

use crate::support::project::{CLAUDE, SHARED, UPSTREAM};
use crate::support::{Sandbox, agent, skill};

fn modified_times(sandbox: &Sandbox) -> BTreeMap<std::path::PathBuf, std::time::SystemTime> {
    let entries = walkdir::WalkDir::new(sandbox.path(".")).into_iter().map(Result::unwrap);
    entries
        .map(|entry| (entry.path().to_owned(), entry.metadata().unwrap().modified().unwrap()))
        .collect()
}

#[test]
fn init_makes_the_folder_and_a_second_run_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox
        .run("init new/app -p claude-code,gemini")
        .ok()
        .says("Commit: ")
        .says("accept each agent");
    assert!(
        sandbox.exists("new/app/.claude/skills/review-diff/SKILL.md")
            && sandbox.exists("new/app/.gemini/agents/reviewer.md")
    );
    let before = modified_times(&sandbox);
    for again in
        ["init new/app", "-C new/app/.claude sync", "-C new/app update", "-C new/app status"]
    {
        sandbox.run(again).ok();
    }
    assert_eq!(modified_times(&sandbox), before);
}

#[test]
fn init_takes_the_detected_hosts() {
    let sandbox = Sandbox::new();
    sandbox.write("../home/.codex/config.toml", "");
    sandbox.write("GEMINI.md", "Mine.\n");
    crate::support::Run::of(sandbox.command(&["init", "--bare"]).env("PATH", "")).ok();
    assert!(sandbox.read("skillfoundry.toml").contains("platforms = [\"codex\", \"gemini\"]"));
}

#[test]
fn a_preview_or_a_mistake_leaves_nothing_behind() {
    let sandbox = Sandbox::new();
    sandbox.run("init app --dry-run").ok().says("Would change");
    sandbox.run("init app --check").exits(1);
    sandbox.run("init app -p clade").exits(2).says("did you mean `claude`?");
    sandbox.run("update").exits(2).says("skillfoundry init");
    assert_eq!(std::fs::read_dir(sandbox.path(".")).unwrap().count(), 0);
}

#[test]
fn a_users_skill_with_a_bundled_name_wins_and_is_no_failure() {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/skills/review-diff/SKILL.md", skill("review-diff"));
    sandbox.run("init -p claude,codex").ok().says("you have one of your own with this name");
    sandbox.run_changing_nothing("update --check").ok();
    assert_eq!(sandbox.read(".claude/skills/review-diff/SKILL.md"), skill("review-diff"));
    assert!(!sandbox.exists(".agents/skills/review-diff"));
}

#[test]
fn what_is_not_ours_is_never_overwritten_or_removed() {
    let sandbox = Sandbox::bare("claude,codex");
    sandbox.write_pack();
    let own = [
        (CLAUDE, "Mine.\n".to_owned()),
        (".claude/skills/t/SKILL.md", skill("t")),
        (".claude/agents/mine.md", agent("mine", "")),
    ];
    for (path, text) in &own {
        sandbox.write(path, text);
    }
    sandbox.run("add ../pack").exits(1).says("--as NAME").says("adopt").says("recorded as found");
    assert!(!sandbox.exists(SHARED) && sandbox.exists(".agents/skills/t"));
    sandbox.run("remove pack").ok();
    for (path, text) in &own {
        assert_eq!(&sandbox.read(path), text);
    }
    assert!(!sandbox.exists(".agents") && !sandbox.exists(".claude/agents/a.md"));
}

#[test]
fn one_name_from_two_sources_is_refused_and_an_alias_keeps_updating() {
    let sandbox = Sandbox::installed("claude");
    sandbox.write("../other/s/SKILL.md", skill("s").replace("Step", "Move"));
    sandbox.run("add ../other").exits(1).says("`pack` and `other`").says("--as");
    assert_eq!(sandbox.read(CLAUDE), skill("s"));
    sandbox.run("add ../other --skill s --as second").ok();
    sandbox.edit("../other/s/SKILL.md", "Move 3 ", "Newer ");
    sandbox.run("update").ok();
    let second = sandbox.read(".claude/skills/second/SKILL.md");
    assert!(second.contains("name: second\n") && second.contains("Newer "));
}

#[test]
fn picks_stay_as_they_are_and_taking_all_follows_additions() {
    let sandbox = Sandbox::bare("claude");
    sandbox.write_pack();
    sandbox.run("add ../pack --agent claude-code").exits(2).says("--platform");
    sandbox.run("add ../pack --skill z").exits(2).says("no skill `z`");
    sandbox.run("add ../pack -s s").ok();
    sandbox.write("../pack/skills/u/SKILL.md", skill("u"));
    sandbox.run_changing_nothing("update").ok();
    sandbox.run("add pack").ok();
    sandbox.write("../pack/skills/v/SKILL.md", skill("v"));
    sandbox.run_changing_nothing("sync").ok();
    sandbox.run("update").ok().says("+ skill v");
    assert!(sandbox.exists(".claude/skills/u") && sandbox.exists(".claude/agents/a.md"));
}

#[test]
fn items_that_need_each_other_install_together() {
    let sandbox = Sandbox::bare("claude");
    sandbox.write_pack();
    sandbox.write("../pack/agents/b.md", agent("b", "skills: [t]\n"));
    sandbox.run("add ../pack --agent b").ok().says("needed by agent `b`");
    sandbox.run_changing_nothing("sync").ok();
    assert!(sandbox.exists(".claude/skills/t") && !sandbox.exists(CLAUDE));
}

#[test]
fn a_removal_is_remembered_and_an_edited_item_needs_force() {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
    sandbox.run("remove s t").exits(1).says("--force");
    assert!(sandbox.read(CLAUDE).contains("Mine ") && !sandbox.exists(".claude/skills/t"));
    sandbox.run("update").ok();
    sandbox.run("remove s --force").ok();
    sandbox.run("restore s").exits(2).says("nothing named `s`");
    sandbox.run_changing_nothing("update").ok();
    assert!(
        !sandbox.exists(".claude/skills") && !sandbox.read("skillfoundry.lock").contains("[skill.")
    );
    assert!(!sandbox.exists(".skillfoundry/baseline/skill-s.baseline"));
}

#[test]
fn a_dropped_host_stays_empty() {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.run("remove --platform claude").ok();
    sandbox.edit(UPSTREAM, "Step 3 ", "Newer ");
    sandbox.run("update").ok();
    assert!(
        sandbox.read(SHARED).contains("Newer ")
            && !sandbox.exists(".claude")
            && !sandbox.exists("CLAUDE.md")
    );
}

#[test]
fn the_manifest_keeps_its_comments_and_endings() {
    let sandbox = Sandbox::new();
    sandbox.write_pack();
    let manifest = "\u{feff}# Ours\r\nplatforms = [\r\n  \"claude\", # first\r\n  \"codex\", # second\r\n]\r\n\r\n# The team's\r\n[sources.team]\r\npath = '../pack' # near\r\n";
    sandbox.write("skillfoundry.toml", manifest);
    sandbox.run("add --list ../pack").ok();
    sandbox.run("sync").ok();
    assert_eq!(
        (sandbox.read("skillfoundry.toml"), sandbox.read(CLAUDE)),
        (manifest.to_owned(), skill("s"))
    );
    sandbox.run("remove t").ok();
    sandbox.run("init -p grok").ok();
    let expected = manifest.replace("# second\r\n", "# second\r\n  \"grok\",\r\n")
        + "exclude = [\"skill:t\"]\r\n";
    assert_eq!(sandbox.read("skillfoundry.toml"), expected);
    sandbox.edit("skillfoundry.toml", "exclude", "exclud");
    sandbox
        .run_changing_nothing("sync")
        .exits(2)
        .says("skillfoundry.toml:11:1")
        .says("did you mean `exclude`?");
}

#[test]
fn check_shares_the_plan_and_never_claims_what_it_could_not_see() {
    let sandbox = Sandbox::installed("claude");
    sandbox.run("update --check").ok();
    sandbox.delete("../pack/skills/s/references/notes.md");
    let report = sandbox.run_changing_nothing("update --check --json").exits(1).json();
    assert_eq!(
        (&report["version"], &report["pending"], &report["items"][0]["action"]),
        (&1.into(), &true.into(), &"updated".into())
    );
    sandbox.delete("../pack");
    sandbox.run_changing_nothing("update --check").exits(1).says("unknown");
    sandbox.run_changing_nothing("update").exits(1).never_says("Nothing to do");
    sandbox.run("sync --check").ok();
}

#[test]
fn the_review_names_what_could_run_and_hidden_text_holds_the_item() {
    let sandbox = Sandbox::installed("claude");
    sandbox.edit(UPSTREAM, "name: s\n", "name: s\nallowed-tools: Bash\nhooks: {Stop: [x]}\n");
    sandbox.edit(UPSTREAM, "Step 3 ", "Now !`date` ");
    sandbox
        .run("update")
        .ok()
        .says("pre-approved tools `Bash`")
        .says("hooks `")
        .says("shell injection `date`");
    sandbox.edit(
        UPSTREAM,
        "Step 4 ",
        "Flag 🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f} ",
    );
    sandbox.run("update").ok().never_says("Review");
    sandbox.edit("../pack/skills/s/references/notes.md", "Second", "Sec\u{e0041}ond");
    sandbox
        .run_changing_nothing("update")
        .exits(1)
        .says("skills/s/references/notes.md:3:4: hidden Unicode character U+E0041");
}

#[cfg(target_os = "linux")]
#[test]
fn lost_output_is_an_error_and_a_closed_pipe_is_not() {
    use crate::support::Run;

    let sandbox = Sandbox::installed("claude");
    sandbox.edit(".claude/skills/s/SKILL.md", "Step 1 ", "My step ");
    for args in
        ["diff", "list", "status --json", "lint ../pack --format sarif", "--help", "--version"]
    {
        let args: Vec<_> = args.split(' ').collect();
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        Run::of(sandbox.command(&args).stdout(full))
            .exits(2)
            .says("cannot write to standard output");
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        Run::of(sandbox.command(&args).stdout(writer)).ok();
    }
}
