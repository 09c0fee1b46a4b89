//! A git work tree that a run owns, outside the project.
//!
//! Its `HEAD` stays detached at a base, and work lies in it uncommitted, as in a person's checkout.
//! Commits are made from its files through an index of their own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::git::{self, Git};
use crate::base::content;
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::sys::env::Env;
use crate::sys::files;
use crate::sys::git::LinkedTree;
use crate::workflow::change::role;
use crate::workflow::project::Project;

pub(super) struct Tree {
    git: Arc<Git>,
    pub top: PathBuf,
    /// The project's folder within it.
    pub project: Project,
    pub record: Record,
}

/// Kept beside the work tree, where no model can change it. A work tree without one is half made.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Record {
    git_dir: PathBuf,
    pub base: String,
    /// The files that preparing the tree wrote, with their digests. They are no part of the work.
    prepared: BTreeMap<String, Option<Digest>>,
    /// Whether its work has been offered to the run's branch, so that it can go once that has it.
    pub is_landing: bool,
}

/// A file that differs from the base.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Changed {
    /// From the work tree's top.
    pub path: String,
    pub is_new: bool,
}

/// A temporary git index, from which a commit is made.
pub(super) struct Index(tempfile::TempDir);

/// A change applied to another commit.
pub(super) struct Combined {
    /// The id of the result, with conflict markers if there are conflicts.
    pub tree: String,
    pub conflicts: Vec<String>,
}

impl Tree {
    /// The work tree that an earlier run left at `top`, even if it is half removed.
    pub(super) fn read(git: &Arc<Git>, env: &Env, top: &Path) -> Result<Option<Self>> {
        let text = files::read_text(&record_file(top))?.unwrap_or_default();
        let Ok(record) = serde_json::from_str::<Record>(&text) else { return Ok(None) };
        // Git gives the folder of a work tree that was pruned to the next one of the same name.
        let owner = files::read_text(&record.git_dir.join("gitdir"))?;
        let owner =
            owner.map(|it| files::resolve(&record.git_dir.join(it.trim_end()))).transpose()?;
        let is_ours = owner.is_none_or(|owner| owner == top.join(".git"));
        Ok(is_ours.then(|| Self::new(git, env, top, record)))
    }

    /// The same, if it is whole.
    pub(super) fn open(git: &Arc<Git>, env: &Env, top: &Path) -> Result<Option<Self>> {
        let Some(tree) = Self::read(git, env, top)? else { return Ok(None) };
        let record = &tree.record;
        if !top.join(".git").is_file() || !record.git_dir.join("HEAD").is_file() {
            return Ok(None);
        }
        // No git command of ours is running, so these were left by one that was killed.
        for lock in ["index.lock", "HEAD.lock"] {
            files::optional(fs_err::remove_file(record.git_dir.join(lock)))?;
        }
        Ok(Some(tree))
    }

    /// Whether a run has saved a record for `top`. Until then nobody has worked there.
    pub(super) fn is_recorded(top: &Path) -> bool {
        record_file(top).exists()
    }

    /// Replaces whatever is at `top`. Call [`Self::save`] once it is ready.
    pub(super) fn create(git: &Arc<Git>, env: &Env, top: &Path, base: &str) -> Result<Self> {
        files::optional(fs_err::remove_file(record_file(top)))?;
        files::optional(fs_err::remove_dir_all(top))?;
        let git_dir = git.add_tree(top, base)?;
        let record =
            Record { git_dir, base: base.to_owned(), prepared: BTreeMap::new(), is_landing: false };
        let tree = Self::new(git, env, top, record);
        // Apart from adding it, so that several work trees can be filled at once.
        tree.run(&["reset", "--quiet", "--hard"])?;
        fs_err::create_dir_all(&tree.project.root)?;
        Ok(tree)
    }

    fn new(git: &Arc<Git>, env: &Env, top: &Path, record: Record) -> Self {
        let root = top.components().chain(Path::new(&git.repo.prefix).components()).collect();
        Self {
            git: Arc::clone(git),
            top: top.to_owned(),
            project: Project { root, env: env.clone() },
            record,
        }
    }

    pub(super) fn save(&self) -> Result<()> {
        let json = serde_json::to_vec(&self.record).map_err(std::io::Error::from)?;
        files::write_atomically(&record_file(&self.top), &json)
    }

    /// Marks it as half made, until the next [`Self::save`].
    pub(super) fn forget(&self) -> Result<()> {
        files::optional(fs_err::remove_file(record_file(&self.top)))?;
        Ok(())
    }

    pub(super) fn remove(&self) -> Result<()> {
        // First, so that after a kill the missing files are never taken for work.
        files::optional(fs_err::remove_file(self.top.join(".git")))?;
        self.git.remove_tree(&self.top, &self.record.git_dir)?;
        self.forget()
    }

    /// Named explicitly, so that a damaged `.git` file cannot lead git to another repository.
    fn command(&self) -> Command {
        let mut command = self.git.command_in(&self.top);
        command.env("GIT_DIR", &self.record.git_dir).env("GIT_WORK_TREE", &self.top);
        command
    }

    pub(super) fn run(&self, args: &[&str]) -> Result<String> {
        git::text(self.command().args(args))
    }

    /// A path from the top as a path in the project, if it is inside it.
    pub(super) fn in_project<'p>(&self, path: &'p str) -> Option<&'p str> {
        path.strip_prefix(&self.git.repo.prefix)
    }

    pub(super) fn prepared(&self) -> Vec<String> {
        let paths = self.record.prepared.keys();
        paths.filter_map(|path| self.in_project(path)).map(String::from).collect()
    }

    /// Runs `prepare`, and keeps what it writes out of the work.
    pub(super) fn preparing<T>(&mut self, prepare: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let before = self.changes()?;
        let result = prepare(self)?;
        for changed in self.changes()? {
            if !before.iter().any(|earlier| earlier.path == changed.path) {
                self.record.prepared.insert(changed.path.clone(), self.digest(&changed.path));
            }
        }
        Ok(result)
    }

    fn digest(&self, path: &str) -> Option<Digest> {
        let path = self.top.join(path);
        path.is_file().then(|| fs_err::read(path).ok()).flatten().map(|it| Digest::exact(&it))
    }

    /// The work: all that differs from the base, but for dependencies, build output and what
    /// preparing wrote. Commits that a model or a person made here count as work too.
    pub(super) fn changes(&self) -> Result<Vec<Changed>> {
        let mut listed = self.status()?;
        let is_staged = git::entries(&listed).any(|entry| !entry.starts_with([' ', '?']));
        if is_staged || !self.is_at(&self.record.base)? {
            self.detach_at(&self.record.base)?;
            listed = self.status()?;
        }
        let mut changes = Vec::new();
        for entry in git::entries(&listed) {
            let (code, path) = entry.split_at(3);
            let is_new = code.starts_with('?');
            let is_prepared =
                self.record.prepared.get(path).is_some_and(|it| *it == self.digest(path));
            let is_litter =
                is_new && (role::is_installed_or_built(&self.top, path) || role::is_litter(path));
            if !is_prepared && !is_litter {
                changes.push(Changed { path: path.to_owned(), is_new });
            }
        }
        Ok(changes)
    }

    /// Whether `HEAD` is surely detached at a commit.
    pub(super) fn is_at(&self, commit: &str) -> Result<bool> {
        let head = files::read_text(&self.record.git_dir.join("HEAD"))?;
        Ok(head.is_some_and(|head| head.trim() == commit))
    }

    /// Also refreshes the index. Until then, each later status reads again every file that was
    /// checked out in the same second as the index was written.
    fn status(&self) -> Result<String> {
        let args = ["status", "--porcelain", "-z", "-uall", "--no-renames", "--ignore-submodules"];
        git::text(self.command().env("GIT_OPTIONAL_LOCKS", "1").args(args))
    }

    /// Equal for as long as the base and these files are. `None` if one is a link or a folder.
    pub(super) fn fingerprint(&self, changes: &[Changed]) -> Option<Digest> {
        let mut parts = vec![self.record.base.clone()];
        for Changed { path, .. } in changes {
            parts.push(path.clone());
            match files::optional(self.top.join(path).symlink_metadata()).ok()? {
                Some(file) if file.is_file() => {
                    parts.push(format!("{} {}", content::is_executable(&file), self.digest(path)?));
                }
                Some(_) => return None,
                None => parts.push(String::new()),
            }
        }
        Some(Digest::of_all(parts))
    }

    /// Moves `HEAD` and the index, and leaves the files as they are.
    fn detach_at(&self, commit: &str) -> Result<()> {
        self.run(&["update-ref", "--no-deref", "HEAD", commit])?;
        self.run(&["reset", "--quiet"])?;
        Ok(())
    }

    /// Puts files back as the base has them.
    pub(super) fn restore(&self, changes: &[Changed]) -> Result<()> {
        let mut tracked = Vec::new();
        for changed in changes {
            let path = self.top.join(&changed.path);
            if !changed.is_new {
                tracked.extend(changed.path.bytes().chain([0]));
            } else if changed.path.ends_with('/') {
                fs_err::remove_dir_all(path)?;
            } else {
                fs_err::remove_file(path)?;
            }
        }
        if !tracked.is_empty() {
            let args = ["checkout-index", "--force", "--index", "-z", "--stdin"];
            git::with_input(self.command().args(args), &tracked)?;
        }
        Ok(())
    }

    /// An index of our own that holds the base. The work tree's is the model's to change.
    pub(super) fn new_index(&self) -> Result<Index> {
        let index = Index(tempfile::tempdir_in(&self.record.git_dir)?);
        git::text(self.command_on(&index).args(["read-tree", &self.record.base]))?;
        Ok(index)
    }

    /// Stores these files in git as they are now, and notes them in `index`.
    pub(super) fn add(&self, index: &Index, changes: &[Changed]) -> Result<()> {
        let paths: Vec<u8> = changes.iter().flat_map(|it| it.path.bytes().chain([0])).collect();
        let update = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
        git::with_input(self.command_on(index).args(update), &paths)?;
        Ok(())
    }

    /// The id of the files in `index`.
    pub(super) fn write_tree(&self, index: &Index) -> Result<String> {
        git::text(self.command_on(index).arg("write-tree"))
    }

    fn command_on(&self, index: &Index) -> Command {
        let mut command = self.command();
        command.env("GIT_INDEX_FILE", index.0.path().join("index"));
        command
    }

    /// Makes `commit` the base, and discards changes to the files that git tracks.
    pub(super) fn check_out(&mut self, commit: &str) -> Result<()> {
        self.run(&["checkout", "--quiet", "--force", "--detach", commit])?;
        commit.clone_into(&mut self.record.base);
        Ok(())
    }

    /// Deletes untracked and ignored files, but for the usual folders of dependencies, and for the
    /// ignored files in the folders that are `spared`.
    pub(super) fn clean(&self, spared: &[&String]) -> Result<()> {
        let clean = || {
            let mut command = self.command();
            command.args(["clean", "--quiet", "--force", "-d"]);
            command.args(["node_modules", "target", ".venv", "venv"].map(|it| format!("-e{it}")));
            command
        };
        git::text(&mut clean())?;
        let spared = spared.iter().map(|folder| format!("-e/{}{folder}", self.git.repo.prefix));
        git::text(clean().arg("-x").args(spared))?;
        Ok(())
    }

    /// Makes the files those of `commit`, as work on top of the base.
    pub(super) fn load(&self, commit: &str) -> Result<()> {
        self.stage(commit)?;
        self.detach_at(&self.record.base)
    }

    /// Makes the files and the index those of a commit or a tree.
    pub(super) fn stage(&self, content: &str) -> Result<()> {
        self.run(&["read-tree", "-u", "--reset", content])?;
        Ok(())
    }

    /// Commits the index, with a tracked file of the project as it is now, and makes that the base.
    pub(super) fn commit_with(&mut self, path: &str, message: &str) -> Result<()> {
        let mut commit = self.command();
        commit.args(["-c", "maintenance.auto=false", "-c", "gc.auto=0", "commit", "--quiet"]);
        commit.args(["--no-gpg-sign", "--cleanup=verbatim", "--file=-", "--include", "--"]);
        git::with_input(commit.arg(format!("{}{path}", self.git.repo.prefix)), message.as_bytes())?;
        let head = LinkedTree::read(&self.top).and_then(|tree| tree.detached_head());
        self.record.base = head.map_or_else(|| self.run(&["rev-parse", "HEAD"]), Ok)?;
        Ok(())
    }

    /// Applies the change of a commit with one parent. The tree must have no work in it.
    pub(super) fn apply(&self, commit: &str) -> Result<Combined> {
        let picked = self.run(&["cherry-pick", "--no-commit", commit]);
        let mut conflicts = Vec::new();
        if let Err(error) = picked {
            let unmerged = self.run(&["diff", "--name-only", "-z", "--diff-filter=U"])?;
            conflicts.extend(git::entries(&unmerged).map(String::from));
            if conflicts.is_empty() {
                return Err(error);
            }
            self.run(&["add", "--update"])?;
        }
        Ok(Combined { tree: self.run(&["write-tree"])?, conflicts })
    }
}

fn record_file(top: &Path) -> PathBuf {
    top.with_added_extension("json")
}
