//! T6: the change stays within the story's files.

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::Case;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::error::Result;
use crate::workflow::change::snapshot::Snapshot;
use crate::workflow::change::{ChangedFile, role};
use crate::workflow::story::{PinnedStory, Status};

/// Paths, folders and patterns as in `.gitignore`. Each also matches itself, brackets and all.
pub(crate) struct Paths {
    literal: Vec<String>,
    patterns: Gitignore,
}

impl Paths {
    pub(crate) fn new<'a>(written: impl IntoIterator<Item = &'a String>) -> Self {
        let tidy = |path: &String| path.replace('\\', "/").trim_start_matches("./").to_owned();
        let literal: Vec<String> = written.into_iter().map(tidy).collect();
        let mut builder = GitignoreBuilder::new("");
        for line in &literal {
            // One that is no pattern is still a path.
            let _ = builder.add_line(None, line);
        }
        Self { literal, patterns: builder.build().unwrap_or_else(|_| Gitignore::empty()) }
    }

    /// A story's files, where a name without a wildcard is one place and not any of that name.
    fn of_story<'a>(written: impl IntoIterator<Item = &'a String>) -> Self {
        let anchored = |path: &String| {
            if path.contains(['*', '?']) || path.starts_with('!') {
                path.clone()
            } else {
                format!("/{}", path.trim_start_matches("./").trim_start_matches('/'))
            }
        };
        Self::new(&written.into_iter().map(anchored).collect::<Vec<_>>())
    }

    pub(crate) fn contains(&self, path: &str) -> bool {
        match self.patterns.matched_path_or_any_parents(path, false) {
            ignore::Match::None => {
                self.literal.iter().any(|it| role::is_within(path, it.trim_matches('/')))
            }
            matched => matched.is_ignore(),
        }
    }
}

pub(crate) fn find(
    case: &Case,
    standard: &PinnedStory,
    ignored: &Paths,
) -> Result<Vec<Diagnostic>> {
    let (change, story) = (&case.change, &standard.story);
    let is_changed =
        |path: &String| change.files.binary_search_by_key(&path, |file| &file.path).is_ok();
    let shared = (standard.neighbours.iter())
        .filter(|(status, other)| *status == Status::Claimed || is_changed(&other.path))
        .flat_map(|(_, other)| &other.terms.files);
    let (own, shared) = (Paths::of_story(&story.terms.files), Paths::of_story(shared));
    let is_stray = |file: &&ChangedFile| {
        let path = &file.path;
        let goes_with_any_story = role::is_test(path)
            || role::is_lock_file(path)
            || role::file_name(path) == ".gitignore";
        file.is_code
            && !goes_with_any_story
            && standard
                .start
                .as_ref()
                .and_then(|start| start.changed.get(path))
                .is_none_or(|before| before != file.id())
            && ![&own, &shared, ignored].iter().any(|paths| paths.contains(path))
    };
    let strays: Vec<&ChangedFile> = change.files.iter().filter(is_stray).collect();

    // Commits since the claim may be a teammate's, which came with a pull.
    let committed = match &change.repo {
        Some(repo) if case.is_since_claim && !strays.is_empty() => {
            Some(Snapshot::of_commit(repo, repo.head.as_deref())?)
        }
        _ => None,
    };
    let finding = |file: &ChangedFile| {
        let is_committed =
            committed.as_ref().is_some_and(|head| head.0.get(&file.path) == file.new.as_ref());
        let error = Diagnostic::error(
            "out-of-scope",
            format!("the file is not among those of {}", story.id),
        )
        .in_file(&file.path)
        .hint(format!(
            "undo it, ignore it if it is build output, or add it to `files` in `{}`",
            story.path
        ));
        Diagnostic {
            severity: if is_committed { Severity::Warning } else { Severity::Error },
            ..error
        }
    };
    Ok(strays.into_iter().map(finding).collect())
}
