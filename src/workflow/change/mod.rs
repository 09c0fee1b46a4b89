//! The change under judgement: which files differ from a base, and which of their lines are new.

mod history;
pub(crate) mod paths;
pub(crate) mod repo;
pub(crate) mod role;
pub(crate) mod scratch;
pub(crate) mod snapshot;
pub(crate) mod texts;

use std::path::PathBuf;

use super::project::Project;
use crate::base::error::{Error, Result};
use crate::sys::background::both;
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

impl Scope {
    /// The command that judges this change, for hints.
    pub(crate) fn gate_command(&self) -> String {
        match self {
            Self::Uncommitted => "skillfoundry gate".to_owned(),
            Self::Staged => "skillfoundry gate --staged".to_owned(),
            Self::Since(reference) => format!("skillfoundry gate --since {reference}"),
            Self::All => "skillfoundry gate --all".to_owned(),
        }
    }
}

/// Where the content after a change is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Location {
    WorkTree,
    Index,
    Head,
}

#[derive(Debug)]
pub(crate) struct Change {
    pub root: PathBuf,
    pub repo: Option<Repo>,
    /// The commit that it is measured from. With none, every file is new.
    pub base: Option<String>,
    /// The last commit since `base` that came from somebody else, whose changes are left out.
    pub pulled: Option<String>,
    pub location: Location,
    /// Whether the content is known to be that of `HEAD`.
    pub is_committed: bool,
    /// The whole project before the change.
    pub before: Snapshot,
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

/// A commit that changes will be measured from, and its files.
#[derive(Debug)]
pub(crate) struct Base {
    commit: String,
    files: Snapshot,
}

impl Base {
    /// `None` if the project has no commit.
    pub(crate) fn at_head(project: &Project) -> Result<Option<Self>> {
        let Some(repo) = Repo::find(project)? else { return Ok(None) };
        let (commit, files) = read_base(&repo, &Scope::Uncommitted, None)?;
        Ok(commit.map(|commit| Self { commit, files }))
    }
}

impl Change {
    pub(crate) fn read(project: &Project, repo: Option<Repo>, scope: &Scope) -> Result<Self> {
        Self::read_from(project, repo, scope, None)
    }

    /// `known` spares asking git if `scope` names that very commit. It must then be in `HEAD`.
    pub(crate) fn read_from(
        project: &Project,
        repo: Option<Repo>,
        scope: &Scope,
        known: Option<&Base>,
    ) -> Result<Self> {
        let is_staged = *scope == Scope::Staged;
        let (before, after) = match (&repo, scope) {
            (None, Scope::Staged | Scope::Since(_)) => {
                return Err(Error::new(format!("`{}` is not in git", project.root.display()))
                    .hint("run `git init`, or `skillfoundry gate --all` to judge every file"));
            }
            (None, _) => {
                (Ok(Default::default()), Ok((Snapshot::from_folder(&project.root)?, false)))
            }
            (Some(repo), _) => both(
                || read_base(repo, scope, known),
                || {
                    if is_staged {
                        Ok((Snapshot::from_index(repo)?, false))
                    } else {
                        Snapshot::read_work_tree(repo)
                    }
                },
            ),
        };
        let (base, before) = before?;
        let (content, is_committed) = after?;
        let mut change = Self {
            root: project.root.clone(),
            repo,
            base,
            pulled: None,
            location: if is_staged { Location::Index } else { Location::WorkTree },
            is_committed,
            before,
            content,
            files: Vec::new(),
        };
        change.list_files()?;
        Ok(change)
    }

    fn list_files(&mut self) -> Result<()> {
        self.files.clear();
        let paths = self.before.differences(&self.content);
        if paths.is_empty() {
            return Ok(());
        }
        let tooling = Tooling::read(&self.root)?;
        self.files.extend(paths.into_iter().map(|path| ChangedFile {
            path: path.to_owned(),
            old: self.before.0.get(path).cloned(),
            new: self.content.0.get(path).cloned(),
            is_code: tooling.is_code(path),
        }));
        Ok(())
    }

    /// The same change, without what is not committed.
    pub(crate) fn committed(&self, repo: &Repo) -> Result<Self> {
        let mut change = Self {
            root: self.root.clone(),
            repo: Some(repo.clone()),
            base: self.base.clone(),
            pulled: self.pulled.clone(),
            location: Location::Head,
            is_committed: true,
            before: self.before.clone(),
            content: Snapshot::from_commit(repo, repo.head.as_deref())?,
            files: Vec::new(),
        };
        change.list_files()?;
        Ok(change)
    }

    /// Leaves out what a pull or a merge has brought since the commit `since`, by moving it into
    /// `before`. A file that was also changed on this side before `base` stays in the change.
    pub(crate) fn leave_out_pulled(&mut self, since: &str) -> Result<()> {
        let (Some(repo), Some(base)) = (&self.repo, &self.base) else { return Ok(()) };
        let Some(pulled) = repo.last_pulled(since)? else { return Ok(()) };
        let Some(fork) = repo.ask(&["merge-base", base, &pulled])? else { return Ok(()) };
        let fork = Snapshot::from_commit(repo, Some(&fork))?;
        let theirs = Snapshot::from_commit(repo, Some(&pulled))?;
        for path in fork.differences(&theirs) {
            if self.before.0.get(path) == fork.0.get(path) {
                self.before.set(path, theirs.0.get(path));
            }
        }
        self.pulled = Some(pulled);
        self.list_files()
    }

    pub(crate) fn file(&self, path: &str) -> Option<&ChangedFile> {
        let at = self.files.binary_search_by_key(&path, |file| &file.path).ok()?;
        Some(&self.files[at])
    }

    /// The files as they are on disk now.
    pub(crate) fn on_disk(&self) -> Result<Snapshot> {
        self.repo
            .as_ref()
            .map_or_else(|| Snapshot::from_folder(&self.root), Snapshot::from_work_tree)
    }
}

/// The commit that a change is measured from, and its files.
fn read_base(
    repo: &Repo,
    scope: &Scope,
    known: Option<&Base>,
) -> Result<(Option<String>, Snapshot)> {
    if let (Scope::Since(reference), Some(Base { commit, files })) = (scope, known)
        && reference == commit
    {
        return Ok((Some(commit.clone()), files.clone()));
    }
    let base = match scope {
        Scope::All => None,
        Scope::Since(reference) => Some(repo.fork_point(reference)?),
        Scope::Uncommitted | Scope::Staged => repo.head.clone(),
    };
    let files = Snapshot::from_commit(repo, base.as_deref())?;
    Ok((base, files))
}

impl ChangedFile {
    /// The id of its new content. Empty if it is deleted.
    pub(crate) fn id(&self) -> &str {
        self.new.as_ref().map_or("", |entry| &entry.id)
    }
}
