//! What the personal layer changes about a plan.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::base::content::Blob;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::short_list;
use crate::engine::Workspace;
use crate::manifest::{self, personal};
use crate::model::copy_warning::CopyWarning;
use crate::model::item::{ItemId, is_litter};
use crate::model::warning::Warning;
use crate::plan::{Action, Change, Outcome, PartChange, Plan, Role, State};
use crate::render::Renderer;
use crate::state::git_exclude;
use crate::state::installation::InstallationLayer;
use crate::state::lock::Lock;
use crate::sys::git;

/// The label of each file and folder that holds a copy.
fn copy_labels(lock: &Lock) -> BTreeSet<String> {
    let items = lock.entries.iter();
    items.flat_map(|(id, entry)| entry.slots().map(|it| it.outermost().path(&id.name))).collect()
}

/// For the mirror, the copies that have become the team's, and so are no edit of its own.
pub(super) fn teams_copies(workspace: &Workspace) -> Result<BTreeSet<String>> {
    if workspace.installation.layer != InstallationLayer::Mirror {
        return Ok(BTreeSet::new());
    }
    Ok(copy_labels(&workspace.read_layer(InstallationLayer::Team)?.lock))
}

/// The mirror, and its copies in the places where the team is about to get its own. `None` unless the
/// team has just chosen a host that was this person's alone.
pub(super) fn mirror_in_the_way(
    workspace: &Workspace,
    renderer: &Renderer,
) -> Option<(Workspace, Vec<PathBuf>)> {
    let installation = &workspace.installation;
    if installation.layer != InstallationLayer::Team {
        return None;
    }
    let mirror = installation.in_layer(InstallationLayer::Mirror);
    if !mirror.is_set_up() {
        return None;
    }
    // A damaged mirror must not stop the team's work. It is reported when it is synced.
    let mirror = Workspace::read(&workspace.env, &mirror).ok()?;
    let locked = copy_labels(&workspace.lock);
    let wanted = mirror.lock.entries.keys().flat_map(|id| planned_labels(renderer, id));
    let wanted: BTreeSet<String> = wanted.filter(|label| !locked.contains(label)).collect();
    let copies: Vec<PathBuf> =
        copy_labels(&mirror.lock).intersection(&wanted).map(|it| installation.path(it)).collect();
    if copies.is_empty() { None } else { Some((mirror, copies)) }
}

/// Says so where what is in the way of a team's item is a personal copy.
pub(super) fn explain_obstacles(workspace: &Workspace, renderer: &Renderer, plan: &mut Plan) {
    let installation = &workspace.installation;
    let is_obstacle = |problem: &Error| problem.kind == ErrorKind::Occupied;
    let mut blocked =
        plan.outcomes.iter_mut().filter(|it| it.problems.iter().any(is_obstacle)).peekable();
    if installation.layer != InstallationLayer::Team || blocked.peek().is_none() {
        return;
    }
    let hidden = git_exclude::hidden(&installation.root).unwrap_or_default();
    for outcome in blocked {
        let mut labels = planned_labels(renderer, &outcome.id);
        labels.retain(|label| hidden.contains(&installation.path(label)));
        if labels.is_empty() {
            continue;
        }
        let message = format!(
            "{} is your personal copy, with text that the team's lacks, so it was left alone",
            short_list(&labels, 3)
        );
        let hint =
            "move it away, or `remove --local` an item of your own; then run `skillfoundry sync`";
        outcome.problems.retain(|problem| !is_obstacle(problem));
        outcome.problems.push(Error::new(message).with_kind(ErrorKind::Occupied).hint(hint));
    }
}

fn planned_labels(renderer: &Renderer, id: &ItemId) -> Vec<String> {
    renderer.targets.slots(id.kind).into_iter().map(|it| it.outermost().path(&id.name)).collect()
}

/// Keeps a personal plan off the team's files, and names what git must not see.
pub(super) fn keep_private(
    workspace: &Workspace,
    lock: &Lock,
    part_changes: &[PartChange],
    plan: &mut Plan,
) -> Result<()> {
    let installation = &workspace.installation;
    if installation.layer == InstallationLayer::Team {
        return Ok(());
    }
    if let Some(PartChange { name, slot, .. }) = part_changes.first() {
        let message =
            format!("`{name}` would go into `{}`, which the team shares", slot.location());
        return Err(
            Error::new(message).hint("add it for the team, or for yourself with `--global`")
        );
    }
    git_exclude::repository(&installation.root)?;
    // Every edit of a personal item is private, and there is no team to share it with.
    for outcome in &mut plan.outcomes {
        outcome.warnings.retain(|warning| {
            !matches!(
                warning,
                Warning::Copy(CopyWarning::PrivateEdits { .. } | CopyWarning::SecretEdits(_))
            )
        });
    }
    let team = workspace.read_layer(InstallationLayer::Team)?;
    if installation.layer == InstallationLayer::Personal {
        plan.notes.extend(unknown_disabled(&workspace.disabled, [lock, &team.lock]));
    }
    plan.team_labels = copy_labels(&team.lock);
    plan.private_labels = copy_labels(lock);
    plan.private_labels.insert(personal::FILE.to_owned());
    let tracked = git::output(git::command(&installation.root).args(["ls-files", "-z"]))?;
    let tracked = String::from_utf8_lossy(&tracked);
    let tracked: BTreeSet<&str> = tracked.split('\0').collect();
    if tracked.contains(personal::FILE) {
        return Err(Error::new(format!(
            "git tracks `{}`, so it is not yours alone",
            personal::FILE
        ))
        .hint(format!("run `git rm --cached {}`", personal::FILE)));
    }
    let team_labels = &plan.team_labels;
    let is_the_teams = |change: &Change| {
        let mut above = change.path.ancestors().take_while(|it| *it != installation.root);
        tracked.contains(&*installation.label(&change.path))
            || above.any(|it| team_labels.contains(&installation.label(it)))
    };
    // The team has since put its own file where a personal copy was.
    plan.changes.retain(|change| change.after.is_some() || !is_the_teams(change));
    let is_duplicate =
        |it: &&Outcome| it.action == Action::Added && team.lock.entries.contains_key(&it.id);
    let what = if installation.layer == InstallationLayer::Personal
        && let Some(outcome) = plan.outcomes.iter().find(is_duplicate)
    {
        outcome.id.to_string()
    } else if let Some(change) = plan.changes.iter().find(|it| is_the_teams(it)) {
        format!("`{}`", installation.label(&change.path))
    } else {
        return Ok(());
    };
    Err(Error::new(format!("{what} is the team's, in `{}`", manifest::LOCK_FILE))
        .hint("give yours another name with `--as`, or `remove --local` it"))
}

/// A warning for each word in `disabled` that turns nothing off, as after a typing mistake.
fn unknown_disabled(disabled: &[String], locks: [&Lock; 2]) -> Vec<String> {
    let ids = || locks.iter().flat_map(|lock| lock.entries.keys());
    let unknown = disabled.iter().filter(|word| !ids().any(|id| id.answers_to(word)));
    let warning = |word| {
        format!("{}: `disabled` has `{word}`, and no installed item has that name", personal::FILE)
    };
    unknown.map(warning).collect()
}

/// Takes away the git-ignored copies of each item that is turned off. One with an edit that only
/// this checkout has stays where it is.
pub(super) fn remove_disabled(workspace: &Workspace, record: &Lock, plan: &mut Plan) -> Result<()> {
    let installation = &workspace.installation;
    for outcome in &mut plan.outcomes {
        let id = &outcome.id;
        let is_disabled = workspace.disabled.iter().any(|word| id.answers_to(word));
        let Some(entry) = record.entry(id) else { continue };
        if !is_disabled || !entry.private.is_empty() || !outcome.problems.is_empty() {
            continue;
        }
        let slots = entry.copies.iter().filter(|slot| !slot.is_in_shared_file());
        for copy in slots.map(|slot| installation.path(&slot.path(&id.name))) {
            let main =
                if id.kind.is_folder() { copy.join(id.kind.main_file()) } else { copy.clone() };
            // A personal copy is hidden from git whenever it is written.
            let is_ignored = installation.layer != InstallationLayer::Team
                || git_exclude::is_ignored(&installation.root, &main);
            if !is_ignored || git_exclude::is_tracked(&installation.root, &copy) {
                continue;
            }
            plan.changes.retain(|change| !change.path.starts_with(&copy));
            for file in files_of(&copy) {
                let version = Blob::read(&file)?.version;
                plan.changes.push(Change::deletion(file, version, Role::Precious));
            }
            if outcome.state == State::Missing {
                outcome.state = if entry.has_edits() { State::Edited } else { State::Clean };
            }
            if outcome.action == Action::Synced {
                outcome.action = Action::Unchanged;
                outcome.details.clear();
            }
        }
    }
    Ok(())
}

fn files_of(copy: &Path) -> Vec<PathBuf> {
    let walk = walkdir::WalkDir::new(copy).follow_root_links(false).into_iter();
    let entries = walk.filter_entry(|it| !is_litter(&it.file_name().to_string_lossy())).flatten();
    entries.filter(|it| it.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
}
