use crate::base::error::Result;
use crate::cli::all_projects;
use crate::cli::driver::{Driver, OnConflict, Preview};
use crate::cli::{Context, Exit};
use crate::engine::Request;

/// Make the files match the manifest and the lock, and carry edits across hosts
///
/// Reads a source outside the project only if its table in the manifest has changed.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  skillfoundry sync\n  skillfoundry sync --all --check\n  skillfoundry sync pdf --from claude\n  skillfoundry sync pdf --share"
)]
pub struct Args {
    /// Items or sources to sync [default: all]
    #[arg(value_name = "ITEM")]
    names: Vec<String>,
    /// In every registered project
    #[arg(long)]
    all: bool,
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
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let request =
        Request { only: args.names, from: args.from, share: args.share, ..Request::default() };
    if args.all {
        return all_projects::change(context, "sync", &request, args.preview, args.on_conflict);
    }
    let site = context.site()?;
    let mut driver = Driver::open(context, &site, args.preview)?;
    driver.on_conflict = args.on_conflict;
    let finished = driver.run("sync", |_| Ok(request))?;
    if finished.was_applied {
        context.register(&site);
    }
    Ok(finished.exit())
}
