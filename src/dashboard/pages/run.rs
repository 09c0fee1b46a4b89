//! One PRD's stories with a run's progress and log, and what can be done to them.

use serde_json::json;

use super::{graph, run_log, runs, stories};
use crate::base::error::{Error, Result};
use crate::dashboard::app::Visit;
use crate::dashboard::html::url;
use crate::dashboard::reply::{Failure, Notice, Reply, Response};
use crate::runner::log::{RunState, Runs};
use crate::workflow::story::{self, Board};

const STORIES_PER_PAGE: usize = 100;
const LOG_LINES: usize = 100;

/// Shows the named run, or else the named PRD with its latest run.
pub(in crate::dashboard) fn show(visit: &Visit) -> Response {
    let site = visit.site()?;
    let project = site.workflow();
    let board = Board::read(&project)?;
    let runs = Runs::new(&site.env, &site.root)?;
    let (prd, run) = if let Some(id) = visit.params.get("run") {
        let run = runs.state(id).map_err(Failure::not_found)?;
        (run.prd.clone().unwrap_or_default(), Some(run))
    } else {
        let prd = board.prds.get(visit.params.require("prd")?).map_err(Failure::not_found)?;
        (prd.id.clone(), latest(&runs, &prd.id)?)
    };
    let log = run.as_ref().map(|run| runs.entries(&run.id)).transpose()?.unwrap_or_default();
    let rows = stories::rows(&board, &prd, run.as_ref(), &log);
    let paged = visit.params.page(&rows, STORIES_PER_PAGE);
    let lines: Vec<_> = log.iter().rev().filter_map(run_log::line).collect();
    let log_page = visit.params.page_in("log", &lines, LOG_LINES);
    let title = board.prds.get(&prd).ok().map(|prd| &prd.title);
    let data = json!({
        "prd": prd,
        "title": title.or(run.as_ref().map(|run| &run.title)),
        "run": run.as_ref().map(runs::summary),
        "problems": board.problems_of(Some(&prd)).unwrap_or_default(),
        "graph": graph::layout(&rows),
        "stories": paged.items,
        "paging": paged,
        "log": log_page.items,
        "log_paging": log_page,
    });
    Ok(Reply::page("run.html", Some(&site), data))
}

fn latest(runs: &Runs, prd: &str) -> Result<Option<RunState>> {
    for id in runs.ids()? {
        let run = runs.state(&id)?;
        if run.prd.as_deref() == Some(prd) {
            return Ok(Some(run));
        }
    }
    Ok(None)
}

pub(in crate::dashboard) fn stop(visit: &Visit) -> Response {
    let site = visit.site()?;
    let id = visit.params.require("run")?;
    let runs = Runs::new(&site.env, &site.root)?;
    let run = runs.state(id).map_err(|_| Failure::stale("the run"))?;
    if !runs.request_stop(id)? {
        return Err(Failure::stale("the run"));
    }
    // The PRD's page goes on to show the run that resumes this one.
    let view = run.prd.map_or(format!("run={id}"), |prd| format!("prd={}", url(&prd)));
    let notice = Notice::new(
        "Asked the run to stop. It keeps its work.",
        site.command(&["forge", "stop", id]),
    );
    Ok(notice.at(format!("{}&{view}", site.link("/runs/run"))))
}

pub(in crate::dashboard) fn delete(visit: &Visit) -> Response {
    let site = visit.site()?;
    let id = visit.params.require("run")?;
    let runs = Runs::new(&site.env, &site.root)?;
    if runs.is_running(id).unwrap_or(true) {
        return Err(Failure::stale("the run"));
    }
    runs.delete(id)?;
    let message = "Deleted the run's log. Its branches and work trees stay.";
    Ok(Notice::new(message, site.command(&["forge", "delete", id])).at(site.link("/runs")))
}

pub(in crate::dashboard) fn change_story(visit: &Visit) -> Response {
    let site = visit.site()?;
    let project = site.workflow();
    let board = Board::read(&project)?;
    let story =
        board.get(visit.params.require("story")?).map_err(|_| Failure::stale("the story"))?;
    visit.params.require_fresh(&stories::stamp(&board, story), &story.id)?;
    let reason = visit.params.get("reason");
    let decision = visit.params.require("decision")?;
    let update = match decision {
        "retry" => story::retry(&project, &story.id, reason)?,
        "drop" => story::drop_story(&project, &story.id, None, visit.params.require("reason")?)?,
        other => return Err(Error::new(format!("`{other}` is neither `retry` nor `drop`")).into()),
    };
    let mut words = vec!["story", decision, &story.id];
    words.extend(reason.into_iter().flat_map(|reason| ["--reason", reason]));
    let notice = Notice::new(format!("{} is {}.", update.id, update.status), site.command(&words));
    Ok(notice.at(format!("{}&prd={}", site.link("/runs/run"), url(&story.prd))))
}
