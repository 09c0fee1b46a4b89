//! What each step of an item's plan works from, and the helpers that the steps share.

use std::cell::OnceCell;

use super::inputs::{ItemInputs, Settings};
use super::pool::Pool;
use super::three_way::{Format, Resolver, Sides, ThreeWay, Unresolved};
use crate::base::content::{Blob, FileId};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text;
use crate::form::entry;
use crate::kind::{self, KindDef};
use crate::merge::{self, Style};
use crate::model::part::Part;
use crate::model::slot::{Form, Slot};
use crate::render::frame::{self, BODY_PLACEHOLDER, Shape};
use crate::state::baseline::Baseline;
use crate::state::git::{Commits, Git};
use crate::state::lock::LockedItem;

pub(super) struct Context<'a> {
    pub inputs: &'a ItemInputs<'a>,
    pub settings: &'a Settings<'a>,
    pub git: &'a dyn Git,
    pub kind: &'static dyn KindDef,
    /// The lock's entry, or one for the copies that another branch left. `None` for a new item.
    pub entry: Option<&'a LockedItem>,
    /// That entry, and then the last-written record's.
    pub known: Vec<&'a LockedItem>,
    /// The slots of the host parts that are derived from the shared files.
    pub derived_slots: Vec<Slot>,
    pub pool: Pool,
    /// The texts in the item's earlier baselines, fetched from git when one is first needed.
    earlier_texts: OnceCell<Pool>,
}

impl<'a> Context<'a> {
    pub(super) fn new(
        inputs: &'a ItemInputs<'a>,
        settings: &'a Settings<'a>,
        entry: Option<&'a LockedItem>,
        pool: Pool,
    ) -> Self {
        let kind = kind::def(inputs.id.kind);
        Self {
            inputs,
            settings,
            git: settings.git,
            kind,
            entry,
            known: entry.into_iter().chain(inputs.last_written).collect(),
            derived_slots: kind.derived_slots(settings.renderer),
            pool,
            earlier_texts: OnceCell::new(),
        }
    }

    /// The content of a version, with its bytes if the pool has them.
    pub(super) fn blob(&self, version: Option<FileId>) -> Option<Blob> {
        version.map(|version| self.pool.get(version))
    }

    /// A part as the entry says it was rendered.
    pub(super) fn rendered(&self, part: &Part) -> Option<Blob> {
        self.blob(self.entry?.rendered.get(part).copied())
    }

    /// Adds the bytes to a blob that lacks them, if an earlier commit's baseline has them. A copy
    /// that git does not track descends from such a text once a pull has moved the baseline on.
    fn with_bytes(&self, blob: &Blob) -> Blob {
        if blob.is_known() {
            return blob.clone();
        }
        let fetch = || {
            let path = &self.inputs.disk.baseline.path;
            let mut pool = Pool::default();
            // If git fails, the text stays unknown, and the merge that needs it is held.
            for file in self.git.committed_versions(path, Commits::All).unwrap_or_default() {
                pool.add(Baseline::parse(path, file.as_ref().and_then(Blob::bytes)).blobs());
            }
            pool
        };
        self.earlier_texts.get_or_init(fetch).get(blob.version)
    }

    pub(super) fn shape(&self, slot: &Slot) -> Shape {
        self.kind.shape(self.settings.renderer, slot)
    }

    /// How messages name a part.
    pub(super) fn label(&self, part: &Part) -> String {
        match part {
            Part::Shared(path) if self.inputs.id.kind.has_folder_copies() => path.to_string(),
            Part::Shared(_) => "body".to_owned(),
            Part::Host(slot) => slot.label(self.inputs.old_name),
        }
    }

    /// Whether two texts of a part differ at most in form, as a formatter would make them.
    pub(super) fn is_equivalent(&self, part: &Part, a: &Blob, b: &Blob) -> bool {
        if a.digest() == b.digest() {
            return true;
        }
        let texts = || [a, b].map(|blob| self.with_bytes(blob));
        match self.format(part) {
            Format::Json => {
                let [a, b] = texts().map(|blob| entry::from_blob(&blob));
                a.is_some() && a == b
            }
            Format::Text(Style::Markdown) => {
                let [a, b] = texts();
                let Some((a, b)) = a.text().zip(b.text()) else { return false };
                if part.host_slot().is_none() {
                    return merge::same_meaning(a, b);
                }
                let [a, b] = [a, b].map(|frame| frame.replace(BODY_PLACEHOLDER, "body"));
                merge::same_meaning(&a, &b)
            }
            Format::Text(_) => false,
        }
    }

    /// Merges two changes to one part. `versions` are the base, our side and their side.
    pub(super) fn merge(
        &self,
        part: &Part,
        sides: Sides,
        resolver: Resolver,
        versions: [Option<&Blob>; 3],
    ) -> Result<Option<Blob>, Unresolved> {
        let [base, ours, theirs] = versions;
        let is_framed =
            base.and_then(Blob::text).is_some_and(|text| text.contains(BODY_PLACEHOLDER));
        let three_way = ThreeWay {
            item: self.inputs.id,
            file: &self.label(part),
            format: self.format(part),
            sides,
            resolver,
            check: &|text| match part {
                Part::Shared(path) => self.kind.check(path, text),
                Part::Host(slot) if is_framed => self.check_frame(slot, text),
                Part::Host(_) => Ok(()),
            },
            with_bytes: &|blob| self.with_bytes(blob),
        };
        three_way.merge(base, ours, theirs)
    }

    /// Whether the host could still read a file made from this frame.
    pub(super) fn check_frame(&self, slot: &Slot, frame: &str) -> Result<()> {
        if frame.matches(BODY_PLACEHOLDER).count() != 1 {
            return Err(Error::new("it has no place for the body"));
        }
        self.shape(slot).check(&frame::fill(frame, ""))
    }

    fn format(&self, part: &Part) -> Format {
        match part {
            Part::Shared(path) => Format::Text(Style::for_file(path.as_str())),
            Part::Host(slot) => match slot.form() {
                Form::Entry { .. } => Format::Json,
                Form::Section { .. } => Format::Text(Style::Markdown),
                _ if Style::for_file(&slot.path(self.inputs.old_name)) == Style::Markdown => {
                    Format::Text(Style::Markdown)
                }
                _ => Format::Text(Style::Settings),
            },
        }
    }

    /// The error for a clash that was left unresolved.
    pub(super) fn conflict(&self, sides: Sides, Unresolved(what): Unresolved) -> Error {
        let name = self.inputs.old_name;
        let choices = "on a terminal, or with `--on-conflict ours`, `theirs` or `markers`";
        let error = match sides {
            Sides::Upstream => Error::new(format!("conflict with upstream: {what}")).hint(format!(
                "see both sides with `skillfoundry diff {name}` and `skillfoundry diff {name} --upstream`, \
                 then run `skillfoundry update {name}` {choices}"
            )),
            Sides::OtherBranch => Error::new(format!("conflict with a change that git brought: {what}")).hint(format!(
                "see both sides with `skillfoundry diff {name}`, then run `skillfoundry sync {name}` {choices}"
            )),
            Sides::Copies(ours, theirs) => return self.copy_conflict(&format!("{what}, in `{ours}` and `{theirs}`")),
        };
        error.with_kind(ErrorKind::MergeConflict)
    }

    /// The error for copies that contradict each other.
    pub(super) fn copy_conflict(&self, what: &str) -> Error {
        let name = self.inputs.old_name;
        Error::new(format!("conflict: {what}")).with_kind(ErrorKind::CopyConflict).hint(format!(
            "pick a copy with `skillfoundry sync {name} --from PLATFORM`, or drop the edits with \
             `skillfoundry restore {name}`"
        ))
    }

    /// The error for a file that must be corrected before anything is taken from it.
    pub(super) fn broken_copy(&self, what: &str) -> Error {
        let error = self.copy_conflict(what);
        let hint = format!(
            "fix the file and run `skillfoundry sync`, or {}",
            error.hint.as_deref().unwrap_or_default()
        );
        error.hint(hint)
    }
}

/// The line of conflict markers that `blob` has and upstream's text of it has not.
pub(super) fn gained_markers(blob: &Blob, upstream: Option<&Blob>) -> Option<usize> {
    if upstream.is_some_and(|upstream| upstream.digest() == blob.digest()) {
        return None;
    }
    let content = blob.text()?;
    let openings = |text: &str| text.lines().filter(|line| line.starts_with("<<<<<<<")).count();
    let offset = text::conflict_markers(content)?;
    let is_gained = openings(content) > upstream.and_then(Blob::text).map_or(0, openings);
    is_gained.then(|| text::position(content, offset).0)
}
