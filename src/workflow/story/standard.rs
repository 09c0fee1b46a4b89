//! What a story's work is judged against. Editing the story after its claim cannot lower that.

use std::collections::BTreeMap;

use super::board::Board;
use super::file::{Status, Story, Terms};
use crate::base::error::Result;
use crate::manifest::gate::GateConfig;

/// A story's `base` when the project had no commit.
pub(super) const NO_COMMIT: &str = "none";

#[derive(Debug, Clone)]
pub(crate) struct Standard {
    /// With the criteria and commands that it had when claimed, as well as its present ones.
    pub story: Story,
    /// Each way in which it was loosened since, as "drops …".
    pub loosened: Vec<String>,
    /// The gate's settings when it was claimed.
    pub gate: Option<GateConfig>,
    /// The commit at which work began, or [`NO_COMMIT`]. `None` if no work is under way.
    base: Option<String>,
    /// The content of each file that was changed before work began.
    pub changed_before: BTreeMap<String, String>,
    /// The other stories that are claimed or done, whose files may be in the same change.
    pub neighbours: Vec<(Status, Story)>,
}

impl Standard {
    /// `Some(None)` if work began before the first commit.
    pub(crate) fn base(&self) -> Option<Option<&str>> {
        self.base.as_deref().map(|base| (base != NO_COMMIT).then_some(base))
    }
}

impl Board<'_> {
    pub(crate) fn standard(&self, reference: &str) -> Result<Standard> {
        let mut story = self.get(reference)?.clone();
        let is_open = !self.status(&story).is_finished();
        if is_open {
            self.require_sound(&story)?;
        }
        let record = self.record(&story);
        let pinned =
            record.filter(|it| it.status == Status::Claimed).and_then(|it| it.pinned.as_ref());
        let start = record.and_then(|record| record.start.as_ref());
        let loosened =
            pinned.map(|pinned| loosened(&pinned.terms, &story.terms)).unwrap_or_default();
        if let Some(pinned) = pinned {
            hold_to(&mut story.terms, &pinned.terms);
        }
        let base = start.map(|start| start.base.clone().unwrap_or(NO_COMMIT.into()));
        let neighbours = (self.stories.iter().filter(|other| other.number != story.number))
            .map(|other| (self.status(other), other))
            .filter(|(status, other)| match status {
                Status::Pending => false,
                // Another work tree's claim excuses no edit in this one.
                Status::Claimed => {
                    self.record(other).is_some_and(|record| record.checkout == self.project.root)
                }
                _ => true,
            })
            .map(|(status, other)| (status, other.clone()));
        Ok(Standard {
            base: base.or(story.base.clone()).filter(|_| is_open),
            loosened,
            gate: pinned.map(|pinned| pinned.gate.clone()),
            changed_before: start.map(|start| start.changed.clone()).unwrap_or_default(),
            neighbours: neighbours.collect(),
            story,
        })
    }
}

/// Files may be added, since nobody knows them all beforehand. That is flagged, and no more.
fn hold_to(terms: &mut Terms, pinned: &Terms) {
    let added = terms.verify.iter().filter(|command| !pinned.verify.contains(command));
    terms.verify = pinned.verify.iter().chain(added).cloned().collect();
    for old in &pinned.criteria {
        match terms.criteria.iter_mut().find(|criterion| criterion.id == old.id) {
            Some(criterion) => criterion.text.clone_from(&old.text),
            None => terms.criteria.push(old.clone()),
        }
    }
    if terms.files.is_empty() {
        terms.files.clone_from(&pinned.files);
    }
}

pub(super) fn loosened(before: &Terms, after: &Terms) -> Vec<String> {
    let dropped = before.verify.iter().filter(|command| !after.verify.contains(command));
    let altered = (before.criteria.iter())
        .filter(|old| !after.criteria.iter().any(|new| new.id == old.id && new.text == old.text));
    let widened =
        after.files.iter().filter(|file| !before.files.is_empty() && !before.files.contains(file));
    (dropped.map(|command| format!("drops the verification `{command}`")))
        .chain(altered.map(|criterion| format!("drops or rewords {}", criterion.id)))
        .chain(widened.map(|file| format!("adds `{file}` to its files")))
        .chain(
            (after.files.is_empty() && !before.files.is_empty()).then(|| "drops its files".into()),
        )
        .collect()
}
