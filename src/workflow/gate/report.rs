//! What the gate found.

use serde::{Deserialize, Serialize};

use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::digest::Digest;
use crate::manifest::gate::Tier;
use crate::workflow::command::Ran;
use crate::workflow::prd::is_error;

const MAX_FINDINGS: usize = 50;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Verdict {
    Pass,
    /// Nothing stops the change, but a person should look at something.
    Warn,
    Block,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum TierStatus {
    Skipped,
    Pass,
    Warn,
    Block,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Report {
    pub verdict: Verdict,
    pub tiers: Vec<TierReport>,
    /// Warnings of no tier, such as a change to the checks themselves. Each rules out `pass`.
    pub flags: Vec<Diagnostic>,
    /// Which change was judged, in words.
    pub change: String,
    /// The commit that it was measured from.
    pub base: Option<String>,
    /// How many files it has.
    pub files: usize,
    /// The digest of the content that was checked.
    pub content: Digest,
    /// Whether the hooks will take this run as evidence for that content.
    pub evidence: bool,
    /// Whether the story's verification stood in for tests, as it changed no source code.
    #[serde(skip)]
    pub is_proven_by_commands: bool,
    /// Whether its commands changed any file in the work tree that git does not ignore.
    #[serde(skip)]
    pub has_written: bool,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct TierReport {
    pub tier: Tier,
    pub name: &'static str,
    pub status: TierStatus,
    pub summary: String,
    pub findings: Vec<Diagnostic>,
    /// How many more findings there were.
    pub omitted: usize,
    pub commands: Vec<Ran>,
}

impl TierReport {
    pub(crate) fn skipped(tier: Tier, why: impl Into<String>) -> Self {
        Self { status: TierStatus::Skipped, ..Self::new(tier, why.into(), Vec::new(), Vec::new()) }
    }

    pub(crate) fn new(
        tier: Tier,
        summary: String,
        mut findings: Vec<Diagnostic>,
        commands: Vec<Ran>,
    ) -> Self {
        let status = if findings.iter().any(is_error) || !commands.iter().all(Ran::passed) {
            TierStatus::Block
        } else if findings.is_empty() {
            TierStatus::Pass
        } else {
            TierStatus::Warn
        };
        findings.sort_by_key(|finding| finding.severity);
        let omitted = findings.len().saturating_sub(MAX_FINDINGS);
        findings.truncate(MAX_FINDINGS);
        Self { tier, name: tier.name(), status, summary, findings, omitted, commands }
    }

    pub(crate) fn only_warn(&mut self) {
        if self.status == TierStatus::Block {
            self.status = TierStatus::Warn;
            self.summary.push_str(" (set to warn only)");
            self.findings.iter_mut().for_each(|finding| finding.severity = Severity::Warning);
        }
    }
}

/// A tier that blocks.
pub(crate) struct Failure {
    pub tier: Tier,
    /// Equal when the failure repeats.
    pub signature: Digest,
    /// One line, which quotes nothing that a command printed, and so may go into a tracked file.
    pub headline: String,
}

impl Report {
    pub(crate) fn failures(&self) -> impl Iterator<Item = Failure> {
        self.tiers.iter().filter(|tier| tier.status == TierStatus::Block).map(|tier| {
            let errors = || tier.findings.iter().filter(|finding| is_error(finding));
            let failed = || tier.commands.iter().filter(|ran| !ran.passed());
            let found = errors().map(|finding| Digest::of_all([&finding.path, &finding.message]));
            let signatures = found.chain(failed().filter_map(|ran| ran.signature));
            let first = errors().map(rule_and_place).chain(failed().map(Ran::headline)).next();
            Failure {
                tier: tier.tier,
                signature: Digest::of_all(signatures.map(|digest| digest.0)),
                headline: format!("{} {}: {}", tier.tier, tier.name, first.unwrap_or_default()),
            }
        })
    }

    /// The tiers' findings, in words that may go into a tracked file.
    pub(crate) fn warnings(&self) -> impl Iterator<Item = String> {
        self.tiers.iter().flat_map(|tier| &tier.findings).map(rule_and_place)
    }
}

/// A finding without its message, which may name a test as a runner printed it.
fn rule_and_place(finding: &Diagnostic) -> String {
    format!("`{}` at `{}:{}`", finding.rule, finding.path, finding.line)
}

/// A finding on a line of a file whose text is not at hand.
pub(crate) fn placed(diagnostic: Diagnostic, path: &str, line: usize) -> Diagnostic {
    Diagnostic { line: line.max(1), ..diagnostic.in_file(path) }
}
