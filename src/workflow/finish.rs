//! `story done`: the story's verification and then the gate, which both must pass.

use serde::Serialize;

use super::command::{Control, Planned, Ran};
use super::gate::{self, GateInput, Report, Verdict};
use super::project::Project;
use super::story::{self, Attempt, Board, Status, Update};
use crate::base::digest::Digest;
use crate::base::error::Result;

/// A command may run in the work tree and in three copies, and all that twice if it writes files.
const MAX_RUNS_PER_COMMAND: u32 = 8;

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Finish {
    pub done: bool,
    #[serde(flatten)]
    pub story: Update,
    pub verification: Vec<Ran>,
    /// `None` if the verification failed, so that the gate did not run.
    pub gate: Option<Report>,
}

/// The commands that [`done`] would run. Runs nothing, and needs no token.
pub(crate) fn commands(project: &Project, story: &str) -> Result<Vec<Planned>> {
    gate::commands(project, &options(story))
}

pub(crate) fn done(
    project: &Project,
    story: &str,
    token: &str,
    control: Control,
) -> Result<Finish> {
    story::heartbeat(project, story, token)?;
    let input = GateInput::open(project, &options(story))?;
    let commands = u32::try_from(input.commands().len()).unwrap_or(u32::MAX);
    let seconds = input.settings.config.timeout.get().saturating_mul(commands);
    story::begin_attempt(project, story, token, seconds.saturating_mul(MAX_RUNS_PER_COMMAND))?;
    let checked = check(input, story, control);
    let attempt =
        checked.as_ref().map_or(Attempt::Abandoned, |(ran, gate)| attempt(ran, gate.as_ref()));
    let update = story::end_attempt(project, story, token, attempt);
    let (verification, gate) = checked?;
    let update = update?;
    let done = update.status == Status::Done;
    if done && gate.as_ref().is_some_and(|report| report.is_proven_by_commands) {
        // A later `gate --since` sees this story's files among other stories' code.
        let event = story::PROVEN_BY_COMMANDS;
        Board::lock(project)?.get(story)?.record(project, &[("proof", Some("commands"))], event)?;
    }
    Ok(Finish { done, story: update, verification, gate })
}

fn options(story: &str) -> gate::Options {
    gate::Options { story: Some(story.to_owned()), ..gate::Options::default() }
}

fn check<'a>(
    input: GateInput<'a>,
    story: &str,
    control: Control<'a>,
) -> Result<(Vec<Ran>, Option<Report>)> {
    let mut runner = input.runner(control)?;
    let verification = runner.run_all(&input.verification(), &input.work_tree())?;
    if !verification.iter().all(Ran::passed) {
        return Ok((verification, None));
    }
    Ok((verification, Some(gate::run_with(input, runner, &options(story), control)?)))
}

fn attempt(verification: &[Ran], gate: Option<&Report>) -> Attempt {
    let failures: Vec<(Digest, String)> = match gate {
        Some(report) if report.verdict != Verdict::Block => {
            let mut summary =
                vec![format!("verification passed, and the gate said {}", report.verdict)];
            summary.extend(report.flags.iter().map(|flag| flag.message.clone()));
            summary.extend(report.warnings());
            return Attempt::Passed { content: report.content, summary: summary.join("; ") };
        }
        Some(report) => report.failures().map(|it| (it.signature, it.headline)).collect(),
        None => {
            verification.iter().filter_map(|ran| Some((ran.signature?, ran.headline()))).collect()
        }
    };
    let headlines: Vec<&str> = failures.iter().map(|(_, headline)| headline.as_str()).collect();
    Attempt::Failed {
        signature: Digest::of_all(failures.iter().map(|(signature, _)| signature.0)),
        summary: headlines.join("; "),
    }
}
