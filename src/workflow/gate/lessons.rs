//! Remembering failures that were then fixed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::report::{Report, TierStatus};
use crate::base::error::Result;
use crate::base::text;
use crate::manifest::gate::Tier;
use crate::workflow::change::Change;
use crate::workflow::memory::{self, Bank, GATE_TAG, Kind, NewMemory};
use crate::workflow::project::Project;
use crate::workflow::store;

const NAME: &str = "failures";

#[derive(Serialize, Deserialize)]
struct OpenFailure {
    headline: String,
    base: Option<String>,
    /// The content of each changed file at the time.
    files: BTreeMap<String, String>,
}

/// Notes the tiers that block, and adds a memory for each that blocked before and passes now.
pub(crate) fn learn(project: &Project, change: &Change, report: &Report) -> Result<()> {
    let folder = store::ensure(&project.root)?;
    let _lock = store::lock(&folder, NAME)?;
    let mut open: BTreeMap<Tier, OpenFailure> = store::read(&folder, NAME).unwrap_or_default();
    if open.is_empty() && report.failures().next().is_none() {
        return Ok(());
    }
    let code = change.files.iter().filter(|file| file.is_code);
    let files: BTreeMap<String, String> =
        code.map(|file| (file.path.clone(), file.id().to_owned())).collect();
    for tier in report.tiers.iter().filter(|tier| tier.status == TierStatus::Pass) {
        // With another base, or no change left, the failure was committed or given up, not fixed.
        let fixed = open
            .remove(&tier.tier)
            .filter(|failure| failure.base == change.base && !files.is_empty());
        let Some(failure) = fixed else { continue };
        let edited = files.iter().filter(|(path, id)| failure.files.get(*path) != Some(id));
        let undone = failure.files.iter().filter(|(path, _)| !files.contains_key(*path));
        let paths: Vec<&String> = edited.chain(undone).map(|(path, _)| path).collect();
        if !paths.is_empty() {
            let content = format!(
                "The gate blocked on {}. Fixed in {}.",
                failure.headline,
                text::short_list(&paths, 5)
            );
            let tags = vec![GATE_TAG.to_owned(), tier.name.to_owned()];
            // A note that cannot be kept, or that was corrected before, must not fail the gate.
            let _ = Bank::for_project(project).and_then(|bank| {
                memory::add(&bank, &NewMemory { kind: Kind::Error, content, tags })
            });
        }
    }
    for failure in report.failures().filter(|failure| failure.tier != Tier::T0) {
        open.insert(
            failure.tier,
            OpenFailure {
                headline: failure.headline,
                base: change.base.clone(),
                files: files.clone(),
            },
        );
    }
    store::write(&folder, NAME, &open)
}
