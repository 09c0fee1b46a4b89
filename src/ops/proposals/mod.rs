//! An agent's changes to skills, which wait for a person in the user's own data.

mod accept;
pub(crate) mod draft;
pub(crate) mod log;
mod proposal;

use std::path::PathBuf;

use jiff::Timestamp;

use crate::base::error::{Error, Result};
use crate::engine::Mode;
use crate::ops::approval::Approval;
use crate::state::installation::Installation;
use crate::sys::env::Env;
use crate::sys::files;
pub(crate) use proposal::Proposal;

#[derive(Debug, Clone)]
pub(crate) struct Waiting {
    pub id: String,
    pub installation: Installation,
    pub time: Timestamp,
    pub proposal: Proposal,
}

pub(crate) enum Submitted {
    /// With its entry of the history.
    Applied(Option<u64>),
    Waiting(String),
}

/// Applies the proposal if the user has turned review off, and else stores it. It fails either way if
/// it could not be applied.
pub(crate) fn submit(
    env: &Env,
    installation: &Installation,
    proposal: &Proposal,
) -> Result<Submitted> {
    if Approval::read(env, &installation.root)?.skips_review {
        return accept::apply(env, installation, proposal, Mode::Write).map(Submitted::Applied);
    }
    accept::apply(env, installation, proposal, Mode::Read)?;
    let id = proposal.id(installation.scope);
    let text = serde_json::json!(proposal).to_string();
    files::write_atomically(&file(env, installation, &id)?, text.as_bytes())?;
    log::append(env, installation, &proposal.skill, log::Kind::Proposed, &proposal.reason)?;
    Ok(Submitted::Waiting(id))
}

/// Oldest first.
pub(crate) fn waiting(env: &Env, installations: &[Installation]) -> Result<Vec<Waiting>> {
    let mut all = Vec::new();
    for installation in installations {
        for entry in
            files::optional(fs_err::read_dir(folder(env, installation)?))?.into_iter().flatten()
        {
            let entry = entry?;
            let path = entry.path();
            // It may be half written, or have been decided since the folder was listed.
            if path.extension().is_none_or(|ending| ending != "json") {
                continue;
            }
            let Some(text) = files::read_text(&path)? else { continue };
            let proposal: Proposal = serde_json::from_str(&text).map_err(|error| {
                Error::new(format!("`{}` is damaged: {error}", path.display())).hint("delete it")
            })?;
            let modified = entry.metadata().and_then(|it| it.modified()).ok();
            let time = modified.and_then(|time| time.try_into().ok()).unwrap_or_default();
            all.push(Waiting {
                id: proposal.id(installation.scope),
                installation: installation.clone(),
                time,
                proposal,
            });
        }
    }
    all.sort_by_key(|waiting| waiting.time);
    Ok(all)
}

impl Waiting {
    pub(crate) fn accept(&self, env: &Env) -> Result<Option<u64>> {
        let history = accept::apply(env, &self.installation, &self.proposal, Mode::Write)?;
        files::optional(fs_err::remove_file(file(env, &self.installation, &self.id)?))?;
        Ok(history)
    }

    pub(crate) fn reject(&self, env: &Env, reason: &str) -> Result<()> {
        files::optional(fs_err::remove_file(file(env, &self.installation, &self.id)?))?;
        log::append(env, &self.installation, &self.proposal.skill, log::Kind::Rejected, reason)
    }
}

fn folder(env: &Env, installation: &Installation) -> Result<PathBuf> {
    Ok(env.data_folder_for(&installation.root)?.join("proposals"))
}

fn file(env: &Env, installation: &Installation, id: &str) -> Result<PathBuf> {
    Ok(folder(env, installation)?.join(format!("{id}.json")))
}
