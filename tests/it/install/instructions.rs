use crate::support::{Sandbox, skill};

const START: &str = "<!-- skillfoundry:start -->";

#[test]
fn hand_written_files_are_intact_outside_the_block_and_come_back_whole() {
    let sandbox = Sandbox::new();
    let own = [
        ("CLAUDE.md", "\u{feff}# Mine\r\n\r\nRule.\r\n"),
        ("AGENTS.md", "No final newline"),
        ("GEMINI.md", ""),
    ];
    for (file, text) in &own {
        sandbox.write(file, text);
    }
    sandbox.write(".claude/skills/mine/SKILL.md", skill("mine"));
    std::fs::create_dir(sandbox.path(".cursor")).unwrap();
    let before = sandbox.snapshot(".");
    sandbox.run("init -p all").ok().says("`.claude/skills/mine`");
    for (file, text) in own {
        assert!(sandbox.read(file).starts_with(text));
    }
    assert!(own.iter().any(|(file, _)| sandbox.read(file).contains(START)));
    assert!(!sandbox.read("CLAUDE.md").replace("\r\n", "").contains('\n'));
    sandbox.run_changing_nothing("update").ok();
    sandbox.run("uninstall").ok();
    assert_eq!(sandbox.snapshot("."), before);
    assert!(
        sandbox.exists(".cursor") && !sandbox.exists(".skillfoundry") && !sandbox.exists(".github")
    );
}

#[test]
fn no_claude_file_is_made_that_would_hide_the_agents_file() {
    for hosts in ["claude", "claude,codex"] {
        let sandbox = Sandbox::new();
        sandbox.write("AGENTS.md", "Mine.\n");
        sandbox.run(&format!("init --bare -p {hosts}")).ok();
        if hosts.contains("codex") {
            sandbox.run("remove --platform codex").ok();
        }
        assert!(!sandbox.exists("CLAUDE.md"));
        assert!(sandbox.read("AGENTS.md").starts_with(&format!("Mine.\n\n{START}")));
        sandbox.run_changing_nothing("sync --check").ok();
    }
}

#[test]
fn a_file_that_already_imports_the_block_is_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("CLAUDE.md", "@AGENTS.md\n");
    sandbox.run("init --bare -p claude,codex").ok();
    assert_eq!(sandbox.read("CLAUDE.md"), "@AGENTS.md\n");
    assert!(sandbox.read("AGENTS.md").contains(START));
}

#[cfg(unix)]
#[test]
fn a_linked_file_gets_the_block_once() {
    let sandbox = Sandbox::new();
    sandbox.write("AGENTS.md", "Mine.\n");
    sandbox.link("CLAUDE.md", "AGENTS.md");
    sandbox.run("init --bare -p claude,codex").ok();
    assert!(sandbox.path("CLAUDE.md").is_symlink());
    assert_eq!(sandbox.read("AGENTS.md").matches(START).count(), 1);
    sandbox.run_changing_nothing("sync --check").ok();
}

#[test]
fn an_edit_inside_the_block_survives() {
    let sandbox = Sandbox::bare("codex");
    sandbox.edit("AGENTS.md", "## Skills\n", "## Skills\nMy line.\n");
    sandbox.write(
        "skillfoundry.toml",
        sandbox.read("skillfoundry.toml") + "[instructions]\nprefer = [\"small commits\"]\n",
    );
    sandbox.run("sync").ok();
    assert!(
        sandbox.read("AGENTS.md").contains("My line.")
            && sandbox.read("AGENTS.md").contains("small commits")
    );
    sandbox.run("uninstall").ok().says("has your edits").says("has settings or comments of yours");
    assert!(sandbox.read("AGENTS.md").contains("My line.") && sandbox.exists("skillfoundry.toml"));
}

#[test]
fn markers_that_make_no_pair_are_reported_and_quoted_ones_are_text() {
    let sandbox = Sandbox::new();
    let quoted = format!("```\n{START}\n```\n");
    sandbox.write("AGENTS.md", &quoted);
    sandbox.run("init --bare -p codex").ok();
    assert!(sandbox.read("AGENTS.md").starts_with(&quoted));
    sandbox.edit("AGENTS.md", "<!-- skillfoundry:end -->\n", "Mine.\n");
    sandbox.run_changing_nothing("sync").exits(1).says("AGENTS.md: line 5");
}
