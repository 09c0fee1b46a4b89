//! Sending the user's edit of an item upstream, as a commit on a new branch of its source.

use std::sync::Arc;

use super::{commit, diff};
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::text::short_list;
use crate::engine::{Origin, Session, Sources};
use crate::model::item::ItemId;
use crate::scan::secrets;
use crate::source::Revision;
use crate::source::git::{NewCommit, Repository};

#[derive(Debug, Default)]
pub(crate) struct PushOptions {
    pub branch: Option<String>,
    pub message: Option<String>,
    /// The host whose copy counts where copies disagree.
    pub from: Option<String>,
}

/// A push that has been checked, for the user to agree to.
pub(crate) struct Push {
    pub id: ItemId,
    pub url: String,
    pub branch: String,
    pub patch: String,
    /// Edits that stay here.
    pub left_out: Vec<String>,
    /// Files that are sent, and that the patch cannot show.
    pub binaries: Vec<String>,
    pub commit: NewCommit,
    repository: Arc<Repository>,
}

impl Push {
    pub(crate) fn prepare(
        session: &Session,
        sources: &Sources,
        name: &str,
        options: PushOptions,
    ) -> Result<Self> {
        let workspace = &session.workspace;
        let id = one_item(&workspace.installed(name)?, name)?;
        let entry = &workspace.lock.entries[&id];
        let origin = Origin::in_manifest(workspace, &entry.source);
        let (Ok(Origin::Git { url, .. }), Revision::Commit(parent)) = (origin, &entry.revision)
        else {
            return Err(Error::new(format!("{id} does not come from a git source"))
                .hint(format!("`skillfoundry diff {}` gives your edit as a patch", id.name)));
        };
        let repository = sources.repository(&url)?;
        repository.ensure(parent)?;
        let edit = diff::shared_edit(session, sources, &id, options.from)?;
        if edit.files.is_empty() {
            let error = Error::new(format!("{id} has no edit to push"));
            return Err(edit.left_out.first().map_or(error.clone(), |why| error.hint(why)));
        }
        refuse_secrets(&edit.patch)?;
        let in_commit = repository.list(parent)?;
        let is_there = |path: &str| in_commit.iter().any(|entry| entry.path == path.as_bytes());
        if edit.main_path.as_deref().is_some_and(|path| !is_there(path)) {
            return Err(Error::new(format!("`{url}` installs {id} from another source"))
                .hint("make the edit in a clone of that repository"));
        }
        let versions = edit.files.iter().map(|it| format!("{} {:?}", it.path, it.new.as_ref()));
        let digest = Digest::of_all(versions.collect::<Vec<_>>()).to_string();
        let default_branch = format!("skillfoundry/{}-{}", entry.name, &digest[..7]);
        if options.branch.is_none()
            && repository.refs().is_ok_and(|refs| refs.commit(&default_branch).is_some())
        {
            return Err(Error::new(format!(
                "`{url}` already has this edit, on `{default_branch}`"
            ))
            .hint("to send it again, name a new branch with `--branch`"));
        }
        let branch = options.branch.unwrap_or(default_branch);
        repository.check_new_branch(&branch)?;
        let binaries =
            edit.files.iter().filter(|it| it.is_binary).map(|it| it.path.clone()).collect();
        let commit = NewCommit {
            parent: Some(parent.clone()),
            files: edit.files.into_iter().map(|file| (file.path, file.new)).collect(),
            message: options
                .message
                .unwrap_or_else(|| format!("Edit the {} {}", entry.name, id.kind)),
            identity: commit::identity(&workspace.installation.root)?,
        };
        let diff::ItemDiff { patch, left_out, .. } = edit;
        Ok(Self { id, url, branch, patch, left_out, binaries, commit, repository })
    }

    /// Returns the id of the commit, and what the server said.
    pub(crate) fn send(&self) -> Result<(String, Vec<String>)> {
        self.repository.push(&self.commit, &self.branch)
    }
}

fn one_item(meant: &[&ItemId], name: &str) -> Result<ItemId> {
    match meant {
        [id] if id.answers_to(name) => Ok((*id).clone()),
        _ => {
            let names: Vec<String> = meant.iter().map(|id| id.qualified()).collect();
            Err(Error::new(format!("`{name}` is not one item"))
                .hint(format!("choose from {}", short_list(&names, 8))))
        }
    }
}

fn refuse_secrets(patch: &str) -> Result<()> {
    let added: Vec<&str> = patch.lines().filter_map(|line| line.strip_prefix('+')).collect();
    if secrets::find(&added.join("\n")).is_empty() {
        return Ok(());
    }
    Err(Error::new("your edit holds what looks like a secret, so nothing was pushed")
        .hint("`skillfoundry lint` shows where it is"))
}
