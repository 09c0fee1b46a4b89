use crate::support::project::{CLAUDE, SHARED, UPSTREAM};
use crate::support::{Sandbox, skill};

fn committed(platforms: &str) -> Sandbox {
    let sandbox = Sandbox::installed(platforms);
    sandbox.commit(".");
    sandbox
}

#[track_caller]
fn leaves_no_trace(sandbox: &Sandbox) {
    assert_eq!(sandbox.git("status --porcelain"), "");
    sandbox.run("sync --check").ok();
}

#[test]
fn personal_items_are_installed_updated_and_removed_out_of_gits_sight() {
    let sandbox = committed("claude,codex");
    sandbox.write("../mine/u/SKILL.md", skill("u"));
    sandbox.run("add ../mine --local").ok();
    sandbox.run("new skill notes --local").ok();
    assert!(sandbox.read("skillfoundry.local.toml").contains("[sources.mine]"));
    assert!(sandbox.exists(".agents/skills/notes/SKILL.md"));
    sandbox.edit(".claude/skills/u/SKILL.md", "Step 3 ", "Mine ");
    sandbox.edit("../mine/u/SKILL.md", "Step 20 ", "Newer ");
    sandbox.run("update").ok();
    let text = sandbox.read(".claude/skills/u/SKILL.md");
    assert!(text.contains("Mine of u.") && text.contains("Newer of u."), "{text}");
    leaves_no_trace(&sandbox);
    sandbox.run("list").says("local").never_says("unmanaged");
    sandbox.run("add ../pack --skill s --local").exits(2).says("is the team's");
    sandbox.run("remove u --force").ok();
    assert!(!sandbox.exists(".claude/skills/u"));
    sandbox.run("undo --local").ok();
    assert_eq!(sandbox.read(".claude/skills/u/SKILL.md"), text);
    leaves_no_trace(&sandbox);
}

#[test]
fn a_personal_host_gets_the_teams_items_and_follows_them() {
    let sandbox = committed("claude");
    sandbox.run("init --local --platform codex").ok();
    assert!(sandbox.exists(SHARED) && sandbox.exists(".codex/agents/a.toml"));
    leaves_no_trace(&sandbox);
    sandbox.edit(CLAUDE, "Step 3 ", "Ours ");
    sandbox.edit(UPSTREAM, "Step 20 ", "Newer ");
    sandbox.run("update").ok();
    sandbox.both_have(&["Ours of s.", "Newer of s."]);
    sandbox.commit(".");
    assert!(
        !sandbox.git("ls-files").contains(".agents")
            && !sandbox.read("skillfoundry.lock").contains("codex")
    );
    sandbox.run("remove --local --platform codex").ok();
    assert!(!sandbox.exists(SHARED));

    let sandbox = committed("codex");
    sandbox.run("init --local --platform gemini").ok().never_says("the team's");
    assert!(sandbox.exists(".gemini/agents/a.md"));
    leaves_no_trace(&sandbox);
}

#[test]
fn a_tracked_item_is_turned_off_by_each_hosts_switch() {
    let sandbox = committed("claude,codex,gemini,grok");
    sandbox.write("../home/.codex/config.toml", "model = \"mine\"\n");
    sandbox.run("disable s").ok().says("stays on in Gemini CLI:");
    sandbox.run("disable t a").ok();
    let settings: serde_json::Value = sandbox.read(".claude/settings.local.json").parse().unwrap();
    assert_eq!(
        [&settings["skillOverrides"]["s"], &settings["permissions"]["deny"][0]],
        ["off", "Agent(a)"]
    );
    assert_eq!(sandbox.read("../home/.codex/config.toml").matches("enabled = false").count(), 2);
    assert!(sandbox.read("../home/.grok/config.toml").contains(".claude/skills/s"));
    assert!(sandbox.exists(CLAUDE));
    leaves_no_trace(&sandbox);
    sandbox.run("enable s t a").ok();
    assert!(
        !sandbox.exists(".claude/settings.local.json")
            && !sandbox.exists("../home/.grok/config.toml")
    );
    assert_eq!(sandbox.read("../home/.codex/config.toml").trim_end(), "model = \"mine\"");
}

#[test]
fn an_ignored_copy_goes_and_stays_away_until_it_is_enabled() {
    let sandbox = Sandbox::installed("claude,gemini");
    sandbox.write(".gitignore", ".claude/\n.agents/\n");
    sandbox.commit(".");
    sandbox.edit(".claude/skills/t/SKILL.md", "Step 3 ", "Mine ");
    sandbox.run("disable s").ok().never_says("stays on");
    sandbox.run("disable t").ok();
    sandbox.run("sync").ok();
    assert!(!sandbox.exists(CLAUDE) && !sandbox.exists(SHARED));
    assert!(sandbox.read(".claude/skills/t/SKILL.md").contains("Mine of t."));
    leaves_no_trace(&sandbox);
    sandbox.run("enable s").ok();
    assert_eq!(sandbox.read(CLAUDE), skill("s"));
}

#[test]
fn dotfiles_set_a_machine_up_with_their_edits() {
    let old = Sandbox::new();
    old.write_pack();
    for command in ["init -g --bare -p claude", "add -g ../pack", "new -g skill own"] {
        old.run(command).ok();
    }
    old.edit(&format!("../home/{CLAUDE}"), "Step 3 ", "Mine ");
    old.run("sync -g").ok();
    old.delete("../pack");
    let new = Sandbox::new();
    for (path, content) in old.snapshot("../home/.local/share/skillfoundry/global") {
        new.write(&format!("../dotfiles/{path}"), content);
    }
    new.run("init -g --from ../home").exits(2).says("there is no");
    new.run("init -g --from ../dotfiles").ok();
    assert_eq!(new.snapshot("../home/.claude"), old.snapshot("../home/.claude"));
}

#[test]
fn enable_gives_back_the_users_own_setting_and_names_one_that_keeps_the_item_off() {
    let sandbox = committed("claude");
    let file = ".claude/settings.local.json";
    let own = "{ \"skillOverrides\": { \"s\": \"name-only\", \"t\": \"off\" } }\n";
    sandbox.write(file, own);
    sandbox.run("disable s t").ok();
    assert!(!sandbox.read(file).contains("name-only"));
    sandbox.run("enable s t").ok().says("skill `t` stays off").never_says("`s` stays off");
    assert_eq!(sandbox.read(file), own);
}

#[test]
fn a_personal_source_that_is_behind_is_seen_and_updated_with_every_project() {
    let sandbox = super::with_pack();
    sandbox.run("init --bare -p claude").ok();
    sandbox.commit(".");
    sandbox.run(&format!("add {} --version ^1 --local", sandbox.url("../pack.git"))).ok();
    super::release(&sandbox, 3, "v1.1.0");
    for command in ["outdated", "outdated pack", "outdated --all", "update --all --check"] {
        sandbox.run(command).exits(1);
    }
    sandbox.run("update --all").ok();
    assert!(sandbox.read(CLAUDE).contains("New in v1.1.0"));
    sandbox.run("outdated").ok();
    leaves_no_trace(&sandbox);
}

#[test]
fn the_commands_that_new_suggests_reach_the_new_item() {
    for layer in ["--local", "--global"] {
        let sandbox = Sandbox::bare("claude");
        sandbox.git("init -q");
        sandbox.run("init --global --bare -p claude").ok();
        let new = sandbox.run(&format!("new skill notes {layer}")).ok();
        let source = new.stdout.trim();
        sandbox.write(source, sandbox.read(source) + "Keep them short.\n");
        let suggested = new.stderr.split('`').filter_map(|it| it.strip_prefix("skillfoundry "));
        let [sync, lint] = suggested.collect::<Vec<_>>()[..] else { panic!("{new:?}") };
        sandbox.run(sync).ok().says("skill notes");
        sandbox.run(lint).says("Checked 1 skill");
    }
}
