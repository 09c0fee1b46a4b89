//! An entry of the library, as `list`, `show` and `search` print it.

use jiff::Timestamp;
use serde::Serialize;

use super::list::States;
use crate::base::files;
use crate::cli::Context;
use crate::model::item::ItemId;
use crate::ops::library::{Entry, Layer, Library};
use crate::plan::State;

#[derive(Serialize)]
pub struct Shown<'a> {
    #[serde(flatten)]
    pub id: &'a ItemId,
    pub scope: Layer,
    pub source: &'a str,
    pub managed: bool,
    /// An item that is not managed has nothing to differ from, and counts as clean.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<State>,
    pub description: &'a str,
    pub paths: Vec<String>,
    pub shadowing: Vec<String>,
    pub last_loaded: Option<Timestamp>,
}

impl<'a> Shown<'a> {
    pub fn of(context: &Context, library: &Library, entry: &'a Entry, states: &States) -> Self {
        let path = |copy: &std::path::PathBuf| match library.project_root() {
            Some(root) if entry.layer == Layer::Project => files::shown(copy, root),
            _ => super::shown(&context.env, copy),
        };
        let state = match entry.source {
            Some(_) => states.get(&(entry.layer, entry.id.clone())).copied(),
            None => Some(State::Clean),
        };
        Self {
            id: &entry.id,
            scope: entry.layer,
            source: entry.source.as_ref().map_or("unmanaged", |source| source.as_str()),
            managed: entry.source.is_some(),
            state,
            description: &entry.description,
            paths: entry.copies.iter().map(path).collect(),
            shadowing: library.shadowing(entry),
            last_loaded: library.last_loaded(&context.env, entry),
        }
    }

    /// The start of its row.
    pub fn cells(&self) -> Vec<String> {
        [self.id.kind.as_str(), self.id.name.as_str(), self.scope.as_str()].map(String::from).into()
    }

    pub fn when_loaded(&self) -> String {
        let local = |time: Timestamp| time.to_zoned(jiff::tz::TimeZone::system());
        let known = self.last_loaded.map(|time| local(time).strftime("%Y-%m-%d %H:%M").to_string());
        known.unwrap_or_else(|| "unknown".to_owned())
    }
}
