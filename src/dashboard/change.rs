//! Applies a plan, if it is still the one that a page showed.

use super::reply::Failure;
use super::request::Params;
use super::site::Site;
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::engine::{Mode, Refresh, Request, Session};
use crate::ops::{personal, status};
use crate::plan::{Change, Node, Plan};

/// The request of `update`, for some items or sources, or for all.
pub(super) fn update(only: Vec<String>) -> Request {
    Request { only, refresh: Refresh::Everything, ..Request::default() }
}

/// A digest of each file that the plan changes, before and after.
pub(super) fn stamp(plan: &Plan) -> String {
    let describe = |change: &Change| {
        format!("{:?}", (&change.path, &change.before, change.after.as_ref().map(Node::id)))
    };
    let mut changes: Vec<String> = plan.visible_changes().map(describe).collect();
    changes.sort();
    Digest::of_all(changes).to_string()
}

/// Plans the request under the lock, and applies it if the form has that plan's stamp.
pub(super) fn apply_if_fresh(
    site: &Site,
    params: &Params,
    command: &str,
    request: impl FnOnce(&Session) -> Result<Request>,
) -> Result<Vec<String>, Failure> {
    let session = open(site)?;
    let plan = site.plan(&session, &request(&session)?)?;
    params.require_fresh(&stamp(&plan), format!("what `{command}` would do"))?;
    Ok(apply(session, &plan, command)?)
}

/// Waits for any other command.
pub(super) fn open(site: &Site) -> Result<Session> {
    Session::open(&site.env, &site.installation()?, Mode::Write, || ())
}

/// Returns what was held or went wrong, as warnings.
pub(super) fn apply(session: Session, plan: &Plan, command: &str) -> Result<Vec<String>> {
    session.apply(plan, command)?;
    let workspace = &session.workspace;
    let env = workspace.env.clone();
    let installation = workspace.installation.clone();
    session.close(true)?;
    let mut warnings: Vec<String> = status::errors(plan).iter().map(Error::to_string).collect();
    warnings.extend(personal::follow(&env, &installation).unwrap_or_else(|it| vec![it.message]));
    Ok(warnings)
}
