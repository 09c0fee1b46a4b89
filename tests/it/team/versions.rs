use super::{follow, following, release, with_pack};
use crate::support::project::{CLAUDE, UPSTREAM};
use crate::support::{Run, Sandbox, skill};

#[track_caller]
fn versions(sandbox: &Sandbox, exit: i32) -> [String; 3] {
    let report = sandbox.run_changing_nothing("outdated --json").exits(exit).json();
    ["locked", "wanted", "newest"].map(|key| report["sources"][0][key].as_str().unwrap().to_owned())
}

#[test]
fn a_range_follows_its_newest_tag_and_only_an_update_moves_it() {
    let sandbox = following("--version ^1.0 --skill s");
    assert_eq!(versions(&sandbox, 0), ["v1.0.0"; 3]);
    release(&sandbox, 3, "v1.1.0");
    release(&sandbox, 9, "v2.0.0");
    assert_eq!(versions(&sandbox, 1), ["v1.0.0", "v1.1.0", "v2.0.0"]);
    sandbox.run("add pack --skill t").ok();
    sandbox.run_changing_nothing("update --offline").ok();
    sandbox.run("status").ok().says("pack is at v1.0.0");
    sandbox.run("update").ok();
    assert!(sandbox.read(CLAUDE).contains("v1.1.0") && !sandbox.read(CLAUDE).contains("v2.0.0"));
    sandbox.run("list").says("pack@v1.1.0");
    sandbox.run("sync --check").ok();
    sandbox.run("update pack --to ^2").ok();
    assert_eq!(versions(&sandbox, 0), ["v2.0.0"; 3]);
}

#[test]
fn a_branch_is_behind_only_when_an_item_has_changed() {
    for follows in ["", "--ref main"] {
        let sandbox = following(follows);
        sandbox.write("../pack/README.md", "About.\n");
        sandbox.commit("../pack");
        sandbox.git("-C ../pack push -q ../pack.git main");
        versions(&sandbox, 0);
        release(&sandbox, 3, "v1.1.0");
        let [locked, wanted, _] = versions(&sandbox, 1);
        assert_eq!(locked, sandbox.git("-C ../pack rev-parse v1.0.0^{}").trim());
        assert_eq!(wanted, sandbox.git("-C ../pack rev-parse main").trim());
        sandbox.run("update t").ok();
        versions(&sandbox, 1);
        sandbox.run("update").ok();
        versions(&sandbox, 0);
    }
}

#[test]
fn moving_a_pin_changes_nothing_else() {
    let sandbox = following("--ref v1.0.0 --skill s");
    sandbox.write("../other/u/SKILL.md", skill("u"));
    sandbox.run("add ../other").ok();
    sandbox.edit("../other/u/SKILL.md", "Step 3 ", "Newer ");
    release(&sandbox, 3, "v1.1.0");
    let manifest = sandbox.read("skillfoundry.toml");
    sandbox.run_changing_nothing("update pack --to v9").exits(2).says("no branch or tag `v9`");
    sandbox.run("update pack --to next-year").says("choose from `v1.1.0`, `v1.0.0`, `main`");
    sandbox.run("update pack --to v1.1.0").ok();
    assert_eq!(sandbox.read("skillfoundry.toml"), manifest.replace("v1.0.0", "v1.1.0"));
    assert!(sandbox.read(CLAUDE).contains("v1.1.0") && !sandbox.exists(".claude/skills/t"));
    assert_eq!(sandbox.read(".claude/skills/u/SKILL.md"), skill("u"));
}

#[test]
fn what_cannot_be_known_is_never_up_to_date() {
    let sandbox = following("--version ^1");
    sandbox.run_changing_nothing("add pack --version ^3").exits(2).says("newest are `v1.0.0`");
    sandbox.run_changing_nothing("add pack --version soon").exits(2).says("not a range");
    sandbox.run("outdated --offline").exits(2);
    sandbox.edit("skillfoundry.toml", "^1", "^3");
    for command in ["outdated", "outdated --all", "update --check"] {
        sandbox
            .run(command)
            .exits(1)
            .says("no tag meets the version `^3`")
            .never_says("Up to date");
    }
    sandbox.edit("skillfoundry.toml", "^3", "^1");
    sandbox.delete("../pack.git");
    for command in ["outdated", "outdated --all", "update --check"] {
        sandbox
            .run(command)
            .exits(1)
            .says("cannot fetch")
            .never_says("Up to date")
            .never_says("--offline");
    }
}

#[test]
fn many_projects_ask_a_remote_once_and_a_group_picks_some() {
    let sandbox = with_pack();
    for (folder, follows) in
        [("../a", "--ref v1.0.0"), ("../b", "--version ^1"), ("../c", "--version ~1.0")]
    {
        follow(&sandbox, folder, follows);
    }
    release(&sandbox, 3, "v1.1.0");
    let mut command = sandbox.command(&["outdated", "--all", "--json"]);
    let report = Run::of(command.env("GIT_TRACE", sandbox.path("../trace"))).exits(1).json();
    assert_eq!(report["sources"].as_array().unwrap().len(), 3);
    assert_eq!(sandbox.read("../trace").matches("built-in: git upload-pack").count(), 1);

    sandbox.run("projects add --group web ../a ../b").ok();
    sandbox.run("projects remove --group web ../b").ok();
    sandbox.run("update --group wbe").exits(2).says("did you mean `web`");
    sandbox.run("update pack --to v1.1.0 --group web").ok().says("1 project");
    sandbox.run("outdated --group web").ok();
    sandbox.run("outdated --all").exits(1).says("Behind: 2 of 3");
}

#[test]
fn a_review_has_the_commits_the_sizes_and_only_the_new_risks() {
    let sandbox = with_pack();
    sandbox.edit(UPSTREAM, "name: s\n", "name: s\nallowed-tools: Read\n");
    release(&sandbox, 2, "v1.0.1");
    follow(&sandbox, ".", "--ref v1.0.1");
    sandbox.edit(UPSTREAM, "Step 20 of s.", "Run !`make all` first.");
    release(&sandbox, 3, "v1.1.0");
    let old = sandbox.git("-C ../pack rev-parse --short=7 v1.0.1^{}");
    sandbox
        .run_changing_nothing("diff pack --upstream --stat --to v1.1.0")
        .ok()
        .says(&format!("pack: v1.0.1 ({}) -> v1.1.0", old.trim()))
        .says("* Rewrite-step-3")
        .says("+2 -2 lines")
        .says("always")
        .says("shell injection `make all`")
        .never_says("Rewrite-step-2")
        .never_says("pre-approved");
}

#[test]
fn a_check_can_cover_nested_projects_and_refuse_edits() {
    let sandbox = Sandbox::installed("claude");
    sandbox.run("init apps/web --bare -p claude").ok();
    sandbox.run("-C apps/web add ../../../pack").ok();
    sandbox.run("sync --check --recursive --no-edits").ok().says("2 projects");
    sandbox.edit(&format!("apps/web/{CLAUDE}"), "Step 3 ", "Mine ");
    sandbox.run("sync --check --recursive").ok();
    sandbox.run("sync --check --no-edits").ok();
    sandbox.run("sync --check --recursive --no-edits").exits(1).says("skill `s` is edited");
    sandbox.run("-C apps/web sync --check --no-edits").exits(1);
    sandbox.delete("apps/web/.claude/skills/t");
    sandbox.run("sync --check --recursive").exits(1);
}

#[test]
fn a_preview_names_the_release_past_a_pin() {
    for follows in ["--ref v1.0.0", "--version ~1.0"] {
        let sandbox = following(follows);
        sandbox.run("update --check").ok().never_says("past its pin");
        release(&sandbox, 3, "v1.1.0");
        for command in ["update --check", "update --all --check", "diff --upstream --stat"] {
            sandbox.run(command).ok().says("v1.1.0 of `pack` is out, past its pin");
        }
        sandbox.run("outdated --all").exits(1).says("--to v1.1.0 --all`");
    }
}

#[test]
fn a_moved_tag_is_explained() {
    let sandbox = following("--ref v1.0.0");
    release(&sandbox, 3, "scratch");
    sandbox.git("-C ../pack.git tag -f v1.0.0 main");
    sandbox.run("outdated").exits(1).says("the tag was moved").says("diff pack --upstream");
    sandbox.run("update").ok();
    sandbox.run("outdated").ok().never_says("moved");
}

#[test]
fn a_long_review_lists_the_commits_that_change_the_items() {
    let sandbox = following("--version ^1");
    release(&sandbox, 3, "v1.0.1");
    for number in 0..31 {
        sandbox.write("../pack/README.md", number.to_string());
        sandbox.git("-C ../pack add -A");
        sandbox.git("-C ../pack commit -q -m Readme");
    }
    release(&sandbox, 4, "v1.1.0");
    let review = sandbox.run("diff --upstream --stat").ok();
    review.says("Rewrite-step-3").says("31 commits to other files").never_says("Readme");
}

#[test]
fn projects_with_nothing_to_do_start_no_git() {
    let sandbox = Sandbox::installed("claude");
    sandbox.commit(".");
    let mut command = sandbox.command(&["update", "--all"]);
    Run::of(command.env("GIT_TRACE", sandbox.path("../trace"))).ok().says("main");
    assert!(!sandbox.exists("../trace"), "{}", sandbox.read("../trace"));
}

#[test]
fn only_an_update_that_covers_the_bundled_pack_names_its_release() {
    let sandbox = following("--version ^1");
    sandbox.run("add bundled --skill write-go").ok();
    sandbox.run("update pack").ok().never_says("self-update");
    for command in ["update", "update bundled", "update write-go"] {
        sandbox.run(command).ok().says("self-update");
    }
}

#[test]
fn an_update_that_writes_markers_moves_the_tag() {
    let sandbox = following("--version ^1");
    sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
    release(&sandbox, 3, "v1.1.0");
    sandbox.run("update").exits(1);
    sandbox.run("status").says("pack is at v1.0.0");
    sandbox.run("update --on-conflict markers").exits(1);
    sandbox.run("status").exits(1).says("pack is at v1.1.0");
    sandbox.run("list").says("pack@v1.1.0").never_says("v1.0.0");
    sandbox.run("update --check").exits(1);
}
