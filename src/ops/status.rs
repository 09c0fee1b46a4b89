//! The state of each installed item, read from the plan that `sync` would carry out.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::base::error::Error;
use crate::model::item::{ItemId, Kind};
use crate::model::name::Name;
use crate::plan::{Edits, Outcome, Plan, State};

#[derive(Debug, Clone, Serialize)]
pub(crate) struct ItemStatus {
    #[serde(flatten)]
    pub id: ItemId,
    pub source: Name,
    pub state: State,
    /// Each file that the user changed, added or deleted.
    pub edits: Vec<String>,
}

pub(crate) fn items(plan: &Plan) -> Vec<ItemStatus> {
    let status = |Outcome { id, source, state, .. }: &Outcome| {
        let edits = plan.edits.get(id).map(|edits| describe(id.kind, edits)).unwrap_or_default();
        ItemStatus { id: id.clone(), source: source.clone(), state: *state, edits }
    };
    plan.outcomes.iter().filter(|outcome| outcome.is_installed).map(status).collect()
}

/// Whether anything is in a state that `sync` alone will not end.
pub(crate) fn needs_attention(plan: &Plan) -> bool {
    plan.has_problems() || plan.outcomes.iter().any(|outcome| outcome.state == State::Conflict)
}

/// Makes each edited item a failure, for a team that wants its copies exactly as upstream has them.
/// The `personal` items are not the team's concern.
pub(crate) fn refuse_edits(plan: &mut Plan, personal: &BTreeSet<ItemId>) {
    for ItemStatus { id, state, edits, .. } in items(plan) {
        if state != State::Edited && edits.is_empty() {
            continue;
        }
        if personal.contains(&id) {
            continue;
        }
        let name = &id.name;
        plan.failures.push(Error::new(format!("{id} is edited: {}", edits.join(", "))).hint(format!(
            "`skillfoundry push {name}` sends the edit upstream, and `skillfoundry restore {name}` drops it"
        )));
    }
}

pub(crate) fn errors(plan: &Plan) -> Vec<Error> {
    let of_items = plan.outcomes.iter().flat_map(|outcome| {
        outcome.problems.iter().map(|problem| problem.clone().context(&outcome.id))
    });
    of_items.chain(plan.failures.iter().cloned()).collect()
}

fn describe(kind: Kind, edits: &Edits) -> Vec<String> {
    let paths: BTreeSet<_> = edits.rendered.keys().chain(edits.yours.keys()).collect();
    let shared = paths.into_iter().filter_map(|path| {
        match (edits.rendered.get(path), edits.yours.get(path)) {
            (Some(old), Some(new)) if old == new => None,
            (Some(_), Some(_)) if !kind.has_folder_copies() => Some("body".to_owned()),
            (Some(_), Some(_)) => Some(path.to_string()),
            (Some(_), None) => Some(format!("{path} (deleted)")),
            (None, _) => Some(format!("{path} (added)")),
        }
    });
    shared.chain(edits.hosts.keys().cloned()).collect()
}
