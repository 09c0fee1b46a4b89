//! The changes that take a past transaction back.

use std::path::{Path, PathBuf};

use super::history::{self, Past};
use super::journal::Step;
use super::moves;
use crate::base::content::Blob;
use crate::base::error::{Error, Result};
use crate::base::text::{self, short_list};
use crate::manifest;
use crate::merge::{self, Style};
use crate::plan::{Change, Mark, Node, Role};
use crate::state::site::Site;

pub(crate) struct Undo {
    pub past: Past,
    pub changes: Vec<Change>,
    /// Files with work done since, which the undo would discard. It must not go ahead if any.
    pub blockers: Vec<String>,
}

/// Plans to take back one entry, or the newest.
pub(crate) fn plan(site: &Site, id: Option<u64>) -> Result<Undo> {
    let all = history::list(site)?;
    let past =
        all.into_iter().find(|past| id.is_none_or(|id| past.id == id)).ok_or_else(|| match id {
            Some(id) => Error::new(format!("the history has no entry {id}"))
                .hint("`skillfoundry history` lists those that it has"),
            None => Error::new("there is nothing to undo in this checkout"),
        })?;
    let (entry, steps) = (past.id, history::steps(site, past.id)?);
    let mut undo = Undo { past, changes: Vec::new(), blockers: Vec::new() };
    let was_link = |path: &Path| {
        steps.iter().any(|step| {
            matches!(step.after, Some(Mark::Link { .. }))
                && path.starts_with(site.path(&step.path))
                && path != site.path(&step.path)
        })
    };
    let has_links = steps.iter().any(|step| matches!(step.after, Some(Mark::Link { .. })));
    let mut checked = PathBuf::new();
    for (index, step) in steps.iter().enumerate() {
        let path = step.target(site)?;
        let is_behind_link = has_links && was_link(&path);
        if let Some(parent) = path.parent().filter(|parent| *parent != checked && !is_behind_link) {
            moves::check_folder(site, parent)?;
            checked = parent.to_owned();
        }
        let now = if is_behind_link { None } else { moves::mark_at(&path)? };
        if now == step.before {
            continue;
        }
        let old = || {
            step.before
                .as_ref()
                .map(|before| history::old_node(site, entry, index, before))
                .transpose()
        };
        let after = if Mark::matches(now.as_ref(), step.after.as_ref()) {
            old()?
        } else if Mark::matches(now.as_ref(), step.before.as_ref()) {
            continue;
        } else if let Some(merged) = merge_back(site, &undo.past, step, &path, old()?) {
            Some(Node::File(Blob::new(merged)))
        } else if step.role == Role::Local {
            // A record that cannot be taken back would mislead, and having none loses nothing.
            None
        } else {
            undo.blockers.push(step.path.clone());
            continue;
        };
        let role = if step.role == Role::Local { Role::Local } else { Role::Precious };
        let is_ours = step.role == Role::Generated;
        undo.changes.extend((now.is_some() || after.is_some()).then_some(Change {
            path,
            before: now,
            after,
            role: if is_ours { step.role } else { role },
        }));
    }
    Ok(undo)
}

impl Undo {
    pub(crate) fn refusal(&self) -> Option<Error> {
        (!self.blockers.is_empty()).then(|| {
            let message = format!(
                "undoing `{}` would discard work done since, in {}",
                self.past.heading.command,
                short_list(&self.blockers, 10)
            );
            Error::new(message)
                .hint("nothing was changed; undo the later entries first, or set those edits aside")
        })
    }
}

/// The lock and the manifest hold every item, so later work on other items is merged around.
fn merge_back(
    site: &Site,
    past: &Past,
    step: &Step,
    path: &Path,
    old: Option<Node>,
) -> Option<String> {
    let is_shared = [manifest::LOCK_FILE, manifest::FILE].contains(&step.path.as_str())
        || (step.role == Role::Local && step.path.ends_with(".lock"));
    let (true, Some(Node::File(old))) = (is_shared, old) else { return None };
    // The text that this entry wrote is the one that some later entry replaced.
    let written = history::ids(site).ok()?.into_iter().filter(|id| *id > past.id).find_map(|id| {
        let index = history::steps(site, id)
            .ok()?
            .iter()
            .position(|later| later.path == step.path && later.before == step.after)?;
        history::old_node(site, id, index, step.after.as_ref()?).ok()
    });
    let (Node::File(written), false) = (written?, path.is_symlink()) else { return None };
    let now = Blob::read(path).ok()?;
    let [base, ours, theirs] = [written.text()?, now.text()?, old.text()?].map(text::to_lf);
    let merged = merge::clean(&merge::merge(&base, &ours, &theirs, Style::Settings))?;
    Some(text::with_endings_of(&merged, now.text()?).into_owned())
}
