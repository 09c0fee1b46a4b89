use crate::base::error::Result;
use crate::cli::{Context, Exit, personal};

/// Turn items on for yourself, in this project, and change nothing that git sees
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  skillfoundry enable pdf")]
pub(crate) struct Args {
    /// Items, or sources for all their items
    #[arg(value_name = "ITEM", required = true)]
    names: Vec<String>,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let Args { names } = args;
    personal::set_disabled(context, &names, false)
}
