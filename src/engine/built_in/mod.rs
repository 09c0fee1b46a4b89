//! Our own instruction block, hooks and server entry. They are items like any other, but that keys
//! of the manifest turn them on, and their text is made here and not read from a source.

mod instruction_files;
mod instructions;

use std::collections::BTreeMap;

use serde_json::Value;

use super::request::SuppliedItem;
use super::{Workspace, routes};
use crate::base::content::{Blob, Tree};
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;
use crate::form::entry;
use crate::manifest::Manifest;
use crate::manifest::source::BUILT_IN;
use crate::model::item::{BUILT_IN_NAME, Item, ItemId, Kind};
use crate::model::name::Name;
use crate::model::platform::{Platform, Scope, SettingsFile};
use crate::model::revision::Revision;
use crate::model::slot::Slot;
use crate::render::Renderer;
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

/// Tells `renderer` where each built-in item that is on goes. `failures` gains each file that
/// cannot be used.
pub(super) fn place(
    workspace: &Workspace,
    manifest: &Manifest,
    renderer: &mut Renderer,
    files: &SharedFiles,
    failures: &mut Vec<Error>,
) {
    let is_in_project = workspace.installation.scope == Scope::Project;
    let hosts: Vec<_> = renderer.targets.0.iter().map(|target| &target.platform).collect();
    for built_in in BuiltIn::ALL.into_iter().filter(|built_in| built_in.is_on(manifest)) {
        match built_in {
            BuiltIn::Instructions | BuiltIn::Hooks if !is_in_project => {}
            BuiltIn::Instructions => {
                let of_rules = renderer.routes.rules.as_deref().unwrap_or_default();
                renderer.routes.instructions =
                    instruction_files::choose(workspace, files, &hosts, of_rules, failures);
            }
            BuiltIn::Hooks | BuiltIn::Server => {
                let parts = entries(workspace, built_in, &hosts, failures);
                renderer.built_in.insert(built_in.kind(), parts);
            }
        }
    }
}

/// The entries of our hooks or our server, in the settings files that they go to.
fn entries(
    workspace: &Workspace,
    built_in: BuiltIn,
    hosts: &[&Platform],
    failures: &mut Vec<Error>,
) -> BTreeMap<Slot, Blob> {
    let Workspace { env, installation, .. } = workspace;
    let mut entries = BTreeMap::new();
    for place in routes::settings_places(env, installation, hosts, &|host| built_in.files(host)) {
        let place = match place {
            Ok(place) => place,
            Err(error) => {
                failures.push(error);
                continue;
            }
        };
        for (pointer, value) in place.file.entries {
            let value = if entry::is_list(&pointer) { Value::Array(vec![value]) } else { value };
            entries.insert(Slot::entry(&place.label, pointer), entry::to_blob(&value));
        }
    }
    entries
}

/// The built-in items that have a slot. The instructions name the skills in `lock`.
pub(super) fn items(
    manifest: &Manifest,
    renderer: &Renderer,
    lock: &Lock,
    notes: &mut Vec<String>,
) -> Result<Vec<SuppliedItem>> {
    let mut items = Vec::new();
    let has_slot = |built_in: &BuiltIn| match built_in {
        BuiltIn::Instructions => !renderer.routes.instructions.is_empty(),
        _ => !renderer.built_in_parts(built_in.kind()).is_empty(),
    };
    for built_in in BuiltIn::ALL.into_iter().filter(has_slot) {
        let mut files = Tree::new();
        if built_in == BuiltIn::Instructions {
            let text = instructions::text(&manifest.instructions, renderer, lock, notes)?;
            files.insert(RelPath::fixed(built_in.kind().main_file()), Blob::new(text));
        }
        let item = Item::new(built_in.id(), None, files);
        let source = Name::new(BUILT_IN)?;
        items.push(SuppliedItem { item, source, revision: Revision::None, adopted: None });
    }
    Ok(items)
}
