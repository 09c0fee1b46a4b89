//! A remote's branches and tags, and what lies between two of its commits.

use std::collections::BTreeMap;

use super::{EntryKind, Repository, reference};
use crate::base::error::{Error, Result};
use crate::base::rel_path::{resolve_dots, split};
use crate::model::release_tag::VersionRange;
use crate::sys::{files, git};

/// A longer chain of links is taken for a loop.
const MAX_LINKS: usize = 16;

/// The commit of each of a remote's refs.
#[derive(Debug, Clone, Default)]
pub(crate) struct Refs {
    /// The default branch's.
    pub head: Option<String>,
    pub branches: BTreeMap<String, String>,
    pub tags: BTreeMap<String, String>,
}

impl Refs {
    /// Reads the output of `git ls-remote`, where the commit of an annotated tag follows the tag.
    fn parse(listing: &str) -> Self {
        let mut refs = Self::default();
        for (commit, name) in listing.lines().filter_map(|line| line.split_once('\t')) {
            if !reference::is_commit(commit) {
                continue;
            }
            if let Some(tag) = name.strip_prefix("refs/tags/") {
                refs.tags.insert(tag.trim_end_matches("^{}").to_owned(), commit.to_owned());
            } else if let Some(branch) = name.strip_prefix("refs/heads/") {
                refs.branches.insert(branch.to_owned(), commit.to_owned());
            } else if name == reference::DEFAULT_BRANCH {
                refs.head = Some(commit.to_owned());
            }
        }
        refs
    }

    pub(crate) fn tag_names(&self) -> impl Iterator<Item = &str> {
        self.tags.keys().map(String::as_str)
    }

    /// As in git, a tag wins over a branch of the same name.
    pub(crate) fn commit(&self, name: &str) -> Option<&String> {
        let tag = self.tags.get(name.trim_start_matches("refs/tags/"));
        tag.or_else(|| self.branches.get(name.trim_start_matches("refs/heads/")))
    }
}

impl Repository {
    /// The remote is asked once. Offline, the answer is the last one that it gave.
    pub(crate) fn refs(&self) -> Result<&Refs> {
        let list = || {
            let path = self.cache.listing_file();
            if self.offline {
                let listing = files::read_text(&path)?;
                return listing.as_deref().map(Refs::parse).ok_or_else(|| {
                    Error::new(format!("the tags of `{}` are not in the cache", self.url))
                        .hint("fetch them with `skillfoundry update`, without `--offline`")
                });
            }
            let listing = self.remote.listing(&self.cache.lock()?)?;
            files::write_atomically(&path, listing.as_bytes())?;
            Ok(Refs::parse(&listing))
        };
        self.refs.get_or_init(list).as_ref().map_err(Error::clone)
    }

    /// The newest tag in a range. Offline, the newest that has been fetched.
    pub(crate) fn newest_tag(&self, range: &VersionRange) -> Result<String> {
        let mut tags: Vec<&str> = self.refs()?.tag_names().collect();
        loop {
            let chosen = range.choose(tags.iter().copied());
            let tag = chosen.map_err(|error| error.context(format!("`{}`", self.url)))?;
            if !self.offline || self.cache.last_seen(&tag)?.is_some() {
                return Ok(tag);
            }
            tags.retain(|other| *other != tag);
            if range.choose(tags.iter().copied()).is_err() {
                return Err(self.not_cached(&tag));
            }
        }
    }

    /// The newest of the `locked` commits, and the subjects of the commits that `reference` has
    /// beyond them, newest first. If there are `paths`, only commits that change one count.
    pub(crate) fn log_since(
        &self,
        locked: &[&str],
        reference: Option<&str>,
        paths: &[&str],
    ) -> Result<(Option<String>, Vec<String>)> {
        let tip = self.fetch_history(reference)?;
        locked.iter().try_for_each(|commit| self.ensure(commit))?;
        let mut git = self.cache.command();
        git.args(["--literal-pathspecs", "rev-list", "--no-merges", "--format=%s", &tip, "--not"]);
        git.args(locked.iter().filter(|commit| **commit != tip)).arg("--").args(paths);
        let log = git::output(&mut git).map_err(|error| self.cannot_read(error))?;
        // Each subject follows a line with its commit's id.
        let log = String::from_utf8_lossy(&log);
        let subjects = log
            .lines()
            .filter(|line| !line.strip_prefix("commit ").is_some_and(reference::is_commit));
        Ok((self.newest_of(locked, &tip), subjects.map(str::to_owned).collect()))
    }

    /// The newest of some commits other than `tip`, as far as the cache can tell.
    pub(crate) fn newest_of(&self, commits: &[&str], tip: &str) -> Option<String> {
        let mut older = commits.to_vec();
        older.retain(|commit| *commit != tip && reference::is_commit(commit));
        if older.len() > 1
            && let Ok(newest) = git::output(
                self.cache.command().args(["rev-list", "--date-order", "-1"]).args(&older),
            )
        {
            return Some(String::from_utf8_lossy(&newest).trim().to_owned());
        }
        older.first().or(commits.first()).map(ToString::to_string)
    }

    /// The symbolic links of a commit.
    pub(crate) fn links(&self, commit: &str) -> Result<Links> {
        let known = || self.links.lock().expect("no holder panics");
        if let Some(links) = known().get(commit) {
            return Ok(links.clone());
        }
        self.ensure(commit)?;
        let entries = self.list(commit)?;
        let links: Vec<_> = entries.iter().filter(|it| it.kind == EntryKind::Link).collect();
        let mut targets = BTreeMap::new();
        for (link, blob) in links.iter().zip(self.read(&links)?) {
            let path = link.path_text().into_owned();
            if let Some(target) = blob.text().and_then(|it| resolve_dots(split(&path).0, it)) {
                targets.insert(path, target);
            }
        }
        Ok(known().entry(commit.to_owned()).or_insert(Links(targets)).clone())
    }
}

/// From the path of each link to that of its target, both from the repository's top.
#[derive(Debug, Clone, Default)]
pub(crate) struct Links(BTreeMap<String, String>);

impl Links {
    /// The path with no link on the way.
    pub(crate) fn follow(&self, path: &str) -> String {
        let mut path = path.to_owned();
        for _ in 0..MAX_LINKS {
            let mut ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
            let Some(end) = ends.find(|end| self.0.contains_key(&path[..*end])) else { break };
            path = format!("{}{}", self.0[&path[..end]], &path[end..]);
        }
        path
    }
}
