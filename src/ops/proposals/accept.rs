//! Carrying a proposal out, through the planner. What the user has changed since is merged in.

use super::draft::{Subject, own_files};
use super::log;
use super::proposal::{Action, Proposal, Texts};
use crate::apply::undo;
use crate::base::content::{Blob, Overlay, Tree, digest_of, lay_over};
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;
use crate::base::text;
use crate::engine::{Mode, Request, Session, Sources};
use crate::manifest::source::PROJECT;
use crate::merge::{self, Style};
use crate::ops::{own, remove, status};
use crate::plan::{Change, Plan, Role};
use crate::state::installation::Installation;
use crate::sys::env::Env;

/// Gives the entry of the history that `undo` takes back.
/// With [`Mode::Read`], only finds out whether it could be done.
pub(crate) fn apply(
    env: &Env,
    installation: &Installation,
    proposal: &Proposal,
    mode: Mode,
) -> Result<Option<u64>> {
    let session = Session::open(env, installation, mode, || ())?;
    let applied = plan(&session, proposal).and_then(|plan| {
        if mode == Mode::Read {
            return Ok(None);
        }
        let history = session.apply(&plan, &format!("{} {}", proposal.verb(), proposal.skill))?;
        log::append(env, installation, &proposal.skill, log::Kind::Applied, &proposal.reason)?;
        Ok(history)
    });
    session.close(true)?;
    applied
}

fn plan(session: &Session, proposal: &Proposal) -> Result<Plan> {
    let workspace = &session.workspace;
    let id = proposal.item();
    let current = Subject::read(workspace, &proposal.skill)?.files;
    let mut request = match proposal.action {
        Action::Save => save(session, proposal, current)?,
        Action::Delete(seen) if seen != digest_of(&current) => {
            return Err(has_changed(&id.to_string()));
        }
        Action::Delete(_) => {
            let options =
                remove::Options { names: vec![id.qualified()], force: true, ..Default::default() };
            remove::request(workspace, &Sources::offline(&workspace.env), &options, &[])?
        }
        Action::Undelete(entry) => {
            let undo = undo::plan(&workspace.env, &workspace.installation, Some(entry))?;
            let refusal = undo.refusal();
            return refusal.map_or(Ok(Plan { changes: undo.changes, ..Plan::default() }), Err);
        }
    };
    // Only this skill changes, even if the manifest asks for other work too.
    if workspace.installation.is_set_up() {
        request.only.push(id.qualified());
    }
    let plan = session.plan_offline(&request)?;
    status::errors(&plan).into_iter().next().map_or(Ok(plan), Err)
}

fn save(session: &Session, proposal: &Proposal, files: Tree) -> Result<Request> {
    let workspace = &session.workspace;
    let id = proposal.item();
    let mut request = Request::default();
    let merged = |(path, texts): (&RelPath, &Texts)| {
        Ok((path.clone(), merged(path, texts, files.get(path))?))
    };
    let overlay: Overlay = proposal.files.iter().map(merged).collect::<Result<_>>()?;
    if workspace.lock.entry(&id).is_some_and(|entry| entry.source.as_str() != PROJECT) {
        request.edits.insert(id, overlay);
        return Ok(request);
    }
    // The proposal already contains the copy's edits, so it is written to both the source and the copy.
    let newest = files;
    let mut files = own_files(workspace, &id)?;
    let is_ahead =
        |path: &RelPath| newest.get(path).map(Blob::digest) != files.get(path).map(Blob::digest);
    let ahead: Overlay = overlay.clone().into_iter().filter(|(path, _)| is_ahead(path)).collect();
    if !ahead.is_empty() {
        request.edits.insert(id.clone(), ahead);
    }
    let gone = overlay.iter().filter(|(_, blob)| blob.is_none());
    let gone =
        gone.filter_map(|(path, _)| Some((path.clone(), files.get(path)?.clone()))).collect();
    for (path, blob) in
        own::source_files(&workspace.installation.root, &own::item(workspace, &id, gone)?, &[])?
    {
        request.changes.push(Change::deletion(path, blob.version, Role::Precious));
    }
    lay_over(&mut files, &overlay);
    own::save(workspace, own::item(workspace, &id, files)?, &mut request)?;
    Ok(request)
}

fn merged(path: &RelPath, texts: &Texts, current: Option<&Blob>) -> Result<Option<Blob>> {
    let now = current
        .map(|blob| blob.text().ok_or_else(|| has_changed(&format!("`{path}`"))))
        .transpose()?;
    let [old, new, now] =
        [texts.old.as_deref(), texts.new.as_deref(), now].map(|it| it.map(text::to_lf));
    let text = match (&old, &now, &new) {
        _ if now == old || now == new => new.map(String::from),
        (Some(old), Some(now), Some(new)) => {
            let chunks = merge::merge(old, now, new, Style::for_file(path.as_str()));
            Some(merge::clean(&chunks).ok_or_else(|| has_changed(&format!("`{path}`")))?)
        }
        _ => return Err(has_changed(&format!("`{path}`"))),
    };
    Ok(text.map(|text| match current {
        Some(file) => file.with_text(text::with_endings_of(&text, file.text().unwrap_or(""))),
        None => Blob::new(text::with_endings_of(&text, "").into_owned()),
    }))
}

fn has_changed(what: &str) -> Error {
    Error::new(format!("{what} has changed since the proposal, in a way that clashes with it"))
        .hint("nothing was changed; reject the proposal, and have the agent make it again")
}
