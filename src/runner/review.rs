//! The reviewer and the security reviewer, each in a fresh context that can only read.

use std::path::Path;

use serde_json::Value;

use super::ask::{Answer, Question};
use super::context::Run;
use super::host::Access;
use super::judge::Setback;
use super::log::Step;
use super::prompt;
use crate::base::error::Result;
use crate::base::text;
use crate::workflow::story::{Brief, Complexity};

const MAX_PATCH_CHARACTERS: usize = 200_000;
/// The severities that keep a change from landing.
const SERIOUS: [&str; 4] = ["blocker", "major", "critical", "high"];

/// A change to review.
pub(super) struct Submission<'a> {
    pub brief: &'a Brief,
    pub complexity: Option<Complexity>,
    pub folder: &'a Path,
    pub base: &'a str,
    pub commit: &'a str,
}

/// The reviews of a change that they let through.
#[derive(Default)]
pub(super) struct Approval {
    pub evidence: Vec<String>,
    pub findings: Vec<String>,
}

/// The agents that read a story of this complexity.
pub(crate) fn reviewers(complexity: Option<Complexity>) -> &'static [(&'static str, Step)] {
    const BOTH: [(&str, Step); 2] =
        [("reviewer", Step::Review), ("security-reviewer", Step::SecurityReview)];
    match complexity {
        Some(Complexity::Low) => &[],
        Some(Complexity::Bug) => &BOTH[..1],
        Some(Complexity::Medium | Complexity::Complex) | None => &BOTH,
    }
}

impl Run<'_> {
    /// Asks `host`, and then the hosts after it. A review that never comes approves nothing.
    pub(super) fn review(
        &self,
        host: usize,
        change: &Submission,
    ) -> Result<Answer<Result<Approval, Setback>>> {
        let mut approval = Approval::default();
        let reviewers = reviewers(change.complexity);
        if reviewers.is_empty() {
            approval.evidence.push("not reviewed, as its complexity is low".to_owned());
            return Ok(Answer::Given(Ok(approval)));
        }
        let patch = self.patch(change)?;
        for &(agent, step) in reviewers {
            let contract = self.contract(agent)?;
            let question = Question {
                story: Some(&change.brief.id),
                complexity: change.complexity,
                step,
                folder: change.folder,
                prompt: &prompt::review(agent, &contract.text, change.brief, &patch),
                access: Access::Read,
            };
            let result =
                match self.ask_for_result(host, &question, &contract, |it| Ok(complete(it)))? {
                    Answer::Given(result) => result,
                    Answer::Unusable(reason) => return Ok(Answer::Unusable(reason)),
                    Answer::Stopped => return Ok(Answer::Stopped),
                };
            if let Some(setback) = objection(agent, &result) {
                return Ok(Answer::Given(Err(setback)));
            }
            approval.evidence.push(format!("passed the {agent}"));
            approval.findings.extend(findings(&result).map(|it| format!("{agent}: {}", line(it))));
        }
        Ok(Answer::Given(Ok(approval)))
    }

    fn patch(&self, change: &Submission) -> Result<String> {
        // `--text`, so that a `.gitattributes` in the change cannot hide a file from the review.
        let args = [
            "diff-tree",
            "-r",
            "-M",
            "--stat=200",
            "--patch",
            "--text",
            change.base,
            change.commit,
        ];
        let patch = self.git.run(&args)?.replace('\0', " ");
        if patch.chars().count() <= MAX_PATCH_CHARACTERS {
            return Ok(patch);
        }
        let start = text::cut(&patch, MAX_PATCH_CHARACTERS);
        Ok(format!(
            "{start}\n\n(The patch is cut here. Read the other files that it lists at its top.)"
        ))
    }
}

fn complete(result: Value) -> Result<Value, Vec<String>> {
    if result["verdict"] == "incomplete" {
        return Err(vec!["the verdict is `incomplete`: read the rest of the change".to_owned()]);
    }
    Ok(result)
}

/// A serious finding counts whatever the verdict says.
fn objection(agent: &str, result: &Value) -> Option<Setback> {
    let is_serious = |finding: &&Value| {
        let severity = finding["severity"].as_str().unwrap_or_default();
        SERIOUS.iter().any(|serious| severity.eq_ignore_ascii_case(serious))
    };
    let serious = findings(result).find(is_serious);
    if serious.is_none() && result["verdict"] != "request-changes" {
        return None;
    }
    let first = serious.or_else(|| findings(result).next()).map(|it| format!(": {}", line(it)));
    Some(Setback {
        reason: format!("the {agent} asks for changes{}", first.unwrap_or_default()),
        details: format!("{result:#}"),
    })
}

fn findings(result: &Value) -> impl Iterator<Item = &Value> {
    result["findings"].as_array().into_iter().flatten()
}

fn line(finding: &Value) -> String {
    let field = |name: &str| finding[name].as_str().map(text::one_line);
    let Some(problem) = field("problem").or_else(|| field("impact")) else {
        return text::cut(&finding.to_string(), 300);
    };
    let number = finding["line"].as_u64().map(|line| format!(":{line}")).unwrap_or_default();
    let place = format!("{}{number}", field("file").unwrap_or_default());
    let severity = field("severity").unwrap_or_default();
    format!("{severity} in `{}`: {}", place.replace('`', ""), text::cut(&problem, 300))
}
