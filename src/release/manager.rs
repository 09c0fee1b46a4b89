//! How this program was installed, and whether a host can start it by name.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::sys::env::Env;

/// A package manager that owns the binary, and so must be the one to replace it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Manager {
    /// In npx's cache, which npm may empty at any time.
    Npx,
    /// In a `node_modules` folder, so also pnpm, Yarn or Bun.
    Npm,
    Homebrew,
    /// `cargo install` or `cargo binstall`.
    Cargo,
}

impl Manager {
    /// Tells the manager from the binary's real path.
    pub(crate) fn detect(binary: &Path) -> Option<Self> {
        let is_below = |folder: &str| binary.ancestors().skip(1).any(|it| it.ends_with(folder));
        if is_below("node_modules") {
            Some(if is_below("_npx") { Self::Npx } else { Self::Npm })
        } else if is_below("Cellar/skillfoundry") {
            Some(Self::Homebrew)
        } else {
            let record = fs_err::read_to_string(binary.parent()?.with_file_name(".crates.toml"));
            record.ok()?.contains("\n\"skillfoundry ").then_some(Self::Cargo)
        }
    }

    /// What to do to get `version`, which may be `latest`.
    pub(super) fn upgrade_hint(self, version: &str) -> String {
        let version = version.trim_start_matches('v');
        match self {
            Self::Npx => format!("run `npx skillfoundry@{version}` from now on"),
            Self::Npm => format!(
                "run `npm install --global skillfoundry@{version}`; \
                 leave out `--global` if a project depends on it"
            ),
            Self::Homebrew => "run `brew upgrade skillfoundry`".into(),
            Self::Cargo => "repeat your `cargo install` or `cargo binstall`".into(),
        }
    }
}

impl fmt::Display for Manager {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Npx => "npx",
            Self::Npm => "npm",
            Self::Homebrew => "Homebrew",
            Self::Cargo => "cargo",
        })
    }
}

/// Whether a host or git, started later from the user's shell, finds `skillfoundry` on `PATH`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum OnPath {
    Yes,
    /// npx and its like put a `node_modules/.bin` folder on `PATH` for one command.
    OnlyUnderNpx,
    No,
}

impl OnPath {
    pub(crate) fn check(env: &Env) -> Self {
        let found = which::which_in_all("skillfoundry", env.var("PATH"), &env.cwd);
        let found: Vec<PathBuf> = found.into_iter().flatten().collect();
        // npm, pnpm, Yarn and Bun all set this variable for the commands that they run.
        let is_under_npx = env.var("npm_config_user_agent").is_some();
        let is_temporary = |program: &PathBuf| {
            is_under_npx && program.parent().is_some_and(|it| it.ends_with("node_modules/.bin"))
        };
        if found.is_empty() {
            Self::No
        } else if found.iter().all(is_temporary) {
            Self::OnlyUnderNpx
        } else {
            Self::Yes
        }
    }

    /// What puts it on `PATH`, unless it is there.
    pub(crate) fn remedy(self) -> Option<&'static str> {
        match self {
            Self::Yes => None,
            Self::OnlyUnderNpx => Some("run `npm install --global skillfoundry`"),
            Self::No => Some("add its folder to `PATH`"),
        }
    }
}
