//! One item: its text, the user's edits and its lint findings.

use serde_json::{Value, json};

use super::item_row;
use crate::base::content::{Blob, Tree};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::dashboard::app::Visit;
use crate::dashboard::change;
use crate::dashboard::html::diff::lines;
use crate::dashboard::html::url;
use crate::dashboard::reply::{Failure, Notice, Reply, Response};
use crate::dashboard::site::Site;
use crate::engine::{Goal, Request};
use crate::library::{Entry, Layer, Library};
use crate::lint::{self, Settings};
use crate::model::frontmatter;
use crate::model::item::{Item, ItemId};
use crate::ops::{diff, origin_of, personal};
use crate::plan::State;

/// A longer file is named, and not shown.
const MAX_SHOWN_BYTES: usize = 1 << 20;

pub(in crate::dashboard) fn show(visit: &Visit) -> Response {
    let site = visit.site_or_nearest()?;
    let id = visit.params.item()?;
    let library = Library::read(&site.env, site.is_global)?;
    let is_asked =
        |it: &&Entry| visit.params.get("layer").is_none_or(|name| it.layer.as_str() == name);
    let entry = library.namesakes(&id).iter().find(is_asked);
    let entry = entry.ok_or_else(|| Failure::not_found(Error::new(format!("there is no {id}"))))?;
    let row = item_row::rows(&library, &[entry])?.remove(0);
    let files = library.files(entry);
    let tree = files.clone().unwrap_or_default();
    let owner = owner(&site, entry)?;
    let edits = match &owner {
        Some(owner) if row.state.is_some_and(|it| it != State::Clean) => Some(edits(owner, &id)?),
        _ => None,
    };
    let workspace = if entry.source.is_some() { library.workspace(entry.layer) } else { None };
    let can_switch = row.state.is_some() && entry.layer <= Layer::Project && site.branch.is_some();
    let data = json!({
        "row": row,
        "owner": owner,
        "origin": workspace.and_then(|workspace| origin_of(workspace, &id)),
        "copies": entry.copies.iter().map(|copy| site.label(copy)).collect::<Vec<_>>(),
        "files": tree.keys().collect::<Vec<_>>(),
        "file": file(&tree, visit.params.get("file"), &id)?,
        "findings": findings(&library, entry, tree)?,
        "error": files.err(),
        "lacks_edits": edits.is_some() && !id.kind.is_folder(),
        "edits": edits,
        "can_switch": can_switch,
    });
    Ok(Reply::page("item.html", Some(&site), data))
}

/// The installation that manages the entry.
fn owner(site: &Site, entry: &Entry) -> Result<Option<Site>> {
    Ok(match entry.layer {
        Layer::Bundled => None,
        _ if entry.source.is_none() => None,
        Layer::Global => Some(Site::global(&site.env)?),
        Layer::Local => site.layers().pop(),
        Layer::Project => Some(site.clone()),
    })
}

/// `name` only ever picks among the item's files that have been read.
fn file(tree: &Tree, name: Option<&str>, id: &ItemId) -> Result<Value, Failure> {
    if let Some(name) = name
        && !tree.contains_key(name)
    {
        return Err(Failure::not_found(Error::new(format!("{id} has no file `{name}`"))));
    }
    let name = name.unwrap_or(id.kind.main_file());
    let text = tree.get(name).and_then(Blob::text).filter(|text| text.len() <= MAX_SHOWN_BYTES);
    let is_markdown = std::path::Path::new(name).extension().is_some_and(|ending| ending == "md");
    let body = if is_markdown { text.map(frontmatter::body) } else { None };
    let header = text.zip(body).and_then(|(text, body)| text.strip_suffix(body));
    Ok(json!({ "name": name, "text": text, "header": header, "body": body }))
}

fn findings(library: &Library, entry: &Entry, files: Tree) -> Result<Vec<Diagnostic>> {
    let workspace = library.project.as_ref().or(library.global.as_ref());
    let Some(workspace) = workspace else { return Ok(Vec::new()) };
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let settings = Settings::new(&workspace.platforms, library.hosts());
    lint::check_names(&workspace.manifest.lint)?;
    let settings = settings.configured(&workspace.manifest.lint);
    Ok(lint::item(&Item::new(entry.id.clone(), None, files), &settings))
}

fn edits(owner: &Site, id: &ItemId) -> Result<Value> {
    let session = owner.look()?;
    let edits = diff::edits(&session, &owner.sources, &[id.qualified()], None)?;
    let item = edits.items.iter().find(|item| item.id == *id);
    Ok(json!({
        "patch": item.map(|item| lines(&item.patch)),
        "left_out": item.map(|item| &item.left_out),
        "errors": edits.errors,
        "stamp": change::stamp(&owner.plan(&session, &restoring(id))?),
    }))
}

fn restoring(id: &ItemId) -> Request {
    Request { only: vec![id.qualified()], goal: Goal::Restore, ..Request::default() }
}

pub(in crate::dashboard) fn restore(visit: &Visit) -> Response {
    let site = visit.site()?;
    let id = visit.params.item()?;
    let warnings = change::apply_if_fresh(&site, visit.params, "restore", |_| Ok(restoring(&id)))?;
    let message = format!("Restored {id}. Undo, on the project's page, brings your edits back.");
    let notice = Notice::new(message, site.command(&["restore", &id.qualified()]));
    Ok(notice.with_warnings(warnings).at(link(&site, &id)))
}

/// Disables an item or enables it. The stamp is `enabled` or `disabled`.
pub(in crate::dashboard) fn switch(visit: &Visit) -> Response {
    let site = visit.site()?;
    let id = visit.params.item()?;
    let workspace = site.look()?.workspace;
    let was_off = personal::is_disabled(&workspace, &id);
    visit.params.require_fresh(if was_off { "disabled" } else { "enabled" }, &id)?;
    let names = [id.qualified()];
    let (_, warnings) =
        personal::set_disabled(&site.env, &workspace.installation, &names, !was_off)?;
    let state = if was_off { "on" } else { "off" };
    let message = if warnings.is_empty() {
        format!("Turned {id} {state} for you, in this project.")
    } else {
        format!("Recorded that you want {id} {state} in this project, but:")
    };
    let command = site.command(&[if was_off { "enable" } else { "disable" }, &names[0]]);
    Ok(Notice::new(message, command).with_warnings(warnings).at(link(&site, &id)))
}

fn link(site: &Site, id: &ItemId) -> String {
    format!("{}&item={}", site.link("/library/item"), url(&id.qualified()))
}
