//! A throwaway home and project for each test.

pub mod generated;
#[allow(dead_code, reason = "the tests in `src/source/git` use the rest")]
pub mod git_server;
pub mod project;
#[cfg(unix)]
mod released;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Empty for the tests in `src`, which have no binary.
pub const BINARY: &str = match option_env!("CARGO_BIN_EXE_skillfoundry") {
    Some(path) => path,
    None => "",
};

/// Holds `home/` and `project/`. Paths are relative to the project, so `../pack` is beside it.
pub struct Sandbox {
    _folder: tempfile::TempDir,
    pub root: PathBuf,
}

#[allow(clippy::new_without_default, reason = "making one touches the disk")]
impl Sandbox {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap();
        fs::create_dir(root.join("home")).unwrap();
        fs::create_dir(root.join("project")).unwrap();
        let identity =
            "[user]\nname = test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n";
        fs::write(root.join("gitconfig"), identity).unwrap();
        Self { _folder: folder, root }
    }

    pub fn path(&self, path: &str) -> PathBuf {
        match path.strip_prefix("../") {
            Some(beside) => self.root.join(beside),
            None => self.root.join("project").join(path),
        }
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn exists(&self, path: &str) -> bool {
        self.path(path).symlink_metadata().is_ok()
    }

    /// Replaces the first `old`, which must be there.
    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{path} has no {old:?}:\n{text}");
        self.write(path, text.replacen(old, new, 1));
    }

    #[track_caller]
    pub fn delete(&self, path: &str) {
        let path = self.path(path);
        if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }.unwrap();
    }

    /// Any program, in the project, with none of the developer's environment but `PATH`, which
    /// starts with our binary's folder.
    #[expect(clippy::disallowed_methods, reason = "tests pass a few variables on")]
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir(self.path(".")).stdin(Stdio::null());
        let path = std::env::var_os("PATH").unwrap_or_default();
        let ours = Path::new(BINARY).parent().map(Path::to_owned);
        command.env(
            "PATH",
            std::env::join_paths(ours.into_iter().chain(std::env::split_paths(&path))).unwrap(),
        );
        for name in ["SystemRoot", "ComSpec", "PATHEXT", "TEMP"] {
            command.envs(std::env::var_os(name).map(|value| (name, value)));
        }
        let home = self.root.join("home");
        command.env("HOME", &home).env("USERPROFILE", &home);
        command.env("APPDATA", home.join(".local/share")).env("LOCALAPPDATA", home.join(".cache"));
        command
            .env("GIT_CONFIG_GLOBAL", self.root.join("gitconfig"))
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(BINARY);
        command.args(args);
        command
    }

    /// Runs skillfoundry with arguments split at spaces.
    pub fn run(&self, args: &str) -> Run {
        Run::of(&mut self.command(&args.split_whitespace().collect::<Vec<_>>()))
    }

    /// The same, with text on stdin.
    pub fn run_with_input(&self, args: &str, input: &str) -> Run {
        self.write("../input", input);
        let input = fs::File::open(self.path("../input")).unwrap();
        Run::of(self.command(&args.split_whitespace().collect::<Vec<_>>()).stdin(input))
    }

    #[track_caller]
    pub fn git(&self, args: &str) -> String {
        Run::of(self.program("git").args(args.split_whitespace())).ok().stdout
    }

    /// Commits everything in a folder, making it a repository first if need be.
    #[track_caller]
    pub fn commit(&self, folder: &str) {
        for args in ["init -q", "add -A", "commit -q --allow-empty -m change"] {
            self.git(&format!("-C {folder} {args}"));
        }
    }

    /// Every file below a folder, apart from `.git` and `.skillfoundry/local`.
    pub fn snapshot(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        fn visit(folder: &Path, prefix: &str, files: &mut BTreeMap<String, Vec<u8>>) {
            for entry in fs::read_dir(folder).into_iter().flatten().map(Result::unwrap) {
                let name = format!("{prefix}{}", entry.file_name().display());
                if name == ".git"
                    || name.ends_with(".skillfoundry/local")
                    || name.ends_with(".skillfoundry/workflow")
                {
                    continue;
                }
                if let Ok(target) = fs::read_link(entry.path()) {
                    files.insert(name, format!("link to {}", target.display()).into());
                } else if entry.path().is_dir() {
                    visit(&entry.path(), &format!("{name}/"), files);
                } else {
                    files.insert(name, fs::read(entry.path()).unwrap());
                }
            }
        }
        let mut files = BTreeMap::new();
        visit(&self.path(folder), "", &mut files);
        files
    }
}

/// A finished command.
#[derive(Debug)]
pub struct Run {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

#[allow(clippy::return_self_not_must_use, reason = "each method asserts, and ends a chain too")]
impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    /// Asserts that either stream holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let all = format!("{}{}", self.stdout, self.stderr);
        assert!(all.contains(text), "no {text:?} in:\n{all}");
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        let all = format!("{}{}", self.stdout, self.stderr);
        assert!(!all.contains(text), "{text:?} in:\n{all}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

/// A portable skill with thirty numbered steps, each on a line of its own.
pub fn skill(name: &str) -> String {
    let steps =
        (1..=30).map(|step| format!("Step {step} of {name}.\n")).collect::<Vec<_>>().concat();
    let description =
        format!("Use when a test needs the {name} skill, and for nothing else at all.");
    format!("---\nname: {name}\ndescription: {description}\n---\n\n{steps}")
}

/// A contract with further frontmatter lines, and the same body as [`skill`].
pub fn agent(name: &str, lines: &str) -> String {
    skill(name).replacen("\n---\n", &format!("\n{lines}---\n"), 1)
}
