//! Taking over what is already on disk: another tool's install, or a hand-written item.
//!
//! The old files are deleted and the new ones written in one plan, which `undo` takes back.

mod adoption;
mod by_hand;
mod folder_hash;
mod give_back;
mod installed_version;
mod read;
mod record;
mod shell_install;
mod skills_lock;

use adoption::Adoption;
pub(crate) use by_hand::from_path;
pub(crate) use give_back::give_back;

use crate::base::error::{Error, Result};
use crate::base::text::short_list;
use crate::engine::{Sources, Workspace};

pub(crate) fn has_other_install(workspace: &Workspace) -> bool {
    workspace.installation.path(skills_lock::FILE).is_file() || shell_install::is_present(workspace)
}

pub(crate) fn from_other_tools(workspace: &Workspace, sources: &Sources) -> Result<Adoption> {
    if !has_other_install(workspace) {
        let found = crate::library::hand_written(workspace);
        let hint = if found.is_empty() {
            "`skillfoundry adopt PATH` takes a hand-written skill or agent".to_owned()
        } else {
            format!("name a hand-written item to adopt: {}", short_list(&found, 5))
        };
        return Err(Error::new("no other tool's install is here").hint(hint));
    }
    let mut adoption = Adoption::new(workspace)?;
    shell_install::take_over(workspace, &mut adoption)?;
    skills_lock::take_over(workspace, sources, &mut adoption)?;
    Ok(adoption.finish())
}
