//! One story's work: its work tree, and the branch that keeps each attempt.

use std::path::PathBuf;

use super::context::Run;
use super::log::Event;
use super::tree::{Changed, Index, Tree};
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::base::text;
use crate::manifest;
use crate::sys::background::both;
use crate::sys::files;
use crate::workflow::change::role::{self, Tooling};
use crate::workflow::project::{PRDS, STORIES};
use crate::workflow::story::Story;

/// Starts the line of an attempt's message that names the commit that it was made on.
const BASE_TRAILER: &str = "Forge-Base: ";

pub(super) struct Work<'a> {
    run: &'a Run<'a>,
    story: &'a Story,
    pub tree: Tree,
    pub branch: String,
    /// The last commit of the work.
    pub head: Option<String>,
    /// The id of that commit's files.
    pub content: Option<String>,
    /// Those files' [`Tree::fingerprint`], if this run committed them.
    fingerprint: Option<Digest>,
    /// What has been staged and is yet to be committed.
    staged: Option<Staged>,
    /// The work, as of the last [`Self::stage`].
    pub changes: Vec<Changed>,
    /// Files that had conflicts when the work was last moved.
    pub conflicts: Vec<String>,
    /// Whether the tree is new, or has a new base, and must be prepared.
    pub needs_setup: bool,
}

struct Staged {
    /// `None` if the files are as they were last committed.
    index: Option<Index>,
    cause: Cause,
}

/// Why the files are committed.
pub(super) enum Cause {
    /// A host, named by its label, has had its turn.
    Attempt(String),
    /// Its session was stopped or turned away, which uses no attempt.
    Interrupted(String),
    /// An earlier run left them.
    Found,
    /// The gate's commands wrote them.
    Gate,
}

impl Cause {
    fn subject(&self) -> String {
        match self {
            Self::Attempt(host) | Self::Interrupted(host) => format!("attempt with {host}"),
            Self::Found => "keep the work that was found in its work tree".to_owned(),
            Self::Gate => "keep what the gate's commands wrote".to_owned(),
        }
    }
}

impl<'a> Work<'a> {
    /// Takes up what an earlier run left of the story, or else starts it at `tip`.
    pub(super) fn open(
        run: &'a Run<'a>,
        story: &'a Story,
        tip: &str,
        early: Option<Tree>,
    ) -> Result<Self> {
        if let Some(tree) = early {
            return Ok(Self::new(run, story, tree));
        }
        let git = &run.git;
        let env = &run.settings.project.env;
        let top = folder(run, story);
        let head = git.branch_head(&branch(story))?;
        let kept = Tree::open(git, env, &top)?;
        let needs_setup = kept.is_none();
        let tree = match (kept, &head) {
            (Some(tree), _) => tree,
            (None, None) => Tree::create(git, env, &top, tip)?,
            (None, Some(head)) => {
                let pattern = format!("--grep=^{BASE_TRAILER}");
                let message =
                    git.run(&["log", "-1", "--first-parent", "--format=%B", &pattern, head])?;
                let base = message.lines().rev().find_map(|line| line.strip_prefix(BASE_TRAILER));
                let base = base
                    .map_or_else(|| git.run(&["merge-base", head, tip]), |it| Ok(it.to_owned()))?;
                let tree = Tree::create(git, env, &top, &base)?;
                tree.load(head)?;
                tree
            }
        };
        let content =
            head.as_ref().map(|head| git.run(&["rev-parse", &format!("{head}^{{tree}}")]));
        Ok(Self { content: content.transpose()?, head, needs_setup, ..Self::new(run, story, tree) })
    }

    fn new(run: &'a Run<'a>, story: &'a Story, tree: Tree) -> Self {
        Self {
            run,
            story,
            tree,
            branch: branch(story),
            content: None,
            head: None,
            fingerprint: None,
            staged: None,
            changes: Vec::new(),
            conflicts: Vec::new(),
            needs_setup: true,
        }
    }

    /// Stores the files in git as they are now, so that the gate can start before [`Self::commit`].
    ///
    /// Changes to the rules of the run are undone first, and their paths are returned.
    pub(super) fn stage(&mut self, cause: Cause) -> Result<Vec<String>> {
        self.commit()?;
        let (index, changes) = both(|| self.tree.new_index(), || self.tree.changes());
        let (index, mut changes) = (index?, changes?);
        let tooling = Tooling::read(&self.run.settings.project.root)?;
        let undone: Vec<Changed> =
            changes.extract_if(.., |it| self.is_protected(&it.path, &tooling)).collect();
        self.tree.restore(&undone)?;
        let fingerprint = self.tree.fingerprint(&changes);
        let is_committed = fingerprint.is_some() && fingerprint == self.fingerprint;
        let is_new = !is_committed && (self.head.is_some() || !changes.is_empty());
        if is_new {
            self.tree.add(&index, &changes)?;
        }
        self.staged = Some(Staged { index: is_new.then_some(index), cause });
        self.fingerprint = fingerprint;
        self.changes = changes;
        Ok(undone.into_iter().map(|changed| changed.path).collect())
    }

    /// Commits what is staged, if anything, to the story's branch.
    pub(super) fn commit(&mut self) -> Result<()> {
        let Some(Staged { index, cause }) = self.staged.take() else { return Ok(()) };
        if let Some(index) = index
            && let content = self.tree.write_tree(&index)?
            && self.content.as_ref() != Some(&content)
        {
            self.save(content, None, &cause.subject())?;
        }
        if matches!(cause, Cause::Attempt(_)) {
            let attempt = Event::Attempt { commit: self.head.clone() };
            self.run.log.record(Some(&self.story.id), attempt)?;
        }
        Ok(())
    }

    fn save(&mut self, content: String, merged: Option<&str>, subject: &str) -> Result<()> {
        let base = &self.tree.record.base;
        let parents: Vec<&str> =
            [self.head.as_deref().unwrap_or(base)].into_iter().chain(merged).collect();
        let message = format!("{}: {subject}\n\n{BASE_TRAILER}{base}\n", self.story.id);
        let commit = self.run.git.commit(&content, &parents, &message)?;
        self.run.git.move_branch(&self.branch, self.head.as_deref(), &commit)?;
        self.head = Some(commit);
        self.content = Some(content);
        Ok(())
    }

    /// The manifest, PRDs, stories and whatever is outside the project, and the hosts' own files
    /// unless the story names them.
    fn is_protected(&self, path: &str, tooling: &Tooling) -> bool {
        let Some(path) = self.tree.in_project(path) else { return true };
        let always = [manifest::FILE, manifest::LOCK_FILE, PRDS, STORIES];
        let is_named = |file: &String| {
            role::is_within(path, file.trim_start_matches("./").trim_end_matches('/'))
        };
        always.iter().any(|place| role::is_within(path, place))
            || (role::is_checked(path)
                && !tooling.is_code(path)
                && !self.story.terms.files.iter().any(is_named))
    }

    /// Whether there is more than notes in the project's memory.
    pub(super) fn has_changes(&self) -> bool {
        self.changes.iter().filter_map(|it| self.tree.in_project(&it.path)).any(role::is_checked)
    }

    /// Moves the committed work onto `tip`. Conflicts are left in the files, for the model.
    pub(super) fn move_to(&mut self, tip: &str) -> Result<()> {
        let old_base = self.tree.record.base.clone();
        // From here until it is saved again, a kill makes the next run start from the branch.
        self.tree.forget()?;
        self.tree.record.is_landing = false;
        self.needs_setup = true;
        let Some(content) = &self.content else { return self.tree.check_out(tip) };
        let change = self.run.git.commit(content, &[&old_base], &self.story.id)?;
        // Checking the work out first makes git own the new files, and take them away again.
        self.tree.check_out(&change)?;
        self.tree.check_out(tip)?;
        let combined = self.tree.apply(&change)?;
        self.conflicts = combined.conflicts;
        self.save(combined.tree, Some(tip), "take in the stories that have landed")?;
        self.changes = self.tree.changes()?;
        Ok(())
    }

    /// The changed files that still hold the markers of a conflict that [`Self::move_to`] left.
    pub(super) fn unresolved(&self) -> Vec<String> {
        let label = format!("({})", self.story.id);
        let has_markers = |path: &&String| {
            let text =
                files::read_text(&self.tree.top.join(path)).ok().flatten().unwrap_or_default();
            text.lines().any(|line| line.starts_with(">>>>>>> ") && line.ends_with(&label))
                || (self.conflicts.contains(path) && text::conflict_markers(&text).is_some())
        };
        self.changes.iter().map(|changed| &changed.path).filter(has_markers).cloned().collect()
    }

    /// The id of the committed work's files, which from now on count as offered to the run's branch.
    pub(super) fn offer(&mut self) -> Result<String> {
        self.tree.record.is_landing = true;
        self.tree.save()?;
        Ok(self.content.clone().expect("work is committed before it is gated"))
    }

    pub(super) fn remove(&self) -> Result<()> {
        if self.head.is_some() {
            self.run.git.delete_branch(&self.branch)?;
        }
        self.tree.remove()
    }
}

/// Removes what a run left of a story that landed just before the run was killed.
pub(super) fn remove_landed(run: &Run, story: &Story) -> Result<()> {
    let tree = Tree::read(&run.git, &run.settings.project.env, &folder(run, story))?;
    if let Some(tree) = tree.filter(|tree| tree.record.is_landing) {
        run.git.delete_branch(&branch(story))?;
        tree.remove()?;
    }
    Ok(())
}

pub(super) fn folder(run: &Run, story: &Story) -> PathBuf {
    run.settings.trees.join(&story.prd).join(&story.id)
}

/// Not below `forge/PRD`, which git cannot have as both a branch and a folder of branches.
pub(super) fn branch(story: &Story) -> String {
    format!("forge-work/{}/{}", story.prd, story.id)
}
