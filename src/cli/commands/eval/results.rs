//! Printing what the hosts did.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use crate::base::text::{count, cut, one_line};
use crate::cli::ui::{Ui, table};
use crate::eval::report::{OutputResult, Report, Runs, Score, TriggerResult, Verdict};
use crate::model::name::Name;
use crate::runner::spend::Spend;

/// One case in one host, as the table counts it.
struct Tally<'a> {
    skill: &'a Name,
    host: &'a str,
    verdict: Verdict,
    runs: &'a Runs,
}

pub(super) fn print(ui: Ui, report: &Report, spend: Spend) {
    if ui.json {
        let mut document = json!(report);
        document["passed"] = report.has_passed().into();
        document["tokens"] = json!(spend.tokens());
        document["cost"] = json!(spend.cost());
        ui.print_json(&document);
    } else {
        let triggers = report.results.iter().map(|it| Tally {
            skill: &it.skill,
            host: &it.host,
            verdict: it.verdict,
            runs: &it.runs,
        });
        let outputs = report.outputs.iter().map(|it| Tally {
            skill: &it.skill,
            host: &it.host,
            verdict: it.verdict,
            runs: &it.score.runs,
        });
        print_table(ui, "Trigger cases passed", &triggers.collect::<Vec<_>>());
        print_table(ui, "Output cases passed", &outputs.collect::<Vec<_>>());
        for result in report.results.iter().filter(|it| it.verdict == Verdict::Fail) {
            ui.out(describe_trigger(result));
        }
        for output in &report.outputs {
            print_output(ui, output);
        }
        print_errors(ui, report);
    }
    for reason in &report.stopped {
        ui.warn(format!("not every run was made: {reason}"));
    }
    ui.status(format!("Spent {spend}"));
}

/// Skills by hosts.
fn print_table(ui: Ui, title: &str, tallies: &[Tally]) {
    if tallies.is_empty() {
        return;
    }
    let hosts: BTreeSet<&str> = tallies.iter().map(|tally| tally.host).collect();
    let heading = [title].into_iter().chain(hosts.iter().copied());
    let mut rows: Vec<Vec<String>> = vec![heading.map(String::from).collect()];
    for of_skill in tallies.chunk_by(|a, b| a.skill == b.skill) {
        let in_host =
            |host: &&str| cell(&of_skill.iter().filter(|it| it.host == *host).collect::<Vec<_>>());
        rows.push(
            [of_skill[0].skill.to_string()].into_iter().chain(hosts.iter().map(in_host)).collect(),
        );
    }
    ui.raw(&format!("{}\n", table(&rows)));
}

fn cell(tallies: &[&Tally]) -> String {
    let with = |verdict| tallies.iter().filter(|tally| tally.verdict == verdict).count();
    let errors: usize = tallies.iter().map(|tally| tally.runs.errors).sum();
    let mut parts =
        vec![format!("{}/{}", with(Verdict::Pass), tallies.len() - with(Verdict::Unknown))];
    if with(Verdict::Unknown) > 0 {
        parts.push(format!("{} unknown", with(Verdict::Unknown)));
    }
    if errors > 0 {
        parts.push(count(errors, "error"));
    }
    parts.join(", ")
}

fn describe_trigger(result: &TriggerResult) -> String {
    let TriggerResult { skill, host, runs, .. } = result;
    let query = cut(&one_line(&result.query), 100);
    let loaded = format!("loaded in {} of {}", runs.triggered, count(runs.finished(), "run"));
    if !result.should_trigger {
        return format!("wrong load  `{skill}` in {host}: \"{query}\" {loaded}");
    }
    let winners = result.instead.iter().map(|(name, runs)| format!("; `{name}` won {runs}"));
    format!("miss  `{skill}` in {host}: \"{query}\" {loaded}{}", winners.collect::<String>())
}

fn print_output(ui: Ui, output: &OutputResult) {
    let OutputResult { skill, host, id, score, .. } = output;
    let label = match output.verdict {
        Verdict::Pass => "pass",
        Verdict::Fail => "fail",
        Verdict::Unknown => return,
    };
    let passed =
        |score: &Score| format!("{} of {}", score.passed, count(score.runs.finished(), "run"));
    let by = if output.model_judged { "a model's judgement" } else { "commands" };
    let baseline =
        output.baseline.as_ref().map(|it| format!("; without it, {} passed", passed(it)));
    ui.out(format!(
        "{label}  `{skill}` in {host}: case {id} passed {}, by {by}; the skill loaded in {}{}",
        passed(score),
        score.runs.triggered,
        baseline.unwrap_or_default()
    ));
    for failure in &score.failures {
        ui.out(format!("  {failure}"));
    }
}

fn print_errors(ui: Ui, report: &Report) {
    let triggers = report.results.iter().map(|it| (&it.host, &it.runs));
    let outputs = report.outputs.iter().flat_map(|output| {
        [&output.score].into_iter().chain(&output.baseline).map(|score| (&output.host, &score.runs))
    });
    let mut cases: BTreeMap<(&String, &String), usize> = BTreeMap::new();
    for (host, runs) in triggers.chain(outputs) {
        for message in &runs.error_messages {
            *cases.entry((host, message)).or_default() += 1;
        }
    }
    for ((host, message), cases) in cases {
        ui.out(format!("error  {host}, in {}: {message}", count(cases, "case")));
    }
}
