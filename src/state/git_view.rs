//! Which of a project's files git ignores, and so does not move on a pull or a branch switch.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use ignore::gitignore::GitignoreBuilder;

use super::site::Site;
use crate::model::platform::Scope;
use crate::state::ignores::Ignores;
use crate::sys::git;

pub(crate) struct GitView {
    /// The top of the repository, or of the project if there is none. `None` in the user's library.
    top: Option<PathBuf>,
    folders: Mutex<HashMap<PathBuf, Rules>>,
    tracked: OnceLock<HashSet<PathBuf>>,
}

/// What holds within one folder.
#[derive(Debug, Clone, Default)]
pub(crate) struct Rules {
    pub ignores: Ignores,
    /// Whether the folder itself, or one above it, is ignored.
    pub ignores_all: bool,
}

impl GitView {
    pub(crate) fn of(site: &Site) -> Self {
        let repository = site.root.ancestors().find(|folder| crate::sys::git::is_top(folder));
        let top =
            (site.scope == Scope::Project).then(|| repository.unwrap_or(&site.root).to_owned());
        Self { top, folders: Mutex::default(), tracked: OnceLock::new() }
    }

    pub(crate) fn rules(&self, folder: &Path) -> Rules {
        let Some(top) = self.top.as_ref().filter(|top| folder.starts_with(top)) else {
            return Rules::default();
        };
        if let Some(rules) = self.folders.lock().expect("no holder panics").get(folder) {
            return rules.clone();
        }
        let mut rules = match folder.parent().filter(|_| folder != top) {
            Some(parent) => self.rules(parent),
            None => Rules { ignores: repository_ignores(top), ignores_all: false },
        };
        rules.ignores_all |= folder != top && rules.ignores.matches(folder, true);
        rules.ignores = rules.ignores.with_file(folder, &folder.join(".gitignore"));
        self.folders.lock().expect("no holder panics").insert(folder.to_owned(), rules.clone());
        rules
    }

    /// `rules` are those of `folder`, and `file` lies somewhere below it.
    pub(crate) fn is_ignored_below(&self, rules: &Rules, folder: &Path, file: &Path) -> bool {
        (rules.ignores_all || rules.ignores.matches_below(folder, file)) && !self.is_tracked(file)
    }

    pub(crate) fn is_ignored(&self, file: &Path) -> bool {
        file.parent().is_some_and(|folder| self.is_ignored_below(&self.rules(folder), folder, file))
    }

    /// Git moves a file that it tracks, whatever the patterns say.
    fn is_tracked(&self, file: &Path) -> bool {
        let list = || {
            let top = self.top.as_ref().filter(|top| crate::sys::git::is_top(top))?;
            let listed = git::output(git::command(top).args([
                "ls-files",
                "-z",
                "--cached",
                "--ignored",
                "--exclude-standard",
            ]))
            .ok()?;
            Some(
                String::from_utf8_lossy(&listed)
                    .split_terminator('\0')
                    .map(|path| top.join(path))
                    .collect(),
            )
        };
        self.tracked.get_or_init(|| list().unwrap_or_default()).contains(file)
    }
}

fn repository_ignores(top: &Path) -> Ignores {
    let marker = top.join(".git");
    if !marker.exists() {
        return Ignores::default();
    }
    // A linked work tree shares the main one's excludes.
    let linked = || git::output(git::command(top).args(["rev-parse", "--git-common-dir"])).ok();
    let common = marker
        .is_file()
        .then(linked)
        .flatten()
        .map_or(marker, |path| top.join(String::from_utf8_lossy(&path).trim()));
    Ignores::default()
        .with(GitignoreBuilder::new(top).build_global().0)
        .with_file(top, &common.join("info/exclude"))
}
