//! Plans the instruction block in each host's file.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::error::Result;
use crate::base::text;
use crate::engine::Workspace;
use crate::manifest::Manifest;
use crate::model::item::Kind;
use crate::model::platform::Scope;
use crate::plan::fragments::{outside_block, place_block};
use crate::plan::{Change, Plan, Role};
use crate::render::Renderer;
use crate::render::instructions::Existing;
use crate::state::lock::{Fragment, Lock};
use crate::state::stored::Stored;

/// Adds the changes to `plan`, and gives what the lock is to record.
pub(crate) fn plan(
    workspace: &Workspace,
    manifest: &Manifest,
    renderer: &Renderer,
    lock: &Lock,
    plan: &mut Plan,
) -> Result<BTreeMap<String, Fragment>> {
    let site = &workspace.site;
    if site.scope == Scope::Global {
        return Ok(BTreeMap::new());
    }
    let of_hosts = renderer
        .targets
        .0
        .iter()
        .filter_map(|target| target.platform.instructions.as_ref())
        .filter(|_| manifest.instructions.enabled);
    let names: BTreeSet<&String> = of_hosts
        .flat_map(|host| [&host.file].into_iter().chain(&host.hides))
        .chain(lock.fragments.keys().filter(|name| Fragment::entry_of(name).is_none()))
        .collect();
    let (mut labels, mut files) = (BTreeMap::new(), BTreeMap::new());
    let mut fragments = BTreeMap::new();
    for name in names {
        match site.relabel(name).and_then(|label| Ok((Stored::read(site.path(&label))?, label))) {
            Ok((stored, label)) => {
                files.insert(label.clone(), (outside_block(stored.text()), stored));
                labels.insert(name.as_str(), label);
            }
            Err(error) => {
                plan.failures.push(error.context("cannot keep the instruction block"));
                fragments.extend(
                    lock.fragments.get(name).map(|fragment| (name.clone(), fragment.clone())),
                );
            }
        }
    }
    let existing =
        |name: &str| match labels.get(name).map(|label| (&files[label], lock.fragments.get(label)))
        {
            None => Existing::Theirs(""),
            Some(((_, stored), _)) if stored.text.is_none() => Existing::Absent,
            Some((_, Some(recorded))) if recorded.created => Existing::Ours,
            Some(((own, _), _)) => Existing::Theirs(own),
        };
    let skills: Vec<_> =
        lock.entries.keys().filter(|id| id.kind == Kind::Skill).map(|id| &id.name).collect();
    let named = manifest.instructions.always.iter().chain(manifest.instructions.when.values());
    for word in named.filter(|word| !skills.iter().any(|name| name.as_str() == *word)) {
        if let Some(meant) = text::closest(word, skills.iter().map(|name| name.as_str())) {
            plan.notes.push(format!(
                "`[instructions]` names `{word}`, which is not installed; did you mean `{meant}`?"
            ));
        }
    }
    let mut wanted: BTreeMap<&String, String> = BTreeMap::new();
    for (name, block) in renderer.instructions(&manifest.instructions, &skills, existing)? {
        // Where one file is a link to another, the block itself wins over an import of it.
        if let Some(slot) = labels
            .get(name.as_str())
            .map(|label| wanted.entry(label).or_default())
            .filter(|slot| slot.len() < block.len())
        {
            *slot = block;
        }
    }
    for (label, (_, stored)) in files
        .iter()
        .filter(|(label, _)| wanted.contains_key(label) || lock.fragments.contains_key(*label))
    {
        let recorded = lock.fragments.get(label);
        let fragment = match place_block(
            stored.text.as_deref(),
            recorded,
            wanted.get(label).map(String::as_str),
        ) {
            Ok(placed) => {
                let after = placed.text.map(crate::base::content::Blob::new);
                plan.changes.extend(Change::of_file(
                    stored.path.clone(),
                    stored.version(),
                    after,
                    Role::Precious,
                ));
                plan.notes.extend(placed.note.map(|note| format!("`{label}`: {note}")));
                placed.fragment
            }
            Err(error) => {
                plan.failures.push(error.context(label));
                recorded.cloned()
            }
        };
        fragments.extend(fragment.map(|fragment| (label.clone(), fragment)));
    }
    Ok(fragments)
}
