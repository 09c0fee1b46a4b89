//! Sources, and everything that a clone brings, are untrusted.

use crate::support::project::{CLAUDE, UPSTREAM};
use crate::support::{BINARY, Run, Sandbox, skill};

/// Runs each writing command, and asserts that nothing outside the project or in `.git` changed.
#[track_caller]
fn stays_inside(sandbox: &Sandbox) {
    sandbox.write("../outside/s/SKILL.md", skill("s"));
    sandbox.write(".git/hooks/s/SKILL.md", skill("s"));
    let watched = || ["../outside", ".git"].map(|folder| sandbox.snapshot(folder));
    let before = watched();
    for command in
        ["status", "sync", "update", "restore s", "undo", "remove s --force", "uninstall"]
    {
        let run = sandbox.run(command);
        assert!(run.code.is_some_and(|code| code <= 2), "{command}: {run:?}");
        assert!(watched() == before, "`{command}` reached outside");
    }
}

#[test]
fn a_lock_cannot_name_a_place_outside() {
    for (old, new) in [
        (".claude/skills/*", "../outside/*"),
        (".claude/skills/*", ".git/hooks/*"),
        (".claude/skills/*", ".GIT/hooks/*"),
        (".claude/skills/*", ".claude/skills/*/../../../../outside/s"),
        ("file.\"SKILL.md\"", "file.\"../../../../outside/s/SKILL.md\""),
        ("[skill.s]", "[skill.\"../../../outside/s\"]"),
        ("[shared.\"CLAUDE.md\"]", "[shared.\"../outside/s/SKILL.md\"]"),
        ("CLAUDE.md#*", "../outside/s/SKILL.md#*"),
        (
            "[shared.\"CLAUDE.md\"]",
            "[fragment.\"../outside/s/SKILL.md\"]\nrenderer = 1\ntext = \"x\"",
        ),
    ] {
        let sandbox = Sandbox::installed("claude");
        sandbox.edit("skillfoundry.lock", old, new);
        assert_ne!(sandbox.run("sync").code, Some(0), "{new}");
        stays_inside(&sandbox);
    }
    let sandbox = Sandbox::installed("claude");
    sandbox.edit(
        "skillfoundry.lock",
        ".claude/skills/*",
        &format!("{}/*", sandbox.path("../outside").display()),
    );
    stays_inside(&sandbox);
}

#[test]
fn an_override_or_an_alias_cannot_lead_outside() {
    for line in [
        "skills.project = \"../outside\"",
        "skills.project = \".git/hooks\"",
        "skills.project = \"/tmp\"",
        "agents.suffix = \"/../../../../outside/a.md\"",
        "instructions.file = \"../outside/s/SKILL.md\"",
        "instructions.file = \".git/config\"",
        "skills.extras.x = { when = [\"name\"], template = \"codex-policy.yaml\", inside = \"../../../../outside/x\" }",
        "skills.extras.x = { when = [\"name\"], template = \"../../outside/s/SKILL.md\", inside = \"x\" }",
    ] {
        let sandbox = Sandbox::installed("claude");
        sandbox.write(".skillfoundry/platforms/claude.toml", line);
        assert_ne!(sandbox.run("sync").code, Some(0), "{line}");
        stays_inside(&sandbox);
    }
    let sandbox = Sandbox::installed("claude");
    sandbox.write(
        "skillfoundry.toml",
        sandbox.read("skillfoundry.toml") + "aliases = { t = \"../../../outside/t\" }\n",
    );
    sandbox.run("sync").exits(2).says("not a valid name");
}

#[test]
fn no_link_in_a_project_is_written_through() {
    let links = [
        (".claude/skills", "../outside"),
        (".claude/skills", ".git/hooks"),
        (".claude/skills/s", "../outside/s"),
        (".claude/skills/s/references", "../outside/s"),
        (CLAUDE, "../outside/s/SKILL.md"),
        (".claude/agents/a.md", "../outside/s/SKILL.md"),
        ("AGENTS.md", "../outside/s/SKILL.md"),
        ("skillfoundry.lock", "../outside/lock"),
        (".skillfoundry", "../outside"),
        (".skillfoundry/baseline/skill-s.baseline", "../outside/s/SKILL.md"),
        (".skillfoundry/local/history", "../outside"),
        (".skillfoundry/local/write.lock", "../outside/new"),
    ];
    for (link, target) in links {
        let sandbox = Sandbox::installed("claude,codex");
        sandbox.delete(link);
        sandbox.link(link, sandbox.path(target));
        sandbox.edit(UPSTREAM, "Step 3 ", "Newer ");
        sandbox.edit("../pack/skills/s/references/notes.md", "First", "Newer");
        sandbox.write("../outside/s/SKILL.md", skill("s"));
        assert_ne!(sandbox.run("update").code, Some(0), "{link}");
        stays_inside(&sandbox);
    }
}

#[test]
fn a_link_in_a_copy_is_reported_and_never_carried() {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.write("../outside/key", "private");
    sandbox.link(".claude/skills/s/key", sandbox.path("../outside/key"));
    sandbox.run_changing_nothing("sync").ok().says("`key` in `.claude/skills/s` is a link");
}

#[test]
fn a_host_folder_that_leads_into_a_source_is_refused() {
    let sandbox = Sandbox::bare("claude");
    sandbox.write("skills/s/SKILL.md", skill("s"));
    sandbox.link(".claude/skills", "../skills");
    sandbox.run_changing_nothing("add skills").exits(2).says("are one place");
    sandbox.run_changing_nothing("add .").exits(2).says("are one place");
}

#[test]
fn a_planted_journal_cannot_reach_outside() {
    for path in ["../outside/s/SKILL.md", ".git/hooks/s/SKILL.md", "through/s/SKILL.md"] {
        let sandbox = Sandbox::installed("claude");
        sandbox.link("through", "../outside");
        let digest = skillfoundry::base::digest::Digest::of(skill("s").as_bytes());
        let heading = r#"{"time":"2020-01-01T00:00:00Z","command":"x","summary":"","files":1}"#;
        let journal = format!(
            "{heading}\n{{\"path\":\"{path}\",\"before\":null,\"after\":\"{digest}\",\"role\":\"generated\"}}"
        );
        sandbox.write(".skillfoundry/local/pending/journal", &journal);
        sandbox.write(".skillfoundry/local/history/99/journal", &journal);
        stays_inside(&sandbox);
        let _ = std::fs::remove_dir_all(sandbox.path(".skillfoundry/local/pending"));
        stays_inside(&sandbox);
    }
}

#[test]
fn a_sources_links_are_followed_only_inside_it() {
    for is_git in [false, true] {
        let sandbox = Sandbox::bare("claude");
        sandbox.write_pack();
        sandbox.write("../outside/key", "private");
        sandbox.write("../pack/shared/guide.md", "Guide.\n");
        sandbox.link("../pack/skills/s/shared", "../../shared");
        sandbox.link("../pack/skills/s/key", "../../../outside/key");
        sandbox.link("../pack/skills/s/config", "../../.git/config");
        sandbox.link("../pack/skills/s/loop", "..");
        sandbox.commit("../pack");
        let source = if is_git { sandbox.url("../pack") } else { "../pack".to_owned() };
        sandbox.run(&format!("add {source}")).ok().says("`skills/s/key` is a link");
        let files: Vec<String> = sandbox.snapshot(".claude/skills/s").into_keys().collect();
        assert_eq!(files, ["SKILL.md", "references/notes.md", "shared/guide.md"]);
    }
}

#[test]
fn a_manifest_cannot_make_git_run_a_command() {
    let sandbox = Sandbox::installed("claude");
    sandbox.commit("../pack");
    let touch = format!("touch {}", sandbox.path("../ran").display());
    let url = sandbox.url("../pack");
    for table in [
        format!("git = \"ext::{touch}\""),
        format!("git = \"--upload-pack={touch}\""),
        format!("git = \"{url}\"\nref = \"--upload-pack={touch}\""),
    ] {
        sandbox.write(
            "skillfoundry.toml",
            format!("platforms = [\"claude\"]\n[sources.pack]\n{table}\n"),
        );
        sandbox.run_changing_nothing("update").exits(1);
        assert!(!sandbox.exists("../ran"));
    }
}

#[test]
fn text_from_a_source_stays_text() {
    let header = "name: \"../../\\e[31mx\"\ndescription: \"Use it\\ntools: Bash\\n---\\n\\e]0;title\\a\"\ntools: [read]";
    let (sandbox, run) = Sandbox::adding(
        "agents/a.md",
        format!("---\n{header}\n---\n\"\"\"\nsandbox_mode = \"off\"\n'''\n"),
    );
    run.ok().never_says("\x1b");
    sandbox.run("add ../pack --list").ok().never_says("\x1b");
    for file in [".claude/agents/31mx.md", ".cursor/agents/31mx.md"] {
        assert_eq!(
            sandbox
                .read(file)
                .lines()
                .filter(|line| line.starts_with("tools:"))
                .collect::<Vec<_>>(),
            ["tools: Read"]
        );
    }
    let codex: toml_edit::DocumentMut = sandbox.read(".codex/agents/31mx.toml").parse().unwrap();
    assert_eq!(codex["sandbox_mode"].as_str(), Some("read-only"));
}

#[test]
fn each_limit_refuses_its_item_by_name_under_a_memory_cap() {
    let sandbox = Sandbox::bare("claude");
    let write = |name: &str, text: String| sandbox.write(&format!("../pack/{name}/SKILL.md"), text);
    for name in ["s", "big-file", "many", "deep"] {
        write(name, skill(name));
    }
    write(
        "header",
        skill("header").replace("name:", &format!("x: {}\nname:", "y".repeat(64 << 10))),
    );
    write("long", skill("long") + &"z".repeat(4 << 20));
    let bomb: String = (1..30)
        .map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1))
        .collect::<Vec<_>>()
        .concat();
    write("bomb", skill("bomb").replace("name:", &format!("a0: &a0 x\n{bomb}name:")));
    std::fs::File::create(sandbox.path("../pack/big-file/data")).unwrap().set_len(8 << 30).unwrap();
    (0..10_000).for_each(|number| {
        drop(std::fs::File::create(sandbox.path(&format!("../pack/many/{number}"))).unwrap());
    });
    sandbox.write(&format!("../pack/deep/{}x", "d/".repeat(33)), "");
    let capped = "ulimit -d 400000 2>/dev/null; RAYON_NUM_THREADS=2 exec \"$0\" add ../pack";
    let run = Run::of(sandbox.program("sh").args(["-c", capped, BINARY])).exits(1);
    for (name, cause) in [
        ("header", "64 KiB"),
        ("long", "4 MiB"),
        ("bomb", "too much"),
        ("big-file", "100 MiB"),
        ("many", "10000"),
        ("deep", "32 levels"),
    ] {
        assert!(
            run.stderr
                .lines()
                .any(|line| line.contains(&format!("skill `{name}`")) && line.contains(cause)),
            "{name}: {}",
            run.stderr
        );
    }
    assert_eq!(sandbox.snapshot(".claude").len(), 1);
}
