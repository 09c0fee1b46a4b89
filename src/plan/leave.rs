//! An item that is removed, gone upstream, or has no host left.

use super::change::Change;
use super::item::{Decided, Planner, Yours, is_same};
use super::layout::Wanted;
use super::outcome::Action;
use super::situation::Goal;
use super::stop::Stop;
use super::views::View;
use crate::base::content::Blob;
use crate::base::error::Error;
use crate::state::lock::Entry;

impl Planner<'_> {
    /// Takes the item out of the lock, and off the disk unless that would lose an edit.
    pub(super) fn leave(
        &mut self,
        entry: Option<&Entry>,
        views: &[View],
        yours: Result<Option<Yours>, Stop>,
    ) -> Result<Decided, Stop> {
        let situation = self.situation;
        let is_leftover = situation.entry.is_none();
        // What another branch has committed is no edit here.
        let is_edited = |yours: &Yours| match entry.filter(|_| is_leftover) {
            Some(left) => {
                !left.private.is_empty()
                    || yours.hosts.values().any(super::hosts::Held::is_edited)
                    || {
                        let written = left.shared.keys().filter_map(|path| {
                            Some((path.clone(), Blob::unknown(left.shared.synced(path)?)))
                        });
                        !is_same(&written.collect(), &yours.shared)
                    }
            }
            None => yours.is_edited(),
        };
        let mut changes: Vec<Change> = Vec::new();
        match (yours, situation.goal) {
            (Ok(None), _) => {}
            (yours, Goal::Discard) => {
                changes = self.remove(entry, views, &yours.ok().flatten().unwrap_or_default())?;
            }
            (Ok(Some(yours)), _) if !is_edited(&yours) => {
                changes = self.remove(entry, views, &yours)?;
            }
            (_, Goal::Remove) => {
                let hint = format!(
                    "`skillfoundry remove {} --force` removes it all the same, and `skillfoundry undo` would bring it back",
                    situation.old_name
                );
                return Err(Stop::refused(
                    Error::new("it has your edits, so it was not removed").hint(hint),
                ));
            }
            _ if is_leftover => {
                self.outcome.warn(
                    "the lock no longer has it, and its git-ignored copy is kept for your edits"
                        .to_owned(),
                );
                return Ok(Decided { changes, entry: None, record: situation.record.cloned() });
            }
            (yours, _) => {
                if let Ok(Some(yours)) = yours {
                    let places = views
                        .iter()
                        .filter(|view| !view.is_damaged)
                        .map(|view| view.place.clone())
                        .collect();
                    let present = yours.hosts.iter().filter(|(_, held)| !held.was_missing);
                    let hosts =
                        present.map(|(place, held)| (place.clone(), held.yours.clone())).collect();
                    let mut wanted =
                        Wanted { shared: yours.shared.clone(), hosts, places, found: Vec::new() };
                    changes = self.lay_out(entry, views, &yours, &mut wanted).unwrap_or_default();
                    changes.retain(|change| {
                        change.after.is_some()
                            || !views.iter().any(|view| {
                                view.is_damaged && change.path.starts_with(&view.spot.path)
                            })
                    });
                }
                self.outcome.action = Action::Kept;
                self.outcome.details.push("it has your edits, so it stays as your own".to_owned());
            }
        }
        changes.extend(self.forget());
        Ok(Decided { changes, entry: None, record: None })
    }

    fn remove(
        &mut self,
        entry: Option<&Entry>,
        views: &[View],
        yours: &Yours,
    ) -> Result<Vec<Change>, Stop> {
        self.outcome.action = Action::Removed;
        self.lay_out(entry, views, yours, &mut Wanted::default())
    }
}
