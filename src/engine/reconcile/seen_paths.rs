//! Tells the paths that are new in a source from those that it had when an item was locked.
//!
//! Git has the locked commit. A folder has no history, so each checkout records the paths of the
//! items that it saw there and did not install.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::choose::{Chooser, Claimed};
use crate::base::error::Result;
use crate::engine::Workspace;
use crate::engine::sources::Origin;
use crate::model::name::Name;
use crate::plan::{Change, Role};
use crate::source::{Availability, Offer, Revision};
use crate::state::lock::LockedItem;
use crate::state::snapshot::TextSnapshot;
use crate::sys::local;

pub(super) struct SeenPaths {
    file: TextSnapshot,
    by_folder_source: BTreeMap<Name, BTreeSet<String>>,
    by_commit: HashMap<String, Option<HashSet<String>>>,
    has_changed: bool,
}

impl SeenPaths {
    pub(super) fn read(workspace: &Workspace) -> Result<Self> {
        let file = workspace.installation.read_local_file(local::SEEN_PATHS)?;
        let by_folder_source = serde_json::from_str(file.text()).unwrap_or_default();
        Ok(Self { file, by_folder_source, by_commit: HashMap::new(), has_changed: false })
    }

    /// Whether an offer's path is new since an item was locked. `None` if nothing can tell.
    pub(super) fn is_new(
        &mut self,
        chooser: &Chooser,
        offer: &Offer,
        entry: &LockedItem,
    ) -> Option<bool> {
        let path = offer.path_text();
        if let Revision::Commit(commit) = &entry.revision {
            let old = self.by_commit.entry(commit.clone());
            let old = old.or_insert_with(|| chooser.source.paths_at(commit));
            return old.as_ref().map(|old| !old.contains(path));
        }
        match self.by_folder_source.get(chooser.id) {
            Some(seen) => Some(!seen.contains(path)),
            // Had it been there, it would have been installed.
            None if chooser.opened.config.takes_all()
                && offer.availability == Availability::Default =>
            {
                (offer.declared_name() != &entry.name || chooser.source.passed_over.is_empty())
                    .then_some(true)
            }
            None => None,
        }
    }

    /// Records what a folder source has beside the claimed items.
    pub(super) fn record(&mut self, chooser: &Chooser, claimed: &Claimed) {
        if !matches!(chooser.opened.origin, Origin::Folder(_) | Origin::Own(_)) {
            return;
        }
        let source = chooser.source;
        let unclaimed =
            source.offers.iter().filter(|it| !claimed.has_path(it)).map(Offer::path_text);
        let passed_over = source.passed_over.iter().map(|(_, path)| path.as_str());
        let paths: BTreeSet<String> = unclaimed.chain(passed_over).map(str::to_owned).collect();
        let is_needed = !paths.is_empty() || !chooser.opened.config.takes_all();
        let old = self.by_folder_source.remove(chooser.id);
        let new = is_needed.then_some(paths);
        self.has_changed |= old != new;
        self.by_folder_source.extend(new.map(|paths| (chooser.id.clone(), paths)));
    }

    pub(super) fn change(&self) -> Option<Change> {
        if !self.has_changed {
            return None;
        }
        let text = serde_json::to_string_pretty(&self.by_folder_source).ok()?;
        Change::of_text(&self.file, Some(&text), Role::Local)
    }
}
