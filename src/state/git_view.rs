//! Answers the planner's questions by running the user's `git`. Each list is fetched once, when it
//! is first needed.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use super::git::{Commits, Git, Tracking};
use super::git_ignore::IgnoreCheck;
use super::git_index::{Index, Stages};
use super::installation::Installation;
use crate::base::content::Blob;
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::base::rel_path::RelPath;
use crate::manifest::LOCK_FILE;
use crate::sys::files;
use crate::sys::git::{self, Repository};

/// How many commits that changed the lock, or another file, are searched.
const MAX_LOCK_COMMITS: &str = "--max-count=200";
const MAX_FILE_COMMITS: &str = "--max-count=20";

pub(crate) struct GitView {
    root: PathBuf,
    /// The top of the repository, or `root` if there is none.
    top: PathBuf,
    is_repository: bool,
    index: OnceLock<Result<Index>>,
    /// By their ids.
    blobs: Mutex<HashMap<String, Blob>>,
    ignore_check: OnceLock<Result<Mutex<IgnoreCheck>>>,
    /// By [`Commits`].
    locked_digests: [OnceLock<Result<HashSet<Digest>>>; 3],
}

impl GitView {
    pub(crate) fn new(installation: &Installation) -> Self {
        let repository = Repository::find(&installation.root);
        Self {
            root: installation.root.clone(),
            is_repository: repository.is_some(),
            top: repository.map_or_else(|| installation.root.clone(), |repository| repository.top),
            index: OnceLock::new(),
            blobs: Mutex::default(),
            ignore_check: OnceLock::new(),
            locked_digests: Default::default(),
        }
    }

    /// `None` for a file outside the work tree.
    fn relative(&self, file: &Path) -> Option<String> {
        self.sees(file).then(|| files::shown(file, &self.top))
    }

    /// Like [`Self::relative`], and `None` if there is no repository.
    fn in_repository(&self, file: &Path) -> Option<String> {
        if self.is_repository { self.relative(file) } else { None }
    }

    fn run(&self, args: &[&str]) -> Result<Vec<u8>> {
        git::output(git::command(&self.top).arg("--literal-pathspecs").args(args))
    }

    fn text(&self, args: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run(args)?).into_owned())
    }

    fn index_entry(&self, file: &Path) -> Result<Option<Stages<'_>>> {
        let Some(path) = self.in_repository(file) else { return Ok(None) };
        let read = || self.run(&["ls-files", "-z", "--stage"]).map(Index::new);
        Ok(self.index.get_or_init(read).as_ref().map_err(Clone::clone)?.stages(&path))
    }

    fn is_ignored(&self, file: &Path) -> Result<bool> {
        let Some(path) = self.relative(file) else { return Ok(false) };
        let start = || IgnoreCheck::start(&self.top, self.is_repository).map(Mutex::new);
        match self.ignore_check.get_or_init(start) {
            Ok(check) => check.lock().expect("no holder panics").is_ignored(&path),
            Err(error) if self.is_repository => Err(error.clone()),
            // With neither git nor a repository, nothing can commit anything.
            Err(_) => Ok(false),
        }
    }

    fn blob(&self, object: Option<&str>) -> Result<Option<Blob>> {
        let Some(object) = object else { return Ok(None) };
        let blobs = || self.blobs.lock().expect("no holder panics");
        if let Some(blob) = blobs().get(object) {
            return Ok(Some(blob.clone()));
        }
        let blob = Blob::new(self.run(&["cat-file", "blob", object])?);
        blobs().insert(object.to_owned(), blob.clone());
        Ok(Some(blob))
    }

    /// `git log` of one file, in a form that no configuration changes. A merge is compared with
    /// each parent, since a stash is one.
    fn log(&self, file: &Path, commits: Commits, options: &[&str]) -> Result<String> {
        let Some(path) = self.in_repository(file) else { return Ok(String::new()) };
        let mut args =
            vec!["-c", "log.follow=false", "-c", "log.diffMerges=separate", "log", "--format="];
        args.extend(["-m", "--root", "--no-color", "--no-renames", "--no-show-signature"]);
        args.extend(["--no-ext-diff", "--no-textconv", "--full-history"]);
        // A branch with no commit yet has no `HEAD`.
        args.extend(["--ignore-missing", "HEAD"]);
        if commits == Commits::All {
            args.extend(["--all", "--reflog"]);
        }
        args.extend(options);
        args.extend(["--", &path]);
        self.text(&args)
    }

    fn read_locked_digests(&self, commits: Commits) -> Result<HashSet<Digest>> {
        let options = [MAX_LOCK_COMMITS, "--patch", "--unified=0", "--text"];
        let lock = self.root.join(LOCK_FILE);
        let text = match (commits, self.in_repository(&lock)) {
            // Git fails if the last commit has no lock, which then names nothing.
            (Commits::Last, Some(path)) => {
                self.text(&["cat-file", "blob", &format!("HEAD:{path}")]).unwrap_or_default()
            }
            _ => self.log(&lock, commits, &options)?,
        };
        let strings = text.split('"').map(|string| string.trim_end_matches("+x"));
        Ok(strings.filter(|string| string.len() == 64).filter_map(|hex| hex.parse().ok()).collect())
    }
}

impl Git for GitView {
    fn sees(&self, path: &Path) -> bool {
        path.starts_with(&self.top)
    }

    fn tracking(&self, file: &Path) -> Result<Tracking> {
        Ok(if self.index_entry(file)?.is_some() {
            Tracking::Tracked
        } else if self.is_ignored(file)? {
            Tracking::Ignored
        } else {
            Tracking::Untracked
        })
    }

    fn ignores_anywhere(&self, file: &RelPath) -> Result<bool> {
        // No pattern is likely to name this folder, so only those for any folder match.
        self.is_ignored(&file.under(&self.root.join("any-installed-item")))
    }

    fn tracks_lock(&self) -> Result<bool> {
        Ok(self.index_entry(&self.root.join(LOCK_FILE))?.is_some())
    }

    fn was_locked(&self, digest: Digest, commits: Commits) -> Result<bool> {
        let digests =
            self.locked_digests[commits as usize].get_or_init(|| self.read_locked_digests(commits));
        Ok(digests.as_ref().map_err(Clone::clone)?.contains(&digest))
    }

    fn staged(&self, file: &Path) -> Result<Option<Blob>> {
        self.blob(self.index_entry(file)?.and_then(|stages| stages[0]))
    }

    fn conflict_stages(&self, file: &Path) -> Result<Option<[Option<Blob>; 3]>> {
        let Some([None, base, ours, theirs]) = self.index_entry(file)? else { return Ok(None) };
        let [base, ours, theirs] = [base, ours, theirs].map(|object| self.blob(object));
        Ok(Some([base?, ours?, theirs?]))
    }

    fn was_conflicted(&self, file: &Path) -> Result<bool> {
        let Some(path) = self.in_repository(file) else { return Ok(false) };
        // Once a file is added, the index remembers its conflict only as something to undo.
        let listed = self.run(&["ls-files", "--unmerged", "--resolve-undo", "--", &path])?;
        Ok(!listed.is_empty())
    }

    fn committed_versions(&self, file: &Path, commits: Commits) -> Result<Vec<Option<Blob>>> {
        let changes = self.log(file, commits, &[MAX_FILE_COMMITS, "--raw", "--no-abbrev"])?;
        // A line is the two modes, the two objects, the status and the path.
        let objects = changes.lines().filter_map(|line| line.split(' ').nth(3));
        let mut seen = HashSet::new();
        let read = |object: &str| {
            let is_deletion = object.bytes().all(|digit| digit == b'0');
            self.blob(if is_deletion { None } else { Some(object) })
        };
        objects.filter(|object| seen.insert(*object)).map(read).collect()
    }
}
