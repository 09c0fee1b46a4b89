//! What a story must meet to be done: its criteria, files and commands.

use serde::{Deserialize, Serialize};

use crate::workflow::markdown::{self, Outline};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Terms {
    pub criteria: Vec<Criterion>,
    pub files: Vec<String>,
    pub verify: Vec<String>,
    pub proof: Proof,
    /// The story only pins down or restructures existing behaviour, so its tests may pass
    /// without its code.
    pub keeps_behaviour: bool,
    /// Names or files of existing tests whose expected behaviour the story changes.
    pub changes_tests: Vec<String>,
}

/// The line in the log of a story for which `story done` has set `proof: commands`.
pub(crate) const PROVEN_BY_COMMANDS: &str =
    "Its verification commands prove it, as it changed no source code";

/// What proves the criteria that name no check of their own.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub(crate) enum Proof {
    #[default]
    Tests,
    Commands,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Criterion {
    /// Such as `S1-AC2`, which a test's name must hold.
    pub id: String,
    pub text: String,
    #[serde(skip)]
    pub line: usize,
    /// Whether its check box is ticked.
    #[serde(skip)]
    pub is_ticked: bool,
}

/// How one criterion is checked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Check<'a> {
    /// As the story's [`Proof`] says.
    Default,
    /// The text ends in ``(checked by `COMMAND`)``.
    Command(&'a str),
    /// The text ends in `(checked by a person)`.
    Person,
}

pub(crate) fn criterion_id(story: u32, criterion: u32) -> String {
    format!("S{story}-AC{criterion}")
}

impl Criterion {
    /// The criteria in a story's text after `start`. One without a number of its own has that of
    /// its place in the list.
    pub(crate) fn parse_all(source: &str, start: usize, story: u32) -> Vec<Self> {
        let mut criteria = Vec::new();
        let mut line = 1;
        let mut counted = 0;
        let items = Outline::parse(source, start).items(&["acceptance criteria"]);
        for (item, place) in items.into_iter().zip(1..) {
            line += source[counted..item.span.start].matches('\n').count();
            counted = item.span.start;
            let (label, rest) = markdown::split_label(&item.text);
            let digits = label.rsplit_once("AC").map(|(_, digits)| digits.trim_start_matches('-'));
            let number = digits.and_then(|digits| digits.parse().ok());
            criteria.push(Self {
                id: criterion_id(story, number.unwrap_or(place)),
                text: if number.is_some() { rest } else { &item.text }.to_owned(),
                line,
                is_ticked: item.is_ticked,
            });
        }
        criteria
    }

    pub(crate) fn check(&self) -> Check<'_> {
        const MARKER: &str = "(checked by ";
        let text = self.text.trim_end_matches(['.', ' ']);
        let start = text.to_ascii_lowercase().rfind(MARKER);
        let Some(checker) = start.and_then(|at| text[at + MARKER.len()..].strip_suffix(')')) else {
            return Check::Default;
        };
        let checker = checker.trim();
        let command = checker.trim_matches('`').trim();
        if checker.eq_ignore_ascii_case("a person") {
            Check::Person
        } else if checker.starts_with('`') && checker.ends_with('`') && !command.is_empty() {
            Check::Command(command)
        } else {
            Check::Default
        }
    }
}

impl Terms {
    /// The verification commands, and then those that check single criteria.
    pub(crate) fn commands(&self) -> Vec<String> {
        let mut commands = self.verify.clone();
        for criterion in &self.criteria {
            if let Check::Command(command) = criterion.check()
                && !commands.iter().any(|known| known == command)
            {
                commands.push(command.to_owned());
            }
        }
        commands
    }

    /// Takes back whatever is looser than the terms at the claim.
    ///
    /// Files may be added, since nobody knows them all beforehand. That is only flagged.
    pub(crate) fn hold_to(&mut self, pinned: &Self) {
        let added = self.verify.iter().filter(|command| !pinned.verify.contains(command));
        self.verify = pinned.verify.iter().chain(added).cloned().collect();
        for old in &pinned.criteria {
            match self.criteria.iter_mut().find(|criterion| criterion.id == old.id) {
                Some(criterion) => criterion.text.clone_from(&old.text),
                None => self.criteria.push(old.clone()),
            }
        }
        if self.files.is_empty() {
            self.files.clone_from(&pinned.files);
        }
        if pinned.proof == Proof::Tests {
            self.proof = Proof::Tests;
        }
        self.keeps_behaviour &= pinned.keeps_behaviour;
        self.changes_tests.retain(|test| pinned.changes_tests.contains(test));
    }

    /// Each way in which these terms are looser than `before`, as "drops …".
    pub(crate) fn loosened_since(&self, before: &Self) -> Vec<String> {
        let mut found = Vec::new();
        for command in before.verify.iter().filter(|command| !self.verify.contains(command)) {
            found.push(format!("drops the verification `{command}`"));
        }
        for old in &before.criteria {
            if !self.criteria.iter().any(|new| new.id == old.id && new.text == old.text) {
                found.push(format!("drops or rewords {}", old.id));
            }
        }
        if !before.files.is_empty() {
            let added = self.files.iter().filter(|file| !before.files.contains(file));
            found.extend(added.map(|file| format!("adds `{file}` to its files")));
            if self.files.is_empty() {
                found.push("drops its files".to_owned());
            }
        }
        if self.proof == Proof::Commands && before.proof == Proof::Tests {
            found.push("sets `proof: commands`".to_owned());
        }
        if self.keeps_behaviour && !before.keeps_behaviour {
            found.push("sets `keeps-behaviour`".to_owned());
        }
        for test in self.changes_tests.iter().filter(|test| !before.changes_tests.contains(test)) {
            found.push(format!("adds `{test}` to `changes-tests`"));
        }
        found
    }
}
