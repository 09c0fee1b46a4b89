//! The items within one project's reach, searchable.

use serde_json::json;

use super::item_row;
use crate::dashboard::app::Visit;
use crate::dashboard::reply::{Reply, Response};
use crate::library::{Entry, Layer, Library, search};
use crate::model::item::Kind;

const PAGE_SIZE: usize = 50;

pub(in crate::dashboard) fn show(visit: &Visit) -> Response {
    let site = visit.site_or_nearest()?;
    let library = Library::read(&site.env, site.is_global)?;
    let entries = match visit.params.get("q") {
        Some(query) => matches(&library, query),
        None => library.entries.iter().collect(),
    };
    let shows_bundled = visit.params.get("layer") == Some(Layer::Bundled.as_str());
    let (offered, mut entries): (Vec<_>, Vec<_>) =
        entries.into_iter().partition(|entry| entry.layer == Layer::Bundled);
    let count = |kind: Kind| {
        let count = entries.iter().filter(|entry| entry.id.kind == kind).count();
        json!({ "name": kind, "count": count })
    };
    let kinds = Kind::ALL.map(count);
    if let Some(kind) = visit.params.get("kind") {
        entries.retain(|entry| entry.id.kind.as_str() == kind);
    }
    let paged = visit.params.page(if shows_bundled { &offered } else { &entries }, PAGE_SIZE);
    let data = json!({
        "rows": item_row::rows(&library, paged.items)?,
        "paging": paged,
        "kinds": kinds,
        "bundled": offered.len(),
    });
    Ok(Reply::page("library.html", Some(&site), data))
}

/// The entries whose name has the query in it, and then those that `search` finds.
fn matches<'a>(library: &'a Library, query: &str) -> Vec<&'a Entry> {
    let fragment = query.trim().to_lowercase();
    let is_named = |entry: &&Entry| entry.id.name.as_str().contains(&fragment);
    // A query without a word finds nothing.
    let found = search::search(library, query, None).unwrap_or_default();
    let others = found.iter().map(|found| found.entry).filter(|entry| !is_named(entry));
    library.entries.iter().filter(is_named).chain(others).collect()
}
