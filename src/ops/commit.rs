//! Committing what an update changed, and nothing else that is in the work tree or the index.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use serde::Serialize;
use serde_json::Value;

use super::commit_message::{self, Pins};
use crate::base::error::{Error, Result};
use crate::base::text::short_list;
use crate::base::toml;
use crate::engine::{Origin, Workspace};
use crate::manifest::{self, Manifest};
use crate::model::item::ItemId;
use crate::model::name::Name;
use crate::plan::{Action, Plan, State};
use crate::state::installation::Installation;
use crate::state::lock;
use crate::sys::git::{self, Repository};

/// Several projects may share one repository, whose index takes one writer at a time.
static TURN: Mutex<()> = Mutex::new(());
/// What git keeps in its folder while an operation waits for the user.
const UNFINISHED: [&str; 5] =
    ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"];
const COMMIT_HOOKS: [&str; 3] = ["pre-commit", "prepare-commit-msg", "commit-msg"];

#[derive(Debug, Clone, Default)]
pub(crate) struct CommitOptions {
    /// A new branch to commit on.
    pub branch: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Committed {
    pub id: String,
    pub branch: Option<String>,
    pub subject: String,
}

/// A commit that was found safe to make once its plan is applied.
pub(crate) struct PendingCommit {
    top: PathBuf,
    branch: Option<String>,
    /// Real paths.
    files: BTreeSet<PathBuf>,
}

impl PendingCommit {
    /// Call this before the plan is applied. It fails if the commit would take in the user's work.
    pub(crate) fn new(workspace: &Workspace, plan: &Plan, options: &CommitOptions) -> Result<Self> {
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let top =
            Repository::find(&workspace.installation.root).map(|it| it.top).ok_or_else(|| {
                Error::new("`--commit` needs a git repository")
                    .hint("leave it out, or commit these files to one first")
            })?;
        let files = plan.visible_changes().map(|change| change.path.clone()).collect();
        let mut commit = Self { top, branch: options.branch.clone(), files };
        commit.check_repository()?;
        let status = commit.uncommitted(&workspace.installation.root)?;
        let dirty = status.keys().cloned().collect();
        let ours = Ownership { workspace, plan, commit: &commit, dirty: &dirty }.divide()?;
        commit.files.extend(ours);
        commit.check_index(&workspace.installation, &status)?;
        if !commit.files.is_empty() {
            commit.check_branch()?;
        }
        Ok(commit)
    }

    /// `before` is the project as it was read for the plan. `None` if git sees no change.
    pub(crate) fn finish(self, before: &Workspace, plan: &Plan) -> Result<Option<Committed>> {
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let changed = self.uncommitted(&before.installation.root)?;
        let mut list = tempfile::NamedTempFile::new()?;
        let paths: Vec<&PathBuf> = changed.keys().filter(|it| self.files.contains(*it)).collect();
        if paths.is_empty() {
            return Ok(None);
        }
        for path in paths {
            write!(list, "{}\0", crate::sys::files::shown(path, &self.top))?;
        }
        let with_paths = |args: &[&str]| {
            let mut git = self.git(args);
            git::output(git.args(["--pathspec-file-nul", "--pathspec-from-file"]).arg(list.path()))
        };
        let after = Workspace::read(&before.env, &before.installation)?;
        let (subject, body) = self.message(&after, plan);
        if let Some(branch) = self.branch.as_ref().filter(|it| !self.is_on(it)) {
            self.ask(&["switch", "--quiet", "--no-track", "--create", branch])?;
        }
        with_paths(&["reset", "--quiet"])
            .and_then(|_| with_paths(&["add", "--all"]))
            .and_then(|_| with_paths(&["commit", "--quiet", "--only", "-m", &subject, "-m", &body]))
            .map_err(|error| {
                let _ = with_paths(&["reset", "--quiet"]);
                self.explain_failure(error)
            })?;
        Ok(Some(Committed { id: self.ask(&["rev-parse", "HEAD"])?, branch: self.branch, subject }))
    }

    /// Compares with the last commit, since an earlier command may have made some of the changes.
    fn message(&self, after: &Workspace, plan: &Plan) -> (String, String) {
        let manifest = self.committed_text(&after.manifest_file.path);
        let manifest = manifest.and_then(|it| Manifest::parse(&it).ok()).unwrap_or_default();
        let lock = self.committed_text(&after.lock_file.path);
        let lock = lock.and_then(|it| lock::parse(&it).ok()).unwrap_or_default();
        let old = Pins { manifest: &manifest, lock: &lock };
        commit_message::write(old, Pins { manifest: &after.manifest, lock: &after.lock }, plan)
    }

    fn explain_failure(&self, error: Error) -> Error {
        let place = self.branch.as_ref().map(|it| format!(" on the branch `{it}`"));
        let hooks: Vec<&str> = COMMIT_HOOKS.into_iter().filter(|it| self.has_hook(it)).collect();
        let hint = match &hooks[..] {
            [] => "mend that, and run the same command again".to_owned(),
            _ => format!(
                "git's hook {} may have refused it; mend that, and run the same command again",
                short_list(&hooks, COMMIT_HOOKS.len())
            ),
        };
        let context =
            format!("the files are updated{}, but not committed", place.unwrap_or_default());
        error.context(context).hint(hint)
    }

    fn has_hook(&self, name: &str) -> bool {
        let path = self.ask(&["rev-parse", "--git-path", &format!("hooks/{name}")]);
        path.is_ok_and(|path| self.top.join(path).is_file())
    }

    fn committed_text(&self, file: &Path) -> Option<String> {
        let label = crate::sys::files::shown(file, &self.top);
        self.ask(&["cat-file", "blob", &format!("HEAD:{label}")]).ok()
    }

    fn git(&self, args: &[&str]) -> Command {
        let mut git = git::command(&self.top);
        git.args(["--literal-pathspecs", "--no-optional-locks"]).args(args);
        git
    }

    fn ask(&self, args: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&git::output(&mut self.git(args))?).trim().to_owned())
    }

    fn is_on(&self, branch: &str) -> bool {
        self.ask(&["branch", "--show-current"]).is_ok_and(|current| current == branch)
    }

    fn check_repository(&self) -> Result<()> {
        let folder = PathBuf::from(self.ask(&["rev-parse", "--absolute-git-dir"])?);
        if UNFINISHED.iter().any(|name| folder.join(name).exists()) {
            return Err(Error::new("a merge or a rebase is under way, so nothing was changed")
                .hint("finish it first"));
        }
        identity(&self.top).map(drop)
    }

    fn check_branch(&self) -> Result<()> {
        let Some(branch) = self.branch.as_ref().filter(|it| !self.is_on(it)) else { return Ok(()) };
        let full = format!("refs/heads/{branch}");
        if branch.starts_with('-') || self.ask(&["check-ref-format", &full]).is_err() {
            return Err(Error::new(format!("`{branch}` cannot be the name of a branch")));
        }
        if self.ask(&["show-ref", "--verify", &full]).is_ok() {
            return Err(Error::new(format!(
                "the branch `{branch}` exists, so nothing was changed"
            ))
            .hint("switch to it first, or give another name"));
        }
        Ok(())
    }

    /// Text that is staged, and changed again in the work tree, exists only in git's index.
    fn check_index(
        &self,
        installation: &Installation,
        status: &BTreeMap<PathBuf, String>,
    ) -> Result<()> {
        let is_partly_staged = |code: &str| !code.contains([' ', '?']);
        let at_risk = status
            .iter()
            .filter(|(path, code)| is_partly_staged(code) && self.files.contains(*path));
        let labels: Vec<String> = at_risk.map(|(path, _)| installation.label(path)).collect();
        if labels.is_empty() {
            return Ok(());
        }
        let files = short_list(&labels, 4);
        Err(Error::new(format!(
            "the commit would replace what you have staged in {files}, so nothing was changed"
        ))
        .hint("commit or stash it first"))
    }

    /// Every file below `folder` that is staged, changed or untracked, with git's two letters for its
    /// state in the index and the work tree.
    fn uncommitted(&self, folder: &Path) -> Result<BTreeMap<PathBuf, String>> {
        let mut git = self.git(&["status", "--porcelain", "-z", "-uall", "--no-renames", "--"]);
        let listing = git::output(git.arg(folder))?;
        let listing = String::from_utf8_lossy(&listing);
        let entry = |line: &str| Some((self.top.join(line.get(3..)?), line.get(..2)?.to_owned()));
        Ok(listing.split('\0').filter_map(entry).collect())
    }
}

/// Tells the uncommitted files that are ours alone from those that hold work of the user's.
struct Ownership<'a> {
    workspace: &'a Workspace,
    plan: &'a Plan,
    commit: &'a PendingCommit,
    dirty: &'a BTreeSet<PathBuf>,
}

impl Ownership<'_> {
    /// The files that an earlier command left uncommitted, which the new lock depends on.
    fn divide(&self) -> Result<BTreeSet<PathBuf>> {
        let workspace = self.workspace;
        let mut ours: BTreeSet<PathBuf> = self.below(&workspace.installation.baselines).collect();
        ours.extend(self.below(&workspace.lock_file.path));
        let mut theirs = BTreeSet::new();
        let manifest = &workspace.manifest_file.path;
        if self.dirty.contains(manifest) {
            match self.manifest_change() {
                ManifestChange::Sources => ours.extend([manifest.clone()]),
                ManifestChange::Comments => {}
                ManifestChange::Other => theirs.extend([manifest.clone()]),
            }
        }
        let is_lock_dirty = self.dirty.contains(&workspace.lock_file.path);
        for (id, entry) in &workspace.lock.entries {
            let is_users_text = self.is_users_text(id, &entry.source);
            for slot in entry.slots() {
                let files = self.below(&workspace.installation.path(&slot.path(&id.name)));
                if slot.is_in_shared_file() {
                    if is_lock_dirty {
                        theirs.extend(files);
                    }
                } else if is_users_text {
                    theirs.extend(files);
                } else {
                    ours.extend(files);
                }
            }
        }
        // Copies of an item that is in the committed lock, and no longer in this one.
        let locations = workspace.lock.locations();
        let in_hosts = locations.iter().flat_map(|it| self.below(&workspace.installation.path(it)));
        ours.extend(in_hosts.filter(|path| is_lock_dirty && self.was_installed(path)));
        for outcome in self.plan.outcomes.iter().filter(|it| it.action != Action::Unchanged) {
            theirs.extend(self.in_live_source(&outcome.source));
        }
        theirs.extend(
            self.commit.files.intersection(self.dirty).filter(|it| !ours.contains(*it)).cloned(),
        );
        if theirs.is_empty() {
            return Ok(ours);
        }
        let labels: Vec<String> =
            theirs.iter().map(|path| workspace.installation.label(path)).collect();
        Err(Error::new(format!(
            "the commit would take in your uncommitted work in {}, so nothing was changed",
            short_list(&labels, 4)
        ))
        .hint("commit or stash it first"))
    }

    fn below(&self, path: &Path) -> std::vec::IntoIter<PathBuf> {
        let later = self.dirty.range(path.to_owned()..);
        later.take_while(|it| it.starts_with(path)).cloned().collect::<Vec<_>>().into_iter()
    }

    /// Whether an item's copies may hold text that the user wrote. An item that the plan is not
    /// about has not been looked at.
    fn is_users_text(&self, id: &ItemId, source: &Name) -> bool {
        let outcome = self.plan.outcomes.iter().find(|outcome| outcome.id == *id);
        outcome.is_none_or(|it| matches!(it.state, State::Edited | State::Conflict))
            || !self.in_live_source(source).is_empty()
    }

    fn in_live_source(&self, source: &Name) -> Vec<PathBuf> {
        let installation = &self.workspace.installation;
        let folder = match Origin::in_manifest(self.workspace, source) {
            Ok(Origin::Own(root)) => root.join(crate::state::installation::STATE_FOLDER),
            Ok(Origin::Folder(folder)) if folder.starts_with(&installation.root) => folder,
            _ => return Vec::new(),
        };
        let shared = installation.path(crate::model::reference::SHARED_FILES);
        let is_generated =
            |it: &PathBuf| it.starts_with(&installation.baselines) || it.starts_with(&shared);
        self.below(&folder).filter(|path| !is_generated(path)).collect()
    }

    /// Whether a deleted file lay in an item whose baseline is deleted too.
    fn was_installed(&self, path: &Path) -> bool {
        let baselines =
            self.below(&self.workspace.installation.baselines).filter(|it| !it.exists());
        let names: Vec<String> = baselines
            .filter_map(|it| Some(it.file_stem()?.to_str()?.split_once('-')?.1.to_owned()))
            .collect();
        let is_named = |part: &std::ffi::OsStr| {
            names.iter().any(|name| part.to_string_lossy().split('.').next() == Some(name))
        };
        !path.exists() && path.iter().any(is_named)
    }

    fn manifest_change(&self) -> ManifestChange {
        let Workspace { manifest_file, manifest, .. } = self.workspace;
        let current = manifest_file.text();
        let values = |text: &str| toml::parse::<Value>(text, manifest::FILE).ok();
        let Some(committed) = self.commit.committed_text(&manifest_file.path) else {
            return ManifestChange::Other;
        };
        // The text that our own commands would have made of the committed one.
        let Ok(expected) = manifest::edit::set_sources(&committed, &manifest.sources) else {
            return ManifestChange::Other;
        };
        let settings = |text: &str| {
            let mut table = values(text)?;
            table.as_object_mut()?.remove("sources");
            Some(table)
        };
        if values(&committed) == values(current) {
            ManifestChange::Comments
        } else if settings(&expected) == settings(current)
            && toml::comments(&expected) == toml::comments(current)
        {
            ManifestChange::Sources
        } else {
            ManifestChange::Other
        }
    }
}

/// How the manifest differs from the committed one.
enum ManifestChange {
    /// In `[sources]` alone, as after `add` or `update --to`. The lock depends on that.
    Sources,
    /// In comments and layout alone, which can stay uncommitted.
    Comments,
    Other,
}

/// The variables that give a commit elsewhere the author and committer that git uses in `folder`.
pub(super) fn identity(folder: &Path) -> Result<Vec<(String, String)>> {
    let mut variables = Vec::new();
    for role in ["GIT_AUTHOR", "GIT_COMMITTER"] {
        let line = git::output(git::command(folder).args(["var", &format!("{role}_IDENT")]));
        let line = String::from_utf8_lossy(&line.unwrap_or_default()).into_owned();
        let parts =
            line.split_once(" <").and_then(|(name, rest)| Some((name, rest.split_once('>')?.0)));
        let (name, email) = parts.ok_or_else(|| {
            Error::new("git does not know who you are, so nothing was changed")
                .hint("set `user.name` and `user.email` with `git config`")
        })?;
        variables.push((format!("{role}_NAME"), name.to_owned()));
        variables.push((format!("{role}_EMAIL"), email.to_owned()));
    }
    Ok(variables)
}
