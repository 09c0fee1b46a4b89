//! Diagnoses from the files alone. It writes nothing and starts no host.

mod check;
mod formatters;
mod host;
mod needs;

use crate::base::error::Result;
use crate::base::text::{count, short_list};
use crate::engine::{Request, Session, Workspace};
use crate::manifest::{self, LOCK_FILE};
use crate::model::platform::Scope;
use crate::ops::status;
use crate::state::git::{Git, Tracking};
use crate::state::git_view::GitView;
pub(crate) use check::{Check, Status};
pub(crate) use host::check_hosts;

/// The checks that hold for every host.
pub(crate) fn check_installation(session: &Session) -> Result<Vec<Check>> {
    let workspace = &session.workspace;
    let plan = session.plan_offline(&Request::default())?;
    let mut faults: Vec<String> = status::errors(&plan).into_iter().map(|it| it.message).collect();
    faults.extend(session.interruption.clone());
    let pending = plan.visible_changes().count();
    if plan.is_pending {
        faults.push(format!("`sync` would change {}", count(pending, "file")));
    }
    let remedy = "`skillfoundry status` says more, and `skillfoundry sync` mends what it can";
    let mut checks = vec![Check::new("installed files", faults, remedy)];
    if workspace.installation.scope == Scope::Project {
        let remedy = "change `.gitignore` so that these are committed: a teammate merges from them";
        checks.push(Check::new("committed state", ignored_state(workspace), remedy));
        checks.extend(formatters::checks(workspace));
    }
    checks.extend(needs::check(workspace)?);
    Ok(checks)
}

fn ignored_state(workspace: &Workspace) -> Option<String> {
    let installation = &workspace.installation;
    let git = GitView::new(installation);
    let mut paths = vec![installation.path(manifest::FILE), installation.path(LOCK_FILE)];
    paths.extend(workspace.lock.entries.keys().map(|id| installation.baseline_file(id)));
    paths.retain(|path| git.tracking(path) == Ok(Tracking::Ignored));
    let labels: Vec<_> = paths.iter().map(|path| installation.label(path)).collect();
    (!labels.is_empty()).then(|| format!("git ignores {}", short_list(&labels, 3)))
}
