//! What `update` does beyond taking upstream's changes.

use crate::base::error::Result;
use crate::engine::{Mode, Refresh, Request, Sources, Workspace};
use crate::ops::commit::CommitOptions;
use crate::ops::{outdated, pin};
use crate::state::installation::{Installation, InstallationLayer};

#[derive(Debug, Default)]
pub(crate) struct Rollout {
    /// The ref or range that the request's one source moves to.
    pub to: Option<String>,
    pub commit: Option<CommitOptions>,
}

impl Rollout {
    /// The request as it is for one project.
    pub(crate) fn request(
        &self,
        workspace: &Workspace,
        sources: &Sources,
        request: Request,
    ) -> Result<Request> {
        let Some(target) = &self.to else { return Ok(request) };
        pin::request(workspace, sources, pin::one_source(&request.only)?, target, &request)
    }

    /// A personal layer is never committed.
    pub(crate) fn commit_in(&self, installation: &Installation) -> Option<&CommitOptions> {
        if installation.layer == InstallationLayer::Team { self.commit.as_ref() } else { None }
    }

    /// For the preview of an update, the releases that it would not take.
    pub(crate) fn notes(
        &self,
        workspace: &Workspace,
        sources: &Sources,
        request: &Request,
        mode: Mode,
    ) -> Vec<String> {
        if mode == Mode::Read && request.refresh == Refresh::Everything && self.to.is_none() {
            outdated::past_pins(workspace, sources, &request.only)
        } else {
            Vec::new()
        }
    }
}
