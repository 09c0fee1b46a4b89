//! Rendering a source into a folder, with no manifest, lock or baseline.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rayon::prelude::*;

use crate::apply::Writer;
use crate::base::content::Blob;
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::text::short_list;
use crate::engine::{Origin, Sources, Workspace};
use crate::kind;
use crate::model::item::{Item, ItemId};
use crate::model::name::Name;
use crate::model::part;
use crate::model::slot::Slot;
use crate::model::warning::Warning;
use crate::ops::add::{self, SourceArg};
use crate::plan::{Action, Change, Outcome, Plan, Role, files_in_slot};
use crate::render::{self, Renderer};
use crate::source::Source;
use crate::source::references::{self, Installation};
use crate::state::site::Site;
use crate::sys::env::Env;
use crate::sys::memo::Memo;

#[derive(Debug, Clone)]
pub(crate) struct Options {
    pub source: SourceArg,
    pub platforms: Vec<String>,
    /// Whether to replace files that no earlier build wrote.
    pub force: bool,
}

pub(crate) struct Built {
    pub plan: Plan,
    /// Tells an earlier build's files from any other.
    memo: Memo,
}

impl Built {
    pub(crate) fn apply(&self, out: &Site, on_wait: impl FnOnce()) -> Result<()> {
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

pub(crate) fn plan(env: &Env, sources: &Sources, out: &Site, options: &Options) -> Result<Built> {
    if out.is_set_up() {
        return Err(Error::new(format!("`{}` is a project", out.root.display()))
            .hint("install into it with `skillfoundry add`, or build into another folder"));
    }
    // The overrides and the names of sources are those of the working folder.
    let here = Workspace::read(env, &Site::here(env)?)?;
    let located = add::locate(&here, sources, &options.source)?;
    let origin = Origin::new(&here, &located.id, &located.config)?;
    let out = Workspace { site: out.clone(), ..here };
    // Opened as from the output folder, a source that holds it leaves earlier builds out.
    let source = sources.open(&out, &origin, &located.config)?;
    render(&out, &out.renderer(&options.platforms)?, &located.id, &source, options.force)
}

fn render(
    out: &Workspace,
    renderer: &Renderer,
    source_id: &Name,
    source: &Source,
    force: bool,
) -> Result<Built> {
    let memo = Memo::open(&out.env, &["build", &out.site.root.to_string_lossy()]);
    let key = |label: &str, blob: &Blob| Digest::of_all([label.as_bytes(), &blob.digest().0]);
    let (items, broken) = linked_items(source_id, source);
    let build = |(id, item): (ItemId, Result<Item>)| {
        let mut outcome = Outcome::new(id, source_id.clone(), false);
        let (mut changes, mut foreign) = (Vec::new(), Vec::new());
        let mut compare = |(label, blob): (String, Blob)| -> Result<()> {
            let path: PathBuf = out.site.path(&label);
            if path.is_symlink() {
                return Err(Error::new(format!("`{label}` is a link")).hint("delete it"));
            }
            let before = path.is_file().then(|| Blob::read(&path)).transpose()?;
            let is_foreign = |before: &Blob| {
                before.digest() != blob.digest() && memo.get(key(&label, before)).is_none()
            };
            foreign.extend(
                before
                    .as_ref()
                    .filter(|before| !force && is_foreign(before))
                    .map(|_| label.clone()),
            );
            memo.put(key(&label, &blob), String::new());
            let after = blob
                .clone()
                .executable(blob.version.executable && crate::base::content::HAS_EXECUTABLE_BIT);
            changes.extend(Change::of_file(
                path,
                before.map(|before| before.version),
                Some(after),
                Role::Generated,
            ));
            Ok(())
        };
        let files = item.and_then(|item| {
            outcome.warnings.extend(source.remarks(&item));
            outcome.warnings.extend(broken.get(&item.id).cloned().map(Warning::BrokenReferences));
            files_of(renderer, &item, &mut outcome)
        });
        let built =
            files.and_then(|files| files.into_iter().try_for_each(&mut compare)).and_then(|()| {
                if foreign.is_empty() {
                    Ok(())
                } else {
                    Err(Error::new(format!(
                        "{} is not what an earlier build wrote, so it was left alone",
                        short_list(&foreign, 3)
                    ))
                    .hint("pass `--force` to replace it"))
                }
            });
        match built {
            Ok(()) if changes.is_empty() => (outcome.warnings, outcome.risks) = Default::default(),
            Ok(()) => {
                outcome.action = if changes.iter().any(|change| change.before.is_some()) {
                    Action::Updated
                } else {
                    Action::Added
                }
            }
            Err(error) => {
                outcome.stop(error);
                changes.clear();
            }
        }
        (outcome, changes)
    };
    let (outcomes, changes): (Vec<_>, Vec<Vec<Change>>) = items.into_par_iter().map(build).unzip();
    let changes = changes.concat();
    let failures = source.unreadable.iter().map(|unreadable| unreadable.error.clone()).collect();
    Ok(Built {
        plan: Plan {
            is_pending: !changes.is_empty(),
            changes,
            outcomes,
            notes: source.notes.clone(),
            failures,
            ..Plan::default()
        },
        memo,
    })
}

pub(crate) type Items = Vec<(ItemId, Result<Item>)>;

/// Every item with its references, the shared files that they need, and the broken references.
pub(crate) fn linked_items(
    source_id: &Name,
    source: &Source,
) -> (Items, BTreeMap<ItemId, Vec<String>>) {
    let offers: Vec<_> = source.offers.iter().collect();
    let installed = offers.iter().map(|offer| (offer.id.clone(), offer.id.clone())).collect();
    let installation = Installation { source_id, installed: &installed, in_project: None };
    let mut links = references::link(source, &offers, &installation, &Memo::default());
    let mut items = Items::new();
    for offer in offers {
        let item = links.items.remove(&offer.id).map_or_else(|| source.item(offer).cloned(), Ok);
        items.push((offer.id.clone(), item));
    }
    items.extend(links.shared);
    (items, links.broken)
}

/// The files that an install of one item would write, by their labels.
pub(crate) fn rendered_files(renderer: &Renderer, item: &Item) -> Result<BTreeMap<String, Blob>> {
    files_of(renderer, item, &mut Outcome::new(item.id.clone(), item.id.name.clone(), false))
}

/// Every file of every copy, by its label.
fn files_of(
    renderer: &Renderer,
    item: &Item,
    outcome: &mut Outcome,
) -> Result<BTreeMap<String, Blob>> {
    let name = &item.id.name;
    let mut rendered = kind::render(renderer, item, name)?;
    if let Some(place) = render::hidden_text(item, &rendered) {
        return Err(Error::new(place).hint("remove the character"));
    }
    outcome.warnings.append(&mut rendered.warnings);
    outcome.risks.extend(rendered.risks);
    rendered.parts.append(&mut kind::def(item.id.kind).derive(renderer, name, &rendered.shared)?);
    let parts = part::join(&rendered.shared, &rendered.parts);
    let mut files = BTreeMap::new();
    for slot in rendered.copies.iter().chain(rendered.parts.keys()).map(Slot::outermost) {
        let in_slot = part::in_slot(&parts, &slot, rendered.copies.contains(&slot));
        for (path, blob) in files_in_slot(&slot, &in_slot) {
            let top = slot.path(name);
            files.insert(path.map_or_else(|| top.clone(), |path| format!("{top}/{path}")), blob);
        }
    }
    Ok(files)
}
