//! One command's exclusive access to a project: read it, plan, and perhaps apply.

use std::collections::BTreeMap;

use crate::apply::{Reader, Writer, history};
use crate::base::error::{Error, Result};
use crate::base::text::{count, short_list};
use crate::engine::{Request, Sources, Workspace, reconcile};
use crate::manifest::{FILE, LOCK_FILE};
use crate::plan::{Action, Answer, Plan, Question, Resolver};
use crate::state::git_exclude;
use crate::state::installation::{Installation, InstallationLayer};
use crate::sys::env::Env;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Read,
    Write,
}

pub(crate) struct Session {
    pub workspace: Workspace,
    /// About a command that was interrupted before this one.
    pub interruption: Option<String>,
    writer: Option<Writer>,
    _reader: Option<Reader>,
}

/// The resolver that resolves nothing.
pub(crate) fn hold(_: &Question) -> Answer {
    Answer::Hold
}

impl Session {
    /// `on_wait` is called if another command has the installation.
    pub(crate) fn open(
        env: &Env,
        installation: &Installation,
        mode: Mode,
        on_wait: impl FnOnce(),
    ) -> Result<Self> {
        let (writer, reader) = match mode {
            Mode::Write => (Some(Writer::open(installation, on_wait)?), None),
            Mode::Read => (None, Some(Reader::open(installation, on_wait)?)),
        };
        let unrecovered = reader.as_ref().and_then(|reader| reader.interruption.clone());
        let workspace = Workspace::read(env, installation).map_err(|error| match &unrecovered {
            Some(note) => error.hint(note),
            None => error,
        })?;
        let interruption = unrecovered.or_else(|| writer.as_ref()?.recovered.clone());
        Ok(Self { workspace, interruption, writer, _reader: reader })
    }

    /// Joins the change to those in other layers with the same `run`, so that one `undo` takes back all.
    pub(crate) fn join(&mut self, run: jiff::Timestamp) {
        if let Some(writer) = &mut self.writer {
            writer.run = Some(run);
        }
    }

    /// For a view that must never keep a command waiting. It may see a command's work half done.
    pub(crate) fn unlocked(workspace: Workspace) -> Self {
        Self { workspace, interruption: None, writer: None, _reader: None }
    }

    /// `policy` answers every clash. `person`, if given, is then asked about what is still held.
    pub(crate) fn plan(
        &self,
        request: &Request,
        sources: &Sources,
        policy: Resolver,
        person: Option<Resolver>,
    ) -> Result<Plan> {
        let Workspace { installation, manifest_file, lock, other_profile, .. } = &self.workspace;
        if manifest_file.text.is_none() && !lock.entries.is_empty() {
            // A new manifest would want none of the locked items, and so remove them.
            let hint = format!(
                "restore it with `git checkout -- {FILE}`, or delete the lock to start again"
            );
            return Err(Error::new(format!("there is a `{LOCK_FILE}`, but no `{FILE}`")).hint(hint));
        }
        if manifest_file.text.is_none() && request.manifest.is_none() && self.writer.is_some() {
            return Err(Error::new(format!("`{}` is not set up", installation.root.display()))
                .hint("run `skillfoundry init`, with `--global` for your user-level library"));
        }
        if let Some(error) = other_profile {
            return Ok(Plan { failures: vec![error.clone()], ..Plan::default() });
        }
        let mut plan = reconcile::plan(&self.workspace, request, sources, policy, person)?;
        plan.notes.splice(0..0, self.interruption.clone());
        plan.is_pending |= self.interruption.is_some() && self.writer.is_none();
        Ok(plan)
    }

    /// Plans without the network, and holds every item that has a clash.
    pub(crate) fn plan_offline(&self, request: &Request) -> Result<Plan> {
        self.plan(request, &Sources::offline(&self.workspace.env), &hold, None)
    }

    /// Gives the id of the history entry, if anything changed. `command` is what the history shows.
    pub(crate) fn apply(&self, plan: &Plan, command: &str) -> Result<Option<u64>> {
        let writer =
            self.writer.as_ref().expect("only a session opened for writing applies a plan");
        if plan.deletes_history {
            Writer::refuse_loss(&self.workspace.installation, &plan.changes)?;
        }
        let installation = &self.workspace.installation;
        let hide = || match installation.layer {
            InstallationLayer::Team => Ok(()),
            _ => git_exclude::update(&installation.root, &plan.private_labels, &plan.team_labels),
        };
        hide()?;
        let entry = writer.apply(&plan.changes, command, &summary(plan))?;
        // Now the lines of the copies that went can go too.
        hide().map(|()| entry)
    }

    /// Ends the session. If no project remains, and none can be brought back, the installer's local
    /// files go too.
    pub(crate) fn close(self, keep_history: bool) -> Result<()> {
        let installation = &self.workspace.installation;
        let Some(writer) = self.writer else { return Ok(()) };
        if self.workspace.lock_file.path.exists() {
            return Ok(());
        }
        let has_project = installation.layer != InstallationLayer::Team || installation.is_set_up();
        if keep_history && (has_project || !history::list(installation)?.is_empty()) {
            return Ok(());
        }
        writer.delete_local_files()
    }
}

fn summary(plan: &Plan) -> String {
    let mut names: BTreeMap<Action, Vec<&str>> = BTreeMap::new();
    for outcome in plan.outcomes.iter().filter(|outcome| outcome.action < Action::Held) {
        names.entry(outcome.action).or_default().push(outcome.id.name.as_str());
    }
    let parts: Vec<String> = names
        .iter()
        .map(|(action, names)| format!("{} {}", action.as_str(), short_list(names, 3)))
        .collect();
    if parts.is_empty() {
        format!("changed {}", count(plan.visible_changes().count(), "file"))
    } else {
        parts.join("; ")
    }
}
