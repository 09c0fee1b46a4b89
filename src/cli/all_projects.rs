//! `--all`: a command in every registered project, with a progress bar and one table at the end.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use serde_json::{Value, json};

use crate::base::error::{Error, Result};
use crate::base::text::{count, printable, short_list};
use crate::cli::driver::{OnConflict, Preview};
use crate::cli::paths::{project_row, shown};
use crate::cli::ui::{FAINT, NOTICE, Stopwatch, Ui, styled, table};
use crate::cli::{Context, Exit, report};
use crate::engine::{Mode, Request, Sources};
use crate::model::risk;
use crate::ops::projects::{self, Risk, Standing, Sweep, Visit, Watcher};
use crate::ops::status;
use crate::plan::{Action, Question, State};

/// `sync --all` and `update --all`.
pub(crate) fn change(
    context: &Context,
    command: &str,
    request: &Request,
    preview: Preview,
    on_conflict: Option<OnConflict>,
) -> Result<Exit> {
    let policy = &|question: &Question| OnConflict::answer(on_conflict, question);
    let sweep = Sweep { env: &context.env, request, mode: preview.mode(), policy, command };
    let view = View {
        items: |visit| json!(visit.plan.outcomes),
        details: |visit| report::tally(&visit.plan).trim_start_matches(": ").to_owned(),
        check: preview.check,
    };
    run(context, &sweep, context.sources(), &view)
}

/// `status --all`.
pub(crate) fn status(context: &Context, request: &Request, check: bool) -> Result<Exit> {
    let (env, policy) = (&context.env, &crate::engine::hold);
    let sweep = Sweep { env, request, mode: Mode::Read, policy, command: "sync" };
    let view = View { items: |visit| json!(status::of(&visit.plan)), details: states, check };
    run(context, &sweep, Sources::offline(env), &view)
}

/// How one command reports on a project.
struct View {
    items: fn(&Visit) -> Value,
    details: fn(&Visit) -> String,
    /// Whether pending work fails the command.
    check: bool,
}

fn run(context: &Context, sweep: &Sweep, sources: Sources, view: &View) -> Result<Exit> {
    let ui = context.ui;
    let stopwatch = ui.stopwatch();
    if context.global {
        return Err(Error::new("`--all` means every project, so it does not go with `--global`")
            .hint("run the command once with each"));
    }
    let progress = Progress { context, bar: ProgressBar::hidden(), mode: sweep.mode };
    let visits = sweep.run(projects::list_some(&context.env)?, sources, &progress);
    progress.hide();
    let visits = visits?;
    let errors = unmet(sweep.request, &visits);
    if ui.json {
        let projects: Vec<Value> = visits.iter().map(|visit| as_json(visit, view)).collect();
        let pending = visits.iter().any(Visit::is_pending);
        ui.print_json(&json!({ "pending": pending, "projects": projects, "errors": errors }));
    } else {
        remarks(context, &visits);
        let row = |visit: &Visit| {
            let cells = [visit.standing().as_str().to_owned(), (view.details)(visit)];
            project_row(&context.env, &visit.project, cells)
        };
        let heading = ["PROJECT", "BRANCH", "RESULT"].map(str::to_owned).to_vec();
        ui.raw(&table(&[heading].into_iter().chain(visits.iter().map(row)).collect::<Vec<_>>()));
        errors.iter().for_each(|error| ui.error(error));
        totals(ui, &visits, stopwatch);
    }
    let fails = |it: &Visit| status::needs_attention(&it.plan) || (view.check && it.is_pending());
    Ok(Exit::findings_if(!errors.is_empty() || visits.iter().any(fails)))
}

/// What was asked for and done nowhere.
fn unmet(request: &Request, visits: &[Visit]) -> Vec<Error> {
    let is_unknown = |word: &&String| !visits.iter().any(|visit| visit.names.contains(word));
    let unknown = |word| {
        Error::new(format!("no project has an item or a source named `{word}`"))
            .hint("`skillfoundry list` shows what a project has")
    };
    if visits.iter().all(|visit| visit.project.gone) {
        vec![Error::new("every registered project is gone")]
    } else {
        request.only.iter().filter(is_unknown).map(unknown).collect()
    }
}

fn as_json(visit: &Visit, view: &View) -> Value {
    json!({
        "root": visit.project.root.to_string_lossy(),
        "branch": visit.project.branch,
        "result": visit.standing(),
        "applied": visit.was_applied,
        "pending": visit.is_pending(),
        "files": visit.files,
        "history": visit.history,
        "items": (view.items)(visit),
        "warnings": visit.plan.notes,
        "errors": status::errors(&visit.plan),
    })
}

/// "28 clean, 2 edited".
fn states(visit: &Visit) -> String {
    let mut counts: BTreeMap<State, usize> = BTreeMap::new();
    for outcome in visit.plan.outcomes.iter().filter(|outcome| outcome.is_installed) {
        *counts.entry(outcome.state).or_default() += 1;
    }
    let parts = counts.iter().map(|(state, number)| format!("{number} {}", state.as_str()));
    parts.collect::<Vec<_>>().join(", ")
}

/// Warnings and errors, each once however many projects have it.
fn remarks(context: &Context, visits: &[Visit]) {
    let ui = context.ui;
    let mut warnings: BTreeMap<String, (Vec<String>, BTreeSet<&str>)> = BTreeMap::new();
    let mut errors: BTreeMap<(String, Option<String>), Vec<String>> = BTreeMap::new();
    for visit in visits {
        let project = shown(&context.env, &visit.project.root);
        let outcomes = || visit.plan.outcomes.iter();
        let of_items = outcomes()
            .flat_map(|it| it.warnings.iter().map(|note| (note.to_string(), Some(&it.id))));
        for (note, id) in visit.plan.notes.iter().map(|note| (note.clone(), None)).chain(of_items) {
            let (projects, names) = warnings.entry(note).or_default();
            projects.extend((projects.last() != Some(&project)).then(|| project.clone()));
            names.extend(id.map(|id| id.name.as_str()));
        }
        for Error { message, hint, .. } in status::errors(&visit.plan) {
            errors.entry((message, hint)).or_default().push(project.clone());
        }
        for outcome in outcomes().filter(|it| it.action != Action::Unchanged) {
            // A deletion that spreads is named in the details.
            if ui.verbose || !outcome.details.is_empty() {
                let details: String = outcome.details.iter().map(|it| format!("; {it}")).collect();
                let action = outcome.action.as_str();
                ui.status(format!("{project}: {} {action}{details}", outcome.id));
            }
        }
    }
    let most = if ui.verbose { usize::MAX } else { 3 };
    for (note, (projects, names)) in warnings {
        let names = short_list(&Vec::from_iter(names), most);
        let subject = format!("{names} in {}", short_list(&projects, most));
        ui.warn(format!("{}: {note}", subject.trim_start()));
    }
    for ((message, hint), projects) in errors {
        ui.error(
            &Error { hint, ..Error::new(message) }
                .context(format!("in {}", short_list(&projects, most))),
        );
    }
}

fn totals(ui: Ui, visits: &[Visit], stopwatch: Stopwatch) {
    let mut counts: BTreeMap<Standing, usize> = BTreeMap::new();
    visits.iter().for_each(|visit| *counts.entry(visit.standing()).or_default() += 1);
    let parts: Vec<_> = counts.iter().map(|(it, many)| format!("{many} {}", it.as_str())).collect();
    let took = styled(FAINT, format!("in {} ms", stopwatch.elapsed().as_millis()));
    ui.raw_status(&format!("{} {took}: {}\n", count(visits.len(), "project"), parts.join(", ")));
    if counts.contains_key(&Standing::Conflict) || counts.contains_key(&Standing::Failed) {
        ui.hint("`-C DIR` runs a command in one project");
    }
    if counts.contains_key(&Standing::Gone) {
        ui.hint("`skillfoundry projects prune` forgets the projects that are gone");
    }
}

struct Progress<'a> {
    context: &'a Context,
    bar: ProgressBar,
    mode: Mode,
}

impl Progress<'_> {
    fn hide(&self) {
        self.bar.finish_and_clear();
        self.bar.set_draw_target(ProgressDrawTarget::hidden());
    }
}

impl Watcher for Progress<'_> {
    fn begin(&self, projects: usize) {
        if self.context.ui.is_watched() {
            let style = ProgressStyle::with_template("{bar:30} {pos}/{len} projects");
            self.bar.set_style(style.expect("the template is valid"));
            self.bar.set_length(projects as u64);
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
            self.bar.reset();
        }
    }

    fn finished_one(&self) {
        self.bar.inc(1);
    }

    fn waits_for(&self, root: &Path) {
        let project = shown(&self.context.env, root);
        let message = format!("Waiting for another skillfoundry command to finish in `{project}`");
        self.bar.suspend(|| self.context.ui.status(message));
    }

    fn review(&self, risks: &BTreeMap<Risk, usize>) -> Result<bool> {
        let ui = self.context.ui;
        self.hide();
        let line = |(Risk { id, source, what }, projects): (&Risk, &usize)| {
            let projects = count(*projects, "project");
            format!("  {id} from `{source}`, in {projects}: {}\n", printable(&risk::list(what)))
        };
        if !ui.json {
            let heading = styled(NOTICE, "Review before you use these:");
            ui.raw_status(&format!("{heading}\n{}", risks.iter().map(line).collect::<String>()));
        }
        Ok(self.mode == Mode::Write && ui.confirm("Change those projects too?", true)?)
    }
}
