//! The commits within a change: which came from somebody else, and what each one held.

use std::collections::HashSet;

use super::repo::Repo;
use crate::base::error::Result;
use crate::sys::git;

/// A file as one commit wrote it.
pub(crate) struct Revision {
    pub commit: String,
    pub path: String,
    /// The ids of its content before and after.
    pub old: String,
    pub new: String,
}

impl Repo {
    fn lines(&self, args: &[&str]) -> Result<Vec<String>> {
        Ok(self.ask(args)?.unwrap_or_default().lines().map(String::from).collect())
    }

    /// The commits that were made in this work tree, newest first, as `HEAD`'s reflog has them.
    /// `None` if there is no reflog.
    pub(crate) fn commits_made_here(&self) -> Result<Option<Vec<String>>> {
        let entries = self.lines(&["log", "--walk-reflogs", "--format=%H %gs", "HEAD", "--"])?;
        let made = entries.iter().filter_map(|entry| {
            let (commit, subject) = entry.split_once(' ')?;
            let (action, detail) = subject.split_once(": ").unwrap_or((subject, ""));
            let is_move = matches!(action, "" | "checkout" | "reset" | "clone")
                || ["(start)", "(finish)", "(abort)"].iter().any(|step| action.ends_with(step))
                || (detail.starts_with("Fast-forward") && !action.starts_with("commit"));
            (!is_move).then(|| commit.to_owned())
        });
        Ok((!entries.is_empty()).then(|| made.collect()))
    }

    /// The newest commit after `since` that a pull or a merge brought, with all before it.
    ///
    /// Such a commit was not made in this work tree, and is either published or by another author.
    pub(crate) fn last_pulled(&self, since: &str) -> Result<Option<String>> {
        if self.head.as_deref().is_none_or(|head| head == since) {
            return Ok(None);
        }
        let range = format!("{since}..HEAD");
        let Some(made_here) = self.commits_made_here()? else { return Ok(None) };
        let unpublished = self.lines(&["rev-list", &range, "--not", "--remotes", "--"])?;
        let identity = self.ask(&["var", "GIT_AUTHOR_IDENT"])?.unwrap_or_default();
        let log =
            self.lines(&["log", "--topo-order", "--reverse", "--format=%H|%P|%ae", &range, "--"])?;
        let mut own = HashSet::new();
        let mut last = None;
        for line in &log {
            let [commit, parents, author] = line.splitn(3, '|').collect::<Vec<_>>()[..] else {
                continue;
            };
            let is_listed = |commits: &[String]| commits.iter().any(|it| it == commit);
            let is_ours = is_listed(&made_here)
                || (is_listed(&unpublished) && identity.contains(&format!("<{author}>")))
                || parents.split(' ').any(|parent| own.contains(parent));
            if is_ours {
                own.insert(commit);
            } else {
                last = Some(commit.to_owned());
            }
        }
        Ok(last)
    }

    /// Each file that a commit wrote which is in `HEAD` and in none of `excluded`, oldest first.
    pub(crate) fn revisions(&self, excluded: &[&str]) -> Result<Vec<Revision>> {
        let mut log = self.git();
        log.args(["log", "--reverse", "--raw", "-z", "--no-abbrev", "--no-renames", "--relative"]);
        log.args(["--no-show-signature", "--format=%H", "HEAD", "--not"]).args(excluded).arg("--");
        let output = git::output(&mut log)?;
        let output = String::from_utf8_lossy(&output);
        let mut fields = output.split('\0');
        let mut commit = "";
        let mut revisions = Vec::new();
        while let Some(field) = fields.next() {
            // Either a commit's id, or `:MODE MODE OLD NEW STATUS` and then a path.
            let [_, mode, old, new, _] = field.split_whitespace().collect::<Vec<_>>()[..] else {
                commit = field.trim();
                continue;
            };
            let path = fields.next().unwrap_or_default().to_owned();
            if mode.starts_with("100") {
                let commit = commit.to_owned();
                revisions.push(Revision { commit, path, old: old.to_owned(), new: new.to_owned() });
            }
        }
        Ok(revisions)
    }
}
