//! `skillfoundry forge`.

mod live;
mod plan;
mod runs;

use std::num::NonZeroU32;

use serde_json::json;

use crate::base::error::{Error, Result};
use crate::base::text;
use crate::cli::caps::{self, CapFlags};
use crate::cli::{Context, Exit, gate_report};
use crate::manifest::Manifest;
use crate::runner::log::{RunState, RunStatus};
use crate::runner::plan::Plan;
use crate::runner::run::{self, Caller};
use crate::runner::settings::Settings;
use crate::runner::{idea, report};
use live::Live;

/// Build an approved PRD on a branch of its own, unattended
///
/// Each story is built by a host's own CLI in a git work tree of its own, then gated, reviewed and
/// merged into the branch `forge/PRD`. Your checkout is not touched, and nothing is pushed. It shows
/// the plan and asks first. The same command resumes a run. Exits 1 unless every story has landed.
#[derive(Debug, clap::Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "Example:
  skillfoundry forge --idea \"Count the words in a file\"
  skillfoundry forge word-count --dry-run
  skillfoundry forge word-count --host claude --jobs 3 --max-cost 10
  skillfoundry forge word-count --host copilot:qwen3-coder --host claude -y > report.md"
)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Option<runs::Command>,
    /// The PRD to build [default: the only approved one with work left]
    prd: Option<String>,
    /// Draft a PRD for this idea, and stop for its approval
    #[arg(long, value_name = "TEXT", conflicts_with = "prd")]
    idea: Option<String>,
    /// A host, as HOST or HOST:MODEL; repeat it to fall back on the next
    #[arg(
        short = 'p',
        long,
        visible_alias = "platform",
        value_name = "HOST",
        value_delimiter = ','
    )]
    host: Vec<String>,
    /// The model of each host that names none, whatever a story's complexity
    #[arg(long, value_name = "MODEL")]
    model: Option<String>,
    /// How many stories to build at once [default: 1]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroU32>,
    /// How many attempts each host gets at a story [default: 3]
    #[arg(long, value_name = "N")]
    attempts: Option<NonZeroU32>,
    #[command(flatten)]
    caps: CapFlags,
    /// Check the hosts and show the plan; call no model, and run or write nothing
    #[arg(long)]
    dry_run: bool,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Exit> {
    let project = gate_report::project(context)?;
    if let Some(command) = args.command {
        return runs::run(command, &project, context.ui);
    }
    let mut manifest = Manifest::read(&project.root)?.unwrap_or_default();
    let config = &mut manifest.forge;
    args.caps.apply(config);
    config.jobs = args.jobs.unwrap_or(config.jobs);
    config.attempts = args.attempts.unwrap_or(config.attempts);
    if !args.host.is_empty() {
        config.hosts = args.host;
    }
    let settings = Settings::new(project, manifest, args.model.as_deref())?;
    match &args.idea {
        Some(idea) => draft(&settings, idea, args.dry_run, context),
        None => build(&settings, args.prd.as_deref(), args.dry_run, context),
    }
}

fn build(settings: &Settings, prd: Option<&str>, dry_run: bool, context: &Context) -> Result<Exit> {
    let ui = context.ui;
    let plan = Plan::new(settings, prd)?;
    if !dry_run {
        run::require_idle(settings, &plan)?;
    }
    if dry_run || plan.has_work() {
        plan::show(ui, settings, Some(&plan), dry_run);
        if dry_run {
            return Ok(Exit::Done);
        }
        if !caps::agree(ui)? {
            return Ok(Exit::Findings);
        }
    }
    let state = follow(context, |caller| run::execute(settings, &plan, caller))?;
    let report = report::markdown(&state);
    if ui.json {
        let mut document = state.to_json();
        document["report"] = report.into();
        ui.print_json(&document);
    } else {
        ui.raw(&report);
        for step in next_steps(&state, settings, &plan)? {
            ui.hint(step);
        }
    }
    Ok(Exit::findings_if(state.status() != RunStatus::Done))
}

fn next_steps(state: &RunState, settings: &Settings, plan: &Plan) -> Result<Vec<String>> {
    let branch = &plan.branch;
    let mut steps = Vec::new();
    if state.status() == RunStatus::Done {
        steps.push(format!("read it with `git log -p ..{branch}`, then merge or push it"));
        let uncommitted = plan.uncommitted_documents(settings)?;
        if !uncommitted.is_empty() {
            let paths: Vec<String> = uncommitted.iter().map(|it| text::single_quoted(it)).collect();
            steps.push(format!(
                "it has your uncommitted documents, so set yours aside before a merge: `git stash -u -- {}`",
                paths.join(" ")
            ));
        }
        return Ok(steps);
    }
    let folder = plan.stories_folder();
    if !state.stories.is_empty() && !settings.project.root.join(&folder).exists() {
        steps.push(format!(
            "to edit a story, first take them from the branch: `git restore --source {branch} {folder}`"
        ));
    }
    steps.push(format!("the same command goes on from here; the log is `{}`", state.log.display()));
    Ok(steps)
}

fn draft(settings: &Settings, idea: &str, dry_run: bool, context: &Context) -> Result<Exit> {
    let ui = context.ui;
    if !idea.contains(char::is_alphanumeric) {
        return Err(Error::new("the idea is empty").hint("say in a sentence or two what to build"));
    }
    settings.require_budget(&[])?;
    plan::show(ui, settings, None, dry_run);
    if dry_run {
        return Ok(Exit::Done);
    }
    if !caps::agree(ui)? {
        return Ok(Exit::Findings);
    }
    let (created, state) = follow(context, |caller| idea::draft(settings, idea, caller))?;
    if ui.json {
        let mut document = state.to_json();
        document["prd"] = json!(created.as_ref().map(|prd| &prd.id));
        document["path"] = json!(created.as_ref().map(|prd| &prd.path));
        ui.print_json(&document);
    } else if let Some(prd) = &created {
        ui.out(&prd.path);
        ui.status(format!("Drafted with {}", state.spend()));
        ui.hint(format!(
            "read and correct it, add `approved: {}` to its frontmatter, then run `skillfoundry forge {}`",
            jiff::Zoned::now().date(),
            prd.id
        ));
    } else {
        ui.raw(&report::markdown(&state));
    }
    Ok(Exit::findings_if(created.is_none()))
}

/// Shows a run's progress.
fn follow<T>(context: &Context, work: impl FnOnce(Caller) -> Result<T>) -> Result<T> {
    let interrupt = caps::interrupt_flag()?;
    let live = Live::new(context.ui);
    work(Caller { interrupt: &interrupt, observer: &|entry, state| live.show(entry, state) })
}
