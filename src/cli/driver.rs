//! What every command that changes files does around its request: plan, ask, apply, report.

use super::personal::LayerReport;
use super::spinner::Spinner;
use super::ui::Stopwatch;
use super::{Context, Exit, conflict_prompt, report};
use crate::base::error::{ErrorKind, Result};
use crate::base::text::count;
use crate::engine::{Mode, Request, Session, Sources, trust};
use crate::model::platform::Scope;
use crate::ops::commit::{CommitOptions, Committed, PendingCommit};
use crate::ops::projects::Amendment;
use crate::plan::{Answer, Plan, Question, Resolver, Sides};
use crate::source::git::Access;
use crate::state::installation::Installation;
use crate::sys::project_root;

#[derive(Debug, Clone, Copy, Default, clap::Args)]
pub(crate) struct Preview {
    /// Show what would change, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Like --dry-run, and exit 1 if anything would change
    #[arg(long)]
    pub check: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum OnConflict {
    /// Leave the item at its old version
    Hold,
    /// Keep your text where the two clash
    Ours,
    /// Take upstream's text where the two clash
    Theirs,
    /// Write both, between conflict markers
    Markers,
}

impl Preview {
    pub(crate) fn mode(self) -> Mode {
        if self.dry_run || self.check { Mode::Read } else { Mode::Write }
    }

    pub(crate) fn exit(self, plan: &Plan) -> Exit {
        Exit::findings_if(plan.has_problems() || (self.check && plan.is_pending))
    }
}

impl OnConflict {
    /// Two of the user's own copies have no "ours" and "theirs", so those stay held.
    pub(crate) fn answer(policy: Option<Self>, question: &Question) -> Answer {
        match (policy, question.sides) {
            (Some(Self::Ours), Sides::Upstream | Sides::OtherBranch) => Answer::Ours,
            (Some(Self::Theirs), Sides::Upstream | Sides::OtherBranch) => Answer::Theirs,
            (Some(Self::Markers), Sides::Upstream | Sides::OtherBranch) => Answer::Markers,
            _ => Answer::Hold,
        }
    }
}

impl Context {
    pub(crate) fn installation(&self) -> Result<Installation> {
        Installation::find(&self.env, self.global)
    }

    /// Also finds a project without a manifest: undoing `init` removes it, and that can be undone.
    pub(crate) fn installation_with_history(&self) -> Result<Installation> {
        match project_root::with_history(&self.env.cwd) {
            Some(root) if !self.global => Installation::at(root, Scope::Project),
            _ => self.installation(),
        }
    }

    pub(crate) fn session(&self, installation: &Installation, mode: Mode) -> Result<Session> {
        Session::open(&self.env, installation, mode, || self.announce_wait())
    }

    pub(crate) fn announce_wait(&self) {
        self.ui.status("Waiting for another skillfoundry command to finish here");
    }

    /// Sources that show a spinner while they fetch, if anyone is watching.
    pub(crate) fn sources(&self) -> Sources {
        let spin = |url: &str| -> Box<dyn Send> {
            Box::new(Spinner::start(&format!("Fetching {}", crate::base::text::printable(url))))
        };
        let access = Access { offline: self.offline, may_prompt: self.ui.can_prompt() };
        let on_fetch = (self.ui.is_watched() && !self.offline).then(|| Box::new(spin) as _);
        let mut sources = Sources::new(&self.env, access, on_fetch);
        let ui = self.ui;
        sources.consent.ask = Some(Box::new(move |folder| {
            let question = format!(
                "The manifest names `{}`, outside the project. Copy its items into the project?",
                folder.display()
            );
            ui.confirm(&question, false).unwrap_or(false)
        }));
        sources
    }

    /// Passes a change on to the person's own hosts. A failure to is no reason to fail the command.
    pub(crate) fn follow_personal(&self, installation: &Installation) {
        let notes = crate::ops::personal::follow(&self.env, installation);
        for note in notes.unwrap_or_else(|error| vec![error.to_string()]) {
            self.ui.warn(format!("in your personal layer: {note}"));
        }
    }

    /// Lists the project for `--all`. A failure to is no reason to fail the command.
    pub(crate) fn register(&self, installation: &Installation) {
        if installation.scope == Scope::Project
            && !self.env.is_ci()
            && installation.is_set_up()
            && let Err(error) =
                (Amendment { added: vec![installation.root.clone()], ..Amendment::default() })
                    .save(&self.env)
        {
            self.ui.warn(error.context("cannot register the project"));
        }
    }
}

/// One command's turn at one installation.
pub(crate) struct Driver<'a> {
    pub context: &'a Context,
    pub session: Session,
    pub sources: Sources,
    pub preview: Preview,
    pub on_conflict: Option<OnConflict>,
    /// Whether a person is asked before anything is written, and not only for third-party risks.
    pub always_confirms: bool,
    /// Whether the undo history outlives the project's files.
    pub keeps_history: bool,
    /// How to commit what is written, if at all.
    pub commit: Option<CommitOptions>,
    /// Further fields of the JSON report.
    pub json: serde_json::Map<String, serde_json::Value>,
    /// Whether the caller prints the JSON report, as one with those of other layers.
    defers_json: bool,
    stopwatch: Stopwatch,
}

pub(crate) struct Finished {
    pub plan: Plan,
    pub exit: Exit,
    pub was_applied: bool,
    /// The deferred JSON report.
    json: serde_json::Value,
}

impl<'a> Driver<'a> {
    pub(crate) fn open(
        context: &'a Context,
        installation: &Installation,
        preview: Preview,
    ) -> Result<Self> {
        let mut stopwatch = context.ui.stopwatch();
        let mut has_waited = false;
        let session = Session::open(&context.env, installation, preview.mode(), || {
            context.announce_wait();
            has_waited = true;
        })?;
        if has_waited {
            stopwatch = context.ui.stopwatch();
        }
        let sources = context.sources();
        let json = serde_json::Map::new();
        Ok(Self {
            context,
            session,
            sources,
            preview,
            on_conflict: None,
            always_confirms: false,
            keeps_history: true,
            commit: None,
            json,
            defers_json: false,
            stopwatch,
        })
    }

    /// For one turn of `personal::in_each`.
    pub(crate) fn open_layer(
        context: &'a Context,
        installation: &Installation,
        preview: Preview,
    ) -> Result<Self> {
        let mut driver = Self { defers_json: true, ..Self::open(context, installation, preview)? };
        driver.session.join(context.started);
        Ok(driver)
    }

    pub(crate) fn plan(&self, request: &Request) -> Result<Plan> {
        let (policy, ui) = (self.on_conflict, self.context.ui);
        let person = |question: &Question| conflict_prompt::ask(ui, question);
        let asks = policy.is_none() && ui.can_prompt() && self.preview.mode() == Mode::Write;
        let plan = |request: &Request| {
            let policy = |question: &Question| OnConflict::answer(policy, question);
            self.session.plan(request, &self.sources, &policy, asks.then_some(&person as Resolver))
        };
        let first = plan(request)?;
        let accepted = self.ask_to_accept(&first)?;
        if accepted.is_empty() {
            return Ok(first);
        }
        plan(&Request {
            accepted: [request.accepted.clone(), accepted].concat(),
            ..request.clone()
        })
    }

    /// The held hooks and servers whose change a person at the terminal accepts.
    fn ask_to_accept(&self, plan: &Plan) -> Result<Vec<String>> {
        let ui = self.context.ui;
        let mut accepted = Vec::new();
        if !ui.can_prompt() || self.preview.mode() == Mode::Read {
            return Ok(accepted);
        }
        for outcome in &plan.outcomes {
            if let Some(held) = outcome.problems.iter().find(|it| it.kind == ErrorKind::NotAccepted)
            {
                ui.warn(format!("{}: {held}", outcome.id));
                if ui.confirm("Accept that?", false)? {
                    accepted.push(outcome.id.qualified());
                }
            }
        }
        Ok(accepted)
    }

    /// Plans a request and sees it through. `command` is what the history will show.
    pub(crate) fn run(
        self,
        command: &str,
        request: impl FnOnce(&Self) -> Result<Request>,
    ) -> Result<Finished> {
        let plan = request(&self).and_then(|request| self.plan(&request));
        self.finish(command, plan)
    }

    pub(crate) fn finish(self, command: &str, plan: Result<Plan>) -> Result<Finished> {
        let finished = plan.and_then(|plan| self.carry_out(command, plan));
        let was_applied = finished.as_ref().is_ok_and(|finished| finished.was_applied);
        let installation = self.session.workspace.installation.clone();
        self.session.close(self.keeps_history || !was_applied)?;
        // After an uninstall there is nothing to follow.
        if was_applied && self.keeps_history {
            self.context.follow_personal(&installation);
        }
        finished
    }

    fn carry_out(&self, command: &str, mut plan: Plan) -> Result<Finished> {
        let workspace = &self.session.workspace;
        let commit =
            self.commit.as_ref().map(|it| PendingCommit::new(workspace, &plan, it)).transpose()?;
        let (ui, writes) = (self.context.ui, self.preview.mode() == Mode::Write);
        report::review(ui, &plan);
        let is_risky = plan.outcomes.iter().any(trust::needs_review);
        let files = plan.visible_changes().count();
        if writes && files > 0 && (self.always_confirms || is_risky) && ui.can_prompt() {
            // Deleting takes more thought than adding, so it is shown first.
            let deletes = plan.visible_changes().any(|change| change.after.is_none());
            if deletes {
                report::preview(ui, &plan);
            }
            let verb = if deletes { "Change" } else { "Write" };
            let place = report::place(&workspace.installation);
            if !ui.confirm(&format!("{verb} {} in {place}?", count(files, "file")), true)? {
                ui.status("Nothing was changed");
                let json = serde_json::Value::Null;
                return Ok(Finished { plan, exit: Exit::Findings, was_applied: false, json });
            }
        }
        let history = if writes { self.session.apply(&plan, command)? } else { None };
        let mut json = self.json.clone();
        let mut committed = None;
        if writes && let Some(commit) = commit {
            match commit.finish(workspace, &plan) {
                Ok(made) => committed = made,
                Err(error) => plan.failures.push(error),
            }
            json.insert("commit".into(), serde_json::json!(committed));
        }
        let done = report::Done { was_applied: writes, history, took: self.stopwatch.elapsed() };
        let mut deferred = serde_json::Value::Null;
        if ui.json && self.defers_json {
            deferred =
                serde_json::json!(report::Json::new(&workspace.installation, &plan, &done, &json));
        } else {
            report::result(ui, &workspace.installation, &plan, &done, &json);
        }
        if let Some(Committed { id, subject, .. }) = committed
            && !ui.json
        {
            ui.status(format!("Committed as {}: {subject}", super::paths::short_commit(&id)));
        }
        Ok(Finished { exit: self.preview.exit(&plan), plan, was_applied: writes, json: deferred })
    }
}

impl Finished {
    pub(crate) fn report(self) -> LayerReport {
        LayerReport { exit: self.exit, json: self.json }
    }
}
