//! Turning the hooks or the server on and off. The planner then writes each host's entries.

use crate::base::error::Result;
use crate::engine::{Request, Workspace};
use crate::manifest::{self, Manifest};
use crate::model::platform::{Platform, SettingsFile};
use crate::ops::init;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Feature {
    Hooks,
    Server,
}

impl Feature {
    pub(crate) fn all_on(manifest: &Manifest) -> impl Iterator<Item = Self> {
        [Self::Hooks, Self::Server].into_iter().filter(|feature| feature.is_on(manifest))
    }

    fn is_on(self, manifest: &Manifest) -> bool {
        match self {
            Self::Hooks => manifest.hooks.enabled,
            Self::Server => manifest.mcp.enabled,
        }
    }

    pub(crate) fn files(self, platform: &Platform) -> &[SettingsFile] {
        match self {
            Self::Hooks => &platform.hooks,
            Self::Server => &platform.mcp,
        }
    }

    pub(crate) fn request(self, workspace: &Workspace, enabled: bool) -> Result<Request> {
        if self.is_on(&workspace.manifest) == enabled {
            return Ok(Request::default());
        }
        let table = if self == Self::Hooks { "hooks" } else { "mcp" };
        let text = init::manifest_with_platforms(workspace)?;
        let manifest = Some(manifest::edit::set(&text, &[table, "enabled"], &enabled.into())?);
        Ok(Request { manifest, ..Request::default() })
    }
}
