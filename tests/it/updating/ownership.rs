//! Telling the user's change from stale text, damage and things that are not ours.

use crate::support::project::{CLAUDE, CONTRACT, SHARED, UPSTREAM};
use crate::support::{Run, Sandbox, skill};

const NOTES: [&str; 2] =
    [".claude/skills/s/references/notes.md", ".agents/skills/s/references/notes.md"];

/// Commits the manifest, the lock and the baselines, and none of the copies.
fn commit_state(sandbox: &Sandbox, folder: &str) {
    sandbox.git(&format!("-C {folder} add skillfoundry.toml skillfoundry.lock .skillfoundry"));
    sandbox.git(&format!("-C {folder} commit -q -m state"));
}

/// A teammate updates in `../clone` and commits no copy, and we pull.
fn pull_an_update(sandbox: &Sandbox) {
    sandbox.git("clone -q . ../clone");
    sandbox.run("-C ../clone sync").ok();
    for file in [UPSTREAM, CONTRACT] {
        sandbox.edit(file, "Step 20 ", "Theirs ");
    }
    sandbox.run("-C ../clone update").ok();
    commit_state(sandbox, "../clone");
    sandbox.git("pull -q ../clone main");
}

#[test]
fn a_copy_that_git_does_not_move_is_stale_however_git_is_told() {
    let setups: [fn(&Sandbox, &str); 4] = [
        |_, _| {},
        |sandbox, file| {
            drop(Run::of(sandbox.program("git").args(["config", "core.excludesFile", file])).ok());
        },
        |sandbox, file| {
            drop(
                Run::of(sandbox.program("git").args([
                    "config",
                    "--global",
                    "core.excludesFile",
                    file,
                ]))
                .ok(),
            );
        },
        |sandbox, file| {
            sandbox.write("../included", format!("[core]\n\texcludesFile = \"{file}\"\n"));
            let included = sandbox.path("../included");
            Run::of(
                sandbox.program("git").args(["config", "--global", "include.path"]).arg(included),
            )
            .ok();
        },
    ];
    for (index, setup) in setups.into_iter().enumerate() {
        let sandbox = Sandbox::installed("claude,codex");
        sandbox.git("init -q -b main");
        sandbox.write("../my patterns", ".claude/\n.agents/\n.codex/\n");
        setup(&sandbox, &sandbox.path("../my patterns").display().to_string().replace('\\', "/"));
        commit_state(&sandbox, ".");
        pull_an_update(&sandbox);
        sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
        sandbox.run_changing_nothing("update --check").exits(1);
        let said = sandbox.run("sync").ok().stderr;
        assert_eq!(said.contains("in this checkout only"), index > 0, "{said}");
        sandbox.both_have(&["Mine ", "Theirs "]);
        assert_eq!(sandbox.state("a"), "clean");
        assert!(sandbox.read(".codex/agents/a.toml").contains("Theirs "));
    }
}

#[test]
fn a_tracked_copy_that_a_commit_left_behind_is_stale_in_every_clone() {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.commit(".");
    pull_an_update(&sandbox);
    sandbox.git("clone -q . ../fresh");
    for folder in [".", "../fresh"] {
        sandbox.run(&format!("-C {folder} sync --check")).exits(1);
        sandbox.run(&format!("-C {folder} sync")).ok().never_says("your edit");
        for copy in [SHARED, ".codex/agents/a.toml"] {
            assert!(sandbox.read(&format!("{folder}/{copy}")).contains("Theirs "));
        }
    }
}

#[test]
fn a_file_is_a_teammates_deletion_only_if_git_ever_had_it() {
    for was_committed in [false, true] {
        let sandbox = Sandbox::installed("claude,codex");
        if was_committed {
            sandbox.commit(".");
        }
        for file in NOTES {
            sandbox.delete(file);
        }
        sandbox.commit(".");
        sandbox.git("clone -q . ../clone");
        sandbox.run("-C ../clone sync").ok();
        assert_eq!(sandbox.exists(&format!("../clone/{}", NOTES[0])), !was_committed);
    }
}

#[test]
fn an_emptied_file_stays_empty_once_every_copy_agrees() {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.write(NOTES[0], "");
    sandbox.run_changing_nothing("update").exits(1).says("is empty in `.claude/skills/s`");
    sandbox.run("sync s --from claude").ok();
    sandbox.run("update").ok();
    assert_eq!(NOTES.map(|file| sandbox.read(file)), ["", ""]);
}

#[test]
fn a_formatted_copy_is_clean_and_goes_with_an_uninstall() {
    let sandbox = Sandbox::bare("claude,codex");
    sandbox.write_pack();
    sandbox.edit(UPSTREAM, "Step 3 of s.", "\n* One\n* Two\n");
    sandbox.run("add ../pack").ok();
    sandbox.edit(CLAUDE, "* One\n* Two", "- One\n- Two");
    sandbox.edit(".claude/agents/a.md", "name: a", "name:   'a'");
    sandbox.edit("AGENTS.md", "## Skills", "\n##   Skills");
    sandbox.run_changing_nothing("update").ok().says("Nothing to do");
    sandbox.run("uninstall").ok();
    assert!(sandbox.snapshot(".").is_empty());
}

#[test]
fn an_unread_file_in_the_way_holds_only_its_item() {
    let obstacles: [fn(&Sandbox); 2] = [
        |sandbox| {
            sandbox.write(".claude/skills/s/references/__pycache__/x.pyc", "x");
            sandbox.delete("../pack/skills/s/references");
            sandbox.write("../pack/skills/s/references", "Now a file.\n");
        },
        |sandbox| {
            sandbox.write(".gitignore", ".claude/skills/s/config.json\n");
            sandbox.write(".claude/skills/s/config.json", "mine");
            sandbox.write(".agents/skills/s/config.json", "other");
        },
    ];
    for obstacle in obstacles {
        let sandbox = Sandbox::installed("claude,codex");
        obstacle(&sandbox);
        let before = sandbox.snapshot(".claude/skills/s");
        sandbox.edit(CONTRACT, "Step 20 ", "Theirs ");
        sandbox.run("update").exits(1).says("is in the way of");
        assert!(sandbox.read(".claude/agents/a.md").contains("Theirs "));
        assert_eq!(sandbox.snapshot(".claude/skills/s"), before);
    }
}

#[test]
fn what_macos_and_windows_put_beside_a_file_is_no_edit() {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.write(".claude/skills/s/._SKILL.md", "x");
    sandbox.write(".claude/skills/s/SKILL.md:Zone.Identifier", "x");
    sandbox.run_changing_nothing("sync").ok().says("Nothing to do");
}

#[cfg(unix)]
#[test]
fn a_link_to_another_copy_is_served_by_it_and_replaced_when_that_goes() {
    let sandbox = Sandbox::installed("claude,codex,cursor");
    sandbox.delete(".claude/skills/s");
    sandbox.link(".claude/skills/s", "../../.agents/skills/s");
    sandbox.delete(".cursor/agents/a.md");
    sandbox.link(".cursor/agents/a.md", "../../.claude/agents/a.md");
    assert_eq!([sandbox.state("s"), sandbox.state("a")], ["clean", "clean"]);
    sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
    sandbox.run("remove --platform codex,cursor").ok();
    assert!(!sandbox.path(".claude/skills/s").is_symlink() && !sandbox.exists(".agents"));
    sandbox.run("uninstall").ok();
    assert!(sandbox.read(CLAUDE).contains("Mine "));
}

#[cfg(unix)]
#[test]
fn upstreams_fix_to_a_scripts_line_endings_arrives() {
    let sandbox = Sandbox::installed("claude");
    for script in ["#!/bin/sh\r\necho a\r\n", "#!/bin/sh\necho a\n", "#!/bin/sh\necho b\n"] {
        sandbox.write("../pack/skills/s/run", script);
        sandbox.run("update").ok();
        assert_eq!(sandbox.read(".claude/skills/s/run"), script);
        sandbox.delete(".claude/skills/s");
        sandbox.run("sync").ok();
        assert_eq!(sandbox.read(".claude/skills/s/run"), script);
    }
}

/// On a disk that ignores case, the old and the new name are one file.
#[test]
fn a_rename_by_case_is_followed_and_can_be_undone() {
    let sandbox = Sandbox::installed("claude");
    sandbox.edit(NOTES[0], "First", "Mine");
    sandbox.write(".claude/skills/s/references/mine.md", "Mine.\n");
    sandbox.rename("../pack/skills/s/references", "../pack/skills/s/References");
    sandbox.run("update").ok();
    sandbox.run("undo").ok();
    assert!(sandbox.read(NOTES[0]).contains("Mine"));
    sandbox.run("update").ok();
    sandbox.edit("../pack/skills/s/References/notes.md", "Third", "Theirs");
    sandbox.run("update").ok();
    let merged = sandbox.read(".claude/skills/s/References/notes.md");
    assert!(merged.contains("Mine") && merged.contains("Theirs"));
}

#[test]
fn undo_refuses_to_delete_the_last_copy_of_a_file_of_yours() {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.write(".claude/skills/s/mine.md", "Mine.\n");
    let entry = sandbox.run("sync --json").ok().json()["history"].clone();
    sandbox.delete(".claude/skills/s");
    sandbox
        .run_changing_nothing(&format!("undo {entry}"))
        .exits(1)
        .says(".agents/skills/s/mine.md");
}

#[test]
fn a_huge_baseline_is_refused_unread() {
    let sandbox = Sandbox::installed("claude");
    let baseline = sandbox.path(".skillfoundry/baseline/skill-s.baseline");
    std::fs::File::create(baseline).unwrap().set_len(1 << 30).unwrap();
    sandbox.run("status").exits(1).says("is larger than 256 MiB");
}

#[test]
fn an_item_that_no_host_takes_yet_waits_in_the_lock() {
    let sandbox = Sandbox::bare("pi");
    sandbox.write_pack();
    sandbox.run("add ../pack").ok().says("agent `a`: none of your hosts takes this kind");
    sandbox.run("init -p claude").ok();
    assert!(sandbox.exists(".claude/agents/a.md"));
}

#[test]
fn an_empty_git_folder_is_no_repository() {
    let sandbox = Sandbox::installed("claude,codex");
    std::fs::create_dir(sandbox.path("../.git")).unwrap();
    sandbox.edit(CLAUDE, "Step 3 ", "Mine ");
    sandbox.run("sync").ok();
    sandbox.both_have(&["Mine "]);
}

#[test]
fn the_cache_of_unchanged_items_never_changes_a_plan() {
    let changes: [fn(&Sandbox); 9] = [
        |_| {},
        |sandbox| sandbox.edit(CLAUDE, "Step 3 ", "Stop 3 "),
        |sandbox| sandbox.write(".agents/skills/s/references/mine.md", "Mine.\n"),
        |sandbox| sandbox.delete(".codex/agents/a.toml"),
        |sandbox| sandbox.edit(CONTRACT, "Step 3 ", "Stop 3 "),
        |sandbox| sandbox.write("../pack/skills/t/new.md", skill("t")),
        |sandbox| sandbox.write(".skillfoundry/baseline/skill-t.baseline", "{}"),
        |sandbox| sandbox.edit("skillfoundry.toml", "\"codex\"", "\"gemini\""),
        |sandbox| {
            sandbox.write(".skillfoundry/platforms/claude.toml", "agents.models.inherit = \"x\"\n");
        },
    ];
    let sandbox = Sandbox::installed("claude,codex");
    for (index, change) in changes.into_iter().enumerate() {
        // A file is not trusted to be unchanged until the clock has moved on from its last write.
        std::thread::sleep(std::time::Duration::from_millis(60));
        sandbox.run("update").ok();
        change(&sandbox);
        let cached = sandbox.run("update --dry-run --json").json();
        let mut command = sandbox.command(&["update", "--dry-run", "--json"]);
        let uncached =
            Run::of(command.env("XDG_CACHE_HOME", sandbox.path(&format!("../cache-{index}"))));
        assert_eq!(cached, uncached.json(), "change {index}");
        assert_eq!(cached["files"] == 0, index == 0);
        sandbox.run("update").ok();
        sandbox.run("restore pack").ok();
    }
    assert!(!sandbox.snapshot("../cache-0").is_empty(), "the variable must move the cache");
}

#[test]
fn a_tracked_copy_that_git_resets_after_an_update_is_stale() {
    for committed in ["", "skillfoundry.lock .skillfoundry .claude"] {
        let sandbox = Sandbox::installed("claude,codex");
        sandbox.commit(".");
        sandbox.edit(UPSTREAM, "Step 20 ", "Theirs ");
        sandbox.run("update").ok();
        if !committed.is_empty() {
            sandbox.git(&format!("commit -q -m partial {committed}"));
        }
        sandbox.git("checkout -q -- .claude .agents");
        sandbox.run("sync").ok().never_says("your edit");
        sandbox.both_have(&["Theirs "]);
    }
}

#[test]
fn going_back_to_an_older_text_on_purpose_is_an_edit_and_resetting_an_edit_drops_it() {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.commit(".");
    sandbox.edit(UPSTREAM, "Step 20 ", "Theirs ");
    sandbox.delete("../pack/skills/s/references");
    sandbox.run("update").ok();
    sandbox.commit(".");
    sandbox.git("checkout -q HEAD~1 -- .claude/skills/s");
    sandbox.run("sync").ok();
    assert_eq!((sandbox.read(SHARED), sandbox.exists(NOTES[1])), (skill("s"), true));

    sandbox.git(&format!("checkout -q HEAD -- {CLAUDE} {SHARED}"));
    sandbox.run("sync").ok().says("`SKILL.md` is no longer edited");
    sandbox.both_have(&["Theirs "]);
}
