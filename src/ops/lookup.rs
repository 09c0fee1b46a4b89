//! Quick answers about installed items, for commands outside the installer.

use crate::base::content::Blob;
use crate::base::embedded;
use crate::base::error::{Error, Result};
use crate::engine::sources::Origin;
use crate::engine::{Sources, Workspace};
use crate::manifest::source::SourceConfig;
use crate::model::item::{CONTRACT_FILE, ItemId, Kind};
use crate::model::name::Name;
use crate::model::platform::Scope;
use crate::source::Revision;
use crate::state::baseline::Baseline;
use crate::state::installation::Installation;
use crate::sys::env::Env;
use crate::sys::project_root;

/// For shell completion, which has nowhere to show an error.
pub(crate) fn installed_names(env: &Env, global: bool) -> Vec<String> {
    let workspace = Installation::find(env, global)
        .and_then(|installation| Workspace::read(env, &installation));
    let mut names: Vec<String> = workspace
        .iter()
        .flat_map(|it| it.lock.entries.keys())
        .map(|id| id.name.to_string())
        .collect();
    names.sort();
    names.dedup();
    names
}

/// An agent's contract: the project's own, else an installed one's, else the bundled one.
pub(crate) fn contract_text(env: &Env, name: &str) -> Result<String> {
    let id = ItemId { kind: Kind::Agent, name: Name::new(name)? };
    let installation = Installation::at(project_root::or_work_tree(&env.cwd), Scope::Project)?;
    let workspace = Workspace::read(env, &installation)?;
    let sources = Sources::offline(env);
    let offered = |origin: Origin| {
        let source = sources.open(&workspace, &origin, &SourceConfig::default()).ok()?;
        source.item(source.offer(&id)?).ok()?.main().cloned()
    };
    let installed = |installation: &Installation| {
        Baseline::read(&installation.baseline_file(&id)).ok()?.files.remove(CONTRACT_FILE)
    };
    let contract = (offered(Origin::Own(installation.root.clone()))
        .or_else(|| installed(&installation)))
    .or_else(|| installed(&Installation::global(env).ok()?))
    .or_else(|| offered(Origin::Bundled));
    let unknown = || {
        let bundled = embedded::folder("agents").filter_map(|(file, _)| file.strip_suffix(".md"));
        Error::new(format!("there is no {id}")).suggest(name, bundled)
    };
    contract.as_ref().and_then(Blob::text).map(str::to_owned).ok_or_else(unknown)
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
