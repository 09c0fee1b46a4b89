//! `--all`: a command in every registered project, with a progress bar and one table at the end.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use serde_json::{Value, json};

use crate::base::error::{Error, Result};
use crate::base::text::{count, printable, short_list};
use crate::cli::driver::{OnConflict, Preview};
use crate::cli::paths::{project_row, short_commit, shown};
use crate::cli::ui::{FAINT, NOTICE, Stopwatch, Ui, styled, table};
use crate::cli::{Context, Exit, personal, report};
use crate::engine::{Mode, Request, Sources};
use crate::model::item::ItemId;
use crate::model::risk;
use crate::ops::projects::{
    self, BatchRun, Project, ProjectResult, ProjectStatus, Risk, Rollout, Watcher,
};
use crate::ops::status;
use crate::plan::{Action, Question, State};

/// The flags that take a command to other projects.
#[derive(Debug, clap::Args)]
pub(crate) struct Reach {
    /// In every registered project
    #[arg(long)]
    all: bool,
    /// In the registered projects of one group
    #[arg(long, value_name = "NAME")]
    group: Option<String>,
}

impl Reach {
    /// The flag as it was typed, after a space.
    pub(crate) fn flag(&self) -> String {
        self.group.as_ref().map_or_else(|| " --all".to_owned(), |name| format!(" --group {name}"))
    }

    /// `None` if the command is about this project alone.
    pub(crate) fn projects(&self, context: &Context) -> Result<Option<Vec<Project>>> {
        if !self.all && self.group.is_none() {
            return Ok(None);
        }
        if context.global {
            return Err(Error::new(
                "`--all` means every project, so it does not go with `--global`",
            )
            .hint("run the command once with each"));
        }
        projects::list_some(&context.env, self.group.as_deref()).map(Some)
    }
}

/// `sync` or `update`, as it is to run in each project.
pub(crate) struct Change<'a> {
    pub command: &'a str,
    pub request: &'a Request,
    pub preview: Preview,
    pub on_conflict: Option<OnConflict>,
    pub rollout: &'a Rollout,
    /// Whether an edited item fails the command.
    pub no_edits: bool,
}

pub(crate) fn change(context: &Context, projects: Vec<Project>, change: &Change) -> Result<Exit> {
    let &Change { command, request, preview, on_conflict, rollout, no_edits } = change;
    let policy = &|question: &Question| OnConflict::answer(on_conflict, question);
    let batch =
        BatchRun { env: &context.env, request, mode: preview.mode(), policy, command, rollout };
    let view = View {
        items: |result| json!(result.plan.outcomes),
        details: changes,
        check: preview.check,
        no_edits,
    };
    run(context, projects, &batch, context.sources(), &view)
}

pub(crate) fn status(
    context: &Context,
    projects: Vec<Project>,
    request: &Request,
    check: bool,
) -> Result<Exit> {
    let env = &context.env;
    let policy = &crate::engine::hold;
    let rollout = &Rollout::default();
    let batch = BatchRun { env, request, mode: Mode::Read, policy, command: "sync", rollout };
    let view = View {
        items: |result| json!(status::items(&result.plan)),
        details: states,
        check,
        no_edits: false,
    };
    run(context, projects, &batch, Sources::offline(env), &view)
}

/// How one command reports on a project.
struct View {
    items: fn(&ProjectResult) -> Value,
    details: fn(&ProjectResult) -> String,
    /// Whether pending work fails the command.
    check: bool,
    no_edits: bool,
}

/// "2 skills updated; committed as 1a2b3c4".
fn changes(result: &ProjectResult) -> String {
    let tally = report::tally(&result.plan);
    let commit =
        result.commit.as_ref().map(|it| format!("; committed as {}", short_commit(&it.id)));
    (tally + &commit.unwrap_or_default()).trim_start_matches([':', ';', ' ']).to_owned()
}

fn run(
    context: &Context,
    projects: Vec<Project>,
    batch: &BatchRun,
    sources: Sources,
    view: &View,
) -> Result<Exit> {
    let ui = context.ui;
    let stopwatch = ui.stopwatch();
    let progress = Progress { context, bar: ProgressBar::hidden(), mode: batch.mode };
    let results = batch.run(projects, sources, &progress);
    progress.hide();
    let mut results = results?;
    if view.no_edits {
        for result in &mut results {
            status::refuse_edits(&mut result.plan, &result.personal_items);
        }
    }
    let errors = unmet(batch.request, &results);
    if ui.json {
        let projects: Vec<Value> = results.iter().map(|result| as_json(result, view)).collect();
        let pending = results.iter().any(ProjectResult::is_pending);
        ui.print_json(&json!({ "pending": pending, "projects": projects, "errors": errors }));
    } else {
        remarks(context, &results);
        let row = |result: &ProjectResult| {
            let cells = [result.status().as_str().to_owned(), (view.details)(result)];
            project_row(&context.env, &result.project, cells)
        };
        let heading = ["PROJECT", "BRANCH", "RESULT"].map(str::to_owned).to_vec();
        ui.raw(&table(&[heading].into_iter().chain(results.iter().map(row)).collect::<Vec<_>>()));
        for error in &errors {
            ui.error(error);
        }
        totals(ui, &results, stopwatch);
    }
    let fails =
        |it: &ProjectResult| status::needs_attention(&it.plan) || (view.check && it.is_pending());
    Ok(Exit::findings_if(!errors.is_empty() || results.iter().any(fails)))
}

/// What was asked for and done nowhere.
fn unmet(request: &Request, results: &[ProjectResult]) -> Vec<Error> {
    let is_unknown = |word: &&String| !results.iter().any(|result| result.names.contains(word));
    let unknown = |word| {
        Error::new(format!("no project has an item or a source named `{word}`"))
            .hint("`skillfoundry list` shows what a project has")
    };
    if results.iter().all(|result| result.project.gone) {
        vec![Error::new("every registered project is gone")]
    } else {
        request.only.iter().filter(is_unknown).map(unknown).collect()
    }
}

fn as_json(result: &ProjectResult, view: &View) -> Value {
    let mut items = (view.items)(result);
    for item in items.as_array_mut().into_iter().flatten() {
        let is_it =
            |id: &ItemId| item["kind"] == id.kind.as_str() && item["name"] == id.name.as_str();
        if result.personal_items.iter().any(is_it) {
            personal::mark(item);
        }
    }
    json!({
        "root": result.project.root.to_string_lossy(),
        "branch": result.project.branch,
        "result": result.status(),
        "applied": result.was_applied,
        "pending": result.is_pending(),
        "files": result.files,
        "history": result.history,
        "commit": result.commit,
        "items": items,
        "warnings": result.plan.notes,
        "errors": status::errors(&result.plan),
    })
}

/// "28 clean, 2 edited".
fn states(result: &ProjectResult) -> String {
    let mut counts: BTreeMap<State, usize> = BTreeMap::new();
    for outcome in result.plan.outcomes.iter().filter(|outcome| outcome.is_installed) {
        *counts.entry(outcome.state).or_default() += 1;
    }
    let parts = counts.iter().map(|(state, number)| format!("{number} {}", state.as_str()));
    parts.collect::<Vec<_>>().join(", ")
}

/// Warnings and errors, each once however many projects have it.
fn remarks(context: &Context, results: &[ProjectResult]) {
    let ui = context.ui;
    let mut warnings: BTreeMap<String, (Vec<String>, BTreeSet<&str>)> = BTreeMap::new();
    let mut errors: BTreeMap<(String, Option<String>), Vec<String>> = BTreeMap::new();
    for result in results {
        let project = shown(&context.env, &result.project.root);
        let outcomes = || result.plan.outcomes.iter();
        let of_items = outcomes()
            .flat_map(|it| it.warnings.iter().map(|note| (note.to_string(), Some(&it.id))));
        for (note, id) in result.plan.notes.iter().map(|note| (note.clone(), None)).chain(of_items)
        {
            let (projects, names) = warnings.entry(note).or_default();
            if projects.last() != Some(&project) {
                projects.push(project.clone());
            }
            names.extend(id.map(|id| id.name.as_str()));
        }
        for Error { message, hint, .. } in status::errors(&result.plan) {
            errors.entry((message, hint)).or_default().push(project.clone());
        }
        for outcome in outcomes().filter(|it| it.action != Action::Unchanged) {
            // A deletion that spreads is named in the details.
            if ui.verbose || !outcome.details.is_empty() {
                let details: Vec<_> = outcome.details.iter().map(|it| format!("; {it}")).collect();
                let details = details.concat();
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

fn totals(ui: Ui, results: &[ProjectResult], stopwatch: Stopwatch) {
    let mut counts: BTreeMap<ProjectStatus, usize> = BTreeMap::new();
    for result in results {
        *counts.entry(result.status()).or_default() += 1;
    }
    let parts: Vec<_> = counts.iter().map(|(it, many)| format!("{many} {}", it.as_str())).collect();
    let took = styled(FAINT, format!("in {} ms", stopwatch.elapsed().as_millis()));
    ui.raw_status(&format!("{} {took}: {}\n", count(results.len(), "project"), parts.join(", ")));
    if counts.contains_key(&ProjectStatus::Conflict) || counts.contains_key(&ProjectStatus::Failed)
    {
        ui.hint("`-C DIR` runs a command in one project");
    }
    if counts.contains_key(&ProjectStatus::Gone) {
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
