//! Every skill and agent within reach: the project's, then the user's, then the bundled ones.

mod contract;
mod entry;
mod scan;
pub(crate) mod search;

use std::path::Path;

use jiff::Timestamp;

use crate::base::content::{Blob, Tree};
use crate::base::error::{Error, Result};
use crate::engine::Workspace;
use crate::model::item::{ItemId, Kind};
use crate::model::name::Name;
use crate::model::platform::{Platform, SameName, Scope};
use crate::state::installation::{Installation, InstallationLayer};
use crate::sys::env::Env;
use crate::user::usage;
pub(crate) use contract::contract_text;
pub(crate) use entry::{Entry, Layer};
pub(crate) use scan::{folders_any_host_reads, folders_read, installed_files};

#[derive(Default)]
pub(crate) struct Library {
    /// `None` outside a project, and for the user's library alone.
    pub project: Option<Workspace>,
    pub global: Option<Workspace>,
    /// `None` unless this person has a layer of their own in the project.
    pub personal: Option<Workspace>,
    /// By id, and for one id the entry that counts comes first.
    pub entries: Vec<Entry>,
}

impl Library {
    pub(crate) fn read(env: &Env, only_global: bool) -> Result<Self> {
        let in_reach = Installation::in_reach(env, only_global)?;
        let read = |scope| {
            let installation = in_reach.iter().find(|installation| installation.scope == scope);
            installation.map(|installation| Workspace::read(env, installation)).transpose()
        };
        let (project, global) = rayon::join(|| read(Scope::Project), || read(Scope::Global));
        let project = project?;
        let global = global?;
        let installations = || project.iter().chain(&global);
        let mut entries: Vec<Entry> = installations().flat_map(scan::installed).collect();
        let read_layer = |layer| {
            let installation = project.as_ref().map(|team| team.installation.in_layer(layer));
            installation
                .filter(Installation::is_set_up)
                .map(|installation| Workspace::read(env, &installation))
                .transpose()
        };
        let personal = read_layer(InstallationLayer::Personal)?;
        if let Some(mirror) = read_layer(InstallationLayer::Mirror)? {
            for entry in entries.iter_mut().filter(|entry| entry.layer == Layer::Project) {
                entry.copies.extend(mirror.copies_of(&entry.id));
            }
        }
        entries.extend(personal.iter().flat_map(scan::installed));
        for workspace in installations() {
            entries.extend(scan::unmanaged(workspace, &entries));
        }
        entries.extend(scan::bundled(&entries));
        entries.sort_by(|a, b| (&a.id, a.layer).cmp(&(&b.id, b.layer)));
        Ok(Self { project, global, personal, entries })
    }

    pub(crate) fn workspace(&self, layer: Layer) -> Option<&Workspace> {
        match layer {
            Layer::Local => self.personal.as_ref(),
            Layer::Project => self.project.as_ref(),
            Layer::Global => self.global.as_ref(),
            Layer::Bundled => None,
        }
    }

    /// The entries that nothing shadows.
    pub(crate) fn winners(&self) -> impl Iterator<Item = &Entry> {
        self.entries.chunk_by(|a, b| a.id == b.id).map(|namesakes| &namesakes[0])
    }

    /// The skills that nothing shadows.
    pub(crate) fn skills(&self) -> impl Iterator<Item = &Entry> {
        self.winners().filter(|entry| entry.id.kind == Kind::Skill)
    }

    pub(crate) fn find_skill(&self, name: &str) -> Result<&Entry> {
        let name = Name::new(name)?;
        self.skills().find(|entry| entry.id.name == name).ok_or_else(|| {
            let names = self.skills().map(|entry| entry.id.name.as_str());
            Error::new(format!("there is no skill `{name}`")).suggest(name.as_str(), names)
        })
    }

    /// The entries of one id, the winner first.
    pub(crate) fn namesakes(&self, id: &ItemId) -> &[Entry] {
        let start = self.entries.partition_point(|entry| entry.id < *id);
        &self.entries[start..self.entries.partition_point(|entry| entry.id <= *id)]
    }

    /// The winner that a user's word means. A skill comes before an agent of the same name.
    pub(crate) fn find(&self, word: &str) -> Result<&Entry> {
        self.winners().find(|entry| entry.id.answers_to(word)).ok_or_else(|| {
            let names = self.winners().map(|entry| entry.id.name.as_str());
            Error::new(format!("the library has nothing named `{word}`")).suggest(word, names)
        })
    }

    /// What an entry hides or is hidden by, and which hosts choose otherwise.
    pub(crate) fn shadowing(&self, entry: &Entry) -> Vec<String> {
        let [winner, others @ ..] = self.namesakes(&entry.id) else { return Vec::new() };
        let which = |other: &Entry| match other.source {
            None if other.layer == entry.layer => "the hand-written one".to_owned(),
            _ if other.layer == entry.layer => "the installed one".to_owned(),
            _ => format!("the {} one", other.layer.as_str()),
        };
        let mut notes: Vec<String> = if std::ptr::eq(winner, entry) {
            others.iter().map(|other| format!("shadows {}", which(other))).collect()
        } else {
            vec![format!("shadowed by {}", which(winner))]
        };
        let global = others.iter().find(|other| other.layer == Layer::Global);
        if let Some(global) = global
            && winner.layer == Layer::Project
        {
            let hosts = self.hosts().into_iter();
            let sees_both = hosts.filter(|host| self.sees(host, winner) && self.sees(host, global));
            notes.extend(sees_both.filter_map(|host| choice_of(host, entry.id.kind)));
        }
        notes
    }

    /// The project's hosts, else those of the user's library, else all.
    pub(crate) fn hosts(&self) -> Vec<&Platform> {
        let mut installations = self.project.iter().chain(&self.global);
        let all = installations.clone().next().map(|it| it.platforms.usual());
        let chosen = installations.find_map(|it| {
            it.platforms.choose(&it.manifest.platforms).ok().filter(|hosts| !hosts.is_empty())
        });
        chosen.or(all).unwrap_or_default()
    }

    /// Whether an entry has a copy in a folder that the host reads.
    pub(crate) fn sees(&self, host: &Platform, entry: &Entry) -> bool {
        let folders = self.workspace(entry.layer).map(|it| folders_read(it, host, entry.id.kind));
        entry.lies_in(&folders.unwrap_or_default())
    }

    /// A skill's files, without links and the user's git-ignored ones, or an agent's contract.
    /// They are those of the first copy that was edited, if one was.
    pub(crate) fn files(&self, entry: &Entry) -> Result<Tree> {
        match (&entry.known_files, self.workspace(entry.layer)) {
            (None, Some(workspace)) => {
                Ok(scan::versions(workspace, &entry.id, &entry.copies)?.remove(0))
            }
            (known_files, _) => Ok(known_files.clone().unwrap_or_default()),
        }
    }

    pub(crate) fn main_file(&self, entry: &Entry) -> Result<Blob> {
        let main = self.files(entry)?.remove(entry.id.kind.main_file());
        main.ok_or_else(|| Error::new(format!("{} has no text", entry.id)))
    }

    pub(crate) fn last_loaded(&self, env: &Env, entry: &Entry) -> Option<Timestamp> {
        if entry.id.kind != Kind::Skill {
            return None;
        }
        let root = if entry.layer == Layer::Project { self.project_root() } else { None };
        usage::last_loaded(env, root, entry.id.name.as_str())
    }

    pub(crate) fn project_root(&self) -> Option<&Path> {
        self.project.as_ref().map(|workspace| workspace.installation.root.as_path())
    }
}

/// What a host does with a name that the project and the user both have, unless the project wins.
pub(crate) fn choice_of(host: &Platform, kind: Kind) -> Option<String> {
    match host.loading(kind)?.same_name {
        SameName::ProjectWins => None,
        SameName::UserWins => Some(format!("{} loads the global one", host.name)),
        SameName::BothScopes | SameName::EveryCopy => Some(format!("{} lists both", host.name)),
    }
}
