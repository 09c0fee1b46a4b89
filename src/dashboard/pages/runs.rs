//! Each project's PRDs and its latest runs.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::base::error::Result;
use crate::dashboard::app::Visit;
use crate::dashboard::reply::{Reply, Response};
use crate::dashboard::site::Site;
use crate::ops::projects;
use crate::runner::log::{RunState, Runs};
use crate::runner::report;
use crate::workflow::project::{PRDS, STORIES};
use crate::workflow::story::{Board, Status};

const PROJECTS_PER_PAGE: usize = 10;
const RUNS_PER_PAGE: usize = 20;
/// Of each project, on the page of all projects.
const MAX_RUNS_BESIDE_OTHERS: usize = 3;

pub(in crate::dashboard) fn show(visit: &Visit) -> Response {
    let named = visit.named_site()?;
    let mut sites = visit.scope()?;
    sites.retain(has_work);
    sites.sort_by_cached_key(|site| !is_running(site));
    let paged = visit.params.page(&sites, PROJECTS_PER_PAGE);
    let cards = projects::map(paged.items, false, |site| {
        json!({
            "site": site,
            "prds": prds(site),
            "runs": runs(visit, site, named.is_some()),
        })
    });
    Ok(Reply::page("runs.html", named.as_ref(), json!({ "cards": cards, "paging": paged })))
}

fn has_work(site: &Site) -> bool {
    let has_runs = || Runs::new(&site.env, &site.root)?.ids().map(|ids| !ids.is_empty());
    !site.is_global
        && ([PRDS, STORIES].iter().any(|it| site.root.join(it).exists())
            || has_runs().unwrap_or(true))
}

fn is_running(site: &Site) -> bool {
    let Ok(runs) = Runs::new(&site.env, &site.root) else { return false };
    runs.ids().unwrap_or_default().iter().any(|id| runs.is_running(id).unwrap_or(false))
}

fn prds(site: &Site) -> Result<Vec<Value>> {
    let project = site.workflow();
    let board = Board::read(&project)?;
    let rows = board.prds.0.iter().map(|prd| {
        let statuses: Vec<Status> = board.planned(prd).map(|story| board.status(story)).collect();
        let count = |status| statuses.iter().filter(|it| **it == status).count();
        json!({
            "id": prd.id,
            "title": prd.title,
            "is_approved": prd.approved.is_some(),
            "total": statuses.len(),
            "done": count(Status::Done),
            "claimed": count(Status::Claimed),
            "stuck": count(Status::Failed) + count(Status::Blocked),
        })
    });
    Ok(rows.collect())
}

fn runs(visit: &Visit, site: &Site, is_alone: bool) -> Result<Value> {
    let runs = Runs::new(&site.env, &site.root)?;
    let ids = runs.ids()?;
    let paged = visit.params.page(&ids, RUNS_PER_PAGE);
    let shown = if is_alone { paged.items } else { &ids[..ids.len().min(MAX_RUNS_BESIDE_OTHERS)] };
    let rows = shown.iter().map(|id| Ok(summary(&runs.state(id)?))).collect::<Result<Vec<_>>>()?;
    Ok(json!({ "rows": rows, "paging": paged }))
}

pub(super) fn summary(run: &RunState) -> Value {
    let end = if run.has_ended { run.updated } else { Timestamp::now() };
    json!({
        "id": run.id,
        "prd": run.prd,
        "title": run.title,
        "branch": run.branch,
        "hosts": run.hosts,
        "status": run.status(),
        "stop": run.stop.as_ref().map(ToString::to_string),
        "step": if run.stories.is_empty() && !run.has_ended { run.overhead.step } else { None },
        "started": run.started,
        "duration": report::duration(end.duration_since(run.started)),
        "landed": run.landed(),
        "total": run.stories.len(),
        "tokens": run.spend().shown_tokens(),
        "cost": run.spend().shown_cost(),
        "notes": run.notes,
    })
}
