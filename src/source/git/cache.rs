//! The bare repository that holds what was fetched from one URL.
//!
//! | Path | Holds |
//! |---|---|
//! | `refs/kept/<commit>` | Each commit that was handed out, so it is whole and outlives `git gc`. |
//! | `refs/seen/<digest>` | Where a branch or tag last stood. A digest cannot clash by case. |
//! | `refs/history/` | Upstream's branches and tags, if a commit had to be sought among them. |
//! | `listing` | The remote's branches and tags, as it last listed them. |
//! | `large/<object>` | Files too large to hold in memory. |
//!
//! Only `cache prune` removes what was kept, so readers need no lock.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::text::slug;
use crate::sys::env::Env;
use crate::sys::file_lock::FileLock;
use crate::sys::files::{optional, write_atomically};
use crate::sys::git;

use super::{reference, url};

const FOLDER: &str = "git";
const IN_USE: &str = "in-use";
const SHA1_CONFIG: &str = "[core]\nrepositoryformatversion = 0\nbare = true\n";
const SHA256_CONFIG: &str =
    "[core]\nrepositoryformatversion = 1\nbare = true\n[extensions]\nobjectformat = sha256\n";

const OVERRIDES: [&str; 8] = [
    // Neither a hook in the cache nor the user's own has any business with a download.
    "core.hooksPath=/dev/null",
    "core.logAllRefUpdates=false",
    "core.longpaths=true",
    // Upkeep would go on in the background, outside our lock.
    "gc.auto=0",
    "maintenance.auto=false",
    "fetch.writeCommitGraph=false",
    // A pack arrives whole or not at all, and reports progress however few files it has.
    "fetch.unpackLimit=1",
    // `insteadOf` could rewrite a harmless address into a command.
    "protocol.ext.allow=never",
];

#[derive(Debug)]
pub(crate) struct Cache {
    folder: PathBuf,
}

/// A cache that exists, and that nobody else is writing to.
pub(crate) struct Locked<'a> {
    cache: &'a Cache,
    _lock: FileLock,
}

impl Cache {
    pub(crate) fn new(cache_folder: &Path, url: &str) -> Self {
        let name = format!("{}-{}", slug(&url::repository_name(url), 24), short_digest(url));
        Self { folder: cache_folder.join(FOLDER).join(name.trim_start_matches('-')) }
    }

    /// A bare repository outside the cache folder.
    pub(crate) fn at(folder: &Path) -> Self {
        Self { folder: folder.to_owned() }
    }

    pub(crate) fn command(&self) -> Command {
        let mut git = self.command_without_repository();
        git.arg("--git-dir=.");
        git
    }

    pub(crate) fn command_without_repository(&self) -> Command {
        let mut git = git::command(&self.folder);
        git.arg("--no-replace-objects");
        git.args(OVERRIDES.iter().flat_map(|setting| ["-c", setting]));
        // Set for a server's hooks, where they describe another repository.
        git.env_remove("GIT_QUARANTINE_PATH").env_remove("GIT_SHALLOW_FILE");
        // A `file://` source that is a partial clone would run the commands in its configuration.
        git.env("GIT_NO_LAZY_FETCH", "1");
        // A ref whose objects a disk cleaner has removed must not stop us fetching them again.
        git.env("GIT_REF_PARANOIA", "0");
        // Failures are told apart by their English wording.
        git.env("LC_ALL", "C");
        git
    }

    pub(crate) fn exists(&self) -> bool {
        self.folder.join("HEAD").is_file()
    }

    /// Waits for other writers, and clears away what a killed one left.
    pub(crate) fn lock(&self) -> Result<Locked<'_>> {
        let lock = FileLock::acquire(&self.folder.join(IN_USE), || {})?;
        // Laid out by hand, since `git init` would apply the user's templates and formats.
        for folder in ["objects/pack", "refs", "large"] {
            fs_err::create_dir_all(self.folder.join(folder))?;
        }
        for (file, text) in [("config", SHA1_CONFIG), ("HEAD", "ref: refs/heads/unused\n")] {
            if !self.folder.join(file).is_file() {
                write_atomically(&self.folder.join(file), text.as_bytes())?;
            }
        }
        remove_leftovers(&self.folder)?;
        Ok(Locked { cache: self, _lock: lock })
    }

    /// The commit that a branch or tag stood at when it was last fetched.
    pub(crate) fn last_seen(&self, name: &str) -> Result<Option<String>> {
        self.commit_at(&seen_ref(name))
    }

    /// The full id for a whole or shortened one, if all of that commit is here. It then stays.
    pub(crate) fn keep_commit(&self, id: &str) -> Result<Option<String>> {
        let Some(commit) = self.commit_with_id(id)? else { return Ok(None) };
        if self.kept_path(&commit).is_file() {
            return Ok(Some(commit));
        }
        self.lock()?.keep_if_whole(commit)
    }

    pub(crate) fn listing_file(&self) -> PathBuf {
        self.folder.join("listing")
    }

    pub(crate) fn large_file(&self, object: &str) -> PathBuf {
        self.folder.join("large").join(object)
    }

    /// Adds the way out to an error that the cache's own state may have caused.
    pub(crate) fn blame(&self, error: Error) -> Error {
        error.hint(format!("if the cache is damaged, delete `{}`", self.folder.display()))
    }

    fn kept_path(&self, commit: &str) -> PathBuf {
        self.folder.join("refs/kept").join(commit)
    }

    fn commit_with_id(&self, id: &str) -> Result<Option<String>> {
        if reference::may_be_commit(id) { self.commit_at(id) } else { Ok(None) }
    }

    fn commit_at(&self, revision: &str) -> Result<Option<String>> {
        if !self.exists() {
            return Ok(None);
        }
        let mut git = self.command();
        git.args(["rev-parse", "--verify", &format!("{revision}^{{commit}}")]);
        let output = git.output().map_err(git::cannot_start)?;
        if String::from_utf8_lossy(&output.stderr).contains("is ambiguous") {
            return Err(Error::new(format!("more than one commit's id starts with `{revision}`"))
                .hint("give the full id"));
        }
        let commit = String::from_utf8_lossy(&output.stdout).trim().to_owned();
        Ok((output.status.success() && reference::is_commit(&commit)).then_some(commit))
    }
}

impl Locked<'_> {
    /// Keeps the commit that a fetch of `name` has just brought. git has checked that it is whole.
    pub(crate) fn keep_fetched(&self, name: &str) -> Result<Option<String>> {
        // An id stands for itself, whatever the server sent under that name.
        if reference::is_commit(name) {
            return self.keep_commit(name);
        }
        self.last_seen(name)?.map(|commit| self.keep(commit)).transpose()
    }

    /// [`Cache::keep_commit`], for one who already has the lock.
    pub(crate) fn keep_commit(&self, id: &str) -> Result<Option<String>> {
        self.commit_with_id(id)?.map_or(Ok(None), |commit| self.keep_if_whole(commit))
    }

    /// Changes the kind of object id, which is possible until the first fetch succeeds.
    pub(crate) fn switch_to_sha256(&self) -> Result<bool> {
        let is_empty = fs_err::read_dir(self.folder.join("objects/pack"))?.next().is_none();
        if is_empty {
            write_atomically(&self.folder.join("config"), SHA256_CONFIG.as_bytes())?;
        }
        Ok(is_empty)
    }

    /// A killed fetch can leave a commit without its files or its parents.
    fn keep_if_whole(&self, commit: String) -> Result<Option<String>> {
        let mut git = self.command();
        git.args(["rev-list", "--objects", "--quiet", &commit, "--not", "--all"]);
        let is_whole = git.output().map_err(git::cannot_start)?.status.success();
        is_whole.then(|| self.keep(commit)).transpose()
    }

    fn keep(&self, commit: String) -> Result<String> {
        let path = self.kept_path(&commit);
        if !path.is_file() {
            write_atomically(&path, format!("{commit}\n").as_bytes())?;
        }
        Ok(commit)
    }
}

impl Deref for Locked<'_> {
    type Target = Cache;

    fn deref(&self) -> &Cache {
        self.cache
    }
}

/// The folder that holds every source's cache.
pub(crate) fn caches(env: &Env) -> Result<PathBuf> {
    Ok(env.cache_folder()?.join(FOLDER))
}

pub(crate) fn cache_of(env: &Env, url: &str) -> Result<PathBuf> {
    Ok(Cache::new(&env.cache_folder()?, url).folder)
}

/// Waits for any fetch. `HEAD` goes first, so that a half-deleted cache counts as none.
pub(crate) fn delete_cache(folder: &Path) -> Result<()> {
    let lock = FileLock::acquire(&folder.join(IN_USE), || {})?;
    optional(fs_err::remove_file(folder.join("HEAD")))?;
    for name in ["refs", "objects"] {
        optional(fs_err::remove_dir_all(folder.join(name)))?;
    }
    // Windows cannot delete a file while it is open.
    drop(lock);
    optional(fs_err::remove_dir_all(folder))?;
    Ok(())
}

pub(crate) fn seen_ref(name: &str) -> String {
    format!("refs/seen/{}", short_digest(name))
}

fn short_digest(text: &str) -> String {
    Digest::exact(text.as_bytes()).to_string()[..32].to_owned()
}

/// git's own lock files would stop every later fetch, and half a download only takes up room.
fn remove_leftovers(folder: &Path) -> Result<()> {
    for entry in fs_err::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_partial = name.starts_with("tmp_") && folder.ends_with("objects/pack");
        if entry.file_type()?.is_dir() {
            remove_leftovers(&entry.path())?;
        } else if is_partial
            || name.starts_with(".tmp")
            || entry.path().extension().is_some_and(|ending| ending == "lock")
        {
            optional(fs_err::remove_file(entry.path()))?;
        }
    }
    Ok(())
}
