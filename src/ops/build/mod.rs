//! Rendering a source into a folder, with no manifest, lock or baseline.

mod output;
mod plugin;

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::apply::Writer;
use crate::base::content::{Blob, HAS_EXECUTABLE_BIT};
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::text::short_list;
use crate::engine::{Origin, Sources, Workspace};
use crate::model::item::{Item, ItemId};
use crate::model::name::Name;
use crate::model::warning::Warning;
use crate::ops::add::{self, SourceArg};
use crate::plan::{Action, Change, Outcome, PartChange, Plan, Role};
use crate::render::Renderer;
use crate::source::Source;
use crate::source::references::{self, Usage};
use crate::state::installation::Installation;
use crate::sys::env::Env;
use crate::sys::memo::Memo;
use output::Files;

#[derive(Debug, Clone)]
pub(crate) struct Options {
    pub source: SourceArg,
    pub platforms: Vec<String>,
    /// Whether to write one plugin for every host that takes plugins, in place of their folders.
    pub as_plugin: bool,
    /// Whether to replace files that no earlier build wrote.
    pub force: bool,
}

pub(crate) struct Built {
    pub plan: Plan,
    /// Tells an earlier build's files from any other.
    memo: Memo,
}

impl Built {
    pub(crate) fn apply(&self, out: &Installation, on_wait: impl FnOnce()) -> Result<()> {
        if !self.plan.changes.is_empty() {
            let writer = Writer::open(out, on_wait)?;
            let applied = writer.apply(&self.plan.changes, "build", "built");
            writer.delete_local_files()?;
            applied?;
        }
        self.memo.save();
        Ok(())
    }
}

pub(crate) fn plan(
    env: &Env,
    sources: &Sources,
    out: &Installation,
    options: &Options,
) -> Result<Built> {
    if out.is_set_up() {
        return Err(Error::new(format!("`{}` is a project", out.root.display()))
            .hint("install into it with `skillfoundry add`, or build into another folder"));
    }
    // The overrides and the names of sources are those of the working folder.
    let here = Workspace::read(env, &Installation::here(env)?)?;
    let located = add::locate(&here, sources, &options.source)?;
    let origin = Origin::new(&here, &located.id, &located.config)?;
    let out = Workspace { installation: out.clone(), ..here };
    // Opened as from the output folder, a source that holds it leaves earlier builds out.
    let source = sources.open(&out, &origin, &located.config)?;
    let (renderer, identity) = if options.as_plugin {
        (plugin::renderer(&out)?, Some(plugin::Identity::read(&located.id, &source)?))
    } else {
        (out.renderer(&options.platforms)?, None)
    };
    let memo = Memo::open(&out.env, &["build", &out.installation.root.to_string_lossy()]);
    let folder = Folder { installation: &out.installation, memo, force: options.force };
    let (items, broken) = linked_items(&located.id, &source);
    let build = |(id, item): (ItemId, Result<Item>)| {
        let mut outcome = Outcome::new(id, located.id.clone(), false);
        let built = item.and_then(|item| {
            outcome.warnings.extend(source.remarks(&item));
            outcome.warnings.extend(broken.get(&item.id).cloned().map(Warning::BrokenReferences));
            let output = output::of_item(&renderer, &item, &mut outcome)?;
            let files = output.files.into_iter();
            let files: Files = files.map(|(label, blob)| (plugin::within(&label), blob)).collect();
            let labels = files.keys().cloned().collect();
            Ok(BuiltItem { labels, changes: folder.changes(files)?, parts: output.parts })
        });
        (outcome, built)
    };
    let results: Vec<_> = items.into_par_iter().map(build).collect();
    let built = || results.iter().filter_map(|(_, built)| built.as_ref().ok());
    let mut shared = output::compose(&out, built().flat_map(|it| it.parts.clone()).collect())?;
    if let Some(identity) = &identity {
        let labels: Vec<String> = built().flat_map(|it| it.labels.clone()).collect();
        identity.add_manifests(&renderer, &labels, &mut shared);
    }
    let mut plan = assemble(results, folder.changes(shared));
    plan.notes.clone_from(&source.notes);
    plan.notes.extend(identity.and_then(|identity| identity.note()));
    plan.failures.extend(source.unreadable.iter().map(|unreadable| unreadable.error.clone()));
    Ok(Built { plan, memo: folder.memo })
}

struct BuiltItem {
    /// Those of its own files.
    labels: Vec<String>,
    changes: Vec<Change>,
    /// Its sections and entries in shared files.
    parts: Vec<PartChange>,
}

fn assemble(results: Vec<(Outcome, Result<BuiltItem>)>, shared: Result<Vec<Change>>) -> Plan {
    let mut plan = Plan::default();
    match shared {
        Ok(changes) => plan.changes = changes,
        Err(error) => plan.failures.push(error),
    }
    let shared = plan.changes.clone();
    for (mut outcome, built) in results {
        match built {
            Ok(BuiltItem { changes: mut own, parts, .. }) => {
                let holds_part = |change: &&Change| {
                    parts.iter().any(|part| change.path.ends_with(part.slot.location()))
                };
                let changes = own.iter().chain(shared.iter().filter(holds_part));
                match changes.map(|change| change.before.is_some()).max() {
                    None => (outcome.warnings, outcome.risks) = Default::default(),
                    Some(true) => outcome.action = Action::Updated,
                    Some(false) => outcome.action = Action::Added,
                }
                plan.changes.append(&mut own);
            }
            Err(error) => outcome.stop(error),
        }
        plan.outcomes.push(outcome);
    }
    plan.is_pending = !plan.changes.is_empty();
    plan
}

/// The output folder.
struct Folder<'a> {
    installation: &'a Installation,
    /// Tells an earlier build's files from any other.
    memo: Memo,
    force: bool,
}

impl Folder<'_> {
    fn changes(&self, files: Files) -> Result<Vec<Change>> {
        let key = |label: &str, blob: &Blob| Digest::of_all([label.as_bytes(), &blob.digest().0]);
        let mut changes = Vec::new();
        let mut foreign = Vec::new();
        for (label, blob) in files {
            let path = self.installation.path(&label);
            if path.is_symlink() {
                return Err(Error::new(format!("`{label}` is a link")).hint("delete it"));
            }
            let before = if path.is_file() { Some(Blob::read(&path)?) } else { None };
            let is_foreign = |before: &Blob| {
                before.digest() != blob.digest() && self.memo.get(key(&label, before)).is_none()
            };
            if !self.force && before.as_ref().is_some_and(is_foreign) {
                foreign.push(label.clone());
            }
            self.memo.put(key(&label, &blob), String::new());
            let is_executable = blob.version.executable && HAS_EXECUTABLE_BIT;
            let after = Some(blob.executable(is_executable));
            let before = before.map(|before| before.version);
            changes.extend(Change::of_file(path, before, after, Role::Generated));
        }
        if foreign.is_empty() {
            return Ok(changes);
        }
        let names = short_list(&foreign, 3);
        Err(Error::new(format!("{names} is not what an earlier build wrote, so it was left alone"))
            .hint("pass `--force` to replace it"))
    }
}

pub(crate) type Items = Vec<(ItemId, Result<Item>)>;

/// Every item with its references, the shared files that they need, and the broken references.
pub(crate) fn linked_items(
    source_id: &Name,
    source: &Source,
) -> (Items, BTreeMap<ItemId, Vec<String>>) {
    let offers: Vec<_> = source.offers.iter().collect();
    let installed = offers.iter().map(|offer| (offer.id.clone(), offer.id.clone())).collect();
    let usage = Usage { source_id, installed: &installed, in_project: None, own_root: None };
    let mut links = references::link(source, &offers, &usage, &Memo::default());
    let mut items = Items::new();
    for offer in offers {
        let item = links.items.remove(&offer.id).map_or_else(|| source.item(offer).cloned(), Ok);
        items.push((offer.id.clone(), item));
    }
    items.extend(links.shared);
    (items, links.broken)
}

/// The whole files that an install of one item would write, by their labels.
pub(crate) fn rendered_files(renderer: &Renderer, item: &Item) -> Result<BTreeMap<String, Blob>> {
    let mut outcome = Outcome::new(item.id.clone(), item.id.name.clone(), false);
    Ok(output::of_item(renderer, item, &mut outcome)?.files)
}
