//! What the workers of one run share, and the ways in which the run stops.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::budget::{Budget, Cap};
use super::git::Git;
use super::host::Host;
use super::log::{Event, Log, Observer, RunState, Runs, Step, Stop};
use super::pool::Pool;
use super::reaper::Reaper;
use super::settings::Settings;
use crate::base::error::Result;

/// How often waits look whether the run has been stopped.
pub(super) const POLL: Duration = Duration::from_millis(25);

/// How the caller follows and interrupts a run.
#[derive(Clone, Copy)]
pub(crate) struct Caller<'a> {
    pub interrupt: &'a AtomicBool,
    pub observer: Observer<'a>,
}

pub(super) struct Run<'a> {
    pub settings: &'a Settings,
    pub git: Arc<Git>,
    pub budget: Budget,
    pub pool: Pool,
    /// Marks the project's commands. Each session has a reaper of its own.
    pub reaper: Reaper,
    /// Once set, running sessions and commands are ended.
    pub cancel: AtomicBool,
    pub log: Log<'a>,
    interrupt: &'a AtomicBool,
    stop: OnceLock<Stop>,
}

impl<'a> Run<'a> {
    /// `subject` is the PRD's id and the branch, for a run that builds one.
    pub(super) fn start(
        settings: &'a Settings,
        git: Git,
        caller: Caller<'a>,
        title: &str,
        subject: Option<(&str, &str)>,
    ) -> Result<Self> {
        let runs = Runs::new(&settings.project.env, &settings.project.root)?;
        let run = Self {
            settings,
            git: Arc::new(git),
            budget: settings.budget()?,
            pool: Pool::new(settings.hosts.len(), settings.config.backoff.0),
            reaper: Reaper::start()?,
            cancel: AtomicBool::new(false),
            log: Log::create(&runs, &settings.keys, caller.observer)?,
            interrupt: caller.interrupt,
            stop: OnceLock::new(),
        };
        let started = Event::Started {
            prd: subject.map(|(prd, _)| prd.to_owned()),
            title: title.to_owned(),
            branch: subject.map(|(_, branch)| branch.to_owned()),
            hosts: settings.hosts.iter().map(Host::label).collect(),
            caps: Cap::all(&settings.config),
        };
        run.log.record(None, started)?;
        Ok(run)
    }

    /// Does `work` while watching for a reason to stop, and then writes the run's last entry.
    pub(super) fn supervise<T>(
        &self,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<(Option<T>, RunState)> {
        let started = Instant::now();
        let limit = self.settings.config.max_time;
        let result = std::thread::scope(|scope| {
            let (working, finished) = channel::<()>();
            scope.spawn(move || {
                while finished.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                    if self.interrupt.load(Ordering::Relaxed) || self.log.is_asked_to_stop() {
                        self.halt(Stop::Interrupted);
                    } else if started.elapsed() >= limit.0 {
                        self.halt(Stop::Cap(Cap::Time(limit)));
                    }
                }
            });
            let result = work();
            drop(working);
            result
        });
        // Cancelling makes a command fail, which is no error of its own.
        let result = match result {
            Err(_) if self.is_cancelled() => Ok(None),
            other => other.map(Some),
        };
        if let Err(error) = &result {
            self.halt(Stop::Error(error.message.clone()));
        }
        // A stop that came too late to prevent anything is not worth a failure.
        let state = self.log.state();
        let is_complete =
            result.is_ok() && !state.stories.is_empty() && state.landed() == state.stories.len();
        let stop = if is_complete { None } else { self.stop.get().cloned() };
        self.log.record(None, Event::Ended { stop })?;
        Ok((result?, self.log.state()))
    }

    /// Starts nothing new. What is running is ended too, unless only spending must stop: work
    /// that is paid for can still be gated and merged.
    pub(super) fn halt(&self, stop: Stop) {
        // Ctrl-C also reaches the git commands of the gate, whose failure is then no error.
        let stop = if self.interrupt.load(Ordering::Relaxed) { Stop::Interrupted } else { stop };
        let is_about_spend = matches!(stop, Stop::Cap(cap) if !matches!(cap, Cap::Time(_)));
        let _ = self.stop.set(stop);
        if !is_about_spend {
            self.cancel.store(true, Ordering::Relaxed);
        }
    }

    pub(super) fn is_halted(&self) -> bool {
        self.stop.get().is_some()
    }

    pub(super) fn is_cancelled(&self) -> bool {
        if self.interrupt.load(Ordering::Relaxed) {
            self.halt(Stop::Interrupted);
        }
        self.cancel.load(Ordering::Relaxed)
    }

    pub(super) fn step(&self, story: Option<&str>, step: Step) -> Result<()> {
        self.log.record(story, Event::Step { step, host: None })
    }

    pub(super) fn note(&self, story: Option<&str>, message: String) -> Result<()> {
        self.log.record(story, Event::Note { message })
    }
}
