//! Remembers which items `update` held, so that `status` can say so without reading any source.

use std::collections::BTreeMap;

use super::job::{Job, Want};
use crate::base::digest::Digest;
use crate::base::error::{ErrorKind, Result};
use crate::engine::Workspace;
use crate::plan::{Change, ItemPlan, Role, State};
use crate::state::snapshot::TextSnapshot;
use crate::sys::local;

/// From each item to a digest of the user's side, since a further edit may end the conflict.
pub(crate) struct HeldConflicts {
    file: TextSnapshot,
    held: BTreeMap<String, String>,
}

impl HeldConflicts {
    pub(crate) fn read(workspace: &Workspace) -> Result<Self> {
        let file = workspace.installation.read_local_file(local::HELD_CONFLICTS)?;
        let lines = file.text().lines().filter_map(|line| line.split_once(' '));
        let held = lines.map(|(id, digest)| (id.to_owned(), digest.to_owned())).collect();
        Ok(Self { file, held })
    }

    pub(crate) fn track(&mut self, job: &Job, plan: &mut ItemPlan) {
        if self.held.is_empty() && plan.stopped_by != Some(ErrorKind::MergeConflict) {
            return;
        }
        let id = job.old.qualified();
        let yours = plan.edits.as_ref().map(|edits| {
            let shared = edits.rendered.values().chain(edits.yours.values());
            let hosts = edits.hosts.values().map(|(_, yours)| yours);
            Digest::of_all(shared.chain(hosts).map(|blob| blob.digest().0)).to_string()
        });
        match (job.want, plan.stopped_by, yours) {
            (_, Some(ErrorKind::MergeConflict), Some(yours)) => {
                self.held.insert(id, yours);
            }
            (Want::Keep, None, Some(yours)) if self.held.get(&id) == Some(&yours) => {
                plan.outcome.state = State::Conflict;
                plan.outcome.warn(format!(
                    "an update is held by a conflict; run `skillfoundry update {}`",
                    job.old.name
                ));
            }
            (_, None, _) => {
                self.held.remove(&id);
            }
            _ => {}
        }
    }

    pub(crate) fn change(&self) -> Option<Change> {
        let lines: Vec<String> =
            self.held.iter().map(|(id, digest)| format!("{id} {digest}\n")).collect();
        let text = if lines.is_empty() { None } else { Some(lines.concat()) };
        Change::of_text(&self.file, text.as_deref(), Role::Local)
    }
}
