//! A run's progress on stderr: a line for each event that matters, and on a terminal a line for
//! each worker that keeps changing.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use crate::base::text::{self, printable};
use crate::cli::ui::{ACCENT, BAD, FAINT, GOOD, NOTICE, Ui, styled};
use crate::runner::log::{Activity, Entry, Event, RunState, StoryStatus};

const TICK: Duration = Duration::from_millis(200);

pub(super) struct Live {
    ui: Ui,
    /// `None` unless stderr is a terminal that can redraw lines.
    screen: Option<MultiProgress>,
    /// By story, and under an empty name for the run itself.
    workers: Mutex<BTreeMap<String, ProgressBar>>,
    /// By story: the reason that was last shown for it, which its failure need not repeat.
    refusals: Mutex<BTreeMap<Option<String>, String>>,
}

impl Live {
    pub(super) fn new(ui: Ui) -> Self {
        let screen = ui.is_watched().then(MultiProgress::new).filter(|it| !it.is_hidden());
        Self { ui, screen, workers: Mutex::default(), refusals: Mutex::default() }
    }

    pub(super) fn show(&self, entry: &Entry, state: &RunState) {
        let line = self.line(entry);
        let print = || line.iter().for_each(|line| self.ui.raw_status(line));
        let Some(screen) = &self.screen else { return print() };
        if line.is_some() {
            screen.suspend(print);
        }
        let has_started = state.stories.iter().any(|story| story.activity.started.is_some());
        self.draw(screen, "", (!has_started).then_some(&state.overhead), 0);
        for story in &state.stories {
            self.draw(screen, &story.id, Some(&story.activity), story.attempts);
        }
    }

    fn draw(&self, screen: &MultiProgress, name: &str, activity: Option<&Activity>, attempts: u32) {
        let mut workers = self.workers.lock().unwrap_or_else(PoisonError::into_inner);
        let Some((activity, step)) = activity.and_then(|it| Some((it, it.step?))) else {
            if let Some(bar) = workers.remove(name) {
                bar.finish_and_clear();
            }
            return;
        };
        let bar = workers.entry(name.to_owned()).or_insert_with(|| {
            let style = ProgressStyle::with_template("{spinner} {prefix} {elapsed:>3}  {wide_msg}");
            let bar = screen.add(ProgressBar::new_spinner().with_prefix(name.to_owned()));
            bar.set_style(style.expect("the template is valid"));
            bar.enable_steady_tick(TICK);
            bar
        });
        let mut parts = vec![step.to_string()];
        parts.extend(activity.host.clone());
        if attempts > 0 {
            parts.push(text::count(attempts as usize, "attempt"));
        }
        parts.push(activity.spend().to_string());
        parts.extend(activity.tool.clone());
        bar.set_message(printable(&parts.join("  ")).into_owned());
    }

    /// The line that stays on the screen.
    fn line(&self, entry: &Entry) -> Option<String> {
        let lists_steps = self.screen.is_none() || self.ui.verbose;
        let mut refusals = self.refusals.lock().unwrap_or_else(PoisonError::into_inner);
        if let Event::Setback { reason, .. } = &entry.event {
            refusals.insert(entry.story.clone(), reason.clone());
        }
        let (style, label, rest) = match &entry.event {
            Event::Step { step, host } if lists_steps => {
                (FAINT, step.to_string(), host.clone().unwrap_or_default())
            }
            Event::Tool { tool } if self.ui.verbose => (FAINT, "tool".to_owned(), tool.clone()),
            // The failure of the base ends the run, so its output is needed at once.
            Event::Setback { reason, details } if self.ui.verbose || entry.story.is_none() => {
                (NOTICE, "refused".to_owned(), format!("{reason}\n{}", details.trim_end()))
            }
            Event::Setback { reason, .. } => (NOTICE, "refused".to_owned(), reason.clone()),
            Event::Paused { seconds, reason, .. } => {
                (NOTICE, "paused".to_owned(), format!("for {seconds:.0}s: {reason}"))
            }
            Event::Note { message } => (ACCENT, "note".to_owned(), message.clone()),
            Event::StoryEnded(outcome) => match outcome.status {
                StoryStatus::Done => (GOOD, "landed".to_owned(), String::new()),
                StoryStatus::Pending => (NOTICE, "stopped".to_owned(), String::new()),
                status if outcome.reason.as_ref() == refusals.get(&entry.story) => {
                    (BAD, status.to_string(), String::new())
                }
                status => (BAD, status.to_string(), outcome.reason.clone().unwrap_or_default()),
            },
            _ => return None,
        };
        let story = entry.story.as_ref().map(|id| format!("{id} ")).unwrap_or_default();
        let line = format!("{story}{} {}", styled(style, label), printable(&rest));
        Some(format!("{}\n", line.trim_end()))
    }
}
