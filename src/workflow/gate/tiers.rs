//! Running each tier on a change.

use super::criteria::Criteria;
use super::input::GateInput;
use super::red_first::RedFirst;
use super::report::TierReport;
use super::reviews::Reviews;
use super::{leaks, old_tests, scope, stubs};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::error::Result;
use crate::base::text::count;
use crate::manifest::gate::Tier;
use crate::sys::background::both;
use crate::workflow::change::paths::Paths;
use crate::workflow::change::snapshot::Snapshot;
use crate::workflow::command::{Ran, Runner, Workplace};
use crate::workflow::prd::is_error;

/// The search for secrets, under way.
type Search<'a> = std::thread::ScopedJoinHandle<'a, Result<Vec<Diagnostic>>>;

pub(crate) struct Tiers<'a> {
    input: &'a GateInput<'a>,
    reviews: &'a Reviews<'a>,
    /// Where the judged content is on disk.
    place: &'a Workplace,
    ignored: Paths,
}

#[derive(Default)]
pub(crate) struct Judged {
    pub reports: Vec<TierReport>,
    /// Whether the named story's verification stood in for tests, as it changed no source code.
    pub is_proven_by_commands: bool,
    /// The work tree as the last command in it left it, if that has been read already.
    pub on_disk: Option<Snapshot>,
}

impl<'a> Tiers<'a> {
    pub(crate) fn new(
        input: &'a GateInput,
        reviews: &'a Reviews<'a>,
        place: &'a Workplace,
    ) -> Self {
        Self { input, reviews, place, ignored: Paths::new(&input.settings.config.ignore) }
    }

    pub(crate) fn run(&self, runner: &mut Runner) -> Result<Judged> {
        // The search for secrets needs no command's result, and goes on while they run.
        std::thread::scope(|scope| {
            let has_security = self.input.tiers.contains(&Tier::T4);
            self.run_tiers(runner, has_security.then(|| scope.spawn(|| self.secrets())))
        })
    }

    fn run_tiers(&self, runner: &mut Runner, mut secrets: Option<Search>) -> Result<Judged> {
        let mut judged = Judged::default();
        let mut red_first = RedFirst::start(self.input);
        // T0 comes last, so that the tests run after the linters, as the order of tiers promises.
        let (first, rest): (Vec<Tier>, Vec<Tier>) =
            self.input.tiers.iter().partition(|tier| **tier == Tier::T0);
        for tier in rest.into_iter().chain(first) {
            let ran = runner.run_all(&self.input.tier_commands(tier), self.place)?;
            let mut report = match tier {
                Tier::T0 => self.criteria(runner, red_first.take(), &mut judged)?,
                Tier::T1 => self.stubs(),
                Tier::T3 => self.tests(ran, runner)?,
                Tier::T4 => security(ran, secrets.take().expect("T4 runs once"))?,
                Tier::T6 => self.scope()?,
                Tier::T2 | Tier::T5 | Tier::T7 => of_commands(tier, ran, Vec::new()),
            };
            if self.input.settings.config.warn.contains(&tier) {
                report.only_warn();
            }
            judged.reports.push(report);
        }
        judged.reports.sort_by_key(|report| report.tier);
        Ok(judged)
    }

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
            let (on_disk, checked) = both(
                || self.input.change.on_disk(),
                || red_first.check(self.reviews, &mut criteria, runner),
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

    fn stubs(&self) -> TierReport {
        let (findings, files) =
            stubs::find(self.reviews, &self.ignored, &self.input.settings.config);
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

    fn secrets(&self) -> Result<Vec<Diagnostic>> {
        let mut findings = leaks::in_files(self.reviews.texts);
        findings.extend(leaks::in_history(&self.input.change, self.reviews.texts)?);
        // Fixtures and vendored code hold made-up keys, and often have no place for a comment.
        for finding in findings.iter_mut().filter(|finding| self.ignored.contains(&finding.path)) {
            finding.severity = Severity::Warning;
        }
        Ok(findings)
    }

    fn scope(&self) -> Result<TierReport> {
        let Some(pinned) = &self.input.pinned else {
            return Ok(TierReport::skipped(Tier::T6, "no story"));
        };
        if pinned.story.terms.files.is_empty() {
            return Ok(TierReport::skipped(Tier::T6, "the story lists no files"));
        }
        let findings = scope::find(self.input, pinned, &self.ignored)?;
        let summary = tally(&findings, "within the story's files".to_owned());
        Ok(TierReport::new(Tier::T6, summary, findings, Vec::new()))
    }
}

fn security(ran: Vec<Ran>, secrets: Search) -> Result<TierReport> {
    let findings = secrets.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
    let mut summary = vec![tally(&findings, "no secret".to_owned())];
    summary.extend(ran.iter().map(Ran::headline));
    Ok(TierReport::new(Tier::T4, summary.join(", "), findings, ran))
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
