//! The table of all projects.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::{Value, json};

use crate::base::error::{Error, Result};
use crate::base::text::count;
use crate::dashboard::app::Visit;
use crate::dashboard::reply::{Notice, Reply, Response};
use crate::dashboard::site::{self, Site};
use crate::engine::Request;
use crate::manifest::source::BUILT_IN;
use crate::ops::proposals;
use crate::plan::State;

const PAGE_SIZE: usize = 100;

/// A project's layers, added up.
#[derive(Default, Serialize)]
struct Summary {
    hosts: BTreeSet<String>,
    items: usize,
    edits: usize,
    conflicts: usize,
    proposals: usize,
    needs_sync: bool,
    /// Errors other than conflicts.
    problems: usize,
    /// Why it cannot be read at all.
    error: Option<Error>,
}

#[expect(clippy::unnecessary_wraps, reason = "every page has one signature")]
pub(in crate::dashboard) fn show(visit: &Visit) -> Response {
    let paged = visit.params.page(visit.sites, PAGE_SIZE);
    let summaries = site::map(paged.items, |site| {
        summarise(site).unwrap_or_else(|error| Summary { error: Some(error), ..Summary::default() })
    });
    visit.app.surveys.refresh(paged.items);
    let row = |(site, summary): (&Site, Summary)| {
        let survey = visit.app.surveys.get(site);
        let held = survey.as_ref().map_or(0, |survey| survey.held.len());
        json!({ "site": site, "summary": summary, "survey": survey.as_deref(), "held": held })
    };
    let rows: Vec<Value> = paged.items.iter().zip(summaries).map(row).collect();
    Ok(Reply::page("projects.html", None, json!({ "rows": rows, "paging": paged })))
}

fn summarise(site: &Site) -> Result<Summary> {
    let mut summary = Summary::default();
    for layer in site.layers() {
        let session = layer.look()?;
        let workspace = &session.workspace;
        let hosts = workspace.platforms.choose(&workspace.manifest.platforms)?;
        summary.hosts.extend(hosts.iter().map(|host| host.id.clone()));
        let plan = layer.plan(&session, &Request::view())?;
        for outcome in plan.outcomes.iter().filter(|outcome| outcome.is_installed) {
            summary.items += usize::from(outcome.source.as_str() != BUILT_IN);
            summary.edits += usize::from(outcome.state == State::Edited);
            summary.conflicts += usize::from(outcome.state == State::Conflict);
        }
        summary.needs_sync |= plan.is_pending;
        let others = plan.outcomes.iter().filter(|outcome| outcome.state != State::Conflict);
        summary.problems += plan.failures.len() + others.flat_map(|it| &it.problems).count();
    }
    summary.proposals = proposals::waiting(&site.env, &[site.installation()?])?.len();
    Ok(summary)
}

pub(in crate::dashboard) fn fetch_all(visit: &Visit) -> Response {
    let sites = visit.scope()?;
    let sources = visit.app.fetching_sources();
    let surveys =
        site::map(&sites, |site| visit.app.surveys.take(site, &sources, !visit.app.is_offline));
    let behind = surveys.iter().filter(|it| it.sources.iter().any(|source| source.behind)).count();
    let failures = sites.iter().zip(&surveys).filter_map(|(site, survey)| {
        Some(survey.errors.first()?.clone().context(&site.name).message)
    });
    let message = format!("Checked {}: {behind} behind.", count(sites.len(), "project"));
    let notice = Notice::new(message, "skillfoundry outdated --all".to_owned());
    Ok(notice.with_warnings(failures.collect()).at("/"))
}
