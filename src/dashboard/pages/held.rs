//! A hook or a server whose update is held, since it changes what runs.

use serde_json::{Value, json};

use crate::base::error::{Error, ErrorKind, Result};
use crate::dashboard::app::Visit;
use crate::dashboard::change;
use crate::dashboard::html::diff::Changes;
use crate::dashboard::reply::{Failure, Notice, Response};
use crate::dashboard::site::Site;
use crate::engine::{Request, Session, Sources};
use crate::model::item::ItemId;
use crate::ops::{diff, remove, status};
use crate::plan::Outcome;

struct Held {
    reason: Error,
    /// The item, or its whole source if the item is new.
    updated: String,
    is_installed: bool,
}

impl Held {
    fn find(site: &Site, session: &Session, id: &ItemId) -> Result<Option<Self>> {
        let is_installed = session.workspace.lock.entry(id).is_some();
        let only = if is_installed { vec![id.qualified()] } else { Vec::new() };
        let plan = site.plan(session, &change::update(only))?;
        let held = |outcome: &Outcome| {
            let reason = outcome.problems.iter().find(|it| it.kind == ErrorKind::NotAccepted)?;
            let updated = if is_installed { id.qualified() } else { outcome.source.to_string() };
            Some(Self { reason: reason.clone(), updated, is_installed })
        };
        Ok(plan.outcomes.iter().find(|outcome| outcome.id == *id).and_then(held))
    }

    fn accepting(&self, id: &ItemId) -> Request {
        Request { accepted: vec![id.qualified()], ..change::update(vec![self.updated.clone()]) }
    }

    fn command(&self, site: &Site, id: &ItemId) -> String {
        site.layer_command(&["update", &self.updated, "--accept", &id.qualified()])
    }
}

fn removing(session: &Session, id: &ItemId) -> Result<Request> {
    let workspace = &session.workspace;
    let options = remove::Options { names: vec![id.qualified()], ..remove::Options::default() };
    let request = remove::request(workspace, &Sources::offline(&workspace.env), &options, &[])?;
    Ok(Request { only: options.names, ..request })
}

/// `None` unless the item is held for this reason.
pub(super) fn card(site: &Site, session: &Session, id: &ItemId) -> Result<Option<Value>> {
    let Some(held) = Held::find(site, session, id)? else { return Ok(None) };
    let workspace = &session.workspace;
    let request = held.accepting(id);
    let plan = site.plan(session, &request)?;
    let news = diff::upstream(workspace, &workspace.manifest, &site.sources, &request.only)?;
    // The source's other items cannot always do without it.
    let removal = held.is_installed.then(|| site.plan(session, &removing(session, id)?));
    let removal = removal.and_then(Result::ok).filter(|plan| !plan.has_problems());
    Ok(Some(json!({
        "type": "held",
        "site": site,
        "id": id,
        "reason": held.reason.message,
        "is_installed": held.is_installed,
        "changes": Changes::from(news),
        "errors": status::errors(&plan),
        "stamp": change::stamp(&plan),
        "command": held.command(site, id),
        "removal_stamp": removal.as_ref().map(change::stamp),
        "removal_command": site.layer_command(&["remove", &id.qualified()]),
    })))
}

pub(in crate::dashboard) fn accept(visit: &Visit) -> Response {
    let site = visit.site()?;
    let id = visit.params.item()?;
    let held = Held::find(&site, &site.look()?, &id)?.ok_or_else(|| Failure::stale(&id))?;
    let warnings =
        change::apply_if_fresh(&site, visit.params, "update", |_| Ok(held.accepting(&id)))?;
    let notice = Notice::new(format!("Accepted the update of {id}."), held.command(&site, &id));
    Ok(notice.with_warnings(warnings).at(visit.back("/review", &site)))
}

pub(in crate::dashboard) fn remove(visit: &Visit) -> Response {
    let site = visit.site()?;
    let id = visit.params.item()?;
    let warnings = change::apply_if_fresh(&site, visit.params, "remove", |it| removing(it, &id))?;
    let notice =
        Notice::new(format!("Removed {id}."), site.layer_command(&["remove", &id.qualified()]));
    Ok(notice.with_warnings(warnings).at(visit.back("/review", &site)))
}
