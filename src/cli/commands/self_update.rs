//! `self-update`

use crate::base::error::{Error, Result};
use crate::cli::{Context, Exit};
use crate::release::Installation;

/// Upgrade this program, from the address that it was installed from
///
/// If npm, Homebrew or cargo installed it, this names that manager's command and changes nothing.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  skillfoundry self-update\n  skillfoundry self-update 0.2.0")]
pub(crate) struct Args {
    /// The release to install, which may be an older one
    #[arg(value_name = "VERSION", default_value = "latest")]
    release: String,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let Context { env, ui, .. } = context;
    let installation = Installation::current(env, &args.release)?;
    let address = installation.shown_address();
    if context.offline && installation.is_remote() {
        return Err(Error::new(format!("cannot reach `{address}` with `--offline`"))
            .hint("run it again without `--offline`"));
    }
    ui.status(format!("Checking {address}"));
    let upgrade = installation.upgrade(env, &args.release)?;
    if ui.verbose {
        ui.status(upgrade.log.trim_end());
    }
    if ui.json {
        ui.print_json(&upgrade);
    } else if upgrade.before == upgrade.after {
        ui.status(format!("skillfoundry is already at {}", upgrade.after));
    } else {
        ui.status(format!("Updated skillfoundry from {} to {}", upgrade.before, upgrade.after));
        ui.hint(
            "run `skillfoundry update --all` to give your projects this release's bundled pack",
        );
    }
    Ok(Exit::Done)
}
