//! Taking over what is already on disk: another tool's install, or hand-written items.
//!
//! The old files are deleted and the new ones written in one plan, which `undo` takes back.

mod adoption;
mod by_hand;
mod cut;
mod folder_hash;
mod give_back;
mod give_back_entries;
mod installed_version;
mod pending;
mod places;
mod read;
mod record;
mod shell_install;
mod skills_lock;

pub(crate) use adoption::{Adoption, Move};
pub(crate) use by_hand::{Options, hand_written};
pub(crate) use give_back::give_back;

use crate::base::error::{Error, Result};
use crate::base::text::short_list;
use crate::engine::{Request, Sources, Workspace};

pub(crate) fn has_other_install(workspace: &Workspace) -> bool {
    workspace.installation.path(skills_lock::FILE).is_file() || shell_install::is_present(workspace)
}

pub(crate) fn from_other_tools(workspace: &Workspace, sources: &Sources) -> Result<Adoption> {
    if !has_other_install(workspace) {
        let found = hand_written(workspace);
        let hint = if found.is_empty() {
            "`skillfoundry adopt PATH` takes a hand-written item".to_owned()
        } else {
            format!("pass `--all`, or name a hand-written item to adopt: {}", short_list(&found, 5))
        };
        return Err(Error::new("no other tool's install is here").hint(hint));
    }
    let mut adoption = Adoption::new(workspace)?;
    shell_install::take_over(workspace, &mut adoption)?;
    skills_lock::take_over(workspace, sources, &mut adoption)?;
    Ok(adoption.finish())
}

/// Adds the adoption to `request`, which may set the project up as well.
pub(crate) fn from_hand(
    workspace: &Workspace,
    sources: &Sources,
    options: &Options,
    request: Request,
) -> Result<Adoption> {
    let mut adoption = Adoption::new(workspace)?;
    adoption.request = request;
    if options.all && has_other_install(workspace) {
        shell_install::take_over(workspace, &mut adoption)?;
        skills_lock::take_over(workspace, sources, &mut adoption)?;
    }
    by_hand::take_over(workspace, options, &mut adoption)?;
    Ok(adoption.finish())
}
