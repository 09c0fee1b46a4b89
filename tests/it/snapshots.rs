//! Whole outputs of the main commands, so that messages are reviewed as users see them.
//!
//! Each is a file in `tests/snapshots/`. `SKILLFOUNDRY_BLESS=1` rewrites them.

use std::fmt::Write;
use std::fs::File;

use regex::Regex;

use crate::support::generated::assert_current;
use crate::support::project::{CLAUDE, SHARED, UPSTREAM};
use crate::support::{Sandbox, skill};

/// A terminal session in a sandbox.
struct Transcript<'a> {
    sandbox: &'a Sandbox,
    text: String,
}

impl<'a> Transcript<'a> {
    fn new(sandbox: &'a Sandbox) -> Self {
        Self { sandbox, text: String::new() }
    }

    /// Both streams go to one file, so that their lines keep their order.
    fn run(&mut self, commands: &[&str]) {
        for args in commands {
            let output = File::create(self.sandbox.path("../output")).unwrap();
            let mut command = self.sandbox.command(&args.split(' ').collect::<Vec<_>>());
            let status =
                command.stdout(output.try_clone().unwrap()).stderr(output).status().unwrap();
            write!(self.text, "$ skillfoundry {args}\n{}", self.sandbox.read("../output")).unwrap();
            if !status.success() {
                writeln!(self.text, "[{status}]").unwrap();
            }
            self.text.push('\n');
        }
    }

    fn edit(&mut self, path: &str, old: &str, new: &str) {
        self.sandbox.edit(path, old, new);
        writeln!(self.text, "$ sed -i 's/{old}/{new}/' {path}").unwrap();
    }

    #[track_caller]
    fn check(self, name: &str) {
        let mut text = self.text.replace(self.sandbox.root.to_str().unwrap(), "[ROOT]");
        let unstable = [
            (r"\d+ ms", "[N] ms"),
            (r"\d{4}-\d\d-\d\d \d\d:\d\d(:\d\d)?", "[TIME]"),
            ("PROJECT +", "PROJECT         "),
        ];
        for (pattern, placeholder) in unstable {
            text = Regex::new(pattern).unwrap().replace_all(&text, placeholder).into_owned();
        }
        assert_current(&format!("tests/snapshots/{name}.txt"), &format!("{}\n", text.trim_end()));
    }
}

#[test]
fn help() {
    let sandbox = Sandbox::new();
    let mut transcript = Transcript::new(&sandbox);
    transcript.run(&["--help"]);
    transcript.check("help");
}

#[test]
fn from_init_to_uninstall() {
    let sandbox = Sandbox::new();
    sandbox.write_pack();
    let mut transcript = Transcript::new(&sandbox);
    transcript.run(&["status", "init --bare -p claude,codex", "add ../pack --list", "add ../pack"]);
    transcript.run(&["status", "sync", "remove tt", "remove t --dry-run", "remove t", "history"]);
    transcript.run(&["undo", "remove -p codex", "uninstall"]);
    transcript.check("install");
}

#[test]
fn an_edit_is_merged_and_a_clash_is_held() {
    let sandbox = Sandbox::installed("claude,codex");
    let mut transcript = Transcript::new(&sandbox);
    transcript.edit(CLAUDE, "Step 2 of", "Step 2, mine, of");
    transcript.edit(UPSTREAM, "Step 3 of", "Step 3, theirs, of");
    transcript.run(&["status", "diff", "diff --upstream", "update --check", "update"]);
    transcript.edit(UPSTREAM, "Step 2 of", "Step 2, theirs, of");
    transcript.run(&["update", "update --on-conflict ours", "restore s"]);
    transcript.edit(CLAUDE, "Step 9 of", "Step 9, here, of");
    transcript.edit(SHARED, "Step 9 of", "Step 9, there, of");
    transcript.run(&["sync", "status", "sync s --from claude"]);
    transcript.check("update");
}

#[test]
fn an_edit_in_an_ignored_copy_is_shared_on_request() {
    let sandbox = Sandbox::installed("claude,codex");
    sandbox.write(".gitignore", ".claude/\n");
    sandbox.commit(".");
    let mut transcript = Transcript::new(&sandbox);
    transcript.edit(CLAUDE, "Step 2 of", "Step 2, mine, of");
    transcript.run(&["sync", "status", "sync s --share"]);
    transcript.check("share");
}

#[test]
fn adopting_and_many_projects() {
    let sandbox = Sandbox::installed("claude");
    sandbox.write(".claude/skills/mine/SKILL.md", skill("mine"));
    let mut transcript = Transcript::new(&sandbox);
    transcript.run(&["adopt", "adopt .claude/skills/mine"]);
    transcript.edit(UPSTREAM, "Step 3 of", "Step 3, theirs, of");
    transcript.run(&["projects", "update --all", "status --all", "uninstall"]);
    transcript.check("adopt-and-all");
}
