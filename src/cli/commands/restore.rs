use crate::base::error::Result;
use crate::cli::driver::{Driver, Preview};
use crate::cli::{Context, Exit};
use crate::engine::{Goal, Request};
use crate::ops::personal;

/// Drop your edits of an item; `undo` brings them back
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  skillfoundry restore pdf")]
pub(crate) struct Args {
    /// Items or sources to restore
    #[arg(value_name = "ITEM", required = true)]
    names: Vec<String>,
    #[command(flatten)]
    preview: Preview,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let installation = personal::layer_with(&context.env, context.installation()?, &args.names)?;
    let request = Request { only: args.names, goal: Goal::Restore, ..Request::default() };
    Ok(Driver::open(context, &installation, args.preview)?.run("restore", |_| Ok(request))?.exit)
}
