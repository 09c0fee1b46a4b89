//! Git sources: fetched by the user's own `git` into a bare cache, and read without a checkout.
//!
//! Addresses, refs and commits may come from a stranger's manifest or lock. Each is checked, in
//! `url` or `reference`, before git sees it.

mod address;
mod cache;
mod failure;
mod forge;
mod objects;
mod push;
mod reference;
mod refs;
mod remote;
mod renames;
mod scratch_clone;
#[cfg(test)]
mod tests;
mod url;
mod watch;

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use crate::base::content::Blob;
use crate::base::error::{Error, Result};
use crate::base::latest::Latest;
use crate::sys::env::Env;

pub(crate) use self::address::Address;
use self::cache::Cache;
pub(crate) use self::cache::{cache_of, caches, delete_cache};
use self::failure::Failure;
pub(crate) use self::objects::{Entry, EntryKind};
pub(crate) use self::push::NewCommit;
use self::reference::DEFAULT_BRANCH;
pub(crate) use self::refs::{Links, Refs};
use self::remote::Remote;
pub(crate) use self::renames::Rename;
pub(crate) use self::scratch_clone::ScratchClone;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Access {
    /// Answer from the cache alone.
    pub offline: bool,
    /// Whether a person is there to type a password or accept a host key.
    pub may_prompt: bool,
}

/// A repository for the length of one command.
///
/// It remembers its answers, so projects that share one get the same commit from a single fetch.
/// Open it again to see what has happened since.
#[derive(Debug)]
pub(crate) struct Repository {
    url: String,
    offline: bool,
    cache: Cache,
    remote: Remote,
    resolved: Mutex<HashMap<String, Result<String>>>,
    readable: Mutex<HashSet<String>>,
    /// By commit.
    links: Mutex<HashMap<String, Links>>,
    refs: OnceLock<Result<Refs>>,
}

impl Repository {
    /// Checks the address. Touches neither the disk nor the network.
    pub(crate) fn open(url: &str, env: &Env, access: Access) -> Result<Self> {
        url::check(url)?;
        Ok(Self {
            url: url.to_owned(),
            offline: access.offline,
            cache: Cache::new(&env.cache_folder()?, url),
            remote: Remote::new(url, env, access.may_prompt)?,
            resolved: Mutex::default(),
            readable: Mutex::default(),
            links: Mutex::default(),
            refs: OnceLock::new(),
        })
    }

    /// Divides [`Address::tree`] into a ref and a path. The longest real ref wins.
    pub(crate) fn split_tree(&self, tree: &str) -> Result<(String, Option<String>)> {
        let tree = forge::without_skill_file(tree.trim_matches('/'));
        let (first, rest) = tree.split_once('/').unwrap_or((tree, ""));
        reference::check(first)?;
        let split = |name: &str| {
            let path = tree[name.len()..].trim_start_matches('/');
            (name.to_owned(), (!path.is_empty()).then(|| path.to_owned()))
        };
        if rest.is_empty() || first == DEFAULT_BRANCH || reference::is_commit(first) {
            return Ok(split(first));
        }
        let mut candidates = reference::prefixes(tree);
        if self.offline {
            for name in candidates {
                if self.cache.last_seen(name)?.is_some() {
                    return Ok(split(name));
                }
            }
            let is_cached = self.cache.keep_commit(first)?.is_some();
            return if is_cached { Ok(split(first)) } else { Err(self.not_cached(tree)) };
        }
        let refs = self.remote.refs(&self.cache.lock()?)?;
        match candidates.find(|name| refs.iter().any(|full| reference::names(name, full))) {
            Some(name) => Ok(split(name)),
            None if reference::may_be_commit(first) => Ok(split(first)),
            None => {
                let message = format!("no branch or tag of `{}` starts `{tree}`", self.url);
                Err(reference::suggest(Error::new(message), first, &refs))
            }
        }
    }

    /// The commit that a branch, a tag, a commit id or else the default branch stands at, made
    /// readable. As in git, a tag wins over a branch of the same name.
    pub(crate) fn resolve(&self, reference: Option<&str>) -> Result<String> {
        let name = reference.unwrap_or(DEFAULT_BRANCH);
        reference::check(name)?;
        let mut resolved = guard(&self.resolved);
        let commit =
            resolved.entry(name.to_owned()).or_insert_with(|| self.look_up(name)).clone()?;
        guard(&self.readable).insert(commit.clone());
        Ok(commit)
    }

    /// Makes a locked commit readable, fetching only if the cache lacks it.
    pub(crate) fn ensure(&self, commit: &str) -> Result<()> {
        reference::check_commit(commit)?;
        if guard(&self.readable).contains(commit)
            || self.resolve(Some(commit))?.eq_ignore_ascii_case(commit)
        {
            return Ok(());
        }
        Err(Error::new(format!("`{commit}` is not the id of a commit in `{}`", self.url)))
    }

    /// The commits that changed a folder, newest first. Offline, as far as the cache reaches.
    pub(crate) fn history(&self, reference: Option<&str>, folder: &str) -> Result<Vec<String>> {
        let tip = self.fetch_history(reference)?;
        let mut git = self.cache.command();
        git.args(["--literal-pathspecs", "rev-list", "--full-history", &tip, "--", folder]);
        let listing = crate::sys::git::output(&mut git).map_err(|it| self.cannot_read(it))?;
        Ok(String::from_utf8_lossy(&listing).lines().map(str::to_owned).collect())
    }

    /// The renames since a commit, oldest first. Offline, as far as the cache reaches.
    pub(crate) fn renames(&self, reference: Option<&str>, since: &str) -> Result<Vec<Rename>> {
        reference::check_commit(since)?;
        renames::list(&self.cache, since, &self.fetch_history(reference)?)
    }

    /// Deepens the cache, and returns the commit that the reference stands at.
    fn fetch_history(&self, reference: Option<&str>) -> Result<String> {
        let tip = self.resolve(reference)?;
        let name = reference.unwrap_or(DEFAULT_BRANCH);
        if !self.offline
            && let Err(Failure::Other(error)) = self.remote.fetch_history(&self.cache.lock()?, name)
        {
            return Err(error);
        }
        Ok(tip)
    }

    /// Every file, link and submodule of a commit that was resolved or ensured.
    pub(crate) fn list(&self, commit: &str) -> Result<Vec<Entry>> {
        const MANY_FILES: usize = 5000;
        static LATEST: Latest<Vec<Entry>> = Latest::new();
        reference::check_commit(commit)?;
        let list = || objects::list(&self.cache, commit).map_err(|error| self.cannot_read(error));
        LATEST.get(&format!("{commit} {}", self.url), list, |it| it.len() >= MANY_FILES)
    }

    /// The entries' bytes as they were committed, in the order given. A link's are its target.
    pub(crate) fn read(&self, entries: &[&Entry]) -> Result<Vec<Blob>> {
        objects::read(&self.cache, entries).map_err(|error| self.cannot_read(error))
    }

    fn look_up(&self, name: &str) -> Result<String> {
        let is_commit = reference::is_commit(name);
        if self.offline || is_commit {
            let seen = if is_commit { None } else { self.cache.last_seen(name)? };
            match self.cache.keep_commit(seen.as_deref().unwrap_or(name))? {
                Some(commit) => return Ok(commit),
                None if self.offline => return Err(self.not_cached(name)),
                None => {}
            }
        }
        let cache = self.cache.lock()?;
        match self.remote.fetch_tip(&cache, name) {
            Ok(()) => cache.keep_fetched(name)?.ok_or_else(|| {
                Error::new(format!("`{name}` in `{}` is not a commit", self.url))
                    .hint("choose a branch, a tag or a commit")
            }),
            Err(Failure::Missing) if reference::may_be_commit(name) => {
                self.remote.find_in_history(&cache, name)?.ok_or_else(|| {
                    Error::new(format!("`{}` has no commit `{name}`", self.url)).hint(
                        "check the id; if upstream has rewritten its history, \
                         `skillfoundry update` moves to what it has now",
                    )
                })
            }
            Err(Failure::Missing) => {
                let fault = match name {
                    DEFAULT_BRANCH => "is empty or has no default branch".to_owned(),
                    _ => format!("has no branch or tag `{name}`"),
                };
                let refs = self.remote.refs(&cache).unwrap_or_default();
                Err(reference::suggest(Error::new(format!("`{}` {fault}", self.url)), name, &refs))
            }
            Err(Failure::Other(error)) => Err(error),
        }
    }

    fn not_cached(&self, name: &str) -> Error {
        let what =
            if name == DEFAULT_BRANCH { "the default branch".into() } else { format!("`{name}`") };
        Error::new(format!("{what} of `{}` is not in the cache", self.url))
            .hint("fetch it with `skillfoundry sync` or `update`, without `--offline`")
    }

    fn cannot_read(&self, error: Error) -> Error {
        error.context(format!("cannot read `{}`", self.url))
    }
}

/// Our mutexes guard only finished answers, which another thread's panic cannot spoil.
fn guard<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
