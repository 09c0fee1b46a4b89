//! Running a project's commands. Anything short of a clear success is a failure.

mod excerpt;
mod tally;

use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use regex::Regex;
use serde::Serialize;

use super::project::Project;
use super::store;
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::manifest::gate::{GateConfig, Tier};
use crate::scan::secrets;
use crate::sys::process::{self, Process};
use crate::sys::{files, local};
use tally::Tally;

/// Set for the gate's own commands, to the project's root.
pub(crate) const INSIDE_GATE: &str = "SKILLFOUNDRY_GATE";
const LOG_BYTES: u64 = 64 << 20;
const RUNS_KEPT: usize = 20;

/// A command that is to be run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub(crate) struct Planned {
    /// `None` for a story's verification.
    pub tier: Option<Tier>,
    pub command: String,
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
}

impl Default for Control<'_> {
    fn default() -> Self {
        static NEVER: AtomicBool = AtomicBool::new(false);
        Self { cancel: &NEVER, progress: &|_, _| (), permit: &|_| Ok(()) }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Outcome {
    Passed,
    Failed,
    MissingTool,
    TimedOut,
    NoTests,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Ran {
    pub command: String,
    pub outcome: Outcome,
    /// What happened, to follow the command in a sentence.
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<&'static str>,
    pub seconds: f64,
    /// The part of a failure's output that helps, without secrets.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub excerpt: String,
    /// The whole output, from the project's root.
    pub log: String,
    /// Equal for two runs that failed in the same way.
    #[serde(skip)]
    pub signature: Option<Digest>,
}

impl Ran {
    pub(crate) fn passed(&self) -> bool {
        self.outcome == Outcome::Passed
    }

    /// The failure in one line. It quotes none of the output, so it may go into a tracked file.
    pub(crate) fn headline(&self) -> String {
        format!("`{}` {}", store::shortened(&self.command, 120), self.message)
    }
}

/// Runs commands one after another, each with a log of its own.
pub(crate) struct Runner<'a> {
    project: &'a Project,
    folder: &'a Path,
    control: Control<'a>,
    timeout: Duration,
    test_pattern: Option<Regex>,
    logs: Option<PathBuf>,
    started: usize,
}

impl<'a> Runner<'a> {
    pub(crate) fn new(
        project: &'a Project,
        folder: &'a Path,
        config: &GateConfig,
        control: Control<'a>,
    ) -> Result<Self> {
        let timeout = Duration::from_secs(config.timeout.get().into());
        let test_pattern = config.test_pattern.as_deref().map(tally::custom).transpose()?;
        Ok(Self { project, folder, control, timeout, test_pattern, logs: None, started: 0 })
    }

    pub(crate) fn run(&mut self, planned: &Planned) -> Result<Ran> {
        (self.control.permit)(planned)?;
        self.stop_if_cancelled()?;
        let log = self.next_log(planned)?;
        let mut options = std::fs::OpenOptions::new();
        options.create_new(true).append(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = fs_err::OpenOptions::from_options(options).open(&log)?.into_file();
        let mut shell = process::shell(&planned.command, self.folder);
        // `CI` keeps runners out of watch mode. Python's cache misses an edit within the same second.
        shell.envs([("CI", "true"), ("NO_COLOR", "1"), ("PYTHONDONTWRITEBYTECODE", "1")]);
        shell.stdin(Stdio::null()).stderr(file.try_clone()?).stdout(file.try_clone()?);
        shell.envs(planned.tier.map(|_| (INSIDE_GATE, &self.project.root)));
        let start = Instant::now();
        let process = Process::start_contained(shell).map_err(|error| {
            Error::new(format!("cannot start a shell for `{}`: {error}", planned.command))
        })?;
        let status = self.wait(process, planned, &file)?;
        let seconds = start.elapsed().as_millis() as f64 / 1000.0;

        // A command may have deleted its log, which leaves no sign that a test ran.
        let output = files::optional(fs_err::read(&log))?.unwrap_or_default();
        let is_flood = output.len() as u64 > LOG_BYTES;
        let output = if is_flood { &output[..1 << 16] } else { &output[..] };
        let output = text::to_lf(&String::from_utf8_lossy(output)).replace('\r', "\n");
        let output = anstream::adapter::strip_str(&output).to_string();
        let (outcome, message, hint) = match status {
            _ if is_flood => (Outcome::Failed, "printed more than 64 MiB".to_owned(), None),
            Some(status) => self.judge(planned, status, &output),
            None => (
                Outcome::TimedOut,
                format!("was ended after {} s", self.timeout.as_secs()),
                Some("find what hangs; the limit is `timeout` in `[gate]`"),
            ),
        };
        let failure = (outcome != Outcome::Passed).then(|| secrets::redact(&output));
        Ok(Ran {
            command: secrets::redact(&planned.command).into_owned(),
            signature: (failure.as_deref()).map(|output| {
                Digest::of_all([&planned.command, &message, &excerpt::essence(output)])
            }),
            excerpt: failure.as_deref().map(excerpt::excerpt).unwrap_or_default(),
            log: files::shown(&log, &self.project.root),
            outcome,
            message,
            hint,
            seconds,
        })
    }

    /// `None` if the command had to be ended.
    fn wait(
        &self,
        mut process: Process,
        planned: &Planned,
        log: &std::fs::File,
    ) -> Result<Option<ExitStatus>> {
        let (start, mut reports) = (Instant::now(), 0);
        loop {
            let elapsed = start.elapsed();
            if elapsed.as_secs() >= reports {
                (self.control.progress)(planned, elapsed);
                reports = elapsed.as_secs() + 1;
            }
            self.stop_if_cancelled()?;
            let status = process.try_wait()?;
            if status.is_some() || elapsed > self.timeout || log.metadata()?.len() > LOG_BYTES {
                return Ok(status);
            }
            std::thread::sleep(
                (elapsed / 8).clamp(Duration::from_millis(1), Duration::from_millis(25)),
            );
        }
    }

    fn stop_if_cancelled(&self) -> Result<()> {
        if self.control.cancel.load(Ordering::Relaxed) {
            return Err(Error::new("the run was cancelled"));
        }
        Ok(())
    }

    fn judge(
        &self,
        planned: &Planned,
        status: ExitStatus,
        output: &str,
    ) -> (Outcome, String, Option<&'static str>) {
        const NO_TOOL: [&str; 3] = [
            "is not recognized as an internal",
            "error: no such command: ",
            "is not installed for the toolchain",
        ];
        let lacks_module =
            |line: &str| line.contains("python") && line.contains(": No module named ");
        let lacks_tool = matches!(status.code(), Some(127 | 9009))
            || (output.lines().take(3))
                .any(|line| lacks_module(line) || NO_TOOL.iter().any(|sign| line.contains(sign)));
        let is_test_tier = planned.tier == Some(Tier::T3);
        let tests = match planned.tier {
            None | Some(Tier::T3) => tally::tally(output, self.test_pattern.as_ref()),
            Some(_) => Tally::Unknown,
        };
        let (outcome, message, hint) = match (status.code(), tests) {
            (Some(1..), _) if lacks_tool => (
                Outcome::MissingTool,
                "needs a tool that is not installed",
                Some("install it; a check that cannot run does not pass"),
            ),
            // Python's runners exit 5 when they find nothing.
            (Some(0 | 5), Tally::NoneRan) => (
                Outcome::NoTests,
                "ran no test",
                Some("write a test, or fix what selects the tests"),
            ),
            (Some(0), Tally::Unknown) if is_test_tier => (
                Outcome::NoTests,
                "showed no sign that a test ran",
                Some(
                    "run a real test runner; for one that the gate does not know, set `test-pattern` in `[gate]`",
                ),
            ),
            (Some(0), Tally::Failed) => {
                (Outcome::Failed, "exited 0, but reports a failed test", None)
            }
            (Some(0), Tally::Passed(Some(count))) => {
                return (
                    Outcome::Passed,
                    format!("passed {}", text::count(count as usize, "test")),
                    None,
                );
            }
            (Some(0), _) => (Outcome::Passed, "passed", None),
            (Some(code), _) => {
                return (Outcome::Failed, format!("failed with status {code}"), None);
            }
            (None, _) => (Outcome::Failed, "was killed by a signal", None),
        };
        (outcome, message.to_owned(), hint)
    }

    fn next_log(&mut self, planned: &Planned) -> Result<PathBuf> {
        let folder = match self.logs.take() {
            Some(folder) => folder,
            None => new_log_folder(self.project)?,
        };
        self.started += 1;
        let name = format!("{}-{}.log", self.started, planned.tier.map_or("verify", Tier::name));
        Ok(self.logs.insert(folder).join(name))
    }
}

fn new_log_folder(project: &Project) -> Result<PathBuf> {
    let logs = local::child(&store::ensure(&project.root)?, store::LOGS)?;
    store::ensure_private_folder(&logs)?;
    let older = project.names_in(&format!("{}/{}", store::FOLDER, store::LOGS))?;
    for name in older.iter().rev().skip(RUNS_KEPT - 1) {
        // Another run may be clearing it too.
        let _ = fs_err::remove_dir_all(logs.join(name));
    }
    let time = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S%3f");
    let folder = logs.join(format!("{time}-{}", store::random_id(4)));
    fs_err::create_dir_all(&folder)?;
    Ok(folder)
}
