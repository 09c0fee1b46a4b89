//! Holds an update that changes what a third party's hook or server runs, until a person accepts it.

use std::path::Path;

use super::job::{Job, Want};
use super::open::Opened;
use crate::base::error::{Error, ErrorKind};
use crate::engine::{Origin, Refresh, Request, Workspace};
use crate::model::reference::SHARED_FILES;
use crate::model::risk::{self, Risk};
use crate::model::warning::Warning;
use crate::plan::{ItemPlan, Outcome};

/// Why the item must wait, if it must. `outcome` has the risks that are new to it.
pub(super) fn refusal(
    workspace: &Workspace,
    request: &Request,
    job: &Job,
    source: Option<&Opened>,
    outcome: &Outcome,
) -> Option<Error> {
    let origin = &source?.origin;
    if *origin == Origin::Bundled || origin.is_live(workspace) {
        return None;
    }
    // What `add` asks for is shown before it lands. What an update brings along was not asked for.
    let comes_with_update =
        request.refresh == Refresh::Everything && workspace.lock.has_items_of(&job.source);
    let is_accepted =
        request.accepted.iter().any(|word| job.id.answers_to(word) || word == job.source.as_str());
    let risks: Vec<Risk> =
        outcome.risks.iter().filter(|it| it.needs_acceptance()).cloned().collect();
    if risks.is_empty() || is_accepted || !(outcome.is_installed || comes_with_update) {
        return None;
    }
    let name = &job.id.name;
    let message = format!("the update changes what it runs: {}", risk::list(&risks));
    Some(Error::new(message).with_kind(ErrorKind::NotAccepted).hint(format!(
        "review it with `skillfoundry diff {} --upstream`, then run `skillfoundry update --accept {name}`",
        job.source
    )))
}

/// Holds the shared files that a hook or a server runs, unless that item takes their change too.
/// `plans` are those of `jobs`.
pub(super) fn hold_shared_files(workspace: &Workspace, jobs: &[Job], plans: &mut [ItemPlan]) {
    for (index, files) in jobs.iter().enumerate().filter(|(_, job)| !job.id.kind.is_chosen()) {
        let plan = &plans[index];
        if !plan.outcome.action.takes_upstream() {
            continue;
        }
        let is_ours = |path: &Path| path.starts_with(workspace.installation.path(SHARED_FILES));
        let replaces_files = plan.changes.iter().any(|it| it.before.is_some() && is_ours(&it.path));
        let held = jobs.iter().zip(&*plans).find_map(|(job, plan)| {
            let uses_them = job.linked.as_ref().is_some_and(|item| {
                item.adaptation.plugin_files.is_some() && item.requires.contains(&files.id)
            });
            (uses_them && plan.stopped_by.is_some()).then_some(&job.id)
        });
        let kept = workspace.lock.entries.iter().find_map(|(id, entry)| {
            let is_planned =
                |job: &Job| job.old == *id && !matches!(job.want, Want::Keep | Want::Restore);
            let runs_them = id.kind.runs_commands() && entry.requires.contains(&files.id);
            (replaces_files && runs_them && !jobs.iter().any(is_planned)).then_some(id)
        });
        if let Some(user) = held.or(kept) {
            let error = Error::new(format!("they wait for {user}, which runs them"))
                .hint(format!("run `skillfoundry update --accept {}`", user.name));
            let is_installed = plan.outcome.is_installed;
            let outcome = Outcome::new(files.id.clone(), files.source.clone(), is_installed);
            plans[index] = ItemPlan::stopped(outcome, error);
        }
    }
}

/// Warns on each accepted item whose new scripts do not land yet. `plans` are those of `jobs`.
pub(super) fn note_waiting_scripts(workspace: &Workspace, jobs: &[Job], plans: &mut [ItemPlan]) {
    let stopped = jobs.iter().zip(&*plans).filter(|(_, plan)| plan.stopped_by.is_some());
    let held: Vec<&Job> = stopped.map(|(job, _)| job).collect();
    for (job, plan) in jobs.iter().zip(plans).filter(|(_, plan)| plan.stopped_by.is_none()) {
        let has_new_scripts =
            plan.outcome.risks.iter().any(|it| matches!(it, Risk::PluginFiles(_)));
        let Some(item) = &job.linked else { continue };
        let shares_files = |other: &&&Job| {
            let locked = workspace.lock.entry(&other.old);
            locked.is_some_and(|entry| entry.requires.iter().any(|id| item.requires.contains(id)))
        };
        if has_new_scripts && let Some(other) = held.iter().find(shares_files) {
            plan.outcome.warnings.push(Warning::ScriptsWaitFor(other.id.clone()));
        }
    }
}
