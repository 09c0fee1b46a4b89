//! Adding a run of the gate to the activity log, which `health` reads.

use std::collections::{BTreeMap, BTreeSet};

use super::report::{Report, TierReport, TierStatus, Verdict};
use crate::user::activity::{self, Event};
use crate::workflow::command::Outcome;
use crate::workflow::prd::is_error;
use crate::workflow::project::Project;

pub(super) fn record(project: &Project, report: &Report) {
    let verdict = match report.verdict {
        Verdict::Pass => activity::Verdict::Pass,
        Verdict::Warn => activity::Verdict::Warn,
        Verdict::Block => activity::Verdict::Block,
    };
    let mut tiers = BTreeMap::new();
    let mut blocks = Vec::new();
    for tier in &report.tiers {
        let verdict = match tier.status {
            TierStatus::Skipped => continue,
            TierStatus::Pass => activity::Verdict::Pass,
            TierStatus::Warn => activity::Verdict::Warn,
            TierStatus::Block => activity::Verdict::Block,
        };
        tiers.insert(tier.tier.to_string(), verdict);
        if tier.status == TierStatus::Block {
            blocks.extend(
                causes(tier).iter().map(|cause| format!("{} {}: {cause}", tier.tier, tier.name)),
            );
        }
    }
    activity::record(&project.env, Some(&project.root), Event::Gate { verdict, tiers, blocks });
}

/// Fixed words, which hold nothing of the project.
fn causes(tier: &TierReport) -> BTreeSet<&'static str> {
    let rules =
        tier.findings.iter().filter(|finding| is_error(finding)).map(|finding| finding.rule);
    let outcomes = tier.commands.iter().filter_map(|ran| match ran.outcome {
        Outcome::Passed => None,
        Outcome::Failed => Some("failed"),
        Outcome::MissingTool => Some("missing-tool"),
        Outcome::TimedOut => Some("timed-out"),
        Outcome::NoTests => Some("no-tests"),
    });
    rules.chain(outcomes).collect()
}
