//! The run's branch, which moves only to a commit that has passed the gate in a clean checkout.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::context::Run;
use super::judge::Setback;
use super::log::{Event, Step};
use super::plan::Plan;
use super::tree::{Changed, Tree};
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::sys::background::meanwhile;
use crate::sys::files;
use crate::workflow::change::Base;
use crate::workflow::gate::{Options, Scope};
use crate::workflow::project::Project;
use crate::workflow::story::Story;

pub(super) struct Branch<'a> {
    run: &'a Run<'a>,
    name: &'a str,
    tip: Mutex<String>,
    /// Where merges are made and gated, one at a time.
    tree: Mutex<Tree>,
    /// The id of the files that [`Self::expect`] has staged in `tree`, on top of the tip.
    expected: Mutex<Option<String>>,
}

/// A story's work, which has passed its own gate and its review.
pub(super) struct Offer<'a> {
    /// The commit that it was written on.
    pub base: &'a str,
    /// The id of its files.
    pub content: &'a str,
    pub message: &'a str,
    /// For the gate, if that commit has been read already.
    pub known: Option<Arc<Base>>,
}

impl<'a> Branch<'a> {
    /// Checks the start out. The branch itself is not made or moved until [`Self::begin`].
    pub(super) fn check_out(run: &'a Run<'a>, plan: &'a Plan) -> Result<Self> {
        let top = folder(run, plan);
        let tree = Tree::create(&run.git, &run.settings.project.env, &top, &plan.start)?;
        tree.save()?;
        let tip = Mutex::new(plan.start.clone());
        Ok(Self {
            run,
            name: &plan.branch,
            tip,
            tree: Mutex::new(tree),
            expected: Mutex::new(None),
        })
    }

    /// Commits the user's documents, and puts the branch there if the gate passes.
    ///
    /// `on_commit` is given that commit while the gate runs.
    pub(super) fn begin(&self, plan: &Plan, on_commit: impl FnOnce(&str) + Send) -> Result<()> {
        let run = self.run;
        let mut tree = self.tree();
        for path in &plan.imports {
            let content = fs_err::read(run.settings.project.root.join(path))?;
            files::write_atomically(&tree.project.path(path)?, &content)?;
        }
        self.commit_files(&mut tree, &plan.imports, &format!("Plan {}\n", plan.prd.title))?;
        let mut setback = run.prepare(&mut tree, None)?;
        if setback.is_none() {
            run.step(None, Step::Gate)?;
            setback = self.gate(&tree, &Options::default(), None, on_commit)?;
        }
        if let Some(Setback { reason, details }) = setback {
            let message = format!("the gate must pass before any story is built, but {reason}");
            run.log.record(None, Event::Setback { reason, details })?;
            return Err(Error::new(run.settings.keys.redact(&message)).hint(
                "it ran in a fresh checkout, without API keys: commit a fix, install dependencies with `[forge] setup`, or list a key in `[forge] keep-env`",
            ));
        }
        run.git.move_branch(self.name, plan.branch_head.as_deref(), &tree.record.base)?;
        lock(&self.tip).clone_from(&tree.record.base);
        Ok(())
    }

    /// Adds the files that the planner wrote in [`Self::tree`].
    pub(super) fn add_stories(&self, stories: &[Story], message: &str) -> Result<()> {
        let mut tree = self.tree();
        let paths: Vec<String> = stories.iter().map(|story| story.path.clone()).collect();
        self.commit_files(&mut tree, &paths, message)?;
        self.advance(&tree.record.base)
    }

    fn commit_files(&self, tree: &mut Tree, paths: &[String], message: &str) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let git = &self.run.git;
        let changed = |path| Changed { path: format!("{}{path}", git.repo.prefix), is_new: true };
        let index = tree.new_index()?;
        tree.add(&index, &paths.iter().map(changed).collect::<Vec<_>>())?;
        let commit = git.commit(&tree.write_tree(&index)?, &[&tree.record.base], message)?;
        tree.check_out(&commit)
    }

    pub(super) fn tip(&self) -> String {
        lock(&self.tip).clone()
    }

    pub(super) fn tree(&self) -> MutexGuard<'_, Tree> {
        lock(&self.tree)
    }

    /// Does the first step of [`Self::land`] ahead of time, unless that needs a merge or a wait.
    /// If it fails, `land` does it again and reports why.
    pub(super) fn expect(&self, base: &str, content: &str) {
        if let Ok(mut tree) = self.tree.try_lock()
            && self.tip() == base
        {
            let is_staged = self.reset(&mut tree, base, Some(content)).is_ok();
            *lock(&self.expected) = is_staged.then(|| content.to_owned());
        }
    }

    /// Merges a story's work, with its file as `mark_done` leaves it, and gates the result. Returns
    /// the new tip.
    ///
    /// `on_commit` is given the merged commit while the gate runs on it.
    pub(super) fn land(
        &self,
        story: &Story,
        Offer { base, content, message, known }: Offer,
        mark_done: impl FnOnce(&Project) -> Result<()>,
        on_commit: impl FnOnce(&str) + Send,
    ) -> Result<Result<String, Setback>> {
        let run = self.run;
        run.step(Some(&story.id), Step::Merge)?;
        let mut tree = self.tree();
        let tip = self.tip();
        let is_staged = lock(&self.expected).take().is_some_and(|staged| staged == content);
        if tip == base {
            if !is_staged {
                self.reset(&mut tree, &tip, Some(content))?;
            }
        } else {
            self.reset(&mut tree, &tip, None)?;
            let combined = tree.apply(&run.git.commit(content, &[base], message)?)?;
            if !combined.conflicts.is_empty() {
                return Ok(Err(conflict(&combined.conflicts)));
            }
        }
        mark_done(&tree.project)?;
        tree.commit_with(&story.path, message)?;
        let merged = tree.record.base.clone();
        let mut setback = run.run_setup(&tree.project.root, Some(&story.id))?;
        if setback.is_none() {
            let scope = Scope::Since(tip.clone());
            let options = Options { scope, base: known, ..Options::default() };
            setback = self.gate(&tree, &options, Some(story), on_commit)?;
        }
        if let Some(setback) = setback {
            let place = if tip == base {
                "in a clean checkout, which has no ignored files"
            } else {
                "after a merge with the stories that landed meanwhile"
            };
            return Ok(Err(Setback { reason: format!("{place}, {}", setback.reason), ..setback }));
        }
        self.advance(&merged)?;
        Ok(Ok(merged))
    }

    /// Makes `tree` a clean checkout of `tip`, with the files of `content` staged on top. The
    /// ignored skills that were copied in stay.
    fn reset(&self, tree: &mut Tree, tip: &str, content: Option<&str>) -> Result<()> {
        tree.clean(&self.run.skill_folders())?;
        // Staging discards changes as a checkout does.
        if content.is_none() || !tree.is_at(tip)? {
            tree.check_out(tip)?;
        }
        content.map_or(Ok(()), |content| tree.stage(content))
    }

    fn gate(
        &self,
        tree: &Tree,
        options: &Options,
        story: Option<&Story>,
        on_commit: impl FnOnce(&str) + Send,
    ) -> Result<Option<Setback>> {
        let (gated, ()) = meanwhile(
            || self.run.gate(&tree.project, options, story),
            || on_commit(&tree.record.base),
        );
        Ok(gated?.err())
    }

    fn advance(&self, commit: &str) -> Result<()> {
        let mut tip = lock(&self.tip);
        self.run.git.require_not_checked_out(self.name)?;
        self.run.git.move_branch(self.name, Some(&tip), commit)?;
        commit.clone_into(&mut tip);
        Ok(())
    }
}

/// Removes the work tree for merges, also one that a killed run left.
pub(super) fn remove_tree(run: &Run, plan: &Plan) -> Result<()> {
    let tree = Tree::read(&run.git, &run.settings.project.env, &folder(run, plan))?;
    tree.map_or(Ok(()), |tree| tree.remove())
}

fn folder(run: &Run, plan: &Plan) -> PathBuf {
    run.settings.trees.join(&plan.prd.id).join("merge")
}

pub(super) fn conflict(paths: &[String]) -> Setback {
    Setback {
        reason: format!(
            "it conflicts with stories that landed meanwhile, in {}",
            text::short_list(paths, 5)
        ),
        details: format!(
            "These files hold git's conflict markers, or were deleted on one side. Keep what both sides do.\n{}",
            paths.join("\n")
        ),
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
