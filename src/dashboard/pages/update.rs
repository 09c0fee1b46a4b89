//! What `update` would do in one project, from the sources as they were last fetched.

use serde_json::{Value, json};

use crate::base::error::Result;
use crate::dashboard::app::Visit;
use crate::dashboard::change;
use crate::dashboard::html::diff::lines;
use crate::dashboard::reply::{Notice, Reply, Response};
use crate::dashboard::site::Site;
use crate::dashboard::survey::awaits_person;
use crate::engine::{hold, trust};
use crate::ops::diff::{self, Diff};
use crate::plan::{Action, Outcome};

const PAGE_SIZE: usize = 25;

pub(in crate::dashboard) fn show(visit: &Visit) -> Response {
    let site = visit.site()?;
    let layers = site.layers().iter().map(|it| preview(visit, it)).collect::<Result<Vec<_>>>()?;
    Ok(Reply::page("update.html", Some(&site), json!({ "layers": layers })))
}

fn preview(visit: &Visit, site: &Site) -> Result<Value> {
    let session = site.look()?;
    let workspace = &session.workspace;
    let plan = site.plan(&session, &change::update(Vec::new()))?;
    let is_news = |it: &&Outcome| it.action != Action::Unchanged || !it.problems.is_empty();
    let mut outcomes: Vec<&Outcome> = plan.outcomes.iter().filter(is_news).collect();
    // What a person must weigh comes first, so that no later page hides it.
    outcomes.sort_by_key(|it| (!trust::needs_review(it), it.problems.is_empty()));
    let paged = visit.params.page(&outcomes, PAGE_SIZE);

    let installed = paged.items.iter().filter(|it| workspace.lock.entry(&it.id).is_some());
    let names: Vec<String> = installed.map(|outcome| outcome.id.qualified()).collect();
    let news = if names.is_empty() {
        Diff::default()
    } else {
        diff::upstream(workspace, &workspace.manifest, &site.sources, &names)?
    };
    let item = |outcome: &&Outcome| {
        let news = news.items.iter().find(|item| item.id == outcome.id);
        json!({
            "outcome": outcome,
            "awaits_person": awaits_person(outcome),
            "patch": news.map(|item| lines(&item.patch)),
            "left_out": news.map(|item| &item.left_out),
        })
    };
    Ok(json!({
        "site": site,
        "items": paged.items.iter().map(item).collect::<Vec<_>>(),
        "paging": paged,
        "risky": outcomes.iter().filter(|it| trust::needs_review(it)).count(),
        "files": plan.visible_changes().count(),
        "notes": plan.notes,
        "errors": plan.failures,
        "stamp": change::stamp(&plan),
        "command": site.layer_command(&["update"]),
    }))
}

/// Brings all that the preview needs into the cache.
pub(in crate::dashboard) fn fetch(visit: &Visit) -> Response {
    let site = visit.site()?;
    let sources = visit.app.fetching_sources();
    let mut warnings = Vec::new();
    for layer in site.layers() {
        let plan = layer.look()?.plan(&change::update(Vec::new()), &sources, &hold, None)?;
        warnings.extend(plan.failures.into_iter().map(|error| error.message));
    }
    visit.app.surveys.take(&site, &sources, !visit.app.is_offline);
    let message = if warnings.is_empty() && !visit.app.is_offline {
        "Fetched the sources. Nothing in the project has changed yet."
    } else {
        "Not every source was fetched, so this preview may be out of date."
    };
    let notice = Notice::new(message, site.command(&["update", "--dry-run"]));
    Ok(notice.with_warnings(warnings).at(site.link("/update")))
}

pub(in crate::dashboard) fn apply(visit: &Visit) -> Response {
    let site = visit.site()?;
    let request = |_: &_| Ok(change::update(Vec::new()));
    let warnings = change::apply_if_fresh(&site, visit.params, "update", request)?;
    let message = if warnings.is_empty() { "Updated." } else { "Updated, but for these:" };
    let notice = Notice::new(message, site.layer_command(&["update"]));
    Ok(notice.with_warnings(warnings).at(site.link("/project")))
}
