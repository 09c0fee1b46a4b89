//! A temporary clone of a repository's default branch, to read it and to push one commit on top.
//!
//! It is deleted when dropped, so a commit that was not pushed at once is never pushed later.

use super::cache::Cache;
use super::push::{NewCommit, answer};
use super::remote::Remote;
use super::{Entry, failure, objects, url};
use crate::base::content::Blob;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::short_list;
use crate::sys::env::Env;
use crate::sys::temp_folder::TempFolder;

/// The author and committer on a machine where git does not know the user.
const FALLBACK_IDENTITY: [(&str, &str); 4] = [
    ("GIT_AUTHOR_NAME", "skillfoundry"),
    ("GIT_AUTHOR_EMAIL", "skillfoundry@localhost"),
    ("GIT_COMMITTER_NAME", "skillfoundry"),
    ("GIT_COMMITTER_EMAIL", "skillfoundry@localhost"),
];

pub(crate) struct ScratchClone {
    url: String,
    remote: Remote,
    repository: Cache,
    /// Its full name.
    branch: String,
    /// `None` if the repository is empty.
    pub tip: Option<String>,
    _folder: TempFolder,
}

impl ScratchClone {
    pub(crate) fn new(url: &str, env: &Env, may_prompt: bool) -> Result<Self> {
        url::check(url)?;
        let remote = Remote::new(url, env, may_prompt)?;
        let folder = TempFolder::new("clone")?;
        let repository = Cache::at(folder.path());
        let mut git = repository.command_without_repository();
        // An empty repository may not name its branch, and every machine must choose the same.
        git.args(["-c", "init.defaultBranch=main"]);
        let shallow = ["--depth=1", "--no-single-branch", "--no-tags"];
        let args = [&["clone", "--bare", "--progress", "--template="], &shallow[..]].concat();
        let output = remote.connect(git, &args, &["."])?;
        if !output.status.success() {
            let hint = failure::access_hint(&output).unwrap_or_else(|| {
                "check the address and your connection, and that the repository exists".to_owned()
            });
            let message = format!("cannot reach `{url}`: {}", failure::message(&output));
            return Err(Error::new(message).with_kind(ErrorKind::Git).hint(hint));
        }
        fs_err::create_dir_all(folder.path().join("large"))?;
        let branch = default_branch(&repository, url)?;
        let tip = ask(&repository, &["rev-parse", "--verify", "--quiet", &branch]).ok();
        Ok(Self { url: url.to_owned(), remote, repository, branch, tip, _folder: folder })
    }

    /// Every file, link and submodule of the tip.
    pub(crate) fn list(&self) -> Result<Vec<Entry>> {
        self.tip.as_ref().map_or(Ok(Vec::new()), |tip| objects::list(&self.repository, tip))
    }

    pub(crate) fn read(&self, entries: &[&Entry]) -> Result<Vec<Blob>> {
        objects::read(&self.repository, entries)
    }

    /// Pushes a commit that sets these files, and returns its id. The push is never forced, so it
    /// fails if the branch has moved since the clone.
    pub(crate) fn push(&self, files: Vec<(String, Blob)>, message: String) -> Result<String> {
        let mut identity = Vec::new();
        if ask(&self.repository, &["var", "GIT_COMMITTER_IDENT"]).is_err() {
            identity.extend(FALLBACK_IDENTITY.map(|(name, value)| (name.into(), value.into())));
        }
        let files = files.into_iter().map(|(path, blob)| (path, Some(blob))).collect();
        let commit = NewCommit { parent: self.tip.clone(), files, message, identity };
        let id = commit.write(&self.repository)?;
        let args = ["push", "--progress", "--no-follow-tags", "--no-recurse-submodules"];
        let refspec = format!("{id}:{}", self.branch);
        let output = self.remote.connect(self.repository.command(), &args, &[&refspec])?;
        if output.status.success() {
            return Ok(id);
        }
        let hint = failure::access_hint(&output)
            .unwrap_or_else(|| "check that you may push to its default branch".to_owned());
        let message = format!("`{}` refused the push: {}", self.url, failure::message(&output));
        Err(Error::new(message).with_kind(ErrorKind::Git).hint(hint))
    }
}

/// The branch that `HEAD` names, or the only branch if that one does not exist.
fn default_branch(repository: &Cache, url: &str) -> Result<String> {
    let head = ask(repository, &["symbolic-ref", "HEAD"]).unwrap_or_default();
    let listing = ask(repository, &["for-each-ref", "--format=%(refname)", "refs/heads"])?;
    match &listing.lines().collect::<Vec<_>>()[..] {
        [only] => Ok((*only).to_owned()),
        branches if branches.is_empty() || branches.contains(&head.as_str()) => Ok(head),
        branches => {
            let names = short_list(branches, 3);
            Err(Error::new(format!("`{url}` has {names}, and no default branch"))
                .hint("choose its default branch, or give an empty repository"))
        }
    }
}

fn ask(repository: &Cache, args: &[&str]) -> Result<String> {
    answer(repository.command().args(args), b"")
}
