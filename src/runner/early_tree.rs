//! A story's work tree, checked out and mapped while another story is still being built.

use std::sync::Arc;

use super::context::Run;
use super::tree::Tree;
use super::work;
use crate::sys::background::Background;
use crate::workflow::map::CodeMap;
use crate::workflow::story::Story;

/// Dropping it removes the tree.
///
/// It comes to nothing for a story that an earlier run has begun, or if git fails. The story then
/// makes its tree itself, and reports any error.
pub(super) struct EarlyTree(Option<Background<Option<Mapped>>>);

/// A work tree with no work in it, and the map of its code.
pub(super) struct Mapped {
    pub tree: Tree,
    pub map: Option<CodeMap>,
}

impl Mapped {
    fn new(tree: Tree) -> Self {
        Self { map: CodeMap::read(&tree.project).ok(), tree }
    }
}

impl EarlyTree {
    pub(super) fn start(run: &Run, story: &Story, commit: &str) -> Self {
        let git = Arc::clone(&run.git);
        let env = run.settings.project.env.clone();
        let top = work::folder(run, story);
        let branch = work::branch(story);
        let commit = commit.to_owned();
        Self(Some(Background::start(move || {
            if top.exists() || git.branch_head(&branch) != Ok(None) {
                return None;
            }
            Tree::create(&git, &env, &top, &commit).ok().map(Mapped::new)
        })))
    }

    /// Starts to check another commit out, which need not have landed yet.
    pub(super) fn move_to(&mut self, commit: &str) {
        let earlier = self.0.take();
        let commit = commit.to_owned();
        self.0 = Some(Background::start(move || {
            let mut mapped = earlier?.wait()?;
            if mapped.tree.record.base == commit {
                return Some(mapped);
            }
            // With no record, a tree that is left half moved is replaced.
            mapped.tree.check_out(&commit).ok()?;
            Some(Mapped::new(mapped.tree))
        }));
    }

    pub(super) fn take(mut self) -> Option<Mapped> {
        self.0.take()?.wait()
    }
}

impl Drop for EarlyTree {
    fn drop(&mut self) {
        if let Some(mapped) = self.0.take().and_then(Background::wait) {
            // It holds no work, and the story's next run replaces it.
            let _ = mapped.tree.remove();
        }
    }
}
