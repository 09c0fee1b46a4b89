//! What items come to on disk, where nothing is there before them.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::content::Blob;
use crate::base::error::{Error, Result};
use crate::engine::Workspace;
use crate::kind;
use crate::model::item::Item;
use crate::model::part;
use crate::model::slot::Slot;
use crate::plan::{self, FileInputs, Node, Outcome, PartChange, Role, files_in_slot};
use crate::render::{self, Renderer};
use crate::state::snapshot::TextSnapshot;

/// Whole files, by their labels.
pub(super) type Files = BTreeMap<String, Blob>;

#[derive(Default)]
pub(super) struct Output {
    pub files: Files,
    /// The sections and entries in files that several items share.
    pub parts: Vec<PartChange>,
}

pub(super) fn of_item(renderer: &Renderer, item: &Item, outcome: &mut Outcome) -> Result<Output> {
    let name = &item.id.name;
    let mut rendered = kind::render(renderer, item, name)?;
    if let Some(place) = render::hidden_text(item, &rendered) {
        return Err(Error::new(place).hint("remove the character"));
    }
    outcome.warnings.append(&mut rendered.warnings);
    outcome.risks.extend(rendered.risks);
    rendered.parts.append(&mut kind::def(item.id.kind).derive(renderer, name, &rendered.shared)?);
    let parts = part::join(&rendered.shared, &rendered.parts);
    let slots: BTreeSet<Slot> =
        rendered.copies.iter().chain(rendered.parts.keys()).map(Slot::outermost).collect();
    let mut output = Output::default();
    for slot in slots {
        let in_slot = part::in_slot(&parts, &slot, rendered.copies.contains(&slot));
        for (path, blob) in files_in_slot(&slot, &in_slot) {
            if slot.is_in_shared_file() {
                output.parts.push(PartChange {
                    slot: slot.clone(),
                    name: name.clone(),
                    before: None,
                    after: Some(blob),
                    role: Role::Generated,
                    is_new: true,
                });
            } else {
                let top = slot.path(name);
                let label = path.map_or_else(|| top.clone(), |path| format!("{top}/{path}"));
                output.files.insert(label, blob);
            }
        }
    }
    Ok(output)
}

/// The shared files that hold `parts` and nothing else.
pub(super) fn compose(workspace: &Workspace, parts: Vec<PartChange>) -> Result<Files> {
    let mut files = Files::new();
    for (label, changes) in plan::by_file(parts) {
        let inputs = FileInputs {
            label: &label,
            file: &TextSnapshot::default(),
            locked: None,
            start: workspace.platforms.start_of(&label),
            is_used: true,
        };
        let change = plan::compose(&inputs, &changes)?.change;
        if let Some(Node::File(blob)) = change.and_then(|change| change.after) {
            files.insert(label, blob);
        }
    }
    Ok(files)
}
