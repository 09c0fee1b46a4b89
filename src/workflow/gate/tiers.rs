//! Running each tier on a change.

use std::path::Path;

use rayon::prelude::*;

use super::report::TierReport;
use super::scope::{self, Paths};
use super::{Case, criteria, leaks, stubs};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::error::Result;
use crate::base::text::count;
use crate::manifest::gate::Tier;
use crate::workflow::change::role;
use crate::workflow::change::texts::{FileText, Texts};
use crate::workflow::command::{Ran, Runner};
use crate::workflow::story::{self, Status, Story};

pub(crate) struct Tiers<'a> {
    case: &'a Case,
    texts: &'a Texts<'a>,
    /// Where the judged content is on disk.
    folder: &'a Path,
    ignored: Paths,
}

impl<'a> Tiers<'a> {
    pub(crate) fn new(case: &'a Case, texts: &'a Texts<'a>, folder: &'a Path) -> Self {
        Self { case, texts, folder, ignored: Paths::new(&case.settings.config.ignore) }
    }

    pub(crate) fn run(&self, tier: Tier, runner: &mut Runner) -> Result<TierReport> {
        let config = &self.case.settings.config;
        let planned = super::planned(config, [tier]);
        let ran: Vec<Ran> =
            planned.iter().map(|planned| runner.run(planned)).collect::<Result<_>>()?;
        let outcomes = ran.iter().map(|ran| format!("`{}` {}", ran.command, ran.message));
        let mut report = match tier {
            Tier::T0 => self.criteria()?,
            Tier::T1 => self.stubs(),
            Tier::T6 => self.scope()?,
            Tier::T4 => {
                let findings = self.secrets();
                let summary =
                    [tally(&findings, "no secret".to_owned())].into_iter().chain(outcomes);
                TierReport::new(tier, summary.collect::<Vec<_>>().join(", "), findings, ran)
            }
            _ if ran.is_empty() => {
                TierReport::skipped(tier, format!("no `{}` in `[gate]`", tier.name()))
            }
            _ => TierReport::new(tier, outcomes.collect::<Vec<_>>().join(", "), Vec::new(), ran),
        };
        if config.warn.contains(&tier) {
            report.only_warn();
        }
        Ok(report)
    }

    /// The stories that this change marks as done, however it did so.
    pub(crate) fn finished_stories(&self) -> impl Iterator<Item = Story> {
        let done = |path: &str, text: &str| {
            Story::parse(path, text.to_owned()).ok().filter(|story| story.status == Status::Done)
        };
        let is_story = |text: &&FileText| story::prd_of(&text.file.path).is_some();
        (self.texts.files.iter().filter(is_story))
            .filter(move |text| done(&text.file.path, &text.old).is_none())
            .filter_map(move |text| done(&text.file.path, &text.new))
    }

    fn criteria(&self) -> Result<TierReport> {
        let stories: Vec<Story> = match &self.case.standard {
            Some(standard) => vec![standard.story.clone()],
            None => self.finished_stories().collect(),
        };
        if stories.is_empty() {
            return Ok(TierReport::skipped(Tier::T0, "no story"));
        }
        let findings = criteria::find(&stories, &self.case.change.content, self.folder)?;
        let total: usize = stories.iter().map(|story| story.terms.criteria.len()).sum();
        let summary = format!("tests name {} of {total} criteria", total - findings.len());
        Ok(TierReport::new(Tier::T0, summary, findings, Vec::new()))
    }

    fn stubs(&self) -> TierReport {
        let is_source = |text: &&FileText| {
            let path = &text.file.path;
            text.file.is_code
                && !text.new.is_empty()
                && !role::is_prose_or_data(path)
                && !self.ignored.contains(path)
        };
        let sources: Vec<&FileText> = self.texts.files.iter().filter(is_source).collect();
        let tests = self.case.settings.config.commands(Tier::T3).join(" ");
        let is_unittest = tests.contains("-m unittest") && !tests.contains("pytest");
        let find = |text: &&FileText| stubs::find(self.texts, text, is_unittest);
        let findings: Vec<_> = sources.par_iter().flat_map_iter(find).collect();
        let summary = tally(&findings, format!("none in {}", count(sources.len(), "source file")));
        TierReport::new(Tier::T1, summary, findings, Vec::new())
    }

    fn secrets(&self) -> Vec<Diagnostic> {
        let mut findings: Vec<_> = self
            .texts
            .files
            .par_iter()
            .flat_map_iter(|text| leaks::find(self.texts, text))
            .collect();
        // Fixtures and vendored code hold made-up keys, and often have no place for a comment.
        let in_ignored = findings.iter_mut().filter(|finding| self.ignored.contains(&finding.path));
        in_ignored.for_each(|finding| finding.severity = Severity::Warning);
        findings
    }

    fn scope(&self) -> Result<TierReport> {
        let Some(standard) = &self.case.standard else {
            return Ok(TierReport::skipped(Tier::T6, "no story"));
        };
        if standard.story.terms.files.is_empty() {
            return Ok(TierReport::skipped(Tier::T6, "the story lists no files"));
        }
        let findings = scope::find(self.case, standard, &self.ignored)?;
        let summary = tally(&findings, "within the story's files".to_owned());
        Ok(TierReport::new(Tier::T6, summary, findings, Vec::new()))
    }
}

fn tally(findings: &[Diagnostic], if_none: String) -> String {
    if findings.is_empty() { if_none } else { count(findings.len(), "finding") }
}
