//! A project that has installed `../pack`, which most installer tests start from.

use super::{Run, Sandbox, agent, skill};

pub const CLAUDE: &str = ".claude/skills/s/SKILL.md";
pub const SHARED: &str = ".agents/skills/s/SKILL.md";
pub const UPSTREAM: &str = "../pack/skills/s/SKILL.md";
pub const CONTRACT: &str = "../pack/agents/a.md";
pub const AGENT_COPIES: [&str; 6] = [
    ".claude/agents/a.md",
    ".codex/agents/a.toml",
    ".cursor/agents/a.md",
    ".gemini/agents/a.md",
    ".github/agents/a.agent.md",
    ".grok/agents/a.md",
];

impl Sandbox {
    /// Set up for some platforms, with nothing installed.
    pub fn bare(platforms: &str) -> Self {
        let sandbox = Self::new();
        sandbox.run(&format!("init --bare -p {platforms}")).ok();
        sandbox
    }

    /// Has the skills `s`, with `references/notes.md`, and `t`, and the agent `a`.
    pub fn installed(platforms: &str) -> Self {
        let sandbox = Self::bare(platforms);
        sandbox.write_pack();
        sandbox.run("add ../pack").ok();
        sandbox
    }

    pub fn write_pack(&self) {
        self.write(UPSTREAM, skill("s"));
        self.write(
            "../pack/skills/s/references/notes.md",
            "First note.\n\nSecond note.\n\nThird note.\n",
        );
        self.write("../pack/skills/t/SKILL.md", skill("t"));
        self.write(CONTRACT, agent("a", "tools: [read, search]\n"));
    }

    /// Installs one file as the pack, for all platforms.
    pub fn adding(path: &str, content: impl AsRef<[u8]>) -> (Self, Run) {
        let sandbox = Self::bare("all");
        sandbox.write(&format!("../pack/{path}"), content);
        let run = sandbox.run("add ../pack");
        (sandbox, run)
    }

    #[track_caller]
    pub fn state(&self, name: &str) -> String {
        let status = self.run("status --json").json();
        let item = status["items"].as_array().unwrap().iter().find(|item| item["name"] == name);
        item.map_or("absent", |item| item["state"].as_str().unwrap()).to_owned()
    }

    /// Asserts that both copies of `s` are the same, and hold each text.
    #[track_caller]
    pub fn both_have(&self, texts: &[&str]) {
        assert_eq!(self.snapshot(".claude/skills/s"), self.snapshot(".agents/skills/s"));
        let content = self.read(CLAUDE);
        for text in texts {
            assert!(content.contains(text), "no {text:?} in:\n{content}");
        }
    }

    /// Runs a command that must leave every committed file as it is.
    #[track_caller]
    pub fn run_changing_nothing(&self, args: &str) -> Run {
        let before = self.snapshot(".");
        let run = self.run(args);
        assert!(self.snapshot(".") == before, "`{args}` changed files:\n{}", run.stderr);
        run
    }

    pub fn rename(&self, from: &str, to: &str) {
        std::fs::create_dir_all(self.path(to).parent().unwrap()).unwrap();
        std::fs::rename(self.path(from), self.path(to)).unwrap();
    }

    pub fn url(&self, folder: &str) -> String {
        format!("file://{}", self.path(folder).display()).replace('\\', "/")
    }

    #[cfg(unix)]
    pub fn link(&self, path: &str, target: impl AsRef<std::path::Path>) {
        std::fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, self.path(path)).unwrap();
    }

    #[cfg(unix)]
    pub fn set_mode(&self, path: &str, mode: u32) {
        std::fs::set_permissions(
            self.path(path),
            std::os::unix::fs::PermissionsExt::from_mode(mode),
        )
        .unwrap();
    }

    #[cfg(unix)]
    pub fn mode(&self, path: &str) -> u32 {
        std::os::unix::fs::MetadataExt::mode(&self.path(path).metadata().unwrap()) & 0o777
    }
}
