//! The entries of our hooks and our server, and the settings files that they go to.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::base::content::Blob;
use crate::base::error::{Error, Result};
use crate::engine::Workspace;
use crate::form::entry;
use crate::model::platform::{Platform, Scope, SettingsFile};
use crate::model::slot::Slot;
use crate::render::targets::Targets;

pub(super) fn entries(
    workspace: &Workspace,
    targets: &Targets,
    files_of: &dyn Fn(&Platform) -> &[SettingsFile],
    failures: &mut Vec<Error>,
) -> BTreeMap<Slot, Blob> {
    let hosts = targets.0.iter().map(|target| &target.platform);
    let files: Vec<_> =
        hosts.flat_map(|host| files_of(host).iter().map(move |file| (host, file))).collect();
    let mut entries = BTreeMap::new();
    for (host, file) in &files {
        match label_of(workspace, host, file, &files) {
            Ok(Some(label)) => {
                for (pointer, value) in &file.entries {
                    let value = if entry::is_list(pointer) {
                        Value::Array(vec![value.clone()])
                    } else {
                        value.clone()
                    };
                    entries.insert(Slot::entry(&label, pointer), entry::to_blob(&value));
                }
            }
            Ok(None) => {}
            Err(error) => failures.push(error),
        }
    }
    entries
}

/// Where a host's entries go. `None` if it has no such file, or obeys another that we write.
fn label_of(
    workspace: &Workspace,
    host: &Platform,
    file: &SettingsFile,
    all: &[(&Platform, &SettingsFile)],
) -> Result<Option<String>> {
    let site = &workspace.site;
    let Some(mut path) = site.scope.pick(&file.project, &file.user) else { return Ok(None) };
    if site.scope == Scope::Project {
        let hidden_by = |path: &str| {
            let sharing = all.iter().filter(|(_, other)| other.project.as_deref() == Some(path));
            let mut hidden =
                sharing.filter_map(|(host, other)| Some((host, other.hides.as_ref()?)));
            hidden.find(|(_, hidden)| site.path(hidden).is_file() && !site.path(path).exists())
        };
        let mut written = all.iter().filter_map(|(_, other)| other.project.as_ref());
        if written.any(|other| file.also_reads.contains(other) && hidden_by(other).is_none()) {
            return Ok(None);
        }
        match hidden_by(path) {
            Some((reader, hidden)) if reader.id == host.id => path = hidden,
            Some((reader, hidden)) => {
                let (host, reader) = (&host.name, &reader.name);
                let message =
                    format!("{host} needs `{path}`, which would stop {reader} reading `{hidden}`");
                return Err(Error::new(message)
                    .hint(format!("rename `{hidden}` to `{path}`, and run `skillfoundry sync`")));
            }
            None => {}
        }
    }
    site.locate(&workspace.env, host, path).map(Some)
}
