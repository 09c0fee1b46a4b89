mod hint;
mod results;

use std::collections::BTreeSet;
use std::num::NonZeroU32;

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use crate::base::error::{Error, Result};
use crate::base::text::{count, short_list};
use crate::cli::caps::{self, CapFlags};
use crate::cli::ui::{Ui, styled};
use crate::cli::{Context, Exit};
use crate::engine::Workspace;
use crate::eval::run::Evaluation;
use crate::eval::suite::{Subject, Suite};
use crate::library::Library;
use crate::manifest::forge::ForgeConfig;
use crate::model::evals::{OUTPUTS_FILE, TRIGGERS_FILE};
use crate::model::platforms::Platforms;
use crate::runner::budget::Budget;
use crate::runner::host::{Access, Host, SignIn};
use crate::runner::keys::Keys;
use crate::state::installation::Installation;
use crate::sys::project_root;

/// Test whether hosts load a skill when they should, and what it produces
///
/// It runs the cases in the skill's `evals/` folder, each in a fresh project. Without `--host` it
/// calls no model, and ranks the requests by their words.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  skillfoundry eval\n  skillfoundry eval deploy-staging --host claude --host codex --max-tokens 2000000"
)]
pub(crate) struct Args {
    /// A skill's name, or the path of a skill or a pack [default: all here that have cases]
    #[arg(value_name = "SKILL")]
    skills: Vec<String>,
    /// Run the cases in this host, given as HOST or HOST:MODEL
    #[arg(
        short = 'p',
        long = "host",
        visible_alias = "platform",
        value_name = "HOST",
        value_delimiter = ','
    )]
    hosts: Vec<String>,
    /// The model for each host that names none
    #[arg(long, value_name = "MODEL", requires = "hosts")]
    model: Option<String>,
    /// How often to run each case in each host
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..=100))]
    runs: u16,
    /// The share of a case's runs that must go as it says
    #[arg(long, value_name = "RATE", default_value_t = 0.5, value_parser = parse_rate)]
    threshold: f64,
    /// Run each output case without the skill too
    #[arg(long, requires = "hosts")]
    baseline: bool,
    /// Let the model run this command in an output case, where its host has no sandbox
    #[arg(long, value_name = "COMMAND", requires = "hosts")]
    allow: Vec<String>,
    /// How many runs to make at once [default: 1]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroU32>,
    #[command(flatten)]
    caps: CapFlags,
    /// Show the plan, and call no model
    #[arg(long)]
    dry_run: bool,
}

pub(crate) fn run(mut args: Args, context: &Context) -> Result<Exit> {
    let Context { env, ui, .. } = context;
    let allowed = std::mem::take(&mut args.allow);
    let library = Library::read(env, context.global)?;
    let suite = Suite::read(env, &library, &args.skills)?;
    print_faults(*ui, &suite)?;
    check_cases(*ui, &suite, &args)?;
    let without_runs = Exit::findings_if(!suite.faults.is_empty());
    if args.hosts.is_empty() {
        hint::print(*ui, &suite);
        return Ok(without_runs);
    }
    let workspace = Workspace::read(env, &Installation::here(env)?)?;
    let mut config = workspace.manifest.forge.clone();
    args.caps.apply(&mut config);
    config.jobs = args.jobs.unwrap_or(config.jobs);
    let evaluation = Evaluation {
        env,
        suite: &suite,
        hosts: &find_hosts(&args, context, &workspace.platforms, &config)?,
        keys: &Keys::new(env, &workspace.platforms, &config.keep_env),
        runs: args.runs.into(),
        has_baseline: args.baseline,
        threshold: args.threshold,
        allowed: &allowed,
    };
    print_plan(*ui, &evaluation, &config);
    if args.dry_run {
        if ui.json {
            let sessions = evaluation.total_runs() + evaluation.judge_sessions();
            ui.print_json(&json!({ "sessions": sessions, "commands": check_commands(&suite) }));
        }
        return Ok(without_runs);
    }
    if !caps::agree(*ui)? {
        ui.status("Nothing was run");
        return Ok(Exit::Findings);
    }
    let budget = Budget::new(env, Some(project_root::or_work_tree(&env.cwd)), config)?;
    let interrupt = caps::interrupt_flag()?;
    let bar = progress_bar(*ui, evaluation.total_runs());
    let report = evaluation.run(&budget, &interrupt, &|| {
        bar.set_message(budget.spent().to_string());
        bar.inc(1);
    });
    bar.finish_and_clear();
    let report = report?;
    results::print(*ui, &report, budget.spent());
    note_model_labels(*ui, &suite);
    Ok(Exit::findings_if(!report.has_passed()))
}

fn parse_rate(typed: &str) -> Result<f64> {
    match typed.parse() {
        Ok(rate) if rate > 0.0 && rate <= 1.0 => Ok(rate),
        _ => Err(Error::new("give a share above 0 and at most 1, such as 0.8")),
    }
}

/// The last fault is the command's own error if no case is left to run.
fn print_faults(ui: Ui, suite: &Suite) -> Result<()> {
    let Some((last, others)) = suite.faults.split_last() else { return Ok(()) };
    for fault in others {
        ui.error(fault);
    }
    if !suite.subjects.iter().any(Subject::has_cases) {
        return Err(last.clone());
    }
    ui.error(last);
    Ok(())
}

/// Without a host, a named skill needs no cases: its description can still be compared.
fn check_cases(ui: Ui, suite: &Suite, args: &Args) -> Result<()> {
    let without = suite.subjects.iter().filter(|subject| !subject.has_cases());
    let without: Vec<_> = without.map(|subject| &subject.name).collect();
    let how = format!("write `{TRIGGERS_FILE}` or `{OUTPUTS_FILE}` in the skill's folder");
    if suite.subjects.is_empty() {
        return Err(Error::new("no skill here has cases").hint(how));
    }
    if !without.is_empty() && suite.faults.is_empty() {
        let message = format!("there are no cases for {}", short_list(&without, 6));
        if !args.hosts.is_empty() && without.len() == suite.subjects.len() {
            return Err(Error::new(message).hint(how));
        }
        ui.warn(format!("{message}: {how}"));
    }
    let scoped = suite.subjects.iter().filter(|it| it.has_paths && !it.triggers.is_empty());
    let scoped: Vec<_> = scoped.map(|subject| &subject.name).collect();
    if !scoped.is_empty() && !args.hosts.is_empty() {
        ui.warn(format!(
            "a trigger case's project has no files, so a host that obeys `paths` may not offer {}",
            short_list(&scoped, 6)
        ));
    }
    if args.baseline && suite.subjects.iter().all(|subject| subject.tasks.is_empty()) {
        ui.warn(format!("`--baseline` compares the cases of `{OUTPUTS_FILE}`, and there are none"));
    }
    Ok(())
}

fn find_hosts(
    args: &Args,
    context: &Context,
    platforms: &Platforms,
    config: &ForgeConfig,
) -> Result<Vec<Host>> {
    let mut hosts: Vec<Host> = Vec::new();
    for name in &args.hosts {
        let host = Host::find(&context.env, platforms, config, name, args.model.as_deref())?;
        host.require_measurable(config, host.model.as_deref())?;
        if host.sign_in(&context.env) == SignIn::Missing {
            return Err(host.sign_in_error());
        }
        if hosts.iter().all(|other| other.label() != host.label()) {
            hosts.push(host);
        }
    }
    Ok(hosts)
}

fn print_plan(ui: Ui, evaluation: &Evaluation, config: &ForgeConfig) {
    let subjects = &evaluation.suite.subjects;
    let tested = subjects.iter().filter(|subject| subject.has_cases());
    let names: Vec<_> = tested.map(|subject| &subject.name).collect();
    let triggers = subjects.iter().map(|subject| subject.triggers.len()).sum();
    let tasks = subjects.iter().map(|subject| subject.tasks.len()).sum();
    let judges = match evaluation.judge_sessions() {
        0 => String::new(),
        most => format!(", and up to {most} for a judge"),
    };
    let mut lines = vec![
        format!("Skills    {}", short_list(&names, 6)),
        format!(
            "Cases     {} and {}",
            count(triggers, "trigger case"),
            count(tasks, "output case")
        ),
        format!(
            "Sessions  {}, at {} a case{judges}",
            evaluation.total_runs(),
            count(evaluation.runs, "run")
        ),
        format!("Caps      {}", caps::describe(config)),
    ];
    for host in evaluation.hosts {
        let trust = if host.trusts_folder() {
            ", which trusts each fresh project while it runs"
        } else {
            ""
        };
        lines.push(format!("Host      {}{trust}", host.label()));
        lines.push(format!("          {}", host.shown_command(Access::Read)));
        if tasks > 0 {
            lines.push(format!(
                "          {}",
                host.shown_command(Access::Edit(evaluation.allowed))
            ));
        }
    }
    for command in check_commands(evaluation.suite) {
        lines.push(format!("Check     {command}"));
    }
    // What a person agrees to is shown under `--quiet` too.
    ui.raw_problem(&styled(anstyle::Style::new(), lines.join("\n") + "\n"));
}

/// The commands of the output cases, which run outside any sandbox.
fn check_commands(suite: &Suite) -> BTreeSet<&String> {
    let tasks = suite.subjects.iter().flat_map(|subject| &subject.tasks);
    tasks.flat_map(|task| &task.case.commands).collect()
}

fn progress_bar(ui: Ui, runs: usize) -> ProgressBar {
    if !ui.is_watched() {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} runs  {msg}");
    let bar = ProgressBar::new(runs as u64).with_style(style.expect("the template is valid"));
    bar.tick();
    bar
}

fn note_model_labels(ui: Ui, suite: &Suite) {
    let cases = suite.subjects.iter().flat_map(|subject| &subject.triggers);
    let by_model = cases.filter(|case| case.labelled_by.as_deref() == Some("model")).count();
    if by_model > 0 {
        ui.status(format!("Model-labelled: {}", count(by_model, "trigger case")));
    }
}
