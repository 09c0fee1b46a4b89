//! Taking over items that are already on disk.

use std::path::PathBuf;

use super::Workspace;
use super::sources::host_folders;
use crate::base::error::Result;
use crate::base::files;
use crate::model::item::SKILL_FILE;

/// The labels of the skills and Markdown agents in host folders that the lock does not know.
pub fn hand_written(workspace: &Workspace) -> Result<Vec<String>> {
    let site = &workspace.site;
    let ours =
        workspace.lock.entries.iter().flat_map(|(id, entry)| {
            entry.places.iter().map(|place| site.path(&place.of(&id.name)))
        });
    let ours: std::collections::HashSet<PathBuf> = ours.collect();
    let mut labels = std::collections::BTreeSet::new();
    for folder in host_folders(workspace) {
        for entry in files::optional(fs_err::read_dir(folder))?.into_iter().flatten() {
            let path = files::resolve(&entry?.path())?;
            let is_item = path.join(SKILL_FILE).is_file()
                || path.extension().is_some_and(|ending| ending == "md");
            labels.extend((is_item && !ours.contains(&path)).then(|| site.label(&path)));
        }
    }
    Ok(labels.into_iter().collect())
}
