//! Quick answers about installed items, for commands outside the installer.

use std::collections::BTreeSet;

use crate::engine::Workspace;
use crate::engine::sources::Origin;
use crate::manifest::source::SourceConfig;
use crate::model::item::ItemId;
use crate::source::Revision;
use crate::state::installation::Installation;
use crate::sys::env::Env;

/// For shell completion, which has nowhere to show an error.
pub(crate) fn installed_names(env: &Env, global: bool) -> BTreeSet<String> {
    let workspace = Installation::find(env, global)
        .and_then(|installation| Workspace::read(env, &installation));
    let ids = workspace.iter().flat_map(|it| it.lock.entries.keys());
    ids.map(|id| id.name.to_string()).collect()
}

/// Where an installed item was taken from, for people.
pub(crate) fn origin_of(workspace: &Workspace, id: &ItemId) -> Option<String> {
    let entry = workspace.lock.entry(id)?;
    let config = workspace.manifest.sources.get(&entry.source).cloned().unwrap_or_default();
    let path = entry.path.as_ref().map_or(".", |path| path.as_str());
    Some(match (&entry.revision, config.git) {
        (Revision::Release(release), _) => format!("release {release}"),
        (Revision::Commit(commit), Some(url)) => {
            format!("{path} in {url}, at {}", commit.get(..10).unwrap_or(commit))
        }
        _ => Origin::new(workspace, &entry.source, &SourceConfig { git: None, ..config })
            .ok()?
            .shown_path(workspace, path),
    })
}
