//! Running each tier on a change.

use std::collections::BTreeMap;

use super::criteria::Criteria;
use super::input::GateInput;
use super::red_first::RedFirst;
use super::report::TierReport;
use super::reviews::Reviews;
use super::{flags, leaks, old_tests, scope, stubs};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::error::Result;
use crate::base::text::count;
use crate::manifest::gate::Tier;
use crate::sys::background::{both, meanwhile};
use crate::workflow::change::paths::Paths;
use crate::workflow::change::snapshot::Snapshot;
use crate::workflow::change::texts::{NewTexts, Texts};
use crate::workflow::command::{Ran, Runner, Workplace};
use crate::workflow::prd::is_error;

struct Tiers<'a> {
    input: &'a GateInput<'a>,
    reviews: &'a Reviews<'a>,
    /// Where the judged content is on disk.
    place: &'a Workplace,
}

#[derive(Default)]
pub(crate) struct Judged {
    pub reports: Vec<TierReport>,
    /// The warnings of no tier.
    pub flags: Vec<Diagnostic>,
    /// Whether the named story's verification stood in for tests, as it changed no source code.
    pub is_proven_by_commands: bool,
    /// The work tree as the last command in it left it, if that has been read already.
    pub on_disk: Option<Snapshot>,
}

/// `place` is where the judged content is on disk.
pub(crate) fn run(input: &GateInput, place: &Workplace, runner: &mut Runner) -> Result<Judged> {
    let new_texts = NewTexts::read(&input.change, |_| true)?;
    let mut red_first = RedFirst::start(input);
    let ignored = Paths::new(&input.settings.config.ignore);
    let mut texts = None;
    let texts = &mut texts;
    // The change is parsed and searched while the commands up to the tests run. Later ones wait
    // for the run of the old tests, since a build may remove the tools that those need.
    let (read, ran) = both(
        || -> Result<_> {
            let texts = texts.insert(new_texts.with_old()?);
            Ok((Reviews::new(texts), secrets(input, texts, &ignored)?))
        },
        || -> Result<BTreeMap<_, _>> {
            let first = input.tiers.iter().filter(|tier| **tier <= Tier::T3);
            first.map(|it| Ok((*it, runner.run_all(&input.tier_commands(*it), place)?))).collect()
        },
    );
    let mut ran_first = ran?;
    let (reviews, mut secrets) = read?;
    let tiers = Tiers { input, reviews: &reviews, place };

    let mut judged = Judged { flags: flags::find(input, &reviews), ..Judged::default() };
    // T0 comes last, so that the tests run after the linters, as the order of tiers promises.
    let mut order = input.tiers.clone();
    order.sort_by_key(|tier| *tier == Tier::T0);
    for tier in order {
        let ran = match ran_first.remove(&tier) {
            Some(ran) => ran,
            None => runner.run_all(&input.tier_commands(tier), place)?,
        };
        let mut report = match tier {
            Tier::T0 => tiers.criteria(runner, red_first.take(), &mut judged)?,
            Tier::T1 => tiers.stubs(&ignored),
            Tier::T3 => tiers.tests(ran, runner)?,
            Tier::T4 => security(ran, std::mem::take(&mut secrets)),
            Tier::T6 => tiers.scope(&ignored)?,
            Tier::T2 | Tier::T5 | Tier::T7 => of_commands(tier, ran, Vec::new()),
        };
        if input.settings.config.warn.contains(&tier) {
            report.only_warn();
        }
        judged.reports.push(report);
    }
    judged.reports.sort_by_key(|report| report.tier);
    Ok(judged)
}

impl Tiers<'_> {
    fn criteria(
        &self,
        runner: &mut Runner,
        red_first: Option<RedFirst>,
        judged: &mut Judged,
    ) -> Result<TierReport> {
        if self.input.stories().is_empty() {
            return Ok(TierReport::skipped(Tier::T0, "no story"));
        }
        let mut planned = self.input.verification();
        let verified = runner.run_all(&planned, self.place)?;
        let tests = self.input.tier_commands(Tier::T3);
        let ran = [verified.clone(), runner.run_all(&tests, self.place)?].concat();
        planned.extend(tests);

        let runs: Vec<_> = planned.into_iter().zip(ran).collect();
        let mut criteria = Criteria::check(self.input, self.reviews, &runs, &self.place.folder)?;
        // The extra run is slow, so it waits until nothing else is in the way.
        let is_clear =
            runs.iter().all(|(_, ran)| ran.passed()) && !criteria.findings.iter().any(is_error);
        if is_clear
            && !criteria.proven.is_empty()
            && let Some(red_first) = red_first
        {
            // It runs in a copy, so the work tree can be read meanwhile.
            let (checked, on_disk) = meanwhile(
                || red_first.check(self.reviews, &mut criteria, runner),
                || self.input.change.on_disk(),
            );
            checked?;
            judged.on_disk = Some(on_disk?);
        }
        judged.is_proven_by_commands = criteria.is_without_code;
        let mut summary =
            format!("{} of {} criteria proven", criteria.proven.len(), criteria.total);
        if self.input.stories().iter().any(|story| story.terms.keeps_behaviour) {
            summary += ", for behaviour that existed before";
        }
        Ok(TierReport::new(Tier::T0, summary, criteria.findings, verified))
    }

    fn stubs(&self, ignored: &Paths) -> TierReport {
        let (findings, files) = stubs::find(self.reviews, ignored, &self.input.settings.config);
        let summary = tally(&findings, format!("none in {}", count(files, "source file")));
        TierReport::new(Tier::T1, summary, findings, Vec::new())
    }

    fn tests(&self, ran: Vec<Ran>, runner: &mut Runner) -> Result<TierReport> {
        let findings = match self.input.open_story() {
            Some(pinned) if ran.iter().all(Ran::passed) => {
                old_tests::run(self.input, self.reviews, pinned, runner)?
            }
            _ => old_tests::name(self.input, self.reviews),
        };
        Ok(of_commands(Tier::T3, ran, findings))
    }

    fn scope(&self, ignored: &Paths) -> Result<TierReport> {
        let Some(pinned) = &self.input.pinned else {
            return Ok(TierReport::skipped(Tier::T6, "no story"));
        };
        if pinned.story.terms.files.is_empty() {
            return Ok(TierReport::skipped(Tier::T6, "the story lists no files"));
        }
        let findings = scope::find(self.input, pinned, ignored)?;
        let summary = tally(&findings, "within the story's files".to_owned());
        Ok(TierReport::new(Tier::T6, summary, findings, Vec::new()))
    }
}

fn secrets(input: &GateInput, texts: &Texts, ignored: &Paths) -> Result<Vec<Diagnostic>> {
    if !input.tiers.contains(&Tier::T4) {
        return Ok(Vec::new());
    }
    let mut findings = leaks::in_files(texts);
    findings.extend(leaks::in_history(&input.change, texts)?);
    // Fixtures and vendored code hold made-up keys, and often have no place for a comment.
    for finding in findings.iter_mut().filter(|finding| ignored.contains(&finding.path)) {
        finding.severity = Severity::Warning;
    }
    Ok(findings)
}

fn security(ran: Vec<Ran>, findings: Vec<Diagnostic>) -> TierReport {
    let mut summary = vec![tally(&findings, "no secret".to_owned())];
    summary.extend(ran.iter().map(Ran::headline));
    TierReport::new(Tier::T4, summary.join(", "), findings, ran)
}

fn of_commands(tier: Tier, ran: Vec<Ran>, findings: Vec<Diagnostic>) -> TierReport {
    if ran.is_empty() && findings.is_empty() {
        return TierReport::skipped(tier, format!("no `{}` in `[gate]`", tier.name()));
    }
    let mut summary: Vec<String> = ran.iter().map(Ran::headline).collect();
    if !findings.is_empty() {
        summary.push(count(findings.len(), "finding"));
    }
    TierReport::new(tier, summary.join(", "), findings, ran)
}

fn tally(findings: &[Diagnostic], if_none: String) -> String {
    if findings.is_empty() { if_none } else { count(findings.len(), "finding") }
}
