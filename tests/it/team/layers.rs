//! Commands that cover the team's layer and the personal one together.

use crate::support::project::{CLAUDE, SHARED, UPSTREAM};
use crate::support::{Sandbox, skill};

const MINE: &str = ".claude/skills/u/SKILL.md";

/// The team has `../pack`, committed. The person has the skill `u` from `../mine`.
fn with_both(platforms: &str) -> Sandbox {
    let sandbox = Sandbox::installed(platforms);
    sandbox.commit(".");
    sandbox.write("../mine/u/SKILL.md", skill("u"));
    sandbox.run("add ../mine --local").ok();
    sandbox
}

#[test]
fn one_report_covers_both_layers() {
    let sandbox = with_both("claude");
    assert!(sandbox.read("skillfoundry.local.toml").starts_with("# Yours alone"));
    sandbox.edit(MINE, "Step 3 ", "Mine ");
    sandbox.edit("../mine/u/SKILL.md", "Step 20 ", "Newer ");
    for command in ["status", "diff", "sync", "update --dry-run", "update u s --dry-run"] {
        sandbox.run(command).ok().says("In your personal layer").never_says("--share");
        let report = sandbox.run(&format!("{command} --json")).ok().json();
        let items = report["items"].as_array().unwrap();
        let local: Vec<_> = items.iter().filter(|it| it["scope"] == "local").collect();
        assert_eq!(local.iter().map(|it| &it["name"]).collect::<Vec<_>>(), ["u"], "{command}");
        assert!(command == "diff" || items.iter().any(|it| it["name"] == "s"), "{command}");
    }
    assert_eq!(sandbox.run("update --check --json").exits(1).json()["pending"], true);
    sandbox.run("sync --check --no-edits").ok();
    sandbox.run("sync --check --no-edits --all").ok();
    let report = sandbox.run("update u --all --commit --json").ok().json();
    assert_eq!(report["projects"][0]["items"][0]["scope"], "local");
    assert!(sandbox.read(MINE).contains("Newer of u."));
    assert_eq!(sandbox.git("rev-list --count HEAD"), "1\n");
}

#[test]
fn a_personal_risk_that_awaits_review_hides_nothing_of_the_teams_result() {
    let sandbox = super::following("--version ^1");
    sandbox.write("../mine/u/SKILL.md", skill("u"));
    sandbox.commit("../mine");
    sandbox.run(&format!("add {} --local", sandbox.url("../mine"))).ok();
    sandbox.edit("../mine/u/SKILL.md", "name: u\n", "name: u\nallowed-tools: Bash\n");
    sandbox.commit("../mine");
    super::release(&sandbox, 3, "v1.1.0");
    sandbox.run("update --all --commit").ok().says("2 skills updated; committed as");
    assert!(sandbox.read(MINE).contains("allowed-tools"));
}

#[test]
fn uninstall_removes_every_layer_and_its_switches() {
    let sandbox = with_both("claude,grok");
    sandbox.run("init --local --platform codex").ok();
    sandbox.run("disable s").ok();
    assert!(sandbox.exists("../home/.codex/config.toml"));
    sandbox.run_changing_nothing("uninstall --dry-run").ok().says("- skill u");
    sandbox.run("uninstall --json").ok().json();
    let names = std::fs::read_dir(sandbox.path(".")).unwrap().map(|it| it.unwrap().file_name());
    assert_eq!(names.collect::<Vec<_>>(), [".git"], "{:?}", sandbox.snapshot(".").keys());
    assert!(!sandbox.exists("../home/.codex/config.toml"));
    assert!(!sandbox.exists("../home/.grok/config.toml"));
    assert!(!sandbox.read(".git/info/exclude").contains("skillfoundry"));
}

#[test]
fn uninstall_leaves_personal_work_where_it_is_and_hidden() {
    let sandbox = with_both("claude");
    sandbox.run("new skill notes --local").ok();
    sandbox.edit(MINE, "Step 3 ", "Mine ");
    sandbox.edit("skillfoundry.local.toml", "[sources.mine]", "# Why I use it\n[sources.mine]");
    sandbox.run("uninstall").ok().says("`skillfoundry.local.toml` has settings or comments");
    assert!(sandbox.read(MINE).contains("Mine of u."));
    assert!(sandbox.exists(".skillfoundry/local/personal/skills/notes/SKILL.md"));
    assert!(!sandbox.git("status --porcelain").contains("??"));
}

#[test]
fn undo_takes_back_a_disable_in_the_hosts_settings_too() {
    let sandbox = Sandbox::installed("claude,codex,grok");
    sandbox.write(".gitignore", ".claude/\n");
    sandbox.commit(".");
    let home =
        || [".codex", ".grok"].map(|it| sandbox.exists(&format!("../home/{it}/config.toml")));
    sandbox.run("disable s").ok();
    assert!(home() == [true; 2] && !sandbox.exists(CLAUDE));
    sandbox.run("list").says("disabled");
    sandbox.run("undo").ok().says("in your personal layer, `disable`");
    assert!(home() == [false; 2] && sandbox.exists(CLAUDE));
    sandbox.run("undo").ok();
    assert!(home() == [true; 2] && !sandbox.exists(CLAUDE));
    sandbox.run("history").says("In your personal layer").says("disable");
    sandbox.delete("skillfoundry.local.toml");
    sandbox.run("sync").ok();
    assert!(home() == [false; 2] && sandbox.exists(CLAUDE));
    assert_eq!(sandbox.git("status --porcelain"), "");
}

#[test]
fn a_personal_item_stays_off_beside_a_personal_host() {
    let sandbox = with_both("claude");
    sandbox.run("init --local --platform codex").ok();
    sandbox.run("disable u").ok();
    sandbox.run("sync --check").ok();
    sandbox.run("show u").says("skillfoundry enable u");
    sandbox.run("enable u").ok();
    assert_eq!(sandbox.read(MINE), skill("u"));
    assert_eq!(sandbox.git("status --porcelain"), "");
    sandbox.run("disable u --global").exits(2).says("in one project");
}

#[test]
fn a_tracked_settings_file_is_named_as_the_reason() {
    let sandbox = Sandbox::installed("claude");
    sandbox.write(".claude/settings.local.json", "{}\n");
    sandbox.commit(".");
    sandbox.run("disable s").ok().says("git rm --cached .claude/settings.local.json");
    assert_eq!(sandbox.git("status --porcelain"), "");
}

#[test]
fn the_team_takes_over_the_copies_of_a_host_that_was_personal() {
    let sandbox = with_both("claude");
    sandbox.run("init --local --platform codex").ok();
    let edited = ".agents/skills/t/SKILL.md";
    sandbox.edit(edited, "Step 3 ", "Mine ");
    sandbox.edit(UPSTREAM, "Step 20 ", "Newer ");
    sandbox.edit("skillfoundry.toml", "\"claude\"", "\"claude\", \"codex\"");
    for command in ["update", "sync"] {
        let run = sandbox.run(command).exits(1);
        run.says("`.agents/skills/t` is your personal copy").never_says("not ours");
    }
    sandbox.both_have(&["Newer of s."]);
    assert!(sandbox.read(edited).contains("Mine of t."));
    assert!(!sandbox.git("status --porcelain -uall").contains(edited));
    sandbox.delete(".agents/skills/t");
    sandbox.run("sync").ok().never_says("warning");
    assert!(sandbox.git("status --porcelain -uall").contains(edited));
    sandbox.run("remove s a").ok();
    assert!(!sandbox.exists(SHARED) && !sandbox.exists(".codex/agents/a.toml"));
}

#[test]
fn copies_that_a_pull_brings_for_a_personal_host_are_no_personal_edit() {
    let sandbox = with_both("claude");
    sandbox.run("init --local --platform codex").ok();
    sandbox.git("clone -q . ../mate");
    sandbox.edit(&format!("../mate/{CLAUDE}"), "Step 3 ", "Ours ");
    sandbox.run("-C ../mate init -p codex").ok();
    sandbox.commit("../mate");
    sandbox.git("pull -q ../mate main");
    sandbox.run("sync").ok().never_says("warning");
    sandbox.both_have(&["Ours of s."]);
    assert_eq!(sandbox.git("status --porcelain"), "");
}

#[test]
fn a_personal_edit_can_be_pushed_without_its_secrets() {
    let sandbox = super::with_pack();
    sandbox.run("init --bare -p claude").ok();
    sandbox.commit(".");
    sandbox.run(&format!("add {} --local", sandbox.url("../pack.git"))).ok();
    sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
    sandbox.write(".claude/skills/s/.env", "HOST=mine\n");
    sandbox.run("push s --yes --branch mine").ok().says("may hold a secret");
    assert_eq!(sandbox.git("-C ../pack.git diff --name-only main mine"), "skills/s/SKILL.md\n");
    sandbox.run("push s --yes").ok();
    sandbox.run("push s --yes").exits(2).says("already has this edit");
}

#[test]
fn a_mistake_in_the_personal_manifest_names_that_file_and_the_cause() {
    let sandbox = with_both("claude");
    let file = "skillfoundry.local.toml";
    let clean = sandbox.read(file);
    for (old, new, exit, cause) in [
        ("platforms = []", "platforms = ['codx']", 2, "no platform `codx`"),
        ("path = \"../mine\"", "", 2, "needs a `git` or a `path`"),
        ("platforms = []", "disabled = ['skill:z']", 0, "`disabled` has `skill:z`"),
        ("platforms = []", "platforms\u{a0}= []", 2, "no-break space"),
        ("# Yours", "```toml\n# Yours", 2, "code fence"),
    ] {
        sandbox.write(file, clean.replace(old, new));
        sandbox.run("sync --dry-run").exits(exit).says(&format!("{file}:")).says(cause);
    }
}

#[test]
fn one_undo_takes_back_an_update_of_both_layers_or_of_neither() {
    for update in ["update", "update --all"] {
        let sandbox = with_both("claude");
        for file in [UPSTREAM, "../mine/u/SKILL.md"] {
            sandbox.edit(file, "Step 20 ", "Newer ");
        }
        let are_newer = || [CLAUDE, MINE].map(|file| sandbox.read(file).contains("Newer "));
        sandbox.run(update).ok();
        sandbox.run_changing_nothing("undo --dry-run").ok().says("`s`").says("`u`");
        sandbox.run("undo").ok();
        assert_eq!(are_newer(), [false; 2]);
        assert_eq!(sandbox.run("undo --json").ok().json()["applied"], true);
        assert_eq!(are_newer(), [true; 2]);
        sandbox.edit(MINE, "Step 3 ", "Mine ");
        sandbox.run_changing_nothing("undo").exits(1).says(MINE).says("`skillfoundry undo 5`");
        sandbox.run("undo 5").ok();
        assert_eq!(are_newer(), [false, true]);
    }
}

#[test]
fn undo_leaves_an_earlier_update_of_the_other_layer() {
    let sandbox = with_both("claude");
    for file in [UPSTREAM, "../mine/u/SKILL.md"] {
        sandbox.edit(file, "Step 20 ", "Newer ");
        sandbox.run("update").ok();
    }
    sandbox.run("undo").ok();
    assert_eq!([CLAUDE, MINE].map(|file| sandbox.read(file).contains("Newer ")), [true, false]);
}

#[test]
fn a_switch_leaves_no_folder_behind_and_claims_no_more_than_it_did() {
    let sandbox = Sandbox::installed("claude,codex,gemini,grok");
    sandbox.commit(".");
    let folders = || [".codex", ".grok"].map(|it| sandbox.exists(&format!("../home/{it}")));
    sandbox.run("disable s").ok().says("not every host follows").never_says("Turned");
    sandbox.run("undo").ok();
    assert_eq!(folders(), [false; 2]);
    std::fs::create_dir(sandbox.path("../home/.codex")).unwrap();
    for command in ["disable s", "disable t", "enable s"] {
        sandbox.run(command).ok();
    }
    sandbox.run("enable t").ok().says("Turned skill `t` on");
    assert_eq!(folders(), [true, false]);
}

#[test]
fn list_can_be_limited_to_the_personal_layer() {
    let sandbox = with_both("claude");
    let list = sandbox.run("list --local --json").ok().json();
    let names: Vec<_> = list["items"].as_array().unwrap().iter().map(|it| &it["name"]).collect();
    assert_eq!(names, ["u"]);
    sandbox.run("remove u").ok();
    sandbox.run("list --local").ok().says("has no items").never_says("Bundled");
}

#[cfg(unix)]
#[test]
fn a_layer_that_a_clone_made_a_link_is_refused_before_anything_behind_it_is_touched() {
    for layer in ["personal", "mirror"] {
        let sandbox = Sandbox::installed("claude");
        sandbox.commit(".");
        sandbox.write("skillfoundry.local.toml", "platforms = [\"codex\"]\n");
        sandbox.write("../elsewhere/pending/letter.txt", "Unsent.\n");
        sandbox.link(&format!(".skillfoundry/local/{layer}"), sandbox.path("../elsewhere"));
        let before = sandbox.snapshot("../elsewhere");
        sandbox.run("sync").says("is behind a link");
        for command in ["update", "undo --local", "uninstall"] {
            sandbox.run(command);
            assert_eq!(sandbox.snapshot("../elsewhere"), before, "{command} with {layer}");
        }
    }
}

#[test]
fn an_older_personal_change_is_undone_around_later_ones() {
    let sandbox = with_both("claude");
    sandbox.write("../mine/v/SKILL.md", skill("v"));
    sandbox.run("update --local").ok();
    sandbox.run("new skill notes --local").ok();
    sandbox.run("undo 2 --local").ok();
    assert!(!sandbox.exists(".claude/skills/v"));
    assert!(sandbox.exists(MINE) && sandbox.exists(".claude/skills/notes"));
}

#[test]
fn uninstall_keeps_a_manifest_whose_comment_follows_a_lone_quote() {
    let sandbox = Sandbox::bare("claude");
    let source = "[sources.old]\npath = '../5\" disk' # From the archive\n";
    sandbox.write("skillfoundry.toml", sandbox.read("skillfoundry.toml") + source);
    sandbox.run("uninstall").ok().says("has settings or comments of yours");
    assert!(sandbox.read("skillfoundry.toml").contains("# From the archive"));
}
