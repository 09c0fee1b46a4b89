use indicatif::DecimalBytes;

use crate::base::error::Result;
use crate::base::text::count;
use crate::cli::paths::shown;
use crate::cli::{Context, Exit};
use crate::ops::cache::{CachedRepository, Pruning};

const MEGABYTE: u64 = 1_000_000;

/// Manage the cache of git sources
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  skillfoundry cache prune")]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Delete the sources that no project uses, and then the oldest, down to a size
    ///
    /// Installed files stay as they are. A source is fetched again when it is next needed.
    #[command(
        after_help = "Examples:\n  skillfoundry cache prune\n  skillfoundry cache prune --max-size 0"
    )]
    Prune {
        /// How much may stay
        #[arg(long, value_name = "MB", default_value_t = 1000)]
        max_size: u64,
        /// Show what would be deleted, and delete nothing
        #[arg(long)]
        dry_run: bool,
    },
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let Args { command: Command::Prune { max_size, dry_run } } = args;
    let ui = context.ui;
    let pruning = Pruning::new(&context.env, max_size.saturating_mul(MEGABYTE))?;
    if !dry_run {
        pruning.apply()?;
    }
    if ui.json {
        let Pruning { removed, kept } = pruning;
        ui.print_json(
            &serde_json::json!({ "applied": !dry_run, "removed": removed, "kept": kept }),
        );
        return Ok(Exit::Done);
    }
    for repository in &pruning.removed {
        ui.out(format!(
            "- {}  {}",
            shown(&context.env, &repository.path),
            DecimalBytes(repository.bytes)
        ));
    }
    let verb = if dry_run { "Would delete" } else { "Deleted" };
    ui.status(format!("{verb} {}, leaving {}", total(&pruning.removed), total(&pruning.kept)));
    Ok(Exit::Done)
}

fn total(repositories: &[CachedRepository]) -> String {
    let bytes = DecimalBytes(repositories.iter().map(|repository| repository.bytes).sum());
    format!("{} ({bytes})", count(repositories.len(), "source"))
}
