//! Plans the hooks and the server's entry in each host's settings.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::content::Blob;
use crate::base::error::{Error, Result};
use crate::engine::Workspace;
use crate::manifest::Manifest;
use crate::model::platform::{Platform, Scope, SettingsFile};
use crate::ops::connect::Feature;
use crate::plan::settings::{self, Wanted};
use crate::plan::{Change, Plan, Role};
use crate::render::Renderer;
use crate::state::lock::{Fragment, Lock};
use crate::state::stored::Stored;

/// Adds the changes to `plan`, and gives what the lock is to record.
pub(crate) fn plan(
    workspace: &Workspace,
    manifest: &Manifest,
    renderer: &Renderer,
    lock: &Lock,
    plan: &mut Plan,
) -> BTreeMap<String, Fragment> {
    let mut wanted: BTreeMap<String, Wanted> = BTreeMap::new();
    for feature in Feature::all_on(manifest) {
        let hosts = renderer.targets.0.iter().map(|target| &target.platform);
        let files: Vec<_> = hosts
            .flat_map(|host| feature.files(host).iter().map(move |file| (host, file)))
            .collect();
        for (host, file) in &files {
            match label_of(workspace, host, file, &files) {
                Ok(Some(label)) => {
                    wanted.entry(label).or_default().entries.extend(file.entries.clone());
                }
                Ok(None) => {}
                Err(error) => plan.failures.push(error),
            }
        }
    }
    let mut recorded: BTreeMap<&str, BTreeMap<&str, &Fragment>> = BTreeMap::new();
    for (name, fragment) in &lock.fragments {
        if let Some((label, pointer)) = Fragment::entry_of(name) {
            recorded.entry(label).or_default().insert(pointer, fragment);
        }
    }
    let labels: BTreeSet<String> = wanted
        .keys()
        .cloned()
        .chain(recorded.keys().map(std::string::ToString::to_string))
        .collect();
    let mut fragments = BTreeMap::new();
    for label in labels {
        let recorded = recorded.remove(&*label).unwrap_or_default();
        let wanted = wanted.remove(&label).unwrap_or_default();
        let settled = settle(workspace, &label, &recorded, wanted, plan).unwrap_or_else(|error| {
            plan.failures.push(error);
            recorded.iter().map(|(pointer, old)| (pointer.to_string(), (*old).clone())).collect()
        });
        let named = |(pointer, it): (String, _)| (Fragment::entry_name(&label, &pointer), it);
        fragments.extend(settled.into_iter().map(named));
    }
    fragments
}

/// Where a host's entries go. `None` if it has no such file, or obeys another that we write.
fn label_of(
    workspace: &Workspace,
    host: &Platform,
    file: &SettingsFile,
    all: &[(&Platform, &SettingsFile)],
) -> Result<Option<String>> {
    let site = &workspace.site;
    let Some(mut path) = site.scope.pick(&file.project, &file.user) else { return Ok(None) };
    if site.scope == Scope::Project {
        let hidden_by = |path: &str| {
            let sharing = all.iter().filter(|(_, other)| other.project.as_deref() == Some(path));
            let mut hidden =
                sharing.filter_map(|(host, other)| Some((host, other.hides.as_ref()?)));
            hidden.find(|(_, hidden)| site.path(hidden).is_file() && !site.path(path).exists())
        };
        let mut written = all.iter().filter_map(|(_, other)| other.project.as_ref());
        if written.any(|other| file.also_reads.contains(other) && hidden_by(other).is_none()) {
            return Ok(None);
        }
        match hidden_by(path) {
            Some((reader, hidden)) if reader.id == host.id => path = hidden,
            Some((reader, hidden)) => {
                let (host, reader) = (&host.name, &reader.name);
                let message =
                    format!("{host} needs `{path}`, which would stop {reader} reading `{hidden}`");
                return Err(Error::new(message)
                    .hint(format!("rename `{hidden}` to `{path}`, and run `skillfoundry sync`")));
            }
            None => {}
        }
    }
    site.locate(&workspace.env, host, path).map(Some)
}

fn settle(
    workspace: &Workspace,
    label: &str,
    recorded: &BTreeMap<&str, &Fragment>,
    mut wanted: Wanted,
    plan: &mut Plan,
) -> Result<BTreeMap<String, Fragment>> {
    let site = &workspace.site;
    let stored = Stored::read(site.path(&site.relabel(label)?))?;
    let known = workspace.platforms.all().iter().flat_map(|it| it.hooks.iter().chain(&it.mcp));
    let same = known.filter(|file| file.project.as_deref() == Some(label));
    wanted.start = same.flat_map(|file| file.start.clone()).collect();
    let settled = settings::settle(label, stored.text.as_deref(), recorded, &wanted)?;
    let after = settled.text.map(Blob::new);
    plan.changes.extend(Change::of_file(
        stored.path.clone(),
        stored.version(),
        after,
        Role::Precious,
    ));
    plan.notes.extend(settled.notes.iter().map(|note| format!("`{label}`: {note}")));
    Ok(settled.fragments)
}
