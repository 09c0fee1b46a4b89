//! A plan in words: one mark for each item that changes, and never a line for each file.

use std::collections::BTreeMap;
use std::time::Duration;

use anstyle::Style;
use serde::Serialize;

use super::ui::{ACCENT, BAD, FAINT, GOOD, NOTICE, Ui, styled};
use crate::base::error::Error;
use crate::base::text::{count, printable, short_list};
use crate::model::item::Kind;
use crate::model::platform::Scope;
use crate::model::risk;
use crate::plan::{Action, Outcome, Plan};
use crate::state::site::Site;

/// Beyond this many, lines with nothing particular to say are run together.
const ROOM: usize = 12;

pub(crate) struct Done {
    pub was_applied: bool,
    pub history: Option<u64>,
    pub took: Duration,
}

#[derive(Serialize)]
pub(crate) struct Json<'a> {
    root: &'a std::path::Path,
    applied: bool,
    /// Whether `--check` fails.
    pending: bool,
    files: usize,
    history: Option<u64>,
    items: &'a [Outcome],
    warnings: &'a [String],
    errors: &'a [Error],
    #[serde(flatten)]
    more: &'a serde_json::Map<String, serde_json::Value>,
}

impl<'a> Json<'a> {
    pub(crate) fn of(
        site: &'a Site,
        plan: &'a Plan,
        done: &Done,
        more: &'a serde_json::Map<String, serde_json::Value>,
    ) -> Self {
        let (applied, pending, history) =
            (done.was_applied, plan.is_pending && !done.was_applied, done.history);
        let files = plan.visible_changes().count();
        Self {
            root: &site.root,
            applied,
            pending,
            files,
            history,
            items: &plan.outcomes,
            warnings: &plan.notes,
            errors: &plan.failures,
            more,
        }
    }
}

pub(crate) fn place(site: &Site) -> String {
    match site.scope {
        Scope::Project => format!("`{}`", site.root.display()),
        Scope::Global => "your user-level library".to_owned(),
    }
}

/// What is about to land that can run or pre-approve something.
pub(crate) fn review(ui: Ui, plan: &Plan) {
    let risky: Vec<&Outcome> =
        plan.outcomes.iter().filter(|outcome| !outcome.risks.is_empty()).collect();
    if !risky.is_empty() && !ui.json {
        let line = |outcome: &&Outcome| {
            format!("  {}: {}\n", outcome.id, printable(&risk::list(&outcome.risks)))
        };
        ui.raw_status(&format!(
            "{}\n{}",
            styled(NOTICE, "Review before you use these:"),
            risky.iter().map(line).collect::<String>()
        ));
    }
}

/// `more` holds further fields for JSON.
pub(crate) fn result(
    ui: Ui,
    site: &Site,
    plan: &Plan,
    done: &Done,
    more: &serde_json::Map<String, serde_json::Value>,
) {
    if ui.json {
        ui.print_json(&Json::of(site, plan, done, more))
    } else {
        summary(ui, site, plan, done)
    }
}

/// What a person is asked to agree to.
pub(crate) fn preview(ui: Ui, plan: &Plan) {
    marks(ui, plan);
    warnings(ui, plan);
    problems(ui, plan);
}

fn summary(ui: Ui, site: &Site, plan: &Plan, done: &Done) {
    preview(ui, plan);
    let files = plan.visible_changes().count();
    if ui.verbose {
        list_files(ui, site, plan);
    }
    let took = styled(FAINT, format!("in {} ms", done.took.as_millis()));
    let line = match (files, tally(plan)) {
        (0, _) if plan.has_problems() => format!(
            "Nothing was changed, and {} attention",
            if problem_count(plan) == 1 {
                "1 thing needs".to_owned()
            } else {
                format!("{} things need", problem_count(plan))
            }
        ),
        (0, _) => format!(
            "Nothing to do: {} checked {took}",
            count(plan.outcomes.iter().filter(|it| it.is_installed).count(), "item")
        ),
        (_, tally) if done.was_applied => format!("Changed {} {took}{tally}", count(files, "file")),
        (_, tally) => format!("Would change {}{tally}", count(files, "file")),
    };
    ui.raw_status(&format!("{line}\n"));
}

/// For a command that changes a few files of the user's, and no item.
pub(crate) fn files(ui: Ui, site: &Site, plan: &Plan) {
    if !ui.verbose && !ui.json {
        list_files(ui, site, plan);
    }
}

fn list_files(ui: Ui, site: &Site, plan: &Plan) {
    for change in plan.visible_changes() {
        let verb = if change.after.is_some() { "write" } else { "delete" };
        ui.status(format!("  {verb} {}", site.label(&change.path)));
    }
}

fn problem_count(plan: &Plan) -> usize {
    plan.failures.len()
        + plan.outcomes.iter().filter(|outcome| !outcome.problems.is_empty()).count()
}

/// ": 2 skills added, 1 agent held", or nothing.
pub(crate) fn tally(plan: &Plan) -> String {
    let mut counts: BTreeMap<(Action, Kind), usize> = BTreeMap::new();
    for outcome in plan.outcomes.iter().filter(|outcome| outcome.action != Action::Unchanged) {
        *counts.entry((outcome.action, outcome.id.kind)).or_default() += 1;
    }
    let parts: Vec<String> = counts
        .iter()
        .map(|((action, kind), number)| {
            format!("{} {}", count(*number, kind.as_str()), action.as_str())
        })
        .collect();
    if parts.is_empty() { String::new() } else { format!(": {}", parts.join(", ")) }
}

fn mark(action: Action) -> (Style, char) {
    match action {
        Action::Added => (GOOD, '+'),
        Action::Updated | Action::Merged => (ACCENT, '~'),
        Action::Synced | Action::Restored | Action::Unchanged => (ACCENT, '='),
        Action::Removed => (BAD, '-'),
        Action::Kept | Action::Held | Action::Skipped => (NOTICE, '!'),
    }
}

fn marks(ui: Ui, plan: &Plan) {
    let changed = || plan.outcomes.iter().filter(|outcome| outcome.action != Action::Unchanged);
    let is_plain = |outcome: &Outcome| {
        outcome.details.is_empty()
            && matches!(outcome.action, Action::Added | Action::Updated | Action::Removed)
    };
    let runs_together = !ui.verbose && changed().filter(|outcome| is_plain(outcome)).count() > ROOM;
    let mut text = String::new();
    for kind in Kind::ALL.into_iter().filter(|_| runs_together) {
        let mut width = 0;
        for outcome in changed().filter(|outcome| outcome.id.kind == kind && is_plain(outcome)) {
            let ((style, sign), name) = (mark(outcome.action), outcome.id.name.as_str());
            if width == 0 || width + name.len() + 3 > 100 {
                text.push_str(&if width == 0 {
                    format!("{kind}s ")
                } else {
                    "\n       ".to_owned()
                });
                width = 7;
            }
            text.push_str(&format!(" {style}{sign}{style:#}{name} "));
            width += name.len() + 3;
        }
        text = text.replace(" \n", "\n").trim_end().to_owned()
            + if width > 0 || !text.is_empty() { "\n" } else { "" };
    }
    for outcome in changed().filter(|outcome| !(runs_together && is_plain(outcome))) {
        let (style, sign) = mark(outcome.action);
        let details =
            outcome.details.iter().map(|detail| format!("; {detail}")).collect::<String>();
        let words = styled(FAINT, format!("{}{details}", outcome.action.as_str()));
        text.push_str(&format!(
            "{style}{sign}{style:#} {} {}  {words}\n",
            outcome.id.kind, outcome.id.name
        ));
    }
    ui.raw_status(&text);
}

/// Items with the same thing to say share a line.
pub(crate) fn warnings(ui: Ui, plan: &Plan) {
    plan.notes.iter().for_each(|note| ui.warn(note));
    let mut notes: BTreeMap<String, Vec<&Outcome>> = BTreeMap::new();
    for outcome in &plan.outcomes {
        for note in &outcome.warnings {
            let group = notes.entry(note.to_string()).or_default();
            group.extend(
                (!group.last().is_some_and(|last| std::ptr::eq(*last, outcome))).then_some(outcome),
            );
        }
    }
    for (note, outcomes) in notes {
        let names: Vec<&str> = outcomes.iter().map(|outcome| outcome.id.name.as_str()).collect();
        match outcomes[..] {
            [only] => ui.warn(format!("{}: {note}", only.id)),
            _ => ui.warn(format!(
                "{}: {note}",
                short_list(&names, if ui.verbose { usize::MAX } else { 3 })
            )),
        }
    }
}

pub(crate) fn problems(ui: Ui, plan: &Plan) {
    for outcome in &plan.outcomes {
        outcome.problems.iter().for_each(|problem| ui.error(&problem.clone().context(&outcome.id)));
    }
    plan.failures.iter().for_each(|failure| ui.error(failure));
}
