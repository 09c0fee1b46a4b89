//! What the library's pages say of an entry: its version, its cost and the hosts that get it.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::base::error::Result;
use crate::base::text::short_commit;
use crate::engine::{Request, Sources, Workspace, hold, reconcile};
use crate::kind;
use crate::library::{Entry, Layer, Library, search};
use crate::model::cost::Cost;
use crate::model::gap::Gap;
use crate::model::item::ItemId;
use crate::model::name::Name;
use crate::model::revision::Revision;
use crate::model::warning::Warning;
use crate::ops::{personal, pin};
use crate::plan::State;
use crate::render::Renderer;
use crate::state::baseline::Baseline;

#[derive(Serialize)]
pub(super) struct Row<'a> {
    #[serde(flatten)]
    id: &'a ItemId,
    layer: Layer,
    source: Option<&'a str>,
    description: String,
    version: Option<String>,
    tokens: Cost,
    /// `None` unless it is installed and managed.
    pub state: Option<State>,
    pub is_disabled: bool,
    /// If it is disabled, the hosts that load it all the same, and why.
    still_on: Vec<String>,
    hosts: Vec<String>,
    /// What a host leaves out or does not enforce.
    gaps: Vec<String>,
    shadowing: Vec<String>,
}

/// One row for each entry, in order. Only these entries' files are read.
pub(super) fn rows<'a>(library: &Library, entries: &[&'a Entry]) -> Result<Vec<Row<'a>>> {
    let mut rows: Vec<Row> = entries.iter().map(|entry| Row::new(library, entry)).collect();
    for layer in [Layer::Local, Layer::Project, Layer::Global] {
        let Some(workspace) = library.workspace(layer) else { continue };
        let managed = rows.iter_mut().filter(|row| row.layer == layer && row.source.is_some());
        let managed: Vec<&mut Row> = managed.collect();
        if managed.is_empty() {
            continue;
        }
        let states = states(workspace, managed.iter().map(|row| row.id.qualified()).collect())?;
        let renderer = workspace.renderer(&workspace.manifest.platforms)?;
        for row in managed {
            row.state = states.get(row.id).copied();
            row.add_installed(workspace, &renderer)?;
        }
    }
    for (row, entry) in rows.iter_mut().zip(entries) {
        if row.state == Some(State::Edited) {
            row.add_edits(library, entry);
        }
    }
    add_still_on(library, &mut rows)?;
    Ok(rows)
}

fn add_still_on(library: &Library, rows: &mut [Row]) -> Result<()> {
    let ids: Vec<ItemId> =
        rows.iter().filter(|it| it.is_disabled).map(|it| it.id.clone()).collect();
    if let Some(project) = &library.project
        && !ids.is_empty()
    {
        let mut warnings = personal::still_on(&project.env, &project.installation, &ids)?;
        for row in rows.iter_mut().filter(|row| row.is_disabled) {
            row.still_on = warnings.remove(row.id).unwrap_or_default();
        }
    }
    Ok(())
}

fn states(workspace: &Workspace, only: Vec<String>) -> Result<BTreeMap<ItemId, State>> {
    let request = Request { only, ..Request::view() };
    let plan =
        reconcile::plan(workspace, &request, &Sources::offline(&workspace.env), &hold, None)?;
    Ok(plan.outcomes.into_iter().map(|outcome| (outcome.id, outcome.state)).collect())
}

impl<'a> Row<'a> {
    fn new(library: &Library, entry: &'a Entry) -> Self {
        let main = search::read(entry, entry.id.kind.main_file()).unwrap_or_default();
        let hosts = library.hosts().into_iter().filter(|host| library.sees(host, entry));
        let workspace = library.workspace(entry.layer);
        Self {
            id: &entry.id,
            layer: entry.layer,
            source: entry.source.as_ref().map(Name::as_str),
            description: entry.description.clone(),
            version: None,
            tokens: Cost::new(&entry.id, &main),
            state: None,
            is_disabled: workspace.is_some_and(|it| personal::is_disabled(it, &entry.id)),
            still_on: Vec::new(),
            hosts: hosts.map(|host| host.id.clone()).collect(),
            gaps: Vec::new(),
            shadowing: library.shadowing(entry),
        }
    }

    /// An entry describes its first copy, which has the user's edits only after a sync.
    fn add_edits(&mut self, library: &Library, entry: &Entry) {
        let Ok(main) = library.main_file(entry) else { return };
        let Some(text) = main.text() else { return };
        self.tokens = Cost::new(self.id, text);
        if let Some(description) = kind::describe(self.id.kind, text) {
            self.description = description;
        }
    }

    fn add_installed(&mut self, workspace: &Workspace, renderer: &Renderer) -> Result<()> {
        let Some(locked) = workspace.lock.entry(self.id) else { return Ok(()) };
        self.version = match &locked.revision {
            Revision::None => None,
            Revision::Release(release) => Some(release.clone()),
            Revision::Commit(commit) => {
                Some(match pin::current(workspace, locked.source.as_str()) {
                    Some(name) => format!("{} ({})", short_commit(&name), short_commit(commit)),
                    None => short_commit(commit).to_owned(),
                })
            }
        };
        let baseline = Baseline::read(&workspace.installation.baseline_file(self.id))?;
        let item = baseline.item(self.id.kind, locked);
        let rendered = item.and_then(|item| kind::render(renderer, &item, &self.id.name).ok());
        let warnings = rendered.map(|rendered| rendered.warnings).unwrap_or_default();
        let is_gap = |it: &&Warning| matches!(it, Warning::Gap { .. } | Warning::Unenforced { .. });
        self.gaps = warnings.iter().filter(is_gap).map(Warning::to_string).collect();
        // A host finds the other kinds in its folders, which `Library::sees` has looked at.
        if !self.id.kind.loads_on_demand() {
            let hosts = renderer.targets.0.iter().map(|target| &target.platform.id);
            let served = hosts.filter(|host| !warnings.iter().any(|it| leaves_out(it, host)));
            self.hosts = served.cloned().collect();
        }
        Ok(())
    }
}

/// Whether the warning says that the host does not get the item at all.
fn leaves_out(warning: &Warning, host: &str) -> bool {
    let Warning::Gap { hosts, gap } = warning else { return false };
    matches!(gap, Gap::Unsupported | Gap::Sse | Gap::Variable(_))
        && hosts.iter().any(|it| it.id == host)
}
