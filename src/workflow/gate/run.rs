//! One run of the gate, from the change to the evidence.

use super::input::{self, GateInput, Options};
use super::report::{Report, TierStatus, Verdict};
use super::{evidence, lessons, tiers};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::manifest::gate::Tier;
use crate::workflow::change::scratch::Scratch;
use crate::workflow::change::{Location, Scope, role};
use crate::workflow::command::{Control, INSIDE_GATE, Planned, Runner};
use crate::workflow::project::Project;

/// The commands that [`run`] would start. Runs none of them.
pub(crate) fn commands(project: &Project, options: &Options) -> Result<Vec<Planned>> {
    Ok(GateInput::open(project, options)?.commands())
}

pub(crate) fn run(project: &Project, options: &Options, control: Control) -> Result<Report> {
    let input = GateInput::open(project, options)?;
    let runner = input.runner(control)?;
    run_with(input, runner, options, control)
}

/// Like [`run`], for a caller that has run some of the commands with `runner` already.
pub(crate) fn run_with<'a>(
    mut input: GateInput<'a>,
    mut runner: Runner<'a>,
    options: &Options,
    control: Control<'a>,
) -> Result<Report> {
    if input.is_started_by(INSIDE_GATE) {
        return Err(Error::new("a command in `[gate]` runs the gate")
            .hint("take `skillfoundry gate` out of it"));
    }
    let (mut report, mut rewritten) = judge(&input, &mut runner)?;
    // A first build writes lock files, and a formatter the code. What they leave is judged anew.
    if !rewritten.is_empty() && report.verdict != Verdict::Block {
        input = GateInput::open(input.project, options)?;
        runner = input.runner(control)?;
        (report, rewritten) = judge(&input, &mut runner)?;
        report.has_written = true;
    }
    if !rewritten.is_empty() && report.verdict != Verdict::Block {
        let message = format!("{} changed while the gate ran", text::short_list(&rewritten, 3));
        let hint = "there is no evidence for content that keeps changing: add what the commands write to `.gitignore`";
        report.flags.push(
            Diagnostic::warning("content-changed", message).in_file(&rewritten[0]).hint(hint),
        );
        report.verdict = Verdict::Warn;
    }
    let is_whole = input.tiers.len() == Tier::ALL.len();
    report.evidence = is_whole && rewritten.is_empty() && report.verdict != Verdict::Block;
    // Any block takes back earlier evidence for the same content.
    if report.evidence || report.verdict == Verdict::Block {
        evidence::keep(&input.change, &report)?;
    }
    lessons::learn(input.project, &input.change, &report)?;
    // Last, because the evidence and the lessons are about the work tree.
    let is_since = matches!(options.scope, Scope::Since(_));
    if is_since && !input.change.is_committed && report.verdict != Verdict::Block {
        judge_commits(&input, &mut runner, &mut report)?;
    }
    super::activity::record(input.project, &report);
    Ok(report)
}

/// The report, and the files that changed on disk while the commands ran.
fn judge(input: &GateInput, runner: &mut Runner) -> Result<(Report, Vec<String>)> {
    let change = &input.change;
    let content = change.content.fingerprint();
    let has_commands = !input.commands().is_empty();
    let is_on_disk =
        change.location == Location::WorkTree || change.on_disk()?.fingerprint() == content;
    let copy = if is_on_disk || !has_commands {
        None
    } else {
        Some(Scratch::new(change, &change.content, &input.project.env)?)
    };
    let place = copy.as_ref().map_or(input.work_tree(), |copy| input::workplace(copy, "-copy"));

    let tiers = tiers::run(input, &place, runner)?;
    let verdict = match tiers.reports.iter().map(|tier| tier.status).max() {
        Some(TierStatus::Block) => Verdict::Block,
        Some(TierStatus::Pass) if tiers.flags.is_empty() => Verdict::Pass,
        _ => Verdict::Warn,
    };
    let mut rewritten = Vec::new();
    let mut has_written = false;
    if is_on_disk && has_commands {
        let after = tiers.on_disk.map_or_else(|| change.on_disk(), Ok)?;
        let paths = change.content.differences(&after);
        has_written = !paths.is_empty();
        rewritten.extend(paths.into_iter().filter(|path| role::is_checked(path)).map(String::from));
    }
    let report = Report {
        verdict,
        tiers: tiers.reports,
        flags: tiers.flags,
        change: input.describe(),
        base: change.base.clone(),
        files: change.files.len(),
        content,
        evidence: false,
        is_proven_by_commands: tiers.is_proven_by_commands,
        has_written,
    };
    Ok((report, rewritten))
}

/// Blocks if the commits fail without the edits that are not committed, which a push leaves behind.
fn judge_commits(input: &GateInput, runner: &mut Runner, report: &mut Report) -> Result<()> {
    let change = &input.change;
    let Some(repo) = change.repo.as_ref().filter(|repo| repo.head != change.base) else {
        return Ok(());
    };
    let committed = change.committed(repo)?;
    let head = &committed.content;
    // A new file that is no code is most likely a report of this very job.
    let may_fix = |path: &&str| {
        role::is_checked(path) && (head.0.contains_key(*path) || role::is_source(path))
    };
    if !head.differences(&change.content).iter().any(may_fix) {
        return Ok(());
    }
    let (alone, _) = judge(&input.for_commits(committed)?, runner)?;
    for (tier, mut failed) in report.tiers.iter_mut().zip(alone.tiers) {
        if failed.status == TierStatus::Block {
            failed.summary += " in the commits; only uncommitted edits mend that, so commit them";
            *tier = failed;
            report.verdict = Verdict::Block;
        }
    }
    Ok(())
}
