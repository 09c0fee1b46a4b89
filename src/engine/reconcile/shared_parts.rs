//! Plans each shared file that items have changed a section or an entry of.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::lock_builder::LockBuilder;
use crate::base::error::Result;
use crate::engine::Workspace;
use crate::model::slot::Slot;
use crate::plan::{self, FileInputs, PartChange, Plan};
use crate::state::shared_files::SharedFiles;

pub(super) fn plan(
    workspace: &Workspace,
    files: &SharedFiles,
    changes: Vec<PartChange>,
    locks: &mut LockBuilder,
    plan: &mut Plan,
) -> Result<()> {
    let slots = locks.lock().entries.values().flat_map(|entry| entry.slots());
    let used: BTreeSet<&str> =
        slots.filter(|slot| slot.is_in_shared_file()).map(Slot::location).collect();
    let mut locked = workspace.lock.shared_files.clone();
    let changes = Vec::from_iter(plan::by_file(changes));
    let compose = |(label, changes): &(String, Vec<PartChange>)| {
        let inputs = FileInputs {
            label,
            file: &files.snapshot(label)?,
            // An untracked file keeps what we made in it when git takes the lock to another branch.
            locked: locked.get(label).or(workspace.record.shared_files.get(label)),
            start: workspace.platforms.start_of(label),
            is_used: used.contains(label.as_str()),
        };
        plan::compose(&inputs, changes)
    };
    let composed: Vec<_> = changes.par_iter().map(compose).collect();
    for ((label, changes), composed) in changes.iter().zip(composed) {
        let composed = composed?;
        plan.changes.extend(composed.change);
        for entry in composed.kept {
            plan.notes.push(format!("`{entry}` has your edits, so it stays"));
        }
        if changes.iter().any(|change| change.is_new) {
            locked.insert(label.clone(), composed.locked);
        }
    }
    locked.retain(|label, _| used.contains(label.as_str()));
    locks.set_shared_files(&locked);
    Ok(())
}
