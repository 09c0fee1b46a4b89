//! Starting a project's commands one after another, and watching each until it ends.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use regex::Regex;
use serde::Serialize;

use super::logs::Logs;
use super::outcome::{Ending, Execution, Ran};
use super::streams;
use super::tally::{self, Tally};
use crate::base::error::{Error, ErrorKind, Result};
use crate::manifest::gate::{GateConfig, Tier};
use crate::sys::files;
use crate::sys::process::{self, Process};
use crate::workflow::project::Project;
use crate::workflow::results::{Collector, Layout};

/// Set for the gate's own commands, to the folder that they run in.
pub(crate) const INSIDE_GATE: &str = "SKILLFOUNDRY_GATE";
/// The same for a story's verification, which may run the gate.
pub(crate) const INSIDE_VERIFICATION: &str = "SKILLFOUNDRY_VERIFYING";
const MAX_LOG_BYTES: u64 = 64 << 20;
/// How often a running command is checked against its limits.
const POLL: Duration = Duration::from_millis(10);

/// A command that is to be run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub(crate) struct Planned {
    /// `None` for a story's verification.
    pub tier: Option<Tier>,
    pub command: String,
}

impl Planned {
    pub(crate) fn may_run_tests(&self) -> bool {
        matches!(self.tier, None | Some(Tier::T3))
    }
}

/// How a caller follows and stops a run.
#[derive(Clone, Copy)]
pub(crate) struct Control<'a> {
    /// Once set, the running command is ended and the run fails.
    pub cancel: &'a AtomicBool,
    /// Called as each command starts, and then about once a second with the time it has taken.
    pub progress: &'a (dyn Fn(&Planned, Duration) + Sync),
    /// Asked just before each command starts. An error ends the run.
    pub permit: &'a (dyn Fn(&Planned) -> Result<()> + Sync),
    /// Environment variables that the commands must not see.
    pub hidden_vars: &'a [String],
    /// Environment variables to set for them.
    pub extra_vars: &'a [(&'a str, &'a str)],
}

impl Default for Control<'_> {
    fn default() -> Self {
        static NEVER: AtomicBool = AtomicBool::new(false);
        Self {
            cancel: &NEVER,
            progress: &|_, _| (),
            permit: &|_| Ok(()),
            hidden_vars: &[],
            extra_vars: &[],
        }
    }
}

/// Where a command runs: in the project, or in a copy of it.
#[derive(Debug, Clone)]
pub(crate) struct Workplace {
    pub folder: PathBuf,
    pub vars: Vec<(&'static str, OsString)>,
    /// Added to the names of its logs.
    pub label: &'static str,
}

pub(crate) struct Runner<'a> {
    project: &'a Project,
    control: Control<'a>,
    timeout: Duration,
    test_pattern: Option<Regex>,
    layout: Layout,
    logs: Logs,
    /// By folder and command. Several tiers and a story's verification often need the same tests.
    test_runs: HashMap<(PathBuf, String), Execution>,
}

impl<'a> Runner<'a> {
    pub(crate) fn new(
        project: &'a Project,
        config: &GateConfig,
        layout: Layout,
        control: Control<'a>,
    ) -> Result<Self> {
        Ok(Self {
            project,
            control,
            timeout: Duration::from_secs(config.timeout.get().into()),
            test_pattern: config.test_pattern.as_deref().map(tally::custom).transpose()?,
            layout,
            logs: Logs::default(),
            test_runs: HashMap::new(),
        })
    }

    pub(crate) fn run_all(&mut self, commands: &[Planned], place: &Workplace) -> Result<Vec<Ran>> {
        commands.iter().map(|planned| self.run(planned, place)).collect()
    }

    fn run(&mut self, planned: &Planned, place: &Workplace) -> Result<Ran> {
        let command = &planned.command;
        if !planned.may_run_tests() {
            return Ok(self.execute(planned, place)?.judge(command, false));
        }
        let key = (place.folder.clone(), command.clone());
        if !self.test_runs.contains_key(&key) {
            let execution = self.execute(planned, place)?;
            self.test_runs.insert(key.clone(), execution);
        }
        Ok(self.test_runs[&key].judge(command, planned.tier.is_some()))
    }

    fn execute(&mut self, planned: &Planned, place: &Workplace) -> Result<Execution> {
        (self.control.permit)(planned)?;
        self.stop_if_cancelled()?;
        let label = format!("{}{}", planned.tier.map_or("verify", Tier::name), place.label);
        let (log_path, log) = self.logs.create(self.project, &label)?;
        let mut shell = self.shell(planned, place);
        shell.stdin(Stdio::null()).stderr(log.try_clone()?).stdout(log.try_clone()?);
        let mut collector = None;
        if planned.may_run_tests() {
            collector
                .insert(Collector::new(&self.layout, &place.folder)?)
                .prepare(&mut shell, &self.project.env)?;
        }
        let start = Instant::now();
        let process = Process::start_contained(shell).map_err(|error| {
            Error::new(format!("cannot start a shell for `{}`: {error}", planned.command))
                .with_kind(ErrorKind::Io)
        })?;
        let mut ending = self.wait(process, planned, &log, collector.as_mut())?;
        let seconds = (start.elapsed().as_secs_f64() * 1000.0).round() / 1000.0;

        // A command may have deleted its log, which leaves no sign that a test ran.
        let mut bytes = files::optional(fs_err::read(&log_path))?.unwrap_or_default();
        if bytes.len() as u64 > MAX_LOG_BYTES {
            ending = Ending::Flooded { megabytes: MAX_LOG_BYTES >> 20 };
            bytes.truncate(1 << 16);
        }
        let mut execution = Execution {
            ending,
            seconds,
            log: files::shown(&log_path, &self.project.root),
            output: streams::plain(&bytes),
            tally: Tally::Unknown,
            results: Ok(Arc::default()),
        };
        if let Some(collector) = collector {
            let printed = streams::without_task_prefixes(&execution.output);
            execution.tally = tally::tally(&printed, self.test_pattern.as_ref());
            execution.results = collector.finish(&printed).map(Arc::from);
        }
        Ok(execution)
    }

    fn shell(&self, planned: &Planned, place: &Workplace) -> Command {
        let script = if planned.may_run_tests() {
            Collector::verbose(&planned.command)
        } else {
            planned.command.clone()
        };
        let mut shell = process::shell(&script, &place.folder);
        // `CI` keeps runners out of watch mode. Python's cache misses an edit within the same second.
        shell.envs([("CI", "true"), ("NO_COLOR", "1"), ("PYTHONDONTWRITEBYTECODE", "1")]);
        let marker = if planned.tier.is_some() { INSIDE_GATE } else { INSIDE_VERIFICATION };
        shell.env(marker, &place.folder).envs(place.vars.iter().cloned());
        shell.envs(self.control.extra_vars.iter().copied());
        for name in self.control.hidden_vars {
            shell.env_remove(name);
        }
        shell
    }

    fn wait(
        &self,
        mut process: Process,
        planned: &Planned,
        log: &std::fs::File,
        mut collector: Option<&mut Collector>,
    ) -> Result<Ending> {
        let start = Instant::now();
        let mut next_report = 0;
        loop {
            let elapsed = start.elapsed();
            if elapsed.as_secs() >= next_report {
                (self.control.progress)(planned, elapsed);
                next_report = elapsed.as_secs() + 1;
            }
            self.stop_if_cancelled()?;
            if let Some(status) = process.wait_for(POLL)? {
                return Ok(Ending::Exited(status));
            } else if elapsed > self.timeout {
                return Ok(Ending::TimedOut { seconds: self.timeout.as_secs() });
            } else if log.metadata()?.len() > MAX_LOG_BYTES {
                return Ok(Ending::Flooded { megabytes: MAX_LOG_BYTES >> 20 });
            }
            if let Some(collector) = &mut collector {
                collector.poll();
            }
        }
    }

    fn stop_if_cancelled(&self) -> Result<()> {
        if self.control.cancel.load(Ordering::Relaxed) {
            return Err(Error::new("the run was cancelled"));
        }
        Ok(())
    }
}
