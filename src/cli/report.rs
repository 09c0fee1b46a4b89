//! A plan in words: one mark for each item that changes, and never a line for each file.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anstyle::Style;
use serde::Serialize;

use super::ui::{ACCENT, BAD, FAINT, GOOD, NOTICE, Ui, styled};
use crate::base::error::Error;
use crate::base::text::{count, printable, short_list};
use crate::manifest::source::BUNDLED;
use crate::model::copy_warning::CopyWarning;
use crate::model::item::{ItemId, Kind};
use crate::model::name::Name;
use crate::model::platform::Scope;
use crate::model::risk::{self, Risk};
use crate::model::warning::Warning;
use crate::plan::{Action, Outcome, Plan};
use crate::state::installation::Installation;

/// Beyond this many, items with nothing particular to say are run together.
const MAX_PLAIN_MARKS: usize = 12;
/// How many lines each part of a report takes, unless it is verbose.
const MAX_LINES_OF_NAMES: usize = 3;
const MAX_REVIEW_LINES: usize = 10;
const MAX_WARNING_LINES: usize = 10;
const MAX_DANGER_LINES: usize = 5;
const LINE_WIDTH: usize = 100;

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
    pub(crate) fn new(
        installation: &'a Installation,
        plan: &'a Plan,
        done: &Done,
        more: &'a serde_json::Map<String, serde_json::Value>,
    ) -> Self {
        Self {
            root: &installation.root,
            applied: done.was_applied,
            pending: plan.is_pending && !done.was_applied,
            files: plan.visible_changes().count(),
            history: done.history,
            items: &plan.outcomes,
            warnings: &plan.notes,
            errors: &plan.failures,
            more,
        }
    }
}

pub(crate) fn place(installation: &Installation) -> String {
    match installation.scope {
        Scope::Project => format!("`{}`", installation.root.display()),
        Scope::Global => "your user-level library".to_owned(),
    }
}

/// What is about to land that can run or pre-approve something. A person who is about to be asked
/// sees all of it.
pub(crate) fn review(ui: Ui, plan: &Plan) {
    if ui.json {
        return;
    }
    let is_whole = ui.verbose || ui.can_prompt();
    let mut dangers = Vec::new();
    let mut lines = Vec::new();
    let mut commands = Vec::new();
    let mut counts: BTreeMap<&str, BTreeSet<&ItemId>> = BTreeMap::new();
    for outcome in &plan.outcomes {
        let (found, others): (Vec<Risk>, Vec<Risk>) =
            outcome.risks.iter().cloned().partition(|risk| matches!(risk, Risk::Danger(_)));
        dangers.extend(found.iter().map(|danger| format!("{}: {danger}", outcome.id)));
        // What a host will run unasked is shown in full, however many there are.
        if others.iter().any(Risk::needs_acceptance) {
            commands.push(format!("{}: {}", outcome.id, risk::list(&others)));
            continue;
        }
        for risk in &others {
            counts.entry(risk.plural()).or_default().insert(&outcome.id);
        }
        if !others.is_empty() {
            lines.push(format!("{}: {}", outcome.id, risk::list(&others)));
        }
    }
    if !is_whole && lines.len() > MAX_REVIEW_LINES {
        let line = |(sort, ids): (&&str, &BTreeSet<&ItemId>)| {
            let names: Vec<&Name> = ids.iter().map(|id| &id.name).collect();
            format!("{sort} in {}", short_list(&names, 4))
        };
        lines = counts.iter().map(line).collect();
        lines.push("`--dry-run --verbose` shows each of them before it lands".to_owned());
    }
    if !is_whole && dangers.len() > MAX_DANGER_LINES {
        let rest = dangers.split_off(MAX_DANGER_LINES - 1).len();
        dangers.push(format!("and {rest} more dangers, which `skillfoundry lint` shows"));
    }
    lines.append(&mut commands);
    if !dangers.is_empty() || !lines.is_empty() {
        let lines: Vec<String> =
            dangers.iter().chain(&lines).map(|line| format!("  {}\n", printable(line))).collect();
        ui.raw_status(&format!(
            "{}\n{}",
            styled(NOTICE, "Review before you use these:"),
            lines.concat()
        ));
    }
}

/// `more` holds further fields for JSON.
pub(crate) fn result(
    ui: Ui,
    installation: &Installation,
    plan: &Plan,
    done: &Done,
    more: &serde_json::Map<String, serde_json::Value>,
) {
    if ui.json {
        ui.print_json(&Json::new(installation, plan, done, more));
    } else {
        summary(ui, installation, plan, done);
    }
}

/// What a person is asked to agree to.
pub(crate) fn preview(ui: Ui, plan: &Plan) {
    marks(ui, plan);
    warnings(ui, plan);
    problems(ui, plan);
}

fn summary(ui: Ui, installation: &Installation, plan: &Plan, done: &Done) {
    preview(ui, plan);
    let files = plan.visible_changes().count();
    if ui.verbose {
        list_files(ui, installation, plan);
    }
    let took = styled(FAINT, format!("in {} ms", done.took.as_millis()));
    let checked = plan.outcomes.iter().filter(|it| it.is_installed).count();
    let line = match (files, problem_count(plan)) {
        (0, 0) => format!("Nothing to do: {} checked {took}", count(checked, "item")),
        (0, 1) => "Nothing was changed, and 1 thing needs attention".to_owned(),
        (0, problems) => format!("Nothing was changed, and {problems} things need attention"),
        _ if done.was_applied => format!("Changed {} {took}{}", count(files, "file"), tally(plan)),
        _ => format!("Would change {}{}", count(files, "file"), tally(plan)),
    };
    ui.raw_status(&format!("{line}\n"));
}

/// For a command that changes a few files of the user's, and no item.
pub(crate) fn files(ui: Ui, installation: &Installation, plan: &Plan) {
    if !ui.verbose && !ui.json {
        list_files(ui, installation, plan);
    }
}

fn list_files(ui: Ui, installation: &Installation, plan: &Plan) {
    for change in plan.visible_changes() {
        let verb = if change.after.is_some() { "write" } else { "delete" };
        ui.status(format!("  {verb} {}", installation.label(&change.path)));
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
            format!("{} {}", count(*number, noun(*kind)), action.as_str())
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
    let is_plain = |outcome: &&Outcome| {
        outcome.details.is_empty()
            && matches!(outcome.action, Action::Added | Action::Updated | Action::Removed)
    };
    let mut changed: Vec<&Outcome> =
        plan.outcomes.iter().filter(|it| it.action != Action::Unchanged).collect();
    let mut lines = Vec::new();
    let ordinary: Vec<&Outcome> = changed.iter().copied().filter(is_plain).collect();
    if !ui.verbose && ordinary.len() > MAX_PLAIN_MARKS {
        lines.extend(ordinary.chunk_by(|a, b| a.id.kind == b.id.kind).map(run_together));
        changed.retain(|outcome| !is_plain(outcome));
    }
    for outcome in changed {
        let (style, sign) = mark(outcome.action);
        let words = [outcome.action.as_str().to_owned()]
            .into_iter()
            .chain(outcome.details.iter().map(ToString::to_string));
        let words = styled(FAINT, words.collect::<Vec<_>>().join("; "));
        lines.push(format!(
            "{style}{sign}{style:#} {} {}  {words}\n",
            outcome.id.kind, outcome.id.name
        ));
    }
    ui.raw_status(&lines.concat());
}

/// The names of items of one kind, on a few lines. Those that go come first.
fn run_together(outcomes: &[&Outcome]) -> String {
    let mut outcomes = outcomes.to_vec();
    outcomes.sort_by_key(|outcome| outcome.action != Action::Removed);
    let mut lines = vec![format!("{:<6}", format!("{}s", noun(outcomes[0].id.kind)))];
    let mut width = 0;
    for (shown, outcome) in outcomes.iter().enumerate() {
        let name = outcome.id.name.as_str();
        if width > 0 && width + name.len() + 10 > LINE_WIDTH {
            if lines.len() == MAX_LINES_OF_NAMES {
                return format!("{}  and {} more\n", lines.join("\n"), outcomes.len() - shown);
            }
            lines.push(" ".repeat(6));
            width = 0;
        }
        let (style, sign) = mark(outcome.action);
        if let Some(line) = lines.last_mut() {
            line.extend([format!("  {style}{sign}{style:#}{name}")]);
        }
        width += name.len() + 3;
    }
    lines.join("\n") + "\n"
}

fn noun(kind: Kind) -> &'static str {
    if kind.is_chosen() { kind.noun() } else { "shared folder" }
}

/// Items with the same thing to say share a line. Where that is still too many, so do all warnings
/// of one sort.
pub(crate) fn warnings(ui: Ui, plan: &Plan) {
    for note in &plan.notes {
        ui.warn(note);
    }
    let mut by_text: BTreeMap<String, (&Warning, Vec<&Outcome>)> = BTreeMap::new();
    let mut lenient_hosts = BTreeSet::new();
    for outcome in &plan.outcomes {
        let is_brief = !ui.verbose && outcome.source.as_str() == BUNDLED;
        for warning in &outcome.warnings {
            // These are facts about a host, and nothing that a user could mend in our own pack.
            match warning {
                Warning::Unenforced { host, .. } if is_brief => {
                    lenient_hosts.insert(host.name.as_str());
                    continue;
                }
                Warning::Copy(CopyWarning::NoHost) if is_brief => continue,
                _ => {}
            }
            let (_, group) = by_text.entry(warning.to_string()).or_insert((warning, Vec::new()));
            if group.last().is_none_or(|last| last.id != outcome.id) {
                group.push(outcome);
            }
        }
    }
    let is_crowded = !ui.verbose && by_text.len() > MAX_WARNING_LINES;
    let mut lines: Vec<(&Warning, String, usize)> = Vec::new();
    for (text, (warning, outcomes)) in by_text {
        let alike = lines.iter_mut().find(|(first, ..)| is_crowded && first.is_like(warning));
        if let Some((.., more)) = alike {
            *more += 1;
            continue;
        }
        let names: Vec<&Name> = outcomes.iter().map(|outcome| &outcome.id.name).collect();
        let whose = match outcomes[..] {
            [only] => only.id.to_string(),
            _ => short_list(&names, if ui.verbose { usize::MAX } else { 3 }),
        };
        lines.push((warning, format!("{whose}: {text}"), 0));
    }
    for (_, line, more) in &lines {
        ui.warn(if *more == 0 {
            line.clone()
        } else {
            format!("{line} (and {more} like it; see `--verbose`)")
        });
    }
    if !lenient_hosts.is_empty() {
        let hosts = Vec::from_iter(lenient_hosts).join(", ");
        ui.status(format!(
            "An agent's limits are not all enforced in {hosts}: see `skillfoundry doctor`"
        ));
    }
}

pub(crate) fn problems(ui: Ui, plan: &Plan) {
    for outcome in &plan.outcomes {
        outcome.problems.iter().for_each(|problem| ui.error(&problem.clone().context(&outcome.id)));
    }
    plan.failures.iter().for_each(|failure| ui.error(failure));
}
