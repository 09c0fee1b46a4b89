//! Running the gate for a run, where no person can weigh a warning.

use std::fmt::Write as _;

use super::context::Run;
use super::log::Event;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::digest::Digest;
use crate::base::error::{ErrorKind, Result};
use crate::base::text;
use crate::manifest::gate::Tier;
use crate::workflow::change::role;
use crate::workflow::command::{Control, Ran};
use crate::workflow::gate::{self, Options, Report, TierStatus, Verdict};
use crate::workflow::project::Project;
use crate::workflow::story::Story;

/// The gate's warnings that a check was loosened. It leaves them to a person, so here they fail.
const LOOSENINGS: &[&str] =
    &["gate-weakened", "story-changed", "checks-changed", "tests-removed", "old-test-changed"];

/// Why some work cannot land.
#[derive(Debug, Clone)]
pub(super) struct Setback {
    /// One line.
    pub reason: String,
    /// All that the model needs to fix it.
    pub details: String,
}

impl Setback {
    pub(super) fn new(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), details: String::new() }
    }
}

/// What the gate showed of content that it let through.
pub(super) struct Passed {
    pub content: Digest,
    pub verdict: Verdict,
    /// Whether the verification stood in for tests, as the story changed no source code.
    pub is_proven_by_commands: bool,
    /// Whether its commands changed a file of the project.
    pub has_written: bool,
    pub evidence: Vec<String>,
    pub warnings: Vec<String>,
}

impl Run<'_> {
    /// Runs the gate without the hosts' keys. `story` is whose work is judged.
    pub(super) fn gate(
        &self,
        project: &Project,
        options: &Options,
        story: Option<&Story>,
    ) -> Result<Result<Passed, Setback>> {
        let control = Control {
            cancel: &self.cancel,
            hidden_vars: self.settings.keys.names_in_use(),
            extra_vars: &[(self.reaper.variable(), "1")],
            ..Control::default()
        };
        let report = match gate::run(project, options, control) {
            Ok(report) => report,
            Err(error) if self.is_cancelled() => return Err(error),
            Err(error) => {
                let error = error.context("the gate could not run");
                // A model can mend the files that it wrote, but not a full disk or a failing git.
                if error.kind == ErrorKind::Input {
                    return Ok(Err(Setback::new(error.message)));
                }
                return Err(error);
            }
        };
        let count = commands(&report).count();
        let seconds = commands(&report).map(|ran| ran.seconds).sum();
        self.log.record(story.map(|it| it.id.as_str()), Event::Commands { count, seconds })?;
        let tiers = report.tiers.iter().map(Into::into).collect();
        self.log.record(story.map(|it| it.id.as_str()), Event::Gate { tiers })?;

        if let Some(reason) = first_block(&report) {
            return Ok(Err(Setback { reason, details: details(&report) }));
        }
        // The merged result repeats the warnings of the story's own gate, without knowing its terms.
        if options.story.is_some()
            && let Some(story) = story
            && let Some(found) = findings(&report).find(|finding| is_loosening(finding, story))
        {
            let reason =
                format!("a check was loosened: {}; {}", found.message, remedy(found, story));
            return Ok(Err(Setback { reason, details: details(&report) }));
        }
        Ok(Ok(Passed {
            content: report.content,
            verdict: report.verdict,
            is_proven_by_commands: report.is_proven_by_commands,
            has_written: report.has_written,
            evidence: evidence(&report),
            warnings: findings(&report).map(line).collect(),
        }))
    }
}

/// A story may change how checks run in a file that it names itself.
fn is_loosening(finding: &Diagnostic, story: &Story) -> bool {
    let is_planned = finding.rule == "checks-changed"
        && story.terms.files.iter().any(|file| file.trim_start_matches("./") == finding.path)
        && !role::is_test(&finding.path);
    let is_excused_by_model = gate::is_excused(finding) && finding.path != story.path;
    (LOOSENINGS.contains(&finding.rule) && !is_planned) || is_excused_by_model
}

/// How a person lets a loosening through that the story needs.
fn remedy(finding: &Diagnostic, story: &Story) -> String {
    let key = match finding.rule {
        "old-test-changed" => "changes-tests",
        "checks-changed" if !role::is_test(&finding.path) => "files",
        _ => return "undo that, or commit it yourself first".to_owned(),
    };
    format!("undo that, or have a person list it under `{key}` in `{}`", story.path)
}

/// A failing command comes before a finding, which may only follow from it.
fn first_block(report: &Report) -> Option<String> {
    let blocking = || report.tiers.iter().filter(|tier| tier.status == TierStatus::Block);
    let command = blocking().flat_map(|tier| &tier.commands).find(|ran| !ran.passed());
    let finding =
        blocking().flat_map(|tier| &tier.findings).find(|it| it.severity == Severity::Error);
    let cause = command.map(|ran| with_hint(ran.headline(), ran.hint));
    let cause = cause.or_else(|| finding.map(|it| with_hint(line(it), it.hint.as_deref())));
    (report.verdict == Verdict::Block).then(|| cause.unwrap_or("the gate blocks it".to_owned()))
}

fn commands(report: &Report) -> impl Iterator<Item = &Ran> {
    report.tiers.iter().flat_map(|tier| &tier.commands)
}

fn findings(report: &Report) -> impl Iterator<Item = &Diagnostic> {
    report.tiers.iter().flat_map(|tier| &tier.findings).chain(&report.flags)
}

fn line(finding: &Diagnostic) -> String {
    match finding.path.as_str() {
        "" => finding.message.clone(),
        path => format!("`{path}:{}`: {}", finding.line.max(1), finding.message),
    }
}

fn with_hint(line: String, hint: Option<&str>) -> String {
    match hint {
        Some(hint) => format!("{line}; {hint}"),
        None => line,
    }
}

fn evidence(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    for tier in report.tiers.iter().filter(|tier| tier.status != TierStatus::Skipped) {
        if tier.tier == Tier::T0 {
            lines.push(tier.summary.clone());
        }
        for ran in &tier.commands {
            let line = format!("`{}` {}", text::one_line(&ran.command), ran.message);
            if !lines.contains(&line) {
                lines.push(line);
            }
        }
    }
    lines
}

fn details(report: &Report) -> String {
    let mut text = String::new();
    for finding in findings(report) {
        // A warning's hint is for a person.
        let _ = if finding.severity == Severity::Error {
            writeln!(text, "error: {}", with_hint(line(finding), finding.hint.as_deref()))
        } else {
            writeln!(text, "warning: {}", line(finding))
        };
    }
    for ran in commands(report).filter(|ran| !ran.passed()) {
        let _ = writeln!(text, "`{}` {}\n{}", ran.command, ran.message, ran.excerpt);
    }
    text
}
