//! `--local`, and what `disable` and `enable` share.

use super::driver::{Driver, Preview};
use super::{Context, Exit};
use crate::base::error::Result;
use crate::engine::Request;
use crate::ops::personal;
use crate::state::git_exclude;
use crate::state::installation::{Installation, InstallationLayer};

#[derive(Debug, Clone, Copy, clap::Args)]
pub(crate) struct Local {
    /// Work on your personal layer, `skillfoundry.local.toml`, which git does not see
    #[arg(long, conflicts_with = "global")]
    pub local: bool,
}

impl Local {
    /// Without the flag, the personal installation only if it alone has the named items.
    pub(crate) fn installation(self, context: &Context, names: &[String]) -> Result<Installation> {
        let installation = context.installation()?;
        if !self.local {
            return personal::site_with(&context.env, installation, names);
        }
        git_exclude::repository(&installation.root)?;
        Ok(installation.in_layer(InstallationLayer::Personal))
    }
}

/// Repeats a whole `sync` or `update` of the team's installation in the personal one. One JSON document
/// describes one installation, so with `--json` that takes `--local`.
pub(crate) fn repeat(
    context: &Context,
    installation: &Installation,
    command: &str,
    request: &Request,
    preview: Preview,
) -> Result<Exit> {
    let is_whole = installation.layer == InstallationLayer::Team
        && request.only.is_empty()
        && !context.ui.json;
    let Some(own) = personal::existing(installation).filter(|_| is_whole) else {
        return Ok(Exit::Done);
    };
    context.ui.status("In your personal layer:");
    Ok(Driver::open(context, &own, preview)?.run(command, |_| Ok(request.clone()))?.exit())
}

pub(crate) fn set_disabled(context: &Context, names: &[String], is_off: bool) -> Result<Exit> {
    let ui = context.ui;
    let installation =
        Local { local: true }.installation(context, &[])?.in_layer(InstallationLayer::Team);
    let (ids, warnings) = personal::set_disabled(&context.env, &installation, names, is_off)?;
    if ui.json {
        ui.print_json(
            &serde_json::json!({ "items": ids, "disabled": is_off, "warnings": warnings }),
        );
        return Ok(Exit::Done);
    }
    for id in ids {
        ui.status(format!(
            "Turned {id} {} for you, in this project",
            if is_off { "off" } else { "on" }
        ));
    }
    for warning in warnings {
        ui.warn(warning);
    }
    Ok(Exit::Done)
}
