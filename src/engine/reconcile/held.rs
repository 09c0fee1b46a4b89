//! Remembers which items `update` held, so that `status` can say so without reading any source.

use std::collections::BTreeMap;

use super::items::Planned;
use super::job::{Job, Want};
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::engine::Workspace;
use crate::plan::{Change, Role, State, StopKind};
use crate::state::stored::Stored;
use crate::sys::local;

/// From each item to a digest of the user's side, since a further edit may end the conflict.
pub(crate) struct Conflicts {
    file: Stored,
    held: BTreeMap<String, String>,
}

impl Conflicts {
    pub(crate) fn read(workspace: &Workspace) -> Result<Self> {
        let file = Stored::read(local::child(&workspace.site.local, "conflicts")?)?;
        let held = file
            .text()
            .lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(id, digest)| (id.to_owned(), digest.to_owned()))
            .collect();
        Ok(Self { file, held })
    }

    pub(crate) fn track(&mut self, job: &Job, planned: &mut Planned) {
        if self.held.is_empty() && planned.stop != Some(StopKind::Clash) {
            return;
        }
        let id = job.old.qualified();
        let yours = planned.edits.as_ref().map(|edits| {
            let shared = edits.rendered.values().chain(edits.yours.values());
            Digest::of_all(
                shared
                    .chain(edits.hosts.values().map(|(_, yours)| yours))
                    .map(|blob| blob.digest().0),
            )
            .to_string()
        });
        match (job.want, planned.stop, yours) {
            (_, Some(StopKind::Clash), Some(yours)) => drop(self.held.insert(id, yours)),
            (Want::Keep, None, Some(yours)) if self.held.get(&id) == Some(&yours) => {
                planned.outcome.state = State::Conflict;
                planned.outcome.warn(format!(
                    "an update is held by a conflict; run `skillfoundry update {}`",
                    job.old.name
                ));
            }
            (_, None, _) => drop(self.held.remove(&id)),
            _ => {}
        }
    }

    pub(crate) fn change(&self) -> Option<Change> {
        let lines: String =
            self.held.iter().map(|(id, digest)| format!("{id} {digest}\n")).collect();
        Change::of_text(
            &self.file,
            Some(lines.as_str()).filter(|lines| !lines.is_empty()),
            Role::Local,
        )
    }
}
