//! Which of a project's layers a command is about.

use crate::apply::history;
use crate::base::error::Result;
use crate::engine::Workspace;
use crate::model::platform::Scope;
use crate::state::installation::{Installation, InstallationLayer};
use crate::sys::env::Env;

/// The command, in the history, of an entry that only takes away or brings back the copies of items
/// that were turned off or on. The entry that changed the personal manifest is the one to undo.
pub(super) const SWITCH_COPIES: &str = "switch copies";

/// A command's work in one layer.
pub(crate) struct Target {
    pub installation: Installation,
    /// Those of the command's names that the layer has. None means every item.
    pub names: Vec<String>,
}

/// The personal installation beside the team's, if this person has one.
pub(crate) fn existing(installation: &Installation) -> Option<Installation> {
    beside(installation).filter(Installation::is_set_up)
}

/// The personal installation beside the team's, set up or not.
fn beside(installation: &Installation) -> Option<Installation> {
    if installation.scope == Scope::Project && installation.layer == InstallationLayer::Team {
        Some(installation.in_layer(InstallationLayer::Personal))
    } else {
        None
    }
}

/// The installation itself, and then the personal one beside it.
pub(crate) fn layers(installation: &Installation) -> Vec<Installation> {
    [installation.clone()].into_iter().chain(existing(installation)).collect()
}

/// The layers that have the named items or sources, or with no names, all. A name that no layer has
/// goes to the first, which reports it.
pub(crate) fn targets(
    env: &Env,
    installation: &Installation,
    names: &[String],
) -> Result<Vec<Target>> {
    let target = |installation| Target { installation, names: names.to_vec() };
    let mut targets: Vec<Target> = layers(installation).into_iter().map(target).collect();
    if let [team, own] = &mut targets[..]
        && !names.is_empty()
    {
        let in_team = Workspace::read(env, &team.installation)?;
        let in_own = Workspace::read(env, &own.installation)?;
        own.names.retain(|name| in_own.installed(name).is_ok());
        team.names.retain(|name| in_team.installed(name).is_ok() || !own.names.contains(name));
        targets.retain(|target| !target.names.is_empty());
    }
    Ok(targets)
}

/// For a command that works in one layer: the personal one if it alone has the named items.
pub(crate) fn layer_with(
    env: &Env,
    installation: Installation,
    names: &[String],
) -> Result<Installation> {
    let first = targets(env, &installation, names)?.into_iter().next();
    Ok(first.map_or(installation, |target| target.installation))
}

/// Like [`layers`], with a personal layer whose manifest an `undo` has deleted.
pub(crate) fn layers_with_history(
    env: &Env,
    installation: &Installation,
) -> Result<Vec<Installation>> {
    let mut layers = vec![installation.clone()];
    if let Some(own) = beside(installation).filter(|own| own.local.exists()) {
        // This refuses a folder that is a link.
        Workspace::read(env, &own)?;
        layers.push(own);
    }
    Ok(layers)
}

/// The entries that the newest command made, in the order of the layers.
pub(crate) fn newest_change(layers: &[Installation]) -> Result<Vec<(&Installation, u64)>> {
    let mut entries = newest_entries(layers)?;
    match entries.first().and_then(|(_, newest)| newest.header.run) {
        Some(run) => entries.retain(|(_, entry)| entry.header.run == Some(run)),
        None => entries.truncate(1),
    }
    entries.sort_by_key(|(layer, _)| layer.layer != InstallationLayer::Team);
    Ok(entries.into_iter().map(|(layer, entry)| (layer, entry.id)).collect())
}

/// The newest entry of each layer that `undo` may choose unasked, the newest of them first.
pub(crate) fn newest_entries(
    layers: &[Installation],
) -> Result<Vec<(&Installation, history::HistoryEntry)>> {
    let mut entries = Vec::new();
    for layer in layers {
        let newest =
            history::list(layer)?.into_iter().find(|it| it.header.command != SWITCH_COPIES);
        entries.extend(newest.map(|entry| (layer, entry)));
    }
    entries.sort_by_key(|(_, entry)| std::cmp::Reverse(entry.header.time));
    Ok(entries)
}
