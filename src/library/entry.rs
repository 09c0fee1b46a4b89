//! One item of the library, and the layer that it is in.

use std::path::PathBuf;

use serde::Serialize;
use strum::IntoStaticStr;

use crate::base::content::Tree;
use crate::kind;
use crate::model::item::{Item, ItemId};
use crate::model::name::Name;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Layer {
    /// One person's, in the project.
    Local,
    Project,
    Global,
    /// In the binary, and not installed.
    Bundled,
}

#[derive(Debug, Clone)]
pub(crate) struct Entry {
    pub id: ItemId,
    pub layer: Layer,
    /// `None` if it is not managed.
    pub source: Option<Name>,
    pub description: String,
    /// The real path of each copy.
    pub copies: Vec<PathBuf>,
    /// All the files of a bundled item, or the contract of an installed agent.
    pub(super) known_files: Option<Tree>,
}

impl Layer {
    pub(crate) fn as_str(self) -> &'static str {
        self.into()
    }
}

impl Entry {
    /// For an item that is in memory, and not installed.
    pub(super) fn from_item(item: &Item, source: Option<Name>) -> Self {
        Self {
            id: item.id.clone(),
            layer: Layer::Bundled,
            source,
            description: description(item).unwrap_or_default(),
            copies: Vec::new(),
            known_files: Some(item.files.clone()),
        }
    }

    pub(crate) fn lies_in(&self, folders: &[PathBuf]) -> bool {
        self.copies.iter().any(|copy| folders.iter().any(|folder| copy.parent() == Some(folder)))
    }
}

pub(super) fn description(item: &Item) -> Option<String> {
    kind::describe(item.id.kind, item.main_text()?)
}
