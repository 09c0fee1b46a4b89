//! `story done`: the story's verification and then the gate, which both must pass.

use serde::Serialize;

use super::command::{Control, Planned, Ran, Runner};
use super::gate::{self, Case, Report, Verdict};
use super::project::Project;
use super::story::{self, Attempt, Status, Update};
use crate::base::digest::Digest;
use crate::base::error::Result;

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Finish {
    pub done: bool,
    #[serde(flatten)]
    pub story: Update,
    pub verification: Vec<Ran>,
    /// `None` if the verification failed, so that the gate did not run.
    pub gate: Option<Report>,
}

/// Exactly what [`done`] would run, in order. Runs nothing, and needs no token.
pub(crate) fn commands(project: &Project, story: &str) -> Result<Vec<Planned>> {
    let case = Case::open(project, &options(story))?;
    Ok(verification(&case).into_iter().chain(case.commands()).collect())
}

pub(crate) fn done(
    project: &Project,
    story: &str,
    token: &str,
    control: Control,
) -> Result<Finish> {
    story::heartbeat(project, story, token)?;
    let case = Case::open(project, &options(story))?;
    // The gate runs its commands twice if they write files.
    let most_runs = verification(&case).len() + 2 * case.commands().len();
    let seconds = case.settings.config.timeout.get().saturating_mul(most_runs as u32);
    story::begin_attempt(project, story, token, seconds)?;
    let checked = check(project, story, &case, control);
    let attempt =
        checked.as_ref().map_or(Attempt::Abandoned, |(ran, gate)| attempt(ran, gate.as_ref()));
    let update = story::end_attempt(project, story, token, attempt);
    let (verification, gate) = checked?;
    let story = update?;
    Ok(Finish { done: story.status == Status::Done, story, verification, gate })
}

fn options(story: &str) -> gate::Options {
    gate::Options { story: Some(story.to_owned()), ..gate::Options::default() }
}

fn verification(case: &Case) -> Vec<Planned> {
    let commands = case.standard.iter().flat_map(|standard| standard.story.terms.commands());
    commands.map(|command| Planned { tier: None, command: command.clone() }).collect()
}

fn check(
    project: &Project,
    story: &str,
    case: &Case,
    control: Control,
) -> Result<(Vec<Ran>, Option<Report>)> {
    let mut runner = Runner::new(project, &project.root, &case.settings.config, control)?;
    let ran =
        verification(case).iter().map(|planned| runner.run(planned)).collect::<Result<Vec<_>>>()?;
    let gate = ran.iter().all(Ran::passed).then(|| gate::run(project, &options(story), control));
    Ok((ran, gate.transpose()?))
}

fn attempt(verification: &[Ran], gate: Option<&Report>) -> Attempt {
    let failures: Vec<(Digest, String)> = match gate {
        Some(report) if report.verdict != Verdict::Block => {
            let summary = format!("verification passed, and the gate said {}", report.verdict);
            let flags = report.flags.iter().map(|flag| format!("; {}", flag.message));
            return Attempt::Passed {
                content: report.content,
                summary: summary + &flags.collect::<String>(),
            };
        }
        Some(report) => {
            report.failures().map(|(_, signature, headline)| (signature, headline)).collect()
        }
        None => {
            verification.iter().filter_map(|ran| Some((ran.signature?, ran.headline()))).collect()
        }
    };
    let (signatures, headlines): (Vec<_>, Vec<_>) =
        failures.into_iter().map(|(it, line)| (it.0, line)).unzip();
    Attempt::Failed { signature: Digest::of_all(signatures), summary: headlines.join("; ") }
}
