//! An adoption as it is put together: the request, and what to tell the user.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::places;
use super::record::Record;
use crate::base::content::{Blob, Tree};
use crate::base::error::{Error, Result};
use crate::engine::{Request, Workspace};
use crate::manifest::Manifest;
use crate::model::item::ItemId;
use crate::model::platform::Platform;
use crate::ops::init;
use crate::plan::{Change, NodeId, Role};
use crate::state::snapshot::TextSnapshot;

#[derive(Default)]
pub(crate) struct Adoption {
    pub request: Request,
    /// The hand-written items that become the project's own.
    pub moves: Vec<Move>,
    pub notes: Vec<String>,
    /// What was left as it is.
    pub failures: Vec<Error>,
    /// Local sources that may be read from now on, because the project has their content already.
    pub allowed_folders: Vec<PathBuf>,
    pub(super) record: Record,
    record_file: TextSnapshot,
}

/// Where one item was, and where its source is from now on.
#[derive(Debug, serde::Serialize)]
pub(crate) struct Move {
    #[serde(flatten)]
    pub id: ItemId,
    pub from: Vec<String>,
    pub to: String,
}

impl Adoption {
    pub(super) fn new(workspace: &Workspace) -> Result<Self> {
        let (record_file, record) = Record::read(workspace)?;
        Ok(Self { record, record_file, ..Self::default() })
    }

    /// Adds the writing of the record to the request.
    pub(super) fn finish(mut self) -> Self {
        let text = std::mem::take(&mut self.record).into_text();
        let change = Change::of_text(&self.record_file, text.as_deref(), Role::Precious);
        self.request.changes.extend(change);
        self
    }

    pub(super) fn delete_file(&mut self, path: PathBuf, blob: &Blob) {
        self.request.changes.push(Change::deletion(path, blob.version, Role::Precious));
    }

    pub(super) fn delete_files(&mut self, folder: &Path, files: &Tree) {
        for (file, blob) in files {
            self.delete_file(file.under(folder), blob);
        }
    }

    pub(super) fn delete_link(&mut self, path: PathBuf) -> Result<()> {
        let before = Some(NodeId::Link { link: fs_err::read_link(&path)? });
        self.request.changes.push(Change::new(path, before, None, Role::Precious));
        Ok(())
    }

    /// Makes the manifest cover the hosts that these folders and files were written for.
    pub(super) fn keep_serving(
        &mut self,
        workspace: &Workspace,
        folders: &BTreeSet<PathBuf>,
    ) -> Result<()> {
        let text = self.request.manifest.take().or_else(|| workspace.manifest_file.text.clone());
        let chosen = Manifest::parse(text.as_deref().unwrap_or(""))?.platforms;
        let mut hosts = workspace.platforms.choose(&chosen)?;
        let detected = init::default_platforms(workspace);
        for folder in folders {
            let mut owners: Vec<&Platform> = workspace.platforms.all().iter().collect();
            owners.retain(|host| places::owns(workspace, host, folder));
            if owners.iter().any(|owner| hosts.contains(owner)) {
                continue;
            }
            // Of the hosts that share a folder, those that are detected are meant, or else all.
            if owners.iter().any(|owner| detected.contains(owner)) {
                owners.retain(|owner| detected.contains(owner));
            }
            hosts.extend(owners);
        }
        let platforms: Vec<String> = hosts.iter().map(|host| host.id.clone()).collect();
        self.request.manifest = Some(init::with_platforms(workspace, text, &platforms)?);
        Ok(())
    }
}
