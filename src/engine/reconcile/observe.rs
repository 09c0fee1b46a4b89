//! Reads from the disk all that the planner needs to know of one item.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use super::{personal, takeover};
use crate::base::content::{Blob, Tree};
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::base::rel_path::RelPath;
use crate::engine::{Request, Workspace};
use crate::form::entry;
use crate::model::item::ItemId;
use crate::model::name::Name;
use crate::model::part::Part;
use crate::model::slot::Slot;
use crate::plan::{ItemAction, ItemInputs, OnDisk, Renderings, Settings};
use crate::state::actual::{self, Actual, ActualCopy, Content};
use crate::state::baseline::Baseline;
use crate::state::edit_store::EditStore;
use crate::state::git::Git;
use crate::state::lock::LockedItem;
use crate::state::shared_files::SharedFiles;

pub(super) struct Observer<'a> {
    pub workspace: &'a Workspace,
    pub git: &'a dyn Git,
    shared_files: &'a SharedFiles<'a>,
    /// What the request itself deletes.
    deleted: HashSet<&'a Path>,
    /// The labels of copies that belong to another layer now, and read as absent.
    handed_over: BTreeSet<String>,
}

impl<'a> Observer<'a> {
    pub(super) fn new(
        workspace: &'a Workspace,
        request: &'a Request,
        git: &'a dyn Git,
        shared_files: &'a SharedFiles<'a>,
    ) -> Result<Self> {
        let deleted = request.changes.iter().filter(|change| change.after.is_none());
        Ok(Self {
            workspace,
            git,
            shared_files,
            deleted: deleted.map(|change| change.path.as_path()).collect(),
            handed_over: personal::teams_copies(workspace)?,
        })
    }

    /// An item's baseline and the texts of its edits, with no copies yet.
    pub(super) fn stores(&self, id: &ItemId) -> Result<OnDisk> {
        let Workspace { installation, lock, record, .. } = self.workspace;
        let mut baseline = Baseline::read(&installation.baseline_file(id))?;
        if baseline.version.is_none()
            && let Some((files, rendered)) = lock.inline_baselines.get(id)
        {
            baseline.files.clone_from(files);
            baseline.rendered.clone_from(rendered);
        }
        let mut local_texts = Baseline::read(&installation.texts_file(id))?;
        local_texts.rendered.extend(
            record.inline_baselines.get(id).into_iter().flat_map(|(_, texts)| texts.clone()),
        );
        let mut edit_store = EditStore::read(&installation.edits_file(id))?;
        for name in lock.entry(id).into_iter().flat_map(|entry| &entry.former_names) {
            let former = ItemId { kind: id.kind, name: name.clone() };
            if lock.entry(&former).is_none() {
                edit_store.absorb(EditStore::read(&installation.edits_file(&former))?);
            }
        }
        Ok(OnDisk { copies: Actual::new(), baseline, edit_store, local_texts })
    }

    /// Fills in the copies. `former` is the id that this checkout last wrote the item under, if git
    /// has renamed it since.
    pub(super) fn copies(
        &self,
        inputs: &mut ItemInputs,
        renderings: &Renderings,
        settings: &Settings,
        former: Option<&ItemId>,
    ) -> Result<()> {
        let mut expected: BTreeSet<&RelPath> =
            inputs.entries().flat_map(LockedItem::parts).filter_map(Part::shared_path).collect();
        if let ItemAction::Take(item, _) = inputs.action {
            expected.extend(item.files.keys());
        }
        let locked_slots = || inputs.entries().flat_map(LockedItem::slots);
        let generated: Vec<RelPath> =
            locked_slots().filter_map(|slot| Some(slot.within_folder()?.1)).collect();
        expected.extend(&generated);
        let mut slots = renderings.slots(inputs, settings);
        slots.extend(locked_slots().map(Slot::outermost));

        let read_all = |name: &Name| -> Result<Actual> {
            let read = |slot: &Slot| {
                self.read(slot, name, &expected, || renderings.known_texts(inputs, slot))
            };
            slots.iter().map(|slot| Ok((slot.clone(), read(slot)?))).collect()
        };
        let mut copies = read_all(inputs.old_name)?;
        self.find_rewritten(inputs, renderings, &mut copies);
        if inputs.is_renamed() {
            let at_destination = read_all(&inputs.id.name)?;
            inputs.ignored_files = read_ignored_files(&copies)?;
            if let Some(destination) = &mut inputs.destination {
                destination.copies = at_destination;
            }
        } else if let Some(former) = former {
            let left_behind = read_all(&former.name)?;
            inputs.ignored_files = read_ignored_files(&left_behind)?;
            for (slot, old) in left_behind {
                if matches!(copies[&slot].content, Content::Absent)
                    && !matches!(old.content, Content::Absent)
                {
                    inputs.moved_to.extend(copies.insert(slot.clone(), old).map(|new| (slot, new)));
                }
            }
        }
        takeover::clear(&mut copies, &self.deleted);
        inputs.disk.copies = copies;
        Ok(())
    }

    /// Fills in the locked entries of lists that are absent only because the user has rewritten them.
    fn find_rewritten(&self, inputs: &ItemInputs, renderings: &Renderings, copies: &mut Actual) {
        let Workspace { lock, record, .. } = self.workspace;
        let name = inputs.old_name;
        for slot in inputs.entries().flat_map(LockedItem::slots) {
            let Some(copy) = copies.get_mut(slot) else { continue };
            if !matches!(copy.content, Content::Absent)
                || !slot.pointer(name).is_some_and(|pointer| entry::is_list(&pointer))
            {
                continue;
            }
            let part = Part::Host(slot.clone());
            let others = lock.entries.iter().chain(&record.entries);
            let others = others.filter(|(id, _)| id.kind != inputs.id.kind || id.name != *name);
            let versions = others.filter_map(|(_, other)| other.written(&part, slot));
            let others: Vec<Digest> = versions.map(|version| version.digest).collect();
            let known = renderings.known_texts(inputs, slot);
            if let Some(found) = self.shared_files.rewritten_part(slot, name, &known, &others) {
                copy.content = Content::File(found);
            }
        }
    }

    fn read(
        &self,
        slot: &Slot,
        name: &Name,
        expected: &BTreeSet<&RelPath>,
        known_texts: impl Fn() -> Vec<Blob>,
    ) -> Result<ActualCopy> {
        let label = slot.path(name);
        let path = self.workspace.installation.path(&label);
        if self.handed_over.contains(&label) {
            return Ok(ActualCopy { path, content: Content::Absent });
        }
        if slot.is_folder() {
            return actual::read_folder(path, expected, self.git);
        }
        if !slot.is_in_shared_file() {
            return actual::read_file(path);
        }
        let content = match self.shared_files.part(slot, name, &known_texts()) {
            Ok(part) => part.map_or(Content::Absent, Content::File),
            Err(error) => Content::Unreadable(error),
        };
        Ok(ActualCopy { path, content })
    }
}

fn read_ignored_files(copies: &Actual) -> Result<BTreeMap<Slot, (ActualCopy, Tree)>> {
    let mut all = BTreeMap::new();
    for (slot, copy) in copies {
        let read = |path: &RelPath| Ok((path.clone(), Blob::read(&path.under(&copy.path))?));
        let files: Tree = copy.ignored_files().map(read).collect::<Result<_>>()?;
        if !files.is_empty() {
            all.insert(slot.clone(), (copy.clone(), files));
        }
    }
    Ok(all)
}
