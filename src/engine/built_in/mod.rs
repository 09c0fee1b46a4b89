//! Our own instruction block, hooks and server entry. They are items like any other, but that keys
//! of the manifest turn them on, and their text is made here and not read from a source.

mod instructions;
mod settings;

use std::collections::BTreeMap;

use super::Workspace;
use super::request::SuppliedItem;
use crate::base::content::{Blob, Tree};
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;
use crate::manifest::Manifest;
use crate::manifest::source::BUILT_IN;
use crate::model::item::{BUILT_IN_NAME, Item, ItemId, Kind};
use crate::model::name::Name;
use crate::model::platform::{Platform, Scope, SettingsFile};
use crate::model::revision::Revision;
use crate::model::slot::Slot;
use crate::render::Renderer;
use crate::render::targets::Targets;
use crate::state::lock::Lock;
use crate::state::shared_files::SharedFiles;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum BuiltIn {
    Instructions,
    Hooks,
    Server,
}

impl BuiltIn {
    pub(crate) const ALL: [Self; 3] = [Self::Instructions, Self::Hooks, Self::Server];

    pub(crate) fn kind(self) -> Kind {
        match self {
            Self::Instructions => Kind::Rule,
            Self::Hooks => Kind::Hook,
            Self::Server => Kind::Mcp,
        }
    }

    /// The manifest's table whose `enabled` turns it on.
    pub(crate) fn table(self) -> &'static str {
        match self {
            Self::Instructions => "instructions",
            Self::Hooks => "hooks",
            Self::Server => "mcp",
        }
    }

    pub(crate) fn how_to_turn_off(self) -> &'static str {
        match self {
            Self::Instructions => {
                "set `enabled = false` under `[instructions]`, and run `skillfoundry sync`"
            }
            Self::Hooks => "run `skillfoundry hook remove`",
            Self::Server => "run `skillfoundry mcp remove`",
        }
    }

    pub(crate) fn is_on(self, manifest: &Manifest) -> bool {
        match self {
            Self::Instructions => manifest.instructions.enabled,
            Self::Hooks => manifest.hooks.enabled,
            Self::Server => manifest.mcp.enabled,
        }
    }

    /// The settings files that a host takes it in.
    pub(crate) fn files(self, platform: &Platform) -> &[SettingsFile] {
        match self {
            Self::Instructions => &[],
            Self::Hooks => &platform.hooks,
            Self::Server => &platform.mcp,
        }
    }

    pub(crate) fn id(self) -> ItemId {
        ItemId { kind: self.kind(), name: Name::new(BUILT_IN_NAME).expect("it is a valid name") }
    }
}

/// The host parts of each built-in item that is on. `failures` gains each file that cannot be used.
pub(super) fn host_parts(
    workspace: &Workspace,
    manifest: &Manifest,
    targets: &Targets,
    files: &SharedFiles,
    failures: &mut Vec<Error>,
) -> BTreeMap<Kind, BTreeMap<Slot, Blob>> {
    let mut all = BTreeMap::new();
    for built_in in BuiltIn::ALL.into_iter().filter(|built_in| built_in.is_on(manifest)) {
        let parts = match built_in {
            BuiltIn::Instructions if workspace.site.scope == Scope::Global => BTreeMap::new(),
            BuiltIn::Instructions => instructions::frames(workspace, targets, files, failures),
            _ => settings::entries(workspace, targets, &|host| built_in.files(host), failures),
        };
        if !parts.is_empty() {
            all.insert(built_in.kind(), parts);
        }
    }
    all
}

/// The built-in items that have a slot. The instructions name the skills in `lock`.
pub(super) fn items(
    manifest: &Manifest,
    renderer: &Renderer,
    lock: &Lock,
    notes: &mut Vec<String>,
) -> Result<Vec<SuppliedItem>> {
    let mut items = Vec::new();
    for built_in in BuiltIn::ALL.into_iter().filter(|it| renderer.built_in.contains_key(&it.kind()))
    {
        let mut files = Tree::new();
        if built_in == BuiltIn::Instructions {
            let text = instructions::text(&manifest.instructions, renderer, lock, notes)?;
            files.insert(RelPath::fixed(built_in.kind().main_file()), Blob::new(text));
        }
        let item = Item::new(built_in.id(), None, files);
        items.push(SuppliedItem {
            item,
            source: Name::new(BUILT_IN)?,
            revision: Revision::None,
            adopted: None,
        });
    }
    Ok(items)
}
