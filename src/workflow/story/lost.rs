//! Stories that the ledger knows as done, but whose work is gone.

use super::file::{Status, Story};
use super::ledger::{Ledger, Record};
use crate::base::error::Result;
use crate::sys::git;
use crate::workflow::project::Project;

/// Puts back in the queue each story that was finished in a work tree that no longer exists, and
/// that no branch has as done. Git is asked only if there is such a work tree.
pub(super) fn reopen(project: &Project, stories: &[Story], ledger: &mut Ledger) -> Result<()> {
    let is_doubtful = |story: &&Story| {
        story.status != Status::Done
            && ledger
                .record(story)
                .is_some_and(|it| it.status == Status::Done && !it.checkout.exists())
    };
    let doubtful: Vec<&Story> = stories.iter().filter(is_doubtful).collect();
    if doubtful.is_empty() || git::Repository::find(&project.root).is_none() {
        return Ok(());
    }
    let mut list = git::command(&project.root);
    let branches = git::output(list.args(["rev-parse", "--branches", "--remotes"]))?;
    let branches = String::from_utf8_lossy(&branches);
    let names: Vec<String> = (doubtful.iter())
        .flat_map(|story| branches.lines().map(|branch| format!("{branch}:./{}", story.path)))
        .collect();
    let mut is_kept = vec![false; doubtful.len()];
    let count = branches.lines().count();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let output = crate::sys::git_objects::read_each(
        git::command(&project.root),
        &names,
        |at, _, content| {
            let story = at / count;
            if !is_kept[story] {
                let text = std::io::read_to_string(content).unwrap_or_default();
                is_kept[story] = Story::parse(&doubtful[story].path, text)
                    .is_ok_and(|it| it.status == Status::Done && it.is_verified);
            }
            Ok(())
        },
    )?;
    for (story, is_kept) in doubtful.into_iter().zip(is_kept) {
        if !is_kept && output.status.success() {
            *ledger.record_mut(story) = Record::default();
        }
    }
    Ok(())
}
