//! The personal layer: one person's items, hosts and switches in one project, out of git's sight.
//!
//! It is two more installations in the project's folder, each with a lock of its own. The personal installation holds
//! the person's items. The mirror holds the team's items, for the hosts that only this person uses.

mod layers;
mod switches;

use std::collections::BTreeSet;

use layers::SWITCH_COPIES;
pub(crate) use layers::{
    Target, existing, layer_with, layers, layers_with_history, newest_change, newest_entries,
    targets,
};
pub(crate) use switches::still_on;

use crate::base::error::{Error, Result};
use crate::base::toml;
use crate::engine::{Goal, Mode, Refresh, Request, Session, Workspace};
use crate::manifest::{self, personal};
use crate::model::item::ItemId;
use crate::model::platform::Scope;
use crate::ops::status;
use crate::plan::{Action, Plan};
use crate::state::git_exclude;
use crate::state::installation::{Installation, InstallationLayer};
use crate::sys::env::Env;

pub(crate) fn manifest_text(workspace: &Workspace) -> &str {
    workspace.manifest_file.text.as_deref().unwrap_or(personal::BLANK)
}

/// Adds hosts, by id or alias, to the personal manifest.
pub(crate) fn add_platforms(workspace: &Workspace, words: &[String]) -> Result<Request> {
    let text = manifest_text(workspace);
    let mut platforms = personal::PersonalManifest::parse(text)?.platforms;
    for host in workspace.platforms.choose(words)? {
        if !platforms.contains(&host.id) {
            platforms.push(host.id.clone());
        }
    }
    let manifest = manifest::edit::set(text, &["platforms"], &platforms.into())?;
    Ok(Request { manifest: Some(manifest), ..Request::default() })
}

/// An item that was turned off or on.
pub(crate) struct Switched {
    pub id: ItemId,
    pub is_in_every_host: bool,
}

/// Turns items off or on for this person. Returns them, and what could not be done.
pub(crate) fn set_disabled(
    env: &Env,
    installation: &Installation,
    names: &[String],
    is_off: bool,
) -> Result<(Vec<Switched>, Vec<String>)> {
    let own_layer = installation.in_layer(InstallationLayer::Personal);
    let team = Workspace::read(env, installation)?;
    let own = Workspace::read(env, &own_layer)?;
    let mut ids: Vec<ItemId> = Vec::new();
    for name in names {
        let was_off = own.disabled.iter().filter_map(|it| ItemId::parse(it));
        let was_off: Vec<ItemId> = was_off.filter(|id| !is_off && id.answers_to(name)).collect();
        if was_off.is_empty() {
            ids.extend(own.installed(name).or_else(|_| team.installed(name))?.into_iter().cloned());
        }
        ids.extend(was_off);
    }
    let mut disabled = own.disabled.clone();
    disabled.retain(|word| !ids.iter().any(|id| id.answers_to(word)));
    if is_off {
        disabled.extend(ids.iter().map(ItemId::qualified));
    }
    let value = if disabled.is_empty() { serde_json::Value::Null } else { disabled.into() };
    let manifest = manifest::edit::set(manifest_text(&own), &["disabled"], &value)?;
    let command = if is_off { "disable" } else { "enable" };
    let request = Request { manifest: Some(manifest), ..Request::default() };
    let mut notes = carry_out(env, &own_layer, command, &request, |_| true)?;
    notes.extend(switch_copies(env, installation, &ids)?);
    notes.extend(follow(env, installation)?);
    let unswitched = if is_off {
        still_on(env, installation, &ids)?
    } else {
        switches::still_off(env, installation, &ids)?
    };
    let switched = |id: ItemId| Switched { is_in_every_host: !unswitched.contains_key(&id), id };
    let items = ids.into_iter().map(switched).collect();
    notes.extend(unswitched.into_values().flatten());
    Ok((items, notes))
}

/// The items that this person has turned off.
pub(crate) fn disabled(env: &Env, installation: &Installation) -> Result<BTreeSet<ItemId>> {
    let mut ids = BTreeSet::new();
    for layer in layers(&installation.in_layer(InstallationLayer::Team)) {
        let workspace = Workspace::read(env, &layer)?;
        ids.extend(workspace.lock.entries.keys().filter(|id| is_disabled(&workspace, id)).cloned());
    }
    Ok(ids)
}

pub(crate) fn is_disabled(workspace: &Workspace, id: &ItemId) -> bool {
    workspace.disabled.iter().any(|word| id.answers_to(word))
}

/// Takes away or brings back the git-ignored copies of items that were turned off or on. Returns warnings.
pub(crate) fn switch_copies(
    env: &Env,
    installation: &Installation,
    ids: &[ItemId],
) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    for layer in layers(&installation.in_layer(InstallationLayer::Team)) {
        let lock = Workspace::read(env, &layer)?.lock;
        let installed = ids.iter().filter(|id| lock.entries.contains_key(id));
        let request =
            Request { only: installed.map(ItemId::qualified).collect(), ..Request::default() };
        // Work that is pending in the team's own files waits for a `sync`.
        let is_unseen = |plan: &Plan| {
            layer.layer != InstallationLayer::Team
                || plan.visible_changes().all(|it| git_exclude::is_ignored(&layer.root, &it.path))
        };
        if !request.only.is_empty() {
            notes.extend(carry_out(env, &layer, SWITCH_COPIES, &request, is_unseen)?);
        }
    }
    Ok(notes)
}

/// Brings the mirror and the hosts' switches into line with the project. Returns warnings.
///
/// Both are derived from the personal manifest, so they follow its `undo` and its deletion too.
pub(crate) fn follow(env: &Env, installation: &Installation) -> Result<Vec<String>> {
    let own_layer = installation.in_layer(InstallationLayer::Personal);
    if installation.scope != Scope::Project || !(own_layer.is_set_up() || own_layer.local.exists())
    {
        return Ok(Vec::new());
    }
    let team = Workspace::read(env, &installation.in_layer(InstallationLayer::Team))?;
    let own = Workspace::read(env, &own_layer)?;
    let shared = team.platforms.choose(&team.manifest.platforms)?;
    let mut extra = own.platforms.choose(&own.manifest.platforms)?;
    extra.retain(|host| !shared.contains(host));
    let mirror = installation.in_layer(InstallationLayer::Mirror);
    let mut notes = Vec::new();
    if !extra.is_empty() && team.lock.entries.keys().any(|id| id.kind.loads_on_demand()) {
        let ids: Vec<&str> = extra.iter().map(|host| host.id.as_str()).collect();
        let text = manifest::edit::set("[sources.team]\n", &["platforms"], &ids.into())?;
        let request =
            Request { manifest: Some(text), refresh: Refresh::Everything, ..Request::default() };
        notes = carry_out(env, &mirror, "sync", &request, |_| true)?;
    } else if mirror.is_set_up() {
        let request = Request { goal: Goal::Uninstall, ..Request::default() };
        notes = carry_out(env, &mirror, "uninstall", &request, |_| true)?;
    }
    switches::update(env, installation)?;
    Ok(notes)
}

/// The layers that `uninstall` removes, in order. The team's is last, since no command finds the
/// others without it.
pub(crate) fn layers_to_uninstall(installation: &Installation) -> Vec<Installation> {
    let private = [InstallationLayer::Personal, InstallationLayer::Mirror];
    let mut layers = private.map(|layer| installation.in_layer(layer)).to_vec();
    layers.retain(|layer| layer.scope == Scope::Project && layer.is_set_up());
    layers.push(installation.clone());
    layers
}

/// Whether the personal manifest has a comment that the user wrote. Commands write all its keys.
pub(crate) fn has_own_comments(workspace: &Workspace) -> bool {
    toml::comments(workspace.manifest_file.text()).iter().any(|it| !personal::BLANK.contains(it))
}

/// Takes back what an uninstalled layer wrote outside its own files: the hosts' switches, and the
/// lines in git's `info/exclude` for files that are gone.
pub(crate) fn take_back_settings(installation: &Installation) -> Result<()> {
    let own_layer = installation.in_layer(InstallationLayer::Personal);
    switches::take_back_all(&own_layer)?;
    // It stays if it holds the person's own items.
    let _ = fs_err::remove_dir(&own_layer.local);
    git_exclude::update(&installation.root, &BTreeSet::new(), &BTreeSet::new())
}

/// After an `undo` in the personal layer, hides the copies that came back, and follows the items
/// that it turned off or on. Returns warnings.
pub(crate) fn follow_undo(
    env: &Env,
    installation: &Installation,
    disabled_before: &BTreeSet<ItemId>,
) -> Result<Vec<String>> {
    let own = Workspace::read(env, installation)?;
    let copies = own.lock.entries.keys().flat_map(|id| own.copies_of(id));
    let labels = copies.map(|copy| installation.label(&copy)).chain([personal::FILE.to_owned()]);
    git_exclude::update(&installation.root, &labels.collect(), &BTreeSet::new())?;
    let disabled = disabled(env, installation)?;
    let switched: Vec<_> = disabled.symmetric_difference(disabled_before).cloned().collect();
    switch_copies(env, installation, &switched)
}

/// Applies a request without the network or a question, and returns its problems as warnings.
fn carry_out(
    env: &Env,
    installation: &Installation,
    command: &str,
    request: &Request,
    may_apply: impl Fn(&Plan) -> bool,
) -> Result<Vec<String>> {
    let session = Session::open(env, installation, Mode::Write, || ())?;
    let plan = session.plan_offline(request)?;
    let mut notes: Vec<String> = status::errors(&plan).iter().map(Error::to_string).collect();
    for kept in plan.outcomes.iter().filter(|outcome| outcome.action == Action::Kept) {
        notes.push(format!("{}: it has an edit of yours, so it is left as your own", kept.id));
        notes.extend(kept.warnings.iter().map(|warning| format!("{}: {warning}", kept.id)));
    }
    if may_apply(&plan) {
        session.apply(&plan, command)?;
    } else {
        notes
            .push("the project has work pending; `skillfoundry sync` does it, and this too".into());
    }
    session.close(!plan.deletes_history)?;
    Ok(notes)
}
