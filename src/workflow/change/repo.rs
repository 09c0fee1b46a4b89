//! The git repository around a project, which is only ever read.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::role::Tooling;
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::sys::{files, git, git_objects};
use crate::workflow::project::Project;

#[derive(Debug, Clone)]
pub(crate) struct Repo {
    /// The project's folder.
    pub root: PathBuf,
    pub top: PathBuf,
    /// From the top level to the project: empty, or ending in a slash.
    pub prefix: String,
    /// What all the work trees share.
    pub common: PathBuf,
    /// `None` before the first commit.
    pub head: Option<String>,
    /// The index of a commit in progress, which git names to its hooks.
    index: Option<PathBuf>,
    /// The folders of the project that snapshots do not look into.
    skipped: Vec<String>,
}

impl Repo {
    /// `None` if the project is in no repository, or in one that ignores it.
    pub(crate) fn find(project: &Project) -> Result<Option<Self>> {
        if git::Repository::find(&project.root).is_none() {
            return Ok(None);
        }
        let mut repo = Self::open(&project.root)?;
        if !repo.prefix.is_empty() && succeeds(repo.git().args(["check-ignore", "-q", "."]))? {
            return Ok(None);
        }
        if let Some(index) = project.env.var("GIT_INDEX_FILE") {
            let index = files::resolve(&repo.top.join(index))?;
            repo.index = index.starts_with(&repo.common).then_some(index);
        }
        Ok(Some(repo))
    }

    pub(crate) fn open(root: &Path) -> Result<Self> {
        if let Some(repo) = Self::open_detached(root) {
            return Ok(repo);
        }
        let asked = ["--show-toplevel", "--show-prefix", "--git-common-dir", "--revs-only", "HEAD"];
        let answer = git::output(git::command(root).arg("rev-parse").args(asked))?;
        let answer = String::from_utf8_lossy(&answer);
        let mut lines = answer.lines();
        let mut next = || lines.next().unwrap_or_default();
        Ok(Self {
            root: root.to_owned(),
            top: files::resolve(Path::new(next()))?,
            prefix: next().to_owned(),
            common: files::resolve(&root.join(next()))?,
            head: Some(next().to_owned()).filter(|id| !id.is_empty()),
            index: None,
            skipped: Vec::new(),
        })
    }

    /// The top of a linked work tree with a detached `HEAD`, which `forge` opens many times a story.
    fn open_detached(root: &Path) -> Option<Self> {
        let tree = git::LinkedTree::read(root)?;
        Some(Self {
            root: root.to_owned(),
            top: files::resolve(root).ok()?,
            prefix: String::new(),
            head: Some(tree.detached_head()?),
            common: tree.common,
            index: None,
            skipped: Vec::new(),
        })
    }

    /// The same as [`Self::find`], for a caller that looks only at the project's own code. The
    /// installed items can outnumber its files a hundred times.
    pub(crate) fn without_tooling(project: &Project) -> Result<Option<Self>> {
        let skipped = Tooling::read(&project.root)?.folders(&project.root);
        Ok(Self::find(project)?.map(|repo| Self { skipped, ..repo }))
    }

    /// The last arguments of a command that is about the project's files.
    pub(super) fn paths(&self) -> Vec<String> {
        let skipped = self.skipped.iter().map(|folder| format!(":(exclude,literal){folder}"));
        ["--", "."].map(String::from).into_iter().chain(skipped).collect()
    }

    /// The options that make `git ls-files` list the untracked files too.
    pub(super) fn untracked_options(&self) -> Vec<String> {
        let mut options = vec!["--others".to_owned(), "--exclude-standard".to_owned()];
        // Git walks a folder that only `paths` leaves out, but not one that is ignored.
        for folder in &self.skipped {
            let path = format!("{}{folder}", self.prefix);
            let literal = path.replace('\\', r"\\").replace('*', r"\*");
            options.push(format!("--exclude=/{}", literal.replace('?', r"\?").replace('[', r"\[")));
        }
        options
    }

    /// A command in the project's folder, with the settings that could hide an edit turned off.
    pub(crate) fn git(&self) -> Command {
        let mut git = git::command(&self.root);
        git.args(["--no-optional-locks", "--no-replace-objects"]);
        git.args(["-c", "core.trustctime=true", "-c", "core.checkStat=default"]);
        git.envs(self.index.iter().map(|index| ("GIT_INDEX_FILE", index)));
        git
    }

    /// The one line that a command prints, or `None` if it fails.
    pub(crate) fn ask(&self, args: &[&str]) -> Result<Option<String>> {
        let output = self.git().args(args).output().map_err(git::cannot_start)?;
        Ok(output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into()))
    }

    /// The last commit that `HEAD` shares with a branch, tag or commit.
    pub(crate) fn fork_point(&self, reference: &str) -> Result<String> {
        let Some(head) = &self.head else {
            return Err(Error::new(format!(
                "there is no commit yet to compare with `{reference}`"
            ))
            .hint("run `skillfoundry gate`, which then takes every file as new"));
        };
        if reference == head {
            return Ok(head.clone());
        }
        let commit = format!("{reference}^{{commit}}");
        if let Some(fork) = self.ask(&["merge-base", "--end-of-options", &commit, head])? {
            return Ok(fork);
        }
        let fetch = "in CI, fetch the whole history (`fetch-depth: 0`)";
        if self.ask(&["rev-parse", "-q", "--verify", "--end-of-options", &commit])?.is_none() {
            return Err(Error::new(format!("git knows no commit `{reference}`"))
                .hint(format!("check the name; {fetch}")));
        }
        Err(Error::new(format!("`{reference}` and `HEAD` share no history")).hint(fetch))
    }

    /// A commit counts as its own ancestor.
    pub(crate) fn is_ancestor(&self, older: &str, newer: &str) -> Result<bool> {
        let args = ["merge-base", "--is-ancestor", "--end-of-options", older, newer];
        Ok(older == newer || succeeds(self.git().args(args))?)
    }

    /// What `keep` makes of each object, by its place in `names`. Absent and huge ones are left out.
    pub(crate) fn objects<T>(
        &self,
        names: &[&str],
        keep: impl Fn(Vec<u8>) -> T,
    ) -> Result<HashMap<usize, T>> {
        if names.is_empty() {
            return Ok(HashMap::new());
        }
        let mut found = HashMap::new();
        let output = git_objects::read_each(self.git(), names, |index, size, content| {
            if size <= limits::FILE_BYTES {
                let mut bytes = Vec::new();
                content.read_to_end(&mut bytes)?;
                found.insert(index, keep(bytes));
            }
            Ok(())
        })?;
        git::stdout_of(output)?;
        Ok(found)
    }

    /// A file of the project as it is in a commit, or with `""` in the index.
    pub(crate) fn file_in(&self, commit: &str, path: &str) -> Result<Option<Vec<u8>>> {
        let name = format!("{commit}:{}{path}", self.prefix);
        Ok(self.objects(&[&name], |bytes| bytes)?.remove(&0))
    }
}

fn succeeds(git: &mut Command) -> Result<bool> {
    Ok(git.output().map_err(git::cannot_start)?.status.success())
}
