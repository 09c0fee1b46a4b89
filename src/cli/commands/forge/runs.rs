//! `skillfoundry forge status`, `forge stop` and `forge delete`.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::json;

use crate::base::error::{Error, Result};
use crate::cli::Exit;
use crate::cli::ui::{self, Ui};
use crate::runner::log::{RunState, RunStatus, Runs};
use crate::runner::report;
use crate::workflow::project::Project;

const MAX_LISTED: usize = 20;
const MAX_STOP_WAIT: Duration = Duration::from_secs(30);

#[derive(Debug, clap::Subcommand)]
pub(super) enum Command {
    /// List present and past runs, or show one run's report
    #[command(after_help = "Example:
  skillfoundry forge status
  skillfoundry forge status word-count > report.md")]
    Status {
        /// A run's id, or a PRD for its latest run
        run: Option<String>,
    },
    /// Stop runs, keeping their work
    #[command(after_help = "Example:
  skillfoundry forge stop")]
    Stop {
        /// A run's id, or a PRD [default: all of this project's runs]
        run: Option<String>,
    },
    /// Delete a finished run's log and report, keeping its branches and work trees
    #[command(after_help = "Example:
  skillfoundry forge delete 20270104-091500123-3f9a")]
    Delete {
        /// A run's id
        run: String,
    },
}

pub(super) fn run(command: Command, project: &Project, ui: Ui) -> Result<Exit> {
    let runs = Runs::new(&project.env, &project.root)?;
    match command {
        Command::Status { run: None } => list(&runs.all()?, ui),
        Command::Status { run: Some(name) } => {
            let state = find(&runs, &name)?;
            if ui.json {
                ui.print_json(&state.to_json());
            } else {
                ui.raw(&report::markdown(&state));
                ui.hint(format!("the log is `{}`", state.log.display()));
            }
        }
        Command::Stop { run } => {
            let ids = run.map_or_else(|| runs.ids(), |name| Ok(vec![find(&runs, &name)?.id]))?;
            stop(&runs, ids, ui)?;
        }
        Command::Delete { run } => {
            runs.delete(&run)?;
            if ui.json {
                ui.print_json(&json!({ "deleted": run }));
            } else {
                ui.status(format!("Deleted the log of {run}"));
            }
        }
    }
    Ok(Exit::Done)
}

fn find(runs: &Runs, name: &str) -> Result<RunState> {
    let latest = runs.all()?.into_iter().find(|run| run.prd.as_deref() == Some(name));
    latest.map_or_else(|| runs.state(name), Ok)
}

fn list(runs: &[RunState], ui: Ui) {
    if ui.json {
        return ui.print_json(
            &json!({ "runs": runs.iter().map(RunState::to_json).collect::<Vec<_>>() }),
        );
    }
    if runs.is_empty() {
        return ui.status("This project has had no run");
    }
    let header = ["Run", "PRD", "Started", "Time", "Status", "Landed", "Tokens", "Cost"];
    let mut rows = vec![header.map(String::from).to_vec()];
    for run in runs.iter().take(if ui.verbose { usize::MAX } else { MAX_LISTED }) {
        let end = if run.has_ended { run.updated } else { Timestamp::now() };
        rows.push(vec![
            run.id.clone(),
            run.prd.clone().unwrap_or("(idea)".to_owned()),
            run.started.to_zoned(TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string(),
            report::duration(end.duration_since(run.started)),
            run.status().to_string(),
            format!("{}/{}", run.landed(), run.stories.len()),
            run.spend().shown_tokens(),
            run.spend().shown_cost(),
        ]);
    }
    ui.raw(&ui::table(&rows));
    let running = runs.iter().filter(|run| run.status() == RunStatus::Running);
    for story in running.flat_map(|run| &run.stories) {
        let activity = &story.activity;
        if let Some((step, started)) = activity.step.zip(activity.started) {
            let time = report::duration(Timestamp::now().duration_since(started));
            ui.out(format!("{}: {step}, {time} so far, {}", story.id, activity.spend()));
        }
    }
    ui.hint("`skillfoundry forge status RUN` shows a run's report");
}

fn stop(runs: &Runs, ids: Vec<String>, ui: Ui) -> Result<()> {
    let mut stopped = Vec::new();
    for id in ids {
        if runs.request_stop(&id)? {
            stopped.push(id);
        }
    }
    let asked = Instant::now();
    for id in &stopped {
        while runs.is_running(id)? {
            if asked.elapsed() > MAX_STOP_WAIT {
                return Err(Error::new(format!("the run {id} has not stopped yet"))
                    .hint("it is safe to kill its process: the next run goes on from its work"));
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        ui.status(format!(
            "Stopped {id}; the same `skillfoundry forge` command goes on from there"
        ));
    }
    if ui.json {
        ui.print_json(&json!({ "stopped": stopped }));
    } else if stopped.is_empty() {
        ui.status("No run is going on");
    }
    Ok(())
}
