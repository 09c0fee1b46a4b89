//! What every kind is rendered with: the chosen hosts, the templates, and frames. No I/O.

pub mod frame;
pub(crate) mod gaps;
pub mod references;
mod rendered;
pub(crate) mod review;
pub mod routes;
pub mod targets;

use std::collections::BTreeMap;

use crate::base::content::Blob;
use crate::model::item::Kind;
use crate::model::platforms::Platforms;
use crate::model::plugin_layout::PLUGIN_ROOT;
use crate::model::slot::Slot;
use crate::model::templates::Templates;
pub use rendered::Rendered;
pub use review::hidden_text;
use routes::Routes;
use targets::Targets;

/// Goes up whenever the same item would render to other bytes. The lock records it, so that
/// teammates with different releases do not undo each other's work.
pub const VERSION: u32 = 2;

pub struct Renderer {
    /// Every platform that is known, chosen or not.
    pub platforms: Platforms,
    pub targets: Targets,
    pub templates: Templates,
    pub routes: Routes,
    /// The host parts of our own hooks and server. Which files they go to depends on what the project
    /// has already, so the engine fills this in.
    pub built_in: BTreeMap<Kind, BTreeMap<Slot, Blob>>,
    /// `None` in a project.
    pub library: Option<LibraryFolders>,
}

impl Renderer {
    pub fn built_in_parts(&self, kind: Kind) -> BTreeMap<Slot, Blob> {
        self.built_in.get(&kind).cloned().unwrap_or_default()
    }
}

/// The real folders of the user's library. It has no project that a path could start from.
#[derive(Debug, Clone)]
pub struct LibraryFolders {
    pub home: String,
    pub root: String,
}

impl LibraryFolders {
    /// A plugin is like a library whose folder only the host knows.
    pub fn for_plugin() -> Self {
        Self { home: "~".to_owned(), root: PLUGIN_ROOT.to_owned() }
    }

    pub fn is_plugin(&self) -> bool {
        self.root == PLUGIN_ROOT
    }
}
