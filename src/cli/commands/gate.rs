//! `skillfoundry gate`.

mod contract;

use crate::base::error::Result;
use crate::cli::gate_report;
use crate::cli::{Context, Exit};
use crate::manifest::gate::Tier;
use crate::workflow::gate::{self, Options, Scope, Verdict};
use crate::workflow::project::Project;

/// Judge the current change as pass, warn or block
///
/// T0 criteria: a test names each acceptance criterion. T1 stubs: no placeholder, stub or skipped
/// test is added. T2 lint. T3 test. T4 security: no secret, and the project's scanners. T5 build.
/// T6 scope: only the story's files change. T7 deploy. The commands come from `[gate]` in
/// skillfoundry.toml. A block exits 1.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  skillfoundry gate
  skillfoundry gate --since main
  skillfoundry gate --story STORY-001 --tier T0,T3
  skillfoundry gate --setup
  skillfoundry gate --contract reviewer < reply.md")]
pub struct Args {
    /// Judge what is staged for the next commit
    #[arg(long, group = "scope")]
    staged: bool,
    /// Judge everything since this branch parted from REF
    #[arg(long, group = "scope", value_name = "REF")]
    since: Option<String>,
    /// Judge every file as if it were new
    #[arg(long, group = "scope")]
    all: bool,
    /// Also check a story's criteria and files, from where its work began
    #[arg(long, value_name = "ID")]
    story: Option<String>,
    /// Run only this tier, by number or name; such a run is no evidence
    #[arg(long, value_name = "T", value_delimiter = ',')]
    tier: Vec<Tier>,
    /// Propose commands for the tiers that have none, from the project's files
    #[arg(long, conflicts_with_all = ["scope", "story", "tier"])]
    setup: bool,
    /// Check an agent's result on stdin against the output that its contract declares
    #[arg(long, value_name = "AGENT", conflicts_with_all = ["scope", "story", "tier", "setup", "dry_run"])]
    contract: Option<String>,
    /// List the commands, and run or write nothing
    #[arg(long)]
    dry_run: bool,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    if let Some(agent) = &args.contract {
        return contract::run(agent, context);
    }
    let project = gate_report::project(context)?;
    if args.setup {
        return setup(&project, args.dry_run, context);
    }
    let scope = match args.since {
        Some(reference) => Scope::Since(reference),
        None if args.staged => Scope::Staged,
        None if args.all => Scope::All,
        None => Scope::Uncommitted,
    };
    let options = Options { scope, story: args.story, tiers: args.tier };
    if args.dry_run {
        return Ok(gate_report::print_planned(context.ui, &gate::commands(&project, &options)?));
    }
    let judged =
        gate_report::with_progress(context.ui, |control| gate::run(&project, &options, control))?;
    gate_report::show(context.ui, &judged, &judged.next, || gate_report::gate(&judged));
    Ok(Exit::findings_if(judged.verdict == Verdict::Block))
}

fn setup(project: &Project, dry_run: bool, context: &Context) -> Result<Exit> {
    let setup = gate::setup(project, dry_run)?;
    for stack in setup.stacks.iter().filter(|_| !context.ui.json) {
        context.ui.status(format!("Found {} ({})", stack.id, stack.evidence));
    }
    gate_report::show(context.ui, &setup, &setup.next, || {
        match (&setup.added[..], setup.has_tests) {
            ([], true) => "Nothing to add to `[gate]`\n".to_owned(),
            ([], false) => "Found no test command to propose\n".to_owned(),
            (added, _) => gate_report::planned(added),
        }
    });
    Ok(Exit::findings_if(!setup.has_tests))
}
