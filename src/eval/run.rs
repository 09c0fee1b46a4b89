//! Making every run of an evaluation, within the caps.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::project::Installed;
use super::report::{OutputResult, Report, Score, TriggerResult};
use super::suite::Suite;
use super::trial::{Bench, Case, Outcome};
use crate::base::error::Result;
use crate::model::name::Name;
use crate::runner::budget::{Budget, Cap};
use crate::runner::host::{FailureKind, Host};
use crate::runner::keys::Keys;
use crate::sys::env::Env;

/// After this many errors in a row, a host gets no more runs.
const MAX_ERRORS_IN_A_ROW: usize = 8;
/// The same for refused credentials.
const MAX_AUTH_ERRORS_IN_A_ROW: usize = 2;

pub(crate) struct Evaluation<'a> {
    pub env: &'a Env,
    pub suite: &'a Suite,
    pub hosts: &'a [Host],
    pub keys: &'a Keys,
    /// How often each case runs in each host.
    pub runs: usize,
    pub has_baseline: bool,
    /// The share of a case's runs that must go as it says.
    pub threshold: f64,
    /// What the model may run in a task, besides the case's own commands.
    pub allowed: &'a [String],
}

/// One case in one host.
struct Cell<'a> {
    skill: &'a Name,
    case: Case<'a>,
    host: usize,
}

/// What the workers share.
struct Queue {
    /// Counts runs over all cells. Every cell runs once before any runs again.
    next: usize,
    /// By cell.
    outcomes: Vec<Vec<Outcome>>,
    /// By host.
    hosts: Vec<HostState>,
    /// The cap or the signal that ended the evaluation early.
    stopped: Option<String>,
}

#[derive(Clone, Default)]
struct HostState {
    errors_in_a_row: usize,
    paused_until: Option<Instant>,
    /// Why it gets no more runs.
    stopped: Option<String>,
}

impl Evaluation<'_> {
    /// How many runs there will be. Each is one session, and a second if a judge is needed.
    pub(crate) fn total_runs(&self) -> usize {
        self.cells().len() * self.runs
    }

    /// The most sessions that judges will take.
    pub(crate) fn judge_sessions(&self) -> usize {
        let is_judged = |cell: &&Cell| match cell.case {
            Case::Trigger(_) => false,
            Case::Task(task) | Case::Baseline(task) => !task.case.claims.is_empty(),
        };
        self.cells().iter().filter(is_judged).count() * self.runs
    }

    /// `on_run` is called as each run ends.
    pub(crate) fn run(
        &self,
        budget: &Budget,
        cancel: &AtomicBool,
        on_run: &(dyn Fn() + Sync),
    ) -> Result<Report> {
        let bench = |host| -> Result<Bench> {
            let installed = Installed::render(self.env, self.suite, Host::id(host))?;
            let Self { keys, allowed, .. } = *self;
            Ok(Bench { host, installed, budget, keys, allowed, cancel })
        };
        let benches = self.hosts.iter().map(bench).collect::<Result<Vec<_>>>()?;
        let cells = self.cells();
        let queue = Mutex::new(Queue {
            next: 0,
            outcomes: vec![Vec::new(); cells.len()],
            hosts: vec![HostState::default(); benches.len()],
            stopped: None,
        });
        std::thread::scope(|scope| {
            for _ in (0..budget.config().jobs.get()).take(cells.len() * self.runs) {
                scope.spawn(|| self.work(&benches, &cells, &queue, on_run));
            }
        });
        Ok(self.report(&cells, &lock(&queue)))
    }

    fn cells(&self) -> Vec<Cell<'_>> {
        let mut cells = Vec::new();
        for subject in &self.suite.subjects {
            let triggers = subject.triggers.iter().map(Case::Trigger);
            for case in triggers.chain(subject.tasks.iter().map(Case::Task)) {
                for host in 0..self.hosts.len() {
                    cells.push(Cell { skill: &subject.name, case, host });
                    if let Case::Task(task) = case
                        && self.has_baseline
                    {
                        cells.push(Cell { skill: &subject.name, case: Case::Baseline(task), host });
                    }
                }
            }
        }
        cells
    }

    fn work(&self, benches: &[Bench], cells: &[Cell], queue: &Mutex<Queue>, on_run: &dyn Fn()) {
        loop {
            let Some(index) = lock(queue).take(cells, self.runs) else { return };
            let cell = &cells[index];
            let bench = &benches[cell.host];
            while lock(queue).hosts[cell.host].is_paused() && reason_to_stop(bench).is_none() {
                std::thread::sleep(Duration::from_millis(50));
            }
            let outcome = reason_to_stop(bench).is_none().then(|| bench.run(cell.skill, cell.case));
            let mut queue = lock(queue);
            match (outcome, reason_to_stop(bench)) {
                // A run that was cut short is neither a result nor the host's error.
                (None | Some(Outcome::Error { .. }), Some(reason)) => queue.stopped = Some(reason),
                (Some(outcome), _) => {
                    queue.hosts[cell.host].note(&outcome, bench);
                    queue.outcomes[index].push(outcome);
                    on_run();
                }
                (None, None) => queue.stopped = Some("a cap was reached".to_owned()),
            }
        }
    }

    fn report(&self, cells: &[Cell], queue: &Queue) -> Report {
        let reasons = queue.hosts.iter().map(|host| &host.stopped).chain([&queue.stopped]);
        let mut report = Report {
            stopped: reasons.flatten().cloned().collect(),
            faults: self.suite.faults.iter().map(|fault| fault.message.clone()).collect(),
            ..Report::default()
        };
        for (Cell { skill, case, host }, outcomes) in cells.iter().zip(&queue.outcomes) {
            let host = self.hosts[*host].label();
            match case {
                Case::Trigger(case) => {
                    report.results.push(TriggerResult::new(
                        skill,
                        host,
                        case,
                        outcomes,
                        self.threshold,
                    ));
                }
                Case::Task(task) => {
                    report.outputs.push(OutputResult::new(
                        skill,
                        host,
                        task,
                        outcomes,
                        self.threshold,
                    ));
                }
                Case::Baseline(_) => {
                    let with_skill =
                        report.outputs.last_mut().expect("a baseline follows its task");
                    with_skill.baseline = Some(Score::new(skill, outcomes));
                }
            }
        }
        report
    }
}

impl Queue {
    /// The cell to run next.
    fn take(&mut self, cells: &[Cell], runs: usize) -> Option<usize> {
        while self.stopped.is_none() && self.next < cells.len() * runs {
            let index = self.next % cells.len();
            self.next += 1;
            if self.hosts[cells[index].host].stopped.is_none() {
                return Some(index);
            }
        }
        None
    }
}

impl HostState {
    fn is_paused(&self) -> bool {
        self.paused_until.is_some_and(|end| Instant::now() < end)
    }

    fn note(&mut self, outcome: &Outcome, bench: &Bench) {
        let Outcome::Error { kind, message } = outcome else {
            self.errors_in_a_row = 0;
            return;
        };
        self.errors_in_a_row += 1;
        let host = bench.host;
        if *kind == Some(FailureKind::Auth) && self.errors_in_a_row >= MAX_AUTH_ERRORS_IN_A_ROW {
            let error = host.sign_in_error();
            let hint = error.hint.as_ref().map(|hint| format!(": {hint}")).unwrap_or_default();
            self.stopped = Some(format!("{error}{hint}"));
        } else if self.errors_in_a_row >= MAX_ERRORS_IN_A_ROW {
            let name = host.label();
            self.stopped =
                Some(format!("{name} failed {MAX_ERRORS_IN_A_ROW} times in a row: {message}"));
        } else if *kind == Some(FailureKind::RateLimit) {
            self.paused_until = Some(Instant::now() + bench.budget.config().backoff.0);
        }
    }
}

fn reason_to_stop(bench: &Bench) -> Option<String> {
    if bench.cancel.load(Ordering::Relaxed) {
        return Some("it was interrupted".to_owned());
    }
    bench.budget.reached().map(Cap::reason)
}

fn lock(queue: &Mutex<Queue>) -> MutexGuard<'_, Queue> {
    queue.lock().unwrap_or_else(PoisonError::into_inner)
}
