//! `skillfoundry gate --format github` and `--format sarif`.

use std::collections::BTreeSet;

use serde_json::json;

use crate::base::diagnostic::{Diagnostic, Severity};
use crate::lint::output::{github, sarif};
use crate::manifest;
use crate::workflow::gate::{Report, TierStatus};

/// `prefix` leads from the repository's top to the project.
pub(super) fn for_github(report: &Report, prefix: &str) -> String {
    diagnostics(report).iter().map(|it| github::annotation(it, it.column, prefix)).collect()
}

pub(super) fn as_sarif(report: &Report, prefix: &str) -> String {
    let diagnostics = diagnostics(report);
    let names: Vec<&str> =
        diagnostics.iter().map(|it| it.rule).collect::<BTreeSet<_>>().into_iter().collect();
    let rule =
        |name: &&str| json!({ "id": name, "shortDescription": { "text": name.replace('-', " ") } });
    let result = |it: &Diagnostic| {
        let rule_index = names.iter().position(|name| *name == it.rule);
        sarif::result(it, (it.line, it.column), rule_index, prefix)
    };
    sarif::log(
        &names.iter().map(rule).collect::<Vec<_>>(),
        &diagnostics.iter().map(result).collect::<Vec<_>>(),
    )
}

/// Every finding, flag and failed command. What has no file of its own is put on the manifest.
///
/// A command's output is left out, since these formats are published.
fn diagnostics(report: &Report) -> Vec<Diagnostic> {
    let mut all = Vec::new();
    for tier in &report.tiers {
        all.extend(tier.findings.iter().cloned());
        for ran in tier.commands.iter().filter(|ran| !ran.passed()) {
            let message = format!("{} {}: {}", tier.tier, tier.name, ran.headline());
            all.push(Diagnostic {
                severity: if tier.status == TierStatus::Block {
                    Severity::Error
                } else {
                    Severity::Warning
                },
                hint: ran.hint.map(str::to_owned),
                ..Diagnostic::error("command-failed", message)
            });
        }
    }
    all.extend(report.flags.iter().cloned());
    for diagnostic in all.iter_mut().filter(|it| it.path.is_empty()) {
        manifest::FILE.clone_into(&mut diagnostic.path);
    }
    all
}
