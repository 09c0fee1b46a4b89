//! Finds an agent's contract by its name, for the commands that run or check that agent.

use crate::base::content::Blob;
use crate::base::embedded;
use crate::base::error::{Error, Result};
use crate::engine::sources::Origin;
use crate::engine::{Sources, Workspace};
use crate::manifest::source::SourceConfig;
use crate::model::item::{CONTRACT_FILE, ItemId, Kind};
use crate::model::name::Name;
use crate::model::platform::Scope;
use crate::state::baseline::Baseline;
use crate::state::installation::Installation;
use crate::sys::env::Env;
use crate::sys::project_root;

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
