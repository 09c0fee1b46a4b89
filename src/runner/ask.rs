//! Asking a host within a run: waiting out rate limits and outages, and holding a reply to an
//! agent's contract.

use std::ops::ControlFlow;
use std::path::Path;
use std::time::Instant;

use serde_json::Value;

use super::context::{POLL, Run};
use super::host::{Access, Failure, FailureKind, Request, Session, Signal};
use super::log::{Event, Step, Stop};
use super::pool::Availability;
use super::prompt;
use crate::base::error::Result;
use crate::base::{embedded, text};
use crate::library;
use crate::user::activity;
use crate::workflow::contract;
use crate::workflow::gate::Verdict;
use crate::workflow::story::Complexity;

const MAX_LOGGED_REPLY: usize = 2000;

#[derive(Clone, Copy)]
pub(super) struct Question<'a> {
    pub story: Option<&'a str>,
    pub complexity: Option<Complexity>,
    pub step: Step,
    pub folder: &'a Path,
    pub prompt: &'a str,
    pub access: Access<'a>,
}

pub(super) enum Answer<T> {
    Given(T),
    /// No usable answer came, for this reason.
    Unusable(String),
    /// The run is stopping.
    Stopped,
}

impl Run<'_> {
    /// One turn of the model at `host`. Sessions that the provider turns away are repeated.
    pub(super) fn ask(&self, host: usize, question: &Question) -> Result<Answer<Session>> {
        loop {
            if let Some(cap) = self.budget.reached() {
                self.halt(Stop::Cap(cap));
            }
            if self.is_halted() {
                return Ok(Answer::Stopped);
            }
            let started = Instant::now();
            match self.pool.availability(host, started) {
                Availability::Lost(reason) => return Ok(Answer::Unusable(reason)),
                Availability::Paused => {
                    std::thread::sleep(POLL);
                    continue;
                }
                Availability::Ready => {}
            }
            let session = self.session(host, question)?;
            match &session.failure {
                Some(Failure { kind: FailureKind::Cancelled, .. }) => return Ok(Answer::Stopped),
                // It met a cap, or used up its own share of one.
                Some(Failure { kind: FailureKind::Budget, .. })
                    if session.spend.known_cost > 0.0 || self.budget.reached().is_some() => {}
                Some(failure) if failure.is_turned_away() => {
                    let reason = self.handle_refusal(host, failure, started)?;
                    if failure.kind == FailureKind::Unavailable && self.pool.has_host_after(host) {
                        return Ok(Answer::Unusable(reason));
                    }
                }
                _ => {
                    self.pool.note_answer(host);
                    return Ok(Answer::Given(session));
                }
            }
        }
    }

    /// Pauses the host or gives it up, and returns the failure in words.
    fn handle_refusal(&self, index: usize, failure: &Failure, started: Instant) -> Result<String> {
        let host = &self.settings.hosts[index];
        let name = host.label();
        let reason = match (failure.kind, host.sign_in_error().hint) {
            (FailureKind::RateLimit, _) => format!("{name} is rate limited ({failure})"),
            (FailureKind::Unavailable, _) => format!("{name} cannot reach its model ({failure})"),
            (_, Some(hint)) => format!("{name} has no valid credentials ({failure}); {hint}"),
            (_, None) => format!("{name} has no valid credentials ({failure})"),
        };
        let now = Instant::now();
        if let Some(pause) = self.pool.note_refusal(index, failure.kind, &reason, started, now) {
            let seconds = pause.as_secs_f64();
            self.log.record(None, Event::Paused { host: name, seconds, reason: reason.clone() })?;
        } else if let Some(reasons) = self.pool.all_lost() {
            self.halt(Stop::NoHost(reasons.join("; ")));
        } else if matches!(self.pool.availability(index, now), Availability::Lost(_)) {
            self.note(None, format!("a host was given up: {reason}"))?;
        }
        Ok(reason)
    }

    fn session(&self, host: usize, question: &Question) -> Result<Session> {
        let Question { story, step, folder, access, .. } = *question;
        let host = &self.settings.hosts[host];
        let model = self.settings.model(host, question.complexity);
        self.log.record(story, Event::Step { step, host: Some(host.label()) })?;
        let request = Request { folder, prompt: question.prompt, model: model.as_deref(), access };
        let session = host.run(&request, &self.budget, &self.cancel, &mut |signal| {
            let event = match signal {
                Signal::Tool(tool) => Event::Tool { tool: text::cut(tool, 60) },
                Signal::Spend(spend) => Event::Spending { spend: *spend },
                Signal::Skill(_) => return ControlFlow::Continue(()),
            };
            // If the log cannot be written, the entry that ends the session will say so.
            let _ = self.log.record(story, event);
            ControlFlow::Continue(())
        })?;
        let used = activity::Event::Session {
            host: host.id().to_owned(),
            story: story.map(String::from),
            skills: session.skills.clone(),
            tokens: session.spend.tokens(),
        };
        activity::record(&self.settings.project.env, Some(folder), used);
        let ended = Event::Session {
            host: host.id().to_owned(),
            model,
            skills: session.skills.clone(),
            spend: session.spend,
            seconds: session.time.as_secs_f64(),
            reply: text::cut(&self.settings.keys.redact(&session.reply), MAX_LOGGED_REPLY),
            failure: session.failure.clone(),
        };
        self.log.record(story, ended)?;
        Ok(session)
    }

    /// Asks the hosts from `first_host` on, each in fresh contexts up to the number of attempts,
    /// until a reply fits the contract and `accept` takes its result. Problems go back as data.
    pub(super) fn ask_for_result<T>(
        &self,
        first_host: usize,
        question: &Question,
        contract: &Contract,
        mut accept: impl FnMut(Value) -> Result<Result<T, Vec<String>>>,
    ) -> Result<Answer<T>> {
        let mut reason = String::new();
        for host in first_host..self.settings.hosts.len() {
            let mut prompt = question.prompt.to_owned();
            // A reply in the wrong shape always gets a second chance.
            for _ in 0..self.settings.config.attempts.get().max(2) {
                let session = match self.ask(host, &Question { prompt: &prompt, ..*question })? {
                    Answer::Given(session) => session,
                    Answer::Stopped => return Ok(Answer::Stopped),
                    Answer::Unusable(why) => {
                        reason = why;
                        break;
                    }
                };
                let checked = match (&session.failure, contract.result(&session.reply)?) {
                    (Some(failure), _) => Err(vec![failure.message.clone()]),
                    (None, Ok(result)) => accept(result)?,
                    (None, Err(problems)) => Err(problems),
                };
                match checked {
                    Ok(value) => return Ok(Answer::Given(value)),
                    Err(problems) => {
                        let first = problems.first().map_or("", String::as_str);
                        reason = format!("the {} gave no usable reply: {first}", contract.name);
                        prompt = prompt::again(question.prompt, &session.reply, &problems);
                    }
                }
            }
        }
        Ok(Answer::Unusable(reason))
    }

    /// The project's own contract for an agent, unless it declares no shape for its result.
    pub(super) fn contract(&self, name: &str) -> Result<Contract> {
        let mut text = library::contract_text(&self.settings.project.env, name)?;
        if contract::check(name, &text, "")?.verdict == Verdict::Warn {
            embedded::text(&format!("agents/{name}.md")).unwrap_or_default().clone_into(&mut text);
        }
        Ok(Contract { name: name.to_owned(), text })
    }
}

/// An agent's role, and the shape of its result.
pub(super) struct Contract {
    pub name: String,
    pub text: String,
}

impl Contract {
    /// The result in a reply, or what is wrong with it.
    fn result(&self, reply: &str) -> Result<Result<Value, Vec<String>>> {
        let checked = contract::check(&self.name, &self.text, reply)?;
        if checked.verdict == Verdict::Block {
            return Ok(Err(checked.problems));
        }
        Ok(contract::result_in(text::without_bom(reply)).map_err(|problem| vec![problem]))
    }
}
