//! Finds the version of a skill that the `skills` tool installed. Its lock has a hash, and no commit.

use super::folder_hash;
use crate::base::error::Result;
use crate::base::rel_path::RelPath;
use crate::engine::{Origin, Sources, Workspace};
use crate::model::item::{Item, ItemId};
use crate::ops::add::ResolvedSource;
use crate::source::{Revision, Source};
use crate::sys::git::Repository;

/// How many of a skill's past versions are tried.
const MAX_VERSIONS: usize = 200;

pub(super) struct Search<'a> {
    pub workspace: &'a Workspace,
    pub sources: &'a Sources,
    pub source: &'a ResolvedSource,
    pub id: &'a ItemId,
    pub hash: &'a str,
    /// The path of its `SKILL.md` in the source, if the lock has it.
    pub skill_path: Option<&'a str>,
}

impl Search<'_> {
    /// The version with the hash: today's, or one from the source's history.
    pub(super) fn run(&self) -> Result<Option<(Item, Revision)>> {
        let ResolvedSource { id, config, source, .. } = self.source;
        if let Some(item) = self.matching(source) {
            return Ok(Some((item, source.revision.clone())));
        }
        let origin = Origin::new(self.workspace, id, config)?;
        let Origin::Folder(folder) = &origin else {
            let found = self.in_history(&origin, "")?;
            return Ok(found.map(|(item, commit)| (item, Revision::Commit(commit))));
        };
        let Some(Repository { top }) = Repository::find(folder) else { return Ok(None) };
        self.sources.consent.allow(&top);
        let within = RelPath::from_native(folder.strip_prefix(&top).unwrap_or(folder)).ok();
        let prefix = within.as_ref().map(|folder| format!("{folder}/")).unwrap_or_default();
        let url = format!("file://{}", top.display()).replace('\\', "/");
        // A folder's repository is only a help, and may have no commit.
        let origin = Origin::Git { url, reference: None, range: None, folder: within };
        let Ok(Some((mut item, _))) = self.in_history(&origin, &prefix) else { return Ok(None) };
        item.path =
            item.path.and_then(|path| RelPath::new(path.as_str().strip_prefix(&prefix)?).ok());
        Ok(Some((item, Revision::None)))
    }

    /// `prefix` leads from the top of the repository to the source.
    fn in_history(&self, origin: &Origin, prefix: &str) -> Result<Option<(Item, String)>> {
        let Origin::Git { url, reference, .. } = origin else { return Ok(None) };
        let recorded = self.skill_path.map(|file| file.rsplit_once('/').map_or(".", |it| it.0));
        let current = self.source.source.offer(self.id).and_then(|offer| offer.path.as_ref());
        let folder =
            format!("{prefix}{}", recorded.or(current.map(RelPath::as_str)).unwrap_or("."));
        let commits = self.sources.repository(url)?.history(reference.as_deref(), &folder)?;
        for commit in commits.into_iter().take(MAX_VERSIONS) {
            let source =
                self.sources.open(self.workspace, &origin.at(&commit), &self.source.config)?;
            if let Some(item) = self.matching(&source) {
                return Ok(Some((item, commit)));
            }
        }
        Ok(None)
    }

    fn matching(&self, source: &Source) -> Option<Item> {
        let item = source.item(source.offer(self.id)?).ok()?;
        folder_hash::matches(&item.files, self.hash).then(|| item.clone())
    }
}
