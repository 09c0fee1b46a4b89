use crate::base::error::Result;
use crate::cli::driver::{Driver, Preview};
use crate::cli::personal::Local;
use crate::cli::{Context, Exit};
use crate::ops::remove::{self, Options};
use crate::plan::{Action, Plan};

/// Remove items, a source or a host, from the disk and from the manifest
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  skillfoundry remove pdf\n  skillfoundry remove --platform gemini"
)]
pub(crate) struct Args {
    /// Items or sources to remove; `source/item` leaves out one that is not installed
    #[arg(value_name = "ITEM", required_unless_present = "platform")]
    names: Vec<String>,
    /// Hosts to stop installing for
    #[arg(short, long, value_name = "PLATFORM", value_delimiter = ',')]
    platform: Vec<String>,
    /// Remove the named items even if they are edited
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    preview: Preview,
    #[command(flatten)]
    layer: Local,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let options = Options { names: args.names, platforms: args.platform, force: args.force };
    let driver =
        Driver::open(context, &args.layer.installation(context, &options.names)?, args.preview)?;
    let plan = plan(&driver, &options);
    Ok(driver.finish("remove", plan)?.exit)
}

/// An item that is held for its edits must stay in the manifest, which takes a second plan.
fn plan(driver: &Driver, options: &Options) -> Result<Plan> {
    let workspace = &driver.session.workspace;
    let first = driver.plan(&remove::request(workspace, &driver.sources, options, &[])?)?;
    let held: Vec<_> =
        first.outcomes.iter().filter(|outcome| outcome.action == Action::Held).collect();
    if held.is_empty() {
        return Ok(first);
    }
    let spared: Vec<_> = held.iter().map(|outcome| outcome.id.clone()).collect();
    let mut second =
        driver.plan(&remove::request(workspace, &driver.sources, options, &spared)?)?;
    for outcome in second.outcomes.iter_mut().filter(|outcome| outcome.is_installed) {
        if let Some(held) = held.iter().find(|held| held.id == outcome.id) {
            outcome.clone_from(held);
        }
    }
    Ok(second)
}
