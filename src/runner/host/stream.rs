//! Reading a host's events by the rules in its `[headless]` table. No I/O.

use std::collections::{BTreeMap, VecDeque};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::failure::{Failure, classify};
use crate::base::text;
use crate::manifest::forge::Price;
use crate::model::headless::{EventRule, FailureKind, TokenRule};
use crate::runner::spend::{Spend, Tokens};

/// How many of the last lines of stderr are kept, to explain a failure.
const MAX_STDERR_LINES: usize = 40;
const MAX_REPLY_BYTES: usize = 1 << 20;

/// What a caller can follow while a session runs.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Signal {
    /// The model called the tool of this name.
    Tool(String),
    /// The model loaded the skill of this name.
    Skill(String),
    /// All that the session has spent so far.
    Spend(Spend),
}

/// What a session's events have said so far.
#[derive(Debug, Default)]
pub(super) struct Stream {
    pub reply: String,
    pub skills: Vec<String>,
    /// The skills that the model asked for, and the host did not give.
    pub refused_skills: Vec<String>,
    /// The skill that each call first asked for, by the call's id.
    skill_calls: BTreeMap<String, String>,
    pub steps: u32,
    /// The failed requests since the model last answered.
    pub retries: Vec<String>,
    pub has_ended: bool,
    error: Option<String>,
    failure: Option<FailureKind>,
    stderr: VecDeque<String>,
    /// By request.
    requests: BTreeMap<String, Tokens>,
    total: Option<Tokens>,
    cost: Option<f64>,
    cost_is_guess: bool,
}

impl Stream {
    /// Returns the tools and skills that the event names.
    pub(super) fn read(&mut self, rules: &[EventRule], event: &Value) -> Vec<Signal> {
        if let Some(line) = event["stderr"].as_str().filter(|line| !line.trim().is_empty()) {
            if self.stderr.len() == MAX_STDERR_LINES {
                self.stderr.pop_front();
            }
            self.stderr.push_back(text::cut(line.trim(), 500));
        }
        let mut signals = Vec::new();
        for rule in rules.iter().filter(|rule| matches(rule, event)) {
            let subjects = subjects(rule, event);
            if let Some(tokens) = &rule.tokens {
                self.count(tokens, &subjects);
            }
            for subject in subjects {
                self.read_reply(rule, subject);
                self.read_outcome(rule, subject);
                self.read_calls(rule, subject, &mut signals);
            }
        }
        signals
    }

    fn read_reply(&mut self, rule: &EventRule, subject: &Value) {
        if let Some(reply) = string_at(subject, rule.reply.as_deref()).filter(|it| !it.is_empty()) {
            reply.clone_into(&mut self.reply);
        }
        if let Some(part) = string_at(subject, rule.reply_part.as_deref())
            && self.reply.len() < MAX_REPLY_BYTES
        {
            self.reply.push_str(part);
        }
    }

    fn read_calls(&mut self, rule: &EventRule, subject: &Value, signals: &mut Vec<Signal>) {
        static SKILL_FILE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"([^/\\\s'"*]+)[/\\]+SKILL\.md"#).expect("the pattern is valid")
        });
        if let Some(tool) = string_at(subject, rule.tool.as_deref()) {
            self.steps += 1;
            self.reply.clear();
            self.retries.clear();
            signals.push(Signal::Tool(tool.to_owned()));
        }
        let paths = string_at(subject, rule.skill_path.as_deref()).unwrap_or_default();
        let read = SKILL_FILE.captures_iter(paths).map(|found| found.extract::<1>().1[0]);
        for skill in read.chain(string_at(subject, rule.skill.as_deref())) {
            if !self.skills.iter().any(|known| known == skill) {
                self.skills.push(skill.to_owned());
                signals.push(Signal::Skill(skill.to_owned()));
                if let Some(call) = string_at(subject, rule.call.as_deref()) {
                    self.skill_calls.insert(call.to_owned(), skill.to_owned());
                }
            }
        }
        if let Some(call) = string_at(subject, rule.failed_call.as_deref())
            && let Some(skill) = self.skill_calls.remove(call)
        {
            self.skills.retain(|loaded| *loaded != skill);
            self.refused_skills.push(skill);
        }
    }

    fn read_outcome(&mut self, rule: &EventRule, subject: &Value) {
        if !rule.retry.is_empty() {
            self.retries.push(joined(subject, &rule.retry));
        }
        if !rule.error.is_empty() {
            self.error = Some(joined(subject, &rule.error));
        }
        let cost = rule.cost.as_ref().and_then(|place| subject.pointer(place)?.as_f64());
        self.cost = cost.or(self.cost);
        self.cost_is_guess |= rule.cost_is_guess;
        self.failure = rule.failure.or(self.failure);
        self.has_ended |= rule.is_last;
    }

    fn count(&mut self, rule: &TokenRule, subjects: &[&Value]) {
        let mut counts = subjects.iter().filter_map(|subject| tokens_in(rule, subject));
        let Some(mut tokens) = counts.next() else { return };
        counts.for_each(|more| tokens += more);
        if rule.is_total {
            self.total = Some(tokens);
        } else {
            let id = string_at(subjects[0], rule.id.as_deref());
            let id = id.map_or_else(|| self.requests.len().to_string(), String::from);
            self.requests.insert(id, tokens);
        }
    }

    pub(super) fn tokens(&self) -> Tokens {
        let mut seen = Tokens::default();
        for tokens in self.requests.values() {
            seen += *tokens;
        }
        self.total.filter(|total| total.total() >= seen.total()).unwrap_or(seen)
    }

    /// `was_turned_away` says that the session ended on a failed request, so that it cost nothing
    /// if the model had not answered before.
    pub(super) fn spend(&self, price: Option<&Price>, was_turned_away: bool) -> Spend {
        let tokens = self.tokens();
        if was_turned_away && self.steps == 0 && tokens.total() == 0 {
            return Spend::default();
        }
        // A server that counts nothing makes the host report zero.
        let has_unknown_tokens = self.total.is_none() || tokens.total() == 0;
        let reported = if self.cost_is_guess || tokens.total() == 0 { None } else { self.cost };
        let (known_cost, has_unknown_cost) = match (price, reported) {
            (Some(price), _) => {
                let is_free = price.input.0 == 0.0 && price.output.0 == 0.0;
                (tokens.cost(price), has_unknown_tokens && !is_free)
            }
            (None, Some(cost)) => (cost, false),
            (None, None) => (0.0, true),
        };
        Spend { known_tokens: tokens.total(), known_cost, has_unknown_tokens, has_unknown_cost }
    }

    /// Why a host that ended by itself failed, if it did. `exit` describes a bad exit status.
    pub(super) fn failure(&self, exit: Option<String>) -> Option<Failure> {
        if self.error.is_none() && self.failure.is_none() && exit.is_none() && self.has_ended {
            return None;
        }
        let error = self.error.iter().filter(|error| !error.is_empty());
        if let Some(kind) = self.failure {
            let fixed = match kind {
                FailureKind::Refused => "the host ended the turn when a tool call was refused",
                _ => "the host ended the turn",
            };
            let message =
                self.error.clone().filter(|it| !it.is_empty()).unwrap_or(fixed.to_owned());
            return Some(Failure { kind, message });
        }
        // Stack traces and warnings come after the cause on stderr, so every line is a candidate.
        let said = error.chain(self.retries.last()).chain(self.stderr.iter().rev());
        let known = said.clone().find_map(|line| Some((classify(line)?, line.clone())));
        let (kind, message) = known.unwrap_or_else(|| {
            let ending = exit.unwrap_or_else(|| "it ended without its final event".to_owned());
            let detail = said.clone().next();
            (FailureKind::Other, detail.map_or(ending.clone(), |line| format!("{ending}: {line}")))
        });
        Some(Failure { kind, message })
    }
}

fn matches(rule: &EventRule, event: &Value) -> bool {
    has_values(event, &rule.when)
        && rule.contains.iter().all(|(place, wanted)| {
            string_at(event, Some(place)).is_some_and(|value| value.contains(wanted))
        })
}

fn has_values(subject: &Value, wanted: &BTreeMap<String, Value>) -> bool {
    wanted.iter().all(|(place, value)| subject.pointer(place) == Some(value))
}

fn subjects<'a>(rule: &EventRule, event: &'a Value) -> Vec<&'a Value> {
    let Some(place) = &rule.each else { return vec![event] };
    let mut elements: Vec<&Value> = match event.pointer(place) {
        Some(Value::Array(elements)) => elements.iter().collect(),
        Some(Value::Object(fields)) => fields.values().collect(),
        _ => Vec::new(),
    };
    elements.retain(|element| has_values(element, &rule.having));
    elements
}

fn string_at<'a>(subject: &'a Value, place: Option<&str>) -> Option<&'a str> {
    subject.pointer(place?)?.as_str()
}

fn joined(subject: &Value, places: &[String]) -> String {
    let values = places.iter().filter_map(|place| subject.pointer(place));
    let words = values.filter(|value| !value.is_null()).map(|value| match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    });
    words.collect::<Vec<_>>().join(" ")
}

fn tokens_in(rule: &TokenRule, subject: &Value) -> Option<Tokens> {
    let number = |place: &String| subject.pointer(place)?.as_u64();
    let cache_read = rule.cache_read.as_ref().and_then(number).unwrap_or(0);
    let cache_write = rule.cache_write.as_ref().and_then(number).unwrap_or(0);
    let mut input = number(&rule.input)?;
    if rule.input_includes_cache {
        input = input.saturating_sub(cache_read).saturating_sub(cache_write);
    }
    Some(Tokens { input, output: number(&rule.output)?, cache_read, cache_write })
}

#[cfg(test)]
mod tests;
