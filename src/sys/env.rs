//! The process's surroundings, read once at the edge.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

use crate::base::digest::Digest;
use crate::base::error::{Error, Result};

#[derive(Debug, Clone)]
pub struct Env {
    /// The real path of the working folder, after `-C`.
    pub cwd: PathBuf,
    vars: BTreeMap<OsString, OsString>,
}

impl Env {
    pub fn capture(folder: Option<&Path>) -> Result<Self> {
        let folder = folder.unwrap_or(Path::new("."));
        let cwd = dunce::canonicalize(folder)
            .map_err(|error| Error::new(format!("cannot enter `{}`: {error}", folder.display())))?;
        Ok(Self { cwd, vars: std::env::vars_os().collect() })
    }

    /// The same surroundings, with another working folder. `folder` is a real path.
    #[must_use]
    pub fn in_folder(&self, folder: &Path) -> Self {
        let mut vars = self.vars.clone();
        // A relative one must go on naming the same folder.
        if let Some(home) = self.var("SKILLFOUNDRY_HOME") {
            vars.insert("SKILLFOUNDRY_HOME".into(), self.cwd.join(home).into());
        }
        Self { cwd: folder.to_owned(), vars }
    }

    /// A variable's value. An empty one counts as unset.
    pub fn var(&self, name: &str) -> Option<&str> {
        // Windows spells `Path` in any case.
        let matches = |key: &OsString| {
            if cfg!(windows) { key.eq_ignore_ascii_case(name) } else { key == name }
        };
        let (_, value) = self.vars.iter().find(|(key, _)| matches(key))?;
        value.to_str().filter(|value| !value.is_empty())
    }

    /// The names of the variables that are set.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.vars.keys().filter_map(|name| name.to_str())
    }

    pub fn is_ci(&self) -> bool {
        self.var("CI").is_some_and(|value| !matches!(value, "0" | "false"))
    }

    pub fn home(&self) -> Result<PathBuf> {
        etcetera::home_dir().map_err(no_home)
    }

    /// Holds what is the user's own: the registry, the global manifest, approvals.
    pub fn data_folder(&self) -> Result<PathBuf> {
        match self.var("SKILLFOUNDRY_HOME") {
            Some(home) => Ok(self.cwd.join(home)),
            None => Ok(etcetera::choose_base_strategy()
                .map_err(no_home)?
                .data_dir()
                .join("skillfoundry")),
        }
    }

    /// Holds what the user keeps about one project, where neither a clone nor an agent that is
    /// confined to the project can write.
    pub fn data_folder_for(&self, root: &Path) -> Result<PathBuf> {
        let name = Digest::exact(root.as_os_str().as_encoded_bytes()).to_string();
        Ok(self.data_folder()?.join("projects").join(&name[..32]))
    }

    /// Holds what can be fetched or computed again.
    pub fn cache_folder(&self) -> Result<PathBuf> {
        match self.var("SKILLFOUNDRY_HOME") {
            Some(home) => Ok(self.cwd.join(home).join("cache")),
            None => Ok(etcetera::choose_base_strategy()
                .map_err(no_home)?
                .cache_dir()
                .join("skillfoundry")),
        }
    }

    /// Looks an executable file up on `PATH`, without running it.
    pub fn find_program(&self, name: &str) -> Option<PathBuf> {
        which::which_in(name, Some(self.var("PATH")?), &self.cwd).ok()
    }
}

/// A path, from `~` where it lies in the home folder.
pub(crate) fn shown(env: &Env, path: &Path) -> String {
    match env.home().ok().and_then(|home| path.strip_prefix(home).ok()) {
        Some(rest) if rest.as_os_str().is_empty() => "~".to_owned(),
        Some(rest) => Path::new("~").join(rest).display().to_string(),
        None => path.display().to_string(),
    }
}

fn no_home(_: etcetera::HomeDirError) -> Error {
    Error::new("cannot find your home folder").hint("set `HOME` or `SKILLFOUNDRY_HOME`")
}
