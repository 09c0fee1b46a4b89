//! Sets of paths, written as in `.gitignore`.

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::role;

/// Paths, folders and patterns. Each also matches itself, brackets and all.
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
            // A line that is no valid pattern still matches as a path.
            let _ = builder.add_line(None, line);
        }
        Self { literal, patterns: builder.build().unwrap_or_else(|_| Gitignore::empty()) }
    }

    /// As for a story's files, where a name without a wildcard is one place and not any of that name.
    pub(crate) fn anchored<'a>(written: impl IntoIterator<Item = &'a String>) -> Self {
        let anchor = |path: &String| {
            if path.contains(['*', '?']) || path.starts_with('!') {
                return path.clone();
            }
            format!("/{}", path.trim_start_matches("./").trim_start_matches('/'))
        };
        Self::new(&written.into_iter().map(anchor).collect::<Vec<_>>())
    }

    pub(crate) fn contains(&self, path: &str) -> bool {
        // The matcher takes only relative paths.
        match self.patterns.matched_path_or_any_parents(path.trim_start_matches('/'), false) {
            ignore::Match::None => {
                self.literal.iter().any(|it| role::is_within(path, it.trim_matches('/')))
            }
            matched => matched.is_ignore(),
        }
    }
}
