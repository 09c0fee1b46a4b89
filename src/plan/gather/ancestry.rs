//! Which text a copy's file started from. Any difference from that text is the user's change.
//!
//! Git moves a tracked file together with the lock. It leaves any other file as this checkout last
//! wrote it.

use std::path::Path;

use crate::base::content::{Blob, Version};
use crate::base::error::Result;
use crate::model::part::Part;
use crate::plan::context::Context;
use crate::plan::copy::ParsedCopy;
use crate::plan::pool::version_of;
use crate::state::git::{Commits, Tracking};
use crate::state::lock::LockedItem;

/// What is known of one part before its copies are looked at.
pub(super) struct PartInputs<'a> {
    pub context: &'a Context<'a>,
    /// The item's entry in the lock, and then that in the last-written record, if there is one.
    pub known: &'a [&'a LockedItem],
    pub part: &'a Part,
    /// The part as the committed files have it.
    pub locked: Option<&'a Blob>,
}

pub(super) struct Ancestry {
    /// What the file was before the user touched it.
    pub base: Option<Blob>,
    /// The same, without any earlier edit that git cannot give back, such as a private one.
    pub origin: Option<Blob>,
}

impl PartInputs<'_> {
    /// What this checkout last wrote to the copy for this part. The outer `None` means that it has
    /// no record of the copy.
    #[expect(clippy::option_option, reason = "no record and no file are different answers")]
    pub(super) fn written(&self, copy: &ParsedCopy) -> Option<Option<Version>> {
        let record = self.context.inputs.last_written?;
        let knows_copy = record.slots().any(|slot| slot == copy.slot);
        knows_copy.then(|| record.written(self.part, copy.slot))
    }

    /// Whether git moves the part's file. An absent file goes by the rest of its copy.
    pub(super) fn tracking(&self, copy: &ParsedCopy) -> Result<Tracking> {
        let git = self.context.settings.git;
        let tracking = git.tracking(&copy.file_of(self.part))?;
        if tracking != Tracking::Untracked || copy.parts.contains_key(self.part) {
            return Ok(tracking);
        }
        let main = copy.actual.path.join(self.context.inputs.id.kind.main_file());
        Ok(if git.tracking(&main)? == Tracking::Tracked { Tracking::Tracked } else { tracking })
    }

    /// Whether a part that the copy lacks was ever there, so that the user deleted it.
    pub(super) fn was_present(&self, copy: &ParsedCopy, tracking: Tracking) -> Result<bool> {
        let git = self.context.settings.git;
        let file = copy.file_of(self.part);
        // If one branch deleted the copy and the other changed it, git keeps only the changed files.
        for other in copy.parts.keys() {
            let stages = git.conflict_stages(&copy.file_of(other))?;
            if stages.is_some_and(|[_, ours, theirs]| ours.is_none() || theirs.is_none()) {
                return Ok(false);
            }
        }
        Ok(match self.written(copy) {
            Some(Some(_)) => true,
            _ if tracking != Tracking::Tracked => false,
            _ if git.tracking(&file)? == Tracking::Tracked => true,
            Some(None) => false,
            None => !git.committed_versions(&file, Commits::CurrentBranch)?.is_empty(),
        })
    }

    /// `None` if nothing can tell whether the file is edited or stale.
    pub(super) fn ancestry(
        &self,
        copy: &ParsedCopy,
        tracking: Tracking,
    ) -> Result<Option<Ancestry>> {
        let git = self.context.settings.git;
        let from =
            |text: Option<&Blob>| Some(Ancestry { base: text.cloned(), origin: text.cloned() });
        let written = self.written(copy);
        if written == Some(version_of(self.locked)) {
            let put_back =
                if tracking == Tracking::Tracked { self.stale_text_from_git(copy)? } else { None };
            return Ok(from(put_back.as_ref().or(self.locked)));
        }
        if tracking == Tracking::Tracked {
            let Some(stale) = self.staged_if_stale(copy)? else { return Ok(from(self.locked)) };
            // Without a record, a further change may have been made to either text.
            let is_untouched =
                copy.parts.get(self.part).is_some_and(|now| now.digest() == stale.digest());
            return Ok(if written.is_some() || is_untouched { from(Some(&stale)) } else { None });
        }
        if let Some(written) = written {
            return Ok(Some(Ancestry {
                base: self.context.blob(written),
                origin: self.written_origin()?,
            }));
        }
        Ok(match copy.parts.get(self.part) {
            Some(now) if git.was_locked(now.digest(), Commits::All)? => from(Some(now)),
            // A new file is the user's, and a lock that git does not track has not moved.
            _ if self.locked.is_none() || !git.tracks_lock()? => from(self.locked),
            _ => None,
        })
    }

    /// What this checkout last wrote, without the edits that would be lost if the lock's text
    /// replaced it: private ones, and public ones that no commit or stash has.
    pub(super) fn written_origin(&self) -> Result<Option<Blob>> {
        let Some(record) = self.context.inputs.last_written else { return Ok(None) };
        let mut origin = record.public(self.part);
        if let Some(Some(edit)) = record.edits.get(self.part)
            && self
                .context
                .inputs
                .locked
                .is_none_or(|locked| locked.edits.get(self.part) != Some(&Some(*edit)))
            && !self.context.settings.git.was_locked(edit.digest, Commits::All)?
        {
            origin = record.rendered.get(self.part).copied();
        }
        Ok(self.context.blob(origin))
    }

    /// The tracked file's text in git's index, if a commit moved the lock and left that file behind.
    fn staged_if_stale(&self, copy: &ParsedCopy) -> Result<Option<Blob>> {
        let git = self.context.settings.git;
        let file = copy.file_of(self.part);
        let staged = git
            .staged(&file)?
            .and_then(|file| copy.part_of(self.context, self.known, self.part, &file));
        let Some(staged) = staged else { return Ok(None) };
        let is_staged =
            |version: Option<Version>| version.is_some_and(|it| it.digest == staged.digest());
        if is_staged(version_of(self.locked)) {
            return Ok(None);
        }
        let last_rendered =
            self.context.inputs.last_written.and_then(|record| record.rendered.get(self.part));
        let written = self.written(copy).flatten();
        let is_stale = if is_staged(written) {
            is_staged(last_rendered.copied())
                || git.was_locked(staged.digest(), Commits::CurrentBranch)?
        } else {
            git.was_locked(staged.digest(), Commits::CurrentBranch)?
                && self.is_lock_committed()?
                && !self.ever_had_locked_text(copy, &file)?
        };
        // The index tells the content alone. The executable bit is taken to be as the lock has it.
        let executable = self.locked.is_some_and(|locked| locked.version.executable);
        Ok(is_stale.then(|| staged.executable(executable)))
    }

    /// If no commit has the lock's text yet, a run in this checkout put it there, and wrote the copies too.
    fn is_lock_committed(&self) -> Result<bool> {
        let Some(version) = self.known[0].public(self.part) else { return Ok(true) };
        self.context.settings.git.was_locked(version.digest, Commits::CurrentBranch)
    }

    /// The file's text, if git has put a stale one back over what this checkout wrote, as `git stash`
    /// does after a commit of the lock alone. A fresh clone would call that text stale too.
    fn stale_text_from_git(&self, copy: &ParsedCopy) -> Result<Option<Blob>> {
        let git = self.context.settings.git;
        let Some(now) = copy.parts.get(self.part) else {
            return Ok(None);
        };
        if !git.was_locked(now.digest(), Commits::CurrentBranch)? || !git.is_lock_staged()? {
            return Ok(None);
        }
        Ok(self.staged_if_stale(copy)?.filter(|staged| staged.digest() == now.digest()))
    }

    /// If the file once had the lock's text, a person has changed it back since.
    fn ever_had_locked_text(&self, copy: &ParsedCopy, file: &Path) -> Result<bool> {
        let Some(locked) = self.locked else { return Ok(false) };
        let versions =
            self.context.settings.git.committed_versions(file, Commits::CurrentBranch)?;
        let mut texts = versions
            .iter()
            .filter_map(|file| copy.part_of(self.context, self.known, self.part, file));
        Ok(texts.any(|text| text.digest() == locked.digest()))
    }
}
