//! One proposed change to a skill, as it is stored.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::content::Blob;
use crate::base::digest::Digest;
use crate::base::rel_path::RelPath;
use crate::model::item::{ItemId, Kind, SKILL_FILE};
use crate::model::name::Name;
use crate::model::platform::Scope;
use crate::ops::patch::file_patch;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Proposal {
    pub skill: Name,
    pub action: Action,
    pub reason: String,
    /// Each file that changes, as it was when proposed and as it is to be.
    pub files: BTreeMap<RelPath, Texts>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Action {
    Save,
    /// Holds the skill's revision, since a later edit must not go unseen.
    Delete(Digest),
    /// Brings a deleted skill back, by undoing this entry of the history.
    Undelete(u64),
}

/// `None` where there is no such file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Texts {
    pub old: Option<String>,
    pub new: Option<String>,
}

impl Proposal {
    /// A digest of the content, so that an id names exactly what a person has read.
    pub(crate) fn id(&self, scope: Scope) -> String {
        Digest::exact(serde_json::json!([self, scope]).to_string().as_bytes()).to_string()[..12]
            .to_owned()
    }

    pub(crate) fn verb(&self) -> &'static str {
        match self.action {
            Action::Save if self.files.get(SKILL_FILE).is_some_and(|it| it.old.is_none()) => {
                "create"
            }
            Action::Save => "change",
            Action::Delete(_) => "delete",
            Action::Undelete(_) => "bring back",
        }
    }

    pub(crate) fn patch(&self) -> String {
        let patch = |(file, texts): (&RelPath, &Texts)| {
            let [old, new] = [&texts.old, &texts.new].map(|text| text.clone().map(Blob::new));
            file_patch(&format!("{}/{file}", self.skill), old.as_ref(), new.as_ref(), None)
        };
        self.files.iter().filter_map(patch).collect()
    }

    pub(super) fn item(&self) -> ItemId {
        ItemId { kind: Kind::Skill, name: self.skill.clone() }
    }
}
