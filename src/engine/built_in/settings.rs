//! The entries of our hooks and our server, and the settings files that they go to.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::base::content::Blob;
use crate::base::error::Error;
use crate::engine::{Workspace, routes};
use crate::form::entry;
use crate::model::platform::{Platform, SettingsFile};
use crate::model::slot::Slot;
use crate::render::targets::Targets;

pub(super) fn entries(
    workspace: &Workspace,
    targets: &Targets,
    files_of: &dyn Fn(&Platform) -> &[SettingsFile],
    failures: &mut Vec<Error>,
) -> BTreeMap<Slot, Blob> {
    let hosts: Vec<&Platform> = targets.0.iter().map(|target| &target.platform).collect();
    let mut entries = BTreeMap::new();
    for place in routes::settings_places(&workspace.env, &workspace.installation, &hosts, files_of)
    {
        match place {
            Ok(place) => {
                for (pointer, value) in place.file.entries {
                    let value =
                        if entry::is_list(&pointer) { Value::Array(vec![value]) } else { value };
                    entries.insert(Slot::entry(&place.label, pointer), entry::to_blob(&value));
                }
            }
            Err(error) => failures.push(error),
        }
    }
    entries
}
