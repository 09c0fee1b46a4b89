use crate::support::project::{CLAUDE, UPSTREAM};
use crate::support::{Sandbox, skill};

#[test]
fn support_files_keep_their_bytes() {
    let sandbox = Sandbox::bare("claude,codex");
    sandbox.write(UPSTREAM, skill("s").replace("name: s\n", "name: s\n# why\nversion: 1.10\n"));
    let files: [(&str, &[u8]); 7] = [
        ("logo.png", b"\x89PNG\r\n\x1a\n\0\0\r\n"),
        ("data.csv", b"a,b\r\n1,2\r\n"),
        ("no newline é.txt", b"end"),
        ("latin.txt", b"caf\xe9\n"),
        ("pkg/__init__.py", b""),
        (".prettierrc", b"{}\n"),
        ("README.md", b"Read me.\n"),
    ];
    for (name, bytes) in &files {
        sandbox.write(&format!("../pack/skills/s/{name}"), bytes);
    }
    sandbox.write("../pack/skills/s/large.bin", vec![0; 5 << 20]);
    let expected = sandbox.snapshot("../pack/skills/s");
    sandbox.write("../pack/skills/s/.DS_Store", "litter");
    sandbox.run("add ../pack").ok();
    for copy in [".claude/skills/s", ".agents/skills/s"] {
        assert!(sandbox.snapshot(copy) == expected);
    }
    // Text comes back from the baseline, and the rest from the source.
    sandbox.delete(".claude");
    sandbox.delete(".agents");
    sandbox.run("sync").ok();
    assert!(sandbox.snapshot(".claude/skills/s") == expected);
}

#[cfg(unix)]
#[test]
fn the_executable_bit_is_kept_recorded_updated_and_restored() {
    let (sandbox, script) = (Sandbox::installed("claude"), ".claude/skills/s/run.sh");
    sandbox.write("../pack/skills/s/run.sh", "#!/bin/sh\n");
    sandbox.run("update").ok().never_says("executable");
    sandbox.set_mode("../pack/skills/s/run.sh", 0o755);
    sandbox.run("update").ok().says("executable `run.sh`");
    assert!(sandbox.read("skillfoundry.lock").contains("+x\""));
    sandbox.set_mode(script, 0o644);
    sandbox.run("sync --check").exits(1);
    sandbox.run("sync").ok();
    assert_eq!(sandbox.mode(script), 0o755);
    sandbox.set_mode("../pack/skills/s/run.sh", 0o644);
    sandbox.run("update").ok();
    assert_eq!(sandbox.mode(script), 0o644);
}

#[test]
fn a_root_skill_shows_its_size_and_takes_excludes() {
    let sandbox = Sandbox::bare("claude");
    sandbox.write("../app/SKILL.md", skill("s"));
    sandbox.write("../app/references/guide.md", "Guide.\n");
    sandbox.write("../app/src/main.c", "int main;\n");
    sandbox.write("../app/more/inner/SKILL.md", skill("inner"));
    sandbox.run("add ../app --dry-run").ok().says("3 files, 1 KiB");
    sandbox.run("add ../app --exclude-files src/").ok();
    assert_eq!(
        sandbox.snapshot(".claude/skills").into_keys().collect::<Vec<_>>(),
        ["inner/SKILL.md", "s/SKILL.md", "s/references/guide.md"]
    );
}

#[test]
fn what_a_folder_source_ignores_stays_behind() {
    let sandbox = Sandbox::bare("claude");
    sandbox.write(UPSTREAM, skill("s"));
    sandbox.write("../pack/.gitignore", ".env\n");
    sandbox.write("../pack/skills/s/.env", "private");
    sandbox.run("add ../pack").ok().says("`skills/s/.env` is git-ignored");
    assert!(sandbox.exists(CLAUDE) && !sandbox.exists(".claude/skills/s/.env"));
}

#[test]
fn a_file_may_become_a_folder_and_back() {
    let sandbox = Sandbox::installed("claude");
    for (old, new) in [("references", "references"), ("references", "references/notes.md")] {
        sandbox.delete(&format!("../pack/skills/s/{old}"));
        sandbox.write(&format!("../pack/skills/s/{new}"), "New.\n");
        sandbox.run("update").ok();
        assert_eq!(sandbox.snapshot(".claude/skills/s"), sandbox.snapshot("../pack/skills/s"));
    }
}

#[cfg(unix)]
#[test]
fn two_linked_host_folders_are_one_copy() {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.edit(".agents/skills/s/SKILL.md", "Step 3 ", "Mine ");
    sandbox.delete(".claude/skills");
    sandbox.link(".claude/skills", "../.agents/skills");
    sandbox.edit(UPSTREAM, "Step 20 ", "Theirs ");
    sandbox.run("update").ok();
    sandbox.both_have(&["Mine ", "Theirs "]);
    sandbox.run("remove --platform codex").ok();
    assert!(sandbox.path(".claude/skills").is_symlink() && sandbox.read(CLAUDE).contains("Mine "));
}
