//! Upstream's side of an item: as it was locked, and as it is to be.

use std::collections::BTreeSet;

use super::context::Context;
use super::inputs::{ItemAction, ItemInputs, Settings};
use super::pool::Pool;
use crate::base::content::{Blob, HAS_EXECUTABLE_BIT};
use crate::base::error::{Error, Result};
use crate::kind;
use crate::model::item::Item;
use crate::model::part::{self, Part};
use crate::model::revision::Revision;
use crate::model::slot::Slot;
use crate::render::{self, Rendered};
use crate::state::lock::LockedItem;

/// Made before the disk is read, because an item's rendering says which slots to look at.
pub(crate) struct Renderings {
    /// The item to take, if there is one.
    taken: Option<Rendered>,
    /// Upstream's item as locked, if it is at hand, and how this release renders it.
    pub(super) locked: Option<(Item, Rendered)>,
    /// For a rename, the locked item under its old name.
    under_old_name: Option<Rendered>,
}

/// Upstream's side of the merge.
pub(super) struct Upstream {
    pub rendered: Rendered,
    /// Whether this release rendered it. If not, it is as the lock has it.
    pub is_fresh: bool,
}

impl Renderings {
    pub(crate) fn new(inputs: &ItemInputs, settings: &Settings) -> Result<Self> {
        let render = |item: &Item, name| kind::render(settings.renderer, item, name);
        let mut renderings = Self { taken: None, locked: None, under_old_name: None };
        let entry = inputs.locked.or(inputs.last_written);
        if let ItemAction::Take(item, _) = inputs.action {
            let taken = render(item, &inputs.id.name)?;
            if entry.is_some_and(|entry| entry.upstream == item.digest()) {
                renderings.locked = Some((item.clone(), taken.clone()));
            } else if let Some(place) = render::hidden_text(item, &taken) {
                return Err(Error::new(place).hint(
                    "such characters can hide instructions from you; have them removed upstream, \
                     or run `skillfoundry remove` to leave the item out",
                ));
            }
            renderings.taken = Some(taken);
        }
        let Some(entry) = entry else { return Ok(renderings) };
        if renderings.locked.is_none() {
            let refetched = inputs.refetched.filter(|item| item.digest() == entry.upstream);
            let stored = || inputs.disk.baseline.item(inputs.id.kind, entry);
            if let Some(item) = refetched.cloned().or_else(stored) {
                let rendered = render(&item, &inputs.id.name)?;
                renderings.locked = Some((item, rendered));
            }
        }
        if inputs.is_renamed()
            && let Some((item, _)) = &renderings.locked
        {
            renderings.under_old_name = Some(render(item, inputs.old_name)?);
        }
        Ok(renderings)
    }

    /// The slots that the item may be written to.
    pub(crate) fn slots(&self, inputs: &ItemInputs, settings: &Settings) -> BTreeSet<Slot> {
        let kind = kind::def(inputs.id.kind);
        let rendered =
            self.all().flat_map(|rendered| rendered.copies.iter().chain(rendered.parts.keys()));
        let usual = kind.usual_copies(settings.renderer);
        let derived = kind.derived_slots(settings.renderer);
        rendered.chain(&usual).chain(&derived).map(Slot::outermost).collect()
    }

    /// Every text that a host part has had or is to have. They tell our elements of a list from the user's.
    pub(crate) fn known_texts(&self, inputs: &ItemInputs, slot: &Slot) -> Vec<Blob> {
        let part = Part::Host(slot.clone());
        let versions = inputs
            .entries()
            .flat_map(|it| [it.written(&part, slot), it.rendered.get(&part).copied()]);
        let pool = self.pool(inputs);
        let upstream = self.all().filter_map(|rendered| rendered.parts.get(slot).cloned());
        versions.flatten().map(|version| pool.get(version)).chain(upstream).collect()
    }

    /// Every text at hand but those in the copies.
    pub(super) fn pool(&self, inputs: &ItemInputs) -> Pool {
        let mut pool = Pool::default();
        pool.add(self.taken.iter().flat_map(Rendered::blobs));
        pool.add(inputs.refetched.into_iter().flat_map(|item| item.files.values()));
        pool.add(inputs.disk.baseline.blobs().chain(inputs.disk.edited_texts()));
        pool.add(self.all().flat_map(Rendered::blobs));
        pool
    }

    fn all(&self) -> impl Iterator<Item = &Rendered> {
        let locked = self.locked.iter().map(|(_, rendered)| rendered);
        self.taken.iter().chain(locked).chain(&self.under_old_name)
    }

    pub(super) fn upstream(&mut self, context: &Context) -> Upstream {
        let Context { inputs, settings, entry, ref pool, .. } = *context;
        if let ItemAction::Take(_, revision) = inputs.action
            && let Some(mut rendered) = self.taken.take()
        {
            // A folder on Windows cannot say which files are executable.
            if !HAS_EXECUTABLE_BIT && *revision == Revision::None {
                complete(&mut rendered, entry, pool);
            }
            return Upstream { rendered, is_fresh: true };
        }
        let entry = entry.expect("an item that is not taken is in the lock, or is being removed");
        let usual = context.kind.usual_copies(settings.renderer);
        let has_other_hosts =
            settings.layout_changed || (!usual.is_empty() && usual != entry.copies);
        // Another release's rendering stays until `update`, so that teammates with different
        // releases do not undo each other's work.
        if let Some((_, rendered)) = &self.locked
            && (entry.renderer == render::VERSION || has_other_hosts || inputs.is_renamed())
        {
            let mut rendered = rendered.clone();
            complete(&mut rendered, Some(entry), pool);
            return Upstream { rendered, is_fresh: true };
        }
        let copies =
            if has_other_hosts && !usual.is_empty() { usual } else { entry.copies.clone() };
        Upstream { rendered: as_locked(entry, copies, pool), is_fresh: false }
    }
}

/// Gives the files their locked modes, and the bytes of binaries, which no baseline holds.
fn complete(rendered: &mut Rendered, entry: Option<&LockedItem>, pool: &Pool) {
    for (path, blob) in &mut rendered.shared {
        let locked = entry.and_then(|entry| entry.rendered.get(&Part::Shared(path.clone())));
        let executable = locked.unwrap_or(&blob.version).executable;
        if !blob.is_known() {
            *blob = pool.get(blob.version);
        }
        blob.version.executable = executable;
    }
}

/// Rebuilds the item from the versions in the lock. A slot in `copies` is left out if the lock
/// lacks its files.
fn as_locked(entry: &LockedItem, mut copies: Vec<Slot>, pool: &Pool) -> Rendered {
    let parts = pool.rendered(entry);
    let mut rendered = Rendered { shared: part::shared_files(&parts), ..Rendered::default() };
    for (part, blob) in parts {
        let Part::Host(slot) = part else { continue };
        let is_in_dropped_copy =
            entry.copies.contains(&slot.outermost()) && !copies.contains(&slot.outermost());
        // A generated file that is nowhere on disk cannot be made again by this release.
        if !is_in_dropped_copy && (blob.is_known() || copies.contains(&slot)) {
            rendered.parts.insert(slot, blob);
        }
    }
    copies.retain(|slot| slot.is_folder() || rendered.parts.contains_key(slot));
    Rendered { copies, ..rendered }
}
