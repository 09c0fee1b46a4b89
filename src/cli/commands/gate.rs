//! `skillfoundry gate`.

mod annotations;
mod contract;

use crate::base::error::Result;
use crate::cli::format::Format;
use crate::cli::gate_report;
use crate::cli::{Context, Exit};
use crate::manifest::gate::Tier;
use crate::sys::{files, git};
use crate::workflow::gate::{self, Options, Report, Scope, Setup, Verdict};
use crate::workflow::project::Project;

/// Judge the current change as pass, warn or block
///
/// T0 criteria: a test with each criterion's id ran and passed. T1 stubs: no placeholder, stub or
/// skipped test is added. T2 lint. T3 test. T4 security: no secret, and the project's scanners. T5 build.
/// T6 scope: only the story's files change. T7 deploy. The commands come from `[gate]` in
/// skillfoundry.toml. A block exits 1.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  skillfoundry gate
  skillfoundry gate --since main
  skillfoundry gate --story STORY-001 --tier T0,T3
  skillfoundry gate --since origin/main --format github
  skillfoundry gate --setup
  skillfoundry gate --contract reviewer < reply.md")]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub(crate) struct Args {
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
    /// How to print the findings
    #[arg(long, value_enum, default_value_t, conflicts_with_all = ["json", "setup", "contract", "dry_run"])]
    format: Format,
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
    let options = Options { scope, story: args.story, tiers: args.tier, base: None };
    if args.dry_run {
        return Ok(gate_report::print_planned(context.ui, &gate::commands(&project, &options)?));
    }
    let judged =
        gate_report::with_progress(context.ui, |control| gate::run(&project, &options, control))?;
    let mut ui = context.ui;
    ui.json |= matches!(args.format, Format::Json);
    let top = git::Repository::find(&project.root).map_or(project.root.clone(), |it| it.top);
    let prefix = files::shown(&project.root, &top);
    match args.format {
        Format::Human | Format::Json => {
            let next = next_step(&judged, &options);
            gate_report::show_with_next(ui, &judged, &next, || gate_report::gate(&judged));
        }
        Format::Github => ui.bytes(annotations::for_github(&judged, &prefix).as_bytes()),
        Format::Sarif => ui.bytes(annotations::as_sarif(&judged, &prefix).as_bytes()),
    }
    if matches!(args.format, Format::Github | Format::Sarif) {
        ui.raw_status(&gate_report::gate(&judged));
    }
    Ok(Exit::findings_if(judged.verdict == Verdict::Block))
}

fn next_step(report: &Report, options: &Options) -> String {
    let story = options.story.as_ref().map(|id| format!(" --story {id}")).unwrap_or_default();
    let again = options.scope.gate_command() + &story;
    match (report.verdict, &options.story) {
        (Verdict::Block, _) => format!("fix what blocks, then run `{again}`"),
        _ if report.tiers.len() < Tier::ALL.len() => {
            format!("a partial run is no evidence: run `{again}` before you finish")
        }
        _ if !report.evidence => format!("stop those files from changing, then run `{again}`"),
        (_, Some(id)) => format!("finish with `skillfoundry story done {id} --token TOKEN`"),
        _ if report.files == 0 && !matches!(options.scope, Scope::Since(_)) => {
            "no file has changed: `skillfoundry gate --since REF` judges what is committed"
                .to_owned()
        }
        (Verdict::Warn, _) => {
            "tell a person of each warning, then commit; any edit needs the gate again".to_owned()
        }
        (Verdict::Pass, _) if matches!(options.scope, Scope::Since(_)) => {
            "any edit needs the gate again".to_owned()
        }
        (Verdict::Pass, _) => "commit the change; any edit needs the gate again".to_owned(),
    }
}

fn setup(project: &Project, dry_run: bool, context: &Context) -> Result<Exit> {
    let ui = context.ui;
    let setup = gate::setup(project, dry_run)?;
    if !ui.json {
        for stack in &setup.stacks {
            ui.status(format!("Found {} ({})", stack.id, stack.evidence));
        }
        if let Some(warning) = crate::stack::missing_tools_warning(&setup.missing) {
            ui.warn(warning);
        }
    }
    gate_report::show_with_next(ui, &setup, &step_after_setup(&setup, dry_run), || {
        match (&setup.added[..], setup.has_tests) {
            ([], true) => "Nothing to add to `[gate]`\n".to_owned(),
            ([], false) => "Found no test command to propose\n".to_owned(),
            (added, _) => gate_report::planned(added),
        }
    });
    Ok(Exit::findings_if(!setup.has_tests))
}

fn step_after_setup(setup: &Setup, dry_run: bool) -> String {
    let step = if dry_run && !setup.added.is_empty() {
        "run `skillfoundry gate --setup` to write them"
    } else if setup.has_tests {
        "check `[gate]` in `skillfoundry.toml`, commit it, and run `skillfoundry gate`"
    } else {
        "set `test = \"COMMAND\"` under `[gate]` in `skillfoundry.toml`, or run `skillfoundry gate --setup` again once there are tests"
    };
    match &setup.other_test {
        Some(other) => {
            format!("`test` is left as it is, though this project suggests `{other}`; {step}")
        }
        None => step.to_owned(),
    }
}
