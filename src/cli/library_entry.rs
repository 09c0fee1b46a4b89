//! An entry of the library, as `list`, `show` and `search` print it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use crate::base::error::Result;
use crate::cli::Context;
use crate::engine::{Mode, Request};
use crate::library::{Entry, Layer, Library};
use crate::model::item::ItemId;
use crate::ops::facts::Facts;
use crate::ops::{personal, pin};
use crate::plan::State;
use crate::sys::files;

#[derive(Serialize)]
pub(crate) struct Shown<'a> {
    #[serde(flatten)]
    pub id: &'a ItemId,
    pub scope: Layer,
    pub source: &'a str,
    /// The tag, branch or commit that its source is at, if the manifest names one.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    pub managed: bool,
    /// An item that is not managed has nothing to differ from, and counts as clean.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<State>,
    /// Whether this person has turned it off in the project.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub disabled: bool,
    pub description: &'a str,
    pub paths: Vec<String>,
    pub shadowing: Vec<String>,
    pub last_loaded: Option<Timestamp>,
    #[serde(flatten)]
    pub facts: Option<Facts>,
}

impl<'a> Shown<'a> {
    pub(crate) fn new(
        context: &Context,
        library: &Library,
        entry: &'a Entry,
        states: &States,
    ) -> Self {
        let path = |copy: &std::path::PathBuf| match library.project_root() {
            Some(root) if entry.layer <= Layer::Project => files::shown(copy, root),
            _ => crate::cli::paths::shown(&context.env, copy),
        };
        let state = match entry.source {
            Some(_) => states.get(&(entry.layer, entry.id.clone())).copied(),
            None => Some(State::Clean),
        };
        let workspace = library.workspace(entry.layer);
        let reference = |it| pin::current(it, entry.source.as_ref()?.as_str());
        Self {
            id: &entry.id,
            scope: entry.layer,
            source: entry.source.as_ref().map_or("unmanaged", |source| source.as_str()),
            reference: workspace.and_then(reference),
            managed: entry.source.is_some(),
            state,
            disabled: workspace.is_some_and(|it| personal::is_disabled(it, &entry.id)),
            description: &entry.description,
            paths: entry.copies.iter().map(path).collect(),
            shadowing: library.shadowing(entry),
            last_loaded: library.last_loaded(&context.env, entry),
            facts: None,
        }
    }

    /// The start of its row.
    pub(crate) fn cells(&self) -> Vec<String> {
        [self.id.kind.as_str(), self.id.name.as_str(), self.scope.as_str()].map(String::from).into()
    }

    /// Empty for an item that is not managed.
    pub(crate) fn state_cell(&self) -> String {
        match self.state {
            Some(State::Clean) if self.disabled => "disabled".to_owned(),
            Some(state) if self.disabled => format!("{}, disabled", state.as_str()),
            Some(state) if self.managed => state.as_str().to_owned(),
            _ => String::new(),
        }
    }

    pub(crate) fn when_loaded(&self) -> String {
        let local = |time: Timestamp| time.to_zoned(jiff::tz::TimeZone::system());
        let known = self.last_loaded.map(|time| local(time).strftime("%Y-%m-%d %H:%M").to_string());
        known.unwrap_or_else(|| "unknown".to_owned())
    }
}

pub(crate) type States = BTreeMap<(Layer, ItemId), State>;

/// Of the named items, or of all.
pub(crate) fn states(context: &Context, library: &Library, named: &[&ItemId]) -> Result<States> {
    let mut states = States::new();
    for layer in [Layer::Local, Layer::Project, Layer::Global] {
        let Some(workspace) = library.workspace(layer) else { continue };
        let installed = named.iter().filter(|id| workspace.lock.entries.contains_key(id));
        let only: Vec<String> = installed.map(|id| id.qualified()).collect();
        if workspace.lock.entries.is_empty() || (only.is_empty() && !named.is_empty()) {
            continue;
        }
        let session = context.session(&workspace.installation, Mode::Read)?;
        let request = Request { only, ..Request::default() };
        let plan = session.plan_offline(&request)?;
        if let Some(note) = &session.interruption {
            context.ui.warn(note);
        }
        let outcomes = plan.outcomes.into_iter().filter(|outcome| outcome.is_installed);
        states.extend(outcomes.map(|outcome| ((layer, outcome.id), outcome.state)));
    }
    Ok(states)
}
