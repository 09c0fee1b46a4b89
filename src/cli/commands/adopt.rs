use std::path::PathBuf;

use crate::base::error::Result;
use crate::cli::driver::{Driver, Preview};
use crate::cli::{Context, Exit, adoption};
use crate::engine::Request;
use crate::ops::adopt::{self, Options};
use crate::state::installation::Installation;

/// Take over hand-written items or another tool's install, keeping every edit
///
/// With no PATH: what the `skills` tool or the shell-script SkillFoundry installed here.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  skillfoundry adopt --all --dry-run\n  skillfoundry adopt .claude/skills/deploy .mcp.json\n  skillfoundry adopt .rulesync"
)]
pub(crate) struct Args {
    /// An item's file or folder, a folder of items, a host's settings, or `AGENTS.md` and its like
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Take every skill, command, agent, rule, server and hook that is not managed yet
    #[arg(long)]
    all: bool,
    /// Take a PATH that git ignores, into files that git commits
    #[arg(long, requires = "paths")]
    share: bool,
    #[command(flatten)]
    preview: Preview,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let installation =
        if context.global { context.installation()? } else { Installation::here(&context.env)? };
    let mut driver = Driver::open(context, &installation, args.preview)?;
    driver.always_confirms = true;
    let workspace = &driver.session.workspace;
    let options = Options { paths: args.paths, all: args.all, share: args.share };
    let adoption = if options.all || !options.paths.is_empty() {
        adopt::from_hand(workspace, &driver.sources, &options, Request::default())
    } else {
        adopt::from_other_tools(workspace, &driver.sources)
    };
    let finished = adoption::finish(driver, "adopt", adoption)?;
    if finished.was_applied {
        context.register(&installation);
    }
    Ok(finished.exit)
}
