//! The map of a project's code, and what a change reaches.

use serde_json::json;

use crate::dashboard::app::Visit;
use crate::dashboard::reply::{Reply, Response};
use crate::sys::background::both;
use crate::workflow::gate::Scope;
use crate::workflow::map::{self, CodeMap, DEFAULT_TOKENS};

pub(in crate::dashboard) fn show(visit: &Visit) -> Response {
    let site = visit.site_or_nearest()?;
    if site.is_global {
        return Ok(Reply::page("map.html", Some(&site), json!({})));
    }
    let project = site.workflow();
    let since = visit.params.get("since").map(|it| Scope::Since(it.trim().to_owned()));
    let change = since.unwrap_or(Scope::Uncommitted);
    let (impact, code) = both(|| map::impact(&project, &change), || CodeMap::read(&project));
    let code = code?;
    let data = json!({
        "overview": code.overview(DEFAULT_TOKENS, &[]),
        "answer": visit.params.get("q").map(|name| code.query(name.trim())),
        "impact": impact,
    });
    Ok(Reply::page("map.html", Some(&site), data))
}
