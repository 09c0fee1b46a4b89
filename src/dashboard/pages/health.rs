//! The gate's verdicts, the spending, and each skill's use.

use std::cmp::Reverse;

use serde_json::json;

use crate::dashboard::app::Visit;
use crate::dashboard::reply::{Reply, Response};
use crate::health::{self, Options, WINDOW};
use crate::library::Library;

const SKILLS_PER_PAGE: usize = 50;
/// Of the weeks and of the months in a chart.
const MAX_BARS: usize = 12;
const MAX_BLOCKS: usize = 8;

pub(in crate::dashboard) fn show(visit: &Visit) -> Response {
    let site = visit.site_or_nearest()?;
    let library = Library::read(&site.env, site.is_global)?;
    let options = Options { all_projects: site.is_global, ..Options::default() };
    let mut report = health::report(&site.env, &library, &options)?;
    let total = report.skills.len();
    report.skills.retain(|skill| skill.last_used.is_some());
    report.skills.sort_by_key(|skill| (skill.flags.is_empty(), Reverse(skill.loads)));
    report.blocks.truncate(MAX_BLOCKS);
    let paged = visit.params.page(&report.skills, SKILLS_PER_PAGE);
    let data = json!({
        "weeks": newest(&report.gate),
        "months": newest(&report.spend),
        "blocks": report.blocks,
        "skills": paged.items,
        "paging": paged,
        "most_loads": report.skills.iter().map(|skill| skill.loads).max(),
        "never_loaded": total - report.skills.len(),
        "damaged": report.damaged,
        "window": WINDOW,
    });
    Ok(Reply::page("health.html", Some(&site), data))
}

fn newest<T>(all: &[T]) -> &[T] {
    &all[all.len().saturating_sub(MAX_BARS)..]
}
