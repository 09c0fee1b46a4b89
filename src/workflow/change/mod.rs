//! The change under judgement: which files differ from a base, and which of their lines are new.

pub(crate) mod export;
pub(crate) mod repo;
pub(crate) mod role;
pub(crate) mod snapshot;
pub(crate) mod texts;

use std::path::PathBuf;

use super::project::Project;
use crate::base::error::{Error, Result};
use repo::Repo;
use role::Tooling;
use snapshot::{Entry, Snapshot};

/// Which change to judge.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) enum Scope {
    /// Everything since the last commit, untracked files included.
    #[default]
    Uncommitted,
    Staged,
    /// Everything since `HEAD` parted from this branch, tag or commit.
    Since(String),
    /// Every file, as if it were new.
    All,
}

#[derive(Debug)]
pub(crate) struct Change {
    pub root: PathBuf,
    pub repo: Option<Repo>,
    /// The commit that it is measured from. With none, every file is new.
    pub base: Option<String>,
    pub is_staged: bool,
    /// The whole project after the change.
    pub content: Snapshot,
    pub files: Vec<ChangedFile>,
}

#[derive(Debug)]
pub(crate) struct ChangedFile {
    pub path: String,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
    /// False for PRDs, stories, memories and what skillfoundry installs.
    pub is_code: bool,
}

impl Change {
    pub(crate) fn read(project: &Project, repo: Option<Repo>, scope: &Scope) -> Result<Self> {
        let is_staged = *scope == Scope::Staged;
        let base = match (&repo, scope) {
            (None, Scope::Staged | Scope::Since(_)) => {
                return Err(Error::new(format!("`{}` is not in git", project.root.display()))
                    .hint("run `git init`, or `skillfoundry gate --all` to judge every file"));
            }
            (None, _) | (_, Scope::All) => None,
            (Some(repo), Scope::Since(reference)) => Some(repo.fork_point(reference)?),
            (Some(repo), _) => repo.head.clone(),
        };
        let (before, content) = match &repo {
            None => (Ok(Snapshot::default()), Snapshot::of_folder(&project.root)),
            Some(repo) => snapshot::both(
                || Snapshot::of_commit(repo, base.as_deref()),
                || if is_staged { Snapshot::of_index(repo) } else { Snapshot::of_work_tree(repo) },
            ),
        };
        let (before, content) = (before?, content?);
        let (paths, mut files) = (before.differences(&content), Vec::new());
        if !paths.is_empty() {
            let tooling = Tooling::read(&project.root)?;
            files.extend(paths.into_iter().map(|path| ChangedFile {
                path: path.to_owned(),
                old: before.0.get(path).cloned(),
                new: content.0.get(path).cloned(),
                is_code: tooling.is_code(path),
            }));
        }
        Ok(Self { root: project.root.clone(), repo, base, is_staged, content, files })
    }

    /// The files as they are on disk now.
    pub(crate) fn on_disk(&self) -> Result<Snapshot> {
        self.repo.as_ref().map_or_else(|| Snapshot::of_folder(&self.root), Snapshot::of_work_tree)
    }
}

impl ChangedFile {
    /// What tells this state of the file from another. Empty if it is deleted.
    pub(crate) fn id(&self) -> &str {
        self.new.as_ref().map_or("", |entry| &entry.id)
    }
}
