//! What the user has allowed the server to do. It is kept in their own data, since an agent can
//! edit anything in the project.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::manifest::Manifest;
use crate::sys::env::Env;
use crate::sys::files;

#[derive(Debug, Default, Serialize, Deserialize)]
struct Record {
    /// Of `[gate]`, and of what loosens `[mcp]`.
    settings: Option<Digest>,
    commands: BTreeSet<Digest>,
}

/// What holds under the manifest as it is now.
#[derive(Debug, Default)]
pub(crate) struct Approval {
    pub skips_review: bool,
    runs_any_verification: bool,
    commands: BTreeSet<Digest>,
}

impl Approval {
    /// Allows nothing if the settings are not those that were approved.
    pub(crate) fn read(env: &Env, root: &Path) -> Result<Self> {
        let saved = files::read_text(&file(env, root)?)?.unwrap_or_default();
        let record: Record = serde_json::from_str(&saved).unwrap_or_default();
        let manifest = Manifest::read(root)?.unwrap_or_default();
        if record.settings != Some(digest(&manifest)) {
            return Ok(Self::default());
        }
        let (skips_review, runs_any_verification) =
            (!manifest.mcp.review, manifest.mcp.any_verification);
        Ok(Self { skips_review, runs_any_verification, commands: record.commands })
    }

    pub(crate) fn allows(&self, command: &str) -> bool {
        self.commands.contains(&Digest::exact(command.as_bytes()))
    }

    pub(crate) fn allows_verification(&self, command: &str) -> bool {
        self.runs_any_verification || self.allows(command)
    }
}

/// `manifest` and `commands` are those that the user was shown.
pub(crate) fn grant(
    env: &Env,
    root: &Path,
    manifest: &Manifest,
    commands: &[String],
) -> Result<()> {
    let commands = commands.iter().map(|command| Digest::exact(command.as_bytes())).collect();
    let record = Record { settings: Some(digest(manifest)), commands };
    files::write_atomically(&file(env, root)?, serde_json::json!(record).to_string().as_bytes())
}

pub(crate) fn revoke(env: &Env, root: &Path) -> Result<()> {
    Ok(files::optional(fs_err::remove_file(file(env, root)?)).map(drop)?)
}

fn digest(manifest: &Manifest) -> Digest {
    let settings =
        serde_json::json!([manifest.gate, manifest.mcp.review, manifest.mcp.any_verification]);
    Digest::exact(settings.to_string().as_bytes())
}

fn file(env: &Env, root: &Path) -> Result<PathBuf> {
    Ok(env.data_folder_for(root)?.join("approval.json"))
}
