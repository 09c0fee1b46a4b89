//! Which sources are trusted: whose content needs no review, and which local folders may be read.
//!
//! A cloned project's manifest could name any folder of the user's, and a `sync` would then copy it
//! into files that get committed. So a folder outside the project is read only with the user's consent.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::base::error::{Error, Result};
use crate::base::text::single_quoted;
use crate::lint;
use crate::manifest::Manifest;
use crate::manifest::source::{BUNDLED, PROJECT, SourceConfig};
use crate::model::item::Item;
use crate::model::name::Name;
use crate::model::platform::Scope;
use crate::model::platforms::Platforms;
use crate::model::risk::Risk;
use crate::plan::Outcome;
use crate::source::git::Address;
use crate::state::installation::Installation;
use crate::sys::env::Env;
use crate::sys::files;
use crate::sys::git::Repository;
use crate::user::allowed_folders;
use crate::user::registry::Registry;

/// Asks a person whether a folder may be read.
pub(crate) type Ask = Box<dyn Fn(&Path) -> bool + Send + Sync>;

/// Whether a source's content comes from neither this program nor the project itself.
pub(crate) fn is_third_party(source: &Name) -> bool {
    ![BUNDLED, PROJECT].contains(&source.as_str())
}

/// Whether a person should see an item's risks before it is written.
pub(crate) fn needs_review(outcome: &Outcome) -> bool {
    !outcome.risks.is_empty() && is_third_party(&outcome.source)
}

/// Lint's errors of safety in an item, without those that its `old` version has already. That is
/// fetched only if there are any.
pub(crate) fn new_dangers(
    platforms: &Platforms,
    item: &Item,
    old: impl FnOnce() -> Option<Item>,
) -> Vec<Risk> {
    let mut dangers = lint::dangers(item, platforms);
    if !dangers.is_empty()
        && let Some(old) = old()
    {
        let known = lint::dangers(&old, platforms);
        dangers.retain(|danger| !known.iter().any(|it| it.text == danger.text));
    }
    dangers.iter().map(|danger| Risk::Danger(danger.diagnostic.to_string())).collect()
}

/// The user's consent to reading local folders and repositories, during one command.
pub(crate) struct Consent {
    env: Env,
    pub ask: Option<Ask>,
    /// The folders that are decided, so that nobody is asked twice.
    answers: Mutex<BTreeMap<PathBuf, bool>>,
}

impl Consent {
    pub(crate) fn new(env: &Env) -> Self {
        Self { env: env.clone(), ask: None, answers: Mutex::default() }
    }

    /// Allows a folder for this command only. `folder` is a real path.
    pub(crate) fn allow(&self, folder: &Path) {
        self.answers.lock().expect("no holder panics").insert(folder.to_owned(), true);
    }

    /// Fails unless `installation` may read a source in `folder`, which is a real path.
    pub(crate) fn check(&self, installation: &Installation, folder: &Path) -> Result<()> {
        if installation.scope == Scope::Global || self.came_with_project(installation, folder) {
            return Ok(());
        }
        let mut answers = self.answers.lock().expect("no holder panics");
        if !answers.contains_key(folder) {
            answers.insert(folder.to_owned(), self.decide(folder)?);
        }
        if answers[folder] {
            return Ok(());
        }
        let shown = folder.display().to_string();
        Err(Error::new(format!("`{shown}` is outside the project, and you have not allowed reading it"))
            .hint(format!(
                "if its items may be copied into this project, allow it with `skillfoundry add --list {}`",
                single_quoted(&shown)
            )))
    }

    fn decide(&self, folder: &Path) -> Result<bool> {
        if allowed(&self.env)?.contains(folder) {
            return Ok(true);
        }
        let agrees = self.ask.as_ref().is_some_and(|ask| ask(folder));
        if agrees {
            remember(&self.env, &[folder.to_owned()])?;
        }
        Ok(agrees)
    }

    /// The rest of a monorepo came with the project. A home folder under git did not.
    fn came_with_project(&self, installation: &Installation, folder: &Path) -> bool {
        let holds_home =
            |top: &Path| real_home(&self.env).is_some_and(|home| home.starts_with(top));
        folder.starts_with(&installation.root)
            || Repository::find(&installation.root).is_some_and(|repository| {
                !holds_home(&repository.top) && Repository::find(folder) == Some(repository)
            })
    }
}

/// The real path of the folder that a source's `path` names. `root` holds the manifest.
pub(crate) fn source_folder(env: &Env, root: &Path, path: &str) -> Result<PathBuf> {
    files::resolve(&match path.strip_prefix("~/") {
        Some(rest) => env.home()?.join(rest),
        None => root.join(path),
    })
}

/// The local folder or repository that a user means by `source`, and by `--path` within it.
pub(crate) fn named_folder(env: &Env, source: &str, path: Option<&str>) -> Option<PathBuf> {
    let mut folder = env.cwd.join(source);
    if folder.is_file() {
        folder.pop();
    }
    if folder.is_dir() {
        return files::resolve(&folder.join(path.unwrap_or("."))).ok();
    }
    personal_repository(env, &Address::parse(source).ok()?.url)
}

/// The real path of a `file://` repository in the user's home. Any other is shared, like a remote.
pub(crate) fn personal_repository(env: &Env, url: &str) -> Option<PathBuf> {
    let (scheme, rest) = url.split_once("://")?;
    if !scheme.eq_ignore_ascii_case("file") {
        return None;
    }
    let path = percent_encoding::percent_decode_str(rest).decode_utf8_lossy();
    let path = PathBuf::from(if cfg!(windows) { path.trim_start_matches('/') } else { &path });
    // These lead elsewhere for git than for us.
    if path.iter().any(|part| part == "proc" || part == "fd") {
        return Some(path);
    }
    let path = files::resolve(&path).unwrap_or(path);
    path.starts_with(real_home(env)?).then_some(path)
}

fn real_home(env: &Env) -> Option<PathBuf> {
    files::resolve(&env.home().ok()?).ok()
}

/// Allows some folders from now on.
pub(crate) fn remember(env: &Env, folders: &[PathBuf]) -> Result<()> {
    allowed_folders::add(env, folders, || in_registered_projects(env))
}

/// Call this before a project is registered, so that being registered allows nothing.
pub(crate) fn settle_registered_projects(env: &Env) -> Result<()> {
    remember(env, &[])
}

fn allowed(env: &Env) -> Result<BTreeSet<PathBuf>> {
    allowed_folders::read(env)?.map_or_else(|| in_registered_projects(env), Ok)
}

/// Release 0.1.0 kept no list, so the folders that its projects use are the first on ours.
fn in_registered_projects(env: &Env) -> Result<BTreeSet<PathBuf>> {
    let mut folders = BTreeSet::new();
    for root in Registry::read(env)?.projects {
        // A manifest that cannot be read uses no folder.
        let manifest = Manifest::read(&root).ok().flatten().unwrap_or_default();
        folders.extend(manifest.sources.values().filter_map(|it| local_path(env, &root, it)));
    }
    Ok(folders)
}

fn local_path(env: &Env, root: &Path, config: &SourceConfig) -> Option<PathBuf> {
    match &config.git {
        Some(url) => personal_repository(env, url),
        None => source_folder(env, root, config.path.as_deref()?).ok(),
    }
}
