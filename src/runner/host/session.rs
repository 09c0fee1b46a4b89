//! Running one session, and ending it when it is silent, runs away or meets a cap.

use std::io::{BufRead, BufReader, Read};
use std::ops::ControlFlow;
use std::process::ExitStatus;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::Host;
use super::failure::{Failure, classify};
use super::launch::Request;
use super::stream::{Signal, Stream};
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::manifest::forge::Price;
use crate::model::headless::FailureKind;
use crate::runner::budget::Budget;
use crate::runner::ledger::Account;
use crate::runner::reaper::Reaper;
use crate::runner::spend::Spend;
use crate::sys::files;
use crate::sys::process::Process;

const POLL: Duration = Duration::from_millis(20);
/// How long a host has to exit after its last event, and then after it is asked to stop.
const GRACE: Duration = Duration::from_secs(2);
const MAX_LINE_BYTES: u64 = 16 << 20;
/// Failed requests in a row before we stop waiting for the host's own retries.
const MAX_RETRIES: usize = 5;
/// The same for refused credentials. The first refusal may only make the host renew its token.
const MAX_AUTH_RETRIES: usize = 2;

/// A session that has ended. No process of it is left.
#[derive(Debug, Clone, Default)]
pub(crate) struct Session {
    /// The model's last message, as it was given.
    pub reply: String,
    /// The skills that it loaded, in order.
    pub skills: Vec<String>,
    /// Those that it asked for, and the host did not give.
    pub refused_skills: Vec<String>,
    pub spend: Spend,
    pub time: Duration,
    /// `None` if the model finished its turn. That says nothing of its work.
    pub failure: Option<Failure>,
}

impl Host {
    /// Runs a session, and charges it to `budget`.
    ///
    /// `observe` may end it early, as `cancel` does. It then fails as [`FailureKind::Cancelled`].
    /// An error means that the host could not be started.
    pub(crate) fn run(
        &self,
        request: &Request,
        budget: &Budget,
        cancel: &AtomicBool,
        observe: &mut dyn FnMut(&Signal) -> ControlFlow<()>,
    ) -> Result<Session> {
        let model = request.model.or(self.model.as_deref());
        let mut watch = Watch {
            host: self,
            budget,
            cancel,
            observe,
            account: budget.open_account(self.id(), model)?,
            price: budget.config().price(self.id(), model),
            stream: Stream::default(),
            spend: Spend::default(),
            started: Instant::now(),
            last_output: Instant::now(),
            is_stopped_by_caller: false,
        };
        if let Some(failure) = watch.reason_to_stop() {
            return Ok(Session { failure: Some(failure), ..Session::default() });
        }
        // With a price of the user's own, the host's idea of its cost is not the one that counts.
        let allowance = if watch.price.is_some() { None } else { budget.session_allowance() };
        let (command, session_files) = self.prepare(request, allowance)?;
        let reaper = Reaper::start()?;
        let mut process = reaper.spawn(command).map_err(|error| {
            Error::new(format!("cannot start `{}`: {error}", self.program.display()))
        })?;
        // So that a kill leaves a session of unknown spend, and not none.
        budget.charge(&watch.account, Spend::UNKNOWN, watch.stream.tokens(), false)?;
        let events = read_pipes(&mut process);
        let ending = watch.follow(&mut process, &events)?;
        // The reaper goes first, while it can still find the host's children through the host.
        drop(reaper);
        drop(process);
        let deadline = Instant::now() + GRACE;
        while let Ok(event) =
            events.recv_timeout(deadline.saturating_duration_since(Instant::now()))
            && Instant::now() < deadline
        {
            watch.read(&event)?;
        }
        if let Some(path) = &session_files.usage_file {
            let usage = files::read_text(path).ok().flatten().unwrap_or_default();
            watch.read(&json!({ "usage-file": serde_json::from_str::<Value>(&usage).ok() }))?;
        }
        watch.finish(ending)
    }
}

enum Ending {
    Exited(ExitStatus),
    /// It gave its last event, and did not exit.
    Lingered,
    Stopped(Failure),
}

struct Watch<'a> {
    host: &'a Host,
    budget: &'a Budget,
    cancel: &'a AtomicBool,
    observe: &'a mut dyn FnMut(&Signal) -> ControlFlow<()>,
    account: Account,
    price: Option<Price>,
    stream: Stream,
    spend: Spend,
    started: Instant,
    last_output: Instant,
    is_stopped_by_caller: bool,
}

impl Watch<'_> {
    /// Reads events until the host has exited, or has been asked to and given time.
    fn follow(&mut self, process: &mut Process, events: &Receiver<Value>) -> Result<Ending> {
        let mut stopping: Option<(Ending, Instant)> = None;
        loop {
            match events.recv_timeout(POLL) {
                Ok(event) => self.read(&event)?,
                Err(RecvTimeoutError::Timeout) => {}
                // Its pipes close a moment before it can be waited for.
                Err(RecvTimeoutError::Disconnected) => _ = process.wait_for(POLL)?,
            }
            let status = process.try_wait()?;
            match (stopping.take(), status) {
                (Some((ending, since)), _) if status.is_some() || since.elapsed() > GRACE => {
                    return Ok(ending);
                }
                (Some(waiting), _) => stopping = Some(waiting),
                (None, Some(status)) => return Ok(Ending::Exited(status)),
                (None, None) => {
                    if let Some(ending) = self.ending() {
                        process.ask_to_stop();
                        stopping = Some((ending, Instant::now()));
                    }
                }
            }
        }
    }

    fn ending(&self) -> Option<Ending> {
        let is_quiet = self.last_output.elapsed() > GRACE;
        match (self.stream.has_ended, self.reason_to_stop()) {
            (true, Some(_)) => Some(Ending::Lingered),
            (true, None) => is_quiet.then_some(Ending::Lingered),
            (false, reason) => reason.map(Ending::Stopped),
        }
    }

    fn reason_to_stop(&self) -> Option<Failure> {
        let config = self.budget.config();
        let retries = &self.stream.retries;
        let last_retry = retries.last().map(|message| (classify(message), message));
        let (kind, message) = if self.is_stopped_by_caller || self.cancel.load(Ordering::Relaxed) {
            (FailureKind::Cancelled, "the session was stopped".to_owned())
        } else if let Some(cap) = self.budget.reached() {
            (FailureKind::Budget, cap.reason())
        } else if self.started.elapsed() > config.session_time.0 {
            (FailureKind::Runaway, format!("the session was ended after {}", config.session_time))
        } else if self.stream.steps > config.session_steps.get() {
            let message =
                format!("the session was ended after {} tool calls", config.session_steps);
            (FailureKind::Runaway, message)
        } else if self.last_output.elapsed() > config.silence.0 {
            (
                FailureKind::Silent,
                format!("the host was silent for {}, and was ended", config.silence),
            )
        } else if let Some((kind, message)) = last_retry {
            let most = if kind == Some(FailureKind::Auth) { MAX_AUTH_RETRIES } else { MAX_RETRIES };
            if retries.len() < most {
                return None;
            }
            (kind.unwrap_or(FailureKind::Unavailable), message.clone())
        } else {
            return None;
        };
        Some(Failure { kind, message })
    }

    fn read(&mut self, event: &Value) -> Result<()> {
        self.last_output = Instant::now();
        let mut signals = self.stream.read(&self.host.headless.events, event);
        let spend = self.stream.spend(self.price.as_ref(), false);
        if spend.known_tokens > 0 && spend != self.spend {
            self.spend = spend;
            self.budget.charge(&self.account, spend, self.stream.tokens(), false)?;
            signals.push(Signal::Spend(spend));
        }
        for signal in &signals {
            self.is_stopped_by_caller |= (self.observe)(signal).is_break();
        }
        Ok(())
    }

    fn finish(self, ending: Ending) -> Result<Session> {
        let mut failure = match ending {
            Ending::Stopped(failure) => Some(failure),
            Ending::Exited(status) if !status.success() => {
                self.stream.failure(Some(format!("it ended with {status}")))
            }
            Ending::Exited(_) | Ending::Lingered => self.stream.failure(None),
        };
        if let Some(Failure { message, .. }) = &mut failure {
            *message = text::cut(&text::one_line(&self.host.keys.redact(message)), 300);
        }
        let was_turned_away = failure.as_ref().is_some_and(Failure::is_turned_away);
        let spend = self.stream.spend(self.price.as_ref(), was_turned_away);
        self.budget.charge(&self.account, spend, self.stream.tokens(), true)?;
        let Stream { reply, skills, refused_skills, .. } = self.stream;
        Ok(Session { reply, skills, refused_skills, spend, time: self.started.elapsed(), failure })
    }
}

/// Each line of both pipes as an event. One that is not JSON on stdout counts as stderr.
fn read_pipes(process: &mut Process) -> Receiver<Value> {
    let (sender, events) = sync_channel(64);
    let (stdout, stderr) = process.take_pipes();
    let stderr_sender = sender.clone();
    std::thread::spawn(move || stdout.map(|pipe| send_lines(pipe, true, &sender)));
    std::thread::spawn(move || stderr.map(|pipe| send_lines(pipe, false, &stderr_sender)));
    events
}

fn send_lines(pipe: impl Read, is_json: bool, sender: &SyncSender<Value>) {
    let mut reader = BufReader::new(pipe);
    let mut line = Vec::new();
    while reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line).is_ok_and(|n| n > 0) {
        let parsed = if is_json { serde_json::from_slice(&line).ok() } else { None };
        let event = parsed.unwrap_or_else(|| {
            let plain = anstream::adapter::strip_str(&String::from_utf8_lossy(&line)).to_string();
            json!({ "stderr": plain })
        });
        if sender.send(event).is_err() {
            return;
        }
        line.clear();
    }
}
