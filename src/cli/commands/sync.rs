use std::collections::BTreeSet;

use crate::base::error::Result;
use crate::cli::all_projects::{self, Change, Reach};
use crate::cli::driver::{Driver, OnConflict, Preview};
use crate::cli::personal::{self, Local};
use crate::cli::{Context, Exit};
use crate::engine::Request;
use crate::ops::projects::{self, Rollout};
use crate::ops::status;
use crate::state::installation::InstallationLayer;

/// Make the files match the manifest and the lock, and carry edits across hosts
///
/// Reads a source outside the project only if its table in the manifest has changed.
#[derive(Debug, clap::Args)]
#[command(mut_arg("local", |local| local.conflicts_with_all(["all", "group", "recursive"])))]
#[command(
    after_help = "Examples:\n  skillfoundry sync\n  skillfoundry sync --all --check\n  skillfoundry sync --check --recursive --no-edits\n  skillfoundry sync pdf --from claude\n  skillfoundry sync pdf --share"
)]
pub(crate) struct Args {
    /// Items or sources to sync [default: all]
    #[arg(value_name = "ITEM")]
    names: Vec<String>,
    #[command(flatten)]
    reach: Reach,
    /// In this folder's project and in every project nested below it
    #[arg(long, conflicts_with_all = ["all", "group", "global"])]
    recursive: bool,
    /// Make an edited item fail the check too
    #[arg(long, requires = "check")]
    no_edits: bool,
    /// Where copies clash, keep this host's text
    #[arg(long, value_name = "PLATFORM", requires = "names")]
    from: Option<String>,
    /// Publish edits that only git-ignored copies hold, so that the team gets them
    #[arg(long, requires = "names")]
    share: bool,
    /// How to settle a clash with a source inside the project [default: ask on a terminal, else hold]
    #[arg(long, value_name = "HOW")]
    on_conflict: Option<OnConflict>,
    #[command(flatten)]
    preview: Preview,
    #[command(flatten)]
    layer: Local,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let request =
        Request { only: args.names, from: args.from, share: args.share, ..Request::default() };
    let projects = if args.recursive {
        Some(projects::list_below(&context.env, &context.env.cwd)?)
    } else {
        args.reach.projects(context)?
    };
    if let Some(projects) = projects {
        let Args { preview, on_conflict, no_edits, .. } = args;
        let rollout = &Rollout::default();
        let change =
            Change { command: "sync", request: &request, preview, on_conflict, rollout, no_edits };
        return all_projects::change(context, projects, &change);
    }
    personal::in_each(context, &args.layer.targets(context, &request.only)?, |target| {
        let installation = &target.installation;
        let mut driver = Driver::open_layer(context, installation, args.preview)?;
        driver.on_conflict = args.on_conflict;
        let mut plan = driver.plan(&Request { only: target.names.clone(), ..request.clone() });
        if args.no_edits
            && (args.layer.local || installation.layer == InstallationLayer::Team)
            && let Ok(plan) = &mut plan
        {
            status::refuse_edits(plan, &BTreeSet::new());
        }
        let finished = driver.finish("sync", plan)?;
        if finished.was_applied {
            context.register(installation);
        }
        Ok(finished.report())
    })
}
