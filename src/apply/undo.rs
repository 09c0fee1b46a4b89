//! The changes that take a past transaction back.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::history::{self, HistoryEntry};
use super::journal::Step;
use super::moves;
use crate::base::content::Blob;
use crate::base::error::{Error, Result};
use crate::base::text::{self, short_list};
use crate::manifest;
use crate::merge::{self, Style};
use crate::model::platform::Scope;
use crate::model::platforms::Platforms;
use crate::plan::{Change, Node, NodeId, Role};
use crate::state::installation::Installation;
use crate::state::user_folders::UserFolders;
use crate::sys::env::Env;
use crate::sys::local;

pub(crate) struct Undo {
    pub entry: HistoryEntry,
    pub changes: Vec<Change>,
    /// Files with work done since, which the undo would discard. It must not go ahead if any.
    pub blockers: Vec<String>,
}

/// Plans to take back one entry, or the newest.
pub(crate) fn plan(env: &Env, installation: &Installation, id: Option<u64>) -> Result<Undo> {
    let entry =
        history::list(installation)?.into_iter().find(|entry| id.is_none_or(|id| entry.id == id));
    let entry = entry.ok_or_else(|| match id {
        Some(id) => Error::new(format!("the history has no entry {id}"))
            .hint("`skillfoundry history` lists those that it has"),
        None => Error::new("there is nothing to undo in this checkout"),
    })?;
    let steps = history::steps(installation, entry.id)?;
    if installation.scope == Scope::Global {
        refuse_other_home(env, installation, &steps)?;
    }
    let present = present_nodes(installation, &steps)?;
    let mut undo = Undo { entry, changes: Vec::new(), blockers: Vec::new() };
    for (index, (step, now)) in steps.iter().zip(present).enumerate() {
        let is_as_written = NodeId::matches(now.as_ref(), step.after.as_ref());
        if (now == step.before && step.before != step.after)
            || (!is_as_written && NodeId::matches(now.as_ref(), step.before.as_ref()))
        {
            continue;
        }
        let path = step.target(installation)?;
        let old = step
            .before
            .as_ref()
            .map(|before| history::old_node(installation, undo.entry.id, index, before))
            .transpose()?;
        let is_last_copy = step
            .carried_from
            .as_ref()
            .is_some_and(|original| !installation.path(original).exists());
        let after = if is_as_written && !is_last_copy {
            old
        } else if let Some(merged) = merge_back(installation, &undo.entry, step, &path, old) {
            Some(Node::File(Blob::new(merged)))
        } else if is_last_written(step) {
            // A record that cannot be taken back would mislead, and having none loses nothing.
            None
        } else if step.role == Role::Local {
            // It may have the text of a private edit that was made since.
            continue;
        } else {
            undo.blockers.push(step.path.clone());
            continue;
        };
        if now.is_some() || after.is_some() {
            // What the entry wrote may be a merge with the user's text.
            let role = if step.role == Role::Rewritten { Role::Precious } else { step.role };
            undo.changes.push(Change::new(path, now, after, role));
        }
    }
    Ok(undo)
}

fn is_last_written(step: &Step) -> bool {
    step.role == Role::Local && step.path.ends_with(local::LAST_WRITTEN)
}

/// The history of the user's library has absolute paths, and may have been copied from elsewhere.
fn refuse_other_home(env: &Env, installation: &Installation, steps: &[Step]) -> Result<()> {
    let folders = UserFolders::new(env, installation, &Platforms::embedded())?;
    let own_files =
        [installation.top_file(manifest::FILE)?, installation.top_file(manifest::LOCK_FILE)?];
    let is_ours = |path: &PathBuf| {
        path.starts_with(&installation.root)
            || path.starts_with(&installation.baselines)
            || own_files.contains(path)
            || folders.is_in_a_hosts_home(path)
    };
    match steps.iter().map(|step| installation.path(&step.path)).find(|path| !is_ours(path)) {
        Some(path) => Err(Error::new(format!(
            "that change was to `{}`, in another home or profile",
            path.display()
        ))
        .hint("undo it from there")),
        None => Ok(()),
    }
}

/// What is at each step's path now.
fn present_nodes(installation: &Installation, steps: &[Step]) -> Result<Vec<Option<NodeId>>> {
    let links = steps.iter().filter(|step| matches!(step.after, Some(NodeId::Link { .. })));
    let links: Vec<PathBuf> = links.map(|step| installation.path(&step.path)).collect();
    let mut spellings: HashMap<String, usize> = HashMap::new();
    for step in steps {
        *spellings.entry(step.path.to_lowercase()).or_default() += 1;
    }
    let mut checked_folder = PathBuf::new();
    let mut nodes = Vec::new();
    for step in steps {
        let path = step.target(installation)?;
        let is_behind_link = links.iter().any(|link| path.starts_with(link) && path != *link);
        // After a rename by case, a disk that ignores case finds the new file under the old name too.
        let is_old_spelling = step.after.is_none()
            && spellings[&step.path.to_lowercase()] > 1
            && !is_spelled_so(installation, &path);
        if is_behind_link || is_old_spelling {
            nodes.push(None);
            continue;
        }
        if let Some(folder) = path.parent().filter(|folder| *folder != checked_folder) {
            moves::check_folder(installation, folder)?;
            folder.clone_into(&mut checked_folder);
        }
        nodes.push(moves::node_at(&path)?);
    }
    Ok(nodes)
}

/// Whether each folder on the way lists the next name in exactly this case.
fn is_spelled_so(installation: &Installation, path: &Path) -> bool {
    path.ancestors().take_while(|path| *path != installation.root).all(|path| {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return true };
        std::fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .any(|entry| entry.file_name() == name)
    })
}

impl Undo {
    /// What the history shows of it.
    pub(crate) fn summary(&self) -> String {
        format!("took back {}, `{}`", self.entry.id, self.entry.header.command)
    }

    pub(crate) fn refusal(&self) -> Option<Error> {
        (!self.blockers.is_empty()).then(|| {
            let message = format!(
                "undoing `{}` would discard work done since, in {}",
                self.entry.header.command,
                short_list(&self.blockers, 10)
            );
            Error::new(message)
                .hint("nothing was changed; undo the later entries first, or set those edits aside")
        })
    }
}

/// The lock and the manifest hold every item, so later work on other items is merged around.
fn merge_back(
    installation: &Installation,
    entry: &HistoryEntry,
    step: &Step,
    path: &Path,
    old: Option<Node>,
) -> Option<String> {
    let is_top_file = |name| installation.top_file(name).is_ok_and(|file| file == path);
    let is_shared =
        is_top_file(manifest::LOCK_FILE) || is_top_file(manifest::FILE) || is_last_written(step);
    let (true, Some(Node::File(old))) = (is_shared, old) else { return None };
    // The text that this entry wrote is the one that some later entry replaced.
    let written =
        history::ids(installation).ok()?.into_iter().filter(|id| *id > entry.id).find_map(|id| {
            let index = history::steps(installation, id)
                .ok()?
                .iter()
                .position(|later| later.path == step.path && later.before == step.after)?;
            history::old_node(installation, id, index, step.after.as_ref()?).ok()
        });
    let (Node::File(written), false) = (written?, path.is_symlink()) else { return None };
    let now = Blob::read(path).ok()?;
    let [base, ours, theirs] = [written.text()?, now.text()?, old.text()?].map(text::to_lf);
    let merged = merge::clean(&merge::merge(&base, &ours, &theirs, Style::Settings))?;
    Some(text::with_endings_of(&merged, now.text()?).into_owned())
}
