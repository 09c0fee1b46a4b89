//! The personal layer: one person's items, hosts and switches in one project, out of git's sight.
//!
//! It is two more installations in the project's folder, each with a lock of its own. The personal installation holds
//! the person's items. The mirror holds the team's items, for the hosts that only this person uses.

mod switches;

use crate::base::error::{Error, Result};
use crate::engine::{Mode, Refresh, Request, Session, Sources, Workspace, hold};
use crate::manifest::{self, personal};
use crate::model::item::ItemId;
use crate::model::platform::Scope;
use crate::ops::status;
use crate::plan::Plan;
use crate::state::git_exclude;
use crate::state::installation::{Installation, InstallationLayer};
use crate::sys::env::Env;

/// The project's personal installation, if this person has one.
pub(crate) fn existing(installation: &Installation) -> Option<Installation> {
    let personal = installation.in_layer(InstallationLayer::Personal);
    (installation.scope == Scope::Project && personal.is_set_up()).then_some(personal)
}

/// The personal installation if it alone has the named items, and otherwise `installation`.
pub(crate) fn site_with(
    env: &Env,
    installation: Installation,
    names: &[String],
) -> Result<Installation> {
    let Some(personal) = existing(&installation) else { return Ok(installation) };
    let team = Workspace::read(env, &installation)?;
    let own = Workspace::read(env, &personal)?;
    let is_personal = |name: &String| team.installed(name).is_err() && own.installed(name).is_ok();
    Ok(if !names.is_empty() && names.iter().all(is_personal) { personal } else { installation })
}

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

/// Turns items off or on for this person. Returns them, and what could not be done.
pub(crate) fn set_disabled(
    env: &Env,
    installation: &Installation,
    names: &[String],
    is_off: bool,
) -> Result<(Vec<ItemId>, Vec<String>)> {
    let own_site = installation.in_layer(InstallationLayer::Personal);
    let team = Workspace::read(env, installation)?;
    let own = Workspace::read(env, &own_site)?;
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
    let mut notes = carry_out(env, &own_site, command, &request, |_| true)?;
    for (workspace, installation) in [(&own, &own_site), (&team, installation)] {
        let installed = ids.iter().filter(|id| workspace.lock.entries.contains_key(id));
        let request =
            Request { only: installed.map(ItemId::qualified).collect(), ..Request::default() };
        // Work that is pending in the team's own files waits for a `sync`.
        let is_unseen = |plan: &Plan| {
            plan.visible_changes().all(|it| git_exclude::is_ignored(&installation.root, &it.path))
        };
        if !request.only.is_empty() {
            notes.extend(carry_out(env, installation, command, &request, is_unseen)?);
        }
    }
    notes.extend(follow(env, installation)?);
    let check = if is_off { switches::unswitched } else { switches::still_off };
    notes.extend(check(env, installation, &ids)?);
    Ok((ids, notes))
}

/// Brings the mirror and the hosts' switches into line with the project. Returns warnings.
pub(crate) fn follow(env: &Env, installation: &Installation) -> Result<Vec<String>> {
    let Some(own_site) = existing(installation) else { return Ok(Vec::new()) };
    let team = Workspace::read(env, &installation.in_layer(InstallationLayer::Team))?;
    let own = Workspace::read(env, &own_site)?;
    let shared = team.platforms.choose(&team.manifest.platforms)?;
    let mut extra = own.platforms.choose(&own.manifest.platforms)?;
    extra.retain(|host| !shared.iter().any(|it| it.id == host.id));
    let mirror = installation.in_layer(InstallationLayer::Mirror);
    let mut notes = Vec::new();
    if !extra.is_empty() || mirror.is_set_up() {
        let ids: Vec<&str> = extra.iter().map(|host| host.id.as_str()).collect();
        let has_items =
            !ids.is_empty() && team.lock.entries.keys().any(|id| id.kind.loads_on_demand());
        let text = manifest::edit::set(
            if has_items { "[sources.team]\n" } else { "" },
            &["platforms"],
            &ids.into(),
        )?;
        let request =
            Request { manifest: Some(text), refresh: Refresh::Everything, ..Request::default() };
        notes = carry_out(env, &mirror, "sync", &request, |_| true)?;
    }
    switches::update(env, installation)?;
    Ok(notes)
}

/// Hides the personal copies that an `undo` has brought back.
pub(crate) fn hide_copies(env: &Env, installation: &Installation) -> Result<()> {
    let own = Workspace::read(env, installation)?;
    let copies = own.lock.entries.keys().flat_map(|id| own.copies_of(id));
    let labels = copies.map(|copy| installation.label(&copy)).chain([personal::FILE.to_owned()]);
    git_exclude::update(&installation.root, &labels.collect(), &std::collections::BTreeSet::new())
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
    let plan = session.plan(request, &Sources::offline(env), &hold, None)?;
    let mut notes: Vec<String> = status::errors(&plan).iter().map(Error::to_string).collect();
    if may_apply(&plan) {
        session.apply(&plan, command)?;
    } else {
        notes
            .push("the project has work pending; `skillfoundry sync` does it, and this too".into());
    }
    Ok(notes)
}
