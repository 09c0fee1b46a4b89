//! One project: its sources, the items that differ from them, and its history.

use serde_json::{Value, json};

use crate::apply::history::{self, HistoryEntry};
use crate::apply::{Writer, undo};
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::dashboard::app::Visit;
use crate::dashboard::reply::{Notice, Reply, Response};
use crate::dashboard::site::Site;
use crate::engine::Request;
use crate::manifest::Manifest;
use crate::manifest::source::BUILT_IN;
use crate::ops::{personal, status};
use crate::plan::State;
use crate::state::installation::Installation;
use crate::workflow::hook::pre_commit::Script;

const PAGE_SIZE: usize = 50;
const MAX_HISTORY: usize = 10;

pub(in crate::dashboard) fn show(visit: &Visit) -> Response {
    let site = visit.site()?;
    let layers = site.layers().iter().map(|it| layer(visit, it)).collect::<Result<Vec<_>>>()?;
    visit.app.surveys.refresh(std::slice::from_ref(&site));
    let survey = visit.app.surveys.get(&site);
    let data = json!({ "layers": layers, "survey": survey.as_deref() });
    Ok(Reply::page("project.html", Some(&site), data))
}

fn layer(visit: &Visit, site: &Site) -> Result<Value> {
    let session = site.look()?;
    let plan = site.plan(&session, &Request::view())?;
    let mut items = status::items(&plan);
    let installed = items.iter().filter(|item| item.source.as_str() != BUILT_IN).count();
    items.retain(|item| item.state != State::Clean);
    let paged = visit.params.page(&items, PAGE_SIZE);
    let mut history = history::list(&session.workspace.installation)?;
    history.truncate(MAX_HISTORY);
    let mut errors = status::errors(&plan);
    errors.truncate(PAGE_SIZE);
    Ok(json!({
        "site": site,
        "installed": installed,
        "items": paged.items,
        "paging": paged,
        "needs_sync": plan.is_pending,
        "errors": errors,
        "stamp": stamp(&history),
        "history": history,
        "undoable": undoable(&session.workspace.installation)?,
    }))
}

/// The id of the entry that a bare `undo` would take back.
fn undoable(installation: &Installation) -> Result<Option<u64>> {
    let newest = personal::newest_entries(std::slice::from_ref(installation))?;
    Ok(newest.first().map(|(_, entry)| entry.id))
}

/// Any later command makes a new entry, and so a new stamp.
fn stamp(history: &[HistoryEntry]) -> String {
    Digest::exact(json!(history.first()).to_string().as_bytes()).to_string()
}

pub(in crate::dashboard) fn undo(visit: &Visit) -> Response {
    let site = visit.site()?;
    let installation = site.installation()?;
    let writer = Writer::open(&installation, || ())?;
    let disabled_before =
        site.is_personal.then(|| personal::disabled(&site.env, &installation)).transpose()?;
    visit.params.require_fresh(&stamp(&history::list(&installation)?), "the history")?;
    let undo = undo::plan(&site.env, &installation, undoable(&installation)?)?;
    if let Some(refusal) = undo.refusal() {
        return Err(refusal.into());
    }
    let had_hooks = has_hooks(&site);
    writer.apply(&undo.changes, "undo", &undo.summary())?;
    drop(writer);
    // Git's own hook is no part of a plan.
    if had_hooks
        && !has_hooks(&site)
        && let Some(script) = Script::find(&site.workflow())?
    {
        script.remove()?;
    }
    let mut warnings = Vec::new();
    if let Some(disabled) = &disabled_before {
        warnings = personal::follow_undo(&site.env, &installation, disabled)?;
    }
    warnings.extend(personal::follow(&site.env, &installation)?);
    let entry = &undo.entry;
    let message = format!("Undid `{}`: {}.", entry.header.command, entry.header.summary);
    let notice = Notice::new(message, site.layer_command(&["undo", &entry.id.to_string()]));
    let next = if installation.is_set_up() { site.link("/project") } else { "/".to_owned() };
    Ok(notice.with_warnings(warnings).at(next))
}

fn has_hooks(site: &Site) -> bool {
    Manifest::read(&site.root).ok().flatten().is_some_and(|manifest| manifest.hooks.enabled)
}
