//! A story's work tree, checked out and mapped while another story is still being built.

use std::sync::Arc;

use super::context::Run;
use super::tree::Tree;
use super::work;
use crate::sys::background::Background;
use crate::workflow::change::Base;
use crate::workflow::map::CodeMap;
use crate::workflow::story::Story;

/// Dropping it removes the tree.
///
/// It comes to nothing for a story that an earlier run has begun, or if git fails. The story then
/// makes its tree itself, and reports any error.
pub(super) struct EarlyTree(Option<Background<Option<Ready>>>);

/// A work tree with no work in it, and what has been read of its commit.
pub(super) struct Ready {
    pub tree: Tree,
    pub map: Option<CodeMap>,
    pub base: Option<Arc<Base>>,
}

impl Ready {
    fn new(tree: Tree) -> Self {
        let map = CodeMap::read(&tree.project).ok();
        let base = Base::at_head(&tree.project).ok().flatten().map(Arc::new);
        Self { tree, map, base }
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
            if Tree::is_recorded(&top) || git.branch_head(&branch) != Ok(None) {
                return None;
            }
            Tree::create(&git, &env, &top, &commit).ok().map(Ready::new)
        })))
    }

    /// Starts to check another commit out, which need not have landed yet.
    pub(super) fn move_to(&mut self, commit: &str) {
        let earlier = self.0.take();
        let commit = commit.to_owned();
        self.0 = Some(Background::start(move || {
            let mut ready = earlier?.wait()?;
            if ready.tree.record.base == commit {
                return Some(ready);
            }
            // With no record, a tree that is left half moved is replaced.
            ready.tree.check_out(&commit).ok()?;
            Some(Ready::new(ready.tree))
        }));
    }

    pub(super) fn take(mut self) -> Option<Ready> {
        self.0.take()?.wait()
    }
}

impl Drop for EarlyTree {
    fn drop(&mut self) {
        if let Some(ready) = self.0.take().and_then(Background::wait) {
            // It holds no work, and the story's next run replaces it.
            let _ = ready.tree.remove();
        }
    }
}
