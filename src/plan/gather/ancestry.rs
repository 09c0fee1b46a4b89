//! Which text a copy's file started from. Any difference from that text is the user's change.
//!
//! Git moves a tracked file together with the lock. It leaves any other file as this checkout last
//! wrote it.

use crate::base::content::{Blob, FileId};
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::model::part::Part;
use crate::plan::context::Context;
use crate::plan::copy::ParsedCopy;
use crate::plan::pool::version_of;
use crate::state::git::{Commits, Tracking};
use crate::state::lock::{LockedItem, PrivateEdit};

/// What is known of one part before its copies are looked at.
pub(super) struct PartInputs<'a> {
    pub context: &'a Context<'a>,
    pub entry: &'a LockedItem,
    pub part: &'a Part,
    /// The usable copies that the part belongs in.
    pub holders: &'a [&'a ParsedCopy<'a>],
    /// The part as the committed files have it.
    pub locked: Option<&'a Blob>,
}

#[derive(PartialEq)]
pub(super) struct Ancestry {
    /// What the file was before the user touched it.
    pub base: Option<Blob>,
    /// The same, without any earlier edit that git cannot give back, such as a private one.
    pub origin: Option<Blob>,
}

impl Ancestry {
    /// For a file that has had no edit which git lacks.
    pub(super) fn new(base: Option<&Blob>) -> Self {
        Self { base: base.cloned(), origin: base.cloned() }
    }
}

impl PartInputs<'_> {
    /// The part's private edit, as this checkout last wrote it.
    pub(super) fn earlier_private_edit(&self) -> Option<&PrivateEdit> {
        self.context.inputs.last_written?.private.get(self.part)
    }

    /// Whether the copy's text differs from the lock's at most in form.
    pub(super) fn is_only_reformatted(&self, copy: &ParsedCopy) -> bool {
        self.locked.is_some_and(|locked| copy.has_equivalent(self.context, self.part, locked))
    }

    /// What this checkout last wrote to the copy for this part. The outer `None` means that it has
    /// no record of the copy.
    #[expect(clippy::option_option, reason = "no record and no file are different answers")]
    pub(super) fn written(&self, copy: &ParsedCopy) -> Option<Option<FileId>> {
        let record = self.context.inputs.last_written?;
        let knows_copy = record.slots().any(|slot| slot == copy.slot);
        knows_copy.then(|| record.written(self.part, copy.slot))
    }

    /// Whether git moves the part's file. An absent file goes by the rest of its copy.
    pub(super) fn tracking(&self, copy: &ParsedCopy) -> Result<Tracking> {
        let git = self.context.git;
        let tracking = git.tracking(&copy.file_of(self.part))?;
        if tracking != Tracking::Untracked || copy.parts.contains_key(self.part) {
            return Ok(tracking);
        }
        let main = copy.actual.path.join(self.context.inputs.id.kind.main_file());
        Ok(if git.tracking(&main)? == Tracking::Tracked { Tracking::Tracked } else { tracking })
    }

    /// Whether a part that the copy lacks was ever there, so that the user deleted it.
    pub(super) fn was_present(&self, copy: &ParsedCopy, tracking: Tracking) -> Result<bool> {
        let git = self.context.git;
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
        let git = self.context.git;
        let from = |text: Option<&Blob>| Some(Ancestry::new(text));
        if let Some(left) = self.left_by_git(copy)? {
            return Ok(from(Some(&left)));
        }
        let written = self.written(copy);
        if written == Some(version_of(self.locked)) {
            let reset = if tracking == Tracking::Tracked { self.reset_by_git(copy)? } else { None };
            return Ok(from(reset.or(self.locked)));
        }
        if tracking == Tracking::Tracked {
            let Some(stale) = self.staged_if_stale(copy)? else { return Ok(from(self.locked)) };
            // Without a record, a further change may have been made to either text.
            let is_untouched =
                copy.parts.get(self.part).is_some_and(|now| now.digest() == stale.digest());
            return Ok(if written.is_some() || is_untouched { from(Some(&stale)) } else { None });
        }
        if let Some(written) = written {
            let base = self.context.blob(written);
            return Ok(Some(Ancestry { base, origin: self.written_origin()? }));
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
        let locked_edit =
            self.context.inputs.locked.and_then(|locked| *locked.edits.get(self.part)?);
        if let Some(Some(edit)) = record.edits.get(self.part)
            && locked_edit != Some(*edit)
            && !self.context.git.was_locked(edit.digest, Commits::All)?
        {
            origin = record.rendered.get(self.part).copied();
        }
        Ok(self.context.blob(origin))
    }

    /// If one branch deleted the file and the other changed it, git leaves the changed one. It lacks
    /// the first branch's edits, which nobody has taken out.
    fn left_by_git(&self, copy: &ParsedCopy) -> Result<Option<Blob>> {
        let git = self.context.git;
        let stages = git.conflict_stages(&copy.file_of(self.part))?;
        let Some([_, Some(file), None] | [_, None, Some(file)]) = stages else {
            return Ok(None);
        };
        let Some(text) = copy.part_of(self.context, self.part, &file) else {
            return Ok(None);
        };
        // Text that no lock has named is an edit that was committed without a `sync`.
        let is_known = self.locked.is_some() && git.was_locked(text.digest(), Commits::All)?;
        Ok(is_known.then(|| self.with_locked_mode(text)))
    }

    /// The file's text, if a stash or a reset has replaced what we wrote with an older one.
    fn reset_by_git<'a>(&self, copy: &'a ParsedCopy) -> Result<Option<&'a Blob>> {
        let Some(now) = copy.parts.get(self.part) else { return Ok(None) };
        if self.is_only_reformatted(copy)
            || self.staged(copy)?.is_none_or(|staged| staged.digest() != now.digest())
        {
            return Ok(None);
        }
        let rendered = self.entry.rendered.get(self.part);
        let is_update_uncommitted = !rendered.map_or(Ok(true), |it| self.was_locked(it.digest))?;
        // An edit that the last commit has is the user's, even if `undo` has taken it out of the lock.
        let is_latest_edit = rendered.is_none_or(|it| it.digest != now.digest())
            && self.context.git.was_locked(now.digest(), Commits::Last)?;
        // If neither holds, the reset has dropped an edit that was never committed, as was meant.
        let is_behind = is_update_uncommitted || (self.is_lock_committed()? && !is_latest_edit);
        let is_stale = is_behind && self.is_superseded(copy, now)?;
        Ok(is_stale.then_some(now))
    }

    /// The tracked file's text in git's index, if a commit moved the lock and left that file behind.
    fn staged_if_stale(&self, copy: &ParsedCopy) -> Result<Option<Blob>> {
        let Some(staged) = self.staged(copy)? else { return Ok(None) };
        let is_staged =
            |version: Option<FileId>| version.is_some_and(|it| it.digest == staged.digest());
        if is_staged(version_of(self.locked)) {
            return Ok(None);
        }
        let last_rendered =
            self.context.inputs.last_written.and_then(|record| record.rendered.get(self.part));
        let is_stale = if is_staged(self.written(copy).flatten()) {
            is_staged(last_rendered.copied()) || self.was_locked(staged.digest())?
        } else {
            self.is_lock_committed()? && self.is_superseded(copy, &staged)?
        };
        Ok(is_stale.then(|| self.with_locked_mode(staged)))
    }

    /// The index tells a file's content alone. Its executable bit is taken to be as the lock has it.
    fn with_locked_mode(&self, file: Blob) -> Blob {
        file.executable(self.locked.is_some_and(|locked| locked.version.executable))
    }

    fn staged(&self, copy: &ParsedCopy) -> Result<Option<Blob>> {
        let file = self.context.git.staged(&copy.file_of(self.part))?;
        Ok(file.and_then(|file| copy.part_of(self.context, self.part, &file)))
    }

    fn was_locked(&self, digest: Digest) -> Result<bool> {
        self.context.git.was_locked(digest, Commits::CurrentBranch)
    }

    /// If no commit has the lock's text yet, a run in this checkout put it there, and wrote the copies too.
    fn is_lock_committed(&self) -> Result<bool> {
        let Some(version) = self.entry.public(self.part) else { return Ok(true) };
        self.was_locked(version.digest)
    }

    /// Whether this file is merely out of date: it holds a version from an earlier lock, and was
    /// never committed with the current version. If it was, someone changed it back on purpose.
    fn is_superseded(&self, copy: &ParsedCopy, text: &Blob) -> Result<bool> {
        if !self.was_locked(text.digest())? {
            return Ok(false);
        }
        let git = self.context.git;
        let files = git.committed_versions(&copy.file_of(self.part), Commits::CurrentBranch)?;
        let digest =
            |file: Option<Blob>| Some(copy.part_of(self.context, self.part, &file?)?.digest());
        Ok(!files.into_iter().any(|file| digest(file) == self.locked.map(Blob::digest)))
    }
}
