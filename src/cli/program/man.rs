use clap::CommandFactory;

use crate::base::error::Result;
use crate::cli::{Cli, Context, Exit};

/// Print the manual page
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  skillfoundry man > skillfoundry.1")]
pub struct Args {}

pub fn run(_: Args, context: &Context) -> Result<Exit> {
    let mut page = Vec::new();
    clap_mangen::Man::new(Cli::command()).render(&mut page)?;
    context.ui.bytes(&page);
    Ok(Exit::Done)
}
