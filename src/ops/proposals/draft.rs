//! From what an agent asks for to a proposal. Nothing here writes.

use std::collections::BTreeMap;

use super::proposal::{Action, Proposal, Texts};
use crate::apply::history::{self, HistoryEntry};
use crate::base::content::{Blob, Overlay, Tree, digest_of, lay_over};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;
use crate::engine::{Workspace, sources};
use crate::library::{self, Library};
use crate::lint;
use crate::manifest::source::PROJECT;
use crate::model::item::{Item, ItemId, Kind, SKILL_FILE};
use crate::model::name::Name;
use crate::model::part::Part;
use crate::model::slot::Slot;
use crate::state::lock::LockedItem;

/// Warnings elsewhere, and errors in a skill that an agent saves.
const ALSO_REFUSED: [&str; 6] = [
    "missing-name",
    "name-differs-from-folder",
    "description-too-short",
    "description-repeats-name",
    "body-too-short",
    "body-too-long",
];

/// What a save would start from: for an own skill, that may be its source.
pub(crate) fn newest_files(library: &Library, entry: &library::Entry) -> Result<Tree> {
    if entry.source.as_ref().is_some_and(|source| source.as_str() == PROJECT)
        && let Some(workspace) = library.workspace(entry.layer)
        && let Ok(subject) = Subject::read(workspace, &entry.id.name)
        && !subject.files.is_empty()
    {
        return Ok(subject.files);
    }
    library.files(entry)
}

/// One skill in one installation, whether it exists or not.
pub(crate) struct Subject<'a> {
    workspace: &'a Workspace,
    id: ItemId,
    /// Empty if there is no such skill.
    pub files: Tree,
}

impl<'a> Subject<'a> {
    pub(crate) fn read(workspace: &'a Workspace, name: &Name) -> Result<Self> {
        let id = ItemId { kind: Kind::Skill, name: name.clone() };
        let files = match workspace.lock.entry(&id) {
            Some(entry) if entry.source.as_str() == PROJECT => {
                newest_own_files(workspace, &id, entry)?
            }
            Some(_) => library::installed_files(workspace, &id)?,
            None => own_files(workspace, &id)?,
        };
        Ok(Self { workspace, id, files })
    }

    pub(crate) fn refuse_unmanaged(self, library: &Library) -> Result<Self> {
        let is_here = |entry: &&library::Entry| {
            entry.source.is_none()
                && library.workspace(entry.layer).is_some_and(|it| std::ptr::eq(it, self.workspace))
        };
        if self.is_installed() {
            return Ok(self);
        }
        match library.namesakes(&self.id).iter().find(is_here) {
            Some(entry) => Err(Error::new(format!("{} is hand-written, and not managed", self.id))
                .hint(format!(
                    "edit it as a file, or ask the user to run `skillfoundry adopt {}`",
                    self.workspace.installation.label(&entry.copies[0])
                ))),
            None => Ok(self),
        }
    }

    pub(crate) fn is_installed(&self) -> bool {
        self.workspace.lock.entries.contains_key(&self.id)
    }

    /// What lint says of the skill with `overlay`. An error in a file that is left alone is not the writer's.
    pub(crate) fn check(&self, overlay: &Overlay) -> Result<Vec<Diagnostic>> {
        let mut files = self.files.clone();
        lay_over(&mut files, overlay);
        let platforms = &self.workspace.platforms;
        let all = ["all".to_owned()];
        let chosen = &self.workspace.manifest.platforms;
        let hosts = platforms.choose(if chosen.is_empty() { &all } else { chosen })?;
        let mut settings = lint::Settings::new(platforms, hosts);
        // The agent writes the comments, and could write the manifest's levels.
        settings.obeys_comments = false;
        let path = Some(RelPath::new(self.id.name.as_str())?);
        let mut diagnostics = lint::item(&Item::new(self.id.clone(), path, files), &settings);
        for diagnostic in &mut diagnostics {
            let file = diagnostic.path.split_once('/').map_or(SKILL_FILE, |(_, file)| file);
            let is_refused =
                diagnostic.severity == Severity::Error || ALSO_REFUSED.contains(&diagnostic.rule);
            diagnostic.severity = if is_refused && overlay.contains_key(file) {
                Severity::Error
            } else {
                Severity::Warning
            };
        }
        Ok(diagnostics)
    }

    pub(crate) fn save(&self, overlay: &Overlay, reason: &str) -> Result<Proposal> {
        let mut files = BTreeMap::new();
        for (path, new) in overlay {
            let old = self.files.get(path);
            if old.map(Blob::digest) != new.as_ref().map(Blob::digest) || !self.is_installed() {
                let texts = Texts { old: text_of(path, old)?, new: text_of(path, new.as_ref())? };
                files.insert(path.clone(), texts);
            }
        }
        if files.is_empty() {
            return Err(Error::new(format!("{} is like that already", self.id)));
        }
        Ok(self.proposal(Action::Save, reason, files))
    }

    pub(crate) fn delete(&self, reason: &str) -> Result<Proposal> {
        if !self.is_installed() {
            return Err(Error::new(format!("{} is not installed in this scope", self.id))
                .hint("`list_skills` shows each skill's scope"));
        }
        let gone = |(path, blob): (&RelPath, &Blob)| {
            Some((path.clone(), Texts { old: Some(blob.text()?.to_owned()), new: None }))
        };
        let files = self.files.iter().filter_map(gone).collect();
        Ok(self.proposal(Action::Delete(digest_of(&self.files)), reason, files))
    }

    /// The entries of the history that changed it, newest first.
    pub(crate) fn backups(&self) -> Result<Vec<HistoryEntry>> {
        history::touching(&self.workspace.installation, &self.folders()?)
    }

    /// Takes it back to how it was before one of its backups, or before the newest.
    pub(crate) fn restore(&self, backup: Option<u64>) -> Result<Proposal> {
        let backups = self.backups()?;
        let past =
            backups.iter().find(|past| backup.is_none_or(|id| past.id == id)).ok_or_else(|| {
                Error::new(format!("{} has no such backup", self.id))
                    .hint("`list_backups` shows those that it has")
            })?;
        let reason = format!("restore it to before entry {} of the history", past.id);
        let mut overlay =
            history::files_before(&self.workspace.installation, past.id, &self.folders()?)?;
        if overlay.get(SKILL_FILE).is_some_and(Option::is_none) {
            return self.delete(&reason);
        } else if self.is_installed() {
            // A generated file follows from the skill.
            let slots = self.workspace.lock.entries[&self.id].slots();
            for (_, file) in slots.filter_map(Slot::within_folder) {
                overlay.remove(&file);
            }
            return self.save(&overlay, &reason);
        } else if past.id != backups[0].id {
            return Err(Error::new(format!("{} has been deleted", self.id))
                .hint(format!("restore backup {} first", backups[0].id)));
        }
        let back = |(path, blob): (RelPath, Option<Blob>)| {
            Some((path, Texts { old: None, new: Some(blob?.text()?.to_owned()) }))
        };
        let files = overlay.into_iter().filter_map(back).collect();
        Ok(self.proposal(Action::Undelete(past.id), &reason, files))
    }

    fn folders(&self) -> Result<Vec<String>> {
        let targets = self.workspace.renderer(&self.workspace.manifest.platforms)?.targets;
        Ok(targets.slots(Kind::Skill).iter().map(|place| place.path(&self.id.name)).collect())
    }

    fn proposal(&self, action: Action, reason: &str, files: BTreeMap<RelPath, Texts>) -> Proposal {
        let reason = crate::scan::secrets::redact(reason).into_owned();
        Proposal { skill: self.id.name.clone(), action, reason, files }
    }
}

/// The files of one of the project's own skills: a copy's if it is edited, and else the source's.
fn newest_own_files(workspace: &Workspace, id: &ItemId, entry: &LockedItem) -> Result<Tree> {
    let source = own_files(workspace, id)?;
    let copies = library::installed_files(workspace, id)?;
    let is_rendered = |(path, blob): (&RelPath, &Blob)| {
        let rendered = entry.rendered.get(&Part::Shared(path.clone()));
        rendered.is_some_and(|version| version.digest == blob.digest())
    };
    if copies.iter().all(is_rendered) {
        Ok(source)
    } else if workspace.locked_item(id)?.is_some_and(|locked| locked.files == source) {
        Ok(copies)
    } else {
        Err(Error::new(format!("{id} has edits both in its source and in a copy"))
            .hint("run `skillfoundry sync` first"))
    }
}

pub(super) fn own_files(workspace: &Workspace, id: &ItemId) -> Result<Tree> {
    let source = sources::own(workspace)?;
    if let Some(unreadable) = source.unreadable.iter().find(|it| it.id.as_ref() == Some(id)) {
        return Err(unreadable.error.clone());
    }
    let item = source.offer(id).map(|offer| source.item(offer)).transpose()?;
    Ok(item.map(|item| item.files.clone()).unwrap_or_default())
}

fn text_of(path: &RelPath, blob: Option<&Blob>) -> Result<Option<String>> {
    let not_text = || {
        Error::new(format!("`{path}` is not text"))
            .hint("only the user can change it, as a file or with `skillfoundry undo`")
    };
    blob.map(|blob| blob.text().map(str::to_owned).ok_or_else(not_text)).transpose()
}
