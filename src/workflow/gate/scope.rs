//! T6: the change stays within the story's files.

use super::input::GateInput;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::error::Result;
use crate::workflow::change::paths::Paths;
use crate::workflow::change::snapshot::Snapshot;
use crate::workflow::change::{ChangedFile, role};
use crate::workflow::story::{PinnedStory, Status};

pub(crate) fn find(
    input: &GateInput,
    pinned: &PinnedStory,
    ignored: &Paths,
) -> Result<Vec<Diagnostic>> {
    let change = &input.change;
    let story = &pinned.story;
    let in_same_change = pinned
        .neighbours
        .iter()
        .filter(|(status, other)| *status == Status::Claimed || change.file(&other.path).is_some());
    let shared = Paths::anchored(in_same_change.flat_map(|(_, other)| &other.terms.files));
    let own = Paths::anchored(&story.terms.files);
    let is_stray = |file: &&ChangedFile| {
        let path = &file.path;
        let goes_with_any_story = role::is_test(path)
            || role::is_lock_file(path)
            || role::file_name(path) == ".gitignore";
        file.is_code
            && !goes_with_any_story
            && !input.predates_claim(file)
            && ![&own, &shared, ignored].iter().any(|paths| paths.contains(path))
    };
    let strays: Vec<&ChangedFile> = change.files.iter().filter(is_stray).collect();

    // A commit since the claim may be a teammate's, even where git cannot tell that it was pulled.
    let committed = match &change.repo {
        Some(repo) if input.is_since_claim && !strays.is_empty() => {
            Some(Snapshot::from_commit(repo, repo.head.as_deref())?)
        }
        _ => None,
    };
    let hint = format!(
        "undo it, ignore it if it is build output, or add it to `files` in `{}`",
        story.path
    );
    let finding = |file: &ChangedFile| {
        let is_committed =
            committed.as_ref().is_some_and(|head| head.0.get(&file.path) == file.new.as_ref());
        let message = format!("the file is not among those of {}", story.id);
        Diagnostic {
            severity: if is_committed { Severity::Warning } else { Severity::Error },
            ..Diagnostic::error("out-of-scope", message).in_file(&file.path).hint(&hint)
        }
    };
    Ok(strays.into_iter().map(finding).collect())
}
