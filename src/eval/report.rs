//! Adding up the runs of each case. An error never counts as a miss, or as a pass.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::suite::Task;
use super::trial::Outcome;
use crate::model::evals::TriggerCase;
use crate::model::name::Name;

#[derive(Debug, Default, Serialize)]
pub(crate) struct Report {
    pub results: Vec<TriggerResult>,
    pub outputs: Vec<OutputResult>,
    /// Why some runs were not made.
    pub stopped: Vec<String>,
    /// The files of cases, and the skills, that could not be read.
    pub faults: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verdict {
    Pass,
    Fail,
    /// Every run was an error, or none was made.
    Unknown,
}

#[derive(Debug, Serialize)]
pub(crate) struct TriggerResult {
    pub skill: Name,
    pub host: String,
    pub query: String,
    pub should_trigger: bool,
    #[serde(flatten)]
    pub runs: Runs,
    pub verdict: Verdict,
    /// Each skill that was loaded first in a run without this one, and in how many.
    pub instead: BTreeMap<String, usize>,
}

#[derive(Debug, Serialize)]
pub(crate) struct OutputResult {
    pub skill: Name,
    pub host: String,
    pub id: String,
    /// Whether the verdict rests on a model's judgement, and not on commands alone.
    pub model_judged: bool,
    #[serde(flatten)]
    pub score: Score,
    pub verdict: Verdict,
    pub baseline: Option<Score>,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct Runs {
    /// How many were made, errors included.
    #[serde(rename = "runs")]
    pub total: usize,
    /// How many loaded the skill.
    pub triggered: usize,
    pub errors: usize,
    pub error_messages: BTreeSet<String>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Score {
    #[serde(flatten)]
    pub runs: Runs,
    pub passed: usize,
    /// The checks that failed.
    pub failures: BTreeSet<String>,
}

impl Report {
    pub(crate) fn has_passed(&self) -> bool {
        let triggers = self.results.iter().map(|result| result.verdict);
        let mut verdicts = triggers.chain(self.outputs.iter().map(|output| output.verdict));
        self.stopped.is_empty()
            && self.faults.is_empty()
            && verdicts.all(|verdict| verdict == Verdict::Pass)
    }
}

impl TriggerResult {
    pub(super) fn new(
        skill: &Name,
        host: String,
        case: &TriggerCase,
        outcomes: &[Outcome],
        threshold: f64,
    ) -> Self {
        let runs = Runs::new(skill, outcomes);
        let mut instead = BTreeMap::new();
        for outcome in outcomes {
            if let Outcome::Finished { loaded, .. } = outcome
                && !includes(loaded, skill)
                && let Some(winner) = loaded.first()
            {
                *instead.entry(winner.clone()).or_default() += 1;
            }
        }
        let missed = runs.finished() - runs.triggered;
        let verdict = if case.should_trigger {
            runs.verdict(runs.triggered, threshold)
        } else if runs.triggered > 0 && runs.triggered >= missed {
            // A skill that loads in half of the runs triggers, whichever way the case points.
            Verdict::Fail
        } else {
            runs.verdict(missed, threshold)
        };
        let query = case.query.clone();
        Self {
            skill: skill.clone(),
            host,
            query,
            should_trigger: case.should_trigger,
            runs,
            verdict,
            instead,
        }
    }
}

impl OutputResult {
    pub(super) fn new(
        skill: &Name,
        host: String,
        task: &Task,
        outcomes: &[Outcome],
        threshold: f64,
    ) -> Self {
        let score = Score::new(skill, outcomes);
        let verdict = score.runs.verdict(score.passed, threshold);
        Self {
            skill: skill.clone(),
            host,
            id: task.case.id.clone(),
            model_judged: !task.case.claims.is_empty(),
            score,
            verdict,
            baseline: None,
        }
    }
}

impl Runs {
    fn new(skill: &Name, outcomes: &[Outcome]) -> Self {
        let mut runs = Self { total: outcomes.len(), ..Self::default() };
        for outcome in outcomes {
            match outcome {
                Outcome::Finished { loaded, .. } => {
                    runs.triggered += usize::from(includes(loaded, skill));
                }
                Outcome::Error { message, .. } => {
                    runs.errors += 1;
                    runs.error_messages.insert(message.clone());
                }
            }
        }
        runs
    }

    /// Those that were no error.
    pub(crate) fn finished(&self) -> usize {
        self.total - self.errors
    }

    #[expect(clippy::cast_precision_loss, reason = "counts of runs are far below 2^52")]
    fn verdict(&self, right: usize, threshold: f64) -> Verdict {
        match self.finished() {
            0 => Verdict::Unknown,
            finished if right as f64 / finished as f64 >= threshold => Verdict::Pass,
            _ => Verdict::Fail,
        }
    }
}

impl Score {
    pub(super) fn new(skill: &Name, outcomes: &[Outcome]) -> Self {
        let mut score =
            Self { runs: Runs::new(skill, outcomes), passed: 0, failures: BTreeSet::new() };
        for outcome in outcomes {
            if let Outcome::Finished { failures, .. } = outcome {
                score.passed += usize::from(failures.is_empty());
                score.failures.extend(failures.iter().cloned());
            }
        }
        score
    }
}

fn includes(loaded: &[String], skill: &Name) -> bool {
    loaded.iter().any(|name| name == skill.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `runs` has `L` for a load, `o` for another skill's, `-` for none and `E` for an error.
    fn result(should_trigger: bool, runs: &str, threshold: f64) -> TriggerResult {
        let loaded = |names: &[&str]| Outcome::Finished {
            loaded: names.iter().map(|name| (*name).to_owned()).collect(),
            failures: Vec::new(),
        };
        let outcome = |run| match run {
            'L' => loaded(&["other", "s"]),
            'o' => loaded(&["other"]),
            '-' => loaded(&[]),
            _ => Outcome::Error { kind: None, message: "down".into() },
        };
        let case = TriggerCase { query: "q".into(), should_trigger, labelled_by: None };
        let outcomes: Vec<Outcome> = runs.chars().map(outcome).collect();
        TriggerResult::new(&Name::new("s").unwrap(), "h".into(), &case, &outcomes, threshold)
    }

    #[test]
    fn errors_count_on_neither_side_of_the_threshold() {
        for (should_trigger, runs, threshold, verdict) in [
            (true, "LEE", 0.5, Verdict::Pass),
            (true, "L-", 0.5, Verdict::Pass),
            (true, "Lo-", 0.5, Verdict::Fail),
            (true, "LL-", 1.0, Verdict::Fail),
            (true, "EEE", 0.5, Verdict::Unknown),
            (false, "EEE", 0.5, Verdict::Unknown),
            (false, "", 0.5, Verdict::Unknown),
            (false, "Lo-", 0.5, Verdict::Pass),
            (false, "L-", 0.5, Verdict::Fail),
            (false, "LEE", 0.5, Verdict::Fail),
            (false, "Lo-", 1.0, Verdict::Fail),
            (false, "o--", 1.0, Verdict::Pass),
            (false, "L----", 0.8, Verdict::Pass),
        ] {
            assert_eq!(
                result(should_trigger, runs, threshold).verdict,
                verdict,
                "{runs} {threshold}"
            );
        }
        assert_eq!(result(true, "Loo-E", 0.5).instead, [("other".to_owned(), 2)].into());
    }
}
