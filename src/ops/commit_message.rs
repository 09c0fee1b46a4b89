//! The message of an update's commit.

use std::collections::BTreeSet;
use std::fmt::Write as _;

use super::pin;
use crate::manifest::Manifest;
use crate::manifest::source::BUILT_IN;
use crate::model::item::ItemId;
use crate::model::name::Name;
use crate::plan::{Action, Plan};
use crate::state::lock::Lock;

/// What a project follows and has, in one commit.
#[derive(Clone, Copy)]
pub(super) struct Pins<'a> {
    pub manifest: &'a Manifest,
    pub lock: &'a Lock,
}

impl Pins<'_> {
    fn version(self, source: &Name) -> Option<String> {
        pin::locked(self.manifest, self.lock, source.as_str())
    }

    /// The range or the ref in the manifest.
    fn follows(self, source: &Name) -> Option<String> {
        let config = self.manifest.sources.get(source)?;
        config.version.clone().or_else(|| config.reference.clone())
    }
}

/// The subject, and a body that lists each source's items.
pub(super) fn write(old: Pins, new: Pins, plan: &Plan) -> (String, String) {
    let changes = item_changes(old.lock, new.lock, plan);
    let mut subjects = Vec::new();
    let mut body = String::new();
    let sources = new.manifest.sources.keys().chain(changes.iter().map(|it| it.source));
    for source in sources.collect::<BTreeSet<_>>() {
        let mut lines = Vec::new();
        let mut from = String::new();
        if old.version(source) != new.version(source) {
            from.extend(old.version(source).map(|it| format!(" from {it}")));
        } else if let Some(follows) = new.follows(source)
            && old.follows(source).as_ref() != Some(&follows)
        {
            lines.push(format!("- follows {follows} now\n"));
        }
        let items = changes.iter().filter(|it| it.source == source);
        lines.extend(items.map(|it| format!("- {} {}\n", it.action.as_str(), it.id)));
        if lines.is_empty() && old.version(source) == new.version(source) {
            continue;
        }
        let to = new.version(source).map_or_else(String::new, |it| format!(" to {it}"));
        let _ = writeln!(body, "{source}{from}{to}:\n{}", lines.concat());
        if source.as_str() != BUILT_IN {
            subjects.push(format!("{source}{to}"));
        }
    }
    let subject = match subjects.len() {
        1 | 2 => format!("Update {}", subjects.join(" and ")),
        _ => "Update skills".to_owned(),
    };
    (subject, body)
}

struct ItemChange<'a> {
    id: &'a ItemId,
    source: &'a Name,
    action: Action,
}

/// What the plan did, and then what only the two locks show.
fn item_changes<'a>(old: &'a Lock, new: &'a Lock, plan: &'a Plan) -> Vec<ItemChange<'a>> {
    let planned = plan.outcomes.iter().filter(|it| it.action != Action::Unchanged);
    let mut changes: Vec<ItemChange> = planned
        .map(|it| ItemChange { id: &it.id, source: &it.source, action: it.action })
        .collect();
    let mut listed: BTreeSet<&ItemId> = changes.iter().map(|it| it.id).collect();
    let renamed = new.renamed_since(old);
    for (id, entry) in new.entries.iter().chain(&old.entries) {
        let action = match (old.entry(renamed.get(id).unwrap_or(id)), new.entry(id)) {
            (None, _) => Action::Added,
            (_, None) if renamed.values().any(|former| former == id) => continue,
            (_, None) => Action::Removed,
            (Some(before), Some(after)) if before == after => continue,
            (Some(before), Some(after)) if before.upstream == after.upstream => Action::Synced,
            (_, Some(after)) if after.has_edits() => Action::Merged,
            _ => Action::Updated,
        };
        if listed.insert(id) {
            changes.push(ItemChange { id, source: &entry.source, action });
        }
    }
    changes.sort_by_key(|it| it.id);
    changes
}
